//! The one pass over the XML: chunks are scanned on every core, and their tokens replayed in order into the tree.

use std::io::Read;
use std::ops::Range;

use foldhash::HashMap;

use super::arrays::{parse_floats, parse_indices};
use super::names::without_prefix;
use super::scan::{self, Token, XmlChunk};
use super::tree::{ElementEntry, Holds, Name, Span, Tree};
use crate::diagnostic::{At, Error, ErrorKind, Result, WarningKind, Warnings, fail, quoted};
use crate::limits::{self, Budget};
use crate::text::chunks::{self, Chunker, Text};
use crate::text::number::PADDING;
use crate::text::{self, LineCounter};

/// The memory that is charged for an attribute, apart from its value.
const ATTRIBUTE_BYTES: usize = size_of::<(u32, Span)>();

/// The memory that is charged for each copy of a name, apart from its text.
const NAME_BYTES: usize = 100;

/// The memory that is charged for each byte of text, which is held twice: while it is pending, and in the tree.
const BYTES_PER_TEXT_BYTE: usize = 2;

/// The same for the text of an array, where a digit and a space can become a number of eight bytes.
const BYTES_PER_ARRAY_BYTE: usize = 4;

/// An `<extra>` is stored only within these parts of an effect.
const WITH_STORED_EXTRA: [&str; 7] = [
    "effect",
    "profile_COMMON",
    "technique",
    "texture",
    "phong",
    "blinn",
    "lambert",
];

/// All that is stored of such an `<extra>`: bump maps, and the placement of textures.
const STORED_IN_EXTRA: [&str; 13] = [
    "extra",
    "technique",
    "bump",
    "texture",
    "repeatU",
    "repeatV",
    "offsetU",
    "offsetV",
    "wrapU",
    "wrapV",
    "mirrorU",
    "mirrorV",
    "rotateUV",
];

/// The numbers of a chunk that are not replayed yet.
struct ParsedNumbers<'a> {
    floats: &'a [f64],
    indices: &'a [u32],
}

impl ParsedNumbers<'_> {
    /// Splits off the next `count` numbers of one kind.
    fn take(&mut self, holds: Holds, count: usize) -> Self {
        let mut taken = Self {
            floats: &[],
            indices: &[],
        };
        match holds {
            Holds::Floats => (taken.floats, self.floats) = self.floats.split_at(count),
            Holds::Indices => (taken.indices, self.indices) = self.indices.split_at(count),
            Holds::Text => {}
        }
        taken
    }
}

struct Parser<'a> {
    tree: Tree,
    name_numbers: HashMap<String, u32>,
    /// The names of the elements that are open.
    open_names: Vec<u32>,
    /// The entries of the open elements that are stored.
    open_entries: Vec<u32>,
    /// Within an `<extra>`: its place in `open_names`.
    extra_depth: Option<usize>,
    /// The places in `open_names` of the stored elements from that `<extra>` on.
    stored_in_extra: Vec<usize>,
    /// Where the text that comes next belongs. Only what stands before an element's first child is its content.
    holds: Option<Holds>,
    /// The content of the innermost element that is not stored yet.
    pending: Vec<u8>,
    /// Markup that a chunk began and did not end, with the text that has come since.
    unfinished: Vec<u8>,
    /// The length at which `unfinished` is scanned again.
    rescan_length: usize,
    /// The line and byte at which the next chunk starts.
    line: u32,
    byte: u64,
    /// How many elements have started, counting those inside `<extra>`.
    element_count: u64,
    /// Whether the root element has ended. Whatever follows it is ignored.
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
        open_entries: Vec::new(),
        extra_depth: None,
        stored_in_extra: Vec::new(),
        holds: None,
        pending: Vec::new(),
        unfinished: Vec::new(),
        rescan_length: 0,
        line: 1,
        byte: 0,
        element_count: 0,
        is_done: false,
        budget,
        warnings,
    };

    let chunker = Chunker::new(source, scan::cut, chunk_bytes);
    let read = chunks::scan_in_parallel(chunker, XmlChunk::scan, |text, chunk| {
        parser.commit(text, chunk)
    });
    read.and_then(|()| parser.finish())
        .map_err(|error| error.at(parser.line))?;
    Ok(parser.tree)
}

impl Parser<'_> {
    fn commit(&mut self, text: &Text, chunk: &mut XmlChunk) -> Result<()> {
        let text = &text.padded[..text.written];
        if self.unfinished.is_empty() {
            return self.replay(text, chunk);
        }

        // This chunk was scanned from the middle of a comment or tag, so its tokens mean nothing.
        self.unfinished.extend(text);
        if self.unfinished.len() >= self.rescan_length {
            self.scan_again(chunk)
        } else {
            Ok(())
        }
    }

    fn scan_again(&mut self, chunk: &mut XmlChunk) -> Result<()> {
        let mut padded = std::mem::take(&mut self.unfinished);
        let length = padded.len();
        padded.extend([0; PADDING]);

        let text = Text {
            padded: &padded,
            end: length,
            written: length,
        };
        XmlChunk::scan(&text, chunk);
        self.replay(&padded[..length], chunk)
    }

    /// Replays what is left at the end of the file, and fails if the root element has not ended.
    fn finish(&mut self) -> Result<()> {
        self.scan_again(&mut XmlChunk::default())?;
        if self.is_done {
            return Ok(());
        }

        let place = match self.open_entries.last() {
            Some(&open) => {
                let name = self.tree.entries[open as usize].name;
                format!("inside <{}>", self.name_text(name))
            }
            None => "before its <COLLADA> element".to_owned(),
        };
        let line = self.line_after(&self.unfinished);
        Err(Error::new(
            ErrorKind::Malformed,
            format!("truncated XML: the file ends {place}"),
        )
        .at(line))
    }

    /// The line at the end of `text`, which starts where the next chunk does.
    fn line_after(&self, text: &[u8]) -> u32 {
        let mut counter = LineCounter::default();
        counter.pass(text);
        self.line.saturating_add(counter.line - 1)
    }

    /// Adds the tokens of the next chunk to the tree.
    fn replay(&mut self, text: &[u8], chunk: &mut XmlChunk) -> Result<()> {
        if self.is_done {
            return Ok(());
        }

        self.make_room_for(chunk)?;
        let first_attribute = self.tree.attributes.len() as u32;
        self.store_attributes(chunk)?;
        self.replay_tokens(text, chunk, first_attribute)?;
        if self.is_done {
            return Ok(());
        }

        self.line = self.line.saturating_add(chunk.lines);
        self.byte += chunk.bytes as u64;
        if let Some(fault) = chunk.fault.take() {
            return Err(fault);
        }

        // Doubling keeps the search for the end of a very long comment linear.
        self.unfinished = text[chunk.bytes..].to_vec();
        self.rescan_length = 2 * self.unfinished.len();
        limits::LINE_BYTES.check(self.unfinished.len())
    }

    /// Fails if the tree would be over a limit with a chunk.
    fn make_room_for(&mut self, chunk: &XmlChunk) -> Result<()> {
        let tree = &mut self.tree;
        let lengths = [
            tree.strings.len(),
            tree.attributes.len(),
            tree.entries.len(),
            tree.floats.len(),
            tree.indices.len(),
        ];
        limits::ELEMENTS.check(lengths.into_iter().fold(0, usize::max))?;

        // Most elements take two tokens, a start and an end.
        let entries = chunk.tokens.len() / 2;
        let entry_bytes = size_of::<ElementEntry>() * entries;
        let attribute_bytes = ATTRIBUTE_BYTES * chunk.attributes.len() + chunk.strings.len();
        let number_bytes = size_of_val(&chunk.floats[..]) + size_of_val(&chunk.indices[..]);

        let budget = self.budget;
        budget.charge(entry_bytes + attribute_bytes + number_bytes, 1)?;
        budget.reserve(&mut tree.entries, entries);
        budget.reserve(&mut tree.attributes, chunk.attributes.len());
        budget.reserve(&mut tree.floats, chunk.floats.len());
        budget.reserve(&mut tree.indices, chunk.indices.len());
        Ok(())
    }

    fn store_attributes(&mut self, chunk: &XmlChunk) -> Result<()> {
        let names = self.number_names(chunk, |name| name)?;
        let shift = self.tree.strings.len() as u32;
        let stored = chunk.attributes.iter().map(|&(name, value)| {
            let start = value.start + shift;
            (names[name as usize], Span { start, ..value })
        });

        self.tree.attributes.extend(stored);
        self.tree.strings += &chunk.strings;
        Ok(())
    }

    /// Stops at the end of the root element. The chunk's attributes are stored already, from `first_attribute` on.
    fn replay_tokens(&mut self, text: &[u8], chunk: &XmlChunk, first_attribute: u32) -> Result<()> {
        let names = self.number_names(chunk, without_prefix)?;
        let piece = |range: &Range<u32>| &text[range.start as usize..range.end as usize];
        let mut numbers = ParsedNumbers {
            floats: &chunk.floats,
            indices: &chunk.indices,
        };

        // Lines are counted on from one entity to the next, so that a chunk full of entities takes linear time.
        let mut entity_lines = LineCounter::default();
        let mut counted_to = 0;

        for token in &chunk.tokens {
            match token {
                &Token::Start {
                    name,
                    attributes,
                    lines_before,
                    end,
                    is_empty,
                } => {
                    let name = names[name as usize];
                    let line = self.line.saturating_add(lines_before);
                    let attributes = Span {
                        start: first_attribute + attributes.start,
                        ..attributes
                    };

                    self.start(name, attributes, line, self.byte + u64::from(end))
                        .map_err(|error| error.at(line))?;
                    if is_empty {
                        self.end(name)?;
                    }
                }
                &Token::End { name, end } => {
                    self.end(names[name as usize])
                        .map_err(|error| error.at(self.line_after(&text[..end as usize])))?;
                }
                Token::Text(range) => self.add_text(piece(range))?,
                Token::Entity(range) => {
                    entity_lines.pass(piece(&(counted_to..range.start)));
                    counted_to = range.start;
                    let line = self.line.saturating_add(entity_lines.line - 1);
                    self.add_entity(piece(range), line)?;
                }
                Token::Numbers { text, holds, count } => {
                    let parsed = numbers.take(*holds, *count as usize);
                    if self.holds == Some(*holds) && self.pending.is_empty() {
                        self.add_numbers(&parsed);
                    } else {
                        self.add_text(piece(text))?;
                    }
                }
            }
            if self.is_done {
                break;
            }
        }
        Ok(())
    }

    /// The tree's number for each name of a chunk, of which only `part` counts.
    fn number_names(&mut self, chunk: &XmlChunk, part: fn(&str) -> &str) -> Result<Vec<u32>> {
        let names = chunk.names.list.iter();
        names
            .map(|name| self.name_number(part(&name.text)))
            .collect()
    }

    fn name_number(&mut self, text: &str) -> Result<u32> {
        if let Some(&number) = self.name_numbers.get(text) {
            return Ok(number);
        }

        // A name is stored twice: in the map and in the tree.
        self.budget.charge(2, NAME_BYTES + text.len())?;
        let number = self.tree.names.len() as u32;
        self.name_numbers.insert(text.to_owned(), number);
        self.tree.names.push(Name {
            text: text.to_owned(),
            holds: Holds::of(text),
            count: 0,
            first_line: 0,
            first_rank: 0,
            first_entry: 0,
        });
        Ok(number)
    }

    fn name_text(&self, name: u32) -> &str {
        &self.tree.names[name as usize].text
    }

    /// Notes an element that is or lies within an `<extra>` and has just opened. Returns whether it is to be stored.
    fn open_in_extra(&mut self, name: u32) -> bool {
        let depth = self.open_names.len() - 1;

        let is_stored = if self.extra_depth.is_none() {
            self.extra_depth = Some(depth);
            WITH_STORED_EXTRA.contains(&self.name_text(self.open_names[depth - 1]))
        } else {
            !self.stored_in_extra.is_empty() && STORED_IN_EXTRA.contains(&self.name_text(name))
        };

        if is_stored {
            self.stored_in_extra.push(depth);
        }
        is_stored
    }

    /// Exporters put a user's text into `<extra>` without escaping it, so its tags need not match.
    fn close_in_extra(&mut self, name: u32, extra_depth: usize) {
        let Some(inner_depth) = self.open_names[extra_depth..]
            .iter()
            .rposition(|&open| open == name)
        else {
            return;
        };
        let depth = extra_depth + inner_depth;

        self.open_names.truncate(depth);
        while self
            .stored_in_extra
            .pop_if(|stored| *stored >= depth)
            .is_some()
        {
            self.close_entry();
        }
        self.extra_depth.take_if(|_| inner_depth == 0);
    }

    #[inline]
    fn close_entry(&mut self) {
        if let Some(closed) = self.open_entries.pop() {
            self.tree.entries[closed as usize].end = self.tree.entries.len() as u32;
        }
        self.holds = None;
    }

    #[inline]
    fn start(&mut self, name: u32, attributes: Span, line: u32, byte: u64) -> Result<()> {
        self.store_pending()?;
        limits::DEPTH.check(self.open_names.len() + 1)?;

        let number = self.tree.entries.len() as u32;
        let counted = &mut self.tree.names[name as usize];
        if self.open_names.is_empty() && !counted.text.eq_ignore_ascii_case("COLLADA") {
            fail!(
                Unsupported,
                "this is XML, but not COLLADA: its root is {}",
                quoted(counted.text.as_bytes())
            );
        }

        if counted.count == 0 {
            counted.first_line = line;
            counted.first_rank = self.element_count;
            counted.first_entry = number;
        }
        counted.count += 1;
        self.element_count += 1;
        self.open_names.push(name);

        let holds = counted.holds;
        let is_in_extra = self.extra_depth.is_some() || counted.text == "extra";
        if is_in_extra && !self.open_in_extra(name) {
            self.holds = None;
            return Ok(());
        }

        self.holds = Some(holds);
        let content_start = match holds {
            Holds::Text => 0,
            Holds::Floats => self.tree.floats.len(),
            Holds::Indices => self.tree.indices.len(),
        };
        self.tree.entries.push(ElementEntry {
            name,
            line,
            parent: self.open_entries.last().copied().unwrap_or(0),
            end: 0,
            attributes,
            content: Span {
                start: content_start as u32,
                len: 0,
            },
            byte,
        });
        self.open_entries.push(number);
        Ok(())
    }

    #[inline]
    fn end(&mut self, name: u32) -> Result<()> {
        self.store_pending()?;

        if let Some(extra_depth) = self.extra_depth {
            self.close_in_extra(name, extra_depth);
            return Ok(());
        }

        let expected = self.open_names.pop();
        if expected != Some(name) {
            return Err(self.mismatched_end(name, expected));
        }

        self.close_entry();
        self.is_done = self.open_names.is_empty();
        Ok(())
    }

    fn mismatched_end(&self, found: u32, expected: Option<u32>) -> Error {
        let found = self.name_text(found);
        let open = match expected {
            Some(expected) => format!("<{}>", self.name_text(expected)),
            None => "nothing".to_owned(),
        };
        scan::malformed(&format!("</{found}> stands where {open} is open"))
    }

    #[inline]
    fn add_numbers(&mut self, numbers: &ParsedNumbers) {
        self.tree.floats.extend(numbers.floats);
        self.tree.indices.extend(numbers.indices);
        if let Some(entry) = self.tree.entries.last_mut() {
            entry.content.len += (numbers.floats.len() + numbers.indices.len()) as u32;
        }
    }

    /// Only character references and XML's own five are resolved: a file's own entities are never expanded.
    fn add_entity(&mut self, written: &[u8], line: u32) -> Result<()> {
        let text = String::from_utf8_lossy(written);
        let resolved = quick_xml::escape::unescape(&text).inspect_err(|_| {
            self.warnings.add(WarningKind::UnexpandedEntity, line, || {
                format!("the XML entity {} is not expanded", quoted(written))
            });
        });
        self.add_text(resolved.as_deref().map_or(written, str::as_bytes))
    }

    fn add_text(&mut self, text: &[u8]) -> Result<()> {
        let Some(holds) = self.holds else {
            return Ok(());
        };

        let bytes_each = match holds {
            Holds::Text => BYTES_PER_TEXT_BYTE,
            Holds::Floats | Holds::Indices => BYTES_PER_ARRAY_BYTE,
        };
        self.budget.charge(text.len(), bytes_each)?;
        self.pending.extend(text);

        // An array is parsed as soon as its last word is whole, so that its text never piles up.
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

    /// Moves the pending text into the last entry, as text or as numbers.
    fn store_content(&mut self) -> Result<()> {
        let Tree {
            entries,
            names,
            strings,
            floats,
            indices,
            ..
        } = &mut self.tree;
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
            let warn_and_go_on = |word: &[u8], place: usize| {
                let at = At {
                    line: entry.line,
                    word: Some((entry.byte, place as u32 - entry.content.start)),
                };
                self.warnings.add(WarningKind::BadNumber, at, || {
                    format!(
                        "<{}> holds {}, which is not a number",
                        name.text,
                        quoted(word)
                    )
                });
                true
            };

            let before = floats.len() + indices.len();
            let words = 0..self.pending.len();
            self.pending.extend([0; PADDING]);
            match name.holds {
                Holds::Floats => parse_floats(&self.pending, words, floats, warn_and_go_on),
                _ => parse_indices(&self.pending, words, indices, warn_and_go_on),
            };
            entry.content.len += (floats.len() + indices.len() - before) as u32;
        }

        self.pending.clear();
        Ok(())
    }
}
