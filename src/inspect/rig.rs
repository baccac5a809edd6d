//! The bones and morph targets of a scene, and what each of them moves.

use std::collections::BTreeSet;

use crate::math::Bounds;
use crate::scene::animation::Parameter;
use crate::scene::{Instance, InstanceId, NodeId, Pose, Scene};

/// A bone is framed with the vertices that it holds at least this strongly.
const FRAMED_WEIGHT: f32 = 0.2;

#[derive(Debug, Default)]
pub struct Rig {
    /// The nodes that are joints of a skin, in the order of the nodes.
    pub bones: Vec<NodeId>,
    /// Those of one instance stand together.
    pub morphs: Vec<MorphWeight>,
}

#[derive(Debug)]
pub struct MorphWeight {
    pub name: String,
    pub parameter: Parameter,
    /// The first instance that it changes.
    pub instance: InstanceId,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BoneWeight {
    /// `None` for a joint whose node was not found.
    pub bone: Option<NodeId>,
    pub weight: f32,
}

impl Rig {
    pub fn of(scene: &Scene) -> Self {
        let skins = scene.instances.iter().filter_map(Instance::skin);
        let joints = skins.flat_map(|skin| &skin.joints);
        let bones: BTreeSet<NodeId> = joints.filter_map(|joint| joint.node).collect();

        Self {
            bones: bones.into_iter().collect(),
            morphs: morph_weights(scene),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.bones.is_empty() && self.morphs.is_empty()
    }

    pub fn is_bone(&self, node: NodeId) -> bool {
        self.bones.binary_search(&node).is_ok()
    }

    /// A node's parent, if that is a bone.
    pub fn parent_bone(&self, scene: &Scene, node: NodeId) -> Option<NodeId> {
        scene.nodes[node]
            .parent
            .filter(|&parent| self.is_bone(parent))
    }
}

/// Each weight once, however many instances share it.
fn morph_weights(scene: &Scene) -> Vec<MorphWeight> {
    let mut seen = BTreeSet::new();
    let mut weights = Vec::new();

    for instance in scene.instance_ids() {
        let deformer = scene.instances[instance].deformer.iter();
        let morphs = deformer.flat_map(|deformer| &deformer.morphs);

        for morph in morphs.filter(|morph| seen.insert(morph.weights)) {
            for (number, target) in morph.targets.iter().enumerate() {
                let name = if target.name.is_empty() {
                    format!("Target {}", number + 1)
                } else {
                    target.name.clone()
                };
                weights.push(MorphWeight {
                    name,
                    parameter: Parameter(morph.weights.0 + number),
                    instance,
                });
            }
        }
    }
    weights
}

/// How strongly a bone holds each vertex of an instance. `None` if the instance has no skin.
pub fn vertex_weights(scene: &Scene, instance: InstanceId, bone: NodeId) -> Option<Vec<f32>> {
    let skin = scene.instances[instance].skin()?;
    let geometry = &scene.shape_of(instance).geometry;

    // A skin may list one node as several joints.
    let weight = |vertex: usize| {
        let Some(&point) = geometry.points.get(vertex) else {
            return 0.0;
        };
        let influences = skin.influences.of_point(point as usize).iter();
        influences
            .filter(|influence| skin.joints[influence.joint as usize].node == Some(bone))
            .map(|influence| influence.weight)
            .sum()
    };
    Some((0..geometry.positions.len()).map(weight).collect())
}

/// The joints that hold a vertex, the strongest first. `None` if the instance has no skin.
pub fn bones_of_vertex(
    scene: &Scene,
    instance: InstanceId,
    vertex: usize,
) -> Option<Vec<BoneWeight>> {
    let skin = scene.instances[instance].skin()?;
    let point = *scene.shape_of(instance).geometry.points.get(vertex)?;

    let influences = skin.influences.of_point(point as usize).iter();
    let mut weights: Vec<BoneWeight> = influences
        .map(|influence| BoneWeight {
            bone: skin.joints[influence.joint as usize].node,
            weight: influence.weight,
        })
        .collect();
    weights.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    Some(weights)
}

/// The box around a bone's joint and the vertices that it holds firmly.
pub fn bone_bounds(scene: &Scene, pose: &Pose, bone: NodeId) -> Bounds {
    let mut bounds = Bounds::around([pose.world_from_node[bone.index()].translation]);

    for instance in scene.instance_ids() {
        let weights = vertex_weights(scene, instance, bone).unwrap_or_default();
        let placed = pose.placed(scene, instance);

        for (vertex, weight) in weights.into_iter().enumerate() {
            if weight >= FRAMED_WEIGHT {
                bounds = bounds.with(placed.point(vertex));
            }
        }
    }
    bounds
}
