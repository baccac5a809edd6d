//! Finds where a walker stands: the floor under a point, and how high their eyes are above it.

use glam::DVec3;

use super::pick::{self, Probe};
use crate::math::{Bounds, Ray};
use crate::scene::{InstanceId, Pose, Scene};

const EYE_HEIGHT_METERS: f64 = 1.65;
/// What a building without a unit may be drawn in: millimetres, centimetres, inches or metres.
const LIKELY_UNIT_METERS: [f64; 4] = [0.001, 0.01, 0.0254, 1.0];
/// A walker needs this many eye heights between a floor and what is above it.
const HEADROOM: f64 = 1.1;
/// A model is walked in only if it is this many eye heights long.
const LEAST_LENGTH: f64 = 2.0;
/// In a model of no likely unit, the eyes are at this share of a room's height.
const EYE_SHARE_OF_ROOM: f64 = 0.6;
/// On flat ground of no likely unit, they are at this share of its length.
const EYE_SHARE_OF_LENGTH: f64 = 0.05;
/// Surfaces that are nearer to each other than this share of the model's radius count as one.
const LEVEL_GAP: f64 = 1e-4;
/// The search stops after this many surfaces above each other.
const MOST_LEVELS: usize = 200;

/// A model as far as it is in sight.
pub struct Site<'a> {
    pub scene: &'a Scene,
    pub pose: &'a Pose,
    /// Around the whole model, with its hidden parts.
    pub bounds: Bounds,
    /// Of unit length.
    pub up: DVec3,
    pub unit_meters: Option<f64>,
    pub is_shown: &'a dyn Fn(InstanceId) -> bool,
    pub is_kept: &'a dyn Fn(DVec3) -> bool,
}

impl Site<'_> {
    /// The eye of a walker on the floor under a point. `None` if the model is too small to walk in.
    pub fn eye_at(&self, point: DVec3) -> Option<DVec3> {
        let levels = self.levels_through(point);
        let eye_height = self.eye_height(&levels);
        if self.length() < LEAST_LENGTH * eye_height || eye_height <= 0.0 {
            return None;
        }

        // The underside of a slab is no floor, and neither is the ground beneath a bed.
        let ceilings = std::iter::once(f64::INFINITY).chain(levels.iter().copied());
        let floors = levels
            .iter()
            .zip(ceilings)
            .filter(|(floor, ceiling)| ceiling - **floor >= HEADROOM * eye_height)
            .map(|(floor, _)| *floor);

        // A point that lies below every floor, as in a hill, is lifted to the lowest.
        let height = point.dot(self.up);
        let is_under_point = |floor: &f64| *floor <= height + self.level_gap();
        let floor = floors.clone().find(is_under_point).or(floors.last())?;
        Some(point + self.up * (floor + eye_height - height))
    }

    /// The heights of the surfaces on the vertical through a point, from the top. The ground counts where they lack one.
    fn levels_through(&self, point: DVec3) -> Vec<f64> {
        let mut levels = Vec::new();
        let mut ends_on_floor = false;
        let mut start = self.bounds.max.dot(self.up) + self.level_gap();

        while levels.len() < MOST_LEVELS {
            let ray = Ray {
                origin: point + self.up * (start - point.dot(self.up)),
                direction: -self.up,
            };
            let probe = Probe::thin(ray);
            let Some(hit) = pick::pick_face(
                self.scene,
                self.pose,
                &probe,
                self.is_shown,
                self.is_kept,
                true,
            ) else {
                break;
            };

            let level = start - hit.distance;
            let normal = hit.normal(self.scene, self.pose);
            ends_on_floor = normal.is_some_and(|normal| normal.dot(self.up) > 0.0);
            levels.push(level);
            start = level - self.level_gap();
        }

        if !ends_on_floor {
            levels.push(self.bounds.min.dot(self.up));
        }
        levels
    }

    /// In the file's units. Without a unit, it is that of the tallest walker who fits the tallest room.
    fn eye_height(&self, levels: &[f64]) -> f64 {
        if let Some(meters) = self.unit_meters {
            return EYE_HEIGHT_METERS / meters;
        }

        let top = self.bounds.max.dot(self.up);
        let ceilings = std::iter::once(top).chain(levels.iter().copied());
        let rooms = ceilings.zip(levels).map(|(ceiling, floor)| ceiling - floor);
        let room = rooms.fold(0.0, f64::max);

        let mut likely = LIKELY_UNIT_METERS
            .iter()
            .map(|meters| EYE_HEIGHT_METERS / meters);
        let to_scale = (room * EYE_SHARE_OF_ROOM).max(self.length() * EYE_SHARE_OF_LENGTH);
        likely
            .find(|eye_height| HEADROOM * eye_height <= room)
            .unwrap_or(to_scale.min(EYE_HEIGHT_METERS))
    }

    /// The longer side of the ground that the model covers.
    fn length(&self) -> f64 {
        self.bounds.size().reject_from(self.up).max_element()
    }

    fn level_gap(&self) -> f64 {
        self.bounds.radius() * LEVEL_GAP
    }

    /// The eye's height beside a model that is too small to walk in.
    pub fn eye_height_beside(&self) -> f64 {
        let usual = EYE_HEIGHT_METERS / self.unit_meters.unwrap_or(1.0);
        usual.min(self.bounds.size().dot(self.up) / 2.0)
    }
}
