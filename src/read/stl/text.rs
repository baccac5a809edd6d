//! Text STL: any number of solids, each of facets.

use std::io::Read;

use glam::DVec3;

use super::place;
use crate::build::{self, Draft, FaceRun, Primitive, UNUSABLE};
use crate::diagnostic::{Result, WarningKind, shortened};
use crate::limits::Budget;
use crate::read::Load;
use crate::scene::Spot;
use crate::scene::source_map::Trail;
use crate::text::chunks::{self, Chunker, Text};
use crate::text::{self, encoding, number};

// Estimates of memory, for the budget.
const CORNER_BYTES: usize = 48;
const SOLID_BYTES: usize = 1000;

const MOST_NAME_CHARACTERS: usize = 200;

/// A word that says where the points around it belong.
enum Keyword {
    Solid(String),
    Facet,
    EndSolid,
}

struct Mark {
    keyword: Keyword,
    /// From 1 at the chunk's start.
    line: u32,
    points_before: usize,
}

/// What one chunk of text holds.
#[derive(Default)]
struct Chunk {
    points: Vec<DVec3>,
    marks: Vec<Mark>,
    lines: u32,
}

impl Chunk {
    fn scan(text: &Text, chunk: &mut Self) {
        chunk.points.clear();
        chunk.marks.clear();
        chunk.lines = 0;

        for statement in text::lines(&text.padded[..text.end]) {
            chunk.lines += 1;
            chunk.scan_line(statement);
        }
    }

    fn scan_line(&mut self, mut statement: &[u8]) {
        let (keyword, rest) = text::split_word(statement);
        if keyword.eq_ignore_ascii_case(b"solid") {
            let (name, after_name) = split_name(rest);
            self.mark(Keyword::Solid(name));
            statement = after_name;
        }

        // Some programs write a whole facet, or the whole file, on one line.
        let mut words = text::words(without_comment(statement)).peekable();
        while let Some(word) = words.next() {
            let is_two_word_end = word.eq_ignore_ascii_case(b"end")
                && words
                    .peek()
                    .is_some_and(|next| next.eq_ignore_ascii_case(b"solid"));

            if starts_with_endsolid(word) || is_two_word_end {
                return self.mark(Keyword::EndSolid);
            } else if word.eq_ignore_ascii_case(b"facet") {
                self.mark(Keyword::Facet);
            } else if word.eq_ignore_ascii_case(b"vertex") {
                self.points.push(next_point(&mut words));
            }
        }
    }

    fn mark(&mut self, keyword: Keyword) {
        self.marks.push(Mark {
            keyword,
            line: self.lines,
            points_before: self.points.len(),
        });
    }
}

#[derive(Default)]
struct Solid {
    draft: Draft,
    points: Vec<DVec3>,
    /// The first point of the facet that is open.
    facet_start: usize,
    /// The line of the facet that is open.
    facet_line: u32,
    faces: u32,
}

impl Solid {
    /// Makes a face of the open facet, and opens another on `next_line`.
    fn end_facet(&mut self, next_line: u32) {
        let corners = (self.points.len() - self.facet_start) as u32;
        if corners > 0 {
            let trail = Trail {
                first: Spot::Line(self.facet_line),
                step: 0,
                face: self.faces,
            };
            self.draft.push_run(FaceRun {
                primitive: Primitive::Polygon,
                corners_each: corners,
                faces: 1,
                slot: 0,
                trail,
            });
            self.faces += 1;
        }

        self.facet_start = self.points.len();
        self.facet_line = next_line;
    }

    fn finish(mut self, load: &mut Load) -> Result<()> {
        self.end_facet(0);

        (self.draft.origin, self.draft.geometry.positions) = build::stored(&self.points);
        drop(self.points);

        place(load, self.draft, None)
    }
}

/// The solids of the chunks so far. The last is open.
#[derive(Default)]
struct Assembly {
    finished: Vec<Solid>,
    solid: Solid,
    lines: u32,
    is_closed: bool,
}

impl Assembly {
    fn commit(&mut self, chunk: &mut Chunk, budget: &Budget) -> Result<()> {
        budget.charge(chunk.points.len(), CORNER_BYTES)?;

        let mut taken = 0;
        for mark in chunk.marks.drain(..) {
            self.solid
                .points
                .extend(&chunk.points[taken..mark.points_before]);
            taken = mark.points_before;

            match mark.keyword {
                Keyword::Solid(name) => {
                    budget.charge(1, SOLID_BYTES)?;
                    self.finished.push(std::mem::take(&mut self.solid));
                    self.solid.draft.name = name;
                    self.is_closed = false;
                }
                Keyword::Facet => self.solid.end_facet(self.lines.saturating_add(mark.line)),
                Keyword::EndSolid => self.is_closed = true,
            }
        }

        self.solid.points.extend(&chunk.points[taken..]);
        self.lines = self.lines.saturating_add(chunk.lines);
        Ok(())
    }
}

pub(super) fn read(load: &mut Load, source: impl Read + Send) -> Result<()> {
    let budget = load.budget;
    let mut assembly = Assembly::default();
    let chunker = Chunker::new(source, chunks::after_line, load.chunk_bytes());
    chunks::scan_in_parallel(chunker, Chunk::scan, |_, chunk| {
        assembly.commit(chunk, budget)
    })?;

    if !assembly.is_closed {
        load.warnings
            .add(WarningKind::Truncated, assembly.lines, || {
                "the file ends before \"endsolid\": it may be truncated".into()
            });
    }

    let mut solids = assembly.finished.into_iter().chain([assembly.solid]);
    solids.try_for_each(|solid| solid.finish(load))
}

/// Splits what follows `solid` into the name and the facets that share its line.
fn split_name(rest: &[u8]) -> (String, &[u8]) {
    let end = memchr::memmem::find(rest, b"facet normal").unwrap_or(rest.len());
    let name = encoding::readable(text::trim(&rest[..end]));
    (shortened(&name, MOST_NAME_CHARACTERS), &rest[end..])
}

/// STL has no comments, but scripts and people write them.
fn without_comment(statement: &[u8]) -> &[u8] {
    &statement[..memchr::memchr(b'#', statement).unwrap_or(statement.len())]
}

fn starts_with_endsolid(word: &[u8]) -> bool {
    const KEYWORD: &[u8] = b"endsolid";
    word.get(..KEYWORD.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(KEYWORD))
}

/// Takes three words. One that is missing or not a number makes the point unusable.
fn next_point<'a>(words: &mut impl Iterator<Item = &'a [u8]>) -> DVec3 {
    let mut next = || {
        words
            .next()
            .and_then(number::float)
            .unwrap_or(UNUSABLE[0].into())
    };
    DVec3::new(next(), next(), next())
}
