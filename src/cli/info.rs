//! `meshlens info`

use std::path::PathBuf;

use super::batch::Loader;
use super::moment::When;
use super::{Status, console, json};
use crate::diagnostic::{Result, printable, thousands};
use crate::inspect::stats::Stats;
use crate::inspect::words::{self, Ruler, Unit, counted};
use crate::scene::{Material, Pose, Scene};

#[derive(clap::Args)]
pub struct Arguments {
    /// A model, or an archive that holds one
    #[arg(value_parser = super::model_path())]
    file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    when: When,
    /// Also count the elements of a COLLADA file
    #[arg(long)]
    elements: bool,
}

/// A label and its value.
type Row<'a> = (&'a str, String);

pub fn run(arguments: &Arguments, loader: Loader) -> Result<Status> {
    // The process ends next, which is faster than freeing the scene piece by piece.
    let scene = std::mem::ManuallyDrop::new(loader.load_and_check_images(&arguments.file)?);
    let moment = arguments
        .when
        .moment(&scene)
        .map_err(|error| error.in_file(arguments.file.display()))?;
    let stats = Stats::of(&scene, &Pose::new(&scene, moment));
    let file = arguments.file.display().to_string();

    if arguments.json {
        let info = json::Info::new(&file, &scene, &stats, arguments.elements);
        return console::print(&json::text(&info, false)?);
    }

    let table = console::table(&facts(&scene, &stats));
    let mut text = format!("{}\n{table}", printable(&file));
    add_section(&mut text, "Materials", &material_rows(&scene));
    if arguments.elements {
        add_section(&mut text, "Elements", &element_rows(&scene));
    }
    console::print(&text)
}

fn add_section(text: &mut String, title: &str, rows: &[Row]) {
    if !rows.is_empty() {
        *text += &format!("\n{title}\n{}", console::table(rows));
    }
}

/// The main table, without the rows that have no value.
fn facts(scene: &Scene, stats: &Stats) -> Vec<Row<'static>> {
    let mut rows = vec![("Format", scene.format.label().to_owned())];
    rows.extend(count_rows(scene, stats));
    rows.extend(size_rows(scene, stats));
    rows.extend(animation_and_camera_rows(scene));

    rows.retain(|(_, value)| !value.is_empty());
    rows
}

fn count_rows(scene: &Scene, stats: &Stats) -> Vec<Row<'static>> {
    let in_file = list_counts(&[
        (stats.source_positions, "position", "positions"),
        (stats.source_texcoords, "texcoord", "texcoords"),
        (stats.source_normals, "normal", "normals"),
        (stats.source_faces, "face", "faces"),
    ]);
    let on_gpu = list_counts(&[
        (stats.shapes, "shape", "shapes"),
        (stats.vertices, "vertex", "vertices"),
        (stats.indices, "index", "indices"),
        (stats.triangles, "triangle", "triangles"),
    ]);
    let drawn = list_counts(&[
        (stats.instances, "instance", "instances"),
        (stats.drawn_triangles, "triangle", "triangles"),
        (stats.drawn_lines, "line", "lines"),
        (stats.drawn_points, "point", "points"),
    ]);

    let layout = if scene.is_indexed {
        "indexed, for glDrawElements"
    } else {
        "flat, for glDrawArrays"
    };
    let buffers = format!("{}, {layout}", words::bytes(stats.buffer_bytes));
    let savings = if scene.is_indexed {
        words::savings(stats)
    } else {
        String::new()
    };

    vec![
        ("In the file", in_file),
        ("On the GPU", on_gpu),
        ("Buffers", buffers),
        ("Deduplication", savings),
        ("Drawn", drawn),
    ]
}

/// Lists the counts that are not zero, such as "8 positions, 1 face".
fn list_counts(counts: &[(u64, &str, &str)]) -> String {
    let mut present = Vec::new();
    for &(count, singular, plural) in counts {
        if count > 0 {
            present.push(counted(count, singular, plural));
        }
    }
    present.join(", ")
}

fn size_rows(scene: &Scene, stats: &Stats) -> Vec<Row<'static>> {
    let ruler = Ruler::new(scene.unit_meters, Unit::File);
    let bounds = stats.bounds();
    let up = scene.up_axis;

    let sentence = words::size_sentence(&bounds, scene.unit_meters, up, up, ruler);
    let hint = words::scale_hint(&bounds, scene.unit_meters).unwrap_or_default();

    let longest_side = bounds.size().max_element();
    let min = words::coordinates(bounds.min, longest_side);
    let max = words::coordinates(bounds.max, longest_side);

    vec![
        ("Size", ruler.size(&bounds)),
        ("", sentence),
        ("", hint),
        ("Bounds", format!("({min}) to ({max})")),
        ("Area", ruler.show(stats.area, 2)),
    ]
}

fn animation_and_camera_rows(scene: &Scene) -> Vec<Row<'static>> {
    let animation = &scene.animation;
    let duration = if animation.channels.is_empty() {
        String::new()
    } else {
        format!("{} s", words::rounded(animation.seconds(), 4))
    };

    let clips = animation.clips.iter().map(|clip| clip.name.as_str());
    let cameras = scene.cameras.iter().map(|camera| camera.name.as_str());

    vec![
        ("Animation", duration),
        ("Clips", clips.collect::<Vec<_>>().join(", ")),
        ("Cameras", cameras.collect::<Vec<_>>().join(", ")),
    ]
}

fn material_rows(scene: &Scene) -> Vec<Row<'_>> {
    scene
        .file_materials()
        .map(|(_, material)| (material.name.as_str(), describe(material, scene)))
        .collect()
}

fn element_rows(scene: &Scene) -> Vec<Row<'_>> {
    let Some(document) = &scene.document else {
        return Vec::new();
    };

    let mut rows = Vec::new();
    for (name, count, line) in &document.elements {
        let count = thousands(*count);
        rows.push((name.as_str(), format!("{count:>9}  first on line {line}")));
    }
    rows
}

fn describe(material: &Material, scene: &Scene) -> String {
    let [red, green, blue] = material.display_color().map(crate::math::byte_from_unit);
    let mut text = format!(
        "#{red:02x}{green:02x}{blue:02x}, {}",
        words::finish(material)
    );

    for map in &material.maps {
        let image = &scene.images[map.image];
        let kind = map.kind.label();
        match &image.found {
            Some(found) => text += &format!(", {kind} {}", found.path),
            None => text += &format!(", {kind} {} (missing)", image.written),
        }
    }
    text
}
