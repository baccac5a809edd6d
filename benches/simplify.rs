//! The error of `meshlens simplify` beside that of meshoptimizer's sloppy simplifier, at the count that the latter
//! reaches: `cargo bench --bench simplify [-- FILE...]`
//!
//! The error is the distance from samples of each surface to the other, in thousandths of the model's diagonal.

mod common;

use std::collections::HashMap;
use std::path::Path;

use glam::{DMat4, DVec3, IVec3, Vec3};

use common::Attributes;

const SAMPLES: usize = 50_000;
/// The steps of the R2 sequence, which covers the unit square evenly.
const R2_STEPS: [f64; 2] = [0.754_877_666, 0.569_840_291];
/// The resolution of the grid that finds the triangles near a point.
const CELLS_PER_DIAGONAL: f32 = 150.0;

type Triangle = [Vec3; 3];

/// All the triangles of a model, in world space.
struct Mesh {
    positions: Vec<Vec3>,
    indices: Vec<u32>,
}

/// Statistics of the distances between two surfaces, in thousandths of the diagonal.
struct SurfaceError {
    rms: f32,
    largest: f32,
}

fn load(path: &Path) -> Mesh {
    let mut options = meshlens::LoadOptions::default();
    options.buffers = meshlens::Buffers::Indexed;
    let model = meshlens::Model::load_with(path, &options).unwrap();
    let shapes: Vec<_> = model.shapes().collect();

    let mut positions = Vec::new();
    let mut indices = Vec::new();
    for instance in model.instances() {
        let shape = shapes[instance.shape];

        let first_vertex = positions.len() as u32;
        for range in shape.triangle_ranges() {
            let corners = &shape.indices().unwrap()[range];
            indices.extend(corners.iter().map(|vertex| first_vertex + vertex));
        }

        let world_from_shape = DMat4::from_cols_array(&instance.matrix);
        for &position in shape.positions() {
            let position = DVec3::from(Vec3::from(position));
            positions.push(world_from_shape.transform_point3(position).as_vec3());
        }
    }
    Mesh { positions, indices }
}

fn triangles(positions: &[Vec3], indices: &[u32]) -> Vec<Triangle> {
    let (triples, _) = indices.as_chunks::<3>();
    triples
        .iter()
        .map(|corners| corners.map(|vertex| positions[vertex as usize]))
        .collect()
}

fn area(&[a, b, c]: &Triangle) -> f64 {
    f64::from((b - a).cross(c - a).length()) / 2.0
}

/// Points spread evenly by area.
fn samples(surface: &[Triangle]) -> Vec<Vec3> {
    let area_per_sample = surface.iter().map(area).sum::<f64>() / SAMPLES as f64;

    let mut area_so_far = 0.0;
    let mut points = Vec::new();
    for triangle @ &[a, b, c] in surface {
        area_so_far += area(triangle);
        while (points.len() as f64 + 0.5) * area_per_sample < area_so_far {
            let [u, v] = R2_STEPS.map(|step| (points.len() as f64 * step).fract() as f32);
            points.push(a.lerp(b.lerp(c, v), u.sqrt()));
        }
    }
    points
}

fn distance(point: Vec3, &[a, b, c]: &Triangle) -> f32 {
    let normal = (b - a).cross(c - a).normalize_or_zero();
    let edges = [(a, b), (b, c), (c, a)];

    let is_over_face = edges
        .iter()
        .all(|&(from, to)| (to - from).cross(point - from).dot(normal) > 0.0);
    if is_over_face {
        return (point - a).dot(normal).abs();
    }

    let to_edge = |&(from, to): &(Vec3, Vec3)| {
        let share =
            (point - from).dot(to - from) / from.distance_squared(to).max(f32::MIN_POSITIVE);
        point.distance(from.lerp(to, share.clamp(0.0, 1.0)))
    };
    edges.iter().map(to_edge).fold(f32::INFINITY, f32::min)
}

/// The grid cells from `low` to `high`, both included.
fn cells_between(low: IVec3, high: IVec3) -> impl Iterator<Item = [i32; 3]> {
    (low.x..=high.x).flat_map(move |x| {
        (low.y..=high.y).flat_map(move |y| (low.z..=high.z).map(move |z| [x, y, z]))
    })
}

/// The distance from each point to the surface, in thousandths of the diagonal.
fn distances(points: &[Vec3], surface: &[Triangle], diagonal: f32) -> Vec<f32> {
    let cell_size = diagonal / CELLS_PER_DIAGONAL;
    let cell_of = |point: Vec3| (point / cell_size).floor().as_ivec3();

    // Each triangle is listed in every cell that its box touches.
    let mut grid: HashMap<[i32; 3], Vec<&Triangle>> = HashMap::new();
    for triangle @ &[a, b, c] in surface {
        let low = cell_of(a.min(b).min(c));
        let high = cell_of(a.max(b).max(c));
        for cell in cells_between(low, high) {
            grid.entry(cell).or_default().push(triangle);
        }
    }

    let nearest_within = |point: Vec3, reach: f32| {
        cells_between(cell_of(point - reach), cell_of(point + reach))
            .filter_map(|cell| grid.get(&cell))
            .flatten()
            .map(|triangle| distance(point, triangle))
            .reduce(f32::min)
            .filter(|&nearest| nearest <= reach)
    };

    // The search doubles its reach, from an eighth of a cell to more than the diagonal.
    let nearest = |point: Vec3| {
        (-3..9).find_map(|power| nearest_within(point, cell_size * 2_f32.powi(power)))
    };
    points
        .iter()
        .map(|&point| nearest(point).unwrap() / diagonal * 1000.0)
        .collect()
}

/// Measures the distances both ways.
fn error(original: &[Triangle], simplified: &[Triangle]) -> SurfaceError {
    let corners = original.as_flattened();
    let min = corners.iter().copied().fold(Vec3::MAX, Vec3::min);
    let max = corners.iter().copied().fold(Vec3::MIN, Vec3::max);
    let diagonal = max.distance(min);

    let mut all = distances(&samples(original), simplified, diagonal);
    all.extend(distances(&samples(simplified), original, diagonal));

    let sum_of_squares: f32 = all.iter().map(|distance| distance * distance).sum();
    SurfaceError {
        rms: (sum_of_squares / all.len() as f32).sqrt(),
        largest: all.into_iter().fold(0.0, f32::max),
    }
}

fn simplify_with_meshoptimizer(mesh: &Mesh, target_triangles: usize) -> Vec<Triangle> {
    /// Large enough that only the count stops the simplifier.
    const MAX_ERROR: f32 = 1.0;

    let bytes = bytemuck::cast_slice(&mesh.positions);
    let vertices = meshopt::VertexDataAdapter::new(bytes, size_of::<Vec3>(), 0).unwrap();
    let target_indices = target_triangles * 3;
    let indices =
        meshopt::simplify_sloppy(&mesh.indices, &vertices, target_indices, MAX_ERROR, None);
    triangles(&mesh.positions, &indices)
}

fn simplify_with_meshlens(file: &Path, target_triangles: usize, output: &Path) -> Vec<Triangle> {
    let count = target_triangles.to_string();
    let arguments = ["--triangles", &count, "-o", output.to_str().unwrap()];
    common::run_meshlens("simplify", file, &arguments);

    let mesh = load(output);
    triangles(&mesh.positions, &mesh.indices)
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("simplified.obj");

    for file in common::models(folder.path(), &[("ring.obj", Attributes::Positions)]) {
        let name = file.file_name().unwrap().display();
        let mesh = load(&file);
        let original = triangles(&mesh.positions, &mesh.indices);

        for divisor in [10, 100] {
            let theirs = simplify_with_meshoptimizer(&mesh, original.len() / divisor);
            let ours = simplify_with_meshlens(&file, theirs.len(), &output);

            for (who, result) in [("meshoptimizer", theirs), ("meshlens", ours)] {
                let SurfaceError { rms, largest } = error(&original, &result);
                println!(
                    "{name}: {who:13} {:7} triangles, error {rms:.4} RMS, {largest:.3} at most",
                    result.len()
                );
            }
        }
    }
}
