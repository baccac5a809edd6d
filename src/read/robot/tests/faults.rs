//! What `check` finds in a robot, and what a faulty element costs.

use super::{BOX, load, robot, try_load, urdf, warnings};
use crate::diagnostic::WarningKind;
use crate::inspect::robot::{FaultKind, faults};
use crate::read::Options;
use crate::scene::robot::ShownGeometry;

/// The faults of a link that has a visual cube of 1 m and some further content.
fn faults_of_link(content: &str) -> Vec<FaultKind> {
    let mut options = Options::default();
    options.robot.geometry = Some(ShownGeometry::Both);

    let text = urdf(&format!(r#"<link name="a">{BOX}{content}</link>"#));
    let scene = try_load(&[("a.urdf", &text)], &options).unwrap();
    faults(&scene).iter().map(|fault| fault.kind).collect()
}

#[test]
fn an_inertia_must_be_that_of_some_body() {
    for (moments, is_possible) in [
        (r#"ixx="1" iyy="1" izz="1""#, true),
        (r#"ixx="1" iyy="1" izz="2""#, true),
        (r#"ixx="1" iyy="1" izz="0""#, true),
        (r#"ixx="0" iyy="0" izz="0""#, true),
        (r#"ixx="1" iyy="1" izz="2.1""#, false),
        (r#"ixx="1" iyy="1" izz="-1""#, false),
        (r#"ixx="1" iyy="1" izz="1" ixy="0.9""#, false),
    ] {
        let found = faults_of_link(&format!(
            r#"<inertial><mass value="1"/><inertia {moments}/></inertial>"#
        ));
        assert_eq!(
            found,
            Vec::from_iter((!is_possible).then_some(FaultKind::ImpossibleInertia)),
            "{moments}"
        );
    }
}

#[test]
fn a_collision_shape_must_be_like_its_visual() {
    for (x, shape, expected) in [
        (0.5, r#"<sphere radius="0.3"/>"#, None),
        (0.0, r#"<box size="0.005 0.005 0.005"/>"#, None),
        (
            0.0,
            r#"<box size="0.001 0.001 0.001"/>"#,
            Some(FaultKind::MisscaledCollision),
        ),
        (
            0.0,
            r#"<box size="1000 1000 1000"/>"#,
            Some(FaultKind::MisscaledCollision),
        ),
        (
            3.0,
            r#"<box size="1 1 1"/>"#,
            Some(FaultKind::StrayCollision),
        ),
        (
            0.0,
            r#"<mesh filename="gone.stl"/>"#,
            Some(FaultKind::MissingMesh),
        ),
    ] {
        let found = faults_of_link(&format!(
            r#"<collision><origin xyz="{x} 0 0"/><geometry>{shape}</geometry></collision>"#
        ));
        assert_eq!(found, Vec::from_iter(expected), "{shape}");
    }
}

#[test]
fn one_stray_shape_among_several_is_found() {
    let at = |x| {
        format!(
            r#"<collision><origin xyz="{x} 0 0"/><geometry><box size="1 1 1"/></geometry></collision>"#
        )
    };

    assert_eq!(
        faults_of_link(&(at(0) + &at(20))),
        [FaultKind::StrayCollision]
    );
}

#[test]
fn reversed_limits_are_found_on_their_line() {
    let text = urdf(&format!(
        r#"<link name="a">{BOX}</link><link name="b"/>
        <joint name="j" type="revolute"><parent link="a"/><child link="b"/><limit lower="2" upper="1"/></joint>"#
    ));
    let scene = load(&[("a.urdf", &text)]);

    let found: Vec<_> = faults(&scene)
        .iter()
        .map(|fault| (fault.kind, fault.place.spot.line()))
        .collect();
    assert_eq!(found, [(FaultKind::ReversedLimits, 2)]);
    assert_eq!(robot(&scene).joints[0].home_value(), 1.0);
}

#[test]
fn a_faulty_element_costs_only_itself() {
    let text = urdf(&format!(
        r#"<link name="a">{BOX}
        <visual><origin xyz="1 2"/><geometry><sphere radius="1"/></geometry></visual>
        <visual><geometry><torus/></geometry></visual>
        <visual><geometry><mesh filename="a.urdf"/></geometry></visual></link>
        <link name="a"/>
        <joint name="j" type="fixed"><parent link="a"/><child link="nobody"/></joint>"#
    ));
    let scene = load(&[("a.urdf", &text)]);

    let found: Vec<_> = scene
        .warnings
        .iter()
        .map(|warning| (warning.line().unwrap(), warning.kind()))
        .collect();
    let kinds = [
        WarningKind::BadNumber,
        WarningKind::BadMesh,
        WarningKind::MissingModel,
        WarningKind::BadLink,
        WarningKind::BadJoint,
    ];
    assert_eq!(found, (2..).zip(kinds).collect::<Vec<_>>());
    assert_eq!(scene.instances.len(), 2);
}

#[test]
fn a_fault_has_its_line_with_any_line_end() {
    let lines = [
        r#"<link name="a">"#,
        BOX,
        r#"<visual><geometry><mesh filename="gone.stl"/></geometry></visual>"#,
        "</link>",
    ];

    for line_end in ["\n", "\r\n", "\r"] {
        let scene = load(&[("a.urdf", &urdf(&lines.join(line_end)))]);
        let warning = &warnings(&scene)[0];
        assert!(warning.contains("a.urdf:3:"), "{warning}");
    }
}
