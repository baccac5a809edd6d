//! The light around a model, prepared for drawing without OpenGL. Directions have +Y up.

mod cells;
mod cube;
mod panorama;
pub mod prefilter;
mod studio;

use std::f32::consts::PI;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use glam::{Mat3, Vec3};

use crate::diagnostic::Result;
use crate::job::Job;
use crate::math::linear_color;
use crate::picture;
use crate::scene::image::ImageData;
pub use cube::{Cube, Patch};
use panorama::Panorama;

pub const EXTENSIONS: [&str; 2] = ["hdr", "exr"];

/// The side of the sharpest reflections, and the number of levels from there on. shaders/lighting.glsl knows the latter.
const CUBE_SIDE: usize = 128;
const LEVELS: usize = 6;

/// The sides of the cubes that the diffuse light and the lights of refinement are taken from.
const IRRADIANCE_SIDE: usize = 8;
const CELLS_SIDE: usize = 32;

const BACKDROP_WIDTH: usize = 4096;

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// It turns with the camera, and is made to flatter.
    Studio,
    /// The same sRGB colour from everywhere.
    Even([u8; 3]),
    File(PathBuf),
}

#[derive(Clone, Copy, Debug)]
pub struct Sun {
    pub direction: Vec3,
    /// The irradiance on a surface that faces it.
    pub power: Vec3,
    /// In radians.
    pub radius: f32,
}

impl Sun {
    const LEAST_RADIUS: f32 = 0.005;
}

#[derive(Debug)]
pub struct Environment {
    pub origin: Origin,
    pub sun: Option<Sun>,
    /// A file's picture, with its sun.
    pub backdrop: Option<Panorama>,
    /// All light but the sun's, in ever smaller cubes.
    pyramid: Vec<Cube>,
    reflections: OnceLock<Vec<Cube>>,
}

impl PartialEq for Environment {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Environment {
    fn new(origin: Origin, radiance: impl Fn(Vec3) -> Vec3 + Sync) -> Self {
        let sharpest = Cube::from_fn(CUBE_SIDE, radiance);
        let pyramid = std::iter::successors(Some(sharpest), |cube| Some(cube.halved()));

        Self {
            origin,
            sun: None,
            backdrop: None,
            pyramid: pyramid.take(LEVELS).collect(),
            reflections: OnceLock::new(),
        }
    }

    pub fn studio() -> Arc<Self> {
        static STUDIO: LazyLock<Arc<Environment>> =
            LazyLock::new(|| Arc::new(Environment::new(Origin::Studio, studio::radiance)));
        STUDIO.clone()
    }

    pub fn even(color: [u8; 3]) -> Arc<Self> {
        let radiance = linear_color(color.map(|byte| f32::from(byte) / 255.0));
        Arc::new(Self::new(Origin::Even(color), |_| radiance))
    }

    pub fn read(path: &Path, job: &Job) -> Result<Arc<Self>> {
        let shrink = |image| Panorama::new(image).shrunk_to(BACKDROP_WIDTH);
        let backdrop = picture::with_decoded(&ImageData::File(path.to_owned()), job, shrink);
        let backdrop = backdrop.map_err(|error| error.in_file(path.display()))?;

        let mut sky = backdrop.shrunk_to(8 * CUBE_SIDE);
        let sun = sky.take_sun();
        let sky = sky.shrunk_to(4 * CUBE_SIDE).clamped();

        let environment = Self {
            sun,
            backdrop: Some(backdrop.clamped()),
            ..Self::new(Origin::File(path.to_owned()), |direction| {
                sky.sample(direction)
            })
        };
        environment.reflections();
        Ok(Arc::new(environment))
    }

    fn level(&self, side: usize) -> &Cube {
        &self.pyramid[(CUBE_SIDE / side).ilog2() as usize]
    }

    /// Blurred for ever rougher surfaces. They are made on first use.
    pub fn reflections(&self) -> &[Cube] {
        // Only a photograph has small bright spots, which few taps would multiply.
        let taps = if matches!(self.origin, Origin::File(_)) {
            64
        } else {
            12
        };
        self.reflections
            .get_or_init(|| prefilter::reflections(&self.pyramid, taps))
    }

    /// The light on a matte white surface as `u_irradiance` of shaders/lighting.glsl, without the sun's.
    ///
    /// A quadratic in the normal comes within a few percent (Ramamoorthi and Hanrahan, 2001).
    pub fn irradiance(&self, view_from_environment: Mat3) -> [Vec3; 9] {
        // The clamped cosine c is about CONSTANT + c / 2 + SQUARED * c * c.
        const CONSTANT: f32 = 3.0 / 32.0;
        const SQUARED: f32 = 15.0 / 32.0;

        let mut factors = [Vec3::ZERO; 9];
        for patch in self.level(IRRADIANCE_SIDE).patches() {
            let Vec3 { x, y, z } = view_from_environment * patch.direction;

            // The normal has unit length, so its zz is 1 - xx - yy.
            let weights = [
                CONSTANT + SQUARED * z * z,
                x / 2.0,
                y / 2.0,
                z / 2.0,
                SQUARED * (x * x - z * z),
                SQUARED * (y * y - z * z),
                SQUARED * 2.0 * x * y,
                SQUARED * 2.0 * x * z,
                SQUARED * 2.0 * y * z,
            ];
            for (factor, weight) in factors.iter_mut().zip(weights) {
                *factor += patch.power * weight / PI;
            }
        }
        factors
    }

    /// The sky as `count` lights, without the sun.
    pub fn lights(&self, count: usize) -> Vec<Patch> {
        cells::cells(self.level(CELLS_SIDE).patches().collect(), count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(20))]

        #[test]
        fn lights_hold_all_of_the_sky(count in 1..500usize) {
            let studio = Environment::studio();
            let whole: Vec3 = studio.level(CELLS_SIDE).patches().map(|patch| patch.power).sum();
            let lights = studio.lights(count);

            prop_assert_eq!(lights.len(), count);
            prop_assert!(lights.iter().map(|light| light.power).sum::<Vec3>().abs_diff_eq(whole, 0.01));
            prop_assert!((lights.iter().map(|light| light.solid_angle).sum::<f32>() - 4.0 * PI).abs() < 0.02);
        }

        #[test]
        fn a_cube_gives_back_what_it_was_made_of(direction in prop::array::uniform3(-1.0..1.0f32)) {
            let direction = Vec3::from(direction).normalize();
            prop_assert!(Cube::from_fn(32, |direction| direction).sample(direction).abs_diff_eq(direction, 0.03));
        }
    }

    #[test]
    fn a_small_bright_source_becomes_the_sun() {
        let image = image::Rgb32FImage::from_fn(256, 128, |x, y| {
            [if (x / 2, y / 2) == (96, 16) {
                5000.0
            } else {
                0.5
            }; 3]
                .into()
        });
        let mut sky = Panorama::new(image.into());
        let sun = sky.take_sun().unwrap();

        // Three quarters across is +X, and a quarter down is 45 degrees up.
        assert!(
            sun.direction
                .abs_diff_eq(Vec3::new(1.0, 1.0, 0.0).normalize(), 0.04)
        );
        assert!(sky.take_sun().is_none());
    }
}
