//! Looks up the exact line and text of a place, by reading its file again. So loading need keep neither.

use std::io::Read;

use super::files::Files;
use crate::diagnostic::{Result, fail, printable, shortened};
use crate::job::Job;
use crate::limits::Budget;
use crate::scene::{SourceFile, Spot};
use crate::text::chunks::{self, CHUNK_BYTES, Chunker};
use crate::text::{self, LineCounter, encoding};

const MOST_CHARACTERS: usize = 240;

#[derive(Clone, Debug, PartialEq)]
pub struct Excerpt {
    pub line: u32,
    pub text: String,
}

impl Excerpt {
    fn new(line: u32, text: &[u8]) -> Self {
        let text = text::trim(text);
        let text =
            encoding::readable(&text[..text.len().min(4 * MOST_CHARACTERS)]).replace('\t', " ");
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
        input = files
            .open_archive(&path, input, &budget)?
            .open(entry, job, &budget)?;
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
    found.map_or_else(|| fail!("the file has changed since it was read"), Ok)
}

/// Calls `visit` with each chunk's first line, the line after it, and its text, until it finds something.
fn search_lines(
    source: impl Read,
    mut visit: impl FnMut(u32, u32, &[u8]) -> Option<Excerpt>,
) -> Result<Option<Excerpt>> {
    let (mut chunker, mut buffer, mut counter) = (
        Chunker::new(source, chunks::after_line, CHUNK_BYTES),
        Vec::new(),
        LineCounter::default(),
    );
    while let Some(chunk) = chunker.next(&mut buffer)? {
        let (first, text) = (counter.line, &chunk.padded[..chunk.end]);
        counter.pass(text);
        if let Some(found) = visit(first, counter.line, text) {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

fn line_numbered(source: impl Read, wanted: u32) -> Result<Option<Excerpt>> {
    search_lines(source, |first, end, text| {
        let line = (first..end)
            .contains(&wanted)
            .then(|| text::lines(text).nth((wanted - first) as usize))?;
        Some(Excerpt::new(wanted, line?))
    })
}

fn nth_position(source: impl Read, number: u32) -> Result<Option<Excerpt>> {
    let mut numbers = 0..;
    search_lines(source, |first, _, text| {
        let mut positions = text::lines(text)
            .zip(first..)
            .filter(|(line, _)| text::split_word(line).0.eq_ignore_ascii_case(b"v"));
        positions
            .find(|_| numbers.next() == Some(number))
            .map(|(text, line)| Excerpt::new(line, text))
    })
}

pub(super) fn words_in_list(
    mut source: impl Read,
    line: u32,
    byte: u64,
    skip: u32,
    count: u32,
) -> Result<Option<Excerpt>> {
    std::io::copy(&mut source.by_ref().take(byte), &mut std::io::sink())?;
    let mut counter = LineCounter::default();
    let (mut buffer, mut words_begun, mut was_in_word, mut is_in_comment) =
        (vec![0; CHUNK_BYTES], 0_u64, false, false);
    let (mut words, mut first_line, mut last_three) = (Vec::new(), None, [0; 3]);
    let (skip, end) = (u64::from(skip), u64::from(skip) + u64::from(count));
    while let size @ 1.. = source.read(&mut buffer)? {
        for (at, &byte) in buffer[..size].iter().enumerate() {
            is_in_comment |= byte == b'<';
            let is_in_word = !is_in_comment && !text::is_space(byte);
            words_begun += u64::from(is_in_word & !was_in_word);
            if words_begun > skip {
                let lines_before = *first_line.get_or_insert_with(|| {
                    counter.pass(&buffer[..at]);
                    counter.line - 1
                });
                if words_begun == end && !is_in_word || words.len() > MOST_CHARACTERS {
                    return Ok(Some(Excerpt::new(
                        line.saturating_add(lines_before),
                        &words,
                    )));
                }
                words.extend(if is_in_word {
                    Some(byte)
                } else {
                    was_in_word.then_some(b' ')
                });
            }
            last_three = [last_three[1], last_three[2], byte];
            is_in_comment &= last_three != *b"-->";
            was_in_word = is_in_word;
        }
        counter.pass(&buffer[..size]);
    }
    Ok(None)
}
