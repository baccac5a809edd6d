//! The picture at rest, saved pictures, and the simplified copy.

use std::time::Duration;

use egui::{Key, Modifiers};
use glam::DVec3;
use image::RgbaImage;

use super::{App, FakeWindow};
use crate::app::command::{Command, Effect, Purpose};
use crate::app::gpu::RestWork;
use crate::app::shot::{PictureOptions, TAPE_COLOR};
use crate::testing::{CUBE, collada, cube_node, terrain};

fn two_cubes() -> App {
    let mut app = App::empty();
    app.harness.set_size([700.0, 400.0].into());
    app.open(&app.write(
        "a.dae",
        collada("", &(cube_node("a", 0.0) + &cube_node("b", 1.2))),
    ));
    app
}

/// Lets the window rest, and returns each picture that it shows meanwhile.
fn rest(app: &mut App) -> Vec<RgbaImage> {
    let mut pictures = vec![app.picture()];
    let FakeWindow { gpu, state, .. } = app.harness.state_mut();
    loop {
        match gpu.work_at_rest(state) {
            RestWork::None => return pictures,
            RestWork::Continues => {}
            RestWork::Shows => pictures.push(gpu.image()),
        }
    }
}

fn mean_difference(a: &RgbaImage, b: &RgbaImage) -> f64 {
    assert_eq!(a.dimensions(), b.dimensions());
    let steps = a
        .iter()
        .zip(b.iter())
        .map(|(a, b)| f64::from(a.abs_diff(*b)));
    steps.sum::<f64>() / a.len() as f64
}

fn last_effect(app: &mut App) -> Effect {
    app.harness.state_mut().state.take_effects().pop().unwrap()
}

fn save_picture(app: &mut App, options: PictureOptions) -> RgbaImage {
    let path = app.folder.path().join("saved.png");
    app.apply(Command::SetPictureOptions(options));
    app.apply(Command::Prompt(
        Purpose::Picture,
        path.display().to_string(),
    ));
    app.settle();
    app.click("Save");

    let picture = image::open(&path).unwrap().into_rgba8();
    std::fs::remove_file(path).unwrap();
    picture
}

#[test]
fn the_window_settles_by_small_steps_to_what_its_render_command_draws() {
    let mut app = two_cubes();
    let pictures = rest(&mut app);
    let (draft, settled) = (&pictures[0], pictures.last().unwrap());

    let whole_change = mean_difference(draft, settled);
    for pair in pictures.windows(2) {
        assert!(
            mean_difference(&pair[0], &pair[1]) < 0.7 * whole_change,
            "the picture pops"
        );
    }

    app.apply(Command::Do(crate::app::action::Action::CopyCommand));
    let Effect::CopyText(command) = last_effect(&mut app) else {
        panic!()
    };
    let path = app.folder.path().join("fine.png");
    let (_, flags) = command.split_once("a.dae").unwrap();
    let flags = flags
        .split_whitespace()
        .map(|word| word.replace(['\'', '"'], ""));
    let mut words: Vec<String> = ["meshlens", "render"]
        .map(String::from)
        .into_iter()
        .chain(flags)
        .collect();
    let output = words.iter().position(|word| word == "-o").unwrap() + 1;
    words[output] = path.display().to_string();
    words.push(app.folder.path().join("a.dae").display().to_string());
    assert!(command.contains("--quality=fine"), "{command}");

    crate::cli::run_words(&words);
    let rendered = image::open(path).unwrap().into_rgba8();
    assert!(mean_difference(settled, &rendered) < 0.1 * whole_change);
}

#[test]
fn refining_can_be_turned_off_and_gives_way_to_the_camera() {
    let mut app = two_cubes();
    let FakeWindow { gpu, state, .. } = app.harness.state_mut();
    assert!(gpu.work_at_rest(state) != RestWork::None);

    app.harness.key_press(Key::Num7);
    app.harness.step();
    app.pass(Duration::from_millis(20).as_secs_f64());
    let FakeWindow { gpu, state, .. } = app.harness.state_mut();
    assert!(gpu.work_at_rest(state) == RestWork::None);

    app.settle();
    app.harness.state_mut().state.settings.refine_at_rest = false;
    assert_eq!(rest(&mut app).len(), 1);
}

#[test]
fn a_saved_picture_has_what_was_asked_for_and_no_marker() {
    let mut app = App::showing("a.obj", CUBE);
    app.harness.state_mut().state.settings.refine_at_rest = false;
    let large = PictureOptions {
        size: Some([2200, 300]),
        is_transparent: true,
        has_grid: false,
        ..PictureOptions::AS_IN_WINDOW
    };

    let plain = save_picture(&mut app, large);
    assert_eq!((plain.dimensions(), plain[(0, 0)][3]), ((2200, 300), 0));
    let cropped = save_picture(
        &mut app,
        PictureOptions {
            is_cropped: true,
            ..large
        },
    );
    assert!(cropped.width() < 300);

    app.click_on(DVec3::new(0.3, 0.3, 1.0));
    assert!(save_picture(&mut app, large) == plain);

    app.press(Key::M);
    app.click_on(DVec3::new(-0.5, 0.0, 1.0));
    app.click_on(DVec3::new(0.5, 0.0, 1.0));
    let taped = save_picture(&mut app, large);
    assert!(taped.pixels().any(|pixel| pixel.0[..3] == TAPE_COLOR));
    assert!(
        save_picture(
            &mut app,
            PictureOptions {
                has_tape: false,
                ..large
            }
        ) == plain
    );
}

#[test]
fn simplify_shows_its_result_and_exports_it() {
    let mut app = App::showing(
        "a.obj",
        &terrain(40, |x, y| 0.1 * (9.0 * x).sin() * (7.0 * y).cos()),
    );
    app.press(Key::W);
    let whole = app.picture();

    app.press_with(Modifiers::SHIFT, Key::S);
    app.apply(Command::SetSimplifiedShare(0.1));
    app.settle();
    assert!(app.fact("Triangles kept").ends_with("of 3,200"));
    assert!(app.fact("Largest error").starts_with("0.0"));
    assert!(mean_difference(&whole, &app.picture()) > 1.0);

    app.click("Export…");
    let Effect::Ask(purpose, path) = last_effect(&mut app) else {
        panic!()
    };
    app.apply(Command::Prompt(purpose, path.display().to_string()));
    app.settle();
    app.click("Save");
    let triangles = crate::Model::load(&path).unwrap().stats().drawn_triangles;
    assert!((288..=352).contains(&triangles), "{triangles}");
}
