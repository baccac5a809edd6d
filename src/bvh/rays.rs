//! The triangles that a ray meets.

use glam::Vec3A;

use super::{Box3, Bvh, Node};
use crate::math::Ray;

/// Boxes are grown by this, in the tree's own space, so that rounding cannot slip a ray past one.
const BOX_MARGIN: f32 = 1e-6;
/// A direction's components are kept from zero, where a slab test would multiply it with infinity.
const SMALLEST_STEP: f32 = 1e-20;

struct Cast<'a, F> {
    tree: &'a Bvh,
    ray: &'a Ray,
    own_origin: Vec3A,
    inverse_direction: Vec3A,
    /// In the tree's own space.
    reach: f32,
    meet: F,
}

impl Bvh {
    /// Calls `meet` with the slot and distance of triangles on a ray, whose direction has unit length, in no set order.
    /// It returns the distance beyond which nothing more is wanted.
    pub fn cast(&self, ray: &Ray, meet: impl FnMut(usize, f64) -> f64) {
        let direction = ray.direction.as_vec3a();
        let steps = direction.abs().max(Vec3A::splat(SMALLEST_STEP));

        let mut cast = Cast {
            tree: self,
            ray,
            own_origin: self.to_own_space(ray.origin),
            inverse_direction: steps.copysign(direction).recip(),
            reach: f32::MAX,
            meet,
        };
        cast.descend(self.root());
    }
}

impl<F: FnMut(usize, f64) -> f64> Cast<'_, F> {
    /// Infinite if the ray misses the box.
    #[inline]
    fn entry(&self, bounds: &Box3) -> f32 {
        let low = (bounds.min - BOX_MARGIN - self.own_origin) * self.inverse_direction;
        let high = (bounds.max + BOX_MARGIN - self.own_origin) * self.inverse_direction;
        let enter = low.min(high).max(Vec3A::ZERO).max_element();
        let leave = low.max(high).min_element();

        if enter <= leave { enter } else { f32::INFINITY }
    }

    fn descend(&mut self, node: Node) {
        let tree = self.tree;
        let Some([first, second]) = node.children() else {
            for slot in node.slots() {
                if let Some((distance, _)) = self.ray.hit_triangle(tree.points(slot)) {
                    let wanted = (self.meet)(slot, distance) / tree.unit;
                    self.reach = self.reach.min(wanted as f32);
                }
            }
            return;
        };

        let first_entry = self.entry(&tree.boxes[first.index]);
        let second_entry = self.entry(&tree.boxes[second.index]);
        let nearer_first = if first_entry <= second_entry {
            [(first, first_entry), (second, second_entry)]
        } else {
            [(second, second_entry), (first, first_entry)]
        };
        for (child, entry) in nearer_first {
            if entry <= self.reach {
                self.descend(child);
            }
        }
    }
}
