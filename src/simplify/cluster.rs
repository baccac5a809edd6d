//! Merges the vertices in each cell of a grid into one, and keeps the triangles that span three cells.

use foldhash::{HashMap, HashSet};
use glam::DVec3;

use super::paint::Paint;
use super::quadric::Quadric;
use crate::build::{self, weld};
use crate::diagnostic::Result;
use crate::job::Job;
use crate::math::{Bounds, area_normal, narrow};
use crate::scene::geometry::push_part;
use crate::scene::stream::Triangle;
use crate::scene::{Geometry, MaterialId, Shape, Topology};

#[derive(Clone, Copy)]
pub struct Grid {
    low: DVec3,
    pub cell_size: f64,
    cells_per_unit: f64,
}

impl Grid {
    pub fn new(bounds: &Bounds, cell_size: f64) -> Self {
        let cell_size = cell_size
            .max(bounds.size().max_element() / f64::from(u32::MAX - 2))
            .max(f64::MIN_POSITIVE);
        // Off by an odd share of a cell, so that the round coordinates of a CAD model do not lie on its borders.
        Self {
            low: bounds.min - cell_size * 0.37,
            cell_size,
            cells_per_unit: 1.0 / cell_size,
        }
    }

    pub fn finest(bounds: &Bounds) -> Self {
        Self::new(bounds, 0.0)
    }

    /// In cells, from the grid's corner.
    #[inline]
    pub fn place(&self, point: DVec3) -> DVec3 {
        (point - self.low) * self.cells_per_unit
    }

    /// A hash of the cell's three numbers: among a million cells, two share one about once in ten million runs.
    #[inline]
    fn cell(place: DVec3) -> u64 {
        let terms = place.as_uvec3().to_array().into_iter().zip([
            0x9e37_79b9_7f4a_7c15,
            0xc2b2_ae3d_27d4_eb4f,
            0x1656_67b1_9e37_79f9,
        ]);
        terms.fold(0, |sum, (number, factor)| {
            sum.wrapping_add(u64::from(number).wrapping_mul(factor))
        })
    }

    /// The cells of a triangle's corners, if all three differ.
    #[inline]
    pub fn spanned_cells(&self, triangle: &Triangle) -> Option<[u64; 3]> {
        Some(triangle.points.map(|point| Self::cell(self.place(point)))).filter(are_distinct)
    }
}

fn are_distinct<T: PartialEq>([a, b, c]: &[T; 3]) -> bool {
    a != b && b != c && c != a
}

pub fn sorted<T: Ord>(mut three: [T; 3]) -> [T; 3] {
    three.sort_unstable();
    three
}

/// Sums over the corners that fell into a cell. Positions are in cells.
#[derive(Clone, Copy, Default)]
struct Cell {
    quadric: Quadric,
    position: DVec3,
    corners: f64,
}

impl Cell {
    fn merge(&mut self, other: &Self) {
        self.quadric += other.quadric;
        self.position += other.position;
        self.corners += other.corners;
    }

    fn best_position(&self) -> DVec3 {
        let mean = self.position / self.corners;
        // Nearly parallel planes meet far away, which would pull a spike out of the surface.
        mean + (self.quadric.minimum(mean) - mean).clamp_length_max(1.0)
    }
}

struct Kept {
    cells: [u32; 3],
    material: Option<MaterialId>,
    /// Its place among the texcoords that [`Paint`] keeps.
    texcoords: u32,
}

pub struct Clusters {
    grid: Grid,
    numbers: HashMap<u64, u32>,
    /// Neighbouring triangles mostly share cells, so the last one saves most look-ups.
    last: (u64, u32),
    cells: Vec<Cell>,
    kept: Vec<Kept>,
    seen: HashSet<[u32; 3]>,
    paint: Paint,
}

impl Clusters {
    pub fn new(grid: Grid) -> Self {
        Self {
            grid,
            numbers: HashMap::default(),
            last: (u64::MAX, 0),
            cells: Vec::new(),
            kept: Vec::new(),
            seen: HashSet::default(),
            paint: Paint::default(),
        }
    }

    #[inline]
    fn number(&mut self, place: DVec3) -> u32 {
        let key = Grid::cell(place);
        if key != self.last.0 {
            let number = *self.numbers.entry(key).or_insert_with(|| {
                self.cells.push(Cell::default());
                self.cells.len() as u32 - 1
            });
            self.last = (key, number);
        }
        self.last.1
    }

    pub fn add(&mut self, triangle: &Triangle) {
        let places = triangle.points.map(|point| self.grid.place(point));
        let (cells, normal) = (places.map(|place| self.number(place)), area_normal(places));
        let doubled_area = normal.length();
        let quadric = if doubled_area > 0.0 {
            Quadric::of_plane(normal / doubled_area, places[0], doubled_area)
        } else {
            Quadric::default()
        };
        for corner in 0..3 {
            let cell = &mut self.cells[cells[corner] as usize];
            cell.quadric += quadric;
            cell.position += places[corner];
            cell.corners += 1.0;
        }
        self.paint.add(cells, triangle);
        if are_distinct(&cells) && self.seen.insert(sorted(cells)) {
            let texcoords = self.paint.keep_texcoords(triangle, doubled_area);
            self.kept.push(Kept {
                cells,
                material: triangle.material,
                texcoords,
            });
        }
    }

    /// Each edge once with its number of triangles, the cheapest to collapse first.
    fn edges_by_cost(&self) -> Vec<(f32, [u32; 2], u32)> {
        let mut ends = Vec::with_capacity(3 * self.kept.len());
        for &Kept {
            cells: [a, b, c], ..
        } in &self.kept
        {
            ends.extend([[a, b], [b, c], [c, a]].map(|[a, b]| [a.min(b), a.max(b)]));
        }
        ends.sort_unstable();
        let cost = |[a, b]: [u32; 2]| {
            let (mut merged, other) = (self.cells[a as usize], &self.cells[b as usize]);
            let length_squared =
                (merged.position / merged.corners).distance_squared(other.position / other.corners);
            merged.merge(other);
            // The length tells edges in a plane apart, and keeps the rim of an open sheet from shrinking early.
            (merged.quadric.error_at(merged.best_position())
                + 1e-3 * length_squared * length_squared) as f32
        };
        let rated = |same: &[[u32; 2]]| {
            (
                cost(same[0]) * if same.len() == 1 { 100.0 } else { 1.0 },
                same[0],
                same.len() as u32,
            )
        };
        let mut edges: Vec<_> = ends.chunk_by(|a, b| a == b).map(rated).collect();
        edges.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        edges
    }

    /// No grid gives just the count asked for, so the edges that matter least are collapsed until it is reached.
    pub fn collapse_to(&mut self, target: usize, job: &Job) -> Result<()> {
        (self.numbers, self.seen) = Default::default();
        while self.kept.len() > target {
            job.check()?;
            let edges = self.edges_by_cost();
            let mut merged_into: Vec<Option<u32>> = vec![None; self.cells.len()];
            let mut surplus = self.kept.len() - target;
            // Only the cheaper edges in one round: the others may get cheaper neighbours in the next.
            for &(_, [a, b], faces) in &edges[..edges.len().div_ceil(4)] {
                if surplus > 0
                    && merged_into[a as usize].is_none()
                    && merged_into[b as usize].is_none()
                {
                    let other = self.cells[b as usize];
                    self.cells[a as usize].merge(&other);
                    self.paint.merge(a, b);
                    (merged_into[a as usize], merged_into[b as usize]) = (Some(a), Some(a));
                    surplus = surplus.saturating_sub(faces as usize);
                }
            }
            let moved = |kept: &Kept| {
                kept.cells
                    .map(|cell| merged_into[cell as usize].unwrap_or(cell))
            };
            if !self.kept.iter().any(|kept| are_distinct(&moved(kept))) {
                break;
            }
            drop(edges);
            let mut seen = HashSet::with_capacity_and_hasher(self.kept.len(), Default::default());
            self.kept.retain_mut(|kept| {
                kept.cells = moved(kept);
                are_distinct(&kept.cells) && seen.insert(sorted(kept.cells))
            });
        }
        Ok(())
    }

    /// The shape, and the material of each of its slots.
    pub fn into_shape(mut self, bounds: &Bounds) -> (Shape, Vec<Option<MaterialId>>) {
        let origin = build::origin_for(bounds);
        let placed = |cell: &Cell| {
            narrow(self.grid.low + cell.best_position() * self.grid.cell_size - origin)
        };
        let positions: Vec<[f32; 3]> = std::mem::take(&mut self.cells).iter().map(placed).collect();
        let (mut geometry, mut parts, mut materials) =
            (Geometry::default(), Vec::new(), Vec::new());
        self.kept.sort_by_key(|kept| kept.material);
        for kept in &self.kept {
            if materials.last() != Some(&kept.material) {
                materials.push(kept.material);
            }
            push_part(
                &mut parts,
                Topology::Triangles,
                materials.len() as u32 - 1,
                geometry.positions.len()..geometry.positions.len() + 3,
            );
            geometry
                .positions
                .extend(kept.cells.map(|cell| positions[cell as usize]));
            self.paint.append(kept.cells, kept.texcoords, &mut geometry);
        }
        weld::weld(&mut geometry);
        (
            Shape::new("simplified".into(), origin, geometry, parts),
            materials,
        )
    }
}
