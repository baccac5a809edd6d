//! The small XML tree of a robot description, in which every element and attribute knows its file and line.

use std::borrow::Cow;
use std::rc::Rc;

use quick_xml::events::{BytesStart, Event};

use crate::diagnostic::{Error, ErrorKind, Result, fail, quoted};
use crate::limits::{self, Budget};
use crate::scene::{FileId, Place, Spot};
use crate::text::LineCounter;

// Estimates of memory, for the budget.
pub const BYTES_PER_ELEMENT: usize = 200;
pub const BYTES_PER_ATTRIBUTE: usize = 100;

#[derive(Clone, Debug)]
pub struct Element {
    pub name: String,
    pub attributes: Vec<Attribute>,
    pub children: Vec<Rc<Self>>,
    /// All the text that stands directly in it.
    pub text: String,
    pub at: Place,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: String,
    pub value: String,
    pub at: Place,
}

/// Some text of a description, with where it stands and the name of the element or attribute that holds it.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub at: Place,
}

impl Element {
    pub fn new(name: &str, at: Place) -> Self {
        Self {
            name: name.to_owned(),
            attributes: Vec::new(),
            children: Vec::new(),
            text: String::new(),
            at,
        }
    }

    pub fn attribute(&self, name: &str) -> Option<Field<'_>> {
        let found = self
            .attributes
            .iter()
            .rfind(|attribute| attribute.name == name)?;
        Some(Field {
            name: &found.name,
            text: &found.value,
            at: found.at,
        })
    }

    /// An attribute's value without the space around it, unless that leaves nothing.
    pub fn word(&self, attribute: &str) -> Option<&str> {
        let text = self.attribute(attribute)?.text.trim();
        (!text.is_empty()).then_some(text)
    }

    pub fn children_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children
            .iter()
            .map(Rc::as_ref)
            .filter(move |child| child.name == name)
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children
            .iter()
            .map(Rc::as_ref)
            .find(|child| child.name == name)
    }

    /// Its text without the space around it, unless that leaves nothing.
    pub fn content(&self) -> Option<Field<'_>> {
        let text = self.text.trim();
        (!text.is_empty()).then_some(Field {
            name: &self.name,
            text,
            at: self.at,
        })
    }

    pub fn child_content(&self, name: &str) -> Option<Field<'_>> {
        self.child(name)?.content()
    }

    pub fn child_attribute(&self, child: &str, attribute: &str) -> Option<Field<'_>> {
        self.child(child)?.attribute(attribute)
    }

    /// Whether it, or any element within it, passes a test.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.children.iter().any(|child| child.any(test))
    }
}

impl Field<'_> {
    pub fn is_true(self) -> bool {
        let word = self.text.trim();
        word == "1" || word.eq_ignore_ascii_case("true")
    }
}

/// Counts lines while the parser moves forward.
struct Lines<'a> {
    text: &'a str,
    file: FileId,
    counted_bytes: usize,
    counter: LineCounter,
}

impl Lines<'_> {
    fn place_of_byte(&mut self, byte: usize) -> Place {
        if let Some(passed) = self.text.as_bytes().get(self.counted_bytes..byte) {
            self.counter.pass(passed);
            self.counted_bytes = byte;
        }
        Place {
            file: self.file,
            spot: Spot::Line(self.counter.line),
        }
    }

    /// `piece` is a slice of the text.
    fn place_of(&mut self, piece: &str) -> Place {
        self.place_of_byte(
            piece
                .as_ptr()
                .addr()
                .saturating_sub(self.text.as_ptr().addr()),
        )
    }
}

/// The root element of a text. What follows it is passed over.
pub fn parse(text: &str, file: FileId, budget: &Budget) -> Result<Element> {
    let mut lines = Lines {
        text,
        file,
        counted_bytes: 0,
        counter: LineCounter::default(),
    };
    parse_root(&mut lines, budget).map_err(|error| error.at(lines.counter.line))
}

fn parse_root(lines: &mut Lines, budget: &Budget) -> Result<Element> {
    let mut reader = quick_xml::Reader::from_str(lines.text);
    reader.config_mut().allow_dangling_amp = true;
    reader.config_mut().expand_empty_elements = true;

    let mut open: Vec<Element> = Vec::new();
    loop {
        let at = lines.place_of_byte(reader.buffer_position() as usize);
        match reader.read_event().map_err(malformed)? {
            Event::Start(tag) => {
                limits::ROBOT_DEPTH.check(open.len() + 1)?;
                open.push(start_element(&tag, at, lines, budget)?);
            }
            Event::End(_) => {
                let Some(closed) = open.pop() else { continue };
                match open.last_mut() {
                    Some(parent) => parent.children.push(Rc::new(closed)),
                    None => return Ok(closed),
                }
            }
            Event::Text(piece) => append_text(&mut open, &piece),
            Event::CData(piece) => append_text(&mut open, &piece),
            Event::GeneralRef(name) => append_text(&mut open, &unescaped(&format!("&{};", &*name))),
            Event::Eof => match open.last() {
                Some(last) => {
                    let name = quoted(last.name.as_bytes());
                    fail!(
                        Malformed,
                        "truncated XML: the file ends inside the element {name}"
                    )
                }
                None => fail!(Malformed, "the file holds no XML element"),
            },
            _ => {}
        }
    }
}

fn start_element(
    tag: &BytesStart,
    at: Place,
    lines: &mut Lines,
    budget: &Budget,
) -> Result<Element> {
    budget.charge(1, BYTES_PER_ELEMENT)?;
    let mut element = Element::new(tag.name().as_ref(), at);

    // Gazebo's parser takes values without quotes, as HTML does, and so some models have them.
    for attribute in tag.html_attributes().with_checks(false) {
        let attribute = attribute.map_err(malformed)?;
        let name: &str = attribute.key.as_ref();

        budget.charge(1, BYTES_PER_ATTRIBUTE)?;
        element.attributes.push(Attribute {
            name: name.to_owned(),
            value: unescaped(&attribute.value).replace(['\n', '\r', '\t'], " "),
            at: lines.place_of(name),
        });
    }
    Ok(element)
}

fn append_text(open: &mut [Element], piece: &str) {
    if let Some(element) = open.last_mut() {
        element.text.push_str(piece);
    }
}

/// Text with an entity that XML does not define stays as it is written.
fn unescaped(text: &str) -> Cow<'_, str> {
    quick_xml::escape::unescape(text).unwrap_or(Cow::Borrowed(text))
}

fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Malformed, format!("malformed XML: {cause}"))
}
