//! Caps on input. docs/limits.md states them for users.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::diagnostic::{Result, fail, thousands};

const MEGABYTE: u64 = 1 << 20;

/// One cap on a count, with the words for a refusal.
#[derive(Clone, Copy)]
pub struct Limit {
    pub most: u64,
    what: &'static str,
}

impl Limit {
    pub fn check(self, count: usize) -> Result<()> {
        if count as u64 > self.most {
            fail!("over the limit of {} {}", thousands(self.most), self.what);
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
    most: 3_000_000_000,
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

/// How much an archive of `packed_bytes` may expand to, over all that is read from it.
pub fn unpacked_bytes(packed_bytes: u64) -> Limit {
    Limit {
        most: packed_bytes.saturating_mul(100).max(256 * MEGABYTE),
        what: "bytes unpacked from this archive",
    }
}

/// The memory that one load may ask for. Readers charge it before they allocate.
#[derive(Debug)]
pub struct Budget {
    chosen: Option<u64>,
    available: u64,
    file_bytes: AtomicU64,
    used: AtomicU64,
}

impl Budget {
    pub fn new(chosen_megabytes: Option<u64>, file_bytes: u64) -> Self {
        let chosen = chosen_megabytes.map(|chosen| chosen.saturating_mul(MEGABYTE));
        Self {
            chosen,
            available: crate::memory::available(),
            file_bytes: file_bytes.into(),
            used: 0.into(),
        }
    }

    /// Counts a file that holds the model's data towards its size.
    pub fn add_file(&self, bytes: u64) {
        self.file_bytes
            .fetch_add(bytes.min(1 << 48), Ordering::Relaxed);
    }

    /// The default grows with the file, so that a small file cannot take much and a large scan still opens.
    fn most(&self) -> u64 {
        let default = (1024 * MEGABYTE)
            .saturating_add(self.file_bytes.load(Ordering::Relaxed).saturating_mul(8));
        self.chosen.unwrap_or(default.min(self.available))
    }

    pub fn charge(&self, count: usize, bytes_each: usize) -> Result<()> {
        let bytes = (count as u64)
            .saturating_mul(bytes_each as u64)
            .min(1 << 48);
        if self.used.fetch_add(bytes, Ordering::Relaxed) + bytes > self.most() {
            fail!(
                "over the memory limit of {} MB; --max-memory raises it",
                thousands(self.most() / MEGABYTE)
            );
        }
        Ok(())
    }

    /// Whether a charge has been refused: an error that no reader may turn into a warning.
    pub fn is_spent(&self) -> bool {
        self.used.load(Ordering::Relaxed) > self.most()
    }
}
