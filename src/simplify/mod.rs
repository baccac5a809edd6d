//! Fewer triangles: by edge collapses in `collapse`, and here by vertex clustering with quadric error placement.
//!
//! Clustering is for what is too large for anything else. It follows Lindstrom, "Out-of-Core Simplification of Large Polygonal Models" (2000), and Lindstrom and Silva, "A Memory
//! Insensitive Technique for Large Model Simplification" (2001). It needs only a stream of triangles that can be played
//! several times, and memory in proportion to its result.

mod cluster;
mod collapse;
mod collapsible;
mod distortion;
mod paint;
pub mod preview;
mod quadric;
mod runs;

use foldhash::HashSet;

use crate::bvh::Bvh;
use crate::diagnostic::{Result, fail};
use crate::job::Job;
use crate::math::{Bounds, area_normal};
use crate::scene::stream::{self, Triangle};
use crate::scene::{InstanceId, MaterialId, Pose, Scene, Shape, Topology};
use cluster::{Clusters, Grid};
pub use collapse::collapse;

/// Plays all triangles once to the function that it is given.
pub type Stream<'a> = &'a mut dyn FnMut(&mut dyn FnMut(&Triangle)) -> Result<()>;

/// After this many trial grids, the best so far is taken.
const MOST_TRIALS: usize = 8;
/// A grid will do if it gives from one to this many times the triangles asked for; edge collapses remove the rest.
const SURPLUS: f64 = 1.6;
/// The progress that one triangle counts for in each pass over the stream.
const PROGRESS_PER_TRIANGLE: u64 = 16;

pub struct Simplified {
    pub shape: Shape,
    /// The material of each of the shape's slots.
    pub materials: Vec<Option<MaterialId>>,
    pub triangles_before: u64,
}

/// The stream of some posed instances.
pub fn stream_of<'a>(
    scene: &'a Scene,
    pose: &'a Pose,
    instances: &'a [InstanceId],
    job: &'a Job,
) -> impl FnMut(&mut dyn FnMut(&Triangle)) -> Result<()> + 'a {
    move |take| {
        for &id in instances {
            job.check()?;
            stream::each_triangle(scene, pose, id, &mut *take);
        }
        Ok(())
    }
}

/// `target` turns the number of triangles that there are into the number wanted.
pub fn simplify(stream: Stream, target: impl FnOnce(u64) -> u64, job: &Job) -> Result<Simplified> {
    // One pass measures, about two try a grid, and one clusters.
    const USUAL_PASSES: u64 = 4;

    let mut bounds = Bounds::EMPTY;
    let mut doubled_area = 0.0;
    let mut triangles_before = 0;
    stream(&mut |triangle| {
        bounds = triangle.points.into_iter().fold(bounds, Bounds::with);
        doubled_area += area_normal(triangle.points).length();
        triangles_before += 1;
    })?;
    if triangles_before == 0 {
        fail!(Empty, "there are no triangles to simplify");
    }
    let target = target(triangles_before).clamp(1, triangles_before) as usize;

    let progress_per_pass = triangles_before * PROGRESS_PER_TRIANGLE;
    let finish_pass = || job.advance(progress_per_pass);
    job.expect(USUAL_PASSES * progress_per_pass);
    finish_pass()?;

    let grid = if target as u64 == triangles_before {
        Grid::finest(&bounds)
    } else {
        let first_guess = (doubled_area / target as f64).sqrt();
        choose_grid(stream, &bounds, first_guess, target, &finish_pass)?
    };

    let mut clusters = Clusters::new(grid);
    stream(&mut |triangle| clusters.add(triangle))?;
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
    stream: Stream,
    bounds: &Bounds,
    first_guess: f64,
    target: usize,
    finish_pass: &dyn Fn() -> Result<()>,
) -> Result<Grid> {
    // The size that is sought lies between these two.
    let mut fine_enough = Grid::finest(bounds).cell_size;
    let mut too_coarse = bounds.size().max_element() * 2.0;

    let mut size = first_guess;
    for _ in 0..MOST_TRIALS {
        let grid = Grid::new(bounds, size);
        let ratio = count_kept(stream, &grid, target)? as f64 / target as f64;
        finish_pass()?;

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
fn count_kept(stream: Stream, grid: &Grid, target: usize) -> Result<usize> {
    // Beyond the cap, repeats are no longer told apart: it is enough to know that there are far too many.
    let cap = 3 * target + 64;

    let mut distinct = HashSet::default();
    let mut beyond_cap = 0;
    stream(&mut |triangle| {
        let Some(cells) = grid.spanned_cells(triangle) else {
            return;
        };
        if distinct.len() > cap {
            beyond_cap += 1;
        } else {
            distinct.insert(cluster::sorted(cells));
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
