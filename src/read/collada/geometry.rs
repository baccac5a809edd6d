//! Flattens a `<mesh>`: each corner of each primitive looks up its inputs, every one at its own offset.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::{HashMap, HashSet};
use glam::DVec3;
use rayon::prelude::*;

use super::library::{ArrayAccessor, Library};
use super::survey::{MeshSurvey, corner_width, primitives, texcoord_inputs};
use super::tree::{Element, NO_INDEX};
use crate::build::{self, Draft, FaceRun, Primitive, UNUSABLE, Usage, is_finite, normals};
use crate::diagnostic::{Result, WarningKind, Warnings, thousands};
use crate::job::{self, PARALLEL_GRAIN};
use crate::limits::Budget;
use crate::math::{Bounds, byte_from_unit, narrow, widen};
use crate::scene::geometry::NO_COLOR;
use crate::scene::material::unit_color_scale;
use crate::scene::source_map::Trail;
use crate::scene::{Flaw, Place, Shape, SourceCounts, Spot};

/// The memory that is charged for each position of a mesh, before any corner uses it.
const POSITION_BYTES: usize = 2;

/// The memory that is charged for a mesh, however small it is.
const MESH_BYTES: usize = 2000;

/// Whether colours run to 255 is told from this many of their values.
const SAMPLED_COLOR_VALUES: usize = 1000;

/// A mesh that is placed. All its instances share one shape.
pub struct ShapeRequest<'a> {
    pub mesh: Element<'a>,
    /// Whether it is skinned or morphed, so that its vertices must remember their positions' numbers.
    pub is_deformed: bool,
}

#[derive(Default)]
pub struct BuiltGeometry<'a> {
    pub shape: Option<Shape>,
    /// The first primitive of each material slot.
    pub slots: Vec<Element<'a>>,
    pub counts: SourceCounts,
    pub warnings: Warnings,
    pub bad_normals: Flaw,
    pub unused_positions: Flaw,
}

pub fn build<'a>(
    library: &Library<'a>,
    request: &ShapeRequest<'a>,
    is_indexed: bool,
    budget: &Budget,
) -> Result<BuiltGeometry<'a>> {
    let mesh = request.mesh;
    let survey = MeshSurvey::of(library, mesh);
    let mut built = BuiltGeometry {
        counts: survey.counts,
        ..BuiltGeometry::default()
    };

    let vertices = mesh.child("vertices");
    let input = vertices.and_then(|vertices| vertices.input("POSITION"));
    let Some(positions) = input.and_then(|input| survey.array(input, 3, &mut built.warnings))
    else {
        return Ok(built);
    };
    budget.charge(1, MESH_BYTES + positions.len * POSITION_BYTES)?;

    let origin = if request.is_deformed {
        DVec3::ZERO
    } else {
        let bounds_of = |block: Range<usize>| {
            Bounds::around(finite_points(
                &positions,
                block.start as u32..block.end as u32,
            ))
        };
        build::origin_for(&job::fold_blocks(
            positions.len,
            bounds_of,
            Bounds::EMPTY,
            Bounds::union,
        ))
    };
    let draft = Draft {
        name: mesh.parent().label().to_owned(),
        origin,
        ..Draft::default()
    };

    let mut flattener = Flattener {
        library,
        request,
        budget,
        positions,
        survey,
        vertices,
        draft,
        built,
        faces: 0,
        usage: Usage::new(positions.written_len),
        bad_normals: HashSet::default(),
        first_bad_normal: None,
    };
    flattener.add_primitives()?;
    flattener.note_unused_positions();
    flattener.finish(is_indexed)
}

/// An array, and which of a corner's indices points into it.
#[derive(Clone, Copy)]
struct CornerInput<'a> {
    accessor: ArrayAccessor<'a>,
    offset: usize,
}

impl CornerInput<'_> {
    /// A corner's index into the array. Some exporters write -1 for a corner that has no such attribute.
    fn index_of(&self, corner: &[u32]) -> Option<u32> {
        let index = corner[self.offset];
        (index != NO_INDEX).then_some(index)
    }

    #[inline]
    fn texcoord(&self, index: u32) -> Option<[f32; 2]> {
        let texcoord = self.accessor.get(index)?.map(|x| x as f32);
        is_finite(&texcoord).then_some(texcoord)
    }

    #[inline]
    fn normal(&self, index: u32) -> Option<[f32; 3]> {
        let normal = normals::checked(narrow(self.accessor.get(index)?.into()));
        (normal != normals::NONE).then_some(normal)
    }
}

/// The inputs of one primitive.
struct CornerInputs<'a> {
    positions: CornerInput<'a>,
    normals: Option<CornerInput<'a>>,
    /// By set.
    texcoords: Vec<Option<CornerInput<'a>>>,
    colors: Option<CornerInput<'a>>,
    /// Tangents and bitangents.
    tangent_frames: Option<[CornerInput<'a>; 2]>,
}

impl CornerInputs<'_> {
    /// The memory that one vertex with these attributes takes.
    fn vertex_bytes(&self) -> usize {
        size_of::<[f32; 3]>()
            + self.normals.map_or(0, |_| size_of::<[f32; 3]>())
            + self.texcoords.len() * size_of::<[f32; 2]>()
            + self.tangent_frames.map_or(0, |_| size_of::<[f32; 4]>())
            + self.colors.map_or(0, |_| size_of::<[u8; 4]>())
    }
}

/// The corners of one primitive, each of `width` indices.
#[derive(Clone, Copy)]
struct CornerIndices<'a> {
    indices: &'a [u32],
    width: usize,
}

impl<'a> CornerIndices<'a> {
    fn iter(self) -> impl Iterator<Item = &'a [u32]> {
        self.indices.chunks_exact(self.width)
    }

    /// Appends a value for each corner, made from the corner's index into an input.
    fn gather<T: Copy + Send + Sync>(
        self,
        values: &mut Vec<T>,
        input: &CornerInput,
        value: impl Fn(u32) -> T + Sync + Send,
    ) {
        let Self { indices, width } = self;
        let offset = input.offset;

        // Where items are used several times, each is converted once; the table is also smaller than the array.
        let are_items_reused = indices.len() >= 2 * input.accessor.len * width;
        let table = if are_items_reused {
            job::collect(input.accessor.len, |index| value(index as u32))
        } else {
            Vec::new()
        };
        let of_corner = |corner: &[u32]| match table.get(corner[offset] as usize) {
            Some(&converted) => converted,
            None => value(corner[offset]),
        };

        if indices.len() < 4 * PARALLEL_GRAIN {
            values.extend(indices.chunks_exact(width).map(of_corner));
        } else {
            let corners = indices.par_chunks_exact(width).with_min_len(PARALLEL_GRAIN);
            values.par_extend(corners.map(of_corner));
        }
    }

    /// As [`Self::gather`], with `fallback` for a missing value. Returns whether any was missing, even an unused one.
    fn gather_or<T: Copy + Send + Sync>(
        self,
        values: &mut Vec<T>,
        input: &CornerInput,
        fallback: T,
        value: impl Fn(u32) -> Option<T> + Sync + Send,
    ) -> bool {
        let has_fault = AtomicBool::new(false);
        self.gather(values, input, |index| {
            value(index).unwrap_or_else(|| {
                has_fault.store(true, Ordering::Relaxed);
                fallback
            })
        });
        has_fault.into_inner()
    }
}

/// A `<p>` that is being divided into faces.
struct FaceList<'a> {
    element: Element<'a>,
    /// The indices that make one corner.
    width: usize,
    slot: u32,
    /// Its whole corners, with those of its holes.
    corners: usize,
    /// How many of them the faces so far have taken.
    used_corners: usize,
}

/// Builds one shape, with a vertex for each corner.
struct Flattener<'a, 'b> {
    library: &'b Library<'a>,
    request: &'b ShapeRequest<'a>,
    budget: &'b Budget,
    positions: ArrayAccessor<'a>,
    survey: MeshSurvey<'a, 'b>,
    vertices: Option<Element<'a>>,
    draft: Draft,
    built: BuiltGeometry<'a>,
    /// How many faces have been added.
    faces: u32,
    /// Which of the mesh's own positions a corner uses.
    usage: Usage,
    /// The normals that have been warned of, by the line of their array and their index.
    bad_normals: HashSet<(u32, u32)>,
    first_bad_normal: Option<Spot>,
}

impl<'a> Flattener<'a, '_> {
    /// Primitives with the same material symbol share a slot.
    fn add_primitives(&mut self) -> Result<()> {
        let mut slots = HashMap::default();
        for primitive in primitives(self.request.mesh) {
            let symbol = primitive.attribute("material").unwrap_or_default();
            let slot = *slots.entry(symbol).or_insert_with(|| {
                self.built.slots.push(primitive);
                self.built.slots.len() as u32 - 1
            });
            self.add_primitive(primitive, slot)
                .map_err(|error| error.at(primitive.line()))?;
        }
        Ok(())
    }

    fn add_primitive(&mut self, primitive: Element<'a>, slot: u32) -> Result<()> {
        let Some(vertex) = primitive.input("VERTEX").or(primitive.input("POSITION")) else {
            let has_indices = primitive
                .child("p")
                .is_some_and(|list| !list.indices().is_empty());
            if has_indices {
                self.built
                    .warnings
                    .add(WarningKind::BadMesh, primitive.line(), || {
                        format!("<{}> skipped: it has no VERTEX input", primitive.name())
                    });
            }
            return Ok(());
        };

        let width = corner_width(primitive);
        let first_face = self.faces;
        let indices = self.add_faces(primitive, width, slot);

        let found = self.faces - first_face;
        if let Some(stated) = primitive.count("count")
            && stated as u32 != found
        {
            self.built
                .warnings
                .add(WarningKind::WrongCount, primitive.line(), || {
                    format!(
                        "<{}> says count=\"{stated}\" but holds {found}; the data is read",
                        primitive.name()
                    )
                });
        }

        let inputs = self.inputs(primitive, vertex);
        let corners = CornerIndices {
            indices: &indices,
            width,
        };
        self.add_corners(corners, &inputs)
    }

    /// Finds the arrays of a primitive whose VERTEX input is `vertex`.
    fn inputs(&mut self, primitive: Element<'a>, vertex: Element<'a>) -> CornerInputs<'a> {
        let positions = CornerInput {
            accessor: self.positions,
            offset: vertex.count("offset").unwrap_or(0),
        };

        let mut resolve = |own: Option<Element<'a>>, semantic: &str, usual_width: usize| {
            let (input, offset) = match own {
                Some(input) => (input, input.count("offset").unwrap_or(0)),
                // An input of <vertices> goes with the position's index.
                None => (self.vertices?.input(semantic)?, positions.offset),
            };
            let warnings = &mut self.built.warnings;
            let accessor = self.survey.array(input, usual_width, warnings)?;
            (accessor.len > 0).then_some(CornerInput { accessor, offset })
        };

        let mut texcoords: Vec<_> = texcoord_inputs(primitive)
            .map(|input| resolve(Some(input), "TEXCOORD", 2))
            .collect();
        if texcoords.is_empty() {
            texcoords.extend(resolve(None, "TEXCOORD", 2).map(Some));
        }

        // Tangents take more memory than positions, and only a bump map needs them.
        let tangent_frames = match (
            primitive.input("TEXTANGENT"),
            primitive.input("TEXBINORMAL"),
        ) {
            (Some(tangents), Some(bitangents)) if self.library.has_bump_maps => {
                let both = resolve(Some(tangents), "TEXTANGENT", 3).zip(resolve(
                    Some(bitangents),
                    "TEXBINORMAL",
                    3,
                ));
                both.map(Into::into)
            }
            _ => None,
        };

        CornerInputs {
            positions,
            normals: resolve(primitive.input("NORMAL"), "NORMAL", 3),
            texcoords,
            tangent_frames,
            colors: resolve(primitive.input("COLOR"), "COLOR", 3),
        }
    }

    /// Records the primitive's faces, and returns the indices of their corners.
    fn add_faces(&mut self, primitive: Element<'a>, width: usize, slot: u32) -> Cow<'a, [u32]> {
        let first_corner = self.draft.geometry.positions.len();
        let mut sizes = primitive.child("vcount").map(Element::indices);
        let mut all: Cow<'a, [u32]> = Cow::Borrowed(&[]);

        let children = primitive
            .children()
            .filter(|child| matches!(child.name(), "p" | "ph"));
        for child in children {
            // A <ph> holds the <p> of a polygon's outline, and an <h> for each hole.
            let element = child.child("p").unwrap_or(child);
            let corners = element.indices().len() / width;
            let holes = if primitive.name() == "polygons" && corners >= 3 {
                holes_of(child, width)
            } else {
                Vec::new()
            };
            let hole_corners: usize = holes.iter().map(|hole| hole.len() / width).sum();

            let mut list = FaceList {
                element,
                width,
                slot,
                corners: corners + hole_corners,
                used_corners: 0,
            };
            self.divide_list(&mut list, primitive.name(), sizes.as_mut());

            let before = all.len();
            let (used, left) = element
                .indices()
                .split_at((list.used_corners - hole_corners) * width);
            append(&mut all, used);
            for hole in holes {
                self.draft.holes.push(first_corner + all.len() / width);
                append(&mut all, hole);
            }
            debug_assert_eq!(all.len() - before, list.used_corners * width);

            if !left.is_empty() {
                self.built
                    .warnings
                    .add(WarningKind::SurplusIndices, element.line(), || {
                        let left = left.len();
                        format!(
                            "the last {left} indices of a <p> are skipped: they make no whole face"
                        )
                    });
            }
        }
        all
    }

    /// Adds the faces of one list in a primitive of some kind. `sizes` is what is left of the primitive's `<vcount>`.
    fn divide_list(&mut self, list: &mut FaceList, kind: &str, sizes: Option<&mut &[u32]>) {
        let corners = list.corners;
        match (kind, sizes) {
            ("polylist", Some(sizes)) => self.add_sized_polygons(list, sizes),
            ("triangles" | "polylist", _) => self.add_run(list, Primitive::Polygon, 3, corners / 3),
            ("lines", _) => self.add_run(list, Primitive::Polyline, 2, corners / 2),
            _ if corners == 0 => {}
            ("polygons", _) => self.add_whole_list(list, Primitive::Polygon),
            ("tristrips", _) => self.add_whole_list(list, Primitive::Strip),
            ("trifans", _) => self.add_whole_list(list, Primitive::Fan),
            _ => self.add_whole_list(list, Primitive::Polyline),
        }
    }

    /// Takes sizes for as long as the list has the corners for them. Neighbours of equal size make one run.
    fn add_sized_polygons(&mut self, list: &mut FaceList, sizes: &mut &[u32]) {
        while let Some(&next) = sizes.first() {
            let size = next as usize;
            let corners_left = list.corners - list.used_corners;
            if size > corners_left {
                break;
            }

            let most_faces = corners_left.checked_div(size).unwrap_or(usize::MAX);
            let equal_sizes = sizes.iter().take_while(|&&other| other == next);
            let faces = equal_sizes.take(most_faces).count();
            self.add_run(list, Primitive::Polygon, size, faces);
            *sizes = &sizes[faces..];
        }
    }

    /// Takes the next `faces` faces of `size` corners from a list.
    fn add_run(&mut self, list: &mut FaceList, primitive: Primitive, size: usize, faces: usize) {
        let words_each = (size * list.width) as u32;
        let trail = Trail {
            first: Spot::Words {
                line: list.element.line(),
                byte: list.element.byte(),
                skip: (list.used_corners * list.width) as u32,
                count: words_each,
            },
            step: words_each,
            face: self.faces,
        };

        self.draft.push_run(FaceRun {
            primitive,
            corners_each: size as u32,
            faces: faces as u32,
            slot: list.slot,
            trail,
        });
        self.faces += faces as u32;
        list.used_corners += size * faces;
    }

    /// Takes a whole list as one polygon, strip, fan or line.
    fn add_whole_list(&mut self, list: &mut FaceList, primitive: Primitive) {
        self.draft.push_run(FaceRun {
            primitive,
            corners_each: list.corners as u32,
            faces: 1,
            slot: list.slot,
            trail: Trail::on_line(list.element.line(), self.faces),
        });
        self.faces += 1;
        list.used_corners = list.corners;
    }

    /// Adds a vertex for each corner. An attribute that earlier primitives lack is padded up to this one.
    fn add_corners(&mut self, corners: CornerIndices, inputs: &CornerInputs) -> Result<()> {
        let count = corners.indices.len() / corners.width;
        self.budget.charge(count, inputs.vertex_bytes())?;

        let first_vertex = self.draft.geometry.positions.len();
        self.add_positions(corners, &inputs.positions);

        let geometry = &mut self.draft.geometry;
        if let Some(input) = &inputs.colors {
            let scale = color_scale(&input.accessor);
            geometry.colors.resize(first_vertex, NO_COLOR);
            corners.gather(&mut geometry.colors, input, |index| {
                input.accessor.get(index).map_or(NO_COLOR, |color| {
                    let [r, g, b] = color.map(|value| byte_from_unit(value as f32 * scale));
                    [r, g, b, u8::MAX]
                })
            });
        }

        let mut has_fault = false;
        for (set, input) in inputs.texcoords.iter().enumerate() {
            let Some(input) = input else { continue };
            let texcoords = geometry.texcoord_set_mut(set);

            self.budget
                .charge(first_vertex - texcoords.len(), size_of::<[f32; 2]>())?;
            texcoords.resize(first_vertex, [0.0; 2]);
            has_fault |=
                corners.gather_or(texcoords, input, [0.0; 2], |index| input.texcoord(index));
        }
        if let Some(input) = &inputs.normals {
            let normal = |index| input.normal(index);
            geometry.normals.resize(first_vertex, normals::NONE);
            has_fault |= corners.gather_or(&mut geometry.normals, input, normals::NONE, normal);
        }

        if let Some(frames) = &inputs.tangent_frames {
            let normals = geometry.normals.get(first_vertex..).unwrap_or_default();
            geometry.tangents.resize(first_vertex, [0.0; 4]);
            geometry.tangents.extend(
                corners
                    .iter()
                    .zip(normals)
                    .map(|(corner, &normal)| tangent(frames, corner, normal)),
            );
        }

        if has_fault {
            self.warn_of_bad_attributes(corners, inputs, first_vertex);
        }
        Ok(())
    }

    fn add_positions(&mut self, corners: CornerIndices, input: &CornerInput) {
        let origin = self.draft.origin;
        let geometry = &mut self.draft.geometry;
        corners.gather(&mut geometry.positions, input, |index| {
            let point = input.accessor.get(index);
            point.map_or(UNUSABLE, |point| narrow(DVec3::from(point) - origin))
        });

        if self.request.is_deformed {
            corners.gather(&mut geometry.points, input, |index| {
                let is_in_range = (index as usize) < input.accessor.len;
                if is_in_range { index } else { 0 }
            });
        }

        let CornerIndices { indices, width } = corners;
        let position_of = |corner: usize| indices[corner * width + input.offset];
        self.usage.mark_each(indices.len() / width, position_of);
    }

    /// Goes through a primitive's corners again, in order, to find those whose texcoord or normal cannot be used.
    fn warn_of_bad_attributes(
        &mut self,
        corners: CornerIndices,
        inputs: &CornerInputs,
        first_vertex: usize,
    ) {
        let mut first_bad_texcoord = None;
        for (corner, vertex) in corners.iter().zip(first_vertex..) {
            let bad_index = |input: &CornerInput| {
                input
                    .index_of(corner)
                    .filter(|&index| input.texcoord(index).is_none())
            };
            if let Some(index) = inputs.texcoords.iter().flatten().find_map(bad_index) {
                let at = *first_bad_texcoord.get_or_insert_with(|| self.draft.first_use(vertex));
                self.built.warnings.add(WarningKind::BadTexcoord, at, || {
                    format!(
                        "face drawn without a texcoord: number {index} is not finite, or not there"
                    )
                });
            }

            if let Some(input) = &inputs.normals
                && let Some(index) = input.index_of(corner)
                && input.normal(index).is_none()
            {
                self.note_bad_normal(&input.accessor, index, vertex);
            }
        }
    }

    fn note_bad_normal(&mut self, normals: &ArrayAccessor, index: u32, vertex: usize) {
        let array_line = normals.array.map_or(0, Element::line);
        if !self.bad_normals.insert((array_line, index)) {
            return;
        }

        let at = *self
            .first_bad_normal
            .get_or_insert_with(|| self.draft.first_use(vertex));
        self.built.warnings.add(WarningKind::BadNormal, at, || {
            format!("face lit by its own plane: normal {index} has no length, is not finite, or is not there")
        });

        // The health report counts only the normals that the file holds.
        if index as usize >= normals.len {
            return;
        }
        let mut flaw = Flaw {
            count: 1,
            ..Flaw::default()
        };
        if self.built.bad_normals.first.is_none() {
            flaw.first = Some(Place {
                file: self.library.document(self.request.mesh).file,
                spot: self.draft.first_use(vertex),
            });
        }
        let point = widen(self.draft.geometry.positions[vertex]) + self.draft.origin;
        if point.is_finite() {
            flaw.samples.push((None, point));
        }
        self.built.bad_normals.add(flaw);
    }

    fn note_unused_positions(&mut self) {
        let positions = &self.positions;
        let Some(array) = positions.array else {
            return;
        };
        // Another mesh may use the rest of an array that it shares.
        if !self.request.mesh.contains(array) {
            return;
        }

        let count = self.usage.unused_count();
        if count == 0 {
            return;
        }

        let unused = self.usage.unused();
        let place_of = |index: u32| Place {
            file: self.library.document(array).file,
            spot: Spot::Words {
                line: array.line(),
                byte: array.byte(),
                skip: positions.first_word(index),
                count: 3,
            },
        };

        self.built.unused_positions = Flaw {
            count: count as u64,
            first: unused.clone().next().map(place_of),
            samples: finite_points(positions, unused)
                .map(|point| (None, point))
                .take(Flaw::MOST_SAMPLES)
                .collect(),
        };
    }

    fn finish(self, is_indexed: bool) -> Result<BuiltGeometry<'a>> {
        let Self {
            mut draft,
            mut built,
            ..
        } = self;
        let why_unusable = |_| {
            format!(
                "one of its positions is not finite, or not among the {} that there are",
                thousands(self.positions.len as u64)
            )
        };

        let geometry = &mut draft.geometry;
        let further_values = geometry.further_texcoords.len() * geometry.positions.len();
        self.budget.charge(further_values, size_of::<[f32; 2]>())?;
        build::pad_attributes(geometry);

        built.shape = draft.finish(is_indexed, self.budget, &mut built.warnings, &why_unusable)?;
        if let Some(shape) = &mut built.shape {
            shape.source.file = self.library.document(self.request.mesh).file;
        }
        Ok(built)
    }
}

/// A corner's tangent, with the side on which its bitangent lies.
fn tangent(frames: &[CornerInput; 2], corner: &[u32], normal: [f32; 3]) -> [f32; 4] {
    let [Some(tangent), Some(bitangent)] = frames.map(|input| input.normal(corner[input.offset]))
    else {
        return [0.0; 4];
    };

    let side = widen(normal).cross(widen(tangent)).dot(widen(bitangent));
    let [x, y, z] = tangent;
    [x, y, z, side.signum() as f32]
}

/// The positions at some indices, without those that are missing or not finite.
fn finite_points(
    positions: &ArrayAccessor,
    indices: impl Iterator<Item = u32>,
) -> impl Iterator<Item = DVec3> {
    indices
        .filter_map(|index| positions.get(index))
        .map(DVec3::from)
        .filter(|point| point.is_finite())
}

/// The indices of each hole of a `<ph>` that has at least three corners, cut to whole corners.
fn holes_of(polygon: Element<'_>, width: usize) -> Vec<&[u32]> {
    polygon
        .children_named("h")
        .map(Element::indices)
        .map(|hole| &hole[..hole.len() / width * width])
        .filter(|hole| hole.len() >= 3 * width)
        .collect()
}

/// Borrows the first list, so that a primitive with a single `<p>` is never copied.
fn append<'a>(all: &mut Cow<'a, [u32]>, indices: &'a [u32]) {
    if all.is_empty() {
        *all = Cow::Borrowed(indices);
    } else {
        all.to_mut().extend(indices);
    }
}

/// The factor that brings colours into the range from 0 to 1.
fn color_scale(colors: &ArrayAccessor) -> f32 {
    let sample = colors.data.iter().take(SAMPLED_COLOR_VALUES);
    unit_color_scale(sample.copied().fold(0.0, f64::max) as f32)
}
