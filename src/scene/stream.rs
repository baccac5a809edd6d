//! Triangles one at a time in world space: what simplifying needs, whether the model is in memory or on disk.

use glam::DVec3;

use super::geometry::NO_COLOR;
use super::{InstanceId, MaterialId, Part, Pose, Scene, Topology};
use crate::diagnostic::Result;

/// A piece holds from one to a few times this many triangles, unless it is the last.
pub const PIECE_TRIANGLES: usize = 8192;

#[derive(Clone, Copy, Debug)]
pub struct Triangle {
    pub points: [DVec3; 3],
    pub texcoords: Option<[[f32; 2]; 3]>,
    pub colors: [[u8; 4]; 3],
    pub material: Option<MaterialId>,
}

/// Triangles that can be played several times, in pieces that threads take side by side.
pub trait Stream: Sync {
    fn pieces(&self) -> usize;

    fn play(&self, piece: usize, take: impl FnMut(&Triangle)) -> Result<()>;
}

/// The triangles of some instances in a pose.
pub struct PosedStream<'a> {
    scene: &'a Scene,
    pose: &'a Pose,
    pieces: Vec<Vec<(InstanceId, Part)>>,
}

impl<'a> PosedStream<'a> {
    pub fn new(scene: &'a Scene, pose: &'a Pose, instances: &[InstanceId]) -> Self {
        const PIECE_CORNERS: usize = 3 * PIECE_TRIANGLES;

        let mut pieces = Vec::new();
        let mut piece = Vec::new();
        let mut corners = 0;
        for &id in instances {
            // Skinning is done here, so that the threads do not each do it.
            pose.deformed(scene, id);

            let parts = scene.shape_of(id).parts_of(Topology::Triangles);
            for part in parts.flat_map(|part| part.chunks(PIECE_CORNERS)) {
                corners += part.corners.len();
                piece.push((id, part));
                if corners >= PIECE_CORNERS {
                    pieces.push(std::mem::take(&mut piece));
                    corners = 0;
                }
            }
        }
        pieces.push(piece);

        Self {
            scene,
            pose,
            pieces,
        }
    }
}

impl Stream for PosedStream<'_> {
    fn pieces(&self) -> usize {
        self.pieces.len()
    }

    fn play(&self, piece: usize, mut take: impl FnMut(&Triangle)) -> Result<()> {
        for (id, part) in &self.pieces[piece] {
            each_of_part(self.scene, self.pose, *id, part, &mut take);
        }
        Ok(())
    }
}

/// Passes on an instance's triangles, wound so that a mirror does not turn them inside out.
#[inline]
pub fn each_triangle(scene: &Scene, pose: &Pose, id: InstanceId, mut take: impl FnMut(&Triangle)) {
    for part in scene.shape_of(id).parts_of(Topology::Triangles) {
        each_of_part(scene, pose, id, part, &mut take);
    }
}

#[inline]
fn each_of_part(
    scene: &Scene,
    pose: &Pose,
    id: InstanceId,
    part: &Part,
    mut take: impl FnMut(&Triangle),
) {
    let geometry = &scene.shape_of(id).geometry;
    let placed = pose.placed(scene, id);
    let is_mirrored = placed.is_mirrored();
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
