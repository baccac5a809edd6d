//! Whether one shape is a sound solid, so that no back of a face can be seen from outside it.

use super::shells::{Facing, Shells, Side};
use super::{crossing, rounding_noise};
use crate::build::weld;
use crate::bvh::Bvh;
use crate::job::Job;
use crate::scene::Shape;
use crate::scene::geometry::triangle_points;

/// Each of its shells is closed exactly and faces outward, and no faces cross.
pub fn is_solid(shape: &Shape) -> bool {
    let geometry = &shape.geometry;
    let places = weld::first_at_same_position(&geometry.positions, &[]);
    let triangles: Vec<[usize; 3]> = shape
        .triangle_starts()
        .map(|start| geometry.triangle(start))
        .collect();

    let mut sides = Vec::new();
    for (triangle, face) in triangles.iter().zip(0..) {
        let [a, b, c] = triangle.map(|vertex| places[vertex]);
        for (from, to) in [(a, b), (b, c), (c, a)] {
            let is_rising = from < to;
            sides.push(([from.min(to), from.max(to)], Side { face, is_rising }));
        }
    }
    sides.sort_unstable_by_key(|&(edge, _)| edge);

    let mut shells = Shells::new(triangles.len());
    for at_edge in sides.chunk_by(|(a, _), (b, _)| a == b) {
        shells.add_edge(at_edge.iter().map(|&(_, side)| side));
    }

    let points = |&triangle: &[usize; 3]| triangle_points(&geometry.positions, triangle);
    let tree = Bvh::new(triangles.iter().map(points), &shape.bounds);
    let noise = rounding_noise(&shape.bounds);
    let job = Job::default();

    let faces_outward = shells
        .facing(&tree, noise, &job)
        .is_ok_and(|facings| facings.faces.iter().all(|&face| face == Facing::Outward));
    faces_outward && crossing::triangles(&tree, noise, &job).is_ok_and(|found| found.is_empty())
}
