//! Tight bounds and area of posed instances, in the file's units.

use std::sync::OnceLock;

use glam::DMat3;
use rayon::prelude::*;

use crate::job;
use crate::math::{Bounds, area_normal, normal_matrix};
use crate::scene::geometry::triangle_points;
use crate::scene::{InstanceId, Pose, Scene, Shape, Topology};

/// Instances that one thread takes at a time. Fixed, so that sums do not depend on the number of threads.
const BATCH: usize = 256;

fn in_batches<T: Send>(
    instances: &[InstanceId],
    batch: impl Fn(&[InstanceId]) -> T + Sync + Send,
) -> Vec<T> {
    if instances.len() <= BATCH {
        vec![batch(instances)]
    } else {
        instances.par_chunks(BATCH).map(batch).collect()
    }
}

pub fn bounds(scene: &Scene, pose: &Pose, instances: &[InstanceId]) -> Bounds {
    let add = |so_far: Bounds, &id: &InstanceId| {
        let placed = pose.placed(scene, id);
        let (loose, linear) = (placed.world_bounds(), placed.world_from_stored.matrix3);
        let keeps_axes = (0..3).all(|row| {
            linear
                .row(row)
                .to_array()
                .iter()
                .filter(|factor| **factor != 0.0)
                .count()
                <= 1
        });
        if keeps_axes || so_far.contains(&loose) {
            return so_far.union(loose);
        }
        job::fold_blocks(
            placed.positions.len(),
            |block| Bounds::around(block.map(|vertex| placed.point(vertex))),
            so_far,
            Bounds::union,
        )
    };
    in_batches(instances, |batch| batch.iter().fold(Bounds::EMPTY, add))
        .into_iter()
        .fold(Bounds::EMPTY, Bounds::union)
}

pub fn area(scene: &Scene, pose: &Pose, instances: &[InstanceId]) -> f64 {
    let stored_areas: Vec<OnceLock<f64>> = vec![OnceLock::new(); scene.shapes.len()];
    let area_of = |&id: &InstanceId| {
        let (shape, placed) = (scene.shape_of(id), pose.placed(scene, id));
        let linear = placed.world_from_stored.matrix3;
        let (squares, scale_squared) =
            (linear.transpose() * linear, linear.x_axis.length_squared());
        if pose.deformed(id).is_some()
            || !squares.abs_diff_eq(DMat3::IDENTITY * scale_squared, scale_squared * 1e-7)
        {
            let stretch = normal_matrix(&linear);
            return sum_areas(shape, placed.positions, |normal| stretch * normal);
        }
        // Not `get_or_init`: a thread that helps with other work while it sums could come to wait for itself.
        let stored = &stored_areas[scene.instances[id].shape.index()];
        let area = stored
            .get()
            .copied()
            .unwrap_or_else(|| sum_areas(shape, placed.positions, |normal| normal));
        *stored.get_or_init(|| area) * scale_squared
    };
    in_batches(instances, |batch| batch.iter().map(area_of).sum::<f64>())
        .into_iter()
        .sum::<f64>()
        + 0.0
}

fn sum_areas(
    shape: &Shape,
    positions: &[[f32; 3]],
    stretch: impl Fn(glam::DVec3) -> glam::DVec3 + Sync,
) -> f64 {
    let of_part = |first: usize, triangles: usize| {
        let doubled = |triangle: usize| {
            stretch(area_normal(triangle_points(
                positions,
                shape.geometry.triangle(first + 3 * triangle),
            )))
            .length()
        };
        job::fold_blocks(
            triangles,
            |block| block.map(doubled).sum::<f64>(),
            0.0,
            |a, b| a + b,
        )
    };
    shape
        .parts_of(Topology::Triangles)
        .map(|part| of_part(part.corners.start, part.corners.len() / 3))
        .sum::<f64>()
        / 2.0
}
