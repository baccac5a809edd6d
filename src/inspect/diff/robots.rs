//! What differs between the links of two robots, beside their surfaces.

use super::Pair;
use crate::scene::robot::{Inertial, Joint, Link};
use crate::scene::{InstanceId, NodeId, Scene};

/// Numbers that differ by less than this share were only printed in another way.
const TOLERANCE: f64 = 1e-6;

/// A robot's geometry goes by its link, since that is the name that its author knows.
pub fn link_name(scene: &Scene, id: InstanceId) -> Option<&str> {
    let robot = scene.robot.as_ref()?;
    Some(&robot.links[robot.placement_of(scene, id)?.link].name)
}

/// Whether a node is a visual or a collision shape, or lies in the mesh of one.
pub fn is_within_link(scene: &Scene, node: NodeId) -> bool {
    let Some(robot) = &scene.robot else {
        return false;
    };
    let mut ancestors = std::iter::successors(Some(node), |&node| scene.nodes[node].parent);
    ancestors.any(|node| {
        robot
            .placements
            .binary_search_by_key(&node, |placement| placement.node)
            .is_ok()
    })
}

fn link_among<'a>(scene: &'a Scene, nodes: &[NodeId]) -> Option<&'a Link> {
    scene
        .robot
        .as_ref()?
        .links
        .iter()
        .find(|link| nodes.contains(&link.node))
}

fn joint_among<'a>(scene: &'a Scene, nodes: &[NodeId]) -> Option<&'a Joint> {
    let robot = scene.robot.as_ref()?;
    robot
        .joints
        .iter()
        .find(|joint| nodes.contains(&robot.links[joint.child].node))
}

fn are_close(old: &[f64], new: &[f64]) -> bool {
    let size = old
        .iter()
        .fold(0.0, |size: f64, number| size.max(number.abs()));
    let is_close = |(old, new): (&f64, &f64)| old == new || (old - new).abs() <= TOLERANCE * size;
    old.len() == new.len() && old.iter().zip(new).all(is_close)
}

/// Compares the joints that carry the link among some nodes.
pub fn joint_differs(pair: &Pair, old: &[NodeId], new: &[NodeId]) -> bool {
    let Some((old, new)) = joint_among(pair.old.scene, old).zip(joint_among(pair.new.scene, new))
    else {
        return false;
    };
    let mimic = |joint: &Joint| {
        Vec::from_iter(
            joint
                .mimic
                .iter()
                .flat_map(|mimic| [mimic.multiplier, mimic.offset]),
        )
    };

    let moves_alike = old.parameter.is_none()
        || are_close(&old.axis.to_array(), &new.axis.to_array())
            && are_close(old.lower.as_slice(), new.lower.as_slice())
            && are_close(old.upper.as_slice(), new.upper.as_slice());
    old.name != new.name
        || old.kind != new.kind
        || !moves_alike
        || !are_close(&mimic(old), &mimic(new))
}

pub fn inertia_differs(pair: &Pair, old: &[NodeId], new: &[NodeId]) -> bool {
    let Some((old, new)) = link_among(pair.old.scene, old).zip(link_among(pair.new.scene, new))
    else {
        return false;
    };
    let tensor = |inertial: &Inertial| {
        inertial
            .inertia
            .unwrap_or(glam::DMat3::ZERO)
            .to_cols_array()
    };

    match (&old.inertial, &new.inertial) {
        (Some(old), Some(new)) => {
            !are_close(&[old.mass], &[new.mass])
                || !are_close(&tensor(old), &tensor(new))
                || !are_close(
                    &old.link_from_inertial.to_cols_array(),
                    &new.link_from_inertial.to_cols_array(),
                )
        }
        (old, new) => old.is_some() != new.is_some(),
    }
}
