//! Moving a robot's joints, and finding its packages and its faults.

use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

use egui::{PointerButton, Role, vec2};
use glam::DVec2;

use super::*;
use crate::app::command::{Effect, Purpose, Tab};
use crate::math::Axis;
use crate::testing::{CUBE, case};
use crate::view::Section;

/// On the axis of the forearm at rest, which is 3 cm thick and turns about Y at a height of 0.48.
pub(super) const FOREARM: DVec3 = DVec3::new(0.0, 0.0, 0.65);

/// A robot whose one mesh lies in the package `parts`, with or without a box of its own.
fn needing_parts(has_box: bool) -> String {
    let own = r#"<visual><geometry><box size="0.5 0.5 0.5"/></geometry></visual>"#;
    format!(
        "<robot name=\"r\"><link name=\"body\">{}\n<visual><geometry>\n\
         <mesh filename=\"package://parts/cube.obj\"/>\n</geometry></visual></link></robot>",
        if has_box { own } else { "" }
    )
}

fn arm_text() -> String {
    std::fs::read_to_string(case("robots/desk-arm/arm.urdf.xacro")).unwrap()
}

pub(super) fn arm() -> App {
    App::showing("arm.urdf.xacro", &arm_text())
}

impl App {
    fn joint_number(&self, name: &str) -> usize {
        let joints = &self.shown().robot().unwrap().joints;
        joints.iter().position(|joint| joint.name == name).unwrap()
    }

    pub(super) fn joint_value(&self, name: &str) -> f64 {
        let shown = self.shown();
        shown.robot().unwrap().values(&shown.pose)[self.joint_number(name)]
    }

    fn set_joint(&mut self, name: &str, value: f64) {
        self.apply(Command::SetJoint(self.joint_number(name), value));
        self.settle();
    }

    fn choose_path(&mut self, purpose: Purpose, path: &Path) {
        self.apply(Command::Chosen(purpose, vec![path.to_owned()]));
        self.settle();
    }

    fn drawn_triangles(&self) -> u64 {
        self.shown().loaded.stats.drawn_triangles
    }
}

#[test]
fn only_a_robot_has_the_joints_tab() {
    let mut app = arm();
    assert_eq!(app.state().tab, Tab::Joints);

    app.open(&app.write("cube.obj", CUBE));
    assert!(app.state().tab == Tab::Stats && !app.says("Joints"));
}

#[test]
fn sliders_keep_to_the_limits_and_mimics_follow_until_the_reset() {
    let mut app = arm();
    let at_rest = app.picture();
    let uploaded = app.shown().loaded.prepared.clone();

    let slider = app
        .harness
        .get_by_role_and_label(Role::Slider, "elbow")
        .rect();
    app.drag(PointerButton::Primary, slider.center(), vec2(-400.0, 0.0));
    assert!((app.joint_value("elbow").to_degrees() + 120.0).abs() < 1e-9);
    assert!(app.harness.query_all_by_value("-120.0°").next().is_some());
    app.click("Radians");
    assert!(
        app.harness
            .query_all_by_value("-2.094 rad")
            .next()
            .is_some()
    );

    app.set_joint("left_finger", 5.0);
    app.set_joint("right_finger", 0.0);
    app.set_joint("elbow", f64::NAN);
    assert_eq!(
        [
            app.joint_value("left_finger"),
            app.joint_value("right_finger")
        ],
        [0.02; 2]
    );
    assert!(app.joint_value("elbow") < -2.0 && app.picture() != at_rest);
    assert!(Arc::ptr_eq(&uploaded, &app.shown().loaded.prepared));
    assert_eq!(app.state().overlays().count(), 0);

    app.click("Reset");
    assert_eq!(
        [app.joint_value("elbow"), app.joint_value("right_finger")],
        [0.0; 2]
    );
}

#[test]
fn a_dragged_link_follows_the_pointer_and_any_other_drag_orbits() {
    let mut app = arm();
    app.press(Key::Num1);
    let camera = app.state().view.camera;

    // An eighth of a turn about the elbow.
    let from = app.on_screen(FOREARM);
    let to = app.on_screen(DVec3::new(0.12, 0.0, 0.6));
    app.drag(PointerButton::Primary, from, to - from);
    assert!((app.joint_value("elbow").to_degrees() - 45.0).abs() < 1.5);
    assert!(app.state().view.camera == camera && app.state().held_joint().is_none());

    let elbow = app.joint_value("elbow");
    let orbits_from = |app: &mut App, start: Pos2| {
        app.press(Key::Num1);
        let before = app.state().view.camera.back();
        app.drag(PointerButton::Primary, start, vec2(30.0, 0.0));
        app.state().view.camera.back() != before && app.joint_value("elbow") == elbow
    };
    let base = app.on_screen(DVec3::new(0.1, -0.06, 0.015));
    assert!(orbits_from(&mut app, base));
    assert!(orbits_from(&mut app, from - vec2(200.0, 0.0)));
    app.click("Stats");
    assert!(orbits_from(&mut app, to));
}

#[test]
fn a_dragged_mimic_moves_its_leader() {
    let mut app = arm();
    app.press(Key::Num3);

    let from = app.on_screen(DVec3::new(0.0125, -0.006, 0.9));
    let to = app.on_screen(DVec3::new(0.0125, -0.021, 0.9));
    app.drag(PointerButton::Primary, from, to - from);
    assert!((app.joint_value("left_finger") - 0.015).abs() < 1e-3);
}

#[test]
fn measures_picking_sections_and_exports_follow_the_pose() {
    let mut app = arm();
    let section = Section {
        direction: Axis::X.direction(),
        share: 0.75,
        is_flipped: false,
    };
    app.apply(Command::SetSection(section));
    let level = |view: &crate::view::View| view.section.unwrap().plane(&view.bounds).0.x;
    let level_at_rest = level(&app.state().view);

    // The forearm, the hand and a finger now reach along X.
    app.set_joint("elbow", FRAC_PI_2);
    let reach = |app: &App| app.shown().measures().bounds.max.x;
    assert!((reach(&app) - 0.44).abs() < 1e-6);
    assert!((level(&app.state().view) - level_at_rest).abs() < 1e-9);

    app.press(Key::C);
    app.click_on(DVec3::new(0.15, 0.0, 0.48));
    assert_eq!(app.fact("Moved by"), "elbow");

    let exports = ["posed.stl", "posed.glb"].map(|name| app.folder.path().join(name));
    for path in &exports {
        app.choose_path(Purpose::Export { is_all: true }, path);
    }
    for path in &exports {
        app.open(path);
        assert!((reach(&app) - 0.44).abs() < 1e-5, "{path:?}");
    }
}

#[test]
fn a_posed_robot_can_be_simplified_and_copied_as_a_command() {
    let mut app = arm();
    app.set_joint("elbow", 1.5);
    app.press_with(Modifiers::SHIFT, Key::S);
    assert!(app.shown().simplified().is_some());

    let path = app.folder.path().join("simple.stl");
    app.choose_path(Purpose::ExportSimplified, &path);
    app.apply(Command::Do(crate::app::action::Action::CopyCommand));
    let effects = app.harness.state_mut().state.take_effects();
    assert!(matches!(&effects[..], [Effect::CopyText(text)] if text.contains("elbow=1.")));

    app.open(&path);
    assert!(app.shown().measures().bounds.max.x > 0.25);
}

#[test]
fn collision_shapes_show_alone_or_over_the_visuals_in_the_same_pose() {
    let mut app = arm();
    let visuals = app.drawn_triangles();
    app.set_joint("elbow", 1.0);

    app.click("Collision");
    let collisions = app.drawn_triangles();
    assert_eq!(app.shown().loaded.stats.instances, 3);

    let is_teal = |[red, green, blue, _]: [u8; 4]| {
        green.saturating_sub(red) > 25 && green.abs_diff(blue) < 20
    };
    assert_eq!(app.count_pixels(is_teal), 0);
    app.click("Both");
    assert!(app.count_pixels(is_teal) > 1000);
    assert_eq!(app.drawn_triangles(), visuals + collisions);
    assert!((app.joint_value("elbow") - 1.0).abs() < 1e-9);

    let path = app.folder.path().join("both.glb");
    app.choose_path(Purpose::Export { is_all: true }, &path);
    app.open(&path);
    assert_eq!(app.drawn_triangles(), visuals + collisions);
}

#[test]
fn a_reload_keeps_the_camera_and_the_joints_that_remain() {
    let mut app = arm();
    app.set_joint("shoulder", 0.5);
    app.set_joint("elbow", 2.0);
    app.set_joint("wrist", 1.0);
    app.apply(Command::Orbit(DVec2::new(0.3, 0.1)));
    let camera = app.state().view.camera;

    let edited = arm_text()
        .replace("radians(120)", "1.5")
        .replace("\"wrist\"", "\"cuff\"");
    app.write("arm.urdf.xacro", edited);
    app.apply(Command::FilesChanged);
    app.settle();

    let values = DVec3::from(["shoulder", "elbow", "cuff"].map(|name| app.joint_value(name)));
    assert!(values.abs_diff_eq(DVec3::new(0.5, 1.5, 0.0), 1e-9));
    assert!(app.state().view.camera == camera && app.shown().scene().warnings.is_empty());
}

#[test]
fn a_click_names_the_line_of_the_mesh_and_the_line_that_placed_it() {
    let mut app = App::empty();
    app.write("parts/cube.obj", CUBE);
    app.write("parts/urdf/r.urdf", needing_parts(false));
    app.open(&app.folder.path().join("parts"));
    assert_eq!(app.state().title(), "r.urdf - meshlens");

    app.click_on(DVec3::Z);
    assert!(app.says("cube.obj:9") && app.says("f 5 6 8 7"));
    assert!(app.says("r.urdf:3") && app.says("<mesh filename"));
}

#[test]
fn a_missing_package_is_asked_for_and_remembered() {
    for has_box in [true, false] {
        let mut app = App::showing("other.obj", CUBE);
        let robot = app.write("robot/urdf/r.urdf", needing_parts(has_box));
        let mesh = app.write("far/away/here/stuff/cube.obj", CUBE);
        let wrong = app.write("far/away/wrong/readme.txt", "");
        let purpose = Purpose::Package("parts".into());
        let whole = if has_box { 24 } else { 12 };

        app.open(&robot);
        app.click("Locate parts…");
        let effects = app.harness.state_mut().state.take_effects();
        assert!(matches!(&effects[..], [Effect::Ask(asked, _)] if *asked == purpose));

        app.choose_path(purpose.clone(), wrong.parent().unwrap());
        assert!(app.says("Locate parts…"));
        app.choose_path(purpose, mesh.parent().unwrap());
        assert!(app.state().title().starts_with("r.urdf") && app.drawn_triangles() == whole);
        assert!(!app.says("Locate parts…"));

        app.press_with(Modifiers::COMMAND, Key::W);
        app.open(&robot);
        assert_eq!(app.drawn_triangles(), whole);

        // A package beside the robot beats the one that is remembered.
        app.write("parts/cube.obj", format!("{CUBE}f 1 2 3\n"));
        app.open(&robot);
        assert_eq!(app.drawn_triangles(), whole + 1);
    }
}

#[test]
fn health_lists_faults_of_collision_shapes_that_are_not_shown() {
    let mut app = App::showing(
        "r.urdf",
        r#"<robot name="r"><link name="body">
        <visual><geometry><box size="1 1 1"/></geometry></visual>
        <collision><geometry><box size="1000 1000 1000"/></geometry></collision></link></robot>"#,
    );
    app.click("Health");
    assert!(app.says("1,000 times the size") && app.drawn_triangles() == 12);

    app.click("r.urdf:3");
    assert!(app.says("1000 1000 1000"));
}

#[test]
fn a_world_is_fitted_without_its_ground() {
    let app = App::showing(
        "w.sdf",
        r#"<sdf version="1.9"><world name="w"><model name="m"><link name="l">
        <visual name="ground"><geometry><plane><normal>0 0 1</normal><size>100 100</size></plane></geometry></visual>
        <visual name="crate"><geometry><box><size>1 1 1</size></box></geometry></visual></link></model></world></sdf>"#,
    );
    assert!(app.state().view.camera.distance < 10.0);
}
