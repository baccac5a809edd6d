//! Makes one ring of an outline and its holes. Two edges, a bridge, join each hole to a corner that it can see.

use std::ops::RangeInclusive;

use glam::DVec2;

use super::{Links, RingCorner, doubled_area, turn};

/// Entering an edge in a band costs memory, so it counts as this many point tests.
const WORK_PER_BAND_ENTRY: usize = 8;

/// A ring that grows, with its edges sorted into horizontal bands so that a ray meets few of them.
struct BandedRing<'a> {
    corners: Vec<RingCorner>,
    links: Vec<Links>,
    /// In each band, the corners whose edge to the next one touches it.
    bands: Vec<Vec<usize>>,
    bottom: f64,
    bands_per_unit: f64,
    work_left: &'a mut usize,
}

/// Where a ray to the right meets the ring.
struct Crossing {
    point: DVec2,
    /// The end of that edge which a bridge may lead to.
    end: DVec2,
}

pub fn join_holes(
    outline: &[RingCorner],
    mut holes: Vec<Vec<RingCorner>>,
    work_left: &mut usize,
) -> Vec<RingCorner> {
    for hole in &mut holes {
        orient(hole);
    }
    // From right to left, so that no bridge crosses a hole that is yet to be joined.
    holes.sort_by(|a, b| b[0].at.x.total_cmp(&a[0].at.x));

    let mut ring = BandedRing::new(outline, 2 * holes.len().isqrt(), work_left);
    for hole in &holes {
        // A hole that sees nothing is still joined, so that the number of triangles holds.
        let anchor = ring.visible_from(hole[0].at).unwrap_or(0);
        ring.bridge(anchor, hole);
    }

    let in_order = std::iter::successors(Some(0), |&corner| Some(ring.links[corner].after));
    in_order
        .take(ring.corners.len())
        .map(|corner| ring.corners[corner])
        .collect()
}

/// Winds a hole clockwise, starting at its rightmost corner.
fn orient(hole: &mut [RingCorner]) {
    if doubled_area(hole) > 0.0 {
        hole.reverse();
    }

    let rightmost = (0..hole.len()).max_by(|&a, &b| hole[a].at.x.total_cmp(&hole[b].at.x));
    hole.rotate_left(rightmost.unwrap_or(0));
}

impl<'a> BandedRing<'a> {
    fn new(outline: &[RingCorner], band_count: usize, work_left: &'a mut usize) -> Self {
        let heights = outline.iter().map(|corner| corner.at.y);
        let bottom = heights.clone().fold(f64::INFINITY, f64::min);
        let top = heights.fold(f64::NEG_INFINITY, f64::max);

        let mut ring = Self {
            corners: outline.to_vec(),
            links: Links::in_circle(outline.len()).collect(),
            bands: vec![Vec::new(); band_count],
            bottom,
            bands_per_unit: band_count as f64 / (top - bottom),
            work_left,
        };
        ring.enter_edges_from(0);
        ring
    }

    fn bands_between(&self, a: DVec2, b: DVec2) -> RangeInclusive<usize> {
        let band = |height: f64| {
            (((height - self.bottom) * self.bands_per_unit) as usize).min(self.bands.len() - 1)
        };
        band(a.y.min(b.y))..=band(a.y.max(b.y))
    }

    /// `None` once the work is used up.
    fn spend(&mut self, work: usize) -> Option<()> {
        *self.work_left = self.work_left.saturating_sub(work);
        (*self.work_left > 0).then_some(())
    }

    fn edge(&self, corner: usize) -> [DVec2; 2] {
        [corner, self.links[corner].after].map(|end| self.corners[end].at)
    }

    fn enter_edges_from(&mut self, first: usize) {
        for corner in first..self.corners.len() {
            let [start, end] = self.edge(corner);
            let touched = self.bands_between(start, end);
            if self
                .spend(WORK_PER_BAND_ENTRY * touched.clone().count())
                .is_none()
            {
                return;
            }

            for band in &mut self.bands[touched] {
                band.push(corner);
            }
        }
    }

    /// Puts a twin of the anchor and a round of the hole before the anchor. So no edge that is entered changes its place.
    fn bridge(&mut self, anchor: usize, hole: &[RingCorner]) {
        let first = self.corners.len();
        self.corners.push(self.corners[anchor]);
        self.corners.extend(hole);
        self.corners.push(hole[0]);
        let last = self.corners.len() - 1;

        let before = self.links[anchor].before;
        self.links.extend((first..=last).map(|corner| Links {
            before: corner - 1,
            after: corner + 1,
        }));
        self.links[before].after = first;
        self.links[first].before = before;
        self.links[last].after = anchor;
        self.links[anchor].before = last;

        self.enter_edges_from(first);
    }

    fn visible_from(&mut self, from: DVec2) -> Option<usize> {
        let own_band = *self.bands_between(from, from).start();
        self.spend(self.bands[own_band].len())?;
        let crossings = self.bands[own_band]
            .iter()
            .filter_map(|&corner| crossing(self.edge(corner), from));
        let nearest = crossings.min_by(|a, b| a.point.x.total_cmp(&b.point.x))?;

        // Of the corners between the ray and that edge's end, the one nearest to the ray has nothing in front of it.
        let bands = self.bands_between(from, nearest.end);
        self.spend(self.bands[bands.clone()].iter().map(Vec::len).sum())?;
        let rank = |corner: usize| {
            let offset = self.corners[corner].at - from;
            (offset.y.abs() / offset.x.max(f64::MIN_POSITIVE), offset.x)
        };

        self.bands[bands]
            .iter()
            .flatten()
            .copied()
            .filter(|&corner| {
                nearest.encloses(from, self.corners[corner].at) && self.opens_toward(corner, from)
            })
            .min_by(|&a, &b| {
                rank(a)
                    .partial_cmp(&rank(b))
                    .unwrap_or(std::cmp::Ordering::Equal)
            })
    }

    /// Whether a point lies within the ring's inner angle at a corner. That tells the twins of a bridge apart.
    fn opens_toward(&self, corner: usize, point: DVec2) -> bool {
        let before = self.corners[self.links[corner].before].at;
        let [here, after] = self.edge(corner);

        let is_left_of_entry = turn(before, here, point) >= 0.0;
        let is_left_of_exit = turn(here, after, point) >= 0.0;
        if turn(before, here, after) > 0.0 {
            is_left_of_entry && is_left_of_exit
        } else {
            is_left_of_entry || is_left_of_exit
        }
    }
}

/// Only an edge that rises faces a point on its left from inside the ring.
fn crossing([a, b]: [DVec2; 2], from: DVec2) -> Option<Crossing> {
    let x = a.x + (from.y - a.y) / (b.y - a.y) * (b.x - a.x);
    let is_met = a.y <= from.y && from.y <= b.y && x >= from.x;
    let leads_to_start = a.y == from.y || b.y != from.y && a.x > b.x;

    is_met.then_some(Crossing {
        point: DVec2::new(x, from.y),
        end: if leads_to_start { a } else { b },
    })
}

impl Crossing {
    /// Whether a point lies in the triangle of the ray's start, the crossing and the edge's end.
    fn encloses(&self, from: DVec2, point: DVec2) -> bool {
        let side = (self.end.y - from.y).signum();
        let edges = [[from, self.point], [self.point, self.end], [self.end, from]];

        let is_within_width = from.x <= point.x && point.x <= self.point.x.max(self.end.x);
        point == self.end
            || is_within_width && edges.iter().all(|&[a, b]| turn(a, b, point) * side >= 0.0)
    }
}
