//! Turns a chunk of XML into tokens, knowing nothing of the chunks before it.
//!
//! quick-xml reads the markup. The text of an array goes past it, straight into numbers.

use std::ops::Range;

use foldhash::HashMap;
use quick_xml::errors::SyntaxError;
use quick_xml::events::{BytesStart, Event};

use super::tree::{Holds, NO_INDEX, Span};
use super::{abridged, stray_quote};
use crate::diagnostic::{Error, ErrorKind};
use crate::text::chunks::Text;
use crate::text::{self, LineCounter, number};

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
        attribute_count: u32,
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
}

/// A name with its namespace prefix, if it has one.
pub struct WrittenName {
    pub text: String,
    holds: Holds,
}

/// The names of a chunk's elements and attributes.
#[derive(Default)]
pub struct Names {
    pub list: Vec<WrittenName>,
    numbers: HashMap<String, u32>,
    /// A cache in front of `numbers`. It is nearly always right, and cheaper than hashing the whole name.
    guesses: Vec<u32>,
}

impl Names {
    const GUESSES: usize = 256;

    fn clear(&mut self) {
        self.list.clear();
        self.numbers.clear();
        self.guesses.resize(Self::GUESSES, 0);
    }

    /// The number of a name, which is added if it is new.
    #[inline(always)]
    fn number(&mut self, name: &str) -> u32 {
        let guess = &mut self.guesses[quick_hash(name) % Self::GUESSES];
        let guessed = self.list.get(*guess as usize);
        if guessed.is_some_and(|known| known.text == name) {
            return *guess;
        }

        *guess = self.numbers.get(name).copied().unwrap_or_else(|| {
            let number = self.list.len() as u32;
            self.numbers.insert(name.to_owned(), number);
            self.list.push(WrittenName {
                text: name.to_owned(),
                holds: Holds::of(without_prefix(name)),
            });
            number
        });
        *guess
    }
}

/// Hashes a name by its length and its first and last bytes alone.
#[inline(always)]
fn quick_hash(name: &str) -> usize {
    let first = *name.as_bytes().first().unwrap_or(&0);
    let last = *name.as_bytes().last().unwrap_or(&0);
    usize::from(first) * 5 + usize::from(last) * 19 + name.len() * 47
}

pub fn without_prefix(name: &str) -> &str {
    name.split_once(':').map_or(name, |(_, local)| local)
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
        let padded = text.padded;
        let text = &padded[..text.written];
        let mut reader = lenient_reader(text);
        let mut lines = Lines::new(text);

        // The chunk may start inside an array.
        let mut at = chunk.take_numbers(padded, 0..text.len(), guess_array_kind(text));
        loop {
            *reader.get_mut() = &text[at..];
            let mut event = reader.read_event();
            let mut end = text.len() - reader.get_ref().len();

            let first_attribute = chunk.attributes.len();
            let is_plain = match &event {
                Ok(Event::Start(tag) | Event::Empty(tag)) => {
                    chunk.push_plain_attributes(tag.attributes_raw())
                }
                _ => false,
            };
            if !is_plain
                && may_have_overrun(&event)
                && let Some((mended, length)) = stray_quote::mended_tag(&text[at..])
            {
                reader = lenient_reader(text);
                event = Ok(mended);
                end = at + length;
            }

            if !is_plain && let Ok(Event::Start(tag) | Event::Empty(tag)) = &event {
                chunk.push_any_attributes(tag);
            }

            let after_space = || skip_space(text, end);

            at = match event {
                Ok(Event::Start(tag)) => {
                    let holds = chunk.push_start(
                        &tag,
                        first_attribute,
                        lines.before(end),
                        end as u32,
                        false,
                    );
                    chunk.take_numbers(padded, after_space()..text.len(), holds)
                }
                Ok(Event::Empty(tag)) => {
                    chunk.push_start(&tag, first_attribute, lines.before(end), end as u32, true);
                    after_space()
                }
                Ok(Event::End(tag)) => {
                    chunk.tokens.push(Token::End {
                        name: chunk.names.number(tag.name().as_ref()),
                        end: end as u32,
                    });
                    after_space()
                }
                Ok(Event::Eof) => break,
                Ok(other) => {
                    chunk.tokens.extend(content_token(other, end as u32));
                    end
                }
                // The markup is unfinished, and a later chunk may end it.
                Err(quick_xml::Error::Syntax(cause)) if cause != SyntaxError::InvalidBangMarkup => {
                    break;
                }
                Err(cause) => {
                    chunk.fault = Some(malformed(&cause.to_string()));
                    break;
                }
            };
        }

        chunk.bytes = at;
        chunk.lines = lines.before(at);
    }

    fn clear(&mut self) {
        self.tokens.clear();
        self.names.clear();
        self.attributes.clear();
        self.strings.clear();
        self.floats.clear();
        self.indices.clear();
        self.fault = None;
    }

    /// Adds the token for a start tag whose attributes are stored, and returns what its element holds.
    #[inline]
    fn push_start(
        &mut self,
        tag: &BytesStart,
        first_attribute: usize,
        lines_before: u32,
        end: u32,
        is_empty: bool,
    ) -> Holds {
        let name = self.names.number(tag.name().as_ref());

        self.tokens.push(Token::Start {
            name,
            attribute_count: (self.attributes.len() - first_attribute) as u32,
            lines_before,
            end,
            is_empty,
        });
        self.names.list[name as usize].holds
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

    /// Parses the text at the start of `rest` if it is all numbers and ends with a whole word. Returns where to go on.
    #[inline]
    fn take_numbers(&mut self, padded: &[u8], rest: Range<usize>, holds: Holds) -> usize {
        let start = rest.start;
        if holds == Holds::Text {
            return start;
        }

        let length = memchr::memchr(b'<', &padded[rest.clone()]);
        let end = length.map_or(rest.end, |length| start + length);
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

/// As [`parse_words`], with NaN for a bad word.
pub fn parse_floats(
    padded: &[u8],
    words: Range<usize>,
    out: &mut Vec<f64>,
    allows_bad: impl FnMut(&[u8], usize) -> bool,
) -> bool {
    let parse_any = |word: &[u8]| number::float(word).ok_or(f64::NAN);
    parse_words(padded, words, out, number::float_at, parse_any, allows_bad)
}

/// As [`parse_words`], with [`NO_INDEX`] for a bad word or a number out of range.
pub fn parse_indices(
    padded: &[u8],
    words: Range<usize>,
    out: &mut Vec<u32>,
    allows_bad: impl FnMut(&[u8], usize) -> bool,
) -> bool {
    let parse_any = |word: &[u8]| {
        number::integer(word)
            .map(|index| index.try_into().unwrap_or(NO_INDEX))
            .ok_or(NO_INDEX)
    };
    parse_words(padded, words, out, number::digits_at, parse_any, allows_bad)
}

/// Appends a number for each word, and returns whether it reached the end.
///
/// `parse_usual` is the fast path, and `parse_any` takes the words that it refuses. For a word that is no number,
/// `parse_any` fails with the value to use, and `allows_bad`, given the word and its place in `out`, says whether to
/// go on.
#[inline(always)]
fn parse_words<T>(
    padded: &[u8],
    Range { start: mut at, end }: Range<usize>,
    out: &mut Vec<T>,
    parse_usual: impl Fn(&[u8], usize) -> Option<(T, usize)>,
    parse_any: impl Fn(&[u8]) -> Result<T, T>,
    mut allows_bad: impl FnMut(&[u8], usize) -> bool,
) -> bool {
    while at < end {
        if text::is_space(padded[at]) {
            at += 1;
            continue;
        }

        if let Some((value, after)) = parse_usual(padded, at)
            && (text::is_space(padded[after]) || after == end)
        {
            out.push(value);
            at = after + 1;
            continue;
        }

        let word = text::words(&padded[at..end]).next().unwrap_or_default();
        match parse_any(word) {
            Err(_) if !allows_bad(word, out.len()) => return false,
            Ok(value) | Err(value) => out.push(value),
        }
        at += word.len();
    }
    true
}
