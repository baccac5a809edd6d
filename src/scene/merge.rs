//! One scene inside another: files that are opened together, and models that a file links.

use std::mem;
use std::sync::Arc;

use glam::DAffine3;

use super::material::Provenance;
use super::{Flaw, Instance, Node, NodeId, Scene};

/// What is left of a scene whose shapes, materials and images another has adopted. It can be attached there many times.
#[derive(Debug)]
pub struct Subtree(Scene);

impl Subtree {
    /// It has its own unit, axis, nodes and animation. Its instances point into the scene that has adopted it.
    pub fn scene(&self) -> &Scene {
        &self.0
    }

    /// What hangs on the nodes of one name, or failing that below them, standing still where it does in the file.
    pub fn part_named(&self, name: &str) -> Option<Self> {
        let own = &self.0;
        let lineage = |instance: &Instance| {
            std::iter::successors(Some(&own.nodes[instance.node]), |node| {
                Some(&own.nodes[node.parent?])
            })
        };

        let is_on_node = |instance: &&Instance| own.nodes[instance.node].name == name;
        let is_below_node = |instance: &&Instance| lineage(instance).any(|node| node.name == name);
        let mut chosen: Vec<&Instance> = own.instances.iter().filter(is_on_node).collect();
        if chosen.is_empty() {
            chosen.extend(own.instances.iter().filter(is_below_node));
        }

        let mut part = own.without_content();
        for instance in chosen {
            let node = Node {
                name: own.nodes[instance.node].name.clone(),
                parent_from_node: lineage(instance).fold(DAffine3::IDENTITY, |below, node| {
                    node.parent_from_node * below
                }),
                ..Node::default()
            };
            let node = NodeId::push(&mut part.nodes, node);
            part.instances.push(Instance {
                node,
                deformer: None,
                ..instance.clone()
            });
        }
        (!part.instances.is_empty()).then_some(Self(part))
    }

    /// Turns and scales it to the axis and unit of a scene. What either does not declare is left as it is.
    pub fn converted_to(&self, whole: &Scene) -> DAffine3 {
        self.0.converted_to(whole)
    }
}

impl Scene {
    /// Turns and scales it to the axis and unit of another scene. What either does not declare is left as it is.
    pub fn converted_to(&self, other: &Self) -> DAffine3 {
        let scale = match (self.unit_meters, other.unit_meters) {
            (Some(own), Some(wanted)) => own / wanted,
            _ => 1.0,
        };
        let own_axis = if self.declares_up_axis {
            self.up_axis
        } else {
            other.up_axis
        };

        DAffine3::from_mat3(own_axis.turned_to(other.up_axis) * scale)
    }

    /// Hangs each scene under a node named after its file, in the first axis and unit that any of them declares.
    pub fn merged(scenes: Vec<Self>) -> Self {
        let mut whole = Self::default();
        whole.take_conventions(scenes.iter());

        for scene in scenes {
            let name = scene.first_file_name().to_owned();
            let subtree = whole.adopt(scene);
            let root = Node {
                name,
                parent_from_node: subtree.converted_to(&whole),
                ..Node::default()
            };
            whole.attach(&subtree, root);
        }
        whole
    }

    /// Takes the format of the first of some scenes, and the first axis and unit that any of them declares.
    pub fn take_conventions<'a>(&mut self, mut scenes: impl Iterator<Item = &'a Self> + Clone) {
        let Some(first) = scenes.clone().next() else {
            return;
        };
        let with_axis = scenes.clone().find(|scene| scene.declares_up_axis);

        self.format = first.format;
        self.is_indexed = first.is_indexed;
        self.up_axis = with_axis.unwrap_or(first).up_axis;
        self.declares_up_axis = with_axis.is_some();
        self.unit_meters = scenes.find_map(|scene| scene.unit_meters);
    }

    /// The name of the first file, without its folders.
    fn first_file_name(&self) -> &str {
        self.files
            .first()
            .and_then(|file| file.name.rsplit(['/', '\\']).next())
            .unwrap_or_default()
    }

    /// Takes over everything that is stored only once, and points the other scene's instances at its new place.
    pub fn adopt(&mut self, mut other: Self) -> Subtree {
        other.shift_content(&IdOffsets::after(self));

        self.shapes.append(&mut other.shapes);
        self.materials.append(&mut other.materials);
        self.images.append(&mut other.images);
        self.files.append(&mut other.files);
        self.dependencies.append(&mut other.dependencies);

        self.bad_normals.add(mem::take(&mut other.bad_normals));
        self.unused_positions
            .add(mem::take(&mut other.unused_positions));
        self.warnings.append(&mut other.warnings);
        self.source += other.source;
        self.document = self.document.take().or(other.document.take());

        Subtree(other)
    }

    /// Adds `root`, and under it a copy of the subtree's nodes, with what hangs on them and what moves them.
    ///
    /// Nodes are in depth-first order, so the root's parent must be the last node or one of its ancestors.
    pub fn attach(&mut self, subtree: &Subtree, root: Node) -> NodeId {
        let root = NodeId::push(
            &mut self.nodes,
            Node {
                is_file: true,
                ..root
            },
        );

        let mut other = subtree.0.clone();
        other.shift_nodes(self.nodes.len() as u32, root);
        other.shift_parameters(self.animation.parameters.len());

        self.nodes.append(&mut other.nodes);
        self.instances.append(&mut other.instances);
        self.cameras.append(&mut other.cameras);
        self.lights.append(&mut other.lights);

        self.animation.append(other.animation);

        match (&mut self.robot, other.robot) {
            (Some(robot), Some(further)) => robot.append(further),
            (robot @ None, further) => *robot = further,
            (Some(_), None) => {}
        }

        root
    }

    fn shift_content(&mut self, by: &IdOffsets) {
        for shape in &mut self.shapes {
            shape.source.file.0 += by.files;
            if let Some(surface) = &mut shape.surface {
                *surface += by.surfaces;
            }
        }

        for instance in &mut self.instances {
            instance.shape.0 += by.shapes;
            for material in Arc::make_mut(&mut instance.materials).iter_mut().flatten() {
                material.0 += by.materials;
            }
        }

        for material in &mut self.materials {
            for map in &mut material.maps {
                map.image.0 += by.images;
            }
            if let Provenance::VariantOf(original) = &mut material.provenance {
                original.0 += by.materials;
            }
        }

        if let Some(robot) = &mut self.robot {
            for place in robot.places_mut() {
                place.file.0 += by.files;
            }
        }

        shift_flaw(&mut self.bad_normals, by);
        shift_flaw(&mut self.unused_positions, by);
    }

    /// Also hangs the nodes that have no parent under `root`.
    fn shift_nodes(&mut self, by: u32, root: NodeId) {
        for node in &mut self.nodes {
            let parent = node.parent.map_or(root, |parent| NodeId(parent.0 + by));
            node.parent = Some(parent);
        }

        for instance in &mut self.instances {
            instance.node.0 += by;
            if let Some(deformer) = &mut instance.deformer
                && let Some(skin) = &mut Arc::make_mut(deformer).skin
            {
                for joint in &mut skin.joints {
                    joint.node = joint.node.map(|node| NodeId(node.0 + by));
                }
            }
        }

        for camera in &mut self.cameras {
            camera.node.0 += by;
        }
        for light in &mut self.lights {
            light.node.0 += by;
        }

        if let Some(robot) = &mut self.robot {
            for link in &mut robot.links {
                link.node.0 += by;
            }
            for placement in &mut robot.placements {
                placement.node.0 += by;
            }
        }
    }

    fn shift_parameters(&mut self, by: usize) {
        for instance in &mut self.instances {
            if let Some(deformer) = &mut instance.deformer {
                for morph in &mut Arc::make_mut(deformer).morphs {
                    morph.weights.0 += by;
                }
            }
        }

        for step in self.nodes.iter_mut().flat_map(|node| &mut node.steps) {
            step.values.0 += by;
        }
        for channel in &mut self.animation.channels {
            channel.target.0 += by;
        }
        for camera in &mut self.cameras {
            camera.extent.0 += by;
        }
        for light in &mut self.lights {
            light.color.0 += by;
        }

        let joints = self.robot.iter_mut().flat_map(|robot| &mut robot.joints);
        for parameter in joints.filter_map(|joint| joint.parameter.as_mut()) {
            parameter.0 += by;
        }
    }
}

/// What to add to a scene's ids so that they follow those of another scene.
struct IdOffsets {
    shapes: u32,
    files: u32,
    materials: u32,
    images: u32,
    surfaces: u32,
}

impl IdOffsets {
    fn after(scene: &Scene) -> Self {
        let last_surface = scene.shapes.iter().filter_map(|shape| shape.surface).max();
        Self {
            shapes: scene.shapes.len() as u32,
            files: scene.files.len() as u32,
            materials: scene.materials.len() as u32,
            images: scene.images.len() as u32,
            surfaces: last_surface.map_or(0, |last| last + 1),
        }
    }
}

fn shift_flaw(flaw: &mut Flaw, by: &IdOffsets) {
    if let Some(place) = &mut flaw.first {
        place.file.0 += by.files;
    }
    for (shape, _) in &mut flaw.samples {
        if let Some(shape) = shape {
            shape.0 += by.shapes;
        }
    }
}
