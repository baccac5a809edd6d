//! Follows the build through objects and parts, and enters what it reaches into the scene.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::find_part;
use super::mesh::{self, BuiltMesh, MeshSettings};
use super::part::{ModelPart, Placement};
use super::properties::Surface;
use crate::diagnostic::{ErrorKind, Result, WarningKind, Warnings, fail, shortened};
use crate::limits;
use crate::math::{Axis, linear_color};
use crate::read::{Load, left_out};
use crate::scene::material::Alpha;
use crate::scene::{Instance, Map, MapKind, Material, MaterialId, Node, NodeId, ShapeId};

const MILLIMETER: f64 = 0.001;

/// An object, by the number of its part and its id there.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ObjectKey {
    part: usize,
    id: u32,
}

/// A shape of the scene, with the material of each slot.
type StoredMesh = (ShapeId, Arc<[Option<MaterialId>]>);

struct Placer<'a, 'b> {
    load: &'a mut Load<'b>,
    /// Those that have been read. The first is the root.
    parts: Vec<Arc<ModelPart>>,
    /// Holds `None` for a part that cannot be read.
    parts_by_path: HashMap<PathBuf, Option<usize>>,
    parts_by_name: HashMap<String, Option<usize>>,
    /// The objects that the current one lies in.
    ancestors: Vec<ObjectKey>,
    /// The objects with triangles, in order of first use, and each one's place in that order.
    meshes: Vec<ObjectKey>,
    mesh_numbers: HashMap<ObjectKey, usize>,
    placed_meshes: Vec<(NodeId, usize)>,
    materials: HashMap<(usize, Surface), MaterialId>,
}

pub fn build(load: &mut Load, root: ModelPart) -> Result<()> {
    if root.build.is_empty() {
        fail!(Empty, "nothing to draw: the build has no items");
    }

    load.scene.unit_meters = Some(root.unit_meters.unwrap_or(MILLIMETER));
    load.scene.up_axis = Axis::Z;
    load.scene.declares_up_axis = true;

    let root = Arc::new(root);
    let mut placer = Placer {
        load,
        parts: vec![root.clone()],
        parts_by_path: [(root.path.clone(), Some(0))].into_iter().collect(),
        parts_by_name: HashMap::default(),
        ancestors: Vec::new(),
        meshes: Vec::new(),
        mesh_numbers: HashMap::default(),
        placed_meshes: Vec::new(),
        materials: HashMap::default(),
    };

    for item in &root.build {
        placer.place(item, 0, None)?;
    }
    placer.add_instances()
}

impl Placer<'_, '_> {
    fn warn(
        &mut self,
        part: usize,
        kind: WarningKind,
        line: u32,
        message: impl FnOnce() -> String,
    ) {
        let mut warnings = Warnings::default();
        warnings.add(kind, line, message);
        self.merge_warnings(part, warnings);
    }

    fn merge_warnings(&mut self, part: usize, warnings: Warnings) {
        let file = &self.load.scene.files[self.parts[part].file];
        self.load.warnings.merge(warnings, &file.name);
    }

    /// Adds the nodes for an item or a component that is written in the part `home`.
    fn place(&mut self, placement: &Placement, home: usize, parent: Option<NodeId>) -> Result<()> {
        self.load.job.check()?;
        self.load.budget.charge(1, size_of::<Node>())?;
        limits::DEPTH.check(self.ancestors.len())?;
        limits::INSTANCES.check(self.load.scene.nodes.len() + self.placed_meshes.len())?;

        let Some(key) = self.object_of(placement, home)? else {
            return Ok(());
        };
        let part = self.parts[key.part].clone();
        let object = &part.objects[&key.id];

        self.load.budget.charge(object.name.len(), 1)?;
        let node = Node {
            name: object.name.clone(),
            parent,
            parent_from_node: placement.parent_from_object,
            ..Node::default()
        };
        let node = NodeId::push(&mut self.load.scene.nodes, node);

        if !object.triangles.is_empty() {
            let number = *self.mesh_numbers.entry(key).or_insert_with(|| {
                self.meshes.push(key);
                self.meshes.len() - 1
            });
            self.placed_meshes.push((node, number));
        }

        self.ancestors.push(key);
        for component in &object.components {
            self.place(component, key.part, Some(node))?;
        }
        self.ancestors.pop();
        Ok(())
    }

    /// Returns `None`, with a warning, for an object that is not there or would lie within itself.
    fn object_of(&mut self, placement: &Placement, home: usize) -> Result<Option<ObjectKey>> {
        let Placement {
            object: id, line, ..
        } = *placement;
        let part = match &placement.part {
            Some(name) => self.part_named(name, home, line)?,
            None => Some(home),
        };
        let Some(part) = part else {
            return Ok(None);
        };

        let key = ObjectKey { part, id };
        if !self.parts[part].objects.contains_key(&id) {
            self.warn(home, WarningKind::BrokenReference, line, || {
                format!("object {id} is placed, but is not there")
            });
            return Ok(None);
        }
        if self.ancestors.contains(&key) {
            self.warn(home, WarningKind::Cycle, line, || {
                format!("component skipped: object {id} would lie within itself")
            });
            return Ok(None);
        }
        Ok(Some(key))
    }

    fn part_named(&mut self, name: &str, home: usize, line: u32) -> Result<Option<usize>> {
        if let Some(&known) = self.parts_by_name.get(name) {
            return Ok(known);
        }

        let part = match find_part(self.load.files, name, &self.parts[home].path) {
            Some(path) => self.part_at(path)?,
            None => {
                self.warn(home, WarningKind::MissingModel, line, || {
                    format!("the part {} is not in the archive", shortened(name, 300))
                });
                None
            }
        };
        self.parts_by_name.insert(name.to_owned(), part);
        Ok(part)
    }

    /// Reads a part on its first use. One that is damaged costs only its own objects.
    fn part_at(&mut self, path: PathBuf) -> Result<Option<usize>> {
        if let Some(&known) = self.parts_by_path.get(&path) {
            return Ok(known);
        }

        let number = match ModelPart::open(self.load, &path) {
            Ok(part) => Some(self.add_part(part)),
            Err(cause) if matches!(cause.kind(), ErrorKind::OverLimit | ErrorKind::Cancelled) => {
                return Err(cause);
            }
            Err(cause) => {
                self.load.scene.warnings.push(left_out(&cause));
                None
            }
        };
        self.parts_by_path.insert(path, number);
        Ok(number)
    }

    fn add_part(&mut self, part: ModelPart) -> usize {
        let number = self.parts.len();
        let has_other_unit =
            part.unit_meters.is_some() && part.unit_meters != self.load.scene.unit_meters;
        self.parts.push(Arc::new(part));

        if has_other_unit {
            self.warn(number, WarningKind::UnitOrAxis, 0, || {
                "this part's unit is ignored: that of the root part applies".into()
            });
        }
        number
    }

    fn add_instances(mut self) -> Result<()> {
        let job = self.load.job;
        let settings = MeshSettings {
            is_indexed: self.load.scene.is_indexed,
            has_lines: !self.load.files.is_nested_archive(),
            budget: self.load.budget,
        };

        let keys = std::mem::take(&mut self.meshes);
        let parts = &self.parts;
        let build_mesh = |key: &ObjectKey| {
            job.check()?;
            let part = &parts[key.part];
            mesh::build(part, &part.objects[&key.id], settings)
        };
        let built: Vec<Result<BuiltMesh>> = keys.par_iter().map(build_mesh).collect();

        let mut stored = Vec::new();
        for (key, mesh) in keys.into_iter().zip(built) {
            stored.push(self.store(key, mesh?)?);
        }

        for (node, number) in self.placed_meshes {
            if let Some((shape, materials)) = stored[number].clone() {
                self.load.scene.instances.push(Instance {
                    node,
                    shape,
                    materials,
                    deformer: None,
                });
            }
        }
        Ok(())
    }

    /// Returns `None` for a mesh with nothing to draw.
    fn store(&mut self, key: ObjectKey, mesh: BuiltMesh) -> Result<Option<StoredMesh>> {
        self.merge_warnings(key.part, mesh.warnings);

        let object = &self.parts[key.part].objects[&key.id];
        let scene = &mut self.load.scene;
        scene.source.positions += object.vertices.len() as u64;
        scene.source.faces += object.triangles.len() as u64;
        scene.unused_positions.count += mesh.unused_vertices as u64;

        let Some(shape) = mesh.shape else {
            return Ok(None);
        };

        // Only the slots that gave a part have their material read.
        let mut materials = vec![None; mesh.surfaces.len()];
        for part in &shape.parts {
            let slot = part.slot as usize;
            if let Some(surface) = mesh.surfaces[slot] {
                materials[slot] = Some(self.material(key.part, surface)?);
            }
        }
        Ok(Some((
            ShapeId::push(&mut self.load.scene.shapes, shape),
            materials.into(),
        )))
    }

    fn material(&mut self, part_number: usize, surface: Surface) -> Result<MaterialId> {
        if let Some(&id) = self.materials.get(&(part_number, surface)) {
            return Ok(id);
        }
        self.load.budget.charge(1, 2 * size_of::<Material>())?;

        let part = &self.parts[part_number];
        let material = match surface {
            Surface::Base { group, index } => {
                let base = part
                    .properties
                    .base(group, index)
                    .expect("a paint names only what is there");
                Material {
                    name: if base.name.is_empty() {
                        format!("material {group}.{index}")
                    } else {
                        base.name.clone()
                    },
                    base_color: linear_color(base.color.truncate().into()),
                    opacity: base.color.w,
                    ..Material::PLAIN
                }
            }
            Surface::Texture(id) => {
                let texture = &part.properties.textures[&id];
                let image =
                    self.load
                        .image(texture.path.as_str().into(), &part.path, texture.line)?;
                Material {
                    name: format!("texture {id}"),
                    maps: vec![Map {
                        sampler: texture.sampler,
                        ..Map::new(MapKind::BaseColor, image)
                    }],
                    // A print is solid where its texture is clear.
                    alpha: Alpha::Ignore,
                    ..Material::PLAIN
                }
            }
        };

        let id = MaterialId::push(&mut self.load.scene.materials, material.finished());
        self.materials.insert((part_number, surface), id);
        Ok(id)
    }
}
