//! The promises of a finished scene, as assertions for tests and fuzzers.

use super::animation::{Curve, Moment};
use super::{Pose, Scene, Shape};

/// Panics if anything in the scene could send an index outside its buffer or a non-finite number to the GPU.
pub fn assert_sound(scene: &Scene) {
    scene.shapes.iter().for_each(assert_shape);
    let mut open = Vec::new();
    for (number, node) in scene.nodes.iter().enumerate() {
        while open.last().copied() != node.parent.map(|parent| parent.index()) {
            assert!(
                open.pop().is_some(),
                "a node's descendants follow it directly"
            );
        }
        open.push(number);
    }
    assert!(scene.instances.is_sorted_by_key(|instance| instance.node));
    for instance in &scene.instances {
        assert!(instance.node.index() < scene.nodes.len());
        assert!(
            instance
                .materials
                .iter()
                .flatten()
                .all(|material| material.index() < scene.materials.len())
        );
        assert!(
            instance.deformer.is_none() || !scene.shapes[instance.shape].geometry.points.is_empty()
        );
    }
    for material in &scene.materials {
        assert!(
            material
                .color
                .iter()
                .chain([&material.opacity])
                .all(|value| (0.0..=1.0).contains(value))
        );
        assert!(
            material
                .maps
                .iter()
                .flatten()
                .all(|map| map.image.index() < scene.images.len())
        );
    }
    for channel in &scene.animation.channels {
        assert!(!channel.times.is_empty() && channel.times.is_sorted());
        assert_eq!(
            (channel.values.len(), channel.curves.len()),
            (channel.times.len() * channel.width, channel.times.len())
        );
        assert!(
            !channel.curves.contains(&Curve::Bezier)
                || channel.handles.len() == channel.values.len()
        );
    }
    for moment in [
        None,
        Some(Moment {
            seconds: scene.animation.seconds() * 0.4,
            clip: None,
        }),
    ] {
        let pose = Pose::new(scene, moment);
        for id in scene.instance_ids() {
            let bounds = pose.placed(scene, id).world_bounds();
            assert!(bounds.min.is_finite() && bounds.max.is_finite());
        }
    }
}

fn assert_shape(shape: &Shape) {
    let geometry = &shape.geometry;
    let vertices = geometry.positions.len();
    for length in [
        geometry.normals.len(),
        geometry.texcoords.len(),
        geometry.colors.len(),
        geometry.points.len(),
    ] {
        assert!(length == 0 || length == vertices);
    }
    let numbers = [
        geometry.positions.as_flattened(),
        geometry.normals.as_flattened(),
        geometry.texcoords.as_flattened(),
    ];
    assert!(
        numbers
            .into_iter()
            .flatten()
            .all(|number| number.is_finite())
            && shape.origin.is_finite()
    );
    assert!(
        geometry
            .indices
            .iter()
            .flatten()
            .all(|&index| (index as usize) < vertices)
    );
    let mut end = 0;
    for part in &shape.parts {
        assert!(
            part.corners.start == end
                && !part.corners.is_empty()
                && part.corners.len().is_multiple_of(part.topology.corners())
        );
        end = part.corners.end;
    }
    assert_eq!(end, geometry.corner_count());
    assert!(
        shape
            .source
            .faces()
            .last()
            .is_none_or(|face| face.corners.end == end)
    );
}
