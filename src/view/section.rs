//! The plane that cuts a model open.

use glam::DVec3;

use crate::inspect::section::Plane;
use crate::math::{Axis, Bounds};

/// The plane travels slightly further than the model is long, so that at its ends it clears the outer faces.
const TRAVEL: f64 = 1.002;
/// A direction this near to an axis is that axis, with rounding.
const AXIS_TOLERANCE: f64 = 1e-7;

/// Cuts away what lies beyond a plane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Section {
    /// Across the plane, of unit length. Its largest component is positive.
    pub direction: DVec3,
    /// From 0 at the low end of the model to 1 at its high end.
    pub share: f64,
    /// Whether the high side is the one that stays.
    pub is_flipped: bool,
}

impl Section {
    /// Halves the model, and takes away the half that a vector of unit length points to.
    pub fn facing(outward: DVec3) -> Self {
        let main = outward.abs().max_position();
        let is_flipped = outward[main] < 0.0;
        let direction = if is_flipped { -outward } else { outward };
        let is_axis = direction.abs_diff_eq(DVec3::AXES[main], AXIS_TOLERANCE);

        Self {
            direction: if is_axis {
                DVec3::AXES[main]
            } else {
                direction
            },
            share: 0.5,
            is_flipped,
        }
    }

    /// `None` if the plane is slanted.
    pub fn axis(&self) -> Option<Axis> {
        Axis::ALL
            .into_iter()
            .find(|axis| axis.direction() == self.direction)
    }

    /// How far the plane moves from a share of 0 to one of 1.
    pub fn travel(&self, model: &Bounds) -> f64 {
        self.direction.abs().dot(model.size()) * TRAVEL
    }

    /// The plane's distance from the origin, along its direction.
    pub fn level(&self, model: &Bounds) -> f64 {
        self.direction.dot(model.center()) + (self.share - 0.5) * self.travel(model)
    }

    /// As near to a level as the plane can travel.
    pub fn at_level(self, level: f64, model: &Bounds) -> Self {
        let share = self.share + (level - self.level(model)) / self.travel(model);
        if !share.is_finite() {
            return self;
        }
        Self {
            share: share.clamp(0.0, 1.0),
            ..self
        }
    }

    /// A point on the plane, and the direction of the side that stays.
    pub fn plane(&self, model: &Bounds) -> (DVec3, DVec3) {
        let from_center = self.direction * (self.share - 0.5) * self.travel(model);
        let inward = if self.is_flipped {
            self.direction
        } else {
            -self.direction
        };
        (model.center() + from_center, inward)
    }

    pub fn cutting_plane(&self, model: &Bounds) -> Plane {
        let (on_plane, inward) = self.plane(model);
        Plane {
            normal: -inward,
            offset: -inward.dot(on_plane),
        }
    }

    pub fn keeps(&self, point: DVec3, model: &Bounds) -> bool {
        self.cutting_plane(model).height(point) <= 0.0
    }
}
