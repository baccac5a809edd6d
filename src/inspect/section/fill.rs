//! Fills loops by the nonzero rule, with a sweep that cuts the plane into trapezoids.
//!
//! Ear clipping does not serve here: the loops of an assembly nest, touch and cross, and none is known to be a hole.

use std::collections::BTreeMap;

use glam::DVec2;

use crate::diagnostic::Result;
use crate::job::Job;

/// Edges that are out of order by less than this share of the whole height lie on each other, and do not cross.
const TOUCHING_SHARE: f64 = 1e-9;

struct Edge {
    low: DVec2,
    high: DVec2,
    winding: i32,
}

impl Edge {
    fn x_at(&self, y: f64) -> f64 {
        let share = (y - self.low.y) / (self.high.y - self.low.y);
        self.low.x + (self.high.x - self.low.x) * share
    }
}

/// Counter-clockwise triangles that cover what the edges wind around. The edges must form loops.
pub fn triangles(edges: impl Iterator<Item = [DVec2; 2]>, job: &Job) -> Result<Vec<[DVec2; 3]>> {
    let edges = rising(edges);
    let mut levels: Vec<f64> = edges
        .iter()
        .flat_map(|edge| [edge.low.y, edge.high.y])
        .collect();
    levels.sort_unstable_by(f64::total_cmp);
    levels.dedup();
    let [lowest, .., highest] = levels[..] else {
        return Ok(Vec::new());
    };
    let touching = (highest - lowest) * TOUCHING_SHARE;

    let mut triangles = Vec::new();
    let mut active: Vec<usize> = Vec::new();
    let mut entered = 0;
    // The left and right edge of each trapezoid that is still growing, and the level at which it began.
    let mut growing: BTreeMap<[usize; 2], f64> = BTreeMap::new();

    for band in levels.windows(2) {
        let mut bottom = band[0];
        active.retain(|&edge| edges[edge].high.y > bottom);
        while edges.get(entered).is_some_and(|edge| edge.low.y <= bottom) {
            active.push(entered);
            entered += 1;
        }

        while bottom < band[1] {
            job.check()?;
            let top = order_until_crossing(&edges, &mut active, bottom, band[1], touching);

            let began = |sides| (sides, growing.remove(&sides).unwrap_or(bottom));
            let continued = spans(&edges, &active).into_iter().map(began).collect();
            for (sides, began) in std::mem::replace(&mut growing, continued) {
                add_trapezoid(&edges, sides, began, bottom, &mut triangles);
            }
            bottom = top;
        }
    }

    for (sides, began) in growing {
        add_trapezoid(&edges, sides, began, highest, &mut triangles);
    }
    Ok(triangles)
}

/// The edges that are not level, by their lower ends.
fn rising(edges: impl Iterator<Item = [DVec2; 2]>) -> Vec<Edge> {
    let mut rising = Vec::new();
    for [from, to] in edges {
        let (low, high, winding) = if from.y < to.y {
            (from, to, 1)
        } else {
            (to, from, -1)
        };
        if low.y < high.y {
            rising.push(Edge { low, high, winding });
        }
    }
    rising.sort_by(|a, b| a.low.y.total_cmp(&b.low.y));
    rising
}

/// Sorts the active edges from left to right above `bottom`, and returns the level up to which that order holds.
fn order_until_crossing(
    edges: &[Edge],
    active: &mut [usize],
    bottom: f64,
    mut top: f64,
    touching: f64,
) -> f64 {
    loop {
        let halfway = f64::midpoint(bottom, top);
        active.sort_by(|&a, &b| edges[a].x_at(halfway).total_cmp(&edges[b].x_at(halfway)));

        let crossing = |pair: &[usize]| {
            let gap_at = |y| edges[pair[1]].x_at(y) - edges[pair[0]].x_at(y);
            let below = gap_at(bottom);
            let above = gap_at(top);
            let level = bottom + (top - bottom) * below / (below - above);

            let is_within = level > bottom + touching && level < top - touching;
            (below.min(above) < -touching && is_within).then_some(level)
        };
        match active.windows(2).filter_map(crossing).reduce(f64::min) {
            Some(level) => top = level,
            None => return top,
        }
    }
}

/// The left and right edge of each stretch that is wound around.
fn spans(edges: &[Edge], active: &[usize]) -> Vec<[usize; 2]> {
    let mut spans = Vec::new();
    let mut winding = 0;
    let mut left = 0;

    for &edge in active {
        if winding == 0 {
            left = edge;
        }
        winding += edges[edge].winding;
        if winding == 0 {
            spans.push([left, edge]);
        }
    }
    spans
}

fn add_trapezoid(
    edges: &[Edge],
    sides: [usize; 2],
    bottom: f64,
    top: f64,
    triangles: &mut Vec<[DVec2; 3]>,
) {
    let corners_at = |y: f64| sides.map(|side| DVec2::new(edges[side].x_at(y), y));
    let [bottom_left, bottom_right] = corners_at(bottom);
    let [top_left, top_right] = corners_at(top);

    if bottom_left.x < bottom_right.x {
        triangles.push([bottom_left, bottom_right, top_right]);
    }
    if top_left.x < top_right.x {
        triangles.push([bottom_left, top_right, top_left]);
    }
}
