//! `meshlens info`

use std::path::PathBuf;

use super::batch::Loader;
use super::{Status, console, json};
use crate::diagnostic::{Result, printable, thousands};
use crate::inspect::stats::Stats;
use crate::inspect::words::{self, Ruler, Unit, counted};

use crate::scene::animation::Moment;
use crate::scene::material::MapKind;
use crate::scene::{Material, Pose, Scene};

#[derive(clap::Args)]
pub struct Arguments {
    /// A model, or an archive that holds one
    #[arg(value_parser = super::model_path())]
    file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Measure the pose at this moment of the file's animation
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, value_parser = super::finite)]
    time: Option<f64>,
    /// Also count the elements of a COLLADA file
    #[arg(long)]
    elements: bool,
}

pub fn run(arguments: &Arguments, loader: Loader) -> Result<Status> {
    // The process ends next, which frees it all at once.
    let scene = std::mem::ManuallyDrop::new(loader.load(&arguments.file)?);
    let stats = Stats::of(
        &scene,
        &Pose::new(&scene, arguments.time.map(Moment::on_timeline)),
    );
    let file = arguments.file.display().to_string();
    if arguments.json {
        return console::print(&json::text(
            &json::Info::new(&file, &scene, &stats, arguments.elements),
            false,
        )?);
    }
    let mut text = format!(
        "{}\n{}",
        printable(&file),
        console::table(&facts(&scene, &stats))
    );
    let mut add_section = |title: &str, rows: Vec<(&str, String)>| {
        if !rows.is_empty() {
            text += &format!("\n{title}\n{}", console::table(&rows));
        }
    };
    add_section(
        "Materials",
        scene
            .materials
            .iter()
            .map(|material| (material.name.as_str(), describe(material, &scene)))
            .collect(),
    );
    let elements = scene
        .document
        .iter()
        .filter(|_| arguments.elements)
        .flat_map(|document| &document.elements);
    add_section(
        "Elements",
        elements
            .map(|(name, count, line)| {
                (
                    name.as_str(),
                    format!("{:>9}  first on line {line}", thousands(*count)),
                )
            })
            .collect(),
    );
    console::print(&text)
}

fn facts(scene: &Scene, stats: &Stats) -> Vec<(&'static str, String)> {
    let (ruler, bounds) = (Ruler::new(scene.unit_meters, Unit::File), stats.bounds());
    let list = |counts: &[(u64, &str, &str)]| {
        let present = counts
            .iter()
            .filter(|count| count.0 > 0)
            .map(|&(count, one, many)| counted(count, one, many));
        present.collect::<Vec<_>>().join(", ")
    };
    let names = |names: Vec<&str>| names.join(", ");
    let corner = |point: glam::DVec3| words::coordinates(point, bounds.size().max_element());
    let buffers = if scene.is_indexed {
        "indexed, for glDrawElements"
    } else {
        "flat, for glDrawArrays"
    };
    let rows = [
        ("Format", scene.format.label().to_owned()),
        (
            "In the file",
            list(&[
                (stats.source_positions, "position", "positions"),
                (stats.source_texcoords, "texcoord", "texcoords"),
                (stats.source_normals, "normal", "normals"),
                (stats.source_faces, "face", "faces"),
            ]),
        ),
        (
            "On the GPU",
            list(&[
                (stats.shapes, "shape", "shapes"),
                (stats.vertices, "vertex", "vertices"),
                (stats.indices, "index", "indices"),
                (stats.triangles, "triangle", "triangles"),
            ]),
        ),
        (
            "Buffers",
            format!("{}, {buffers}", words::bytes(stats.buffer_bytes)),
        ),
        (
            "Deduplication",
            if scene.is_indexed {
                words::savings(stats)
            } else {
                String::new()
            },
        ),
        (
            "Drawn",
            list(&[
                (stats.instances, "instance", "instances"),
                (stats.drawn_triangles, "triangle", "triangles"),
                (stats.drawn_lines, "line", "lines"),
                (stats.drawn_points, "point", "points"),
            ]),
        ),
        ("Size", ruler.size(&bounds)),
        (
            "",
            words::size_sentence(
                &bounds,
                scene.unit_meters,
                scene.up_axis,
                scene.up_axis,
                ruler,
            ),
        ),
        (
            "",
            words::scale_hint(&bounds, scene.unit_meters).unwrap_or_default(),
        ),
        (
            "Bounds",
            format!("({}) to ({})", corner(bounds.min), corner(bounds.max)),
        ),
        ("Area", ruler.show(stats.area, 2)),
        (
            "Animation",
            if scene.animation.channels.is_empty() {
                String::new()
            } else {
                format!("{} s", words::rounded(scene.animation.seconds(), 4))
            },
        ),
        (
            "Clips",
            names(
                scene
                    .animation
                    .clips
                    .iter()
                    .map(|clip| clip.name.as_str())
                    .collect(),
            ),
        ),
        (
            "Cameras",
            names(
                scene
                    .cameras
                    .iter()
                    .map(|camera| camera.name.as_str())
                    .collect(),
            ),
        ),
    ];
    rows.into_iter()
        .filter(|(_, value)| !value.is_empty())
        .collect()
}

fn describe(material: &Material, scene: &Scene) -> String {
    let [red, green, blue] = material.color.map(crate::math::byte_from_unit);
    let mut text = format!("#{red:02x}{green:02x}{blue:02x}");
    if material.opacity < 1.0 {
        text += &format!(", {:.0}% opaque", material.opacity * 100.0);
    }
    if let Some(image) = material
        .map(MapKind::Diffuse)
        .map(|map| &scene.images[map.image])
    {
        text += &image.found.as_ref().map_or_else(
            || format!(", {} (missing)", image.written),
            |found| format!(", {}", found.path),
        );
    }
    text
}
