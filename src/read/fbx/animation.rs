//! Each take as a clip. ufbx bakes its layers, curves and Euler angles into linear keys like glTF's.

use foldhash::{HashMap, HashSet};
use ufbx::{BakeOpts, BakedAnimRoot, BakedVec3, ElementType, PropFlags};

use super::deform::{self, AnimatedMorph};
use super::nodes::Tree;
use super::{convert, parse};
use crate::diagnostic::{ErrorKind, Result, WarningKind, shortened};
use crate::limits::Budget;
use crate::read::Load;
use crate::scene::animation::{Channel, Clip, Curve, Parameter, Quantity};

/// Curves are sampled at the file's frame rate, if that lies in this range, so that its frames come out exactly.
const FRAME_RATES: std::ops::RangeInclusive<f64> = 1.0..=240.0;
const USUAL_FRAME_RATE: f64 = 30.0;

/// A span between two keys gets a sample at each frame up to this many, and beyond that fewer.
const MOST_SAMPLES_PER_SPAN: usize = 1024;

/// `UFBX_EVALUATE_FLAG_NO_EXTRAPOLATION`: the first and last key hold outside them, as in every other format.
const NO_EXTRAPOLATION: u32 = 1;

/// The property of a blend channel that holds its weight, in percent.
const BLEND_WEIGHT: &str = "DeformPercent";

/// A key's time or value of this size counts as not finite.
const TOO_LARGE: f64 = 1e30;

pub struct Take<'a> {
    written: &'a ufbx::AnimStack,
    baked: BakedAnimRoot,
}

/// The keys of each blend channel that a take drives, by the channel's element id.
type BlendKeys<'a> = HashMap<u32, &'a [BakedVec3]>;

pub fn bake<'a>(file: &'a ufbx::Scene, load: &mut Load) -> Result<Vec<Take<'a>>> {
    let frame_rate =
        Some(file.settings.frames_per_second).filter(|rate| FRAME_RATES.contains(rate));

    let mut takes = Vec::new();
    for written in &file.anim_stacks {
        load.job.check()?;
        let options = BakeOpts {
            temp_allocator: parse::allocator(load.budget),
            result_allocator: parse::allocator(load.budget),
            resample_rate: frame_rate.unwrap_or(USUAL_FRAME_RATE),
            max_keyframe_segments: MOST_SAMPLES_PER_SPAN,
            evaluate_flags: NO_EXTRAPOLATION,
            ..BakeOpts::default()
        };

        match ufbx::bake_anim(file, &written.anim, options)
            .or_else(|cause| parse::failure(&cause, load))
        {
            Ok(baked) => {
                load.budget.charge(baked.metadata.result_memory_used, 1)?;
                takes.push(Take { written, baked });
            }
            Err(cause) if cause.kind() != ErrorKind::Malformed => return Err(cause),
            Err(_) => load.warnings.add(WarningKind::BadAnimation, 0, || {
                format!(
                    "{} is skipped: its curves are damaged",
                    convert::name(&written.element, "take")
                )
            }),
        }
    }
    Ok(takes)
}

/// The numbers of the nodes that some take moves.
pub fn moved_nodes(takes: &[Take]) -> HashSet<usize> {
    let nodes = takes.iter().flat_map(|take| &take.baked.nodes);
    nodes.map(|node| node.typed_id as usize).collect()
}

pub fn add_clips(
    file: &ufbx::Scene,
    takes: &[Take],
    tree: &Tree,
    morphs: &[AnimatedMorph],
    load: &mut Load,
) -> Result<()> {
    load.scene.animation.clips_are_alternatives = true;

    for take in takes {
        let first_channel = load.scene.animation.channels.len();
        for node in &take.baked.nodes {
            add_node_channels(node, tree, load)?;
        }

        let blend_keys = blend_keys(file, take, load);
        for morph in morphs {
            load.job.check()?;
            if let Some(channel) = morph_channel(morph, &blend_keys, load.budget)? {
                add_channel(channel, load)?;
            }
        }

        add_clip(take.written, first_channel, load);
    }
    Ok(())
}

fn add_node_channels(baked: &ufbx::BakedNode, tree: &Tree, load: &mut Load) -> Result<()> {
    let Some(node) = tree.id(baked.typed_id as usize) else {
        return Ok(());
    };
    let [translation, rotation, scale] = load.scene.nodes[node].steps[..] else {
        return Ok(());
    };

    let vectors = |target, keys: &[BakedVec3]| {
        let times = keys.iter().map(|key| key.time).collect();
        let values = keys
            .iter()
            .flat_map(|key| convert::vector(key.value).to_array());
        linear_channel(target, 3, times, values.collect())
    };
    let times = baked.rotation_keys.iter().map(|key| key.time).collect();
    let quaternions = baked
        .rotation_keys
        .iter()
        .flat_map(|key| convert::quaternion(key.value).to_array());
    let turning = Channel {
        quantity: Quantity::Quaternion,
        ..linear_channel(rotation.values, 4, times, quaternions.collect())
    };

    add_channel(vectors(translation.values, &baked.translation_keys), load)?;
    add_channel(turning, load)?;
    add_channel(vectors(scale.values, &baked.scale_keys), load)
}

fn linear_channel(target: Parameter, width: usize, times: Vec<f64>, values: Vec<f64>) -> Channel {
    Channel {
        target,
        width,
        quantity: Quantity::Numbers,
        curves: vec![Curve::Linear; times.len()],
        times,
        values,
        handles: Vec::new(),
    }
}

fn add_channel(channel: Channel, load: &mut Load) -> Result<()> {
    let numbers = || channel.times.iter().chain(&channel.values);
    load.budget.charge(numbers().count(), size_of::<f64>())?;

    if !channel.times.is_sorted() || !numbers().all(|number| number.abs() < TOO_LARGE) {
        load.warnings.add(WarningKind::BadAnimation, 0, || {
            "channel skipped: its keys are out of order or not finite".into()
        });
    } else if !channel.times.is_empty() {
        load.scene.animation.channels.push(channel);
    }
    Ok(())
}

/// Picks the blend weights from the properties that a take drives, and warns of the others that change.
fn blend_keys<'a>(file: &ufbx::Scene, take: &'a Take, load: &mut Load) -> BlendKeys<'a> {
    let mut keys_by_property = HashMap::default();
    for baked in &take.baked.elements {
        let element = &file.elements[baked.element_id as usize];
        for property in baked
            .props
            .iter()
            .filter(|property| !property.keys.is_empty())
        {
            keys_by_property.insert((baked.element_id, &*property.name), &*property.keys);

            if !property.constant_value && is_missed(element, &property.name) {
                load.warnings
                    .add_about(WarningKind::NotShown, "properties", 0, || {
                        format!(
                            "the animation of the property \"{}\" is not played",
                            shortened(&property.name, 60)
                        )
                    });
            }
        }
    }

    let keys_of = |channel: &ufbx::BlendChannel| {
        // Older files animate a property of the mesh, and connect that to the channel.
        let id = channel.element.element_id;
        let inputs = channel
            .element
            .connections_dst
            .iter()
            .filter(|input| input.dst_prop == BLEND_WEIGHT);
        let connected = inputs.map(|input| (input.src.element_id, &*input.src_prop));

        let mut properties = std::iter::once((id, BLEND_WEIGHT)).chain(connected);
        Some((
            id,
            properties.find_map(|property| keys_by_property.get(&property).copied())?,
        ))
    };
    file.blend_channels
        .into_iter()
        .filter_map(keys_of)
        .collect()
}

/// Whether a property that is not played would have changed the picture. Those of a mesh only repeat its blend weights.
fn is_missed(element: &ufbx::Element, property: &str) -> bool {
    let is_users_own = element
        .props
        .find_prop(property)
        .is_some_and(|found| found.flags.has_any(PropFlags::USER_DEFINED));
    !is_users_own && !matches!(element.type_, ElementType::BlendChannel | ElementType::Mesh)
}

/// One channel for all the weights of a morph. Returns `None` if the take drives none of them.
fn morph_channel(
    morph: &AnimatedMorph,
    blend_keys: &BlendKeys,
    budget: &Budget,
) -> Result<Option<Channel>> {
    let keys_of =
        |channel: &ufbx::BlendChannel| blend_keys.get(&channel.element.element_id).copied();

    let mut times = Vec::new();
    for channel in &morph.channels {
        let keys = keys_of(channel).unwrap_or_default();
        budget.charge(keys.len() * (1 + channel.keyframes.len()), size_of::<f64>())?;
        times.extend(keys.iter().map(|key| key.time));
        times.extend(times_at_shapes(channel, keys));
    }
    times.sort_by(f64::total_cmp);
    times.dedup();
    if times.is_empty() {
        return Ok(None);
    }

    let width = morph.morph.targets.len();
    budget.charge(times.len(), width * size_of::<f64>())?;
    let mut values = Vec::with_capacity(times.len() * width);
    for &time in &times {
        for channel in &morph.channels {
            let weight = keys_of(channel).map_or(channel.weight, |keys| {
                ufbx::evaluate_baked_vec3(keys, time).x / 100.0
            });
            deform::push_target_weights(channel, weight, &mut values);
        }
    }
    Ok(Some(linear_channel(
        morph.morph.weights,
        width,
        times,
        values,
    )))
}

/// The moments between keys at which a channel passes one of several shapes or the base mesh. The weights bend there.
fn times_at_shapes(channel: &ufbx::BlendChannel, keys: &[BakedVec3]) -> Vec<f64> {
    if channel.keyframes.len() < 2 {
        return Vec::new();
    }

    let mut times = Vec::new();
    for [from, to] in keys.array_windows() {
        for weight in channel
            .keyframes
            .iter()
            .map(|shape| shape.target_weight)
            .chain([0.0])
        {
            let share = (100.0 * weight - from.value.x) / (to.value.x - from.value.x);
            if share > 0.0 && share < 1.0 {
                times.push(from.time + share * (to.time - from.time));
            }
        }
    }
    times
}

/// Makes a clip of the channels from `first_channel` on, if there are any.
fn add_clip(take: &ufbx::AnimStack, first_channel: usize, load: &mut Load) {
    let animation = &mut load.scene.animation;
    let channels = &animation.channels[first_channel..];
    let first_key = channels
        .iter()
        .map(|channel| channel.times[0])
        .reduce(f64::min);
    let last_key = channels
        .iter()
        .filter_map(|channel| channel.times.last().copied())
        .reduce(f64::max);
    let (Some(first_key), Some(last_key)) = (first_key, last_key) else {
        return;
    };

    // A take's stated span is often the editor's whole timeline, or missing. So it only cuts the keys short.
    let cut = take.time_begin.max(first_key)..take.time_end.min(last_key);
    animation.clips.push(Clip {
        name: convert::name(&take.element, "take"),
        seconds: if cut.is_empty() {
            first_key..last_key
        } else {
            cut
        },
        channels: (first_channel..animation.channels.len()).collect(),
    });
}
