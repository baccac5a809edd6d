//! Turns a chunk of XML into tokens, knowing nothing of the chunks before it.
//!
//! quick-xml reads the markup. The text of an array goes past it, straight into numbers.

use std::ops::Range;

use foldhash::HashMap;
use quick_xml::errors::SyntaxError;
use quick_xml::events::{BytesStart, Event};

use super::tree::{Holds, NO_INDEX, Span};
use crate::diagnostic::{Error, shortened};
use crate::text::chunks::Text;
use crate::text::{self, LineCounter, number};

/// The error for bytes that are not UTF-8, after which the caller may try a code page.
pub const NOT_UTF8: &str = "the text is not in the encoding that it declares";

/// Places count from the chunk's start, and names are numbers of the chunk's own.
pub enum Token {
    Start {
        name: u32,
        attributes: u32,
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
    /// Whole words, which are parsed already in the hope that their element holds such numbers.
    Numbers {
        text: Range<u32>,
        holds: Holds,
        count: u32,
    },
}

#[derive(Default)]
pub struct Chunk {
    pub tokens: Vec<Token>,
    pub names: Names,
    /// A name, and a value in `strings`.
    pub attributes: Vec<(u32, Span)>,
    pub strings: String,
    pub floats: Vec<f64>,
    pub indices: Vec<u32>,
    /// The bytes and line ends that the tokens cover. What follows is a fault, or markup that a later chunk ends.
    pub bytes: usize,
    pub lines: u32,
    pub fault: Option<Error>,
}

/// The names of elements and attributes, as they are written.
#[derive(Default)]
pub struct Names {
    pub list: Vec<(String, Holds)>,
    numbers: HashMap<String, u32>,
    /// First guesses, by a name's length and ends. Nearly always right, and cheaper than a hash.
    guesses: Vec<u32>,
}

impl Names {
    fn clear(&mut self) {
        self.list.clear();
        self.numbers.clear();
        self.guesses.resize(256, 0);
    }

    #[inline(always)]
    fn number(&mut self, name: &str) -> u32 {
        let ends = [name.as_bytes().first(), name.as_bytes().last()]
            .map(|byte| usize::from(*byte.unwrap_or(&0)));
        let guess = &mut self.guesses[(ends[0] * 5 + ends[1] * 19 + name.len() * 47) % 256];
        if self
            .list
            .get(*guess as usize)
            .is_none_or(|known| known.0 != name)
        {
            *guess = self.numbers.get(name).copied().unwrap_or_else(|| {
                self.numbers.insert(name.to_owned(), self.list.len() as u32);
                self.list
                    .push((name.to_owned(), Holds::of(without_prefix(name))));
                self.list.len() as u32 - 1
            });
        }
        *guess
    }
}

pub fn without_prefix(name: &str) -> &str {
    name.split_once(':').map_or(name, |parts| parts.1)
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
        None => after_word(0),
    }
}

/// Counts the line ends before places that only ever rise.
struct Lines<'a> {
    text: &'a [u8],
    count: u32,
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
        const LONG: usize = 512;
        while self.next_end < place {
            let (rest, mut from) = (&self.text[self.next_end..], self.next_end + 1);
            if place - self.next_end > LONG {
                let mut counter = LineCounter::default();
                counter.pass(&rest[..place - self.next_end]);
                (self.count, from) = (self.count + counter.line - 1, place);
            } else {
                self.count += u32::from(!rest.starts_with(b"\r\n"));
            }
            self.next_end = from + text::split_line(&self.text[from..]).0.len();
        }
        self.count
    }
}

impl Chunk {
    pub fn scan(text: &Text, chunk: &mut Self) {
        chunk.clear();
        let (padded, text) = (text.padded, &text.padded[..text.written]);
        let (mut reader, mut lines) = (quick_xml::Reader::from_reader(text), Lines::new(text));
        let config = reader.config_mut();
        (
            config.allow_dangling_amp,
            config.allow_unmatched_ends,
            config.check_end_names,
        ) = (true, true, false);
        // The chunk may start inside an array, whose kind its first words suggest.
        let is_whole = text
            .iter()
            .take(256)
            .all(|&byte| byte.is_ascii_digit() || text::is_space(byte));
        let mut at = chunk.take_numbers(
            padded,
            0..text.len(),
            if is_whole {
                Holds::Indices
            } else {
                Holds::Floats
            },
        );
        loop {
            *reader.get_mut() = &text[at..];
            let event = reader.read_event();
            let end = text.len() - reader.get_ref().len();
            let range = at as u32..end as u32;
            let after_space = || {
                end + text[end..]
                    .iter()
                    .take_while(|&&byte| text::is_space(byte))
                    .count()
            };
            at = match event {
                Ok(Event::Start(tag)) => {
                    let holds = chunk.start(&tag, lines.before(end), range.end, false);
                    chunk.take_numbers(padded, after_space()..text.len(), holds)
                }
                Ok(Event::Empty(tag)) => {
                    chunk.start(&tag, lines.before(end), range.end, true);
                    after_space()
                }
                Ok(Event::End(tag)) => {
                    chunk.tokens.push(Token::End {
                        name: chunk.names.number(tag.name().as_ref()),
                        end: range.end,
                    });
                    after_space()
                }
                Ok(Event::Eof) => break,
                Ok(other) => {
                    chunk.tokens.extend(match other {
                        Event::Text(piece) => {
                            Some(Token::Text(range.end - piece.len() as u32..range.end))
                        }
                        Event::CData(piece) => Some(Token::Text(
                            range.end - 3 - piece.len() as u32..range.end - 3,
                        )),
                        Event::GeneralRef(name) => {
                            Some(Token::Entity(range.end - 2 - name.len() as u32..range.end))
                        }
                        _ => None,
                    });
                    end
                }
                Err(quick_xml::Error::Syntax(cause)) if cause != SyntaxError::InvalidBangMarkup => {
                    break;
                }
                Err(quick_xml::Error::Encoding(_)) => {
                    at += text[at..]
                        .utf8_chunks()
                        .next()
                        .map_or(0, |start| start.valid().len());
                    chunk.fault = Some(Error::new(NOT_UTF8));
                    break;
                }
                Err(cause) => {
                    chunk.fault = Some(malformed(&cause.to_string()));
                    break;
                }
            };
        }
        (chunk.bytes, chunk.lines) = (at, lines.before(at));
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

    #[inline]
    fn start(&mut self, tag: &BytesStart, lines_before: u32, end: u32, is_empty: bool) -> Holds {
        let (name, first) = (
            self.names.number(tag.name().as_ref()),
            self.attributes.len(),
        );
        if !tag.attributes_raw().is_empty() {
            // No element of COLLADA has nearly this many, and each look-up goes through them.
            for attribute in tag.html_attributes().with_checks(false).flatten().take(32) {
                let (start, value) = (self.strings.len(), attribute.value.trim_ascii());
                match value.bytes().any(|byte| byte == b'&') {
                    true => {
                        self.strings += quick_xml::escape::unescape(value)
                            .as_deref()
                            .unwrap_or(value)
                            .trim()
                    }
                    false => self.strings += value,
                }
                let value = Span {
                    start: start as u32,
                    len: (self.strings.len() - start) as u32,
                };
                self.attributes
                    .push((self.names.number(attribute.key.as_ref()), value));
            }
        }
        let attributes = (self.attributes.len() - first) as u32;
        self.tokens.push(Token::Start {
            name,
            attributes,
            lines_before,
            end,
            is_empty,
        });
        self.names.list[name as usize].1
    }

    /// Parses the text at the start of `rest` if it is all numbers and ends with a whole word. Returns where to go on.
    #[inline]
    fn take_numbers(&mut self, padded: &[u8], rest: Range<usize>, holds: Holds) -> usize {
        if holds == Holds::Text {
            return rest.start;
        }
        let end = memchr::memchr(b'<', &padded[rest.clone()])
            .map_or(rest.end, |length| rest.start + length);
        if end == rest.start
            || !(padded[end..].starts_with(b"</") || text::is_space(padded[end - 1]))
        {
            return rest.start;
        }
        let (words, before) = (rest.start..end, (self.floats.len(), self.indices.len()));
        let is_sound = match holds {
            Holds::Floats => parse_floats(padded, words, &mut self.floats, |_, _| false),
            _ => parse_indices(padded, words, &mut self.indices, |_, _| false),
        };
        if !is_sound {
            self.floats.truncate(before.0);
            self.indices.truncate(before.1);
            return rest.start;
        }
        let count = (self.floats.len() - before.0 + self.indices.len() - before.1) as u32;
        self.tokens.push(Token::Numbers {
            text: rest.start as u32..end as u32,
            holds,
            count,
        });
        end
    }
}

pub fn malformed(cause: &str) -> Error {
    Error::new(format!("the XML is malformed: {}", shortened(cause, 200)))
}

pub fn parse_floats(
    padded: &[u8],
    words: Range<usize>,
    out: &mut Vec<f64>,
    allows: impl FnMut(&[u8], usize) -> bool,
) -> bool {
    parse_words(
        padded,
        words,
        out,
        number::float_at,
        |word| number::float(word).ok_or(f64::NAN),
        allows,
    )
}

pub fn parse_indices(
    padded: &[u8],
    words: Range<usize>,
    out: &mut Vec<u32>,
    allows: impl FnMut(&[u8], usize) -> bool,
) -> bool {
    let odd = |word: &[u8]| {
        number::integer(word)
            .map(|index| index.try_into().unwrap_or(NO_INDEX))
            .ok_or(NO_INDEX)
    };
    parse_words(padded, words, out, number::digits_at, odd, allows)
}

/// Appends a number for each word, and returns whether it reached the end. For a word that is no number, `odd` fails
/// with the value to use, and `allows`, given the word and its place in `out`, says whether to go on.
#[inline(always)]
fn parse_words<T>(
    padded: &[u8],
    Range { start: mut at, end }: Range<usize>,
    out: &mut Vec<T>,
    quick: impl Fn(&[u8], usize) -> Option<(T, usize)>,
    odd: impl Fn(&[u8]) -> Result<T, T>,
    mut allows: impl FnMut(&[u8], usize) -> bool,
) -> bool {
    while at < end {
        if text::is_space(padded[at]) {
            at += 1;
        } else if let Some((value, after)) =
            quick(padded, at).filter(|&(_, after)| text::is_space(padded[after]) || after == end)
        {
            out.push(value);
            at = after + 1;
        } else {
            let word = text::words(&padded[at..end]).next().unwrap_or_default();
            match odd(word) {
                Err(_) if !allows(word, out.len()) => return false,
                Ok(value) | Err(value) => out.push(value),
            }
            at += word.len();
        }
    }
    true
}
