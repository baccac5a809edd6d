//! What a view means for one frame: its matrices, what it can see, and its light.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DMat4, DVec2, DVec3, DVec4, Mat3, UVec2, Vec2, Vec3, Vec4};

use super::file_lights::FileLights;
use super::shaders::{Feature, Features};
use super::toolkit::Toolkit;
use crate::diagnostic::Result;
use crate::environment::{Environment, Origin};
use crate::gl::Program;
use crate::math::{Bounds, linear_color, normal_matrix};
use crate::scene::{Pose, Scene};
use crate::view::{ToneMap, View};

/// In the studio a non-metal gives back at least as much as black paint does, or its shape could not be seen.
const STUDIO_LEAST_ALBEDO: f32 = 0.055;

/// The part of a picture that is drawn, in pixels from its bottom left corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region {
    pub whole: [u32; 2],
    pub corner: [u32; 2],
    pub size: [u32; 2],
}

impl From<[u32; 2]> for Region {
    fn from(size: [u32; 2]) -> Self {
        Self {
            whole: size,
            corner: [0, 0],
            size,
        }
    }
}

impl Region {
    /// From the clip space of the whole picture to that of this part, moved by a share of a pixel.
    fn part_from_whole(&self, jitter: DVec2) -> DMat4 {
        let [whole, corner, size] =
            [self.whole, self.corner, self.size].map(|pixels| UVec2::from(pixels).as_dvec2());
        let offset = (whole - 2.0 * (corner + jitter) - size) / size;

        DMat4::from_translation(offset.extend(0.0)) * DMat4::from_scale((whole / size).extend(1.0))
    }

    pub fn pixel(&self) -> Vec2 {
        1.0 / UVec2::from(self.size).as_vec2()
    }
}

/// The planes around the picture, in some mesh's space.
pub struct Frustum([DVec4; 5]);

impl Frustum {
    pub fn sees(&self, bounds: &Bounds) -> bool {
        let center = bounds.center().extend(1.0);
        let half_size = bounds.size() / 2.0;
        let reaches_inside =
            |plane: &DVec4| plane.dot(center) + plane.truncate().abs().dot(half_size) >= 0.0;

        !bounds.is_empty() && self.0.iter().all(reaches_inside)
    }

    /// Whether all of a box lies beyond the near plane, so that nothing in it is cut open.
    pub fn clears(&self, bounds: &Bounds) -> bool {
        let [.., near] = self.0;
        let mut corners = bounds.corners().into_iter();
        corners.all(|corner| near.dot(corner.extend(1.0)) > 0.0)
    }
}

#[derive(Clone)]
pub struct Frame<'a> {
    pub view: &'a View,
    pub region: Region,
    pub view_from_world: DAffine3,
    pub clip_from_view: DMat4,
    /// Whether the target holds linear light. If not, it holds sRGB and blends that.
    pub is_linear: bool,
    pub environment: Arc<Environment>,
    pub view_from_environment: Mat3,
    irradiance: [Vec3; 9],
    file_lights: Option<FileLights>,
}

impl<'a> Frame<'a> {
    pub fn new(
        view: &'a View,
        region: Region,
        scene: &Scene,
        pose: &Pose,
        is_linear: bool,
    ) -> Self {
        let environment = view.lighting.environment();
        let turn = DMat3::from_rotation_y(view.lighting.turn_degrees.to_radians().into());
        let view_from_upright = match environment.origin {
            Origin::Studio => DMat3::IDENTITY,
            _ => (view.up.upright_from_model() * DMat3::from_quat(view.camera.world_from_view))
                .transpose(),
        };
        let view_from_environment = (view_from_upright * turn).as_mat3();

        Self {
            view,
            region,
            view_from_world: view.camera.view_from_world(),
            clip_from_view: projection(view, region, DVec2::ZERO),
            is_linear,
            irradiance: environment.irradiance(view_from_environment),
            environment,
            view_from_environment,
            file_lights: view
                .uses_file_lights
                .then(|| FileLights::new(scene, pose, view)),
        }
    }

    /// The same frame, with its pixels sampled off their middle.
    pub fn jittered(&self, jitter: DVec2) -> Self {
        self.projected(projection(self.view, self.region, jitter))
    }

    pub fn projected(&self, clip_from_view: DMat4) -> Self {
        Self {
            clip_from_view,
            ..self.clone()
        }
    }

    pub fn frustum(&self, world_from_mesh: &DAffine3) -> Frustum {
        // A little wider than the picture, for points whose middle is just outside.
        const WIDENING: f64 = 1.02;

        let clip = self.clip_from_view * DMat4::from(self.view_from_world * *world_from_mesh);
        let [x, y, z] = [0, 1, 2].map(|row| clip.row(row));
        let w = clip.row(3) * WIDENING;

        Frustum([w + x, w - x, w + y, w - y, clip.row(3) + z])
    }

    /// Those that any shader needs that turns light into colours.
    pub fn tone_features(&self) -> Features {
        Features::default()
            .with(Feature::LinearTarget, self.is_linear)
            .with(
                Feature::NeutralTone,
                self.view.lighting.tone_map == ToneMap::Neutral,
            )
    }

    pub fn shows_backdrop(&self) -> bool {
        self.view.lighting.shows_backdrop && self.environment.backdrop.is_some()
    }

    /// Premultiplied, as the target holds it.
    pub fn background(&self) -> Vec4 {
        let Some(bytes) = self.view.background else {
            return Vec4::ZERO;
        };
        let srgb = bytes.map(|byte| f32::from(byte) / 255.0);

        if self.is_linear {
            linear_color(srgb).extend(1.0)
        } else {
            Vec3::from(srgb).extend(1.0)
        }
    }

    /// How many pixels a step of 1 covers at the pivot's depth.
    pub fn pixels_per_view_unit(&self) -> f64 {
        f64::from(self.region.whole[1]) / (2.0 * self.view.camera.slope)
    }

    /// Sets the uniforms that hold for the whole frame.
    pub fn apply(
        &self,
        program: &Program,
        features: Features,
        toolkit: &mut Toolkit,
    ) -> Result<()> {
        self.apply_camera(program);
        self.apply_light(program);
        toolkit.bind_environment(program, features, &self.environment)
    }

    pub fn apply_camera(&self, program: &Program) {
        let camera = &self.view.camera;
        let view_from_clip = self.clip_from_view.inverse();

        program.set("u_clip_from_view", self.clip_from_view.as_mat4());
        program.set("u_view_from_clip", view_from_clip.as_mat4());
        program.set("u_is_perspective", f32::from(!camera.is_orthographic));
        program.set(
            "u_world_from_view",
            Mat3::from_quat(camera.world_from_view.as_quat()),
        );

        // At depth 1, clip space is an even stretch of view space in either projection.
        let middle = self.clip_from_view.project_point3(DVec3::NEG_Z).truncate();
        let stretch = DVec2::new(self.clip_from_view.x_axis.x, self.clip_from_view.y_axis.y);
        let scale = 2.0 * self.region.pixel() / stretch.as_vec2();
        let offset = ((-1.0 - middle) / stretch).as_vec2();
        program.set("u_view_from_pixel", Vec4::from((scale, offset)));

        if let Some(section) = self.view.section {
            let (point, inward) = section.plane(&self.view.bounds);
            let inward = camera.world_from_view.inverse() * inward;
            let distance = inward.dot(self.view_from_world.transform_point3(point));
            program.set("u_section", inward.extend(-distance).as_vec4());
        }
    }

    fn apply_light(&self, program: &Program) {
        let is_studio = self.environment.origin == Origin::Studio;

        program.set("u_exposure", self.view.lighting.exposure_stops.exp2());
        program.set(
            "u_least_albedo",
            if is_studio { STUDIO_LEAST_ALBEDO } else { 0.0 },
        );
        program.set(
            "u_environment_from_view",
            self.view_from_environment.transpose(),
        );
        program.set("u_irradiance", &self.irradiance[..]);

        if let Some(sun) = self.environment.sun {
            // The halfway vector turns half as far as the light.
            let spread = (sun.radius / 2.0).powi(2) / 2.0;
            program.set(
                "u_sun",
                (self.view_from_environment * sun.direction).extend(spread),
            );
            program.set("u_sun_power", sun.power);
        }
        if let Some(lights) = &self.file_lights {
            lights.apply(program);
        }
    }

    /// Sets the uniforms that place a mesh. The large numbers cancel here, in 64 bits, and never reach the GPU.
    pub fn place(&self, program: &Program, world_from_mesh: &DAffine3) {
        let anchor = self.anchor_in(world_from_mesh).unwrap_or_default();
        let view_from_anchored =
            self.view_from_world * *world_from_mesh * DAffine3::from_translation(anchor.as_dvec3());
        let is_mirrored = world_from_mesh.matrix3.determinant() < 0.0;

        program.set("u_anchor", anchor);
        program.set(
            "u_view_from_anchored",
            DMat4::from(view_from_anchored).as_mat4(),
        );
        program.set(
            "u_normal_matrix",
            normal_transform(&view_from_anchored.matrix3),
        );
        program.set(
            "u_tangent_matrix",
            fitted(&view_from_anchored.matrix3).as_mat3(),
        );
        program.set("u_handedness", if is_mirrored { -1.0 } else { 1.0 });
    }

    /// The pivot in a mesh's space. Only a camera that is close, beside how far it is from the mesh's origin, gains by it.
    fn anchor_in(&self, world_from_mesh: &DAffine3) -> Option<Vec3> {
        const FAR_OFF: f64 = 4.0;

        if !world_from_mesh.matrix3.determinant().is_normal() {
            return None;
        }

        let camera = &self.view.camera;
        let anchor = world_from_mesh
            .inverse()
            .transform_point3(camera.pivot)
            .as_vec3();
        let distance = world_from_mesh
            .transform_vector3(anchor.as_dvec3())
            .length();
        (anchor.is_finite() && distance > FAR_OFF * camera.distance).then_some(anchor)
    }
}

fn projection(view: &View, region: Region, jitter: DVec2) -> DMat4 {
    let [width, height] = region.whole.map(f64::from);
    region.part_from_whole(jitter) * view.camera.clip_from_view(&view.bounds, width / height)
}

/// Scaled so that its largest entry is 1, for directions in 32 bits.
pub fn fitted(matrix: &DMat3) -> DMat3 {
    let entries = matrix.to_cols_array().map(f64::abs);
    *matrix / entries.into_iter().fold(f64::MIN_POSITIVE, f64::max)
}

pub fn normal_transform(linear: &DMat3) -> Mat3 {
    fitted(&normal_matrix(&fitted(linear))).as_mat3()
}
