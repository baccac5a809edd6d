//! Tight bounds and area of posed instances, in the file's units, and the angle and circle of three points.

use std::ops::Range;
use std::sync::OnceLock;

use glam::{DMat3, DVec3};
use rayon::prelude::*;

use crate::job;
use crate::math::{Bounds, area_normal, normal_matrix, widen};
use crate::scene::geometry::triangle_points;
use crate::scene::{InstanceId, Part, Pose, Scene, Shape, Topology};

/// Instances that one thread takes at a time. Fixed, so that sums do not depend on the number of threads.
const BATCH: usize = 256;
/// How far, relatively, a transform may stray from a uniform scale and still count as one.
const UNIFORM_SCALE_TOLERANCE: f64 = 1e-7;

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
    let add_instance = |so_far: Bounds, &id: &InstanceId| {
        let placed = pose.placed(scene, id);
        let loose = placed.world_bounds();

        // The vertices need no visit if the loose box is exact, or if it adds nothing.
        if keeps_axes(&placed.world_from_stored.matrix3) || so_far.contains(&loose) {
            return so_far.union(loose);
        }
        job::fold_blocks(
            placed.positions.len(),
            |block| Bounds::around(block.map(|vertex| placed.point(vertex))),
            so_far,
            Bounds::union,
        )
    };

    let of_batches = in_batches(instances, |batch| {
        batch.iter().fold(Bounds::EMPTY, add_instance)
    });
    of_batches.into_iter().fold(Bounds::EMPTY, Bounds::union)
}

/// Whether a transform turns axis-aligned boxes into axis-aligned boxes.
fn keeps_axes(linear: &DMat3) -> bool {
    (0..3).all(|row| {
        let factors = linear.row(row).to_array();
        factors.iter().filter(|factor| **factor != 0.0).count() <= 1
    })
}

pub fn area(scene: &Scene, pose: &Pose, instances: &[InstanceId]) -> f64 {
    let stored_areas: Vec<OnceLock<f64>> = vec![OnceLock::new(); scene.shapes.len()];
    let area_of = |&id: &InstanceId| {
        let shape = scene.shape_of(id);
        let placed = pose.placed(scene, id);
        let linear = placed.world_from_stored.matrix3;
        if pose.deformation(id).is_some() || !scales_uniformly(&linear) {
            let stretch = normal_matrix(&linear);
            return sum_areas(shape, placed.positions, |normal| stretch * normal);
        }

        // Under a uniform scale, all instances of a shape can share one sum. It is made outside `get_or_init`,
        // because a thread that helps with other work while it sums could come to wait for itself.
        let stored = &stored_areas[scene.instances[id].shape.index()];
        let area = match stored.get() {
            Some(&area) => area,
            None => sum_areas(shape, placed.positions, |normal| normal),
        };
        *stored.get_or_init(|| area) * linear.x_axis.length_squared()
    };

    let of_batches = in_batches(instances, |batch| batch.iter().map(area_of).sum::<f64>());
    // An empty sum is -0.0, and adding zero turns that into 0.0.
    of_batches.into_iter().sum::<f64>() + 0.0
}

/// Whether a transform stretches all directions alike.
fn scales_uniformly(linear: &DMat3) -> bool {
    let gram = linear.transpose() * *linear;
    let scale_squared = linear.x_axis.length_squared();
    let tolerance = scale_squared * UNIFORM_SCALE_TOLERANCE;
    gram.abs_diff_eq(DMat3::IDENTITY * scale_squared, tolerance)
}

/// The area of a shape's triangles, after `stretch` has transformed their area normals.
fn sum_areas(
    shape: &Shape,
    positions: &[[f32; 3]],
    stretch: impl Fn(DVec3) -> DVec3 + Sync,
) -> f64 {
    let doubled_area = |points: [DVec3; 3]| stretch(area_normal(points)).length();
    let of_corners = |corners: Range<usize>| -> f64 {
        match &shape.geometry.indices {
            Some(indices) => {
                let points = |&[a, b, c]: &[u32; 3]| {
                    triangle_points(positions, [a as usize, b as usize, c as usize])
                };
                indices[corners]
                    .as_chunks()
                    .0
                    .iter()
                    .map(points)
                    .map(doubled_area)
                    .sum()
            }
            None => {
                let points = |&[a, b, c]: &[[f32; 3]; 3]| [widen(a), widen(b), widen(c)];
                positions[corners]
                    .as_chunks()
                    .0
                    .iter()
                    .map(points)
                    .map(doubled_area)
                    .sum()
            }
        }
    };
    let doubled_area_of = |part: &Part| {
        let first = part.corners.start;
        let of_block = |triangles: Range<usize>| {
            of_corners(first + 3 * triangles.start..first + 3 * triangles.end)
        };
        job::fold_blocks(part.corners.len() / 3, of_block, 0.0, |a, b| a + b)
    };

    let parts = shape.parts_of(Topology::Triangles);
    parts.map(doubled_area_of).sum::<f64>() / 2.0
}

/// The angle at `corner`, in degrees. `None` if an arm has no length.
pub fn angle_degrees([from, corner, to]: [DVec3; 3]) -> Option<f64> {
    let first = (from - corner).try_normalize()?;
    let second = (to - corner).try_normalize()?;

    // Unlike the arc cosine, this stays exact near 0 and 180 degrees.
    let radians = first.cross(second).length().atan2(first.dot(second));
    Some(radians.to_degrees())
}

#[derive(Clone, Copy, Debug)]
pub struct Circle {
    pub center: DVec3,
    pub radius: f64,
    /// Of unit length.
    pub axis: DVec3,
}

impl Circle {
    /// `None` if the points lie on a line.
    pub fn through([a, b, c]: [DVec3; 3]) -> Option<Self> {
        const SMALLEST_SINE: f64 = 1e-6;

        let ab = b - a;
        let ac = c - a;
        let normal = ab.cross(ac);
        if normal.length() <= SMALLEST_SINE * ab.length() * ac.length() {
            return None;
        }

        let across = ab.length_squared() * ac - ac.length_squared() * ab;
        let to_center = across.cross(normal) / (2.0 * normal.length_squared());
        Some(Self {
            center: a + to_center,
            radius: to_center.length(),
            axis: normal.normalize(),
        })
    }

    /// The point at some share of a whole turn.
    pub fn at(&self, turns: f64) -> DVec3 {
        let (x, y) = self.axis.any_orthonormal_pair();
        let (sine, cosine) = (turns * std::f64::consts::TAU).sin_cos();
        self.center + (x * cosine + y * sine) * self.radius
    }
}
