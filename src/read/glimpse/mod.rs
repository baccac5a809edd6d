//! A first sight of a large model: points from all over its file, in a time that does not grow with the file.
//!
//! It is shown only until the model is read, so it warns of nothing and may miss parts.

mod collada;
mod sampler;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use glam::DVec3;

use super::files::Input;
use super::sniff::{self, Content};
use super::{obj, ply, stl};
use crate::build;

use crate::math::widen;
use crate::scene::geometry::NO_COLOR;
use crate::scene::material::unit_color_scale;
use crate::scene::{Format, Geometry, Scene, Shape};
use crate::text::{self, number};
pub(super) use sampler::Sampler;

/// Fewer would show nothing that can be recognised.
const FEWEST_POINTS: usize = 200;

pub(super) struct Point {
    pub position: DVec3,
    pub color: Option<[u8; 4]>,
}

impl Point {
    fn plain(position: DVec3) -> Self {
        Self {
            position,
            color: None,
        }
    }
}

/// A cloud of some of a model's vertices. `None` for a packed file, or a format that cannot be sampled.
///
/// On a slow disk, it is what can be had within `patience`.
pub fn glimpse(path: &Path, patience: Duration) -> Option<Scene> {
    // Opening a named pipe could block.
    let file = Some(path)
        .filter(|path| path.is_file())
        .and_then(|path| File::open(path).ok())?;
    let input = Input::start_of(&file).ok()?;
    let Content::Model(format) = sniff::content(&input, path) else {
        return None;
    };

    let sampler = Sampler::new(&file, input.size, patience);
    let mut scene = Scene {
        format,
        ..Scene::default()
    };
    let mut points = match format {
        Format::Obj => sampler.lines(0, obj_position),
        Format::Ply => ply::sample(&sampler, &input.head)?,
        Format::Stl => {
            scene.up_axis = stl::UP_AXIS;
            sample_stl(&sampler, &input)
        }
        Format::Collada => {
            scene.up_axis = collada::up_axis(&input.head);
            collada::sample(&sampler)
        }
        _ => return None,
    };

    points.retain(|point| point.position.as_vec3().is_finite());
    if points.len() < FEWEST_POINTS {
        return None;
    }
    scene.place(cloud_of(&points), vec![None]);
    Some(scene)
}

fn cloud_of(points: &[Point]) -> Shape {
    let exact: Vec<DVec3> = points.iter().map(|point| point.position).collect();
    let (origin, positions) = build::stored(&exact);

    let mut geometry = Geometry {
        positions,
        ..Geometry::default()
    };
    if points.iter().any(|point| point.color.is_some()) {
        geometry.colors = points
            .iter()
            .map(|point| point.color.unwrap_or(NO_COLOR))
            .collect();
    }
    Shape::cloud(origin, geometry)
}

fn next_vector<'a>(words: &mut impl Iterator<Item = &'a [u8]>) -> Option<DVec3> {
    let mut next = || number::float(words.next()?);
    Some(DVec3::new(next()?, next()?, next()?))
}

fn obj_position(line: &[u8]) -> Option<Point> {
    let mut words = text::words(line);
    words.next().filter(|&keyword| keyword == b"v")?;
    let position = next_vector(&mut words)?;

    let written = next_vector(&mut words).map(|color| color.as_vec3());
    let color =
        written.map(|color| obj::color_bytes(color.into(), unit_color_scale(color.max_element())));
    Some(Point { position, color })
}

fn sample_stl(sampler: &Sampler, input: &Input) -> Vec<Point> {
    if !sniff::is_binary_stl(input) {
        return sampler.lines(0, |line| {
            let mut words = text::words(line);
            words
                .next()
                .filter(|word| word.eq_ignore_ascii_case(b"vertex"))?;
            next_vector(&mut words).map(Point::plain)
        });
    }

    let start = stl::HEADER_BYTES as u64;
    sampler.records(start, u64::MAX, stl::RECORD_BYTES, |record| {
        stl::first_corner(record).map(widen).map(Point::plain)
    })
}
