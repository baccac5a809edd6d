//! Fewer triangles by edge collapses, which keep a scene's parts, materials, attributes and rigs.
//!
//! Here the triangles are shared out among the shapes, so that the whole loses least.

use foldhash::HashMap;
use rayon::prelude::*;

use super::collapsible::{Collapsible, Needs};
use crate::diagnostic::{Result, fail};
use crate::job::Job;
use crate::math::{area_normal, widen};
use crate::scene::{InstanceId, Pose, Scene, Shape, Topology};

/// A wholly wrong look counts as much as being this share of the model's radius out of place.
const LOOK_LENGTH: f64 = 0.03;

/// The same scene with about `target` triangles over all its instances.
pub fn collapse(scene: &Scene, target: u64, job: &Job) -> Result<Scene> {
    let roles = Role::of_shapes(scene);
    let placed = |(shape, role): (&Shape, &Role)| shape.count(Topology::Triangles) * role.copies;
    let total: u64 = scene.shapes.iter().zip(&roles).map(placed).sum();
    if total == 0 {
        fail!(Empty, "there are no triangles to simplify");
    }
    job.expect(3 * scene.shapes.len() as u64);

    let prepare = |(shape, role): (&Shape, &Role)| {
        job.advance(1)
            .map(|()| Collapsible::new(shape, &role.needs))
    };
    let meshes: Vec<Collapsible> = scene
        .shapes
        .par_iter()
        .zip(&roles)
        .map(prepare)
        .collect::<Result<_>>()?;

    let counts = match &roles[..] {
        _ if target >= total => meshes.iter().map(Collapsible::triangles).collect(),
        [role] => vec![target.div_ceil(role.copies) as usize],
        _ => share_out(&meshes, &roles, target, job)?,
    };

    let finish = |((shape, mesh), count): ((&Shape, &Collapsible), usize)| {
        job.advance(1).map(|()| mesh.best_shape(shape, count))
    };
    let shapes = scene
        .shapes
        .par_iter()
        .zip(&meshes)
        .zip(counts)
        .map(finish)
        .collect::<Result<_>>()?;

    Ok(Scene {
        cameras: scene.cameras.clone(),
        lights: scene.lights.clone(),
        ..scene.with_shapes(shapes)
    })
}

/// What a shape means to the whole.
#[derive(Clone, Default)]
struct Role {
    copies: u64,
    /// The largest factor by which an instance scales it.
    scale: f64,
    needs: Needs,
}

impl Role {
    fn of_shapes(scene: &Scene) -> Vec<Self> {
        let pose = Pose::new(scene, None);
        let mut roles = vec![Self::default(); scene.shapes.len()];

        for (id, instance) in scene.instance_ids().zip(&scene.instances) {
            let role = &mut roles[instance.shape.index()];
            role.copies += 1;
            role.scale = role.scale.max(scale_of(scene, &pose, id));

            let mut materials = instance.materials.iter().flatten();
            role.needs.shows_texcoords |=
                materials.any(|&material| !scene.materials[material.index()].maps.is_empty());
        }

        let mut surface_sizes: HashMap<u32, usize> = HashMap::default();
        for surface in scene.shapes.iter().filter_map(|shape| shape.surface) {
            *surface_sizes.entry(surface).or_default() += 1;
        }

        let radius = pose.loose_bounds(scene, scene.instance_ids()).radius();
        for (role, shape) in roles.iter_mut().zip(&scene.shapes) {
            // A model without materials may get its texture elsewhere.
            role.needs.shows_texcoords |= scene.materials.is_empty();
            role.needs.border = shape
                .surface
                .is_some_and(|surface| surface_sizes[&surface] > 1);
            role.needs.look_length = LOOK_LENGTH * radius / role.scale.max(f64::MIN_POSITIVE);
        }
        roles
    }
}

/// By how much an instance enlarges its shape, from the areas of a sample of its triangles.
fn scale_of(scene: &Scene, pose: &Pose, id: InstanceId) -> f64 {
    const SAMPLES: usize = 64;

    let (shape, placed) = (scene.shape_of(id), pose.placed(scene, id));
    let (mut stored_area, mut placed_area) = (0.0, 0.0);
    for start in shape.triangle_starts().take(SAMPLES) {
        let vertices = shape.geometry.triangle(start);
        stored_area +=
            area_normal(vertices.map(|vertex| widen(shape.geometry.positions[vertex]))).length();
        placed_area += area_normal(vertices.map(|vertex| placed.point(vertex))).length();
    }

    let scale = (placed_area / stored_area).sqrt();
    if scale.is_normal() { scale } else { 1.0 }
}

/// The triangles of each shape at which one more triangle is worth the same to all, and that come to `target`.
fn share_out(meshes: &[Collapsible], roles: &[Role], target: u64, job: &Job) -> Result<Vec<usize>> {
    const BISECTIONS: u32 = 60;
    const FITTINGS: u32 = 4;

    let measure = |mesh: &Collapsible| job.advance(1).map(|()| mesh.distortion_curve());
    let curves: Vec<Vec<(usize, f64)>> = meshes.par_iter().map(measure).collect::<Result<_>>()?;

    let counts_at = |price: f64| -> Vec<f64> {
        let cheapest = |(curve, role): (&Vec<(usize, f64)>, &Role)| {
            // Distortion is an area times a squared length.
            let cost = |&&(count, distortion): &&(usize, f64)| {
                distortion * role.scale.powi(4) + price * count as f64
            };
            let best = curve.iter().min_by(|a, b| cost(a).total_cmp(&cost(b)));
            best.map_or(0.0, |&(count, _)| count as f64)
        };
        curves.iter().zip(roles).map(cheapest).collect()
    };
    let total = |counts: &[f64]| -> f64 {
        counts
            .iter()
            .zip(roles)
            .map(|(count, role)| count * role.copies as f64)
            .sum()
    };

    // The price is sought by its exponent, since models come in all sizes.
    let (mut low, mut high) = (-300.0, 300.0);
    for _ in 0..BISECTIONS {
        let middle = f64::midpoint(low, high);
        if total(&counts_at(middle.exp())) > target as f64 {
            low = middle
        } else {
            high = middle
        }
    }

    // A curve has only some counts, so what is left is shared out evenly.
    let mut counts = counts_at(f64::exp(high));
    for _ in 0..FITTINGS {
        let factor = target as f64 / total(&counts);
        for (count, mesh) in counts.iter_mut().zip(meshes) {
            *count = (*count * factor).min(mesh.triangles() as f64);
        }
    }
    Ok(counts
        .into_iter()
        .map(|count| count.round() as usize)
        .collect())
}
