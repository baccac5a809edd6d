//! Our own studio: a grey room with four soft boxes. The camera looks along -Z, with +Y up.

use glam::{Vec2, Vec3, vec2, vec3};

/// The share of a soft box over which its rim fades.
const SOFT_RIM: f32 = 0.35;

struct SoftBox {
    direction: Vec3,
    /// Half its width and height, at a distance of 1.
    size: Vec2,
    radiance: Vec3,
}

const SOFT_BOXES: [SoftBox; 4] = [
    // The key light gives a shape its form.
    SoftBox {
        direction: vec3(-0.48, 0.64, 0.6),
        size: vec2(0.46, 0.36),
        radiance: vec3(6.0, 5.97, 5.9),
    },
    // The fill keeps the far side readable.
    SoftBox {
        direction: vec3(0.8, 0.0, 0.6),
        size: vec2(0.26, 0.6),
        radiance: vec3(1.2, 1.24, 1.3),
    },
    // Two strips behind draw the outline of black and metal parts.
    SoftBox {
        direction: vec3(0.64, 0.48, -0.6),
        size: vec2(0.2, 0.7),
        radiance: vec3(3.4, 3.45, 3.6),
    },
    SoftBox {
        direction: vec3(-0.8, 0.0, -0.6),
        size: vec2(0.14, 0.7),
        radiance: vec3(2.0, 2.0, 2.0),
    },
];

fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

impl SoftBox {
    fn light_from(&self, direction: Vec3) -> Vec3 {
        let depth = direction.dot(self.direction);
        if depth <= 0.5 {
            return Vec3::ZERO;
        }

        let across = Vec3::Y.cross(self.direction).normalize();
        let up = self.direction.cross(across);
        let place = vec2(direction.dot(across), direction.dot(up)).abs() / (self.size * depth);

        let inside = |distance: f32| smoothstep(1.0, 1.0 - SOFT_RIM, distance);
        self.radiance * inside(place.x) * inside(place.y)
    }
}

pub fn radiance(direction: Vec3) -> Vec3 {
    // A darker floor gives a mirror a horizon. The wall behind the camera lights what faces it.
    let floor = 0.2 + 0.08 * direction.y;
    let ceiling = 0.4 + 0.14 * direction.y;
    let room = floor + (ceiling - floor) * smoothstep(-0.22, -0.08, direction.y);
    let wall = 0.2 * smoothstep(0.2, 1.0, direction.z);

    let boxes: Vec3 = SOFT_BOXES
        .iter()
        .map(|soft_box| soft_box.light_from(direction))
        .sum();
    boxes + room + wall
}
