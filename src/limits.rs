//! Caps on input. docs/limits.md states them for users.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::diagnostic::{Result, fail, thousands};
use crate::job::{Job, lock};
use crate::memory::{self, MEGABYTE, Share};

/// One cap on a count, with the words for a refusal.
#[derive(Clone, Copy)]
pub struct Limit {
    pub most: u64,
    what: &'static str,
}

impl Limit {
    pub fn check(self, count: usize) -> Result<()> {
        if count as u64 > self.most {
            fail!(
                OverLimit,
                "over the limit of {} {}",
                thousands(self.most),
                self.what
            );
        }
        Ok(())
    }
}

pub const DEPTH: Limit = Limit {
    most: 1000,
    what: "levels of nesting",
};
pub const INSTANCES: Limit = Limit {
    most: 2_000_000,
    what: "nodes and instances after expansion",
};
pub const PLACED_CORNERS: Limit = Limit {
    most: 30_000_000_000,
    what: "corners over all instances",
};
pub const POLYGON_CORNERS: Limit = Limit {
    most: 1_000_000,
    what: "corners in one polygon",
};
pub const IMAGE_PIXELS: Limit = Limit {
    most: 16_384 * 16_384,
    what: "pixels in one image",
};
pub const LINKED_FILES: Limit = Limit {
    most: 1000,
    what: "model files and material libraries that one model links",
};
pub const LINE_BYTES: Limit = Limit {
    most: 64 * MEGABYTE,
    what: "bytes in one line, tag or number",
};
/// Leaves the top bit of a 32-bit index free.
pub const ELEMENTS: Limit = Limit {
    most: 2_000_000_000,
    what: "vertices or corners in one list",
};

/// Lower than [`DEPTH`], since these trees are walked by recursion.
pub const ROBOT_DEPTH: Limit = Limit {
    most: 100,
    what: "levels of nesting in a robot description",
};

pub const ROBOT_INCLUDES: Limit = Limit {
    most: 20_000,
    what: "includes in one robot description",
};

pub const XACRO_DEPTH: Limit = Limit {
    most: 400,
    what: "levels of recursion in xacro's macros, includes and expressions",
};

pub const XACRO_BYTES: Limit = Limit {
    most: 256 * MEGABYTE,
    what: "bytes that xacro expands to",
};

pub const XACRO_TOKENS: Limit = Limit {
    most: 2000,
    what: "names, numbers and signs in one expression",
};

/// How much an archive of `packed_bytes` may expand to, over all that is read from it.
pub fn unpacked_bytes(packed_bytes: u64) -> Limit {
    Limit {
        most: packed_bytes.saturating_mul(100).max(256 * MEGABYTE),
        what: "bytes unpacked from this archive",
    }
}

/// What a load may take however small its file is.
const BASE_BUDGET: u64 = 1024 * MEGABYTE;
const BUDGET_PER_FILE_BYTE: u64 = 8;
/// A budget takes its share of the process's allowance in steps, so that most charges need no lock.
const SHARE_STEP: u64 = 8 * MEGABYTE;
/// No single amount counts for more, so that sums cannot overflow.
const LARGEST_AMOUNT: u64 = 1 << 48;

/// The memory that one load may ask for. Readers charge it before they allocate.
#[derive(Debug)]
pub struct Budget {
    chosen: Option<u64>,
    file_bytes: AtomicU64,
    used: AtomicU64,
    is_spent: AtomicBool,
    share: Mutex<Share<'static>>,
    job: Job,
}

impl Budget {
    pub fn new(chosen_megabytes: Option<u64>, file_bytes: u64, job: &Job) -> Self {
        Self {
            chosen: chosen_megabytes.map(|chosen| chosen.saturating_mul(MEGABYTE)),
            file_bytes: file_bytes.into(),
            used: 0.into(),
            is_spent: false.into(),
            share: Mutex::new(memory::allowance().empty_share()),
            job: job.clone(),
        }
    }

    /// Counts a file that holds the model's data towards its size.
    pub fn add_file(&self, bytes: u64) {
        self.file_bytes
            .fetch_add(bytes.min(LARGEST_AMOUNT), Relaxed);
    }

    /// The default grows with the file, so that a small file cannot take much and a large scan still opens.
    pub fn most(&self) -> u64 {
        let for_files = self
            .file_bytes
            .load(Relaxed)
            .saturating_mul(BUDGET_PER_FILE_BYTE);
        let default = BASE_BUDGET.saturating_add(for_files);
        self.chosen
            .unwrap_or(default.min(memory::allowance().bytes))
    }

    pub fn charge(&self, count: usize, bytes_each: usize) -> Result<()> {
        let bytes = (count as u64).saturating_mul(bytes_each as u64);
        self.take(bytes.min(LARGEST_AMOUNT))
            .inspect_err(|_| self.is_spent.store(true, Relaxed))
    }

    fn take(&self, bytes: u64) -> Result<()> {
        let before = self.used.fetch_add(bytes, Relaxed);
        let after = before.saturating_add(bytes);
        if after > self.most() {
            return self.refuse();
        }

        if after / SHARE_STEP > before / SHARE_STEP {
            // The user may choose a limit beyond the allowance; the load then has all of it.
            let share = after.min(memory::allowance().bytes);
            lock(&self.share).grow_to(share, &self.job)?;
        }
        Ok(())
    }

    /// Makes room in a list that grows as the file is read, as much as it needs if the rest is like the start.
    ///
    /// Doubling would copy the whole list once more, on one thread. Room that is never written takes no memory.
    #[inline]
    pub fn reserve<T>(&self, list: &mut Vec<T>, more: usize) {
        const MOST_GROWTH: f32 = 8.0;
        const MARGIN: f32 = 1.1;

        let needed = list.len() + more;
        if needed > list.capacity() && needed * size_of::<T>() > MEGABYTE as usize {
            let growth = (MARGIN / self.job.fraction()).clamp(2.0, MOST_GROWTH);
            let wanted = (needed as f32 * growth) as usize;

            // Without this room the list grows as usual.
            if wanted * size_of::<T>() <= self.left() {
                _ = list.try_reserve_exact(wanted - list.len());
            }
        }
    }

    /// Fails as a charge beyond the limit does.
    pub fn refuse<T>(&self) -> Result<T> {
        self.is_spent.store(true, Relaxed);
        fail!(
            OverLimit,
            "over the memory limit of {} MB; --max-memory raises it",
            thousands(self.most() / MEGABYTE)
        );
    }

    /// What may still be charged.
    pub fn left(&self) -> usize {
        let left = self.most().saturating_sub(self.used.load(Relaxed));
        left.min(LARGEST_AMOUNT) as usize
    }

    /// Whether a charge has been refused: an error that no reader may turn into a warning.
    pub fn is_spent(&self) -> bool {
        self.is_spent.load(Relaxed)
    }
}
