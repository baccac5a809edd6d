//! glTF 2.0 and GLB. serde reads the JSON; the `gltf` crate is not used because it panics on some damaged files.

mod animation;
mod data;
mod material;
mod mesh;
mod schema;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use glam::{DAffine3, DMat4};

use super::Load;
use super::files::Input;
use crate::diagnostic::{Error, Result, fail, shortened};
use crate::limits::{self, Budget};
use crate::scene::animation::{Parameter, Step, StepKind};
use crate::scene::deform::{Deformer, Influences, Joint, Morph, Skin, Target};
use crate::scene::{Camera, ImageId, Instance, MaterialId, Node, NodeId, ShapeId};
use data::{Data, item};

const EXTENSIONS: [&str; 5] = [
    "KHR_texture_transform",
    "KHR_materials_unlit",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_mesh_quantization",
    "EXT_texture_webp",
];

/// A mesh once it is built.
struct Placed {
    shape: ShapeId,
    materials: Arc<[Option<MaterialId>]>,
    targets: Arc<[Target]>,
    weights: Vec<Vec<(u32, f32)>>,
}

struct Reader<'a, 'b> {
    load: &'a mut Load<'b>,
    data: &'a Data<'a>,
    /// The scene's node for each of the file's that is in it, in the order of the walk.
    nodes: Vec<(usize, NodeId)>,
    node_ids: HashMap<usize, NodeId>,
    animated: HashSet<usize>,
    /// By node and channel path, with the number of values.
    parameters: HashMap<(usize, &'a str), (Parameter, usize)>,
    meshes: HashMap<usize, Option<Arc<Placed>>>,
    uses: mesh::Uses,
    materials: HashMap<usize, MaterialId>,
    images: HashMap<usize, ImageId>,
}

pub(super) fn read(load: &mut Load, input: Input) -> Result<()> {
    let is_binary = input.head.starts_with(b"glTF");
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
    // An object of two bytes in the file may be a struct of hundreds.
    load.budget
        .charge(memchr::memchr_iter(b'{', json).count(), 500)?;
    let root = parse(json, is_binary, load.budget)?;
    if let Some(lacking) = root
        .extensions_required
        .iter()
        .find(|name| !EXTENSIONS.contains(&name.as_str()))
    {
        fail!(
            "the file requires the extension {}, which meshlens does not read",
            shortened(lacking, 100)
        );
    }
    let ignored: Vec<&str> = root
        .extensions_used
        .iter()
        .map(String::as_str)
        .filter(|name| !EXTENSIONS.contains(name))
        .collect();
    if !ignored.is_empty() {
        load.warnings.add(0, || {
            format!(
                "extensions that are not shown: {}",
                shortened(&ignored.join(", "), 500)
            )
        });
    }
    load.add_source_file(&load.model.clone(), None);
    load.scene.unit_meters = Some(1.0);
    let data = Data::new(&root, binary, load)?;
    let animated = root
        .animations
        .iter()
        .flat_map(|animation| &animation.channels)
        .filter_map(|channel| channel.target.node)
        .collect();
    let mut reader = Reader {
        load,
        data: &data,
        nodes: Vec::new(),
        node_ids: HashMap::default(),
        animated,
        parameters: HashMap::default(),
        meshes: HashMap::default(),
        uses: mesh::Uses::default(),
        materials: HashMap::default(),
        images: HashMap::default(),
    };
    for node in reader.roots()? {
        reader.walk(node, None, 1)?;
    }
    for (index, node) in std::mem::take(&mut reader.nodes) {
        let added = reader.add_instance(index, node);
        reader.or_warn("mesh", added)?;
    }
    reader.load.scene.unused_positions.count = reader
        .uses
        .values()
        .flatten()
        .filter(|is_used| !**is_used)
        .count() as u64;
    reader.add_animations()
}

fn parse(json: &[u8], is_binary: bool, budget: &Budget) -> Result<schema::Root> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        asset: schema::Asset,
    }
    let json = String::from_utf8_lossy(crate::text::trim(json));
    let parsed = serde_json::from_str::<schema::Root>(&json).or_else(|cause| {
        let may_mend = cause.is_data() && budget.charge(json.len(), 32).is_ok();
        let mended = may_mend
            .then(|| serde_json::from_str(&json).ok())
            .flatten()
            .and_then(|mut value| {
                schema::mend(&mut value);
                serde_json::from_value(value).ok()
            });
        mended.ok_or(cause)
    });
    let version = parsed
        .as_ref()
        .map(|root| root.asset.version.clone())
        .or_else(|_| serde_json::from_str::<Versioned>(&json).map(|root| root.asset.version));
    if let Some(version) = version
        .ok()
        .filter(|version| !version.is_empty() && !version.starts_with('2'))
    {
        fail!(
            "this is glTF {}, a format that meshlens does not read; it reads glTF 2",
            shortened(&version, 10)
        );
    }
    parsed.map_err(|cause| {
        let fault = if cause.is_eof() {
            "truncated"
        } else {
            "malformed"
        };
        Error::new(format!(
            "the glTF's JSON is {fault}: {}",
            shortened(&cause.to_string(), 200)
        ))
        .at(if is_binary { 0 } else { cause.line() as u32 })
    })
}

impl<'a> Reader<'a, '_> {
    /// Turns the failure of one part into a warning, unless it must end the load.
    fn or_warn<T>(&mut self, what: &str, result: Result<T>) -> Result<Option<T>> {
        self.load.job.check()?;
        match result {
            Err(cause) if !self.load.budget.is_spent() => {
                self.load
                    .warnings
                    .add_about(what, 0, || format!("{what} skipped: {}", cause.message()));
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    /// The nodes of the chosen scene; in a file without scenes, all that have no parent.
    fn roots(&self) -> Result<Vec<usize>> {
        let root = self.data.root;
        if root.scenes.is_empty() {
            let children: HashSet<usize> = root
                .nodes
                .iter()
                .flat_map(|node| &node.children)
                .copied()
                .collect();
            return Ok((0..root.nodes.len())
                .filter(|node| !children.contains(node))
                .collect());
        }
        Ok(item(
            &root.scenes,
            self.load.options.visual_scene.or(root.scene).unwrap_or(0),
            "scene",
        )?
        .nodes
        .clone())
    }

    fn walk(&mut self, index: usize, parent: Option<NodeId>, depth: usize) -> Result<()> {
        limits::DEPTH.check(depth)?;
        limits::INSTANCES.check(2 * self.nodes.len())?;
        let Some(written) = self
            .data
            .root
            .nodes
            .get(index)
            .filter(|_| !self.node_ids.contains_key(&index))
        else {
            self.load.warnings.add(0, || {
                format!(
                    "node {index} skipped: it is not there, has two parents, or is part of a cycle"
                )
            });
            return Ok(());
        };
        let mut node = Node {
            name: written.name.clone(),
            parent,
            ..Node::default()
        };
        let (translation, rotation, scale) = (
            written.translation.unwrap_or_default(),
            written.rotation.unwrap_or([0.0, 0.0, 0.0, 1.0]),
            written.scale.unwrap_or([1.0; 3]),
        );
        for (path, kind, values) in [
            ("translation", StepKind::Translate, &translation[..]),
            ("rotation", StepKind::Quaternion, &rotation),
            ("scale", StepKind::Scale, &scale),
        ] {
            node.parent_from_node *= kind.transform(values);
            if self.animated.contains(&index) && written.matrix.is_none() {
                node.steps.push(Step {
                    kind,
                    values: self.add_parameter(index, path, values),
                });
            }
        }
        node.parent_from_node = written.matrix.map_or(node.parent_from_node, |columns| {
            DAffine3::from_mat4(DMat4::from_cols_array(&columns))
        });
        let id = NodeId::push(&mut self.load.scene.nodes, node);
        self.nodes.push((index, id));
        self.node_ids.insert(index, id);
        if let Some(camera) = written
            .camera
            .and_then(|camera| self.data.root.cameras.get(camera))
        {
            let extent = camera
                .perspective
                .as_ref()
                .map(|lens| lens.yfov.to_degrees())
                .or(camera.orthographic.as_ref().map(|lens| lens.ymag.abs()));
            let scene = &mut self.load.scene;
            let name = [&written.name, &camera.name]
                .into_iter()
                .find(|name| !name.is_empty())
                .cloned()
                .unwrap_or_else(|| format!("camera {}", scene.cameras.len() + 1));
            let extent = extent
                .filter(|&extent| extent > 0.0)
                .map(|extent| scene.animation.add_parameters(&[extent]));
            scene.cameras.extend(extent.map(|extent| Camera {
                name,
                node: id,
                is_orthographic: camera.perspective.is_none(),
                extent,
                is_horizontal: false,
            }));
        }
        written
            .children
            .iter()
            .try_for_each(|&child| self.walk(child, Some(id), depth + 1))
    }

    fn add_parameter(&mut self, node: usize, path: &'a str, values: &[f64]) -> Parameter {
        let parameter = self.load.scene.animation.add_parameters(values);
        self.parameters
            .insert((node, path), (parameter, values.len()));
        parameter
    }

    fn add_instance(&mut self, index: usize, node: NodeId) -> Result<()> {
        let root = self.data.root;
        let written = &root.nodes[index];
        let Some(mesh) = written.mesh else {
            return Ok(());
        };
        let Some(placed) = self.mesh(mesh)? else {
            return Ok(());
        };
        let mut deformer = Deformer::default();
        if !placed.targets.is_empty() {
            let mut weights = if written.weights.is_empty() {
                root.meshes[mesh].weights.clone()
            } else {
                written.weights.clone()
            };
            weights.resize(placed.targets.len(), 0.0);
            deformer.morphs.push(Morph {
                weights: self.add_parameter(index, "weights", &weights),
                targets: placed.targets.clone(),
                is_normalized: false,
            });
        }
        let skin = written
            .skin
            .filter(|_| !placed.weights.is_empty())
            .map(|skin| self.skin(skin, &placed.weights))
            .transpose();
        deformer.skin = self.or_warn("skin", skin)?.flatten();
        let deformer =
            (deformer.skin.is_some() || !deformer.morphs.is_empty()).then(|| Arc::new(deformer));
        self.load.budget.charge(
            deformer.as_ref().map_or(0, |_| {
                self.load.scene.shapes[placed.shape]
                    .geometry
                    .positions
                    .len()
            }),
            64,
        )?;
        self.load.scene.instances.push(Instance {
            node,
            shape: placed.shape,
            materials: placed.materials.clone(),
            deformer,
        });
        Ok(())
    }

    fn mesh(&mut self, index: usize) -> Result<Option<Arc<Placed>>> {
        if let Some(placed) = self.meshes.get(&index) {
            return Ok(placed.clone());
        }
        let written = item(&self.data.root.meshes, index, "mesh")?;
        let mesh::BuiltMesh {
            shape,
            targets,
            weights,
        } = mesh::build(self.data, written, &mut self.uses, self.load)?;
        let mut materials = vec![None; written.primitives.len()];
        for slot in shape
            .iter()
            .flat_map(|shape| &shape.parts)
            .map(|part| part.slot as usize)
        {
            let material = written.primitives[slot]
                .material
                .map(|material| self.material(material))
                .transpose();
            materials[slot] = self.or_warn("material", material)?.flatten();
        }
        let placed = shape.map(|mut shape| {
            if shape.name.is_empty() {
                shape.name = format!("mesh {index}");
            }
            Arc::new(Placed {
                shape: ShapeId::push(&mut self.load.scene.shapes, shape),
                materials: materials.into(),
                targets: targets.into(),
                weights,
            })
        });
        Ok(self.meshes.entry(index).or_insert(placed).clone())
    }

    fn skin(&self, index: usize, weights: &[Vec<(u32, f32)>]) -> Result<Skin> {
        let written = item(&self.data.root.skins, index, "skin")?;
        self.load
            .budget
            .charge(written.joints.len(), size_of::<Joint>())?;
        let matrix = |columns: [f64; 16]| {
            Some(DAffine3::from_mat4(DMat4::from_cols_array(&columns)))
                .filter(DAffine3::is_finite)
                .unwrap_or_default()
        };
        let matrices = written
            .inverse_bind_matrices
            .map(|accessor| self.data.read(accessor, matrix))
            .transpose()?
            .unwrap_or_default();
        let joint = |(number, node): (usize, &usize)| Joint {
            node: self.node_ids.get(node).copied(),
            joint_from_shape: matrices.get(number).copied().unwrap_or_default(),
        };
        let mut influences = Influences::default();
        weights
            .iter()
            .for_each(|pairs| influences.push_point(pairs.iter().copied(), written.joints.len()));
        Ok(Skin {
            joints: written.joints.iter().enumerate().map(joint).collect(),
            bind_shape: DAffine3::IDENTITY,
            influences: Arc::new(influences),
        })
    }
}
