//! What the window needs of a robot beyond its scene: the look of collision shapes, its faults and its flags.

use std::sync::Arc;

use super::loading::OpenRequest;
use super::shown::Shown;
use crate::inspect::robot;
use crate::job::Job;
use crate::math::{Bounds, linear_color};
use crate::read::{self, Disk};
use crate::scene::material::{Alpha, ColorRule, Provenance};
use crate::scene::robot::{Role, ShownGeometry};
use crate::scene::{Material, MaterialId, Pose, Scene, SourceFile, Spot};
use crate::view::InstanceSet;

/// A teal that few robots are painted in, and that is far from the orange of the selection.
const VEIL_COLOR: [f32; 3] = [0.15, 0.75, 0.8];
const VEIL_OPACITY: f32 = 0.22;

pub struct RobotFault {
    pub message: String,
    pub file: SourceFile,
    pub spot: Spot,
}

/// Makes the collision shapes translucent, if the scene has visuals for them to cover.
pub fn veil_collisions(scene: &mut Scene) {
    let Some(robot) = &scene.robot else { return };
    if robot.shown != ShownGeometry::Both || !robot.has_visuals || !robot.has_collisions {
        return;
    }

    let is_collision = |id: &_| {
        let placement = robot.placement_of(scene, *id);
        placement.is_some_and(|placement| placement.role == Role::Collision)
    };
    let collisions: Vec<_> = scene.instance_ids().filter(is_collision).collect();

    let veil = Material {
        name: "collision".to_owned(),
        base_color: linear_color(VEIL_COLOR),
        opacity: VEIL_OPACITY,
        alpha: Alpha::Blend,
        color_rule: ColorRule::Multiply,
        provenance: Provenance::Default,
        ..Material::PLAIN
    };
    let veil = MaterialId::push(&mut scene.materials, veil);

    for id in collisions {
        let slots = scene.shape_of(id).parts.iter().map(|part| part.slot);
        let last_slot = slots.max().unwrap_or(0);
        scene.instances[id.index()].materials = (0..=last_slot).map(|_| Some(veil)).collect();
    }
}

/// The box around the visible parts of a world that has a ground plane, beside which they would be specks.
pub fn bounds_without_ground(scene: &Scene, pose: &Pose, hidden: &InstanceSet) -> Option<Bounds> {
    let robot = scene.robot.as_ref()?;
    if !robot.placements.iter().any(|placement| placement.is_plane) {
        return None;
    }

    let is_plane = |id| {
        robot
            .placement_of(scene, id)
            .is_some_and(|placement| placement.is_plane)
    };
    let rest = scene
        .instance_ids()
        .filter(|&id| !hidden.contains(id) && !is_plane(id));
    Some(pose.loose_bounds(scene, rest)).filter(|bounds| !bounds.is_empty())
}

/// The faults that `check` lists. Some take both visuals and collision shapes, so what `shown` lacks is read.
pub fn faults(shown: &Scene, mut source: OpenRequest, job: &Job) -> Vec<RobotFault> {
    let lacks_geometry = shown.robot.as_ref().is_some_and(|robot| {
        robot.shown != ShownGeometry::Both && robot.has_visuals && robot.has_collisions
    });

    source.options.robot.geometry = Some(ShownGeometry::Both);
    let read_whole =
        || read::load_all(&Arc::<Disk>::default(), &source.files, &source.options, job).ok();
    let whole = lacks_geometry.then(read_whole).flatten();
    let scene = whole.as_ref().unwrap_or(shown);

    let faults = robot::faults(scene).into_iter();
    faults
        .map(|fault| RobotFault {
            message: fault.message,
            file: scene.files[fault.place.file].clone(),
            spot: fault.place.spot,
        })
        .collect()
}

/// The names and values of the flags that load a robot as it is shown.
pub fn flags(shown: &Shown) -> Vec<(&'static str, String)> {
    let Some(robot) = shown.robot() else {
        return Vec::new();
    };
    let options = &shown.loaded.source.options.robot;
    let mut flags = Vec::new();

    if let Some(geometry) = options.geometry {
        flags.push(("geometry", format!("{geometry:?}").to_lowercase()));
    }
    for (name, value) in &options.arguments {
        flags.push(("arg", format!("{name}={value}")));
    }
    for (joint, value) in robot.joints.iter().zip(robot.values(&shown.pose)) {
        if joint.is_free() && (value - joint.home_value()).abs() > 1e-9 {
            flags.push(("joint", format!("{}={value}", joint.name)));
        }
    }
    flags
}
