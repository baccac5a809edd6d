//! Splits polygons, concave ones and those with holes too, by ear clipping (Eberly, "Triangulation by Ear Clipping").
//!
//! n corners always give n - 2 triangles, and each hole two more. What cannot be clipped is fanned. The `earcut` crate
//! does not serve: it drops corners on a straight line, which opens the mesh where a neighbouring face uses them.

mod blockers;
mod bridge;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::fmt;

use glam::{DVec2, DVec3, Vec3A};

use crate::math::widen;
use blockers::Blockers;

/// Point tests allowed for each corner before the rest is fanned, so that no polygon takes quadratic time.
const WORK_PER_CORNER: usize = 1500;
/// Triangles that face the wrong way may cover this share of a polygon before that counts as a change of its surface.
const NEGLIGIBLE_OVERLAP: f64 = 1e-3;

/// A corner in the polygon's plane.
#[derive(Clone, Copy)]
struct RingCorner {
    at: DVec2,
    vertex: u32,
}

/// A corner's neighbours, as places in the ring.
#[derive(Clone, Copy)]
struct Links {
    before: usize,
    after: usize,
}

impl Links {
    fn in_circle(count: usize) -> impl Iterator<Item = Self> {
        (0..count).map(move |corner| Self {
            before: (corner + count - 1) % count,
            after: (corner + 1) % count,
        })
    }
}

/// The triangles are all there, but do not cover just the polygon.
pub struct Tangled;

impl fmt::Display for Tangled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a polygon crosses itself or is too intricate, so its triangles overlap")
    }
}

/// Holds scratch space between polygons.
#[derive(Default)]
pub struct Triangulator {
    /// Counter-clockwise.
    ring: Vec<RingCorner>,
    /// `None` for a corner that is clipped.
    links: Vec<Option<Links>>,
    queue: VecDeque<usize>,
    blockers: Blockers,
    work_left: usize,
}

/// Twice the area of a triangle; positive if it runs counter-clockwise.
fn turn(a: DVec2, b: DVec2, c: DVec2) -> f64 {
    (b - a).perp_dot(c - b)
}

fn doubled_area(corners: &[RingCorner]) -> f64 {
    corners
        .windows(2)
        .map(|pair| turn(corners[0].at, pair[0].at, pair[1].at))
        .sum()
}

impl Triangulator {
    /// Appends the triangles of `face`, wound as it is. `holes` are the places in `face` where a hole starts.
    #[inline]
    pub fn split(
        &mut self,
        positions: &[[f32; 3]],
        face: &[u32],
        holes: &[usize],
        out: &mut Vec<u32>,
    ) -> Result<(), Tangled> {
        match (face, holes) {
            (&[a, b, c], []) => out.extend([a, b, c]),
            (&[a, b, c, d], []) => out.extend(split_quad(positions, [a, b, c, d])),
            _ => return self.split_any(positions, face, holes, out),
        }
        Ok(())
    }

    fn split_any(
        &mut self,
        positions: &[[f32; 3]],
        face: &[u32],
        holes: &[usize],
        out: &mut Vec<u32>,
    ) -> Result<(), Tangled> {
        self.work_left = WORK_PER_CORNER * face.len();
        self.make_ring(positions, face, holes);

        let count = self.ring.len();
        self.links.clear();
        self.links.extend(Links::in_circle(count).map(Some));

        let blockers: Vec<usize> = (0..count)
            .filter(|&corner| self.bend(corner) <= 0.0)
            .collect();
        if !blockers.is_empty() {
            self.blockers.fill(&self.ring, blockers);
            self.clip_ears(out);
        }

        let overlap = self.fan_the_rest(out);
        if overlap > 0.0 && overlap > NEGLIGIBLE_OVERLAP * doubled_area(&self.ring).abs() {
            return Err(Tangled);
        }
        Ok(())
    }

    /// Lays the outline flat, with each hole joined to it.
    fn make_ring(&mut self, positions: &[[f32; 3]], face: &[u32], hole_starts: &[usize]) {
        let outline = &face[..hole_starts.first().copied().unwrap_or(face.len())];
        let project = projection(positions, outline);
        let corner = |&vertex: &u32| RingCorner {
            at: project(vertex),
            vertex,
        };

        self.ring.clear();
        self.ring.extend(outline.iter().map(corner));

        if !hole_starts.is_empty() {
            let ends = hole_starts.iter().skip(1).copied().chain([face.len()]);
            let holes = hole_starts
                .iter()
                .zip(ends)
                .map(|(&start, end)| face[start..end].iter().map(corner).collect());
            self.ring = bridge::join_holes(&self.ring, holes.collect(), &mut self.work_left);
        }
    }

    /// Returns twice the area of the triangles that face the wrong way.
    fn fan_the_rest(&self, out: &mut Vec<u32>) -> f64 {
        let mut rest = self
            .ring
            .iter()
            .zip(&self.links)
            .filter_map(|(corner, links)| links.and(Some(corner)));
        let (Some(hub), Some(mut last)) = (rest.next(), rest.next()) else {
            return 0.0;
        };

        let mut overlap = 0.0;
        for next in rest {
            out.extend([hub.vertex, last.vertex, next.vertex]);
            overlap -= turn(hub.at, last.at, next.at).min(0.0);
            last = next;
        }
        overlap
    }

    /// Positive at a convex corner; not a number once it is clipped.
    fn bend(&self, corner: usize) -> f64 {
        match self.links[corner] {
            Some(Links { before, after }) => turn(
                self.ring[before].at,
                self.ring[corner].at,
                self.ring[after].at,
            ),
            None => f64::NAN,
        }
    }

    fn clip_ears(&mut self, out: &mut Vec<u32>) {
        let mut left = self.ring.len();
        // Corners on a straight line give triangles of no area, so they are clipped only when nothing else can be.
        let mut takes_straight = false;

        while left > 3 {
            let clipped = self.clip_round(left - 3, takes_straight, out);
            if clipped == 0 && takes_straight {
                return;
            }
            left -= clipped;
            takes_straight = clipped == 0;
        }
    }

    /// Tries every corner, and again those beside one that is clipped. Returns how many were.
    fn clip_round(&mut self, most: usize, takes_straight: bool, out: &mut Vec<u32>) -> usize {
        self.queue.clear();
        self.queue
            .extend((0..self.ring.len()).filter(|&corner| self.links[corner].is_some()));
        self.work_left = self.work_left.saturating_sub(self.ring.len());

        let mut clipped = 0;
        while clipped < most
            && self.work_left > 0
            && let Some(corner) = self.queue.pop_front()
        {
            let Some(links) = self.links[corner] else {
                continue;
            };

            let triangle = [links.before, corner, links.after];
            let bend = self.bend(corner);
            let can_go = if takes_straight {
                bend == 0.0
            } else {
                bend > 0.0 && self.is_ear(triangle)
            };
            if can_go {
                out.extend(triangle.map(|corner| self.ring[corner].vertex));
                self.unlink(corner, links);
                clipped += 1;
            }
        }
        clipped
    }

    fn unlink(&mut self, corner: usize, Links { before, after }: Links) {
        self.links[corner] = None;
        if let Some(links) = &mut self.links[before] {
            links.after = after;
        }
        if let Some(links) = &mut self.links[after] {
            links.before = before;
        }

        // Passing over the next corner keeps triangles small, where a fan would make them long.
        if self.queue.front() == Some(&after) {
            self.queue.pop_front();
        }
        self.queue.extend([before, after]);
    }

    fn is_ear(&mut self, triangle: [usize; 3]) -> bool {
        let [a, b, c] = triangle.map(|corner| self.ring[corner].at);
        let blocks = |&other: &usize| {
            let point = self.ring[other].at;
            let is_inside =
                turn(a, b, point) >= 0.0 && turn(b, c, point) >= 0.0 && turn(c, a, point) >= 0.0;
            // The two ends of a bridge stand twice in the ring, and do not block their own twins.
            is_inside && ![a, b, c].contains(&point) && self.bend(other) <= 0.0
        };

        let mut work = 1;
        let mut rows = self.blockers.rows_near(a.min(b).min(c), a.max(b).max(c));
        let is_blocked = rows.any(|row| {
            work += row.len() + 1;
            row.iter().any(blocks)
        });

        self.work_left = self.work_left.saturating_sub(work);
        !is_blocked
    }
}

#[inline]
fn split_quad(positions: &[[f32; 3]], [a, b, c, d]: [u32; 4]) -> [u32; 6] {
    let from_a =
        |vertex: u32| Vec3A::from(positions[vertex as usize]) - Vec3A::from(positions[a as usize]);
    let diagonal = from_a(c);

    // The two halves face opposite ways if their diagonal lies outside the quad.
    if from_a(b).cross(diagonal).dot(diagonal.cross(from_a(d))) < 0.0 {
        [a, b, d, b, c, d]
    } else {
        [a, b, c, a, c, d]
    }
}

/// Drops the axis along which the polygon faces, keeping its winding counter-clockwise. Exact, unlike a rotation.
fn projection<'a>(positions: &'a [[f32; 3]], outline: &[u32]) -> impl Fn(u32) -> DVec2 + use<'a> {
    let at = move |vertex: u32| widen(positions[vertex as usize]);
    let normal: DVec3 = outline
        .windows(2)
        .map(|pair| (at(pair[0]) - at(outline[0])).cross(at(pair[1]) - at(outline[0])))
        .sum();

    let dropped = normal.abs().max_position();
    let mut kept = [(dropped + 1) % 3, (dropped + 2) % 3];
    if normal[dropped] < 0.0 {
        kept.reverse();
    }

    move |vertex| DVec2::from(kept.map(|axis| at(vertex)[axis]))
}
