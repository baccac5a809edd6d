//! Turns a YAML file into values, with xacro's tags for units.

use foldhash::HashMap;
use yaml_rust2::parser::{Event, Parser, Tag};
use yaml_rust2::scanner::TScalarStyle;

use super::value::Value;
use crate::diagnostic::{Error, ErrorKind, Result, fail};
use crate::limits;

/// Each tag with its unit in radians or metres.
const UNITS: [(&str, f64); 6] = [
    ("radians", 1.0),
    ("degrees", std::f64::consts::PI / 180.0),
    ("meters", 1.0),
    ("millimeters", 0.001),
    ("foot", 0.3048),
    ("inches", 0.0254),
];

/// Works out the expression that follows a unit's tag.
type Evaluate<'e> = &'e mut dyn FnMut(&str) -> Result<Value>;

/// A sequence or mapping that is not closed yet. A mapping's keys and values take turns.
struct Open {
    anchor: usize,
    items: Vec<Value>,
}

#[derive(Default)]
struct Builder {
    open: Vec<Open>,
    anchors: HashMap<usize, Value>,
    /// What aliases have brought in, since merging copies it.
    aliased_bytes: usize,
}

/// The first document of a text.
pub fn parse(text: &str, evaluate: Evaluate) -> Result<Value> {
    let mut parser = Parser::new_from_str(text);
    let mut builder = Builder::default();

    loop {
        let (event, marker) = parser.next_token().map_err(|cause| {
            Error::new(
                ErrorKind::Malformed,
                format!("malformed YAML: {}", cause.info()),
            )
            .at(cause.marker().line() as u32)
        })?;
        if let Some(document) = builder
            .take(event, evaluate)
            .map_err(|error| error.at(marker.line() as u32))?
        {
            return Ok(document);
        }
    }
}

impl Builder {
    /// Returns the document once it is complete.
    fn take(&mut self, event: Event, evaluate: Evaluate) -> Result<Option<Value>> {
        let (anchor, value) = match event {
            Event::StreamEnd => return Ok(Some(Value::None)),
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                self.open.push(Open {
                    anchor,
                    items: Vec::new(),
                });
                limits::ROBOT_DEPTH.check(self.open.len())?;
                return Ok(None);
            }
            Event::SequenceEnd if let Some(open) = self.open.pop() => {
                (open.anchor, Value::list(open.items)?)
            }
            Event::MappingEnd if let Some(open) = self.open.pop() => {
                (open.anchor, mapping(&open.items)?)
            }
            Event::Scalar(text, style, anchor, tag) => {
                (anchor, scalar(&text, style, tag, evaluate)?)
            }
            Event::Alias(anchor) => (anchor, self.aliased(anchor)?),
            _ => return Ok(None),
        };

        self.anchors.insert(anchor, value.clone());
        let Some(parent) = self.open.last_mut() else {
            return Ok(Some(value));
        };
        parent.items.push(value);
        Ok(None)
    }

    fn aliased(&mut self, anchor: usize) -> Result<Value> {
        let Some(value) = self.anchors.get(&anchor) else {
            fail!(Malformed, "a YAML alias stands inside its own anchor");
        };
        self.aliased_bytes += value.bytes();
        limits::XACRO_BYTES.check(self.aliased_bytes)?;
        Ok(value.clone())
    }
}

/// The key `<<` merges other mappings in. The mapping's own keys win, and then those merged first.
fn mapping(items: &[Value]) -> Result<Value> {
    let merge_key = Value::from("<<");
    let mut merged = Vec::new();
    let mut own = Vec::new();

    for [key, value] in items.as_chunks().0 {
        match value {
            Value::Dict(_) if *key == merge_key => merged.push(value.clone()),
            Value::List(list) if *key == merge_key => {
                merged.extend(list.items.iter().rev().cloned())
            }
            _ => own.push((key.clone(), value.clone())),
        }
    }
    super::functions::dict(&merged, own)
}

fn scalar(text: &str, style: TScalarStyle, tag: Option<Tag>, evaluate: Evaluate) -> Result<Value> {
    let tag = tag.as_ref().map(|tag| tag.suffix.as_str());
    if let Some((_, unit)) = UNITS.iter().find(|(name, _)| Some(*name) == tag) {
        return Ok(Value::Float(evaluate(text)?.float()? * unit));
    }
    if style != TScalarStyle::Plain || tag == Some("str") {
        return Ok(text.into());
    }

    // These are the words of YAML 1.1, which Python's parser follows.
    Ok(match text.to_ascii_lowercase().as_str() {
        "" | "~" | "null" => Value::None,
        "true" | "yes" | "on" => Value::Bool(true),
        "false" | "no" | "off" => Value::Bool(false),
        ".inf" | "+.inf" => Value::Float(f64::INFINITY),
        "-.inf" => Value::Float(f64::NEG_INFINITY),
        ".nan" => Value::Float(f64::NAN),
        word => Value::parse_number(word).unwrap_or_else(|| text.into()),
    })
}
