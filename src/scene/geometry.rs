//! Vertex and index arrays, and the shapes that own them.

use std::ops::Range;
use std::sync::OnceLock;

use glam::DVec3;
use rayon::prelude::*;

use super::source_map::SourceMap;
use crate::job;
use crate::math::{Bounds, widen};

/// The colour of a vertex that has none, in a shape where others have one.
pub const NO_COLOR: [u8; 4] = [0; 4];

/// One array for each attribute. An absent attribute is an empty array.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Geometry {
    pub positions: Vec<[f32; 3]>,
    /// Of unit length, or zero where the face's own normal is to be used.
    pub normals: Vec<[f32; 3]>,
    /// (0, 0) is the bottom left of an image.
    pub texcoords: Vec<[f32; 2]>,
    /// The sets from 1 on.
    pub further_texcoords: Vec<Vec<[f32; 2]>>,
    /// The bitangent is the normal crossed with the tangent, times the fourth number. That is 0 where there is none.
    pub tangents: Vec<[f32; 4]>,
    /// sRGB and alpha.
    pub colors: Vec<[u8; 4]>,
    /// The same colours in linear light, where the file has them finer than bytes. Only an export reads them.
    pub fine_colors: Vec<[u16; 4]>,
    /// For a shape that is skinned or morphed: the file's position that each vertex came from.
    pub points: Vec<u32>,
    /// `None` for flat buffers, where corner and vertex are the same number.
    pub indices: Option<Vec<u32>>,
}

impl Geometry {
    pub fn corner_count(&self) -> usize {
        self.indices.as_ref().map_or(self.positions.len(), Vec::len)
    }

    #[inline]
    pub fn vertex(&self, corner: usize) -> usize {
        self.indices
            .as_ref()
            .map_or(corner, |indices| indices[corner] as usize)
    }

    /// The vertices of the triangle that starts at a corner.
    #[inline]
    pub fn triangle(&self, corner: usize) -> [usize; 3] {
        match &self.indices {
            Some(indices) => {
                let three = &indices[corner..corner + 3];
                [three[0] as usize, three[1] as usize, three[2] as usize]
            }
            None => [corner, corner + 1, corner + 2],
        }
    }

    /// The bytes of one vertex on the GPU.
    pub fn vertex_bytes(&self) -> usize {
        self.uploaded_columns()
            .map(|(_, column)| column.item_bytes())
            .sum()
    }

    /// Empty if there is no such set.
    pub fn texcoord_set(&self, set: usize) -> &[[f32; 2]] {
        match set.checked_sub(1) {
            None => &self.texcoords,
            Some(further) => self
                .further_texcoords
                .get(further)
                .map_or(&[], Vec::as_slice),
        }
    }

    /// Adds empty sets up to this one, if need be.
    pub fn texcoord_set_mut(&mut self, set: usize) -> &mut Vec<[f32; 2]> {
        if self.further_texcoords.len() < set {
            self.further_texcoords.resize(set, Vec::new());
        }

        match set.checked_sub(1) {
            None => &mut self.texcoords,
            Some(further) => &mut self.further_texcoords[further],
        }
    }

    /// One more than the number of the last set that is present.
    pub fn texcoord_set_count(&self) -> usize {
        let last =
            (0..=self.further_texcoords.len()).rfind(|&set| !self.texcoord_set(set).is_empty());
        last.map_or(0, |last| last + 1)
    }

    /// Flat buffers that hold the given vertices of this geometry, in that order.
    pub fn gather(&self, vertices: &[u32]) -> Self {
        let mut gathered = self.emptied();
        for (column, (_, source)) in gathered.columns_mut().zip(self.columns()) {
            column.gather_from(source, vertices);
        }
        gathered
    }

    pub fn bounds(&self) -> Bounds {
        job::fold_blocks(
            self.positions.len(),
            |block| Bounds::around_stored(&self.positions[block]),
            Bounds::EMPTY,
            Bounds::union,
        )
    }

    pub fn bounds_of_corners(&self, corners: Range<usize>) -> Bounds {
        match &self.indices {
            Some(indices) => {
                let position = |&vertex: &u32| &self.positions[vertex as usize];
                Bounds::around_stored(indices[corners].iter().map(position))
            }
            None => Bounds::around_stored(&self.positions[corners]),
        }
    }
}

/// The positions of three vertices.
#[inline]
pub fn triangle_points(positions: &[[f32; 3]], [a, b, c]: [usize; 3]) -> [DVec3; 3] {
    [
        widen(positions[a]),
        widen(positions[b]),
        widen(positions[c]),
    ]
}

/// A kind of primitive. Its value is the number of corners that one has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Topology {
    Points = 1,
    Lines = 2,
    Triangles = 3,
}

impl Topology {
    pub fn corners(self) -> usize {
        self as usize
    }
}

/// A stretch of a shape's corners with one topology and one material slot.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub topology: Topology,
    pub corners: Range<usize>,
    /// An index into the materials of each instance.
    pub slot: u32,
}

impl Part {
    /// The first corner of each triangle, segment or point.
    pub fn starts(&self) -> impl Iterator<Item = usize> + use<> {
        self.corners.clone().step_by(self.topology.corners())
    }

    /// The same corners as parts of at most `length` corners each.
    pub fn chunks(&self, length: usize) -> impl Iterator<Item = Self> {
        self.corners.clone().step_by(length).map(move |start| Self {
            corners: start..self.corners.end.min(start + length),
            ..*self
        })
    }
}

/// What is stored once, however often it is placed. Its corners are in the file's order.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    pub name: String,
    /// Added to every position, so that far-off coordinates keep their detail in 32 bits.
    pub origin: DVec3,
    pub geometry: Geometry,
    /// The box around the stored positions, without the origin.
    pub bounds: Bounds,
    pub parts: Vec<Part>,
    pub source: SourceMap,
    /// Shapes with the same number are one surface for the health report: the groups of an OBJ object.
    pub surface: Option<u32>,
    blocks: OnceLock<Vec<Block>>,
}

/// A short stretch of one part with its bounds, for picking and culling.
#[derive(Clone, Debug)]
pub struct Block {
    pub part: Part,
    pub bounds: Bounds,
}

impl Shape {
    /// A multiple of 2 and 3, so that a block holds whole triangles, segments and points.
    const BLOCK_CORNERS: usize = 6144;
    /// A shape with fewer corners has its blocks measured on one thread.
    const PARALLEL_CORNERS: usize = 8 * job::PARALLEL_GRAIN;

    pub fn new(name: String, origin: DVec3, geometry: Geometry, parts: Vec<Part>) -> Self {
        Self {
            name,
            origin,
            bounds: geometry.bounds(),
            geometry,
            parts,
            ..Self::default()
        }
    }

    /// A shape that shows each of its vertices as a point.
    pub fn cloud(origin: DVec3, geometry: Geometry) -> Self {
        let mut parts = Vec::new();
        push_part(&mut parts, Topology::Points, 0, 0..geometry.corner_count());
        Self::new("points".to_owned(), origin, geometry, parts)
    }

    pub fn parts_of(&self, topology: Topology) -> impl Iterator<Item = &Part> {
        self.parts
            .iter()
            .filter(move |part| part.topology == topology)
    }

    /// How many triangles, segments or points it has.
    pub fn count(&self, topology: Topology) -> u64 {
        self.parts_of(topology)
            .map(|part| (part.corners.len() / topology.corners()) as u64)
            .sum()
    }

    /// The first corner of each triangle.
    pub fn triangle_starts(&self) -> impl Iterator<Item = usize> {
        self.parts_of(Topology::Triangles).flat_map(Part::starts)
    }

    /// All corners in order, in blocks. Measured on first use.
    pub fn blocks(&self) -> &[Block] {
        self.blocks.get_or_init(|| self.measure_blocks())
    }

    fn measure_blocks(&self) -> Vec<Block> {
        let parts: Vec<Part> = self
            .parts
            .iter()
            .flat_map(|part| part.chunks(Self::BLOCK_CORNERS))
            .collect();
        let measure = |part: Part| Block {
            bounds: self.geometry.bounds_of_corners(part.corners.clone()),
            part,
        };

        if self.geometry.corner_count() < Self::PARALLEL_CORNERS {
            parts.into_iter().map(measure).collect()
        } else {
            parts.into_par_iter().map(measure).collect()
        }
    }
}

/// Appends corners to a list of parts, extending the last one where it can.
pub fn push_part(parts: &mut Vec<Part>, topology: Topology, slot: u32, corners: Range<usize>) {
    if corners.is_empty() {
        return;
    }

    match parts.last_mut() {
        Some(last) if last.topology == topology && last.slot == slot => {
            last.corners.end = corners.end
        }
        _ => parts.push(Part {
            topology,
            corners,
            slot,
        }),
    }
}
