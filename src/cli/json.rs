//! The JSON that scripts rely on. Its structs are its own, so that no rename inside can change it.

use serde::Serialize;

use crate::diagnostic::{Error, Result};
use crate::inspect::health::{Kind, Report};
use crate::inspect::stats::Stats;
use crate::scene::Scene;
use crate::scene::material::MapKind;

#[derive(Serialize)]
pub struct Info<'a> {
    file: &'a str,
    format: &'static str,
    buffers: &'static str,
    unit_meters: Option<f64>,
    up_axis: &'static str,
    source: SourceJson,
    gpu: Gpu,
    scene: Drawn,
    materials: Vec<Material<'a>>,
    animation_seconds: f64,
    cameras: Vec<&'a str>,
    clips: Vec<&'a str>,
    warnings: Vec<Warning<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    elements: Option<Vec<Element<'a>>>,
}

#[derive(Serialize)]
struct SourceJson {
    positions: u64,
    texcoords: u64,
    normals: u64,
    faces: u64,
}

#[derive(Serialize)]
struct Gpu {
    shapes: u64,
    vertices: u64,
    indices: u64,
    triangles: u64,
    bytes: u64,
}

#[derive(Serialize)]
struct Drawn {
    instances: u64,
    triangles: u64,
    lines: u64,
    points: u64,
    area: f64,
    bounds: Bounds,
}

#[derive(Serialize)]
struct Bounds {
    min: [f64; 3],
    max: [f64; 3],
}

#[derive(Serialize)]
struct Material<'a> {
    name: &'a str,
    color: [f32; 3],
    opacity: f32,
    texture: Option<&'a str>,
}

#[derive(Serialize)]
struct Warning<'a> {
    file: &'a str,
    line: Option<u32>,
    message: String,
    count: u64,
}

#[derive(Serialize)]
struct Element<'a> {
    name: &'a str,
    count: u64,
    first_line: u32,
}

fn warnings(scene: &Scene) -> Vec<Warning<'_>> {
    scene
        .warnings
        .iter()
        .map(|warning| Warning {
            file: warning.file(),
            line: warning.line(),
            message: warning.message(),
            count: warning.count(),
        })
        .collect()
}

impl<'a> Info<'a> {
    pub fn new(file: &'a str, scene: &'a Scene, stats: &Stats, lists_elements: bool) -> Self {
        let material = |material: &'a crate::scene::Material| Material {
            name: &material.name,
            color: material.color,
            opacity: material.opacity,
            texture: material
                .map(MapKind::Diffuse)
                .and_then(|map| scene.images[map.image].found.as_ref())
                .map(|found| found.path.as_str()),
        };
        let elements = scene
            .document
            .iter()
            .flat_map(|document| &document.elements)
            .map(|(name, count, first_line)| Element {
                name,
                count: *count,
                first_line: *first_line,
            });
        Self {
            file,
            format: scene.format.id(),
            buffers: if scene.is_indexed { "indexed" } else { "flat" },
            unit_meters: scene.unit_meters,
            up_axis: scene.up_axis.name(),
            source: SourceJson {
                positions: stats.source_positions,
                texcoords: stats.source_texcoords,
                normals: stats.source_normals,
                faces: stats.source_faces,
            },
            gpu: Gpu {
                shapes: stats.shapes,
                vertices: stats.vertices,
                indices: stats.indices,
                triangles: stats.triangles,
                bytes: stats.buffer_bytes,
            },
            scene: Drawn {
                instances: stats.instances,
                triangles: stats.drawn_triangles,
                lines: stats.drawn_lines,
                points: stats.drawn_points,
                area: stats.area,
                bounds: Bounds {
                    min: stats.bounds_min,
                    max: stats.bounds_max,
                },
            },
            materials: scene.materials.iter().map(material).collect(),
            animation_seconds: scene.animation.seconds(),
            cameras: scene
                .cameras
                .iter()
                .map(|camera| camera.name.as_str())
                .collect(),
            clips: scene
                .animation
                .clips
                .iter()
                .map(|clip| clip.name.as_str())
                .collect(),
            warnings: warnings(scene),
            elements: lists_elements.then(|| elements.collect()),
        }
    }
}

#[derive(Serialize)]
pub struct Check<'a> {
    file: &'a str,
    watertight: bool,
    volume: Option<f64>,
    counts: Counts,
    warnings: Vec<Warning<'a>>,
}

#[derive(Serialize)]
struct Counts {
    open_edges: u64,
    holes: u64,
    non_manifold_edges: u64,
    flipped_edges: u64,
    degenerate_faces: u64,
    duplicate_faces: u64,
    bad_normals: u64,
    unused_vertices: u64,
    missing_textures: u64,
}

impl<'a> Check<'a> {
    pub fn new(file: &'a str, scene: &'a Scene, report: &Report, volume: Option<f64>) -> Self {
        let count = |kind: Kind| report.finding(kind).count;
        let counts = Counts {
            open_edges: count(Kind::OpenEdges),
            holes: count(Kind::Holes),
            non_manifold_edges: count(Kind::NonManifoldEdges),
            flipped_edges: count(Kind::FlippedEdges),
            degenerate_faces: count(Kind::DegenerateFaces),
            duplicate_faces: count(Kind::DuplicateFaces),
            bad_normals: count(Kind::BadNormals),
            unused_vertices: count(Kind::UnusedVertices),
            missing_textures: count(Kind::MissingTextures),
        };
        Self {
            file,
            watertight: report.is_watertight(),
            volume,
            counts,
            warnings: warnings(scene),
        }
    }
}

/// The line of `check --json` for a file that could not be read.
#[derive(Serialize)]
pub struct Unread<'a> {
    pub file: &'a str,
    pub error: String,
}

#[derive(Serialize)]
pub struct Bench<'a> {
    pub file: &'a str,
    pub driver: &'a str,
    pub buffers: &'static str,
    pub buffer_bytes: u64,
    /// Those of the simplified copy, where that is drawn.
    pub triangles: u64,
    pub draw_calls: usize,
    pub frames: u32,
    pub load_seconds: f64,
    pub upload_seconds: f64,
    pub simplify_seconds: Option<f64>,
    pub frame_seconds: f64,
}

/// With a line end. Characters that JSON allows but a terminal obeys are escaped too.
pub fn text(value: &impl Serialize, is_one_line: bool) -> Result<String> {
    let text = if is_one_line {
        serde_json::to_string(value)
    } else {
        serde_json::to_string_pretty(value)
    }
    .map_err(Error::new)?;
    let mut escaped = String::with_capacity(text.len() + 1);
    for character in text.chars() {
        match character != '\n' && crate::diagnostic::is_unprintable(character) {
            true => escaped += &format!("\\u{:04x}", u32::from(character)),
            false => escaped.push(character),
        }
    }
    Ok(escaped + "\n")
}
