//! Fewer triangles by edge collapses, which keep a scene's parts, materials, attributes and rigs.
//!
//! meshoptimizer does the collapsing. Here its input is prepared, and the triangles are shared out among the shapes so
//! that all end with about the same error.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use meshopt::{SimplifyOptions, SimplifyVertex, VertexDataAdapter};
use rayon::prelude::*;

use crate::build::weld;
use crate::diagnostic::{Result, fail};
use crate::job::Job;
use crate::scene::geometry::push_part;
use crate::scene::{Geometry, Pose, Scene, Shape, Topology};

// How much a change of each attribute counts in the error, beside a change of place.
const NORMAL_WEIGHT: f32 = 0.5;
const TEXCOORD_WEIGHT: f32 = 2.0;
const COLOR_WEIGHT: f32 = 1.0;

/// The error of a shape is measured at counts that fall by this factor.
const CURVE_STEP: f64 = 0.6;

/// A result with this many times the triangles that were asked for has stalled.
const STALLED: f64 = 1.05;

/// The same scene with about `target` triangles over all its instances.
pub fn collapse(scene: &Scene, target: u64, job: &Job) -> Result<Scene> {
    let weights = ShapeWeights::of(scene);
    let total: u64 = scene
        .shapes
        .iter()
        .zip(&weights)
        .map(|(shape, weight)| shape.count(Topology::Triangles) * weight.copies)
        .sum();
    if total == 0 {
        fail!(Empty, "there are no triangles to simplify");
    }
    job.expect(3 * scene.shapes.len() as u64);

    let prepare = |(shape, weight): (&Shape, &ShapeWeights)| {
        job.advance(1)
            .map(|()| Collapsible::new(shape, weight.shares_border))
    };
    let meshes: Vec<Collapsible> = scene
        .shapes
        .par_iter()
        .zip(&weights)
        .map(prepare)
        .collect::<Result<_>>()?;

    let counts = match (&meshes[..], &weights[..]) {
        _ if target >= total => meshes.iter().map(|mesh| mesh.indices.len() / 3).collect(),
        ([_], [weight]) => vec![target.div_ceil(weight.copies) as usize],
        _ => share_out(&meshes, &weights, target, job)?,
    };

    let finish = |((shape, mesh), count): ((&Shape, &Collapsible), usize)| {
        job.advance(1)?;
        let (indices, _) = mesh.collapsed(&mesh.indices, count);
        Ok(mesh.to_shape(shape, indices))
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
struct ShapeWeights {
    copies: u64,
    /// The largest factor by which an instance scales it.
    scale: f64,
    /// Whether it is one of several that make one surface, so that its border must stay.
    shares_border: bool,
}

impl ShapeWeights {
    fn of(scene: &Scene) -> Vec<Self> {
        let pose = Pose::new(scene, None);
        let mut weights = vec![Self::default(); scene.shapes.len()];

        for (id, instance) in scene.instance_ids().zip(&scene.instances) {
            let stored_radius = scene.shape_of(id).bounds.radius().max(f64::MIN_POSITIVE);
            let weight = &mut weights[instance.shape.index()];
            weight.copies += 1;
            weight.scale = weight
                .scale
                .max(pose.placed(scene, id).world_bounds().radius() / stored_radius);
        }

        let mut sizes: HashMap<u32, usize> = HashMap::default();
        for surface in scene.shapes.iter().filter_map(|shape| shape.surface) {
            *sizes.entry(surface).or_default() += 1;
        }
        for (weight, shape) in weights.iter_mut().zip(&scene.shapes) {
            weight.shares_border = shape.surface.is_some_and(|surface| sizes[&surface] > 1);
        }
        weights
    }
}

/// A shape's error in the world at falling counts of triangles.
struct ErrorCurve(Vec<(f64, f64)>);

impl ErrorCurve {
    fn measure(mesh: &Collapsible, scale: f64) -> Self {
        let mut indices = mesh.indices.clone();
        let mut error = 0.0;
        let mut points = vec![((indices.len() / 3) as f64, error)];

        while indices.len() > 3 {
            let (fewer, step_error) =
                mesh.collapsed(&indices, ((indices.len() / 3) as f64 * CURVE_STEP) as usize);
            if fewer.is_empty() || fewer.len() == indices.len() {
                break;
            }

            indices = fewer;
            error = f64::max(error, f64::from(step_error) * scale);
            points.push(((indices.len() / 3) as f64, error));
        }
        Self(points)
    }

    fn count_at(&self, error: f64) -> f64 {
        let within = self.0.partition_point(|&(_, own)| own <= error).max(1);
        let (count, low) = self.0[within - 1];

        match self.0.get(within) {
            Some(&(fewer, high)) => count + (fewer - count) * (error - low) / (high - low),
            None => count,
        }
    }
}

/// The triangles of each shape at the one error that gives `target` in all.
fn share_out(
    meshes: &[Collapsible],
    weights: &[ShapeWeights],
    target: u64,
    job: &Job,
) -> Result<Vec<usize>> {
    const BISECTIONS: u32 = 60;

    let measure = |(mesh, weight): (&Collapsible, &ShapeWeights)| {
        job.advance(1)
            .map(|()| ErrorCurve::measure(mesh, weight.scale))
    };
    let curves: Vec<ErrorCurve> = meshes
        .par_iter()
        .zip(weights)
        .map(measure)
        .collect::<Result<_>>()?;
    let total_at = |error: f64| -> f64 {
        curves
            .iter()
            .zip(weights)
            .map(|(curve, weight)| curve.count_at(error) * weight.copies as f64)
            .sum()
    };

    let mut low = 0.0;
    let mut high = curves
        .iter()
        .filter_map(|curve| curve.0.last())
        .fold(0.0, |most, &(_, error)| error.max(most));
    for _ in 0..BISECTIONS {
        let middle = f64::midpoint(low, high);
        if total_at(middle) > target as f64 {
            low = middle
        } else {
            high = middle
        }
    }

    // Flat faces go at no error at all, which may leave fewer than were asked for.
    let spare = (target as f64 / total_at(high)).max(1.0);
    Ok(curves
        .iter()
        .map(|curve| (curve.count_at(high) * spare).round() as usize)
        .collect())
}

/// A shape's triangles as meshoptimizer takes them. A vertex belongs to one material slot.
struct Collapsible {
    geometry: Geometry,
    slots: Vec<u32>,
    indices: Vec<u32>,
    /// For each vertex, the first at its position.
    places: Vec<u32>,
    attributes: Vec<f32>,
    attribute_weights: Vec<f32>,
    options: SimplifyOptions,
}

impl Collapsible {
    fn new(shape: &Shape, locks_border: bool) -> Self {
        let mut welded = shape.geometry.clone();
        weld::weld(&mut welded);

        let mut copies: HashMap<(u32, u32), u32> = HashMap::default();
        let mut originals = Vec::new();
        let mut slots = Vec::new();
        let mut indices = Vec::new();

        for part in shape.parts_of(Topology::Triangles) {
            for vertex in part
                .corners
                .clone()
                .map(|corner| welded.vertex(corner) as u32)
            {
                indices.push(*copies.entry((vertex, part.slot)).or_insert_with(|| {
                    originals.push(vertex);
                    slots.push(part.slot);
                    slots.len() as u32 - 1
                }));
            }
        }

        let geometry = welded.gather(&originals);
        let (attributes, attribute_weights) = weighted_attributes(&geometry);

        let mut options = SimplifyOptions::ErrorAbsolute | SimplifyOptions::Permissive;
        options.set(SimplifyOptions::LockBorder, locks_border);
        // Evener triangles bend better.
        options.set(
            SimplifyOptions::RegularizeLight,
            !geometry.points.is_empty(),
        );

        Self {
            places: weld::first_at_same_position(&geometry.positions, &[]),
            geometry,
            slots,
            indices,
            attributes,
            attribute_weights,
            options,
        }
    }

    /// Marks the vertices that differ from another at their place, so that the seam between them stays.
    fn protecting(&self, differ: impl Fn(usize, usize) -> bool) -> Vec<SimplifyVertex> {
        let flag = |(vertex, &place): (usize, &u32)| {
            if differ(vertex, place as usize) {
                SimplifyVertex::Protect
            } else {
                SimplifyVertex::None
            }
        };
        self.places.iter().enumerate().map(flag).collect()
    }

    /// Returns the error too. Texture seams are given up only if the count cannot be reached with them.
    fn collapsed(&self, indices: &[u32], triangles: usize) -> (Vec<u32>, f32) {
        if indices.len() <= 3 * triangles {
            return (indices.to_vec(), 0.0);
        }

        let texcoords = &self.geometry.texcoords;
        let parts_materials = |a: usize, b: usize| self.slots[a] != self.slots[b];
        let (fewer, error) = self.run(
            indices,
            triangles,
            &self.protecting(|a, b| parts_materials(a, b) || texcoords.get(a) != texcoords.get(b)),
        );

        if fewer.len() as f64 <= STALLED * 3.0 * triangles as f64 || texcoords.is_empty() {
            return (fewer, error);
        }
        self.run(indices, triangles, &self.protecting(parts_materials))
    }

    fn run(&self, indices: &[u32], triangles: usize, flags: &[SimplifyVertex]) -> (Vec<u32>, f32) {
        let positions = bytemuck::cast_slice(&self.geometry.positions);
        let Ok(vertices) = VertexDataAdapter::new(positions, size_of::<[f32; 3]>(), 0) else {
            return (indices.to_vec(), 0.0);
        };

        let mut error = 0.0;
        let fewer = meshopt::simplify_with_attributes_and_locks(
            indices,
            &vertices,
            &self.attributes,
            &self.attribute_weights,
            size_of_val(&self.attribute_weights[..]),
            flags,
            3 * triangles.max(1),
            f32::MAX,
            self.options,
            Some(&mut error),
        );
        (fewer, error)
    }

    /// A collapse can leave two triangles back to back, which stick out of a closed surface as a fin.
    fn without_fins(&self, indices: Vec<u32>) -> Vec<[u32; 3]> {
        let (triangles, _) = indices.as_chunks::<3>();

        // A file's own two-sided walls are pairs too, so fins are looked for only where it has none.
        let fins = self.back_to_back(triangles);
        if fins.is_empty() || !self.back_to_back(self.indices.as_chunks().0).is_empty() {
            return triangles.to_vec();
        }

        let kept: Vec<[u32; 3]> = triangles
            .iter()
            .enumerate()
            .filter(|(number, _)| !fins.contains(number))
            .map(|(_, triangle)| *triangle)
            .collect();
        if kept.is_empty() {
            triangles.to_vec()
        } else {
            kept
        }
    }

    /// The numbers of the triangles that pair up with one on the same three places.
    fn back_to_back(&self, triangles: &[[u32; 3]]) -> foldhash::HashSet<usize> {
        let mut waiting = HashMap::default();
        let mut paired = foldhash::HashSet::default();

        for (number, triangle) in triangles.iter().enumerate() {
            let mut places = triangle.map(|vertex| self.places[vertex as usize]);
            places.sort_unstable();

            match waiting.entry(places) {
                Entry::Vacant(vacant) => _ = vacant.insert(number),
                Entry::Occupied(other) => paired.extend([number, other.remove()]),
            }
        }
        paired
    }

    /// The original with these triangles. Its lines and points stay as they are.
    fn to_shape(&self, original: &Shape, indices: Vec<u32>) -> Shape {
        let slot_of = |triangle: &[u32; 3]| self.slots[triangle[0] as usize];
        let mut triangles = self.without_fins(indices);
        triangles.sort_by_key(slot_of);

        let mut geometry = self.geometry.gather(triangles.as_flattened());
        let mut parts = Vec::new();
        for (number, triangle) in triangles.iter().enumerate() {
            push_part(
                &mut parts,
                Topology::Triangles,
                slot_of(triangle),
                3 * number..3 * number + 3,
            );
        }

        for part in original
            .parts
            .iter()
            .filter(|part| part.topology != Topology::Triangles)
        {
            let vertices: Vec<u32> = part
                .corners
                .clone()
                .map(|corner| original.geometry.vertex(corner) as u32)
                .collect();
            let thin = original.geometry.gather(&vertices);
            let first = geometry.positions.len();

            for (column, (_, source)) in geometry.columns_mut().zip(thin.columns()) {
                column.extend_from(source, 0..vertices.len());
            }
            push_part(
                &mut parts,
                part.topology,
                part.slot,
                first..first + vertices.len(),
            );
        }

        weld::weld(&mut geometry);
        let mut shape = Shape::new(original.name.clone(), original.origin, geometry, parts);
        shape.surface = original.surface;
        shape
    }
}

/// Each vertex's normal, texcoord and colour in a row, and the weight of each of those numbers.
fn weighted_attributes(geometry: &Geometry) -> (Vec<f32>, Vec<f32>) {
    let kinds = [
        (geometry.normals.is_empty(), &[NORMAL_WEIGHT; 3][..]),
        (geometry.texcoords.is_empty(), &[TEXCOORD_WEIGHT; 2]),
        (geometry.colors.is_empty(), &[COLOR_WEIGHT; 3]),
    ];
    let weights = kinds
        .into_iter()
        .filter(|(is_absent, _)| !is_absent)
        .flat_map(|(_, weights)| weights)
        .copied()
        .collect();

    let mut attributes = Vec::new();
    for vertex in 0..geometry.positions.len() {
        attributes.extend(geometry.normals.get(vertex).into_iter().flatten());
        attributes.extend(geometry.texcoords.get(vertex).into_iter().flatten());
        attributes.extend(
            geometry
                .colors
                .get(vertex)
                .into_iter()
                .flat_map(|color| &color[..3])
                .map(|&byte| f32::from(byte) / 255.0),
        );
    }
    (attributes, weights)
}
