//! What URDF and SDF have in common: a robot as its files describe it, before any mesh is read.

use std::rc::Rc;

use glam::{DAffine3, DQuat, DVec3};

use super::paint::Paint;
use super::primitives::Primitive;
use super::reader::Reader;
use super::xml::Field;
use crate::diagnostic::WarningKind;
use crate::scene::Place;
use crate::scene::robot::{Inertial, JointKind, Role};

#[derive(Default)]
pub struct Description {
    pub links: Vec<LinkDraft>,
    pub joints: Vec<JointDraft>,
}

pub struct LinkDraft {
    pub name: String,
    /// While all joints are at 0: in the frame of the link's parent for URDF, and in the world's for SDF.
    pub pose: DAffine3,
    pub inertial: Option<Inertial>,
    pub solids: Vec<Solid>,
    pub at: Place,
}

pub struct JointDraft {
    pub name: String,
    pub kind: JointKind,
    /// An index into the links, or `None` for the world.
    pub parent: Option<usize>,
    pub child: usize,
    pub child_from_joint: DAffine3,
    /// Of unit length, in the joint's frame.
    pub axis: DVec3,
    pub lower: Option<f64>,
    pub upper: Option<f64>,
    pub mimic: Option<MimicDraft>,
    pub at: Place,
}

pub struct MimicDraft {
    pub leader: String,
    pub multiplier: f64,
    pub offset: f64,
}

/// A `<visual>` or a `<collision>`.
pub struct Solid {
    pub name: Option<String>,
    pub role: Role,
    pub link_from_solid: DAffine3,
    pub form: Form,
    pub paint: Option<Rc<Paint>>,
    /// A factor of the opacity of all its materials.
    pub opacity: f32,
    /// Where the mesh or primitive is named.
    pub at: Place,
}

pub enum Form {
    Primitive(Primitive),
    Mesh(MeshReference),
}

pub struct MeshReference {
    pub uri: String,
    pub scale: DVec3,
    pub submesh: Option<Submesh>,
}

pub struct Submesh {
    pub name: String,
    pub is_centered: bool,
}

impl MeshReference {
    pub fn new(uri: &str, scale: Option<DVec3>) -> Self {
        Self {
            uri: plain_uri(uri).to_owned(),
            scale: scale.unwrap_or(DVec3::ONE),
            submesh: None,
        }
    }
}

/// `file://$(find NAME)` has two schemes where xacro did not find the package. The second one counts.
pub fn plain_uri(uri: &str) -> &str {
    let uri = uri.trim();
    uri.strip_prefix("file://")
        .filter(|rest| rest.starts_with("package://"))
        .unwrap_or(uri)
}

/// Roll, pitch and yaw turn about the fixed X, Y and Z, in that order.
pub fn pose_from(position: DVec3, radians: DVec3) -> DAffine3 {
    let rotation = DQuat::from_rotation_z(radians.z)
        * DQuat::from_rotation_y(radians.y)
        * DQuat::from_rotation_x(radians.x);
    DAffine3::from_rotation_translation(rotation, position)
}

impl Reader<'_, '_> {
    /// A joint of a type that is not known is fixed, with a warning.
    pub fn joint_kind(&mut self, written: Option<&str>, joint: &str, at: Place) -> JointKind {
        let written = written.unwrap_or_default();
        JointKind::named(written).unwrap_or_else(|| {
            let message =
                format!("joint {joint} is taken as fixed: its type \"{written}\" is not known");
            self.warn(WarningKind::BadJoint, at, message);
            JointKind::Fixed
        })
    }

    /// A joint's axis, at unit length.
    pub fn axis(&mut self, field: Option<Field>, kind: JointKind) -> Option<DVec3> {
        // Exporters give fixed joints an axis of no length.
        kind.motion()?;

        let axis = self.vector(field)?.try_normalize();
        if axis.is_none() {
            self.warn(
                WarningKind::BadJoint,
                field?.at,
                "an axis of no length is ignored",
            );
        }
        axis
    }
}
