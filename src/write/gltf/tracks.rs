//! Bakes a scene's channels into glTF's tracks: translation, rotation, scale and morph weights, by node.
//!
//! A channel that is such a track already is copied. All others are resampled.

use std::ops::Range;

use glam::{DQuat, DVec3};

use super::factors::Factors;
use super::resample::{self, Keys, resample};
use crate::diagnostic::Result;
use crate::job::Job;
use crate::scene::animation::{self, Channel, Curve, Quantity, StepKind, unit_quaternion};
use crate::scene::deform::Deformer;
use crate::scene::{InstanceId, Node, NodeId, Pose, Scene};

/// How far a resampled track may be off: in radians, as a share of a scale or of the model's radius, or as a weight.
const TOLERANCE: f64 = 4e-4;

/// The most that a node turns between two keys, in radians.
const WIDEST_TURN: f64 = 2.0;

const TRS: [(StepKind, Path); 3] = [
    (StepKind::Translate, Path::Translation),
    (StepKind::Quaternion, Path::Rotation),
    (StepKind::Scale, Path::Scale),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Path {
    Translation,
    Rotation,
    Scale,
    Weights,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Node(NodeId),
    /// The second rotation of a sheared node.
    Inner(NodeId),
    Instance(InstanceId),
}

pub struct Track {
    pub target: Target,
    pub path: Path,
    pub curve: Curve,
    pub times: Vec<f32>,
    /// For a Bézier curve, each key's in-tangents, values and out-tangents.
    pub values: Vec<f32>,
}

pub struct BakedClip {
    pub name: String,
    pub tracks: Vec<Track>,
}

pub fn bake(scene: &Scene, pose: &Pose, job: &Job) -> Result<Vec<BakedClip>> {
    let animation = &scene.animation;
    let radius = pose.loose_bounds(scene, scene.instance_ids()).radius();

    let mut wanted: Vec<(&str, Option<usize>)> = animation
        .clips
        .iter()
        .enumerate()
        .map(|(number, clip)| (clip.name.as_str(), Some(number)))
        .collect();

    // Clips that are cuts of one timeline need not show all of it.
    let is_all_in_one_clip = matches!(&animation.clips[..], [clip] if clip.channels.len() == animation.channels.len() && clip.seconds.end >= animation.seconds());
    if !animation.clips_are_alternatives && !is_all_in_one_clip {
        wanted.push(("timeline", None));
    }

    let mut clips = Vec::new();
    for (name, clip) in wanted {
        let mut channels = animation.channels_of(clip);
        channels.sort_by_key(|channel| channel.target);

        let span = animation.span(clip);
        let mut baker = Baker {
            pose,
            channels,
            span: span.start.max(0.0)..span.end.max(0.0),
            parameters: pose.parameters.clone(),
            radius,
            tracks: Vec::new(),
        };

        for (id, node) in (0..).map(NodeId).zip(&scene.nodes) {
            job.check()?;
            baker.bake_node(id, node);
        }
        for (id, instance) in scene.instance_ids().zip(&scene.instances) {
            if let Some(deformer) = &instance.deformer {
                baker.bake_weights(id, deformer);
            }
        }
        clips.push(BakedClip {
            name: name.to_owned(),
            tracks: baker.tracks,
        });
    }
    Ok(clips)
}

/// Whether a node's steps are among translation, rotation and scale, in glTF's order.
fn is_trs(node: &Node) -> bool {
    let mut kinds = TRS.iter().map(|(kind, _)| *kind);
    !node.steps.is_empty()
        && node
            .steps
            .iter()
            .all(|step| kinds.any(|kind| kind == step.kind))
}

/// A node's transform. One that is written as glTF has it keeps its own numbers, which its tracks may rely on.
pub fn factors_of(node: &Node, parameters: &[f64], like: &Factors) -> Factors {
    if !is_trs(node) {
        return Factors::near(&node.transform(parameters), like);
    }

    let mut factors = Factors::IDENTITY;
    for step in &node.steps {
        let values = &parameters[step.values.0..];
        match step.kind {
            StepKind::Translate => factors.translation = DVec3::from_slice(values),
            StepKind::Scale => factors.scale = DVec3::from_slice(values),
            _ => factors.rotation = unit_quaternion(values),
        }
    }
    if factors.product().is_finite() {
        factors
    } else {
        Factors::IDENTITY
    }
}

/// Bakes one clip.
struct Baker<'a> {
    pose: &'a Pose,
    /// Those of the clip, by their targets.
    channels: Vec<&'a Channel>,
    span: Range<f64>,
    /// Room to play channels in.
    parameters: Vec<f64>,
    radius: f64,
    tracks: Vec<Track>,
}

impl<'a> Baker<'a> {
    fn channels_within(&self, first: usize, width: usize) -> &[&'a Channel] {
        let place_of = |parameter: usize| {
            self.channels
                .partition_point(|channel| channel.target.0 < parameter)
        };
        &self.channels[place_of(first)..place_of(first + width)]
    }

    /// The ends of the clip, and the keys between them.
    fn key_times(&self, channels: &[&Channel]) -> Vec<f64> {
        let keys = channels.iter().flat_map(|channel| &channel.times).copied();
        let mut times: Vec<f64> = keys
            .filter(|time| self.span.contains(time))
            .chain([self.span.start, self.span.end])
            .collect();

        times.sort_by(f64::total_cmp);
        times.dedup();
        times
    }

    /// `None` unless there is one channel, of the whole property, that glTF can hold as it is.
    fn copied(
        &self,
        channels: &[&Channel],
        width: usize,
        target: Target,
        path: Path,
    ) -> Option<Track> {
        let [channel] = channels else { return None };
        let times: Vec<f32> = channel.times.iter().map(|&time| time as f32).collect();
        let curve = channel.curves[0];

        let fits = channel.width == width
            && (channel.quantity == Quantity::Quaternion) == (path == Path::Rotation)
            && channel.curves.iter().all(|&other| other == curve)
            && times.is_sorted_by(|a, b| a < b)
            && channel.times[0] >= self.span.start
            && channel.times[times.len() - 1] <= self.span.end;
        if !fits {
            return None;
        }

        let values = match (curve, path) {
            (Curve::Bezier, _) => spline_of(channel)?,
            (_, Path::Rotation) => channel
                .values
                .chunks(4)
                .flat_map(|key| unit_quaternion(key).as_quat().to_array())
                .collect(),
            _ => channel.values.iter().map(|&value| value as f32).collect(),
        };
        Some(Track {
            target,
            path,
            curve,
            times,
            values,
        })
    }

    fn bake_node(&mut self, id: NodeId, node: &Node) {
        let of_step = |step: &animation::TransformStep| {
            self.channels_within(step.values.0, step.kind.width())
        };
        let channels: Vec<&Channel> = node.steps.iter().flat_map(of_step).copied().collect();
        if channels.is_empty() {
            return;
        }

        let copies = node
            .steps
            .iter()
            .filter(|step| !of_step(step).is_empty())
            .map(|step| {
                let (_, path) = TRS.into_iter().find(|(kind, _)| *kind == step.kind)?;
                self.copied(of_step(step), step.kind.width(), Target::Node(id), path)
            });
        if let (true, Some(copies)) = (is_trs(node), copies.collect::<Option<Vec<Track>>>()) {
            return self.tracks.extend(copies);
        }

        let parent_scale = node.parent.map_or(1.0, |parent| {
            self.pose.world_from_node[parent.index()]
                .matrix3
                .x_axis
                .length()
        });
        let rest = factors_of(node, &self.pose.parameters, &Factors::IDENTITY);
        let times = self.key_times(&channels);

        let mut curve = NodeCurve {
            node,
            channels,
            parameters: &mut self.parameters,
            reach: self.radius / parent_scale.max(f64::MIN_POSITIVE),
        };
        let keys = resample(&mut curve, &times, &rest);
        self.add_node_tracks(id, &keys, &rest);
    }

    /// A track that stays at rest is left out, but one is kept for the clip's length.
    fn add_node_tracks(&mut self, id: NodeId, keys: &Keys<Factors>, rest: &Factors) {
        fn vector(vector: DVec3) -> Vec<f32> {
            vector.as_vec3().to_array().into()
        }
        fn quaternion(rotation: DQuat) -> Vec<f32> {
            rotation.as_quat().to_array().into()
        }

        let count_before = self.tracks.len();
        let mut add = |target: Target, path: Path, value: fn(&Factors) -> Vec<f32>| {
            let is_needed = path == Path::Translation && self.tracks.len() == count_before;

            if is_needed || keys.values.iter().any(|key| value(key) != value(rest)) {
                let values = keys.values.iter().flat_map(value).collect();
                self.tracks.push(Track {
                    target,
                    path,
                    curve: Curve::Linear,
                    times: keys.times.clone(),
                    values,
                });
            }
        };

        add(Target::Node(id), Path::Rotation, |key| {
            quaternion(key.rotation)
        });
        add(Target::Node(id), Path::Scale, |key| vector(key.scale));
        add(Target::Inner(id), Path::Rotation, |key| {
            quaternion(key.inner)
        });
        add(Target::Node(id), Path::Translation, |key| {
            vector(key.translation)
        });
    }

    fn bake_weights(&mut self, id: InstanceId, deformer: &Deformer) {
        let of_morphs = deformer
            .morphs
            .iter()
            .flat_map(|morph| self.channels_within(morph.weights.0, morph.targets.len()));
        let channels: Vec<&Channel> = of_morphs.copied().collect();
        if channels.is_empty() {
            return;
        }

        let target = Target::Instance(id);
        let rest = deformer.morph_weights(&self.pose.parameters);
        if let Some(copy) = self.copied(&channels, rest.len(), target, Path::Weights) {
            return self.tracks.push(copy);
        }

        let times = self.key_times(&channels);
        let keys = resample(
            &mut WeightsCurve {
                deformer,
                channels,
                parameters: &mut self.parameters,
            },
            &times,
            &rest,
        );
        let values = keys
            .values
            .iter()
            .flatten()
            .map(|&weight| weight as f32)
            .collect();
        self.tracks.push(Track {
            target,
            path: Path::Weights,
            curve: Curve::Linear,
            times: keys.times,
            values,
        });
    }
}

/// A Bézier curve as a cubic spline. `None` unless its handles lie at thirds of its spans, as those of a spline do.
fn spline_of(channel: &Channel) -> Option<Vec<f32>> {
    let times = &channel.times;
    if times.len() < 2 {
        return None;
    }

    let mut spline = Vec::new();
    for (key, &time) in times.iter().enumerate() {
        let handles = &channel.handles[key * channel.width..][..channel.width];

        // Side 0 looks to the key before, and side 1 to the key after.
        let tangents = |side: usize, neighbour: Option<&f64>| -> Option<Vec<f32>> {
            let Some(reach) = neighbour.map(|other| (other - time) / 3.0) else {
                return Some(vec![0.0; channel.width]);
            };

            let tangent = |(handle, value): (&[[f64; 2]; 2], &f64)| {
                let [handle_time, handle_value] = handle[side];
                ((handle_time - time - reach).abs() <= 1e-4 * reach.abs())
                    .then_some(((handle_value - value) / reach) as f32)
            };
            handles.iter().zip(channel.key(key)).map(tangent).collect()
        };

        spline.extend(tangents(
            0,
            key.checked_sub(1).map(|before| &times[before]),
        )?);
        spline.extend(channel.key(key).iter().map(|&value| value as f32));
        spline.extend(tangents(1, times.get(key + 1))?);
    }
    Some(spline)
}

struct NodeCurve<'a> {
    node: &'a Node,
    channels: Vec<&'a Channel>,
    parameters: &'a mut [f64],
    /// The model's radius in the units of the node's translation.
    reach: f64,
}

impl resample::Curve for NodeCurve<'_> {
    type Value = Factors;

    fn at(&mut self, seconds: f64, before: &Factors) -> Factors {
        animation::play(&mut self.channels.clone(), seconds, self.parameters);
        factors_of(self.node, self.parameters, before)
    }

    fn blend(from: &Factors, to: &Factors, share: f64) -> Factors {
        from.blended(to, share)
    }

    /// Near half a turn, rounding decides which way round a player goes.
    fn can_blend(from: &Factors, to: &Factors) -> bool {
        from.rotation.angle_between(to.rotation) <= WIDEST_TURN
            && from.inner.angle_between(to.inner) <= WIDEST_TURN
    }

    fn is_close(&self, a: &Factors, b: &Factors) -> bool {
        let size = a.scale.abs().max(b.scale.abs()).max_element();

        a.translation
            .abs_diff_eq(b.translation, TOLERANCE * self.reach)
            && a.product()
                .matrix3
                .abs_diff_eq(b.product().matrix3, TOLERANCE * size)
    }
}

struct WeightsCurve<'a> {
    deformer: &'a Deformer,
    channels: Vec<&'a Channel>,
    parameters: &'a mut [f64],
}

impl resample::Curve for WeightsCurve<'_> {
    type Value = Vec<f64>;

    fn at(&mut self, seconds: f64, _: &Vec<f64>) -> Vec<f64> {
        animation::play(&mut self.channels.clone(), seconds, self.parameters);
        self.deformer.morph_weights(self.parameters)
    }

    fn blend(from: &Vec<f64>, to: &Vec<f64>, share: f64) -> Vec<f64> {
        from.iter()
            .zip(to)
            .map(|(a, b)| a + (b - a) * share)
            .collect()
    }

    fn is_close(&self, a: &Vec<f64>, b: &Vec<f64>) -> bool {
        a.iter().zip(b).all(|(a, b)| (a - b).abs() <= TOLERANCE)
    }
}
