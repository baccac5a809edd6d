//! Keeps moved vertices from folding a triangle over, or pushing it through another. The gauge hardly sees either.

use glam::DVec3;

use crate::bvh::Bvh;
use crate::inspect::print::{crossing, rounding_noise};
use crate::job::Job;
use crate::math::{Bounds, area_normal};
use crate::scene::geometry::triangle_points;

/// A triangle is folded once its normal has turned by more than 60 degrees.
const FOLDED_COSINE: f64 = 0.5;

pub struct Guard<'a> {
    triangles: &'a [[u32; 3]],
    places: &'a [u32],
    normals: Vec<DVec3>,
    /// The triangles that crossed from the start, in rising order.
    crossed: Vec<usize>,
}

impl<'a> Guard<'a> {
    pub fn new(positions: &[[f32; 3]], triangles: &'a [[u32; 3]], places: &'a [u32]) -> Self {
        Self {
            triangles,
            places,
            normals: points_of(positions, triangles).map(unit_normal).collect(),
            crossed: crossed(positions, triangles),
        }
    }

    /// Puts the vertices of each damaged triangle back to where they were `before`.
    pub fn undo_damage(&self, positions: &mut [[f32; 3]], before: &[[f32; 3]]) {
        const MOST_ROUNDS: usize = 12;

        // Putting some back may damage their neighbours.
        for _ in 0..MOST_ROUNDS {
            let mut is_undone = vec![false; self.places.len()];
            for triangle in self.damaged(positions) {
                for vertex in self.triangles[triangle] {
                    is_undone[self.places[vertex as usize] as usize] = true;
                }
            }

            let mut has_changed = false;
            for (vertex, &place) in self.places.iter().enumerate() {
                if is_undone[place as usize] {
                    has_changed |= positions[vertex] != before[vertex];
                    positions[vertex] = before[vertex];
                }
            }
            if !has_changed {
                return;
            }
        }
        positions.copy_from_slice(before);
    }

    fn damaged(&self, positions: &[[f32; 3]]) -> Vec<usize> {
        let mut damaged = crossed(positions, self.triangles);
        damaged.retain(|triangle| self.crossed.binary_search(triangle).is_err());

        let normals = points_of(positions, self.triangles).map(unit_normal);
        for (triangle, (now, &first)) in normals.zip(&self.normals).enumerate() {
            if first != DVec3::ZERO && now.dot(first) < FOLDED_COSINE {
                damaged.push(triangle);
            }
        }
        damaged
    }
}

fn points_of(positions: &[[f32; 3]], triangles: &[[u32; 3]]) -> impl Iterator<Item = [DVec3; 3]> {
    let points = |triangle: &[u32; 3]| triangle_points(positions, triangle.map(|at| at as usize));
    triangles.iter().map(points)
}

/// What some closed triangles enclose.
pub fn volume(positions: &[[f32; 3]], triangles: &[[u32; 3]]) -> f64 {
    let cone = |[a, b, c]: [DVec3; 3]| a.dot(b.cross(c)) / 6.0;
    points_of(positions, triangles).map(cone).sum()
}

fn unit_normal(points: [DVec3; 3]) -> DVec3 {
    area_normal(points).normalize_or_zero()
}

fn crossed(positions: &[[f32; 3]], triangles: &[[u32; 3]]) -> Vec<usize> {
    let bounds = Bounds::around_stored(positions);
    let tree = Bvh::new(points_of(positions, triangles), &bounds);
    crossing::triangles(&tree, rounding_noise(&bounds), &Job::default()).unwrap_or_default()
}
