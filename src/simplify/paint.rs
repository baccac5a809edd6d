//! The colours and texcoords of clusters. They are kept apart from the cells, so that a bare scan pays nothing for them.

use glam::{Vec2, Vec4};

use crate::scene::Geometry;
use crate::scene::geometry::NO_COLOR;
use crate::scene::stream::Triangle;

const NO_TEXCOORDS: u32 = u32::MAX;

/// The texcoords of a cell's corners.
#[derive(Clone, Copy, Default)]
struct Patch {
    first: Vec2,
    sum: Vec2,
    corners: f32,
    /// How far the others lie from the first at most.
    spread: f32,
}

impl Patch {
    fn merge(&mut self, other: Self) {
        if self.corners == 0.0 {
            *self = other;
        } else if other.corners > 0.0 {
            self.spread = self
                .spread
                .max(other.spread)
                .max((other.first - self.first).abs().max_element());
            (self.sum, self.corners) = (self.sum + other.sum, self.corners + other.corners);
        }
    }
}

/// The lists by cell end with the last cell that has such a value.
#[derive(Default)]
pub struct Paint {
    /// Sums, with the number of corners in alpha's place.
    colors: Vec<Vec4>,
    patches: Vec<Patch>,
    /// Of each kept triangle that has them, with how far they run over the length of a cell.
    texcoords: Vec<([[f32; 2]; 3], f32)>,
}

fn entry<T: Default + Clone>(list: &mut Vec<T>, cell: u32) -> &mut T {
    list.resize(list.len().max(cell as usize + 1), T::default());
    &mut list[cell as usize]
}

impl Paint {
    #[inline]
    pub fn add(&mut self, cells: [u32; 3], triangle: &Triangle) {
        for (cell, [red, green, blue, _]) in cells
            .into_iter()
            .zip(triangle.colors)
            .filter(|(_, color)| *color != NO_COLOR)
        {
            *entry(&mut self.colors, cell) += Vec4::new(red.into(), green.into(), blue.into(), 1.0);
        }
        for (cell, texcoord) in cells
            .into_iter()
            .zip(triangle.texcoords.into_iter().flatten().map(Vec2::from))
        {
            entry(&mut self.patches, cell).merge(Patch {
                first: texcoord,
                sum: texcoord,
                corners: 1.0,
                spread: 0.0,
            });
        }
    }

    /// Returns what `append` takes for this triangle. Its area is in cells.
    pub fn keep_texcoords(&mut self, triangle: &Triangle, doubled_area: f64) -> u32 {
        let Some(texcoords) = triangle.texcoords else {
            return NO_TEXCOORDS;
        };
        let [a, b, c] = texcoords.map(Vec2::from);
        self.texcoords.push((
            texcoords,
            ((b - a).perp_dot(c - a).abs() / (doubled_area as f32).max(1e-20)).sqrt(),
        ));
        self.texcoords.len() as u32 - 1
    }

    pub fn merge(&mut self, into: u32, from: u32) {
        if let Some(&color) = self.colors.get(from as usize) {
            *entry(&mut self.colors, into) += color;
        }
        if let Some(&patch) = self.patches.get(from as usize) {
            entry(&mut self.patches, into).merge(patch);
        }
    }

    /// Adds the colours and texcoords of one triangle's corners.
    pub fn append(&self, cells: [u32; 3], texcoords: u32, geometry: &mut Geometry) {
        if !self.colors.is_empty() {
            let mean = |sum: &Vec4| {
                (*sum / sum.w)
                    .with_w(255.0)
                    .to_array()
                    .map(|value| value.round() as u8)
            };
            let color = |cell: u32| {
                self.colors
                    .get(cell as usize)
                    .filter(|sum| sum.w > 0.0)
                    .map_or(NO_COLOR, mean)
            };
            geometry.colors.extend(cells.map(color));
        }
        if !self.texcoords.is_empty() {
            // A cell on a seam holds texcoords of several islands, whose mean lies in none: the triangle keeps its own.
            let (own, per_cell) = self
                .texcoords
                .get(texcoords as usize)
                .copied()
                .unwrap_or_default();
            let seamless = |cell: u32| {
                self.patches
                    .get(cell as usize)
                    .filter(|patch| patch.spread <= 4.0 * per_cell)
            };
            let mean = |cell: u32| {
                seamless(cell)
                    .map(|patch| patch.sum / patch.corners)
                    .filter(|mean| mean.is_finite())
            };
            geometry.texcoords.extend(
                cells
                    .into_iter()
                    .zip(own)
                    .map(|(cell, own)| mean(cell).map_or(own, Vec2::into)),
            );
        }
    }
}
