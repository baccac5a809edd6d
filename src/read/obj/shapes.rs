//! Turns assembled groups into shapes: looks up what their keys name, and reports what names nothing.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use glam::DVec3;
use rayon::prelude::*;

use super::assemble::{Group, Lists, SMOOTHED};
use super::scan::{ABSENT, Corner, INVALID};
use crate::build::{self, Draft, UNUSABLE, Usage, is_finite, normals};
use crate::diagnostic::{Result, WarningKind, Warnings, thousands};
use crate::job::{self, Job};
use crate::limits::Budget;
use crate::math::{Bounds, byte_from_unit, narrow, widen};
use crate::scene::geometry::NO_COLOR;
use crate::scene::material::unit_color_scale;
use crate::scene::{FileId, Flaw, Geometry, Place, Shape, Spot};

/// A gap between groups is wide if it is over this share of their object's longest side.
const WIDE_GAP: f64 = 0.25;

/// About this many edges of a group are checked for lost detail.
const SAMPLED_EDGES: usize = 200;
/// An edge is blurred if rounding moves its start by over this share of its length.
const BLURRED_SHARE: f64 = 0.05;
/// One blurred edge in this many is let pass, since a sliver among sound faces is no loss.
const EDGES_PER_SLIVER: usize = 20;

/// What all groups of a file are built from.
pub struct Builder<'a> {
    lists: &'a Lists,
    colors: Vec<[u8; 4]>,
    /// Which positions an element names.
    usage: Usage,
    is_indexed: bool,
    budget: &'a Budget,
}

/// A group's shape, with what was wrong with it.
#[derive(Default)]
pub struct BuiltGroup {
    pub object: u32,
    pub name: Vec<u8>,
    /// Boxed, since thousands are moved from list to list on one thread.
    pub shape: Option<Box<Shape>>,
    pub warnings: Warnings,
    /// The index of each unusable normal that a corner names, with the corner's position.
    pub bad_normals: Vec<(u32, DVec3)>,
    pub first_bad_normal: Option<Spot>,
}

/// The vertices that a group's keys name, one for each key.
struct KeyVertices {
    geometry: Geometry,
    smoothing: Vec<u32>,
    /// Whether any key names a texcoord or normal that cannot be used.
    has_faults: bool,
}

#[derive(Clone, Copy, Default)]
struct Attributes {
    has_texcoords: bool,
    has_normals: bool,
    is_smoothed: bool,
}

impl Attributes {
    fn union(self, other: Self) -> Self {
        Self {
            has_texcoords: self.has_texcoords | other.has_texcoords,
            has_normals: self.has_normals | other.has_normals,
            is_smoothed: self.is_smoothed | other.is_smoothed,
        }
    }
}

/// The entry of a list for an index that counts from 1.
#[inline]
fn entry<T>(list: &[T], index: u32) -> Option<&T> {
    list.get(index.wrapping_sub(1) as usize)
}

/// Whether the third part of a key is an index, and not absent or a smoothing group.
#[inline]
fn names_normal(normal: u32) -> bool {
    (normal != ABSENT) & (normal < SMOOTHED)
}

pub fn color_bytes(color: [f32; 3], scale: f32) -> [u8; 4] {
    let [red, green, blue] = color.map(|value| byte_from_unit(value * scale));
    if is_finite(&color) {
        [red, green, blue, 255]
    } else {
        NO_COLOR
    }
}

impl Lists {
    /// A position with its rounding error added back.
    pub fn exact_position(&self, index: u32) -> DVec3 {
        let rounded = entry(&self.positions, index).copied().unwrap_or(UNUSABLE);
        let remainder = entry(&self.remainders, index).copied().unwrap_or_default();
        widen(rounded) + widen(remainder)
    }

    /// The colour of each position: those on the `v` lines if there are any, or else ZBrush's.
    fn position_colors(&self) -> Vec<[u8; 4]> {
        if self.colors.is_empty() {
            let opaque = |&[red, green, blue]: &[u8; 3]| [red, green, blue, 255];
            return self.painted.iter().map(opaque).collect();
        }

        let values = self.colors.as_flattened();
        let scale = unit_color_scale(values.iter().copied().fold(0.0, f32::max));
        job::collect(self.colors.len(), |position| {
            color_bytes(self.colors[position], scale)
        })
    }
}

impl<'a> Builder<'a> {
    pub fn new(lists: &'a Lists, is_indexed: bool, budget: &'a Budget) -> Self {
        Self {
            lists,
            colors: lists.position_colors(),
            usage: Usage::new(lists.positions.len()),
            is_indexed,
            budget,
        }
    }

    pub fn build_all(&self, groups: Vec<Group>, job: &Job) -> Result<Vec<BuiltGroup>> {
        let origins: Vec<DVec3> = groups
            .chunk_by(|a, b| a.object == b.object)
            .flat_map(|object| self.origins_of(object))
            .collect();
        let build = |(group, origin): (Group, DVec3)| {
            job.check()?;
            self.build(group, origin)
        };

        // With one group, the threads are of more use inside it.
        let built: Vec<Result<BuiltGroup>> = if groups.len() == 1 {
            groups.into_iter().zip(origins).map(build).collect()
        } else {
            groups.into_par_iter().zip(origins).map(build).collect()
        };
        built.into_iter().collect()
    }

    /// An origin for each group of an object. Groups share one, so that their common points stay equal, unless a wide
    /// gap lies between them.
    fn origins_of(&self, object: &[Group]) -> Vec<DVec3> {
        let mut origins = vec![DVec3::ZERO; object.len()];
        if self.lists.remainders.is_empty() {
            return origins;
        }

        let bounds: Vec<Bounds> = object.iter().map(|group| self.bounds_of(group)).collect();
        let around = |groups: &[usize]| {
            groups
                .iter()
                .fold(Bounds::EMPTY, |all, &group| all.union(bounds[group]))
        };

        // Sort the groups along the object's longest side.
        let mut order: Vec<usize> = (0..object.len()).collect();
        let size = around(&order).size();
        let axis = size.max_position();
        order.sort_by(|&a, &b| bounds[a].min[axis].total_cmp(&bounds[b].min[axis]));

        // Sweep along that side, and end a cluster at each wide gap.
        let mut reach = f64::NEG_INFINITY;
        let mut rest = &order[..];
        while let Some(&first) = rest.first() {
            reach = reach.max(bounds[first].max[axis]);
            let mut count = 1;
            for &next in &rest[1..] {
                let is_near = bounds[next].min[axis] - reach <= WIDE_GAP * size[axis];
                reach = reach.max(bounds[next].max[axis]);
                if !is_near {
                    break;
                }
                count += 1;
            }

            let cluster = &rest[..count];
            let origin = build::origin_for(&around(cluster));
            for &group in cluster {
                origins[group] = origin;
            }
            rest = &rest[count..];
        }
        origins
    }

    fn bounds_of(&self, group: &Group) -> Bounds {
        let positions = group
            .keys
            .iter()
            .filter_map(|&[position, _, _]| entry(&self.lists.positions, position));
        Bounds::around_stored(positions.filter(|position| is_finite(position)))
    }

    /// Samples the edges of a group. If 32 bits are too coarse for many of them, returns a vertex of the first.
    fn first_blurred(&self, keys: &[Corner], draft: &Draft) -> Option<usize> {
        if self.lists.remainders.is_empty() {
            return None;
        }
        let corners = draft.geometry.indices.as_deref()?;

        let exact = |vertex: u32| {
            let [position, _, _] = keys[vertex as usize];
            self.lists.exact_position(position) - draft.origin
        };
        let is_blurred = |edge: &&[u32]| {
            let start = exact(edge[0]);
            let length = start.distance(exact(edge[1]));
            let error = widen(narrow(start)).distance(start);
            length > 0.0 && error > BLURRED_SHARE * length
        };

        let edges = corners
            .windows(2)
            .step_by(corners.len() / SAMPLED_EDGES + 1);
        let mut blurred = edges.clone().filter(is_blurred);
        if blurred.clone().count() * EDGES_PER_SLIVER <= edges.len() {
            return None;
        }
        blurred.next().map(|edge| edge[0] as usize)
    }

    fn build(&self, group: Group, origin: DVec3) -> Result<BuiltGroup> {
        let Group {
            object,
            name,
            mut keys,
            corners,
            mut draft,
        } = group;

        let vertices = self.look_up(&keys, origin)?;
        draft.geometry = vertices.geometry;
        draft.geometry.indices = Some(corners);
        draft.smoothing = vertices.smoothing;
        draft.origin = origin;

        let mut built = BuiltGroup {
            object,
            name,
            ..BuiltGroup::default()
        };
        if vertices.has_faults {
            self.report_bad_texcoords(&keys, &draft, &mut built);
            self.report_bad_normals(&keys, &draft, &mut built);
        }
        if let Some(vertex) = self.first_blurred(&keys, &draft) {
            built
                .warnings
                .add(WarningKind::LostPrecision, draft.first_use(vertex), || {
                    "fine detail is lost: this group has parts that lie very far apart".into()
                });
        }

        // Only a bad position needs the keys from here on, and they take as much memory as the positions.
        if keys.len() > job::PARALLEL_GRAIN && build::all_finite(&draft.geometry.positions) {
            keys = Vec::new();
        }

        let why_unusable = |vertex: usize| {
            let [position, _, _] = keys[vertex];
            self.why_position_is_unusable(position)
        };
        let shape = draft.finish(
            self.is_indexed,
            self.budget,
            &mut built.warnings,
            &why_unusable,
        )?;
        built.shape = shape.map(Box::new);
        Ok(built)
    }

    fn why_position_is_unusable(&self, index: u32) -> String {
        let count = self.lists.positions.len();
        match index {
            ABSENT | INVALID => {
                "one of its position indices is zero, out of range or not a number".to_owned()
            }
            _ if index as usize > count => format!(
                "it uses position {index}, but there are {}",
                thousands(count as u64)
            ),
            _ => format!("its position {index} is not three finite numbers"),
        }
    }

    /// Finds out which attributes some keys have, and marks their positions as used.
    fn survey(&self, keys: &[Corner]) -> Attributes {
        let mut found = Attributes::default();
        for &[position, texcoord, normal] in keys {
            self.usage.mark(position.wrapping_sub(1));
            found.has_texcoords |= texcoord != ABSENT;
            found.has_normals |= names_normal(normal);
            found.is_smoothed |= normal >= SMOOTHED;
        }
        found
    }

    /// Makes a vertex of each key, and marks its position as used.
    fn look_up(&self, keys: &[Corner], origin: DVec3) -> Result<KeyVertices> {
        let survey = |block: Range<usize>| self.survey(&keys[block]);
        let Attributes {
            has_texcoords,
            has_normals,
            is_smoothed,
        } = job::fold_blocks(keys.len(), survey, Attributes::default(), Attributes::union);
        let has_colors = !self.colors.is_empty()
            && keys
                .iter()
                .any(|&[position, _, _]| self.color(position) != NO_COLOR);

        let vertex_bytes = size_of::<[f32; 3]>()
            + size_of::<[f32; 2]>() * usize::from(has_texcoords)
            + size_of::<[f32; 3]>() * usize::from(has_normals || is_smoothed)
            + size_of::<[u8; 4]>() * usize::from(has_colors);
        self.budget.charge(keys.len(), vertex_bytes)?;

        // An attribute that the group lacks gets an empty list.
        let count_if = |is_present: bool| if is_present { keys.len() } else { 0 };
        let has_faults = AtomicBool::new(false);

        let positions = self.positions(keys, origin);
        let texcoords = job::collect(count_if(has_texcoords), |vertex| {
            let [_, texcoord, _] = keys[vertex];
            self.texcoord(texcoord).unwrap_or_else(|| {
                has_faults.fetch_or(texcoord != ABSENT, Relaxed);
                [0.0; 2]
            })
        });
        let normals = job::collect(count_if(has_normals), |vertex| {
            let [_, _, normal] = keys[vertex];
            self.normal(normal).unwrap_or_else(|| {
                has_faults.fetch_or(names_normal(normal), Relaxed);
                normals::NONE
            })
        });
        let colors = job::collect(count_if(has_colors), |vertex| {
            let [position, _, _] = keys[vertex];
            self.color(position)
        });
        let smoothing = job::collect(count_if(is_smoothed), |vertex| {
            let [_, _, normal] = keys[vertex];
            normal.saturating_sub(SMOOTHED)
        });

        let geometry = Geometry {
            positions,
            texcoords,
            normals,
            colors,
            ..Geometry::default()
        };
        Ok(KeyVertices {
            geometry,
            smoothing,
            has_faults: has_faults.into_inner(),
        })
    }

    /// The position of each key, relative to `origin`.
    fn positions(&self, keys: &[Corner], origin: DVec3) -> Vec<[f32; 3]> {
        let lists = self.lists;
        if origin == DVec3::ZERO {
            job::collect(keys.len(), |vertex| {
                let [position, _, _] = keys[vertex];
                entry(&lists.positions, position)
                    .copied()
                    .unwrap_or(UNUSABLE)
            })
        } else {
            job::collect(keys.len(), |vertex| {
                let [position, _, _] = keys[vertex];
                narrow(lists.exact_position(position) - origin)
            })
        }
    }

    #[inline]
    fn color(&self, position: u32) -> [u8; 4] {
        entry(&self.colors, position).copied().unwrap_or(NO_COLOR)
    }

    #[inline]
    fn texcoord(&self, index: u32) -> Option<[f32; 2]> {
        entry(&self.lists.texcoords, index)
            .copied()
            .filter(is_finite)
    }

    #[inline]
    fn normal(&self, index: u32) -> Option<[f32; 3]> {
        entry(&self.lists.normals, index)
            .copied()
            .filter(|normal| *normal != normals::NONE)
    }

    fn report_bad_texcoords(&self, keys: &[Corner], draft: &Draft, built: &mut BuiltGroup) {
        let bad = keys
            .iter()
            .map(|&[_, texcoord, _]| texcoord)
            .enumerate()
            .filter(|&(_, texcoord)| texcoord != ABSENT && self.texcoord(texcoord).is_none());
        let Some((vertex, first)) = bad.clone().next() else {
            return;
        };

        let line = draft.first_use(vertex).line();
        let count = count_distinct(bad.map(|(_, texcoord)| texcoord));
        built
            .warnings
            .add_many(WarningKind::BadTexcoord, line, count, || {
                let stored = self.lists.texcoords.len();
                let cause = why_attribute_is_unusable("texcoord", first, stored, "is not finite");
                format!("face drawn without a texcoord: {cause}")
            });
    }

    fn report_bad_normals(&self, keys: &[Corner], draft: &Draft, built: &mut BuiltGroup) {
        let bad = keys
            .iter()
            .map(|&[_, _, normal]| normal)
            .enumerate()
            .filter(|&(_, normal)| names_normal(normal) && self.normal(normal).is_none());
        let Some((vertex, first)) = bad.clone().next() else {
            return;
        };

        let line = draft.first_use(vertex).line();
        let count = count_distinct(bad.clone().map(|(_, normal)| normal));
        built
            .warnings
            .add_many(WarningKind::BadNormal, line, count, || {
                let stored = self.lists.normals.len();
                let fault = "has no length or is not finite";
                let cause = why_attribute_is_unusable("normal", first, stored, fault);
                format!("face lit by its own plane: {cause}")
            });

        // The health report lists only the normals that the file does have.
        let in_the_file = bad.filter(|&(_, normal)| entry(&self.lists.normals, normal).is_some());
        if let Some((vertex, _)) = in_the_file.clone().next() {
            built.first_bad_normal = Some(draft.first_use(vertex));
        }
        for (vertex, normal) in in_the_file {
            let [position, _, _] = keys[vertex];
            let point = self.lists.exact_position(position);
            built.bad_normals.push((normal, point));
        }
    }

    /// The positions that no element names.
    pub fn unused_positions(&self, file: FileId) -> Flaw {
        let count = self.usage.unused_count();
        let sampled = self.usage.unused().take(count.min(Flaw::MOST_SAMPLES));
        let first = sampled.clone().next().map(|position| Place {
            file,
            spot: Spot::Position(position),
        });
        let samples = sampled
            .map(|position| self.lists.exact_position(position + 1))
            .filter(|point| point.is_finite())
            .map(|point| (None, point))
            .collect();

        Flaw {
            count: count as u64,
            first,
            samples,
        }
    }
}

fn count_distinct(indices: impl Iterator<Item = u32>) -> u64 {
    indices.collect::<foldhash::HashSet<u32>>().len() as u64
}

/// Explains a bad index into a list of `count` entries. `fault` is what is wrong if the entry exists.
fn why_attribute_is_unusable(what: &str, index: u32, count: usize, fault: &str) -> String {
    match index {
        INVALID => format!("a {what} index is zero, out of range or not a number"),
        _ if index as usize > count => format!(
            "it uses {what} {index}, but there are {}",
            thousands(count as u64)
        ),
        _ => format!("{what} {index} {fault}"),
    }
}
