//! A turntable camera, in the file's own axes and units.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DAffine3, DMat4, DQuat, DVec2, DVec3};

use crate::inspect::pick::Probe;
use crate::math::{Axis, Bounds, Ray};
use crate::scene::{Pose, Scene};

const FIELD_OF_VIEW_DEGREES: f64 = 35.0;
/// The share of the picture that a fitted model fills.
const FILL: f64 = 0.88;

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
        [
            [Self::Left, Self::Right],
            [Self::Bottom, Self::Top],
            [Self::Back, Self::Front],
        ][axis][usize::from(upright[axis] > 0.0)]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub pivot: DVec3,
    /// The camera looks along its -Z.
    pub world_from_view: DQuat,
    pub distance: f64,
    /// Half the picture's height, over the distance. An orthographic picture keeps the size that this gives at the pivot.
    pub slope: f64,
    pub is_orthographic: bool,
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            pivot: DVec3::ZERO,
            world_from_view: DQuat::IDENTITY,
            distance: 1.0,
            slope: (FIELD_OF_VIEW_DEGREES / 2.0).to_radians().tan(),
            is_orthographic: false,
        }
    }
}

impl Camera {
    /// Towards the viewer.
    pub fn back(&self) -> DVec3 {
        self.world_from_view * DVec3::Z
    }

    pub fn eye(&self) -> DVec3 {
        self.pivot + self.back() * self.distance
    }

    fn with_angles(self, angles: DVec2, up: Axis) -> Self {
        let upright = DQuat::from_rotation_y(angles.x)
            * DQuat::from_rotation_x(-angles.y.clamp(-FRAC_PI_2, FRAC_PI_2));
        Self {
            world_from_view: DQuat::from_mat3(&up.upright_from_model().transpose()) * upright,
            ..self
        }
    }

    pub fn seen_from(self, side: Side, up: Axis) -> Self {
        self.with_angles(side.angles(), up)
    }

    /// Turned about the pivot by yaw and pitch in radians, with the model upright.
    pub fn orbited(self, by: DVec2, up: Axis) -> Self {
        let [right, above, back] =
            DVec3::AXES.map(|axis| up.upright_from_model() * (self.world_from_view * axis));
        self.with_angles(
            DVec2::new((-right.z).atan2(right.x), back.y.atan2(above.y.abs())) + by,
            up,
        )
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
        let half_height = self.slope
            * if self.is_orthographic {
                self.distance
            } else {
                depth
            };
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
            self.depth_of(toward).max(self.distance * 1e-3)
        };
        let (radius, pivot) = (radius_of(model), self.eye() - self.back() * depth);
        let factor =
            (depth * factor).clamp((radius * 1e-6).min(depth), (radius * 200.0).max(depth)) / depth;
        Self {
            pivot: toward + (pivot - toward) * factor,
            distance: depth * factor,
            ..self
        }
    }

    pub fn depth_of(&self, point: DVec3) -> f64 {
        (self.eye() - point).dot(self.back())
    }

    /// Showing all of a box, from the same direction.
    pub fn fitted(self, bounds: &Bounds, aspect: f64) -> Self {
        let (slope, pivot) = (Self::default().slope, bounds.center());
        let needed = |corner: DVec3| {
            let seen = self.world_from_view.inverse() * (corner - pivot);
            (seen.x.abs() / aspect).max(seen.y.abs()) / (slope * FILL)
                + if self.is_orthographic { 0.0 } else { seen.z }
        };
        let distance = if bounds.is_empty() {
            0.0
        } else {
            bounds.corners().into_iter().map(needed).fold(0.0, f64::max)
        };
        Self {
            pivot,
            distance: distance.max(radius_of(bounds) * 1.05),
            slope,
            ..self
        }
    }

    /// Far enough to show all of a box during a whole turn.
    pub fn fitted_for_turn(self, bounds: &Bounds, aspect: f64, up: Axis) -> Self {
        let distances = (0..24).map(|step| {
            self.orbited(DVec2::new(f64::from(step) * PI / 12.0, 0.0), up)
                .fitted(bounds, aspect)
                .distance
        });
        Self {
            distance: distances.fold(0.0, f64::max),
            ..self.fitted(bounds, aspect)
        }
    }

    /// A camera of the file, pivoting at the depth of the model.
    pub fn of_file(scene: &Scene, pose: &Pose, number: usize, model: &Bounds, aspect: f64) -> Self {
        let camera = &scene.cameras[number];
        let place = pose.world_from_node[camera.node.index()];
        let back = place.matrix3.z_axis.normalize_or(DVec3::Z);
        let right = place
            .matrix3
            .y_axis
            .cross(back)
            .try_normalize()
            .unwrap_or_else(|| back.any_orthonormal_vector());
        let distance = (place.translation - model.center())
            .dot(back)
            .max(radius_of(model) * 0.2);
        let extent = pose.parameters[camera.extent.0];
        let slope = if camera.is_orthographic {
            extent.abs() * place.matrix3.y_axis.length() / distance
        } else {
            (extent.clamp(0.01, 179.0) / 2.0).to_radians().tan()
        };
        Self {
            pivot: place.translation - back * distance,
            world_from_view: DQuat::from_mat3(&glam::DMat3::from_cols(
                right,
                back.cross(right),
                back,
            )),
            distance,
            slope: (slope / if camera.is_horizontal { aspect } else { 1.0 }).max(1e-9),
            is_orthographic: camera.is_orthographic,
        }
    }

    pub fn between(&self, end: &Self, share: f64) -> Self {
        Self {
            pivot: self.pivot.lerp(end.pivot, share),
            world_from_view: self
                .world_from_view
                .slerp(end.world_from_view, share)
                .normalize(),
            distance: self.distance * (end.distance / self.distance).powf(share),
            slope: self.slope + (end.slope - self.slope) * share,
            is_orthographic: end.is_orthographic,
        }
    }

    /// View space is scaled so that the pivot lies at depth 1, whatever the model's size.
    pub fn view_from_world(&self) -> DAffine3 {
        DAffine3::from_mat3(glam::DMat3::from_quat(self.world_from_view.inverse()) / self.distance)
            * DAffine3::from_translation(-self.eye())
    }

    /// With near and far planes as close around the model as they can be.
    pub fn clip_from_view(&self, model: &Bounds, aspect: f64) -> DMat4 {
        let (nearest, farthest) = self.depth_range(model);
        let (nearest, farthest, height) = (
            nearest / self.distance,
            farthest / self.distance,
            self.slope,
        );
        let (x, y) = (
            DVec3::X.extend(0.0) / (height * aspect),
            DVec3::Y.extend(0.0) / height,
        );
        if self.is_orthographic {
            let depth = farthest - nearest;
            return DMat4::from_cols(
                x,
                y,
                glam::dvec4(0.0, 0.0, -2.0 / depth, 0.0),
                glam::dvec4(0.0, 0.0, -(farthest + nearest) / depth, 1.0),
            );
        }
        // Beyond a ratio of ten million, a 24-bit depth buffer tells nothing apart.
        let near = nearest.max(0.01).max(farthest * 1e-7);
        let far = farthest.max(near * 1.01);
        DMat4::from_cols(
            x,
            y,
            glam::dvec4(0.0, 0.0, (far + near) / (near - far), -1.0),
            glam::dvec4(0.0, 0.0, 2.0 * far * near / (near - far), 0.0),
        )
    }

    /// With a margin for what is drawn on the model.
    fn depth_range(&self, model: &Bounds) -> (f64, f64) {
        let (middle, reach) = (
            self.depth_of(model.center()),
            (model.size() / 2.0).dot(self.back().abs()) + radius_of(model) * 0.1,
        );
        (middle - reach, middle + reach)
    }

    /// The ray through a place in the picture, given from its middle in halves of its height, with y up.
    pub fn probe(&self, place: DVec2, height_in_pixels: f64, model: &Bounds) -> Probe {
        let (across, pixel) = (
            self.world_from_view * (place * self.slope).extend(0.0),
            2.0 * self.slope / height_in_pixels,
        );
        match self.is_orthographic {
            true => Probe {
                ray: Ray {
                    origin: self.eye() + across * self.distance
                        - self.back() * self.depth_range(model).0,
                    direction: -self.back(),
                },
                pixel: [pixel * self.distance, 0.0],
            },
            false => Probe {
                ray: Ray {
                    origin: self.eye(),
                    direction: (across - self.back()).normalize(),
                },
                pixel: [0.0, pixel],
            },
        }
    }

    /// A point's place in the picture, as `probe` takes it. `None` behind the eye.
    pub fn project(&self, point: DVec3) -> Option<DVec2> {
        let seen = self.view_from_world().transform_point3(point);
        let depth = if self.is_orthographic { 1.0 } else { -seen.z };
        (depth > 1e-6).then(|| seen.truncate() / (depth * self.slope))
    }
}

/// Never zero, so that a single point can be looked at too.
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

    fn any_camera() -> impl Strategy<Value = (Camera, Bounds)> {
        (
            -3.0..3.0f64,
            -1.5..1.5f64,
            0..3usize,
            any::<bool>(),
            -3..5i32,
        )
            .prop_map(|(yaw, pitch, up, is_orthographic, power)| {
                let bounds = Bounds {
                    min: DVec3::splat(5e6),
                    max: DVec3::splat(5e6) + DVec3::new(1.0, 2.0, 0.5) * 10f64.powi(power),
                };
                (
                    Camera {
                        is_orthographic,
                        ..Camera::default()
                    }
                    .with_angles(DVec2::new(yaw, pitch), Axis::ALL[up])
                    .fitted(&bounds, 1.5),
                    bounds,
                )
            })
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(300))]
        #[test]
        fn a_fitted_box_is_inside_all_six_planes((camera, bounds) in any_camera()) {
            for corner in bounds.corners() {
                let clipped = camera.clip_from_view(&bounds, 1.5).project_point3(camera.view_from_world().transform_point3(corner));
                prop_assert!(clipped.abs().max_element() < 1.0, "{}", clipped);
            }
        }

        #[test]
        fn zooming_and_panning_follow_the_pointer((camera, bounds) in any_camera(), factor in 0.3..3.0f64) {
            let (point, shift) = (bounds.max, DVec2::new(0.2, -0.1));
            let before = camera.project(point).unwrap();
            prop_assert!(camera.zoomed(factor, point, &bounds).project(point).unwrap().abs_diff_eq(before, 1e-4));
            prop_assert!(camera.panned(shift, camera.depth_of(point)).project(point).unwrap().abs_diff_eq(before + shift, 1e-4));
        }
    }
}
