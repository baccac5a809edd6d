//! A scene at one moment: world matrices and deformed vertices, which stats, picking, export and drawing all share.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashMapExt};
use glam::{DAffine3, DVec3};

use super::animation::{Moment, Parameter};
use super::deform::{Deformed, JointPalette};
use super::landmarks::Landmarks;
use super::{InstanceId, NodeId, Scene};
use crate::math::{Bounds, widen};

/// Values that are set by hand, and beat the animation's.
pub type Overrides = BTreeMap<Parameter, f64>;

/// Tells one pose from all others, for whatever is cached by pose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Revision(u64);

impl Revision {
    fn next() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

#[derive(Debug, Default)]
pub struct Pose {
    pub moment: Option<Moment>,
    pub overrides: Overrides,
    pub revision: Revision,
    pub parameters: Vec<f64>,
    pub world_from_node: Vec<DAffine3>,
    deformed: HashMap<InstanceId, Arc<Deformation>>,
}

/// How a skinned or morphed instance stands in a pose. Poses in which it stands alike share this.
#[derive(Debug)]
pub struct Deformation {
    pub palette: JointPalette,
    landmarks: Arc<Landmarks>,
    /// Made on first use, since a GPU can draw the pose without them.
    vertices: OnceLock<Deformed>,
}

/// An instance's vertices and their place, in a pose.
pub struct Placed<'a> {
    pub world_from_stored: DAffine3,
    pub positions: &'a [[f32; 3]],
    pub normals: &'a [[f32; 3]],
    /// The box around `positions`.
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

    /// The same scene and overrides at another moment.
    pub fn moved_to(&self, scene: &Scene, moment: Option<Moment>) -> Self {
        self.changed(scene, moment, self.overrides.clone())
    }

    /// Another pose of the same scene. Vertices that have not moved are shared with this one.
    pub fn changed(&self, scene: &Scene, moment: Option<Moment>, overrides: Overrides) -> Self {
        let mut parameters = scene.animation.evaluate(moment);
        for (parameter, &value) in &overrides {
            parameters[parameter.0] = value;
        }
        let world_from_node = world_transforms(scene, &parameters);

        let mut deformed = HashMap::new();
        for (id, instance) in scene.instance_ids().zip(&scene.instances) {
            let Some(deformer) = &instance.deformer else {
                continue;
            };

            let world_from_file = world_from_file(scene, &world_from_node, instance.node);
            let palette = deformer.palette(&parameters, &world_from_node, &world_from_file);
            let deformation = match self.deformed.get(&id) {
                Some(before) if before.palette == palette => before.clone(),
                before => {
                    let find = || Arc::new(Landmarks::of(&scene.shape_of(id).geometry, deformer));
                    Arc::new(Deformation {
                        palette,
                        landmarks: before.map_or_else(find, |before| before.landmarks.clone()),
                        vertices: OnceLock::new(),
                    })
                }
            };
            deformed.insert(id, deformation);
        }

        Self {
            moment,
            overrides,
            revision: Revision::next(),
            parameters,
            world_from_node,
            deformed,
        }
    }

    pub fn deformation(&self, instance: InstanceId) -> Option<&Arc<Deformation>> {
        self.deformed.get(&instance)
    }

    /// An instance's skinned or morphed vertices.
    pub fn deformed(&self, scene: &Scene, instance: InstanceId) -> Option<&Deformed> {
        let Deformation {
            palette, vertices, ..
        } = &**self.deformation(instance)?;
        if let Some(known) = vertices.get() {
            return Some(known);
        }

        // They are made outside `get_or_init`, because a thread that helps with other work meanwhile could come to
        // wait for itself.
        let deformer = scene.instances[instance].deformer.as_ref()?;
        let made = deformer.apply(&scene.shape_of(instance).geometry, palette);
        Some(vertices.get_or_init(|| made))
    }

    pub fn world_from_stored(&self, scene: &Scene, instance: InstanceId) -> DAffine3 {
        // Skinned vertices are placed by their joints, so the instance's own node does not move them.
        let skin_origin = self
            .deformation(instance)
            .and_then(|deformation| deformation.palette.skin_origin);
        if let Some(origin) = skin_origin.filter(|origin| origin.is_finite()) {
            return DAffine3::from_translation(origin);
        }

        let world_from_node = self.world_from_node[scene.instances[instance].node.index()];
        DAffine3 {
            translation: world_from_node.transform_point3(scene.shape_of(instance).origin),
            ..world_from_node
        }
    }

    pub fn placed<'a>(&'a self, scene: &'a Scene, instance: InstanceId) -> Placed<'a> {
        let shape = scene.shape_of(instance);
        let world_from_stored = self.world_from_stored(scene, instance);

        match self.deformed(scene, instance) {
            Some(vertices) => Placed {
                world_from_stored,
                positions: &vertices.positions,
                normals: &vertices.normals,
                bounds: vertices.bounds,
            },
            None => Placed {
                world_from_stored,
                positions: &shape.geometry.positions,
                normals: &shape.geometry.normals,
                bounds: shape.bounds,
            },
        }
    }

    /// The box around an instance's stored positions. For a deformed one it is an estimate, which moves few vertices.
    pub fn estimated_bounds(&self, scene: &Scene, instance: InstanceId) -> Bounds {
        let shape = scene.shape_of(instance);
        match (
            self.deformation(instance),
            &scene.instances[instance].deformer,
        ) {
            (Some(posed), Some(deformer)) => {
                posed
                    .landmarks
                    .bounds(&shape.geometry, deformer, &posed.palette)
            }
            _ => shape.bounds,
        }
    }

    /// A quick box around some instances, not tight where they are turned or deformed.
    pub fn loose_bounds(
        &self,
        scene: &Scene,
        instances: impl Iterator<Item = InstanceId>,
    ) -> Bounds {
        let of_instance = |id: InstanceId| {
            self.estimated_bounds(scene, id)
                .transformed(&self.world_from_stored(scene, id))
        };
        instances
            .map(of_instance)
            .fold(Bounds::EMPTY, Bounds::union)
    }

    /// The position of each joint and of its parent joint. A joint without one stands in for its own parent.
    pub fn bones(&self, scene: &Scene) -> Vec<[DVec3; 2]> {
        let skins = scene
            .instances
            .iter()
            .filter_map(|instance| instance.skin());
        let joints: BTreeSet<NodeId> = skins
            .flat_map(|skin| &skin.joints)
            .filter_map(|joint| joint.node)
            .collect();

        let position = |node: NodeId| self.world_from_node[node.index()].translation;
        let bone = |&joint: &NodeId| {
            let parent = scene.nodes[joint].parent;
            let parent_joint = parent.filter(|parent| joints.contains(parent));
            [position(joint), position(parent_joint.unwrap_or(joint))]
        };
        joints.iter().map(bone).collect()
    }
}

/// Each node's `world_from_node`. A node whose transform would be too large stays where its parent is.
pub fn world_transforms(scene: &Scene, parameters: &[f64]) -> Vec<DAffine3> {
    let mut transforms: Vec<DAffine3> = Vec::with_capacity(scene.nodes.len());
    for node in &scene.nodes {
        let world_from_parent = match node.parent {
            Some(parent) => transforms[parent.index()],
            None => DAffine3::IDENTITY,
        };
        let world_from_node = world_from_parent * node.transform(parameters);

        let factors = world_from_node.to_cols_array();
        if factors.iter().all(|factor| factor.abs() < LARGEST_FACTOR) {
            transforms.push(world_from_node);
        } else {
            transforms.push(world_from_parent);
        }
    }
    transforms
}

/// Places the file that a node came from. A linked file hangs under a node that turns and scales it.
pub fn world_from_file(scene: &Scene, world_from_node: &[DAffine3], node: NodeId) -> DAffine3 {
    let root = scene.file_root(node);
    root.map_or(DAffine3::IDENTITY, |root| world_from_node[root.index()])
}
