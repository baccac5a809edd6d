//! Finds, for each item of a list, the first that is equal to it.
//!
//! Many items are first sorted into buckets by their hash. Each bucket then needs a table that fits the cache, and
//! threads take buckets side by side.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use crate::job::{self, PARALLEL_GRAIN};

/// A sparse table costs little while it fits the cache, and saves mispredicted probes.
const SLOTS_PER_ITEM: usize = 4;
const ITEMS_PER_BUCKET: usize = 4096;
/// With more, a block would give each bucket less than a cache line.
const MOST_BUCKETS: usize = 2048;

/// An item's number with its hash. In a table the number counts from 1, so that zeros are an empty slot.
#[derive(Clone, Copy, Default)]
struct Entry {
    hash: u32,
    item: u32,
}

pub fn first_equal(
    count: usize,
    hash: impl Fn(usize) -> u64 + Sync,
    equal: impl Fn(usize, usize) -> bool + Sync,
) -> Vec<u32> {
    // Fibonacci hashing spreads the patterns that a quick hash leaves.
    const FIBONACCI_FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;

    let entry_of = |item: usize| Entry {
        hash: (hash(item).wrapping_mul(FIBONACCI_FACTOR) >> 32) as u32,
        item: item as u32,
    };

    if count < PARALLEL_GRAIN {
        let mut table = vec![Entry::default(); SLOTS_PER_ITEM * count];
        let entries: Vec<Entry> = (0..count).map(entry_of).collect();
        let first = entries
            .iter()
            .map(|&entry| find_or_insert(&mut table, entry, &equal));
        return first.collect();
    }

    let buckets = Buckets::new(count, entry_of);
    let first: Vec<AtomicU32> = job::collect(count, |item| AtomicU32::new(item as u32));
    let search = |table: &mut Vec<Entry>, bucket: usize| {
        let size: usize = buckets.entries(bucket).map(<[Entry]>::len).sum();
        table.clear();
        table.resize(SLOTS_PER_ITEM * size, Entry::default());

        for &entry in buckets.entries(bucket).flatten() {
            let found = find_or_insert(table, entry, &equal);
            if found != entry.item {
                first[entry.item as usize].store(found, Relaxed);
            }
        }
    };
    (0..buckets.count)
        .into_par_iter()
        .for_each_init(Vec::new, search);

    first.into_iter().map(AtomicU32::into_inner).collect()
}

/// Blocks of consecutive items, each sorted by bucket.
struct Buckets {
    count: usize,
    blocks: Vec<Block>,
}

struct Block {
    entries: Vec<Entry>,
    /// Where each bucket starts among the entries, and where the last ends.
    starts: Vec<u32>,
}

impl Buckets {
    fn new(items: usize, entry_of: impl Fn(usize) -> Entry + Sync) -> Self {
        let count = (items / ITEMS_PER_BUCKET)
            .next_power_of_two()
            .min(MOST_BUCKETS);

        let sort_block = |unsorted: &mut Vec<Entry>, first: usize| {
            unsorted.clear();
            unsorted.extend((first..items.min(first + PARALLEL_GRAIN)).map(&entry_of));
            Block::sorted(unsorted, count)
        };
        let firsts = (0..items).into_par_iter().step_by(PARALLEL_GRAIN);
        let blocks = firsts.map_init(Vec::new, sort_block).collect();

        Self { count, blocks }
    }

    /// The entries of one bucket, in the order of their items.
    fn entries(&self, bucket: usize) -> impl Iterator<Item = &[Entry]> {
        self.blocks.iter().map(move |block| {
            &block.entries[block.starts[bucket] as usize..block.starts[bucket + 1] as usize]
        })
    }
}

impl Block {
    /// A counting sort by the low bits of the hash. Tables go by the high ones.
    fn sorted(unsorted: &[Entry], buckets: usize) -> Self {
        let bucket_of = |entry: &Entry| entry.hash as usize & (buckets - 1);

        let mut starts = vec![0_u32; buckets + 1];
        for entry in unsorted {
            starts[bucket_of(entry) + 1] += 1;
        }
        for bucket in 0..buckets {
            starts[bucket + 1] += starts[bucket];
        }

        let mut entries = vec![Entry::default(); unsorted.len()];
        let mut next = starts.clone();
        for entry in unsorted {
            let place = &mut next[bucket_of(entry)];
            entries[*place as usize] = *entry;
            *place += 1;
        }
        Self { entries, starts }
    }
}

/// Returns the item in an open-addressed table that is equal to this one, which is inserted if there is none.
#[inline]
fn find_or_insert(table: &mut [Entry], entry: Entry, equal: &impl Fn(usize, usize) -> bool) -> u32 {
    let mut slot = ((u64::from(entry.hash) * table.len() as u64) >> 32) as usize;
    loop {
        let held = table[slot];
        let Some(other) = held.item.checked_sub(1) else {
            table[slot] = Entry {
                item: entry.item + 1,
                ..entry
            };
            return entry.item;
        };
        if held.hash == entry.hash && equal(other as usize, entry.item as usize) {
            return other;
        }
        slot = if slot + 1 == table.len() { 0 } else { slot + 1 };
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(12))]
        #[test]
        fn each_item_finds_its_first(count in 0..3 * PARALLEL_GRAIN, period in 1..50_000_usize) {
            // Neighbours share a hash, so that only `equal` tells them apart.
            let first = first_equal(count, |item| (item % period / 2) as u64, |a, b| a % period == b % period);

            prop_assert!(first.into_iter().eq((0..count).map(|item| (item % period) as u32)));
        }
    }
}
