//! Moves the vertices of a simplified surface, and turns their normals, to where the gauge finds least distortion.
//!
//! A collapse sees only the planes around one edge, and so cuts off corners and shrinks what is round. This follows the
//! geometry step of Hoppe and others, "Mesh Optimization" (1993).

use glam::{DMat3, DVec3};

use super::distortion::Pull;
use crate::build::normals;
use crate::math::{Bounds, narrow, widen};
use crate::scene::Geometry;

/// How often the vertices give way to one set of pulls.
const SWEEPS: usize = 8;

/// A vertex resists sliding along the surface with this share of the force on it.
const FRICTION: f64 = 0.02;

/// A triangle that lies in a plane of the original resists leaving it this many times as much, so a flat face stays flat.
const EXACT_STIFFNESS: f64 = 1e9;

/// A smaller turn of a normal counts as this much, so that an exact one does not outweigh all others.
const LEAST_TURN: f64 = 0.01;

/// `places` has for each vertex the first at its position. Those at one place move together, so nothing tears.
/// None leaves `bounds`.
pub fn move_vertices(geometry: &mut Geometry, places: &[u32], pulls: &[Pull], bounds: &Bounds) {
    let mut stiffnesses = vec![DMat3::ZERO; places.len()];
    for pull in pulls {
        let along = pull.direction;
        let projection = DMat3::from_cols(along * along.x, along * along.y, along * along.z);
        let firmness = if pull.is_exact { EXACT_STIFFNESS } else { 1.0 };
        let stiffness = (projection * firmness + DMat3::IDENTITY * FRICTION) * pull.strength;

        for (vertex, weight) in pull.corners() {
            stiffnesses[places[vertex] as usize] += stiffness * weight;
        }
    }

    for _ in 0..SWEEPS {
        let mut forces = vec![DVec3::ZERO; places.len()];
        for pull in pulls {
            let gap = pull.point - pull.blend(&geometry.positions);
            let force = pull.direction * pull.direction.dot(gap) * pull.strength;

            for (vertex, weight) in pull.corners() {
                forces[places[vertex] as usize] += force * weight;
            }
        }

        for (position, &place) in geometry.positions.iter_mut().zip(places) {
            let step = solve(stiffnesses[place as usize], forces[place as usize]);
            // A vertex that nothing pulls has no stiffness to divide by.
            if step.is_finite() {
                *position = narrow((widen(*position) + step).max(bounds.min).min(bounds.max));
            }
        }
    }
}

/// Gaussian elimination for a symmetric, positive matrix. Cofactors would cancel where one direction is very stiff.
fn solve(matrix: DMat3, right: DVec3) -> DVec3 {
    let mut rows = [0, 1, 2].map(|row| matrix.row(row).extend(right[row]));
    for pivot in 0..3 {
        let unit = rows[pivot] / rows[pivot][pivot];
        rows = rows.map(|row| row - unit * row[pivot]);
        rows[pivot] = unit;
    }
    rows.map(|row| row.w).into()
}

pub fn turn_normals(geometry: &mut Geometry, pulls: &[Pull]) {
    if geometry.normals.is_empty() {
        return;
    }

    for _ in 0..SWEEPS {
        let mut turns = vec![DVec3::ZERO; geometry.normals.len()];
        let mut strengths = vec![0.0; geometry.normals.len()];

        for pull in pulls {
            let Some(wanted) = pull.normal else { continue };
            let turn = wanted - pull.blend(&geometry.normals).normalize_or(wanted);
            // The gauge sums turns and not their squares, so a few wrong samples must not bend a flat face.
            let strength = pull.strength / turn.length().max(LEAST_TURN);

            for (vertex, weight) in pull.corners() {
                turns[vertex] += turn * strength * weight;
                strengths[vertex] += strength * weight;
            }
        }

        for (vertex, normal) in geometry.normals.iter_mut().enumerate() {
            let turned = widen(*normal) + turns[vertex] / strengths[vertex];
            if *normal != normals::NONE
                && let Some(turned) = turned.try_normalize()
            {
                *normal = narrow(turned);
            }
        }
    }
}
