//! `meshlens bench`

use std::f64::consts::TAU;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::DVec2;

use super::batch::Loader;
use super::{Status, console, json, offscreen};
use crate::diagnostic::{Result, printable, thousands};
use crate::inspect::stats::Stats;
use crate::inspect::words::{bytes, duration, rounded};

use crate::render::{Detail, Layer, Prepared, Quality};
use crate::scene::Scene;
use crate::simplify::preview;
use crate::view::{Camera, Side, View};

const BACKGROUND: [u8; 3] = [40, 42, 48];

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
    /// `fine` refines every frame to its end
    #[arg(long, value_enum, default_value = "draft")]
    quality: Quality,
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

/// Returns the result of the work, and the seconds that it took.
fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f64()))
}

pub fn run(arguments: &Arguments, loader: Loader) -> Result<Status> {
    let (prepared, load_seconds) = timed(|| loader.load(&arguments.file).map(Prepared::at_rest))?;
    let scene = &prepared.scene;
    let stats = Stats::of(scene, &prepared.pose);

    let mut renderer = offscreen::open()?;
    let gl = renderer.gl().clone();
    let (mut stage, upload_seconds) = timed(|| {
        let stage = offscreen::stage(&renderer, &prepared)?;
        gl.finish();
        Ok(stage)
    })?;

    let view = turntable_view(scene, &stats, arguments.size);
    let mut triangles = stats.drawn_triangles;
    let mut simplify_seconds = None;
    if arguments.detail == Dragging::Moving && preview::is_of_use(&stats) {
        let (simplified, seconds) = timed(|| simplify(&prepared, &view))?;
        triangles = Stats::of(&simplified.scene, &simplified.pose).drawn_triangles;
        simplify_seconds = Some(seconds);
        stage.preview = Some(Layer::uploaded(&gl, simplified)?);
    }

    let is_fine = renderer.refines_under(arguments.quality, &stage);
    let detail = if is_fine {
        Detail::Still
    } else {
        Detail::Simplified
    };
    let mut draw = |view: &View| {
        let draw_calls = renderer.draw(&mut stage, view, arguments.size, detail)?;

        if is_fine {
            renderer.begin_refining(&mut stage, view, true, None)?;
            while renderer.is_refining() {
                renderer.refine(&mut stage, view, Duration::MAX)?;
            }
            gl.finish();
        }
        Ok(draw_calls)
    };

    // The first frame compiles the shaders, so it is not timed.
    let draw_calls = draw(&view)?;
    let ((), orbit_seconds) = timed(|| orbit(view, arguments.frames, draw))?;

    let result = json::BenchJson {
        file: &arguments.file.display().to_string(),
        driver: &gl.driver(),
        buffers: json::buffers_name(scene),
        buffer_bytes: stats.buffer_bytes,
        triangles,
        draw_calls,
        frames: arguments.frames,
        load_seconds,
        upload_seconds,
        simplify_seconds,
        frame_seconds: orbit_seconds / f64::from(arguments.frames),
    };
    let text = if arguments.json {
        json::text(&result, false)?
    } else {
        describe(&result, arguments.size)
    };
    console::print(&text)
}

/// A view that keeps the whole model in the picture throughout a turn.
fn turntable_view(scene: &Scene, stats: &Stats, size: [u32; 2]) -> View {
    let up = scene.up_axis;
    let bounds = stats.bounds();
    let camera = Camera::default().seen_from(Side::Iso, up).fitted_for_turn(
        &bounds,
        offscreen::aspect(size),
        up,
    );

    View {
        camera,
        up,
        bounds,
        grid: Some(bounds),
        ground: Some(bounds),
        background: Some(BACKGROUND),
        ..View::default()
    }
}

fn simplify(prepared: &Prepared, view: &View) -> Result<Arc<Prepared>> {
    let scene = &prepared.scene;
    let simplified = console::with_progress("Simplifying", |job| {
        preview::preview(scene, &prepared.pose, &view.shown(scene), job)
    })?;
    Ok(Prepared::at_rest(simplified))
}

/// Draws one whole turn around the model.
fn orbit(mut view: View, frames: u32, mut draw: impl FnMut(&View) -> Result<usize>) -> Result<()> {
    let step = DVec2::new(TAU / f64::from(frames), 0.0);
    console::with_progress("Orbiting", |job| {
        job.expect(frames.into());
        for _ in 0..frames {
            view.camera = view.camera.orbited(step, view.up);
            draw(&view)?;
            job.advance(1)?;
        }
        Ok(())
    })
}

fn describe(result: &json::BenchJson, [width, height]: [u32; 2]) -> String {
    let buffers = format!("{}, {}", result.buffers, bytes(result.buffer_bytes));
    let frame = format!(
        "{}, {} a second ({} frames at {width}x{height})",
        duration(result.frame_seconds),
        rounded(1.0 / result.frame_seconds, 3),
        result.frames
    );

    let mut rows = vec![
        ("Driver", result.driver.to_owned()),
        ("Buffers", buffers),
        ("Load", duration(result.load_seconds)),
        ("Upload", duration(result.upload_seconds)),
    ];
    if let Some(seconds) = result.simplify_seconds {
        rows.push(("Simplify", duration(seconds)));
    }
    rows.extend([
        ("Triangles", thousands(result.triangles)),
        ("Draw calls", thousands(result.draw_calls as u64)),
        ("Frame", frame),
    ]);

    format!("{}\n{}", printable(result.file), console::table(&rows))
}
