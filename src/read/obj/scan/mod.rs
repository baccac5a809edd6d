//! Turns a chunk of OBJ text into numbers and events, knowing nothing of the chunks before it.
//!
//! `quick` takes the lines that exporters write by the million, and leaves anything odd to `statement`.

mod quick;
mod statement;

use glam::{DVec3, Vec3A};

use crate::build::{Primitive, normals};
use crate::diagnostic::Warnings;
use crate::math::{narrow, widen};
use crate::text::chunks::Text;
use crate::text::wide;
use quick::Memory;

/// Stands for an index that a corner leaves out. Real indices count from 1.
pub const ABSENT: u32 = 0;
/// An index that can name nothing: zero, too large, or not a number.
pub const INVALID: u32 = (1 << 31) - 1;
/// A relative index is stored as this plus its place counted from the chunk's start, which may be negative.
const RELATIVE: u32 = 3 << 30;

/// From this size on, a coordinate's rounding error is kept, in case its object is small and far from the origin.
const LARGE_COORDINATE: f32 = 64.0;

/// The indices of a position, a texcoord and a normal.
pub type Corner = [u32; 3];

/// Makes a scanned index absolute, given how many of its kind came before the chunk.
#[inline]
pub fn resolve(index: u32, before: u32) -> u32 {
    if index <= INVALID {
        return index;
    }

    let absolute = index.wrapping_sub(RELATIVE).wrapping_add(before);
    if absolute as i32 > 0 {
        absolute
    } else {
        INVALID
    }
}

/// Consecutive elements of one kind and size, on evenly spaced lines.
#[derive(Clone, Copy, Debug)]
pub struct Elements {
    pub primitive: Primitive,
    pub corners_each: u32,
    pub count: u32,
    pub line_step: u32,
    /// How many keys its chunk has up to its end.
    pub keys_end: u32,
}

/// A statement whose meaning depends on the chunks before it.
#[derive(Debug)]
pub enum Event {
    Elements(Elements),
    Object(Vec<u8>),
    Group(Vec<u8>),
    Material(Vec<u8>),
    Library(Vec<u8>),
    Smoothing(u32),
}

/// What one chunk of text holds. Its lines count from 1 at the chunk's start.
#[derive(Default)]
pub struct Chunk {
    pub positions: Vec<[f32; 3]>,
    /// The rounding error of each position. The list ends early if the later positions need none.
    pub remainders: Vec<[f32; 3]>,
    /// The colour of each position, as written. It is shorter than `positions` if the last ones have none.
    pub colors: Vec<[f32; 3]>,
    /// ZBrush's colours, which go to the file's positions in order.
    pub painted: Vec<[u8; 3]>,
    pub texcoords: Vec<[f32; 2]>,
    /// Of unit length, or [`normals::NONE`].
    pub normals: Vec<[f32; 3]>,
    /// The index triples of its corners, with most repeats removed. No key is shared across an `o`, a `g` or an `s`.
    pub keys: Vec<Corner>,
    /// For each corner, its key.
    pub corners: Vec<u32>,
    /// Each event with its line.
    pub events: Vec<(u32, Event)>,
    pub lines: u32,
    pub warnings: Warnings,
    memory: Memory,
}

/// The colour of a position that has none.
pub const UNCOLORED: [f32; 3] = [f32::NAN; 3];

impl Chunk {
    pub fn scan(text: &Text, chunk: &mut Self) {
        chunk.clear();
        wide::at_widest(
            #[inline(always)]
            || chunk.scan_lines(text.padded, text.end),
        );
    }

    #[inline(always)]
    fn scan_lines(&mut self, text: &[u8], end: usize) {
        let mut at = 0;
        while at < end {
            self.lines += 1;
            at = match self.quick_line(text, at) {
                Some(next) => next,
                None => end - self.any_line(&text[at..end]).len(),
            };
        }
    }

    fn clear(&mut self) {
        self.memory.start_chunk(self.keys.len());
        self.positions.clear();
        self.remainders.clear();
        self.colors.clear();
        self.painted.clear();
        self.texcoords.clear();
        self.normals.clear();
        self.keys.clear();
        self.corners.clear();
        self.events.clear();
        self.lines = 0;
        self.warnings = Warnings::default();
    }

    /// Its positions as they were written.
    pub fn exact_positions(&self) -> impl Iterator<Item = DVec3> + Clone {
        let remainders = self.remainders.iter().chain(std::iter::repeat(&[0.0; 3]));
        self.positions
            .iter()
            .zip(remainders)
            .map(|(&rounded, &remainder)| widen(rounded) + widen(remainder))
    }

    #[inline(always)]
    fn add_position(&mut self, exact: [f64; 3]) {
        let rounded = narrow(exact.into());
        let remainder = |axis: usize| {
            let is_large = rounded[axis].abs() >= LARGE_COORDINATE;
            if is_large {
                (exact[axis] - f64::from(rounded[axis])) as f32
            } else {
                0.0
            }
        };

        if Vec3A::from(rounded)
            .abs()
            .cmpge(Vec3A::splat(LARGE_COORDINATE))
            .any()
            && widen(rounded) != exact.into()
        {
            let remainders = [remainder(0), remainder(1), remainder(2)];
            if remainders != [0.0; 3] {
                self.remainders.resize(self.positions.len(), [0.0; 3]);
                self.remainders.push(remainders);
            }
        }
        self.positions.push(rounded);
    }

    fn color_next_position(&mut self, color: [f64; 3]) {
        self.colors.resize(self.positions.len(), UNCOLORED);
        self.colors.push(narrow(color.into()));
    }

    #[inline(always)]
    fn add_normal(&mut self, written: [f64; 3]) {
        self.normals.push(normals::checked(narrow(written.into())));
    }

    /// Adds a corner with a key of its own.
    #[inline(always)]
    fn add_key(&mut self, key: Corner) {
        self.corners.push(self.keys.len() as u32);
        self.keys.push(key);
    }

    /// How many positions, texcoords and normals it has so far.
    #[inline(always)]
    fn counts(&self) -> [usize; 3] {
        [
            self.positions.len(),
            self.texcoords.len(),
            self.normals.len(),
        ]
    }

    /// Adds an element to the last run if it continues that run, and otherwise starts a new one.
    #[inline(always)]
    fn add_element(&mut self, primitive: Primitive, line: u32, corners: usize) {
        if let Some((first_line, Event::Elements(run))) = self.events.last_mut()
            && run.primitive == primitive
            && run.corners_each as usize == corners
        {
            if run.count == 1 {
                run.line_step = line - *first_line;
            }
            if *first_line + run.count * run.line_step == line {
                run.count += 1;
                run.keys_end = self.keys.len() as u32;
                return;
            }
        }

        let run = Elements {
            primitive,
            corners_each: corners as u32,
            count: 1,
            line_step: 0,
            keys_end: self.keys.len() as u32,
        };
        self.events.push((line, Event::Elements(run)));
    }
}
