//! Builds each geometry that is placed, once and in parallel, and binds materials to its instances.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::geometry::{self, BuiltGeometry, ShapeRequest};
use super::library::Library;
use super::survey::{MeshSurvey, texcoord_inputs};
use super::tree::{Element, Tree};
use super::{MeshPlacement, Reader, abridged};
use crate::diagnostic::{Result, WarningKind};
use crate::limits;
use crate::scene::{Flaw, Instance, MaterialId, ShapeId};

/// A chain of more controllers than this is taken for a cycle.
const MOST_CONTROLLERS: usize = 16;

/// Shapes are built this many at a time, so that each batch reuses the memory of the one before.
const SHAPES_PER_BATCH: usize = 1024;

/// The memory that is charged for each part and each symbol of a shape when materials are bound to it.
const BINDING_BYTES: usize = 16;

/// The `<instance_material>` for each material symbol.
type MaterialBindings<'a> = HashMap<&'a str, Element<'a>>;

/// A `<mesh>`, and the controllers through which it is reached.
pub struct ControlledMesh<'a> {
    pub mesh: Element<'a>,
    /// `<morph>`s and `<skin>`s, from the mesh outwards.
    pub controllers: Vec<Element<'a>>,
}

/// What an `<instance_geometry>` or `<instance_controller>` asks for, wherever its node is placed.
struct MeshUse<'a> {
    /// The number of its [`ShapeRequest`].
    request: usize,
    controlled: ControlledMesh<'a>,
    bindings: MaterialBindings<'a>,
    /// The material of each slot, once the first instance has been bound.
    materials: Option<Arc<[Option<MaterialId>]>>,
}

/// The placements, grouped so that each shape is built once and each set of materials is bound once.
struct GroupedPlacements<'a> {
    requests: Vec<ShapeRequest<'a>>,
    uses: Vec<MeshUse<'a>>,
    /// Each placement that leads to a mesh, with the number of its use.
    placements: Vec<(MeshPlacement<'a>, usize)>,
}

struct SlottedShape<'a> {
    id: ShapeId,
    /// The first primitive of each material slot.
    slots: Vec<Element<'a>>,
}

impl<'a> Reader<'a, '_, '_> {
    pub(super) fn add_instances(&mut self) -> Result<()> {
        limits::INSTANCES.check(self.load.scene.nodes.len() + self.placements.len())?;
        let mut grouped = self.group_placements();
        let shapes = self.build_shapes(&grouped.requests)?;

        self.load.scene.instances.reserve(grouped.placements.len());
        for (placement, use_number) in grouped.placements {
            let used = &mut grouped.uses[use_number];
            let Some(shape) = &shapes[used.request] else {
                continue;
            };

            let materials = match &used.materials {
                Some(materials) => materials.clone(),
                None => {
                    let materials =
                        self.bind_materials(shape, placement.instance, &used.bindings)?;
                    used.materials = Some(materials.clone());
                    materials
                }
            };
            let deformer = self.deformer(&used.controlled, placement, shape.id)?;
            self.load.scene.instances.push(Instance {
                node: placement.node,
                shape: shape.id,
                materials,
                deformer,
            });
        }
        Ok(())
    }

    fn group_placements(&mut self) -> GroupedPlacements<'a> {
        let library = self.library;
        let all = std::mem::take(&mut self.placements);
        let plain_meshes: Vec<Option<Element>> = if all.len() < SHAPES_PER_BATCH {
            all.iter()
                .map(|placement| plain_mesh(library, placement))
                .collect()
        } else {
            all.par_iter()
                .map(|placement| plain_mesh(library, placement))
                .collect()
        };

        let mut requests = Vec::new();
        let mut request_numbers = HashMap::default();
        let mut number_of_request = |controlled: &ControlledMesh<'a>| {
            let mesh = controlled.mesh;
            let number = *request_numbers.entry(mesh).or_insert_with(|| {
                requests.push(ShapeRequest {
                    mesh,
                    is_deformed: false,
                });
                requests.len() - 1
            });

            requests[number].is_deformed |= !controlled.controllers.is_empty();
            number
        };

        let mut uses = Vec::new();
        let mut use_numbers = HashMap::default();
        let mut placements = Vec::with_capacity(all.len());
        for (placement, plain_mesh) in all.into_iter().zip(plain_meshes) {
            // An instance without children binds nothing, so only its mesh matters.
            let is_childless = placement.instance.numbers().len() == 1;
            let key = plain_mesh.filter(|_| is_childless);

            let use_number = match use_numbers.entry(key.unwrap_or(placement.instance)) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(vacant) => {
                    let controlled = plain_mesh.map(|mesh| ControlledMesh {
                        mesh,
                        controllers: Vec::new(),
                    });
                    let Some(controlled) =
                        controlled.or_else(|| self.mesh_behind(placement.instance))
                    else {
                        continue;
                    };
                    let bindings = material_bindings(placement.instance);
                    let request = number_of_request(&controlled);
                    uses.push(MeshUse {
                        request,
                        controlled,
                        bindings,
                        materials: None,
                    });
                    *vacant.insert(uses.len() - 1)
                }
            };
            placements.push((placement, use_number));
        }

        GroupedPlacements {
            requests,
            uses,
            placements,
        }
    }

    /// The mesh that an instance shows. An unplaced `<geometry>` serves as its own instance.
    fn mesh_behind(&mut self, instance: Element<'a>) -> Option<ControlledMesh<'a>> {
        let target = match instance.name() {
            "geometry" => instance,
            "instance_controller" => self.follow_url(instance, &["controller", "geometry"])?,
            _ => self.follow_url(instance, &["geometry", "controller"])?,
        };
        self.mesh_of(target)
    }

    /// The mesh of a `<geometry>`, or the one that a `<controller>` leads to.
    pub(super) fn mesh_of(&mut self, mut element: Element<'a>) -> Option<ControlledMesh<'a>> {
        let mut controllers = Vec::new();
        while let Some(controller) = element.child("skin").or(element.child("morph")) {
            if controllers.len() == MOST_CONTROLLERS {
                self.warn(controller, |warnings, line| {
                    warnings.add(WarningKind::Cycle, line, || {
                        "controller skipped: its sources run in a cycle".into()
                    })
                });
                return None;
            }

            controllers.insert(0, controller);
            element = self.library.follow(
                controller,
                "source",
                &["geometry", "controller"],
                &mut self.load.warnings,
            )?;
        }

        if let Some(hull) = element.child("convex_mesh") {
            self.warn(hull, |warnings, line| {
                warnings.add_about(WarningKind::NotShown, "convex_mesh", line, || {
                    "<convex_mesh> is not shown".into()
                })
            });
        }
        let mesh = element.child("mesh")?;
        Some(ControlledMesh { mesh, controllers })
    }

    /// Adds a shape to the scene for each request. The result has `None` for one that has nothing to draw.
    fn build_shapes(
        &mut self,
        requests: &[ShapeRequest<'a>],
    ) -> Result<Vec<Option<SlottedShape<'a>>>> {
        let library = self.library;
        let job = self.load.job;
        let budget = self.load.budget;
        let is_indexed = self.load.scene.is_indexed;
        let build = |request: &ShapeRequest<'a>| {
            job.check()?;
            geometry::build(library, request, is_indexed, budget)
        };
        let results = requests
            .chunks(SHAPES_PER_BATCH)
            .flat_map(|batch| match batch {
                [only] => vec![build(only)],
                _ => batch.par_iter().map(build).collect(),
            });

        let mut shapes = Vec::new();

        self.load.scene.shapes.reserve(requests.len());
        for (result, request) in results.zip(requests) {
            let file = &library.document(request.mesh).name;
            let built = result.map_err(|error| error.in_file(file))?;

            shapes.push(self.add_shape(built, file));
        }

        // The counts describe the file, so they include the meshes that nothing places.
        for mesh in unplaced_meshes(&library.documents[0].tree, requests) {
            self.load.scene.source += MeshSurvey::of(library, mesh).counts;
        }
        Ok(shapes)
    }

    fn add_shape(&mut self, built: BuiltGeometry<'a>, file: &str) -> Option<SlottedShape<'a>> {
        let scene = &mut self.load.scene;
        let id = built
            .shape
            .map(|shape| ShapeId::push(&mut scene.shapes, shape));

        let on_shape = |flaw: Flaw| Flaw {
            samples: flaw.samples.iter().map(|&(_, point)| (id, point)).collect(),
            ..flaw
        };
        scene.bad_normals.add(on_shape(built.bad_normals));
        scene.unused_positions.add(on_shape(built.unused_positions));
        scene.source += built.counts;
        self.load.warnings.merge(built.warnings, file);

        Some(SlottedShape {
            id: id?,
            slots: built.slots,
        })
    }

    /// The material of each slot that has something in it.
    fn bind_materials(
        &mut self,
        shape: &SlottedShape<'a>,
        instance: Element<'a>,
        bindings: &MaterialBindings<'a>,
    ) -> Result<Arc<[Option<MaterialId>]>> {
        let parts = &self.load.scene.shapes[shape.id].parts;
        let slots: Vec<u32> = parts.iter().map(|part| part.slot).collect();
        self.load
            .budget
            .charge(slots.len() + shape.slots.len(), BINDING_BYTES)?;

        // Exporters leave out the symbol where there is only one material.
        let only_binding = if bindings.len() == 1 && shape.slots.len() == 1 {
            bindings.values().next()
        } else {
            None
        };

        let mut materials = vec![None; shape.slots.len()];
        for slot in slots {
            let primitive = shape.slots[slot as usize];
            let symbol = primitive.attribute("material").unwrap_or_default();
            let binding = bindings.get(symbol).or(only_binding).copied();

            let element = match binding {
                Some(binding) => {
                    self.library
                        .follow(binding, "target", &["material"], &mut self.load.warnings)
                }
                None => self.unbound_material(symbol, instance, bindings),
            };
            if let Some(element) = element {
                let set_of = |name: &str| {
                    binding
                        .and_then(|binding| bound_set(name, binding, primitive))
                        .unwrap_or(0)
                };
                materials[slot as usize] = Some(self.material(element, set_of)?);
            }
        }
        Ok(materials.into())
    }

    /// The `<material>` for a symbol without a binding. Exporters leave that out where the symbol is the material's id.
    fn unbound_material(
        &mut self,
        symbol: &str,
        instance: Element<'a>,
        bindings: &MaterialBindings<'a>,
    ) -> Option<Element<'a>> {
        if symbol.is_empty() {
            return None;
        }

        let material = self
            .library
            .find(instance.tree.root(), symbol, &["material"]);
        if material.is_none() && !bindings.is_empty() {
            self.warn(instance, |warnings, line| {
                warnings.add(WarningKind::MissingMaterial, line, || {
                    format!("no material is bound to the symbol {}", abridged(symbol))
                });
            });
        }
        material
    }
}

/// The mesh of an `<instance_geometry>` that leads straight to one, as nearly all do. Any thread can look for it.
fn plain_mesh<'a>(library: &Library<'a>, placement: &MeshPlacement<'a>) -> Option<Element<'a>> {
    let instance = placement.instance;
    if instance.name() != "instance_geometry" {
        return None;
    }

    let url = instance.attribute("url")?;
    library
        .find(instance.tree.root(), url, &["geometry"])?
        .child("mesh")
}

fn unplaced_meshes<'a>(tree: &'a Tree, requests: &[ShapeRequest<'a>]) -> Vec<Element<'a>> {
    let meshes = requests.iter().map(|request| request.mesh);
    let placed = meshes.filter(|mesh| mesh.tree.number == tree.number);
    if placed.clone().count() == tree.count("mesh") {
        return Vec::new();
    }

    let placed: HashSet<Element> = placed.collect();
    tree.all("mesh")
        .filter(|mesh| !placed.contains(mesh))
        .collect()
}

fn material_bindings(instance: Element<'_>) -> MaterialBindings<'_> {
    let Some(list) = instance.at(&["bind_material", "technique_common"]) else {
        return HashMap::default();
    };
    list.children_named("instance_material")
        .map(|binding| (binding.attribute("symbol").unwrap_or_default(), binding))
        .collect()
}

/// The shape's texcoord set for a texture that asks for `name`. A shape numbers its sets in the order of their inputs.
fn bound_set(name: &str, binding: Element, primitive: Element) -> Option<usize> {
    let mut bound_inputs = binding.children_named("bind_vertex_input");
    let set = bound_inputs
        .find(|input| input.attribute("semantic") == Some(name))?
        .count("input_set")?;

    texcoord_inputs(primitive).position(|input| input.count("set") == Some(set))
}
