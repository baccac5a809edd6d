//! What the files of tests/cases/robots cannot state. `read::tests::damage` also cuts and damages those files.

mod damage;
mod faults;
mod folders;
mod joints;
mod sdf;
mod xacro;

use glam::DVec3;

use crate::diagnostic::{Error, Result};
use crate::read::Options;
use crate::scene::robot::Robot;
use crate::scene::{Pose, Scene};
use crate::testing;

/// A visual, so that there is something to draw.
const BOX: &str = r#"<visual><geometry><box size="1 1 1"/></geometry></visual>"#;

fn urdf(content: &str) -> String {
    format!(r#"<robot name="r">{content}</robot>"#)
}

fn try_load(files: &[(&str, &str)], options: &Options) -> Result<Scene> {
    let files: Vec<_> = files
        .iter()
        .map(|&(name, text)| (name, text.as_bytes()))
        .collect();
    testing::try_load(&files, options)
}

fn load(files: &[(&str, &str)]) -> Scene {
    try_load(files, &Options::default()).unwrap()
}

fn error_of(files: &[(&str, &str)]) -> Error {
    try_load(files, &Options::default()).map(drop).unwrap_err()
}

fn robot(scene: &Scene) -> &Robot {
    scene.robot.as_ref().unwrap()
}

fn warnings(scene: &Scene) -> Vec<String> {
    scene.warnings.iter().map(ToString::to_string).collect()
}

#[track_caller]
fn assert_link_at(scene: &Scene, pose: &Pose, name: &str, expected: [f64; 3]) {
    let link = robot(scene)
        .links
        .iter()
        .find(|link| link.name == name)
        .unwrap();
    let position = link.world_from_link(pose).translation;
    assert!(
        position.abs_diff_eq(DVec3::from(expected), 1e-9),
        "{name} is at {position}"
    );
}
