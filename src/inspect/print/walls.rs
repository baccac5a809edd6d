//! The thickness of the wall behind each face: from its middle, straight inward, to where the material ends.

use std::collections::BTreeMap;

use glam::{DMat3, DVec3};
use rayon::prelude::*;

use super::middle;
use super::shells::{Facing, Facings};
use crate::bvh::Bvh;
use crate::diagnostic::Result;
use crate::job::Job;
use crate::math::{Ray, area_normal};

const FACES_PER_TASK: usize = 2048;
/// Transforms that stretch alike to one part in this many are measured once.
const STRETCH_STEPS: f64 = 1e5;

/// By id, in world units: the least among the transforms that place the surface. Infinite where there is no wall.
pub fn measure(
    tree: &Bvh,
    facings: &Facings,
    transforms: impl Iterator<Item = DMat3>,
    noise: f64,
    job: &Job,
) -> Result<Vec<f32>> {
    let mut by_slot = vec![f32::INFINITY; tree.count()];

    for linear in smallest_of_each_stretch(transforms) {
        // What is straight inward in the world is not so in a shape that is stretched.
        let direction_from_normal = (linear.transpose() * linear).inverse();

        let measure_some = |(task, walls): (usize, &mut [f32])| {
            for (slot, wall) in (task * FACES_PER_TASK..).zip(walls.iter_mut()) {
                if let Some(across) = across(tree, facings, slot, &direction_from_normal, noise) {
                    *wall = wall.min((linear * across).length() as f32);
                }
            }
            job.advance(walls.len() as u64)
        };
        job.expect(tree.count() as u64);
        by_slot
            .par_chunks_mut(FACES_PER_TASK)
            .enumerate()
            .try_for_each(measure_some)?;
    }

    let mut by_id = vec![f32::INFINITY; tree.count()];
    for (slot, wall) in by_slot.into_iter().enumerate() {
        by_id[tree.id(slot)] = wall;
    }
    Ok(by_id)
}

/// Of transforms that differ only by a turn and a uniform scale, the smallest gives the thinnest walls.
fn smallest_of_each_stretch(transforms: impl Iterator<Item = DMat3>) -> Vec<DMat3> {
    let size = |linear: &DMat3| linear.x_axis.length_squared();
    let mut smallest: BTreeMap<[i64; 9], DMat3> = BTreeMap::new();

    for linear in transforms.filter(|linear| linear.determinant().is_normal()) {
        let stretch = linear.transpose() * linear / size(&linear);
        let key = stretch
            .to_cols_array()
            .map(|factor| (factor * STRETCH_STEPS).round() as i64);

        let known = smallest.entry(key).or_insert(linear);
        if size(&linear) < size(known) {
            *known = linear;
        }
    }
    smallest.into_values().collect()
}

/// The way from a face's middle to the opposite wall.
fn across(
    tree: &Bvh,
    facings: &Facings,
    slot: usize,
    direction_from_normal: &DMat3,
    noise: f64,
) -> Option<DVec3> {
    let outward = |slot: usize| match facings.faces[tree.id(slot)] {
        Facing::Open => None,
        Facing::Outward | Facing::Cavity => Some(area_normal(tree.points(slot))),
        Facing::InsideOut | Facing::Turned => Some(-area_normal(tree.points(slot))),
    };
    let ray = Ray {
        origin: middle(tree.points(slot)),
        direction: (*direction_from_normal * -outward(slot)?).try_normalize()?,
    };

    // Where two bodies overlap, leaving one does not end the material of the other.
    let is_cavity = |slot: usize| {
        matches!(
            facings.faces[tree.id(slot)],
            Facing::Cavity | Facing::Turned
        )
    };
    let is_of_same_body = |met: usize| {
        facings.shell_of[tree.id(met)] == facings.shell_of[tree.id(slot)]
            || is_cavity(met)
            || is_cavity(slot)
    };

    // A face that lies on this one is no wall, and neither is one by which the ray enters more material.
    let mut nearest = f64::INFINITY;
    tree.cast(&ray, |met, distance| {
        let leaves = || outward(met).is_some_and(|normal| normal.dot(ray.direction) > 0.0);
        if distance > noise && distance < nearest && leaves() && is_of_same_body(met) {
            nearest = distance;
        }
        nearest
    });
    nearest.is_finite().then(|| ray.direction * nearest)
}
