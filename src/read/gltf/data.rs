//! The GLB container, and accessors.

use super::buffers::Buffers;

use crate::diagnostic::{Result, fail, shortened};
use crate::gltf::codes::{component, glb};
use crate::gltf::schema::{Root, Sparse};
use crate::job;
use crate::limits::{self, Budget};

/// The entry of a list that an index in the file names.
pub fn item<'a, T>(list: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    let Some(item) = list.get(index) else {
        fail!(
            Malformed,
            "{what} {index} is used, but there are {}",
            list.len()
        );
    };
    Ok(item)
}

/// A GLB's JSON and binary chunk.
pub fn split_glb(bytes: &[u8]) -> Result<(&[u8], &[u8])> {
    if bytes.get(glb::VERSION_OFFSET) == Some(&1) {
        fail!(
            Unsupported,
            "this is glTF 1, a format that meshlens does not read; it reads glTF 2"
        );
    }
    let Some((json, rest)) = bytes.get(glb::HEADER_BYTES..).and_then(split_chunk) else {
        fail!(Malformed, "truncated GLB: the file ends inside its JSON");
    };

    // A chunk of another type is to be passed over.
    let chunk_type = rest.get(size_of::<u32>()..).unwrap_or_default();
    if !chunk_type.starts_with(glb::BINARY_CHUNK) {
        return Ok((json, &[]));
    }

    let binary = match split_chunk(rest) {
        Some((binary, _)) => binary,
        // A cut binary chunk is reported by the first accessor that reaches beyond it.
        None => rest.get(glb::CHUNK_HEADER_BYTES..).unwrap_or_default(),
    };
    Ok((json, binary))
}

/// The content of the first chunk, and what follows it.
fn split_chunk(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let length = u32::from_le_bytes(*bytes.first_chunk()?);
    let content = bytes.get(glb::CHUNK_HEADER_BYTES..)?;
    content.split_at_checked(length as usize)
}

/// A file's JSON with its buffers.
pub struct Data<'a> {
    pub root: &'a Root,
    buffers: Buffers<'a>,
    budget: &'a Budget,
}

impl<'a> Data<'a> {
    pub fn new(root: &'a Root, buffers: Buffers<'a>, budget: &'a Budget) -> Self {
        Self {
            root,
            buffers,
            budget,
        }
    }

    /// A buffer view's bytes, and its stride or 0.
    pub fn view(&self, index: usize) -> Result<(&[u8], usize)> {
        let view = item(&self.root.buffer_views, index, "buffer view")?;
        let bytes = self.buffers.view(index, view)?;
        Ok((bytes, view.byte_stride.unwrap_or(0)))
    }

    /// An accessor's items, each converted from its first `N` numbers. A missing number is 1, which suits an alpha.
    pub fn read<const N: usize, T: Clone + Send>(
        &self,
        index: usize,
        convert: impl Fn([f64; N]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let accessor = item(&self.root.accessors, index, "accessor")?;
        let layout = self.layout(index)?;
        limits::ELEMENTS.check(accessor.count)?;
        self.budget.charge(accessor.count, size_of::<T>())?;

        let mut items = match accessor.buffer_view {
            Some(view) => {
                let item_at =
                    self.item_reader(layout, view, accessor.byte_offset, accessor.count)?;
                job::collect(accessor.count, |item| convert(item_at(item)))
            }
            None => vec![convert([0.0; N]); accessor.count],
        };

        if let Some(sparse) = &accessor.sparse {
            self.apply_sparse(sparse, layout, &mut items, convert)?;
        }
        Ok(items)
    }

    /// Overwrites the items that a sparse accessor lists.
    fn apply_sparse<const N: usize, T>(
        &self,
        Sparse {
            count,
            indices,
            values,
        }: &Sparse,
        layout: ItemLayout,
        items: &mut [T],
        convert: impl Fn([f64; N]) -> T,
    ) -> Result<()> {
        let index_layout = ItemLayout {
            component: indices.component_type,
            is_normalized: false,
            width: 1,
        };
        let index_at = self.item_reader(
            index_layout,
            indices.buffer_view,
            indices.byte_offset,
            *count,
        )?;
        let value_at = self.item_reader(layout, values.buffer_view, values.byte_offset, *count)?;

        for number in 0..*count {
            let [index] = index_at(number);
            if let Some(item) = items.get_mut(index as usize) {
                *item = convert(value_at(number));
            }
        }
        Ok(())
    }

    /// As `read`, but only for the items in `picks`, if that is given. A pick that is out of range reads as zeros.
    pub fn read_some<const N: usize, T: Clone + Send>(
        &self,
        index: usize,
        picks: Option<&[u32]>,
        convert: impl Fn([f64; N]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let Some(picks) = picks else {
            return self.read(index, convert);
        };
        let picks = picks.iter().map(|&pick| pick as usize);
        let accessor = item(&self.root.accessors, index, "accessor")?;

        // Only a plain accessor can be read at random; any other is read whole.
        let (Some(view), None) = (accessor.buffer_view, &accessor.sparse) else {
            let all = self.read(index, &convert)?;
            let picked = picks.map(|pick| match all.get(pick) {
                Some(item) => item.clone(),
                None => convert([0.0; N]),
            });
            return Ok(picked.collect());
        };

        self.budget.charge(picks.len(), size_of::<T>())?;
        let layout = self.layout(index)?;
        let item_at = self.item_reader(layout, view, accessor.byte_offset, accessor.count)?;
        let picked = picks.map(|pick| {
            if pick < accessor.count {
                item_at(pick)
            } else {
                [0.0; N]
            }
        });
        Ok(picked.map(convert).collect())
    }

    /// How many numbers each item of an accessor has.
    pub fn width(&self, index: usize) -> Result<usize> {
        let accessor = item(&self.root.accessors, index, "accessor")?;
        Ok(match accessor.shape.as_str() {
            "SCALAR" => 1,
            "VEC2" => 2,
            "VEC3" => 3,
            "VEC4" => 4,
            "MAT4" => 16,
            other => fail!(
                Malformed,
                "accessor {index} has the type \"{}\", which does not fit its use",
                shortened(other, 20)
            ),
        })
    }

    fn layout(&self, index: usize) -> Result<ItemLayout> {
        let accessor = item(&self.root.accessors, index, "accessor")?;
        Ok(ItemLayout {
            component: accessor.component_type,
            is_normalized: accessor.normalized,
            width: self.width(index)?,
        })
    }

    /// Checks that a buffer view holds `count` items from `offset` on, and returns a function that reads one by number.
    fn item_reader<const N: usize>(
        &self,
        layout: ItemLayout,
        view: usize,
        offset: usize,
        count: usize,
    ) -> Result<impl Fn(usize) -> [f64; N]> {
        let (bytes, stride) = self.view(view)?;
        let (component_bytes, largest) = match layout.component {
            component::BYTE => (1, f64::from(i8::MAX)),
            component::UNSIGNED_BYTE => (1, f64::from(u8::MAX)),
            component::SHORT => (2, f64::from(i16::MAX)),
            component::UNSIGNED_SHORT => (2, f64::from(u16::MAX)),
            component::UNSIGNED_INT | component::FLOAT => (4, 1.0),
            other => fail!(Malformed, "{other} is not a component type of glTF"),
        };

        let item_bytes = component_bytes * layout.width;
        let stride = stride.max(item_bytes);
        let length = bytes_spanned(count, stride, item_bytes);
        let Some(bytes) = length.and_then(|length| subslice(bytes, offset, length)) else {
            fail!(NotFound, "an accessor reaches beyond its buffer view");
        };

        Ok(move |item: usize| {
            std::array::from_fn(|n| {
                if n < layout.width {
                    layout.decode(&bytes[item * stride + n * component_bytes..], largest)
                } else {
                    1.0
                }
            })
        })
    }
}

pub fn subslice(bytes: &[u8], offset: usize, length: usize) -> Option<&[u8]> {
    bytes.get(offset..)?.get(..length)
}

/// The distance from the start of the first item to the end of the last, or `None` if that overflows.
fn bytes_spanned(count: usize, stride: usize, item_bytes: usize) -> Option<usize> {
    match count {
        0 => Some(0),
        _ => (count - 1).checked_mul(stride)?.checked_add(item_bytes),
    }
}

/// How each item of an accessor is stored.
#[derive(Clone, Copy)]
struct ItemLayout {
    component: u32,
    is_normalized: bool,
    width: usize,
}

impl ItemLayout {
    /// Reads the component at the start of `bytes`. If integers are normalised, `largest` stands for 1.
    #[inline]
    fn decode(self, bytes: &[u8], largest: f64) -> f64 {
        let two = || [bytes[0], bytes[1]];
        let four = || [bytes[0], bytes[1], bytes[2], bytes[3]];
        let integer: f64 = match self.component {
            component::BYTE => (bytes[0] as i8).into(),
            component::UNSIGNED_BYTE => bytes[0].into(),
            component::SHORT => i16::from_le_bytes(two()).into(),
            component::UNSIGNED_SHORT => u16::from_le_bytes(two()).into(),
            component::UNSIGNED_INT => u32::from_le_bytes(four()).into(),
            _ => return f32::from_le_bytes(four()).into(),
        };

        if self.is_normalized {
            (integer / largest).max(-1.0)
        } else {
            integer
        }
    }
}
