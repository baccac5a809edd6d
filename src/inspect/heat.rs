//! A value for each vertex, as a scene that the renderer colours by it.

use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::scene::{Geometry, InstanceId, Scene, Shape, ShapeId};

/// sRGB colours at even steps from the lowest value to the highest. shaders/model.frag knows their number.
///
/// They grow lighter throughout, so that they read without colour vision too.
pub const RAMP: [[u8; 3]; 6] = [
    [52, 66, 130],
    [112, 72, 160],
    [184, 74, 140],
    [236, 110, 88],
    [250, 172, 60],
    [250, 234, 120],
];

/// The same nodes and instances without materials, with each value's share of `range` as the first texcoord.
///
/// `values_of` gives one value for each vertex of an instance's shape. An instance that has none stays grey.
pub fn scene(
    scene: &Scene,
    range: RangeInclusive<f32>,
    values_of: impl Fn(InstanceId) -> Option<Vec<f32>>,
) -> Scene {
    let mut heat = scene.with_shapes(Vec::new());
    let mut grey_shapes = vec![None; scene.shapes.len()];

    for (id, instance) in scene.instance_ids().zip(&mut heat.instances) {
        let shape = scene.shape_of(id);
        let mut add = |texcoords| ShapeId::push(&mut heat.shapes, bare_copy(shape, texcoords));

        instance.materials = Arc::new([]);
        instance.shape = match values_of(id) {
            Some(values) => add(values
                .iter()
                .map(|&value| [share(value, &range), 0.0])
                .collect()),
            None => *grey_shapes[instance.shape.index()].get_or_insert_with(|| add(Vec::new())),
        };
    }

    heat.materials.clear();
    heat
}

/// From 0 to 1. What is not a number counts as 0.
fn share(value: f32, range: &RangeInclusive<f32>) -> f32 {
    let share = (value - range.start()) / (range.end() - range.start());
    if share.is_nan() {
        0.0
    } else {
        share.clamp(0.0, 1.0)
    }
}

/// A shape with only what places and lights it, and with other texcoords.
fn bare_copy(shape: &Shape, texcoords: Vec<[f32; 2]>) -> Shape {
    let source = &shape.geometry;
    let geometry = Geometry {
        positions: source.positions.clone(),
        normals: source.normals.clone(),
        points: source.points.clone(),
        indices: source.indices.clone(),
        texcoords,
        ..Geometry::default()
    };
    Shape::new(
        shape.name.clone(),
        shape.origin,
        geometry,
        shape.parts.clone(),
    )
}
