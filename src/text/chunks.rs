//! Reads a text in chunks, scans them on every core, and hands over the results in the text's order.
//!
//! Files are read, not mapped: a mapped file that an exporter truncates would kill the process.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::number::PADDING;
use super::{is_line_end, is_space};
use crate::diagnostic::Result;
use crate::limits;

/// Small enough to stay in a core's cache with what is scanned from it.
pub const CHUNK_BYTES: usize = 256 << 10;

/// A piece of text that ends in a line end, followed by [`PADDING`].
pub struct Text<'a> {
    pub padded: &'a [u8],
    pub end: usize,
    /// The length without the line end that is added where the text has none.
    pub written: usize,
}

/// Given text, the length of a start of it that can be scanned by itself.
pub type Cut = fn(&[u8]) -> Option<usize>;

/// Cuts after a line that does not go on after a backslash.
pub fn after_line(text: &[u8]) -> Option<usize> {
    // A CR at the very end may yet be followed by its LF.
    let mut rest = text.strip_suffix(b"\r").unwrap_or(text);
    while let Some(end) = memchr::memrchr2(b'\n', b'\r', rest) {
        let line_end = end - usize::from(rest[..=end].ends_with(b"\r\n"));
        rest = &rest[..line_end];
        if rest
            .iter()
            .rfind(|&&byte| !is_space(byte) || is_line_end(byte))
            != Some(&b'\\')
        {
            return Some(end + 1);
        }
    }
    None
}

/// Yields the chunks of a text one by one.
pub struct Chunker<R> {
    source: R,
    cut: Cut,
    chunk_bytes: usize,
    carried: Vec<u8>,
    is_done: bool,
}

impl<R: Read> Chunker<R> {
    pub fn new(source: R, cut: Cut, chunk_bytes: usize) -> Self {
        Self {
            source,
            cut,
            chunk_bytes,
            carried: Vec::new(),
            is_done: false,
        }
    }

    pub fn next<'a>(&mut self, buffer: &'a mut Vec<u8>) -> Result<Option<Text<'a>>> {
        if self.is_done {
            return Ok(None);
        }
        let mut filled = self.carried.len();
        let mut end = loop {
            // Doubling keeps the search for the end of a very long line linear.
            let wanted = filled
                + self
                    .chunk_bytes
                    .max(filled)
                    .min(limits::LINE_BYTES.most as usize + 1 - filled);
            buffer.resize(buffer.len().max(wanted + 1 + PADDING), 0);
            buffer[..self.carried.len()].copy_from_slice(&self.carried);
            while filled < wanted && !self.is_done {
                let count = self.source.read(&mut buffer[filled..wanted])?;
                (filled, self.is_done) = (filled + count, count == 0);
            }
            match if self.is_done {
                Some(filled)
            } else {
                (self.cut)(&buffer[..filled])
            } {
                Some(end) => break end,
                None => limits::LINE_BYTES.check(filled)?,
            }
        };
        self.carried.clear();
        self.carried.extend(&buffer[end..filled]);
        let written = end;
        if end > 0 && !is_line_end(buffer[end - 1]) {
            buffer[end] = b'\n';
            end += 1;
        }
        buffer[end..end + PADDING].fill(0);
        Ok(Some(Text {
            padded: &buffer[..end + PADDING],
            end,
            written,
        }))
    }
}

/// A chunk with what is scanned from it. Both are used again for later chunks.
#[derive(Default)]
struct Slot<S> {
    buffer: Vec<u8>,
    end: usize,
    written: usize,
    scratch: S,
}

struct Queue<S> {
    /// Scanned chunks that wait for their turn, by number.
    ready: BTreeMap<usize, Result<Slot<S>>>,
    next: usize,
    spare: Vec<Slot<S>>,
    outcome: Result<()>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `scan` on each chunk and `commit` on each result, the latter one at a time and in order.
///
/// A scratch value is used again for later chunks, so `scan` must clear it.
pub fn scan_in_parallel<S: Default + Send>(
    mut chunker: Chunker<impl Read + Send>,
    scan: impl Fn(&Text, &mut S) + Sync,
    mut commit: impl FnMut(&Text, &mut S) -> Result<()> + Send,
) -> Result<()> {
    // The first chunk goes alone, so that a small file starts no thread.
    let mut first = Slot::default();
    if let Some(text) = chunker.next(&mut first.buffer)? {
        scan(&text, &mut first.scratch);
        commit(&text, &mut first.scratch)?;
    }
    if chunker.is_done {
        return Ok(());
    }
    let threads = rayon::current_num_threads();
    let (source, commit, turn_passed) =
        (Mutex::new((chunker, 0)), Mutex::new(commit), Condvar::new());
    let queue = Mutex::new(Queue {
        ready: BTreeMap::new(),
        next: 0,
        spare: vec![first],
        outcome: Ok(()),
    });
    let work = || {
        loop {
            let has_no_room =
                |queue: &mut Queue<S>| queue.ready.len() > 4 * threads && queue.outcome.is_ok();
            let mut waiting = turn_passed
                .wait_while(lock(&queue), has_no_room)
                .unwrap_or_else(PoisonError::into_inner);
            if waiting.outcome.is_err() {
                return;
            }
            let mut slot = waiting.spare.pop().unwrap_or_default();
            drop(waiting);
            let (number, text) = {
                let (chunker, count) = &mut *lock(&source);
                let text = chunker.next(&mut slot.buffer);
                chunker.is_done |= text.is_err();
                *count += 1;
                (*count - 1, text)
            };
            let Some(text) = text.transpose() else { return };
            let lengths = text
                .inspect(|text| scan(text, &mut slot.scratch))
                .map(|text| (text.end, text.written));
            let scanned = lengths.map(|(end, written)| Slot {
                end,
                written,
                ..slot
            });
            // Whoever finds the next chunk ready commits it, so no thread waits for another's turn.
            let mut guard = lock(&queue);
            guard.ready.insert(number, scanned);
            while let (next, Ok(())) = (guard.next, &guard.outcome)
                && let Some(scanned) = guard.ready.remove(&next)
            {
                drop(guard);
                let committed = scanned.and_then(|mut slot| {
                    let text = Text {
                        padded: &slot.buffer[..slot.end + PADDING],
                        end: slot.end,
                        written: slot.written,
                    };
                    lock(&commit)(&text, &mut slot.scratch).map(|()| slot)
                });
                guard = lock(&queue);
                guard.outcome = committed.map(|slot| guard.spare.push(slot));
                guard.next += 1;
                turn_passed.notify_all();
            }
        }
    };
    rayon::in_place_scope(|scope| {
        (1..threads).for_each(|_| scope.spawn(|_| work()));
        work();
    });
    queue
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
        .outcome
}
