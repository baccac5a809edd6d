//! Turns a chunk of XML into tokens, knowing nothing of the chunks before it.
//!
//! quick-xml reads the markup. The text of an array goes past it, straight into numbers.

use std::ops::Range;

use quick_xml::errors::SyntaxError;
use quick_xml::events::{BytesStart, Event};

use super::arrays::{parse_floats, parse_indices};
use super::names::Names;
use super::tree::{Holds, Span};
use super::{abridged, stray_quote};
use crate::diagnostic::{Error, ErrorKind};
use crate::text::chunks::Text;
use crate::text::recent::{Recent, ShortText};
use crate::text::{self, LineCounter, wide};

/// A run of letters and digits this long is an embedded image, and may be cut anywhere.
const LONGEST_WORD: usize = 4096;

/// Further attributes are dropped. No element of COLLADA has nearly this many, and each look-up goes through them.
const MOST_ATTRIBUTES: usize = 32;

/// How many bytes at the start of a chunk are looked at to tell indices from floats.
const SAMPLED_BYTES: usize = 256;

/// Byte positions count from the chunk's start, and a name is a number in the chunk's own [`Names`].
pub enum Token {
    Start {
        name: u32,
        /// A range of the chunk's attributes. Tags that are written alike may share it.
        attributes: Span,
        lines_before: u32,
        end: u32,
        is_empty: bool,
    },
    End {
        name: u32,
        end: u32,
    },
    Text(Range<u32>),
    Entity(Range<u32>),
    /// Words that are parsed already. `holds` may be a guess; if it proves wrong, `text` is read again.
    Numbers {
        text: Range<u32>,
        holds: Holds,
        count: u32,
    },
}

/// What a tag means, wherever in its chunk it stands.
#[derive(Clone, Copy, Default)]
struct Tag {
    kind: TagKind,
    name: u32,
    attributes: Span,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum TagKind {
    #[default]
    Start,
    Empty,
    End,
}

/// What is scanned from one chunk.
#[derive(Default)]
pub struct XmlChunk {
    pub tokens: Vec<Token>,
    pub names: Names,
    /// The number of each attribute's name, and its value in `strings`.
    pub attributes: Vec<(u32, Span)>,
    pub strings: String,
    pub floats: Vec<f64>,
    pub indices: Vec<u32>,
    /// The bytes and line ends that the tokens cover. What follows is a fault, or markup that a later chunk ends.
    pub bytes: usize,
    pub lines: u32,
    pub fault: Option<Error>,
    /// The short tags that were seen last, by their text.
    known_tags: Recent<Tag, 4, 512>,
}

/// Cuts between tags or words. That may be inside a comment or a value, which then counts as unfinished markup.
pub fn cut(text: &[u8]) -> Option<usize> {
    // A CR at the very end may yet be followed by its LF.
    let text = text.strip_suffix(b"\r").unwrap_or(text);
    let after_word = |from: usize| {
        text[from..]
            .iter()
            .rposition(|&byte| text::is_space(byte))
            .map(|at| from + at + 1)
    };

    match memchr::memrchr2(b'<', b'>', text) {
        Some(at) if text[at] == b'<' => (at > 0).then_some(at),
        Some(at) => after_word(at).or(Some(at + 1)),
        None => after_word(0).or_else(|| is_encoded_data(text).then_some(text.len())),
    }
}

/// Whether text with no markup or space in it is hex or base64, so that a cut splits no entity or character.
fn is_encoded_data(text: &[u8]) -> bool {
    text.len() > LONGEST_WORD && text.is_ascii() && memchr::memchr(b'&', text).is_none()
}

/// Counts the line ends before a position. The positions must be asked for in rising order.
struct Lines<'a> {
    text: &'a [u8],
    count: u32,
    /// The position of the first line end that is not counted yet.
    next_end: usize,
}

impl<'a> Lines<'a> {
    fn new(text: &'a [u8]) -> Self {
        Self {
            text,
            count: 0,
            next_end: text::split_line(text).0.len(),
        }
    }

    #[inline]
    fn before(&mut self, place: usize) -> u32 {
        /// Over more bytes than this, line ends are counted in bulk rather than found one by one.
        const BULK_BYTES: usize = 512;

        while self.next_end < place {
            let rest = &self.text[self.next_end..];
            let distance = place - self.next_end;
            let counted_to = if distance > BULK_BYTES {
                let mut counter = LineCounter::default();
                counter.pass(&rest[..distance]);
                self.count += counter.line - 1;
                place
            } else {
                // A CRLF counts once, at its LF.
                self.count += u32::from(!rest.starts_with(b"\r\n"));
                self.next_end + 1
            };

            let (line, _) = text::split_line(&self.text[counted_to..]);
            self.next_end = counted_to + line.len();
        }
        self.count
    }
}

impl XmlChunk {
    /// Replaces the contents of `chunk` with the tokens of `text`.
    pub fn scan(text: &Text, chunk: &mut Self) {
        chunk.clear();
        let mut lines = Lines::new(&text.padded[..text.written]);
        chunk.bytes = chunk.push_tokens(text, &mut lines);
        chunk.lines = lines.before(chunk.bytes);
    }

    /// Returns how many bytes the tokens cover.
    fn push_tokens(&mut self, text: &Text, lines: &mut Lines) -> usize {
        let written = &text.padded[..text.written];
        let mut reader = lenient_reader(written);

        // The chunk may start inside an array.
        let mut at = self.take_numbers(text, 0, guess_array_kind(written));
        loop {
            *reader.get_mut() = &written[at..];
            let mut event = reader.read_event();
            let mut end = written.len() - reader.get_ref().len();

            let first_attribute = self.attributes.len();
            let is_plain = match &event {
                Ok(Event::Start(tag) | Event::Empty(tag)) => {
                    self.push_plain_attributes(tag.attributes_raw())
                }
                _ => false,
            };
            if !is_plain
                && may_have_overrun(&event)
                && let Some((mended, length)) = stray_quote::mended_tag(&written[at..])
            {
                reader = lenient_reader(written);
                event = Ok(mended);
                end = at + length;
            }
            if !is_plain && let Ok(Event::Start(tag) | Event::Empty(tag)) = &event {
                self.push_any_attributes(tag);
            }

            let (kind, name) = match event {
                Ok(Event::Start(tag)) => (TagKind::Start, self.names.number(tag.name().as_ref())),
                Ok(Event::Empty(tag)) => (TagKind::Empty, self.names.number(tag.name().as_ref())),
                Ok(Event::End(tag)) => (TagKind::End, self.names.number(tag.name().as_ref())),
                Ok(Event::Eof) => return at,
                Ok(other) => {
                    self.tokens.extend(content_token(other, end as u32));
                    at = end;
                    continue;
                }
                // The markup is unfinished, and a later chunk may end it.
                Err(quick_xml::Error::Syntax(cause)) if cause != SyntaxError::InvalidBangMarkup => {
                    return at;
                }
                Err(cause) => {
                    self.fault = Some(malformed(&cause.to_string()));
                    return at;
                }
            };
            let attributes = Span {
                start: first_attribute as u32,
                len: (self.attributes.len() - first_attribute) as u32,
            };
            let tag = Tag {
                kind,
                name,
                attributes,
            };

            if let Some((short, short_end)) = short_tag(text, at)
                && short_end == end
            {
                self.known_tags.insert(short, tag);
            }
            at = self.push_tag(tag, text, end, lines);
            at = self.push_known_tags(text, at, lines);
        }
    }

    /// Adds tags for as long as they repeat ones that quick-xml has read, as most do. Returns where to go on.
    #[inline]
    fn push_known_tags(&mut self, text: &Text, mut at: usize, lines: &mut Lines) -> usize {
        while let Some((short, end)) = short_tag(text, at)
            && let Some(tag) = self.known_tags.get(short)
        {
            at = self.push_tag(tag, text, end, lines);
        }
        at
    }

    fn clear(&mut self) {
        self.tokens.clear();
        self.names.clear();
        self.attributes.clear();
        self.strings.clear();
        self.floats.clear();
        self.indices.clear();
        self.fault = None;
        self.known_tags.clear();
    }

    /// Adds the token for a tag that ends at `end`, and that for the numbers after it. Returns where to go on.
    #[inline(always)]
    fn push_tag(&mut self, tag: Tag, text: &Text, end: usize, lines: &mut Lines) -> usize {
        let Tag {
            kind,
            name,
            attributes,
        } = tag;
        let after_space = skip_space(&text.padded[..text.written], end);

        if kind == TagKind::End {
            let end = end as u32;
            self.tokens.push(Token::End { name, end });
            return after_space;
        }

        self.tokens.push(Token::Start {
            name,
            attributes,
            lines_before: lines.before(end),
            end: end as u32,
            is_empty: kind == TagKind::Empty,
        });
        let holds = self.names.list[name as usize].holds;
        if kind == TagKind::Empty || holds == Holds::Text {
            return after_space;
        }
        self.take_numbers(text, after_space, holds)
    }

    /// Stores attributes that are all written like ` name="value"`, with nothing to unescape or trim. Returns whether they are.
    #[inline]
    fn push_plain_attributes(&mut self, raw: &str) -> bool {
        let first = self.attributes.len();
        let shift = self.strings.len();

        let mut at = 0;
        while let Some((name, value)) = plain_attribute(raw.as_bytes(), at)
            && self.attributes.len() - first < MOST_ATTRIBUTES
        {
            at = value.end + 1;
            let span = Span {
                start: (shift + value.start) as u32,
                len: value.len() as u32,
            };
            self.attributes.push((self.names.number(&raw[name]), span));
        }

        let is_plain = matches!(&raw.as_bytes()[at..], b"" | b" ");
        if !is_plain {
            self.attributes.truncate(first);
        } else if at > 0 {
            // One copy of the whole is quicker than one of each value.
            self.strings += raw;
        }
        is_plain
    }

    fn push_any_attributes(&mut self, tag: &BytesStart) {
        let mut attributes = tag.html_attributes();
        for attribute in attributes
            .with_checks(false)
            .flatten()
            .take(MOST_ATTRIBUTES)
        {
            let value = self.push_value(attribute.value.trim_ascii());
            let key = self.names.number(attribute.key.as_ref());
            self.attributes.push((key, value));
        }
    }

    /// Stores the value of an attribute, unescaped where that is possible.
    #[inline]
    fn push_value(&mut self, value: &str) -> Span {
        let start = self.strings.len();
        if value.bytes().any(|byte| byte == b'&') {
            let unescaped = quick_xml::escape::unescape(value);
            self.strings += unescaped.as_deref().unwrap_or(value).trim();
        } else {
            self.strings += value;
        }

        Span {
            start: start as u32,
            len: (self.strings.len() - start) as u32,
        }
    }

    /// Parses the text at `start` if it is all numbers and ends with a whole word. Returns where to go on.
    fn take_numbers(&mut self, text: &Text, start: usize, holds: Holds) -> usize {
        let padded = text.padded;
        let length = memchr::memchr(b'<', &padded[start..text.written]);
        let end = length.map_or(text.written, |length| start + length);
        if end == start {
            return start;
        }
        let ends_with_word = padded[end..].starts_with(b"</") || text::is_space(padded[end - 1]);
        if !ends_with_word {
            return start;
        }

        let floats_before = self.floats.len();
        let indices_before = self.indices.len();
        let is_all_numbers = match holds {
            Holds::Floats => parse_floats(padded, start..end, &mut self.floats, |_, _| false),
            _ => parse_indices(padded, start..end, &mut self.indices, |_, _| false),
        };
        if !is_all_numbers {
            self.floats.truncate(floats_before);
            self.indices.truncate(indices_before);
            return start;
        }

        let count = (self.floats.len() - floats_before) + (self.indices.len() - indices_before);
        self.tokens.push(Token::Numbers {
            text: start as u32..end as u32,
            holds,
            count: count as u32,
        });
        end
    }
}

/// The text from `at` to the first `>`, if it is short, and its end.
#[inline(always)]
fn short_tag(text: &Text, at: usize) -> Option<(ShortText<4>, usize)> {
    let bytes = text.padded[at..].first_chunk::<32>()?;
    let length = wide::outside(bytes, b'>', b'>').trailing_ones() as usize + 1;
    Some((ShortText::new(bytes, length)?, at + length))
}

/// The places of the name and the value of the plain attribute at `at`.
#[inline(always)]
fn plain_attribute(raw: &[u8], at: usize) -> Option<(Range<usize>, Range<usize>)> {
    let [b' ', rest @ ..] = &raw[at..] else {
        return None;
    };

    let name_length = rest.iter().position(|&byte| byte < b'A')?;
    let [b'=', b'"', rest @ ..] = &rest[name_length..] else {
        return None;
    };

    let value_length = rest
        .iter()
        .position(|&byte| matches!(byte, b'"' | b'&' | b'>'))?;
    let value = &rest[..value_length];
    if name_length == 0 || rest[value_length] != b'"' || value.trim_ascii().len() < value_length {
        return None;
    }

    let name = at + 1..at + 1 + name_length;
    let value_start = name.end + "=\"".len();
    Some((name, value_start..value_start + value_length))
}

/// Whether a stray quote may have led the reader past the end of a tag.
#[inline]
fn may_have_overrun(event: &quick_xml::Result<Event>) -> bool {
    match event {
        Ok(Event::Start(tag) | Event::Empty(tag)) => tag.attributes_raw().contains('>'),
        Ok(_) => false,
        Err(_) => true,
    }
}

/// A reader that does not match end tags, since their start tags may stand in an earlier chunk.
fn lenient_reader(text: &[u8]) -> quick_xml::Reader<&[u8]> {
    let mut reader = quick_xml::Reader::from_reader(text);
    let config = reader.config_mut();
    config.allow_dangling_amp = true;
    config.allow_unmatched_ends = true;
    config.check_end_names = false;
    reader
}

/// The kind of array that the first words of a text suggest.
fn guess_array_kind(text: &[u8]) -> Holds {
    let mut sample = text.iter().take(SAMPLED_BYTES);
    if sample.all(|&byte| byte.is_ascii_digit() || text::is_space(byte)) {
        Holds::Indices
    } else {
        Holds::Floats
    }
}

#[inline]
fn skip_space(text: &[u8], from: usize) -> usize {
    let spaces = text[from..]
        .iter()
        .take_while(|&&byte| text::is_space(byte));
    from + spaces.count()
}

/// The token for text, CDATA or an entity that ends at `end`. Comments and declarations have none.
#[inline]
fn content_token(event: Event, end: u32) -> Option<Token> {
    match event {
        Event::Text(text) => Some(Token::Text(end - text.len() as u32..end)),
        Event::CData(text) => {
            let end = end - "]]>".len() as u32;
            Some(Token::Text(end - text.len() as u32..end))
        }
        Event::GeneralRef(name) => {
            let length = "&".len() + name.len() + ";".len();
            Some(Token::Entity(end - length as u32..end))
        }
        _ => None,
    }
}

pub fn malformed(cause: &str) -> Error {
    Error::new(
        ErrorKind::Malformed,
        format!("the XML is malformed: {}", abridged(cause)),
    )
}
