//! glTF's animations, as clips for the player that all formats share.

use super::data::item;
use super::{Animatable, GltfReader};
use crate::diagnostic::{Result, WarningKind, fail};
use crate::gltf::schema;
use crate::scene::animation::{Channel, Clip, Curve, Quantity};

/// A key's time or value of this size counts as not finite.
const TOO_LARGE: f64 = 1e30;

/// A key of a cubic spline has three parts: its in-tangents, its values and its out-tangents.
const SPLINE_PARTS: usize = 3;

impl GltfReader<'_, '_> {
    pub(super) fn add_animations(&mut self) -> Result<()> {
        self.load.scene.animation.clips_are_alternatives = true;

        for (written, number) in self.data.root.animations.iter().zip(1..) {
            let first_channel = self.load.scene.animation.channels.len();
            for channel in &written.channels {
                let channel = self.channel(written, channel);
                if let Some(channel) = self
                    .or_warn(WarningKind::BadAnimation, "channel", channel)?
                    .flatten()
                {
                    self.load.scene.animation.channels.push(channel);
                }
            }
            self.add_clip(&written.name, number, first_channel);
        }
        Ok(())
    }

    /// Makes a clip of the channels from `first_channel` on, if there are any.
    fn add_clip(&mut self, name: &str, number: usize, first_channel: usize) {
        let animation = &mut self.load.scene.animation;
        let last_times = animation.channels[first_channel..]
            .iter()
            .filter_map(|channel| channel.times.last().copied());
        let Some(end) = last_times.reduce(f64::max) else {
            return;
        };

        let name = if name.is_empty() {
            format!("animation {number}")
        } else {
            name.to_owned()
        };
        animation.clips.push(Clip {
            name,
            seconds: 0.0..end.max(0.0),
            channels: (first_channel..animation.channels.len()).collect(),
        });
    }

    /// Returns `None` for a channel whose node is not in the scene.
    fn channel(
        &self,
        animation: &schema::Animation,
        channel: &schema::Channel,
    ) -> Result<Option<Channel>> {
        let path = channel.target.path.as_str();
        let quantity = match path {
            "rotation" => Quantity::Quaternion,
            "translation" | "scale" | "weights" => Quantity::Numbers,
            _ => fail!(Unsupported, "it drives a property that is not played"),
        };
        let animatable = channel
            .target
            .node
            .and_then(|node| self.animatables.get(&(node, path)));
        let Some(&Animatable { parameter, width }) = animatable else {
            return Ok(None);
        };

        let sampler = item(&animation.samplers, channel.sampler, "sampler")?;
        let times = self.data.read(sampler.input, |[time]| time)?;
        let output = self.sampler_output(sampler.output)?;
        let (curve, parts_per_key) = match sampler.interpolation.as_str() {
            "STEP" => (Curve::Step, 1),
            "CUBICSPLINE" => (Curve::Bezier, SPLINE_PARTS),
            _ => (Curve::Linear, 1),
        };
        check_keys(&times, &output, width * parts_per_key)?;

        let (values, handles) = if curve == Curve::Bezier {
            bezier_from_spline(&times, &output, width)
        } else {
            (output, Vec::new())
        };
        Ok(Some(Channel {
            target: parameter,
            width,
            quantity,
            curves: vec![curve; times.len()],
            times,
            values,
            handles,
        }))
    }

    /// The numbers of an accessor in one flat list, up to four from each item.
    fn sampler_output(&self, accessor: usize) -> Result<Vec<f64>> {
        let width = self.data.width(accessor)?.min(4);
        let items = self.data.read::<4, _>(accessor, |item| item)?;
        Ok(items
            .iter()
            .flat_map(|item| &item[..width])
            .copied()
            .collect())
    }
}

fn check_keys(times: &[f64], output: &[f64], numbers_per_key: usize) -> Result<()> {
    if times.is_empty() || output.len() != times.len() * numbers_per_key {
        fail!(Malformed, "its values do not fit its keys and its target");
    }

    let are_finite = times
        .iter()
        .chain(output)
        .all(|number| number.abs() < TOO_LARGE);
    if !times.is_sorted() || !are_finite {
        fail!(Malformed, "its keys are out of order or not finite");
    }
    Ok(())
}

/// Turns a cubic Hermite spline into values, and for each value its two Bézier handles as `[time, value]`.
fn bezier_from_spline(
    times: &[f64],
    spline: &[f64],
    width: usize,
) -> (Vec<f64>, Vec<[[f64; 2]; 2]>) {
    let mut values = Vec::with_capacity(times.len() * width);
    let mut handles = Vec::with_capacity(times.len() * width);

    for (key, &time) in times.iter().enumerate() {
        // A handle lies on its tangent, a third of the way to the neighbouring key.
        let previous = times[key.saturating_sub(1)];
        let next = times[(key + 1).min(times.len() - 1)];
        let reach_in = (previous - time) / 3.0;
        let reach_out = (next - time) / 3.0;

        let parts = &spline[key * SPLINE_PARTS * width..];
        for component in 0..width {
            let in_tangent = parts[component];
            let value = parts[width + component];
            let out_tangent = parts[2 * width + component];

            values.push(value);
            handles.push([
                [time + reach_in, value + in_tangent * reach_in],
                [time + reach_out, value + out_tangent * reach_out],
            ]);
        }
    }
    (values, handles)
}
