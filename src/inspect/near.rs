//! Points that differ only by rounding noise, and the sets that they form.

use glam::DVec3;
use rayon::prelude::*;

use crate::math::Bounds;

/// Lengths under this share of a model's diagonal are rounding noise.
pub const NOISE_SHARE: f64 = 1e-6;

/// The side of a cell, in reaches. The larger it is, the fewer points lie in several cells.
const CELL_REACHES: f64 = 16.0;
const CELL_BITS: u32 = 21;
/// A point is compared with this many others of its cell, so that no crowd takes quadratic time.
const MOST_COMPARED: usize = 64;

/// Calls `join` with the indices of points that lie within `reach` of each other, perhaps more than once.
pub fn each_pair(points: &[DVec3], reach: f64, mut join: impl FnMut(usize, usize)) {
    let origin = Bounds::around(points.iter().copied()).min;
    let side = (reach * CELL_REACHES).max(f64::MIN_POSITIVE);
    let cell_of = |point: DVec3| {
        ((point - origin) / side)
            .as_uvec3()
            .min(glam::UVec3::splat((1 << CELL_BITS) - 1))
    };

    // Each point enters every cell that a cube of `reach` above it touches. The cubes of close points overlap, so they share a cell.
    let mut entries: Vec<(u64, u32)> = Vec::with_capacity(points.len() + points.len() / 4);
    for (&point, index) in points.iter().zip(0..) {
        let low = cell_of(point);
        let high = cell_of(point + reach);
        for x in low.x..high.x + 1 {
            for y in low.y..high.y + 1 {
                let column = (u64::from(x) << CELL_BITS | u64::from(y)) << CELL_BITS;
                entries.extend((low.z..high.z + 1).map(|z| (column | u64::from(z), index)));
            }
        }
    }
    entries.par_sort_unstable();

    for cell in entries.chunk_by(|a, b| a.0 == b.0) {
        for (place, &(_, later)) in cell.iter().enumerate() {
            let later = later as usize;
            for &(_, earlier) in &cell[place.saturating_sub(MOST_COMPARED)..place] {
                if points[earlier as usize].distance_squared(points[later]) <= reach * reach {
                    join(earlier as usize, later);
                }
            }
        }
    }
}

/// Union-find over `0..count`.
pub struct Sets {
    parents: Vec<u32>,
}

impl Sets {
    pub fn new(count: usize) -> Self {
        Self {
            parents: (0..count as u32).collect(),
        }
    }

    /// The lowest member of an item's set.
    pub fn first(&mut self, mut item: u32) -> u32 {
        while self.parents[item as usize] != item {
            let grandparent = self.parents[self.parents[item as usize] as usize];
            self.parents[item as usize] = grandparent;
            item = grandparent;
        }
        item
    }

    pub fn join(&mut self, a: u32, b: u32) {
        let a = self.first(a);
        let b = self.first(b);
        self.parents[a.max(b) as usize] = a.min(b);
    }
}
