//! The farthest that a point of one surface lies from another, by branch and bound.
//!
//! The distance to one triangle is convex, so over a convex piece it is greatest at a corner. A piece whose corners are
//! all near enough to one triangle is done with. Others are cut, along that triangle's edges where they can be, so
//! that two tessellations of one surface take as many steps as they have overlaps.

use glam::DVec3;
use rayon::prelude::*;

use crate::bvh::{Bvh, distance_squared};
use crate::diagnostic::Result;
use crate::job::Job;
use crate::math::area_normal;

/// The answer may be too small by this factor.
const SLACK: f64 = 1.008;
/// A piece may overhang a triangle by this share of the bound before it is cut. That takes less than the slack.
const OVERHANG: f64 = 0.05;
/// So many corners, from all over the surface, give the first bound.
const FIRST_SAMPLES: usize = 2048;
/// Tasks learn each other's results only between rounds, so the answer is the same for any number of threads.
const TASKS_PER_ROUND: usize = 64;
const TRIANGLES_PER_TASK: usize = 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Farthest {
    pub distance: f64,
    pub point: DVec3,
}

impl Farthest {
    pub fn max(self, other: Self) -> Self {
        if other.distance > self.distance {
            other
        } else {
            self
        }
    }
}

/// The distances that matter. Under `least` nothing is looked for, and above `enough` the search may stop.
#[derive(Clone, Copy)]
pub struct Interest {
    pub least: f64,
    pub enough: f64,
}

/// The farthest point of either surface from the other.
pub fn between(a: &Bvh, b: &Bvh, interest: Interest, job: &Job) -> Result<Farthest> {
    if a.count() == 0 || b.count() == 0 {
        return Ok(Farthest::default());
    }
    job.expect((a.count() + b.count()) as u64);

    let (of_a, of_b) = rayon::join(|| sample(a, b), || sample(b, a));
    let mut farthest = of_a.max(of_b);

    for (from, to) in [(a, b), (b, a)] {
        let starts: Vec<usize> = (0..from.count()).step_by(TRIANGLES_PER_TASK).collect();
        for round in starts.chunks(TASKS_PER_ROUND) {
            let task = |&start: &usize| {
                let mut search = Search::new(to, farthest, interest, job);
                let slots = start..from.count().min(start + TRIANGLES_PER_TASK);
                for slot in slots.clone() {
                    search.cover(from.points(slot))?;
                }
                job.advance(slots.len() as u64)?;
                Ok(search.farthest)
            };
            let found: Vec<Farthest> = round.par_iter().map(task).collect::<Result<_>>()?;
            farthest = found.into_iter().fold(farthest, Farthest::max);
        }
    }
    Ok(farthest)
}

fn sample(from: &Bvh, to: &Bvh) -> Farthest {
    let slots = (0..from.count()).step_by(from.count() / FIRST_SAMPLES + 1);
    let at = |slot: usize| {
        let point = from.points(slot)[0];
        let distance = to.distance(point);
        Farthest { distance, point }
    };
    slots.map(at).fold(Farthest::default(), Farthest::max)
}

/// A convex polygon.
#[derive(Clone, Copy)]
struct Piece {
    corners: [DVec3; Self::ROOM],
    count: usize,
}

impl Piece {
    /// A piece with more corners is divided before it is cut, since three cuts may add three.
    const MOST_CORNERS: usize = 5;
    const ROOM: usize = Self::MOST_CORNERS + 3;

    fn of(corners: &[DVec3]) -> Self {
        let mut piece = Self {
            corners: [DVec3::ZERO; Self::ROOM],
            count: corners.len(),
        };
        piece.corners[..corners.len()].copy_from_slice(corners);
        piece
    }

    fn corners(&self) -> &[DVec3] {
        &self.corners[..self.count]
    }

    /// Only rounding can make a piece so far from convex that it has no room, and then the corner adds nothing.
    fn push(&mut self, corner: DVec3) {
        if self.count < Self::ROOM {
            self.corners[self.count] = corner;
            self.count += 1;
        }
    }

    fn middle(&self) -> DVec3 {
        self.corners().iter().sum::<DVec3>() / self.count as f64
    }

    /// The corner at which `value` is greatest, and that value.
    fn greatest(&self, value: impl Fn(DVec3) -> f64) -> (DVec3, f64) {
        let mut greatest = (self.corners[0], f64::NEG_INFINITY);
        for &corner in self.corners() {
            let value = value(corner);
            if value > greatest.1 {
                greatest = (corner, value);
            }
        }
        greatest
    }

    /// The parts where `height`, which is linear, is below and above zero.
    fn cut(&self, height: impl Fn(DVec3) -> f64) -> [Self; 2] {
        let mut parts = [Self::of(&[]); 2];
        let mut before = self.corners[self.count - 1];
        let mut height_before = height(before);

        for &corner in self.corners() {
            let height = height(corner);
            if (height > 0.0) != (height_before > 0.0) {
                let crossing = before.lerp(corner, height_before / (height_before - height));
                parts[0].push(crossing);
                parts[1].push(crossing);
            }
            parts[usize::from(height > 0.0)].push(corner);
            before = corner;
            height_before = height;
        }
        parts
    }
}

struct Search<'a> {
    other: &'a Bvh,
    farthest: Farthest,
    interest: Interest,
    job: &'a Job,
    /// The slot of the triangle that was nearest last time.
    near: usize,
    waiting: Vec<Piece>,
}

impl<'a> Search<'a> {
    fn new(other: &'a Bvh, farthest: Farthest, interest: Interest, job: &'a Job) -> Self {
        Self {
            other,
            farthest,
            interest,
            job,
            near: 0,
            waiting: Vec::new(),
        }
    }

    /// No point that is nearer than this can change the answer.
    fn bound(&self) -> f64 {
        (self.farthest.distance * SLACK).max(self.interest.least)
    }

    fn cover(&mut self, triangle: [DVec3; 3]) -> Result<()> {
        self.waiting.push(Piece::of(&triangle));
        while let Some(piece) = self.waiting.pop() {
            self.job.check()?;
            if self.farthest.distance <= self.interest.enough {
                self.examine(piece);
            }
        }
        Ok(())
    }

    /// Measures at a point, and returns the nearest triangle.
    fn probe(&mut self, point: DVec3) -> [DVec3; 3] {
        let nearest = self.other.nearest(point, self.near);
        let distance = nearest.distance;
        self.farthest = self.farthest.max(Farthest { distance, point });
        self.near = nearest.slot;
        self.other.points(nearest.slot)
    }

    fn is_covered(&self, piece: &Piece, triangle: &[DVec3; 3]) -> bool {
        let most = self.bound() * self.bound();
        let is_beyond = |&corner: &DVec3| distance_squared(corner, triangle) > most;
        !piece.corners().iter().any(is_beyond)
    }

    fn examine(&mut self, piece: Piece) {
        if self.is_covered(&piece, &self.other.points(self.near)) {
            return;
        }
        if piece.count > Piece::MOST_CORNERS {
            let corners = piece.corners();
            let mut rest = Piece::of(&corners[3..]);
            rest.push(corners[0]);
            self.waiting.extend([Piece::of(&corners[..4]), rest]);
            return;
        }

        let middle = piece.middle();
        let triangle = self.probe(middle);
        if self.is_covered(&piece, &triangle) || self.cut_along(piece, &triangle) {
            return;
        }

        let (worst, _) = piece.greatest(|corner| distance_squared(corner, &triangle));
        let second = self.probe(worst);

        // The mean of two distances is convex too, and settles a piece that lies in a gap between two triangles.
        let distance = |corner, triangle| distance_squared(corner, triangle).sqrt();
        let (_, sum) =
            piece.greatest(|corner| distance(corner, &triangle) + distance(corner, &second));
        if sum > 2.0 * self.bound() && !self.is_covered(&piece, &second) {
            self.halve(&piece, middle);
        }
    }

    /// Cuts off what overhangs a triangle's edges, and returns whether there was any.
    fn cut_along(&mut self, mut piece: Piece, triangle: &[DVec3; 3]) -> bool {
        let [a, b, c] = *triangle;
        let normal = area_normal(*triangle);
        let margin = self.bound() * OVERHANG;
        let mut is_cut = false;

        for (from, to) in [(a, b), (b, c), (c, a)] {
            let outward = (to - from).cross(normal).normalize_or_zero();
            let height = |corner: DVec3| (corner - from).dot(outward) - margin;

            // Both parts must have some width, or the same cut could be made for ever.
            let has_width =
                |sign: f64| piece.greatest(|corner| sign * height(corner)).1 > margin / 2.0;
            if has_width(1.0) && has_width(-1.0) {
                let [within, beyond] = piece.cut(height);
                self.waiting.push(beyond);
                piece = within;
                is_cut = true;
            }
        }

        if is_cut {
            self.waiting.push(piece);
        }
        is_cut
    }

    fn halve(&mut self, piece: &Piece, middle: DVec3) {
        let (end, _) = piece.greatest(|corner| corner.distance_squared(middle));
        let (other_end, _) = piece.greatest(|corner| corner.distance_squared(end));
        let center = end.midpoint(other_end);

        // A piece this small is within the slack of its middle, which has been measured.
        if end.distance(other_end) > self.bound() * (SLACK - 1.0) / 2.0 {
            let halves = piece.cut(|corner| (corner - center).dot(end - other_end));
            if halves.iter().all(|half| half.count > 0) && center != end && center != other_end {
                self.waiting.extend(halves);
            }
        }
    }
}
