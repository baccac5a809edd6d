//! A COLLADA file after its one pass: a flat list of elements, with arrays held as numbers and never as text.

use std::ops::Range;

use crate::text::{self, number};

/// An index that could not be read; also COLLADA's -1.
pub const NO_INDEX: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// Which list of the [`Tree`] an element's content goes to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holds {
    Text,
    Floats,
    Indices,
}

impl Holds {
    pub fn of(element: &str) -> Self {
        match element {
            "float_array" | "int_array" | "matrix" | "translate" | "rotate" | "scale"
            | "lookat" | "skew" => Self::Floats,
            "p" | "h" | "v" | "vcount" => Self::Indices,
            _ => Self::Text,
        }
    }
}

pub struct Name {
    pub text: String,
    pub holds: Holds,
    /// How many elements have it, and the line of the first.
    pub count: u64,
    pub first_line: u32,
    /// How many elements, and how many entries, stand before the first.
    pub first_rank: u64,
    pub first_entry: u32,
}

pub struct Entry {
    pub name: u32,
    pub line: u32,
    pub parent: u32,
    /// The number of the first element after its descendants.
    pub end: u32,
    pub attributes: Span,
    pub content: Span,
    /// Where its content starts in the decoded text.
    pub byte: u64,
}

#[derive(Default)]
pub struct Tree {
    /// Its place among the files of one load.
    pub number: usize,
    /// In the file's order. What stands inside `<extra>` is left out.
    pub entries: Vec<Entry>,
    pub names: Vec<Name>,
    /// A name and a value.
    pub attributes: Vec<(u32, Span)>,
    pub strings: String,
    pub floats: Vec<f64>,
    pub indices: Vec<u32>,
}

impl Tree {
    /// A tree is never empty.
    pub fn root(&self) -> Element<'_> {
        Element {
            tree: self,
            number: 0,
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.names
            .iter()
            .any(|own| own.count > 0 && own.text == name)
    }

    /// All elements of a name.
    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = Element<'a>> + use<'a> {
        let found = self.names.iter().zip(0..).find(|(own, _)| own.text == name);
        let (name, first, count) =
            found.map_or((0, 0, 0), |(own, name)| (name, own.first_entry, own.count));
        let entries = self.entries[first as usize..]
            .iter()
            .zip(first..)
            .filter(move |(entry, _)| entry.name == name);
        entries
            .take(count as usize)
            .map(|(_, number)| Element { tree: self, number })
    }
}

#[derive(Clone, Copy)]
pub struct Element<'a> {
    pub tree: &'a Tree,
    pub number: u32,
}

impl PartialEq for Element<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.tree.number, self.number) == (other.tree.number, other.number)
    }
}

impl Eq for Element<'_> {}

impl std::hash::Hash for Element<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.tree.number, self.number).hash(state);
    }
}

/// Inlined, a comparison with a name in the source is a few instructions; as a call, it is a tenth of a load.
impl<'a> Element<'a> {
    #[inline(always)]
    fn entry(self) -> &'a Entry {
        &self.tree.entries[self.number as usize]
    }

    /// Without a namespace prefix.
    #[inline(always)]
    pub fn name(self) -> &'a str {
        &self.tree.names[self.entry().name as usize].text
    }

    pub fn line(self) -> u32 {
        self.entry().line
    }

    pub fn byte(self) -> u64 {
        self.entry().byte
    }

    /// The root is its own parent.
    pub fn parent(self) -> Self {
        Self {
            number: self.entry().parent,
            ..self
        }
    }

    /// Its own number and those of its descendants.
    pub fn numbers(self) -> Range<u32> {
        self.number..self.entry().end
    }

    pub fn contains(self, other: Self) -> bool {
        self.tree.number == other.tree.number && self.numbers().contains(&other.number)
    }

    pub fn descendants(self) -> impl Iterator<Item = Self> {
        self.numbers()
            .skip(1)
            .map(move |number| Self { number, ..self })
    }

    #[inline(always)]
    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let within =
            move |number: u32| (number < self.entry().end).then_some(Self { number, ..self });
        std::iter::successors(within(self.number + 1), move |child| {
            within(child.entry().end)
        })
    }

    #[inline(always)]
    pub fn children_named(self, name: &'static str) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(move |child| child.name() == name)
    }

    #[inline(always)]
    pub fn child(self, name: &'static str) -> Option<Self> {
        let mut child = Self {
            number: self.number + 1,
            ..self
        };
        while child.number < self.entry().end {
            if child.name() == name {
                return Some(child);
            }
            child.number = child.entry().end;
        }
        None
    }

    pub fn at(self, path: &[&'static str]) -> Option<Self> {
        path.iter()
            .try_fold(self, |element, name| element.child(name))
    }

    #[inline(always)]
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        for (own, value) in &self.tree.attributes[self.entry().attributes.range()] {
            if self.tree.names[*own as usize].text == name {
                return Some(&self.tree.strings[value.range()]);
            }
        }
        None
    }

    #[inline(always)]
    pub fn count(self, attribute: &str) -> Option<usize> {
        self.attribute(attribute)?
            .parse::<u32>()
            .ok()
            .map(|count| count as usize)
    }

    pub fn float(self, attribute: &str) -> Option<f64> {
        number::float(self.attribute(attribute)?.as_bytes()).filter(|value| value.is_finite())
    }

    /// Its name, or failing that its id or sid.
    pub fn label(self) -> &'a str {
        let given = |label: Option<&'a str>| label.filter(|label| !label.is_empty());
        given(self.attribute("name"))
            .or_else(|| given(self.attribute("id")))
            .or_else(|| self.attribute("sid"))
            .unwrap_or_default()
    }

    fn content(self, holds: Holds) -> Range<usize> {
        if self.tree.names[self.entry().name as usize].holds == holds {
            self.entry().content.range()
        } else {
            0..0
        }
    }

    pub fn text(self) -> &'a str {
        self.tree.strings[self.content(Holds::Text)].trim()
    }

    /// The length of its content, in bytes or numbers.
    pub fn size(self) -> usize {
        self.entry().content.len as usize
    }

    /// The numbers of its text, with NaN for a word that is none.
    pub fn values(self) -> impl Iterator<Item = f64> + use<'a> {
        text::words(self.text().as_bytes()).map(|word| number::float(word).unwrap_or(f64::NAN))
    }

    pub fn value(self) -> Option<f64> {
        self.values().next().filter(|value| value.is_finite())
    }

    /// Of a `<float_array>`, an `<int_array>` or a transform.
    pub fn floats(self) -> &'a [f64] {
        &self.tree.floats[self.content(Holds::Floats)]
    }

    /// Of a `<p>`, `<h>`, `<v>` or `<vcount>`.
    pub fn indices(self) -> &'a [u32] {
        &self.tree.indices[self.content(Holds::Indices)]
    }

    /// The `<input>` child with a semantic.
    #[inline(always)]
    pub fn input(self, semantic: &str) -> Option<Self> {
        self.children_named("input")
            .find(|input| input.attribute("semantic") == Some(semantic))
    }
}
