//! glTF's animations, as clips for the player that all formats share.

use super::Reader;
use super::data::item;
use super::schema;
use crate::diagnostic::{Result, fail};
use crate::scene::animation::{Channel, Clip, Curve, Quantity};

impl Reader<'_, '_> {
    pub(super) fn add_animations(&mut self) -> Result<()> {
        self.load.scene.animation.clips_are_alternatives = true;
        for (written, number) in self.data.root.animations.iter().zip(1..) {
            let first = self.load.scene.animation.channels.len();
            for channel in &written.channels {
                let channel = self.channel(written, channel);
                let channel = self.or_warn("channel", channel)?.flatten();
                self.load.scene.animation.channels.extend(channel);
            }
            let animation = &mut self.load.scene.animation;
            if let Some(end) = animation.channels[first..]
                .iter()
                .filter_map(|channel| channel.times.last().copied())
                .reduce(f64::max)
            {
                let name = if written.name.is_empty() {
                    format!("animation {number}")
                } else {
                    written.name.clone()
                };
                animation.clips.push(Clip {
                    name,
                    seconds: 0.0..end.max(0.0),
                    channels: (first..animation.channels.len()).collect(),
                });
            }
        }
        Ok(())
    }

    /// `None` for a channel whose node is not in the scene.
    fn channel(
        &self,
        animation: &schema::Animation,
        channel: &schema::Channel,
    ) -> Result<Option<Channel>> {
        let path = channel.target.path.as_str();
        if !["translation", "rotation", "scale", "weights"].contains(&path) {
            fail!("it drives a property that is not played");
        }
        let Some(&(target, width)) = channel
            .target
            .node
            .and_then(|node| self.parameters.get(&(node, path)))
        else {
            return Ok(None);
        };
        let sampler = item(&animation.samplers, channel.sampler, "sampler")?;
        let (times, each) = (
            self.data.read(sampler.input, |[time]| time)?,
            self.data.width(sampler.output)?.min(4),
        );
        let written: Vec<f64> = self
            .data
            .read::<4, _>(sampler.output, |item| item)?
            .iter()
            .flat_map(|item| &item[..each])
            .copied()
            .collect();
        let (curve, per_key) = match sampler.interpolation.as_str() {
            "STEP" => (Curve::Step, 1),
            "CUBICSPLINE" => (Curve::Bezier, 3),
            _ => (Curve::Linear, 1),
        };
        if times.is_empty() || written.len() != times.len() * width * per_key {
            fail!("its values do not fit its keys and its target");
        }
        if !(times.is_sorted()
            && times
                .iter()
                .chain(&written)
                .all(|number| number.abs() < 1e30))
        {
            fail!("its keys are out of order or not finite");
        }
        // A spline's key is its slopes before, its values, and its slopes after.
        let at = |key: usize, third: usize, n: usize| written[(key * per_key + third) * width + n];
        let numbers = (0..times.len()).flat_map(|key| (0..width).map(move |n| (key, n)));
        let handle = |key: usize, n: usize, third: usize, neighbour: usize| {
            let reach = (times[neighbour] - times[key]) / 3.0;
            [
                times[key] + reach,
                at(key, 1, n) + at(key, third, n) * reach,
            ]
        };
        let both_handles = |(key, n): (usize, usize)| {
            [
                handle(key, n, 0, key.saturating_sub(1)),
                handle(key, n, 2, (key + 1).min(times.len() - 1)),
            ]
        };
        let handles = if curve == Curve::Bezier {
            numbers.clone().map(both_handles).collect()
        } else {
            Vec::new()
        };
        let values = numbers.map(|(key, n)| at(key, per_key / 2, n)).collect();
        let quantity = if path == "rotation" {
            Quantity::Quaternion
        } else {
            Quantity::Numbers
        };
        Ok(Some(Channel {
            target,
            width,
            quantity,
            curves: vec![curve; times.len()],
            times,
            values,
            handles,
        }))
    }
}
