//! glTF 2.0 and GLB. serde reads the JSON; the `gltf` crate is not used because it panics on some damaged files.

mod animation;
mod attachments;
mod buffers;
mod data;
#[cfg(feature = "draco")]
mod draco;
mod extensions;
mod json;
mod material;
mod mesh;
#[cfg(feature = "meshopt-compression")]
mod meshopt;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use glam::{DAffine3, DMat4};

use super::Load;
use super::files::Input;
use crate::build::Usage;
use crate::diagnostic::{Result, WarningKind};
use crate::gltf::{codes, schema};
use crate::limits;
use crate::scene::animation::{Parameter, StepKind, TransformStep};
use crate::scene::deform::{Deformer, Influences, Joint, Morph, MorphTarget, Skin};
use crate::scene::{FileSummary, ImageId, Instance, MaterialId, Node, NodeId, ShapeId};
use buffers::Buffers;
use data::{Data, item};
use mesh::{BuiltMesh, JointWeights, UsedPositions};

/// The memory charged for each vertex of an instance that is skinned or morphed.
const DEFORMED_VERTEX_BYTES: usize = 64;

const IDENTITY_QUATERNION: [f64; 4] = [0.0, 0.0, 0.0, 1.0];

/// A mesh whose shape is in the scene, with what its instances need.
struct StoredMesh {
    shape: ShapeId,
    materials: Arc<[Option<MaterialId>]>,
    targets: Arc<[MorphTarget]>,
    weights: Vec<JointWeights>,
}

/// A property of a node that a channel can drive.
#[derive(Clone, Copy)]
struct Animatable {
    parameter: Parameter,
    /// How many numbers it has.
    width: usize,
}

/// Adds a file's content to the scene. A `usize` in its maps is an index into one of the file's lists.
struct GltfReader<'a, 'b> {
    load: &'a mut Load<'b>,
    data: &'a Data<'a>,
    /// Each node of the file that has been walked, with the node or nodes of the scene that show its mesh.
    nodes: Vec<(usize, NodeId)>,
    node_ids: HashMap<usize, NodeId>,
    animated_nodes: HashSet<usize>,
    /// Keyed by node and channel path.
    animatables: HashMap<(usize, &'a str), Animatable>,
    /// Holds `None` for a mesh with nothing to draw.
    meshes: HashMap<usize, Option<Arc<StoredMesh>>>,
    used_positions: UsedPositions,
    materials: HashMap<Option<usize>, MaterialId>,
    images: HashMap<usize, ImageId>,
}

pub(super) fn read(load: &mut Load, input: Input) -> Result<()> {
    let is_binary = input.head.starts_with(codes::glb::MAGIC);
    let bytes = if is_binary {
        input.read_all(load.budget)?
    } else {
        input.read_text(load.budget)?
    };
    let (json, binary) = if is_binary {
        data::split_glb(&bytes)?
    } else {
        (&bytes[..], &[][..])
    };

    let root = json::parse(json, is_binary, load)?;
    extensions::check(&root, &mut load.warnings)?;
    mention_files(&root, load);

    load.add_source_file(&load.model.clone(), None);
    load.scene.unit_meters = Some(1.0);
    load.scene.declares_up_axis = true;
    load.about = asset_entries(&root);
    load.scene.document = Some(summary(&root, load.options.visual_scene));
    let (root, buffers) = Buffers::load(root, binary, load)?;
    let data = Data::new(&root, buffers, load.budget);

    // Nodes come first, since a skin may name any of them as a joint.
    let mut reader = GltfReader::new(load, &data);
    for node in reader.roots()? {
        reader.walk(node, None, 1)?;
    }
    reader.add_instances()?;
    reader.add_animations()
}

/// Notes the file of every image and buffer, whether it is used or not.
fn mention_files(root: &schema::Root, load: &Load) {
    let images = root.images.iter().map(|image| &image.uri);
    let buffers = root.buffers.iter().map(|buffer| &buffer.uri);

    for uri in images.chain(buffers).flatten() {
        load.files
            .find_unused(uri.as_str().into(), &load.model, &load.model);
    }
}

fn affine_from_columns(columns: [f64; 16]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(&columns))
}

impl<'a, 'b> GltfReader<'a, 'b> {
    fn new(load: &'a mut Load<'b>, data: &'a Data<'a>) -> Self {
        let animated_nodes = data
            .root
            .animations
            .iter()
            .flat_map(|animation| &animation.channels)
            .filter_map(|channel| channel.target.node)
            .collect();

        Self {
            load,
            data,
            nodes: Vec::new(),
            node_ids: HashMap::default(),
            animated_nodes,
            animatables: HashMap::default(),
            meshes: HashMap::default(),
            used_positions: UsedPositions::default(),
            materials: HashMap::default(),
            images: HashMap::default(),
        }
    }

    /// Turns the failure of one part into a warning, unless it must end the load.
    fn or_warn<T>(
        &mut self,
        kind: WarningKind,
        what: &str,
        result: Result<T>,
    ) -> Result<Option<T>> {
        self.load.job.check()?;

        match result {
            Ok(value) => Ok(Some(value)),
            Err(cause) if self.load.budget.is_spent() => Err(cause),
            Err(cause) => {
                let message = || format!("{what} skipped: {}", cause.message());
                self.load.warnings.add_about(kind, what, 0, message);
                Ok(None)
            }
        }
    }

    /// The nodes of the chosen scene; in a file without scenes, all that have no parent.
    fn roots(&self) -> Result<Vec<usize>> {
        let root = self.data.root;
        if !root.scenes.is_empty() {
            let chosen = chosen_scene(root, self.load.options.visual_scene);
            let scene = item(&root.scenes, chosen, "scene")?;
            return Ok(scene.nodes.clone());
        }

        let children: HashSet<usize> = root
            .nodes
            .iter()
            .flat_map(|node| &node.children)
            .copied()
            .collect();
        let parentless = (0..root.nodes.len()).filter(|node| !children.contains(node));
        Ok(parentless.collect())
    }

    /// Adds a node and all its descendants to the scene.
    fn walk(&mut self, index: usize, parent: Option<NodeId>, depth: usize) -> Result<()> {
        limits::DEPTH.check(depth)?;
        // Each node may bring an instance, so it counts twice.
        limits::INSTANCES.check(2 * self.load.scene.nodes.len())?;

        let root = self.data.root;
        if index >= root.nodes.len() || self.node_ids.contains_key(&index) {
            self.load.warnings.add(WarningKind::Cycle, 0, || {
                format!(
                    "node {index} skipped: it is not there, has two parents, or is part of a cycle"
                )
            });
            return Ok(());
        }

        let written = &root.nodes[index];
        let id = self.add_node(index, written, parent);
        if let Some(camera) = written.camera.and_then(|camera| root.cameras.get(camera)) {
            self.add_camera(camera, id, &written.name);
        }
        if let Some(used) = &written.extensions.light
            && let Some(light) = root.extensions.lights.lights.get(used.light)
        {
            self.add_light(light, id, &written.name);
        }

        let copies = written
            .extensions
            .instancing
            .as_ref()
            .map(|instancing| self.add_copies(instancing, id));
        match self
            .or_warn(WarningKind::BadMesh, "instancing", copies.transpose())?
            .flatten()
        {
            Some(copies) => self
                .nodes
                .extend(copies.into_iter().map(|copy| (index, copy))),
            None => self.nodes.push((index, id)),
        }

        for &child in &written.children {
            self.walk(child, Some(id), depth + 1)?;
        }
        Ok(())
    }

    fn add_node(&mut self, index: usize, written: &schema::Node, parent: Option<NodeId>) -> NodeId {
        let mut node = Node {
            name: written.name.clone(),
            parent,
            ..Node::default()
        };
        match written.matrix {
            Some(columns) => node.parent_from_node = affine_from_columns(columns),
            None => self.compose_transform(index, written, &mut node),
        }

        let id = NodeId::push(&mut self.load.scene.nodes, node);
        self.node_ids.insert(index, id);
        id
    }

    /// Multiplies a node's translation, rotation and scale. An animated node also keeps them as separate steps.
    fn compose_transform(&mut self, index: usize, written: &schema::Node, node: &mut Node) {
        let translation = written.translation.unwrap_or_default();
        let rotation = written.rotation.unwrap_or(IDENTITY_QUATERNION);
        let scale = written.scale.unwrap_or([1.0; 3]);
        let is_animated = self.animated_nodes.contains(&index);

        for (path, kind, values) in [
            ("translation", StepKind::Translate, &translation[..]),
            ("rotation", StepKind::Quaternion, &rotation),
            ("scale", StepKind::Scale, &scale),
        ] {
            node.parent_from_node *= kind.transform(values);
            if is_animated {
                let values = self.add_animatable(index, path, values);
                node.steps.push(TransformStep { kind, values });
            }
        }
    }

    fn add_animatable(&mut self, node: usize, path: &'a str, values: &[f64]) -> Parameter {
        // The copies of GPU instancing share their node's weights.
        if let Some(known) = self.animatables.get(&(node, path)) {
            return known.parameter;
        }

        let parameter = self.load.scene.animation.add_parameters(values);
        let width = values.len();
        self.animatables
            .insert((node, path), Animatable { parameter, width });
        parameter
    }

    /// Places the mesh of every node that was walked, and counts the positions that none of them uses.
    fn add_instances(&mut self) -> Result<()> {
        for (index, node) in std::mem::take(&mut self.nodes) {
            let added = self.add_instance(index, node);
            self.or_warn(WarningKind::BadMesh, "mesh", added)?;
        }

        let unused: usize = self.used_positions.values().map(Usage::unused_count).sum();
        self.load.scene.unused_positions.count = unused as u64;
        Ok(())
    }

    fn add_instance(&mut self, index: usize, node: NodeId) -> Result<()> {
        let Some(mesh_index) = self.data.root.nodes[index].mesh else {
            return Ok(());
        };
        let Some(mesh) = self.mesh(mesh_index)? else {
            return Ok(());
        };

        let deformer = self.deformer(index, mesh_index, &mesh)?;
        let deformed_vertices = match deformer {
            Some(_) => self.load.scene.shapes[mesh.shape].geometry.positions.len(),
            None => 0,
        };
        self.load
            .budget
            .charge(deformed_vertices, DEFORMED_VERTEX_BYTES)?;

        self.load.scene.instances.push(Instance {
            node,
            shape: mesh.shape,
            materials: mesh.materials.clone(),
            deformer: deformer.map(Arc::new),
        });
        Ok(())
    }

    /// The morph and the skin of a node's mesh, if it has either.
    fn deformer(
        &mut self,
        node_index: usize,
        mesh_index: usize,
        mesh: &StoredMesh,
    ) -> Result<Option<Deformer>> {
        let root = self.data.root;
        let node = &root.nodes[node_index];
        let mut deformer = Deformer::default();

        if !mesh.targets.is_empty() {
            let mut weights = if node.weights.is_empty() {
                root.meshes[mesh_index].weights.clone()
            } else {
                node.weights.clone()
            };
            weights.resize(mesh.targets.len(), 0.0);
            deformer.morphs.push(Morph {
                weights: self.add_animatable(node_index, "weights", &weights),
                targets: mesh.targets.clone(),
                is_normalized: false,
            });
        }

        let skin = match node.skin {
            Some(skin) if !mesh.weights.is_empty() => self.skin(skin, &mesh.weights).map(Some),
            _ => Ok(None),
        };
        deformer.skin = self.or_warn(WarningKind::BadSkin, "skin", skin)?.flatten();

        let deforms = deformer.skin.is_some() || !deformer.morphs.is_empty();
        Ok(deforms.then_some(deformer))
    }

    /// Builds a mesh on its first use. Returns `None` if it has nothing to draw.
    fn mesh(&mut self, index: usize) -> Result<Option<Arc<StoredMesh>>> {
        if let Some(stored) = self.meshes.get(&index) {
            return Ok(stored.clone());
        }

        let written = item(&self.data.root.meshes, index, "mesh")?;
        let BuiltMesh {
            shape,
            targets,
            weights,
        } = mesh::build(self.data, written, &mut self.used_positions, self.load)?;
        let Some(mut shape) = shape else {
            self.meshes.insert(index, None);
            return Ok(None);
        };
        if shape.name.is_empty() {
            shape.name = format!("mesh {index}");
        }

        // Only the primitives that gave a part have their material read.
        let mut materials = vec![None; written.primitives.len()];
        for part in &shape.parts {
            let slot = part.slot as usize;
            let named = self.material(written.primitives[slot].material);
            materials[slot] = match self.or_warn(WarningKind::MissingMaterial, "material", named)? {
                Some(material) => Some(material),
                None => Some(self.material(None)?),
            };
        }

        let stored = Arc::new(StoredMesh {
            shape: ShapeId::push(&mut self.load.scene.shapes, shape),
            materials: materials.into(),
            targets: targets.into(),
            weights,
        });
        self.meshes.insert(index, Some(stored.clone()));
        Ok(Some(stored))
    }

    fn skin(&self, index: usize, weights: &[JointWeights]) -> Result<Skin> {
        let written = item(&self.data.root.skins, index, "skin")?;
        let joint_count = written.joints.len();
        self.load.budget.charge(joint_count, size_of::<Joint>())?;

        // A matrix that is missing or not finite counts as the identity.
        let finite_matrix = |columns: [f64; 16]| {
            let matrix = affine_from_columns(columns);
            if matrix.is_finite() {
                matrix
            } else {
                DAffine3::IDENTITY
            }
        };
        let inverse_binds = match written.inverse_bind_matrices {
            Some(accessor) => self.data.read(accessor, finite_matrix)?,
            None => Vec::new(),
        };
        let joints = written
            .joints
            .iter()
            .enumerate()
            .map(|(number, node)| Joint {
                node: self.node_ids.get(node).copied(),
                joint_from_shape: inverse_binds.get(number).copied().unwrap_or_default(),
            });

        let mut influences = Influences::default();
        for point in weights {
            influences.push_point(point.iter().copied(), joint_count);
        }

        Ok(Skin {
            name: written.name.clone(),
            joints: joints.collect(),
            bind_shape: DAffine3::IDENTITY,
            influences: Arc::new(influences),
        })
    }
}

fn chosen_scene(root: &schema::Root, wanted: Option<usize>) -> usize {
    wanted.or(root.scene).unwrap_or(0)
}

fn asset_entries(root: &schema::Root) -> Vec<(String, String)> {
    let entries = [
        ("generator", root.asset.generator.clone()),
        ("copyright", root.asset.copyright.clone()),
        ("extensions", root.extensions_used.join(", ")),
    ];
    entries.map(|(label, text)| (label.to_owned(), text)).into()
}

fn summary(root: &schema::Root, wanted_scene: Option<usize>) -> FileSummary {
    let name = |(scene, number): (&schema::Scene, usize)| match scene.name.as_str() {
        "" => format!("Scene {number}"),
        name => name.to_owned(),
    };

    FileSummary {
        elements: Vec::new(),
        visual_scenes: root.scenes.iter().zip(1..).map(name).collect(),
        shown_scene: chosen_scene(root, wanted_scene),
    }
}
