//! Channels, samplers and clips.

use std::borrow::Cow;
use std::ops::Range;

use super::library::{ArrayAccessor, Library};
use super::nodes::{color_values, step_kind, step_values};
use super::tree::Element;
use super::{ParameterRange, Reader, abridged};
use crate::diagnostic::{Result, WarningKind, Warnings};
use crate::scene::animation::{Channel, Clip, Curve, Parameter, Quantity};

/// How many of the slashes in a path are tried as the end of its id.
const MOST_SLASHES_IN_ID: usize = 8;

/// The place of the angle among the numbers of a `<rotate>`, after its axis.
const ANGLE_MEMBER: usize = 3;

/// Times, values and tangents of this size or more count as not finite.
const HUGE: f64 = 1e30;

/// Keeps the slope finite between keys that have the same time.
const SHORTEST_SECONDS: f64 = 1e-9;

/// A value's two Bézier handles have a time and a value each.
const NUMBERS_PER_HANDLE_PAIR: usize = 4;

/// The kinds of element that a channel's path may start at.
const ADDRESSED: [&str; 12] = [
    "node",
    "source",
    "float_array",
    "camera",
    "light",
    "visual_scene",
    "controller",
    "geometry",
    "effect",
    "material",
    "image",
    "physics_scene",
];

/// Why a channel is left out.
enum Skipped {
    /// The FBX exporter writes such a channel for a node that stands still.
    Keyless,
    Broken(&'static str),
    /// It is sound, but drives something that is not played.
    NotPlayed,
}

/// What a channel drives.
struct ChannelTarget<'a> {
    element: Element<'a>,
    /// The place of one number within the element, if the channel names one.
    member: Option<usize>,
}

/// A `<sampler>`, whose inputs hold the keys of a channel.
struct KeySampler<'a, 'b> {
    library: &'b Library<'a>,
    element: Element<'a>,
}

impl<'a> KeySampler<'a, '_> {
    /// A missing source raises no warning of its own, since the channel gets one if it cannot do without.
    fn source(&self, semantic: &str) -> Option<Element<'a>> {
        self.library
            .input_source(self.element, semantic, &mut Warnings::default())
    }

    fn accessor(&self, semantic: &str) -> Option<ArrayAccessor<'a>> {
        Some(self.library.accessor(self.source(semantic)?, 1))
    }

    fn times(&self) -> Vec<f64> {
        self.accessor("INPUT")
            .map_or_else(Vec::new, |input| input.flattened())
    }

    /// The values for `key_count` keys that should each have at least `least_width` numbers.
    fn values(&self, key_count: usize, least_width: usize) -> Option<Vec<f64>> {
        let output = self.accessor("OUTPUT")?;

        // Exporters describe the output loosely, so its accessor counts only where it agrees with the keys.
        let agrees = output.len == key_count && output.width >= least_width;
        let skips_numbers = output.width * output.len < output.data.len();
        if agrees && skips_numbers {
            Some(output.flattened())
        } else {
            Some(output.data.to_vec())
        }
    }

    /// The interpolation of a channel that has `value_count` values over all its keys.
    fn interpolation(&self, value_count: usize) -> KeyInterpolation<'a> {
        let names = match self.source("INTERPOLATION") {
            Some(source) => self.library.names(source).words,
            None => Vec::new(),
        };

        let tangents = |semantic: &str| self.accessor(semantic).map_or(&[][..], |array| array.data);
        let in_tangents = tangents("IN_TANGENT");
        let out_tangents = tangents("OUT_TANGENT");
        let tangent_width = if are_usable(in_tangents) && are_usable(out_tangents) {
            in_tangents.len().min(out_tangents.len()) / value_count
        } else {
            0
        };

        KeyInterpolation {
            names,
            in_tangents,
            out_tangents,
            tangent_width,
        }
    }
}

impl<'a> Reader<'a, '_, '_> {
    /// The parameter that holds an element's numbers, made on first use.
    pub(super) fn parameter_of(&mut self, element: Element<'a>, values: &[f64]) -> Parameter {
        if let Some(known) = self.parameters.get(&element)
            && known.len >= values.len()
        {
            return known.first;
        }

        let first = self.load.scene.animation.add_parameters(values);
        let len = values.len();
        self.parameters
            .insert(element, ParameterRange { first, len });
        first
    }

    /// Reads all channels and clips. Returns the first channel that drives something which is not played.
    pub(super) fn add_animation(&mut self) -> Result<Option<Element<'a>>> {
        let documents = self.library.documents;
        let mut played = Vec::new();
        let mut first_unplayed = None;

        for element in documents
            .iter()
            .flat_map(|document| document.tree.all("channel"))
        {
            match self.read_channel(element) {
                Ok(channel) => {
                    let numbers = channel.values.len()
                        + channel.times.len()
                        + NUMBERS_PER_HANDLE_PAIR * channel.handles.len();
                    self.load.budget.charge(numbers, size_of::<f64>())?;
                    self.load.scene.animation.channels.push(channel);
                    played.push(element);
                }
                Err(Skipped::Keyless) => {}
                Err(Skipped::NotPlayed) => first_unplayed = first_unplayed.or(Some(element)),
                Err(Skipped::Broken(cause)) => {
                    let target = abridged(element.attribute("target").unwrap_or_default());
                    self.warn(element, |warnings, line| {
                        warnings.add(WarningKind::BadAnimation, line, || {
                            format!("channel for {target} skipped: {cause}")
                        })
                    });
                }
            }
        }

        for clip in documents[0].tree.all("animation_clip") {
            self.add_clip(clip, &played)?;
        }
        Ok(first_unplayed)
    }

    /// `played` holds the element of each of the scene's channels. A clip with none of them is left out.
    fn add_clip(&mut self, clip: Element<'a>, played: &[Element<'a>]) -> Result<()> {
        let mut channels = Vec::new();
        for instance in clip.children_named("instance_animation") {
            if let Some(animation) = self.follow_url(instance, &["animation"]) {
                let own = channels_within(animation, played);
                self.load.budget.charge(own.len(), size_of::<usize>())?;
                channels.extend(own);
            }
        }
        if channels.is_empty() {
            return Ok(());
        }

        let animation = &mut self.load.scene.animation;
        let last_key = channels
            .iter()
            .filter_map(|&channel| animation.channels[channel].times.last().copied())
            .fold(0.0, f64::max);
        let start = clip.float("start").unwrap_or(0.0);
        let stated_end = clip.float("end").filter(|&end| end > start);
        let end = stated_end.unwrap_or(last_key.max(start));

        animation.clips.push(Clip {
            name: clip.label().to_owned(),
            seconds: start..end,
            channels,
        });
        Ok(())
    }

    fn read_channel(&mut self, channel: Element<'a>) -> Result<Channel, Skipped> {
        let ChannelTarget {
            mut element,
            member,
        } = self.channel_target(channel)?;
        if element.name() == "float_array" {
            element = element.parent();
        }
        let at_rest = self.values_at_rest(element)?;

        let library = self.library;
        let sampler = channel
            .attribute("source")
            .and_then(|url| library.find(channel.parent(), url, &["sampler"]))
            .map(|element| KeySampler { library, element })
            .ok_or(Skipped::Broken("its sampler is missing"))?;

        // Read the keys, each with the same number of values.
        let times = sampler.times();
        if times.is_empty() && sampler.values(0, 0).is_none_or(|values| values.is_empty()) {
            return Err(Skipped::Keyless);
        }

        let least_width = match member {
            Some(_) => at_rest.len().min(1),
            None => at_rest.len(),
        };
        let mut values = sampler
            .values(times.len(), least_width)
            .ok_or(Skipped::Broken("it has no values"))?;
        let width = values.len().checked_div(times.len()).unwrap_or(0);
        if width == 0 {
            return Err(Skipped::Broken("it has no keys, or too few values"));
        }
        values.truncate(width * times.len());

        let member = match member {
            Some(member) => member,
            // One number for a whole <rotate> is its angle.
            None if width == 1 && element.name() == "rotate" => ANGLE_MEMBER,
            None => 0,
        };
        if member + width > at_rest.len() {
            return Err(Skipped::Broken("its values do not fit its target"));
        }
        if !(times.is_sorted() && are_usable(&times) && are_usable(&values)) {
            return Err(Skipped::Broken("its keys are out of order or not finite"));
        }

        let Parameter(first) = self.parameter_of(element, &at_rest);
        let quantity = match (element.name(), width) {
            ("matrix", 16) => Quantity::Matrix,
            _ => Quantity::Numbers,
        };
        let interpolation = sampler.interpolation(values.len());
        let mut channel = Channel {
            target: Parameter(first + member),
            width,
            quantity,
            times,
            values,
            curves: Vec::new(),
            handles: Vec::new(),
        };
        interpolation.add_curves(&mut channel);
        Ok(channel)
    }

    /// Resolves a target such as `arm/bend.ANGLE` or `weights(1)`.
    fn channel_target(&self, channel: Element<'a>) -> Result<ChannelTarget<'a>, Skipped> {
        let written = channel.attribute("target").unwrap_or_default();
        let resolve = |path: &'a str| self.resolve_path(channel.tree.root(), path);

        if let Some((path, member)) = split_member(written)
            && let Some(element) = resolve(path)
        {
            return Ok(ChannelTarget {
                element,
                member: Some(member),
            });
        }
        // What looks like a member may also be the end of an id or sid.
        if let Some(element) = resolve(written) {
            return Ok(ChannelTarget {
                element,
                member: None,
            });
        }

        // The target may stand in an <extra>, which is not stored: a node's visibility, or a light's intensity.
        if let Some((path, sid)) = written.rsplit_once('/')
            && let Some(holder) = resolve(path)
            && (holder.name() != "node" || sid == "visibility")
        {
            return Err(Skipped::NotPlayed);
        }
        Err(Skipped::Broken("there is no such target"))
    }

    /// The element at a path of the form `id/sid/sid`.
    fn resolve_path(&self, root: Element<'a>, path: &'a str) -> Option<Element<'a>> {
        // An id may hold a slash, so each slash is tried as its end.
        let slashes = path.match_indices('/').map(|(at, _)| at);
        let mut id_ends = slashes.take(MOST_SLASHES_IN_ID).chain([path.len()]);

        id_ends.find_map(|end| {
            let (id, rest) = path.split_at(end);
            ADDRESSED.iter().find_map(|kind| {
                let start = self.library.find(root, id, &[kind])?;
                let mut sids = rest.split('/').skip(1);
                sids.try_fold(start, |scope, sid| self.library.by_sid(scope, sid, ""))
            })
        })
    }

    /// The numbers that a channel's target has when it is not animated.
    fn values_at_rest(&self, element: Element<'a>) -> Result<Cow<'a, [f64]>, Skipped> {
        let parent = element.parent();
        let values = match element.name() {
            _ if let Some(kind) = step_kind(element) => step_values(element, kind),
            "source" if parent.name() == "morph" => Some(self.morph_weights(element).into()),
            "xfov" | "yfov" | "xmag" | "ymag" => element.value().map(|value| vec![value].into()),
            "color" if parent.parent().parent().name() == "light" => color_values(element),
            _ => return Err(Skipped::NotPlayed),
        };
        values.ok_or(Skipped::Broken("its target has no valid numbers"))
    }
}

fn are_usable(numbers: &[f64]) -> bool {
    numbers.iter().all(|number| number.abs() < HUGE)
}

/// Which of `channels` stand within an `<animation>`. They must be in the order of their documents and elements.
fn channels_within(animation: Element, channels: &[Element]) -> Range<usize> {
    let count_before = |number: u32| {
        channels.partition_point(|channel| {
            (channel.tree.number, channel.number) < (animation.tree.number, number)
        })
    };
    let numbers = animation.numbers();
    count_before(numbers.start)..count_before(numbers.end)
}

/// Splits a target that ends in `(index)`, `(column)(row)` or `.NAME` into its path and the place of that member.
fn split_member(target: &str) -> Option<(&str, usize)> {
    if let Some((path, last)) = split_index(target) {
        // Exporters write a matrix's column first.
        return Some(match split_index(path) {
            Some((path, column)) => (path, last * 4 + column),
            None => (path, last),
        });
    }

    let (path, name) = target.rsplit_once('.')?;
    let member = match name {
        "X" | "R" | "S" | "U" => 0,
        "Y" | "G" | "T" | "V" => 1,
        "Z" | "B" | "P" => 2,
        "W" | "A" | "Q" => 3,
        "ANGLE" => ANGLE_MEMBER,
        _ => return None,
    };
    Some((path, member))
}

/// Splits `path(index)`.
fn split_index(target: &str) -> Option<(&str, usize)> {
    let (path, digits) = target.strip_suffix(')')?.rsplit_once('(')?;
    let index: u16 = digits.parse().ok()?;
    Some((path, usize::from(index)))
}

/// Whether a Bézier handle shapes the span before its key or the one after it.
#[derive(Clone, Copy)]
enum HandleSide {
    In,
    Out,
}

/// How a sampler goes from each key to the next.
struct KeyInterpolation<'a> {
    /// For each key, the name of the curve that starts at it. The last name also serves for any further keys.
    names: Vec<&'a str>,
    in_tangents: &'a [f64],
    out_tangents: &'a [f64],
    /// The numbers in one tangent: a time and a value, or in old files the value alone. Zero if they cannot be used.
    tangent_width: usize,
}

impl KeyInterpolation<'_> {
    /// Sets each span's curve. Hermite and cardinal spans become Bézier ones. A span that needs tangents and has
    /// none is linear.
    fn add_curves(&self, channel: &mut Channel) {
        channel.curves = (0..channel.times.len())
            .map(|key| self.curve(key))
            .collect();

        if channel.curves.contains(&Curve::Bezier) {
            let handles_of = |number: usize| {
                [HandleSide::In, HandleSide::Out].map(|side| self.handle(channel, number, side))
            };
            channel.handles = (0..channel.values.len()).map(handles_of).collect();
        }
    }

    fn name(&self, key: usize) -> &str {
        let name = self.names.get(key).or(self.names.last());
        name.copied().unwrap_or("LINEAR")
    }

    fn curve(&self, key: usize) -> Curve {
        match self.name(key) {
            "STEP" => Curve::Step,
            "BEZIER" | "HERMITE" if self.tangent_width > 0 => Curve::Bezier,
            "CARDINAL" => Curve::Bezier,
            _ => Curve::Linear,
        }
    }

    /// The time and value of one handle of `channel.values[number]`.
    fn handle(&self, channel: &Channel, number: usize, side: HandleSide) -> [f64; 2] {
        let Channel {
            times,
            values,
            width,
            ..
        } = channel;
        let key = number / width;
        let before = key.saturating_sub(1);
        let after = (key + 1).min(times.len() - 1);
        let time = times[key];
        let value = values[number];

        let (curve, tangents, neighbour, sign) = match side {
            HandleSide::In => (self.name(before), self.in_tangents, before, -1.0),
            HandleSide::Out => (self.name(key), self.out_tangents, after, 1.0),
        };
        let tangent = &tangents[number * self.tangent_width..][..self.tangent_width];

        // A handle that has no time of its own lies a third of the way to the neighbouring key.
        let reach = (times[neighbour] - time) / 3.0;
        match (curve, tangent) {
            ("BEZIER", [control_time, control, ..]) => [*control_time, *control],
            ("BEZIER", [control]) => [time + reach, *control],
            ("HERMITE", [run, rise, ..]) => [time + sign * run / 3.0, value + sign * rise / 3.0],
            ("HERMITE", [rise]) => [time + reach, value + sign * rise / 3.0],
            _ => {
                // As in a Catmull-Rom spline, the slope is that from the key before to the key after.
                let member = number % width;
                let rise = values[after * width + member] - values[before * width + member];
                let run = (times[after] - times[before]).max(SHORTEST_SECONDS);
                [time + reach, value + rise / run * reach]
            }
        }
    }
}
