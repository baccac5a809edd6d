//! The nodes that were added, removed or changed. Those of one name are taken together.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use glam::DAffine3;

use super::{Change, Pair, Version, What, differing, match_by_name, robots};
use crate::diagnostic::Result;
use crate::scene::material::Provenance;
use crate::scene::{InstanceId, NodeId, Scene};

/// Exporters round rotations more coarsely than positions, and the error grows along a chain of joints.
const NOISE_OF_TRANSFORMS: f64 = 20.0;

#[derive(Default)]
struct Named {
    nodes: Vec<NodeId>,
    instances: Vec<InstanceId>,
}

pub fn changes(pair: &Pair, do_surfaces_differ: bool) -> Result<Vec<Change>> {
    let mut old = by_name(pair.old.scene);
    let new = by_name(pair.new.scene);

    // A model without a name goes by its file's, and a copy under another file name is no rename.
    if let Some((old_stem, new_stem)) = stem(pair.old.scene).zip(stem(pair.new.scene))
        && new.contains_key(new_stem)
        && !new.contains_key(old_stem)
        && !old.contains_key(new_stem)
        && let Some(named) = old.remove(old_stem)
    {
        old.insert(new_stem, named);
    }

    match_by_name(What::Node, &old, &new, |old, new| {
        let is_everything = old.instances.len() == pair.old.scene.instances.len()
            && new.instances.len() == pair.new.scene.instances.len();
        let surface_differs = if is_everything {
            do_surfaces_differ
        } else {
            surface_differs(pair, old, new)?
        };

        // Where a node draws something, only that counts: one format bakes the transform that another keeps.
        let is_bare = old.instances.is_empty() && new.instances.is_empty();
        let has_other_materials = pair.compares_materials
            && materials(pair.old.scene, old) != materials(pair.new.scene, new);
        let has_other_parent =
            pair.has_one_format() && parents(pair.old.scene, old) != parents(pair.new.scene, new);

        Ok(differing([
            ("surface", surface_differs),
            (
                "facing",
                !surface_differs && is_turned_inside_out(pair, old, new),
            ),
            ("joint", robots::joint_differs(pair, &old.nodes, &new.nodes)),
            (
                "inertia",
                robots::inertia_differs(pair, &old.nodes, &new.nodes),
            ),
            ("transform", is_bare && has_moved(pair, old, new)),
            ("materials", has_other_materials),
            ("parent", has_other_parent),
        ]))
    })
}

fn by_name(scene: &Scene) -> BTreeMap<&str, Named> {
    let mut named: BTreeMap<&str, Named> = BTreeMap::new();
    for (id, node) in (0..).map(NodeId).zip(&scene.nodes) {
        if !node.name.is_empty() && !node.is_file && !robots::is_within_link(scene, id) {
            named.entry(&node.name).or_default().nodes.push(id);
        }
    }

    for id in scene.instance_ids() {
        let name = match robots::link_name(scene, id).unwrap_or_else(|| scene.name_of(id)) {
            "" => stem(scene).unwrap_or_default(),
            name => name,
        };
        named.entry(name).or_default().instances.push(id);
    }
    named
}

fn stem(scene: &Scene) -> Option<&str> {
    Path::new(&scene.files.first()?.name).file_stem()?.to_str()
}

fn surface_differs(pair: &Pair, old: &Named, new: &Named) -> Result<bool> {
    if old.instances.is_empty() || new.instances.is_empty() {
        return Ok(old.instances.len() != new.instances.len());
    }

    let old = pair.old.part(old.instances.clone());
    let new = pair.new.part(new.instances.clone());
    let is_in_place = old.bounds.min.abs_diff_eq(new.bounds.min, pair.noise)
        && old.bounds.max.abs_diff_eq(new.bounds.max, pair.noise);
    Ok(!is_in_place || pair.farthest(&old, &new, pair.noise)?.is_some())
}

/// Whether the faces of one surface all look the other way in the new model.
fn is_turned_inside_out(pair: &Pair, old: &Named, new: &Named) -> bool {
    const TOLERANCE: f64 = 1e-3;

    if old.instances.is_empty() {
        return false;
    }
    let old = pair.old.part(old.instances.clone());
    let before = old.signed_volume();
    let after = pair.new.part(new.instances.clone()).signed_volume();

    // A sheet encloses nothing but noise.
    let is_solid = before.abs() > pair.noise * old.bounds.radius().powi(2) / TOLERANCE;
    is_solid && (before + after).abs() < TOLERANCE * before.abs()
}

fn has_moved(pair: &Pair, old: &Named, new: &Named) -> bool {
    let is_in_place = |(old, new): (&NodeId, &NodeId)| {
        let old = pair.old.pose.world_from_node[old.index()];
        let new = pair.new.pose.world_from_node[new.index()];
        pair.stands_alike(&old, &new)
    };
    old.nodes.len() != new.nodes.len() || !old.nodes.iter().zip(&new.nodes).all(is_in_place)
}

impl Pair<'_> {
    /// Whether a node's `world_from_node` is the same in both. A change of axes may or may not have turned its own frame.
    pub(super) fn stands_alike(&self, old: &DAffine3, new: &DAffine3) -> bool {
        let Version {
            shared_from_world, ..
        } = self.new;
        let placed = shared_from_world * *new;
        let with_own_frame = placed * shared_from_world.inverse();

        let size = old
            .matrix3
            .abs()
            .to_cols_array()
            .into_iter()
            .fold(0.0, f64::max);
        let slack = size * super::NOISE_SHARE * NOISE_OF_TRANSFORMS;
        let is_turned_alike = |new: &DAffine3| old.matrix3.abs_diff_eq(new.matrix3, slack);

        old.translation.distance(placed.translation) <= self.noise * NOISE_OF_TRANSFORMS
            && (is_turned_alike(&placed) || is_turned_alike(&with_own_frame))
    }

    /// Whether two motions of the shared space take the model to the same place.
    pub(super) fn move_alike(&self, old: &DAffine3, new: &DAffine3) -> bool {
        self.bounds.corners().into_iter().all(|corner| {
            let gap = old.transform_point3(corner) - new.transform_point3(corner);
            gap.length() <= self.noise * NOISE_OF_TRANSFORMS
        })
    }
}

fn materials<'a>(scene: &'a Scene, named: &Named) -> BTreeSet<&'a str> {
    let mut names = BTreeSet::new();
    for &id in &named.instances {
        let parts = scene.shape_of(id).parts.iter();
        let used = parts.filter_map(|part| scene.instances[id].material(part.slot));
        for material in used.map(|material| &scene.materials[material]) {
            match material.provenance {
                Provenance::File => names.insert(material.name.as_str()),
                Provenance::VariantOf(original) => names.insert(&scene.materials[original].name),
                Provenance::Default => false,
            };
        }
    }
    names
}

/// The nearest ancestors that have a name.
fn parents<'a>(scene: &'a Scene, named: &Named) -> BTreeSet<&'a str> {
    let parent_of = |&id: &NodeId| {
        let parent = |node: &NodeId| scene.nodes[*node].parent;
        let ancestors = std::iter::successors(parent(&id), parent).map(|id| &scene.nodes[id]);
        ancestors
            .filter(|node| !node.is_file)
            .map(|node| node.name.as_str())
            .find(|name| !name.is_empty())
    };
    named.nodes.iter().filter_map(parent_of).collect()
}
