//! The JSON that scripts rely on. Its structs are its own, so that no rename inside can change it.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::check::Checked;
use super::console;
use crate::diagnostic::{Error, ErrorKind, Result, is_unprintable};
use crate::inspect::diff::Diff;
use crate::inspect::robot::{self, Fault};
use crate::inspect::stats::Stats;
use crate::scene::robot::Robot;
use crate::scene::{Map, MapKind, Pose, Scene};

#[derive(Serialize)]
pub struct Info<'a> {
    file: &'a str,
    format: &'static str,
    buffers: &'static str,
    unit_meters: Option<f64>,
    up_axis: &'static str,
    source: SourceJson,
    gpu: GpuJson,
    scene: SceneJson,
    materials: Vec<MaterialJson<'a>>,
    skins: Vec<SkinJson<'a>>,
    texcoord_sets: usize,
    animation_seconds: f64,
    cameras: Vec<&'a str>,
    clips: Vec<&'a str>,
    #[serde(flatten)]
    robot: Option<RobotJson<'a>>,
    warnings: Vec<WarningJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    elements: Option<Vec<ElementJson<'a>>>,
}

#[derive(Serialize)]
struct SourceJson {
    positions: u64,
    texcoords: u64,
    normals: u64,
    faces: u64,
}

#[derive(Serialize)]
struct GpuJson {
    shapes: u64,
    vertices: u64,
    indices: u64,
    triangles: u64,
    bytes: u64,
}

#[derive(Serialize)]
struct SceneJson {
    instances: u64,
    triangles: u64,
    lines: u64,
    points: u64,
    area: f64,
    bounds: BoundsJson,
}

#[derive(Serialize)]
struct BoundsJson {
    min: [f64; 3],
    max: [f64; 3],
}

#[derive(Serialize)]
struct MaterialJson<'a> {
    name: &'a str,
    color: [f32; 3],
    opacity: f32,
    texture: Option<&'a str>,
    metallic: f32,
    roughness: f32,
    maps: BTreeMap<&'static str, Option<&'a str>>,
}

#[derive(Serialize)]
struct SkinJson<'a> {
    name: &'a str,
    joints: usize,
}

#[derive(Serialize)]
struct RobotJson<'a> {
    joints: Vec<JointJson<'a>>,
    links: Vec<LinkJson<'a>>,
    mass: f64,
    center_of_mass: Option<[f64; 3]>,
    missing_packages: &'a [String],
}

#[derive(Serialize)]
struct JointJson<'a> {
    name: &'a str,
    #[serde(rename = "type")]
    kind: &'static str,
    parent: &'a str,
    child: &'a str,
    value: f64,
    lower: Option<f64>,
    upper: Option<f64>,
    position: [f64; 3],
    axis: Option<[f64; 3]>,
}

#[derive(Serialize)]
struct LinkJson<'a> {
    name: &'a str,
    mass: f64,
    position: [f64; 3],
}

/// One of a robot's own faults, in `check --json`.
#[derive(Serialize)]
pub struct FaultJson {
    pub kind: &'static str,
    pub file: String,
    pub line: u32,
    pub message: String,
}

#[derive(Serialize)]
struct WarningJson<'a> {
    kind: &'static str,
    file: &'a str,
    line: Option<u32>,
    message: String,
    count: u64,
}

#[derive(Serialize)]
struct ElementJson<'a> {
    name: &'a str,
    count: u64,
    first_line: u32,
}

fn warnings(scene: &Scene) -> Vec<WarningJson<'_>> {
    scene
        .warnings
        .iter()
        .map(|warning| WarningJson {
            kind: warning.kind().id(),
            file: warning.file(),
            line: warning.line(),
            message: warning.message(),
            count: warning.count(),
        })
        .collect()
}

fn materials(scene: &Scene) -> Vec<MaterialJson<'_>> {
    let path_of = |map: &Map| Some(scene.images[map.image].found.as_ref()?.path.as_str());

    let materials = scene.file_materials().map(|(_, material)| MaterialJson {
        name: &material.name,
        color: material.display_color(),
        opacity: material.effective_opacity(),
        texture: material.map(MapKind::BaseColor).and_then(path_of),
        metallic: material.metallic,
        roughness: material.roughness,
        maps: material
            .maps
            .iter()
            .map(|map| (map.kind.id(), path_of(map)))
            .collect(),
    });
    materials.collect()
}

fn skins(scene: &Scene) -> Vec<SkinJson<'_>> {
    let skins = scene.skins().into_iter().map(|skin| SkinJson {
        name: &skin.name,
        joints: skin
            .joints
            .iter()
            .filter(|joint| joint.node.is_some())
            .count(),
    });
    skins.collect()
}

impl<'a> RobotJson<'a> {
    fn new(robot: &'a Robot, pose: &Pose) -> Self {
        let joints = robot
            .joints
            .iter()
            .zip(robot.values(pose))
            .map(|(joint, value)| {
                let world_from_joint = robot.world_from_joint(joint, pose);
                let axis = world_from_joint
                    .transform_vector3(joint.axis)
                    .normalize_or_zero();
                JointJson {
                    name: &joint.name,
                    kind: joint.kind.name(),
                    parent: robot.parent_name(joint),
                    child: &robot.links[joint.child].name,
                    value,
                    lower: joint.lower,
                    upper: joint.upper,
                    position: world_from_joint.translation.to_array(),
                    axis: joint.kind.motion().map(|_| axis.to_array()),
                }
            });
        let links = robot.links.iter().map(|link| LinkJson {
            name: &link.name,
            mass: link.mass(),
            position: link.world_from_link(pose).translation.to_array(),
        });

        Self {
            joints: joints.collect(),
            links: links.collect(),
            mass: robot.mass(),
            center_of_mass: robot.center_of_mass(pose).map(Into::into),
            missing_packages: &robot.missing_packages,
        }
    }
}

pub fn robot_faults(scene: &Scene) -> Vec<FaultJson> {
    let json = |fault: Fault| FaultJson {
        kind: fault.kind.id(),
        file: scene.files[fault.place.file].name.clone(),
        line: fault.place.spot.line(),
        message: fault.message,
    };
    robot::faults(scene).into_iter().map(json).collect()
}

fn elements(scene: &Scene) -> Vec<ElementJson<'_>> {
    let Some(document) = &scene.document else {
        return Vec::new();
    };
    document
        .elements
        .iter()
        .map(|(name, count, first_line)| ElementJson {
            name,
            count: *count,
            first_line: *first_line,
        })
        .collect()
}

pub fn buffers_name(scene: &Scene) -> &'static str {
    if scene.is_indexed { "indexed" } else { "flat" }
}

impl<'a> Info<'a> {
    pub fn new(
        file: &'a str,
        scene: &'a Scene,
        pose: &Pose,
        stats: &Stats,
        lists_elements: bool,
    ) -> Self {
        let source = SourceJson {
            positions: stats.source_positions,
            texcoords: stats.source_texcoords,
            normals: stats.source_normals,
            faces: stats.source_faces,
        };

        let gpu = GpuJson {
            shapes: stats.shapes,
            vertices: stats.vertices,
            indices: stats.indices,
            triangles: stats.triangles,
            bytes: stats.buffer_bytes,
        };

        let drawn = SceneJson {
            instances: stats.instances,
            triangles: stats.drawn_triangles,
            lines: stats.drawn_lines,
            points: stats.drawn_points,
            area: stats.area,
            bounds: BoundsJson {
                min: stats.bounds_min,
                max: stats.bounds_max,
            },
        };

        let camera_names = scene.cameras.iter().map(|camera| camera.name.as_str());
        let clip_names = scene.animation.clips.iter().map(|clip| clip.name.as_str());

        Self {
            file,
            format: scene.format.id(),
            buffers: buffers_name(scene),
            unit_meters: scene.unit_meters,
            up_axis: scene.up_axis.name(),
            source,
            gpu,
            scene: drawn,
            materials: materials(scene),
            skins: skins(scene),
            texcoord_sets: scene.texcoord_sets(),
            animation_seconds: scene.animation.seconds(),
            cameras: camera_names.collect(),
            clips: clip_names.collect(),
            robot: scene
                .robot
                .as_ref()
                .map(|robot| RobotJson::new(robot, pose)),
            warnings: warnings(scene),
            elements: lists_elements.then(|| elements(scene)),
        }
    }
}

#[derive(Serialize)]
pub struct Check<'a> {
    file: &'a str,
    watertight: bool,
    volume: Option<f64>,
    /// Absent without `--print`, and else perhaps `null`.
    #[serde(skip_serializing_if = "Option::is_none")]
    thinnest_wall: Option<Option<f64>>,
    counts: CountsJson,
    findings: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    robot_faults: Option<&'a [FaultJson]>,
    warnings: Vec<WarningJson<'a>>,
}

/// An object whose fields keep their order.
struct CountsJson(Vec<(&'static str, u64)>);

impl Serialize for CountsJson {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().copied())
    }
}

impl<'a> Check<'a> {
    pub fn new(file: &'a str, checked: &'a Checked) -> Self {
        let Checked { scene, report, .. } = checked;
        Self {
            file,
            watertight: report.is_watertight(),
            volume: checked.volume,
            thinnest_wall: checked.is_for_print.then(|| report.thinnest_wall()),
            counts: CountsJson(checked.counts()),
            findings: checked.findings(),
            robot_faults: scene.robot.is_some().then_some(&checked.faults),
            warnings: warnings(scene),
        }
    }
}

#[derive(Serialize)]
pub struct DiffJson<'a> {
    old: &'a str,
    new: &'a str,
    same: bool,
    unit_meters: Option<f64>,
    distance: DistanceJson,
    changes: Vec<ChangeJson<'a>>,
}

#[derive(Serialize)]
struct DistanceJson {
    max: f64,
    at: Option<[f64; 3]>,
}

#[derive(Serialize)]
struct ChangeJson<'a> {
    what: &'static str,
    name: &'a str,
    how: &'static str,
    details: &'a [String],
}

impl<'a> DiffJson<'a> {
    pub fn new([old, new]: [&'a str; 2], unit_meters: Option<f64>, diff: &'a Diff) -> Self {
        let changes = diff.changes.iter().map(|change| ChangeJson {
            what: change.what.id(),
            name: &change.name,
            how: change.how.id(),
            details: &change.details,
        });

        Self {
            old,
            new,
            same: diff.is_same(),
            unit_meters,
            distance: DistanceJson {
                max: diff.distance(),
                at: diff.farthest.map(|farthest| farthest.point.into()),
            },
            changes: changes.collect(),
        }
    }
}

#[derive(Serialize)]
struct Unread {
    file: String,
    error: String,
}

/// Where each file has a line, prints that of one that could not be read.
pub fn noting_failure<T>(path: &Path, outcome: Result<T>) -> Result<T> {
    if let Err(cause) = &outcome {
        let unread = Unread {
            file: path.display().to_string(),
            error: cause.to_string(),
        };
        console::print(&text(&unread, true)?)?;
    }
    outcome
}

#[derive(Serialize)]
pub struct BenchJson<'a> {
    pub file: &'a str,
    pub driver: &'a str,
    pub buffers: &'static str,
    pub buffer_bytes: u64,
    /// The triangles drawn, which are those of the simplified copy if there is one.
    pub triangles: u64,
    pub draw_calls: usize,
    pub frames: u32,
    pub load_seconds: f64,
    pub upload_seconds: f64,
    pub simplify_seconds: Option<f64>,
    pub frame_seconds: f64,
}

/// Serializes a value and ends the line. Characters that JSON allows but a terminal obeys are escaped too.
pub fn text(value: &impl Serialize, is_one_line: bool) -> Result<String> {
    let serialized = if is_one_line {
        serde_json::to_string(value)
    } else {
        serde_json::to_string_pretty(value)
    };
    let text = serialized.map_err(Error::of(ErrorKind::Internal))?;

    let mut escaped = String::with_capacity(text.len() + 1);
    for character in text.chars() {
        if character != '\n' && is_unprintable(character) {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    Ok(escaped + "\n")
}
