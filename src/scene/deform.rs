//! Morphs and skins. Both are stored for each *point*, a position of the file, which all its vertices share.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Mat4, Vec3, Vec3A};

use super::animation::Parameter;
use super::{Geometry, NodeId};
use crate::math::Bounds;

/// The morphs apply in order, then the skin.
#[derive(Clone, Debug, Default)]
pub struct Deformer {
    pub morphs: Vec<Morph>,
    pub skin: Option<Skin>,
}

#[derive(Clone, Debug)]
pub struct Morph {
    /// One weight a target.
    pub weights: Parameter,
    pub targets: Arc<[Target]>,
    /// Whether the weights also take away from the morphs before this one.
    pub is_normalized: bool,
}

/// Differences from the base shape, by point. Points beyond an array's end do not change.
#[derive(Clone, Debug, Default)]
pub struct Target {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
}

#[derive(Clone, Debug)]
pub struct Skin {
    pub joints: Vec<Joint>,
    /// For points that no joint holds.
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

/// Any number of (joint, weight) for each point, with weights that add up to 1.
#[derive(Clone, Debug, Default)]
pub struct Influences {
    ends: Vec<u32>,
    pairs: Vec<(u32, f32)>,
}

impl Influences {
    /// Adds the next point. Joints from `joint_count` on and weights that are zero or not finite are left out.
    pub fn push_point(&mut self, pairs: impl Iterator<Item = (u32, f32)>, joint_count: usize) {
        let start = self.pairs.len();
        self.pairs.extend(
            pairs.filter(|&(joint, weight)| (joint as usize) < joint_count && weight.is_normal()),
        );
        let sum: f32 = self.pairs[start..].iter().map(|pair| pair.1).sum();
        if sum.is_normal() {
            self.pairs[start..]
                .iter_mut()
                .for_each(|pair| pair.1 /= sum);
        } else {
            self.pairs.truncate(start);
        }
        self.ends.push(self.pairs.len() as u32);
    }

    fn points(&self) -> impl Iterator<Item = &[(u32, f32)]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts
            .zip(&self.ends)
            .map(|(&start, &end)| &self.pairs[start as usize..end as usize])
    }
}

/// A shape's vertices in one pose.
#[derive(Debug)]
pub struct Deformed {
    pub positions: Vec<[f32; 3]>,
    pub normals: Vec<[f32; 3]>,
    pub bounds: Bounds,
}

/// All that a deformer's result depends on, to tell whether it has moved.
#[derive(Debug, PartialEq)]
pub struct JointPalette {
    weights: Vec<Vec<f32>>,
    /// One a joint, and last the bind shape. Relative to `skin_origin`.
    palette: Vec<Mat4>,
    /// For a skin, the world position that the deformed vertices are relative to.
    pub skin_origin: Option<DVec3>,
}

impl Deformer {
    /// `world_from_file` places the file that holds the skin, for points that no joint holds.
    pub fn drive(
        &self,
        parameters: &[f64],
        world_from_node: &[DAffine3],
        world_from_file: &DAffine3,
    ) -> JointPalette {
        let weights_of = |morph: &Morph| {
            parameters[morph.weights.0..][..morph.targets.len()]
                .iter()
                .map(|&w| w as f32)
                .collect()
        };
        let weights = self.morphs.iter().map(weights_of).collect();
        let Some(skin) = &self.skin else {
            return JointPalette {
                weights,
                palette: Vec::new(),
                skin_origin: None,
            };
        };
        let at_rest = *world_from_file * skin.bind_shape;
        let posed = |joint: &Joint| {
            joint.node.map_or(at_rest, |node| {
                world_from_node[node.index()] * joint.joint_from_shape
            })
        };
        let origin = skin.joints.first().map_or(at_rest, posed).translation;
        let relative = |world: DAffine3| {
            glam::DMat4::from(DAffine3::from_translation(-origin) * world).as_mat4()
        };
        JointPalette {
            weights,
            palette: skin
                .joints
                .iter()
                .map(posed)
                .chain([at_rest])
                .map(relative)
                .collect(),
            skin_origin: Some(origin),
        }
    }

    pub fn apply(&self, geometry: &Geometry, drive: &JointPalette) -> Deformed {
        let (mut positions, mut normals) = (geometry.positions.clone(), geometry.normals.clone());
        if !self.morphs.is_empty() {
            add_by_point(
                &mut positions,
                &geometry.points,
                &self.morph_offsets(drive, |target| &target.positions),
                |_, moved| moved,
            );
            let turned = |normal: Vec3, moved: Vec3| {
                if normal == Vec3::ZERO {
                    normal
                } else {
                    moved.normalize_or_zero()
                }
            };
            add_by_point(
                &mut normals,
                &geometry.points,
                &self.morph_offsets(drive, |target| &target.normals),
                turned,
            );
        }
        if let (Some(skin), Some(at_rest)) = (&self.skin, drive.palette.last()) {
            let blended = |pairs: &[(u32, f32)]| match pairs {
                [] => *at_rest,
                _ => pairs.iter().fold(Mat4::ZERO, |sum, &(joint, weight)| {
                    sum + drive.palette[joint as usize] * weight
                }),
            };
            let matrices: Vec<Mat4> = skin.influences.points().map(blended).collect();
            let matrix_of = |point: &u32| matrices.get(*point as usize).unwrap_or(at_rest);
            for (position, point) in positions.iter_mut().zip(&geometry.points) {
                *position = matrix_of(point)
                    .transform_point3a((*position).into())
                    .into();
            }
            for (normal, point) in normals.iter_mut().zip(&geometry.points) {
                *normal = matrix_of(point)
                    .transform_vector3a((*normal).into())
                    .normalize_or_zero()
                    .into();
            }
        }
        for (moved, stored) in positions
            .iter_mut()
            .zip(&geometry.positions)
            .filter(|(moved, _)| !Vec3A::from(**moved).is_finite())
        {
            *moved = *stored;
        }
        Deformed {
            bounds: Bounds::around_stored(&positions),
            positions,
            normals,
        }
    }

    fn morph_offsets(
        &self,
        drive: &JointPalette,
        attribute: fn(&Target) -> &Vec<Vec3>,
    ) -> Vec<Vec3> {
        let mut offsets: Vec<Vec3> = Vec::new();
        for (morph, weights) in self.morphs.iter().zip(&drive.weights) {
            if morph.is_normalized {
                let rest = 1.0 - weights.iter().sum::<f32>();
                offsets.iter_mut().for_each(|offset| *offset *= rest);
            }
            for (target, &weight) in morph
                .targets
                .iter()
                .map(attribute)
                .zip(weights)
                .filter(|(_, weight)| **weight != 0.0)
            {
                offsets.resize(offsets.len().max(target.len()), Vec3::ZERO);
                offsets
                    .iter_mut()
                    .zip(target)
                    .for_each(|(offset, delta)| *offset += *delta * weight);
            }
        }
        offsets
    }
}

fn add_by_point(
    values: &mut [[f32; 3]],
    points: &[u32],
    offsets: &[Vec3],
    finish: impl Fn(Vec3, Vec3) -> Vec3,
) {
    for (value, &point) in values.iter_mut().zip(points) {
        if let Some(offset) = offsets.get(point as usize) {
            *value = finish((*value).into(), Vec3::from(*value) + *offset).into();
        }
    }
}
