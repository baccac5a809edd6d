//! Builds each geometry that is placed, once and in parallel, and binds materials to its instances.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::Reader;
use super::geometry::{self, BuiltGeometry, Request};
use super::tree::Element;
use crate::diagnostic::{Result, Warnings, shortened};
use crate::limits;
use crate::scene::{Flaw, Instance, MaterialId, ShapeId};

/// What an `<instance_geometry>` or `<instance_controller>` asks for, wherever its node is placed.
struct Use<'a> {
    request: usize,
    /// `<morph>`s and `<skin>`s, from the mesh outwards.
    controllers: Vec<Element<'a>>,
    /// Each symbol's `<instance_material>`.
    bindings: HashMap<&'a str, Element<'a>>,
    materials: Option<Arc<[Option<MaterialId>]>>,
}

/// A shape, and the material symbol of each of its slots.
type Slotted<'a> = (ShapeId, Vec<&'a str>);

/// What instances share a [`Use`] by.
#[derive(PartialEq, Eq, Hash)]
enum Alike<'a> {
    /// The document and url of an `<instance_geometry>` that binds nothing.
    Bare(usize, &'a str),
    Itself(Element<'a>),
}

impl<'a> Reader<'a, '_, '_> {
    pub(super) fn add_instances(&mut self) -> Result<()> {
        let placements = std::mem::take(&mut self.placements);
        limits::INSTANCES.check(self.load.scene.nodes.len() + placements.len())?;
        let (mut requests, mut request_numbers) = (Vec::new(), HashMap::default());
        let (mut uses, mut use_numbers, mut placed) = (
            Vec::new(),
            HashMap::default(),
            Vec::with_capacity(placements.len()),
        );
        for (node, element) in placements {
            let key = match element.attribute("url") {
                Some(url)
                    if element.numbers().len() == 1 && element.name() == "instance_geometry" =>
                {
                    Alike::Bare(element.tree.number, url)
                }
                _ => Alike::Itself(element),
            };
            let number = match use_numbers.entry(key) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(place) => {
                    let Some((request, controllers, bindings)) = self.request_of(element) else {
                        continue;
                    };
                    let request = *request_numbers
                        .entry(request)
                        .or_insert_with_key(|request| {
                            requests.push(request.clone());
                            requests.len() - 1
                        });
                    uses.push(Use {
                        request,
                        controllers,
                        bindings,
                        materials: None,
                    });
                    *place.insert(uses.len() - 1)
                }
            };
            placed.push((node, element, number));
        }
        let shapes = self.build_shapes(&requests)?;
        self.load.scene.instances.reserve(placed.len());
        for (node, element, number) in placed {
            let used = &mut uses[number];
            let Some((shape, symbols)) = &shapes[used.request] else {
                continue;
            };
            let materials = match &used.materials {
                Some(materials) => materials.clone(),
                None => used
                    .materials
                    .insert(self.bind(*shape, symbols, element, &used.bindings)?)
                    .clone(),
            };
            let deformer = self.deformer(
                &used.controllers,
                element,
                node,
                requests[used.request].mesh,
                *shape,
            )?;
            self.load.scene.instances.push(Instance {
                node,
                shape: *shape,
                materials,
                deformer,
            });
        }
        Ok(())
    }

    /// With the controllers and bindings of a [`Use`].
    fn request_of(
        &mut self,
        instance: Element<'a>,
    ) -> Option<(Request<'a>, Vec<Element<'a>>, HashMap<&'a str, Element<'a>>)> {
        let (mesh, controllers) = self.mesh_behind(instance)?;
        let list = instance.at(&["bind_material", "technique_common"]);
        let listed = list
            .into_iter()
            .flat_map(|list| list.children_named("instance_material"));
        let bindings = listed
            .map(|binding| (binding.attribute("symbol").unwrap_or_default(), binding))
            .collect();
        let texcoord_sets = self.texcoord_sets(mesh, &bindings);
        Some((
            Request {
                mesh,
                texcoord_sets,
                is_deformed: !controllers.is_empty(),
            },
            controllers,
            bindings,
        ))
    }

    /// The `<mesh>` that an instance shows, and the controllers on the way to it. A `<geometry>` stands for its own.
    fn mesh_behind(&mut self, instance: Element<'a>) -> Option<(Element<'a>, Vec<Element<'a>>)> {
        let kinds = if instance.name() == "instance_controller" {
            ["controller", "geometry"]
        } else {
            ["geometry", "controller"]
        };
        let first = if instance.name() == "geometry" {
            instance
        } else {
            self.library
                .follow(instance, "url", &kinds, &mut self.load.warnings)?
        };
        self.mesh_of(first)
    }

    pub(super) fn mesh_of(
        &mut self,
        mut element: Element<'a>,
    ) -> Option<(Element<'a>, Vec<Element<'a>>)> {
        const LONGEST_CHAIN: usize = 16;
        let mut controllers = Vec::new();
        while let Some(controller) = element.child("skin").or(element.child("morph")) {
            if controllers.len() == LONGEST_CHAIN {
                self.warn(controller, |warnings, line| {
                    warnings.add(line, || {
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
                warnings.add(line, || "<convex_mesh> is not shown".into())
            });
        }
        Some((element.child("mesh")?, controllers))
    }

    /// The symbols whose textures are bound to another texcoord set than their primitive's first.
    fn texcoord_sets(
        &self,
        mesh: Element<'a>,
        bindings: &HashMap<&'a str, Element<'a>>,
    ) -> Vec<(&'a str, usize)> {
        let bound_set = |primitive: Element<'a>| {
            let symbol = primitive.attribute("material").unwrap_or_default();
            let binding = *bindings.get(symbol)?;
            let material = self.library.find(
                binding.tree.root(),
                binding.attribute("target")?,
                &["material"],
            )?;
            let name = self
                .shader(material, &mut Warnings::default())?
                .texcoord_name()?;
            let set = binding
                .children_named("bind_vertex_input")
                .find(|input| input.attribute("semantic") == Some(name))?
                .count("input_set")?;
            geometry::texcoord_inputs(primitive)
                .position(|input| input.count("set") == Some(set))
                .filter(|&place| place > 0)
                .map(|_| (symbol, set))
        };
        if bindings.is_empty() {
            Vec::new()
        } else {
            geometry::primitives(mesh)
                .filter(|&primitive| geometry::texcoord_inputs(primitive).count() > 1)
                .filter_map(bound_set)
                .collect()
        }
    }

    /// `None` for a request that has nothing to draw.
    fn build_shapes(&mut self, requests: &[Request<'a>]) -> Result<Vec<Option<Slotted<'a>>>> {
        let (library, job, budget, is_indexed) = (
            self.library,
            self.load.job,
            self.load.budget,
            self.load.scene.is_indexed,
        );
        let build = |request: &Request<'a>| {
            job.check()
                .and_then(|()| geometry::build(library, request, is_indexed, budget))
        };
        // In batches, whose results reuse the same memory.
        let built = requests.chunks(1024).flat_map(|batch| match batch {
            [only] => vec![build(only)],
            _ => batch.par_iter().map(build).collect(),
        });
        let (mut shapes, mut meshes, scene) =
            (Vec::new(), HashSet::default(), &mut self.load.scene);
        scene.shapes.reserve(requests.len());
        for (built, request) in built.zip(requests) {
            let name = &library.document(request.mesh).name;
            let BuiltGeometry {
                shape,
                symbols,
                counts,
                warnings,
                bad_normals,
                unused_positions,
            } = built.map_err(|error| error.in_file(name))?;
            let is_variant = !meshes.insert(request.mesh);
            let id = shape.map(|mut shape| {
                shape.is_variant = is_variant;
                ShapeId::push(&mut scene.shapes, shape)
            });
            if !is_variant {
                let on_shape = |flaw: Flaw| Flaw {
                    samples: flaw.samples.iter().map(|sample| (id, sample.1)).collect(),
                    ..flaw
                };
                scene.bad_normals.add(on_shape(bad_normals));
                scene.unused_positions.add(on_shape(unused_positions));
                self.load.warnings.merge(warnings, name);
                scene.source += counts;
            }
            shapes.push(id.map(|id| (id, symbols)));
        }
        let unplaced = library.documents[0]
            .tree
            .all("mesh")
            .filter(|mesh| !meshes.contains(mesh));
        unplaced.for_each(|mesh| scene.source += geometry::source_counts(library, mesh));
        Ok(shapes)
    }

    /// The material of each slot that has something in it.
    fn bind(
        &mut self,
        shape: ShapeId,
        symbols: &[&'a str],
        instance: Element<'a>,
        bindings: &HashMap<&'a str, Element<'a>>,
    ) -> Result<Arc<[Option<MaterialId>]>> {
        let slots: Vec<u32> = self.load.scene.shapes[shape]
            .parts
            .iter()
            .map(|part| part.slot)
            .collect();
        self.load.budget.charge(slots.len() + symbols.len(), 16)?;
        let mut materials = vec![None; symbols.len()];
        for slot in slots {
            let symbol = symbols[slot as usize];
            // Exporters leave out the symbol where there is one material, or the binding where the symbol is its id.
            let binding = bindings.get(symbol).or(bindings
                .values()
                .next()
                .filter(|_| bindings.len() == 1 && symbols.len() == 1));
            let element = match binding {
                Some(&binding) => {
                    self.library
                        .follow(binding, "target", &["material"], &mut self.load.warnings)
                }
                None if symbol.is_empty() => None,
                None => self
                    .library
                    .find(instance.tree.root(), symbol, &["material"]),
            };
            if binding.is_none() && element.is_none() && !symbol.is_empty() && !bindings.is_empty()
            {
                self.warn(instance, |warnings, line| {
                    warnings.add(line, || {
                        format!(
                            "no material is bound to the symbol {}",
                            shortened(symbol, 200)
                        )
                    });
                });
            }
            materials[slot as usize] = element.map(|element| self.material(element)).transpose()?;
        }
        Ok(materials.into())
    }
}
