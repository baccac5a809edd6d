//! What a 3D printer needs of a surface beyond closed edges: shells that face outward, no crossings, and walls.

pub mod crossing;
mod shells;
pub mod solid;
#[cfg(test)]
mod tests;
mod walls;

use glam::DVec3;

use super::near::NOISE_SHARE;
use crate::bvh::Bvh;
use crate::diagnostic::Result;
use crate::job::Job;
use crate::math::{Bounds, widen};
use crate::scene::{InstanceId, Pose, Scene, ShapeId};
use shells::Facing;
pub use shells::{Shells, Side};

/// Where each shape stands at rest.
pub struct Placements<'a> {
    scene: &'a Scene,
    pose: Pose,
    /// By shape.
    instances: Vec<Vec<InstanceId>>,
}

impl<'a> Placements<'a> {
    pub fn at_rest(scene: &'a Scene) -> Self {
        let mut instances = vec![Vec::new(); scene.shapes.len()];
        for id in scene.instance_ids() {
            instances[scene.instances[id].shape.index()].push(id);
        }

        Self {
            scene,
            pose: Pose::new(scene, None),
            instances,
        }
    }

    /// The vertices of a surface's shapes, from the first one's origin, with skins and morphs applied.
    fn points(&self, surface: &[ShapeId]) -> Vec<DVec3> {
        let mut points = Vec::new();
        for &id in surface {
            let shape = &self.scene.shapes[id];
            let offset = shape.origin - self.scene.shapes[surface[0]].origin;
            let positions = match self.instances[id.index()].first() {
                Some(&instance) => self.pose.placed(self.scene, instance).positions,
                None => &shape.geometry.positions,
            };
            points.extend(positions.iter().map(|&position| offset + widen(position)));
        }
        points
    }
}

/// Faces go by their number among those that were examined.
pub struct Found {
    pub inside_out_shells: u64,
    pub inside_out_faces: Vec<usize>,
    pub intersecting_faces: Vec<usize>,
    /// One for each face, in the file's units. Infinite where there is none.
    pub walls: Vec<f32>,
}

/// `faces` are the sound triangles of a surface, as welded vertices counted through all its shapes.
pub fn examine(
    placements: &Placements,
    surface: &[ShapeId],
    faces: &[[u32; 3]],
    shells: Shells,
    job: &Job,
) -> Result<Found> {
    let points = placements.points(surface);
    let bounds = Bounds::around(points.iter().copied());
    let triangles = faces
        .iter()
        .map(|face| face.map(|point| points[point as usize]));
    let tree = Bvh::new(triangles, &bounds);
    drop(points);

    let noise = rounding_noise(&bounds);
    let facing = shells.facing(&tree, noise, job)?;
    let transforms = placements.instances[surface[0].index()].iter().map(|&id| {
        let placed = placements.pose.placed(placements.scene, id);
        placed.world_from_stored.matrix3
    });

    let is_inside_out = |&face: &usize| facing.faces[face] == Facing::InsideOut;
    Ok(Found {
        inside_out_shells: facing.inside_out_shells,
        inside_out_faces: (0..faces.len()).filter(is_inside_out).collect(),
        intersecting_faces: crossing::faces(&tree, &facing, noise, job)?,
        walls: walls::measure(&tree, &facing, transforms, noise, job)?,
    })
}

/// How far rounding may have moved the points in a box.
pub fn rounding_noise(bounds: &Bounds) -> f64 {
    // A small part far from its origin is rounded more coarsely than its own size suggests.
    let farthest = bounds.min.abs().max(bounds.max.abs()).max_element();
    (bounds.size().length() * NOISE_SHARE).max(farthest * f64::from(f32::EPSILON))
}

fn middle([a, b, c]: [DVec3; 3]) -> DVec3 {
    (a + b + c) / 3.0
}
