//! Reads small pieces from all over a file, in an order that covers it evenly whenever the time runs out.

use std::fs::File;
use std::hash::BuildHasher;
use std::time::{Duration, Instant};

use foldhash::quality::FixedState;

use super::Point;
use crate::read::positional::read_at;
use crate::text;

/// A probe takes about as long as loading 500 bytes, so one for this many adds little to the load.
const BYTES_PER_PROBE: u64 = 32 << 10;
const FEWEST_PROBES: u64 = 6000;
const MOST_PROBES: u64 = 40_000;

/// The lines or records that one probe gives at most. More would only lie side by side.
const POINTS_PER_PROBE: usize = 2;
const PROBE_BYTES: usize = 400;

/// A text is divided into zones, and one that has given nothing in some probes is not tried again.
const ZONES: usize = 128;
const MISSES_PER_ZONE: u8 = 12;

pub struct Sampler<'a> {
    file: &'a File,
    pub size: u64,
    began: Instant,
    patience: Duration,
}

/// Fractions from 0 to 1 that each fall near the largest gap so far, without end.
fn evenly_spread() -> impl Iterator<Item = f64> {
    const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;
    // Exact steps would beat against the rows of a scan, and show as stripes.
    const JITTER: f64 = 1e-3;

    (0_u32..).map(|number| {
        let random = FixedState::default().hash_one(number) as f64 / u64::MAX as f64;
        (f64::from(number) * GOLDEN_RATIO + random * JITTER).fract()
    })
}

impl<'a> Sampler<'a> {
    pub fn new(file: &'a File, size: u64, patience: Duration) -> Self {
        Self {
            file,
            size,
            began: Instant::now(),
            patience,
        }
    }

    pub fn probes(&self) -> usize {
        (self.size / BYTES_PER_PROBE).clamp(FEWEST_PROBES, MOST_PROBES) as usize
    }

    /// `None` once the time is up, or if the file cannot be read.
    pub fn read<'b>(&self, offset: u64, buffer: &'b mut [u8]) -> Option<&'b [u8]> {
        if self.began.elapsed() > self.patience {
            return None;
        }
        read_at(self.file, offset, buffer).ok()
    }

    /// Samples up to `count` records of one size, which begin at the offset `start`.
    pub fn records(
        &self,
        start: u64,
        count: u64,
        record_bytes: usize,
        mut point_of: impl FnMut(&[u8]) -> Option<Point>,
    ) -> Vec<Point> {
        let held = self
            .size
            .saturating_sub(start)
            .checked_div(record_bytes as u64);
        let count = count.min(held.unwrap_or(0));

        let mut points = Vec::new();
        let mut buffer = vec![0; record_bytes];
        for fraction in evenly_spread().take(self.probes()) {
            let record = (fraction * count as f64) as u64;
            let Some(bytes) = self.read(start + record * record_bytes as u64, &mut buffer) else {
                break;
            };
            points.extend(point_of(bytes));
        }
        points
    }

    /// Samples the lines of a text from the offset `start` on. Most of them may be no points.
    pub fn lines(
        &self,
        start: u64,
        mut point_of: impl FnMut(&[u8]) -> Option<Point>,
    ) -> Vec<Point> {
        // For each zone: its misses, or `None` once it has given a point.
        let mut misses = [Some(0); ZONES];
        let mut probes_left = self.probes();
        let mut points = Vec::new();
        let mut buffer = [0; PROBE_BYTES];

        for fraction in evenly_spread().take(ZONES * self.probes()) {
            let misses = &mut misses[(fraction * ZONES as f64) as usize];
            if *misses == Some(MISSES_PER_ZONE) {
                continue;
            }

            let offset = start + (fraction * self.size.saturating_sub(start) as f64) as u64;
            let Some(bytes) = self.read(offset, &mut buffer).filter(|_| probes_left > 0) else {
                break;
            };
            probes_left -= 1;

            let before = points.len();
            points.extend(
                whole_lines(bytes)
                    .filter_map(&mut point_of)
                    .take(POINTS_PER_PROBE),
            );
            *misses = misses
                .filter(|_| points.len() == before)
                .map(|count| count + 1);
        }
        points
    }
}

/// The lines that both start and end within a piece of text.
fn whole_lines(piece: &[u8]) -> impl Iterator<Item = &[u8]> {
    let end = memchr::memrchr2(b'\n', b'\r', piece).unwrap_or(0);
    text::lines(&piece[..end]).skip(1)
}
