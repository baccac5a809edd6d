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
    let (shape, placed) = (scene.shape_of(id), pose.placed(scene, id));
    let (geometry, is_mirrored) = (&shape.geometry, placed.is_mirrored());
    for part in shape.parts_of(Topology::Triangles) {
        let material = scene.instances[id].material(part.slot);
        for corner in part.starts() {
            let mut vertices = geometry.triangle(corner);
            if is_mirrored {
                vertices.swap(1, 2);
            }
            take(&Triangle {
                points: [
                    placed.point(vertices[0]),
                    placed.point(vertices[1]),
                    placed.point(vertices[2]),
                ],
                texcoords: (!geometry.texcoords.is_empty())
                    .then(|| vertices.map(|vertex| geometry.texcoords[vertex])),
                colors: if geometry.colors.is_empty() {
                    [NO_COLOR; 3]
                } else {
                    vertices.map(|vertex| geometry.colors[vertex])
                },
                material,
            });
        }
    }
}
