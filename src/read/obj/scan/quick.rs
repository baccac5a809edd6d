//! Reads the plain forms of `v`, `vt`, `vn` and `f`. Each function returns where the next line starts, or `None` if
//! the line is odd, and then leaves the chunk as it was.
//!
//! Most corners repeat one just before, and CAD programs repeat their vertices too, so their texts are looked up first.

use super::{ABSENT, Chunk, RELATIVE};
use crate::build::Primitive;
use crate::text::number::{digits_at, float_at, short_floats};
use crate::text::recent::{Recent, ShortText};
use crate::text::{self, wide};

/// Lines are looked up as long as hits, which count this many misses each, keep ahead of the misses.
const MISSES_PER_HIT: i32 = 2;
/// The misses that each chunk may start with.
const FIRST_MISSES: i32 = 128;

/// The indices of a corner as they are written: negative if they count back, and 0 if they are absent.
type WrittenCorner = [i32; 3];

/// What the texts that were seen last stand for. It outlives a chunk.
#[derive(Default)]
pub struct Memory {
    /// The serial number of a corner's key. Serial numbers run on from chunk to chunk.
    keys: Recent<u64, 3, 2048>,
    /// The serial number of the chunk's first key.
    first_serial: u64,
    /// Keys before this serial number must not be used again.
    first_usable: u64,
    /// Faces of up to four corners that count back. The corners that they lack are all zeros.
    relative_faces: Recent<[WrittenCorner; 4], 4, 32>,
    lines: Recent<[f64; 3], 4, 256>,
    misses_left: i32,
}

impl Memory {
    /// `keys` is how many the chunk before had.
    pub fn start_chunk(&mut self, keys: usize) {
        self.first_serial += keys as u64;
        self.first_usable = self.first_serial;
        self.misses_left = FIRST_MISSES;
    }

    /// `keys` is how many the chunk has so far.
    pub fn forget_keys(&mut self, keys: usize) {
        self.first_usable = self.first_serial + keys as u64;
    }

    /// Reads the three numbers after a keyword that ends at `at`, and returns them with their end.
    #[inline(always)]
    fn vector(&mut self, text: &[u8], at: usize) -> Option<([f64; 3], usize)> {
        let mut line = None;
        if self.misses_left > 0 {
            let bytes = text[at..].first_chunk()?;
            let length = wide::outside(bytes, b' ', b'~').trailing_zeros() as usize;
            line = ShortText::new(bytes, length)
                .filter(|_| length > 0)
                .map(|short| (short, length));

            if let Some((short, length)) = line
                && let Some(vector) = self.lines.get(short)
            {
                self.misses_left += MISSES_PER_HIT;
                return Some((vector, at + length));
            }
            self.misses_left -= 1;
        }

        let (vector, end) = floats_at(text, at)?;
        if let Some((short, length)) = line
            && end == at + length
        {
            self.lines.insert(short, vector);
        }
        Some((vector, end))
    }
}

impl Chunk {
    #[inline(always)]
    pub(super) fn quick_line(&mut self, text: &[u8], at: usize) -> Option<usize> {
        match text[at..].first_chunk()? {
            b"f " => self.quick_face(text, at + 1),
            b"v " => self.quick_position(text, at + 1),
            b"vt" => self.quick_texcoord(text, at + 2),
            b"vn" => self.quick_normal(text, at + 2),
            _ => None,
        }
    }

    #[inline(always)]
    fn quick_position(&mut self, text: &[u8], at: usize) -> Option<usize> {
        let (position, at) = self.memory.vector(text, at)?;
        let next = match line_end(text, at) {
            Some(next) => next,
            None => {
                let (color, at) = floats_at(text, at)?;
                let next = line_end(text, at)?;
                self.color_next_position(color);
                next
            }
        };
        self.add_position(position);
        Some(next)
    }

    #[inline(always)]
    fn quick_texcoord(&mut self, text: &[u8], at: usize) -> Option<usize> {
        let ([u, v], at) = floats_at(text, at)?;
        let next = line_end(text, at).or_else(|| {
            let ([_w], at) = any_floats_at(text, at)?;
            line_end(text, at)
        })?;
        self.texcoords.push([u as f32, v as f32]);
        Some(next)
    }

    #[inline(always)]
    fn quick_normal(&mut self, text: &[u8], at: usize) -> Option<usize> {
        let (normal, at) = self.memory.vector(text, at)?;
        let next = line_end(text, at)?;
        self.add_normal(normal);
        Some(next)
    }

    #[inline(always)]
    fn quick_face(&mut self, text: &[u8], at: usize) -> Option<usize> {
        let corners_before = self.corners.len();
        let keys_before = self.keys.len();

        let next = match self.relative_face(text, at) {
            None => self.quick_corners(text, at),
            found => found,
        };
        if next.is_some() {
            self.add_element(
                Primitive::Polygon,
                self.lines,
                self.corners.len() - corners_before,
            );
            return next;
        }

        // The serial numbers of the keys that are taken back must not come round again.
        self.memory.first_serial += (self.keys.len() - keys_before) as u64;
        self.memory.forget_keys(keys_before);
        self.corners.truncate(corners_before);
        self.keys.truncate(keys_before);
        None
    }

    /// A file that writes each face after its own vertices has the same few faces over and over.
    #[inline(always)]
    fn relative_face(&mut self, text: &[u8], at: usize) -> Option<usize> {
        let bytes @ [b'-', ..] = text[at + 1..].first_chunk::<32>()? else {
            return None;
        };
        let length = wide::outside(bytes, b' ', b'~').trailing_zeros() as usize;
        let short = ShortText::new(bytes, length)?;
        let next = line_end(text, at + 1 + length)?;

        let corners = match self.memory.relative_faces.get(short) {
            Some(corners) => corners,
            None => {
                let corners = small_face(&bytes[..length])?;
                self.memory.relative_faces.insert(short, corners);
                corners
            }
        };
        let count = corners
            .iter()
            .take_while(|&&[position, ..]| position != 0)
            .count();
        self.add_written(&corners[..count]);
        Some(next)
    }

    /// `at` is the space before the first corner.
    #[inline(always)]
    fn quick_corners(&mut self, text: &[u8], mut at: usize) -> Option<usize> {
        const SEARCHED_BYTES: usize = 64;

        loop {
            let window: &[u8; SEARCHED_BYTES + 32] = text[at + 1..].first_chunk()?;
            let mut ends = wide::outside::<SEARCHED_BYTES>(window.first_chunk()?, b'!', b'~');
            if ends == 0 {
                return None;
            }

            let mut start = 0;
            while ends != 0 {
                let end = ends.trailing_zeros() as usize;
                ends &= ends - 1;

                if end > start {
                    self.quick_corner(window[start..].first_chunk()?, end - start)?;
                }
                if window[end] != b' ' {
                    return line_end(text, at + 1 + end);
                }
                start = end + 1;
            }
            at += start;
        }
    }

    /// Adds the corner that is written in the first `length` of some bytes.
    #[inline(always)]
    fn quick_corner(&mut self, bytes: &[u8; 32], length: usize) -> Option<()> {
        let memory = &mut self.memory;
        let short = ShortText::new(bytes, length);
        if let Some(serial) = short.and_then(|short| memory.keys.get(short))
            && serial >= memory.first_usable
        {
            self.corners.push((serial - memory.first_serial) as u32);
            return Some(());
        }

        let written @ [position, texcoord, normal] = written_corner(bytes, length)?;
        if let Some(short) = short
            && (position | texcoord | normal) >= 0
        {
            memory
                .keys
                .insert(short, memory.first_serial + self.keys.len() as u64);
        }
        self.add_written(&[written]);
        Some(())
    }

    #[inline(always)]
    fn add_written(&mut self, corners: &[WrittenCorner]) {
        let [positions, texcoords, normals] = self.counts();
        let scanned = |index: i32, count: usize| match index {
            ..0 => (RELATIVE + count as u32 + 1).wrapping_add_signed(index),
            _ => index as u32,
        };
        let key = |&[position, texcoord, normal]: &WrittenCorner| {
            [
                scanned(position, positions),
                scanned(texcoord, texcoords),
                scanned(normal, normals),
            ]
        };

        let first_key = self.keys.len() as u32;
        self.corners
            .extend(first_key..first_key + corners.len() as u32);
        self.keys.extend(corners.iter().map(key));
    }
}

/// The corners of a face of up to four.
fn small_face(line: &[u8]) -> Option<[WrittenCorner; 4]> {
    let mut corners = [[0; 3]; 4];
    let mut words = text::words(line);
    for (corner, word) in corners.iter_mut().zip(&mut words) {
        let mut padded = [0; 32];
        padded.get_mut(..word.len())?.copy_from_slice(word);
        *corner = written_corner(&padded, word.len())?;
    }
    words.next().is_none().then_some(corners)
}

/// `None` unless the corner takes just `length` bytes.
#[inline(always)]
fn written_corner(bytes: &[u8; 32], length: usize) -> Option<WrittenCorner> {
    let (position, mut at) = index_at(bytes, 0)?;

    let mut texcoord = ABSENT as i32;
    let mut normal = ABSENT as i32;
    if *bytes.get(at)? == b'/' {
        at += 1;
        if *bytes.get(at)? != b'/' {
            (texcoord, at) = index_at(bytes, at)?;
        }
        if *bytes.get(at)? == b'/' {
            (normal, at) = index_at(bytes, at + 1)?;
        }
    }
    (at == length).then_some([position, texcoord, normal])
}

/// Reads an index other than zero, and returns it with its end.
#[inline(always)]
fn index_at(text: &[u8], at: usize) -> Option<(i32, usize)> {
    let (index, end) = match digits_at(text, at) {
        Some((index, end)) => (index as i32, end),
        None if *text.get(at)? == b'-' => {
            digits_at(text, at + 1).map(|(back, end)| (-(back as i32), end))?
        }
        None => return None,
    };
    (index != 0).then_some((index, end))
}

/// As [`any_floats_at`], but faster for the short numbers that most exporters write.
#[inline(always)]
fn floats_at<const N: usize>(text: &[u8], at: usize) -> Option<([f64; N], usize)> {
    // 3ds Max puts two spaces after the keyword.
    let start = match text[at..].first_chunk()? {
        b"  " => at + 2,
        [b' ', _] => at + 1,
        _ => return None,
    };

    match short_floats(text[start..].first_chunk()?) {
        Some((values, length)) => Some((values, start + length)),
        None => any_floats_at(text, at),
    }
}

/// Where the next line starts, if only spaces stand between `at` and the end of this one.
#[inline(always)]
fn line_end(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        match text[at] {
            b'\n' => return Some(at + 1),
            b'\r' => return Some(at + 1 + usize::from(text[at + 1] == b'\n')),
            b' ' => at += 1,
            _ => return None,
        }
    }
}

/// Reads `N` plain numbers, each after one or more spaces, and returns them with their end.
#[inline(never)]
fn any_floats_at<const N: usize>(text: &[u8], mut at: usize) -> Option<([f64; N], usize)> {
    let mut values = [0.0; N];
    for value in &mut values {
        if text[at] != b' ' {
            return None;
        }
        at += 1;
        while text[at] == b' ' {
            at += 1;
        }
        (*value, at) = float_at(text, at)?;
    }
    Some((values, at))
}
