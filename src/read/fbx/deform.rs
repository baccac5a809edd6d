//! Skins and blend shapes.
//!
//! A blend channel has one weight, and passes through one or more shapes as that rises. Each shape is a morph target.

use std::sync::Arc;

use foldhash::HashMap;
use glam::Vec3;
use ufbx::{BlendChannel, SkinningMethod};

use super::convert;
use super::nodes::{self, PlacedNode, Tree};
use crate::diagnostic::{Result, WarningKind};
use crate::limits::Budget;
use crate::read::Load;
use crate::scene::deform::{Influences, Joint, JointWeight, Morph, MorphTarget, Skin};

/// A morph, with the blend channels whose shapes are its targets.
pub struct AnimatedMorph<'a> {
    pub morph: Morph,
    pub channels: Vec<&'a BlendChannel>,
}

/// The targets of each mesh, by its number, which its instances share.
pub type KnownTargets = HashMap<usize, Arc<[MorphTarget]>>;

pub fn skin(
    mesh: &ufbx::Mesh,
    node: PlacedNode,
    tree: &Tree,
    load: &mut Load,
) -> Result<Option<Skin>> {
    let mut skins = mesh
        .skin_deformers
        .into_iter()
        .filter(|skin| !skin.clusters.is_empty());
    let Some(written) = skins.next() else {
        return Ok(None);
    };

    let name = nodes::name_of(node.written);
    if skins.next().is_some() {
        load.warnings.add(WarningKind::BadSkin, 0, || {
            format!("{name} has several skins; only the first applies")
        });
    }
    if matches!(
        written.skinning_method,
        SkinningMethod::DualQuaternion | SkinningMethod::BlendedDqLinear
    ) {
        load.warnings
            .add_about(WarningKind::NotShown, "skins", 0, || {
                format!("the skin of {name} asks for dual quaternions, and is blended linearly")
            });
    }

    load.budget
        .charge(written.clusters.len(), size_of::<Joint>())?;
    load.budget.charge(
        written.weights.len() + 2 * mesh.vertices.len(),
        size_of::<JointWeight>(),
    )?;
    let mut joints: Vec<Joint> = written
        .clusters
        .iter()
        .map(|cluster| joint(cluster, tree, load))
        .collect();

    // A point that no joint holds follows the mesh's own node. If that moves, it has to be a joint too.
    let points = 0..mesh.vertices.len();
    let has_loose_points = points
        .clone()
        .any(|point| weights_of(written, point).is_empty());
    let own_joint = (has_loose_points && node.moves).then_some((joints.len() as u32, 1.0));
    if own_joint.is_some() {
        joints.push(Joint {
            node: Some(node.id),
            joint_from_shape: Default::default(),
        });
    }

    let mut influences = Influences::default();
    for point in points {
        let weights = weights_of(written, point);
        let pairs = weights
            .iter()
            .map(|weight| (weight.cluster_index, weight.weight as f32));
        influences.push_point(
            pairs.chain(own_joint.filter(|_| weights.is_empty())),
            joints.len(),
        );
    }

    Ok(Some(Skin {
        name,
        joints,
        bind_shape: convert::affine(&node.written.geometry_to_world).unwrap_or_default(),
        influences: Arc::new(influences),
    }))
}

fn weights_of(skin: &ufbx::SkinDeformer, point: usize) -> &[ufbx::SkinWeight] {
    let weights = skin.vertices.get(point).and_then(|vertex| {
        skin.weights
            .get(vertex.weight_begin as usize..)?
            .get(..vertex.num_weights as usize)
    });
    weights.unwrap_or_default()
}

fn joint(cluster: &ufbx::SkinCluster, tree: &Tree, load: &mut Load) -> Joint {
    let node = cluster
        .bone_node
        .as_ref()
        .and_then(|bone| tree.id(convert::number(&bone.element)));
    let joint_from_shape = convert::affine(&cluster.geometry_to_bone);

    let node = joint_from_shape.and(node);
    if node.is_none() {
        load.warnings.add(WarningKind::MissingJoint, 0, || {
            format!(
                "{} has no usable joint, so its vertices stay at rest",
                convert::name(&cluster.element, "skin cluster")
            )
        });
    }
    Joint {
        node,
        joint_from_shape: joint_from_shape.unwrap_or_default(),
    }
}

/// Gives each instance weights of its own, as glTF does. Returns `None` for a mesh without blend shapes.
pub fn morph<'a>(
    mesh: &'a ufbx::Mesh,
    known: &mut KnownTargets,
    load: &mut Load,
) -> Result<Option<AnimatedMorph<'a>>> {
    let mut channels = Vec::new();
    let mut weights = Vec::new();
    for channel in mesh
        .blend_deformers
        .into_iter()
        .flat_map(|deformer| &deformer.channels)
    {
        load.budget
            .charge(1 + channel.keyframes.len(), size_of::<MorphTarget>())?;
        push_target_weights(channel, channel.weight, &mut weights);
        channels.push(channel);
    }
    if weights.is_empty() {
        return Ok(None);
    }

    let number = convert::number(&mesh.element);
    let targets = match known.get(&number) {
        Some(targets) => targets.clone(),
        None => targets_of(&channels, mesh.vertices.len(), load.budget)?.into(),
    };
    known.insert(number, targets.clone());

    let morph = Morph {
        weights: load.scene.animation.add_parameters(&weights),
        targets,
        is_normalized: false,
    };
    Ok(Some(AnimatedMorph { morph, channels }))
}

fn targets_of(
    channels: &[&BlendChannel],
    points: usize,
    budget: &Budget,
) -> Result<Vec<MorphTarget>> {
    let mut targets = Vec::new();
    for channel in channels {
        for keyframe in &channel.keyframes {
            let shape = &*keyframe.shape;
            let named = if channel.keyframes.len() == 1 {
                &channel.element
            } else {
                &shape.element
            };

            targets.push(MorphTarget {
                name: convert::name(named, "blend shape"),
                positions: offsets_by_point(shape, &shape.position_offsets, points, budget)?,
                normals: offsets_by_point(shape, &shape.normal_offsets, points, budget)?,
            });
        }
    }
    Ok(targets)
}

/// Spreads a shape's sparse offsets over the points, up to the last one that changes.
fn offsets_by_point(
    shape: &ufbx::BlendShape,
    sparse: &[ufbx::Vec3],
    points: usize,
    budget: &Budget,
) -> Result<Vec<Vec3>> {
    let changes = shape
        .offset_vertices
        .iter()
        .zip(sparse)
        .enumerate()
        .filter_map(|(number, (&point, &offset))| {
            let weight = shape.offset_weights.get(number).copied().unwrap_or(1.0);
            let offset = (convert::vector(offset) * weight).as_vec3();
            let is_change = (point as usize) < points && offset.is_finite() && offset != Vec3::ZERO;
            is_change.then_some((point as usize, offset))
        });

    let length = changes
        .clone()
        .map(|(point, _)| point + 1)
        .max()
        .unwrap_or(0);
    budget.charge(length, size_of::<Vec3>())?;

    let mut offsets = vec![Vec3::ZERO; length];
    for (point, offset) in changes {
        offsets[point] = offset;
    }
    Ok(offsets)
}

/// Appends the weight of each of a channel's shapes, for a weight of the channel itself.
///
/// The shapes stand at rising weights, with the base mesh at 0. The two that are nearest on either side are blended;
/// beyond the first or the last, the nearest pair carries on.
pub fn push_target_weights(channel: &BlendChannel, weight: f64, weights: &mut Vec<f64>) {
    let shapes = &*channel.keyframes;
    let first = weights.len();
    weights.resize(first + shapes.len(), 0.0);
    if shapes.is_empty() {
        return;
    }

    // The stops are the shapes with the base mesh among them.
    let base = shapes.partition_point(|shape| shape.target_weight < 0.0);
    let shape_at = |stop: usize| (stop != base).then(|| stop - usize::from(stop > base));
    let weight_at = |stop: usize| shape_at(stop).map_or(0.0, |shape| shapes[shape].target_weight);

    let upper = (1..shapes.len())
        .find(|&stop| weight_at(stop) > weight)
        .unwrap_or(shapes.len());
    let lower = upper - 1;
    let share = (weight - weight_at(lower)) / (weight_at(upper) - weight_at(lower));
    if !(share as f32).is_finite() {
        return;
    }

    for (stop, share) in [(lower, 1.0 - share), (upper, share)] {
        if let Some(shape) = shape_at(stop) {
            weights[first + shape] = share;
        }
    }
}
