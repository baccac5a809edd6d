//! Inspecting skins and morphs.

use egui::{PointerButton, Role, vec2};

use super::*;
use crate::inspect::heat::RAMP;
use crate::testing::{CUBE, case};

const HIP: DVec3 = DVec3::X;
const KNEE: DVec3 = DVec3::new(1.0, 2.0, 0.0);

/// A limb whose foot the hip holds alone. The knee, bent by 30 degrees, holds three quarters of its top.
fn limb() -> App {
    let mut app = App::empty();
    app.open(&case("collada-animation/skin-bind-shape/model.dae"));
    app.press(Key::Num0);
    app
}

fn selected_bone(app: &App) -> Option<&str> {
    Some(&app.shown().scene().nodes[app.state().selected_bone()?].name)
}

fn count_ramp_stop(app: &mut App, stop: usize) -> usize {
    app.count_pixels(|pixel| (0..3).all(|channel| pixel[channel].abs_diff(RAMP[stop][channel]) < 8))
}

#[test]
fn an_animated_file_plays_until_it_returns_to_the_written_pose() {
    let mut app = App::empty();
    app.open(&case("collada-animation/skin-bind-shape/model.dae"));
    assert!(app.state().playback.is_playing && app.state().playback.seconds > 0.0);

    app.press(Key::Num0);
    assert!(app.says("as written") && app.shown().pose.moment.is_none());
    assert!(app.state().next_tick().is_none());

    app.open(&app.write("still.obj", CUBE));
    assert!(app.state().next_tick().is_none() && !app.says("Rig"));
}

#[test]
fn a_bone_is_selected_in_the_outline_and_in_the_picture() {
    let mut app = limb();
    app.click("Outline");
    app.apply(Command::Do(crate::app::action::Action::UnfoldAll));
    app.settle();
    app.click("knee");
    assert_eq!(app.fact("Parent"), "hip");
    assert_eq!(app.fact("Translation"), "0, 2, 0");
    assert_eq!(app.fact("Rotation X, Y, Z"), "0°, 0°, 30°");
    assert!(app.state().view.camera.pivot.y > 2.5, "the top is framed");

    app.press(Key::F);
    app.click_on(HIP.midpoint(KNEE));
    assert_eq!(selected_bone(&app), Some("hip"));

    app.press(Key::F);
    app.click_on(KNEE);
    assert_eq!(selected_bone(&app), Some("knee"));
}

#[test]
fn weights_show_in_the_colours_of_the_legend() {
    let mut app = limb();
    app.press_with(Modifiers::SHIFT, Key::Z);
    app.click("Rig");

    // The knee's weights run from 0 to 0.75 along single triangles, and the hip's from 1 to 0.25.
    app.click("knee");
    app.press(Key::F);
    assert!(app.says("Weight"));
    assert!((0..4).all(|stop| count_ramp_stop(&mut app, stop) > 100));
    assert_eq!(count_ramp_stop(&mut app, 5), 0);

    app.apply(Command::CloseCard);
    app.settle();
    app.click("hip");
    assert!(count_ramp_stop(&mut app, 5) > 100);

    app.press(Key::Escape);
    assert!(!app.says("Weight") && count_ramp_stop(&mut app, 3) == 0);
}

#[test]
fn a_picked_vertex_lists_its_bones_the_strongest_first() {
    let mut app = limb();
    app.press(Key::Num1);
    app.click_on(DVec3::new(0.4, 3.4, 0.5));

    let top = |name: &str| app.harness.get_by_label(name).rect().top();
    assert!(top("knee") < top("hip"));

    app.click("knee");
    assert_eq!(selected_bone(&app), Some("knee"));
}

#[test]
fn a_slider_sets_a_morph_weight_until_the_written_pose_returns() {
    let mut app = App::empty();
    app.open(&case("collada-animation/morph-relative/model.dae"));
    app.press(Key::Num0);
    let written = app.shown().measures().bounds;
    app.click("Rig");

    let morph = &app.shown().loaded.rig.morphs[0];
    let parameter = morph.parameter;
    let slider = app
        .harness
        .get_by_role_and_label(Role::Slider, &morph.name)
        .rect();
    app.drag(PointerButton::Primary, slider.center(), vec2(165.0, 0.0));
    app.settle();
    assert_eq!(app.shown().pose.parameters[parameter.0], 1.0);
    assert_ne!(app.shown().measures().bounds, written);

    app.press(Key::R);
    assert_eq!(app.shown().pose.parameters[parameter.0], 1.0);

    app.press(Key::Num0);
    assert_eq!(app.shown().measures().bounds, written);
}
