//! Flattens a `<mesh>`: each corner of each primitive looks up its inputs, every one at its own offset.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use glam::DVec3;
use rayon::prelude::*;

use super::library::{Library, Source};
use super::tree::{Element, NO_INDEX};
use crate::build::{self, Draft, FaceRun, Primitive, UNUSABLE, is_finite, normals};
use crate::diagnostic::{Result, Warnings, thousands};
use crate::job::{self, PARALLEL_GRAIN};
use crate::limits::Budget;
use crate::math::{Bounds, byte_from_unit, narrow};
use crate::scene::geometry::NO_COLOR;
use crate::scene::source_map::Trail;
use crate::scene::{Flaw, Place, Shape, SourceCounts, Spot};

const PRIMITIVES: [&str; 7] = [
    "triangles",
    "polylist",
    "polygons",
    "tristrips",
    "trifans",
    "lines",
    "linestrips",
];

/// One way in which a geometry is needed.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Request<'a> {
    pub mesh: Element<'a>,
    /// The texcoord set for each material symbol that does not use its primitive's first.
    pub texcoord_sets: Vec<(&'a str, usize)>,
    /// Whether it is skinned or morphed, so that its vertices must remember their positions' numbers.
    pub is_deformed: bool,
}

#[derive(Default)]
pub struct BuiltGeometry<'a> {
    pub shape: Option<Shape>,
    /// The material symbol of each slot.
    pub symbols: Vec<&'a str>,
    pub counts: SourceCounts,
    pub warnings: Warnings,
    pub bad_normals: Flaw,
    pub unused_positions: Flaw,
}

pub fn primitives(mesh: Element<'_>) -> impl Iterator<Item = Element<'_>> {
    mesh.children()
        .filter(|child| PRIMITIVES.contains(&child.name()))
}

pub fn texcoord_inputs(primitive: Element<'_>) -> impl Iterator<Item = Element<'_>> + Clone {
    primitive
        .children_named("input")
        .filter(|input| input.attribute("semantic") == Some("TEXCOORD"))
}

/// The indices that make one corner: the highest offset plus one.
pub fn corner_width(primitive: Element) -> usize {
    primitive
        .children_named("input")
        .map(|input| input.count("offset").unwrap_or(0))
        .max()
        .unwrap_or(0)
        + 1
}

pub fn positions_of<'a>(
    library: &Library<'a>,
    mesh: Element<'a>,
    warnings: &mut Warnings,
) -> Option<Source<'a>> {
    Some(library.numbers(
        library.input_source(mesh.child("vertices")?, "POSITION", warnings)?,
        3,
    ))
}

/// What a mesh writes, each source once.
pub fn source_counts<'a>(library: &Library<'a>, mesh: Element<'a>) -> SourceCounts {
    let (mut counts, mut seen) = (SourceCounts::default(), HashSet::default());
    for input in mesh
        .children()
        .filter(|child| child.name() != "source")
        .flat_map(|child| child.children_named("input"))
    {
        let (count, width) = match input.attribute("semantic") {
            Some("POSITION") => (&mut counts.positions, 3),
            Some("NORMAL") => (&mut counts.normals, 3),
            Some("TEXCOORD") => (&mut counts.texcoords, 2),
            _ => continue,
        };
        let source = input
            .attribute("source")
            .and_then(|url| library.find(mesh, url, &["source"]));
        *count += source
            .filter(|source| seen.insert(*source))
            .map_or(0, |source| {
                library.numbers(source, width).written_len as u64
            });
    }
    for primitive in primitives(mesh) {
        let width = corner_width(primitive);
        let corners = primitive
            .children_named("p")
            .map(|list| list.indices().len() / width);
        counts.faces += match primitive.name() {
            "polylist" if let Some(sizes) = primitive.child("vcount") => sizes.indices().len(),
            "triangles" | "polylist" => corners.sum::<usize>() / 3,
            "polygons" => corners.count() + primitive.children_named("ph").count(),
            "tristrips" | "trifans" => corners.map(|count| count.saturating_sub(2)).sum(),
            _ => 0,
        } as u64;
    }
    counts
}

/// A source, and which of a corner's indices points into it.
#[derive(Clone, Copy)]
struct Input<'a> {
    source: Source<'a>,
    offset: usize,
}

struct Flattener<'a, 'b> {
    library: &'b Library<'a>,
    request: &'b Request<'a>,
    budget: &'b Budget,
    positions: Source<'a>,
    vertices: Option<Element<'a>>,
    draft: Draft,
    built: BuiltGeometry<'a>,
    faces: u32,
    is_used: Vec<bool>,
    /// By the line of their array, and their index.
    bad_normals: HashSet<(u32, u32)>,
    first_bad_normal: Option<Spot>,
}

pub fn build<'a>(
    library: &Library<'a>,
    request: &Request<'a>,
    is_indexed: bool,
    budget: &Budget,
) -> Result<BuiltGeometry<'a>> {
    let (mesh, mut built) = (
        request.mesh,
        BuiltGeometry {
            counts: source_counts(library, request.mesh),
            ..BuiltGeometry::default()
        },
    );
    let Some(positions) = positions_of(library, mesh, &mut built.warnings) else {
        return Ok(built);
    };
    budget.charge(positions.len + 1000, 2)?;
    let points = (0..positions.len as u32)
        .filter_map(|index| positions.get(index))
        .map(DVec3::from)
        .filter(|point| point.is_finite());
    let origin = if request.is_deformed {
        DVec3::ZERO
    } else {
        build::origin_for(&Bounds::around(points))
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
        vertices: mesh.child("vertices"),
        draft,
        built,
        faces: 0,
        is_used: vec![false; positions.len],
        bad_normals: HashSet::default(),
        first_bad_normal: None,
    };
    let mut slots = HashMap::default();
    for primitive in primitives(mesh) {
        let (symbol, symbols) = (
            primitive.attribute("material").unwrap_or_default(),
            &mut flattener.built.symbols,
        );
        let slot = *slots.entry(symbol).or_insert_with(|| {
            symbols.push(symbol);
            symbols.len() as u32 - 1
        });
        flattener
            .add_primitive(primitive, slot)
            .map_err(|error| error.at(primitive.line()))?;
    }
    flattener.note_unused_positions();
    let Flattener {
        mut draft,
        mut built,
        ..
    } = flattener;
    build::pad_attributes(&mut draft.geometry);
    let why_unusable = |_| {
        format!(
            "one of its positions is not finite, or not among the {} that there are",
            thousands(positions.len as u64)
        )
    };
    built.shape = draft.finish(is_indexed, budget, &mut built.warnings, &why_unusable)?;
    built
        .shape
        .iter_mut()
        .for_each(|shape| shape.source.file = library.document(mesh).file);
    Ok(built)
}

/// Appends a value for each corner, from the corner's index at `offset` into a source of `len` items.
fn extend<T: Copy + Send + Sync>(
    values: &mut Vec<T>,
    (indices, width): (&[u32], usize),
    (offset, len): (usize, usize),
    value: impl Fn(u32) -> T + Sync + Send,
) {
    // Where items are used several times, each is converted once; the table is also smaller than the source.
    let table = job::collect(
        if indices.len() >= 2 * len * width {
            len
        } else {
            0
        },
        |index| value(index as u32),
    );
    let of_corner = |corner: &[u32]| {
        table
            .get(corner[offset] as usize)
            .copied()
            .unwrap_or_else(|| value(corner[offset]))
    };
    if indices.len() < 4 * PARALLEL_GRAIN {
        values.extend(indices.chunks_exact(width).map(of_corner));
    } else {
        values.par_extend(
            indices
                .par_chunks_exact(width)
                .with_min_len(PARALLEL_GRAIN)
                .map(of_corner),
        );
    }
}

impl<'a> Flattener<'a, '_> {
    fn add_primitive(&mut self, primitive: Element<'a>, slot: u32) -> Result<()> {
        let Some(vertex) = primitive.input("VERTEX").or(primitive.input("POSITION")) else {
            if primitive
                .child("p")
                .is_some_and(|list| !list.indices().is_empty())
            {
                self.built.warnings.add(primitive.line(), || {
                    format!("<{}> skipped: it has no VERTEX input", primitive.name())
                });
            }
            return Ok(());
        };
        let (width, first_face) = (corner_width(primitive), self.faces);
        let indices = self.add_faces(primitive, width, slot);
        if let Some(stated) = primitive
            .count("count")
            .filter(|&stated| stated as u32 != self.faces - first_face)
        {
            let found = self.faces - first_face;
            self.built.warnings.add(primitive.line(), || {
                format!(
                    "<{}> says count=\"{stated}\" but holds {found}; the data is read",
                    primitive.name()
                )
            });
        }
        let symbol = self.built.symbols[slot as usize];
        let wanted_set = self
            .request
            .texcoord_sets
            .iter()
            .find(|(own, _)| *own == symbol)
            .map(|&(_, set)| set);
        let texcoords = texcoord_inputs(primitive)
            .find(|input| wanted_set.is_some() && input.count("set") == wanted_set)
            .or(primitive.input("TEXCOORD"));
        let offset = vertex.count("offset").unwrap_or(0);
        let mut input = |own: Option<Element<'a>>, semantic: &str, usual_width: usize| {
            // An input of <vertices> goes with the position's index.
            let (input, offset) = own
                .map(|input| (input, input.count("offset").unwrap_or(0)))
                .or_else(|| Some((self.vertices?.input(semantic)?, offset)))?;
            let source = self.library.numbers(
                self.library
                    .follow(input, "source", &["source"], &mut self.built.warnings)?,
                usual_width,
            );
            (source.len > 0).then_some(Input { source, offset })
        };
        let inputs = [
            input(primitive.input("NORMAL"), "NORMAL", 3),
            input(texcoords, "TEXCOORD", 2),
            input(primitive.input("COLOR"), "COLOR", 3),
        ];
        self.add_corners(&indices, width, offset, inputs)
    }

    /// Records the primitive's faces, and returns the indices of their corners.
    fn add_faces(&mut self, primitive: Element<'a>, width: usize, slot: u32) -> Cow<'a, [u32]> {
        let mut all: Cow<'a, [u32]> = Cow::Borrowed(&[]);
        let first_corner = self.draft.geometry.positions.len();
        let append = |all: &mut Cow<'a, [u32]>, indices: &'a [u32]| {
            if all.is_empty() {
                *all = Cow::Borrowed(indices)
            } else {
                all.to_mut().extend(indices)
            }
        };
        let whole_corners =
            |list: Element<'a>| &list.indices()[..list.indices().len() / width * width];
        let mut sizes = primitive
            .child("vcount")
            .map(|sizes| sizes.indices().iter().copied());
        for child in primitive
            .children()
            .filter(|child| matches!(child.name(), "p" | "ph"))
        {
            let list = child.child("p").unwrap_or(child);
            let (mut corners, before) = (whole_corners(list).len() / width, all.len());
            let mut used = 0;
            let mut add =
                |primitive: Primitive, size: usize, faces: usize, is_one_of_many: bool| {
                    let step = (size * width) as u32;
                    let words = Spot::Words {
                        line: list.line(),
                        byte: list.byte(),
                        skip: (used * width) as u32,
                        count: step,
                    };
                    let trail = if is_one_of_many {
                        Trail {
                            first: words,
                            step,
                            face: self.faces,
                        }
                    } else {
                        Trail::on_line(list.line(), self.faces)
                    };
                    self.draft.push_run(FaceRun {
                        primitive,
                        corners_each: size as u32,
                        faces: faces as u32,
                        slot,
                        trail,
                    });
                    self.faces += faces as u32;
                    used += size * faces;
                };
            let holes = child
                .children_named("h")
                .map(whole_corners)
                .filter(|hole| corners >= 3 && hole.len() >= 3 * width)
                .collect::<Vec<_>>();
            let hole_corners = holes.iter().map(|hole| hole.len() / width).sum::<usize>();
            match (primitive.name(), &mut sizes) {
                ("polylist", Some(sizes)) => {
                    while let Some(size) = sizes
                        .clone()
                        .next()
                        .map(|size| size as usize)
                        .filter(|&size| size <= corners)
                    {
                        let faces = sizes
                            .clone()
                            .take_while(|&next| next as usize == size)
                            .take(corners.checked_div(size).unwrap_or(usize::MAX))
                            .count();
                        add(Primitive::Polygon, size, faces, true);
                        sizes.nth(faces - 1);
                        corners -= size * faces;
                    }
                }
                ("triangles" | "polylist", _) => add(Primitive::Polygon, 3, corners / 3, true),
                ("lines", _) => add(Primitive::Polyline, 2, corners / 2, true),
                _ if corners == 0 => {}
                ("polygons", _) => add(Primitive::Polygon, corners + hole_corners, 1, false),
                ("tristrips", _) => add(Primitive::Strip, corners, 1, false),
                ("trifans", _) => add(Primitive::Fan, corners, 1, false),
                _ => add(Primitive::Polyline, corners, 1, false),
            }
            let is_polygons = primitive.name() == "polygons";
            let own = (used - if is_polygons { hole_corners } else { 0 }) * width;
            append(&mut all, &list.indices()[..own]);
            for hole in holes.into_iter().filter(|_| is_polygons) {
                self.draft.holes.push(first_corner + all.len() / width);
                append(&mut all, hole);
            }
            debug_assert_eq!(all.len() - before, used * width);
            if let left @ 1.. = list.indices().len() - own {
                self.built.warnings.add(list.line(), || {
                    format!("the last {left} indices of a <p> are skipped: they make no whole face")
                });
            }
        }
        all
    }

    fn add_corners(
        &mut self,
        indices: &[u32],
        width: usize,
        offset: usize,
        [normals, texcoords, colors]: [Option<Input<'a>>; 3],
    ) -> Result<()> {
        self.budget.charge(
            indices.len() / width,
            12 + normals.map_or(0, |_| 12) + texcoords.map_or(0, |_| 8) + colors.map_or(0, |_| 4),
        )?;
        let (geometry, positions, origin) =
            (&mut self.draft.geometry, self.positions, self.draft.origin);
        let first = geometry.positions.len();
        extend(
            &mut geometry.positions,
            (indices, width),
            (offset, positions.len),
            |index| {
                positions
                    .get(index)
                    .map_or(UNUSABLE, |point| narrow(DVec3::from(point) - origin))
            },
        );
        if self.request.is_deformed {
            extend(
                &mut geometry.points,
                (indices, width),
                (offset, positions.len),
                |index| {
                    if (index as usize) < positions.len {
                        index
                    } else {
                        0
                    }
                },
            );
        }
        for corner in indices.chunks_exact(width) {
            self.is_used
                .get_mut(corner[offset] as usize)
                .into_iter()
                .for_each(|is_used| *is_used = true);
        }
        if let Some(Input { source, offset }) = colors {
            geometry.colors.resize(first, NO_COLOR);
            let scale = if source.data.iter().take(1000).any(|&value| value > 2.0) {
                1.0 / 255.0
            } else {
                1.0
            };
            let bytes = |color: [f64; 3]| color.map(|value| byte_from_unit(value as f32 * scale));
            extend(
                &mut geometry.colors,
                (indices, width),
                (offset, source.len),
                |index| {
                    source
                        .get(index)
                        .map(bytes)
                        .map_or(NO_COLOR, |[r, g, b]| [r, g, b, 255])
                },
            );
        }
        let has_fault = std::sync::atomic::AtomicBool::new(false);
        let note_fault = || has_fault.store(true, std::sync::atomic::Ordering::Relaxed);
        let texcoord = |source: &Source, index: u32| {
            source
                .get::<2>(index)
                .map(|uv| uv.map(|x| x as f32))
                .filter(is_finite)
        };
        let normal = |source: &Source, index: u32| {
            source
                .get(index)
                .map(|normal| normals::checked(narrow(normal.into())))
                .filter(|normal| *normal != normals::NONE)
        };
        if let Some(Input { source, offset }) = texcoords {
            geometry.texcoords.resize(first, [0.0; 2]);
            extend(
                &mut geometry.texcoords,
                (indices, width),
                (offset, source.len),
                |index| {
                    texcoord(&source, index)
                        .ok_or_else(note_fault)
                        .unwrap_or_default()
                },
            );
        }
        if let Some(Input { source, offset }) = normals {
            geometry.normals.resize(first, normals::NONE);
            extend(
                &mut geometry.normals,
                (indices, width),
                (offset, source.len),
                |index| {
                    normal(&source, index)
                        .ok_or_else(note_fault)
                        .unwrap_or(normals::NONE)
                },
            );
        }
        let mut first_bad_texcoord = None;
        for (corner, vertex) in
            indices
                .chunks_exact(width)
                .zip(first..)
                .take(if has_fault.into_inner() {
                    usize::MAX
                } else {
                    0
                })
        {
            // -1 is how some exporters say that a corner has no such attribute.
            let named = |input: Option<Input<'a>>| {
                input
                    .map(|input| (input.source, corner[input.offset]))
                    .filter(|(_, index)| *index != NO_INDEX)
            };
            if let Some((_, index)) =
                named(texcoords).filter(|(source, index)| texcoord(source, *index).is_none())
            {
                let at = *first_bad_texcoord.get_or_insert_with(|| self.draft.first_use(vertex));
                self.built.warnings.add(at, || {
                    format!(
                        "face drawn without a texcoord: number {index} is not finite, or not there"
                    )
                });
            }
            if let Some((source, index)) =
                named(normals).filter(|(source, index)| normal(source, *index).is_none())
            {
                self.note_bad_normal(&source, index, vertex);
            }
        }
        Ok(())
    }

    fn note_bad_normal(&mut self, source: &Source, index: u32, vertex: usize) {
        if !self.bad_normals.insert((line_of(source), index)) {
            return;
        }
        let at = *self
            .first_bad_normal
            .get_or_insert_with(|| self.draft.first_use(vertex));
        self.built.warnings.add(at, || {
            format!("face lit by its own plane: normal {index} has no length, is not finite, or is not there")
        });
        if (index as usize) < source.len {
            let is_first = self.built.bad_normals.first.is_none();
            let first = is_first.then(|| Place {
                file: self.library.document(self.request.mesh).file,
                spot: self.draft.first_use(vertex),
            });
            let at = crate::math::widen(self.draft.geometry.positions[vertex]) + self.draft.origin;
            self.built.bad_normals.add(Flaw {
                count: 1,
                first,
                samples: at.is_finite().then_some((None, at)).into_iter().collect(),
            });
        }
    }

    fn note_unused_positions(&mut self) {
        // Another mesh may use the rest of an array that it shares.
        let Some(array) = self
            .positions
            .array
            .filter(|array| self.request.mesh.contains(*array))
        else {
            return;
        };
        let unused = self.is_used[..self.positions.written_len]
            .iter()
            .zip(0..)
            .filter(|(is_used, _)| !**is_used)
            .map(|(_, index)| index);
        let spot = |index: u32| Spot::Words {
            line: array.line(),
            byte: array.byte(),
            skip: self.positions.first_word(index),
            count: 3,
        };
        let points = unused
            .clone()
            .filter_map(|index| self.positions.get(index))
            .map(DVec3::from)
            .filter(|point| point.is_finite());
        self.built.unused_positions = Flaw {
            count: unused.clone().count() as u64,
            first: unused.clone().next().map(|index| Place {
                file: self.library.document(array).file,
                spot: spot(index),
            }),
            samples: points
                .map(|point| (None, point))
                .take(Flaw::MOST_SAMPLES)
                .collect(),
        };
    }
}

fn line_of(source: &Source) -> u32 {
    source.array.map_or(0, Element::line)
}
