//! Morphs and skins. Both are stored for each *point*, a position of the file, which all its vertices share.

use std::sync::Arc;

use glam::{DAffine3, DMat4, DVec3, Mat4, Vec3, Vec3A};

use super::animation::Parameter;
use super::{Geometry, NodeId};
use crate::job;
use crate::math::Bounds;

/// The morphs apply in order, then the skin.
#[derive(Clone, Debug, Default)]
pub struct Deformer {
    pub morphs: Vec<Morph>,
    pub skin: Option<Skin>,
}

#[derive(Clone, Debug)]
pub struct Morph {
    /// The first of the weights, of which each target has one.
    pub weights: Parameter,
    pub targets: Arc<[MorphTarget]>,
    /// Whether the weights also take away from the morphs before this one.
    pub is_normalized: bool,
}

/// Differences from the base shape, by point. Points beyond an array's end do not change.
#[derive(Clone, Debug, Default)]
pub struct MorphTarget {
    pub name: String,
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
}

#[derive(Clone, Debug)]
pub struct Skin {
    pub name: String,
    pub joints: Vec<Joint>,
    /// The bind shape matrix, which places the points that no joint holds.
    pub bind_shape: DAffine3,
    pub influences: Arc<Influences>,
}

#[derive(Clone, Debug)]
pub struct Joint {
    /// `None` if it was not found: its points then keep the bind shape.
    pub node: Option<NodeId>,
    /// The inverse bind matrix times the bind shape matrix.
    pub joint_from_shape: DAffine3,
}

/// The joints that hold each point. A point has any number of them, with weights that add up to 1.
#[derive(Clone, Debug, Default)]
pub struct Influences {
    /// For each point, where its stretch of `weights` ends.
    ends: Vec<u32>,
    weights: Vec<JointWeight>,
}

#[derive(Clone, Copy, Debug)]
pub struct JointWeight {
    pub joint: u32,
    pub weight: f32,
}

impl Influences {
    /// Adds the next point. Joints from `joint_count` on and weights that are zero or not finite are left out.
    pub fn push_point(&mut self, pairs: impl Iterator<Item = (u32, f32)>, joint_count: usize) {
        let start = self.weights.len();
        for (joint, weight) in pairs {
            if (joint as usize) < joint_count && weight.is_normal() {
                self.weights.push(JointWeight { joint, weight });
            }
        }

        let added = &mut self.weights[start..];
        let sum: f32 = added.iter().map(|influence| influence.weight).sum();
        if sum.is_normal() {
            for influence in added {
                influence.weight /= sum;
            }
        } else {
            self.weights.truncate(start);
        }

        self.ends.push(self.weights.len() as u32);
    }

    /// Empty for a point that no joint holds.
    pub fn of_point(&self, point: usize) -> &[JointWeight] {
        let Some(&end) = self.ends.get(point) else {
            return &[];
        };
        let start = point.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.weights[start as usize..end as usize]
    }

    /// The most joints that hold one point.
    pub fn most_per_point(&self) -> usize {
        let counts = (0..self.ends.len()).map(|point| self.of_point(point).len());
        counts.max().unwrap_or(0)
    }
}

/// A shape's vertices in one pose.
#[derive(Debug)]
pub struct Deformed {
    pub positions: Vec<[f32; 3]>,
    pub normals: Vec<[f32; 3]>,
    pub tangents: Vec<[f32; 4]>,
    pub bounds: Bounds,
}

/// Everything that a deformer's result depends on. While it stays equal, the vertices have not moved.
#[derive(Debug, PartialEq)]
pub struct JointPalette {
    pub morph_weights: Vec<f32>,
    /// One for each joint, then one for the bind shape. They are relative to `skin_origin`.
    pub matrices: Vec<Mat4>,
    /// For a skin, the world position that the deformed vertices are relative to.
    pub skin_origin: Option<DVec3>,
}

impl Deformer {
    /// The targets of all morphs in order.
    pub fn morph_targets(&self) -> impl Iterator<Item = &MorphTarget> {
        self.morphs.iter().flat_map(|morph| morph.targets.iter())
    }

    /// The factor of each of [`Self::morph_targets`].
    pub fn morph_weights(&self, parameters: &[f64]) -> Vec<f64> {
        let mut all: Vec<f64> = Vec::new();

        for morph in &self.morphs {
            let weights = &parameters[morph.weights.0..][..morph.targets.len()];
            if morph.is_normalized {
                let rest = 1.0 - weights.iter().sum::<f64>();
                all.iter_mut().for_each(|earlier| *earlier *= rest);
            }
            all.extend(weights);
        }
        all
    }

    /// `world_from_file` places the file that holds the skin, for points that no joint holds.
    pub fn palette(
        &self,
        parameters: &[f64],
        world_from_node: &[DAffine3],
        world_from_file: &DAffine3,
    ) -> JointPalette {
        let morph_weights = self
            .morph_weights(parameters)
            .into_iter()
            .map(|weight| weight as f32)
            .collect();

        let Some(skin) = &self.skin else {
            return JointPalette {
                morph_weights,
                matrices: Vec::new(),
                skin_origin: None,
            };
        };

        let at_rest = *world_from_file * skin.bind_shape;
        let world_from_shape = |joint: &Joint| match joint.node {
            Some(node) => world_from_node[node.index()] * joint.joint_from_shape,
            None => at_rest,
        };

        // Measured from the first joint, a far-off skin keeps its detail in 32 bits.
        let origin = skin
            .joints
            .first()
            .map_or(at_rest, world_from_shape)
            .translation;
        let origin_from_world = DAffine3::from_translation(-origin);
        let matrices = skin
            .joints
            .iter()
            .map(world_from_shape)
            .chain([at_rest])
            .map(|matrix| DMat4::from(origin_from_world * matrix).as_mat4())
            .collect();

        JointPalette {
            morph_weights,
            matrices,
            skin_origin: Some(origin),
        }
    }

    pub fn apply(&self, geometry: &Geometry, palette: &JointPalette) -> Deformed {
        let mut vertices = self.morphed(geometry, palette);
        if let Some(skin) = &self.skin {
            vertices = skin.apply(palette, &geometry.points, &vertices);
        }

        // A position that is no longer finite must not reach the GPU.
        for (moved, stored) in vertices.positions.iter_mut().zip(&geometry.positions) {
            if !Vec3A::from(*moved).is_finite() {
                *moved = *stored;
            }
        }
        vertices.bounds = Bounds::around_stored(&vertices.positions);
        vertices
    }

    /// The vertices before the skin moves them, without their bounds.
    pub fn morphed(&self, geometry: &Geometry, palette: &JointPalette) -> Deformed {
        let mut positions = geometry.positions.clone();
        let mut normals = geometry.normals.clone();
        self.apply_morphs(palette, &geometry.points, &mut positions, &mut normals);

        Deformed {
            positions,
            normals,
            tangents: geometry.tangents.clone(),
            bounds: Bounds::EMPTY,
        }
    }

    /// Where a single position of some point goes.
    pub fn moved(&self, mut position: Vec3, point: usize, palette: &JointPalette) -> Vec3 {
        for (target, &weight) in self.morph_targets().zip(&palette.morph_weights) {
            position += target
                .positions
                .get(point)
                .map_or(Vec3::ZERO, |offset| *offset * weight);
        }

        match &self.skin {
            Some(skin) => palette
                .blend(skin.influences.of_point(point))
                .transform_point3(position),
            None => position,
        }
    }

    fn apply_morphs(
        &self,
        palette: &JointPalette,
        points: &[u32],
        positions: &mut [[f32; 3]],
        normals: &mut [[f32; 3]],
    ) {
        let offsets = self.morph_offsets(palette, |target| &target.positions);
        apply_offsets(positions, points, &offsets, |position, offset| {
            position + offset
        });

        let offsets = self.morph_offsets(palette, |target| &target.normals);
        apply_offsets(normals, points, &offsets, |normal, offset| {
            // A zero normal stands for the face's own, so it has to stay zero.
            if normal == Vec3::ZERO {
                normal
            } else {
                (normal + offset).normalize_or_zero()
            }
        });
    }

    /// For each point, the weighted sum of one attribute over all morph targets.
    fn morph_offsets(
        &self,
        palette: &JointPalette,
        attribute: fn(&MorphTarget) -> &Vec<Vec3>,
    ) -> Vec<Vec3> {
        let mut offsets: Vec<Vec3> = Vec::new();
        for (target, &weight) in self.morph_targets().zip(&palette.morph_weights) {
            if weight == 0.0 {
                continue;
            }

            let deltas = attribute(target);
            offsets.resize(offsets.len().max(deltas.len()), Vec3::ZERO);
            for (offset, delta) in offsets.iter_mut().zip(deltas) {
                *offset += *delta * weight;
            }
        }
        offsets
    }
}

impl JointPalette {
    /// The matrix of a point. The palette must be that of a skin.
    #[inline]
    fn blend(&self, influences: &[JointWeight]) -> Mat4 {
        if influences.is_empty() {
            return self.matrices.last().copied().unwrap_or_default();
        }

        let mut sum = Mat4::ZERO;
        for influence in influences {
            sum += self.matrices[influence.joint as usize] * influence.weight;
        }
        sum
    }
}

impl Skin {
    /// Moves the vertices by linear blend skinning. The result has no bounds.
    fn apply(&self, palette: &JointPalette, points: &[u32], unmoved: &Deformed) -> Deformed {
        // Each point's matrix is blended once, however many vertices share it.
        let blended = job::collect(self.influences.ends.len(), |point| {
            palette.blend(self.influences.of_point(point))
        });
        let at_rest = palette.blend(&[]);
        let matrix_of = |vertex: usize| {
            let matrix = points
                .get(vertex)
                .and_then(|&point| blended.get(point as usize));
            matrix.unwrap_or(&at_rest)
        };

        let Deformed {
            positions,
            normals,
            tangents,
            ..
        } = unmoved;
        let position_of = |vertex: usize| {
            matrix_of(vertex)
                .transform_point3a(positions[vertex].into())
                .into()
        };
        let normal_of =
            |vertex: usize| turn_normal(matrix_of(vertex), normals[vertex].into()).into();
        let tangent_of = |vertex: usize| {
            let [direction @ .., side] = tangents[vertex];
            let turned = matrix_of(vertex).transform_vector3a(direction.into());
            turned.normalize_or_zero().extend(side).into()
        };

        Deformed {
            positions: job::collect(positions.len(), position_of),
            normals: job::collect(normals.len(), normal_of),
            tangents: job::collect(tangents.len(), tangent_of),
            bounds: Bounds::EMPTY,
        }
    }
}

/// Combines each vertex's value with the offset of its point, if that has one.
fn apply_offsets(
    values: &mut [[f32; 3]],
    points: &[u32],
    offsets: &[Vec3],
    combine: impl Fn(Vec3, Vec3) -> Vec3,
) {
    for (value, &point) in values.iter_mut().zip(points) {
        if let Some(offset) = offsets.get(point as usize) {
            *value = combine(Vec3::from(*value), *offset).into();
        }
    }
}

/// Applies the inverse transpose, as cofactors, so that normals stay upright on a surface that is scaled unevenly.
fn turn_normal(matrix: &Mat4, normal: Vec3A) -> Vec3A {
    let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(Vec3A::from_vec4);
    let across_x = y.cross(z);
    let turned = across_x * normal.x + z.cross(x) * normal.y + x.cross(y) * normal.z;

    turned.normalize_or_zero() * x.dot(across_x).signum()
}
