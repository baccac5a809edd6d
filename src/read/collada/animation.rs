//! Channels, samplers and clips.

use super::Reader;
use super::nodes::{step_kind, step_values};
use super::tree::Element;
use crate::diagnostic::{Result, Warnings, shortened};
use crate::scene::animation::{Channel, Clip, Curve, Parameter, Quantity, StepKind};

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
    Broken(&'static str),
    /// It is sound, but drives something that is not played.
    NotPlayed,
}

impl<'a> Reader<'a, '_, '_> {
    /// The parameter that holds an element's numbers, made on first use.
    pub(super) fn parameter_of(&mut self, element: Element<'a>, values: &[f64]) -> Parameter {
        let animation = &mut self.load.scene.animation;
        let entry = self
            .parameters
            .entry(element)
            .or_insert_with(|| (animation.add_parameters(values), values.len()));
        if entry.1 < values.len() {
            *entry = (animation.add_parameters(values), values.len());
        }
        entry.0
    }

    /// Reads all channels and clips. Returns the first channel that drives something which is not played.
    pub(super) fn add_animation(&mut self) -> Result<Option<Element<'a>>> {
        let (mut played, mut not_played) = (Vec::new(), None);
        for element in self
            .library
            .documents
            .iter()
            .flat_map(|document| document.tree.all("channel"))
        {
            match self.channel(element) {
                Ok(channel) => {
                    self.load.budget.charge(
                        channel.values.len() + channel.times.len() + 4 * channel.handles.len(),
                        8,
                    )?;
                    self.load.scene.animation.channels.push(channel);
                    played.push(element);
                }
                Err(Skipped::NotPlayed) => not_played = not_played.or(Some(element)),
                Err(Skipped::Broken(cause)) => {
                    let target = shortened(element.attribute("target").unwrap_or_default(), 200);
                    self.warn(element, |warnings, line| {
                        warnings.add(line, || format!("channel for {target} skipped: {cause}"))
                    });
                }
            }
        }
        for clip in self.library.documents[0].tree.all("animation_clip") {
            let mut channels = Vec::new();
            for instance in clip.children_named("instance_animation") {
                let Some(animation) =
                    self.library
                        .follow(instance, "url", &["animation"], &mut self.load.warnings)
                else {
                    continue;
                };
                let place = |number: u32| {
                    played.partition_point(|channel| {
                        (channel.tree.number, channel.number) < (animation.tree.number, number)
                    })
                };
                let own = place(animation.numbers().start)..place(animation.numbers().end);
                self.load.budget.charge(own.len(), 8)?;
                channels.extend(own);
            }
            let animation = &mut self.load.scene.animation;
            let last_key = channels
                .iter()
                .filter_map(|&channel| animation.channels[channel].times.last().copied())
                .fold(0.0, f64::max);
            let start = clip.float("start").unwrap_or(0.0);
            let seconds = start
                ..clip
                    .float("end")
                    .filter(|&end| end > start)
                    .unwrap_or(last_key.max(start));
            if !channels.is_empty() {
                animation.clips.push(Clip {
                    name: clip.label().to_owned(),
                    seconds,
                    channels,
                });
            }
        }
        Ok(not_played)
    }

    /// The element that a target such as `arm/bend.ANGLE` or `weights(1)` names, and the member, if any.
    fn target(&self, channel: Element<'a>) -> Result<(Element<'a>, Option<usize>), Skipped> {
        let written = channel.attribute("target").unwrap_or_default();
        let resolve = |path: &'a str| {
            // An id may hold a slash, so each is tried as its end.
            let mut ends = path
                .match_indices('/')
                .map(|(at, _)| at)
                .take(8)
                .chain([path.len()]);
            ends.find_map(|end| {
                ADDRESSED.iter().find_map(|kind| {
                    let start = self
                        .library
                        .find(channel.tree.root(), &path[..end], &[kind])?;
                    path[end..]
                        .split('/')
                        .skip(1)
                        .try_fold(start, |scope, sid| self.library.by_sid(scope, sid, ""))
                })
            })
        };
        let index = |path: &'a str| {
            path.strip_suffix(')')?
                .rsplit_once('(')
                .and_then(|(rest, digits)| Some((rest, usize::from(digits.parse::<u16>().ok()?))))
        };
        let named = |(path, member): (&'a str, &str)| {
            let place = ["XRSU", "YGTV", "ZBP", "WAQ"]
                .iter()
                .position(|letters| member.len() == 1 && letters.contains(member));
            Some((path, place.or((member == "ANGLE").then_some(3))?))
        };
        // Exporters write a matrix's column first.
        let indexed = index(written).map(|(rest, last)| {
            index(rest).map_or((rest, last), |(rest, column)| (rest, last * 4 + column))
        });
        let with_member = indexed
            .or_else(|| named(written.rsplit_once('.')?))
            .and_then(|(path, member)| Some((resolve(path)?, Some(member))));
        with_member
            .or_else(|| Some((resolve(written)?, None)))
            .ok_or_else(|| {
                // What such a path ends in stands in an <extra>: a node's visibility, a light's intensity.
                let is_extra = written.rsplit_once('/').is_some_and(|(holder, sid)| {
                    resolve(holder)
                        .is_some_and(|holder| holder.name() != "node" || sid == "visibility")
                });
                if is_extra {
                    Skipped::NotPlayed
                } else {
                    Skipped::Broken("there is no such target")
                }
            })
    }

    fn channel(&mut self, channel: Element<'a>) -> Result<Channel, Skipped> {
        let (element, member) = self.target(channel)?;
        let element = if element.name() == "float_array" {
            element.parent()
        } else {
            element
        };
        let written = match (step_kind(element), element.name()) {
            (Some(kind), _) => step_values(element, kind),
            (_, "source") if element.parent().name() == "morph" => {
                Some(self.weights(element).into())
            }
            (_, "xfov" | "yfov" | "xmag" | "ymag") => {
                element.value().map(|value| vec![value].into())
            }
            (_, "color") if element.parent().parent().parent().name() == "light" => {
                step_values(element, StepKind::Scale)
            }
            _ => return Err(Skipped::NotPlayed),
        };
        let written = written.ok_or(Skipped::Broken("its target has no valid numbers"))?;
        let library = self.library;
        let sampler = channel
            .attribute("source")
            .and_then(|url| library.find(channel.parent(), url, &["sampler"]))
            .ok_or(Skipped::Broken("its sampler is missing"))?;
        let source =
            |semantic: &str| library.input_source(sampler, semantic, &mut Warnings::default());
        let numbers = |semantic: &str| {
            source(semantic).map_or(&[][..], |source| library.numbers(source, 1).data)
        };

        let times = source("INPUT")
            .map(|source| library.numbers(source, 1).flattened())
            .unwrap_or_default();
        let output = source("OUTPUT")
            .map(|source| library.numbers(source, 1))
            .ok_or(Skipped::Broken("it has no values"))?;
        // Exporters describe the output loosely, so its accessor counts only where it agrees with the keys.
        let mut values = if output.len == times.len()
            && output.width * output.len < output.data.len()
            && output.width >= written.len().min(member.map_or(usize::MAX, |_| 1))
        {
            output.flattened()
        } else {
            output.data.to_vec()
        };
        let width = values
            .len()
            .checked_div(times.len())
            .filter(|&width| width > 0)
            .ok_or(Skipped::Broken("it has no keys, or too few values"))?;
        values.truncate(width * times.len());
        // One number for a whole <rotate> is its angle.
        let member = member.unwrap_or(if width == 1 && element.name() == "rotate" {
            3
        } else {
            0
        });
        if member + width > written.len() {
            return Err(Skipped::Broken("its values do not fit its target"));
        }
        if !(times.is_sorted()
            && times
                .iter()
                .chain(&values)
                .all(|number| number.abs() < 1e30))
        {
            return Err(Skipped::Broken("its keys are out of order or not finite"));
        }
        let names = source("INTERPOLATION")
            .map(|source| library.names(source).0)
            .unwrap_or_default();
        let target = Parameter(self.parameter_of(element, &written).0 + member);
        let quantity = if element.name() == "matrix" && width == 16 {
            Quantity::Matrix
        } else {
            Quantity::Numbers
        };
        let mut channel = Channel {
            target,
            width,
            quantity,
            times,
            values,
            curves: Vec::new(),
            handles: Vec::new(),
        };
        add_curves(
            &mut channel,
            &names,
            [numbers("IN_TANGENT"), numbers("OUT_TANGENT")],
        );
        Ok(channel)
    }
}

/// Sets each span's curve. Hermite and cardinal spans become Bézier ones, and those that lack their tangents linear.
fn add_curves(channel: &mut Channel, names: &[&str], tangents: [&[f64]; 2]) {
    let Channel {
        times,
        values,
        width,
        ..
    } = &*channel;
    let name = |key: usize| names.get(key).or(names.last()).copied().unwrap_or("LINEAR");
    // A tangent is (time, value), or in old files the value alone.
    let size = tangents
        .map(|numbers| numbers.len() / values.len())
        .into_iter()
        .min()
        .filter(|_| tangents.iter().copied().flatten().all(|x| x.abs() < 1e30))
        .unwrap_or(0);
    let curve = |key: usize| match name(key) {
        "STEP" => Curve::Step,
        "BEZIER" | "HERMITE" if size > 0 => Curve::Bezier,
        "CARDINAL" => Curve::Bezier,
        _ => Curve::Linear,
    };
    let handle = |number: usize, side: usize| {
        let (key, sign) = (number / width, [-1.0, 1.0][side]);
        let (before, after) = (key.saturating_sub(1), (key + 1).min(times.len() - 1));
        let (time, value, reach) = (
            times[key],
            values[number],
            (times[[before, after][side]] - times[key]) / 3.0,
        );
        let tangent = &tangents[side][number * size..][..size];
        match (name([before, key][side]), tangent) {
            ("BEZIER", [control_time, control, ..]) => [*control_time, *control],
            ("BEZIER", [control]) => [time + reach, *control],
            ("HERMITE", [run, rise, ..]) => [time + sign * run / 3.0, value + sign * rise / 3.0],
            ("HERMITE", [rise]) => [time + reach, value + sign * rise / 3.0],
            _ => {
                let slope = (values[after * width + number % width]
                    - values[before * width + number % width])
                    / (times[after] - times[before]).max(1e-9);
                [time + reach, value + slope * reach]
            }
        }
    };
    let curves: Vec<Curve> = (0..times.len()).map(curve).collect();
    let handles = (0..if curves.contains(&Curve::Bezier) {
        values.len()
    } else {
        0
    })
        .map(|number| [handle(number, 0), handle(number, 1)])
        .collect();
    (channel.curves, channel.handles) = (curves, handles);
}
