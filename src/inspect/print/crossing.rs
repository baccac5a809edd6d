//! Triangles that pass through each other.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use glam::DVec3;

use super::shells::{Facing, Facings};
use crate::bvh::Bvh;
use crate::diagnostic::Result;
use crate::job::Job;
use crate::math::area_normal;

/// The ids of the triangles that reach through another by more than `noise`, in rising order.
pub fn triangles(tree: &Bvh, noise: f64, job: &Job) -> Result<Vec<usize>> {
    in_pairs(tree, job, |a, b| {
        cross(&tree.points(a), &tree.points(b), noise)
    })
}

/// As [`triangles`], and also those where two bodies run into each other with flush sides.
pub(super) fn faces(tree: &Bvh, facings: &Facings, noise: f64, job: &Job) -> Result<Vec<usize>> {
    let are_of_two_bodies = |a: usize, b: usize| {
        facings.shell_of[a] != facings.shell_of[b]
            && facings.faces[a] == Facing::Outward
            && facings.faces[b] == Facing::Outward
    };

    in_pairs(tree, job, |a, b| {
        let (of_a, of_b) = (tree.points(a), tree.points(b));
        cross(&of_a, &of_b, noise)
            || (are_of_two_bodies(tree.id(a), tree.id(b)) && are_flush(&of_a, &of_b, noise))
    })
}

/// The ids of the triangles that pass a test with a neighbour. The test is given two slots.
fn in_pairs(
    tree: &Bvh,
    job: &Job,
    test: impl Fn(usize, usize) -> bool + Sync,
) -> Result<Vec<usize>> {
    let crossed: Vec<AtomicBool> = (0..tree.count()).map(|_| AtomicBool::new(false)).collect();

    tree.each_close_pair(job, |a, b| {
        if test(a, b) {
            crossed[tree.id(a)].store(true, Relaxed);
            crossed[tree.id(b)].store(true, Relaxed);
        }
    })?;
    Ok((0..tree.count())
        .filter(|&id| crossed[id].load(Relaxed))
        .collect())
}

/// Whether no shift of `noise` would part two triangles.
///
/// The shortest such shift runs along a normal, or across an edge of each: the separating axes. So neighbours, which
/// only touch, need no rule of their own.
fn cross(a: &[DVec3; 3], b: &[DVec3; 3], noise: f64) -> bool {
    let overlap_along = |axis: DVec3| {
        let (a_low, a_high) = extent(a, axis);
        let (b_low, b_high) = extent(b, axis);
        let depth = (a_high - b_low).min(b_high - a_low);
        depth > 0.0 && depth * depth > noise * noise * axis.length_squared()
    };
    if !overlap_along(area_normal(*a)) || !overlap_along(area_normal(*b)) {
        return false;
    }

    edges(a).into_iter().all(|of_a| {
        let mut axes = edges(b).into_iter().map(|of_b| of_a.cross(of_b));
        axes.all(|axis| axis == DVec3::ZERO || overlap_along(axis))
    })
}

/// Whether two triangles overlap in one plane and face the same way, as where bodies with flush sides run into each other.
fn are_flush(a: &[DVec3; 3], b: &[DVec3; 3], noise: f64) -> bool {
    let normal = area_normal(*a).normalize_or_zero();
    let is_in_plane = |point: &DVec3| (*point - a[0]).dot(normal).abs() <= noise;
    if normal.dot(area_normal(*b)) <= 0.0 || !b.iter().all(is_in_plane) {
        return false;
    }

    let overlap_across = |edge: DVec3| {
        let axis = edge.cross(normal).normalize_or_zero();
        let (a_low, a_high) = extent(a, axis);
        let (b_low, b_high) = extent(b, axis);
        (a_high - b_low).min(b_high - a_low) > noise
    };
    edges(a).into_iter().chain(edges(b)).all(overlap_across)
}

fn edges(&[p, q, r]: &[DVec3; 3]) -> [DVec3; 3] {
    [q - p, r - q, p - r]
}

#[inline]
fn extent([a, b, c]: &[DVec3; 3], axis: DVec3) -> (f64, f64) {
    let [a, b, c] = [a.dot(axis), b.dot(axis), c.dot(axis)];
    (a.min(b).min(c), a.max(b).max(c))
}
