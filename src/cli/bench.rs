//! `meshlens bench`

use std::path::PathBuf;
use std::time::Instant;

use glam::DVec2;

use super::{Status, console, json, offscreen};
use crate::diagnostic::{Result, printable, thousands};
use crate::inspect::stats::Stats;
use crate::inspect::words::{bytes, duration, rounded};
use crate::read::Options;
use crate::render::{Detail, Layer, Prepared};
use crate::simplify::preview;
use crate::view::{Side, View};

#[derive(clap::Args)]
pub struct Arguments {
    /// A model, or an archive that holds one
    #[arg(value_parser = super::model_path())]
    file: PathBuf,
    /// Pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = offscreen::size)]
    size: [u32; 2],
    /// Frames of one turn around the model, each finished before the next
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    frames: u32,
    /// What the window draws during a drag
    #[arg(long, value_enum, default_value_t)]
    detail: Dragging,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Dragging {
    /// With simplification off
    #[default]
    Full,
    /// With simplification on, once the simplified copy is ready
    Moving,
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f64()))
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<Status> {
    let (prepared, load_seconds) =
        timed(|| super::load(&arguments.file, options).map(Prepared::at_rest))?;
    let (scene, stats) = (&prepared.scene, Stats::of(&prepared.scene, &prepared.pose));
    let mut renderer = offscreen::open()?;
    let gl = renderer.gl().clone();
    let (mut stage, upload_seconds) =
        timed(|| offscreen::stage(&renderer, &prepared).inspect(|_| gl.finish()))?;

    let (up, bounds) = (scene.up_axis, stats.bounds());
    let mut view = View {
        up,
        bounds,
        grid: Some(bounds),
        background: Some([40, 42, 48]),
        ..View::default()
    };
    view.camera = view.camera.seen_from(Side::Iso, up).fitted_for_turn(
        &bounds,
        offscreen::aspect(arguments.size),
        up,
    );
    let (mut triangles, mut simplify_seconds) = (stats.drawn_triangles, None);
    if arguments.detail == Dragging::Moving && preview::is_of_use(&stats) {
        let (light, seconds) = timed(|| {
            console::with_progress("Simplifying", |job| {
                preview::preview(scene, &prepared.pose, &view.shown(scene), job)
            })
            .map(Prepared::at_rest)
        })?;
        (triangles, simplify_seconds) = (
            Stats::of(&light.scene, &light.pose).drawn_triangles,
            Some(seconds),
        );
        stage.preview = Some(Layer::uploaded(&gl, light)?);
    }
    let mut draw = |view: &View| {
        renderer
            .draw(&mut stage, view, arguments.size, Detail::Simplified)
            .inspect(|_| gl.finish())
    };
    // The first frame compiles the shaders.
    let draw_calls = draw(&view)?;
    let ((), orbit_seconds) = timed(|| {
        console::with_progress("Orbiting", |job| {
            job.expect(arguments.frames.into());
            (0..arguments.frames).try_for_each(|_| {
                view.camera = view.camera.orbited(
                    DVec2::new(std::f64::consts::TAU / f64::from(arguments.frames), 0.0),
                    up,
                );
                draw(&view).and_then(|_| job.advance(1))
            })
        })
    })?;
    let (file, driver) = (arguments.file.display().to_string(), gl.driver());
    let result = json::Bench {
        file: &file,
        driver: &driver,
        buffers: if scene.is_indexed { "indexed" } else { "flat" },
        buffer_bytes: stats.buffer_bytes,
        triangles,
        draw_calls,
        frames: arguments.frames,
        load_seconds,
        upload_seconds,
        simplify_seconds,
        frame_seconds: orbit_seconds / f64::from(arguments.frames),
    };
    console::print(&if arguments.json {
        json::text(&result, false)?
    } else {
        describe(&result, arguments.size)
    })
}

fn describe(result: &json::Bench, [width, height]: [u32; 2]) -> String {
    let mut rows = vec![
        ("Driver", result.driver.to_owned()),
        (
            "Buffers",
            format!("{}, {}", result.buffers, bytes(result.buffer_bytes)),
        ),
        ("Load", duration(result.load_seconds)),
        ("Upload", duration(result.upload_seconds)),
    ];
    rows.extend(
        result
            .simplify_seconds
            .map(|seconds| ("Simplify", duration(seconds))),
    );
    rows.extend([
        ("Triangles", thousands(result.triangles)),
        ("Draw calls", thousands(result.draw_calls as u64)),
        (
            "Frame",
            format!(
                "{}, {} a second ({} frames at {width}x{height})",
                duration(result.frame_seconds),
                rounded(1.0 / result.frame_seconds, 3),
                result.frames
            ),
        ),
    ]);
    format!("{}\n{}", printable(result.file), console::table(&rows))
}
