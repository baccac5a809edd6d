//! Reads the plain forms of `v`, `vt`, `vn` and `f`. Each function returns where the next line starts, or `None` if
//! the line is odd, and then leaves the chunk as it was.
//!
//! Most corners repeat one just before, and CAD programs repeat their vertices too, so their texts are looked up first.

use super::{ABSENT, Chunk, RELATIVE};
use crate::build::Primitive;
use crate::text::number::{digits_at, float_at, short_floats};
use crate::text::recent::{Recent, ShortText};
use crate::text::wide;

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
    relative_corners: Recent<WrittenCorner, 3, 128>,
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

        let next = self.quick_corners(text, at);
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

        let written = match ShortText::new(bytes, length) {
            None => written_corner(bytes, length)?,
            Some(short) if bytes[0] == b'-' => match memory.relative_corners.get(short) {
                Some(written) => written,
                None => {
                    let written = written_corner(bytes, length)?;
                    memory.relative_corners.insert(short, written);
                    written
                }
            },
            Some(short) => {
                if let Some(serial) = memory.keys.get(short)
                    && serial >= memory.first_usable
                {
                    self.corners.push((serial - memory.first_serial) as u32);
                    return Some(());
                }

                let written @ [_, texcoord, normal] = written_corner(bytes, length)?;
                if texcoord >= 0 && normal >= 0 {
                    memory
                        .keys
                        .insert(short, memory.first_serial + self.keys.len() as u64);
                }
                written
            }
        };
        self.add_written(written);
        Some(())
    }

    #[inline(always)]
    fn add_written(&mut self, written: WrittenCorner) {
        let counts = self.counts();
        let scanned = |kind: usize| match written[kind] {
            back @ ..0 => (RELATIVE + counts[kind] as u32 + 1).wrapping_add_signed(back),
            index => index as u32,
        };
        self.add_key([scanned(0), scanned(1), scanned(2)]);
    }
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
