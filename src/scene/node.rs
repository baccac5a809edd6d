//! The tree of nodes, and what hangs on it: instances, cameras and lights.

use std::sync::Arc;

use glam::DAffine3;

use super::animation::{Parameter, TransformStep};
use super::deform::Deformer;
use super::{MaterialId, NodeId, ShapeId};

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub name: String,
    pub parent: Option<NodeId>,
    /// The transform at rest, as the file writes it.
    pub parent_from_node: DAffine3,
    /// The factors of that transform, if a channel drives one of them; else empty.
    pub steps: Vec<TransformStep>,
    /// Whether it stands for one of several files in the scene.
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
}

/// Shines along its node's -Z.
#[derive(Clone, Debug)]
pub struct Light {
    pub node: NodeId,
    pub kind: LightKind,
    /// The first of three values: red, green and blue.
    pub color: Parameter,
    /// Constant, linear and quadratic.
    pub attenuation: [f64; 3],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    Ambient,
    Directional,
    Point,
    /// `degrees` is the cone's whole angle.
    Spot {
        degrees: f64,
        exponent: f64,
    },
}
