//! Skims a COLLADA file for the first array of each mesh, which is where exporters put its positions.
//!
//! Only the count of the words before a number tells its axis, so this reads on from the start, and not at random.

use memchr::memmem;

use super::{Point, Sampler, next_vector};
use crate::math::Axis;
use crate::text;

const BLOCK_BYTES: usize = 256 << 10;

/// Small meshes are mostly placed by their nodes, which come last. Unplaced, they would be a heap.
const SMALLEST_ARRAY_BYTES: u64 = 1 << 20;

/// Positions make up about one part in this many of a file, or more.
const FILE_BYTES_PER_POSITION_BYTE: u64 = 8;

/// A point is taken from the start of each step, so a shorter one may hold none.
const SHORTEST_STEP: usize = 256;

pub fn up_axis(head: &[u8]) -> Axis {
    let is_named =
        |axis: &Axis| memmem::find(head, format!(">{}_UP", axis.name()).as_bytes()).is_some();
    Axis::ALL.into_iter().find(is_named).unwrap_or(Axis::Y)
}

pub fn sample(sampler: &Sampler) -> Vec<Point> {
    let expected_bytes = sampler.size / FILE_BYTES_PER_POSITION_BYTE;
    let mut skimmer = Skimmer {
        sampler,
        buffer: vec![0; BLOCK_BYTES],
        offset: 0,
        step: (expected_bytes as usize / sampler.probes()).max(SHORTEST_STEP),
    };

    let mut points = Vec::new();
    let mut sampled_bytes = 0;
    while sampled_bytes < expected_bytes && skimmer.enter_next_array().is_some() {
        let start = skimmer.offset;
        let before = points.len();
        skimmer.sample_array(&mut points);

        match skimmer.offset - start {
            ..SMALLEST_ARRAY_BYTES => points.truncate(before),
            bytes => sampled_bytes += bytes,
        }
    }
    points
}

struct Skimmer<'a> {
    sampler: &'a Sampler<'a>,
    buffer: Vec<u8>,
    offset: u64,
    /// The bytes from one sampled point to the next.
    step: usize,
}

impl Skimmer<'_> {
    fn enter_next_array(&mut self) -> Option<()> {
        self.skip_past(b"<mesh")?;
        self.skip_past(b"<float_array")?;
        self.skip_past(b">")
    }

    fn skip_past(&mut self, sought: &[u8]) -> Option<()> {
        // What is sought is mostly near, so the reads start small.
        let mut length = 512;
        loop {
            let block = self.sampler.read(self.offset, &mut self.buffer[..length])?;
            if let Some(at) = memmem::find(block, sought) {
                self.offset += (at + sought.len()) as u64;
                return Some(());
            }
            if block.len() < length {
                return None;
            }

            self.offset += (length - sought.len()) as u64;
            length = BLOCK_BYTES.min(4 * length);
        }
    }

    /// Takes points from the array that starts here, up to its end or for as long as there is time.
    fn sample_array(&mut self, points: &mut Vec<Point>) {
        let mut words_before = 0_usize;
        while let Some(block) = self.sampler.read(self.offset, &mut self.buffer) {
            let array_end = memchr::memchr(b'<', block);
            let last_space = || block.iter().rposition(|&byte| text::is_space(byte));
            let Some(end @ 1..) = array_end.or_else(last_space) else {
                return;
            };

            for step in steps(&block[..end], self.step) {
                let words = text::words(step);
                let to_next_point = words_before.next_multiple_of(3) - words_before;
                points.extend(next_vector(&mut words.skip(to_next_point)).map(Point::plain));
                words_before += count_words(step);
            }

            self.offset += end as u64;
            if array_end.is_some() {
                return;
            }
        }
    }
}

/// Cuts text between words, into pieces of about `length` bytes.
fn steps(words: &[u8], length: usize) -> impl Iterator<Item = &[u8]> {
    let mut rest = words;
    std::iter::from_fn(move || {
        let end = (length..rest.len()).find(|&at| text::is_space(rest[at]));
        let step;
        (step, rest) = rest.split_at(end.unwrap_or(rest.len()));
        (!step.is_empty()).then_some(step)
    })
}

fn count_words(words: &[u8]) -> usize {
    // The count of a block fits a byte, which lets the compiler count 16 bytes a step.
    const BLOCK_BYTES: usize = 256;

    let starts_word =
        |(&before, &byte): (&u8, &u8)| u8::from(text::is_space(before) & !text::is_space(byte));
    let Some((&first, later)) = words.split_first() else {
        return 0;
    };

    let blocks = words.chunks(BLOCK_BYTES).zip(later.chunks(BLOCK_BYTES));
    let counts =
        blocks.map(|(before, bytes)| before.iter().zip(bytes).map(starts_word).sum::<u8>());
    usize::from(!text::is_space(first)) + counts.map(usize::from).sum::<usize>()
}
