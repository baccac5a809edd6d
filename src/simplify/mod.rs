//! Fewer triangles, by vertex clustering with quadric error placement.
//!
//! After Lindstrom, "Out-of-Core Simplification of Large Polygonal Models" (2000), and Lindstrom and Silva, "A Memory
//! Insensitive Technique for Large Model Simplification" (2001). It needs only a stream of triangles that can be played
//! several times, and memory in proportion to its result.

mod cluster;
mod paint;
pub mod preview;
mod quadric;

use foldhash::HashSet;

use crate::diagnostic::{Result, fail};
use crate::job::Job;
use crate::math::{Bounds, area_normal};
use crate::scene::stream::{self, Triangle};
use crate::scene::{InstanceId, MaterialId, Pose, Scene, Shape};
use cluster::{Clusters, Grid};

/// Plays all triangles once to the function that it is given.
pub type Stream<'a> = &'a mut dyn FnMut(&mut dyn FnMut(&Triangle)) -> Result<()>;

/// Counting passes after which the best grid so far is taken.
const MOST_TRIALS: usize = 8;
/// A grid will do if it gives from one to this many times the triangles asked for; edge collapses remove the rest.
const SURPLUS: f64 = 1.6;

pub struct Simplified {
    pub shape: Shape,
    /// By the slots of the shape's parts.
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
        instances.iter().try_for_each(|&id| {
            job.check()
                .map(|()| stream::each_triangle(scene, pose, id, &mut *take))
        })
    }
}

/// `target` turns the number of triangles that there are into the number wanted.
pub fn simplify(stream: Stream, target: impl FnOnce(u64) -> u64, job: &Job) -> Result<Simplified> {
    // Measuring, about two trials, and clustering.
    const USUAL_PASSES: u64 = 4;
    let (mut bounds, mut doubled_area, mut triangles_before) = (Bounds::EMPTY, 0.0, 0);
    stream(&mut |triangle| {
        bounds = triangle.points.into_iter().fold(bounds, Bounds::with);
        doubled_area += area_normal(triangle.points).length();
        triangles_before += 1;
    })?;
    if triangles_before == 0 {
        fail!("there are no triangles to simplify");
    }
    let target = target(triangles_before).clamp(1, triangles_before) as usize;
    let pass = triangles_before * 16;
    job.expect(USUAL_PASSES * pass);
    job.advance(pass)?;
    let grid = match target as u64 == triangles_before {
        true => Grid::finest(&bounds),
        false => choose_grid(
            stream,
            &bounds,
            (doubled_area / target as f64).sqrt(),
            target,
            &|| job.advance(pass),
        )?,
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

/// Searches the cell size for a little more than `target` triangles.
fn choose_grid(
    stream: Stream,
    bounds: &Bounds,
    first_guess: f64,
    target: usize,
    advance: &dyn Fn() -> Result<()>,
) -> Result<Grid> {
    let finest = Grid::finest(bounds);
    let (mut enough, mut too_coarse, mut size) = (
        finest.cell_size,
        bounds.size().max_element() * 2.0,
        first_guess,
    );
    for _ in 0..MOST_TRIALS {
        let grid = Grid::new(bounds, size);
        // Beyond the cap, repeats are no longer told apart: it is enough to know that there are far too many.
        let (mut distinct, mut beyond_cap) = (HashSet::default(), 0);
        stream(&mut |triangle| match grid.spanned_cells(triangle) {
            Some(_) if distinct.len() > 3 * target + 64 => beyond_cap += 1,
            Some(cells) => _ = distinct.insert(cluster::sorted(cells)),
            None => {}
        })?;
        advance()?;
        let share = (distinct.len() + beyond_cap) as f64 / target as f64;
        *(if share >= 1.0 {
            &mut enough
        } else {
            &mut too_coarse
        }) = grid.cell_size;
        if (1.0..=SURPLUS).contains(&share) {
            break;
        }
        // On a surface, the count goes with the inverse square of the cell size. Near the original count it is flatter.
        let next = size
            * (share / f64::midpoint(1.0, SURPLUS)).max(1e-4).sqrt()
            * if share < 1.0 { 0.9 } else { 1.0 };
        size = if enough < next && next < too_coarse {
            next
        } else {
            (enough * too_coarse).sqrt()
        };
    }
    Ok(Grid::new(bounds, enough))
}

#[cfg(test)]
mod tests;
