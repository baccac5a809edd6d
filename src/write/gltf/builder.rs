//! Collects a glTF's lists and binary data, and writes them as a GLB or as two files.
//!
//! Entries become text at once, and what grows large moves to a temporary file. So memory does not grow with the model.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::SpooledTempFile;

use crate::diagnostic::{Error, ErrorKind, Result};
use crate::gltf::codes::{component, glb};
use crate::gltf::schema::{self, Accessor, BufferView};

const SPOOL_BYTES: usize = 1 << 20;
/// Of the file, and of each of its two chunks.
const HEADER_BYTES: u64 = (glb::HEADER_BYTES + 2 * glb::CHUNK_HEADER_BYTES) as u64;

/// A later export knows the files of an earlier one by this.
pub const GENERATOR: &str = "meshlens";

/// A kind of number that an accessor holds.
pub trait Component: bytemuck::Pod {
    const CODE: u32;
}

impl Component for f32 {
    const CODE: u32 = component::FLOAT;
}

impl Component for u16 {
    const CODE: u32 = component::UNSIGNED_SHORT;
}

impl Component for u32 {
    const CODE: u32 = component::UNSIGNED_INT;
}

/// Bytes in memory, or in a nameless file once they are many.
struct Spool {
    file: BufWriter<SpooledTempFile>,
    length: u64,
}

impl Spool {
    fn new(folder: &Path) -> Self {
        Self {
            file: BufWriter::new(tempfile::spooled_tempfile_in(SPOOL_BYTES, folder)),
            length: 0,
        }
    }

    fn into_reader(self) -> io::Result<impl Read> {
        let mut file = self.file.into_inner()?;
        file.rewind()?;
        Ok(file)
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write_all(bytes)?;
        self.length += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// A top-level list as JSON, from the comma before its name to its last entry.
struct List {
    text: Spool,
    count: usize,
}

pub struct GltfBuilder {
    /// The output's, since the temporary folder may be small or be memory.
    folder: PathBuf,
    lists: BTreeMap<&'static str, List>,
    extensions: BTreeSet<&'static str>,
    binary: Spool,
    pub lights: Vec<schema::Light>,
}

impl GltfBuilder {
    pub fn new(output: &Path) -> Self {
        let folder = Path::new(".").join(output.parent().unwrap_or(Path::new("")));
        Self {
            binary: Spool::new(&folder),
            folder,
            lists: BTreeMap::new(),
            extensions: BTreeSet::new(),
            lights: Vec::new(),
        }
    }

    /// Returns the entry's index.
    pub fn add(&mut self, name: &'static str, entry: impl Serialize) -> Result<usize> {
        let list = self.lists.entry(name).or_insert_with(|| List {
            text: Spool::new(&self.folder),
            count: 0,
        });

        match list.count {
            0 => write!(list.text, ",\"{name}\":[")?,
            _ => list.text.write_all(b",")?,
        }
        serde_json::to_writer(&mut list.text, &entry).map_err(Error::of(ErrorKind::Io))?;

        list.count += 1;
        Ok(list.count - 1)
    }

    pub fn uses_extension(&mut self, name: &'static str) {
        self.extensions.insert(name);
    }

    /// Adds a buffer view of these items, and returns its index.
    pub fn add_view<T: bytemuck::Pod>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        target: Option<u32>,
    ) -> Result<usize> {
        let byte_offset = self.binary.length;
        for item in items {
            self.binary.write_all(bytemuck::bytes_of(&item))?;
        }

        let byte_length = self.binary.length - byte_offset;
        pad(&mut self.binary, byte_length, 0)?;
        self.add(
            "bufferViews",
            BufferView {
                byte_offset: byte_offset as usize,
                byte_length: byte_length as usize,
                target,
                ..BufferView::default()
            },
        )
    }

    /// Adds an accessor of these items. `details` has all but their place, type and count.
    pub fn add_accessor<T: Component, const N: usize>(
        &mut self,
        items: impl Iterator<Item = [T; N]>,
        target: Option<u32>,
        details: Accessor,
    ) -> Result<usize> {
        let mut count = 0;
        let view = self.add_view(items.inspect(|_| count += 1).flatten(), target)?;

        let shape = match N {
            1 => "SCALAR".to_owned(),
            16 => "MAT4".to_owned(),
            _ => format!("VEC{N}"),
        };
        self.add(
            "accessors",
            Accessor {
                buffer_view: Some(view),
                component_type: T::CODE,
                count,
                shape,
                ..details
            },
        )
    }

    /// As [`Self::add_accessor`], with the bounds that positions and times must state.
    pub fn add_bounded<const N: usize>(
        &mut self,
        items: impl Iterator<Item = [f32; N]> + Clone,
        target: Option<u32>,
    ) -> Result<usize> {
        let bound = |pick: fn(f32, f32) -> f32| {
            let extreme = items
                .clone()
                .reduce(|a, b| std::array::from_fn(|n| pick(a[n], b[n])));
            schema::Bound(extreme.into_iter().flatten().map(f64::from).collect())
        };

        let details = Accessor {
            min: bound(f32::min),
            max: bound(f32::max),
            ..Accessor::default()
        };
        self.add_accessor(items, target, details)
    }

    /// Ends the document. `uri` names the file of its binary data, unless that goes into a GLB.
    pub fn finish(mut self, uri: Option<String>, copyright: &str) -> Result<Document> {
        self.add(
            "buffers",
            schema::Buffer {
                uri,
                byte_length: self.binary.length as usize,
            },
        )?;

        let root = schema::Root {
            asset: schema::Asset {
                version: "2.0".to_owned(),
                generator: format!("{GENERATOR} {}", env!("CARGO_PKG_VERSION")),
                copyright: copyright.to_owned(),
            },
            scene: Some(0),
            extensions_used: self.extensions.into_iter().map(str::to_owned).collect(),
            extensions: schema::RootExtensions {
                lights: schema::Lights {
                    lights: self.lights,
                },
            },
            ..schema::Root::default()
        };

        // The lists go in before the closing brace.
        let mut start = serde_json::to_vec(&root).map_err(Error::of(ErrorKind::Internal))?;
        start.pop();

        let mut json_length = start.len() as u64 + 1;
        let mut json: Box<dyn Read> = Box::new(io::Cursor::new(start));
        for list in self.lists.into_values() {
            json_length += list.text.length + 1;
            json = Box::new(json.chain(list.text.into_reader()?).chain(&b"]"[..]));
        }

        Ok(Document {
            json: Box::new(json.chain(&b"}"[..])),
            json_length,
            binary_length: self.binary.length,
            binary: Box::new(self.binary.into_reader()?),
        })
    }
}

pub struct Document {
    pub json: Box<dyn Read>,
    pub binary: Box<dyn Read>,
    json_length: u64,
    binary_length: u64,
}

impl Document {
    pub fn write_glb(mut self, out: &mut dyn Write) -> Result<()> {
        let padded_length = self.json_length.next_multiple_of(4);
        let total = u32::try_from(HEADER_BYTES + padded_length + self.binary_length);
        let total = total.map_err(|_| {
            Error::new(
                ErrorKind::OverLimit,
                "a GLB holds at most 4 GB; a .gltf can hold more",
            )
        })?;

        out.write_all([*b"glTF", 2_u32.to_le_bytes(), total.to_le_bytes()].as_flattened())?;

        out.write_all([(padded_length as u32).to_le_bytes(), *b"JSON"].as_flattened())?;
        io::copy(&mut self.json, out)?;
        pad(out, self.json_length, b' ')?;

        out.write_all([(self.binary_length as u32).to_le_bytes(), *b"BIN\0"].as_flattened())?;
        io::copy(&mut self.binary, out)?;
        Ok(())
    }
}

/// Fills what has `length` bytes up to a multiple of four.
fn pad(out: &mut dyn Write, length: u64, filler: u8) -> io::Result<()> {
    let missing = length.next_multiple_of(4) - length;
    out.write_all(&[filler; 3][..missing as usize])
}
