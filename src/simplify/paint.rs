//! The colours and texcoords of clusters. They are kept apart from the cells, so that a model without them pays nothing.

use glam::{Vec2, Vec4};

use crate::scene::Geometry;
use crate::scene::geometry::NO_COLOR;
use crate::scene::stream::Triangle;

const NO_TEXCOORDS: u32 = u32::MAX;
/// A cell is taken to lie on a seam if its texcoords spread further than they would run over this many cells.
const SEAM_SPREAD_IN_CELLS: f32 = 4.0;
/// Keeps a degenerate triangle from dividing by zero.
const MIN_DOUBLED_AREA: f32 = 1e-20;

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
    fn of_corner(texcoord: Vec2) -> Self {
        Self {
            first: texcoord,
            sum: texcoord,
            corners: 1.0,
            spread: 0.0,
        }
    }

    fn merge(&mut self, other: Self) {
        if self.corners == 0.0 {
            *self = other;
        } else if other.corners > 0.0 {
            let distance = (other.first - self.first).abs().max_element();
            self.spread = self.spread.max(other.spread).max(distance);
            self.sum += other.sum;
            self.corners += other.corners;
        }
    }
}

/// The texcoords that a kept triangle came with.
#[derive(Clone, Copy, Default)]
struct TriangleTexcoords {
    corners: [[f32; 2]; 3],
    /// How far they run over the length of a cell.
    per_cell: f32,
}

/// `colors` and `patches` are indexed by cell, and end with the last cell that has such a value.
#[derive(Default)]
pub struct Paint {
    /// The sum of each cell's colours, with the number of corners in alpha's place.
    colors: Vec<Vec4>,
    patches: Vec<Patch>,
    texcoords: Vec<TriangleTexcoords>,
}

/// A cell's value in a list, which grows to hold it.
fn entry<T: Default + Clone>(list: &mut Vec<T>, cell: u32) -> &mut T {
    list.resize(list.len().max(cell as usize + 1), T::default());
    &mut list[cell as usize]
}

impl Paint {
    #[inline]
    pub fn add(&mut self, cells: [u32; 3], triangle: &Triangle) {
        for (cell, color) in cells.into_iter().zip(triangle.colors) {
            if color != NO_COLOR {
                let [red, green, blue, _] = color.map(f32::from);
                *entry(&mut self.colors, cell) += Vec4::new(red, green, blue, 1.0);
            }
        }

        if let Some(texcoords) = triangle.texcoords {
            for (cell, texcoord) in cells.into_iter().zip(texcoords) {
                entry(&mut self.patches, cell).merge(Patch::of_corner(texcoord.into()));
            }
        }
    }

    /// Stores a triangle's texcoords, and returns the index that `append` takes. The area is in cells.
    pub fn keep_texcoords(&mut self, triangle: &Triangle, doubled_area: f64) -> u32 {
        let Some(corners) = triangle.texcoords else {
            return NO_TEXCOORDS;
        };

        let [a, b, c] = corners.map(Vec2::from);
        let doubled_texture_area = (b - a).perp_dot(c - a).abs();
        let doubled_area = (doubled_area as f32).max(MIN_DOUBLED_AREA);
        let per_cell = (doubled_texture_area / doubled_area).sqrt();

        self.texcoords.push(TriangleTexcoords { corners, per_cell });
        self.texcoords.len() as u32 - 1
    }

    /// Takes in the paint of other clusters. `numbers` gives each of their cells its number here.
    pub fn absorb(&mut self, other: &Self, numbers: &[u32]) {
        for (&cell, &color) in numbers.iter().zip(&other.colors) {
            *entry(&mut self.colors, cell) += color;
        }
        for (&cell, &patch) in numbers.iter().zip(&other.patches) {
            entry(&mut self.patches, cell).merge(patch);
        }
    }

    /// Copies texcoords that `other` has kept, and returns their index here.
    pub fn adopt_texcoords(&mut self, other: &Self, index: u32) -> u32 {
        let Some(&texcoords) = other.texcoords.get(index as usize) else {
            return NO_TEXCOORDS;
        };
        self.texcoords.push(texcoords);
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
            let colors = cells.map(|cell| self.mean_color(cell));
            geometry.colors.extend(colors);
        }

        if !self.texcoords.is_empty() {
            let own = self.texcoords.get(texcoords as usize);
            let own = own.copied().unwrap_or_default();
            for (cell, own_texcoord) in cells.into_iter().zip(own.corners) {
                let mean = self.mean_texcoord(cell, own.per_cell);
                geometry.texcoords.push(mean.unwrap_or(own_texcoord));
            }
        }
    }

    fn mean_color(&self, cell: u32) -> [u8; 4] {
        match self.colors.get(cell as usize) {
            Some(&sum) if sum.w > 0.0 => {
                let mean = (sum / sum.w).with_w(255.0);
                mean.to_array().map(|value| value.round() as u8)
            }
            _ => NO_COLOR,
        }
    }

    /// A cell on a seam has no mean: it holds texcoords of several islands, whose mean lies in none of them.
    fn mean_texcoord(&self, cell: u32, per_cell: f32) -> Option<[f32; 2]> {
        let patch = self.patches.get(cell as usize)?;
        let is_seamless = patch.spread <= SEAM_SPREAD_IN_CELLS * per_cell;
        let mean = patch.sum / patch.corners;
        (is_seamless && mean.is_finite()).then_some(mean.into())
    }
}
