//! Turns assembled groups into shapes: looks up what their keys name, and reports what names nothing.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use glam::DVec3;
use rayon::prelude::*;

use super::assemble::{Group, Lists, SMOOTHED};
use super::scan::{ABSENT, Corner, INVALID};
use crate::build::{self, UNUSABLE, is_finite, normals};
use crate::diagnostic::{Result, Warnings, thousands};
use crate::job::{self, Job};
use crate::limits::Budget;
use crate::math::{Bounds, byte_from_unit, narrow, widen};
use crate::scene::geometry::NO_COLOR;
use crate::scene::{FileId, Flaw, Geometry, Place, Shape, Spot};

/// What all groups of a file are built from.
pub struct Builder<'a> {
    lists: &'a Lists,
    colors: Vec<[u8; 4]>,
    is_used: Vec<AtomicBool>,
    is_indexed: bool,
    budget: &'a Budget,
}

/// A group's shape, with what was wrong with it.
#[derive(Default)]
pub struct BuiltGroup {
    pub object: u32,
    pub name: Vec<u8>,
    pub shape: Option<Shape>,
    pub warnings: Warnings,
    /// The index of each unusable normal that a corner names, with the corner's position.
    pub bad_normals: Vec<(u32, DVec3)>,
    pub first_bad_normal: Option<Spot>,
}

/// The entry of a list for an index that counts from 1.
#[inline]
fn entry<T>(list: &[T], index: u32) -> Option<&T> {
    list.get(index.wrapping_sub(1) as usize)
}

/// Colours run to 255 in a file where any is above 1, allowing for an exporter's rounding.
pub fn color_scale(largest: f32) -> f32 {
    if largest > 1.001 { 1.0 / 255.0 } else { 1.0 }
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
    pub fn exact_position(&self, index: u32) -> DVec3 {
        widen(entry(&self.positions, index).copied().unwrap_or(UNUSABLE))
            + widen(entry(&self.remainders, index).copied().unwrap_or_default())
    }
}

impl<'a> Builder<'a> {
    pub fn new(lists: &'a Lists, is_indexed: bool, budget: &'a Budget) -> Self {
        let scale = color_scale(
            lists
                .colors
                .as_flattened()
                .iter()
                .copied()
                .fold(0.0, f32::max),
        );
        let colors = match lists.colors.is_empty() {
            true => lists
                .painted
                .iter()
                .map(|&[red, green, blue]| [red, green, blue, 255])
                .collect(),
            false => job::collect(lists.colors.len(), |position| {
                color_bytes(lists.colors[position], scale)
            }),
        };
        Self {
            lists,
            colors,
            is_used: lists
                .positions
                .iter()
                .map(|_| AtomicBool::new(false))
                .collect(),
            is_indexed,
            budget,
        }
    }

    pub fn build_all(&self, groups: Vec<Group>, job: &Job) -> Result<Vec<BuiltGroup>> {
        let origins: Vec<DVec3> = groups
            .chunk_by(|a, b| a.object == b.object)
            .flat_map(|object| self.origins_of(object))
            .collect();
        let build =
            |(group, origin): (Group, DVec3)| job.check().and_then(|()| self.build(group, origin));
        // With one group, the threads are of more use inside it.
        let built: Vec<Result<BuiltGroup>> = if groups.len() == 1 {
            groups.into_iter().zip(origins).map(build).collect()
        } else {
            groups.into_par_iter().zip(origins).map(build).collect()
        };
        built.into_iter().collect()
    }

    /// Groups share an origin, so that their common points stay equal, unless a wide gap lies between them.
    fn origins_of(&self, object: &[Group]) -> Vec<DVec3> {
        const WIDE_GAP: f64 = 0.25;
        let mut origins = vec![DVec3::ZERO; object.len()];
        if self.lists.remainders.is_empty() {
            return origins;
        }
        let bounds_of = |group: &Group| {
            let positions = group
                .keys
                .iter()
                .filter_map(|key| entry(&self.lists.positions, key[0]));
            Bounds::around_stored(positions.filter(|position| is_finite(position)))
        };
        let mut boxes: Vec<(Bounds, usize)> = object.iter().map(bounds_of).zip(0..).collect();
        let around = |boxes: &[(Bounds, usize)]| {
            boxes
                .iter()
                .fold(Bounds::EMPTY, |all, own| all.union(own.0))
        };
        let size = around(&boxes).size();
        let (axis, mut reach) = (size.max_position(), f64::NEG_INFINITY);
        boxes.sort_by(|a, b| a.0.min[axis].total_cmp(&b.0.min[axis]));
        let mut rest = &boxes[..];
        while let Some(first) = rest.first() {
            reach = reach.max(first.0.max[axis]);
            let is_near = |(own, _): &&(Bounds, usize)| {
                let is_near = own.min[axis] - reach <= WIDE_GAP * size[axis];
                reach = reach.max(own.max[axis]);
                is_near
            };
            let near;
            (near, rest) = rest.split_at(1 + rest[1..].iter().take_while(is_near).count());
            let origin = build::origin_for(&around(near));
            near.iter().for_each(|&(_, group)| origins[group] = origin);
        }
        origins
    }

    /// The first of some sampled vertices whose 32-bit position is far off, beside the length of an edge at it.
    fn first_blurred(&self, keys: &[Corner], draft: &build::Draft) -> Option<usize> {
        let corners = draft
            .geometry
            .indices
            .as_deref()
            .filter(|_| !self.lists.remainders.is_empty())?;
        let exact =
            |vertex: u32| self.lists.exact_position(keys[vertex as usize][0]) - draft.origin;
        let is_blurred = |pair: &&[u32]| {
            let (length, point) = (exact(pair[0]).distance(exact(pair[1])), exact(pair[0]));
            length > 0.0 && widen(narrow(point)).distance(point) > 0.05 * length
        };
        // One sliver among sound faces is no loss.
        let samples = corners.windows(2).step_by(corners.len() / 200 + 1);
        let mut blurred = samples
            .clone()
            .filter(is_blurred)
            .map(|pair| pair[0] as usize);
        (blurred.clone().count() * 20 > samples.len()).then(|| blurred.next())?
    }

    fn build(&self, group: Group, origin: DVec3) -> Result<BuiltGroup> {
        let Group {
            object,
            name,
            keys,
            corners,
            mut draft,
        } = group;
        let has_faults;
        (draft.geometry, draft.smoothing, has_faults) = self.look_up(&keys, origin)?;
        (draft.geometry.indices, draft.origin) = (Some(corners), origin);
        let mut built = BuiltGroup {
            object,
            name,
            ..BuiltGroup::default()
        };
        if has_faults {
            self.report_attributes(&keys, &draft, &mut built);
        }
        if let Some(vertex) = self.first_blurred(&keys, &draft) {
            built.warnings.add(draft.first_use(vertex), || {
                "fine detail is lost: this group has parts that lie very far apart".into()
            });
        }
        // Only a bad position needs the keys from here on, and they take as much memory as the positions.
        let keys = if draft
            .geometry
            .positions
            .iter()
            .fold(true, |all, position| all & is_finite(position))
        {
            drop(keys);
            Vec::new()
        } else {
            keys
        };
        let why_unusable = |vertex: usize| match (keys[vertex][0], self.lists.positions.len()) {
            (ABSENT | INVALID, _) => {
                "one of its position indices is zero, out of range or not a number".to_owned()
            }
            (index, count) if index as usize > count => {
                format!(
                    "it uses position {index}, but there are {}",
                    thousands(count as u64)
                )
            }
            (index, _) => format!("its position {index} is not three finite numbers"),
        };
        built.shape = draft.finish(
            self.is_indexed,
            self.budget,
            &mut built.warnings,
            &why_unusable,
        )?;
        Ok(built)
    }

    /// A vertex for each key, their smoothing groups, and whether any texcoord or normal is at fault.
    fn look_up(&self, keys: &[Corner], origin: DVec3) -> Result<(Geometry, Vec<u32>, bool)> {
        let lists = self.lists;
        let (mut has_texcoords, mut has_normals, mut is_smoothed) = (false, false, false);
        for &[position, texcoord, normal] in keys {
            entry(&self.is_used, position).inspect(|is_used| is_used.store(true, Relaxed));
            has_texcoords |= texcoord != ABSENT;
            has_normals |= (normal != ABSENT) & (normal < SMOOTHED);
            is_smoothed |= normal >= SMOOTHED;
        }
        let has_colors = !self.colors.is_empty()
            && keys
                .iter()
                .any(|key| entry(&self.colors, key[0]).is_some_and(|color| *color != NO_COLOR));
        self.budget.charge(
            keys.len(),
            12 + 8 * usize::from(has_texcoords)
                + 12 * usize::from(has_normals || is_smoothed)
                + 4 * usize::from(has_colors),
        )?;
        let count_if = |is_present: bool| if is_present { keys.len() } else { 0 };
        let has_faults = AtomicBool::new(false);
        let note_fault =
            |index: u32| has_faults.fetch_or(index != ABSENT && index < SMOOTHED, Relaxed);
        let geometry = Geometry {
            positions: match origin == DVec3::ZERO {
                true => job::collect(keys.len(), |n| {
                    entry(&lists.positions, keys[n][0])
                        .copied()
                        .unwrap_or(UNUSABLE)
                }),
                false => job::collect(keys.len(), |n| {
                    narrow(lists.exact_position(keys[n][0]) - origin)
                }),
            },
            texcoords: job::collect(count_if(has_texcoords), |n| {
                self.texcoord(keys[n][1]).unwrap_or_else(|| {
                    note_fault(keys[n][1]);
                    [0.0; 2]
                })
            }),
            normals: job::collect(count_if(has_normals), |n| {
                self.normal(keys[n][2]).unwrap_or_else(|| {
                    note_fault(keys[n][2]);
                    normals::NONE
                })
            }),
            colors: job::collect(count_if(has_colors), |n| {
                entry(&self.colors, keys[n][0]).copied().unwrap_or(NO_COLOR)
            }),
            ..Geometry::default()
        };
        let smoothing = job::collect(count_if(is_smoothed), |n| {
            keys[n][2].saturating_sub(SMOOTHED)
        });
        Ok((geometry, smoothing, has_faults.into_inner()))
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
            .map(normals::checked)
            .filter(|normal| *normal != normals::NONE)
    }

    fn report_attributes(&self, keys: &[Corner], draft: &build::Draft, built: &mut BuiltGroup) {
        let texcoords = keys
            .iter()
            .enumerate()
            .filter(|(_, key)| key[1] != ABSENT && self.texcoord(key[1]).is_none());
        let normals = keys.iter().enumerate().filter(|(_, key)| {
            key[2] != ABSENT && key[2] < SMOOTHED && self.normal(key[2]).is_none()
        });
        let distinct = |indices: &mut dyn Iterator<Item = u32>| {
            indices.collect::<foldhash::HashSet<u32>>().len() as u64
        };
        let cause = |what: &str, index: u32, count: usize, fault: &str| match index {
            INVALID => format!("a {what} index is zero, out of range or not a number"),
            _ if index as usize > count => format!(
                "it uses {what} {index}, but there are {}",
                thousands(count as u64)
            ),
            _ => format!("{what} {index} {fault}"),
        };
        if let Some((vertex, key)) = texcoords.clone().next() {
            let message = || {
                format!(
                    "face drawn without a texcoord: {}",
                    cause(
                        "texcoord",
                        key[1],
                        self.lists.texcoords.len(),
                        "is not finite"
                    )
                )
            };
            built.warnings.add_many(
                draft.first_use(vertex).line(),
                distinct(&mut texcoords.map(|(_, key)| key[1])),
                message,
            );
        }
        if let Some((vertex, key)) = normals.clone().next() {
            let message = || {
                format!(
                    "face lit by its own plane: {}",
                    cause(
                        "normal",
                        key[2],
                        self.lists.normals.len(),
                        "has no length or is not finite"
                    )
                )
            };
            built.warnings.add_many(
                draft.first_use(vertex).line(),
                distinct(&mut normals.clone().map(|(_, key)| key[2])),
                message,
            );
        }
        let in_the_file = normals.filter(|(_, key)| entry(&self.lists.normals, key[2]).is_some());
        built.first_bad_normal = in_the_file
            .clone()
            .next()
            .map(|(vertex, _)| draft.first_use(vertex));
        built.bad_normals = in_the_file
            .map(|(_, key)| (key[2], self.lists.exact_position(key[0])))
            .collect();
    }

    /// The positions that no element names.
    pub fn unused_positions(&self, file: FileId) -> Flaw {
        let unused = self
            .is_used
            .iter()
            .zip(0..)
            .filter(|(is_used, _)| !is_used.load(Relaxed))
            .map(|(_, position)| position);
        let count = unused.clone().count();
        let unused = unused.take(count.min(Flaw::MOST_SAMPLES));
        Flaw {
            count: count as u64,
            first: unused.clone().next().map(|position| Place {
                file,
                spot: Spot::Position(position),
            }),
            samples: unused
                .map(|position| (None, self.lists.exact_position(position + 1)))
                .filter(|sample| sample.1.is_finite())
                .collect(),
        }
    }
}
