//! Scenes that show something about another: its edges, normals or seams. They share its nodes, so they move with it.

use glam::DVec3;
use rayon::prelude::*;

use crate::build::{normals, weld};
use crate::math::{Bounds, area_normal, narrow, widen};
use crate::scene::geometry::{push_part, triangle_points};
use crate::scene::{Geometry, Part, Pose, Scene, Shape, Topology};

/// A model with more triangles than this shows only every n-th normal.
const MOST_NORMAL_LINES: usize = 200_000;
/// The length of a normal's line, as a share of the model's radius.
const NORMAL_LINE_LENGTH: f64 = 0.035;
/// Keeps a shape that is scaled to nothing from causing a division by zero.
const SMALLEST_SCALE: f64 = 1e-12;

/// The same scene with each shape replaced. `shape_from` gets the shape's index too.
fn map_shapes(scene: &Scene, shape_from: impl Fn(usize, &Shape) -> Shape + Sync) -> Scene {
    let shapes = scene
        .shapes
        .par_iter()
        .enumerate()
        .map(|(index, shape)| shape_from(index, shape))
        .collect();
    scene.with_shapes(shapes)
}

/// Lines or points through some of a shape's vertices. Of the attributes, only the positions are kept.
fn overlay_shape(shape: &Shape, topology: Topology, vertices: Vec<u32>) -> Shape {
    let mut parts = Vec::new();
    push_part(&mut parts, topology, 0, 0..vertices.len());

    let mut geometry = Geometry {
        positions: shape.geometry.positions.clone(),
        points: shape.geometry.points.clone(),
        indices: Some(vertices),
        ..Geometry::default()
    };
    weld::drop_unused(&mut geometry);
    Shape::new(String::new(), shape.origin, geometry, parts)
}

/// The outlines of the file's own polygons, without the diagonals that triangulation added.
pub fn polygon_edges(scene: &Scene) -> Scene {
    map_shapes(scene, |_, shape| polygon_edges_of(shape))
}

fn polygon_edges_of(shape: &Shape) -> Shape {
    let geometry = &shape.geometry;
    let points = weld::first_at_same_position(&geometry.positions, &geometry.points);
    let mut parts = shape.parts.iter().peekable();
    let mut edges: Vec<[u32; 2]> = Vec::new();
    let mut face_edges: Vec<[u32; 2]> = Vec::new();

    for face in shape.source.faces() {
        // Faces and parts are both in corner order, so the parts are walked only once.
        while let Some(part) = parts.peek()
            && part.corners.end <= face.corners.start
        {
            parts.next();
        }
        let topology = parts.peek().map(|part| part.topology);
        if topology != Some(Topology::Triangles) {
            continue;
        }

        face_edges.clear();
        for corner in face.corners.step_by(3) {
            let [a, b, c] = geometry.triangle(corner).map(|vertex| points[vertex]);
            face_edges.extend([[a, b], [b, c], [c, a]].map(|[a, b]| [a.min(b), a.max(b)]));
        }

        // An edge that two of the face's triangles share is a diagonal.
        face_edges.sort_unstable();
        for copies in face_edges.chunk_by(|a, b| a == b) {
            if let [edge] = copies {
                edges.push(*edge);
            }
        }
    }

    edges.sort_unstable();
    edges.dedup();
    overlay_shape(shape, Topology::Lines, edges.into_flattened())
}

/// The positions at which deduplication had to keep several vertices, because normals, texcoords or colours differ.
pub fn seams(scene: &Scene) -> Scene {
    map_shapes(scene, |_, shape| seams_of(shape))
}

fn seams_of(shape: &Shape) -> Shape {
    let geometry = shape.geometry.clone();
    let mut welded = Shape::new(String::new(), shape.origin, geometry, Vec::new());
    weld::weld(&mut welded.geometry);

    let points = weld::first_at_same_position(&welded.geometry.positions, &[]);
    let mut split: Vec<u32> = points
        .into_iter()
        .zip(0..)
        .filter(|(point, vertex)| point != vertex)
        .map(|(point, _)| point)
        .collect();
    split.sort_unstable();
    split.dedup();

    overlay_shape(&welded, Topology::Points, split)
}

/// A short line along each vertex normal. A face without normals gets one line from its middle.
pub fn normal_lines(scene: &Scene) -> Scene {
    let pose = Pose::new(scene, None);
    let radius = pose.loose_bounds(scene, scene.instance_ids()).radius();
    let world_length = radius * NORMAL_LINE_LENGTH;

    // The lines are stored with the shape, so their length has to undo the scale of its instance.
    let mut scales = vec![1.0; scene.shapes.len()];
    for id in scene.instance_ids() {
        let linear = pose.placed(scene, id).world_from_stored.matrix3;
        scales[scene.instances[id].shape.index()] = linear.x_axis.length().max(SMALLEST_SCALE);
    }

    let corners: usize = scene
        .shapes
        .iter()
        .map(|shape| shape.geometry.corner_count())
        .sum();
    let step = corners / 3 / MOST_NORMAL_LINES + 1;
    map_shapes(scene, |index, shape| {
        normal_lines_of(shape, step, world_length, scales[index])
    })
}

fn normal_lines_of(shape: &Shape, step: usize, world_length: f64, scale: f64) -> Shape {
    let source = &shape.geometry;
    let mut geometry = Geometry::default();
    let mut add_line = |vertex: usize, start: DVec3, normal: DVec3| {
        let end = start + normal * world_length / scale;
        geometry.positions.extend([start, end].map(narrow));
        // Both ends follow the vertex when the shape is skinned or morphed.
        if let Some(&point) = source.points.get(vertex) {
            geometry.points.extend([point; 2]);
        }
    };

    for (vertex, &normal) in source.normals.iter().enumerate().step_by(step) {
        if normal != normals::NONE {
            add_line(vertex, widen(source.positions[vertex]), widen(normal));
        }
    }

    for corner in shape.triangle_starts().step_by(step) {
        let vertices = source.triangle(corner);
        let given = source.normals.get(vertices[0]);
        if given.is_none_or(|normal| *normal == normals::NONE) {
            let points = triangle_points(&source.positions, vertices);
            let middle = points.iter().sum::<DVec3>() / 3.0;
            add_line(vertices[0], middle, area_normal(points).normalize_or_zero());
        }
    }

    let vertices = (0..geometry.positions.len() as u32).collect();
    let lines = Shape::new(String::new(), shape.origin, geometry, Vec::new());
    overlay_shape(&lines, Topology::Lines, vertices)
}

/// A shape with new normals, smooth across edges that bend by less than `degrees`.
pub fn smoothed_shape(shape: &Shape, degrees: f32) -> Shape {
    let corner_vertices: Vec<u32> = (0..shape.geometry.corner_count())
        .map(|corner| shape.geometry.vertex(corner) as u32)
        .collect();
    let mut geometry = Geometry {
        normals: normals::by_crease_angle(shape, degrees),
        ..shape.geometry.gather(&corner_vertices)
    };
    weld::weld(&mut geometry);

    Shape::new(
        shape.name.clone(),
        shape.origin,
        geometry,
        shape.parts.clone(),
    )
}

pub fn smoothed(scene: &Scene, degrees: f32) -> Scene {
    map_shapes(scene, |_, shape| smoothed_shape(shape, degrees))
}

/// A scene of loose segments and points, given in world space.
pub fn markers(segments: &[[DVec3; 2]], points: &[DVec3]) -> Scene {
    let corners = [segments.as_flattened(), points].concat();
    let line_corners = 0..2 * segments.len();
    let point_corners = line_corners.end..corners.len();

    let mut parts = Vec::new();
    push_part(&mut parts, Topology::Lines, 0, line_corners);
    push_part(&mut parts, Topology::Points, 0, point_corners);
    loose(&corners, parts)
}

/// A scene of triangles that are given in world space.
pub fn loose_triangles(triangles: &[[DVec3; 3]]) -> Scene {
    let mut parts = Vec::new();
    push_part(&mut parts, Topology::Triangles, 0, 0..3 * triangles.len());
    loose(triangles.as_flattened(), parts)
}

fn loose(corners: &[DVec3], parts: Vec<Part>) -> Scene {
    let origin = Bounds::around(corners.iter().copied()).center();
    let geometry = Geometry {
        positions: corners
            .iter()
            .map(|&point| narrow(point - origin))
            .collect(),
        ..Geometry::default()
    };

    let shape = Shape::new(String::new(), origin, geometry, parts);
    let mut scene = Scene::default();
    scene.place(shape, Vec::new());
    scene
}

/// A line for each bone and a dot for each joint.
pub fn skeleton(scene: &Scene, pose: &Pose) -> Scene {
    let bones = pose.bones(scene);
    let joints: Vec<DVec3> = bones.iter().map(|[joint, _]| *joint).collect();
    markers(&bones, &joints)
}
