//! Collects a glTF's lists and binary data, and packs them as a GLB.
//!
//! Entries become text at once, and what grows large moves to a temporary file. So memory does not grow with the model.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;
use tempfile::SpooledTempFile;

use crate::diagnostic::{Error, ErrorKind, Result};

const SPOOL_BYTES: usize = 1 << 20;
/// Of the file, and of each of its two chunks.
const HEADER_BYTES: u64 = 12 + 2 * 8;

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

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct BufferView {
    buffer: usize,
    byte_offset: u64,
    byte_length: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<u32>,
}

pub struct GltfBuilder {
    /// The output's, since the temporary folder may be small or be memory.
    folder: PathBuf,
    lists: BTreeMap<&'static str, List>,
    extensions: BTreeSet<&'static str>,
    binary: Spool,
}

impl GltfBuilder {
    pub fn new(output: &Path) -> Self {
        let folder = Path::new(".").join(output.parent().unwrap_or(Path::new("")));
        Self {
            binary: Spool::new(&folder),
            folder,
            lists: BTreeMap::new(),
            extensions: BTreeSet::new(),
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
                buffer: 0,
                byte_offset,
                byte_length,
                target,
            },
        )
    }

    pub fn write_glb(mut self, out: &mut dyn Write) -> Result<()> {
        self.add("buffers", json!({ "byteLength": self.binary.length }))?;
        for name in std::mem::take(&mut self.extensions) {
            self.add("extensionsUsed", name)?;
        }

        let asset = json!({ "version": "2.0", "generator": concat!("meshlens ", env!("CARGO_PKG_VERSION")) });
        let start = format!("{{\"asset\":{asset},\"scene\":0");
        let lists_length: u64 = self.lists.values().map(|list| list.text.length + 1).sum();
        let json_length = start.len() as u64 + lists_length + 1;
        let padded_length = json_length.next_multiple_of(4);

        let total = HEADER_BYTES + padded_length + self.binary.length;
        let total = u32::try_from(total)
            .map_err(|_| Error::new(ErrorKind::OverLimit, "a GLB holds at most 4 GB"))?;
        out.write_all([*b"glTF", 2_u32.to_le_bytes(), total.to_le_bytes()].as_flattened())?;

        out.write_all([(padded_length as u32).to_le_bytes(), *b"JSON"].as_flattened())?;
        out.write_all(start.as_bytes())?;
        for list in self.lists.into_values() {
            io::copy(&mut list.text.into_reader()?, out)?;
            out.write_all(b"]")?;
        }
        out.write_all(b"}")?;
        pad(out, json_length, b' ')?;

        out.write_all([(self.binary.length as u32).to_le_bytes(), *b"BIN\0"].as_flattened())?;
        io::copy(&mut self.binary.into_reader()?, out)?;
        Ok(())
    }
}

/// Fills what has `length` bytes up to a multiple of four.
fn pad(out: &mut dyn Write, length: u64, filler: u8) -> io::Result<()> {
    let missing = length.next_multiple_of(4) - length;
    out.write_all(&[filler; 3][..missing as usize])
}
