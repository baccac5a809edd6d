//! Moving the camera, and changing how the model and the window look.

use egui::{Key, Modifiers, PointerButton, vec2};

use super::*;
use crate::app::action::{self, Action};
use crate::app::command::{Effect, FrameStats};
use crate::math::Axis;
use crate::render::Detail;
use crate::testing::{CUBE, case, collada, cube_node, terrain};

fn looks_from(app: &App, direction: DVec3) -> bool {
    app.state().view.camera.back().abs_diff_eq(direction, 1e-9)
}

/// Clicks in each of two frames in a row. The harness's own clicks are too slow for a double click.
fn double_click(app: &mut App, pos: Pos2) {
    let click = [true, false].map(|pressed| egui::Event::PointerButton {
        pos,
        button: PointerButton::Primary,
        pressed,
        modifiers: Modifiers::NONE,
    });

    app.harness.input_mut().events.extend(click.clone());
    app.harness.step();
    app.harness.input_mut().events.extend(click);
    app.settle();
}

#[test]
fn the_pointer_orbits_pans_zooms_and_sets_the_pivot() {
    let mut app = App::showing("a.obj", CUBE);
    let point = DVec3::new(0.3, 0.2, 1.0);
    let fitted = app.state().view.camera;
    let place = app.on_screen(point);

    for button in [PointerButton::Secondary, PointerButton::Middle] {
        app.drag(button, place, vec2(60.0, -40.0));
        assert!(
            app.on_screen(point).distance(place + vec2(60.0, -40.0)) < 0.5,
            "the model follows the pointer"
        );
        app.press(Key::Home);
        assert_eq!(app.state().view.camera, fitted);
    }

    app.harness.hover_at(place);
    app.harness.event(egui::Event::Zoom(2.0));
    app.settle();
    assert!(
        app.state().view.camera.distance < fitted.distance * 0.6
            && app.on_screen(point).distance(place) < 0.5
    );

    double_click(&mut app, place);
    assert!(app.state().view.camera.pivot.distance(point) < 0.01);

    app.drag(PointerButton::Primary, place, vec2(90.0, 30.0));
    let camera = app.state().view.camera;
    assert!(
        camera.back().distance(fitted.back()) > 0.3
            && (camera.world_from_view * DVec3::X).y.abs() < 1e-9,
        "upright"
    );
}

#[test]
fn the_wheel_can_be_reversed() {
    let mut app = App::showing("a.obj", CUBE);
    let comes_nearer = |app: &mut App| {
        let before = app.state().view.camera.eye().length();
        app.harness.hover_at(app.picture_rect().center());
        app.harness.event(egui::Event::MouseWheel {
            source: egui::MouseWheelSource::Wheel,
            unit: egui::MouseWheelUnit::Line,
            delta: vec2(0.0, 1.0),
            phase: egui::TouchPhase::Move,
            modifiers: Modifiers::NONE,
        });
        app.settle();
        app.state().view.camera.eye().length() < before
    };
    assert!(comes_nearer(&mut app));

    app.click("Options");
    app.click("Reverse the wheel");
    assert!(!comes_nearer(&mut app));
}

#[test]
fn keys_and_the_gizmo_glide_to_the_standard_views() {
    let mut app = App::showing("a.obj", CUBE);
    for (key, direction) in [
        (Key::Num1, DVec3::Z),
        (Key::Num3, DVec3::X),
        (Key::Num7, DVec3::Y),
    ] {
        app.press(key);
        assert!(looks_from(&app, direction));
        app.press_with(Modifiers::COMMAND, key);
        assert!(looks_from(&app, -direction));
    }

    app.harness.get_by_label("Look from +X").click();
    app.finish_work();
    app.pass(0.1);
    assert!(!looks_from(&app, DVec3::X) && !looks_from(&app, DVec3::NEG_Y));
    app.settle();
    assert!(looks_from(&app, DVec3::X) && app.state().next_tick().is_none());

    app.press(Key::Num5);
    assert!(app.state().view.camera.is_orthographic);

    app.click("Options");
    app.click("Z");
    app.press(Key::Num7);
    assert!(app.state().view.up == Axis::Z && looks_from(&app, DVec3::Z));
}

#[test]
fn every_mode_gives_a_picture_of_its_own() {
    let mut app = App::empty();
    app.apply(Command::Open(Vec::new()));
    app.settle();
    let mut pictures = vec![app.picture()];

    let is_possible = |entry: &&action::ActionEntry| {
        app.state().can(entry.action) && entry.action != Action::Origin
    };
    let modes: Vec<_> = action::SHADINGS.entries[1..]
        .iter()
        .chain(action::OVERLAYS.entries)
        .filter(is_possible)
        .collect();
    assert_eq!(modes.len(), 13);

    for mode in modes {
        app.press_with(mode.keys[0].modifiers, mode.keys[0].logical_key);
        let picture = app.picture();
        assert!(!pictures.contains(&picture), "{}", mode.label);
        pictures.push(picture);

        let shortcut = app.harness.ctx.format_shortcut(&mode.keys[0]);
        let menu_entry = format!("{} {shortcut}", mode.label);
        app.click("Display");
        app.harness.get_by_label(&menu_entry).click();
        app.settle();
        assert!(
            app.picture() == pictures[0],
            "the menu switches {} off again",
            mode.label
        );
    }
}

#[test]
fn a_section_is_dragged_along_its_axis_and_lets_a_click_through() {
    // Without a floor the cube is open, so the cut is not filled.
    let mut app = App::showing("a.obj", &CUBE.replace("f 1 2 6 5\n", ""));
    app.press(Key::C);

    // The knobs stand off the cube by a share of its radius.
    let edge = 1.0 + 3_f64.sqrt() * 0.04;
    let [from, to] = [0.0, -0.5].map(|z| app.on_screen(DVec3::new(edge, edge, z)));
    app.drag(PointerButton::Primary, from, to - from);
    let section = app.state().view.section.unwrap();
    assert!(section.axis() == Some(Axis::Z) && (section.share - 0.25).abs() < 0.03);

    app.press(Key::Num1);
    app.click_on(DVec3::new(0.2, 0.3, -1.0));
    assert!(app.says("a.obj:10"));
}

#[test]
fn walking_stays_level() {
    let mut app = App::showing("a.obj", CUBE);
    app.click("Walk");
    let eye = app.state().view.camera.eye();
    let shading = app.state().view.shading;

    app.press(Key::W);
    let moved = app.state().view.camera.eye();
    assert!(
        moved.length() < eye.length()
            && (moved.y - eye.y).abs() < 1e-9
            && app.state().view.shading == shading
    );

    app.press(Key::Escape);
    assert!(!app.state().navigation.is_walking);
}

#[test]
fn the_interface_hides_changes_its_theme_and_explains_itself() {
    let mut app = App::showing("a.obj", CUBE);
    app.press(Key::Tab);
    assert!(!app.says("Stats") && app.state().viewport == [1000, 900]);

    app.press(Key::Tab);
    let dark = app.picture()[(0, 0)];
    app.press(Key::T);
    assert!(
        app.picture()[(0, 0)][0] > dark[0] + 100 && app.harness.ctx.theme() == egui::Theme::Light
    );

    app.harness.get_by_label("Fit").hover();
    app.harness.run_steps(12);
    assert!(app.says("Fit  (F)"));

    // The panel is hidden, so that none of its labels lies under the sheet.
    app.press(Key::Tab);
    app.press(Key::H);
    assert_eq!(app.fact("Isolate"), "/");

    app.press(Key::Escape);
    app.press_with(Modifiers::SHIFT, Key::F12);
    let effects = app.harness.state_mut().state.take_effects();
    assert!(
        matches!(&effects[..], [Effect::CopyPicture(image)] if image.width() == app.state().viewport[0])
    );
}

#[test]
fn the_background_and_point_size_are_settings() {
    let mut app = App::empty();
    app.open(&case("obj/point-cloud/model.obj"));
    let mut covered = |point_size| {
        app.apply(Command::SetSettings(Settings {
            point_size,
            background: Some([1, 2, 3]),
            grid: false,
            ..Settings::default()
        }));
        app.settle();
        app.count_pixels(|pixel| pixel != [1, 2, 3, 255])
    };

    assert!((covered(2.0) * 5..10_000).contains(&covered(8.0)));
}

#[test]
fn a_high_density_screen_gets_all_its_pixels() {
    let mut app = App::showing("a.dae", &collada("", &cube_node("a", 0.0)));
    app.harness.set_pixels_per_point(2.0).step();
    app.harness.set_size(vec2(1000.0, 900.0));
    app.press(Key::Tab);
    assert_eq!(app.picture().dimensions(), (2000, 1800));
}

#[test]
fn a_slow_model_is_simplified_while_it_moves() {
    let mut app = App::showing("a.obj", &terrain(220, |x, y| x * y));
    let drag_slowly = |app: &mut App| {
        app.apply(Command::Drawn(FrameStats {
            seconds: 1.0,
            draw_calls: 1,
            is_simplified: false,
        }));
        app.finish_work();

        let center = app.picture_rect().center();
        app.drag(PointerButton::Primary, center, vec2(40.0, 0.0));
    };

    drag_slowly(&mut app);
    assert!(app.state().detail() == Detail::Simplified && app.says("Now drawing a copy"));

    app.pass(0.5);
    assert!(app.state().detail() == Detail::Still && !app.state().navigation.is_simplified);

    app.click("Options");
    app.click("Simplify heavy models while moving");
    drag_slowly(&mut app);
    assert_eq!(app.state().detail(), Detail::Moving);
}
