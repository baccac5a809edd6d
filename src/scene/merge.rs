//! Several files as one scene.

use std::sync::Arc;

use glam::DAffine3;

use super::{Flaw, Node, NodeId, Scene};

impl Scene {
    /// Hangs each scene under a node named after its file, turned and scaled to the first one's axis and unit, then
    /// moved by each of its transforms.
    pub fn merged(scenes: Vec<(Self, Vec<DAffine3>)>) -> Self {
        let mut whole = match scenes.first() {
            Some((first, _)) => Self {
                format: first.format,
                is_indexed: first.is_indexed,
                unit_meters: first.unit_meters,
                up_axis: first.up_axis,
                ..Self::default()
            },
            None => return Self::default(),
        };
        for (mut scene, placements) in scenes {
            // A file without a unit is taken to share the other's.
            let scale = scene
                .unit_meters
                .zip(whole.unit_meters)
                .map_or(1.0, |(own, first)| own / first);
            let upright = DAffine3::from_mat3(scene.up_axis.turned_to(whole.up_axis) * scale);
            let name = scene
                .files
                .first()
                .and_then(|file| file.name.rsplit(['/', '\\']).next())
                .unwrap_or_default()
                .to_owned();
            whole.take_content(&mut scene);
            for placement in placements {
                let node = Node {
                    name: name.clone(),
                    parent_from_node: placement * upright,
                    is_file: true,
                    ..Node::default()
                };
                let root = NodeId::push(&mut whole.nodes, node);
                whole.add_tree(scene.clone(), root);
            }
        }
        whole
    }

    /// Moves here all that is stored once, and points the other's instances at it.
    fn take_content(&mut self, other: &mut Self) {
        let (shapes, files) = (self.shapes.len() as u32, self.files.len() as u32);
        let (materials, images) = (self.materials.len() as u32, self.images.len() as u32);
        let surfaces = self
            .shapes
            .iter()
            .filter_map(|shape| shape.surface)
            .max()
            .map_or(0, |last| last + 1);
        for shape in &mut other.shapes {
            shape.source.file.0 += files;
            shape.surface = shape.surface.map(|surface| surface + surfaces);
        }
        for instance in &mut other.instances {
            instance.shape.0 += shapes;
            Arc::make_mut(&mut instance.materials)
                .iter_mut()
                .flatten()
                .for_each(|material| material.0 += materials);
        }
        other
            .materials
            .iter_mut()
            .flat_map(|material| material.maps.iter_mut().flatten())
            .for_each(|map| map.image.0 += images);
        let shifted = |mut flaw: Flaw| {
            flaw.first
                .iter_mut()
                .for_each(|place| place.file.0 += files);
            flaw.samples
                .iter_mut()
                .filter_map(|sample| sample.0.as_mut())
                .for_each(|shape| shape.0 += shapes);
            flaw
        };
        self.bad_normals
            .add(shifted(std::mem::take(&mut other.bad_normals)));
        self.unused_positions
            .add(shifted(std::mem::take(&mut other.unused_positions)));
        self.shapes.append(&mut other.shapes);
        self.materials.append(&mut other.materials);
        self.images.append(&mut other.images);
        self.files.append(&mut other.files);
        self.dependencies.append(&mut other.dependencies);
        self.warnings.append(&mut other.warnings);
        self.source += other.source;
        self.document = self.document.take().or(other.document.take());
    }

    /// Adds the nodes, with what hangs on them and what moves them.
    fn add_tree(&mut self, mut other: Self, root: NodeId) {
        other.shift_nodes(self.nodes.len() as u32, root);
        other.shift_parameters(self.animation.parameters.len());
        let listed = other
            .animation
            .clips
            .iter_mut()
            .flat_map(|clip| &mut clip.channels);
        listed.for_each(|channel| *channel += self.animation.channels.len());
        self.nodes.append(&mut other.nodes);
        self.instances.append(&mut other.instances);
        self.cameras.append(&mut other.cameras);
        self.lights.append(&mut other.lights);
        self.animation
            .parameters
            .append(&mut other.animation.parameters);
        self.animation
            .channels
            .append(&mut other.animation.channels);
        self.animation.clips.append(&mut other.animation.clips);
    }

    fn shift_nodes(&mut self, by: u32, root: NodeId) {
        for node in &mut self.nodes {
            node.parent = Some(node.parent.map_or(root, |parent| NodeId(parent.0 + by)));
        }
        for instance in &mut self.instances {
            instance.node.0 += by;
            if let Some(skin) = instance
                .deformer
                .as_mut()
                .and_then(|deformer| Arc::make_mut(deformer).skin.as_mut())
            {
                skin.joints
                    .iter_mut()
                    .filter_map(|joint| joint.node.as_mut())
                    .for_each(|node| node.0 += by);
            }
        }
        self.cameras
            .iter_mut()
            .for_each(|camera| camera.node.0 += by);
        self.lights.iter_mut().for_each(|light| light.node.0 += by);
    }

    fn shift_parameters(&mut self, by: usize) {
        let deformers = self
            .instances
            .iter_mut()
            .filter_map(|instance| instance.deformer.as_mut());
        let weights = deformers
            .flat_map(|deformer| &mut Arc::make_mut(deformer).morphs)
            .map(|morph| &mut morph.weights);
        let steps = self
            .nodes
            .iter_mut()
            .flat_map(|node| &mut node.steps)
            .map(|step| &mut step.values);
        let targets = self
            .animation
            .channels
            .iter_mut()
            .map(|channel| &mut channel.target);
        let extents = self.cameras.iter_mut().map(|camera| &mut camera.extent);
        let colors = self.lights.iter_mut().map(|light| &mut light.color);
        weights
            .chain(steps)
            .chain(targets)
            .chain(extents)
            .chain(colors)
            .for_each(|parameter| parameter.0 += by);
    }
}
