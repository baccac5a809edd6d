//! The promises of a finished scene, as assertions for tests and fuzzers.

use super::animation::{Channel, Curve, Moment};
use super::attribute::Attribute;
use super::robot::Robot;
use super::{Geometry, Instance, Material, Node, NodeId, Pose, Scene, Shape};

/// How far into the animation a pose is checked, as a share of its length.
const CHECKED_SHARE: f64 = 0.4;

/// Panics if anything in the scene could send an index outside its buffer or a non-finite number to the GPU.
pub fn assert_sound(scene: &Scene) {
    for shape in &scene.shapes {
        assert_shape(shape);
    }

    assert_depth_first(&scene.nodes);
    assert!(scene.instances.is_sorted_by_key(|instance| instance.node));
    for instance in &scene.instances {
        assert_instance(scene, instance);
    }
    for material in &scene.materials {
        assert_material(scene, material);
    }

    for channel in &scene.animation.channels {
        assert_channel(channel);
    }
    if let Some(robot) = &scene.robot {
        assert_robot(scene, robot);
    }
    let midway = Moment::on_timeline(scene.animation.seconds() * CHECKED_SHARE);
    assert_pose(scene, None);
    assert_pose(scene, Some(midway));
}

fn assert_shape(shape: &Shape) {
    assert_geometry(&shape.geometry);
    assert!(shape.origin.is_finite());

    // The parts cover all corners in order, and the source map ends where they do.
    let mut end = 0;
    for part in &shape.parts {
        assert_eq!(part.corners.start, end);
        assert!(!part.corners.is_empty());
        assert!(part.corners.len().is_multiple_of(part.topology.corners()));
        end = part.corners.end;
    }
    assert_eq!(end, shape.geometry.corner_count());

    if let Some(last_face) = shape.source.faces().last() {
        assert_eq!(last_face.corners.end, end);
    }
}

fn assert_geometry(geometry: &Geometry) {
    let vertices = geometry.positions.len();
    for (attribute, column) in geometry.columns() {
        assert!([0, vertices].contains(&column.count()));

        if !matches!(
            attribute,
            Attribute::Color | Attribute::FineColor | Attribute::Point
        ) {
            let numbers: &[f32] = bytemuck::cast_slice(column.bytes());
            assert!(numbers.iter().all(|number| number.is_finite()));
        }
    }

    if let Some(indices) = &geometry.indices {
        assert!(indices.iter().all(|&index| (index as usize) < vertices));
    }
}

fn assert_depth_first(nodes: &[Node]) {
    let mut ancestors = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        let parent = node.parent.map(NodeId::index);
        while ancestors.last().copied() != parent {
            assert!(
                ancestors.pop().is_some(),
                "a node's descendants follow it directly"
            );
        }
        ancestors.push(index);
    }
}

fn assert_instance(scene: &Scene, instance: &Instance) {
    assert!(instance.node.index() < scene.nodes.len());
    for material in instance.materials.iter().flatten() {
        assert!(material.index() < scene.materials.len());
    }
    if instance.deformer.is_some() {
        assert!(!scene.shapes[instance.shape].geometry.points.is_empty());
    }
}

fn assert_material(scene: &Scene, material: &Material) {
    let factors = [material.opacity, material.metallic, material.roughness];
    for value in material.base_color.to_array().iter().chain(&factors) {
        assert!((0.0..=1.0).contains(value));
    }
    for map in &material.maps {
        assert!(map.image.index() < scene.images.len());
    }
}

fn assert_channel(channel: &Channel) {
    assert!(!channel.times.is_empty() && channel.times.is_sorted());

    let keys = channel.times.len();
    assert_eq!(channel.values.len(), keys * channel.width);
    assert_eq!(channel.curves.len(), keys);
    if channel.curves.contains(&Curve::Bezier) {
        assert_eq!(channel.handles.len(), channel.values.len());
    }
}

fn assert_robot(scene: &Scene, robot: &Robot) {
    for link in &robot.links {
        assert!(link.node.index() < scene.nodes.len());
        assert!(link.place.file.index() < scene.files.len());
    }

    for joint in &robot.joints {
        assert!(joint.parent.is_none_or(|parent| parent < robot.links.len()));
        assert!(joint.axis.is_normalized());
        assert!(
            joint
                .mimic
                .is_none_or(|mimic| robot.joints[mimic.leader].mimic.is_none())
        );

        let steps = &scene.nodes[robot.links[joint.child].node].steps;
        if let Some(parameter) = joint.parameter {
            assert!(steps.iter().any(|step| {
                (step.values.0..step.values.0 + step.kind.width()).contains(&parameter.0)
            }));
        }
    }

    assert!(
        robot
            .placements
            .is_sorted_by_key(|placement| placement.node)
    );
    for placement in &robot.placements {
        assert_eq!(
            scene.nodes[placement.node].parent,
            Some(robot.links[placement.link].node)
        );
        assert!(placement.place.file.index() < scene.files.len());
    }
}

fn assert_pose(scene: &Scene, moment: Option<Moment>) {
    let pose = Pose::new(scene, moment);
    for id in scene.instance_ids() {
        let bounds = pose.placed(scene, id).world_bounds();
        assert!(bounds.min.is_finite() && bounds.max.is_finite());
    }
}
