//! Follows references: ids, scoped sids, and the accessors of sources.

use std::sync::OnceLock;

use foldhash::{HashMap, HashMapExt};

use super::abridged;
use super::documents::{Document, split_reference};
use super::tree::{Element, Tree};
use crate::diagnostic::{WarningKind, Warnings};

/// Within a scope of up to this many elements, a search is faster than an index.
const FEW_ELEMENTS: usize = 64;

/// Room for an index is not charged, and its elements may lack the attribute. So it starts no larger than this.
const MOST_RESERVED: usize = 1 << 16;

/// How many levels, counting the element's own, are searched for the mesh, controller or animation that holds it.
const SCOPE_LEVELS: usize = 5;

/// The most numbers that are read from one item of an array.
const WIDEST_ITEM: usize = 32;

/// The way from a `<source>` to its `<accessor>`.
const ACCESSOR_PATH: [&str; 2] = ["technique_common", "accessor"];

const ARRAYS: [&str; 5] = [
    "float_array",
    "int_array",
    "Name_array",
    "IDREF_array",
    "SIDREF_array",
];

/// The numbers of the elements that share an id or sid, in the file's order. Nearly always there is one.
struct Holders {
    first: u32,
    others: Vec<u32>,
}

impl Holders {
    /// The first that is not below `start`.
    fn first_from(&self, start: u32) -> Option<u32> {
        if self.first >= start {
            return Some(self.first);
        }
        let place = self.others.partition_point(|&number| number < start);
        self.others.get(place).copied()
    }
}

/// The elements with each value of an attribute.
type Index<'a> = HashMap<&'a str, Holders>;

/// The indices of one kind of element. Each is made on first use, since most references are found nearby.
#[derive(Default)]
struct KindIndices<'a> {
    by_id: OnceLock<Index<'a>>,
    by_sid: OnceLock<Index<'a>>,
}

pub struct Library<'a> {
    pub documents: &'a [Document],
    pub has_bump_maps: bool,
    /// By document and element name, since elements of different kinds may share an id. `""` stands for any name.
    indices: Vec<HashMap<&'a str, KindIndices<'a>>>,
}

/// The words of a `<source>` of names.
pub struct NameArray<'a> {
    pub words: Vec<&'a str>,
    pub are_ids: bool,
}

/// The attribute by which an element is looked up.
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

    fn index<'a>(self, elements: impl Iterator<Item = Element<'a>>, expected: usize) -> Index<'a> {
        let mut index = Index::with_capacity(expected);
        for element in elements {
            let Some(value) = self.of(element) else {
                continue;
            };
            index
                .entry(value)
                .and_modify(|holders| holders.others.push(element.number))
                .or_insert(Holders {
                    first: element.number,
                    others: Vec::new(),
                });
        }
        index
    }
}

impl<'a> Library<'a> {
    pub fn new(documents: &'a [Document]) -> Self {
        let empty_indices = |document: &'a Document| {
            let element_names = document.tree.names.iter().filter(|name| name.count > 0);
            let kinds = element_names.map(|name| name.text.as_str()).chain([""]);
            kinds.map(|kind| (kind, KindIndices::default())).collect()
        };
        Self {
            documents,
            has_bump_maps: documents.iter().any(|document| document.tree.has("bump")),
            indices: documents.iter().map(empty_indices).collect(),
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
            let is_match = |element: &Element| {
                (kind.is_empty() || element.name() == kind) && key.of(*element) == Some(value)
            };
            let mut elements = scope.numbers().map(|number| Element { number, ..scope });
            return elements.find(is_match);
        }

        let holders = self.index(scope.tree, kind, key)?.get(value)?;
        let number = holders.first_from(scope.number)?;
        let found = Element { number, ..scope };
        scope.contains(found).then_some(found)
    }

    /// `None` if the tree has no element of this kind.
    fn index(&self, tree: &'a Tree, kind: &str, key: Key) -> Option<&Index<'a>> {
        let indices = self.indices[tree.number].get(kind)?;
        let index = match key {
            Key::Id => &indices.by_id,
            Key::Sid => &indices.by_sid,
        };
        Some(index.get_or_init(|| match kind {
            "" => key.index(tree.root().descendants(), 0),
            _ => key.index(tree.all(kind), tree.count(kind).min(MOST_RESERVED)),
        }))
    }

    /// The element of one of `kinds` that a reference names: within `scope` if it is there, else anywhere.
    pub fn find(&self, scope: Element<'a>, url: &str, kinds: &[&str]) -> Option<Element<'a>> {
        let (file, id) = split_reference(url);
        let scope = if file.is_empty() {
            scope
        } else {
            let linked = *self.document(scope).links.get(file)?;
            self.documents[linked].tree.root()
        };

        let root = scope.tree.root();
        let within = |scope: Element<'a>, id: &str| {
            kinds
                .iter()
                .find_map(|kind| self.first_within(scope, kind, Key::Id, id))
        };
        if let Some(found) = within(scope, id).or_else(|| within(root, id)) {
            return Some(found);
        }

        let unescaped = percent_encoding::percent_decode_str(id)
            .decode_utf8()
            .ok()?;
        if unescaped == id {
            return None;
        }
        within(root, &unescaped)
    }

    /// Follows an attribute, and warns if it leads nowhere.
    pub fn follow(
        &self,
        from: Element<'a>,
        attribute: &str,
        kinds: &[&'a str],
        warnings: &mut Warnings,
    ) -> Option<Element<'a>> {
        // Ids repeat, so those of the same mesh, skin or animation come first.
        let scope = std::iter::successors(Some(from), |element| Some(element.parent()))
            .take(SCOPE_LEVELS)
            .find(|element| matches!(element.name(), "mesh" | "skin" | "morph" | "animation"));
        let url = from.attribute(attribute).unwrap_or_default();
        let found = self.find(scope.unwrap_or(from.tree.root()), url, kinds);

        if found.is_none() {
            let mut own = Warnings::default();
            own.add_about(WarningKind::BrokenReference, url, from.line(), || {
                format!(
                    "<{}> skipped: there is no <{}> named {}",
                    from.name(),
                    kinds[0],
                    abridged(url)
                )
            });
            warnings.merge(own, &self.document(from).name);
        }
        found
    }

    pub fn by_sid(&self, scope: Element<'a>, sid: &'a str, kind: &'a str) -> Option<Element<'a>> {
        self.first_within(scope, kind, Key::Sid, sid)
    }

    /// The array that the `<accessor>` of a `<source>` names, or failing that the source's own.
    fn array_of(&self, source: Element<'a>, accessor: Option<Element<'a>>) -> Option<Element<'a>> {
        let own = source
            .children()
            .find(|child| ARRAYS.contains(&child.name()));
        let Some(url) = accessor.and_then(|accessor| accessor.attribute("source")) else {
            return own;
        };

        let own_id = own.and_then(|own| own.attribute("id"));
        if own_id.is_some() && own_id == url.strip_prefix('#') {
            return own;
        }
        self.find(source.parent(), url, &ARRAYS).or(own)
    }

    /// The numbers of a `<source>`. Without an `<accessor>`, an item is `usual_width` numbers.
    pub fn accessor(&self, source: Element<'a>, usual_width: usize) -> ArrayAccessor<'a> {
        let accessor = source.at(&ACCESSOR_PATH);
        let array = self.array_of(source, accessor);
        let stated = |attribute: &str| accessor.and_then(|accessor| accessor.count(attribute));

        let stated_stride = stated("stride").filter(|&stride| stride > 0);
        let ItemLayout { picks, width, span } = accessor
            .and_then(ItemLayout::from_params)
            .unwrap_or_else(|| ItemLayout::dense(stated_stride.unwrap_or(usual_width)));
        let stride = stated_stride.unwrap_or(span).max(span);

        let offset = stated("offset").unwrap_or(0);
        let data = array
            .and_then(|array| array.floats().get(offset..))
            .unwrap_or_default();

        // The last item may end right after the last number that is read from it.
        let last_item = usize::from(picks[width - 1]) + 1;
        let before_last = data.len().checked_sub(last_item);
        let len = before_last.map_or(0, |numbers| numbers / stride + 1);

        // Only where an array is shared does the count say something that the data does not.
        let is_shared = offset > 0 || array.is_some_and(|array| array.parent() != source);
        let written_len = match stated("count") {
            Some(count) if is_shared => count.min(len),
            _ => len,
        };

        ArrayAccessor {
            data,
            stride,
            picks,
            width,
            len,
            written_len,
            array,
        }
    }

    pub fn names(&self, source: Element<'a>) -> NameArray<'a> {
        let array = self.array_of(source, source.at(&ACCESSOR_PATH));
        NameArray {
            words: array.map_or("", Element::text).split_whitespace().collect(),
            are_ids: array.is_some_and(|array| array.name() == "IDREF_array"),
        }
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

/// Which numbers of an item are read.
#[derive(Default)]
struct ItemLayout {
    /// The places of those numbers within the item. The first `width` are in use.
    picks: [u16; WIDEST_ITEM],
    width: usize,
    /// How many numbers the item covers, whether they are read or not.
    span: usize,
}

impl ItemLayout {
    /// An item of `size` numbers that are all read.
    fn dense(size: usize) -> Self {
        let mut layout = Self::default();
        layout.push(size.min(WIDEST_ITEM), true);
        layout
    }

    /// `None` for an accessor without `<param>`s. A param without a name is skipped, unless none has one.
    fn from_params(accessor: Element) -> Option<Self> {
        let params = accessor.children_named("param").take(WIDEST_ITEM);
        let is_named =
            |param: Element| param.attribute("name").is_some_and(|name| !name.is_empty());
        let is_any_named = params.clone().any(is_named);

        let mut layout = Self::default();
        for param in params {
            let size = match param.attribute("type").unwrap_or_default() {
                "float4x4" => 16,
                "float4" => 4,
                "float3" => 3,
                "float2" => 2,
                _ => 1,
            };
            layout.push(size, is_named(param) || !is_any_named);
        }
        (layout.span > 0).then_some(layout)
    }

    /// Extends the item by `size` numbers.
    fn push(&mut self, size: usize, is_read: bool) {
        if is_read {
            let room = WIDEST_ITEM - self.width;
            for place in self.span..self.span + size.min(room) {
                self.picks[self.width] = place as u16;
                self.width += 1;
            }
        }
        self.span += size;
    }
}

/// An array as its `<accessor>` presents it. Where a count disagrees with the data, the data wins.
#[derive(Clone, Copy)]
pub struct ArrayAccessor<'a> {
    /// The array from the accessor's offset on.
    pub data: &'a [f64],
    stride: usize,
    /// The places of the numbers that are read within an item.
    picks: [u16; WIDEST_ITEM],
    /// How many numbers are read from each item.
    pub width: usize,
    /// How many items the data holds.
    pub len: usize,
    /// How many of those items belong to this source. It is less than `len` only in a shared array.
    pub written_len: usize,
    pub array: Option<Element<'a>>,
}

impl ArrayAccessor<'_> {
    /// An item's first `N` numbers; those that it lacks are zero.
    #[inline]
    pub fn get<const N: usize>(&self, index: u32) -> Option<[f64; N]> {
        let index = index as usize;
        if index >= self.len {
            return None;
        }

        let item = &self.data[index * self.stride..];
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
        let array_len = self.array.map_or(0, |array| array.floats().len());
        let offset = array_len - self.data.len();
        (offset + index as usize * self.stride) as u32
    }

    /// The numbers of all items, in a row.
    pub fn flattened(&self) -> Vec<f64> {
        let picks = &self.picks[..self.width];
        let numbers_of = |item: usize| {
            let start = item * self.stride;
            picks
                .iter()
                .map(move |&pick| self.data[start + usize::from(pick)])
        };
        (0..self.len).flat_map(numbers_of).collect()
    }
}
