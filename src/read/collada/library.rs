//! Follows references: ids, scoped sids, and the accessors of sources.

use foldhash::HashMap;

use super::documents::{Document, split_reference};
use super::tree::Element;
use crate::diagnostic::{Warnings, shortened};

/// The elements that share a key, in the file's order. Nearly always there is one.
struct Holders {
    first: u32,
    others: Vec<u32>,
}

/// Keyed by the attribute's value and the element's name, since ids repeat among kinds.
type Index<'a> = HashMap<(&'a str, &'a str), Holders>;

pub struct Library<'a> {
    pub documents: &'a [Document],
    ids: Vec<Index<'a>>,
    /// Under the element's name, and under `""` for any.
    sids: Vec<Index<'a>>,
}

fn enter<'a>(index: &mut Index<'a>, key: (&'a str, &'a str), number: u32) {
    index
        .entry(key)
        .and_modify(|holders| holders.others.push(number))
        .or_insert(Holders { first: number, others: Vec::new() });
}

fn first_within<'a>(index: &Index<'a>, scope: Element<'a>, key: (&'a str, &'a str)) -> Option<Element<'a>> {
    let holders = index.get(&key)?;
    let number = if holders.first >= scope.number {
        holders.first
    } else {
        *holders.others.get(holders.others.partition_point(|&number| number < scope.number))?
    };
    scope.numbers().contains(&number).then_some(Element { number, ..scope })
}

impl<'a> Library<'a> {
    pub fn new(documents: &'a [Document]) -> Self {
        let index_of = |document: &'a Document| {
            let (mut ids, mut sids) = (Index::default(), Index::default());
            for element in document.tree.root().descendants() {
                if let Some(id) = element.attribute("id") {
                    enter(&mut ids, (id, element.name()), element.number);
                }
                if let Some(sid) = element.attribute("sid") {
                    enter(&mut sids, (sid, element.name()), element.number);
                    enter(&mut sids, (sid, ""), element.number);
                }
            }
            (ids, sids)
        };
        let (ids, sids) = documents.iter().map(index_of).unzip();
        Self { documents, ids, sids }
    }

    pub fn document(&self, element: Element) -> &'a Document {
        &self.documents[element.tree.number]
    }

    /// The element of one of some kinds that a reference names: within `scope` if it is there, else anywhere.
    pub fn find(&self, scope: Element<'a>, url: &'a str, kinds: &[&'a str]) -> Option<Element<'a>> {
        let (file, id) = split_reference(url);
        let scope =
            if file.is_empty() { scope } else { self.documents[*self.document(scope).links.get(file)?].tree.root() };
        let ids = &self.ids[scope.tree.number];
        let within = |scope: Element<'a>| kinds.iter().find_map(|kind| first_within(ids, scope, (id, kind)));
        within(scope).or_else(|| within(scope.tree.root())).or_else(|| {
            let unescaped =
                percent_encoding::percent_decode_str(id).decode_utf8().ok().filter(|unescaped| unescaped != id)?;
            let ids: &Index = ids;
            kinds
                .iter()
                .find_map(|kind| ids.get(&(&unescaped[..], *kind)))
                .map(|holders| Element { number: holders.first, ..scope })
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
                format!("<{}> skipped: there is no <{}> named {}", from.name(), kinds[0], shortened(url, 200))
            });
            warnings.merge(own, &self.document(from).name);
        }
        found
    }

    /// The first element of a kind, or of any for `""`, that has a sid at or below `scope`.
    pub fn by_sid(&self, scope: Element<'a>, sid: &'a str, kind: &'a str) -> Option<Element<'a>> {
        first_within(&self.sids[scope.tree.number], scope, (sid, kind))
    }

    /// The array of a `<source>`, with the accessor that says how to read it.
    fn array_of(&self, source: Element<'a>) -> (Option<Element<'a>>, Option<Element<'a>>) {
        const ARRAYS: [&str; 5] = ["float_array", "int_array", "Name_array", "IDREF_array", "SIDREF_array"];
        let accessor = source.at(&["technique_common", "accessor"]);
        let (own, url) = (
            source.children().find(|child| ARRAYS.contains(&child.name())),
            accessor.and_then(|accessor| accessor.attribute("source")),
        );
        let is_own = own
            .and_then(|own| own.attribute("id"))
            .is_some_and(|id| url.and_then(|url| url.strip_prefix('#')) == Some(id));
        (url.filter(|_| !is_own).and_then(|url| self.find(source.parent(), url, &ARRAYS)).or(own), accessor)
    }

    /// The numbers of a `<source>`. Without an accessor, an item is `usual_width` numbers.
    pub fn numbers(&self, source: Element<'a>, usual_width: usize) -> Source<'a> {
        let (array, accessor) = self.array_of(source);
        let count = |attribute: &str| accessor.and_then(|accessor| accessor.count(attribute));
        let params = accessor.into_iter().flat_map(|accessor| accessor.children_named("param")).take(Source::WIDEST);
        let is_named = |param: &Element| param.attribute("name").is_some_and(|name| !name.is_empty());
        let is_any_named = params.clone().any(|param| is_named(&param));
        let (mut picks, mut width, mut span) = ([0; Source::WIDEST], 0, 0);
        let mut add = |size: usize, is_picked: bool| {
            for place in (span..span + size).filter(|_| is_picked).take(Source::WIDEST - width) {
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
            add(count("stride").filter(|&stride| stride > 0).unwrap_or(usual_width).min(Source::WIDEST), true);
        }
        let (offset, stride) =
            (count("offset").unwrap_or(0), count("stride").filter(|&stride| stride >= span).unwrap_or(span));
        let data = array.and_then(|array| array.floats().get(offset..)).unwrap_or_default();
        let len = data.len().checked_sub(usize::from(picks[width - 1]) + 1).map_or(0, |rest| rest / stride + 1);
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
    pub fn input_source(&self, holder: Element<'a>, semantic: &str, warnings: &mut Warnings) -> Option<Element<'a>> {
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
        let item = ((index as usize) < self.len).then(|| &self.data[index as usize * self.stride..])?;
        Some(std::array::from_fn(|n| if n < self.width { item[usize::from(self.picks[n])] } else { 0.0 }))
    }

    /// How many words of the array stand before an item.
    pub fn first_word(&self, index: u32) -> u32 {
        (self.array.map_or(0, |array| array.floats().len()) - self.data.len() + index as usize * self.stride) as u32
    }

    /// The numbers of all items, in a row.
    pub fn flattened(&self) -> Vec<f64> {
        (0..self.len)
            .flat_map(|item| {
                self.picks[..self.width].iter().map(move |&pick| self.data[item * self.stride + usize::from(pick)])
            })
            .collect()
    }
}
