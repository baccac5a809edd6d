//! Scenes that show something about another: its edges, normals or seams. They share its nodes, so they move with it.

use crate::build::{normals, weld};
use crate::math::{area_normal, narrow, widen};
use crate::scene::geometry::{push_part, triangle_points};
use crate::scene::{Geometry, Part, Pose, Scene, Shape, Topology};
use rayon::prelude::*;

fn derive(scene: &Scene, shape_from: impl Fn(usize, &Shape) -> Shape + Sync) -> Scene {
    scene.with_shapes(
        scene
            .shapes
            .par_iter()
            .enumerate()
            .map(|(number, shape)| shape_from(number, shape))
            .collect(),
    )
}

/// A shape of some of another's vertices, with their positions alone.
fn marks(shape: &Shape, topology: Topology, vertices: Vec<u32>) -> Shape {
    let parts = (!vertices.is_empty())
        .then_some(Part {
            topology,
            corners: 0..vertices.len(),
            slot: 0,
        })
        .into_iter()
        .collect();
    let Geometry {
        positions, points, ..
    } = &shape.geometry;
    let mut geometry = Geometry {
        positions: positions.clone(),
        points: points.clone(),
        indices: Some(vertices),
        ..Geometry::default()
    };
    weld::drop_unused(&mut geometry);
    Shape::new(String::new(), shape.origin, geometry, parts)
}

/// The outlines of the file's own polygons, without the diagonals that triangulation added.
pub fn polygon_edges(scene: &Scene) -> Scene {
    derive(scene, |_, shape| {
        let (geometry, mut parts) = (&shape.geometry, shape.parts.iter().peekable());
        let points = weld::first_at_same_position(&geometry.positions, &geometry.points);
        let (mut edges, mut of_face): (Vec<[u32; 2]>, Vec<[u32; 2]>) = (Vec::new(), Vec::new());
        for face in shape.source.faces() {
            while parts
                .next_if(|part| part.corners.end <= face.corners.start)
                .is_some()
            {}
            if parts
                .peek()
                .is_none_or(|part| part.topology != Topology::Triangles)
            {
                continue;
            }
            of_face.clear();
            for [a, b, c] in face
                .corners
                .step_by(3)
                .map(|corner| geometry.triangle(corner).map(|vertex| points[vertex]))
            {
                of_face.extend([[a, b], [b, c], [c, a]].map(|[a, b]| [a.min(b), a.max(b)]));
            }
            of_face.sort_unstable();
            edges.extend(
                of_face
                    .chunk_by(|a, b| a == b)
                    .filter(|same| same.len() == 1)
                    .map(|same| same[0]),
            );
        }
        edges.sort_unstable();
        edges.dedup();
        marks(shape, Topology::Lines, edges.into_flattened())
    })
}

/// The positions at which deduplication had to keep several vertices, because normals, texcoords or colours differ.
pub fn seams(scene: &Scene) -> Scene {
    derive(scene, |_, shape| {
        let mut welded = Shape::new(
            String::new(),
            shape.origin,
            shape.geometry.clone(),
            Vec::new(),
        );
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
        marks(&welded, Topology::Points, split)
    })
}

/// A short line along each normal; for a face that has none, from its middle.
pub fn normal_lines(scene: &Scene) -> Scene {
    const MOST_LINES: usize = 200_000;
    let pose = Pose::new(scene, None);
    let length = pose.loose_bounds(scene, scene.instance_ids()).radius() * 0.035;
    let mut scales = vec![1.0; scene.shapes.len()];
    for id in scene.instance_ids() {
        scales[scene.instances[id].shape.index()] = pose
            .placed(scene, id)
            .world_from_stored
            .matrix3
            .x_axis
            .length()
            .max(1e-12);
    }
    let step = scene
        .shapes
        .iter()
        .map(|shape| shape.geometry.corner_count())
        .sum::<usize>()
        / 3
        / MOST_LINES
        + 1;
    derive(scene, |number, shape| {
        let (source, mut geometry) = (&shape.geometry, Geometry::default());
        let mut add = |vertex: usize, from: glam::DVec3, normal: glam::DVec3| {
            geometry
                .positions
                .extend([from, from + normal * length / scales[number]].map(narrow));
            geometry.points.extend(
                source
                    .points
                    .get(vertex)
                    .into_iter()
                    .flat_map(|&point| [point; 2]),
            );
        };
        for (vertex, &normal) in source
            .normals
            .iter()
            .enumerate()
            .step_by(step)
            .filter(|(_, normal)| **normal != normals::NONE)
        {
            add(vertex, widen(source.positions[vertex]), widen(normal));
        }
        let is_flat = |vertices: &[usize; 3]| {
            source
                .normals
                .get(vertices[0])
                .is_none_or(|normal| *normal == normals::NONE)
        };
        for vertices in shape
            .triangle_starts()
            .step_by(step)
            .map(|corner| source.triangle(corner))
            .filter(is_flat)
        {
            let points = triangle_points(&source.positions, vertices);
            add(
                vertices[0],
                points.iter().sum::<glam::DVec3>() / 3.0,
                area_normal(points).normalize_or_zero(),
            );
        }
        let count = geometry.positions.len() as u32;
        marks(
            &Shape::new(String::new(), shape.origin, geometry, Vec::new()),
            Topology::Lines,
            (0..count).collect(),
        )
    })
}

/// A shape with new normals, smooth across edges that bend by less than `degrees`.
pub fn smoothed_shape(shape: &Shape, degrees: f32) -> Shape {
    let corners: Vec<u32> = (0..shape.geometry.corner_count())
        .map(|corner| shape.geometry.vertex(corner) as u32)
        .collect();
    let mut geometry = Geometry {
        normals: normals::by_crease_angle(shape, degrees),
        ..shape.geometry.gather(&corners)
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
    derive(scene, |_, shape| smoothed_shape(shape, degrees))
}

/// A scene of loose segments and points, given in world space.
pub fn markers(segments: &[[glam::DVec3; 2]], points: &[glam::DVec3]) -> Scene {
    let all = segments.as_flattened().iter().chain(points).copied();
    let origin = crate::math::Bounds::around(all.clone()).center();
    let (geometry, mut parts) = (
        Geometry {
            positions: all.map(|point| narrow(point - origin)).collect(),
            ..Geometry::default()
        },
        Vec::new(),
    );
    push_part(&mut parts, Topology::Lines, 0, 0..2 * segments.len());
    push_part(
        &mut parts,
        Topology::Points,
        0,
        2 * segments.len()..geometry.positions.len(),
    );
    let mut scene = Scene::default();
    scene.place(
        Shape::new(String::new(), origin, geometry, parts),
        Vec::new(),
    );
    scene
}

pub fn skeleton(scene: &Scene, pose: &Pose) -> Scene {
    let bones = pose.bones(scene);
    markers(
        &bones,
        &bones.iter().map(|[joint, _]| *joint).collect::<Vec<_>>(),
    )
}
