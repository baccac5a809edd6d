//! Moving joints, and robots in merged scenes.

use std::f64::consts::PI;

use glam::{DAffine3, DMat3, DVec3};
use proptest::prelude::*;

use super::{BOX, assert_link_at, load, robot, try_load, urdf, warnings};
use crate::diagnostic::ErrorKind;
use crate::read::Options;
use crate::scene::robot::{Role, ShownGeometry};
use crate::scene::{Pose, Scene, invariants};
use crate::testing::{CUBE, seeded};

fn joint(name: &str, kind: &str, parent: &str, child: &str, content: &str) -> String {
    format!(
        r#"<link name="{child}"/><joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>{content}</joint>"#
    )
}

/// Three fingers that slide along X. `b` follows `a`, and `c` follows `b`.
fn gripper() -> String {
    let fingers = [
        joint("a", "prismatic", "palm", "first", ""),
        joint(
            "b",
            "prismatic",
            "palm",
            "second",
            r#"<mimic joint="a" multiplier="2" offset="1"/>"#,
        ),
        joint(
            "c",
            "prismatic",
            "palm",
            "third",
            r#"<mimic joint="b" multiplier="-3"/>"#,
        ),
    ];
    urdf(&format!(
        r#"<link name="palm">{BOX}</link>{}"#,
        fingers.concat()
    ))
}

fn posed(scene: &Scene, values: &[f64]) -> Pose {
    Pose::default().changed(scene, None, robot(scene).overrides(values))
}

fn words(vector: DVec3) -> String {
    format!("{} {} {}", vector.x, vector.y, vector.z)
}

#[derive(Debug)]
struct Step {
    position: DVec3,
    radians: DVec3,
    axis: DVec3,
    slides: bool,
    value: f64,
}

fn step() -> impl Strategy<Value = Step> {
    let vector = || prop::array::uniform3(-PI..PI).prop_map(DVec3::from);
    let plain_axes =
        prop::sample::select(vec![DVec3::X, DVec3::NEG_X, DVec3::new(-1.0, 1e-9, 0.0)]);
    let axis = prop_oneof![vector(), plain_axes];

    (vector(), vector(), axis, any::<bool>(), -PI..PI).prop_map(
        |(position, radians, axis, slides, value)| Step {
            position,
            radians,
            axis,
            slides,
            value,
        },
    )
}

impl Step {
    fn as_joint(&self, number: usize) -> String {
        let [position, radians, axis] = [self.position, self.radians, self.axis].map(words);
        let kind = if self.slides {
            "prismatic"
        } else {
            "continuous"
        };
        let content = format!(r#"<origin xyz="{position}" rpy="{radians}"/><axis xyz="{axis}"/>"#);
        joint(
            &format!("j{number}"),
            kind,
            &format!("l{number}"),
            &format!("l{}", number + 1),
            &content,
        )
    }

    /// By URDF's definition.
    fn parent_from_child(&self) -> DAffine3 {
        let [roll, pitch, yaw] = self.radians.to_array();
        let rotation = DMat3::from_rotation_z(yaw)
            * DMat3::from_rotation_y(pitch)
            * DMat3::from_rotation_x(roll);
        let axis = self.axis.normalize();
        let motion = if self.slides {
            DAffine3::from_translation(axis * self.value)
        } else {
            DAffine3::from_axis_angle(axis, self.value)
        };
        DAffine3::from_mat3_translation(rotation, self.position) * motion
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_slider_and_a_flag_both_give_the_product_of_the_joints(steps in prop::collection::vec(step(), 1..8)) {
        let joints: String = steps.iter().enumerate().map(|(number, step)| step.as_joint(number)).collect();
        let text = urdf(&format!(r#"<link name="l0">{BOX}</link>{joints}"#));
        let values: Vec<f64> = steps.iter().map(|step| step.value).collect();
        let expected: DAffine3 = steps.iter().map(Step::parent_from_child).fold(DAffine3::IDENTITY, |a, b| a * b);

        let mut options = Options::default();
        options.robot.joints = (0..).map(|number| format!("j{number}")).zip(values.clone()).collect();
        let flagged = try_load(&[("a.urdf", &text)], &options).unwrap();
        let plain = load(&[("a.urdf", &text)]);

        for (scene, pose) in [(&plain, posed(&plain, &values)), (&flagged, Pose::new(&flagged, None))] {
            let tip = robot(scene).links.last().unwrap();
            prop_assert!(tip.world_from_link(&pose).abs_diff_eq(expected, 1e-6));

            let read_back = robot(scene).values(&pose);
            prop_assert!(read_back.iter().zip(&values).all(|(a, b)| (a - b).abs() < 1e-12));
        }
    }
}

#[test]
fn a_chain_of_mimics_follows_its_first_leader() {
    let scene = load(&[("a.urdf", &gripper())]);
    let pose = posed(&scene, &[0.5, 99.0, 99.0]);

    assert_eq!(robot(&scene).values(&pose), [0.5, 2.0, -6.0]);
    assert_link_at(&scene, &pose, "third", [-6.0, 0.0, 0.0]);
}

#[test]
fn mimics_in_a_cycle_are_free() {
    let text = gripper().replacen("</joint>", r#"<mimic joint="c"/></joint>"#, 1);
    let scene = load(&[("a.urdf", &text)]);

    assert!(robot(&scene).joints.iter().all(|joint| joint.is_free()));
    assert_eq!(
        warnings(&scene)[0],
        "a.urdf:1: joint a mimics nothing: its leaders form a cycle"
    );
}

#[test]
fn a_value_that_cannot_be_used_is_reported() {
    let mut options = Options::default();
    options.robot.joints = vec![("b".to_owned(), 5.0), ("d".to_owned(), 1.0)];
    let scene = try_load(&[("a.urdf", &gripper())], &options).unwrap();

    assert_eq!(
        warnings(&scene),
        [
            "a.urdf:1: joint b is not set: it follows a",
            "a.urdf: there is no joint named d"
        ]
    );
    assert_eq!(
        options.robot.check_joint_names(&scene).unwrap_err().kind(),
        ErrorKind::UnknownJoint
    );
}

#[test]
fn merged_robots_move_apart_from_each_other() {
    let files = [
        ("cube.obj", CUBE.to_owned()),
        ("a.urdf", gripper()),
        ("b.urdf", gripper().replace("third", "last")),
    ];
    let scene = Scene::merged(
        files
            .iter()
            .map(|(name, text)| load(&[(name, text)]))
            .collect(),
    );
    invariants::assert_sound(&scene);

    let pose = posed(&scene, &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0]);
    assert_link_at(&scene, &pose, "third", [-3.0, 0.0, 0.0]);
    assert_link_at(&scene, &pose, "last", [-9.0, 0.0, 0.0]);

    let file_of = |instance| {
        Some(
            scene.files[robot(&scene).placement_of(&scene, instance)?.place.file]
                .name
                .as_str(),
        )
    };
    assert_eq!(
        scene.instance_ids().map(file_of).collect::<Vec<_>>(),
        [None, Some("a.urdf"), Some("b.urdf")]
    );
}

#[test]
fn an_instance_leads_to_its_role_and_to_the_line_in_the_macro() {
    let parts = urdf(
        r#"<xacro:macro name="solid" params="role"><xacro:element xacro:name="${role}"><geometry>
        <mesh filename="cube.obj"/></geometry></xacro:element></xacro:macro>"#,
    );
    let whole = urdf(
        r#"<xacro:include filename="parts.xacro"/><link name="a"><xacro:solid role="visual"/><xacro:solid role="collision"/></link>"#,
    );
    let mut options = Options::default();
    options.robot.geometry = Some(ShownGeometry::Both);
    let scene = try_load(
        &[
            ("a.xacro", &whole),
            ("parts.xacro", &parts),
            ("cube.obj", CUBE),
        ],
        &options,
    )
    .unwrap();

    let origin = |instance| {
        let placement = robot(&scene).placement_of(&scene, instance).unwrap();
        (
            placement.role,
            scene.files[placement.place.file].name.as_str(),
            placement.place.spot.line(),
        )
    };
    assert_eq!(
        scene.instance_ids().map(origin).collect::<Vec<_>>(),
        [
            (Role::Visual, "parts.xacro", 2),
            (Role::Collision, "parts.xacro", 2)
        ]
    );
    assert_eq!(scene.shapes.len(), 1, "a mesh is stored once");
}
