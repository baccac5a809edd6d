//! Several files as one scene.

use std::mem;
use std::sync::Arc;

use glam::DAffine3;

use super::{Flaw, Node, NodeId, Scene};

impl Scene {
    /// Hangs each scene under a node named after its file, turned and scaled to the first one's axis and unit, then
    /// moved by each of its transforms.
    pub fn merged(scenes: Vec<(Self, Vec<DAffine3>)>) -> Self {
        let Some((first, _)) = scenes.first() else {
            return Self::default();
        };
        let mut whole = Self {
            format: first.format,
            is_indexed: first.is_indexed,
            unit_meters: first.unit_meters,
            up_axis: first.up_axis,
            ..Self::default()
        };

        for (mut scene, placements) in scenes {
            // If either file names no unit, the two are taken to share one.
            let scale = match (scene.unit_meters, whole.unit_meters) {
                (Some(own), Some(first)) => own / first,
                _ => 1.0,
            };
            let whole_from_file =
                DAffine3::from_mat3(scene.up_axis.turned_to(whole.up_axis) * scale);
            let name = scene.first_file_name().to_owned();

            whole.take_content(&mut scene);
            for placement in placements {
                let node = Node {
                    name: name.clone(),
                    parent_from_node: placement * whole_from_file,
                    is_file: true,
                    ..Node::default()
                };
                let root = NodeId::push(&mut whole.nodes, node);
                whole.add_tree(scene.clone(), root);
            }
        }
        whole
    }

    /// The name of the first file, without its folders.
    fn first_file_name(&self) -> &str {
        self.files
            .first()
            .and_then(|file| file.name.rsplit(['/', '\\']).next())
            .unwrap_or_default()
    }

    /// Takes over everything that is stored only once, and points the other scene's instances at its new place.
    fn take_content(&mut self, other: &mut Self) {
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
    }

    /// Adds the nodes, with what hangs on them and what moves them.
    fn add_tree(&mut self, mut other: Self, root: NodeId) {
        other.shift_nodes(self.nodes.len() as u32, root);
        other.shift_parameters(self.animation.parameters.len());
        other.shift_channels(self.animation.channels.len());

        self.nodes.append(&mut other.nodes);
        self.instances.append(&mut other.instances);
        self.cameras.append(&mut other.cameras);
        self.lights.append(&mut other.lights);

        let animation = &mut self.animation;
        animation.parameters.append(&mut other.animation.parameters);
        animation.channels.append(&mut other.animation.channels);
        animation.clips.append(&mut other.animation.clips);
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
            for map in material.maps.iter_mut().flatten() {
                map.image.0 += by.images;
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
    }

    fn shift_channels(&mut self, by: usize) {
        for clip in &mut self.animation.clips {
            for channel in &mut clip.channels {
                *channel += by;
            }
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
