//! Triangles one at a time in world space: what simplifying needs, whether the model is in memory or on disk.

use glam::DVec3;

use super::geometry::NO_COLOR;
use super::{InstanceId, MaterialId, Pose, Scene, Topology};

#[derive(Clone, Copy, Debug)]
pub struct Triangle {
    pub points: [DVec3; 3],
    pub texcoords: Option<[[f32; 2]; 3]>,
    pub colors: [[u8; 4]; 3],
    pub material: Option<MaterialId>,
}

/// Passes on an instance's triangles, wound so that a mirror does not turn them inside out.
#[inline]
pub fn each_triangle(scene: &Scene, pose: &Pose, id: InstanceId, mut take: impl FnMut(&Triangle)) {
    let shape = scene.shape_of(id);
    let geometry = &shape.geometry;
    let placed = pose.placed(scene, id);
    let is_mirrored = placed.is_mirrored();

    for part in shape.parts_of(Topology::Triangles) {
        let material = scene.instances[id].material(part.slot);
        for corner in part.starts() {
            let mut vertices = geometry.triangle(corner);
            if is_mirrored {
                vertices.swap(1, 2);
            }

            let points = [
                placed.point(vertices[0]),
                placed.point(vertices[1]),
                placed.point(vertices[2]),
            ];
            let texcoords = if geometry.texcoords.is_empty() {
                None
            } else {
                Some(vertices.map(|vertex| geometry.texcoords[vertex]))
            };
            let colors = if geometry.colors.is_empty() {
                [NO_COLOR; 3]
            } else {
                vertices.map(|vertex| geometry.colors[vertex])
            };

            take(&Triangle {
                points,
                texcoords,
                colors,
                material,
            });
        }
    }
}
