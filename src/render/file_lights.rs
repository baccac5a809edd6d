//! A file's own lights, as shaders/model.frag takes them.

use glam::{DAffine3, DVec3, Vec3, Vec4};

use crate::gl::Program;
use crate::scene::node::LightKind;
use crate::scene::{Light, Pose, Scene};
use crate::view::View;

/// As many as the shader has room for.
const MOST_LIGHTS: usize = 8;
const ENTRIES_PER_LIGHT: usize = 4;

/// Keeps what no light reaches from being black.
const LEAST_AMBIENT: f32 = 0.05;

/// Below any cosine, so that a light has no cone.
const NO_CONE: f32 = -2.0;

#[derive(Clone)]
pub struct FileLights {
    ambient: Vec3,
    entries: Vec<Vec4>,
}

impl FileLights {
    pub fn new(scene: &Scene, pose: &Pose, view: &View) -> Self {
        let mut lights = Self {
            ambient: Vec3::splat(LEAST_AMBIENT),
            entries: Vec::new(),
        };

        // Exporters disagree on glTF's units by factors of hundreds, so the strongest light is taken as white.
        let arriving = scene
            .lights
            .iter()
            .filter_map(|light| illuminance_at(view.bounds.center(), light, pose, view));
        let strongest = arriving.fold(f64::MIN_POSITIVE, f64::max);

        for light in &scene.lights {
            let strength = light
                .intensity
                .map_or(1.0, |intensity| intensity / strongest);
            let color = light.linear_color(&pose.parameters) * strength as f32;
            let view_from_light =
                view.camera.view_from_world() * pose.world_from_node[light.node.index()];

            lights.add(light, color, &view_from_light, view.camera.distance);
        }

        lights.entries.truncate(ENTRIES_PER_LIGHT * MOST_LIGHTS);
        lights
    }

    /// `view_unit` is the length in the file of a step of 1 in view space.
    fn add(&mut self, light: &Light, color: Vec3, view_from_light: &DAffine3, view_unit: f64) {
        let position = view_from_light.translation.as_vec3().extend(1.0);
        let axis = -view_from_light
            .matrix3
            .z_axis
            .normalize_or(DVec3::Z)
            .as_vec3();
        let powers = DVec3::new(1.0, view_unit, view_unit * view_unit);
        let attenuation = (DVec3::from(light.attenuation) * powers).as_vec3();
        let cosine = |degrees: f64| (degrees / 2.0).to_radians().cos() as f32;

        self.entries.extend(match light.kind {
            LightKind::Ambient => return self.ambient += color,
            LightKind::Directional => [
                (-axis).extend(0.0),
                color.extend(0.0),
                axis.extend(NO_CONE),
                Vec3::X.extend(NO_CONE),
            ],
            LightKind::Point => [
                position,
                color.extend(0.0),
                axis.extend(NO_CONE),
                attenuation.extend(NO_CONE),
            ],
            LightKind::Spot {
                inner_degrees,
                degrees,
                exponent,
            } => [
                position,
                color.extend(exponent.max(0.0) as f32),
                axis.extend(cosine(degrees)),
                attenuation.extend(cosine(inner_degrees)),
            ],
        });
    }

    pub fn apply(&self, program: &Program) {
        program.set("u_ambient", self.ambient);
        program.set(
            "u_light_count",
            (self.entries.len() / ENTRIES_PER_LIGHT) as i32,
        );

        if !self.entries.is_empty() {
            program.set("u_lights", &self.entries[..]);
        }
    }
}

/// `None` for a light that has no physical unit. One within the model counts as if it stood at half the model's radius.
fn illuminance_at(point: DVec3, light: &Light, pose: &Pose, view: &View) -> Option<f64> {
    let distance = pose.world_from_node[light.node.index()]
        .translation
        .distance(point);

    Some(match light.kind {
        LightKind::Directional => light.intensity?,
        _ => light.intensity? / distance.max(view.bounds.radius() / 2.0).powi(2),
    })
}
