//! Keys and curves. Everything that can move is a number in one list of parameters, which channels overwrite.

use std::cmp::{Ordering, Reverse};
use std::ops::Range;

use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3, DVec4};

/// The place of a value, or of the first of several, in [`Animation::parameters`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Parameter(pub usize);

#[derive(Clone, Debug, Default)]
pub struct Animation {
    /// The values at rest, as the file writes them.
    pub parameters: Vec<f64>,
    pub channels: Vec<Channel>,
    pub clips: Vec<Clip>,
    /// Whether the clips are alternatives that each start at their own zero, as in glTF, and not cuts of one timeline.
    pub clips_are_alternatives: bool,
    /// The channels of merged files that have one timeline. Beside alternatives, they play in every clip.
    pub timeline_channels: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Clip {
    pub name: String,
    pub seconds: Range<f64>,
    pub channels: Vec<usize>,
}

/// A point of the animation. With no clip, the file's whole timeline plays.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moment {
    pub seconds: f64,
    pub clip: Option<usize>,
}

impl Moment {
    #[cfg(any(test, feature = "internals"))]
    pub fn on_timeline(seconds: f64) -> Self {
        Self {
            seconds,
            clip: None,
        }
    }
}

impl Animation {
    pub fn add_parameters(&mut self, values: &[f64]) -> Parameter {
        self.parameters.extend(values);
        Parameter(self.parameters.len() - values.len())
    }

    /// The time of the last key.
    pub fn seconds(&self) -> f64 {
        self.channels
            .iter()
            .filter_map(|channel| channel.times.last().copied())
            .reduce(f64::max)
            .unwrap_or(0.0)
    }

    /// The clip that plays when none is chosen.
    pub fn default_clip(&self) -> Option<usize> {
        (self.clips_are_alternatives && !self.clips.is_empty()).then_some(0)
    }

    /// The times between which a clip plays, or the whole timeline if there is none.
    pub fn span(&self, clip: Option<usize>) -> Range<f64> {
        if let Some(clip) = self.clip(clip) {
            return clip.seconds.clone();
        }

        let first_keys = self.channels.iter().map(|channel| channel.times[0]);
        first_keys.fold(0.0, f64::min)..self.seconds()
    }

    fn clip(&self, chosen: Option<usize>) -> Option<&Clip> {
        self.clips.get(chosen.or(self.default_clip())?)
    }

    /// The channels that play in a clip, or on the whole timeline.
    pub fn channels_of(&self, clip: Option<usize>) -> Vec<&Channel> {
        let Some(clip) = self.clip(clip) else {
            return self.channels.iter().collect();
        };

        let beside: &[usize] = if self.clips_are_alternatives {
            &self.timeline_channels
        } else {
            &[]
        };
        clip.channels
            .iter()
            .chain(beside)
            .map(|&channel| &self.channels[channel])
            .collect()
    }

    /// Takes in the animation of another file, whose parameters have been renumbered to follow these.
    pub(super) fn append(&mut self, mut other: Self) {
        let first_channel = self.channels.len();
        let shifted = |channels: &[usize]| -> Vec<usize> {
            channels
                .iter()
                .map(|channel| channel + first_channel)
                .collect()
        };

        if other.clips_are_alternatives {
            self.clips_are_alternatives |= !other.clips.is_empty();
            self.timeline_channels
                .extend(shifted(&other.timeline_channels));
        } else {
            self.timeline_channels
                .extend(first_channel..first_channel + other.channels.len());
        }

        // Copies of one model have the same clips, and play them together.
        let mut numbers: foldhash::HashMap<String, usize> = self
            .clips
            .iter()
            .map(|clip| clip.name.clone())
            .zip(0..)
            .collect();
        for clip in other.clips {
            let channels = shifted(&clip.channels);
            if let Some(number) = numbers.remove(&clip.name) {
                let known = &mut self.clips[number];
                known.channels.extend(channels);
                known.seconds.end = known.seconds.end.max(clip.seconds.end);
            } else {
                self.clips.push(Clip { channels, ..clip });
            }
        }

        self.parameters.append(&mut other.parameters);
        self.channels.append(&mut other.channels);
    }

    /// The parameters at a moment, or as written.
    pub fn evaluate(&self, moment: Option<Moment>) -> Vec<f64> {
        let mut values = self.parameters.clone();
        if let Some(moment) = moment {
            play(
                &mut self.channels_of(moment.clip),
                moment.seconds,
                &mut values,
            );
        }
        values
    }
}

/// Writes what some channels give at a time into the parameters.
pub fn play(channels: &mut [&Channel], seconds: f64, parameters: &mut [f64]) {
    // Several channels may drive one target in turn. The one with the highest priority writes last.
    channels.sort_by(|a, b| {
        a.priority(seconds)
            .partial_cmp(&b.priority(seconds))
            .unwrap_or(Ordering::Equal)
    });

    for channel in channels {
        channel.sample(
            seconds,
            &mut parameters[channel.target.0..][..channel.width],
        );
    }
}

/// How strongly a channel claims its target at some moment, from the weakest claim to the strongest.
#[derive(PartialEq, PartialOrd)]
enum ChannelPriority {
    /// The channel that starts soonest wins.
    Upcoming {
        start: Reverse<f64>,
    },
    /// The channel that ended last wins.
    Ended {
        end: f64,
    },
    Playing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Curve {
    Step,
    Linear,
    /// Through the channel's `handles`.
    Bezier,
}

/// What a channel's values are, which decides how they are blended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    Numbers,
    Quaternion,
    /// 4 by 4, row by row.
    Matrix,
}

#[derive(Clone, Debug)]
pub struct Channel {
    pub target: Parameter,
    /// The number of values in each key.
    pub width: usize,
    pub quantity: Quantity,
    /// Not empty, and never falling.
    pub times: Vec<f64>,
    pub values: Vec<f64>,
    /// For each key, the curve that leads from it to the next key.
    pub curves: Vec<Curve>,
    /// For each value, the control points before and after it as (time, value). Empty if no span is a Bézier curve.
    pub handles: Vec<[[f64; 2]; 2]>,
}

impl Channel {
    pub fn key(&self, key: usize) -> &[f64] {
        &self.values[key * self.width..][..self.width]
    }

    fn priority(&self, seconds: f64) -> ChannelPriority {
        let start = self.times[0];
        let end = self.times[self.times.len() - 1];
        if start > seconds {
            ChannelPriority::Upcoming {
                start: Reverse(start),
            }
        } else if end < seconds {
            ChannelPriority::Ended { end }
        } else {
            ChannelPriority::Playing
        }
    }

    fn sample(&self, seconds: f64, out: &mut [f64]) {
        let next = self.times.partition_point(|&time| time <= seconds);
        let key = next.saturating_sub(1);
        let is_outside = next == 0 || next == self.times.len();
        if is_outside || self.curves[key] == Curve::Step || seconds == self.times[key] {
            out.copy_from_slice(self.key(key));
            return;
        }

        let from = self.key(key);
        let to = self.key(next);
        let share = (seconds - self.times[key]) / (self.times[next] - self.times[key]);

        match (self.quantity, self.curves[key]) {
            (Quantity::Matrix, _) => {
                let blended = blend(&affine_from_rows(from), &affine_from_rows(to), share);
                let rows = DMat4::from(blended).transpose().to_cols_array();
                out.copy_from_slice(&rows);
            }
            (_, Curve::Bezier) => self.sample_bezier(key, seconds, out),
            (Quantity::Quaternion, _) => {
                let rotation = unit_quaternion(from).slerp(unit_quaternion(to), share);
                out.copy_from_slice(&rotation.to_array());
            }
            (Quantity::Numbers, _) => {
                for (out, (a, b)) in out.iter_mut().zip(from.iter().zip(to)) {
                    *out = a + (b - a) * share;
                }
            }
        }
    }

    /// Samples the Bézier span between `key` and the next key.
    fn sample_bezier(&self, key: usize, seconds: f64, out: &mut [f64]) {
        let next = key + 1;
        let start = self.times[key];
        let end = self.times[next];
        let from = self.key(key);
        let to = self.key(next);

        for (n, out) in out.iter_mut().enumerate() {
            let [_, [leave_time, leave_value]] = self.handles[key * self.width + n];
            let [[arrive_time, arrive_value], _] = self.handles[next * self.width + n];

            // With its handles inside the span, the curve cannot run backwards in time.
            let leave_time = leave_time.clamp(start, end);
            let arrive_time = arrive_time.clamp(start, end);
            let along = solve_bezier([start, leave_time, arrive_time, end], seconds);
            *out = bezier([from[n], leave_value, arrive_value, to[n]], along);
        }
    }
}

fn bezier([a, b, c, d]: [f64; 4], along: f64) -> f64 {
    let rest = 1.0 - along;
    rest * rest * (rest * a + 3.0 * along * b) + along * along * (3.0 * rest * c + along * d)
}

/// Where a rising curve reaches a value, found by bisection.
fn solve_bezier(controls: [f64; 4], value: f64) -> f64 {
    const BISECTIONS: u32 = 36;

    let mut low = 0.0;
    let mut high = 1.0;
    for _ in 0..BISECTIONS {
        let middle = f64::midpoint(low, high);
        if bezier(controls, middle) < value {
            low = middle;
        } else {
            high = middle;
        }
    }
    f64::midpoint(low, high)
}

pub fn unit_quaternion(values: &[f64]) -> DQuat {
    DVec4::from_slice(values)
        .try_normalize()
        .map_or(DQuat::IDENTITY, DQuat::from_vec4)
}

pub fn affine_from_rows(rows: &[f64]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_slice(rows).transpose())
}

/// A linear transform as a stretch followed by a rotation.
struct Decomposition {
    rotation: DQuat,
    stretch: DMat3,
}

impl Decomposition {
    /// `None` if the first two axes do not span a plane.
    fn of(linear: DMat3) -> Option<Self> {
        // The sign leaves any mirroring to the stretch.
        let x = linear.x_axis.try_normalize()? * linear.determinant().signum();
        let z = x.cross(linear.y_axis).try_normalize()?;
        let rotation = DMat3::from_cols(x, z.cross(x), z);
        Some(Self {
            rotation: DQuat::from_mat3(&rotation).normalize(),
            stretch: rotation.transpose() * linear,
        })
    }
}

/// Blends rotation apart from stretch, so that a part turns between its keys without shrinking.
fn blend(from: &DAffine3, to: &DAffine3, share: f64) -> DAffine3 {
    let mix = |a: DMat3, b: DMat3| a * (1.0 - share) + b * share;
    let linear = match (
        Decomposition::of(from.matrix3),
        Decomposition::of(to.matrix3),
    ) {
        (Some(a), Some(b)) => {
            let rotation = a.rotation.slerp(b.rotation, share);
            DMat3::from_quat(rotation) * mix(a.stretch, b.stretch)
        }
        _ => mix(from.matrix3, to.matrix3),
    };
    DAffine3::from_mat3_translation(linear, from.translation.lerp(to.translation, share))
}

/// One factor of a node's transform.
#[derive(Clone, Copy, Debug)]
pub struct TransformStep {
    pub kind: StepKind,
    pub values: Parameter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
    Translate,
    /// An axis and degrees.
    Rotate,
    Quaternion,
    Scale,
    /// Row by row.
    Matrix,
    /// Eye, point of interest, up.
    LookAt,
    /// Degrees, the axis that is turned, the axis along which points move.
    Skew,
}

impl StepKind {
    pub fn width(self) -> usize {
        match self {
            Self::Translate | Self::Scale => 3,
            Self::Rotate | Self::Quaternion => 4,
            Self::Skew => 7,
            Self::LookAt => 9,
            Self::Matrix => 16,
        }
    }

    /// Takes at least `width` values. If they define no transform, as with a rotation about no axis, it is the identity.
    pub fn transform(self, values: &[f64]) -> DAffine3 {
        let vector = |at: usize| DVec3::from_slice(&values[at..]);
        let transform = match self {
            Self::Translate => Some(DAffine3::from_translation(vector(0))),
            Self::Scale => Some(DAffine3::from_scale(vector(0))),
            Self::Rotate => vector(0)
                .try_normalize()
                .map(|axis| DAffine3::from_axis_angle(axis, values[3].to_radians())),
            Self::Quaternion => Some(DAffine3::from_quat(unit_quaternion(values))),
            Self::Matrix => Some(affine_from_rows(values)),
            Self::LookAt => look_at(vector(0), vector(3), vector(6)),
            Self::Skew => skew(values[0].to_radians(), vector(1), vector(4)),
        };
        transform
            .filter(DAffine3::is_finite)
            .unwrap_or(DAffine3::IDENTITY)
    }
}

fn look_at(eye: DVec3, interest: DVec3, up: DVec3) -> Option<DAffine3> {
    let back = (eye - interest).try_normalize()?;
    let right = up
        .cross(back)
        .try_normalize()
        .unwrap_or_else(|| back.any_orthonormal_vector());
    Some(DAffine3::from_cols(right, back.cross(right), back, eye))
}

/// RenderMan's skew: points shift along `along` until the vector `turned` has turned by `angle` towards it.
fn skew(angle: f64, turned: DVec3, along: DVec3) -> Option<DAffine3> {
    let along = along.try_normalize()?;
    let across = turned.reject_from_normalized(along).try_normalize()?;

    let lean = turned.dot(along).atan2(turned.dot(across));
    let shift = along * ((lean + angle).tan() - lean.tan());
    let shear = DMat3::from_cols(shift * across.x, shift * across.y, shift * across.z);
    Some(DAffine3::from_mat3(DMat3::IDENTITY + shear))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]
        #[test]
        fn matrices_turn_without_shrinking(angle in -3.0..3.0f64, share in 0.0..1.0f64, mirror in any::<bool>()) {
            let x_scale = if mirror { -2.0 } else { 2.0 };
            let stretch = DAffine3::from_scale(DVec3::new(x_scale, 3.0, 0.5));
            let turned = DAffine3::from_rotation_z(angle) * stretch;

            let between = blend(&stretch, &turned, share);
            prop_assert!(between.abs_diff_eq(DAffine3::from_rotation_z(angle * share) * stretch, 1e-6));
        }
    }
}
