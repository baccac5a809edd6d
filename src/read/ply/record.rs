//! Gives each property a meaning by its name, and reads one record at a time into fields for those meanings.

use glam::DVec3;

use super::body::{Body, Scalar};
use super::header::{PlyElement, Property};
use crate::build::is_finite;

/// Stands for an index that is negative or not a number. In a list of strips, it starts the next strip.
pub const NO_INDEX: u32 = u32::MAX;

/// What a property means. For a scalar, this is also its place in a record's values.
pub mod field {
    pub const POSITION: usize = 0;
    pub const POSITION_Z: usize = POSITION + 2;
    pub const NORMAL: usize = 3;
    pub const TEXCOORD: usize = 6;
    pub const COLOR: usize = 8;
    pub const EDGE: usize = 11;
    pub const TEXTURE: usize = 13;
    pub const SPLAT_COLOR: usize = 14;
    pub const FACE_NUMBER: usize = 17;
    pub const UNUSED: usize = 18;

    // Lists have vectors of their own.
    pub const INDICES: usize = 19;
    pub const CORNER_TEXCOORDS: usize = 20;
}

fn field_of(property: &Property) -> usize {
    let name = &property.name;
    let name = name.strip_prefix("diffuse_").unwrap_or(name);

    if property.length.is_some() {
        return match name {
            "vertex_indices" | "vertex_index" => field::INDICES,
            "texcoord" => field::CORNER_TEXCOORDS,
            _ => field::UNUSED,
        };
    }

    match name {
        "x" => field::POSITION,
        "y" => field::POSITION + 1,
        "z" => field::POSITION + 2,
        "nx" => field::NORMAL,
        "ny" => field::NORMAL + 1,
        "nz" => field::NORMAL + 2,
        "s" | "u" | "texture_u" | "texture_s" => field::TEXCOORD,
        "t" | "v" | "texture_v" | "texture_t" => field::TEXCOORD + 1,
        "red" | "r" => field::COLOR,
        "green" | "g" => field::COLOR + 1,
        "blue" | "b" => field::COLOR + 2,
        "vertex1" => field::EDGE,
        "vertex2" => field::EDGE + 1,
        "texnumber" | "tx" => field::TEXTURE,
        "tn" => field::FACE_NUMBER,
        "f_dc_0" => field::SPLAT_COLOR,
        "f_dc_1" => field::SPLAT_COLOR + 1,
        "f_dc_2" => field::SPLAT_COLOR + 2,
        _ => field::UNUSED,
    }
}

/// How one property is read, and the field that it goes to.
#[derive(Clone, Copy)]
struct PropertyLayout {
    field: usize,
    scalar: Scalar,
    /// For a list, the type of its length.
    length: Option<Scalar>,
}

/// How each record of an element is read.
#[derive(Clone)]
pub struct RecordLayout {
    properties: Vec<PropertyLayout>,
}

impl RecordLayout {
    pub fn of(element: &PlyElement) -> Self {
        let layout_of = |property: &Property| PropertyLayout {
            field: field_of(property),
            scalar: property.scalar,
            length: property.length,
        };
        let mut layout = Self {
            properties: element.properties.iter().map(layout_of).collect(),
        };

        // If no list has a usual name for indices, the first list of an unknown name is taken for them.
        if !layout.has(field::INDICES)
            && let Some(list) = layout
                .properties
                .iter_mut()
                .find(|property| property.field == field::UNUSED && property.length.is_some())
        {
            list.field = field::INDICES;
        }
        layout
    }

    /// The type of the first property that goes to a field.
    pub fn scalar_of(&self, field: usize) -> Option<Scalar> {
        self.properties
            .iter()
            .find(|property| property.field == field)
            .map(|property| property.scalar)
    }

    pub fn has(&self, field: usize) -> bool {
        self.scalar_of(field).is_some()
    }

    /// Whether a record is nothing but a byte for a length and that many 32-bit integers.
    pub fn is_plain_index_list(&self) -> bool {
        let [list] = self.properties[..] else {
            return false;
        };
        list.length == Some(Scalar::U8) && matches!(list.scalar, Scalar::I32 | Scalar::U32)
    }
}

/// One vertex, face or edge.
#[derive(Clone, Default)]
pub struct Record {
    pub values: [f64; field::UNUSED + 1],
    pub indices: Vec<u32>,
    /// The `u` and `v` of each corner in turn.
    texcoords: Vec<f32>,
}

impl Record {
    /// Returns `None` if the values run out. The fields that were not reached keep what they held.
    #[inline]
    pub fn read(&mut self, body: &mut Body, layout: &RecordLayout) -> Option<()> {
        for &property in &layout.properties {
            let Some(length) = property.length else {
                self.values[property.field] = body.value(property.scalar)?;
                continue;
            };

            match property.field {
                field::INDICES => self.indices.clear(),
                field::CORNER_TEXCOORDS => self.texcoords.clear(),
                _ => {}
            }
            for _ in 0..body.value(length)? as u32 {
                let value = body.value(property.scalar)?;
                match property.field {
                    field::INDICES => self.indices.push(index(value)),
                    field::CORNER_TEXCOORDS => self.texcoords.push(value as f32),
                    _ => {}
                }
            }
        }

        body.end_record();
        Some(())
    }

    /// The three values from `field` on.
    #[inline]
    pub fn vector(&self, field: usize) -> DVec3 {
        DVec3::from_slice(&self.values[field..])
    }

    #[inline]
    pub fn texcoord(&self) -> [f32; 2] {
        let u = self.values[field::TEXCOORD];
        let v = self.values[field::TEXCOORD + 1];
        finite_or_zero([u as f32, v as f32])
    }

    /// A face's texcoords, at most one for each of its corners.
    #[inline]
    pub fn corner_texcoords(&self) -> impl Iterator<Item = [f32; 2]> {
        let (pairs, _) = self.texcoords.as_chunks::<2>();
        pairs
            .iter()
            .copied()
            .map(finite_or_zero)
            .take(self.indices.len())
    }

    /// The two ends of an edge.
    #[inline]
    pub fn edge(&self) -> [u32; 2] {
        let start = self.values[field::EDGE];
        let end = self.values[field::EDGE + 1];
        [index(start), index(end)]
    }
}

#[inline]
fn index(value: f64) -> u32 {
    if value >= 0.0 { value as u32 } else { NO_INDEX }
}

#[inline]
fn finite_or_zero(texcoord: [f32; 2]) -> [f32; 2] {
    if is_finite(&texcoord) {
        texcoord
    } else {
        [0.0; 2]
    }
}
