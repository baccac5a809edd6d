//! Follows references: ids, scoped sids, and the accessors of sources.

use std::sync::OnceLock;

use foldhash::HashMap;

use super::documents::{Document, split_reference};
use super::tree::Element;
use crate::diagnostic::{Warnings, shortened};

/// The elements that share a key, in the file's order. Nearly always there is one.
struct Holders {
    first: u32,
    others: Vec<u32>,
}

/// The elements with each value of an attribute. It is made on first use, since most ids are never looked up far.
type Index<'a> = OnceLock<HashMap<&'a str, Holders>>;

/// Within a scope of up to this many elements, a search is faster than an index.
const FEW_ELEMENTS: usize = 64;

pub struct Library<'a> {
    pub documents: &'a [Document],
    /// For each document and element name, since they repeat among kinds: by id and by sid. `""` is any name.
    indices: Vec<HashMap<&'a str, [Index<'a>; 2]>>,
}

#[derive(Clone, Copy)]
enum Key {
    Id,
    Sid,
}

impl Key {
    fn of(self, element: Element<'_>) -> Option<&str> {
        match self {
            Self::Id => element.attribute("id"),
            Self::Sid => element.attribute("sid"),
        }
    }

    fn index<'a>(self, elements: impl Iterator<Item = Element<'a>>) -> HashMap<&'a str, Holders> {
        let mut index = HashMap::<&str, Holders>::default();
        for (value, number) in
            elements.filter_map(|element| Some((self.of(element)?, element.number)))
        {
            index
                .entry(value)
                .and_modify(|holders| holders.others.push(number))
                .or_insert(Holders {
                    first: number,
                    others: Vec::new(),
                });
        }
        index
    }
}

impl<'a> Library<'a> {
    pub fn new(documents: &'a [Document]) -> Self {
        let unmade = |document: &'a Document| {
            let names = document
                .tree
                .names
                .iter()
                .filter(|name| name.count > 0)
                .map(|name| name.text.as_str());
            names
                .chain([""])
                .map(|name| (name, Default::default()))
                .collect()
        };
        Self {
            documents,
            indices: documents.iter().map(unmade).collect(),
        }
    }

    pub fn document(&self, element: Element) -> &'a Document {
        &self.documents[element.tree.number]
    }

    /// The first element of a kind, or of any for `""`, that has an id or sid at or below `scope`.
    fn first_within(
        &self,
        scope: Element<'a>,
        kind: &str,
        key: Key,
        value: &str,
    ) -> Option<Element<'a>> {
        if scope.numbers().len() <= FEW_ELEMENTS {
            let is_it = |element: &Element| {
                (kind.is_empty() || element.name() == kind) && key.of(*element) == Some(value)
            };
            return scope
                .numbers()
                .map(|number| Element { number, ..scope })
                .find(is_it);
        }
        let index =
            self.indices[scope.tree.number].get(kind)?[key as usize].get_or_init(|| match kind {
                "" => key.index(scope.tree.root().descendants()),
                _ => key.index(scope.tree.all(kind)),
            });
        let holders = index.get(value)?;
        let number = match holders.first >= scope.number {
            true => holders.first,
            false => *holders.others.get(
                holders
                    .others
                    .partition_point(|&number| number < scope.number),
            )?,
        };
        scope
            .numbers()
            .contains(&number)
            .then_some(Element { number, ..scope })
    }

    /// The element of one of some kinds that a reference names: within `scope` if it is there, else anywhere.
    pub fn find(&self, scope: Element<'a>, url: &str, kinds: &[&str]) -> Option<Element<'a>> {
        let (file, id) = split_reference(url);
        let scope = if file.is_empty() {
            scope
        } else {
            self.documents[*self.document(scope).links.get(file)?]
                .tree
                .root()
        };
        let within = |scope: Element<'a>, id: &str| {
            kinds
                .iter()
                .find_map(|kind| self.first_within(scope, kind, Key::Id, id))
        };
        within(scope, id)
            .or_else(|| within(scope.tree.root(), id))
            .or_else(|| {
                let unescaped = percent_encoding::percent_decode_str(id).decode_utf8().ok();
                within(
                    scope.tree.root(),
                    &unescaped.filter(|unescaped| unescaped != id)?,
                )
            })
    }

    /// Follows an attribute, and warns if it leads nowhere.
    pub fn follow(
        &self,
        from: Element<'a>,
        attribute: &str,
        kinds: &[&'a str],
        warnings: &mut Warnings,
    ) -> Option<Element<'a>> {
        let url = from.attribute(attribute).unwrap_or_default();
        // Ids repeat, so those of the same mesh, skin or animation come first.
        let scope = std::iter::successors(Some(from), |element| Some(element.parent()))
            .take(5)
            .find(|element| matches!(element.name(), "mesh" | "skin" | "morph" | "animation"));
        let found = self.find(scope.unwrap_or(from.tree.root()), url, kinds);
        if found.is_none() {
            let mut own = Warnings::default();
            own.add_about(url, from.line(), || {
                format!(
                    "<{}> skipped: there is no <{}> named {}",
                    from.name(),
                    kinds[0],
                    shortened(url, 200)
                )
            });
            warnings.merge(own, &self.document(from).name);
        }
        found
    }

    pub fn by_sid(&self, scope: Element<'a>, sid: &'a str, kind: &'a str) -> Option<Element<'a>> {
        self.first_within(scope, kind, Key::Sid, sid)
    }

    /// The array of a `<source>`, with the accessor that says how to read it.
    fn array_of(&self, source: Element<'a>) -> (Option<Element<'a>>, Option<Element<'a>>) {
        const ARRAYS: [&str; 5] = [
            "float_array",
            "int_array",
            "Name_array",
            "IDREF_array",
            "SIDREF_array",
        ];
        let accessor = source.at(&["technique_common", "accessor"]);
        let (own, url) = (
            source
                .children()
                .find(|child| ARRAYS.contains(&child.name())),
            accessor.and_then(|accessor| accessor.attribute("source")),
        );
        let is_own = own
            .and_then(|own| own.attribute("id"))
            .is_some_and(|id| url.and_then(|url| url.strip_prefix('#')) == Some(id));
        (
            url.filter(|_| !is_own)
                .and_then(|url| self.find(source.parent(), url, &ARRAYS))
                .or(own),
            accessor,
        )
    }

    /// The numbers of a `<source>`. Without an accessor, an item is `usual_width` numbers.
    pub fn numbers(&self, source: Element<'a>, usual_width: usize) -> Source<'a> {
        let (array, accessor) = self.array_of(source);
        let count = |attribute: &str| accessor.and_then(|accessor| accessor.count(attribute));
        let params = accessor
            .into_iter()
            .flat_map(|accessor| accessor.children_named("param"))
            .take(Source::WIDEST);
        let is_named =
            |param: &Element| param.attribute("name").is_some_and(|name| !name.is_empty());
        let is_any_named = params.clone().any(|param| is_named(&param));
        let (mut picks, mut width, mut span) = ([0; Source::WIDEST], 0, 0);
        let mut add = |size: usize, is_picked: bool| {
            for place in (span..span + size)
                .filter(|_| is_picked)
                .take(Source::WIDEST - width)
            {
                picks[width] = place as u16;
                width += 1;
            }
            span += size;
        };
        for param in params.clone() {
            let size = match param.attribute("type").unwrap_or_default() {
                "float4x4" => 16,
                "float4" => 4,
                "float3" => 3,
                "float2" => 2,
                _ => 1,
            };
            add(size, is_named(&param) || !is_any_named);
        }
        if params.count() == 0 {
            add(
                count("stride")
                    .filter(|&stride| stride > 0)
                    .unwrap_or(usual_width)
                    .min(Source::WIDEST),
                true,
            );
        }
        let (offset, stride) = (
            count("offset").unwrap_or(0),
            count("stride")
                .filter(|&stride| stride >= span)
                .unwrap_or(span),
        );
        let data = array
            .and_then(|array| array.floats().get(offset..))
            .unwrap_or_default();
        let len = data
            .len()
            .checked_sub(usize::from(picks[width - 1]) + 1)
            .map_or(0, |rest| rest / stride + 1);
        // Only where an array is shared does the count say something that the data does not.
        let is_shared = offset > 0 || array.is_some_and(|array| array.parent() != source);
        Source {
            data,
            stride,
            picks,
            width,
            len,
            written_len: count("count").filter(|_| is_shared).unwrap_or(len).min(len),
            array,
        }
    }

    /// The words of a `<source>` of names, and whether they are ids.
    pub fn names(&self, source: Element<'a>) -> (Vec<&'a str>, bool) {
        let array = self.array_of(source).0;
        (
            array.map_or("", Element::text).split_whitespace().collect(),
            array.is_some_and(|array| array.name() == "IDREF_array"),
        )
    }

    /// The `<source>` that an element's `<input>` of some semantic names.
    pub fn input_source(
        &self,
        holder: Element<'a>,
        semantic: &str,
        warnings: &mut Warnings,
    ) -> Option<Element<'a>> {
        self.follow(holder.input(semantic)?, "source", &["source"], warnings)
    }
}

/// An array as its accessor presents it. Where a count disagrees with the data, the data wins.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// From the accessor's offset on.
    pub data: &'a [f64],
    stride: usize,
    /// The places within an item that named params read.
    picks: [u16; Source::WIDEST],
    pub width: usize,
    /// The items that the data holds.
    pub len: usize,
    pub written_len: usize,
    pub array: Option<Element<'a>>,
}

impl Source<'_> {
    const WIDEST: usize = 32;

    /// An item's first `N` numbers; those that it lacks are zero.
    #[inline]
    pub fn get<const N: usize>(&self, index: u32) -> Option<[f64; N]> {
        let item =
            ((index as usize) < self.len).then(|| &self.data[index as usize * self.stride..])?;
        Some(std::array::from_fn(|n| {
            if n < self.width {
                item[usize::from(self.picks[n])]
            } else {
                0.0
            }
        }))
    }

    /// How many words of the array stand before an item.
    pub fn first_word(&self, index: u32) -> u32 {
        (self.array.map_or(0, |array| array.floats().len()) - self.data.len()
            + index as usize * self.stride) as u32
    }

    /// The numbers of all items, in a row.
    pub fn flattened(&self) -> Vec<f64> {
        (0..self.len)
            .flat_map(|item| {
                self.picks[..self.width]
                    .iter()
                    .map(move |&pick| self.data[item * self.stride + usize::from(pick)])
            })
            .collect()
    }
}
