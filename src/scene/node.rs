//! The tree of nodes, and what hangs on it: instances, cameras and lights.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};

use super::animation::{Parameter, TransformStep};
use super::deform::{Deformer, Skin};
use super::{MaterialId, NodeId, ShapeId};
use crate::math::linear_from_srgb;

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub name: String,
    pub parent: Option<NodeId>,
    /// The transform at rest, as the file writes it.
    pub parent_from_node: DAffine3,
    /// The factors of that transform, if a channel or a robot's joint drives one of them; else empty.
    pub steps: Vec<TransformStep>,
    /// Whether it is the root of a linked or merged file.
    pub is_file: bool,
}

impl Node {
    /// Its `parent_from_node` for the animation's parameters at some moment. The identity if that is not finite.
    pub fn transform(&self, parameters: &[f64]) -> DAffine3 {
        let steps = self
            .steps
            .iter()
            .map(|step| step.kind.transform(&parameters[step.values.0..]));
        let transform = steps.reduce(|a, b| a * b).unwrap_or(self.parent_from_node);

        if transform.is_finite() {
            transform
        } else {
            DAffine3::IDENTITY
        }
    }
}

#[derive(Clone, Debug)]
pub struct Instance {
    pub node: NodeId,
    pub shape: ShapeId,
    /// Indexed by the slot of each of the shape's parts.
    pub materials: Arc<[Option<MaterialId>]>,
    pub deformer: Option<Arc<Deformer>>,
}

impl Instance {
    pub fn material(&self, slot: u32) -> Option<MaterialId> {
        self.materials.get(slot as usize).copied().flatten()
    }

    pub fn skin(&self) -> Option<&Skin> {
        self.deformer.as_ref()?.skin.as_ref()
    }
}

/// Looks along its node's -Z, with +Y up.
#[derive(Clone, Debug)]
pub struct CameraNode {
    pub name: String,
    pub node: NodeId,
    pub is_orthographic: bool,
    /// The field of view in degrees; for an orthographic camera, half the extent in its node's units.
    pub extent: Parameter,
    /// Whether `extent` runs across the picture and not up it.
    pub is_horizontal: bool,
    /// Nothing nearer or farther than these is seen.
    pub near: Option<f64>,
    pub far: Option<f64>,
}

/// Shines along its node's -Z.
#[derive(Clone, Debug)]
pub struct Light {
    pub name: String,
    pub node: NodeId,
    pub kind: LightKind,
    /// The first of three values: red, green and blue, as [`Light::linear_color`] reads them.
    pub color: Parameter,
    /// glTF's, in candela or lux. Without it the colour is a display value that carries the brightness too.
    pub intensity: Option<f64>,
    /// Constant, linear and quadratic.
    pub attenuation: [f64; 3],
    /// The distance beyond which it gives no light.
    pub range: Option<f64>,
}

impl Light {
    pub fn linear_color(&self, parameters: &[f64]) -> Vec3 {
        let written = DVec3::from_slice(&parameters[self.color.0..])
            .as_vec3()
            .max(Vec3::ZERO);
        if self.intensity.is_some() {
            return written;
        }
        written.map(|value| {
            if value > 1.0 {
                value
            } else {
                linear_from_srgb(value)
            }
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    Ambient,
    Directional,
    Point,
    /// The angles are those of whole cones. The light fades from the inner to the outer one.
    Spot {
        inner_degrees: f64,
        degrees: f64,
        exponent: f64,
    },
}
