//! Skins and morphs.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use glam::{DAffine3, DVec3, Vec3};

use super::instances::ControlledMesh;
use super::library::ArrayAccessor;
use super::nodes::step_values;
use super::survey::{corner_width, positions_of};
use super::tree::{Element, NO_INDEX};
use super::{MeshPlacement, Reader, abridged};
use crate::build::normals;
use crate::diagnostic::{Result, WarningKind};
use crate::math::narrow;
use crate::read::names::unescaped;
use crate::scene::animation::{StepKind, affine_from_rows};
use crate::scene::deform::{Deformer, Influences, Joint, Morph, MorphTarget, Skin};
use crate::scene::{NodeId, ShapeId};

/// The memory that is charged for a position and a normal, in a pose or in a morph target.
const VERTEX_BYTES: usize = 2 * size_of::<[f32; 3]>();

/// What is charged for each skeleton in which a joint is looked for, so that the budget also bounds the search.
const SKELETON_SEARCH_BYTES: usize = 8;

/// The numbers in a 4 by 4 matrix.
const MATRIX_WIDTH: usize = 16;

impl<'a> Reader<'a, '_, '_> {
    /// What moves the vertices of one instance, if anything does.
    pub(super) fn deformer(
        &mut self,
        controlled: &ControlledMesh<'a>,
        placement: MeshPlacement<'a>,
        shape: ShapeId,
    ) -> Result<Option<Arc<Deformer>>> {
        let mut deformer = Deformer::default();
        for &controller in &controlled.controllers {
            // Each instance has vertices of its own in a pose.
            let vertices = self.load.scene.shapes[shape].geometry.positions.len();
            self.load.budget.charge(vertices, VERTEX_BYTES)?;

            if controller.name() == "morph" {
                let morph = self.morph(controller, controlled.mesh, shape)?;
                deformer.morphs.extend(morph);
            } else {
                deformer.skin = self.skin(controller, placement)?;
            }
        }

        if deformer.skin.is_none() && deformer.morphs.is_empty() {
            return Ok(None);
        }
        Ok(Some(Arc::new(deformer)))
    }

    fn morph(
        &mut self,
        morph: Element<'a>,
        mesh: Element<'a>,
        shape: ShapeId,
    ) -> Result<Option<Morph>> {
        let library = self.library;
        let names = self.controller_source(morph, "targets", "MORPH_TARGET");
        let weights = self.controller_source(morph, "targets", "MORPH_WEIGHT");
        let base = positions_of(library, mesh, &mut self.load.warnings);
        let (Some(names), Some(weights), Some(base)) = (names, weights, base) else {
            self.warn(morph, |warnings, line| {
                warnings.add(WarningKind::BadMorph, line, || {
                    "<morph> skipped: it lacks its targets or weights".into()
                })
            });
            return Ok(None);
        };

        let weight_values = self.morph_weights(weights);
        let is_normalized = morph.attribute("method") != Some("RELATIVE");
        let base: Vec<DVec3> = (0..base.len as u32)
            .map(|index| base.get(index).unwrap_or_default().into())
            .collect();
        let base_normals = self.point_normals(shape, &base);

        let mut targets = Vec::new();
        for name in library
            .names(names)
            .words
            .into_iter()
            .take(weight_values.len())
        {
            let corners = self.load.scene.shapes[shape].geometry.corner_count();
            self.load
                .budget
                .charge(base.len() + corners, VERTEX_BYTES)?;

            let Some(positions) = self.target_positions(morph, name) else {
                self.warn(names, |warnings, line| {
                    warnings.add_about(WarningKind::BrokenReference, name, line, || {
                        format!("morph target {} not found", abridged(name))
                    })
                });
                targets.push(MorphTarget::default());
                continue;
            };
            let offsets = target_offsets(&positions, &base, is_normalized);
            targets.push(MorphTarget {
                name: unescaped(name),
                positions: offsets.iter().map(|offset| offset.as_vec3()).collect(),
                normals: self.normal_offsets(shape, &base, &base_normals, &offsets),
            });
        }

        Ok(Some(Morph {
            weights: self.parameter_of(weights, &weight_values),
            targets: targets.into(),
            is_normalized,
        }))
    }

    /// The `<source>` of an input that stands in the child `holder` of a `<skin>` or `<morph>`.
    fn controller_source(
        &mut self,
        controller: Element<'a>,
        holder: &'static str,
        semantic: &str,
    ) -> Option<Element<'a>> {
        let holder = controller.child(holder)?;
        self.library
            .input_source(holder, semantic, &mut self.load.warnings)
    }

    /// The numbers of a `<source>`, with zero for those that are not finite.
    pub(super) fn morph_weights(&self, source: Element<'a>) -> Vec<f64> {
        let weights = self.library.accessor(source, 1).flattened();
        weights
            .into_iter()
            .map(|weight| if weight.is_finite() { weight } else { 0.0 })
            .collect()
    }

    fn target_positions(&mut self, morph: Element<'a>, name: &str) -> Option<ArrayAccessor<'a>> {
        let root = morph.tree.root();
        let target = self.library.find(root, name, &["geometry", "controller"])?;
        let mesh = self.mesh_of(target)?.mesh;
        positions_of(self.library, mesh, &mut self.load.warnings)
    }

    /// How the normal at each point changes when the points move by `offsets`.
    ///
    /// A target's own normals are numbered differently from the base's, so the change is taken from the surface.
    fn normal_offsets(
        &self,
        shape: ShapeId,
        base: &[DVec3],
        base_normals: &[Vec3],
        offsets: &[DVec3],
    ) -> Vec<Vec3> {
        let moved: Vec<DVec3> = base
            .iter()
            .zip(offsets)
            .map(|(base, offset)| *base + *offset)
            .collect();
        self.point_normals(shape, &moved)
            .iter()
            .zip(base_normals)
            .map(|(moved, base)| *moved - *base)
            .collect()
    }

    /// The smooth normal at each point if the shape's points stood at `positions`. Empty for a shape without normals.
    fn point_normals(&self, shape: ShapeId, positions: &[DVec3]) -> Vec<Vec3> {
        let shape = &self.load.scene.shapes[shape];
        let geometry = &shape.geometry;
        if geometry.normals.is_empty() {
            return Vec::new();
        }

        let triangles = shape.triangle_starts().map(|corner| {
            let vertices = geometry.triangle(corner);
            vertices.map(|vertex| geometry.points[vertex] as usize)
        });
        let stored: Vec<[f32; 3]> = positions.iter().map(|&point| narrow(point)).collect();
        let owners: Vec<u32> = (0..positions.len() as u32).collect();
        normals::around_owners(&stored, triangles, &owners, owners.len())
    }

    fn skin(&mut self, skin: Element<'a>, placement: MeshPlacement<'a>) -> Result<Option<Skin>> {
        let names = self.controller_source(skin, "joints", "JOINT");
        let weights = self.controller_source(skin, "vertex_weights", "WEIGHT");
        let list = skin.child("vertex_weights");
        let (Some(names), Some(weights), Some(list)) = (names, weights, list) else {
            self.warn(skin, |warnings, line| {
                warnings.add(WarningKind::BadSkin, line, || {
                    "<skin> skipped: it lacks its joints or weights".into()
                })
            });
            return Ok(None);
        };

        let inverse_binds = match self.controller_source(skin, "joints", "INV_BIND_MATRIX") {
            Some(source) => self.library.accessor(source, MATRIX_WIDTH).data,
            None => &[],
        };
        let bind_shape = skin
            .child("bind_shape_matrix")
            .and_then(|matrix| step_values(matrix, StepKind::Matrix))
            .map_or(DAffine3::IDENTITY, |rows| affine_from_rows(&rows));

        let mut joints = self.named_joints(names, inverse_binds, bind_shape, placement)?;
        let influences = self.influences_of(skin, list, weights, joints.len());

        // This last joint stands for the index -1, which is the bind shape itself.
        joints.push(Joint {
            node: None,
            joint_from_shape: bind_shape,
        });
        Ok(Some(Skin {
            name: unescaped(skin.parent().label()),
            joints,
            bind_shape,
            influences,
        }))
    }

    /// A joint for each name in `source`.
    fn named_joints(
        &mut self,
        source: Element<'a>,
        inverse_binds: &[f64],
        bind_shape: DAffine3,
        placement: MeshPlacement<'a>,
    ) -> Result<Vec<Joint>> {
        let names = self.library.names(source);
        let roots = self.skeleton_roots(placement.instance);
        let bytes_each = size_of::<Joint>() + SKELETON_SEARCH_BYTES * roots.len();
        self.load.budget.charge(names.words.len(), bytes_each)?;

        let mut inverse_binds = inverse_binds
            .chunks_exact(MATRIX_WIDTH)
            .map(affine_from_rows);
        let mut joints = Vec::new();
        for name in names.words {
            let joint_from_shape = inverse_binds
                .next()
                .map(|inverse_bind| inverse_bind * bind_shape)
                .filter(DAffine3::is_finite);
            let node = self
                .joint_node(name, names.are_ids, &roots, placement)
                .filter(|_| joint_from_shape.is_some());

            if node.is_none() {
                self.warn(source, |warnings, line| {
                    warnings.add(WarningKind::MissingJoint, line, || {
                        format!(
                            "joint {} is not in the scene or has no bind matrix; it does not move",
                            abridged(name)
                        )
                    })
                });
            }
            joints.push(Joint {
                node,
                joint_from_shape: joint_from_shape.unwrap_or(bind_shape),
            });
        }
        Ok(joints)
    }

    /// The nodes below which an instance's joints are looked for.
    fn skeleton_roots(&mut self, instance: Element<'a>) -> Vec<Element<'a>> {
        let mut roots: Vec<Element> = Vec::new();
        for skeleton in instance.children_named("skeleton") {
            let url = skeleton.text();
            let Some(root) =
                self.library
                    .find(skeleton.tree.root(), url, &["node", "visual_scene"])
            else {
                self.warn(skeleton, |warnings, line| {
                    warnings.add(WarningKind::BrokenReference, line, || {
                        format!(
                            "<skeleton> skipped: there is no <node> named {}",
                            abridged(url)
                        )
                    });
                });
                continue;
            };

            let is_covered = roots.last().is_some_and(|last| last.contains(root));
            if !is_covered {
                roots.push(root);
            }
        }

        // With no skeleton named, the joints that stand nearest to the instance are the likeliest.
        if roots.is_empty() {
            let ancestors =
                std::iter::successors(Some(instance.parent()), |node| Some(node.parent()));
            roots.extend(ancestors.take_while(|node| node.name() == "node"));
        }
        roots
    }

    /// Finds a joint by sid under the instance's skeletons, else by id, by sid anywhere, or by name. A name that is
    /// known to be an id is tried as one first.
    fn joint_node(
        &mut self,
        name: &'a str,
        is_id: bool,
        roots: &[Element<'a>],
        placement: MeshPlacement<'a>,
    ) -> Option<NodeId> {
        let library = self.library;
        let copies = self.copies_of_node.as_ref()?;
        let labelled = self
            .nodes_by_label
            .get_or_insert_with(|| nodes_by_label(copies));

        let by_id = library.find(placement.instance.tree.root(), name, &["node"]);
        let by_known_id = if is_id { by_id } else { None };
        let by_sid = roots
            .iter()
            .filter_map(|&root| library.by_sid(root, name, "node"));
        let by_label = labelled.get(name).copied();
        let mut candidates = by_known_id
            .into_iter()
            .chain(by_sid)
            .chain(by_id)
            .chain(by_label);
        let joint_copies = candidates.find_map(|joint| copies.get(&joint))?;

        // A character that is placed several times has a skeleton for each copy.
        let holder_copies = copies.get(&placement.instance.parent())?;
        let copy = match holder_copies.binary_search(&placement.node) {
            Ok(copy) if holder_copies.len() == joint_copies.len() => copy,
            _ => 0,
        };
        Some(joint_copies[copy])
    }

    /// The influences in a skin's `<vertex_weights>`. They are read once, and shared by all its instances.
    fn influences_of(
        &mut self,
        skin: Element<'a>,
        list: Element<'a>,
        weights: Element<'a>,
        joint_count: usize,
    ) -> Arc<Influences> {
        if let Some(known) = self.influences.get(&skin) {
            return known.clone();
        }

        let weights = self.library.accessor(weights, 1).flattened();
        let (influences, is_sound) = read_influences(list, &weights, joint_count);
        if !is_sound {
            self.warn(list, |warnings, line| {
                warnings.add(WarningKind::BadWeights, line, || {
                    "weights skipped: <v> is too short, or names a joint or weight that is not there".into()
                });
            });
        }

        let influences = Arc::new(influences);
        self.influences.insert(skin, influences.clone());
        influences
    }
}

/// How far a morph target moves each point. A normalized morph writes positions, and a relative one offsets.
fn target_offsets(target: &ArrayAccessor, base: &[DVec3], is_normalized: bool) -> Vec<DVec3> {
    let offset_of = |index: u32, base: DVec3| {
        let written = DVec3::from(target.get(index)?);
        let offset = if is_normalized {
            written - base
        } else {
            written
        };
        offset.is_finite().then_some(offset)
    };
    base.iter()
        .zip(0..)
        .map(|(&base, index)| offset_of(index, base).unwrap_or_default())
        .collect()
}

/// The placed nodes by sid and by name. A sid wins over a name, and an earlier node over a later one.
fn nodes_by_label<'a>(copies: &HashMap<Element<'a>, Vec<NodeId>>) -> HashMap<&'a str, Element<'a>> {
    let mut nodes: Vec<(Element, NodeId)> = copies
        .iter()
        .map(|(&node, copies)| (node, copies[0]))
        .collect();
    nodes.sort_by_key(|&(_, first_copy)| Reverse(first_copy));

    let mut by_label = HashMap::default();
    for attribute in ["name", "sid"] {
        for &(node, _) in &nodes {
            if let Some(label) = node.attribute(attribute) {
                by_label.insert(label, node);
            }
        }
    }
    by_label
}

/// Reads a `<vertex_weights>`. Also returns whether its counts agree and all the joints and weights it names exist.
fn read_influences(list: Element, weights: &[f64], joint_count: usize) -> (Influences, bool) {
    let offset_of = |semantic: &str| {
        list.input(semantic)
            .and_then(|input| input.count("offset"))
            .unwrap_or(0)
    };
    let joint_offset = offset_of("JOINT");
    let weight_offset = offset_of("WEIGHT");

    let indices_of = |name: &'static str| list.child(name).map_or(&[][..], Element::indices);
    let counts = indices_of("vcount");
    let mut pairs = indices_of("v").chunks_exact(corner_width(list));

    let is_in_range = |pair: &[u32]| {
        let joint = pair[joint_offset];
        let has_joint = joint == NO_INDEX || (joint as usize) < joint_count;
        has_joint && (pair[weight_offset] as usize) < weights.len()
    };
    let stated_pairs: usize = counts.iter().map(|&count| count as usize).sum();
    let is_sound = pairs.clone().all(is_in_range) && stated_pairs == pairs.len();

    let influence_of = |pair: &[u32]| {
        // The bind shape, which the file calls -1, comes after the named joints.
        let joint = match pair[joint_offset] {
            NO_INDEX => joint_count as u32,
            joint => joint,
        };
        let weight = weights.get(pair[weight_offset] as usize);
        (joint, weight.map_or(0.0, |&weight| weight as f32))
    };
    let mut influences = Influences::default();
    for &count in counts {
        let own_pairs = pairs.by_ref().take(count as usize);
        influences.push_point(own_pairs.map(influence_of), joint_count + 1);
    }
    (influences, is_sound)
}
