//! Which parts of the origin's marker the model hides. Panels paint without a depth buffer, so rays tell.

use std::sync::Arc;

use glam::DVec3;

use super::task::{Derived, Workers};
use crate::inspect::pick;
use crate::math::Bounds;
use crate::scene::pose::Revision;
use crate::scene::{Pose, Scene};
use crate::view::{Camera, InstanceSet, Section, View};

/// In points on the screen.
pub const ARM_LENGTH: f32 = 16.0;
/// A part of the marker that lies this many points behind a face is still on that face.
const DEPTH_TOLERANCE: f64 = 2.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct InSight {
    pub center: bool,
    /// For X, Y and Z.
    pub arms: [bool; 3],
}

impl InSight {
    pub const WHOLE: Self = Self {
        center: true,
        arms: [true; 3],
    };
}

/// All that decides what is in sight.
#[derive(Clone, PartialEq)]
struct Vantage {
    camera: Camera,
    bounds: Bounds,
    section: Option<Section>,
    hidden: InstanceSet,
    shows_back_faces: bool,
    pose: Revision,
    /// The picture's height in points.
    height: f64,
}

impl Vantage {
    fn in_sight(&self, scene: &Scene, pose: &Pose) -> InSight {
        let Some(center) = self.camera.project(DVec3::ZERO) else {
            return InSight::default();
        };
        if !self.sees(DVec3::ZERO, scene, pose) {
            return InSight::default();
        }

        let probe = self.camera.probe(center, self.height, &self.bounds);
        let point_length = probe.pixel_at(probe.ray.origin.length());
        let arm_length = f64::from(ARM_LENGTH) * point_length;
        InSight {
            center: true,
            arms: DVec3::AXES.map(|axis| self.sees(axis * arm_length, scene, pose)),
        }
    }

    fn sees(&self, point: DVec3, scene: &Scene, pose: &Pose) -> bool {
        let Some(place) = self.camera.project(point) else {
            return false;
        };
        let probe = self.camera.probe(place, self.height, &self.bounds);
        let distance = (point - probe.ray.origin).dot(probe.ray.direction);

        let is_shown = |id| !self.hidden.contains(id);
        let is_kept = |point| {
            self.section
                .is_none_or(|section| section.keeps(point, &self.bounds))
        };
        let hit = pick::pick_face(
            scene,
            pose,
            &probe,
            is_shown,
            is_kept,
            self.shows_back_faces,
        );

        let tolerance = DEPTH_TOLERANCE * probe.pixel_at(distance);
        hit.is_none_or(|hit| hit.distance >= distance - tolerance)
    }
}

/// The rays are cast in the background, since one may take longer than a frame in a large or deformed model.
#[derive(Default)]
pub struct OriginMarker(Derived<Vantage, InSight>);

impl OriginMarker {
    /// The last answer, which may be a frame behind the camera.
    pub fn in_sight(&self) -> InSight {
        self.0.latest().copied().unwrap_or_default()
    }

    /// `height` is that of the picture, in pixels.
    pub fn update(
        &mut self,
        scene: &Arc<Scene>,
        pose: &Arc<Pose>,
        view: &View,
        height: u32,
        workers: &Workers,
    ) {
        let vantage = Vantage {
            camera: view.camera,
            bounds: view.bounds,
            section: view.section,
            hidden: view.hidden.clone(),
            shows_back_faces: view.shows_back_faces(),
            pose: pose.revision,
            height: f64::from(height) / f64::from(view.pixel_scale),
        };

        self.0.update(vantage.clone(), || {
            let scene = scene.clone();
            let pose = pose.clone();
            workers.start(move |_| Ok(vantage.in_sight(&scene, &pose)))
        });
    }
}
