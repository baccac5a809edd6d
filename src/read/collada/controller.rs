//! Skins and morphs.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};

use super::Reader;
use super::geometry::positions_of;
use super::nodes::step_values;
use super::tree::{Element, NO_INDEX};
use crate::build::normals;
use crate::diagnostic::{Result, shortened};
use crate::math::narrow;
use crate::scene::animation::{StepKind, affine_from_rows};
use crate::scene::deform::{Deformer, Influences, Joint, Morph, Skin, Target};
use crate::scene::{NodeId, ShapeId};

impl<'a> Reader<'a, '_, '_> {
    /// What moves the vertices of one instance. `controllers` run from the mesh outwards.
    pub(super) fn deformer(
        &mut self,
        controllers: &[Element<'a>],
        instance: Element<'a>,
        node: NodeId,
        mesh: Element<'a>,
        shape: ShapeId,
    ) -> Result<Option<Arc<Deformer>>> {
        let mut deformer = Deformer::default();
        for &controller in controllers {
            // Each instance has vertices of its own in a pose.
            self.load
                .budget
                .charge(self.load.scene.shapes[shape].geometry.positions.len(), 24)?;
            if controller.name() == "morph" {
                deformer.morphs.extend(self.morph(controller, mesh, shape)?);
            } else {
                deformer.skin = self.skin(controller, instance, node)?;
            }
        }
        Ok((deformer.skin.is_some() || !deformer.morphs.is_empty()).then(|| Arc::new(deformer)))
    }

    fn morph(
        &mut self,
        morph: Element<'a>,
        mesh: Element<'a>,
        shape: ShapeId,
    ) -> Result<Option<Morph>> {
        let library = self.library;
        let mut source = |semantic: &str| {
            library.input_source(morph.child("targets")?, semantic, &mut self.load.warnings)
        };
        let (Some(names), Some(weights), Some(base)) = (
            source("MORPH_TARGET"),
            source("MORPH_WEIGHT"),
            positions_of(library, mesh, &mut self.load.warnings),
        ) else {
            self.warn(morph, |warnings, line| {
                warnings.add(line, || {
                    "<morph> skipped: it lacks its targets or weights".into()
                })
            });
            return Ok(None);
        };
        let values = self.weights(weights);
        let is_normalized = morph.attribute("method") != Some("RELATIVE");
        let base: Vec<DVec3> = (0..base.len as u32)
            .map(|index| base.get(index).unwrap_or_default().into())
            .collect();
        let base_normals = self.point_normals(shape, &base);
        let mut targets = Vec::new();
        for name in library.names(names).0.into_iter().take(values.len()) {
            self.load.budget.charge(
                base.len() + self.load.scene.shapes[shape].geometry.corner_count(),
                24,
            )?;
            let mesh = library
                .find(morph.tree.root(), name, &["geometry", "controller"])
                .and_then(|target| self.mesh_of(target));
            let Some(source) =
                mesh.and_then(|(mesh, _)| positions_of(library, mesh, &mut self.load.warnings))
            else {
                self.warn(names, |warnings, line| {
                    warnings.add_about(name, line, || {
                        format!("morph target {} not found", shortened(name, 200))
                    })
                });
                targets.push(Target::default());
                continue;
            };
            let offset = |(base, index): (&DVec3, u32)| {
                source.get(index).map(|point| {
                    DVec3::from(point) - if is_normalized { *base } else { DVec3::ZERO }
                })
            };
            let offsets: Vec<DVec3> = base
                .iter()
                .zip(0..)
                .map(|point| {
                    offset(point)
                        .filter(|offset| offset.is_finite())
                        .unwrap_or_default()
                })
                .collect();
            // A target's own normals are numbered apart from the base's, so the change is taken from the surface.
            let moved: Vec<DVec3> = base
                .iter()
                .zip(&offsets)
                .map(|(base, offset)| *base + *offset)
                .collect();
            let normals = self
                .point_normals(shape, &moved)
                .iter()
                .zip(&base_normals)
                .map(|(moved, base)| *moved - *base)
                .collect();
            targets.push(Target {
                positions: offsets.iter().map(|offset| offset.as_vec3()).collect(),
                normals,
            });
        }
        Ok(Some(Morph {
            weights: self.parameter_of(weights, &values),
            targets: targets.into(),
            is_normalized,
        }))
    }

    pub(super) fn weights(&self, source: Element<'a>) -> Vec<f64> {
        self.library
            .numbers(source, 1)
            .flattened()
            .into_iter()
            .map(|weight| if weight.is_finite() { weight } else { 0.0 })
            .collect()
    }

    /// The smooth normal at each point, were the shape's points at `positions`. None for a shape without normals.
    fn point_normals(&self, shape: ShapeId, positions: &[DVec3]) -> Vec<Vec3> {
        let shape = &self.load.scene.shapes[shape];
        if shape.geometry.normals.is_empty() {
            return Vec::new();
        }
        let triangles = shape.triangle_starts().map(|corner| {
            shape
                .geometry
                .triangle(corner)
                .map(|vertex| shape.geometry.points[vertex] as usize)
        });
        let (stored, owners): (Vec<[f32; 3]>, Vec<u32>) = positions
            .iter()
            .map(|&point| narrow(point))
            .zip(0..)
            .unzip();
        normals::around_owners(&stored, triangles, &owners, owners.len())
    }

    fn skin(
        &mut self,
        skin: Element<'a>,
        instance: Element<'a>,
        node: NodeId,
    ) -> Result<Option<Skin>> {
        let library = self.library;
        let mut source = |holder: &'static str, semantic: &str| {
            library.input_source(skin.child(holder)?, semantic, &mut self.load.warnings)
        };
        let (Some(joints), Some(weights), Some(list)) = (
            source("joints", "JOINT"),
            source("vertex_weights", "WEIGHT"),
            skin.child("vertex_weights"),
        ) else {
            self.warn(skin, |warnings, line| {
                warnings.add(line, || {
                    "<skin> skipped: it lacks its joints or weights".into()
                })
            });
            return Ok(None);
        };
        let inverse_binds = source("joints", "INV_BIND_MATRIX")
            .map_or(&[][..], |source| library.numbers(source, 16).data);
        let bind_shape = skin
            .child("bind_shape_matrix")
            .and_then(|matrix| step_values(matrix, StepKind::Matrix))
            .map_or(DAffine3::IDENTITY, |rows| affine_from_rows(&rows));
        let ((names, are_ids), mut matrices) = (
            library.names(joints),
            inverse_binds.chunks_exact(16).map(affine_from_rows),
        );
        let mut roots = Vec::new();
        for skeleton in instance.children_named("skeleton") {
            match library.find(
                skeleton.tree.root(),
                skeleton.text(),
                &["node", "visual_scene"],
            ) {
                Some(root)
                    if roots
                        .last()
                        .is_some_and(|last: &Element| last.contains(root)) => {}
                Some(root) => roots.push(root),
                None => self.warn(skeleton, |warnings, line| {
                    let name = shortened(skeleton.text(), 200);
                    warnings.add(line, || {
                        format!("<skeleton> skipped: there is no <node> named {name}")
                    });
                }),
            }
        }
        // With no skeleton named, the joints that stand nearest to the instance are the likeliest.
        if roots.is_empty() {
            roots.extend(
                std::iter::successors(Some(instance.parent()), |node| Some(node.parent()))
                    .take_while(|node| node.name() == "node"),
            );
        }
        self.load
            .budget
            .charge(names.len(), size_of::<Joint>() + 8 * roots.len())?;
        let mut found = Vec::new();
        for name in &names {
            let joint_from_shape = matrices
                .next()
                .map(|inverse_bind| inverse_bind * bind_shape)
                .filter(DAffine3::is_finite);
            let joint = self
                .joint(name, are_ids, &roots, instance, node)
                .filter(|_| joint_from_shape.is_some());
            if joint.is_none() {
                self.warn(joints, |warnings, line| {
                    warnings.add(line, || {
                        format!(
                            "joint {} is not in the scene or has no bind matrix; it does not move",
                            shortened(name, 200)
                        )
                    })
                });
            }
            found.push(Joint {
                node: joint,
                joint_from_shape: joint_from_shape.unwrap_or(bind_shape),
            });
        }
        // For the joint -1, which is the bind shape itself.
        found.push(Joint {
            node: None,
            joint_from_shape: bind_shape,
        });
        let influences = match self.influences.get(&skin) {
            Some(known) => known.clone(),
            None => {
                let (influences, is_sound) =
                    influences(list, &library.numbers(weights, 1).flattened(), names.len());
                if !is_sound {
                    self.warn(list, |warnings, line| {
                        warnings.add(line, || {
                            "weights skipped: <v> is too short, or names a joint or weight that is not there".into()
                        });
                    });
                }
                self.influences
                    .entry(skin)
                    .or_insert(Arc::new(influences))
                    .clone()
            }
        };
        Ok(Some(Skin {
            joints: found,
            bind_shape,
            influences,
        }))
    }

    /// A joint by sid under the instance's skeletons, else by id, by sid anywhere, or by name.
    fn joint(
        &mut self,
        name: &'a str,
        is_id: bool,
        roots: &[Element<'a>],
        instance: Element<'a>,
        holder: NodeId,
    ) -> Option<NodeId> {
        let (library, copies, everywhere) = (
            self.library,
            self.copies_of_node.as_ref()?,
            instance.tree.root(),
        );
        let by_id = library.find(everywhere, name, &["node"]);
        let by_label = self.nodes_by_label.get_or_insert_with(|| {
            let mut nodes: Vec<(&Element, NodeId)> = copies
                .iter()
                .map(|(node, copies)| (node, copies[0]))
                .collect();
            nodes.sort_by_key(|node| std::cmp::Reverse(node.1));
            let labelled = |key: &'static str| {
                nodes
                    .iter()
                    .filter_map(move |(node, _)| Some((node.attribute(key)?, **node)))
            };
            labelled("name").chain(labelled("sid")).collect()
        });
        let by_sid = roots
            .iter()
            .filter_map(|&root| library.by_sid(root, name, "node"));
        let mut candidates = by_id
            .filter(|_| is_id)
            .into_iter()
            .chain(by_sid)
            .chain(by_id)
            .chain(by_label.get(name).copied());
        let joints = candidates.find_map(|joint| copies.get(&joint))?;
        // A character that is placed several times has a skeleton for each copy.
        let holders = copies.get(&instance.parent())?;
        Some(
            joints[holders
                .binary_search(&holder)
                .ok()
                .filter(|_| holders.len() == joints.len())
                .unwrap_or(0)],
        )
    }
}

/// Also returns whether all that the list names is there.
fn influences(list: Element, weights: &[f64], joint_count: usize) -> (Influences, bool) {
    let offset = |semantic: &str| {
        list.input(semantic)
            .and_then(|input| input.count("offset"))
            .unwrap_or(0)
    };
    let (joint, weight) = (offset("JOINT"), offset("WEIGHT"));
    let numbers = |name: &'static str| list.child(name).map_or(&[][..], Element::indices);
    let (mut pairs, mut influences) = (
        numbers("v").chunks_exact(super::geometry::corner_width(list)),
        Influences::default(),
    );
    let is_there = |pair: &[u32]| {
        (pair[joint] == NO_INDEX || (pair[joint] as usize) < joint_count)
            && (pair[weight] as usize) < weights.len()
    };
    let is_sound = pairs.clone().all(is_there)
        && numbers("vcount")
            .iter()
            .map(|&count| count as usize)
            .sum::<usize>()
            == pairs.len();
    for &count in numbers("vcount") {
        let pair = |pair: &[u32]| {
            (
                if pair[joint] == NO_INDEX {
                    joint_count as u32
                } else {
                    pair[joint]
                },
                weights
                    .get(pair[weight] as usize)
                    .map_or(0.0, |&weight| weight as f32),
            )
        };
        influences.push_point(
            pairs.by_ref().take(count as usize).map(pair),
            joint_count + 1,
        );
    }
    (influences, is_sound)
}
