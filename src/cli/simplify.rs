//! `meshlens simplify`

use std::path::PathBuf;

use super::batch::Loader;
use super::convert::Placing;
use super::{Status, console};
use crate::diagnostic::{Error, ErrorKind, Result, printable, thousands};
use crate::job::Job;
use crate::memory;
use crate::read::spill::Spilled;
use crate::scene::stream::PosedStream;
use crate::scene::{Pose, Scene, Topology};
use crate::simplify::{self, BYTES_PER_TRIANGLE, Simplified};
use crate::write::Target;

/// The memory that a spilled model's cache and the result share, so that the process fits in 250 MB.
const SHARED_BYTES: u64 = 165 << 20;
const LEAST_CACHE_BYTES: u64 = 16 << 20;

/// A model with more triangles is clustered before it is collapsed, and so is a file of more bytes.
const MOST_COLLAPSED_TRIANGLES: u64 = 5_000_000;
const MOST_COLLAPSED_BYTES: u64 = 300 << 20;

/// Clustering leaves this many times the triangles that are wanted for the collapses to choose from, as memory allows.
const CHOICE_FACTOR: u64 = 4;
const MOST_TO_CHOOSE_FROM: u64 = 400_000;

/// A result that misses the target by more than one part in this many gets a warning.
const TOLERANCE_PARTS: u64 = 10;

#[derive(clap::Args)]
#[group(id = "amount", required = true, multiple = false, args = ["triangles", "ratio"])]
pub struct Arguments {
    /// A model, or an archive that holds one
    #[arg(value_parser = super::model_path())]
    file: PathBuf,
    /// A file whose extension picks the format
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The number of triangles to keep
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    triangles: Option<u64>,
    /// The share of the triangles to keep, up to 1
    #[arg(long, value_parser = ratio)]
    ratio: Option<f64>,
    /// How triangles are removed
    #[arg(long, value_enum, default_value_t)]
    method: Method,
    #[command(flatten)]
    placing: Placing,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Method {
    /// Collapses, after clustering whatever is too large for that
    #[default]
    Auto,
    /// Edge collapses, which keep parts, seams, normals, skins and closed surfaces
    Collapse,
    /// Vertex clustering, which holds little in memory and keeps only materials and colours
    Cluster,
}

impl Arguments {
    /// How many triangles to keep of a model that has `before`.
    fn target(&self, before: u64) -> u64 {
        let by_ratio = || (before as f64 * self.ratio.unwrap_or(1.0)).round() as u64;
        self.triangles.unwrap_or_else(by_ratio)
    }

    /// How many triangles clustering is to leave.
    fn clustering_target(&self, before: u64) -> u64 {
        let target = self.target(before);
        match self.method {
            Method::Cluster => target,
            _ => target
                .saturating_mul(CHOICE_FACTOR)
                .min(MOST_TO_CHOOSE_FROM)
                .max(target),
        }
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
    if let Err(cause) =
        Target::of(&arguments.output).and_then(|target| arguments.placing.check(target))
    {
        return super::wrong_usage(cause);
    }

    let in_file = |error: Error| error.in_file(arguments.file.display());
    let (mut scene, before) = read(arguments, &loader).map_err(in_file)?;

    let target = arguments.target(before).max(1);
    if arguments.method != Method::Cluster && (triangles_of(&scene) > target || before == 0) {
        scene =
            console::with_progress("Simplifying", |job| simplify::collapse(&scene, target, job))
                .map_err(in_file)?;
    }

    let after = triangles_of(&scene);
    if after == 0 {
        return Err(in_file(Error::new(
            ErrorKind::Empty,
            "no triangle with an area is left",
        )));
    }
    warn_if_off_target(arguments, before, after);

    let pose = Pose::new(&scene, None);
    let output = arguments
        .placing
        .write(&scene, &pose, &arguments.file, &arguments.output)?;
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
        "{file}: {written} triangles are written in place of {wanted}: the model's own repeat each other, or its parts and borders leave no choice (--method cluster joins parts)"
    ));
}

fn triangles_of(scene: &Scene) -> u64 {
    scene
        .instance_ids()
        .map(|id| scene.shape_of(id).count(Topology::Triangles))
        .sum()
}

/// The model, clustered if it is to be, and the number of triangles that it had.
fn read(arguments: &Arguments, loader: &Loader) -> Result<(Scene, u64)> {
    let clusters_if = |is_large: bool| {
        arguments.method == Method::Cluster || (arguments.method == Method::Auto && is_large)
    };
    let file_bytes = arguments.file.metadata().map_or(0, |file| file.len());

    if clusters_if(file_bytes > MOST_COLLAPSED_BYTES) {
        let spill = |job: &Job| Spilled::read(&loader.disk, &arguments.file, &loader.options, job);
        if let Some(spilled) = console::with_progress("Reading", spill)? {
            return memory::frugally(|| cluster_out_of_core(arguments, spilled));
        }
    }

    let scene = loader.load(&arguments.file)?;
    let before = triangles_of(&scene);
    if clusters_if(before > MOST_COLLAPSED_TRIANGLES) {
        cluster_in_memory(arguments, &scene)
    } else {
        Ok((scene, before))
    }
}

fn cluster_out_of_core(arguments: &Arguments, mut spilled: Spilled) -> Result<(Scene, u64)> {
    console::warn(&spilled.scene.warnings);
    let target = |before: u64| arguments.clustering_target(before);

    let result_bytes = target(spilled.triangles).saturating_mul(BYTES_PER_TRIANGLE);
    let spare_bytes = SHARED_BYTES.saturating_sub(result_bytes);
    spilled.cache_bytes = spare_bytes.max(LEAST_CACHE_BYTES).min(spilled.cache_bytes);

    let clustered = console::with_progress("Clustering", |job| {
        simplify::simplify(spilled.stream()?, target, job)
    })?;
    Ok(placed_in(spilled.scene, clustered, arguments))
}

fn cluster_in_memory(arguments: &Arguments, scene: &Scene) -> Result<(Scene, u64)> {
    let mut parts = scene.shapes.iter().flat_map(|shape| &shape.parts);
    if parts.any(|part| part.topology != Topology::Triangles) {
        let file = arguments.printable_file();
        console::warn_of(&format!(
            "{file}: lines and points are left out: only triangles are simplified"
        ));
    }

    let pose = Pose::new(scene, None);
    let instances: Vec<_> = scene.instance_ids().collect();
    let clustered = console::with_progress("Clustering", |job| {
        let stream = PosedStream::new(scene, &pose, &instances);
        simplify::simplify(stream, |before| arguments.clustering_target(before), job)
    })?;
    Ok(placed_in(scene.without_content(), clustered, arguments))
}

/// `scene` holds only the model's materials.
fn placed_in(mut scene: Scene, clustered: Simplified, arguments: &Arguments) -> (Scene, u64) {
    if arguments.method == Method::Auto {
        let file = arguments.printable_file();
        console::warn_of(&format!(
            "{file}: it is too large to collapse whole, so it is clustered first, which keeps no parts, normals or rigs; --method collapse keeps them"
        ));
    } else {
        let file = arguments.printable_file();
        console::warn_of(&format!(
            "{file}: clustering keeps no parts, normals, rigs, cameras or lights"
        ));
    }

    scene.place(clustered.shape, clustered.materials);
    (scene, clustered.triangles_before)
}
