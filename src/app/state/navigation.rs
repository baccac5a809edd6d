//! Moves the camera: at once for the pointer, in a glide for keys and clicks.

use std::time::{Duration, Instant};

use glam::{DVec2, DVec3};

use super::State;
use crate::app::robot;
use crate::app::shown::Shown;
use crate::inspect::floor::Site;
use crate::inspect::pick::{self, Hit, Probe};
use crate::math::{Axis, Bounds};
use crate::view::camera::radius_of;
use crate::view::{Camera, Side, View};

const GLIDE_TIME: Duration = Duration::from_millis(260);
/// After this long without a move, the full picture is drawn.
const REST_TIME: Duration = Duration::from_millis(220);

/// A walker sees a wide angle: about 62 degrees from top to bottom.
const WALKING_SLOPE: f64 = 0.6;
/// In radii of the model per second.
const WALKING_SPEED: f64 = 0.35;
/// How fast a walker's head turns, relative to an orbit.
const WALKING_TURN_RATE: f64 = 0.4;
/// In radii of the model. A pivot this close keeps the near plane out of the walls.
const WALKING_PIVOT_DISTANCE: f64 = 0.1;
/// How far from the centre of a small model a walk starts, in radii of the model.
const WALK_START_DISTANCE: f64 = 1.5;

/// An eased move from one camera to another.
#[derive(Clone, Copy)]
struct Glide {
    from: Camera,
    to: Camera,
    began: Instant,
}

/// The point that a pan or a zoom keeps under the pointer.
#[derive(Clone, Copy)]
struct GestureAnchor {
    /// Where the point is in the picture.
    place: DVec2,
    point: DVec3,
}

#[derive(Default)]
pub struct Navigation {
    pub is_walking: bool,
    /// The camera of the file that the view follows.
    pub through: Option<usize>,
    /// Whether the last frame showed the simplified copy.
    pub is_simplified: bool,
    pub(super) moved_at: Option<Instant>,
    glide: Option<Glide>,
    /// Until the user moves the camera, the model stays fitted when the picture changes its size.
    pub(super) is_fitted: bool,
    anchor: Option<GestureAnchor>,
    /// The camera with which the last walk ended. A walk that starts from it goes on where that one was.
    after_walk: Option<Camera>,
}

impl Navigation {
    pub fn is_gliding(&self) -> bool {
        self.glide.is_some()
    }

    /// When the camera will count as at rest; `None` if it does already.
    pub fn rests_after(&self, now: Instant) -> Option<Instant> {
        self.moved_at
            .map(|time| time + REST_TIME)
            .filter(|&time| time > now)
    }

    /// Where the camera is going.
    pub fn goal(&self, view: &View) -> Camera {
        self.glide.map_or(view.camera, |glide| glide.to)
    }
}

fn smoothstep(t: f64) -> f64 {
    t * t * (3.0 - 2.0 * t)
}

impl State {
    fn aspect(&self) -> f64 {
        f64::from(self.viewport[0]) / f64::from(self.viewport[1])
    }

    fn goal(&self) -> Camera {
        self.navigation.goal(&self.view)
    }

    pub(super) fn probe(&self, place: DVec2) -> Probe {
        let view = &self.view;
        let height = f64::from(self.viewport[1]) / f64::from(view.pixel_scale);
        view.camera.probe(place, height, &view.bounds)
    }

    /// What is visible at a place in the picture.
    pub(super) fn hit(&self, place: DVec2) -> Option<Hit> {
        let shown = self.shown.as_ref()?;
        let view = &self.view;
        if self.other_in_place().is_some() {
            return None;
        }

        let probe = self.probe(place);
        let is_visible = |id| !view.hidden.contains(id);
        let is_kept = |point: DVec3| {
            view.section
                .is_none_or(|section| section.keeps(point, &view.bounds))
        };
        pick::pick(
            shown.scene(),
            &shown.pose,
            &probe,
            is_visible,
            is_kept,
            view.shows_back_faces(),
        )
    }

    fn move_camera(&mut self, camera: Camera) {
        self.view.camera = camera;
        self.navigation.glide = None;
        self.navigation.through = None;
        self.navigation.is_fitted = false;
        self.navigation.moved_at = Some(self.now);
    }

    fn glide_to(&mut self, goal: Camera) {
        self.move_camera(self.view.camera);
        self.navigation.anchor = None;
        self.navigation.glide = Some(Glide {
            from: self.view.camera,
            to: goal,
            began: self.now,
        });
    }

    /// Advances a glide, or else keeps up with the file's camera that the view follows.
    pub(super) fn glide(&mut self) {
        if let Some(Glide { from, to, began }) = self.navigation.glide {
            let progress = (self.now - began).div_duration_f64(GLIDE_TIME);
            if progress < 1.0 {
                self.view.camera = from.between(&to, smoothstep(progress));
                self.navigation.moved_at = Some(self.now);
            } else {
                // The camera is at rest at once, since no more input is expected after a glide.
                self.view.camera = to;
                self.navigation.moved_at = None;
                self.navigation.glide = None;
            }
        } else if let (Some(number), Some(shown)) = (self.navigation.through, &self.shown) {
            self.view.camera = self.file_camera(shown, number);
        }
    }

    fn file_camera(&self, shown: &Shown, number: usize) -> Camera {
        let bounds = &self.view.bounds;
        Camera::of_file(shown.scene(), &shown.pose, number, bounds, self.aspect())
    }

    /// The box around the visible parts, or around the whole model if there are none.
    fn visible_bounds(&self) -> Bounds {
        if let Some(shown) = &self.shown
            && let Some(bounds) =
                robot::bounds_without_ground(shown.scene(), &shown.pose, &self.view.hidden)
        {
            return bounds;
        }

        if let Some(shown) = &self.shown
            && !self.view.hidden.is_empty()
        {
            let visible = self.view.shown(shown.scene());
            let bounds = shown.pose.loose_bounds(shown.scene(), visible.into_iter());
            if !bounds.is_empty() {
                return bounds;
            }
        }
        self.view.bounds
    }

    pub(super) fn start_looking(&mut self) {
        let camera = Camera {
            is_orthographic: self.goal().is_orthographic,
            ..Camera::default()
        };
        self.view.camera = camera
            .seen_from(Side::Iso, self.view.up)
            .fitted(&self.visible_bounds(), self.aspect());
        self.navigation = Navigation {
            is_fitted: true,
            ..Navigation::default()
        };
    }

    pub(super) fn resize(&mut self, size: [u32; 2], pixel_scale: f32) {
        self.viewport = size.map(|length| length.max(1));
        self.view.pixel_scale = pixel_scale;

        if self.navigation.is_fitted && !self.navigation.is_gliding() {
            let bounds = self.visible_bounds();
            self.view.camera = self.view.camera.fitted(&bounds, self.aspect());
        }

        // Dragging the window's edge resizes it in every frame, so a slow model counts as moving.
        let is_slow = self.shown.as_ref().is_some_and(Shown::is_slow);
        self.navigation.moved_at = is_slow.then_some(self.now);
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

    /// Glides to a camera. A fitted view stays fitted, and a walk ends in a fitted view.
    fn change_to(&mut self, camera: Camera) {
        if self.navigation.is_fitted || self.navigation.is_walking {
            self.fit_from(camera)
        } else {
            self.glide_to(camera)
        }
    }

    pub(super) fn look_through(&mut self, number: usize) {
        let Some(shown) = &self.shown else { return };
        if number >= shown.scene().cameras.len() {
            return;
        }

        self.glide_to(self.file_camera(shown, number));
        self.navigation.through = Some(number);
        self.navigation.is_walking = false;
    }

    /// Starts or ends a walk. A walker sees a wide angle, and has the pivot close ahead.
    pub(super) fn set_walking(&mut self, is_walking: bool) {
        let camera = self.goal();
        let bounds = self.view.bounds;

        // The pivot moves along the line of sight at once, while the eye stays where it is.
        let close_ahead = radius_of(&bounds) * WALKING_PIVOT_DISTANCE;
        let distance = if is_walking {
            close_ahead
        } else {
            camera.depth_of(bounds.center()).max(close_ahead)
        };
        self.view.camera = Camera {
            pivot: camera.eye() - camera.back() * distance,
            distance,
            is_orthographic: false,
            ..camera
        };

        // The field of view changes in a glide.
        let slope = if is_walking {
            WALKING_SLOPE
        } else {
            Camera::default().slope
        };
        let mut goal = Camera {
            slope,
            ..self.view.camera
        };
        if !is_walking {
            self.navigation.after_walk = Some(goal);
        } else if self.navigation.after_walk != Some(camera) {
            goal = self.standing_at(camera.pivot, goal).unwrap_or(goal);
        }
        self.glide_to(goal);
        self.navigation.is_walking = is_walking;
    }

    /// Where a walk starts: level, at eye height above the floor under a point.
    ///
    /// A model that is too small to walk in is approached from beside it, unless the user has moved closer already.
    fn standing_at(&self, point: DVec3, camera: Camera) -> Option<Camera> {
        let shown = self.shown.as_ref()?;
        let view = &self.view;
        let up = view.up.direction();
        let bounds = view.bounds;

        let is_kept = |point| {
            view.section
                .is_none_or(|section| section.keeps(point, &bounds))
        };
        let site = Site {
            scene: shown.scene(),
            pose: &shown.pose,
            bounds,
            up,
            unit_meters: self.unit_meters(),
            is_shown: &|id| !view.hidden.contains(id),
            is_kept: &is_kept,
        };

        let level = camera.with_angles(camera.angles(view.up).with_y(0.0), view.up);
        let beside_model = || {
            let foot = bounds.center() - up * bounds.size().dot(up) / 2.0;
            let setback = level.back() * radius_of(&bounds) * WALK_START_DISTANCE;
            foot + up * site.eye_height_beside() + setback
        };
        let eye = site
            .eye_at(point)
            .or_else(|| self.navigation.is_fitted.then(beside_model))?;

        Some(Camera {
            pivot: eye - level.back() * level.distance,
            ..level
        })
    }

    pub(super) fn stride(&mut self, step: DVec3) {
        let camera = self.goal();

        // A walker moves level with the ground, wherever they look.
        let up = self.view.up.direction();
        let view_right = camera.world_from_view * DVec3::X;
        let right = view_right.reject_from(up).normalize_or_zero();
        let back = right.cross(up);

        let world_step = right * step.x + up * step.y + back * step.z;
        let shift = world_step * radius_of(&self.view.bounds) * WALKING_SPEED;
        self.move_camera(Camera {
            pivot: camera.pivot + shift,
            ..camera
        });
    }

    /// The point of the model at a place in the picture. Over the background, it lies at the depth of the pivot.
    fn point_at(&self, place: DVec2) -> DVec3 {
        if let Some(hit) = self.hit(place) {
            return self.probe(place).ray.at(hit.distance);
        }

        let camera = &self.view.camera;
        let from_pivot = (place * camera.slope * camera.distance).extend(0.0);
        camera.pivot + camera.world_from_view * from_pivot
    }

    pub(super) fn grab(&mut self, place: DVec2) {
        let point = self.point_at(place);
        self.navigation.anchor = Some(GestureAnchor { place, point });
    }

    pub(super) fn orbit(&mut self, by: DVec2) {
        let camera = if self.navigation.is_walking {
            self.goal().turned(by * WALKING_TURN_RATE, self.view.up)
        } else {
            self.view.camera.orbited(by, self.view.up)
        };
        self.navigation.anchor = None;
        self.move_camera(camera);
    }

    pub(super) fn pan(&mut self, by: DVec2) {
        let camera = self.view.camera;
        let depth = match self.navigation.anchor {
            Some(anchor) => camera.positive_depth_of(anchor.point),
            None => camera.distance,
        };
        self.move_camera(camera.panned(by, depth));

        if let Some(anchor) = &mut self.navigation.anchor {
            anchor.place += by;
        }
    }

    pub(super) fn zoom(&mut self, place: DVec2, factor: f64) {
        if self.navigation.is_walking {
            self.stride(DVec3::Z * factor.ln());
            return;
        }

        // One gesture picks its point only once.
        let is_same_gesture = self.navigation.rests_after(self.now).is_some();
        let point = match self.navigation.anchor {
            Some(anchor) if is_same_gesture && anchor.place == place => anchor.point,
            _ => self.point_at(place),
        };

        self.navigation.anchor = Some(GestureAnchor { place, point });
        self.move_camera(self.view.camera.zoomed(factor, point, &self.view.bounds));
    }

    /// Glides the pivot to the point at a place in the picture. This takes a walker most of the way there.
    pub(super) fn set_pivot(&mut self, place: DVec2) {
        let Some(hit) = self.hit(place) else { return };
        let pivot = self.probe(place).ray.at(hit.distance);

        let camera = self.view.camera;
        let keeps_distance = camera.is_orthographic || self.navigation.is_walking;
        let distance = if keeps_distance {
            camera.distance
        } else {
            camera.positive_depth_of(pivot)
        };
        self.glide_to(Camera {
            pivot,
            distance,
            ..camera
        });
    }
}
