//! One shape as meshoptimizer takes it.
//!
//! No setting of meshoptimizer suits every model, so several are tried and their results are measured.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use glam::Vec3;
use meshopt::{SimplifyOptions, SimplifyVertex, VertexDataAdapter};
use rayon::prelude::*;

use super::distortion::{Gauge, Surface};
use crate::build::weld;
use crate::math::byte_from_unit;
use crate::scene::geometry::push_part;
use crate::scene::{Geometry, Shape, Topology};

// How much a change of each attribute counts in meshoptimizer's error, beside a change of place.
const NORMAL_WEIGHT: f32 = 0.5;
const TEXCOORD_WEIGHT: f32 = 1.0;
const COLOR_WEIGHT: f32 = 1.0;

/// The distortion of a shape is measured at counts that fall by this factor.
const CURVE_STEP: f64 = 0.75;

/// A result may miss the count by this share.
const COUNT_SLACK: f64 = 0.07;

/// With more triangles, trying every style would take too long and too much memory.
const MOST_FOR_ALL_STYLES: usize = 100_000;

/// Which seams between vertices at one place stay.
#[derive(Clone, Copy, PartialEq)]
enum Seams {
    All,
    OfTextures,
    OfMaterials,
    None,
}

#[derive(Clone, Copy)]
struct Style {
    seams: Seams,
    /// Whether loose pieces go once they are smaller than the error.
    prunes: bool,
    /// Whether the vertices that are left move to where they fit best.
    moves: bool,
    /// A factor on the weights of the attributes.
    attribute_share: f32,
}

impl Style {
    const fn plain(seams: Seams) -> Self {
        Self {
            seams,
            prunes: true,
            moves: false,
            attribute_share: 1.0,
        }
    }

    /// Each gives up more than the one before, to reach the count.
    const FALLBACKS: [Self; 3] = [
        Self::plain(Seams::OfTextures),
        Self::plain(Seams::OfMaterials),
        Self::plain(Seams::None),
    ];

    fn all() -> Vec<Self> {
        let mut styles = Self::FALLBACKS[1..].to_vec();
        for seams in [Seams::All, Seams::OfTextures] {
            styles.push(Self {
                prunes: false,
                ..Self::plain(seams)
            });
            for (moves, attribute_share) in [(false, 1.0), (true, 1.0), (false, 0.1), (true, 0.1)] {
                styles.push(Self {
                    moves,
                    attribute_share,
                    ..Self::plain(seams)
                });
            }
        }
        styles
    }
}

/// What the scene asks of a shape.
#[derive(Clone, Default)]
pub struct Needs {
    /// It is one of several that make one surface, so its border must stay.
    pub border: bool,
    /// Its texcoords show.
    pub texcoords: bool,
    /// See [`Gauge::new`].
    pub look_length: f64,
}

/// The triangles that are left, and their vertices.
struct Collapsed<'a> {
    geometry: Cow<'a, Geometry>,
    triangles: Vec<[u32; 3]>,
}

/// A vertex belongs to one material slot.
pub struct Collapsible {
    geometry: Geometry,
    slots: Vec<u32>,
    indices: Vec<u32>,
    /// For each vertex, the first at its position.
    places: Vec<u32>,
    needs: Needs,
    /// A file's own two-sided walls look like fins, so in such a shape none is removed.
    has_two_sided_walls: bool,
}

impl Collapsible {
    pub fn new(shape: &Shape, needs: &Needs) -> Self {
        let mut welded = shape.geometry.clone();
        let mut needs = needs.clone();
        needs.texcoords &= !welded.texcoords.is_empty();
        weld::weld(&mut welded);

        let mut copies: HashMap<(u32, u32), u32> = HashMap::default();
        let mut originals = Vec::new();
        let mut slots = Vec::new();
        let mut indices = Vec::new();
        for part in shape.parts_of(Topology::Triangles) {
            for vertex in part
                .corners
                .clone()
                .map(|corner| welded.vertex(corner) as u32)
            {
                indices.push(*copies.entry((vertex, part.slot)).or_insert_with(|| {
                    originals.push(vertex);
                    slots.push(part.slot);
                    slots.len() as u32 - 1
                }));
            }
        }

        let geometry = welded.gather(&originals);
        let places = weld::first_at_same_position(&geometry.positions, &[]);
        if !needs.texcoords {
            join_texture_seams(&geometry, &slots, &places, &mut indices);
        }

        Self {
            has_two_sided_walls: !back_to_back(&places, indices.as_chunks().0).is_empty(),
            places,
            geometry,
            slots,
            indices,
            needs,
        }
    }

    pub fn triangles(&self) -> usize {
        self.indices.len() / 3
    }

    fn whole(&self) -> Collapsed<'_> {
        Collapsed {
            geometry: Cow::Borrowed(&self.geometry),
            triangles: self.indices.as_chunks().0.to_vec(),
        }
    }

    fn surface<'a>(&'a self, geometry: &'a Geometry, triangles: &'a [[u32; 3]]) -> Surface<'a> {
        Surface {
            geometry,
            slots: &self.slots,
            triangles,
        }
    }

    fn gauge(&self) -> Gauge<'_> {
        let surface = self.surface(&self.geometry, self.indices.as_chunks().0);
        Gauge::new(surface, self.needs.look_length, self.needs.texcoords)
    }

    /// Counts of triangles from all down to the fewest, each with its distortion.
    pub fn distortion_curve(&self) -> Vec<(usize, f64)> {
        let gauge = self.gauge();
        let mut curve = vec![(self.triangles(), 0.0)];

        for style in [Style::plain(Seams::All), Style::FALLBACKS[0]] {
            let mut triangles = self.whole().triangles;
            loop {
                let count = (triangles.len() as f64 * CURVE_STEP) as usize;
                let fewer = self
                    .collapsed(triangles.as_flattened(), count, style)
                    .triangles;
                if fewer.is_empty() || fewer.len() >= triangles.len() {
                    break;
                }
                triangles = fewer;
                curve.push((
                    triangles.len(),
                    gauge.distortion(self.surface(&self.geometry, &triangles)),
                ));
            }
        }
        curve
    }

    /// The original with about `count` triangles, and at least one.
    pub fn best_shape(&self, original: &Shape, count: usize) -> Shape {
        let best = if count >= self.triangles() {
            None
        } else if self.triangles() > MOST_FOR_ALL_STYLES {
            self.first_to_reach(count)
        } else {
            self.least_distorted(count)
        };
        self.to_shape(original, best.unwrap_or_else(|| self.whole()))
    }

    fn first_to_reach(&self, count: usize) -> Option<Collapsed<'_>> {
        let mut best = None;
        for style in Style::FALLBACKS {
            let result = self.collapsed(
                &self.indices,
                count,
                Style {
                    prunes: style.seams != Seams::OfTextures,
                    ..style
                },
            );
            match result.triangles.len() {
                0 => {}
                left if left as f64 <= (1.0 + COUNT_SLACK) * count as f64 => return Some(result),
                _ => best = Some(result),
            }
        }
        best
    }

    /// Meeting the count comes first, then staying closed.
    fn least_distorted(&self, count: usize) -> Option<Collapsed<'_>> {
        let gauge = self.gauge();
        let was_closed = is_closed(&self.places, self.indices.as_chunks().0);

        let judge = |style: Style| {
            let result = self.collapsed(&self.indices, count, style);
            if result.triangles.is_empty() {
                return None;
            }

            let opens = was_closed && !is_closed(&self.places, &result.triangles);
            let miss = (result.triangles.len() as f64 / count.max(1) as f64 - 1.0)
                .abs()
                .max(COUNT_SLACK);
            let distortion = gauge.distortion(self.surface(&result.geometry, &result.triangles));
            if super::tune("SAY", 0.0) > 0.0 {
                eprintln!(
                    "{count} {} {} {} {} {}: {opens} {distortion:e}",
                    style.seams as u8,
                    style.prunes,
                    style.moves,
                    style.attribute_share,
                    result.triangles.len()
                );
            }
            Some(([miss, f64::from(opens), distortion], result))
        };
        let judged = Style::all().into_par_iter().filter_map(judge);
        let best =
            judged.min_by(|(a, _), (b, _)| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        best.map(|(_, result)| result)
    }

    fn protected(&self, seams: Seams) -> Vec<SimplifyVertex> {
        let texcoords = &self.geometry.texcoords;
        let is_on_seam = |a: usize, b: usize| match seams {
            Seams::All | Seams::None => false,
            Seams::OfTextures if self.needs.texcoords && texcoords[a] != texcoords[b] => true,
            Seams::OfTextures | Seams::OfMaterials => self.slots[a] != self.slots[b],
        };
        let flag = |(vertex, &place): (usize, &u32)| {
            if is_on_seam(vertex, place as usize) {
                SimplifyVertex::Protect
            } else {
                SimplifyVertex::None
            }
        };
        self.places.iter().enumerate().map(flag).collect()
    }

    fn collapsed(&self, indices: &[u32], count: usize, style: Style) -> Collapsed<'_> {
        let is_rigged = !self.geometry.points.is_empty();
        let mut options = SimplifyOptions::None;
        options.set(SimplifyOptions::Permissive, style.seams != Seams::All);
        options.set(SimplifyOptions::Prune, style.prunes && !self.needs.border);
        options.set(SimplifyOptions::LockBorder, self.needs.border);
        // Evener triangles bend better.
        options.set(SimplifyOptions::RegularizeLight, is_rigged);

        let flags = self.protected(style.seams);
        let mut attributes =
            Attributes::of(&self.geometry, self.needs.texcoords, style.attribute_share);
        let stride = size_of_val(&attributes.weights[..]);
        let wanted = (3 * count.max(1)).min(indices.len());
        let mut geometry = Cow::Borrowed(&self.geometry);

        let fewer = if style.moves && !is_rigged {
            let moved = geometry.to_mut();
            let mut fewer = indices.to_vec();
            let left = meshopt::simplify_with_update(
                &mut fewer,
                &mut moved.positions,
                &mut attributes.values,
                &attributes.weights,
                stride,
                Some(&flags),
                wanted,
                f32::MAX,
                options,
                None,
            );
            attributes.store_in(moved, self.needs.texcoords);
            fewer.truncate(left);
            fewer
        } else {
            let positions = bytemuck::cast_slice(&self.geometry.positions);
            match VertexDataAdapter::new(positions, size_of::<[f32; 3]>(), 0) {
                Ok(vertices) => meshopt::simplify_with_attributes_and_locks(
                    indices,
                    &vertices,
                    &attributes.values,
                    &attributes.weights,
                    stride,
                    &flags,
                    wanted,
                    f32::MAX,
                    options,
                    None,
                ),
                Err(_) => indices.to_vec(),
            }
        };

        Collapsed {
            geometry,
            triangles: self.without_fins(fewer.as_chunks().0),
        }
    }

    /// A collapse can leave two triangles back to back, which stick out of a closed surface as a fin.
    fn without_fins(&self, triangles: &[[u32; 3]]) -> Vec<[u32; 3]> {
        if self.has_two_sided_walls {
            return triangles.to_vec();
        }

        let fins = back_to_back(&self.places, triangles);
        let kept = triangles
            .iter()
            .enumerate()
            .filter(|(number, _)| !fins.contains(number));
        kept.map(|(_, triangle)| *triangle).collect()
    }

    /// The original with these triangles. Its lines and points stay as they are.
    fn to_shape(&self, original: &Shape, collapsed: Collapsed) -> Shape {
        let slot_of = |triangle: &[u32; 3]| super::distortion::slot_of(&self.slots, triangle);
        let mut triangles = collapsed.triangles;
        triangles.sort_by_key(slot_of);

        let mut geometry = collapsed.geometry.gather(triangles.as_flattened());
        let mut parts = Vec::new();
        for (number, triangle) in triangles.iter().enumerate() {
            push_part(
                &mut parts,
                Topology::Triangles,
                slot_of(triangle),
                3 * number..3 * number + 3,
            );
        }

        for part in original
            .parts
            .iter()
            .filter(|part| part.topology != Topology::Triangles)
        {
            let vertices: Vec<u32> = part
                .corners
                .clone()
                .map(|corner| original.geometry.vertex(corner) as u32)
                .collect();
            let thin = original.geometry.gather(&vertices);
            let first = geometry.positions.len();

            for (column, (_, source)) in geometry.columns_mut().zip(thin.columns()) {
                column.extend_from(source, 0..vertices.len());
            }
            push_part(
                &mut parts,
                part.topology,
                part.slot,
                first..first + vertices.len(),
            );
        }

        weld::weld(&mut geometry);
        let mut shape = Shape::new(original.name.clone(), original.origin, geometry, parts);
        shape.surface = original.surface;
        shape
    }
}

/// Lets corners that differ only in their texcoords share a vertex.
fn join_texture_seams(geometry: &Geometry, slots: &[u32], places: &[u32], indices: &mut [u32]) {
    if geometry.texcoords.is_empty() {
        return;
    }

    let mut firsts = HashMap::default();
    for index in indices {
        let vertex = *index as usize;
        let normal = geometry
            .normals
            .get(vertex)
            .map(|normal| normal.map(f32::to_bits));
        let key = (
            places[vertex],
            slots[vertex],
            normal,
            geometry.colors.get(vertex),
            geometry.points.get(vertex),
        );
        *index = *firsts.entry(key).or_insert(*index);
    }
}

/// The numbers of the triangles that pair up with one on the same three places.
fn back_to_back(places: &[u32], triangles: &[[u32; 3]]) -> HashSet<usize> {
    let mut waiting = HashMap::default();
    let mut paired = HashSet::default();

    for (number, triangle) in triangles.iter().enumerate() {
        let mut corners = triangle.map(|vertex| places[vertex as usize]);
        corners.sort_unstable();

        match waiting.entry(corners) {
            Entry::Vacant(vacant) => _ = vacant.insert(number),
            Entry::Occupied(other) => paired.extend([number, other.remove()]),
        }
    }
    paired
}

/// Whether each edge is run along once in each direction.
fn is_closed(places: &[u32], triangles: &[[u32; 3]]) -> bool {
    let mut edges = HashSet::default();
    for triangle in triangles {
        let [a, b, c] = triangle.map(|vertex| places[vertex as usize]);
        let has_area = a != b && b != c && c != a;
        if has_area
            && ![(a, b), (b, c), (c, a)]
                .into_iter()
                .all(|edge| edges.insert(edge))
        {
            return false;
        }
    }
    edges.iter().all(|&(from, to)| edges.contains(&(to, from)))
}

/// Each vertex's normal, texcoord and colour in a row, and the weight of each of those numbers.
struct Attributes {
    values: Vec<f32>,
    weights: Vec<f32>,
}

impl Attributes {
    fn of(geometry: &Geometry, has_texcoords: bool, share: f32) -> Self {
        let kinds = [
            (!geometry.normals.is_empty(), &[NORMAL_WEIGHT; 3][..]),
            (has_texcoords, &[TEXCOORD_WEIGHT; 2]),
            (!geometry.colors.is_empty(), &[COLOR_WEIGHT; 3]),
        ];
        let present = kinds.into_iter().filter(|(is_present, _)| *is_present);
        let weights = present
            .flat_map(|(_, weights)| weights)
            .map(|weight| weight * share)
            .collect();

        let mut values = Vec::new();
        for vertex in 0..geometry.positions.len() {
            values.extend(geometry.normals.get(vertex).into_iter().flatten());
            if has_texcoords {
                values.extend(geometry.texcoords[vertex]);
            }
            let color = geometry
                .colors
                .get(vertex)
                .into_iter()
                .flat_map(|color| &color[..3]);
            values.extend(color.map(|&byte| f32::from(byte) / 255.0));
        }
        Self { values, weights }
    }

    fn store_in(&self, geometry: &mut Geometry, has_texcoords: bool) {
        geometry.fine_colors.clear();

        for (vertex, mut row) in self.values.chunks(self.weights.len().max(1)).enumerate() {
            if let Some(normal) = geometry.normals.get_mut(vertex) {
                if *normal != crate::build::normals::NONE {
                    *normal = Vec3::from_slice(row)
                        .normalize_or(Vec3::from(*normal))
                        .into();
                }
                row = &row[3..];
            }
            if has_texcoords {
                geometry.texcoords[vertex] = [row[0], row[1]];
                row = &row[2..];
            }
            if let Some(color) = geometry.colors.get_mut(vertex) {
                for (byte, &value) in color.iter_mut().zip(row) {
                    *byte = byte_from_unit(value);
                }
            }
        }
    }
}
