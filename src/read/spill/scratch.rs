//! Temporary files, for numbers that do not fit in memory.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};

use bytemuck::Pod;

use crate::diagnostic::{Error, ErrorKind, Result};

const PAGE_ITEMS: usize = 256;
const WRITE_BUFFER_BYTES: usize = 128 << 10;

/// A nameless temporary file. Its errors name the folder, so that a full one is not blamed on the model.
pub struct ScratchFile(File);

impl ScratchFile {
    pub fn buffered() -> Result<BufWriter<Self>> {
        let file = tempfile::tempfile().map_err(blame_folder)?;
        Ok(BufWriter::with_capacity(WRITE_BUFFER_BYTES, Self(file)))
    }
}

fn blame_folder(cause: io::Error) -> io::Error {
    let message =
        format!("temporary files cannot be kept here: {cause}; TMPDIR chooses another folder");
    let error = Error::new(ErrorKind::Io, message).in_file(std::env::temp_dir().display());
    io::Error::other(error)
}

impl Write for ScratchFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).map_err(blame_folder)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().map_err(blame_folder)
    }
}

impl Read for ScratchFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(blame_folder)
    }
}

impl Seek for ScratchFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to).map_err(blame_folder)
    }
}

/// An array in a temporary file, read through a cache of fixed size.
pub struct Paged<T> {
    file: BufWriter<ScratchFile>,
    pub len: usize,
    /// The page that each slot of the cache holds, from 1.
    pages: Vec<usize>,
    cache: Vec<T>,
}

impl<T: Pod> Paged<T> {
    pub fn new() -> Result<Self> {
        Ok(Self {
            file: ScratchFile::buffered()?,
            len: 0,
            pages: Vec::new(),
            cache: Vec::new(),
        })
    }

    pub fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    pub fn extend(&mut self, items: impl IntoIterator<Item = T>) -> Result<()> {
        for item in items {
            self.file.write_all(bytemuck::bytes_of(&item))?;
            self.len += 1;
        }
        Ok(())
    }

    /// Starts afresh, with a cache for a share of the pages.
    pub fn set_cache(&mut self, share: f64) -> Result<()> {
        self.file.flush()?;
        self.pages = vec![0; (self.len as f64 * share) as usize / PAGE_ITEMS + 1];
        self.cache = bytemuck::zeroed_vec(self.pages.len() * PAGE_ITEMS);
        Ok(())
    }

    pub fn free_cache(&mut self) {
        self.pages = Vec::new();
        self.cache = Vec::new();
    }

    /// For an index that counts from 1. A cache must have been set.
    #[inline]
    pub fn get(&mut self, index: u32) -> Result<Option<T>> {
        let Some(at) = (index as usize).checked_sub(1).filter(|&at| at < self.len) else {
            return Ok(None);
        };

        // Most arrays fit the cache, and are spared the division.
        let page = at / PAGE_ITEMS;
        let slot = if page < self.pages.len() {
            page
        } else {
            page % self.pages.len()
        };
        if self.pages[slot] != page + 1 {
            self.read_page(page, slot)?;
        }

        Ok(Some(self.cache[slot * PAGE_ITEMS + at % PAGE_ITEMS]))
    }

    fn read_page(&mut self, page: usize, slot: usize) -> Result<()> {
        let first = page * PAGE_ITEMS;
        let count = PAGE_ITEMS.min(self.len - first);
        let items = &mut self.cache[slot * PAGE_ITEMS..][..count];

        let file = self.file.get_mut();
        file.seek(SeekFrom::Start((first * size_of::<T>()) as u64))?;
        file.read_exact(bytemuck::cast_slice_mut(items))?;

        self.pages[slot] = page + 1;
        Ok(())
    }
}
