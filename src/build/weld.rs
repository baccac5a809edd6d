//! Merges vertices with equal values. Equal means equal numbers, so -0 is 0; vertices keep their order.

use std::hash::BuildHasher;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use crate::job::{self, PARALLEL_GRAIN};
use crate::scene::Geometry;

/// Differs from run to run, so that no file can be built to collide. Results do not depend on it.
static SEED: LazyLock<[u64; 2]> =
    LazyLock::new(|| [0, 1].map(|n| std::hash::RandomState::new().hash_one(n)));

#[inline]
fn mix(seed: [u64; 2], [a, b, c, d]: [u32; 4]) -> u64 {
    let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
    let product = u128::from(pair(a, b) ^ seed[0]) * u128::from(pair(c, d) ^ seed[1]);
    product as u64 ^ (product >> 64) as u64
}

/// Adding zero turns -0.0 into 0.0, so that mirrored halves weld along their seam.
#[inline]
fn bits(value: f32) -> u32 {
    (value + 0.0).to_bits()
}

#[inline]
fn mix_vector(seed: [u64; 2], [x, y, z]: [f32; 3], extra: u32) -> u64 {
    mix(seed, [bits(x), bits(y), bits(z), extra])
}

/// Gives the geometry indices, and leaves one of each set of equal vertices.
pub fn weld(geometry: &mut Geometry) {
    let Geometry {
        positions,
        normals,
        texcoords,
        colors,
        points,
        ..
    } = &*geometry;
    let seed = *SEED;
    let hash = |vertex: usize| {
        let mut hash = mix_vector(
            seed,
            positions[vertex],
            colors
                .get(vertex)
                .map_or(0, |color| u32::from_le_bytes(*color)),
        );
        if let Some(normal) = normals.get(vertex) {
            hash = mix_vector([hash, seed[1]], *normal, 0);
        }
        if !(texcoords.is_empty() && points.is_empty()) {
            let [u, v] = texcoords.get(vertex).copied().unwrap_or_default();
            hash = mix(
                [hash, seed[1]],
                [
                    bits(u),
                    bits(v),
                    points.get(vertex).copied().unwrap_or_default(),
                    0,
                ],
            );
        }
        hash
    };
    let equal = |a: usize, b: usize| {
        positions[a] == positions[b]
            && normals.get(a) == normals.get(b)
            && texcoords.get(a) == texcoords.get(b)
            && colors.get(a) == colors.get(b)
            && points.get(a) == points.get(b)
    };
    let first = first_equal(positions.len(), hash, equal);
    keep(geometry, first);
}

/// For each position, the first that is equal to it and has the same tag. With no tags, positions alone decide.
pub fn first_at_same_position(positions: &[[f32; 3]], tags: &[u32]) -> Vec<u32> {
    let seed = *SEED;
    let hash = |vertex: usize| {
        mix_vector(
            seed,
            positions[vertex],
            tags.get(vertex).copied().unwrap_or_default(),
        )
    };
    first_equal(positions.len(), hash, |a, b| {
        positions[a] == positions[b] && tags.get(a) == tags.get(b)
    })
}

/// Removes the vertices that no corner uses.
pub fn drop_unused(geometry: &mut Geometry) {
    let Some(indices) = &geometry.indices else {
        return;
    };
    let mut first = vec![DROPPED; geometry.positions.len()];
    indices
        .iter()
        .for_each(|&vertex| first[vertex as usize] = vertex);
    keep(geometry, first);
}

const DROPPED: u32 = u32::MAX;

/// Keeps the vertices that are their own `first`, and points the indices at them.
fn keep(geometry: &mut Geometry, mut first: Vec<u32>) {
    fn compact<T: Copy>(values: &mut Vec<T>, first: &[u32]) {
        let mut kept = 0;
        for vertex in 0..values.len() {
            values[kept] = values[vertex];
            kept += usize::from(first[vertex] as usize == vertex);
        }
        values.truncate(kept);
        values.shrink_to_fit();
    }
    if first
        .iter()
        .zip(0..)
        .fold(true, |all, (&first, vertex)| all & (first == vertex))
    {
        geometry.indices.get_or_insert(first);
        return;
    }
    let Geometry {
        positions,
        normals,
        texcoords,
        colors,
        points,
        indices,
    } = geometry;
    let mut compact_most = || {
        compact(positions, &first);
        compact(colors, &first);
        compact(points, &first);
    };
    let mut compact_rest = || {
        compact(normals, &first);
        compact(texcoords, &first);
    };
    if first.len() < PARALLEL_GRAIN {
        compact_most();
        compact_rest();
    } else {
        rayon::join(compact_most, compact_rest);
    }
    let mut kept = 0;
    for vertex in 0..first.len() {
        let is_kept = first[vertex] as usize == vertex;
        first[vertex] = if is_kept {
            kept
        } else {
            first
                .get(first[vertex] as usize)
                .copied()
                .unwrap_or(DROPPED)
        };
        kept += u32::from(is_kept);
    }
    let renumber = |block: &mut [u32]| {
        block
            .iter_mut()
            .for_each(|index| *index = first[*index as usize])
    };
    match indices {
        Some(indices) if indices.len() < PARALLEL_GRAIN => renumber(indices),
        Some(indices) => indices.par_chunks_mut(PARALLEL_GRAIN).for_each(renumber),
        None => *indices = Some(first),
    }
}

/// For each of `count` items, the first that is equal to it.
///
/// Many items are divided among threads by their hash, each with an open-addressed table of its own.
fn first_equal(
    count: usize,
    hash: impl Fn(usize) -> u64 + Sync,
    equal: impl Fn(usize, usize) -> bool + Sync,
) -> Vec<u32> {
    // Taking the top half of a product spreads what one round of `mix` leaves in a pattern.
    let hashes = job::collect(count, |item| {
        (hash(item).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
    });
    let first_slot = |table: &[u32], item: u32| {
        ((u64::from(hashes[item as usize]) * table.len() as u64) >> 32) as usize
    };
    let find = |table: &mut [u32], item: u32| {
        let (hash, mut slot) = (hashes[item as usize], first_slot(table, item));
        loop {
            let Some(other) = table[slot].checked_sub(1) else {
                table[slot] = item + 1;
                return item;
            };
            if hashes[other as usize] == hash && equal(other as usize, item as usize) {
                return other;
            }
            slot = if slot + 1 == table.len() { 0 } else { slot + 1 };
        }
    };
    if count < PARALLEL_GRAIN {
        // A sparse table costs little while it fits the cache, and saves mispredicted probes.
        let mut table = vec![0; 8 * count];
        return (0..count as u32)
            .map(|item| find(&mut table, item))
            .collect();
    }
    let first: Vec<AtomicU32> = job::collect(count, |item| AtomicU32::new(item as u32));
    let shares = rayon::current_num_threads().next_power_of_two().min(16) as u32;
    (0..shares).into_par_iter().for_each(|share| {
        let is_ours = |hash: &u32| hash & (shares - 1) == share;
        let ours = hashes.iter().filter(|hash| is_ours(hash)).count();
        // Written, not just reserved: a page that is first read and then written faults twice.
        let mut table = Vec::with_capacity(3 * ours + 1);
        table.resize(3 * ours + 1, std::hint::black_box(0));
        let mut batch = [0; 1024];
        for (block, start) in hashes.chunks(batch.len()).zip((0..).step_by(batch.len())) {
            // Sorted out without a branch, which would be mispredicted half the time.
            let mut size = 0;
            for (hash, item) in block.iter().zip(start..) {
                batch[size] = item;
                size += usize::from(is_ours(hash));
            }
            // These loads overlap, and bring into the cache what the probes would wait for one by one.
            let occupant = |item: u32| table[first_slot(&table, item)].saturating_sub(1) as usize;
            std::hint::black_box(
                batch[..size]
                    .iter()
                    .fold(0, |all, &item| all ^ hashes[occupant(item)]),
            );
            for &item in &batch[..size] {
                let found = find(&mut table, item);
                if found != item {
                    first[item as usize].store(found, Relaxed);
                }
            }
        }
    });
    first.into_iter().map(AtomicU32::into_inner).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn assert_welds(positions: Vec<[f32; 3]>) {
        let distinct: std::collections::HashSet<_> =
            positions.iter().map(|p| p.map(bits)).collect();
        let mut geometry = Geometry {
            positions: positions.clone(),
            ..Geometry::default()
        };
        weld(&mut geometry);
        assert_eq!(geometry.positions.len(), distinct.len());
        assert_eq!(
            geometry
                .gather(geometry.indices.as_ref().unwrap())
                .positions,
            positions
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]
        #[test]
        fn corners_keep_their_values(positions in prop::collection::vec(prop::array::uniform3(prop::sample::select(&[0.0f32, -0.0, 1.0, 2.5][..])), 0..80)) {
            assert_welds(positions);
        }
    }

    #[test]
    fn many_vertices_weld_across_threads() {
        assert_welds(
            (0..200_000u32)
                .map(|n| [(n % 301) as f32, (n % 211) as f32, 0.0])
                .collect(),
        );
    }
}
