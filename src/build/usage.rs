//! Notes which items of a list are used, from any number of threads.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::job;

pub struct Usage(Vec<AtomicBool>);

impl Usage {
    pub fn new(count: usize) -> Self {
        Self(job::collect(count, |_| AtomicBool::new(false)))
    }

    /// An index beyond the list is ignored.
    #[inline]
    pub fn mark(&self, index: u32) {
        if let Some(is_used) = self.0.get(index as usize) {
            is_used.store(true, Relaxed);
        }
    }

    /// Marks `index(n)` for each `n` below `count`, on every core.
    pub fn mark_each(&self, count: usize, index: impl Fn(usize) -> u32 + Sync) {
        let mark_block = |block: Range<usize>| block.for_each(|n| self.mark(index(n)));
        job::fold_blocks(count, mark_block, (), |(), ()| ());
    }

    #[inline]
    pub fn is_used(&self, index: usize) -> bool {
        self.0[index].load(Relaxed)
    }

    pub fn unused(&self) -> impl Iterator<Item = u32> + Clone {
        (0..self.0.len() as u32).filter(|&index| !self.is_used(index as usize))
    }

    pub fn unused_count(&self) -> usize {
        job::count(self.0.len(), |index| !self.is_used(index))
    }
}
