//! Normals: checking those of a file, and making smooth ones.

use glam::{Vec3, Vec3A};
use rayon::slice::ParallelSliceMut;

use super::weld::first_at_same_position;
use crate::math::{area_normal, widen};
use crate::scene::geometry::triangle_points;
use crate::scene::{Geometry, Part, Shape, Topology};

/// Stands for the normal of the face.
pub const NONE: [f32; 3] = [0.0; 3];

/// A normal whose squared length is this close to 1 was only rounded in its file, and is left as written.
const UNIT_TOLERANCE: f32 = 0.01;

/// The normal at unit length, or [`NONE`] if it has no length or is not finite.
#[inline]
pub fn checked(normal: [f32; 3]) -> [f32; 3] {
    if (Vec3::from(normal).length_squared() - 1.0).abs() < UNIT_TOLERANCE {
        normal
    } else {
        widen(normal).normalize_or_zero().as_vec3().into()
    }
}

/// A triangle's unit normal, and its angle at each corner.
fn normal_and_angles(positions: &[[f32; 3]], vertices: [usize; 3]) -> (Vec3A, [f32; 3]) {
    let [a, b, c] = triangle_points(positions, vertices);
    let normal = area_normal([a, b, c]);

    // The cross product at every corner has the same length, so only the dot products differ.
    let cross_length = normal.length();
    let dots = [(b - a).dot(c - a), (c - b).dot(a - b), (a - c).dot(b - c)];
    let angles = dots.map(|dot| cross_length.atan2(dot) as f32);
    (normal.normalize_or_zero().as_vec3a(), angles)
}

/// The angle-weighted normal of the triangles around each owner.
///
/// `owners` holds a number for each vertex, and vertices with the same number share a normal.
pub fn around_owners(
    positions: &[[f32; 3]],
    triangles: impl Iterator<Item = [usize; 3]>,
    owners: &[u32],
    owner_count: usize,
) -> Vec<Vec3> {
    let mut sums = vec![Vec3::ZERO; owner_count];
    for vertices in triangles {
        let (normal, angles) = normal_and_angles(positions, vertices);
        for (vertex, angle) in vertices.into_iter().zip(angles) {
            sums[owners[vertex] as usize] += Vec3::from(normal * angle);
        }
    }

    for sum in &mut sums {
        *sum = sum.normalize_or_zero();
    }
    sums
}

/// Gives each vertex of a smoothing group the normal of that group's faces at its position. Group 0 is not smoothed.
pub fn smooth_groups(geometry: &mut Geometry, parts: &[Part], groups: &[u32]) {
    let owners = first_at_same_position(&geometry.positions, groups);
    let triangles = parts
        .iter()
        .filter(|part| part.topology == Topology::Triangles)
        .flat_map(Part::starts)
        .map(|corner| geometry.triangle(corner));
    let smooth = around_owners(&geometry.positions, triangles, &owners, owners.len());

    geometry.normals.resize(owners.len(), NONE);
    for ((normal, owner), &group) in geometry.normals.iter_mut().zip(owners).zip(groups) {
        if group != 0 {
            *normal = smooth[owner as usize].into();
        }
    }
}

/// A triangle's corner, with what it adds to the normals at its position.
struct WeightedCorner {
    /// The first vertex at the same position.
    owner: u32,
    corner: u32,
    face_normal: Vec3,
    angle: f32,
}

/// A normal for each corner, smooth across edges that bend by less than `degrees`.
pub fn by_crease_angle(shape: &Shape, degrees: f32) -> Vec<[f32; 3]> {
    // Around a cone's tip only this many faces to each side are compared, or the cost would be quadratic.
    const REACH: usize = 64;
    // Rounding must not decide an edge that bends by just the angle given.
    const COSINE_TOLERANCE: f32 = 1e-6;

    let corners = corners_by_position(shape);
    let least_cosine = degrees.to_radians().cos() - COSINE_TOLERANCE;

    let mut normals = vec![NONE; shape.geometry.corner_count()];
    for around in corners.chunk_by(|a, b| a.owner == b.owner) {
        for (n, own) in around.iter().enumerate() {
            let near = &around[n.saturating_sub(REACH)..around.len().min(n + REACH)];
            let sum: Vec3 = near
                .iter()
                .filter(|other| other.face_normal.dot(own.face_normal) >= least_cosine)
                .map(|other| other.face_normal * other.angle)
                .sum();
            normals[own.corner as usize] = sum.normalize_or_zero().into();
        }
    }
    normals
}

/// The corners of a shape's triangles, sorted so that those at one position come together.
fn corners_by_position(shape: &Shape) -> Vec<WeightedCorner> {
    let geometry = &shape.geometry;
    let owners = first_at_same_position(&geometry.positions, &[]);

    let mut corners = Vec::new();
    for start in shape.triangle_starts() {
        let vertices = geometry.triangle(start);
        let (normal, angles) = normal_and_angles(&geometry.positions, vertices);
        corners.extend((0..3).map(|n| WeightedCorner {
            owner: owners[vertices[n]],
            corner: (start + n) as u32,
            face_normal: normal.into(),
            angle: angles[n],
        }));
    }

    corners.par_sort_unstable_by_key(|entry| (entry.owner, entry.corner));
    corners
}
