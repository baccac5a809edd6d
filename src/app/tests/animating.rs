//! Playing animations, and using the scenes, cameras and lights of a file.

use egui::{Key, PointerButton, vec2};

use super::*;
use crate::testing::{CUBE, animation, case, collada, cube_node};

/// A cube that slides from 0 to 4 in two seconds, past a camera that does the same, under a red light.
/// It stands as written.
fn sliding_cube() -> App {
    let libraries = animation("slide", "a/t.X", "0 2", &[("OUTPUT", "0 4")])
        + &animation("track", "eye/t.X", "0 2", &[("OUTPUT", "0 4")])
        + r##"<library_animation_clips><animation_clip name="late" start="1" end="2"><instance_animation url="#slide"/>
              </animation_clip></library_animation_clips>
              <camera id="lens"><optics><technique_common><perspective><yfov>90</yfov></perspective></technique_common></optics></camera>
              <light id="lamp"><technique_common><directional><color>1 0 0</color></directional></technique_common></light>"##;
    let eye = r##"<node id="eye"><translate sid="t">0 0 5</translate><instance_camera url="#lens"/><instance_light url="#lamp"/></node>"##;
    let mut app = App::showing("a.dae", &collada(&libraries, &(cube_node("a", 0.0) + eye)));
    app.press(Key::Num0);
    app
}

fn left_end(app: &App) -> f64 {
    app.shown().measures().bounds.min.x
}

/// Plays for some seconds, and then pauses.
fn play_for(app: &mut App, seconds: f64) {
    app.harness.key_press(Key::Space);
    app.finish_work();
    app.pass(seconds);

    app.harness.key_press(Key::Space);
    app.finish_work();
    app.pass(0.0);
    app.settle();
}

#[test]
fn the_timeline_plays_steps_scrubs_and_loops() {
    assert!(!App::showing("a.obj", CUBE).says("Play or pause"));

    let mut app = sliding_cube();
    let at_rest = app.picture();
    play_for(&mut app, 0.5);
    assert!(left_end(&app) == 1.0 && app.picture() != at_rest && app.state().next_tick().is_none());

    app.click("Step forward");
    assert!((left_end(&app) - 1.0 - 2.0 / 30.0).abs() < 1e-9);

    app.press(Key::OpenBracket);
    app.choose("1×", "2×");
    play_for(&mut app, 1.0);
    assert!((left_end(&app) - 1.0).abs() < 1e-9, "once round");

    app.harness.get_by_role(egui::Role::Slider).click();
    app.settle();
    assert!((left_end(&app) - 2.0).abs() < 0.05);

    app.choose("Whole timeline", "late");
    assert_eq!(app.state().playback.span, 1.0..2.0);

    app.click("Loop");
    app.harness.key_press(Key::Space);
    app.finish_work();
    app.pass(5.0);
    app.settle();
    assert!(left_end(&app) == 4.0 && !app.state().playback.is_playing);
}

#[test]
fn the_files_camera_follows_its_animation_until_the_mouse_takes_over() {
    let mut app = sliding_cube();
    app.click("File");
    app.click("eye");
    app.apply(Command::Seek(1.0));
    app.settle();
    let eye = app.state().view.camera.eye();
    assert!(eye.abs_diff_eq(DVec3::new(2.0, 0.0, 5.0), 1e-9));

    app.click("The file's lights");
    assert!(app.count_pixels(|[red, green, ..]| red > 150 && green < 60) > 1000);

    let center = app.picture_rect().center();
    app.drag(PointerButton::Primary, center, vec2(30.0, 0.0));
    assert!(
        app.state().navigation.through.is_none()
            && app.state().view.camera.back().dot(DVec3::Z) > 0.9
    );
}

#[test]
fn another_visual_scene_is_one_click_away() {
    let other = format!(
        "<library_visual_scenes><visual_scene id=\"other\">{}</visual_scene></library_visual_scenes>",
        cube_node("b", 7.0)
    );
    let mut app = App::showing("a.dae", &collada(&other, &cube_node("a", 1.0)));
    app.click("File");
    app.click("main");
    assert_eq!(left_end(&app), 1.0);
}

#[test]
fn the_skeleton_shows_over_the_model() {
    let mut app = App::empty();
    app.open(&case("collada-animation/skin-bind-shape/model.dae"));
    let is_green = |[red, green, ..]: [u8; 4]| green > 220 && red < 100;
    assert_eq!(app.count_pixels(is_green), 0);

    app.press(Key::K);
    assert!(app.count_pixels(is_green) > 30);
}

#[test]
fn an_animation_far_from_the_written_pose_stays_in_the_picture() {
    let far = animation("far", "a/t.X", "0 1", &[("OUTPUT", "50 55")]);
    let mut app = App::showing("a.dae", &collada(&far, &cube_node("a", 0.0)));

    app.press(Key::CloseBracket);
    for x in [50.0, 56.0] {
        assert!(app.picture_rect().contains(app.on_screen(DVec3::X * x)));
    }
}
