//! Packages that are missing, files that are watched, and the robot of a folder.

use std::fs;

use super::{BOX, error_of, load, robot, urdf};
use crate::job::Job;
use crate::read::robot::robots_in_folder;
use crate::read::{self, Options};
use crate::testing::case;

const FAR_MESH: &str =
    r#"<visual><geometry><mesh filename="file://$(find far)/a.stl"/></geometry></visual>"#;

#[test]
fn a_missing_package_is_named_whether_or_not_anything_is_left() {
    let scene = load(&[(
        "a.urdf",
        &urdf(&format!(r#"<link name="a">{BOX}{FAR_MESH}</link>"#)),
    )]);
    assert_eq!(robot(&scene).missing_packages, ["far"]);

    let only_mesh = format!(r#"<link name="a">{FAR_MESH}</link>"#);
    for content in [
        &only_mesh,
        r#"<xacro:include filename="$(find far)/a.xacro"/>"#,
    ] {
        assert_eq!(
            error_of(&[("a.urdf", &urdf(content))]).missing_package(),
            Some("far")
        );
    }
}

#[test]
fn every_file_that_is_read_is_watched() {
    for (file, parts) in [
        (
            "xacro-includes/cart_top/urdf/cart.urdf.xacro",
            ["cart_parts/urdf/sizes.xacro", "hub.stl"],
        ),
        (
            "xacro-yaml/yaml_arm/urdf/arm.xacro",
            ["arm.yaml", "arm.xacro"],
        ),
        (
            "sdf-world/worlds/yard.world",
            ["model.config", "current.sdf"],
        ),
        (
            "sdf-materials/painted_sign/model.sdf",
            ["paints.material", "halves.png"],
        ),
    ] {
        let scene = read::load(
            &case("robots").join(file),
            &Options::default(),
            &Job::default(),
        )
        .unwrap();
        for part in parts {
            assert!(
                scene.dependencies.iter().any(|path| path.ends_with(part)),
                "{part}"
            );
        }
    }
}

#[test]
fn a_model_folder_gives_its_newest_version() {
    let folder = case("robots/sdf-world/yard_crate");
    assert_eq!(robots_in_folder(&folder), [folder.join("current.sdf")]);
}

#[test]
fn a_package_gives_its_whole_robots_with_its_namesake_first() {
    let root = tempfile::tempdir().unwrap();
    let package = root.path().join("rover_description");
    let folder = package.join("urdf");
    fs::create_dir_all(&folder).unwrap();

    for (name, content) in [
        ("arm.urdf", r#"<link name="a"/>"#),
        ("base.xacro", r#"<link name="a"/>"#),
        ("macros.xacro", r#"<xacro:macro name="wheel"/>"#),
        (
            "rover.urdf.xacro",
            r#"<xacro:include filename="$(find rover_description)/urdf/base.xacro"/><xacro:wheel/>"#,
        ),
    ] {
        fs::write(folder.join(name), urdf(content)).unwrap();
    }
    assert_eq!(
        robots_in_folder(&package),
        ["rover.urdf.xacro", "arm.urdf"].map(|name| folder.join(name))
    );
}
