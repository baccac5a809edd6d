//! Progress and cancelling for long work, which is otherwise a plain blocking function.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use crate::diagnostic::{Result, fail};

/// Below this many items, handing a loop to other threads costs more than it saves.
pub const PARALLEL_GRAIN: usize = 1 << 15;

/// A clone is a handle to the same job.
#[derive(Clone, Debug, Default)]
pub struct Job(Arc<Counters>);

#[derive(Debug, Default)]
struct Counters {
    is_cancelled: AtomicBool,
    done: AtomicU64,
    total: AtomicU64,
}

impl Job {
    /// Announces work, in any unit that `advance` then uses too.
    pub fn expect(&self, amount: u64) {
        self.0.total.fetch_add(amount, Relaxed);
    }

    /// Counts work as done, and fails once the job is cancelled.
    pub fn advance(&self, amount: u64) -> Result<()> {
        self.0.done.fetch_add(amount, Relaxed);
        self.check()
    }

    pub fn check(&self) -> Result<()> {
        if self.0.is_cancelled.load(Relaxed) {
            fail!(Cancelled, "cancelled");
        }
        Ok(())
    }

    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Relaxed);
    }

    /// Forgets the progress so far, for work that begins anew in another way.
    pub fn restart(&self) {
        self.0.done.store(0, Relaxed);
        self.0.total.store(0, Relaxed);
    }

    pub fn fraction(&self) -> f32 {
        let done = self.0.done.load(Relaxed);
        let total = self.0.total.load(Relaxed).max(1);
        (done as f32 / total as f32).min(1.0)
    }

    /// A reader whose bytes count as progress, and which fails once the job is cancelled.
    pub fn watch<R: Read>(&self, source: R) -> Watched<'_, R> {
        Watched { source, job: self }
    }
}

pub struct Watched<'a, R> {
    source: R,
    job: &'a Job,
}

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.job.advance(count as u64).map_err(io::Error::other)?;
        Ok(count)
    }
}

impl<R: Seek> Seek for Watched<'_, R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.source.seek(to)
    }
}

/// Locks a mutex even if its last holder panicked, since that panic is reported by itself.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `(0..count).map(item)`, on every core when there are many.
pub fn collect<T: Send>(count: usize, item: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    if count < 2 * PARALLEL_GRAIN {
        return (0..count).map(item).collect();
    }

    (0..count)
        .into_par_iter()
        .with_min_len(PARALLEL_GRAIN)
        .map(item)
        .collect()
}

/// Folds fixed blocks of `0..count` on every core. The results come in order, so a sum of them is the same for any
/// number of threads.
pub fn fold_blocks<T: Send>(
    count: usize,
    block: impl Fn(Range<usize>) -> T + Sync,
    start: T,
    join: impl Fn(T, T) -> T,
) -> T {
    if count <= PARALLEL_GRAIN {
        return join(start, block(0..count));
    }

    let results: Vec<T> = (0..count.div_ceil(PARALLEL_GRAIN))
        .into_par_iter()
        .map(|number| number * PARALLEL_GRAIN)
        .map(|first| block(first..count.min(first + PARALLEL_GRAIN)))
        .collect();

    results.into_iter().fold(start, join)
}

/// How many of `0..count` pass a test, found on every core.
pub fn count(count: usize, passes: impl Fn(usize) -> bool + Sync) -> usize {
    let of_block = |block: Range<usize>| block.filter(|&item| passes(item)).count();
    fold_blocks(count, of_block, 0, |a, b| a + b)
}

/// Makes `count` results on every core, and hands them to `take` in order. Only a few are held at a time.
pub fn in_order<T: Send>(
    count: usize,
    make: impl Fn(usize) -> Result<T> + Sync,
    mut take: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    const RESULTS_PER_THREAD: usize = 4;

    if count == 1 {
        return take(make(0)?);
    }

    let wave = RESULTS_PER_THREAD * rayon::current_num_threads();
    let mut take_all =
        |results: Vec<Result<T>>| results.into_iter().try_for_each(|result| take(result?));

    // Each wave is made while the one before is taken.
    let mut ready = Vec::new();
    for first in (0..count).step_by(wave) {
        let numbers = first..count.min(first + wave);
        let mut next = Vec::new();
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| next = numbers.into_par_iter().with_max_len(1).map(&make).collect());
            take_all(ready)
        })?;
        ready = next;
    }
    take_all(ready)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(50))]
        #[test]
        fn results_come_in_order_up_to_the_first_error(count in 0..200_usize, failing in 0..300_usize) {
            let make = |number| if number == failing { fail!(Internal, "no") } else { Ok(number) };
            let mut taken = Vec::new();

            let outcome = in_order(count, make, |number| {
                taken.push(number);
                Ok(())
            });

            prop_assert_eq!(outcome.is_err(), failing < count);
            prop_assert_eq!(taken, Vec::from_iter(0..count.min(failing)));
        }
    }
}
