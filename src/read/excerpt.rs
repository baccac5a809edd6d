//! Looks up the exact line and text of a place by reading its file again, so that a scene need not keep them.

use std::io::Read;
use std::ops::Range;

use super::files::Files;
use crate::diagnostic::{Result, fail, printable, shortened};
use crate::job::Job;
use crate::limits::Budget;
use crate::scene::{SourceFile, Spot};
use crate::text::chunks::{self, CHUNK_BYTES, Chunker};
use crate::text::{self, LineCounter, encoding};

const MOST_CHARACTERS: usize = 240;
/// UTF-8 takes up to four bytes for a character.
const MOST_BYTES: usize = 4 * MOST_CHARACTERS;

#[derive(Clone, Debug, PartialEq)]
pub struct Excerpt {
    pub line: u32,
    pub text: String,
}

impl Excerpt {
    fn new(line: u32, text: &[u8]) -> Self {
        let text = text::trim(text);
        let start = &text[..text.len().min(MOST_BYTES)];
        let text = encoding::readable(start).replace('\t', " ");
        Self {
            line,
            text: printable(&shortened(&text, MOST_CHARACTERS)),
        }
    }
}

pub fn look_up(file: &SourceFile, spot: Spot, job: &Job) -> Result<Excerpt> {
    let (files, path) = match &file.path {
        Some(path) => (Files::on(&Default::default()), path.clone()),
        None => (super::sample_files(), file.name.clone().into()),
    };
    let budget = Budget::new(None, files.size(&path)?, job);

    let mut input = files.open(&path, job, &budget)?;
    if let Some(entry) = &file.entry {
        let archive = files.open_archive(&path, input, &budget)?;
        input = archive.open(entry, job, &budget)?;
    }
    let source = input.text_in(file.encoding);

    let found = match spot {
        Spot::Nowhere => None,
        Spot::Line(wanted) => line_numbered(source, wanted)?,
        Spot::Position(number) => nth_position(source, number)?,
        Spot::Words {
            line,
            byte,
            skip,
            count,
        } => words_in_list(source, line, byte, skip, count)?,
    };
    match found {
        Some(excerpt) => Ok(excerpt),
        None => fail!(Io, "the file has changed since it was read"),
    }
}

/// Calls `visit` with the line numbers and the text of each chunk, until it finds something.
fn search_lines(
    source: impl Read,
    mut visit: impl FnMut(Range<u32>, &[u8]) -> Option<Excerpt>,
) -> Result<Option<Excerpt>> {
    let mut chunker = Chunker::new(source, chunks::after_line, CHUNK_BYTES);
    let mut buffer = Vec::new();
    let mut counter = LineCounter::default();

    while let Some(chunk) = chunker.next(&mut buffer)? {
        let text = &chunk.padded[..chunk.end];
        let first = counter.line;
        counter.pass(text);
        if let Some(found) = visit(first..counter.line, text) {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

fn line_numbered(source: impl Read, wanted: u32) -> Result<Option<Excerpt>> {
    search_lines(source, |lines, text| {
        if !lines.contains(&wanted) {
            return None;
        }
        let line = text::lines(text).nth((wanted - lines.start) as usize)?;
        Some(Excerpt::new(wanted, line))
    })
}

/// The `v` statement of an OBJ that has this number, counted from 0.
fn nth_position(source: impl Read, number: u32) -> Result<Option<Excerpt>> {
    let mut passed = 0;
    search_lines(source, |lines, text| {
        for (statement, line) in text::lines(text).zip(lines.start..) {
            let (keyword, _) = text::split_word(statement);
            if !keyword.eq_ignore_ascii_case(b"v") {
                continue;
            }
            if passed == number {
                return Some(Excerpt::new(line, statement));
            }
            passed += 1;
        }
        None
    })
}

/// The `count` words after the first `skip` of an XML list that starts at `byte`, on `line`. Comments are left out.
pub(super) fn words_in_list(
    mut source: impl Read,
    line: u32,
    byte: u64,
    skip: u32,
    count: u32,
) -> Result<Option<Excerpt>> {
    std::io::copy(&mut source.by_ref().take(byte), &mut std::io::sink())?;
    let skip = u64::from(skip);
    let end = skip + u64::from(count);

    let mut buffer = vec![0; CHUNK_BYTES];
    let mut counter = LineCounter::default();
    let mut words_begun = 0_u64;
    let mut was_in_word = false;
    let mut is_in_comment = false;
    let mut last_three = [0; 3];
    let mut words = Vec::new();
    let mut first_line = None;

    while let size @ 1.. = source.read(&mut buffer)? {
        for (at, &byte) in buffer[..size].iter().enumerate() {
            is_in_comment |= byte == b'<';
            let is_in_word = !is_in_comment && !text::is_space(byte);
            words_begun += u64::from(is_in_word & !was_in_word);

            if words_begun > skip {
                let first_line = *first_line.get_or_insert_with(|| {
                    counter.pass(&buffer[..at]);
                    line.saturating_add(counter.line - 1)
                });
                let is_complete = words_begun == end && !is_in_word;
                if is_complete || words.len() > MOST_CHARACTERS {
                    return Ok(Some(Excerpt::new(first_line, &words)));
                }

                if is_in_word {
                    words.push(byte);
                } else if was_in_word {
                    words.push(b' ');
                }
            }

            last_three = [last_three[1], last_three[2], byte];
            is_in_comment &= last_three != *b"-->";
            was_in_word = is_in_word;
        }
        counter.pass(&buffer[..size]);
    }
    Ok(None)
}
