//! An equirectangular picture of all directions, with +Y in its top row and -Z in its middle.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use image::DynamicImage;

use super::Sun;
use crate::math::{LUMINANCE, linear_color};

/// The largest 16-bit float, with room for sums.
const BRIGHTEST: f32 = 60_000.0;

#[derive(Clone, Debug)]
pub struct Panorama {
    pub width: usize,
    pub height: usize,
    pub texels: Vec<Vec3>,
}

impl Panorama {
    pub fn new(image: DynamicImage) -> Self {
        let is_linear = matches!(
            image,
            DynamicImage::ImageRgb32F(_) | DynamicImage::ImageRgba32F(_)
        );
        let light = |pixel: &image::Rgb<f32>| {
            let light = if is_linear {
                Vec3::from(pixel.0)
            } else {
                linear_color(pixel.0)
            };
            light.map(|value| {
                if value > 0.0 {
                    value.min(f32::MAX / 1e9)
                } else {
                    0.0
                }
            })
        };

        let pixels = image.into_rgb32f();
        Self {
            width: pixels.width() as usize,
            height: pixels.height() as usize,
            texels: pixels.pixels().map(light).collect(),
        }
    }

    /// Averages blocks of texels, so that no light is lost, until it is at most this wide and half as high.
    pub fn shrunk_to(&self, most_width: usize) -> Self {
        let width = self.width.min(most_width);
        let height = self.height.min(most_width / 2);

        let mut sums = vec![(Vec3::ZERO, 0.0); width * height];
        for (row, texels) in self.texels.chunks(self.width).enumerate() {
            let targets = &mut sums[row * height / self.height * width..];
            for (column, &texel) in texels.iter().enumerate() {
                let (sum, count) = &mut targets[column * width / self.width];
                *sum += texel;
                *count += 1.0;
            }
        }

        Self {
            width,
            height,
            texels: sums.into_iter().map(|(sum, count)| sum / count).collect(),
        }
    }

    /// Limits it to what a texture of half floats holds.
    pub fn clamped(mut self) -> Self {
        for texel in &mut self.texels {
            *texel = texel.min(Vec3::splat(BRIGHTEST));
        }
        self
    }

    pub fn sample(&self, direction: Vec3) -> Vec3 {
        let u = 0.5 + direction.x.atan2(-direction.z) / TAU;
        let v = direction.y.clamp(-1.0, 1.0).acos() / PI;

        // Adding the width keeps the column positive across the seam.
        let place = Vec2::new(
            (u + 1.0) * self.width as f32 - 0.5,
            (v * self.height as f32 - 0.5).max(0.0),
        );
        let [column, row] = place.to_array().map(|index| index as usize);
        let share = place.fract();

        let texel = |column: usize, row: usize| {
            self.texels[row.min(self.height - 1) * self.width + column % self.width]
        };
        let along_row = |row: usize| texel(column, row).lerp(texel(column + 1, row), share.x);
        along_row(row).lerp(along_row(row + 1), share.y)
    }

    /// A texel's direction and solid angle.
    fn patch(&self, texel: usize) -> (Vec3, f32) {
        let u = ((texel % self.width) as f32 + 0.5) / self.width as f32;
        let v = ((texel / self.width) as f32 + 0.5) / self.height as f32;

        let (across, height) = (v * PI).sin_cos();
        let (x, ahead) = ((u - 0.5) * TAU).sin_cos();
        (
            Vec3::new(x * across, height, -ahead * across),
            across * TAU * PI / self.texels.len() as f32,
        )
    }

    /// Cuts out a small source that gives a good part of all light. Such a one is better drawn as a light.
    pub fn take_sun(&mut self) -> Option<Sun> {
        const WIDEST_DEGREES: f32 = 7.0;
        const LEAST_SHARE: f32 = 0.1;
        const BRIGHTER_THAN_MEAN: f32 = 4.0;

        let patches: Vec<(Vec3, f32)> = (0..self.texels.len())
            .map(|texel| self.patch(texel))
            .collect();
        let brightness = |texel: usize| self.texels[texel].dot(LUMINANCE);
        let total: f32 = (0..patches.len())
            .map(|texel| brightness(texel) * patches[texel].1)
            .sum();

        let peak = (0..patches.len()).max_by(|&a, &b| brightness(a).total_cmp(&brightness(b)))?;
        let threshold = BRIGHTER_THAN_MEAN * total / (4.0 * PI);
        let is_near = |texel: usize, degrees: f32| {
            patches[texel].0.dot(patches[peak].0) > degrees.to_radians().cos()
        };

        // Each texel of the sun, with the share of its light that stands out of the sky.
        let excess = |texel: usize| (texel, 1.0 - threshold / brightness(texel));
        let bright = (0..patches.len()).filter(|&texel| brightness(texel) > threshold);
        let (sun, around): (Vec<_>, Vec<_>) = bright
            .filter(|&texel| is_near(texel, 2.0 * WIDEST_DEGREES))
            .map(excess)
            .partition(|&(texel, _)| is_near(texel, WIDEST_DEGREES));

        // A piece of a wide soft box has as much light around it as within.
        let power_of =
            |&(texel, share): &(usize, f32)| self.texels[texel] * share * patches[texel].1;
        let weight = |part: &(usize, f32)| power_of(part).dot(LUMINANCE);
        let light: f32 = sun.iter().map(weight).sum();
        if light <= LEAST_SHARE * total || around.iter().map(weight).sum::<f32>() > light / 4.0 {
            return None;
        }

        // Over a disc, the mean squared distance from the middle is half the squared radius.
        let direction = sun
            .iter()
            .map(|part| patches[part.0].0 * (weight(part) / light))
            .sum::<Vec3>()
            .normalize();
        let spread: f32 = sun
            .iter()
            .map(|part| patches[part.0].0.distance_squared(direction) * weight(part))
            .sum();
        let found = Sun {
            direction,
            power: sun.iter().map(power_of).sum(),
            radius: (2.0 * spread / light).sqrt().max(Sun::LEAST_RADIUS),
        };

        for (texel, share) in sun {
            self.texels[texel] *= 1.0 - share;
        }
        Some(found)
    }
}
