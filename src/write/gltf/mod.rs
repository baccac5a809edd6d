//! GLB and glTF: the whole scene with its hierarchy, rigs and clips, in metres and with Y up.

mod attachments;
mod builder;
mod factors;
mod materials;
mod resample;
mod skins;
mod tracks;
mod tree;
mod vertices;

use std::io;
use std::path::Path as FilePath;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use glam::{DAffine3, DVec3};

use super::companions::Companions;
use super::images::Images;
use super::losses::Notes;
use super::output::Output;
use super::{Export, Target as FileTarget};
use crate::diagnostic::Result;
use crate::gltf::codes::mode;
use crate::gltf::schema::{self, Accessor};
use crate::math::Axis;
use crate::scene::animation::Curve;
use crate::scene::deform::{Deformer, Skin};
use crate::scene::pose::world_from_file;
use crate::scene::{InstanceId, MaterialId, NodeId, ShapeId, Topology};
use builder::{GENERATOR, GltfBuilder};
use factors::Factors;
use materials::MaterialUse;
use skins::WrittenSkin;
use tracks::{BakedClip, Path, Target, Track};
use tree::{Holder, Tree};
use vertices::{Rig, Vertices};

/// A shape that is placed several times with nothing to deform it.
#[derive(Default)]
struct SharedShape<'a> {
    vertices: Option<Rc<Vertices>>,
    meshes: HashMap<&'a [Option<MaterialId>], u32>,
}

struct Writer<'a, 'b> {
    export: &'a Export<'a>,
    builder: GltfBuilder,
    images: &'a mut Images<'b>,
    notes: &'a mut Notes,
    output: &'a mut Output,
    /// The files beside a .gltf; `None` for a GLB.
    companions: Option<Companions<'a>>,
    known: materials::Known,
    tree: Tree<'a>,
    /// Turns and scales the model, and gives a skin's joints a common ancestor.
    root: Option<u32>,
    /// By the scene's nodes; `None` for one that is left out.
    holders: Vec<Option<Holder>>,
    /// The nodes that show morphed instances.
    morphed: HashMap<InstanceId, u32>,
    shared: HashMap<ShapeId, SharedShape<'a>>,
}

pub fn write(
    export: &Export,
    path: &FilePath,
    images: &mut Images,
    notes: &mut Notes,
    output: &mut Output,
) -> Result<()> {
    let is_binary = FileTarget::of(path)? == FileTarget::Glb;
    let clips = if export.keeps_motion {
        tracks::bake(export.scene, export.pose, export.job)?
    } else {
        Vec::new()
    };

    let mut writer = Writer {
        export,
        builder: GltfBuilder::new(path),
        images,
        notes,
        output,
        companions: (!is_binary)
            .then(|| Companions::of(path, path, &format!("\"generator\":\"{GENERATOR} "))),
        known: materials::Known::default(),
        tree: Tree::default(),
        root: None,
        holders: Vec::new(),
        morphed: HashMap::default(),
        shared: HashMap::default(),
    };

    writer.add_nodes(&clips);
    writer.add_instances()?;
    writer.add_cameras_and_lights()?;
    for clip in &clips {
        writer.add_clip(clip)?;
    }
    writer.finish(path)
}

fn uri_of(file_name: &str) -> String {
    const ESCAPED: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC
        .remove(b'.')
        .remove(b'_')
        .remove(b'-');
    percent_encoding::utf8_percent_encode(file_name, ESCAPED).to_string()
}

impl<'a> Writer<'a, '_> {
    fn finish(mut self, path: &FilePath) -> Result<()> {
        self.tree.write(&mut self.builder)?;
        let copyright = self.export.scene.copyright().unwrap_or_default();

        let Some(companions) = &mut self.companions else {
            let document = self.builder.finish(None, copyright)?;
            return self.output.stage(path, |out| document.write_glb(out));
        };

        let name = companions.name("", "bin");
        let mut document = self.builder.finish(Some(uri_of(&name)), copyright)?;
        self.output.stage(&path.with_file_name(name), |out| {
            Ok(io::copy(&mut document.binary, out).map(drop)?)
        })?;
        self.output
            .stage(path, |out| Ok(io::copy(&mut document.json, out).map(drop)?))
    }

    fn meters(&self) -> f64 {
        self.export.scale * self.export.scene.unit_meters.unwrap_or(1.0)
    }

    /// What is to move an instance's vertices in the file.
    fn deformer(&self, id: InstanceId) -> Option<&'a Deformer> {
        self.export.scene.instances[id]
            .deformer
            .as_deref()
            .filter(|_| self.export.keeps_motion)
    }

    /// For each node, whether it is written. One that only holds what is hidden, or holds a skin, is not.
    fn kept_nodes(&self) -> Vec<bool> {
        let scene = self.export.scene;
        let is_whole = self.export.instances.len() == scene.instances.len();
        let mut is_kept = vec![is_whole; scene.nodes.len()];

        for instance in scene
            .instances
            .iter()
            .filter(|instance| instance.skin().is_some())
        {
            is_kept[instance.node.index()] = false;
        }
        for &id in self.export.instances {
            match scene.instances[id].skin() {
                None => is_kept[scene.instances[id].node.index()] = true,
                Some(skin) => skin
                    .joints
                    .iter()
                    .filter_map(|joint| joint.node)
                    .for_each(|node| is_kept[node.index()] = true),
            }
        }

        let cameras = scene.cameras.iter().map(|camera| camera.node);
        for node in cameras.chain(scene.lights.iter().map(|light| light.node)) {
            is_kept[node.index()] = true;
        }

        for (number, node) in scene.nodes.iter().enumerate().rev() {
            if let (true, Some(parent)) = (is_kept[number], node.parent) {
                is_kept[parent.index()] = true;
            }
        }
        is_kept
    }

    fn add_nodes(&mut self, clips: &[BakedClip]) {
        let Export { scene, pose, .. } = *self.export;

        let upright = DAffine3::from_mat3(self.export.up.turned_to(Axis::Y) * self.meters());
        let has_one_root = scene
            .nodes
            .iter()
            .filter(|node| node.parent.is_none())
            .count()
            == 1;
        let has_skins = self.export.keeps_motion
            && scene
                .instances
                .iter()
                .any(|instance| instance.skin().is_some());
        if upright != DAffine3::IDENTITY || (has_skins && !has_one_root) {
            self.root = Some(
                self.tree
                    .add(None, "root", &Factors::of(&upright), false)
                    .inner,
            );
        }

        let tracks = clips.iter().flat_map(|clip| &clip.tracks);
        let shearing: HashSet<NodeId> = tracks
            .filter_map(|track| {
                if let Target::Inner(node) = track.target {
                    Some(node)
                } else {
                    None
                }
            })
            .collect();

        for ((id, node), is_kept) in (0..).map(NodeId).zip(&scene.nodes).zip(self.kept_nodes()) {
            let parent = node
                .parent
                .and_then(|parent| self.holder(parent))
                .or(self.root);
            let transform = tracks::factors_of(node, &pose.parameters, &Factors::IDENTITY);

            let holder = is_kept.then(|| {
                self.tree
                    .add(parent, &node.name, &transform, shearing.contains(&id))
            });
            self.holders.push(holder);
        }
    }

    /// The node of the file on which what belongs to a node of the scene hangs.
    fn holder(&self, node: NodeId) -> Option<u32> {
        self.holders[node.index()].map(|holder| holder.inner)
    }

    fn add_instances(&mut self) -> Result<()> {
        let scene = self.export.scene;
        let mut copies = vec![0_u32; scene.shapes.len()];
        for &id in self.export.instances {
            copies[scene.instances[id].shape.index()] += 1;
        }

        for &id in self.export.instances {
            let instance = &scene.instances[id];
            let deformer = self.deformer(id);
            let skin = deformer.and_then(|deformer| deformer.skin.as_ref());
            let written_skin = skin
                .map(|skin| WrittenSkin::new(skin, &scene.shape_of(id).geometry.points))
                .transpose()?;

            let is_shared = copies[instance.shape.index()] > 1 && instance.deformer.is_none();
            let mesh = if is_shared {
                self.shared_mesh(id)?
            } else {
                self.own_mesh(id, written_skin.as_ref())?
            };

            let node = self.node_for(id);
            self.tree.node(node).mesh = Some(mesh);
            if let Some((skin, written)) = skin.zip(written_skin) {
                self.tree.node(node).skin = Some(self.add_skin(id, skin, &written)?);
            }
            if deformer.is_some() {
                self.morphed.insert(id, node);
            }

            self.export
                .job
                .advance(scene.shape_of(id).geometry.corner_count() as u64)?;
        }
        Ok(())
    }

    /// A node that has no mesh yet, in the place of an instance.
    fn node_for(&mut self, id: InstanceId) -> u32 {
        let Export { scene, pose, .. } = *self.export;
        let instance = &scene.instances[id];
        let shape = scene.shape_of(id);

        // Joints alone place a skin, so its node stands apart from the others.
        let Some(holder) = self
            .holder(instance.node)
            .filter(|_| instance.skin().is_none())
        else {
            if self.export.keeps_motion {
                return self.tree.add_plain(None, scene.name_of(id));
            }
            let placed = Factors::of(&pose.placed(scene, id).world_from_stored);
            return self
                .tree
                .add(self.root, scene.name_of(id), &placed, false)
                .inner;
        };

        if shape.origin == DVec3::ZERO {
            return self
                .tree
                .with_room(holder, &shape.name, |node| node.mesh.is_some());
        }
        let moved = Factors {
            translation: shape.origin,
            ..Factors::IDENTITY
        };
        self.tree
            .add(Some(holder), &shape.name, &moved, false)
            .inner
    }

    fn add_skin(&mut self, id: InstanceId, skin: &Skin, written: &WrittenSkin) -> Result<u32> {
        let mut nodes = Vec::new();
        let mut is_taken = HashSet::default();

        for &(joint, _) in &written.joints {
            let node = match joint.and_then(|joint| self.holder(joint)) {
                Some(node) if is_taken.insert(node) => node,
                // A skin may not name a node twice.
                Some(node) => self.tree.add_plain(Some(node), ""),
                None => self.still_joint(id),
            };
            nodes.push(node as usize);
        }
        Ok(written.write(&mut self.builder, &skin.name, nodes)? as u32)
    }

    /// A node that stays where the instance's file stands, for the vertices that no joint holds.
    fn still_joint(&mut self, id: InstanceId) -> u32 {
        let Export { scene, pose, .. } = *self.export;

        // All joints need a common ancestor, so the roots so far get one.
        let root = *self
            .root
            .get_or_insert_with(|| self.tree.add_above_roots("root"));
        let place = world_from_file(scene, &pose.world_from_node, scene.instances[id].node);
        self.tree
            .add(Some(root), "bind shape", &Factors::of(&place), false)
            .inner
    }

    fn shared_mesh(&mut self, id: InstanceId) -> Result<u32> {
        let instance = &self.export.scene.instances[id];
        let mut shared = self.shared.remove(&instance.shape).unwrap_or_default();

        let vertices = match shared.vertices.take() {
            Some(vertices) => vertices,
            None => Rc::new(Vertices::add(
                &mut self.builder,
                self.export.scene.shape_of(id),
                &Rig::default(),
            )?),
        };
        let mesh = match shared.meshes.get(&instance.materials[..]) {
            Some(&mesh) => mesh,
            None => self.add_mesh(id, &vertices)?,
        };

        shared.vertices = Some(vertices);
        shared.meshes.insert(&instance.materials, mesh);
        self.shared.insert(instance.shape, shared);
        Ok(mesh)
    }

    fn own_mesh(&mut self, id: InstanceId, skin: Option<&WrittenSkin>) -> Result<u32> {
        let rig = match self.deformer(id) {
            Some(deformer) => Rig {
                skin,
                targets: deformer.morph_targets().collect(),
                posed: None,
            },
            None => Rig {
                posed: self.export.pose.deformed(self.export.scene, id),
                ..Rig::default()
            },
        };

        let vertices = Vertices::add(&mut self.builder, self.export.scene.shape_of(id), &rig)?;
        self.add_mesh(id, &vertices)
    }

    fn add_mesh(&mut self, id: InstanceId, vertices: &Vertices) -> Result<u32> {
        let scene = self.export.scene;
        let shape = scene.shape_of(id);
        let mut mesh = schema::Mesh {
            name: shape.name.clone(),
            ..schema::Mesh::default()
        };

        for primitive in &vertices.primitives {
            let material = self.material(MaterialUse {
                material: scene.instances[id].material(primitive.slot),
                texcoord_sets: shape.geometry.texcoord_set_count(),
                has_colors: primitive.has_colors,
            })?;

            let mut attributes = vertices.attributes.clone();
            let colors = vertices
                .colors
                .filter(|_| primitive.has_colors && material.shows_colors);
            attributes.extend(colors.map(|colors| ("COLOR_0".to_owned(), colors)));
            attributes.extend(
                vertices
                    .tangents
                    .filter(|_| primitive.has_tangents)
                    .map(|tangents| ("TANGENT".to_owned(), tangents)),
            );

            mesh.primitives.push(schema::Primitive {
                attributes,
                indices: Some(primitive.indices),
                material: material.index,
                mode: match primitive.topology {
                    Topology::Points => Some(mode::POINTS),
                    Topology::Lines => Some(mode::LINES),
                    Topology::Triangles => None,
                },
                targets: vertices.targets.clone(),
                ..Default::default()
            });
        }

        if let Some(deformer) = self.deformer(id) {
            let names: Vec<&str> = deformer
                .morph_targets()
                .map(|target| target.name.as_str())
                .collect();
            mesh.weights = deformer.morph_weights(&self.export.pose.parameters);
            mesh.extras = names
                .iter()
                .any(|name| !name.is_empty())
                .then(|| serde_json::json!({ "targetNames": names }));
        }
        Ok(self.builder.add("meshes", mesh)? as u32)
    }

    fn add_cameras_and_lights(&mut self) -> Result<()> {
        let Export { scene, pose, .. } = *self.export;
        let radius = pose.loose_bounds(scene, scene.instance_ids()).radius();

        for camera in &scene.cameras {
            let Some(holder) = self.holder(camera.node) else {
                continue;
            };
            let index = self.builder.add(
                "cameras",
                attachments::camera(camera, &pose.parameters, radius, self.meters()),
            )?;

            let node = self
                .tree
                .with_room(holder, &camera.name, |node| node.camera.is_some());
            self.tree.node(node).camera = Some(index as u32);
        }

        for light in &scene.lights {
            let (Some(holder), Some(written)) = (
                self.holder(light.node),
                attachments::light(light, &pose.parameters, self.meters()),
            ) else {
                continue;
            };
            self.builder.uses_extension("KHR_lights_punctual");

            let node = self
                .tree
                .with_room(holder, &light.name, |node| node.light.is_some());
            self.tree.node(node).light = Some(self.builder.lights.len() as u32);
            self.builder.lights.push(written);
        }
        Ok(())
    }

    /// A clip that moves nothing that is written is left out, since glTF allows no empty one.
    fn add_clip(&mut self, clip: &BakedClip) -> Result<()> {
        let mut animation = schema::Animation {
            name: clip.name.clone(),
            ..schema::Animation::default()
        };

        for track in &clip.tracks {
            let node = match track.target {
                Target::Node(node) => self.holders[node.index()].map(|holder| holder.outer),
                Target::Inner(node) => self.holder(node),
                Target::Instance(id) => self.morphed.get(&id).copied(),
            };
            let Some(node) = node else { continue };

            let (path, sampler) = self.add_track(track)?;
            let target = schema::Target {
                node: Some(node as usize),
                path: path.to_owned(),
            };
            animation.channels.push(schema::Channel {
                sampler: animation.samplers.len(),
                target,
            });
            animation.samplers.push(sampler);
        }

        if !animation.channels.is_empty() {
            self.builder.add("animations", animation)?;
        }
        Ok(())
    }

    /// Returns the name of its path too.
    fn add_track(&mut self, track: &Track) -> Result<(&'static str, schema::AnimationSampler)> {
        fn add_values<const N: usize>(builder: &mut GltfBuilder, track: &Track) -> Result<usize> {
            builder.add_accessor(
                track.values.as_chunks::<N>().0.iter().copied(),
                None,
                Accessor::default(),
            )
        }

        let builder = &mut self.builder;
        let input = builder.add_bounded(track.times.iter().map(|&time| [time]), None)?;
        let (path, output) = match track.path {
            Path::Translation => ("translation", add_values::<3>(builder, track)?),
            Path::Rotation => ("rotation", add_values::<4>(builder, track)?),
            Path::Scale => ("scale", add_values::<3>(builder, track)?),
            Path::Weights => ("weights", add_values::<1>(builder, track)?),
        };

        let interpolation = match track.curve {
            Curve::Step => "STEP",
            Curve::Linear => "LINEAR",
            Curve::Bezier => "CUBICSPLINE",
        };
        Ok((
            path,
            schema::AnimationSampler {
                input,
                output,
                interpolation: interpolation.to_owned(),
            },
        ))
    }
}
