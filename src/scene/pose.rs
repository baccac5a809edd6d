//! A scene at one moment: world matrices and deformed vertices, which stats, picking, export and drawing all share.

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use glam::{DAffine3, DVec3};

use super::animation::Moment;
use super::deform::{Deformed, JointPalette};
use super::{InstanceId, NodeId, Scene};
use crate::math::{Bounds, widen};

#[derive(Debug, Default)]
pub struct Pose {
    pub moment: Option<Moment>,
    pub parameters: Vec<f64>,
    pub world_from_node: Vec<DAffine3>,
    deformed: HashMap<InstanceId, (JointPalette, Arc<Deformed>)>,
}

/// An instance's vertices and their place, in a pose.
pub struct Placed<'a> {
    pub world_from_stored: DAffine3,
    pub positions: &'a [[f32; 3]],
    pub normals: &'a [[f32; 3]],
    /// Of `positions`.
    pub bounds: Bounds,
}

impl Placed<'_> {
    pub fn point(&self, vertex: usize) -> DVec3 {
        self.world_from_stored
            .transform_point3(widen(self.positions[vertex]))
    }

    pub fn is_mirrored(&self) -> bool {
        self.world_from_stored.matrix3.determinant() < 0.0
    }

    /// Not tight if the instance is turned.
    pub fn world_bounds(&self) -> Bounds {
        self.bounds.transformed(&self.world_from_stored)
    }
}

/// Larger factors would overflow the GPU's 32-bit floats.
const LARGEST_FACTOR: f64 = 1e30;

impl Pose {
    /// With no moment, the nodes stand as written.
    pub fn new(scene: &Scene, moment: Option<Moment>) -> Self {
        Self::default().moved_to(scene, moment)
    }

    /// Another pose of the same scene. Vertices that have not moved are shared with this one.
    pub fn moved_to(&self, scene: &Scene, moment: Option<Moment>) -> Self {
        let parameters = scene.animation.evaluate(moment);
        let mut world_from_node: Vec<DAffine3> = Vec::with_capacity(scene.nodes.len());
        for node in &scene.nodes {
            let parent = node
                .parent
                .map_or(DAffine3::IDENTITY, |parent| world_from_node[parent.index()]);
            let world = parent * node.transform(&parameters);
            world_from_node.push(
                if world
                    .to_cols_array()
                    .iter()
                    .all(|x| x.abs() < LARGEST_FACTOR)
                {
                    world
                } else {
                    parent
                },
            );
        }
        let mut deformed = HashMap::new();
        for (id, instance) in scene.instance_ids().zip(&scene.instances) {
            let Some(deformer) = &instance.deformer else {
                continue;
            };
            // Files that were merged hang under a root each, which turns and scales them.
            let root =
                std::iter::successors(Some(instance.node), |&node| scene.nodes[node].parent).last();
            let file = root
                .filter(|&root| scene.nodes[root].is_file)
                .map_or(DAffine3::IDENTITY, |root| world_from_node[root.index()]);
            let drive = deformer.drive(&parameters, &world_from_node, &file);
            let vertices = match self.deformed.get(&id) {
                Some((before, vertices)) if *before == drive => vertices.clone(),
                _ => Arc::new(deformer.apply(&scene.shapes[instance.shape].geometry, &drive)),
            };
            deformed.insert(id, (drive, vertices));
        }
        Self {
            moment,
            parameters,
            world_from_node,
            deformed,
        }
    }

    pub fn deformed(&self, instance: InstanceId) -> Option<&Arc<Deformed>> {
        self.deformed.get(&instance).map(|(_, vertices)| vertices)
    }

    pub fn placed<'a>(&'a self, scene: &'a Scene, instance: InstanceId) -> Placed<'a> {
        let shape = scene.shape_of(instance);
        let by_node = self.world_from_node[scene.instances[instance].node.index()]
            * DAffine3::from_translation(shape.origin);
        match self.deformed.get(&instance) {
            Some((drive, vertices)) => Placed {
                world_from_stored: drive
                    .skin_origin
                    .filter(|origin| origin.is_finite())
                    .map_or(by_node, DAffine3::from_translation),
                positions: &vertices.positions,
                normals: &vertices.normals,
                bounds: vertices.bounds,
            },
            None => Placed {
                world_from_stored: by_node,
                positions: &shape.geometry.positions,
                normals: &shape.geometry.normals,
                bounds: shape.bounds,
            },
        }
    }

    /// A quick box around some instances, not tight where they are turned.
    pub fn loose_bounds(
        &self,
        scene: &Scene,
        instances: impl Iterator<Item = InstanceId>,
    ) -> Bounds {
        instances
            .map(|id| self.placed(scene, id).world_bounds())
            .fold(Bounds::EMPTY, Bounds::union)
    }

    /// Each joint with its parent joint's position, or its own where it has none.
    pub fn bones(&self, scene: &Scene) -> Vec<[DVec3; 2]> {
        let skins = scene
            .instances
            .iter()
            .filter_map(|instance| instance.deformer.as_ref()?.skin.as_ref());
        let joints: std::collections::BTreeSet<NodeId> = skins
            .flat_map(|skin| &skin.joints)
            .filter_map(|joint| joint.node)
            .collect();
        let parent_of = |joint: NodeId| {
            scene.nodes[joint]
                .parent
                .filter(|parent| joints.contains(parent))
                .unwrap_or(joint)
        };
        joints
            .iter()
            .map(|&joint| {
                [joint, parent_of(joint)].map(|node| self.world_from_node[node.index()].translation)
            })
            .collect()
    }
}
