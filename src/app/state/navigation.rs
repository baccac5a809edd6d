//! Moves the camera: at once for the pointer, in a glide for keys and clicks.

use std::time::{Duration, Instant};

use glam::{DVec2, DVec3};

use super::State;

use crate::inspect::pick::{self, Hit, Probe};
use crate::math::{Axis, Bounds};
use crate::view::camera::radius_of;
use crate::view::{Camera, Side, View};

const GLIDE: Duration = Duration::from_millis(260);
/// After this long without a move, the full picture is drawn.
const REST: Duration = Duration::from_millis(220);
const WALKING_SLOPE: f64 = 0.6;
const EYE_METERS: f64 = 1.65;
/// In radii of the model a second.
const WALKING_SPEED: f64 = 0.35;

#[derive(Default)]
pub struct Navigation {
    pub is_walking: bool,
    /// The camera of the file that the view follows.
    pub through: Option<usize>,
    /// Whether the last frame showed the simplified copy.
    pub is_simplified: bool,
    pub(super) moved_at: Option<Instant>,
    /// From, to, and since when.
    glide: Option<(Camera, Camera, Instant)>,
    /// Until the user moves the camera, the model stays fitted when the picture changes its size.
    is_fitted: bool,
    /// The place in the picture where a gesture began, and the point that was there.
    anchor: Option<(DVec2, DVec3)>,
}

impl Navigation {
    pub fn is_gliding(&self) -> bool {
        self.glide.is_some()
    }

    /// When the camera will count as at rest; `None` if it does already.
    pub fn rests_after(&self, now: Instant) -> Option<Instant> {
        self.moved_at
            .map(|time| time + REST)
            .filter(|&time| time > now)
    }

    /// Where the camera is going.
    pub fn goal(&self, view: &View) -> Camera {
        self.glide.map_or(view.camera, |(_, goal, _)| goal)
    }
}

impl State {
    fn aspect(&self) -> f64 {
        f64::from(self.viewport[0]) / f64::from(self.viewport[1])
    }

    fn goal(&self) -> Camera {
        self.navigation.goal(&self.view)
    }

    pub(super) fn probe(&self, place: DVec2) -> Probe {
        self.view.camera.probe(
            place,
            f64::from(self.viewport[1]) / f64::from(self.view.pixel_scale),
            &self.view.bounds,
        )
    }

    pub(super) fn hit(&self, place: DVec2) -> Option<Hit> {
        let (shown, view) = (self.shown.as_ref()?, &self.view);
        let is_kept = |point: DVec3| {
            view.section
                .is_none_or(|section| section.keeps(point, &view.bounds))
        };
        pick::pick(
            shown.scene(),
            &shown.pose,
            &self.probe(place),
            |id| !view.hidden.contains(id),
            is_kept,
        )
    }

    fn move_camera(&mut self, camera: Camera) {
        let navigation = &mut self.navigation;
        (navigation.glide, navigation.through, navigation.is_fitted) = (None, None, false);
        (navigation.moved_at, self.view.camera) = (Some(self.now), camera);
    }

    fn glide_to(&mut self, goal: Camera) {
        self.move_camera(self.view.camera);
        (self.navigation.glide, self.navigation.anchor) =
            (Some((self.view.camera, goal, self.now)), None);
    }

    pub(super) fn glide(&mut self) {
        if let Some((from, to, began)) = self.navigation.glide {
            let share = (self.now - began).div_duration_f64(GLIDE);
            self.view.camera = if share < 1.0 {
                from.between(&to, share * share * (3.0 - 2.0 * share))
            } else {
                to
            };
            // At its end, the picture need not wait for more input.
            self.navigation.moved_at = (share < 1.0).then_some(self.now);
            self.navigation.glide.take_if(|_| share >= 1.0);
        } else if let (Some(number), Some(shown)) = (self.navigation.through, &self.shown) {
            self.view.camera = Camera::of_file(
                shown.scene(),
                &shown.pose,
                number,
                &self.view.bounds,
                self.aspect(),
            );
        }
    }

    fn visible_bounds(&self) -> Bounds {
        match &self.shown {
            Some(shown) if !self.view.hidden.is_empty() => {
                let visible = shown
                    .pose
                    .loose_bounds(shown.scene(), self.view.shown(shown.scene()).into_iter());
                if visible.is_empty() {
                    self.view.bounds
                } else {
                    visible
                }
            }
            _ => self.view.bounds,
        }
    }

    pub(super) fn start_looking(&mut self) {
        let camera = Camera {
            is_orthographic: self.goal().is_orthographic,
            ..Camera::default()
        };
        self.view.camera = camera
            .seen_from(Side::Iso, self.view.up)
            .fitted(&self.view.bounds, self.aspect());
        self.navigation = Navigation {
            is_fitted: true,
            ..Navigation::default()
        };
    }

    pub(super) fn resize(&mut self, size: [u32; 2], pixel_scale: f32) {
        (self.viewport, self.view.pixel_scale) = (size.map(|length| length.max(1)), pixel_scale);
        if self.navigation.is_fitted && !self.navigation.is_gliding() {
            self.view.camera = self
                .view
                .camera
                .fitted(&self.visible_bounds(), self.aspect());
        }
        // A window that is being dragged to size gets a new one in every frame.
        self.navigation.moved_at = self
            .shown
            .as_ref()
            .filter(|shown| shown.is_slow())
            .map(|_| self.now);
    }

    fn fit_from(&mut self, camera: Camera) {
        self.navigation.is_walking = false;
        self.glide_to(camera.fitted(&self.visible_bounds(), self.aspect()));
        self.navigation.is_fitted = true;
    }

    pub(super) fn fit(&mut self) {
        self.fit_from(self.goal());
    }

    /// Fits again, unless the user has moved the camera.
    pub(super) fn stay_fitted(&mut self) {
        if self.navigation.is_fitted {
            self.fit();
        }
    }

    /// The picture no longer holds just what was fitted, so a resize must not fit it again.
    pub(super) fn leave_fit(&mut self) {
        self.navigation.is_fitted = false;
    }

    pub(super) fn frame(&mut self, bounds: &Bounds) {
        if !bounds.is_empty() {
            self.navigation.is_walking = false;
            self.glide_to(self.goal().fitted(bounds, self.aspect()));
        }
    }

    pub(super) fn look_from(&mut self, side: Side) {
        self.change_to(self.goal().seen_from(side, self.view.up));
    }

    pub(super) fn set_up(&mut self, up: Axis) {
        self.view.up = up;
        self.fit_from(self.goal().seen_from(Side::Iso, up));
    }

    pub(super) fn set_orthographic(&mut self, is_orthographic: bool) {
        self.change_to(Camera {
            is_orthographic,
            ..self.goal()
        });
    }

    /// A fitted view stays fitted, and a walk ends in one.
    fn change_to(&mut self, camera: Camera) {
        if self.navigation.is_fitted || self.navigation.is_walking {
            self.fit_from(camera)
        } else {
            self.glide_to(camera)
        }
    }

    pub(super) fn look_through(&mut self, number: usize) {
        let Some(shown) = self
            .shown
            .as_ref()
            .filter(|shown| number < shown.scene().cameras.len())
        else {
            return;
        };
        self.glide_to(Camera::of_file(
            shown.scene(),
            &shown.pose,
            number,
            &self.view.bounds,
            self.aspect(),
        ));
        (self.navigation.through, self.navigation.is_walking) = (Some(number), false);
    }

    /// A walker sees a wide angle, and has the pivot close ahead, which keeps the near plane out of the walls.
    pub(super) fn set_walking(&mut self, is_walking: bool) {
        let (camera, radius, was_fitted) = (
            self.goal(),
            radius_of(&self.view.bounds),
            self.navigation.is_fitted,
        );
        let (slope, distance) = match is_walking {
            true => (WALKING_SLOPE, radius * 0.1),
            false => (
                Camera::default().slope,
                camera.depth_of(self.view.bounds.center()).max(radius * 0.1),
            ),
        };
        self.view.camera = Camera {
            pivot: camera.eye() - camera.back() * distance,
            distance,
            is_orthographic: false,
            ..camera
        };
        let mut goal = Camera {
            slope,
            ..self.view.camera
        };
        if is_walking && was_fitted {
            // From the overview, a walk starts level, beside the model, a person's height above its foot.
            let (up, bounds) = (self.view.up.direction(), self.view.bounds);
            let meters = self
                .shown
                .as_ref()
                .and_then(|shown| shown.scene().unit_meters)
                .unwrap_or(1.0);
            let height = (EYE_METERS / meters).min(bounds.size().dot(up) / 2.0);
            goal = goal.orbited(DVec2::new(0.0, -goal.back().dot(up).asin()), self.view.up);
            let foot = bounds.center() - up * bounds.size().dot(up) / 2.0;
            goal.pivot = foot + up * height + goal.back() * (radius * 1.5 - distance);
        }
        self.glide_to(goal);
        self.navigation.is_walking = is_walking;
    }

    pub(super) fn stride(&mut self, step: DVec3) {
        let (camera, up) = (self.goal(), self.view.up.direction());
        let right = (camera.world_from_view * DVec3::X)
            .reject_from(up)
            .normalize_or_zero();
        let shift = (right * step.x + up * step.y + right.cross(up) * step.z)
            * radius_of(&self.view.bounds)
            * WALKING_SPEED;
        self.move_camera(Camera {
            pivot: camera.pivot + shift,
            ..camera
        });
    }

    /// The point of the model at a place in the picture, or else the one there at the depth of the pivot.
    fn point_at(&self, place: DVec2) -> DVec3 {
        let camera = &self.view.camera;
        let beside_pivot = camera.pivot
            + camera.world_from_view * (place * camera.slope * camera.distance).extend(0.0);
        self.hit(place)
            .map_or(beside_pivot, |hit| self.probe(place).ray.at(hit.distance))
    }

    pub(super) fn grab(&mut self, place: DVec2) {
        self.navigation.anchor = Some((place, self.point_at(place)));
    }

    pub(super) fn orbit(&mut self, by: DVec2) {
        let (camera, up) = (self.view.camera, self.view.up);
        self.navigation.anchor = None;
        self.move_camera(if self.navigation.is_walking {
            self.goal().turned(by * 0.4, up)
        } else {
            camera.orbited(by, up)
        });
    }

    pub(super) fn pan(&mut self, by: DVec2) {
        let camera = self.view.camera;
        let depth = self
            .navigation
            .anchor
            .map_or(camera.distance, |(_, point)| {
                camera.depth_of(point).max(camera.distance * 1e-3)
            });
        self.move_camera(camera.panned(by, depth));
        self.navigation
            .anchor
            .iter_mut()
            .for_each(|(place, _)| *place += by);
    }

    pub(super) fn zoom(&mut self, place: DVec2, factor: f64) {
        if self.navigation.is_walking {
            return self.stride(DVec3::Z * factor.ln());
        }
        let is_same_gesture = self.navigation.rests_after(self.now).is_some();
        let known = self
            .navigation
            .anchor
            .filter(|(known, _)| is_same_gesture && *known == place);
        let point = known.map_or_else(|| self.point_at(place), |(_, point)| point);
        self.navigation.anchor = Some((place, point));
        self.move_camera(self.view.camera.zoomed(factor, point, &self.view.bounds));
    }

    /// While walking, it takes the walker most of the way there.
    pub(super) fn set_pivot(&mut self, place: DVec2) {
        let Some(hit) = self.hit(place) else { return };
        let (camera, pivot) = (self.view.camera, self.probe(place).ray.at(hit.distance));
        let keeps_distance = camera.is_orthographic || self.navigation.is_walking;
        let distance = if keeps_distance {
            camera.distance
        } else {
            camera.depth_of(pivot).max(camera.distance * 1e-3)
        };
        self.glide_to(Camera {
            pivot,
            distance,
            ..camera
        });
    }
}
