//! Models that take long to read, or do not fit.

use glam::DVec2;

use super::*;
use crate::app::glimpse::Glimpse;
use crate::diagnostic::{Error, ErrorKind};
use crate::read::Options;
use crate::render::Detail;
use crate::testing::{CUBE, converted, terrain};

fn hills(x: f64, y: f64) -> f64 {
    (7.0 * x).sin() * (5.0 * y).cos() * 0.1
}

#[test]
fn a_glimpse_can_be_orbited_and_hands_its_camera_on() {
    let mut app = App::showing("cube.obj", CUBE);
    let file = app.write("hills.obj", terrain(100, hills));
    app.apply(Command::Open(vec![file.clone()]));

    // No frame runs meanwhile, so the load stays unfinished however fast it is.
    let FakeWindow { state, gpu, .. } = app.harness.state_mut();
    state.show_glimpse(Glimpse::of(&file, Duration::MAX).unwrap());
    let mut picture = |state: &mut State| {
        gpu.upload(state);
        gpu.draw(state, Detail::Moving);
        gpu.image()
    };
    let first = picture(state);
    state.apply(Command::Orbit(DVec2::new(0.7, 0.2)));
    assert!(state.shown.is_none());
    assert!(picture(state) != first);
    let camera = state.view.camera;

    app.settle();
    assert_eq!(app.shown().loaded.stats.triangles, 20_000);
    assert!(app.state().glimpse().is_none());
    assert!(app.state().view.camera == camera);
}

#[test]
fn stopping_a_load_brings_back_the_model_that_a_glimpse_displaced() {
    let mut app = App::showing("cube.obj", CUBE);
    let file = app.write("hills.obj", terrain(100, hills));
    app.apply(Command::Open(vec![file.clone()]));

    let glimpse = Glimpse::of(&file, Duration::MAX).unwrap();
    app.harness.state_mut().state.show_glimpse(glimpse);
    app.apply(Command::Do(crate::app::action::Action::Cancel));
    app.settle();

    assert_eq!(app.shown().loaded.stats.triangles, 12);
}

#[test]
fn a_model_over_the_memory_limit_opens_as_a_copy() {
    let obj = terrain(200, hills);
    for format in ["obj", "ply", "stl"] {
        let mut app = App::empty();
        let state = &mut app.harness.state_mut().state;
        let options = Options {
            max_memory_megabytes: Some(1),
            ..Options::default()
        };
        *state = State::new(Settings::default(), options, state.workers.clone(), QUIET);

        let bytes = match format {
            "obj" => obj.clone().into_bytes(),
            _ => converted(&obj, format),
        };
        app.open(&app.write(&format!("hills.{format}"), bytes));

        let stats = &app.shown().loaded.stats;
        assert!((30_000..50_000).contains(&stats.triangles), "{format}");
        assert!(
            stats
                .bounds()
                .size()
                .abs_diff_eq(DVec3::new(1.0, 1.0, 0.2), 0.01)
        );
        assert!(app.says("This is a simplified copy"));
        assert!(app.says("The file has 80,000 triangles: over the memory limit of 1 MB"));
    }
}

#[test]
fn a_model_that_the_gpu_refuses_opens_as_a_copy() {
    let mut app = App::empty();
    let file = app.write("hills.obj", terrain(20, hills));
    app.apply(Command::Open(vec![file]));

    let state = &mut app.harness.state_mut().state;
    while state.opening.as_mut().unwrap().incoming_mut().is_none() {
        state.tick(state.now);
        std::thread::yield_now();
    }
    let refusal = Error::new(ErrorKind::Graphics, "the graphics driver is out of memory");
    app.apply(Command::Uploaded(Err(refusal)));
    app.settle();

    assert!(app.says("The file has 800 triangles: the graphics driver is out of memory"));
}
