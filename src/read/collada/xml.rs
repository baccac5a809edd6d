//! The one pass over the XML. quick-xml reads the markup; array text bypasses it and is parsed on every core.

use std::io::{self, BufRead, Read};

use foldhash::HashMap;
use quick_xml::events::{BytesStart, Event};
use rayon::prelude::*;

use super::tree::{Entry, Holds, NO_INDEX, Name, Span, Tree};
use crate::diagnostic::{Error, Result, Warnings, fail, quoted};
use crate::limits::{self, Budget};
use crate::text::number::{self, PADDING};
use crate::text::{self, LineCounter, chunks};

/// The error for bytes that are not UTF-8, after which the caller may try a code page.
pub const NOT_UTF8: &str = "the text is not in the encoding that it declares";

/// A buffered reader that knows its line, and refuses to feed quick-xml one piece of markup without end.
struct Lined<R> {
    source: R,
    buffer: Vec<u8>,
    counted: usize,
    at: usize,
    end: usize,
    counter: LineCounter,
    bytes_of_event: usize,
}

impl<R> Lined<R> {
    fn line(&mut self) -> u32 {
        self.counter.pass(&self.buffer[self.counted..self.at]);
        self.counted = self.at;
        self.counter.line
    }
}

impl<R: Read> Read for Lined<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(out)?;
        self.consume(count);
        Ok(count)
    }
}

impl<R: Read> BufRead for Lined<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.at == self.end {
            limits::LINE_BYTES.check(self.bytes_of_event).map_err(io::Error::other)?;
            self.line();
            (self.end, self.at, self.counted) = (self.source.read(&mut self.buffer)?, 0, 0);
        }
        Ok(&self.buffer[self.at..self.end])
    }

    fn consume(&mut self, count: usize) {
        self.at += count;
        self.bytes_of_event += count;
    }
}

struct Parser<'a> {
    tree: Tree,
    name_numbers: HashMap<String, u32>,
    /// The elements that are open, outside `<extra>`.
    open: Vec<u32>,
    /// How many elements are open from an `<extra>` down.
    foreign_depth: usize,
    /// The content of the innermost element that is not stored yet.
    pending: Vec<u8>,
    chunk_bytes: usize,
    budget: &'a Budget,
    warnings: &'a mut Warnings,
}

pub fn parse(source: impl Read, chunk_bytes: usize, budget: &Budget, warnings: &mut Warnings) -> Result<Tree> {
    let lined = Lined {
        source,
        buffer: vec![0; chunk_bytes.max(4)],
        counted: 0,
        at: 0,
        end: 0,
        counter: LineCounter::default(),
        bytes_of_event: 0,
    };
    let mut reader = quick_xml::Reader::from_reader(lined);
    reader.config_mut().allow_dangling_amp = true;
    reader.config_mut().expand_empty_elements = true;
    let mut parser = Parser {
        tree: Tree::default(),
        name_numbers: HashMap::default(),
        open: Vec::new(),
        foreign_depth: 0,
        pending: Vec::new(),
        chunk_bytes,
        budget,
        warnings,
    };
    parser.run(&mut reader).map_err(|error| error.at(reader.get_mut().line()))?;
    Ok(parser.tree)
}

impl Parser<'_> {
    fn run(&mut self, reader: &mut quick_xml::Reader<Lined<impl Read>>) -> Result<()> {
        let mut buffer = Vec::new();
        loop {
            buffer.clear();
            reader.get_mut().bytes_of_event = 0;
            let mut may_stream = true;
            match reader.read_event_into(&mut buffer).map_err(|cause| self.explain(cause))? {
                Event::Start(tag) => {
                    let (byte, line) = (reader.buffer_position(), reader.get_mut().line());
                    self.start(&tag, line, byte)?;
                    // The reader has the end of `<a/>` still to give.
                    may_stream = buffer.last() != Some(&b'/') && !buffer.ends_with(b"/>");
                }
                Event::End(_) => {
                    self.end()?;
                    if self.open.is_empty() {
                        return Ok(());
                    }
                    may_stream = false;
                }
                Event::Text(piece) => {
                    self.add_text(&piece)?;
                    may_stream = false;
                }
                Event::CData(piece) => self.add_text(&piece)?,
                // Only character references and XML's own five are resolved: a file's own entities are never expanded.
                Event::GeneralRef(name) => {
                    let written = format!("&{};", &*name);
                    match quick_xml::escape::unescape(&written) {
                        Ok(resolved) => self.add_text(&resolved)?,
                        Err(_) => {
                            self.warnings.add(reader.get_mut().line(), || {
                                format!("the XML entity {} is not expanded", quoted(written.as_bytes()))
                            });
                            self.add_text(&written)?;
                        }
                    }
                }
                Event::Eof => return Err(self.truncated()),
                _ => {}
            }
            if may_stream && self.holds().is_some_and(|holds| holds != Holds::Text) {
                self.stream_numbers(reader)?;
            }
        }
    }

    fn innermost(&self) -> Option<&Name> {
        self.open.last().map(|&open| &self.tree.names[self.tree.entries[open as usize].name as usize])
    }

    /// Where the text that comes next belongs. Only an element without children has content.
    fn holds(&self) -> Option<Holds> {
        let is_leaf = self.foreign_depth == 0
            && self.open.last().is_some_and(|&open| open as usize + 1 == self.tree.entries.len());
        self.innermost().filter(|_| is_leaf).map(|name| name.holds)
    }

    fn truncated(&self) -> Error {
        match self.innermost() {
            Some(name) => Error::new(format!("truncated XML: the file ends inside <{}>", name.text)),
            None => Error::new("truncated XML: the file ends before its <COLLADA> element"),
        }
    }

    fn explain(&self, cause: quick_xml::Error) -> Error {
        match cause {
            quick_xml::Error::Io(cause) => cause
                .get_ref()
                .and_then(|inner| inner.downcast_ref::<Error>())
                .cloned()
                .unwrap_or_else(|| Error::new(cause)),
            quick_xml::Error::Encoding(_) => Error::new(NOT_UTF8),
            quick_xml::Error::Syntax(cause) if cause != quick_xml::errors::SyntaxError::InvalidBangMarkup => {
                self.truncated()
            }
            cause => {
                Error::new(format!("the XML is malformed: {}", crate::diagnostic::shortened(&cause.to_string(), 200)))
            }
        }
    }

    fn name_number(&mut self, text: &str) -> Result<u32> {
        if let Some(&number) = self.name_numbers.get(text) {
            return Ok(number);
        }
        self.budget.charge(2, 100 + text.len())?;
        let holds = match text {
            "float_array" | "int_array" => Holds::Floats,
            "p" | "h" | "v" | "vcount" => Holds::Indices,
            _ => Holds::Text,
        };
        self.name_numbers.insert(text.to_owned(), self.tree.names.len() as u32);
        self.tree.names.push(Name { text: text.to_owned(), holds, count: 0, first_line: 0 });
        Ok(self.tree.names.len() as u32 - 1)
    }

    fn store(&mut self, text: &str) -> Result<Span> {
        limits::ELEMENTS.check(self.tree.strings.len() + text.len())?;
        self.tree.strings.push_str(text);
        Ok(Span { start: (self.tree.strings.len() - text.len()) as u32, len: text.len() as u32 })
    }

    fn start(&mut self, tag: &BytesStart, line: u32, byte: u64) -> Result<()> {
        limits::DEPTH.check(self.open.len() + self.foreign_depth + 1)?;
        let local = tag.local_name().into_inner();
        if self.open.is_empty() && !local.eq_ignore_ascii_case("COLLADA") {
            fail!("this is XML, but not COLLADA: its root is {}", quoted(local.as_bytes()));
        }
        let name = self.name_number(local)?;
        let counted = &mut self.tree.names[name as usize];
        counted.first_line = if counted.count == 0 { line } else { counted.first_line };
        counted.count += 1;
        self.pending.clear();
        if self.foreign_depth > 0 || local == "extra" {
            self.foreign_depth += 1;
            return Ok(());
        }
        self.budget.charge(1, size_of::<Entry>() + 2 * tag.len())?;
        let first = self.tree.attributes.len();
        // No element of COLLADA has nearly this many, and each look-up goes through them.
        for attribute in tag.html_attributes().with_checks(false).flatten().take(32) {
            let value = quick_xml::escape::unescape(&attribute.value);
            let stored = (
                self.name_number(attribute.key.into_inner())?,
                self.store(value.as_deref().unwrap_or(&attribute.value).trim())?,
            );
            self.tree.attributes.push(stored);
        }
        let attributes = Span { start: first as u32, len: (self.tree.attributes.len() - first) as u32 };
        let start = if self.tree.names[name as usize].holds == Holds::Floats {
            self.tree.floats.len()
        } else {
            self.tree.indices.len()
        };
        let content =
            Span { start: if self.tree.names[name as usize].holds == Holds::Text { 0 } else { start as u32 }, len: 0 };
        limits::ELEMENTS.check(self.tree.attributes.len().max(self.tree.entries.len()))?;
        self.tree.entries.push(Entry {
            name,
            line,
            parent: self.open.last().copied().unwrap_or(0),
            end: 0,
            attributes,
            content,
            byte,
        });
        self.open.push(self.tree.entries.len() as u32 - 1);
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        if self.foreign_depth > 0 {
            self.foreign_depth -= 1;
            return Ok(());
        }
        match self.holds() {
            Some(Holds::Text) if !self.pending.is_empty() => {
                let pending = std::mem::take(&mut self.pending);
                let content = self.store(String::from_utf8_lossy(&pending).trim())?;
                self.tree.entries.last_mut().into_iter().for_each(|entry| entry.content = content);
                self.pending = pending;
            }
            Some(Holds::Floats | Holds::Indices) => self.parse_pending(self.pending.len())?,
            _ => {}
        }
        self.pending.clear();
        if let Some(closed) = self.open.pop() {
            self.tree.entries[closed as usize].end = self.tree.entries.len() as u32;
        }
        Ok(())
    }

    fn add_text(&mut self, text: &str) -> Result<()> {
        if self.holds().is_some() {
            self.budget.charge(text.len(), 2)?;
            self.pending.extend(text.as_bytes());
        }
        Ok(())
    }

    /// Takes an array's text up to the next markup, which quick-xml would buffer whole.
    fn stream_numbers(&mut self, reader: &mut quick_xml::Reader<Lined<impl Read>>) -> Result<()> {
        let mut stream = reader.stream();
        loop {
            stream.get_mut().bytes_of_event = 0;
            let buffered = stream.fill_buf()?;
            let markup = memchr::memchr2(b'<', b'&', buffered);
            let count = markup.unwrap_or(buffered.len());
            self.pending.extend(&buffered[..count]);
            stream.consume(count);
            if markup.is_some() || count == 0 {
                return Ok(());
            }
            if self.pending.len() >= 4 * self.chunk_bytes * rayon::current_num_threads() {
                match chunks::after_word(&self.pending[self.pending.len() - count..]) {
                    Some(cut) => self.parse_pending(self.pending.len() - count + cut)?,
                    None => limits::LINE_BYTES.check(self.pending.len())?,
                }
            }
        }
    }

    /// Parses the first `length` bytes of the pending text into the innermost element's numbers.
    fn parse_pending(&mut self, length: usize) -> Result<()> {
        let (kept, is_floats, tree) = (self.pending.len(), self.holds() == Some(Holds::Floats), &mut self.tree);
        self.pending.extend([0; PADDING]);
        let (count, bad_word) = if is_floats {
            parse_words(&self.pending, length, self.chunk_bytes, &mut tree.floats, number::float_at, |word| {
                number::float(word).ok_or(f64::NAN)
            })
        } else {
            let odd_index =
                |word: &[u8]| number::integer(word).map(|index| index.try_into().unwrap_or(NO_INDEX)).ok_or(NO_INDEX);
            parse_words(&self.pending, length, self.chunk_bytes, &mut tree.indices, number::digits_at, odd_index)
        };
        limits::ELEMENTS.check(tree.floats.len().max(tree.indices.len()))?;
        self.budget.charge(count, if is_floats { 8 } else { 4 })?;
        if let Some(entry) = tree.entries.last_mut() {
            entry.content.len += count as u32;
            if let Some((word, count)) = bad_word {
                self.warnings.add_many(entry.line, count, || {
                    format!("<{}> holds {}, which is not a number", tree.names[entry.name as usize].text, quoted(word))
                });
            }
        }
        self.pending.truncate(kept);
        self.pending.drain(..length);
        Ok(())
    }
}

/// The first word that is no number, and how many there are.
type BadWords<'a> = Option<(&'a [u8], u64)>;

/// Appends a number for each word of `padded[..length]`, and returns their count. `odd` fails with the value to use.
fn parse_words<'a, T: Copy + Send>(
    padded: &'a [u8],
    length: usize,
    chunk_bytes: usize,
    out: &mut Vec<T>,
    quick: impl Fn(&[u8], usize) -> Option<(T, usize)> + Sync,
    odd: impl Fn(&[u8]) -> Result<T, T> + Sync,
) -> (usize, BadWords<'a>) {
    let word_end =
        |at: usize| padded[at..length].iter().position(|&byte| text::is_space(byte)).map_or(length, |size| at + size);
    let join = |a: BadWords<'a>, b: BadWords<'a>| a.map(|(word, count)| (word, count + b.map_or(0, |b| b.1))).or(b);
    let parse_range = |mut at: usize, end: usize, out: &mut Vec<T>| {
        let mut bad = None;
        while at < end {
            if text::is_space(padded[at]) {
                at += 1;
            } else if let Some((value, after)) = quick(padded, at).filter(|&(_, after)| text::is_space(padded[after])) {
                out.push(value);
                at = after + 1;
            } else {
                let word = &padded[at..word_end(at)];
                out.push(odd(word).inspect_err(|_| bad = join(bad, Some((word, 1)))).unwrap_or_else(|value| value));
                at += word.len();
            }
        }
        bad
    };
    let before = out.len();
    if length <= chunk_bytes {
        let bad = parse_range(0, length, out);
        return (out.len() - before, bad);
    }
    let cuts: Vec<usize> =
        std::iter::successors(Some(0), |&cut| (cut < length).then(|| word_end(length.min(cut + chunk_bytes))))
            .collect();
    let parse_piece = |cuts: &[usize]| {
        let mut values = Vec::with_capacity(chunk_bytes / 6);
        (parse_range(cuts[0], cuts[1], &mut values), values)
    };
    let pieces: Vec<(BadWords, Vec<T>)> = cuts.par_windows(2).map(parse_piece).collect();
    pieces.iter().for_each(|(_, values)| out.extend(values));
    (out.len() - before, pieces.iter().map(|piece| piece.0).fold(None, join))
}
