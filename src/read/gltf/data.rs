//! The GLB container, buffers, and accessors.

use std::borrow::Cow;

use super::schema::Root;
use crate::diagnostic::{Error, Result, fail, shortened};
use crate::limits::{self, Budget};
use crate::read::Load;
use crate::read::paths::data_uri;

/// The entry of a list that an index in the file names.
pub fn item<'a, T>(list: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    list.get(index).ok_or_else(|| {
        Error::new(format!(
            "{what} {index} is used, but there are {}",
            list.len()
        ))
    })
}

/// A GLB's JSON and binary chunk.
pub fn split_glb(bytes: &[u8]) -> Result<(&[u8], &[u8])> {
    fn chunk(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
        bytes
            .get(8..)?
            .split_at_checked(u32::from_le_bytes(*bytes.first_chunk()?) as usize)
    }
    if bytes.get(4) == Some(&1) {
        fail!("this is glTF 1, a format that meshlens does not read; it reads glTF 2");
    }
    let (json, rest) = bytes
        .get(12..)
        .and_then(chunk)
        .ok_or_else(|| Error::new("truncated GLB: the file ends inside its JSON"))?;
    // A cut binary chunk is reported by the first accessor that reaches beyond it.
    Ok((
        json,
        chunk(rest).map_or(rest.get(8..).unwrap_or_default(), |(binary, _)| binary),
    ))
}

pub struct Data<'a> {
    pub root: &'a Root,
    /// A buffer that cannot be had is an error only for what uses it.
    buffers: Vec<Result<Cow<'a, [u8]>>>,
    budget: &'a Budget,
}

impl<'a> Data<'a> {
    pub fn new(root: &'a Root, binary: &'a [u8], load: &Load<'a>) -> Result<Self> {
        let counted = std::cell::RefCell::new(foldhash::HashSet::default());
        let open = |uri: &str| {
            let found = load
                .files
                .find(uri.as_bytes(), &load.model, &load.model)
                .ok_or_else(|| {
                    Error::new(format!("its buffer {} was not found", shortened(uri, 300)))
                })?;
            // A buffer that is named again and again must not raise the limit again.
            if counted
                .borrow_mut()
                .insert(load.files.identity(&found.path))
            {
                load.budget.add_file(load.files.size(&found.path)?);
            }
            load.open(&found.path)?.read_all(load.budget)
        };
        limits::LINKED_FILES.check(
            root.buffers
                .iter()
                .filter(|buffer| {
                    buffer
                        .uri
                        .as_ref()
                        .is_some_and(|uri| !uri.starts_with("data:"))
                })
                .count(),
        )?;
        let read = |uri: &Option<String>| {
            uri.as_ref().map_or(Ok(Cow::Borrowed(binary)), |uri| {
                data_uri(uri).unwrap_or_else(|| open(uri)).map(Cow::Owned)
            })
        };
        Ok(Self {
            root,
            buffers: root
                .buffers
                .iter()
                .map(|buffer| read(&buffer.uri))
                .collect(),
            budget: load.budget,
        })
    }

    /// A buffer view's bytes, and its stride or 0.
    pub fn view(&self, index: usize) -> Result<(&[u8], usize)> {
        let view = item(&self.root.buffer_views, index, "buffer view")?;
        let buffer = item(&self.buffers, view.buffer, "buffer")?
            .as_ref()
            .map_err(Error::clone)?;
        let bytes = buffer
            .get(view.byte_offset..)
            .and_then(|rest| rest.get(..view.byte_length));
        Ok((
            bytes.ok_or_else(|| {
                Error::new(format!(
                    "buffer view {index} reaches beyond its buffer, which may be truncated"
                ))
            })?,
            view.byte_stride,
        ))
    }

    /// An accessor's items, each converted from its first `N` numbers. Those that it lacks are 1, as an alpha is.
    pub fn read<const N: usize, T: Clone>(
        &self,
        index: usize,
        convert: impl Fn([f64; N]) -> T,
    ) -> Result<Vec<T>> {
        let accessor = item(&self.root.accessors, index, "accessor")?;
        let width = self.width(index)?;
        limits::ELEMENTS.check(accessor.count)?;
        self.budget.charge(accessor.count, size_of::<T>())?;
        let layout = Layout {
            component: accessor.component_type,
            is_normalized: accessor.normalized,
            width,
        };
        let mut items = match accessor.buffer_view {
            Some(view) => layout
                .items(self.view(view)?, accessor.byte_offset, accessor.count)?
                .map(&convert)
                .collect(),
            None => vec![convert([0.0; N]); accessor.count],
        };
        if let Some(sparse) = &accessor.sparse {
            let places = Layout {
                component: sparse.indices.component_type,
                is_normalized: false,
                width: 1,
            };
            let places = places.items::<1>(
                self.view(sparse.indices.buffer_view)?,
                sparse.indices.byte_offset,
                sparse.count,
            )?;
            for ([place], values) in places.zip(layout.items(
                self.view(sparse.values.buffer_view)?,
                sparse.values.byte_offset,
                sparse.count,
            )?) {
                items
                    .get_mut(place as usize)
                    .into_iter()
                    .for_each(|item| *item = convert(values));
            }
        }
        Ok(items)
    }

    /// As `read`, for some items alone if `picks` names them. Those that are not there are zero.
    pub fn read_some<const N: usize, T: Clone>(
        &self,
        index: usize,
        picks: Option<&[u32]>,
        convert: impl Fn([f64; N]) -> T,
    ) -> Result<Vec<T>> {
        let Some(picks) = picks else {
            return self.read(index, convert);
        };
        let accessor = item(&self.root.accessors, index, "accessor")?;
        let Some(view) = accessor.buffer_view.filter(|_| accessor.sparse.is_none()) else {
            let all = self.read(index, &convert)?;
            return Ok(picks
                .iter()
                .map(|&pick| {
                    all.get(pick as usize)
                        .cloned()
                        .unwrap_or_else(|| convert([0.0; N]))
                })
                .collect());
        };
        self.budget.charge(picks.len(), size_of::<T>())?;
        let layout = Layout {
            component: accessor.component_type,
            is_normalized: accessor.normalized,
            width: self.width(index)?,
        };
        let item_at = layout.reader(self.view(view)?, accessor.byte_offset, accessor.count)?;
        Ok(picks
            .iter()
            .map(|&pick| {
                convert(if (pick as usize) < accessor.count {
                    item_at(pick as usize)
                } else {
                    [0.0; N]
                })
            })
            .collect())
    }

    /// The numbers in each item of an accessor.
    pub fn width(&self, index: usize) -> Result<usize> {
        Ok(
            match item(&self.root.accessors, index, "accessor")?
                .shape
                .as_str()
            {
                "SCALAR" => 1,
                "VEC2" => 2,
                "VEC3" => 3,
                "VEC4" => 4,
                "MAT4" => 16,
                other => fail!(
                    "accessor {index} has the type \"{}\", which does not fit its use",
                    shortened(other, 20)
                ),
            },
        )
    }
}

#[derive(Clone, Copy)]
struct Layout {
    component: u32,
    is_normalized: bool,
    width: usize,
}

impl Layout {
    fn items<const N: usize>(
        self,
        view: (&[u8], usize),
        offset: usize,
        count: usize,
    ) -> Result<impl Iterator<Item = [f64; N]>> {
        Ok((0..count).map(self.reader(view, offset, count)?))
    }

    /// Checks that `count` items are there, and returns what reads one of them by its number.
    fn reader<const N: usize>(
        self,
        (bytes, stride): (&[u8], usize),
        offset: usize,
        count: usize,
    ) -> Result<impl Fn(usize) -> [f64; N]> {
        let (size, largest) = match self.component {
            5120 => (1, 127.0),
            5121 => (1, 255.0),
            5122 => (2, 32767.0),
            5123 => (2, 65535.0),
            5125 | 5126 => (4, 1.0),
            other => fail!("{other} is not a component type of glTF"),
        };
        let stride = stride.max(size * self.width);
        let needed = count.checked_sub(1).map_or(Some(0), |last| {
            last.checked_mul(stride)?.checked_add(size * self.width)
        });
        let bytes = needed
            .and_then(|needed| bytes.get(offset..)?.get(..needed))
            .ok_or_else(|| Error::new("an accessor reaches beyond its buffer view"))?;
        let number = move |bytes: &[u8]| {
            let value: f64 = match self.component {
                5120 => (bytes[0] as i8).into(),
                5121 => bytes[0].into(),
                5122 => i16::from_le_bytes([bytes[0], bytes[1]]).into(),
                5123 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
                5125 => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
                _ => return f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
            };
            if self.is_normalized {
                (value / largest).max(-1.0)
            } else {
                value
            }
        };
        Ok(move |item: usize| {
            std::array::from_fn(|n| {
                if n < self.width {
                    number(&bytes[item * stride + n * size..])
                } else {
                    1.0
                }
            })
        })
    }
}
