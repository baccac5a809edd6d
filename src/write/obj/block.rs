//! Some consecutive lines of an OBJ, with all that it takes to write them without those before.

use std::ops::Range;

use glam::DVec3;

use super::lines::Lines;
use crate::math::{area_normal, narrow, normal_matrix, widen};
use crate::scene::geometry::{NO_COLOR, Part};
use crate::scene::pose::Placed;
use crate::scene::{InstanceId, Shape, Topology};
use crate::write::companions::word;
use crate::write::mtl::Library;
use crate::write::{Export, element, tinted};

pub const BLOCK_LINES: usize = 8192;

/// Positions are stored to about this many digits of their part's size, so more would be noise.
const STORED_DIGITS: f64 = 8.0;

/// 10^22 is the largest power of ten that an `f64` holds exactly.
const MOST_DECIMALS: f64 = 22.0;

/// Keeps the logarithm finite for a part that has no size.
const SMALLEST_SIZE: f64 = 1e-20;

/// A face's own normal is rounded to this many steps, so that the faces of one plane share it.
const FACE_NORMAL_STEPS: f64 = 1e5;

/// How many entries of each kind have been written. OBJ numbers them from 1, through the whole file.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub positions: usize,
    pub texcoords: usize,
    pub normals: usize,
}

/// An instance as it is written.
pub struct Object<'a> {
    id: InstanceId,
    shape: &'a Shape,
    pub placed: Placed<'a>,
    pub texcoords: &'a [[f32; 2]],
    colors: Vec<[u8; 4]>,
    /// Its positions are rounded to this many steps.
    steps_per_unit: f64,
}

pub enum Content {
    Name,
    Positions(Range<usize>),
    Texcoords(Range<usize>),
    Normals(Range<usize>),
    /// With its slot.
    Material(u32),
    Elements(Part),
}

impl Content {
    pub fn lines(&self) -> usize {
        match self {
            Self::Name | Self::Material(_) => 1,
            Self::Positions(vertices) | Self::Texcoords(vertices) | Self::Normals(vertices) => {
                vertices.len()
            }
            Self::Elements(part) => part.corners.len() / part.topology.corners(),
        }
    }

    pub fn corners(&self) -> usize {
        match self {
            Self::Elements(part) => part.corners.len(),
            _ => 0,
        }
    }
}

impl<'a> Object<'a> {
    pub fn new(export: &Export<'a>, id: InstanceId) -> Self {
        let shape = export.scene.shape_of(id);
        let placed = export.flattened(id);

        // An OBJ has one set of texcoords, so it gets the one that the first texture lies on.
        let mut materials = shape
            .parts
            .iter()
            .filter_map(|part| export.material(id, part.slot));
        let first_map = materials.find_map(|material| material.maps.first());
        let set = first_map.map_or(0, |map| map.texcoord_set);

        let size = placed.world_bounds().size().max_element();
        let magnitude = size.max(SMALLEST_SIZE).log10().floor();
        let decimals = (STORED_DIGITS - magnitude).clamp(0.0, MOST_DECIMALS);

        Self {
            id,
            shape,
            placed,
            texcoords: shape.geometry.texcoord_set(set),
            colors: tinted_colors(export, id),
            steps_per_unit: 10_f64.powf(decimals),
        }
    }

    /// All its lines in order.
    pub fn contents(&self) -> Vec<Content> {
        let blocks_of = |count: usize| {
            let starts = (0..count).step_by(BLOCK_LINES);
            starts.map(move |start| start..count.min(start + BLOCK_LINES))
        };

        let mut contents = vec![Content::Name];
        contents.extend(blocks_of(self.placed.positions.len()).map(Content::Positions));
        contents.extend(blocks_of(self.texcoords.len()).map(Content::Texcoords));
        contents.extend(blocks_of(self.placed.normals.len()).map(Content::Normals));

        for part in &self.shape.parts {
            let blocks = part.chunks(BLOCK_LINES * part.topology.corners());
            contents.push(Content::Material(part.slot));
            contents.extend(blocks.map(Content::Elements));
        }
        contents
    }

    /// How many `vn` lines stand among some of its faces.
    pub fn face_normals(&self, content: &Content) -> usize {
        match content {
            Content::Elements(part) if part.topology == Topology::Triangles => self
                .faces(part)
                .filter(|face| face.new_normal.is_some())
                .count(),
            _ => 0,
        }
    }

    fn has_normal(&self, vertex: usize) -> bool {
        self.placed
            .normals
            .get(vertex)
            .is_some_and(|normal| *normal != [0.0; 3])
    }

    fn faces(&self, part: &Part) -> impl Iterator<Item = Face> {
        let is_mirrored = self.placed.is_mirrored();
        let mut last_normal = None;

        part.starts().map(move |start| {
            // A mirrored triangle is wound the other way, so that it still faces outwards.
            let mut vertices = self.shape.geometry.triangle(start);
            if is_mirrored {
                vertices.swap(1, 2);
            }

            let lacks_normal = !vertices.into_iter().all(|vertex| self.has_normal(vertex));
            let own_normal = lacks_normal.then(|| self.own_normal(vertices));
            let new_normal =
                own_normal.filter(|&normal| last_normal.replace(normal) != Some(normal));
            Face {
                vertices,
                new_normal,
            }
        })
    }

    fn own_normal(&self, [a, b, c]: [usize; 3]) -> [f32; 3] {
        let points = [
            self.placed.point(a),
            self.placed.point(b),
            self.placed.point(c),
        ];
        let exact = area_normal(points).normalize_or(DVec3::Z);
        narrow(rounded(exact, FACE_NORMAL_STEPS))
    }
}

struct Face {
    vertices: [usize; 3],
    /// Its own normal, if a vertex lacks one and the face before has not brought the same.
    new_normal: Option<[f32; 3]>,
}

pub struct Block<'a> {
    pub object: &'a Object<'a>,
    pub content: Content,
    pub before_object: Counts,
    /// With all those of its object's vertices.
    pub normals_before: usize,
}

impl Block<'_> {
    pub fn write(&self, export: &Export, library: &Library, text: &mut Lines) {
        let object = self.object;
        match &self.content {
            Content::Name => text.push(&format!(
                "o {}\n",
                word(export.scene.name_of(object.id), "part")
            )),
            Content::Positions(vertices) => self.write_positions(vertices.clone(), text),
            Content::Texcoords(vertices) => {
                for &texcoord in &object.texcoords[vertices.clone()] {
                    text.push_numbers("vt", texcoord);
                    text.push("\n");
                }
            }
            Content::Normals(vertices) => self.write_normals(vertices.clone(), text),
            Content::Material(_) if library.file.is_none() => {}
            Content::Material(slot) => {
                let material = export.scene.instances[object.id].material(*slot);
                text.push(&format!("usemtl {}\n", library.names[&material]));
            }
            Content::Elements(part) => match part.topology {
                Topology::Triangles => self.write_faces(part, text),
                Topology::Lines => self.write_thin("l", part, text),
                Topology::Points => self.write_thin("p", part, text),
            },
        }
    }

    fn write_positions(&self, vertices: Range<usize>, text: &mut Lines) {
        const COLOR_STEPS: f64 = 1e4;

        let object = self.object;
        for vertex in vertices {
            let point = rounded(object.placed.point(vertex), object.steps_per_unit);
            text.push_numbers("v", point.to_array());

            if let Some(&color @ [red, green, blue, _]) = object.colors.get(vertex)
                && color != NO_COLOR
            {
                let unit = DVec3::new(red.into(), green.into(), blue.into()) / 255.0;
                text.push_numbers("", rounded(unit, COLOR_STEPS).to_array());
            }
            text.push("\n");
        }
    }

    fn write_normals(&self, vertices: Range<usize>, text: &mut Lines) {
        let placed = &self.object.placed;
        let turn = normal_matrix(&placed.world_from_stored.matrix3);

        for &normal in &placed.normals[vertices] {
            // A zero stands for the face's own normal, and no face names it. Other programs would choke on it all the same.
            let turned = (turn * widen(normal)).normalize_or(DVec3::Z);
            text.push_numbers("vn", narrow(turned));
            text.push("\n");
        }
    }

    fn write_faces(&self, part: &Part, text: &mut Lines) {
        let object = self.object;
        let before = self.before_object;
        let mut last_normal = self.normals_before;

        for Face {
            vertices,
            new_normal,
        } in object.faces(part)
        {
            if let Some(normal) = new_normal {
                text.push_numbers("vn", normal);
                text.push("\n");
                last_normal += 1;
            }

            text.push("f");
            for vertex in vertices {
                text.push(" ");
                text.push_index(before.positions + vertex + 1);
                text.push("/");
                if !object.texcoords.is_empty() {
                    text.push_index(before.texcoords + vertex + 1);
                }
                text.push("/");
                text.push_index(if object.has_normal(vertex) {
                    before.normals + vertex + 1
                } else {
                    last_normal
                });
            }
            text.push("\n");
        }
    }

    /// Writes the lines or points of a part.
    fn write_thin(&self, keyword: &str, part: &Part, text: &mut Lines) {
        let object = self.object;
        for start in part.starts() {
            text.push(keyword);
            for corner in element(&object.placed, part.topology, start) {
                text.push(" ");
                text.push_index(
                    self.before_object.positions + object.shape.geometry.vertex(corner) + 1,
                );
            }
            text.push("\n");
        }
    }
}

/// Adding zero turns -0.0 into 0.0.
#[inline]
fn rounded(vector: DVec3, steps_per_unit: f64) -> DVec3 {
    (vector * steps_per_unit).round() / steps_per_unit + 0.0
}

/// The vertex colours of an instance, each tinted by the material of its part.
fn tinted_colors(export: &Export, id: InstanceId) -> Vec<[u8; 4]> {
    let shape = export.scene.shape_of(id);
    let geometry = &shape.geometry;
    if geometry.colors.is_empty() {
        return Vec::new();
    }

    let mut colors = geometry.colors.clone();
    for part in &shape.parts {
        let material = export.material(id, part.slot);
        for corner in part.corners.clone() {
            let vertex = geometry.vertex(corner);
            colors[vertex] = tinted(geometry.colors[vertex], material);
        }
    }
    colors
}
