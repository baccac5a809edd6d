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
use super::fit;
use super::guard::{self, Guard};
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

/// As a share of a shape's radius.
const ROUNDING_NOISE: f32 = 1e-7;

/// A torn seam is plain to see though it covers little, so a style that may tear one must be better by this factor.
const TEARING_HANDICAP: f64 = 1.5;

/// With more triangles, trying every style would take too long and too much memory.
const MOST_FOR_ALL_STYLES: usize = 100_000;

/// Further rounds of fitting gain about a hundredth each.
const MOST_FITTINGS: usize = 4;
/// Fitting may always change the volume of a closed shape by this share.
const VOLUME_SLACK: f64 = 0.03;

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
    /// Whether triangles stay evener, at some cost in fit.
    is_even: bool,
}

impl Style {
    const fn plain(seams: Seams) -> Self {
        Self {
            seams,
            prunes: true,
            moves: false,
            attribute_share: 1.0,
            is_even: false,
        }
    }

    /// Each gives up more than the one before, to reach the count.
    const FALLBACKS: [Self; 3] = [
        Self::plain(Seams::OfTextures),
        Self::plain(Seams::OfMaterials),
        Self::plain(Seams::None),
    ];

    fn may_tear(self) -> bool {
        matches!(self.seams, Seams::OfMaterials | Seams::None)
    }

    fn all(has_seams: bool) -> Vec<Self> {
        let mut styles = Vec::new();
        for seams in [
            Seams::All,
            Seams::OfTextures,
            Seams::OfMaterials,
            Seams::None,
        ] {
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
        for moves in [false, true] {
            styles.push(Self {
                moves,
                is_even: true,
                ..Self::plain(Seams::OfTextures)
            });
        }

        styles.retain(|style| has_seams || style.seams == Seams::OfTextures);
        styles
    }
}

/// What the scene asks of a shape.
#[derive(Clone, Default)]
pub struct Needs {
    /// It is one of several that make one surface, so its border must stay.
    pub border: bool,
    /// Its texcoords show, so a slide of them counts as distortion.
    pub shows_texcoords: bool,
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

        // An exporter's 1e-16 for 0 would part vertices that are meant to meet.
        let noise = ROUNDING_NOISE * shape.bounds.radius() as f32;
        for coordinate in welded.positions.as_flattened_mut() {
            if coordinate.abs() < noise {
                *coordinate = 0.0;
            }
        }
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

        Self {
            has_two_sided_walls: !back_to_back(&places, indices.as_chunks().0).is_empty(),
            places,
            geometry,
            slots,
            indices,
            needs: needs.clone(),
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
        Gauge::new(surface, self.needs.look_length, self.needs.shows_texcoords)
    }

    /// Counts of triangles from all down to the fewest, each with its distortion.
    pub fn distortion_curve(&self) -> Vec<(usize, f64)> {
        let gauge = self.gauge();
        let mut curve = vec![(self.triangles(), 0.0)];

        for style in Style::FALLBACKS {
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

            let handicap = if style.may_tear() {
                TEARING_HANDICAP
            } else {
                1.0
            };
            Some(([miss, f64::from(opens), handicap * distortion], result))
        };
        let has_seams = self
            .places
            .iter()
            .zip(0..)
            .any(|(&place, vertex)| place != vertex);
        let judged = Style::all(has_seams).into_par_iter().filter_map(judge);
        let best =
            judged.min_by(|(a, _), (b, _)| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        best.map(|(_, result)| self.fitted(result, &gauge))
    }

    /// Moves the vertices and turns the normals for as long as that measures better.
    fn fitted<'a>(&self, mut best: Collapsed<'a>, gauge: &Gauge) -> Collapsed<'a> {
        let is_rigged = !self.geometry.points.is_empty();
        if is_rigged || self.needs.border {
            return best;
        }

        let triangles = &best.triangles;
        let mut least = gauge.distortion(self.surface(&best.geometry, triangles));
        let mut geometry = best.geometry.clone().into_owned();
        let guard = Guard::new(&geometry.positions, triangles, &self.places);
        let bounds = self.geometry.bounds();

        // Where a wall is thinner than the error, fitting each side alone can take most of its substance.
        let whole = self.indices.as_chunks().0;
        let wanted = guard::volume(&self.geometry.positions, whole);
        let volume_error =
            |geometry: &Geometry| (guard::volume(&geometry.positions, triangles) - wanted).abs();
        let most_volume_error = if is_closed(&self.places, whole) {
            volume_error(&geometry).max(VOLUME_SLACK * wanted.abs())
        } else {
            f64::INFINITY
        };

        for _ in 0..MOST_FITTINGS {
            let pulls = gauge.pulls(self.surface(&geometry, triangles));
            fit::move_vertices(&mut geometry, &self.places, &pulls, &bounds);
            guard.undo_damage(&mut geometry.positions, &best.geometry.positions);
            fit::turn_normals(&mut geometry, &pulls);

            let distortion = gauge.distortion(self.surface(&geometry, triangles));
            if distortion >= least || volume_error(&geometry) > most_volume_error {
                break;
            }
            least = distortion;
            best.geometry = Cow::Owned(geometry.clone());
        }
        best
    }

    fn protected(&self, seams: Seams) -> Vec<SimplifyVertex> {
        let sets =
            || (0..self.geometry.texcoord_set_count()).map(|set| self.geometry.texcoord_set(set));
        let is_on_seam = |a: usize, b: usize| match seams {
            Seams::All | Seams::None => false,
            Seams::OfTextures if sets().any(|set| set.get(a) != set.get(b)) => true,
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
        options.set(SimplifyOptions::RegularizeLight, is_rigged || style.is_even);

        let flags = self.protected(style.seams);
        let minds_texcoords = self.needs.shows_texcoords || !style.may_tear();
        let mut attributes = Attributes::of(&self.geometry, style.attribute_share, minds_texcoords);
        let stride = size_of_val(&attributes.weights[..]);
        let wanted = (3 * count.max(1)).min(indices.len());
        let mut geometry = Cow::Borrowed(&self.geometry);

        let fewer = if style.moves && !is_rigged && self.geometry.texcoord_set_count() <= 1 {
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
            attributes.store_in(moved);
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

/// Each vertex's normal, texcoord, colour and second texcoord in a row, and the weight of each of those numbers.
struct Attributes {
    values: Vec<f32>,
    weights: Vec<f32>,
}

impl Attributes {
    fn of(geometry: &Geometry, share: f32, minds_texcoords: bool) -> Self {
        let texcoord_weights = [if minds_texcoords {
            TEXCOORD_WEIGHT
        } else {
            0.0
        }; 2];
        let second_set = geometry.texcoord_set(1);
        let kinds = [
            (!geometry.normals.is_empty(), &[NORMAL_WEIGHT; 3][..]),
            (!geometry.texcoords.is_empty(), &texcoord_weights),
            (!geometry.colors.is_empty(), &[COLOR_WEIGHT; 3]),
            (!second_set.is_empty(), &texcoord_weights),
        ];
        let present = kinds.into_iter().filter(|(is_present, _)| *is_present);
        let weights = present
            .flat_map(|(_, weights)| weights)
            .map(|weight| weight * share)
            .collect();

        let mut values = Vec::new();
        for vertex in 0..geometry.positions.len() {
            values.extend(geometry.normals.get(vertex).into_iter().flatten());
            values.extend(geometry.texcoords.get(vertex).into_iter().flatten());
            let color = geometry
                .colors
                .get(vertex)
                .into_iter()
                .flat_map(|color| &color[..3]);
            values.extend(color.map(|&byte| f32::from(byte) / 255.0));
            values.extend(second_set.get(vertex).into_iter().flatten());
        }
        Self { values, weights }
    }

    fn store_in(&self, geometry: &mut Geometry) {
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
            if let Some(texcoord) = geometry.texcoords.get_mut(vertex) {
                *texcoord = [row[0], row[1]];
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
