//! Adds records to the mesh, as vertices, faces, strips or edges.

use super::body::Scalar;
use super::header::PlyElement;
use super::mesh::PlyMesh;
use super::record::{NO_INDEX, Record, RecordLayout, field};
use crate::build::{Primitive, normals};
use crate::math::{byte_from_unit, narrow};
use crate::scene::geometry::NO_COLOR;
use crate::scene::source_map::Trail;

/// The memory charged for a vertex, with its 64-bit position and its attributes.
const VERTEX_BYTES: usize = 64;
/// The memory charged for a record of any other element.
const OTHER_RECORD_BYTES: usize = 32;

/// The spherical harmonic of degree 0, which a Gaussian splat's colour is a multiple of.
const SPLAT_COLOR_SCALE: f64 = 0.282_094_8;

#[derive(Clone, Copy, PartialEq)]
pub enum ElementKind {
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

#[derive(Clone, Copy, PartialEq)]
struct ColorRange {
    threshold: f64,
    full: f64,
}

/// Knows what the records of one element hold.
#[derive(Clone, Copy, PartialEq)]
pub struct RecordSink {
    pub kind: ElementKind,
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

impl ElementKind {
    pub fn of(element: &PlyElement, layout: &RecordLayout, has_vertices: bool) -> Self {
        match element.name.as_str() {
            "vertex" if !has_vertices => Self::Vertex,
            "face" if layout.has(field::INDICES) => Self::Face,
            "tristrips" => Self::Strips,
            "edge" => Self::Edge,
            "multi_texture_vertex" => Self::TextureVertex,
            "multi_texture_face" => Self::TextureFace,
            _ => Self::Ignored,
        }
    }

    pub fn bytes_each(self) -> usize {
        match self {
            Self::Vertex => VERTEX_BYTES,
            _ => OTHER_RECORD_BYTES,
        }
    }
}

impl RecordSink {
    pub fn new(kind: ElementKind, layout: &RecordLayout, texture_count: usize) -> Self {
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

    #[inline]
    pub fn add(&mut self, mesh: &mut PlyMesh, record: &Record, trail: Trail) {
        let is_needed =
            |range: &mut ColorRange| record.vector(field::COLOR).max_element() > range.threshold;
        if let Some(range) = self.wider_range.take_if(is_needed) {
            self.widen_colors(mesh, range.full);
        }

        match self.kind {
            ElementKind::Vertex => self.add_vertex(mesh, record, trail),
            ElementKind::Face => self.add_face(mesh, record, trail),
            ElementKind::Strips => self.add_strips(mesh, record, trail),
            ElementKind::Edge => self.add_edge(mesh, record, trail),
            ElementKind::TextureVertex => mesh.artec.add_vertex(record),
            ElementKind::TextureFace => mesh.artec.add_face(record),
            ElementKind::Ignored => {}
        }
    }

    /// Scales the colours that are stored so far to a range that is about 256 times as large.
    fn widen_colors(&mut self, mesh: &mut PlyMesh, full_color: f64) {
        const HALF_BYTE_RANGE: u8 = 128;

        self.full_color = full_color;

        // In that range each earlier channel rounds to 0 or 1.
        let earlier = match self.kind {
            ElementKind::Vertex => &mut mesh.draft.geometry.colors,
            _ => &mut mesh.corner_colors,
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
    fn add_vertex(&self, mesh: &mut PlyMesh, record: &Record, trail: Trail) {
        mesh.first_vertex.get_or_insert(trail);
        mesh.points.push(record.vector(field::POSITION));

        if self.has_normals {
            let normal = normals::checked(narrow(record.vector(field::NORMAL)));
            mesh.draft.geometry.normals.push(normal);
        }
        if self.has_texcoords {
            mesh.draft.geometry.texcoords.push(record.texcoord());
        }
        if self.has_colors {
            let color = self.color(record);
            mesh.draft.geometry.colors.push(color);
        }
    }

    #[inline]
    fn add_face(&self, mesh: &mut PlyMesh, record: &Record, trail: Trail) {
        // Earlier corners may lack these attributes, so each list is first padded up to this face.
        let first = mesh.corners.len();
        if self.has_corner_texcoords {
            mesh.corner_texcoords.resize(first, [0.0; 2]);
            mesh.corner_texcoords.extend(record.corner_texcoords());
        }
        if self.has_colors {
            let color = self.color(record);
            let end = first + record.indices.len();
            mesh.corner_colors.resize(first, NO_COLOR);
            mesh.corner_colors.resize(end, color);
        }

        let texture = record.values[field::TEXTURE] as u32;
        let slot = texture.min(self.untextured_slot);
        mesh.add_primitive(Primitive::Polygon, &record.indices, slot, trail);
    }

    fn add_strips(&self, mesh: &mut PlyMesh, record: &Record, trail: Trail) {
        for strip in record.indices.split(|&index| index == NO_INDEX) {
            if !strip.is_empty() {
                mesh.add_primitive(Primitive::Strip, strip, 0, trail);
            }
        }
    }

    fn add_edge(&self, mesh: &mut PlyMesh, record: &Record, trail: Trail) {
        let slot = self.untextured_slot;
        mesh.add_primitive(Primitive::Polyline, &record.edge(), slot, trail);
    }
}
