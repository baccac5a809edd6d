//! `meshlens info`

use std::path::{Path, PathBuf};

use super::batch::{self, Loader};
use super::moment::When;
use super::{Status, console, json};
use crate::diagnostic::{Result, printable, thousands};
use crate::inspect::stats::Stats;
use crate::inspect::words::{self, Ruler, Unit, counted};
use crate::read::robot::robots_in_folder;
use crate::scene::robot::{Joint, Motion, Robot};
use crate::scene::{Material, Pose, Scene};

#[derive(clap::Args)]
pub struct Arguments {
    /// Models, archives that hold one, or folders of robots
    #[arg(value_name = "FILE", required = true, value_parser = super::model_path())]
    files: Vec<PathBuf>,
    /// Print one JSON object; for several files, one a line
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
    if let [file] = &arguments.files[..] {
        let path = model_in(file);

        // The process ends next, which is faster than freeing the scene piece by piece.
        let scene = std::mem::ManuallyDrop::new(loader.load_and_check_images(&path)?);
        return console::print(&report(&path, &scene, arguments)?);
    }

    let mut separator = "";
    Ok(batch::for_each(&arguments.files, |file| {
        let path = model_in(file);
        let text = loader
            .load_and_check_images(&path)
            .and_then(|scene| report(&path, &scene, arguments));

        if arguments.json {
            return console::print(&json::noting_failure(&path, text)?);
        }
        let text = format!("{separator}{}", text?);
        separator = "\n";
        console::print(&text)
    }))
}

fn report(path: &Path, scene: &Scene, arguments: &Arguments) -> Result<String> {
    let moment = arguments
        .when
        .moment(scene)
        .map_err(|error| error.in_file(path.display()))?;
    let pose = Pose::new(scene, moment);
    let stats = Stats::of(scene, &pose);
    let file = path.display().to_string();

    if arguments.json {
        let info = json::Info::new(&file, scene, &pose, &stats, arguments.elements);
        return json::text(&info, arguments.files.len() > 1);
    }

    let table = console::table(&facts(scene, &stats));
    let mut text = format!("{}\n{table}", printable(&file));
    if let Some(robot) = &scene.robot {
        add_section(&mut text, "Robot", &robot_rows(robot, &pose));
        add_section(&mut text, "Joints", &joint_rows(robot, &pose));
    }
    add_section(&mut text, "Materials", &material_rows(scene));
    if arguments.elements {
        add_section(&mut text, "Elements", &element_rows(scene));
    }
    Ok(text)
}

/// The folder of a package or of a Gazebo model stands for its robot.
fn model_in(path: &Path) -> PathBuf {
    let robots = if path.is_dir() {
        robots_in_folder(path)
    } else {
        Vec::new()
    };
    robots.into_iter().next().unwrap_or_else(|| path.to_owned())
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

fn robot_rows(robot: &Robot, pose: &Pose) -> Vec<Row<'static>> {
    let parts = list_counts(&[
        (robot.links.len() as u64, "link", "links"),
        (robot.joints.len() as u64, "joint", "joints"),
    ]);
    let mut rows = vec![("Parts", parts)];

    if let Some(center) = robot.center_of_mass(pose) {
        rows.push(("Mass", format!("{} kg", words::rounded(robot.mass(), 4))));
        rows.push((
            "Centre of mass",
            format!("({})", words::coordinates(center, 1.0)),
        ));
    }
    if !robot.missing_packages.is_empty() {
        rows.push(("Missing packages", robot.missing_packages.join(", ")));
    }
    rows
}

/// The joints that move.
fn joint_rows<'a>(robot: &'a Robot, pose: &Pose) -> Vec<Row<'a>> {
    let joints = robot.joints.iter().zip(robot.values(pose));
    let moving = joints.filter(|(joint, _)| joint.parameter.is_some());
    moving
        .map(|(joint, value)| (joint.name.as_str(), describe_joint(joint, value, robot)))
        .collect()
}

fn describe_joint(joint: &Joint, value: f64, robot: &Robot) -> String {
    let number = |value| words::rounded(value, 4);
    let unit = if joint.kind.motion() == Some(Motion::Turn) {
        "rad"
    } else {
        "m"
    };
    let mut text = format!("{}, at {} {unit}", joint.kind.name(), number(value));

    if let Some((lower, upper)) = joint.lower.zip(joint.upper) {
        text += &format!(", from {} to {}", number(lower), number(upper));
    }
    if let Some(mimic) = joint.mimic {
        text += &format!(", follows {}", robot.joints[mimic.leader].name);
    }
    text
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
