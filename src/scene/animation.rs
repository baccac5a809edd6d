//! Keys and curves. All that can move is a number in one list of parameters, and channels overwrite stretches of it.

use std::ops::Range;

use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3};

/// The place of a value, or of the first of several, in [`Animation::parameters`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameter(pub usize);

#[derive(Clone, Debug, Default)]
pub struct Animation {
    /// As the file writes them.
    pub parameters: Vec<f64>,
    pub channels: Vec<Channel>,
    pub clips: Vec<Clip>,
    /// Whether the clips are alternatives that each start at their own zero, as in glTF, and not cuts of one timeline.
    pub clips_are_alternatives: bool,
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

    pub fn span(&self, clip: Option<usize>) -> Range<f64> {
        let start = || {
            self.channels
                .iter()
                .map(|channel| channel.times[0])
                .fold(0.0, f64::min)
        };
        self.clip(clip)
            .map_or_else(|| start()..self.seconds(), |clip| clip.seconds.clone())
    }

    fn clip(&self, chosen: Option<usize>) -> Option<&Clip> {
        self.clips.get(chosen.or(self.default_clip())?)
    }

    /// The parameters at a moment, or as written.
    pub fn evaluate(&self, moment: Option<Moment>) -> Vec<f64> {
        let mut values = self.parameters.clone();
        let Some(moment) = moment else { return values };
        let mut playing: Vec<&Channel> = match self.clip(moment.clip) {
            Some(clip) => clip
                .channels
                .iter()
                .map(|&channel| &self.channels[channel])
                .collect(),
            None => self.channels.iter().collect(),
        };
        // Takes on one target may follow each other. The one under way wins, else the last that ended, else the next.
        let claim =
            |channel: &Channel| match (channel.times[0], channel.times[channel.times.len() - 1]) {
                (first, _) if first > moment.seconds => (0, -first),
                (_, last) if last < moment.seconds => (1, last),
                _ => (2, 0.0),
            };
        playing.sort_by(|a, b| {
            claim(a)
                .partial_cmp(&claim(b))
                .unwrap_or(std::cmp::Ordering::Equal)
        });
        for channel in playing {
            channel.sample(
                moment.seconds,
                &mut values[channel.target.0..][..channel.width],
            );
        }
        values
    }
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
    /// Values a key.
    pub width: usize,
    pub quantity: Quantity,
    /// Not empty, and never falling.
    pub times: Vec<f64>,
    pub values: Vec<f64>,
    /// For each key, that of the span which it starts.
    pub curves: Vec<Curve>,
    /// For each value, the control points before and after it as (time, value). Empty if no span is a Bézier curve.
    pub handles: Vec<[[f64; 2]; 2]>,
}

impl Channel {
    fn key(&self, key: usize) -> &[f64] {
        &self.values[key * self.width..][..self.width]
    }

    fn sample(&self, seconds: f64, out: &mut [f64]) {
        let next = self.times.partition_point(|&time| time <= seconds);
        let key = next.saturating_sub(1);
        if next == 0
            || next == self.times.len()
            || self.curves[key] == Curve::Step
            || seconds == self.times[key]
        {
            return out.copy_from_slice(self.key(key));
        }
        let (start, end, from, to) = (
            self.times[key],
            self.times[next],
            self.key(key),
            self.key(next),
        );
        let share = (seconds - start) / (end - start);
        match (self.quantity, self.curves[key]) {
            (Quantity::Matrix, _) => out.copy_from_slice(
                &DMat4::from(blend(&affine_from_rows(from), &affine_from_rows(to), share))
                    .transpose()
                    .to_cols_array(),
            ),
            (_, Curve::Bezier) => {
                for (n, out) in out.iter_mut().enumerate() {
                    let (leave, arrive) = (
                        self.handles[key * self.width + n][1],
                        self.handles[next * self.width + n][0],
                    );
                    let along = solve_bezier(
                        [
                            start,
                            leave[0].clamp(start, end),
                            arrive[0].clamp(start, end),
                            end,
                        ],
                        seconds,
                    );
                    *out = bezier([from[n], leave[1], arrive[1], to[n]], along);
                }
            }
            (Quantity::Quaternion, _) => out.copy_from_slice(
                &unit_quaternion(from)
                    .slerp(unit_quaternion(to), share)
                    .to_array(),
            ),
            (Quantity::Numbers, _) => out
                .iter_mut()
                .zip(from.iter().zip(to))
                .for_each(|(out, (a, b))| *out = a + (b - a) * share),
        }
    }
}

fn bezier([a, b, c, d]: [f64; 4], along: f64) -> f64 {
    let rest = 1.0 - along;
    rest * rest * (rest * a + 3.0 * along * b) + along * along * (3.0 * rest * c + along * d)
}

/// Where a rising curve reaches a value, by halving.
fn solve_bezier(controls: [f64; 4], value: f64) -> f64 {
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..36 {
        let middle = f64::midpoint(low, high);
        *(if bezier(controls, middle) < value {
            &mut low
        } else {
            &mut high
        }) = middle;
    }
    f64::midpoint(low, high)
}

fn unit_quaternion(values: &[f64]) -> DQuat {
    glam::DVec4::from_slice(values)
        .try_normalize()
        .map_or(DQuat::IDENTITY, DQuat::from_vec4)
}

pub fn affine_from_rows(rows: &[f64]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_slice(rows).transpose())
}

/// Blends rotation apart from stretch, so that a part turns between its keys without shrinking.
fn blend(from: &DAffine3, to: &DAffine3, share: f64) -> DAffine3 {
    let split = |linear: DMat3| {
        let x = linear.x_axis.try_normalize()? * linear.determinant().signum();
        let z = x.cross(linear.y_axis).try_normalize()?;
        let rotation = DMat3::from_cols(x, z.cross(x), z);
        Some((
            DQuat::from_mat3(&rotation).normalize(),
            rotation.transpose() * linear,
        ))
    };
    let mix = |a: DMat3, b: DMat3| a * (1.0 - share) + b * share;
    let linear = match (split(from.matrix3), split(to.matrix3)) {
        (Some(a), Some(b)) => DMat3::from_quat(a.0.slerp(b.0, share)) * mix(a.1, b.1),
        _ => mix(from.matrix3, to.matrix3),
    };
    DAffine3::from_mat3_translation(linear, from.translation.lerp(to.translation, share))
}

/// One factor of a node's transform.
#[derive(Clone, Copy, Debug)]
pub struct Step {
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

    /// From at least `width` values. What they do not define (a rotation about no axis) is the identity.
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
    Some(DAffine3::from_mat3(
        DMat3::IDENTITY + DMat3::from_cols(shift * across.x, shift * across.y, shift * across.z),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]
        #[test]
        fn matrices_turn_without_shrinking(angle in -3.0..3.0f64, share in 0.0..1.0f64, mirror in any::<bool>()) {
            let stretch = DAffine3::from_scale(DVec3::new(if mirror { -2.0 } else { 2.0 }, 3.0, 0.5));
            let between = blend(&stretch, &(DAffine3::from_rotation_z(angle) * stretch), share);
            prop_assert!(between.abs_diff_eq(DAffine3::from_rotation_z(angle * share) * stretch, 1e-6));
        }
    }
}
