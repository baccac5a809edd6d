//! Reads the records of one element into the mesh, as vertices, faces, strips or edges.

use super::body::{Body, NO_LINE, Scalar};
use super::header::PlyElement;
use super::mesh::PlyMesh;
use super::record::{NO_INDEX, Record, RecordLayout, field};
use crate::build::{FaceRun, Primitive, normals};
use crate::diagnostic::{Result, WarningKind, fail};
use crate::math::{byte_from_unit, narrow};
use crate::read::Load;
use crate::scene::Spot;
use crate::scene::geometry::NO_COLOR;
use crate::scene::source_map::Trail;

/// The memory charged for a vertex, with its 64-bit position and its attributes.
const VERTEX_BYTES: usize = 64;
/// The memory charged for a record of any other element.
const OTHER_RECORD_BYTES: usize = 32;

/// The spherical harmonic of degree 0, which a Gaussian splat's colour is a multiple of.
const SPLAT_COLOR_SCALE: f64 = 0.282_094_8;

/// How far the reading of an element came.
pub struct ElementEnd {
    pub records: usize,
    /// The line at which a text ran out, or else [`NO_LINE`].
    pub line: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum ElementKind {
    Vertex,
    Face,
    Strips,
    Edge,
    /// The two elements in which Artec scanners keep texcoords.
    TextureVertex,
    TextureFace,
    /// An element whose records are read only to get past them.
    Ignored,
}

#[derive(Clone, Copy)]
struct ColorRange {
    threshold: f64,
    full: f64,
}

/// Adds the records of one element to the mesh.
struct RecordSink<'a> {
    mesh: &'a mut PlyMesh,
    kind: ElementKind,
    has_normals: bool,
    has_texcoords: bool,
    has_corner_texcoords: bool,
    has_colors: bool,
    is_splat: bool,
    /// The value of a colour channel at full brightness.
    full_color: f64,
    /// A larger range, which the colours turn out to have if one of them is above its threshold.
    wider_range: Option<ColorRange>,
    /// The material slot after those of the textures.
    untextured_slot: u32,
}

/// Reads an element's records. The last element takes all that is left, even beyond its stated count.
pub fn read_element(
    element: &PlyElement,
    is_last: bool,
    texture_count: usize,
    body: &mut Body,
    mesh: &mut PlyMesh,
    load: &mut Load,
) -> Result<ElementEnd> {
    if element.properties.is_empty() {
        return Ok(ElementEnd {
            records: element.count,
            line: NO_LINE,
        });
    }

    let layout = RecordLayout::of(element);
    let kind = ElementKind::of(element, &layout, mesh);
    if kind == ElementKind::Vertex && !layout.has(field::POSITION) {
        fail!(
            Unsupported,
            "its vertices have no x, y and z; they may be packed, as in a compressed splat file"
        );
    }
    let mut sink = RecordSink::new(mesh, kind, &layout, texture_count);

    // The stated count may be false, so charge only for the records that the remaining bytes could hold.
    let charged = element
        .count
        .min(body.bytes_left() / element.properties.len());
    load.budget.charge(charged, kind.bytes_each())?;

    let mut records = 0;
    if kind == ElementKind::Face && layout.is_plain_index_list() {
        records = sink.add_plain_triangles(body, charged);
    }

    // A vertex whose line ends before its z keeps this value, and NaN makes it unusable.
    let unread_z = if layout.has(field::POSITION_Z) {
        f64::NAN
    } else {
        0.0
    };
    let takes_the_rest = is_last && element.count > 0;
    let mut record = Record::default();
    while records < element.count || (takes_the_rest && !body.is_at_end()) {
        let line = body.start_record();
        if records >= charged {
            load.budget.charge(1, kind.bytes_each())?;
        }

        record.values.fill(0.0);
        record.values[field::POSITION_Z] = unread_z;
        let is_whole = record.read(body, &layout).is_some();
        if !is_whole {
            if line == NO_LINE || body.is_at_end() {
                return Ok(ElementEnd { records, line });
            }
            load.warnings.add(WarningKind::BadLine, line, || {
                format!("this record of \"{}\" has too few values", element.name)
            });
        }

        // A vertex is kept even if it is short, so that later indices stay right.
        if is_whole || kind == ElementKind::Vertex {
            sink.add(&record, trail_of(records, line));
        }
        records += 1;
    }

    load.job.check()?;
    Ok(ElementEnd {
        records,
        line: NO_LINE,
    })
}

/// The way back from a record to its place in the file.
#[inline]
fn trail_of(record: usize, line: u32) -> Trail {
    if line == NO_LINE {
        return Trail::binary(record as u32);
    }
    Trail {
        first: Spot::Line(line),
        step: 1,
        face: record as u32,
    }
}

impl ElementKind {
    fn of(element: &PlyElement, layout: &RecordLayout, mesh: &PlyMesh) -> Self {
        match element.name.as_str() {
            "vertex" if mesh.points.is_empty() => Self::Vertex,
            "face" if layout.has(field::INDICES) => Self::Face,
            "tristrips" => Self::Strips,
            "edge" => Self::Edge,
            "multi_texture_vertex" => Self::TextureVertex,
            "multi_texture_face" => Self::TextureFace,
            _ => Self::Ignored,
        }
    }

    fn bytes_each(self) -> usize {
        match self {
            Self::Vertex => VERTEX_BYTES,
            _ => OTHER_RECORD_BYTES,
        }
    }
}

impl<'a> RecordSink<'a> {
    fn new(
        mesh: &'a mut PlyMesh,
        kind: ElementKind,
        layout: &RecordLayout,
        texture_count: usize,
    ) -> Self {
        // Floats often run to 255, and lidar converters put 8-bit colours into 16 bits.
        let (full_color, wider_range) = match layout.scalar_of(field::COLOR) {
            Some(Scalar::F32 | Scalar::F64) => (
                1.0,
                Some(ColorRange {
                    threshold: 2.0,
                    full: 255.0,
                }),
            ),
            Some(Scalar::U16) => (
                255.0,
                Some(ColorRange {
                    threshold: 255.0,
                    full: 65_535.0,
                }),
            ),
            _ => (255.0, None),
        };

        Self {
            mesh,
            kind,
            has_normals: layout.has(field::NORMAL),
            has_texcoords: layout.has(field::TEXCOORD),
            has_corner_texcoords: layout.has(field::CORNER_TEXCOORDS),
            has_colors: layout.has(field::COLOR) || layout.has(field::SPLAT_COLOR),
            is_splat: !layout.has(field::COLOR),
            full_color,
            wider_range,
            untextured_slot: texture_count as u32,
        }
    }

    /// Takes up to `most` binary triangles in one go, and returns their number.
    fn add_plain_triangles(&mut self, body: &mut Body, most: usize) -> usize {
        let count = body.plain_triangles(most, &mut self.mesh.corners);
        self.mesh.faces += count as u64;
        self.mesh.draft.push_run(FaceRun {
            primitive: Primitive::Polygon,
            corners_each: 3,
            faces: count as u32,
            slot: 0,
            trail: Trail::binary(0),
        });
        count
    }

    #[inline]
    fn add(&mut self, record: &Record, trail: Trail) {
        let is_needed =
            |range: &mut ColorRange| record.vector(field::COLOR).max_element() > range.threshold;
        if let Some(range) = self.wider_range.take_if(is_needed) {
            self.widen_colors(range.full);
        }

        match self.kind {
            ElementKind::Vertex => self.add_vertex(record, trail),
            ElementKind::Face => self.add_face(record, trail),
            ElementKind::Strips => self.add_strips(record, trail),
            ElementKind::Edge => self.add_edge(record, trail),
            ElementKind::TextureVertex => self.mesh.artec.add_vertex(record),
            ElementKind::TextureFace => self.mesh.artec.add_face(record),
            ElementKind::Ignored => {}
        }
    }

    /// Scales the colours that are stored so far to a range that is about 256 times as large.
    fn widen_colors(&mut self, full_color: f64) {
        const HALF_BYTE_RANGE: u8 = 128;

        self.full_color = full_color;

        // In that range each earlier channel rounds to 0 or 1.
        let earlier = match self.kind {
            ElementKind::Vertex => &mut self.mesh.draft.geometry.colors,
            _ => &mut self.mesh.corner_colors,
        };
        for [channels @ .., _alpha] in earlier {
            for channel in channels {
                *channel /= HALF_BYTE_RANGE;
            }
        }
    }

    #[inline]
    fn color(&self, record: &Record) -> [u8; 4] {
        let unit = if self.is_splat {
            0.5 + SPLAT_COLOR_SCALE * record.vector(field::SPLAT_COLOR)
        } else {
            record.vector(field::COLOR) / self.full_color
        };

        let [red, green, blue] = narrow(unit).map(byte_from_unit);
        [red, green, blue, 255]
    }

    #[inline]
    fn add_vertex(&mut self, record: &Record, trail: Trail) {
        self.mesh.first_vertex.get_or_insert(trail);
        self.mesh.points.push(record.vector(field::POSITION));

        if self.has_normals {
            let normal = normals::checked(narrow(record.vector(field::NORMAL)));
            self.mesh.draft.geometry.normals.push(normal);
        }
        if self.has_texcoords {
            self.mesh.draft.geometry.texcoords.push(record.texcoord());
        }
        if self.has_colors {
            let color = self.color(record);
            self.mesh.draft.geometry.colors.push(color);
        }
    }

    #[inline]
    fn add_face(&mut self, record: &Record, trail: Trail) {
        // Earlier corners may lack these attributes, so each list is first padded up to this face.
        let first = self.mesh.corners.len();
        if self.has_corner_texcoords {
            self.mesh.corner_texcoords.resize(first, [0.0; 2]);
            self.mesh.corner_texcoords.extend(record.corner_texcoords());
        }
        if self.has_colors {
            let color = self.color(record);
            let end = first + record.indices.len();
            self.mesh.corner_colors.resize(first, NO_COLOR);
            self.mesh.corner_colors.resize(end, color);
        }

        let texture = record.values[field::TEXTURE] as u32;
        let slot = texture.min(self.untextured_slot);
        self.mesh
            .add_primitive(Primitive::Polygon, &record.indices, slot, trail);
    }

    fn add_strips(&mut self, record: &Record, trail: Trail) {
        for strip in record.indices.split(|&index| index == NO_INDEX) {
            if !strip.is_empty() {
                self.mesh.add_primitive(Primitive::Strip, strip, 0, trail);
            }
        }
    }

    fn add_edge(&mut self, record: &Record, trail: Trail) {
        let slot = self.untextured_slot;
        self.mesh
            .add_primitive(Primitive::Polyline, &record.edge(), slot, trail);
    }
}
