//! Points that lie on a surface's outline, as it is seen from all around. The eye finds a change there first.

use std::f64::consts::PI;

use foldhash::HashMap;
use glam::DVec3;

use crate::build::weld;
use crate::bvh::Bvh;
use crate::math::{Ray, widen};
use crate::scene::Geometry;

/// They cover half of the sphere, since the opposite view has the same outline.
const VIEWS: usize = 32;

/// A line of sight passes an edge at this share of the surface's radius.
const CLEARANCE: f64 = 1e-4;

pub struct OutlinePoint {
    pub point: DVec3,
    /// Across the outline and the line of sight, away from the surface.
    pub outward: DVec3,
}

pub struct Silhouette {
    pub points: Vec<OutlinePoint>,
    /// The length that each point stands for, in the outline of an average view.
    pub length_each: f64,
}

/// An edge, with the third corners of the triangles beside it. On a border the two are the same.
struct Edge {
    ends: [DVec3; 2],
    wings: [DVec3; 2],
}

impl Edge {
    /// If the surface turns away here in a view: the outward direction, as long as the edge looks.
    fn contour(&self, view: DVec3) -> Option<DVec3> {
        let [start, end] = self.ends;
        let across = (end - start).cross(view);
        let [first, second] = self.wings.map(|wing| across.dot(wing - start));

        (first * second > 0.0).then(|| -first.signum() * across)
    }
}

impl Silhouette {
    /// Tries `count` points of the contours, and keeps those that nothing covers. `tree` holds the triangles.
    pub fn of(geometry: &Geometry, triangles: &[[u32; 3]], tree: &Bvh, count: usize) -> Self {
        let edges = edges_of(geometry, triangles);
        let contours = (0..VIEWS).map(view).flat_map(|view| {
            let edges = edges.iter();
            edges.filter_map(move |edge| Some((view, edge, edge.contour(view)?)))
        });

        let length: f64 = contours.clone().map(|(.., across)| across.length()).sum();
        let spacing = length / count as f64;
        let clearance = CLEARANCE * geometry.bounds().radius();

        let mut points = Vec::new();
        let mut tried = 0;
        let mut passed = 0.0;
        for (view, edge, across) in contours {
            let outward = across.normalize_or_zero();
            let [start, end] = edge.ends;
            passed += across.length();

            while tried < count && (tried as f64 + 0.5) * spacing < passed {
                let left = passed - (tried as f64 + 0.5) * spacing;
                let point = end.lerp(start, left / across.length());
                tried += 1;

                if is_clear(tree, point + clearance * outward, view) {
                    points.push(OutlinePoint { point, outward });
                }
            }
        }

        Self {
            points,
            length_each: spacing / VIEWS as f64,
        }
    }
}

/// A direction of a Fibonacci spiral.
fn view(number: usize) -> DVec3 {
    let golden_angle = PI * (3.0 - 5.0_f64.sqrt());
    let height = (number as f64 + 0.5) / VIEWS as f64;
    let radius = (1.0 - height * height).sqrt();
    let (sine, cosine) = (golden_angle * (number as f64 + 0.5)).sin_cos();

    DVec3::new(radius * cosine, radius * sine, height)
}

fn edges_of(geometry: &Geometry, triangles: &[[u32; 3]]) -> Vec<Edge> {
    let places = weld::first_at_same_position(&geometry.positions, &[]);
    let point = |place: u32| widen(geometry.positions[place as usize]);

    let mut edges: Vec<Edge> = Vec::new();
    let mut numbers = HashMap::default();
    for triangle in triangles {
        let [a, b, c] = triangle.map(|vertex| places[vertex as usize]);

        for (from, to, wing) in [(a, b, c), (b, c, a), (c, a, b)] {
            let ends = (from.min(to), from.max(to));
            let number = *numbers.entry(ends).or_insert(edges.len());
            match edges.get_mut(number) {
                Some(edge) => edge.wings[1] = point(wing),
                None => edges.push(Edge {
                    ends: [point(from), point(to)],
                    wings: [point(wing); 2],
                }),
            }
        }
    }
    edges
}

/// Whether the line through a point meets no triangle.
fn is_clear(tree: &Bvh, origin: DVec3, view: DVec3) -> bool {
    [view, -view].into_iter().all(|direction| {
        let mut is_hit = false;
        tree.cast(&Ray { origin, direction }, |_, _| {
            is_hit = true;
            0.0
        });
        !is_hit
    })
}
