//! Reads a file by offset, so that threads can share it.

use std::fs::File;
use std::io;

use rayon::prelude::*;

use crate::diagnostic::{Result, fail};
use crate::job::Job;

const BLOCK_BYTES: usize = 2 << 20;

/// Fills `buffer` from an offset on, or as much of it as the file has. Returns that part.
pub fn read_at<'a>(file: &File, offset: u64, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
    #[cfg(unix)]
    let read = std::os::unix::fs::FileExt::read_at;
    #[cfg(windows)]
    let read = std::os::windows::fs::FileExt::seek_read;

    let mut filled = 0;
    while filled < buffer.len() {
        match read(file, &mut buffer[filled..], offset + filled as u64)? {
            0 => break,
            count => filled += count,
        }
    }
    Ok(&buffer[..filled])
}

/// The first `size` bytes of a file, read on every core. They count as the job's progress.
pub fn read_whole(file: &File, size: usize, job: &Job) -> Result<Vec<u8>> {
    let mut bytes = vec![0; size];
    let read_block = |(number, block): (usize, &mut [u8])| {
        let wanted = block.len();
        if read_at(file, (number * BLOCK_BYTES) as u64, block)?.len() < wanted {
            fail!(Io, "the file was cut while it was read");
        }
        job.advance(wanted as u64)
    };

    bytes
        .par_chunks_mut(BLOCK_BYTES)
        .enumerate()
        .try_for_each(read_block)?;
    Ok(bytes)
}
