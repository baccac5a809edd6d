//! Merges vertices with equal values. Equal means equal numbers, so -0 is 0; vertices keep their order.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use rayon::prelude::*;

use super::Usage;
use super::duplicates::first_equal;
use crate::job::{self, PARALLEL_GRAIN};
use crate::scene::Geometry;

/// Differs from run to run, so that no file can be built to collide. Results do not depend on it.
static SEED: LazyLock<[u64; 2]> =
    LazyLock::new(|| [0, 1].map(|n| std::hash::RandomState::new().hash_one(n)));

/// Stands for the first equal vertex of one that is to be removed with no other in its place.
const DROPPED: u32 = u32::MAX;

/// Hashes four words with one folded multiplication.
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
        let color = colors.get(vertex).copied().map_or(0, u32::from_le_bytes);
        let mut hash = mix_vector(seed, positions[vertex], color);
        if let Some(normal) = normals.get(vertex) {
            hash = mix_vector([hash, seed[1]], *normal, 0);
        }
        if !(texcoords.is_empty() && points.is_empty()) {
            let [u, v] = texcoords.get(vertex).copied().unwrap_or_default();
            let point = points.get(vertex).copied().unwrap_or_default();
            hash = mix([hash, seed[1]], [bits(u), bits(v), point, 0]);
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

    // Each layout pays only for what it has. Small shapes mostly have the first.
    let has_rare = !(geometry.tangents.is_empty() && geometry.further_texcoords.is_empty());
    let has_only_normals =
        texcoords.is_empty() && colors.is_empty() && points.is_empty() && !has_rare;

    let first = if has_only_normals && normals.len() == positions.len() {
        let hash = |vertex: usize| {
            mix_vector(
                [mix_vector(seed, positions[vertex], 0), seed[1]],
                normals[vertex],
                0,
            )
        };
        first_equal(positions.len(), hash, equal)
    } else if has_only_normals && normals.is_empty() {
        first_at_same_position(positions, &[])
    } else if !has_rare {
        first_equal(positions.len(), hash, equal)
    } else {
        let hash_all = |vertex: usize| {
            let words = rare_words(geometry, vertex);
            words.fold(hash(vertex), |hash, word| {
                mix([hash, seed[1]], [word, 0, 0, 0])
            })
        };
        let all_equal =
            |a: usize, b: usize| equal(a, b) && rare_words(geometry, a).eq(rare_words(geometry, b));
        first_equal(positions.len(), hash_all, all_equal)
    };
    keep(geometry, first);
}

/// The bits of a vertex's tangent and further texcoords.
fn rare_words(geometry: &Geometry, vertex: usize) -> impl Iterator<Item = u32> {
    let tangent = geometry.tangents.get(vertex).into_iter().flatten();
    let texcoords = geometry
        .further_texcoords
        .iter()
        .filter_map(move |set| set.get(vertex));
    tangent.chain(texcoords.flatten()).map(|&value| bits(value))
}

/// For each position, the first that is equal to it and has the same tag. With no tags, positions alone decide.
pub fn first_at_same_position(positions: &[[f32; 3]], tags: &[u32]) -> Vec<u32> {
    let seed = *SEED;
    let hash = |vertex: usize| {
        let tag = tags.get(vertex).copied().unwrap_or_default();
        mix_vector(seed, positions[vertex], tag)
    };
    let equal = |a: usize, b: usize| positions[a] == positions[b] && tags.get(a) == tags.get(b);
    first_equal(positions.len(), hash, equal)
}

/// Removes the vertices that no corner uses.
pub fn drop_unused(geometry: &mut Geometry) {
    let Some(indices) = &geometry.indices else {
        return;
    };

    let usage = Usage::new(geometry.positions.len());
    usage.mark_each(indices.len(), |corner| indices[corner]);

    let first = job::collect(geometry.positions.len(), |vertex| {
        if usage.is_used(vertex) {
            vertex as u32
        } else {
            DROPPED
        }
    });
    keep(geometry, first);
}

/// Keeps the vertices that are their own `first`, and points the indices at them.
fn keep(geometry: &mut Geometry, first: Vec<u32>) {
    let keeps_all = job::count(first.len(), |vertex| first[vertex] != vertex as u32) == 0;
    if keeps_all {
        geometry.indices.get_or_insert(first);
        return;
    }

    compact_attributes(geometry, &first);

    let remap = into_remap(first);
    let renumber = |block: &mut [u32]| {
        for index in block {
            *index = remap[*index as usize];
        }
    };
    match &mut geometry.indices {
        Some(indices) if indices.len() < PARALLEL_GRAIN => renumber(indices),
        Some(indices) => indices.par_chunks_mut(PARALLEL_GRAIN).for_each(renumber),
        None => geometry.indices = Some(remap),
    }
}

/// Compacts each of the geometry's vertex arrays, side by side if they are long.
fn compact_attributes(geometry: &mut Geometry, first: &[u32]) {
    if first.len() < PARALLEL_GRAIN {
        geometry
            .columns_mut()
            .for_each(|column| column.compact(first));
    } else {
        let columns: Vec<_> = geometry.columns_mut().collect();
        columns
            .into_par_iter()
            .for_each(|column| column.compact(first));
    }
}

/// Turns each vertex's first equal vertex into its number after compaction, in place.
fn into_remap(mut table: Vec<u32>) -> Vec<u32> {
    let mut kept = 0;
    for vertex in 0..table.len() {
        let first = table[vertex] as usize;
        let is_kept = first == vertex;
        table[vertex] = if is_kept {
            kept
        } else {
            // The first equal vertex comes earlier, so its entry is already its new number.
            table.get(first).copied().unwrap_or(DROPPED)
        };
        kept += u32::from(is_kept);
    }
    table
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
