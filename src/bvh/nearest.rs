//! The triangle that is nearest to a point.

use glam::{DVec3, Vec3A};

use super::{Bvh, Node};

#[derive(Clone, Copy, Debug)]
pub struct Nearest {
    pub slot: usize,
    pub distance: f64,
}

struct Search<'a> {
    tree: &'a Bvh,
    point: DVec3,
    own_point: Vec3A,
    slot: usize,
    distance_squared: f64,
    /// `distance_squared` in the tree's own space.
    reach: f32,
}

impl Bvh {
    /// Infinite if there are no triangles.
    pub fn distance(&self, point: DVec3) -> f64 {
        if self.count() == 0 {
            return f64::INFINITY;
        }
        self.nearest(point, 0).distance
    }

    /// `guess` is any slot. The nearer it is, the sooner the search ends.
    pub fn nearest(&self, point: DVec3, guess: usize) -> Nearest {
        let mut search = Search {
            tree: self,
            point,
            own_point: self.to_own_space(point),
            slot: guess,
            distance_squared: f64::INFINITY,
            reach: f32::INFINITY,
        };
        search.try_slot(guess);
        search.descend(self.root());

        Nearest {
            slot: search.slot,
            distance: search.distance_squared.sqrt(),
        }
    }
}

impl Search<'_> {
    fn try_slot(&mut self, slot: usize) {
        let squared = distance_squared(self.point, &self.tree.points(slot));
        if squared < self.distance_squared {
            self.slot = slot;
            self.distance_squared = squared;
            self.reach = (squared / (self.tree.unit * self.tree.unit)) as f32;
        }
    }

    fn descend(&mut self, node: Node) {
        let tree = self.tree;
        let Some([first, second]) = node.children() else {
            for slot in node.slots() {
                let gap = tree.triangles[slot]
                    .bounds()
                    .distance_squared(self.own_point);
                if gap < self.reach {
                    self.try_slot(slot);
                }
            }
            return;
        };

        let first_gap = tree.boxes[first.index].distance_squared(self.own_point);
        let second_gap = tree.boxes[second.index].distance_squared(self.own_point);
        let nearer_first = if first_gap <= second_gap {
            [(first, first_gap), (second, second_gap)]
        } else {
            [(second, second_gap), (first, first_gap)]
        };
        for (child, gap) in nearer_first {
            if gap < self.reach {
                self.descend(child);
            }
        }
    }
}

/// The nearest point lies within the triangle, or else on an edge that the point is outside of.
#[inline]
pub fn distance_squared(point: DVec3, &[a, b, c]: &[DVec3; 3]) -> f64 {
    let normal = (b - a).cross(c - a);
    let mut nearest = f64::INFINITY;

    for (from, to) in [(a, b), (b, c), (c, a)] {
        let run = to - from;
        let offset = point - from;
        if run.cross(offset).dot(normal) <= 0.0 {
            let share = offset.dot(run) / run.length_squared().max(f64::MIN_POSITIVE);
            nearest = nearest.min(offset.distance_squared(run * share.clamp(0.0, 1.0)));
        }
    }

    if nearest == f64::INFINITY {
        let height = (point - a).dot(normal);
        return height * height / normal.length_squared();
    }
    nearest
}
