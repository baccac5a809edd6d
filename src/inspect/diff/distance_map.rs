//! How far each point of a model lies from another model, as a heat map.

use glam::{DAffine3, Vec3};
use rayon::prelude::*;

use super::Version;
use crate::bvh::Bvh;
use crate::diagnostic::Result;
use crate::inspect::heat;
use crate::job::Job;
use crate::memory;
use crate::scene::geometry::push_part;
use crate::scene::pose::Placed;
use crate::scene::{Geometry, InstanceId, Pose, Scene, Shape, Topology};

/// A coarse model is divided into about this many triangles, so that a change in the middle of a large face shows.
const FINE_TRIANGLES: f64 = 60_000.0;
const VERTICES_PER_TASK: usize = 1024;

/// `model` at rest, coloured from no distance to `farthest`. Both models are in one space.
pub fn scene(model: &Scene, other: &Scene, farthest: f64, job: &Job) -> Result<Scene> {
    let other = Version::new(other, DAffine3::IDENTITY);
    let surface = other.whole();
    let _share = memory::allowance().take(surface.tree_bytes(), job)?;
    let tree = surface.tree();

    let pose = Pose::new(model, None);
    let fine = divided(model, &pose);
    let model = fine.as_ref().unwrap_or(model);

    let distances_of = |id: InstanceId| {
        let placed = pose.placed(model, id);
        if farthest == 0.0 || tree.count() == 0 {
            return Some(vec![0.0; placed.positions.len()]);
        }
        distances(&placed, &tree, job).ok()
    };
    let heat = heat::scene(model, 0.0..=farthest as f32, distances_of);
    job.check()?;
    Ok(heat)
}

fn distances(placed: &Placed, tree: &Bvh, job: &Job) -> Result<Vec<f32>> {
    let mut distances = vec![0.0; placed.positions.len()];

    let measure_some = |(task, distances): (usize, &mut [f32])| {
        let mut near = 0;
        for (vertex, distance) in (task * VERTICES_PER_TASK..).zip(distances) {
            let nearest = tree.nearest(placed.point(vertex), near);
            *distance = nearest.distance as f32;
            near = nearest.slot;
        }
        job.check()
    };
    let tasks = distances.par_chunks_mut(VERTICES_PER_TASK).enumerate();
    tasks.try_for_each(measure_some)?;
    Ok(distances)
}

/// The model with smaller triangles, or `None` if they are small enough. Shapes that are skinned or morphed stay as they are.
fn divided(model: &Scene, pose: &Pose) -> Option<Scene> {
    let triangles = |id| model.shape_of(id).count(Topology::Triangles);
    if model.instance_ids().map(triangles).sum::<u64>() as f64 > FINE_TRIANGLES {
        return None;
    }

    // A triangle falls into about as many pieces as the square of its longest edge holds that of theirs.
    let mut sum_of_squares = 0.0;
    let mut scales = vec![0.0_f64; model.shapes.len()];
    let mut is_deformed = vec![false; model.shapes.len()];
    for (id, instance) in model.instance_ids().zip(&model.instances) {
        let placed = pose.placed(model, id);
        let linear = placed.world_from_stored.matrix3;
        let scale = (0..3)
            .map(|axis| linear.col(axis).length())
            .fold(0.0, f64::max);

        let known = &mut scales[instance.shape.index()];
        *known = known.max(scale);
        is_deformed[instance.shape.index()] |= instance.deformer.is_some();
    }
    for instance in &model.instances {
        let shape = &model.shapes[instance.shape];
        for corner in shape.triangle_starts() {
            let (_, length) = longest_edge(&corners_at(shape, corner));
            sum_of_squares += (f64::from(length) * scales[instance.shape.index()]).powi(2);
        }
    }
    let longest = (sum_of_squares / FINE_TRIANGLES).sqrt();

    let shapes = model.shapes.iter().enumerate().map(|(index, shape)| {
        let longest = (longest / scales[index]) as f32;
        if is_deformed[index] || !longest.is_normal() {
            shape.clone()
        } else {
            divided_shape(shape, longest)
        }
    });
    Some(model.with_shapes(shapes.collect()))
}

fn corners_at(shape: &Shape, corner: usize) -> [Vec3; 3] {
    let vertices = shape.geometry.triangle(corner);
    vertices.map(|vertex| shape.geometry.positions[vertex].into())
}

/// The corner at which it starts, and its length.
fn longest_edge(corners: &[Vec3; 3]) -> (usize, f32) {
    let lengths = Vec3::from([0, 1, 2].map(|side| corners[side].distance(corners[(side + 1) % 3])));
    (lengths.max_position(), lengths.max_element())
}

/// Every edge that is too long is halved, on both its sides alike, so no crack opens.
fn divided_shape(shape: &Shape, longest: f32) -> Shape {
    let source = &shape.geometry;
    let mut positions: Vec<[f32; 3]> = Vec::new();
    let mut parts = Vec::new();

    for part in &shape.parts {
        let first = positions.len();
        let mut waiting: Vec<[Vec3; 3]> = Vec::new();
        if part.topology == Topology::Triangles {
            waiting.extend(part.starts().map(|corner| corners_at(shape, corner)));
        } else {
            positions.extend(
                part.corners
                    .clone()
                    .map(|corner| source.positions[source.vertex(corner)]),
            );
        }

        while let Some(mut corners) = waiting.pop() {
            let (start, length) = longest_edge(&corners);
            corners.rotate_left(start);
            let [a, b, c] = corners;
            let middle = a.midpoint(b);

            // Rounding may leave a half no shorter than the whole.
            let shrinks = middle
                .distance(a)
                .max(middle.distance(b))
                .max(middle.distance(c))
                < 0.9 * length;
            if length > longest && shrinks {
                waiting.extend([[a, middle, c], [middle, b, c]]);
            } else {
                positions.extend(corners.map(<[f32; 3]>::from));
            }
        }
        push_part(&mut parts, part.topology, 0, first..positions.len());
    }

    let geometry = Geometry {
        positions,
        ..Geometry::default()
    };
    Shape::new(String::new(), shape.origin, geometry, parts)
}
