//! The lights of one pass, and where each one's shadow map lies.

use glam::{DMat4, DVec2, DVec3, DVec4, Vec2, Vec3, Vec4};

use super::schedule::LIGHTS_PER_PASS;
use crate::environment::{Environment, Patch};
use crate::gl::Program;
use crate::math::Bounds;
use crate::render::frame::Frame;

/// The shadow maps lie in a square of this many a side.
pub const TILES_ACROSS: u32 = 4;

/// The lights of each pass that stand for the sun, if there is one.
const SUN_LIGHTS: usize = 2;

/// The share of a map's side that stays empty at each rim.
const RIM: f64 = 0.01;

const GOLDEN_ANGLE: f32 = 2.399_963;

/// The lights of all passes, in the environment's own space.
pub struct LightPlan {
    /// Pass by pass. A part of the sun has no solid angle and no power of its own.
    lights: Vec<Patch>,
}

impl LightPlan {
    pub fn new(environment: &Environment, passes: usize) -> Self {
        let sun_lights = environment.sun.map_or(0, |_| SUN_LIGHTS);
        let cells = environment.lights(passes * (LIGHTS_PER_PASS - sun_lights));

        // Each pass takes cells from all over the sky, so that the picture looks right early.
        let mut lights = Vec::new();
        for pass in 0..passes {
            lights.extend(cells.iter().skip(pass).step_by(passes));

            let Some(sun) = environment.sun else { continue };
            let (across, along) = sun.direction.any_orthonormal_pair();

            // The seeds of a sunflower cover a disc evenly.
            for seed in (0..SUN_LIGHTS).map(|light| (light * passes + pass) as f32) {
                let distance = ((seed + 0.5) / (SUN_LIGHTS * passes) as f32).sqrt();
                let offset = Vec2::from_angle(seed * GOLDEN_ANGLE) * distance * sun.radius;
                let direction = (sun.direction + across * offset.x + along * offset.y).normalize();

                lights.push(Patch {
                    direction,
                    solid_angle: 0.0,
                    power: Vec3::ZERO,
                });
            }
        }
        Self { lights }
    }

    /// `lift_texels` is how far a point must be lifted off its face for the face not to shadow it.
    pub fn shadow_maps(
        &self,
        pass: usize,
        frame: &Frame,
        side: u32,
        lift_texels: f64,
    ) -> ShadowMaps {
        let corners = frame
            .view
            .bounds
            .corners()
            .map(|corner| frame.view_from_world.transform_point3(corner));
        let lights = self
            .lights
            .iter()
            .enumerate()
            .skip(pass * LIGHTS_PER_PASS)
            .take(LIGHTS_PER_PASS);

        let maps = lights.map(|(number, light)| {
            let direction = frame.view_from_environment * light.direction;
            ShadowMap::new(
                Patch {
                    direction,
                    ..*light
                },
                number,
                &corners,
                side,
                lift_texels,
            )
        });
        ShadowMaps(maps.collect())
    }
}

pub struct ShadowMap {
    /// In view space.
    light: Patch,
    pub clip_from_view: DMat4,
    lift: f32,
}

impl ShadowMap {
    fn new(light: Patch, number: usize, model: &[DVec3; 8], side: u32, lift_texels: f64) -> Self {
        // Each map is turned its own way, so that the steps of their texels do not add up.
        let back = light.direction.as_dvec3().normalize();
        let (first, second) = back.any_orthonormal_pair();
        let turn = DVec2::from_angle(number as f64 * f64::from(GOLDEN_ANGLE));
        let right = first * turn.x + second * turn.y;

        let axes = [right, back.cross(right), -back].map(|axis| axis.extend(0.0));
        let light_from_view = DMat4::from_cols(axes[0], axes[1], axes[2], DVec4::W).transpose();

        let seen = Bounds::around(model.map(|corner| light_from_view.transform_point3(corner)));
        let seen = seen.grown(RIM * seen.size().max_element().max(f64::MIN_POSITIVE));
        let clip_from_light =
            DMat4::from_scale(2.0 / seen.size()) * DMat4::from_translation(-seen.center());

        let texel = seen.size().truncate().max_element() / f64::from(side);
        Self {
            light,
            clip_from_view: clip_from_light * light_from_view,
            lift: (texel * lift_texels) as f32,
        }
    }
}

pub struct ShadowMaps(pub Vec<ShadowMap>);

impl ShadowMaps {
    /// Sets the uniforms of shaders/shadows.glsl.
    pub fn apply(&self, program: &Program) {
        let map_from_clip =
            DMat4::from_translation(DVec3::splat(0.5)) * DMat4::from_scale(DVec3::splat(0.5));
        let rows_of = |map: &ShadowMap| {
            [0, 1, 2].map(|row| (map_from_clip * map.clip_from_view).row(row).as_vec4())
        };

        let rows: Vec<Vec4> = self.0.iter().flat_map(rows_of).collect();
        let directions: Vec<Vec4> = self
            .0
            .iter()
            .map(|map| map.light.direction.extend(map.lift))
            .collect();
        let powers: Vec<Vec4> = self
            .0
            .iter()
            .map(|map| map.light.power.extend(map.light.solid_angle))
            .collect();

        program.set("u_shadow_rows", &rows[..]);
        program.set("u_light_directions", &directions[..]);
        program.set("u_light_powers", &powers[..]);
        program.set("u_sun_lights", SUN_LIGHTS as f32);
    }

    /// The power of one part of the sun, by its green.
    pub fn sun_share(environment: &Environment, passes: usize) -> f32 {
        environment
            .sun
            .map_or(0.0, |sun| sun.power.y / (SUN_LIGHTS * passes) as f32)
    }
}
