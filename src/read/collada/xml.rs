//! The one pass over the XML: chunks are scanned on every core, and their tokens replayed in order into the tree.

use std::io::Read;
use std::ops::Range;

use foldhash::HashMap;

use super::scan::{self, Chunk, Token};
use super::tree::{Entry, Holds, Name, Span, Tree};
use crate::diagnostic::{At, Error, Result, Warnings, fail, quoted};
use crate::limits::{self, Budget};
use crate::text::chunks::{self, Chunker, Text};
use crate::text::number::PADDING;
use crate::text::{self, LineCounter};

struct Parser<'a> {
    tree: Tree,
    name_numbers: HashMap<String, u32>,
    /// The names of the elements that are open.
    open_names: Vec<u32>,
    /// The entries of those that are outside `<extra>`.
    open: Vec<u32>,
    /// Where the text that comes next belongs. Only what stands before an element's first child is its content.
    holds: Option<Holds>,
    /// The content of the innermost element that is not stored yet.
    pending: Vec<u8>,
    /// Markup that a chunk began and did not end, and the length at which to scan it again.
    unfinished: (Vec<u8>, usize),
    /// The line and byte at which the next chunk starts.
    line: u32,
    byte: u64,
    elements: u64,
    is_done: bool,
    budget: &'a Budget,
    warnings: &'a mut Warnings,
}

pub fn parse(
    source: impl Read + Send,
    chunk_bytes: usize,
    budget: &Budget,
    warnings: &mut Warnings,
) -> Result<Tree> {
    let mut parser = Parser {
        tree: Tree::default(),
        name_numbers: HashMap::default(),
        open_names: Vec::new(),
        open: Vec::new(),
        holds: None,
        pending: Vec::new(),
        unfinished: (Vec::new(), 0),
        line: 1,
        byte: 0,
        elements: 0,
        is_done: false,
        budget,
        warnings,
    };
    let chunker = Chunker::new(source, scan::cut, chunk_bytes);
    let read = chunks::scan_in_parallel(chunker, Chunk::scan, |text, chunk| {
        parser.commit(text, chunk)
    });
    read.and_then(|()| parser.finish())
        .map_err(|error| error.at(parser.line))?;
    Ok(parser.tree)
}

impl Parser<'_> {
    fn commit(&mut self, text: &Text, chunk: &mut Chunk) -> Result<()> {
        let text = &text.padded[..text.written];
        if self.unfinished.0.is_empty() {
            return self.replay(text, chunk);
        }
        // This chunk was scanned from the middle of a comment or tag, so its tokens mean nothing.
        self.unfinished.0.extend(text);
        if self.unfinished.0.len() >= self.unfinished.1 {
            self.scan_again(chunk)
        } else {
            Ok(())
        }
    }

    fn scan_again(&mut self, chunk: &mut Chunk) -> Result<()> {
        let mut padded = std::mem::take(&mut self.unfinished.0);
        let length = padded.len();
        padded.extend([0; PADDING]);
        Chunk::scan(
            &Text {
                padded: &padded,
                end: length,
                written: length,
            },
            chunk,
        );
        self.replay(&padded[..length], chunk)
    }

    fn finish(&mut self) -> Result<()> {
        self.scan_again(&mut Chunk::default())?;
        let cause = match self.open.last() {
            _ if self.is_done => return Ok(()),
            Some(&open) => format!(
                "inside <{}>",
                self.tree.names[self.tree.entries[open as usize].name as usize].text
            ),
            None => "before its <COLLADA> element".to_owned(),
        };
        Err(Error::new(format!("truncated XML: the file ends {cause}"))
            .at(self.line_after(&self.unfinished.0)))
    }

    /// The line that is reached after a start of the next chunk.
    fn line_after(&self, text: &[u8]) -> u32 {
        let mut counter = LineCounter::default();
        counter.pass(text);
        self.line.saturating_add(counter.line - 1)
    }

    fn replay(&mut self, text: &[u8], chunk: &mut Chunk) -> Result<()> {
        if self.is_done {
            return Ok(());
        }
        let (mut attribute, names) = (self.tree.attributes.len() as u32, self.take_in(chunk)?);
        let (mut floats, mut indices) = (&chunk.floats[..], &chunk.indices[..]);
        let piece = |range: &Range<u32>| &text[range.start as usize..range.end as usize];
        // Entities are rare, and may yet be all that a chunk holds.
        let mut entity_lines = (0, LineCounter::default());
        for token in &chunk.tokens {
            match token {
                &Token::Start {
                    name,
                    attributes,
                    lines_before,
                    end,
                    is_empty,
                } => {
                    let (name, line) =
                        (names[name as usize], self.line.saturating_add(lines_before));
                    let attributes = Span {
                        start: attribute,
                        len: attributes,
                    };
                    attribute += attributes.len;
                    self.start(name, attributes, line, self.byte + u64::from(end))
                        .map_err(|error| error.at(line))?;
                    if is_empty {
                        self.end(name)?;
                    }
                }
                &Token::End { name, end } => {
                    self.end(names[name as usize])
                        .map_err(|error| error.at(self.line_after(piece(&(0..end)))))?;
                }
                Token::Text(range) => self.add_text(piece(range))?,
                Token::Entity(range) => {
                    entity_lines.1.pass(piece(
                        &(std::mem::replace(&mut entity_lines.0, range.start)..range.start),
                    ));
                    self.add_entity(
                        piece(range),
                        self.line.saturating_add(entity_lines.1.line - 1),
                    )?;
                }
                Token::Numbers { text, holds, count } => {
                    let [own_floats, own_indices] = [Holds::Floats, Holds::Indices]
                        .map(|kind| if kind == *holds { *count as usize } else { 0 });
                    if self.holds == Some(*holds) && self.pending.is_empty() {
                        self.tree.floats.extend(&floats[..own_floats]);
                        self.tree.indices.extend(&indices[..own_indices]);
                        self.tree
                            .entries
                            .last_mut()
                            .into_iter()
                            .for_each(|entry| entry.content.len += count);
                    } else {
                        self.add_text(piece(text))?;
                    }
                    (floats, indices) = (&floats[own_floats..], &indices[own_indices..]);
                }
            }
            if self.is_done {
                return Ok(());
            }
        }
        (self.line, self.byte) = (
            self.line.saturating_add(chunk.lines),
            self.byte + chunk.bytes as u64,
        );
        chunk.fault.take().map_or(Ok(()), Err)?;
        // Doubling keeps the search for the end of a very long comment linear.
        self.unfinished = (text[chunk.bytes..].to_vec(), 2 * (text.len() - chunk.bytes));
        limits::LINE_BYTES.check(self.unfinished.0.len())
    }

    /// Stores a chunk's attributes, and returns the tree's number for each of its names as that of an element.
    fn take_in(&mut self, chunk: &Chunk) -> Result<Vec<u32>> {
        let tree = &self.tree;
        let lists = [
            tree.strings.len(),
            tree.attributes.len(),
            tree.entries.len(),
            tree.floats.len(),
            tree.indices.len(),
        ];
        limits::ELEMENTS.check(lists.into_iter().fold(0, usize::max))?;
        let numbers = 8 * chunk.floats.len() + 4 * chunk.indices.len();
        self.budget.charge(
            size_of::<Entry>() * chunk.tokens.len() / 2
                + 12 * chunk.attributes.len()
                + chunk.strings.len()
                + numbers,
            1,
        )?;
        let mut numbered = |part: fn(&str) -> &str| -> Result<Vec<u32>> {
            chunk
                .names
                .list
                .iter()
                .map(|(name, _)| self.name_number(part(name)))
                .collect()
        };
        let (as_attributes, as_elements) =
            (numbered(|name| name)?, numbered(scan::without_prefix)?);
        let shift = self.tree.strings.len() as u32;
        let stored = |&(name, value): &(u32, Span)| {
            (
                as_attributes[name as usize],
                Span {
                    start: value.start + shift,
                    ..value
                },
            )
        };
        self.tree
            .attributes
            .extend(chunk.attributes.iter().map(stored));
        self.tree.strings += &chunk.strings;
        Ok(as_elements)
    }

    fn name_number(&mut self, text: &str) -> Result<u32> {
        if let Some(&number) = self.name_numbers.get(text) {
            return Ok(number);
        }
        self.budget.charge(2, 100 + text.len())?;
        self.name_numbers
            .insert(text.to_owned(), self.tree.names.len() as u32);
        self.tree.names.push(Name {
            text: text.to_owned(),
            holds: Holds::of(text),
            count: 0,
            first_line: 0,
            first_rank: 0,
            first_entry: 0,
        });
        Ok(self.tree.names.len() as u32 - 1)
    }

    #[inline]
    fn start(&mut self, name: u32, attributes: Span, line: u32, byte: u64) -> Result<()> {
        self.store_pending()?;
        limits::DEPTH.check(self.open_names.len() + 1)?;
        let (tree, is_foreign) = (&mut self.tree, self.open_names.len() > self.open.len());
        let (counted, number) = (&mut tree.names[name as usize], tree.entries.len() as u32);
        if self.open_names.is_empty() && !counted.text.eq_ignore_ascii_case("COLLADA") {
            fail!(
                "this is XML, but not COLLADA: its root is {}",
                quoted(counted.text.as_bytes())
            );
        }
        if counted.count == 0 {
            (counted.first_line, counted.first_rank, counted.first_entry) =
                (line, self.elements, number);
        }
        (counted.count, self.elements) = (counted.count + 1, self.elements + 1);
        self.open_names.push(name);
        self.holds = Some(counted.holds).filter(|_| !is_foreign && counted.text != "extra");
        let start = match self.holds {
            None => return Ok(()),
            Some(Holds::Text) => 0,
            Some(Holds::Floats) => tree.floats.len(),
            Some(Holds::Indices) => tree.indices.len(),
        };
        let (parent, content) = (
            self.open.last().copied().unwrap_or(0),
            Span {
                start: start as u32,
                len: 0,
            },
        );
        tree.entries.push(Entry {
            name,
            line,
            parent,
            end: 0,
            attributes,
            content,
            byte,
        });
        self.open.push(number);
        Ok(())
    }

    #[inline]
    fn end(&mut self, name: u32) -> Result<()> {
        self.store_pending()?;
        // Exporters put a user's text into <extra> without escaping it. Nothing there is read, so it may be broken.
        if self.open_names.len() > self.open.len() {
            let place = self.open_names[self.open.len()..]
                .iter()
                .rposition(|&open| open == name);
            self.open_names
                .truncate(place.map_or(usize::MAX, |place| self.open.len() + place));
            return Ok(());
        }
        let expected = self.open_names.pop();
        if expected != Some(name) {
            let text = |name: u32| &self.tree.names[name as usize].text;
            let open = expected.map_or_else(
                || "nothing".to_owned(),
                |expected| format!("<{}>", text(expected)),
            );
            return Err(scan::malformed(&format!(
                "</{}> stands where {open} is open",
                text(name)
            )));
        }
        if let Some(closed) = self.open.pop() {
            self.tree.entries[closed as usize].end = self.tree.entries.len() as u32;
        }
        (self.holds, self.is_done) = (None, self.open_names.is_empty());
        Ok(())
    }

    /// Only character references and XML's own five are resolved: a file's own entities are never expanded.
    fn add_entity(&mut self, written: &[u8], line: u32) -> Result<()> {
        let text = String::from_utf8_lossy(written);
        let resolved = quick_xml::escape::unescape(&text).inspect_err(|_| {
            self.warnings.add(line, || {
                format!("the XML entity {} is not expanded", quoted(written))
            });
        });
        self.add_text(resolved.as_deref().map_or(written, str::as_bytes))
    }

    fn add_text(&mut self, text: &[u8]) -> Result<()> {
        let Some(holds) = self.holds else {
            return Ok(());
        };
        self.budget
            .charge(text.len(), if holds == Holds::Text { 2 } else { 4 })?;
        self.pending.extend(text);
        let ends_with_word =
            holds != Holds::Text && text.last().is_some_and(|&byte| text::is_space(byte));
        if ends_with_word {
            self.store_pending()
        } else {
            Ok(())
        }
    }

    #[inline(always)]
    fn store_pending(&mut self) -> Result<()> {
        if self.pending.is_empty() {
            Ok(())
        } else {
            self.store_content()
        }
    }

    fn store_content(&mut self) -> Result<()> {
        let (
            Tree {
                entries,
                names,
                strings,
                floats,
                indices,
                ..
            },
            words,
        ) = (&mut self.tree, 0..self.pending.len());
        let Some(entry) = entries.last_mut() else {
            return Ok(());
        };
        let name = &names[entry.name as usize];
        if name.holds == Holds::Text {
            let text = String::from_utf8_lossy(text::trim(&self.pending));
            limits::ELEMENTS.check(strings.len() + text.len())?;
            entry.content = Span {
                start: strings.len() as u32,
                len: text.len() as u32,
            };
            *strings += &text;
        } else {
            let warn = |word: &[u8], place: usize| {
                let at = At {
                    line: entry.line,
                    word: Some((entry.byte, place as u32 - entry.content.start)),
                };
                self.warnings.add(at, || {
                    format!(
                        "<{}> holds {}, which is not a number",
                        name.text,
                        quoted(word)
                    )
                });
                true
            };
            let before = floats.len() + indices.len();
            self.pending.extend([0; PADDING]);
            match name.holds {
                Holds::Floats => scan::parse_floats(&self.pending, words, floats, warn),
                _ => scan::parse_indices(&self.pending, words, indices, warn),
            };
            entry.content.len += (floats.len() + indices.len() - before) as u32;
        }
        self.pending.clear();
        Ok(())
    }
}
