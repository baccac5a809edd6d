//! Fewer triangles: by edge collapses in `collapse`, and here by vertex clustering with quadric error placement.
//!
//! Clustering is for what is too large for anything else. It needs only a stream of triangles that can be played
//! several times, and memory in proportion to its result. It follows Lindstrom, "Out-of-Core Simplification of Large
//! Polygonal Models" (2000), and Lindstrom and Silva, "A Memory Insensitive Technique for Large Model Simplification" (2001).

mod cluster;
mod collapse;
mod collapsible;
mod distortion;
mod fit;
mod guard;
mod paint;
pub mod preview;
mod quadric;
mod runs;
mod silhouette;

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::quality::FixedState;

use crate::bvh::Bvh;
use crate::diagnostic::{Result, fail};
use crate::job::{self, Job};
use crate::math::{Bounds, area_normal};
use crate::scene::stream::{self, Stream, Triangle};
use crate::scene::{InstanceId, MaterialId, Pose, Scene, Shape, Topology};
use cluster::{Clusters, Grid};
pub use collapse::collapse;

/// About the memory that a triangle of the result takes while clustering makes it.
pub const BYTES_PER_TRIANGLE: u64 = 200;

/// After this many trial grids, the best so far is taken.
const MOST_TRIALS: usize = 8;
/// A grid will do if it gives from one to this many times the triangles asked for; edge collapses remove the rest.
const SURPLUS: f64 = 1.6;
/// The progress that one piece counts for in each pass over the stream: about as much as its bytes in a file.
const PROGRESS_PER_PIECE: u64 = 1 << 17;

pub struct Simplified {
    pub shape: Shape,
    /// The material of each of the shape's slots.
    pub materials: Vec<Option<MaterialId>>,
    pub triangles_before: u64,
}

/// What the first pass finds out.
#[derive(Default)]
struct Survey {
    bounds: Bounds,
    doubled_area: f64,
    triangles: u64,
}

impl Survey {
    fn add(&mut self, triangle: &Triangle) {
        self.bounds = triangle.points.into_iter().fold(self.bounds, Bounds::with);
        self.doubled_area += area_normal(triangle.points).length();
        self.triangles += 1;
    }

    fn absorb(&mut self, other: Self) {
        self.bounds = self.bounds.union(other.bounds);
        self.doubled_area += other.doubled_area;
        self.triangles += other.triangles;
    }
}

/// Sums up each piece of a stream on any core, and hands the sums to `absorb` in order.
fn pass<T: Send>(
    stream: &impl Stream,
    job: &Job,
    start: impl Fn() -> T + Sync,
    add: impl Fn(&mut T, &Triangle) + Sync,
    mut absorb: impl FnMut(T),
) -> Result<()> {
    let sum_up = |piece: usize| {
        let mut sum = start();
        stream.play(piece, |triangle| add(&mut sum, triangle))?;
        Ok(sum)
    };
    job::in_order(stream.pieces(), sum_up, |sum| {
        absorb(sum);
        job.advance(PROGRESS_PER_PIECE)
    })
}

/// `target` turns the number of triangles that there are into the number wanted.
pub fn simplify(
    stream: impl Stream,
    target: impl FnOnce(u64) -> u64,
    job: &Job,
) -> Result<Simplified> {
    // One pass measures, about two try a grid, and one clusters.
    const USUAL_PASSES: u64 = 4;

    job.expect(USUAL_PASSES * PROGRESS_PER_PIECE * stream.pieces() as u64);
    let mut survey = Survey::default();
    pass(&stream, job, Survey::default, Survey::add, |piece| {
        survey.absorb(piece)
    })?;

    let Survey {
        bounds,
        doubled_area,
        triangles: triangles_before,
    } = survey;
    if triangles_before == 0 {
        fail!(Empty, "there are no triangles to simplify");
    }
    let target = target(triangles_before).clamp(1, triangles_before) as usize;

    let grid = if target as u64 == triangles_before {
        Grid::finest(&bounds)
    } else {
        let first_guess = (doubled_area / target as f64).sqrt();
        choose_grid(&stream, &bounds, first_guess, target, job)?
    };

    let mut clusters = Clusters::new(grid);
    clusters.reserve((target as f64 * SURPLUS) as usize);
    pass(
        &stream,
        job,
        || Clusters::new(grid),
        Clusters::add,
        |piece| clusters.absorb(piece),
    )?;
    // A stream from disk holds caches.
    drop(stream);
    clusters.collapse_to(target, job)?;

    let (shape, materials) = clusters.into_shape(&bounds);
    Ok(Simplified {
        shape,
        materials,
        triangles_before,
    })
}

/// How far the vertices of a model lie from the surface of a simplified copy at most, from a sample of them.
pub fn deviation(original: &Scene, simplified: &Scene) -> f64 {
    const SAMPLES: usize = 100_000;

    let pose = Pose::new(simplified, None);
    let mut triangles = Vec::new();
    for id in simplified.instance_ids() {
        stream::each_triangle(simplified, &pose, id, |triangle| {
            triangles.push(triangle.points)
        });
    }
    let surface = Bvh::new(
        triangles.into_iter(),
        &pose.loose_bounds(simplified, simplified.instance_ids()),
    );

    let pose = Pose::new(original, None);
    let triangle_count: u64 = original
        .instance_ids()
        .map(|id| original.shape_of(id).count(Topology::Triangles))
        .sum();
    let corners = original.instance_ids().flat_map(|id| {
        original
            .shape_of(id)
            .triangle_starts()
            .map(move |corner| (id, corner))
    });

    let distance = |(id, corner): (InstanceId, usize)| {
        let placed = pose.placed(original, id);
        let vertices = original.shape_of(id).geometry.triangle(corner);
        vertices
            .map(|vertex| surface.distance(placed.point(vertex)))
            .into_iter()
            .fold(0.0, f64::max)
    };
    corners
        .step_by(3 * triangle_count as usize / SAMPLES + 1)
        .map(distance)
        .fold(0.0, f64::max)
}

/// Searches for a cell size that gives a little more than `target` triangles.
fn choose_grid(
    stream: &impl Stream,
    bounds: &Bounds,
    first_guess: f64,
    target: usize,
    job: &Job,
) -> Result<Grid> {
    // The size that is sought lies between these two.
    let mut fine_enough = Grid::finest(bounds).cell_size;
    let mut too_coarse = bounds.size().max_element() * 2.0;

    let mut size = first_guess;
    for _ in 0..MOST_TRIALS {
        let grid = Grid::new(bounds, size);
        let ratio = count_kept(stream, &grid, target, job)? as f64 / target as f64;

        if ratio >= 1.0 {
            fine_enough = grid.cell_size;
        } else {
            too_coarse = grid.cell_size;
        }
        if (1.0..=SURPLUS).contains(&ratio) {
            break;
        }

        // Bisect where the estimate falls outside what is already known.
        let estimate = estimate_cell_size(size, ratio);
        size = if fine_enough < estimate && estimate < too_coarse {
            estimate
        } else {
            (fine_enough * too_coarse).sqrt()
        };
    }
    Ok(Grid::new(bounds, fine_enough))
}

/// Counts the triangles that clustering on a grid would keep. Far above `target`, the count may be too high.
fn count_kept(stream: &impl Stream, grid: &Grid, target: usize, job: &Job) -> Result<usize> {
    // Beyond the cap, repeats are no longer told apart: it is enough to know that there are far too many.
    let cap = 3 * target + 64;

    let note = |hashes: &mut Vec<u64>, triangle: &Triangle| {
        if let Some(cells) = grid.spanned_cells(triangle) {
            hashes.push(FixedState::default().hash_one(cluster::sorted(cells)));
        }
    };

    let mut distinct = HashSet::default();
    let mut beyond_cap = 0;
    pass(stream, job, Vec::new, note, |hashes| {
        if distinct.len() > cap {
            beyond_cap += hashes.len();
        } else {
            distinct.extend(hashes);
        }
    })?;
    Ok(distinct.len() + beyond_cap)
}

/// The cell size to try next, after `size` gave `ratio` times the triangles asked for.
fn estimate_cell_size(size: f64, ratio: f64) -> f64 {
    // A grid that keeps no triangle must not lead to a size of zero.
    const MIN_EXCESS: f64 = 1e-4;
    // Near the original count, finer cells gain fewer triangles than predicted, so a step down goes further.
    const EXTRA_SHRINK: f64 = 0.9;

    // On a surface, the count goes with the inverse square of the cell size.
    let excess = ratio / f64::midpoint(1.0, SURPLUS);
    let estimate = size * excess.max(MIN_EXCESS).sqrt();
    if ratio < 1.0 {
        estimate * EXTRA_SHRINK
    } else {
        estimate
    }
}

#[cfg(test)]
mod tests;
