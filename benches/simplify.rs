//! The error of `meshlens simplify` beside that of meshoptimizer's sloppy simplifier, at the count that the latter
//! reaches: `cargo bench --bench simplify [-- FILE...]`
//!
//! The error is the distance from samples of each surface to the other, in thousandths of the model's diagonal.

mod common;

use std::collections::HashMap;
use std::path::Path;

use glam::{DMat4, DVec3, IVec3, Vec3};

const SAMPLES: usize = 50_000;

type Triangle = [Vec3; 3];

fn load(path: &Path) -> (Vec<Vec3>, Vec<u32>) {
    let mut options = meshlens::LoadOptions::default();
    options.buffers = meshlens::Buffers::Indexed;
    let model = meshlens::Model::load_with(path, &options).unwrap();
    let (shapes, mut positions, mut indices) =
        (model.shapes().collect::<Vec<_>>(), Vec::new(), Vec::new());
    for instance in model.instances() {
        let (shape, matrix, first) = (
            shapes[instance.shape],
            DMat4::from_cols_array(&instance.matrix),
            positions.len(),
        );
        indices.extend(
            shape
                .triangle_ranges()
                .flat_map(|range| &shape.indices().unwrap()[range])
                .map(|n| n + first as u32),
        );
        positions.extend(shape.positions().iter().map(|&p| {
            matrix
                .transform_point3(DVec3::from(Vec3::from(p)))
                .as_vec3()
        }));
    }
    (positions, indices)
}

fn triangles(positions: &[Vec3], indices: &[u32]) -> Vec<Triangle> {
    indices
        .as_chunks()
        .0
        .iter()
        .map(|corners: &[u32; 3]| corners.map(|vertex| positions[vertex as usize]))
        .collect()
}

fn area(&[a, b, c]: &Triangle) -> f64 {
    f64::from((b - a).cross(c - a).length()) / 2.0
}

/// Points spread evenly by area.
fn samples(surface: &[Triangle]) -> Vec<Vec3> {
    let (share, mut so_far, mut points) = (
        surface.iter().map(area).sum::<f64>() / SAMPLES as f64,
        0.0,
        Vec::new(),
    );
    for triangle @ &[a, b, c] in surface {
        so_far += area(triangle);
        while (points.len() as f64 + 0.5) * share < so_far {
            let [u, v] = [0.754_877_666, 0.569_840_291]
                .map(|step| (points.len() as f64 * step).fract() as f32);
            points.push(a.lerp(b.lerp(c, v), u.sqrt()));
        }
    }
    points
}

fn distance(point: Vec3, &[a, b, c]: &Triangle) -> f32 {
    let (normal, edges) = (
        (b - a).cross(c - a).normalize_or_zero(),
        [(a, b), (b, c), (c, a)],
    );
    if edges
        .iter()
        .all(|&(from, to)| (to - from).cross(point - from).dot(normal) > 0.0)
    {
        return (point - a).dot(normal).abs();
    }
    let to_edge = |&(from, to): &(Vec3, Vec3)| {
        let share =
            (point - from).dot(to - from) / from.distance_squared(to).max(f32::MIN_POSITIVE);
        point.distance(from.lerp(to, share.clamp(0.0, 1.0)))
    };
    edges.iter().map(to_edge).fold(f32::INFINITY, f32::min)
}

fn distances(points: &[Vec3], surface: &[Triangle], diagonal: f32) -> Vec<f32> {
    let cell_size = diagonal / 150.0;
    let cell = |point: Vec3| (point / cell_size).floor().as_ivec3();
    let block = |low: IVec3, high: IVec3| {
        (low.x..=high.x).flat_map(move |x| {
            (low.y..=high.y).flat_map(move |y| (low.z..=high.z).map(move |z| [x, y, z]))
        })
    };
    let mut cells: HashMap<[i32; 3], Vec<&Triangle>> = HashMap::new();
    for triangle @ &[a, b, c] in surface {
        block(cell(a.min(b).min(c)), cell(a.max(b).max(c)))
            .for_each(|key| cells.entry(key).or_default().push(triangle));
    }
    let nearest_within = |point: Vec3, reach: f32| {
        let near = block(cell(point - reach), cell(point + reach))
            .filter_map(|key| cells.get(&key))
            .flatten();
        near.map(|triangle| distance(point, triangle))
            .reduce(f32::min)
            .filter(|&nearest| nearest <= reach)
    };
    let nearest = |&point: &Vec3| {
        (-3..9).find_map(|power| nearest_within(point, cell_size * 2_f32.powi(power)))
    };
    points
        .iter()
        .map(|point| nearest(point).unwrap() / diagonal * 1000.0)
        .collect()
}

/// The root mean square and the largest of the distances, taken both ways.
fn error(original: &[Triangle], simplified: &[Triangle]) -> (f32, f32) {
    let corners = original.as_flattened().iter().copied();
    let diagonal = corners
        .clone()
        .fold(Vec3::MIN, Vec3::max)
        .distance(corners.fold(Vec3::MAX, Vec3::min));
    let all = [
        distances(&samples(original), simplified, diagonal),
        distances(&samples(simplified), original, diagonal),
    ];
    let all = all.concat();
    (
        (all.iter().map(|one| one * one).sum::<f32>() / all.len() as f32).sqrt(),
        all.into_iter().fold(0.0, f32::max),
    )
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("simplified.obj");
    for file in common::models(folder.path(), &[("ring.obj", false)]) {
        let (positions, indices) = load(&file);
        let (original, bytes) = (
            triangles(&positions, &indices),
            bytemuck::cast_slice(&positions),
        );
        for divisor in [10, 100] {
            let vertices = meshopt::VertexDataAdapter::new(bytes, 12, 0).unwrap();
            let sloppy = meshopt::simplify_sloppy(
                &indices,
                &vertices,
                original.len() / divisor * 3,
                1.0,
                None,
            );
            let theirs = triangles(&positions, &sloppy);
            let arguments = [
                "--triangles",
                &theirs.len().to_string(),
                "-o",
                output.to_str().unwrap(),
            ];
            common::run_meshlens("simplify", &file, &arguments);
            let ours = load(&output);
            for (who, result) in [
                ("meshoptimizer", theirs),
                ("meshlens", triangles(&ours.0, &ours.1)),
            ] {
                let ((mean, largest), name) = (
                    error(&original, &result),
                    file.file_name().unwrap().display(),
                );
                println!(
                    "{name}: {who:13} {:7} triangles, error {mean:.4} RMS, {largest:.3} at most",
                    result.len()
                );
            }
        }
    }
}
