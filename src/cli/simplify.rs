//! `meshlens simplify`

use std::path::PathBuf;

use super::batch::Loader;
use super::convert::Placing;
use super::{Status, console};
use crate::diagnostic::{Error, ErrorKind, Result, printable, thousands};
use crate::read::obj::spill::Spilled;
use crate::scene::{Pose, Scene, Topology};
use crate::simplify::{self, Simplified};
use crate::write::Target;

/// The memory that a spilled OBJ's cache and the result share, so that the process fits in 250 MB.
const SHARED_BYTES: u64 = 200 << 20;
/// About what a triangle of the result takes while the result is made.
const BYTES_PER_TRIANGLE: u64 = 200;
const LEAST_CACHE_BYTES: u64 = 16 << 20;

/// A result that misses the target by more than one part in this many gets a warning.
const TOLERANCE_PARTS: u64 = 10;

#[derive(clap::Args)]
#[group(id = "amount", required = true, multiple = false, args = ["triangles", "ratio"])]
pub struct Arguments {
    /// A model, or an archive that holds one
    #[arg(value_parser = super::model_path())]
    file: PathBuf,
    /// A .glb, .obj, .stl or .ply file
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The number of triangles to keep
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    triangles: Option<u64>,
    /// The share of the triangles to keep, up to 1
    #[arg(long, value_parser = ratio)]
    ratio: Option<f64>,
    #[command(flatten)]
    placing: Placing,
}

impl Arguments {
    /// How many triangles to keep of a model that has `before`.
    fn target(&self, before: u64) -> u64 {
        let by_ratio = || (before as f64 * self.ratio.unwrap_or(1.0)).round() as u64;
        self.triangles.unwrap_or_else(by_ratio)
    }

    fn printable_file(&self) -> String {
        printable(&self.file.display().to_string())
    }
}

fn ratio(text: &str) -> Result<f64, String> {
    match super::positive(text) {
        Ok(ratio) if ratio <= 1.0 => Ok(ratio),
        _ => Err("expected a number above 0, up to 1".to_owned()),
    }
}

pub fn run(arguments: &Arguments, loader: Loader) -> Result<Status> {
    if let Err(cause) = Target::of(&arguments.output) {
        return super::wrong_usage(cause);
    }

    let in_file = |error: Error| error.in_file(arguments.file.display());
    let (mut scene, simplified) = read_and_simplify(arguments, &loader).map_err(in_file)?;

    let before = simplified.triangles_before;
    let after = simplified.shape.count(Topology::Triangles);
    if after == 0 {
        return Err(in_file(Error::new(
            ErrorKind::Empty,
            "no triangle with an area is left",
        )));
    }
    warn_if_off_target(arguments, before, after);

    scene.place(simplified.shape, simplified.materials);
    let pose = Pose::new(&scene, None);
    let output = arguments.placing.write(&scene, &pose, &arguments.output)?;
    loader.commit(output)?;

    console::print(&format!(
        "{} triangles became {}\n",
        thousands(before),
        thousands(after)
    ))
}

fn warn_if_off_target(arguments: &Arguments, before: u64, after: u64) {
    let wanted = arguments.target(before).min(before);
    if after.abs_diff(wanted) * TOLERANCE_PARTS <= wanted {
        return;
    }

    let file = arguments.printable_file();
    let written = thousands(after);
    let wanted = thousands(wanted);
    console::warn_of(&format!(
        "{file}: {written} triangles are written in place of {wanted}: the model's own repeat each other, or are too few to choose from"
    ));
}

/// The result, with a scene that holds the model's materials. An OBJ is never held in memory.
fn read_and_simplify(arguments: &Arguments, loader: &Loader) -> Result<(Scene, Simplified)> {
    let target = |before: u64| arguments.target(before);
    let spilled = console::with_progress("Reading", |job| {
        Spilled::read(&loader.disk, &arguments.file, &loader.options, job)
    })?;
    let Some(mut spilled) = spilled else {
        return simplify_in_memory(arguments, loader);
    };
    console::warn(&spilled.scene.warnings);

    let result_bytes = target(spilled.triangles).saturating_mul(BYTES_PER_TRIANGLE);
    let spare_bytes = SHARED_BYTES.saturating_sub(result_bytes);
    spilled.cache_bytes = spare_bytes.clamp(LEAST_CACHE_BYTES, spilled.cache_bytes);

    let simplified = console::with_progress("Simplifying", |job| {
        simplify::simplify(&mut |take| spilled.each_triangle(job, take), target, job)
    })?;
    Ok((spilled.scene, simplified))
}

fn simplify_in_memory(arguments: &Arguments, loader: &Loader) -> Result<(Scene, Simplified)> {
    let scene = loader.load(&arguments.file)?;

    let mut parts = scene.shapes.iter().flat_map(|shape| &shape.parts);
    if parts.any(|part| part.topology != Topology::Triangles) {
        let file = arguments.printable_file();
        console::warn_of(&format!(
            "{file}: lines and points are left out: only triangles are simplified"
        ));
    }

    let pose = Pose::new(&scene, None);
    let instances: Vec<_> = scene.instance_ids().collect();
    let simplified = console::with_progress("Simplifying", |job| {
        let mut stream = simplify::stream_of(&scene, &pose, &instances, job);
        simplify::simplify(&mut stream, |before| arguments.target(before), job)
    })?;
    Ok((scene.without_content(), simplified))
}
