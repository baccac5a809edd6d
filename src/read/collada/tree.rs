//! A COLLADA file after its one pass: a flat list of elements, with arrays held as numbers and never as text.

use std::ops::Range;

use crate::text::{self, number};

/// An index that could not be read; also COLLADA's -1.
pub const NO_INDEX: u32 = u32::MAX;

/// A range in one of the lists of a [`Tree`].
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

/// The name of an element or attribute. Each is stored once, and referred to by its number.
pub struct Name {
    pub text: String,
    pub holds: Holds,
    /// How many elements have this name.
    pub count: u64,
    /// The line of the first such element.
    pub first_line: u32,
    /// How many elements stand before the first, counting those inside `<extra>`.
    pub first_rank: u64,
    /// How many entries stand before the first.
    pub first_entry: u32,
}

/// What is stored of one element. It is read through an [`Element`].
pub struct ElementEntry {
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
    /// In the file's order. Of what stands inside `<extra>`, only some parts of effects are kept.
    pub entries: Vec<ElementEntry>,
    pub names: Vec<Name>,
    /// The number of each attribute's name, and its value in `strings`.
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
        self.count(name) > 0
    }

    /// How many elements have a name, counting those inside `<extra>`.
    pub fn count(&self, name: &str) -> usize {
        let found = self.names.iter().find(|own| own.text == name);
        found.map_or(0, |own| own.count as usize)
    }

    /// All elements of a name.
    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = Element<'a>> + use<'a> {
        let found = self.names.iter().zip(0..).find(|(own, _)| own.text == name);
        let name = found.map_or(0, |(_, number)| number);
        let first = found.map_or(0, |(own, _)| own.first_entry);
        let count = found.map_or(0, |(own, _)| own.count);

        self.entries[first as usize..]
            .iter()
            .zip(first..)
            .filter(move |(entry, _)| entry.name == name)
            .take(count as usize)
            .map(|(_, number)| Element { tree: self, number })
    }
}

/// A handle to an element of a tree. Elements are numbered in the file's order.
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

// The look-ups by name are always inlined, so that comparing with a literal takes a few instructions. As calls, the
// comparisons take a tenth of the loading time.
impl<'a> Element<'a> {
    #[inline(always)]
    fn entry(self) -> &'a ElementEntry {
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

    /// Where its content starts in the decoded text.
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

    /// The descendant at a path of child names.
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

    /// An attribute as a whole number that fits 32 bits.
    #[inline(always)]
    pub fn count(self, attribute: &str) -> Option<usize> {
        self.attribute(attribute)?
            .parse::<u32>()
            .ok()
            .map(|count| count as usize)
    }

    /// An attribute as a finite number.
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

    /// The range of its content in one list of the tree. It is empty if the element holds something else.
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

    /// The numbers of its text, with NaN for a word that is not a number.
    pub fn values(self) -> impl Iterator<Item = f64> + use<'a> {
        text::words(self.text().as_bytes()).map(|word| number::float(word).unwrap_or(f64::NAN))
    }

    /// The first number of its text, if that is finite.
    pub fn value(self) -> Option<f64> {
        self.values().next().filter(|value| value.is_finite())
    }

    /// The numbers of a `<float_array>`, an `<int_array>` or a transform.
    pub fn floats(self) -> &'a [f64] {
        &self.tree.floats[self.content(Holds::Floats)]
    }

    /// The indices of a `<p>`, `<h>`, `<v>` or `<vcount>`.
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
