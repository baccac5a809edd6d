//! Finds the elements in one chunk of a model part, knowing nothing of the other chunks.

use glam::DVec3;
use memchr::memmem;
use quick_xml::events::{BytesStart, Event};

use crate::text::chunks::Text;
use crate::text::{self, LineCounter, number};

/// Stands for an id or index that is not written.
pub const ABSENT: u32 = u32::MAX;

/// Stands for one that is written, but is no number that could name anything.
const INVALID: u32 = u32::MAX - 1;

#[derive(Clone, Copy)]
pub struct Triangle {
    pub vertices: [u32; 3],
    /// The id of a property group, and each corner's index in it.
    pub group: u32,
    pub properties: [u32; 3],
}

/// Any element but those that a mesh has by the million. Its names have no prefixes.
pub struct Element {
    pub name: String,
    attributes: Vec<(String, String)>,
}

pub enum Item {
    Vertex(DVec3),
    Triangle(Triangle),
    Start(Element),
    ObjectEnd,
    ModelEnd,
    /// The XML is malformed, for this reason. Nothing follows in the chunk.
    Fault(String),
}

#[derive(Default)]
pub struct ScannedChunk {
    /// Each with the number of line ends before it in the chunk.
    pub items: Vec<(u32, Item)>,
    pub line_ends: u32,
    pub is_utf_8: bool,
}

/// Cuts before the last tag, so that no chunk starts inside markup. The text must not start inside any.
pub fn before_last_tag(text: &[u8]) -> Option<usize> {
    // Only a comment, a CDATA section or a processing instruction can hold a `<`.
    const ENCLOSURES: [(&[u8], &[u8]); 3] =
        [(b"<!--", b"-->"), (b"<![CDATA[", b"]]>"), (b"<?", b"?>")];

    let mut outside = 0;
    for mark in memchr::memchr2_iter(b'!', b'?', text) {
        let Some(start) = mark.checked_sub(1).filter(|&start| start >= outside) else {
            continue;
        };
        let Some((opening, closing)) = ENCLOSURES
            .iter()
            .find(|(opening, _)| text[start..].starts_with(opening))
        else {
            continue;
        };

        let content = start + opening.len();
        match memmem::find(&text[content..], closing) {
            Some(length) => outside = content + length + closing.len(),
            None => return Some(start).filter(|&cut| cut > 0),
        }
    }

    let last_tag = memchr::memrchr(b'<', &text[outside..]).unwrap_or(0);
    Some(outside + last_tag).filter(|&cut| cut > 0)
}

pub fn scan(chunk: &Text, scanned: &mut ScannedChunk) {
    let bytes = &chunk.padded[..chunk.written];
    let valid = str::from_utf8(bytes);
    let text = valid.map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
    scanned.is_utf_8 = valid.is_ok();
    scanned.items.clear();

    // An element's two tags may lie in different chunks.
    let mut reader = quick_xml::Reader::from_str(&text);
    reader.config_mut().check_end_names = false;
    reader.config_mut().allow_unmatched_ends = true;
    reader.config_mut().allow_dangling_amp = true;

    let mut lines = LineCounter::default();
    let mut counted = 0;
    let mut line_ends_before = |offset: usize| {
        lines.pass(text.as_bytes().get(counted..offset).unwrap_or_default());
        counted = offset;
        lines.line - 1
    };

    loop {
        let start = reader.buffer_position() as usize;
        let item = match reader.read_event() {
            Ok(Event::Start(tag) | Event::Empty(tag)) => match tag.local_name().as_ref() {
                "vertex" => Item::Vertex(vertex(&tag)),
                "triangle" => Item::Triangle(triangle(&tag)),
                _ => Item::Start(Element::new(&tag)),
            },
            Ok(Event::End(tag)) => match tag.local_name().as_ref() {
                "object" => Item::ObjectEnd,
                "model" => Item::ModelEnd,
                _ => continue,
            },
            Ok(Event::Eof) => break,
            Ok(_) => continue,
            Err(cause) => {
                scanned
                    .items
                    .push((line_ends_before(start), Item::Fault(cause.to_string())));
                break;
            }
        };
        scanned.items.push((line_ends_before(start), item));
    }

    scanned.line_ends = line_ends_before(text.len());
}

/// A coordinate that is missing or no number leaves the vertex unusable.
fn vertex(tag: &BytesStart) -> DVec3 {
    let mut point = DVec3::NAN;
    for attribute in tag.attributes().with_checks(false).map_while(Result::ok) {
        let coordinate = match attribute.key.as_ref() {
            "x" => &mut point.x,
            "y" => &mut point.y,
            "z" => &mut point.z,
            _ => continue,
        };
        *coordinate = float(&attribute.value).unwrap_or(f64::NAN);
    }
    point
}

fn triangle(tag: &BytesStart) -> Triangle {
    let mut triangle = Triangle {
        vertices: [ABSENT; 3],
        group: ABSENT,
        properties: [ABSENT; 3],
    };
    for attribute in tag.attributes().with_checks(false).map_while(Result::ok) {
        let field = match attribute.key.as_ref() {
            "v1" => &mut triangle.vertices[0],
            "v2" => &mut triangle.vertices[1],
            "v3" => &mut triangle.vertices[2],
            "pid" => &mut triangle.group,
            "p1" => &mut triangle.properties[0],
            "p2" => &mut triangle.properties[1],
            "p3" => &mut triangle.properties[2],
            _ => continue,
        };
        *field = index(&attribute.value);
    }
    triangle
}

fn float(word: &str) -> Option<f64> {
    match number::float_at(word.as_bytes(), 0) {
        Some((value, end)) if end == word.len() => Some(value),
        _ => number::float(text::trim(word.as_bytes())),
    }
}

fn index(word: &str) -> u32 {
    let value = number::integer(text::trim(word.as_bytes()));
    value
        .and_then(|value| u32::try_from(value).ok())
        .map_or(INVALID, |value| value.min(INVALID))
}

impl Element {
    pub fn new(tag: &BytesStart) -> Self {
        let mut attributes = Vec::new();
        for attribute in tag.attributes().with_checks(false).map_while(Result::ok) {
            let value = quick_xml::escape::unescape(&attribute.value)
                .unwrap_or(attribute.value.as_ref().into());
            attributes.push((
                attribute.key.local_name().as_ref().to_owned(),
                value.into_owned(),
            ));
        }

        Self {
            name: tag.local_name().as_ref().to_owned(),
            attributes,
        }
    }

    /// The bytes of its attributes' values.
    pub fn value_bytes(&self) -> usize {
        self.attributes.iter().map(|(_, value)| value.len()).sum()
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        let (_, value) = self.attributes.iter().find(|(key, _)| key == name)?;
        Some(value)
    }

    pub fn index(&self, name: &str) -> u32 {
        self.text(name).map_or(ABSENT, index)
    }

    pub fn words(&self, name: &str) -> impl Iterator<Item = &str> {
        self.text(name).unwrap_or_default().split_ascii_whitespace()
    }

    pub fn indices(&self, name: &str) -> Vec<u32> {
        self.words(name).map(index).collect()
    }

    /// Returns `None` if one of the words is no finite number.
    pub fn floats(&self, name: &str) -> Option<Vec<f64>> {
        self.words(name)
            .map(|word| float(word).filter(|value| value.is_finite()))
            .collect()
    }
}
