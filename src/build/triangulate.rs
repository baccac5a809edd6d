//! Splits polygons, concave ones and those with holes too, by ear clipping (Eberly, "Triangulation by Ear Clipping").
//!
//! n corners always give n - 2 triangles, and each hole two more. What cannot be clipped is fanned.

use std::collections::VecDeque;

use glam::{DVec2, DVec3, Vec3A};

use crate::math::widen;

/// Point tests allowed for each corner before the rest is fanned, so that no polygon takes quadratic time.
const WORK_PER_CORNER: usize = 1500;

#[derive(Clone, Copy)]
struct Corner {
    at: DVec2,
    vertex: u32,
}

/// Holds scratch space between polygons.
#[derive(Default)]
pub struct Triangulator {
    /// Counter-clockwise.
    ring: Vec<Corner>,
    /// The neighbours before and after each corner that is not clipped yet.
    links: Vec<Option<[usize; 2]>>,
    queue: VecDeque<usize>,
    blockers: Blockers,
    work_left: usize,
}

fn turn(a: DVec2, b: DVec2, c: DVec2) -> f64 {
    (b - a).perp_dot(c - b)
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
    ) {
        match (face, holes) {
            (&[a, b, c], []) => out.extend([a, b, c]),
            (&[a, b, c, d], []) => {
                let at = |vertex: u32| Vec3A::from(positions[vertex as usize]);
                let (ab, ac, ad) = (at(b) - at(a), at(c) - at(a), at(d) - at(a));
                // The two halves face opposite ways if their diagonal lies outside the quad.
                let is_outside = ab.cross(ac).dot(ac.cross(ad)) < 0.0;
                out.extend(if is_outside {
                    [a, b, d, b, c, d]
                } else {
                    [a, b, c, a, c, d]
                });
            }
            _ => self.split_any(positions, face, holes, out),
        }
    }

    fn split_any(
        &mut self,
        positions: &[[f32; 3]],
        face: &[u32],
        holes: &[usize],
        out: &mut Vec<u32>,
    ) {
        let outline = &face[..holes.first().copied().unwrap_or(face.len())];
        let project = projection(positions, outline);
        let corner = |&vertex: &u32| Corner {
            at: project(vertex),
            vertex,
        };
        self.ring.clear();
        self.ring.extend(outline.iter().map(corner));
        self.work_left = WORK_PER_CORNER * face.len();
        let ends = holes.iter().skip(1).copied().chain([face.len()]);
        let mut holes: Vec<Vec<Corner>> = holes
            .iter()
            .zip(ends)
            .map(|(&start, end)| as_hole(face[start..end].iter().map(corner).collect()))
            .collect();
        holes.sort_by(|a, b| b[0].at.x.total_cmp(&a[0].at.x));
        holes.iter().for_each(|hole| self.bridge(hole));

        let count = self.ring.len();
        self.links.clear();
        self.links
            .extend((0..count).map(|n| Some([(n + count - 1) % count, (n + 1) % count])));
        let blockers: Vec<usize> = (0..count).filter(|&n| self.bend(n) <= 0.0).collect();
        if !blockers.is_empty() {
            self.blockers.fill(&self.ring, blockers);
            self.clip_ears(out);
        }
        let mut rest = self
            .ring
            .iter()
            .zip(&self.links)
            .filter(|(_, links)| links.is_some())
            .map(|(corner, _)| corner.vertex);
        if let (Some(hub), Some(mut last)) = (rest.next(), rest.next()) {
            rest.for_each(|next| out.extend([hub, std::mem::replace(&mut last, next), next]));
        }
    }

    /// Positive at a convex corner; not a number once it is clipped.
    fn bend(&self, corner: usize) -> f64 {
        self.links[corner].map_or(f64::NAN, |[before, after]| {
            turn(
                self.ring[before].at,
                self.ring[corner].at,
                self.ring[after].at,
            )
        })
    }

    fn clip_ears(&mut self, out: &mut Vec<u32>) {
        let mut left = self.ring.len();
        // Corners on a straight line give triangles of no area, so they are clipped only when nothing else can be.
        let mut takes_straight = false;
        while left > 3 {
            let before_round = left;
            self.queue.clear();
            self.queue
                .extend((0..self.ring.len()).filter(|&n| self.links[n].is_some()));
            self.work_left = self.work_left.saturating_sub(self.ring.len());
            while let Some(corner) = self
                .queue
                .pop_front()
                .filter(|_| left > 3 && self.work_left > 0)
            {
                let (Some([before, after]), bend) = (self.links[corner], self.bend(corner)) else {
                    continue;
                };
                if if takes_straight {
                    bend == 0.0
                } else {
                    bend > 0.0 && self.is_ear([before, corner, after])
                } {
                    out.extend([before, corner, after].map(|n| self.ring[n].vertex));
                    self.links[corner] = None;
                    self.links[before]
                        .iter_mut()
                        .for_each(|links| links[1] = after);
                    self.links[after]
                        .iter_mut()
                        .for_each(|links| links[0] = before);
                    // Passing over the next corner keeps triangles small, where a fan would make them long.
                    if self.queue.front() == Some(&after) {
                        self.queue.pop_front();
                    }
                    self.queue.extend([before, after]);
                    left -= 1;
                }
            }
            let is_stuck = left == before_round;
            if is_stuck && takes_straight {
                return;
            }
            takes_straight = is_stuck;
        }
    }

    fn is_ear(&mut self, corners: [usize; 3]) -> bool {
        let [a, b, c] = corners.map(|n| self.ring[n].at);
        let mut work = 1;
        let is_blocked = self
            .blockers
            .rows_near(a.min(b).min(c), a.max(b).max(c))
            .any(|row| {
                work += row.len() + 1;
                row.iter().any(|&other| {
                    let p = self.ring[other].at;
                    // The two ends of a bridge stand twice in the ring, and do not block their own twins.
                    turn(a, b, p) >= 0.0
                        && turn(b, c, p) >= 0.0
                        && turn(c, a, p) >= 0.0
                        && p != a
                        && p != b
                        && p != c
                        && self.bend(other) <= 0.0
                })
            });
        self.work_left = self.work_left.saturating_sub(work);
        !is_blocked
    }

    /// Joins a hole to the ring by two edges from its rightmost corner to one that it can see.
    fn bridge(&mut self, hole: &[Corner]) {
        self.work_left = self.work_left.saturating_sub(self.ring.len());
        let last = self.ring.len() - 1;
        let anchor = if self.work_left > 0 {
            self.visible_from(hole[0].at).unwrap_or(last)
        } else {
            last
        };
        let detour = hole.iter().copied().chain([hole[0], self.ring[anchor]]);
        self.ring.splice(anchor + 1..anchor + 1, detour);
    }

    fn visible_from(&self, from: DVec2) -> Option<usize> {
        let count = self.ring.len();
        let at = |n: usize| self.ring[n % count].at;
        let crossing = |n: usize| {
            let (a, b) = (at(n), at(n + 1));
            let x = a.x + (from.y - a.y) / (b.y - a.y) * (b.x - a.x);
            let end = if a.y == from.y || b.y != from.y && a.x > b.x {
                a
            } else {
                b
            };
            (a.y <= from.y && from.y <= b.y && x >= from.x).then_some((DVec2::new(x, from.y), end))
        };
        let (hit, end) = (0..count)
            .filter_map(crossing)
            .min_by(|a, b| a.0.x.total_cmp(&b.0.x))?;
        // Of the corners between the ray and that edge's end, the one nearest to the ray has nothing in front of it.
        let side = (end.y - from.y).signum();
        let is_between = |p: DVec2| {
            p == end
                || p.x >= from.x
                    && p.x <= hit.x.max(end.x)
                    && [turn(from, hit, p), turn(hit, end, p), turn(end, from, p)]
                        .iter()
                        .all(|t| t * side >= 0.0)
        };
        let opens_toward = |n: usize| {
            let (before, here, after) = (at(n + count - 1), at(n), at(n + 1));
            let (left_of_in, left_of_out) = (
                turn(before, here, from) >= 0.0,
                turn(here, after, from) >= 0.0,
            );
            if turn(before, here, after) > 0.0 {
                left_of_in && left_of_out
            } else {
                left_of_in || left_of_out
            }
        };
        let rank = |&n: &usize| {
            (
                (at(n).y - from.y).abs() / (at(n).x - from.x).max(f64::MIN_POSITIVE),
                at(n).x,
            )
        };
        (0..count)
            .filter(|&n| is_between(at(n)) && opens_toward(n))
            .min_by(|a, b| {
                rank(a)
                    .partial_cmp(&rank(b))
                    .unwrap_or(std::cmp::Ordering::Equal)
            })
    }
}

/// Drops the axis along which the polygon faces, keeping its winding counter-clockwise. Exact, unlike a rotation.
fn projection<'a>(positions: &'a [[f32; 3]], outline: &[u32]) -> impl Fn(u32) -> DVec2 + use<'a> {
    let at = |vertex: u32| widen(positions[vertex as usize]);
    let normal: DVec3 = outline
        .windows(2)
        .map(|pair| (at(pair[0]) - at(outline[0])).cross(at(pair[1]) - at(outline[0])))
        .sum();
    let axis = normal.abs().max_position();
    let (x, y) = if normal[axis] >= 0.0 {
        ((axis + 1) % 3, (axis + 2) % 3)
    } else {
        ((axis + 2) % 3, (axis + 1) % 3)
    };
    move |vertex| {
        DVec2::new(
            positions[vertex as usize][x].into(),
            positions[vertex as usize][y].into(),
        )
    }
}

/// Winds a loop clockwise, starting at its rightmost corner.
fn as_hole(mut corners: Vec<Corner>) -> Vec<Corner> {
    if corners
        .windows(2)
        .map(|pair| turn(corners[0].at, pair[0].at, pair[1].at))
        .sum::<f64>()
        > 0.0
    {
        corners.reverse();
    }
    let rightmost = (0..corners.len()).max_by(|&a, &b| corners[a].at.x.total_cmp(&corners[b].at.x));
    corners.rotate_left(rightmost.unwrap_or(0));
    corners
}

/// The corners that are not convex, which alone can lie in an ear, sorted into a grid.
#[derive(Default)]
struct Blockers {
    corners: Vec<usize>,
    /// For each cell, row by row, where its corners start; then their end.
    starts: Vec<usize>,
    low: DVec2,
    cells_per_unit: DVec2,
    side: usize,
}

impl Blockers {
    fn fill(&mut self, ring: &[Corner], mut corners: Vec<usize>) {
        let (low, high) = ring.iter().fold(
            (DVec2::INFINITY, DVec2::NEG_INFINITY),
            |(low, high), corner| (low.min(corner.at), high.max(corner.at)),
        );
        self.side = corners.len().isqrt().max(1);
        (self.low, self.cells_per_unit) = (low, self.side as f64 / (high - low));
        let number = |blockers: &Self, corner: usize| {
            let [x, y] = blockers.cell(ring[corner].at);
            y * blockers.side + x
        };
        corners.sort_by_cached_key(|&corner| number(self, corner));
        self.starts = (0..=self.side * self.side)
            .map(|cell| corners.partition_point(|&corner| number(self, corner) < cell))
            .collect();
        self.corners = corners;
    }

    fn cell(&self, point: DVec2) -> [usize; 2] {
        ((point - self.low) * self.cells_per_unit)
            .to_array()
            .map(|place| (place as usize).min(self.side - 1))
    }

    fn rows_near(&self, low: DVec2, high: DVec2) -> impl Iterator<Item = &[usize]> {
        let ([left, bottom], [right, top]) = (self.cell(low), self.cell(high));
        (bottom..=top).map(move |row| {
            &self.corners
                [self.starts[row * self.side + left]..self.starts[row * self.side + right + 1]]
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::area_normal;
    use proptest::prelude::*;

    /// The triangles' count and their summed area, which exceeds the polygon's if any overlap.
    fn split(points: &[[f32; 2]], holes: &[usize]) -> (usize, f64) {
        let positions: Vec<_> = points.iter().map(|&[x, y]| [y, 7.0, x]).collect();
        let mut out = Vec::new();
        Triangulator::default().split(
            &positions,
            &(0..points.len() as u32).collect::<Vec<_>>(),
            holes,
            &mut out,
        );
        let area = out
            .chunks(3)
            .map(|t| area_normal([0, 1, 2].map(|n| widen(positions[t[n] as usize]))).length() / 2.0)
            .sum();
        (out.len() / 3, area)
    }

    fn shoelace(points: &[[f32; 2]]) -> f64 {
        let next = points.iter().cycle().skip(1);
        points
            .iter()
            .zip(next)
            .map(|(a, b)| a[0] as f64 * b[1] as f64 - a[1] as f64 * b[0] as f64)
            .sum::<f64>()
            .abs()
            / 2.0
    }

    fn star(radii: &[f32]) -> Vec<[f32; 2]> {
        let step = std::f32::consts::TAU / radii.len() as f32;
        radii
            .iter()
            .enumerate()
            .map(|(n, r)| [r * (n as f32 * step).cos(), r * (n as f32 * step).sin()])
            .collect()
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(400))]
        #[test]
        fn stars_keep_their_area(radii in prop::collection::vec(0.1..10.0f32, 4..60), reverse in any::<bool>()) {
            let mut points = star(&radii);
            if reverse { points.reverse(); }
            let (count, area) = split(&points, &[]);
            prop_assert_eq!(count, points.len() - 2);
            prop_assert!((area - shoelace(&points)).abs() < 1e-6);
        }

        #[test]
        fn walls_keep_their_windows(cells in prop::collection::btree_set((0..5u8, 0..5u8), 1..12), shift in 0..2u8) {
            let mut points = vec![[0.0, 0.0], [5.0, 0.0], [11.0, 0.0], [11.0, 3.0], [11.0, 12.0], [0.0, 12.0]];
            let mut holes = Vec::new();
            for (x, y) in &cells {
                let (x, y) = (1.0 + 2.0 * *x as f32, 1.0 + 2.0 * *y as f32 + (x % 2 * shift) as f32 / 2.0);
                holes.push(points.len());
                points.extend([[x, y], [x + 1.0, y], [x + 1.0, y + 1.0], [x, y + 1.0]]);
            }
            let (count, area) = split(&points, &holes);
            prop_assert_eq!(count, points.len() - 2 + 2 * holes.len());
            prop_assert!((area - (132 - cells.len()) as f64).abs() < 1e-9, "area {}", area);
        }

        #[test]
        fn tangles_still_give_every_triangle(points in prop::collection::vec(prop::array::uniform2((0..4u8).prop_map(f32::from)), 3..30)) {
            prop_assert_eq!(split(&points, &[]).0, points.len() - 2);
        }
    }

    #[test]
    fn a_gear_of_many_teeth_is_clipped_not_fanned() {
        let points = star(
            &(0..20_000)
                .map(|n| [100.0, 100.0, 99.0, 99.0][n % 4])
                .collect::<Vec<_>>(),
        );
        assert!((split(&points, &[]).1 / shoelace(&points) - 1.0).abs() < 1e-9);
    }
}
