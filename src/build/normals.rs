//! Normals: checking those of a file, and making smooth ones.

use glam::{Vec3, Vec3A};

use super::weld::first_at_same_position;
use crate::math::{area_normal, widen};
use crate::scene::geometry::triangle_points;
use crate::scene::{Geometry, Part, Shape, Topology};

/// Stands for the normal of the face.
pub const NONE: [f32; 3] = [0.0; 3];

/// The normal at unit length, or [`NONE`] if it has no length or is not finite.
#[inline]
pub fn checked(normal: [f32; 3]) -> [f32; 3] {
    // Rounded in the file but near enough: left as written.
    if (Vec3::from(normal).length_squared() - 1.0).abs() < 0.01 {
        normal
    } else {
        widen(normal).normalize_or_zero().as_vec3().into()
    }
}

/// Each triangle's unit normal, and its angle at each corner.
fn normal_and_angles(positions: &[[f32; 3]], vertices: [usize; 3]) -> (Vec3A, [f32; 3]) {
    let [a, b, c] = triangle_points(positions, vertices);
    let normal = area_normal([a, b, c]);
    let length = normal.length();
    let angles = [(b - a).dot(c - a), (c - b).dot(a - b), (a - c).dot(b - c)]
        .map(|cosine| length.atan2(cosine) as f32);
    (normal.normalize_or_zero().as_vec3a(), angles)
}

/// The normal, weighted by angle, of the triangles around each owner. `owners` has one entry a vertex.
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
    sums.iter_mut()
        .for_each(|sum| *sum = sum.normalize_or_zero());
    sums
}

/// Gives each vertex of a smoothing group the normal of that group's faces at its position.
pub fn smooth_groups(geometry: &mut Geometry, parts: &[Part], groups: &[u32]) {
    let owners = first_at_same_position(&geometry.positions, groups);
    let corners = parts
        .iter()
        .filter(|part| part.topology == Topology::Triangles)
        .flat_map(Part::starts);
    let smooth = around_owners(
        &geometry.positions,
        corners.map(|corner| geometry.triangle(corner)),
        &owners,
        owners.len(),
    );
    geometry.normals.resize(owners.len(), NONE);
    for ((normal, owner), _) in geometry
        .normals
        .iter_mut()
        .zip(owners)
        .zip(groups)
        .filter(|(_, group)| **group != 0)
    {
        *normal = smooth[owner as usize].into();
    }
}

/// A normal for each corner, smooth across edges that bend by less than `degrees`.
pub fn by_crease_angle(shape: &Shape, degrees: f32) -> Vec<[f32; 3]> {
    // Around a cone's tip only this many faces to each side are compared, or the cost would be quadratic.
    const REACH: usize = 64;
    let geometry = &shape.geometry;
    let owners = first_at_same_position(&geometry.positions, &[]);
    let mut corners: Vec<(u32, u32, Vec3, f32)> = Vec::new();
    for start in shape.triangle_starts() {
        let vertices = geometry.triangle(start);
        let (normal, angles) = normal_and_angles(&geometry.positions, vertices);
        corners.extend((0..3).map(|n| {
            (
                owners[vertices[n]],
                (start + n) as u32,
                normal.into(),
                angles[n],
            )
        }));
    }
    rayon::slice::ParallelSliceMut::par_sort_unstable_by_key(&mut corners[..], |corner| {
        (corner.0, corner.1)
    });
    let (mut normals, least_cosine) = (
        vec![NONE; geometry.corner_count()],
        degrees.to_radians().cos() - 1e-6,
    );
    for around in corners.chunk_by(|a, b| a.0 == b.0) {
        for (n, &(_, corner, normal, _)) in around.iter().enumerate() {
            let near = &around[n.saturating_sub(REACH)..around.len().min(n + REACH)];
            let sum: Vec3 = near
                .iter()
                .filter(|other| other.2.dot(normal) >= least_cosine)
                .map(|other| other.2 * other.3)
                .sum();
            normals[corner as usize] = sum.normalize_or_zero().into();
        }
    }
    normals
}
