//! The corners that are not convex, which alone can lie in an ear, sorted into a grid.

use glam::DVec2;

use super::RingCorner;

#[derive(Default)]
pub struct Blockers {
    /// Places in the ring, cell by cell.
    corners: Vec<usize>,
    /// For each cell, row by row, where its corners start; then their end.
    starts: Vec<usize>,
    low: DVec2,
    cells_per_unit: DVec2,
    side: usize,
}

impl Blockers {
    pub fn fill(&mut self, ring: &[RingCorner], mut corners: Vec<usize>) {
        let points = ring.iter().map(|corner| corner.at);
        let high = points.clone().fold(DVec2::NEG_INFINITY, DVec2::max);
        self.low = points.fold(DVec2::INFINITY, DVec2::min);
        self.side = corners.len().isqrt().max(1);
        self.cells_per_unit = self.side as f64 / (high - self.low);

        let cell_number = |&corner: &usize| {
            let [column, row] = self.cell(ring[corner].at);
            row * self.side + column
        };
        corners.sort_by_cached_key(cell_number);

        let start_of = |cell: usize| corners.partition_point(|corner| cell_number(corner) < cell);
        self.starts = (0..=self.side * self.side).map(start_of).collect();
        self.corners = corners;
    }

    fn cell(&self, point: DVec2) -> [usize; 2] {
        let place = (point - self.low) * self.cells_per_unit;
        place
            .to_array()
            .map(|along| (along as usize).min(self.side - 1))
    }

    /// For each row of cells that a box touches, the corners in those cells.
    pub fn rows_near(&self, low: DVec2, high: DVec2) -> impl Iterator<Item = &[usize]> + use<'_> {
        let [left, bottom] = self.cell(low);
        let [right, top] = self.cell(high);

        (bottom..=top).map(move |row| {
            let starts = &self.starts[row * self.side..];
            &self.corners[starts[left]..starts[right + 1]]
        })
    }
}
