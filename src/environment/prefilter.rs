//! The two halves of the split sum, after Karis, "Real Shading in Unreal Engine 4" (2013).

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};

use super::cube::Cube;

pub const ALBEDO_TABLE_SIDE: usize = 16;

/// One of `count` halfway vectors around +Z that lie as GGX has them.
fn halfway(number: u32, count: u32, alpha: f32) -> Vec3 {
    // Hammersley's points cover the square evenly.
    let height = (number as f32 + 0.5) / count as f32;
    let turn = number.reverse_bits() as f32 / u32::MAX as f32;

    let squared_cosine = (1.0 - height) / (1.0 + (alpha * alpha - 1.0) * height);
    (Vec2::from_angle(TAU * turn) * (1.0 - squared_cosine).max(0.0).sqrt())
        .extend(squared_cosine.sqrt())
}

/// A direction around +Z to take light from, and the level of the pyramid whose texels are as wide as its share.
struct Tap {
    direction: Vec3,
    level: usize,
}

fn taps(roughness: f32, count: u32, pyramid: &[Cube]) -> Vec<Tap> {
    let alpha = roughness * roughness;
    let finest_solid_angle = 4.0 * PI / pyramid[0].texels.len() as f32;

    let tap = |number: u32| {
        let halfway = halfway(number, count, alpha);
        let root = halfway.z * halfway.z * (alpha * alpha - 1.0) + 1.0;
        let density = alpha * alpha / (4.0 * PI * root * root);

        let texels = 1.0 / (count as f32 * density * finest_solid_angle);
        let level = (0.5 * texels.log2()).round() as usize;
        Tap {
            direction: 2.0 * halfway.z * halfway - Vec3::Z,
            level: level.min(pyramid.len() - 1),
        }
    };
    (0..count)
        .map(tap)
        .filter(|tap| tap.direction.z > 0.0)
        .collect()
}

/// For each level of a pyramid, the environment as it is reflected at a roughness that rises evenly from 0 to 1.
///
/// Each level takes twice the taps of the one before.
pub fn reflections(pyramid: &[Cube], first_taps: u32) -> Vec<Cube> {
    let blurred = |level: usize| {
        let roughness = level as f32 / (pyramid.len() - 1) as f32;
        let taps = taps(roughness, first_taps << (level - 1), pyramid);
        let total_weight: f32 = taps.iter().map(|tap| tap.direction.z).sum();

        Cube::from_fn(pyramid[level].side, |normal| {
            let (across, along) = normal.any_orthonormal_pair();
            let light = taps.iter().map(|Tap { direction, level }| {
                let turned = across * direction.x + along * direction.y + normal * direction.z;
                pyramid[*level].sample(turned) * direction.z
            });
            light.sum::<Vec3>() / total_weight
        })
    };

    std::iter::once(pyramid[0].clone())
        .chain((1..pyramid.len()).map(blurred))
        .collect()
}

/// What GGX reflects of an even light, as factors of its reflectances straight on and at a grazing angle.
///
/// The root of the cosine to the eye runs across, and the roughness up.
pub fn albedo_table() -> Vec<[f32; 3]> {
    let share = |index: usize| index as f32 / (ALBEDO_TABLE_SIDE - 1) as f32;
    let entry = |index: usize| {
        let seen = share(index % ALBEDO_TABLE_SIDE).powi(2).max(1e-3);
        lobe_albedo(seen, share(index / ALBEDO_TABLE_SIDE))
            .extend(0.0)
            .into()
    };

    (0..ALBEDO_TABLE_SIDE * ALBEDO_TABLE_SIDE)
        .map(entry)
        .collect()
}

fn lobe_albedo(seen: f32, roughness: f32) -> Vec2 {
    const SAMPLES: u32 = 128;

    let alpha = roughness * roughness;
    let to_eye = Vec3::new((1.0 - seen * seen).sqrt(), 0.0, seen);
    let slope = |cosine: f32| (cosine * cosine * (1.0 - alpha * alpha) + alpha * alpha).sqrt();

    let mut sum = Vec2::ZERO;
    for halfway in (0..SAMPLES).map(|number| halfway(number, SAMPLES, alpha)) {
        let mirrored = to_eye.dot(halfway);
        let lit = 2.0 * mirrored * halfway.z - seen;

        if lit > 0.0 {
            let weight =
                2.0 * lit * mirrored / (halfway.z * (lit * slope(seen) + seen * slope(lit)));
            let grazing = (1.0 - mirrored).powi(5);
            sum += Vec2::new(1.0 - grazing, grazing) * weight;
        }
    }
    sum / SAMPLES as f32
}
