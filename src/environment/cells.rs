//! Divides the sky into cells that each stand as one light, after Debevec's median cut (2005).

use glam::Vec3;

use super::cube::Patch;
use crate::math::LUMINANCE;

/// How much of a cell's importance is its size rather than its light. Dark sky needs cells too, to tell what is hidden.
const SIZE_IMPORTANCE: f32 = 0.4;

struct Weighted {
    patch: Patch,
    importance: f32,
}

/// `count` cells of about equal importance. Neighbours in the list are neighbours in the sky.
pub fn cells(patches: Vec<Patch>, count: usize) -> Vec<Patch> {
    let total_light: f32 = patches.iter().map(|patch| patch.power.dot(LUMINANCE)).sum();
    let total_size: f32 = patches.iter().map(|patch| patch.solid_angle).sum();

    let weigh = |patch: Patch| {
        let light = patch.power.dot(LUMINANCE) / total_light.max(f32::MIN_POSITIVE);
        let size = patch.solid_angle / total_size;
        Weighted {
            patch,
            importance: light + (size - light) * SIZE_IMPORTANCE,
        }
    };
    let mut weighted: Vec<Weighted> = patches.into_iter().map(weigh).collect();

    let mut cells = Vec::with_capacity(count);
    divide(&mut weighted, count, &mut cells);
    cells
}

/// There must be at least `count` patches.
fn divide(patches: &mut [Weighted], count: usize, cells: &mut Vec<Patch>) {
    if count == 1 {
        return cells.push(joined(patches));
    }

    let axis = widest_axis(patches);
    patches.sort_by(|a, b| a.patch.direction[axis].total_cmp(&b.patch.direction[axis]));

    let first_count = count / 2;
    let total: f32 = patches.iter().map(|patch| patch.importance).sum();
    let mut wanted = total * first_count as f32 / count as f32;

    let fitting = patches.iter().take_while(|patch| {
        wanted -= patch.importance;
        wanted > 0.0
    });
    let cut = fitting
        .count()
        .clamp(first_count, patches.len() - (count - first_count));

    let (first, second) = patches.split_at_mut(cut);
    divide(first, first_count, cells);
    divide(second, count - first_count, cells);
}

fn widest_axis(patches: &[Weighted]) -> usize {
    let directions = patches.iter().map(|weighted| weighted.patch.direction);
    let mean = directions.clone().sum::<Vec3>() / patches.len() as f32;

    directions
        .map(|direction| (direction - mean) * (direction - mean))
        .sum::<Vec3>()
        .max_position()
}

fn joined(patches: &[Weighted]) -> Patch {
    let direction: Vec3 = patches
        .iter()
        .map(|weighted| weighted.patch.direction * weighted.importance)
        .sum();

    Patch {
        direction: direction.normalize_or(Vec3::Y),
        solid_angle: patches
            .iter()
            .map(|weighted| weighted.patch.solid_angle)
            .sum(),
        power: patches.iter().map(|weighted| weighted.patch.power).sum(),
    }
}
