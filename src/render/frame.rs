//! What a view means for one frame: its matrices, what it can see, and the lights.

use glam::{DAffine3, DMat4, DVec3, DVec4, Vec3, Vec4};

use crate::gl::Program;
use crate::math::{Bounds, linear_from_srgb};
use crate::scene::node::LightKind;
use crate::scene::{Pose, Scene};
use crate::view::View;

/// As many as shaders/model.frag has room for.
const MOST_LIGHTS: usize = 8;

pub struct FrameUniforms<'a> {
    pub view: &'a View,
    pub view_from_world: DAffine3,
    pub clip_from_view: DMat4,
    ambient: Vec3,
    lights: Vec<Vec4>,
}

/// The planes around the picture, in some mesh's space.
pub struct Frustum([DVec4; 5]);

impl Frustum {
    pub fn sees(&self, bounds: &Bounds) -> bool {
        let (center, half) = (bounds.center().extend(1.0), bounds.size() / 2.0);
        !bounds.is_empty()
            && self
                .0
                .iter()
                .all(|plane| plane.dot(center) + plane.truncate().abs().dot(half) >= 0.0)
    }
}

impl<'a> FrameUniforms<'a> {
    pub fn new(view: &'a View, size: [u32; 2], scene: &Scene, pose: &Pose) -> Self {
        let clip_from_view = view
            .camera
            .clip_from_view(&view.bounds, f64::from(size[0]) / f64::from(size[1]));
        let mut frame = Self {
            view,
            view_from_world: view.camera.view_from_world(),
            clip_from_view,
            ambient: Vec3::splat(0.02),
            lights: Vec::new(),
        };
        for light in scene.lights.iter().filter(|_| view.uses_file_lights) {
            let color = Vec3::from(
                [0, 1, 2]
                    .map(|n| pose.parameters[light.color.0 + n] as f32)
                    .map(|value| {
                        if value > 1.0 {
                            value
                        } else {
                            linear_from_srgb(value.max(0.0))
                        }
                    }),
            );
            let place = frame.view_from_world * pose.world_from_node[light.node.index()];
            let (position, axis) = (
                place.translation.as_vec3().extend(1.0),
                -place.matrix3.z_axis.normalize_or(DVec3::Z).as_vec3(),
            );
            let distance = view.camera.distance;
            let attenuation = (DVec3::from(light.attenuation)
                * DVec3::new(1.0, distance, distance * distance))
            .as_vec3()
            .extend(0.0);
            let entries = match light.kind {
                LightKind::Ambient => {
                    frame.ambient += color;
                    continue;
                }
                LightKind::Directional => [
                    (-axis).extend(0.0),
                    color.extend(0.0),
                    axis.extend(-2.0),
                    Vec4::X,
                ],
                LightKind::Point => [position, color.extend(0.0), axis.extend(-2.0), attenuation],
                LightKind::Spot {
                    degrees, exponent, ..
                } => [
                    position,
                    color.extend(exponent.max(0.0) as f32),
                    axis.extend((degrees / 2.0).to_radians().cos() as f32),
                    attenuation,
                ],
            };
            frame.lights.extend(entries);
        }
        frame.lights.truncate(4 * MOST_LIGHTS);
        frame
    }

    pub fn frustum(&self, world_from_mesh: &DAffine3) -> Frustum {
        let clip = self.clip_from_view * DMat4::from(self.view_from_world * *world_from_mesh);
        // A little wider than the picture, for points whose middle is just outside.
        let w = clip.row(3) * 1.02;
        Frustum([
            w + clip.row(0),
            w - clip.row(0),
            w + clip.row(1),
            w - clip.row(1),
            w + clip.row(2),
        ])
    }

    /// Sets the uniforms that hold for the whole frame.
    pub fn apply(&self, program: &Program) {
        let camera = &self.view.camera;
        program.set("u_clip_from_view", self.clip_from_view.as_mat4());
        program.set("u_is_perspective", f32::from(!camera.is_orthographic));
        program.set(
            "u_world_from_view",
            glam::Mat3::from_quat(camera.world_from_view.as_quat()),
        );
        program.set("u_ambient", self.ambient);
        program.set("u_light_count", self.lights.len() as i32 / 4);
        if !self.lights.is_empty() {
            program.set("u_lights", &self.lights[..]);
        }
        if let Some((point, inward)) = self
            .view
            .section
            .map(|section| section.plane(&self.view.bounds))
        {
            let inward = camera.world_from_view.inverse() * inward;
            program.set(
                "u_section",
                inward
                    .extend(-inward.dot(self.view_from_world.transform_point3(point)))
                    .as_vec4(),
            );
        }
    }

    /// Sets the uniforms that place a mesh. The large numbers cancel here, in 64 bits, and never reach the GPU.
    pub fn place(&self, program: &Program, world_from_mesh: &DAffine3) {
        let is_invertible = world_from_mesh.matrix3.determinant().is_normal();
        let anchor = is_invertible.then(|| {
            world_from_mesh
                .inverse()
                .transform_point3(self.view.camera.pivot)
                .as_vec3()
        });
        // Only a camera that is close, beside how far it is from the mesh's origin, gains by an anchor.
        let is_of_use = |anchor: &Vec3| {
            world_from_mesh
                .transform_vector3(anchor.as_dvec3())
                .length()
                > 4.0 * self.view.camera.distance
                && anchor.is_finite()
        };
        let anchor = anchor.filter(is_of_use).unwrap_or_default();
        let view_from_anchored =
            self.view_from_world * *world_from_mesh * DAffine3::from_translation(anchor.as_dvec3());
        program.set("u_anchor", anchor);
        program.set(
            "u_view_from_anchored",
            DMat4::from(view_from_anchored).as_mat4(),
        );
        program.set(
            "u_normal_matrix",
            super::normal_transform(&view_from_anchored.matrix3),
        );
        program.set(
            "u_handedness",
            if world_from_mesh.matrix3.determinant() < 0.0 {
                -1.0
            } else {
                1.0
            },
        );
    }
}
