//! The clips that were added, removed or changed. They are compared by what they do, not by how their keys are stored.

use std::collections::BTreeMap;

use glam::DAffine3;

use super::{Change, Pair, Version, What, differing, match_by_name};
use crate::diagnostic::Result;
use crate::scene::Scene;
use crate::scene::animation::Moment;
use crate::scene::pose::world_transforms;

/// What a file's animation is called if it is not cut into clips.
const TIMELINE: &str = "animation";
const SECONDS_TOLERANCE: f64 = 1e-4;
const WEIGHT_TOLERANCE: f64 = 1e-4;
/// A clip is tried at every key, unless that means placing more nodes than this.
const MOST_PLACED_NODES: usize = 2_000_000;

pub fn changes(pair: &Pair) -> Result<Vec<Change>> {
    let old = by_name(pair.old.scene, pair.new.scene);
    let new = by_name(pair.new.scene, pair.old.scene);
    let nodes = matched_nodes(pair);

    match_by_name(What::Clip, &old, &new, |&old, &new| {
        let old_span = pair.old.scene.animation.span(old);
        let new_span = pair.new.scene.animation.span(new);
        let length_differs = (old_span.end - new_span.end).abs() > SECONDS_TOLERANCE;

        let mut motion_differs = false;
        for seconds in telling_times(pair, old, new) {
            pair.job.check()?;
            let [old, new] = [old, new].map(|clip| Moment { seconds, clip });
            if !is_posed_alike(pair, &nodes, old, new) {
                motion_differs = true;
                break;
            }
        }
        Ok(differing([
            ("length", length_differs),
            ("motion", motion_differs),
        ]))
    })
}

/// `None` stands for the whole timeline. Since some formats must name it, it takes the name of the other model's only clip.
fn by_name<'a>(scene: &'a Scene, other: &'a Scene) -> BTreeMap<&'a str, Option<usize>> {
    let animation = &scene.animation;
    if animation.clips.is_empty() && !animation.channels.is_empty() {
        let name = match &other.animation.clips[..] {
            [only] => &only.name,
            _ => TIMELINE,
        };
        return BTreeMap::from([(name, None)]);
    }

    let clips = animation.clips.iter().enumerate();
    clips
        .map(|(number, clip)| (clip.name.as_str(), Some(number)))
        .collect()
}

/// The index in each model of the nodes that both have. Those of one name are matched in order.
fn matched_nodes(pair: &Pair) -> Vec<[usize; 2]> {
    let mut unmatched: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, node) in pair.new.scene.nodes.iter().enumerate().rev() {
        unmatched.entry(&node.name).or_default().push(index);
    }

    let old = pair.old.scene.nodes.iter().enumerate();
    old.filter_map(|(index, node)| Some([index, unmatched.get_mut(node.name.as_str())?.pop()?]))
        .collect()
}

/// The keys of both clips. Within one format also a time between each two, where another kind of curve would show.
fn telling_times(pair: &Pair, old: Option<usize>, new: Option<usize>) -> Vec<f64> {
    let mut times = Vec::new();
    for (scene, clip) in [(pair.old.scene, old), (pair.new.scene, new)] {
        let span = scene.animation.span(clip);
        let channels = scene.animation.channels_of(clip);
        let keys = channels.iter().flat_map(|channel| &channel.times);
        times.extend(keys.filter(|time| (span.start..=span.end).contains(time)));
    }

    // Of two roundings of one key's time the later is kept, by when a step has been taken in both.
    times.sort_unstable_by(|a: &f64, b| b.total_cmp(a));
    times.dedup_by(|earlier, later| *later - *earlier < SECONDS_TOLERANCE);

    if pair.has_one_format() {
        let between: Vec<f64> = times
            .windows(2)
            .map(|two| (two[0] + 2.0 * two[1]) / 3.0)
            .collect();
        times.extend(between);
    }

    let step = times.len() * pair.old.scene.nodes.len() / MOST_PLACED_NODES + 1;
    times.into_iter().step_by(step).collect()
}

fn is_posed_alike(pair: &Pair, nodes: &[[usize; 2]], old: Moment, new: Moment) -> bool {
    let old_values = pair.old.scene.animation.evaluate(Some(old));
    let new_values = pair.new.scene.animation.evaluate(Some(new));
    let old_nodes = world_transforms(pair.old.scene, &old_values);
    let new_nodes = world_transforms(pair.new.scene, &new_values);

    // A node that stands elsewhere at rest has changed, but a clip that moves it as before has not.
    let is_alike = |&[old, new]: &[usize; 2]| {
        pair.stands_alike(&old_nodes[old], &new_nodes[new])
            || pair.move_alike(
                &motion(&pair.old, old, &old_nodes[old]),
                &motion(&pair.new, new, &new_nodes[new]),
            )
    };

    let old_weights = morph_weights(pair.old.scene, &old_values);
    let new_weights = morph_weights(pair.new.scene, &new_values);
    let is_weighted_alike = |(key, old): (_, &f64)| {
        new_weights
            .get(key)
            .is_none_or(|new| (old - new).abs() <= WEIGHT_TOLERANCE)
    };
    nodes.iter().all(is_alike) && old_weights.iter().all(is_weighted_alike)
}

/// How a node has moved from its rest, in the shared space.
fn motion(version: &Version, node: usize, world_from_node: &DAffine3) -> DAffine3 {
    let at_rest = version.shared_from_world * version.pose.world_from_node[node];
    version.shared_from_world * *world_from_node * at_rest.inverse()
}

/// By the name of the node and the number of the target.
fn morph_weights<'a>(scene: &'a Scene, values: &[f64]) -> BTreeMap<(&'a str, usize), f64> {
    let mut weights = BTreeMap::new();
    for (id, instance) in scene.instance_ids().zip(&scene.instances) {
        let morphs = instance
            .deformer
            .iter()
            .flat_map(|deformer| &deformer.morphs);
        let own = morphs.flat_map(|morph| {
            values
                .iter()
                .skip(morph.weights.0)
                .take(morph.targets.len())
        });
        weights.extend(
            own.enumerate()
                .map(|(target, &weight)| ((scene.name_of(id), target), weight)),
        );
    }
    weights
}
