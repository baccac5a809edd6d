//! Merges the vertices in each cell of a grid into one, and keeps the triangles that span three cells.

use foldhash::{HashMap, HashSet};
use glam::DVec3;
use rayon::prelude::*;

use super::paint::Paint;
use super::quadric::Quadric;
use super::runs::MaterialRuns;
use crate::build::{self, weld};
use crate::diagnostic::Result;
use crate::job::Job;
use crate::math::{Bounds, area_normal, narrow};
use crate::scene::stream::Triangle;
use crate::scene::{Geometry, MaterialId, Shape, Topology};

/// Cell coordinates must fit in 32 bits, with room for the grid's offset.
const MOST_CELLS_ACROSS: u32 = u32::MAX - 2;
/// The grid is shifted by this odd share of a cell, so that the round coordinates of a CAD model do not lie on its borders.
const GRID_OFFSET: f64 = 0.37;
/// Large odd factors that hash a cell's coordinates.
const HASH_FACTORS: [u64; 3] = [
    0x9e37_79b9_7f4a_7c15,
    0xc2b2_ae3d_27d4_eb4f,
    0x1656_67b1_9e37_79f9,
];

/// How much an edge's length adds to its cost. Without it, all edges within a plane would cost the same.
const LENGTH_WEIGHT: f64 = 1e-3;
/// A boundary edge costs this many times more, so that the rim of an open sheet does not shrink early.
const BOUNDARY_PENALTY: f32 = 100.0;
/// A round of collapses tries only the cheapest one in this many edges: the others may get cheaper neighbours later.
const EDGES_PER_CANDIDATE: usize = 4;

#[derive(Clone, Copy)]
pub struct Grid {
    low: DVec3,
    pub cell_size: f64,
    cells_per_unit: f64,
}

impl Grid {
    pub fn new(bounds: &Bounds, cell_size: f64) -> Self {
        let smallest = bounds.size().max_element() / f64::from(MOST_CELLS_ACROSS);
        let cell_size = cell_size.max(smallest).max(f64::MIN_POSITIVE);
        Self {
            low: bounds.min - cell_size * GRID_OFFSET,
            cell_size,
            cells_per_unit: 1.0 / cell_size,
        }
    }

    pub fn finest(bounds: &Bounds) -> Self {
        Self::new(bounds, 0.0)
    }

    /// A point's coordinates in cells, from the grid's corner.
    #[inline]
    pub fn coordinates(&self, point: DVec3) -> DVec3 {
        (point - self.low) * self.cells_per_unit
    }

    /// A hash of the cell at some coordinates. Among a million cells, two share one about once in ten million runs.
    #[inline]
    fn cell_key(coordinates: DVec3) -> u64 {
        let cell = coordinates.as_uvec3().to_array();
        let mut key: u64 = 0;
        for (number, factor) in cell.into_iter().zip(HASH_FACTORS) {
            key = key.wrapping_add(u64::from(number).wrapping_mul(factor));
        }
        key
    }

    /// The keys of the cells of a triangle's corners, if all three differ.
    #[inline]
    pub fn spanned_cells(&self, triangle: &Triangle) -> Option<[u64; 3]> {
        let key_of = |point: DVec3| Self::cell_key(self.coordinates(point));
        let keys = triangle.points.map(key_of);
        are_distinct(&keys).then_some(keys)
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
    position_sum: DVec3,
    corners: f64,
}

impl Cell {
    fn merge(&mut self, other: &Self) {
        self.quadric += other.quadric;
        self.position_sum += other.position_sum;
        self.corners += other.corners;
    }

    fn mean_position(&self) -> DVec3 {
        self.position_sum / self.corners
    }

    /// The point of least error within one cell's length of the mean.
    fn best_position(&self) -> DVec3 {
        let mean = self.mean_position();
        // Nearly parallel planes meet far away, which would pull a spike out of the surface.
        mean + (self.quadric.minimum(mean) - mean).clamp_length_max(1.0)
    }
}

/// A triangle that spans three cells.
struct KeptTriangle {
    cells: [u32; 3],
    material: Option<MaterialId>,
    /// Its index among the texcoords that [`Paint`] keeps.
    texcoords: u32,
}

/// An edge that may be collapsed.
struct RatedEdge {
    cost: f32,
    /// The lower number comes first.
    cells: [u32; 2],
    /// How many triangles share it.
    triangles: u32,
}

pub struct Clusters {
    grid: Grid,
    /// The index into `cells` of each cell's key.
    numbers: HashMap<u64, u32>,
    /// Neighbouring triangles mostly share cells, so remembering the last one saves most look-ups.
    last_key: u64,
    last_number: u32,
    cells: Vec<Cell>,
    kept: Vec<KeptTriangle>,
    /// The sorted cells of each kept triangle, by which repeats are known.
    seen: HashSet<[u32; 3]>,
    paint: Paint,
}

impl Clusters {
    pub fn new(grid: Grid) -> Self {
        Self {
            grid,
            numbers: HashMap::default(),
            last_key: u64::MAX,
            last_number: 0,
            cells: Vec::new(),
            kept: Vec::new(),
            seen: HashSet::default(),
            paint: Paint::default(),
        }
    }

    /// Makes room for some triangles at once, since growing a list holds it twice. Room that stays empty costs nothing.
    pub fn reserve(&mut self, triangles: usize) {
        self.kept.reserve(triangles);
        // A surface has about half as many vertices.
        self.cells.reserve(triangles * 2 / 3);
    }

    /// The number of a cell, which is added if it is new.
    #[inline]
    fn cell_number(&mut self, key: u64) -> u32 {
        if key != self.last_key {
            self.last_key = key;
            self.last_number = *self.numbers.entry(key).or_insert_with(|| {
                self.cells.push(Cell::default());
                self.cells.len() as u32 - 1
            });
        }
        self.last_number
    }

    pub fn add(&mut self, triangle: &Triangle) {
        let points = triangle.points.map(|point| self.grid.coordinates(point));
        let cells = points.map(|point| self.cell_number(Grid::cell_key(point)));

        let normal = area_normal(points);
        let doubled_area = normal.length();
        let quadric = if doubled_area > 0.0 {
            Quadric::of_plane(normal / doubled_area, points[0], doubled_area)
        } else {
            Quadric::default()
        };

        for corner in 0..3 {
            let cell = &mut self.cells[cells[corner] as usize];
            cell.quadric += quadric;
            cell.position_sum += points[corner];
            cell.corners += 1.0;
        }
        self.paint.add(cells, triangle);

        if are_distinct(&cells) && self.seen.insert(sorted(cells)) {
            let texcoords = self.paint.keep_texcoords(triangle, doubled_area);
            self.kept.push(KeptTriangle {
                cells,
                material: triangle.material,
                texcoords,
            });
        }
    }

    /// Takes in the clusters of further triangles on the same grid.
    pub fn absorb(&mut self, other: Self) {
        let mut keys = vec![0; other.cells.len()];
        for (key, number) in other.numbers {
            keys[number as usize] = key;
        }

        let numbers: Vec<u32> = keys.into_iter().map(|key| self.cell_number(key)).collect();
        for (&number, cell) in numbers.iter().zip(&other.cells) {
            self.cells[number as usize].merge(cell);
        }
        self.paint.absorb(&other.paint, &numbers);

        for kept in other.kept {
            let cells = kept.cells.map(|cell| numbers[cell as usize]);
            if self.seen.insert(sorted(cells)) {
                let texcoords = self.paint.adopt_texcoords(&other.paint, kept.texcoords);
                self.kept.push(KeptTriangle {
                    cells,
                    texcoords,
                    ..kept
                });
            }
        }
    }

    /// No grid gives just the count asked for, so the edges that matter least are collapsed until it is reached.
    pub fn collapse_to(&mut self, target: usize, job: &Job) -> Result<()> {
        // No more triangles will be added, so these tables can be freed.
        self.numbers = HashMap::default();
        self.seen = HashSet::default();

        while self.kept.len() > target {
            job.check()?;
            let merged_into = self.collapse_cheapest_edges(self.kept.len() - target);
            let new_cell = |cell: u32| merged_into[cell as usize].unwrap_or(cell);

            // Stop short of the target rather than leave no triangle at all.
            let survives = |kept: &KeptTriangle| are_distinct(&kept.cells.map(new_cell));
            if !self.kept.iter().any(survives) {
                break;
            }

            let mut seen = HashSet::with_capacity_and_hasher(self.kept.len(), Default::default());
            self.kept.retain_mut(|kept| {
                kept.cells = kept.cells.map(new_cell);
                are_distinct(&kept.cells) && seen.insert(sorted(kept.cells))
            });
        }
        Ok(())
    }

    /// Merges pairs of cells to remove about `surplus` triangles, and returns where each merged cell went.
    ///
    /// A cell takes part in one merge at most.
    fn collapse_cheapest_edges(&mut self, mut surplus: usize) -> Vec<Option<u32>> {
        let edges = self.edges_by_cost();
        let candidates = &edges[..edges.len().div_ceil(EDGES_PER_CANDIDATE)];

        let mut merged_into = vec![None; self.cells.len()];
        for edge in candidates {
            if surplus == 0 {
                break;
            }
            let [a, b] = edge.cells;
            if merged_into[a as usize].is_some() || merged_into[b as usize].is_some() {
                continue;
            }

            let other = self.cells[b as usize];
            self.cells[a as usize].merge(&other);
            self.paint.merge(a, b);
            merged_into[a as usize] = Some(a);
            merged_into[b as usize] = Some(a);
            surplus = surplus.saturating_sub(edge.triangles as usize);
        }
        merged_into
    }

    /// Each edge once, the cheapest to collapse first.
    fn edges_by_cost(&self) -> Vec<RatedEdge> {
        let mut ends = Vec::with_capacity(3 * self.kept.len());
        for kept in &self.kept {
            let [a, b, c] = kept.cells;
            ends.extend([[a, b], [b, c], [c, a]].map(|[a, b]| [a.min(b), a.max(b)]));
        }
        ends.par_sort_unstable();

        let unrated = |repeats: &[[u32; 2]]| RatedEdge {
            cost: 0.0,
            cells: repeats[0],
            triangles: repeats.len() as u32,
        };
        let mut edges = Vec::with_capacity(ends.len());
        edges.extend(ends.chunk_by(|a, b| a == b).map(unrated));
        drop(ends);

        edges.par_iter_mut().for_each(|edge| {
            let penalty = if edge.triangles == 1 {
                BOUNDARY_PENALTY
            } else {
                1.0
            };
            edge.cost = self.collapse_cost(edge.cells) * penalty;
        });
        edges.par_sort_unstable_by(|a, b| a.cost.total_cmp(&b.cost).then(a.cells.cmp(&b.cells)));
        edges
    }

    /// The quadric error of merging two cells, plus a little for the distance between them.
    fn collapse_cost(&self, cells: [u32; 2]) -> f32 {
        let [a, b] = cells.map(|cell| &self.cells[cell as usize]);
        let length_squared = a.mean_position().distance_squared(b.mean_position());

        let mut merged = *a;
        merged.merge(b);
        let error = merged.quadric.error_at(merged.best_position());
        (error + LENGTH_WEIGHT * length_squared * length_squared) as f32
    }

    /// The shape, and the material of each of its slots.
    pub fn into_shape(mut self, bounds: &Bounds) -> (Shape, Vec<Option<MaterialId>>) {
        let origin = build::origin_for(bounds);
        let position_of = |cell: &Cell| {
            let point = self.grid.low + cell.best_position() * self.grid.cell_size;
            narrow(point - origin)
        };
        let positions: Vec<[f32; 3]> = self.cells.par_iter().map(position_of).collect();
        drop(self.cells);

        let mut geometry = Geometry::default();
        let mut runs = MaterialRuns::default();
        self.kept.sort_by_key(|kept| kept.material);
        geometry.positions.reserve(3 * self.kept.len());
        for kept in self.kept {
            let first = geometry.positions.len();
            let corners = kept.cells.map(|cell| positions[cell as usize]);
            geometry.positions.extend(corners);
            self.paint.append(kept.cells, kept.texcoords, &mut geometry);
            runs.push(Topology::Triangles, kept.material, first..first + 3);
        }
        weld::weld(&mut geometry);

        let shape = Shape::new("simplified".into(), origin, geometry, runs.parts);
        (shape, runs.materials)
    }
}
