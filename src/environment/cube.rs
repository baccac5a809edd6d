//! Light from all directions as a cube map, with its faces in OpenGL's order and orientation.

use glam::{Vec2, Vec3};
use rayon::prelude::*;

#[derive(Clone, Debug)]
pub struct Cube {
    pub side: usize,
    /// Face by face, and row by row.
    pub texels: Vec<Vec3>,
}

/// A part of the sky.
#[derive(Clone, Copy, Debug)]
pub struct Patch {
    pub direction: Vec3,
    pub solid_angle: f32,
    /// Its radiance times its solid angle.
    pub power: Vec3,
}

impl Cube {
    pub fn from_fn(side: usize, radiance: impl Fn(Vec3) -> Vec3 + Sync) -> Self {
        let texels = (0..6 * side * side)
            .into_par_iter()
            .map(|texel| radiance(on_cube(texel, side).normalize()));
        Self {
            side,
            texels: texels.collect(),
        }
    }

    pub fn halved(&self) -> Self {
        let side = self.side / 2;
        let mean = |texel: usize| {
            let first = 2 * (texel / side * self.side + texel % side);
            let four = [first, first + 1, first + self.side, first + self.side + 1];
            four.map(|texel| self.texels[texel]).iter().sum::<Vec3>() / 4.0
        };

        Self {
            side,
            texels: (0..6 * side * side).map(mean).collect(),
        }
    }

    /// One for each texel.
    pub fn patches(&self) -> impl Iterator<Item = Patch> {
        let texel_area = (2.0 / self.side as f32).powi(2);

        self.texels
            .iter()
            .enumerate()
            .map(move |(texel, &radiance)| {
                let point = on_cube(texel, self.side);
                let solid_angle = texel_area / point.length().powi(3);
                Patch {
                    direction: point.normalize(),
                    solid_angle,
                    power: radiance * solid_angle,
                }
            })
    }

    /// Interpolates within one face.
    #[inline]
    pub fn sample(&self, direction: Vec3) -> Vec3 {
        let (face, place) = face_and_place(direction);
        let last = self.side as f32 - 1.0;
        let place = ((place + 1.0) * self.side as f32 / 2.0 - 0.5)
            .clamp(Vec2::ZERO, Vec2::splat(last - 1e-3));

        let corner = place.as_uvec2();
        let share = place - corner.as_vec2();
        let first = (face * self.side + corner.y as usize) * self.side + corner.x as usize;

        let along_row = |start: usize| self.texels[start].lerp(self.texels[start + 1], share.x);
        along_row(first).lerp(along_row(first + self.side), share.y)
    }
}

/// The middle of a texel, on the cube from -1 to 1.
fn on_cube(texel: usize, side: usize) -> Vec3 {
    let across = |index: usize| (2 * index + 1) as f32 / side as f32 - 1.0;
    let s = across(texel % side);
    let t = across(texel / side % side);

    match texel / (side * side) {
        0 => Vec3::new(1.0, -t, -s),
        1 => Vec3::new(-1.0, -t, s),
        2 => Vec3::new(s, 1.0, t),
        3 => Vec3::new(s, -1.0, -t),
        4 => Vec3::new(s, -t, 1.0),
        _ => Vec3::new(-s, -t, -1.0),
    }
}

/// The inverse of [`on_cube`].
#[inline]
fn face_and_place(direction: Vec3) -> (usize, Vec2) {
    let Vec3 { x, y, z } = direction;
    let size = direction.abs();

    if size.x >= size.y && size.x >= size.z {
        (usize::from(x < 0.0), Vec2::new(-z / x, -y / size.x))
    } else if size.y >= size.z {
        (2 + usize::from(y < 0.0), Vec2::new(x / size.y, z / y))
    } else {
        (4 + usize::from(z < 0.0), Vec2::new(x / z, -y / size.z))
    }
}
