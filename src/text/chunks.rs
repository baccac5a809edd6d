//! Reads a text in chunks, scans them on every core, and hands over the results in the text's order.
//!
//! Files are read, not mapped: a mapped file that an exporter truncates would kill the process.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::{Condvar, Mutex, PoisonError};

use super::number::PADDING;
use super::{is_line_end, is_space};
use crate::diagnostic::Result;
use crate::job::lock;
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

/// Cuts after the last line that is not continued by a backslash.
pub fn after_line(text: &[u8]) -> Option<usize> {
    // A CR at the very end may yet be followed by its LF.
    let mut rest = text.strip_suffix(b"\r").unwrap_or(text);
    while let Some(end) = memchr::memrchr2(b'\n', b'\r', rest) {
        let line_end = end - usize::from(rest[..=end].ends_with(b"\r\n"));
        rest = &rest[..line_end];

        let last_visible = rest
            .iter()
            .rfind(|&&byte| !is_space(byte) || is_line_end(byte));
        if last_visible != Some(&b'\\') {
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
    /// What was read beyond the last cut. The next chunk starts with it.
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

        let written = self.read_to_cut(buffer)?;
        let mut end = written;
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

    /// Fills `buffer` until the text ends or can be cut, and returns the length of the chunk.
    fn read_to_cut(&mut self, buffer: &mut Vec<u8>) -> Result<usize> {
        let mut filled = self.carried.len();
        let end = loop {
            // Doubling keeps the search for the end of a very long line linear.
            let step = self.chunk_bytes.max(filled);
            let room = limits::LINE_BYTES.most as usize + 1 - filled;
            let wanted = filled + step.min(room);
            buffer.resize(buffer.len().max(wanted + 1 + PADDING), 0);
            buffer[..self.carried.len()].copy_from_slice(&self.carried);

            while filled < wanted && !self.is_done {
                let count = self.source.read(&mut buffer[filled..wanted])?;
                filled += count;
                self.is_done = count == 0;
            }

            if self.is_done {
                break filled;
            }
            if let Some(end) = (self.cut)(&buffer[..filled]) {
                break end;
            }
            limits::LINE_BYTES.check(filled)?;
        };

        self.carried.clear();
        self.carried.extend(&buffer[end..filled]);
        Ok(end)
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
    let pipeline = ScanPipeline {
        source: Mutex::new(NumberedChunker { chunker, count: 0 }),
        commit: Mutex::new(commit),
        queue: Mutex::new(Queue {
            ready: BTreeMap::new(),
            next: 0,
            spare: vec![first],
            outcome: Ok(()),
        }),
        turn_passed: Condvar::new(),
        most_ready: READY_CHUNKS_PER_THREAD * threads,
    };
    rayon::in_place_scope(|scope| {
        for _ in 1..threads {
            scope.spawn(|_| pipeline.work(&scan));
        }
        pipeline.work(&scan);
    });

    let queue = pipeline.queue.into_inner();
    queue.unwrap_or_else(PoisonError::into_inner).outcome
}

/// Reading pauses while more scanned chunks than this for each thread wait to be committed.
const READY_CHUNKS_PER_THREAD: usize = 4;

struct NumberedChunker<R> {
    chunker: Chunker<R>,
    /// The number of the next chunk.
    count: usize,
}

/// What the threads of [`scan_in_parallel`] share.
struct ScanPipeline<R, S, C> {
    source: Mutex<NumberedChunker<R>>,
    commit: Mutex<C>,
    queue: Mutex<Queue<S>>,
    turn_passed: Condvar,
    most_ready: usize,
}

impl<R: Read, S: Default, C: FnMut(&Text, &mut S) -> Result<()>> ScanPipeline<R, S, C> {
    /// Reads, scans and commits chunks until the text ends or one of them fails.
    fn work(&self, scan: &impl Fn(&Text, &mut S)) {
        while let Some(mut slot) = self.wait_for_slot() {
            let Some((number, text)) = self.read_next(&mut slot.buffer) else {
                return;
            };

            let scanned = match text {
                Ok(text) => {
                    scan(&text, &mut slot.scratch);
                    slot.end = text.end;
                    slot.written = text.written;
                    Ok(slot)
                }
                Err(error) => Err(error),
            };
            self.hand_in(number, scanned);
        }
    }

    /// Waits until the queue has room for another chunk. `None` once a chunk has failed.
    fn wait_for_slot(&self) -> Option<Slot<S>> {
        let has_no_room =
            |queue: &mut Queue<S>| queue.ready.len() > self.most_ready && queue.outcome.is_ok();
        let mut queue = self
            .turn_passed
            .wait_while(lock(&self.queue), has_no_room)
            .unwrap_or_else(PoisonError::into_inner);

        if queue.outcome.is_err() {
            return None;
        }
        Some(queue.spare.pop().unwrap_or_default())
    }

    /// The next chunk with its number, or `None` at the end of the text. Nothing is read after an error.
    fn read_next<'a>(&self, buffer: &'a mut Vec<u8>) -> Option<(usize, Result<Text<'a>>)> {
        let mut source = lock(&self.source);
        let number = source.count;
        source.count += 1;

        let text = source.chunker.next(buffer);
        source.chunker.is_done |= text.is_err();
        Some((number, text.transpose()?))
    }

    /// Queues a chunk. Whoever finds the next chunk ready commits it, so no thread waits for another's turn.
    fn hand_in(&self, number: usize, scanned: Result<Slot<S>>) {
        let mut queue = lock(&self.queue);
        queue.ready.insert(number, scanned);

        while queue.outcome.is_ok() {
            let next = queue.next;
            let Some(scanned) = queue.ready.remove(&next) else {
                return;
            };

            // Other threads may hand in their chunks while this one is committed.
            drop(queue);
            let committed = scanned.and_then(|slot| self.commit_slot(slot));

            queue = lock(&self.queue);
            match committed {
                Ok(slot) => queue.spare.push(slot),
                Err(error) => queue.outcome = Err(error),
            }
            queue.next += 1;
            self.turn_passed.notify_all();
        }
    }

    /// Gives the slot back, to be used again.
    fn commit_slot(&self, mut slot: Slot<S>) -> Result<Slot<S>> {
        let text = Text {
            padded: &slot.buffer[..slot.end + PADDING],
            end: slot.end,
            written: slot.written,
        };
        lock(&self.commit)(&text, &mut slot.scratch)?;
        Ok(slot)
    }
}
