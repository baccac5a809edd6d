//! The way back from a corner to the text that wrote it, at a few bytes for each run of regular faces.

use std::ops::Range;
use std::path::PathBuf;

use super::FileId;
use super::about::About;
use crate::diagnostic::At;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SourceFile {
    /// The name in messages.
    pub name: String,
    /// The file or archive on disk. `None` for the built-in sample.
    pub path: Option<PathBuf>,
    /// The path inside that archive.
    pub entry: Option<PathBuf>,
    /// What its text was decoded from, unless it was read as it is.
    pub encoding: Option<&'static encoding_rs::Encoding>,
    /// `None` for a file that another links.
    pub about: Option<About>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub file: FileId,
    pub spot: Spot,
}

/// Where in a file something stands. For `Words` and `Position`, the file must be read again to find the exact line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spot {
    /// In a binary file.
    Nowhere,
    Line(u32),
    /// `count` words, after the first `skip` of a list that starts at a line and a byte of the decoded text.
    Words {
        line: u32,
        byte: u64,
        skip: u32,
        count: u32,
    },
    /// An OBJ's `v` statement, counted from 0.
    Position(u32),
}

impl Spot {
    /// The line, or that on which the list starts; 0 for none.
    pub fn line(self) -> u32 {
        match self {
            Self::Line(line) | Self::Words { line, .. } => line,
            Self::Nowhere | Self::Position(_) => 0,
        }
    }
}

impl From<Spot> for At {
    fn from(spot: Spot) -> Self {
        let word = match spot {
            Spot::Words { byte, skip, .. } => Some((byte, skip)),
            Spot::Nowhere | Spot::Line(_) | Spot::Position(_) => None,
        };
        Self {
            line: spot.line(),
            word,
        }
    }
}

/// Where the faces of a run stand: the first one, and the lines or words from each to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trail {
    pub first: Spot,
    pub step: u32,
    /// The first face's number in its file or geometry, from 0.
    pub face: u32,
}

impl Trail {
    pub fn on_line(line: u32, face: u32) -> Self {
        Self {
            first: Spot::Line(line),
            step: 0,
            face,
        }
    }

    pub fn binary(face: u32) -> Self {
        Self {
            first: Spot::Nowhere,
            step: 0,
            face,
        }
    }

    /// The trail that starts `faces` further on.
    pub fn after(self, faces: u32) -> Self {
        let distance = faces.saturating_mul(self.step);
        let first = match self.first {
            Spot::Line(line) => Spot::Line(line.saturating_add(distance)),
            Spot::Words {
                line,
                byte,
                skip,
                count,
            } => Spot::Words {
                line,
                byte,
                skip: skip.saturating_add(distance),
                count,
            },
            Spot::Position(number) => Spot::Position(number.saturating_add(distance)),
            Spot::Nowhere => Spot::Nowhere,
        };

        Self {
            first,
            step: self.step,
            face: self.face.saturating_add(faces),
        }
    }

    /// Whether the trail `next`, of `next_faces` faces, goes on where this one ends after `faces` faces.
    ///
    /// A trail of a single face has no step yet. If the two join, it takes the distance to `next` as its step.
    pub fn join(&mut self, faces: u32, next: Self, next_faces: u32) -> bool {
        let mut joined = *self;
        if faces == 1
            && let Spot::Line(line) = self.first
            && let Spot::Line(next_line) = next.first
        {
            joined.step = next_line.saturating_sub(line);
        }

        let end = joined.after(faces);
        let fits = end.first == next.first
            && end.face == next.face
            && (next_faces == 1 || next.step == joined.step);
        if fits {
            *self = joined;
        }
        fits
    }
}

/// Consecutive faces of one size that are evenly spaced in the file.
#[derive(Clone, Debug)]
struct Run {
    first_corner: u32,
    /// The corners of each face, after triangulation.
    corners_each: u32,
    faces: u32,
    trail: Trail,
}

#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    pub file: FileId,
    runs: Vec<Run>,
}

/// A face as the file wrote it.
#[derive(Clone, Debug, PartialEq)]
pub struct Face {
    /// The corners of all its triangles.
    pub corners: Range<usize>,
    pub number: u32,
    pub place: Place,
}

impl SourceMap {
    /// Records faces that follow those recorded so far.
    pub fn push(&mut self, corners_each: u32, faces: u32, trail: Trail) {
        if faces == 0 {
            return;
        }

        let mut first_corner = 0;
        if let Some(last) = self.runs.last_mut() {
            if last.corners_each == corners_each && last.trail.join(last.faces, trail, faces) {
                last.faces += faces;
                return;
            }
            first_corner = last.first_corner + last.faces * last.corners_each;
        }

        self.runs.push(Run {
            first_corner,
            corners_each,
            faces,
            trail,
        });
    }

    /// Records the faces of another map after those recorded so far.
    pub fn append(&mut self, other: Self) {
        for run in other.runs {
            self.push(run.corners_each, run.faces, run.trail);
        }
    }

    pub fn face_at(&self, corner: usize) -> Option<Face> {
        let runs_started = self
            .runs
            .partition_point(|run| run.first_corner as usize <= corner);
        let run = &self.runs[runs_started.checked_sub(1)?];
        let n = (corner as u32 - run.first_corner) / run.corners_each;
        Some(self.face(run, n))
    }

    pub fn face_count(&self) -> usize {
        self.runs.iter().map(|run| run.faces as usize).sum()
    }

    pub fn faces(&self) -> impl Iterator<Item = Face> {
        self.runs
            .iter()
            .flat_map(move |run| (0..run.faces).map(move |n| self.face(run, n)))
    }

    /// The face that is written nearest to a line.
    pub fn face_near_line(&self, line: u32) -> Option<Face> {
        let nearest_of_run = |run: &Run| {
            let Spot::Line(first_line) = run.trail.first else {
                return self.face(run, 0);
            };
            let n = line.saturating_sub(first_line) / run.trail.step.max(1);
            self.face(run, n.min(run.faces - 1))
        };

        self.runs
            .iter()
            .map(nearest_of_run)
            .min_by_key(|face| face.place.spot.line().abs_diff(line))
    }

    /// The face at index `n` of a run.
    fn face(&self, run: &Run, n: u32) -> Face {
        let start = (run.first_corner + n * run.corners_each) as usize;
        let trail = run.trail.after(n);
        Face {
            corners: start..start + run.corners_each as usize,
            number: trail.face,
            place: Place {
                file: self.file,
                spot: trail.first,
            },
        }
    }
}
