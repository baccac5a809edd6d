//! What some instances draw, as triangles in the space that two models share.

use std::hash::BuildHasher;

use glam::{DAffine3, DVec3};

use crate::bvh::Bvh;
use crate::inspect::measure;
use crate::math::{Bounds, area_normal};
use crate::scene::{InstanceId, Pose, Scene, stream};

/// One of the two models, at rest.
pub struct Version<'a> {
    pub scene: &'a Scene,
    pub pose: Pose,
    pub shared_from_world: DAffine3,
}

impl<'a> Version<'a> {
    pub fn new(scene: &'a Scene, shared_from_world: DAffine3) -> Self {
        Self {
            scene,
            pose: Pose::new(scene, None),
            shared_from_world,
        }
    }

    pub fn whole(&self) -> Surface<'_> {
        self.part(self.scene.instance_ids().collect())
    }

    pub fn part(&self, instances: Vec<InstanceId>) -> Surface<'_> {
        let bounds = measure::bounds(self.scene, &self.pose, &instances);
        Surface {
            version: self,
            bounds: bounds.transformed(&self.shared_from_world),
            instances,
        }
    }
}

pub struct Surface<'a> {
    version: &'a Version<'a>,
    instances: Vec<InstanceId>,
    pub bounds: Bounds,
}

impl Surface<'_> {
    /// A segment or point repeats its last corner.
    fn triangles(&self) -> impl Iterator<Item = [DVec3; 3]> {
        let version = self.version;

        self.instances.iter().flat_map(move |&id| {
            let shape = version.scene.shape_of(id);
            let placed = version.pose.placed(version.scene, id);
            let positions = placed.positions;
            let shared_from_stored = version.shared_from_world * placed.world_from_stored;
            let point = move |corner: usize| {
                let stored = positions[shape.geometry.vertex(corner)];
                shared_from_stored.transform_point3(crate::math::widen(stored))
            };

            shape.parts.iter().flat_map(move |part| {
                let last = part.topology.corners() - 1;
                let corners = move |first| [first, first + last.min(1), first + last];
                part.starts().map(move |first| corners(first).map(point))
            })
        })
    }

    /// Six times the volume between its triangles and its middle. It is negative if they face inward.
    pub fn signed_volume(&self) -> f64 {
        let Version {
            scene,
            pose,
            shared_from_world,
        } = self.version;
        let middle = shared_from_world
            .inverse()
            .transform_point3(self.bounds.center());

        let mut sum = 0.0;
        for &id in &self.instances {
            stream::each_triangle(scene, pose, id, |triangle| {
                sum += (triangle.points[0] - middle).dot(area_normal(triangle.points));
            });
        }
        sum * shared_from_world.matrix3.determinant()
    }

    pub fn tree(&self) -> Bvh {
        Bvh::new(self.triangles(), &self.bounds)
    }

    /// About what [`Self::tree`] takes.
    pub fn tree_bytes(&self) -> u64 {
        let shapes = self
            .instances
            .iter()
            .map(|&id| self.version.scene.shape_of(id));
        let parts = shapes.flat_map(|shape| &shape.parts);
        let count: usize = parts
            .map(|part| part.corners.len() / part.topology.corners())
            .sum();
        count as u64 * Bvh::BYTES_PER_TRIANGLE
    }

    /// Whether both have the very same triangles, in any order. That spares the search for what an export left alone.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        let hasher = foldhash::quality::RandomState::default();
        let of_triangle = |points: [DVec3; 3]| {
            let corners = points.map(|point| hasher.hash_one(point.to_array().map(f64::to_bits)));
            hasher.hash_one(corners.into_iter().fold(0, u64::wrapping_add))
        };
        let checksum = |surface: &Self| {
            surface
                .triangles()
                .map(of_triangle)
                .fold(0, u64::wrapping_add)
        };

        if self.bounds != other.bounds {
            return false;
        }
        let (own, others) = rayon::join(|| checksum(self), || checksum(other));
        own == others
    }
}
