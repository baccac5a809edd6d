//! The values of xacro's expressions, which are Python's. None of them can be changed once it is made.

use std::fmt;
use std::rc::Rc;

use super::scope::ScopeId;
use crate::diagnostic::{Result, fail};
use crate::limits;

#[derive(Clone, Debug)]
pub enum Value {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Rc<str>),
    /// A list or a tuple.
    List(Rc<Collection<Self>>),
    Dict(Rc<Collection<(Self, Self)>>),
    Namespace(ScopeId),
}

/// Collections share their items, so one may be far larger when written out than in memory. It knows how large.
#[derive(Debug)]
pub struct Collection<T> {
    pub items: Vec<T>,
    size: Size,
}

#[derive(Clone, Copy, Debug)]
struct Size {
    bytes: usize,
    depth: usize,
}

impl Size {
    const SCALAR: Self = Self {
        bytes: size_of::<Value>(),
        depth: 0,
    };

    fn around<'v>(values: impl Iterator<Item = &'v Value>) -> Result<Self> {
        let mut whole = Self::SCALAR;
        for size in values.map(Value::size) {
            whole.bytes = whole.bytes.saturating_add(size.bytes);
            whole.depth = whole.depth.max(size.depth + 1);
        }

        limits::XACRO_BYTES.check(whole.bytes)?;
        limits::ROBOT_DEPTH.check(whole.depth)?;
        Ok(whole)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl Value {
    pub fn list(items: Vec<Self>) -> Result<Self> {
        let size = Size::around(items.iter())?;
        Ok(Self::List(Rc::new(Collection { items, size })))
    }

    /// Of entries with one key, the last counts.
    pub fn dict(entries: Vec<(Self, Self)>) -> Result<Self> {
        let size = Size::around(entries.iter().flat_map(|(key, value)| [key, value]))?;

        let mut positions = foldhash::HashMap::default();
        let mut items = Vec::new();
        for entry in entries {
            let position = *positions
                .entry(Literal(&entry.0).to_string())
                .or_insert(items.len());
            match items.get_mut(position) {
                Some(earlier) => *earlier = entry,
                None => items.push(entry),
            }
        }
        Ok(Self::Dict(Rc::new(Collection { items, size })))
    }

    fn size(&self) -> Size {
        match self {
            Self::Text(text) => Size {
                bytes: Size::SCALAR.bytes + text.len(),
                depth: 0,
            },
            Self::List(list) => list.size,
            Self::Dict(dict) => dict.size,
            _ => Size::SCALAR,
        }
    }

    /// About what it costs to print, copy or compare.
    pub fn bytes(&self) -> usize {
        self.size().bytes
    }

    /// Text that reads as a number or a truth value becomes that, unless it stands in single quotes.
    pub fn interpreted(self) -> Self {
        let Self::Text(text) = &self else { return self };
        if let Some(inner) = text
            .strip_prefix('\'')
            .and_then(|rest| rest.strip_suffix('\''))
        {
            return inner.into();
        }

        match text.trim() {
            "true" | "True" => Self::Bool(true),
            "false" | "False" => Self::Bool(false),
            word => Self::parse_number(word).unwrap_or(self),
        }
    }

    pub fn parse_number(word: &str) -> Option<Self> {
        word.parse()
            .map(Self::Int)
            .or(word.parse().map(Self::Float))
            .ok()
    }

    pub fn is_true(&self) -> bool {
        match self {
            Self::None => false,
            Self::Bool(truth) => *truth,
            Self::Int(number) => *number != 0,
            Self::Float(number) => *number != 0.0,
            Self::Text(text) => !text.is_empty(),
            Self::List(list) => !list.items.is_empty(),
            Self::Dict(dict) => !dict.items.is_empty(),
            Self::Namespace(_) => true,
        }
    }

    pub fn as_int(&self) -> Option<i64> {
        match *self {
            Self::Bool(truth) => Some(truth.into()),
            Self::Int(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_float(&self) -> Option<f64> {
        match *self {
            Self::Float(number) => Some(number),
            _ => self.as_int().map(|number| number as f64),
        }
    }

    pub fn int(&self) -> Result<i64> {
        self.as_int()
            .map_or_else(|| self.refuse("a whole number"), Ok)
    }

    pub fn float(&self) -> Result<f64> {
        self.as_float().map_or_else(|| self.refuse("a number"), Ok)
    }

    pub fn text(&self) -> Result<&str> {
        match self {
            Self::Text(text) => Ok(text),
            _ => self.refuse("text"),
        }
    }

    /// What a loop over it would give.
    pub fn items(&self) -> Result<Vec<Self>> {
        match self {
            Self::List(list) => Ok(list.items.clone()),
            Self::Dict(dict) => Ok(dict.items.iter().map(|(key, _)| key.clone()).collect()),
            Self::Text(text) => {
                limits::XACRO_BYTES.check(text.len().saturating_mul(4 * Size::SCALAR.bytes))?;
                Ok(text.split_inclusive(|_| true).map(Self::from).collect())
            }
            _ => self.refuse("a list"),
        }
    }

    /// A dictionary's value for a key.
    pub fn get(&self, key: &Self) -> Option<&Self> {
        let Self::Dict(dict) = self else { return None };
        dict.items
            .iter()
            .find(|(own, _)| own == key)
            .map(|(_, value)| value)
    }

    /// Its start, for a message.
    pub fn shown(&self) -> String {
        const MOST_CHARACTERS: usize = 60;
        crate::diagnostic::shortened(&Literal(self).to_string(), MOST_CHARACTERS)
    }

    pub fn refuse<T>(&self, wanted: &str) -> Result<T> {
        fail!(
            Malformed,
            "{} stands where {wanted} is needed",
            self.shown()
        )
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::None, Self::None) => true,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::List(a), Self::List(b)) => a.items == b.items,
            (Self::Dict(a), Self::Dict(b)) => a.items == b.items,
            (Self::Namespace(a), Self::Namespace(b)) => a == b,
            _ => self
                .as_float()
                .is_some_and(|number| other.as_float() == Some(number)),
        }
    }
}

/// As Python's `str`.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("None"),
            Self::Bool(true) => f.write_str("True"),
            Self::Bool(false) => f.write_str("False"),
            Self::Int(number) => write!(f, "{number}"),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Text(text) => f.write_str(text),
            Self::List(list) => {
                let items: Vec<String> = list
                    .items
                    .iter()
                    .map(|item| Literal(item).to_string())
                    .collect();
                write!(f, "[{}]", items.join(", "))
            }
            Self::Dict(dict) => {
                let entry =
                    |(key, value): &(Self, Self)| format!("{}: {}", Literal(key), Literal(value));
                write!(
                    f,
                    "{{{}}}",
                    dict.items.iter().map(entry).collect::<Vec<_>>().join(", ")
                )
            }
            Self::Namespace(_) => f.write_str("a namespace"),
        }
    }
}

/// Displays as Python's `repr`, which puts text in quotes.
struct Literal<'v>(&'v Value);

impl fmt::Display for Literal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Value::Text(text) => write!(f, "'{text}'"),
            other => write!(f, "{other}"),
        }
    }
}
