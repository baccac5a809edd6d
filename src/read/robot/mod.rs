//! Robot descriptions: URDF and SDF, either of which may be written in xacro.
//!
//! A file is parsed and expanded into a tree of elements, `urdf` or `sdf` turns that into a description of links and
//! joints, and `assemble` builds the scene from it.

mod assemble;
mod description;
mod folder;
mod kinematics;
mod ogre;
mod paint;
mod primitives;
mod prune;
mod reader;
mod sdf;
mod solids;
#[cfg(test)]
mod tests;
mod urdf;
mod xacro;
mod xml;

use super::Load;
use super::files::Input;
use crate::diagnostic::{Error, ErrorKind, Result, WarningKind, fail};
use crate::math::Axis;
use crate::scene::robot::{Role, ShownGeometry};
use crate::scene::{Format, Scene};
pub use folder::{is_only_a_part, robots_in_folder};
use reader::Reader;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RobotOptions {
    /// The values that joints have at rest, in radians or metres, by the joint's name.
    pub joints: Vec<(String, f64)>,
    /// `None` is the visuals, or the collision shapes if there is no visual.
    pub geometry: Option<ShownGeometry>,
    /// The values of xacro's arguments.
    pub arguments: Vec<(String, String)>,
}

impl RobotOptions {
    /// Fails if a value is given for a joint that the scene lacks. The reader only warns of that, since in the
    /// window a joint may go away while its file is edited.
    pub fn check_joint_names(&self, scene: &Scene) -> Result<()> {
        let joints = scene.robot.as_ref().map_or(&[][..], |robot| &robot.joints);
        let is_known = |name: &str| joints.iter().any(|joint| joint.name == name);
        let Some((unknown, _)) = self.joints.iter().find(|(name, _)| !is_known(name)) else {
            return Ok(());
        };

        let free = joints.iter().filter(|joint| joint.is_free());
        let names: Vec<&str> = free.map(|joint| joint.name.as_str()).collect();
        if names.is_empty() {
            fail!(
                UnknownJoint,
                "there is no joint named {unknown}; the file has none that moves"
            );
        }
        fail!(
            UnknownJoint,
            "there is no joint named {unknown}; those that move are: {}",
            names.join(", ")
        )
    }
}

pub(super) fn read(load: &mut Load, input: Input) -> Result<()> {
    if load.is_linked() {
        fail!(
            Unsupported,
            "this is a robot description, where a mesh is needed"
        );
    }
    load.scene.unit_meters = Some(1.0);
    load.scene.up_axis = Axis::Z;
    load.scene.declares_up_axis = true;

    let path = load.model.clone();
    let mut reader = Reader::new(load);
    let written = reader.parse(input, &path)?;
    let root = xacro::expanded(&mut reader, written.root)?;

    let description = match reader.load.scene.format {
        Format::Sdf => sdf::describe(&mut reader, &root)?,
        _ => urdf::describe(&mut reader, &root),
    };
    assemble::assemble(&mut reader, &description)?;

    if reader.load.scene.instances.is_empty() {
        explain_emptiness(&reader, &description)?;
    }
    Ok(())
}

/// Fails with the cause of an empty scene, where that is one that only robots have.
fn explain_emptiness(reader: &Reader, description: &description::Description) -> Result<()> {
    let warnings = reader.load.warnings.clone().into_sorted("");
    let missing = warnings
        .iter()
        .find(|warning| warning.kind() == WarningKind::MissingModel);

    if let Some(missing) = missing {
        let message = format!("nothing to draw; {}", missing.message());
        let error = match reader.missing_packages.first() {
            Some(package) => Error::new(ErrorKind::MissingPackage, message).about(package),
            None => Error::new(ErrorKind::Empty, message),
        };
        return Err(error
            .in_file(missing.file())
            .at(missing.line().unwrap_or(0)));
    }
    if !warnings.is_empty() {
        return Ok(());
    }

    let mut solids = description.links.iter().flat_map(|link| &link.solids);
    match solids.next().map(|solid| solid.role) {
        _ if description.links.is_empty() => {
            fail!(
                Empty,
                "nothing to draw: the file has no link; it may be a part for another file to include"
            )
        }
        Some(Role::Visual) => fail!(Empty, "nothing to draw: no link has a collision shape"),
        Some(Role::Collision) => fail!(Empty, "nothing to draw: no link has a visual"),
        None => fail!(
            Empty,
            "nothing to draw: no link has a visual or a collision shape"
        ),
    }
}
