//! A turntable camera, in the file's own axes and units.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DAffine3, DMat3, DMat4, DQuat, DVec2, DVec3, dvec4};

use crate::inspect::pick::Probe;
use crate::math::{Axis, Bounds, Ray};
use crate::scene::{Pose, Scene};

const FIELD_OF_VIEW_DEGREES: f64 = 35.0;
/// The share of the picture that a fitted model fills.
const FILL: f64 = 0.88;

// These distances are in radii of the model.
const MIN_ZOOM_DISTANCE: f64 = 1e-6;
const MAX_ZOOM_DISTANCE: f64 = 200.0;
/// Keeps a fitted camera outside the model's bounding sphere.
const MIN_FIT_DISTANCE: f64 = 1.05;
/// Keeps the pivot in front of a file's camera that looks away from the model.
const MIN_FILE_CAMERA_DISTANCE: f64 = 0.2;
/// Room beyond the model's nearest and farthest depth, for overlays.
const DEPTH_MARGIN: f64 = 0.1;

// These depths are in view space, where the pivot lies at depth 1.
const MIN_NEAR_PLANE: f64 = 0.01;
const MIN_ANCHOR_DEPTH: f64 = 1e-3;
const MIN_PROJECTED_DEPTH: f64 = 1e-6;

/// Beyond a ratio of ten million, a 24-bit depth buffer tells nothing apart.
const MIN_NEAR_TO_FAR: f64 = 1e-7;
/// Keeps the planes apart when the model is behind the eye.
const MIN_FAR_TO_NEAR: f64 = 1.01;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Side {
    Front,
    Back,
    Left,
    Right,
    Top,
    Bottom,
    #[default]
    Iso,
}

impl Side {
    /// Yaw and pitch in radians.
    fn angles(self) -> DVec2 {
        match self {
            Self::Front => DVec2::ZERO,
            Self::Back => DVec2::new(PI, 0.0),
            Self::Left => DVec2::new(-FRAC_PI_2, 0.0),
            Self::Right => DVec2::new(FRAC_PI_2, 0.0),
            Self::Top => DVec2::new(0.0, FRAC_PI_2),
            Self::Bottom => DVec2::new(0.0, -FRAC_PI_2),
            Self::Iso => DVec2::new(0.65, 0.42),
        }
    }

    /// The side from which a direction of the model points at the viewer.
    pub fn facing(direction: DVec3, up: Axis) -> Self {
        let upright = up.upright_from_model() * direction;
        let axis = upright.abs().max_position();
        let is_positive = upright[axis] > 0.0;

        match (Axis::ALL[axis], is_positive) {
            (Axis::X, false) => Self::Left,
            (Axis::X, true) => Self::Right,
            (Axis::Y, false) => Self::Bottom,
            (Axis::Y, true) => Self::Top,
            (Axis::Z, false) => Self::Back,
            (Axis::Z, true) => Self::Front,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub pivot: DVec3,
    /// The camera looks along its -Z.
    pub world_from_view: DQuat,
    pub distance: f64,
    /// The tangent of half the vertical field of view. An orthographic picture keeps the size that this gives at the pivot.
    pub slope: f64,
    pub is_orthographic: bool,
    /// A file's camera sees only between these two depths. Turning, zooming and fitting drop them.
    pub depth_limits: Option<[f64; 2]>,
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            pivot: DVec3::ZERO,
            world_from_view: DQuat::IDENTITY,
            distance: 1.0,
            slope: (FIELD_OF_VIEW_DEGREES / 2.0).to_radians().tan(),
            is_orthographic: false,
            depth_limits: None,
        }
    }
}

impl Camera {
    /// The unit direction from the pivot to the eye.
    pub fn back(&self) -> DVec3 {
        self.world_from_view * DVec3::Z
    }

    pub fn eye(&self) -> DVec3 {
        self.pivot + self.back() * self.distance
    }

    /// Yaw and pitch are in radians.
    pub fn with_angles(self, angles: DVec2, up: Axis) -> Self {
        let yaw = angles.x;
        let pitch = angles.y.clamp(-FRAC_PI_2, FRAC_PI_2);

        let upright_from_view = DQuat::from_rotation_y(yaw) * DQuat::from_rotation_x(-pitch);
        let world_from_upright = DQuat::from_mat3(&up.upright_from_model().transpose());
        Self {
            world_from_view: world_from_upright * upright_from_view,
            depth_limits: None,
            ..self
        }
    }

    pub fn seen_from(self, side: Side, up: Axis) -> Self {
        self.with_angles(side.angles(), up)
    }

    /// Turned about the pivot by yaw and pitch in radians, with the model upright.
    pub fn orbited(self, by: DVec2, up: Axis) -> Self {
        self.with_angles(self.angles(up) + by, up)
    }

    /// Its yaw and pitch in radians.
    pub fn angles(&self, up: Axis) -> DVec2 {
        let [right, above, back] =
            DVec3::AXES.map(|axis| up.upright_from_model() * (self.world_from_view * axis));
        DVec2::new((-right.z).atan2(right.x), back.y.atan2(above.y.abs()))
    }

    /// Turned about the eye, as a walker turns their head.
    pub fn turned(self, by: DVec2, up: Axis) -> Self {
        let turned = self.orbited(by, up);
        Self {
            pivot: self.eye() - turned.back() * self.distance,
            ..turned
        }
    }

    /// Moved so that what is at `depth` shifts by a share of half the picture's height.
    pub fn panned(self, shift: DVec2, depth: f64) -> Self {
        let depth = if self.is_orthographic {
            self.distance
        } else {
            depth
        };
        let half_height = self.slope * depth;
        Self {
            pivot: self.pivot - self.world_from_view * (shift * half_height).extend(0.0),
            ..self
        }
    }

    /// Nearer to a point by a factor, with that point staying where it is in the picture. The pivot moves to its depth.
    pub fn zoomed(self, factor: f64, toward: DVec3, model: &Bounds) -> Self {
        let depth = if self.is_orthographic {
            self.distance
        } else {
            self.positive_depth_of(toward)
        };
        let pivot = self.eye() - self.back() * depth;

        // A camera that is already beyond a limit may stay there, so that it does not jump.
        let radius = radius_of(model);
        let nearest = (radius * MIN_ZOOM_DISTANCE).min(depth);
        let farthest = (radius * MAX_ZOOM_DISTANCE).max(depth);
        let factor = (depth * factor).clamp(nearest, farthest) / depth;

        Self {
            pivot: toward + (pivot - toward) * factor,
            distance: depth * factor,
            depth_limits: None,
            ..self
        }
    }

    pub fn depth_of(&self, point: DVec3) -> f64 {
        (self.eye() - point).dot(self.back())
    }

    /// The depth of a point, kept slightly in front of the eye so that it can serve as a distance.
    pub fn positive_depth_of(&self, point: DVec3) -> f64 {
        self.depth_of(point).max(self.distance * MIN_ANCHOR_DEPTH)
    }

    /// Moved to show all of a box from the same direction, with the default field of view.
    pub fn fitted(self, bounds: &Bounds, aspect: f64) -> Self {
        let slope = Self::default().slope;
        let pivot = bounds.center();

        let distance_to_show = |corner: DVec3| {
            let in_view = self.world_from_view.inverse() * (corner - pivot);
            let half_height = (in_view.x.abs() / aspect).max(in_view.y.abs());
            let before_pivot = if self.is_orthographic { 0.0 } else { in_view.z };
            half_height / (slope * FILL) + before_pivot
        };
        let distance = if bounds.is_empty() {
            0.0
        } else {
            let distances = bounds.corners().map(distance_to_show);
            distances.into_iter().fold(0.0, f64::max)
        };

        Self {
            pivot,
            distance: distance.max(radius_of(bounds) * MIN_FIT_DISTANCE),
            slope,
            depth_limits: None,
            ..self
        }
    }

    /// Far enough to show all of a box during a whole turn.
    pub fn fitted_for_turn(self, bounds: &Bounds, aspect: f64, up: Axis) -> Self {
        const STEPS_PER_HALF_TURN: u32 = 12;

        let distances = (0..2 * STEPS_PER_HALF_TURN).map(|step| {
            let yaw = f64::from(step) * PI / f64::from(STEPS_PER_HALF_TURN);
            let turned = self.orbited(DVec2::new(yaw, 0.0), up);
            turned.fitted(bounds, aspect).distance
        });
        Self {
            distance: distances.fold(0.0, f64::max),
            ..self.fitted(bounds, aspect)
        }
    }

    /// A camera of the file, pivoting at the depth of the model.
    pub fn of_file(scene: &Scene, pose: &Pose, number: usize, model: &Bounds, aspect: f64) -> Self {
        const MIN_FIELD_OF_VIEW_DEGREES: f64 = 0.01;
        const MAX_FIELD_OF_VIEW_DEGREES: f64 = 179.0;
        const MIN_SLOPE: f64 = 1e-9;

        let camera = &scene.cameras[number];
        let world_from_node = pose.world_from_node[camera.node.index()];
        let eye = world_from_node.translation;

        // The node may be scaled, sheared or flattened, so its axes are made orthonormal.
        let node_up = world_from_node.matrix3.y_axis;
        let back = world_from_node.matrix3.z_axis.normalize_or(DVec3::Z);
        let right = node_up
            .cross(back)
            .try_normalize()
            .unwrap_or_else(|| back.any_orthonormal_vector());
        let rotation = DMat3::from_cols(right, back.cross(right), back);

        let model_depth = (eye - model.center()).dot(back);
        let distance = model_depth.max(radius_of(model) * MIN_FILE_CAMERA_DISTANCE);

        // The extent is half the picture's size if the camera is orthographic, and otherwise an angle.
        let extent = pose.parameters[camera.extent.0];
        let mut slope = if camera.is_orthographic {
            extent.abs() / distance
        } else {
            let degrees = extent.clamp(MIN_FIELD_OF_VIEW_DEGREES, MAX_FIELD_OF_VIEW_DEGREES);
            (degrees / 2.0).to_radians().tan()
        };
        if camera.is_horizontal {
            slope /= aspect;
        }

        Self {
            pivot: eye - back * distance,
            world_from_view: DQuat::from_mat3(&rotation),
            distance,
            slope: slope.max(MIN_SLOPE),
            is_orthographic: camera.is_orthographic,
            depth_limits: Some([
                camera.near.unwrap_or(0.0),
                camera.far.unwrap_or(f64::INFINITY),
            ]),
        }
    }

    /// Interpolates towards `end`. The distance changes geometrically, so that a zoom looks even.
    pub fn between(&self, end: &Self, share: f64) -> Self {
        let rotation = self.world_from_view.slerp(end.world_from_view, share);
        Self {
            pivot: self.pivot.lerp(end.pivot, share),
            world_from_view: rotation.normalize(),
            distance: self.distance * (end.distance / self.distance).powf(share),
            slope: self.slope + (end.slope - self.slope) * share,
            is_orthographic: end.is_orthographic,
            depth_limits: end.depth_limits.filter(|_| share >= 1.0),
        }
    }

    /// View space is scaled so that the pivot lies at depth 1, whatever the model's size.
    pub fn view_from_world(&self) -> DAffine3 {
        let rotation = DMat3::from_quat(self.world_from_view.inverse());
        DAffine3::from_mat3(rotation / self.distance) * DAffine3::from_translation(-self.eye())
    }

    /// The projection, with its near and far planes as close around the model as they can be.
    pub fn clip_from_view(&self, model: &Bounds, aspect: f64) -> DMat4 {
        let (nearest, farthest) = self.depth_range(model);
        let nearest = nearest / self.distance;
        let farthest = farthest / self.distance;

        let x = DVec3::X.extend(0.0) / (self.slope * aspect);
        let y = DVec3::Y.extend(0.0) / self.slope;

        if self.is_orthographic {
            let depth = farthest - nearest;
            let z = dvec4(0.0, 0.0, -2.0 / depth, 0.0);
            let w = dvec4(0.0, 0.0, -(farthest + nearest) / depth, 1.0);
            DMat4::from_cols(x, y, z, w)
        } else {
            let has_own_near = self.depth_limits.is_some_and(|[near, _]| near > 0.0);
            let near = if has_own_near {
                nearest
            } else {
                nearest.max(MIN_NEAR_PLANE)
            };
            let near = near.max(farthest * MIN_NEAR_TO_FAR);
            let far = farthest.max(near * MIN_FAR_TO_NEAR);
            let z = dvec4(0.0, 0.0, (far + near) / (near - far), -1.0);
            let w = dvec4(0.0, 0.0, 2.0 * far * near / (near - far), 0.0);
            DMat4::from_cols(x, y, z, w)
        }
    }

    /// The nearest and the farthest depth of the model, with a margin for what is drawn on it.
    fn depth_range(&self, model: &Bounds) -> (f64, f64) {
        let middle = self.depth_of(model.center());
        let half_depth = (model.size() / 2.0).dot(self.back().abs());
        let reach = half_depth + radius_of(model) * DEPTH_MARGIN;
        let [near, far] = self
            .depth_limits
            .unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
        let nearest = (middle - reach).max(near);
        let farthest = (middle + reach).min(far);
        (nearest, farthest.max(nearest + reach * MIN_NEAR_TO_FAR))
    }

    /// The ray through a place in the picture, given from its middle in halves of its height, with y up.
    pub fn probe(&self, place: DVec2, height_in_pixels: f64, model: &Bounds) -> Probe {
        // Both are measured one unit in front of the eye.
        let offset = self.world_from_view * (place * self.slope).extend(0.0);
        let pixel_size = 2.0 * self.slope / height_in_pixels;

        if self.is_orthographic {
            // The ray starts at the near plane, which may lie behind the eye.
            let (nearest, _) = self.depth_range(model);
            let ray = Ray {
                origin: self.eye() + offset * self.distance - self.back() * nearest,
                direction: -self.back(),
            };
            Probe {
                ray,
                pixel: [pixel_size * self.distance, 0.0],
            }
        } else {
            let ray = Ray {
                origin: self.eye(),
                direction: (offset - self.back()).normalize(),
            };
            Probe {
                ray,
                pixel: [0.0, pixel_size],
            }
        }
    }

    /// A point's place in the picture, as `probe` takes it. `None` behind the eye.
    pub fn project(&self, point: DVec3) -> Option<DVec2> {
        let in_view = self.view_from_world().transform_point3(point);
        let depth = if self.is_orthographic {
            1.0
        } else {
            -in_view.z
        };
        if depth > MIN_PROJECTED_DEPTH {
            Some(in_view.truncate() / (depth * self.slope))
        } else {
            None
        }
    }
}

/// The radius of a box, but never zero, so that a single point can be looked at too.
pub fn radius_of(bounds: &Bounds) -> f64 {
    if bounds.radius() > 0.0 {
        bounds.radius()
    } else {
        1.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// A camera fitted to a box of any size, far from the origin.
    fn any_camera() -> impl Strategy<Value = (Camera, Bounds)> {
        let inputs = (
            -3.0..3.0f64,
            -1.5..1.5f64,
            0..3usize,
            any::<bool>(),
            -3..5i32,
        );

        inputs.prop_map(|(yaw, pitch, up, is_orthographic, power)| {
            let min = DVec3::splat(5e6);
            let max = min + DVec3::new(1.0, 2.0, 0.5) * 10f64.powi(power);
            let bounds = Bounds { min, max };

            let camera = Camera {
                is_orthographic,
                ..Camera::default()
            };
            let camera = camera.with_angles(DVec2::new(yaw, pitch), Axis::ALL[up]);
            (camera.fitted(&bounds, 1.5), bounds)
        })
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(300))]
        #[test]
        fn a_fitted_box_is_inside_all_six_planes((camera, bounds) in any_camera()) {
            for corner in bounds.corners() {
                let in_view = camera.view_from_world().transform_point3(corner);
                let clipped = camera.clip_from_view(&bounds, 1.5).project_point3(in_view);
                prop_assert!(clipped.abs().max_element() < 1.0, "{}", clipped);
            }
        }

        #[test]
        fn zooming_and_panning_follow_the_pointer((camera, bounds) in any_camera(), factor in 0.3..3.0f64) {
            let point = bounds.max;
            let shift = DVec2::new(0.2, -0.1);
            let before = camera.project(point).unwrap();
            prop_assert!(camera.zoomed(factor, point, &bounds).project(point).unwrap().abs_diff_eq(before, 1e-4));
            prop_assert!(camera.panned(shift, camera.depth_of(point)).project(point).unwrap().abs_diff_eq(before + shift, 1e-4));
        }
    }
}
