//! `meshlens simplify`

use std::path::PathBuf;

use super::batch::Loader;
use super::convert::Placing;
use super::{Status, console};
use crate::diagnostic::{Error, Result, printable, thousands};

use crate::read::obj::spill::Spilled;
use crate::scene::{Pose, Scene, Topology};
use crate::simplify::{self, Simplified};
use crate::write::Target;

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

fn ratio(text: &str) -> Result<f64, String> {
    super::positive(text)
        .ok()
        .filter(|&ratio| ratio <= 1.0)
        .ok_or_else(|| "expected a number above 0, up to 1".to_owned())
}

pub fn run(arguments: &Arguments, loader: Loader) -> Result<Status> {
    if let Err(cause) = Target::of(&arguments.output) {
        return super::wrong_usage(cause);
    }
    let target = |before: u64| {
        arguments
            .triangles
            .unwrap_or_else(|| (before as f64 * arguments.ratio.unwrap_or(1.0)).round() as u64)
    };
    let (mut scene, simplified) = simplified(arguments, &loader, target)
        .map_err(|error| error.in_file(arguments.file.display()))?;
    let (before, after) = (
        simplified.triangles_before,
        simplified.shape.count(Topology::Triangles),
    );
    if after == 0 {
        return Err(
            Error::new("no triangle with an area is left").in_file(arguments.file.display())
        );
    }
    let wanted = target(before).min(before);
    if after.abs_diff(wanted) * 10 > wanted {
        let (file, wanted) = (
            printable(&arguments.file.display().to_string()),
            thousands(wanted),
        );
        console::warn_of(&format!(
            "{file}: {} triangles are written in place of {wanted}: the model's own repeat each other, or are too few to choose from",
            thousands(after)
        ));
    }
    scene.place(simplified.shape, simplified.materials);
    let output = arguments
        .placing
        .write(&scene, &Pose::new(&scene, None), &arguments.output)?;
    loader.commit(output)?;

    console::print(&format!(
        "{} triangles became {}\n",
        thousands(before),
        thousands(after)
    ))
}

/// The result, with a scene that holds the model's materials. An OBJ is never held in memory.
fn simplified(
    arguments: &Arguments,
    loader: &Loader,
    target: impl Fn(u64) -> u64,
) -> Result<(Scene, Simplified)> {
    if let Some(mut spilled) = console::with_progress("Reading", |job| {
        Spilled::read(&loader.disk, &arguments.file, &loader.options, job)
    })? {
        console::warn(&spilled.scene.warnings);
        // The result takes about 200 bytes a triangle while it is made, and the two are to fit 250 MB.
        let left = (200_u64 << 20).saturating_sub(target(spilled.triangles).saturating_mul(200));
        spilled.cache_bytes = left.clamp(16 << 20, spilled.cache_bytes);
        let simplified = console::with_progress("Simplifying", |job| {
            simplify::simplify(&mut |take| spilled.each_triangle(job, take), target, job)
        })?;
        return Ok((spilled.scene, simplified));
    }
    let scene = loader.load(&arguments.file)?;
    if scene
        .shapes
        .iter()
        .flat_map(|shape| &shape.parts)
        .any(|part| part.topology != Topology::Triangles)
    {
        console::warn_of(&format!(
            "{}: lines and points are left out: only triangles are simplified",
            printable(&arguments.file.display().to_string())
        ));
    }
    let (pose, instances) = (
        Pose::new(&scene, None),
        scene.instance_ids().collect::<Vec<_>>(),
    );
    let simplified = console::with_progress("Simplifying", |job| {
        simplify::simplify(
            &mut simplify::stream_of(&scene, &pose, &instances, job),
            target,
            job,
        )
    })?;
    Ok((scene.without_content(), simplified))
}
