//! PLY: meshes and point clouds, with normals, colours, and texcoords by vertex or by corner.

mod header;

use glam::DVec3;

use super::Load;
use super::files::Input;
use crate::build::{self, Draft, FaceRun, Primitive, is_finite, normals, weld};
use crate::diagnostic::{Result, thousands};
use crate::math::{Bounds, byte_from_unit, narrow, widen};
use crate::scene::geometry::NO_COLOR;
use crate::scene::material::{Map, MapKind};
use crate::scene::source_map::Trail;
use crate::scene::{FileId, Flaw, Material, MaterialId, Place, SourceCounts, Spot};
use header::{Body, Element, Scalar};

/// Where each meaning of a scalar property is kept while its record is read.
mod field {
    pub const POSITION: usize = 0;
    pub const NORMAL: usize = 3;
    pub const TEXCOORD: usize = 6;
    pub const COLOR: usize = 8;
    pub const EDGE: usize = 11;
    pub const TEXTURE: usize = 13;
    pub const UNUSED: usize = 14;
    /// Of lists.
    pub const INDICES: usize = 15;
    pub const CORNER_TEXCOORDS: usize = 16;
}

fn field_of(property: &header::Property) -> usize {
    let name = property
        .name
        .strip_prefix("diffuse_")
        .unwrap_or(&property.name);
    const NAMES: [&[&str]; 14] = [
        &["x"],
        &["y"],
        &["z"],
        &["nx"],
        &["ny"],
        &["nz"],
        &["s", "u", "texture_u", "texture_s"],
        &["t", "v", "texture_v", "texture_t"],
        &["red", "r"],
        &["green", "g"],
        &["blue", "b"],
        &["vertex1"],
        &["vertex2"],
        &["texnumber"],
    ];
    match (name, property.length) {
        ("vertex_indices" | "vertex_index", Some(_)) => field::INDICES,
        ("texcoord", Some(_)) => field::CORNER_TEXCOORDS,
        (_, None) => NAMES
            .iter()
            .position(|names| names.contains(&name))
            .unwrap_or(field::UNUSED),
        _ => field::UNUSED,
    }
}

/// One vertex, face or edge.
#[derive(Default)]
struct Record {
    values: [f64; field::UNUSED + 1],
    indices: Vec<u32>,
    texcoords: Vec<f32>,
}

#[derive(Default)]
struct Mesh {
    points: Vec<DVec3>,
    /// Holds all but the positions, until the origin is known.
    draft: Draft,
    corners: Vec<u32>,
    /// By corner, where faces have their own.
    corner_texcoords: Vec<[f32; 2]>,
    corner_colors: Vec<[u8; 4]>,
    first_vertex: Option<Trail>,
    faces: u64,
}

pub(super) fn read(load: &mut Load, input: Input) -> Result<()> {
    let bytes = if input.head.starts_with(b"ply") {
        input.read_all(load.budget)?
    } else {
        input.read_text(load.budget)?
    };
    let file = load.add_source_file(&load.model.clone(), None);
    let (header, mut body) = header::parse(&bytes)?;
    let mut mesh = Mesh::default();
    for (element, number) in header.elements.iter().zip(1..) {
        let (read, line) = mesh.read_element(
            element,
            &mut body,
            header.textures.len(),
            number == header.elements.len(),
            load,
        )?;
        if read != element.count {
            let [found, stated] = [read, element.count].map(|count| thousands(count as u64));
            load.warnings.add(line, || match read < element.count {
                true => {
                    format!("truncated PLY: the file ends after {found} of {stated} records of \"{}\"", element.name)
                }
                false => format!(
                    "the header says {stated} records of \"{}\", but there are {found}; all are read",
                    element.name
                ),
            });
            break;
        }
    }
    drop(bytes);
    let count = mesh.points.len();
    let draft = mesh.into_draft(load, file)?;
    let why_unusable = |_| {
        format!(
            "one of its vertices is not finite, or not among the {} that there are",
            thousands(count as u64)
        )
    };
    let Some(shape) = draft.finish(
        load.scene.is_indexed,
        load.budget,
        &mut load.warnings,
        &why_unusable,
    )?
    else {
        return Ok(());
    };
    let (mut materials, model) = (vec![None; header.textures.len()], load.model.clone());
    for slot in shape.parts.iter().map(|part| part.slot as usize) {
        if let (Some((name, line)), Some(None)) = (header.textures.get(slot), materials.get(slot)) {
            let image = load.image(name, &model, *line)?;
            let mut material = Material {
                name: load.scene.images[image].written.clone(),
                ..Material::PLAIN
            };
            material.maps[MapKind::Diffuse as usize] = Some(Map::new(image));
            materials[slot] = Some(MaterialId::push(&mut load.scene.materials, material));
        }
    }
    load.scene.place(shape, materials);
    Ok(())
}

impl Record {
    #[inline]
    fn read(
        &mut self,
        body: &mut Body,
        properties: &[(usize, Scalar, Option<Scalar>)],
    ) -> Option<()> {
        for &(field, scalar, length) in properties {
            let Some(length) = length else {
                self.values[field] = body.value(scalar)?;
                continue;
            };
            match field {
                field::INDICES => self.indices.clear(),
                field::CORNER_TEXCOORDS => self.texcoords.clear(),
                _ => {}
            }
            for _ in 0..body.value(length)? as u32 {
                let value = body.value(scalar)?;
                match field {
                    field::INDICES => self.indices.push(index(value)),
                    field::CORNER_TEXCOORDS => self.texcoords.push(value as f32),
                    _ => {}
                }
            }
        }
        body.end_record();
        Some(())
    }

    fn vector(&self, field: usize) -> DVec3 {
        DVec3::from_slice(&self.values[field..])
    }
}

fn index(value: f64) -> u32 {
    if value >= 0.0 { value as u32 } else { u32::MAX }
}

fn finite_or_zero(texcoord: [f32; 2]) -> [f32; 2] {
    if is_finite(&texcoord) {
        texcoord
    } else {
        [0.0; 2]
    }
}

impl Mesh {
    /// Returns how many records were there, and the line reached. The last element has all that is left.
    fn read_element(
        &mut self,
        element: &Element,
        body: &mut Body,
        textures: usize,
        is_last: bool,
        load: &mut Load,
    ) -> Result<(usize, u32)> {
        let mut properties: Vec<_> = element
            .properties
            .iter()
            .map(|property| (field_of(property), property.scalar, property.length))
            .collect();
        if properties
            .iter()
            .all(|property| property.0 != field::INDICES)
        {
            let lists = properties
                .iter_mut()
                .filter(|property| property.0 == field::UNUSED && property.2.is_some());
            lists.take(1).for_each(|list| list.0 = field::INDICES);
        }
        let scalar_of = |field: usize| {
            properties
                .iter()
                .find(|property| property.0 == field)
                .map(|property| property.1)
        };
        let [has_normals, has_texcoords, has_corner_texcoords] =
            [field::NORMAL, field::TEXCOORD, field::CORNER_TEXCOORDS]
                .map(|field| scalar_of(field).is_some());
        let color_scalar = scalar_of(field::COLOR);
        let mut full = match color_scalar {
            Some(Scalar::F32 | Scalar::F64) => 1.0,
            Some(Scalar::U16) => 65535.0,
            _ => 255.0,
        };
        let color = |record: &Record, full: f64| {
            let color = record.vector(field::COLOR);
            let [red, green, blue] = narrow(color / full).map(byte_from_unit);
            [red, green, blue, 255]
        };
        let (is_vertex, is_edge, is_strips) = (
            element.name == "vertex" && self.points.is_empty(),
            element.name == "edge",
            element.name == "tristrips",
        );
        let is_face = element.name == "face" && scalar_of(field::INDICES).is_some();
        if properties.is_empty() {
            return Ok((element.count, 0));
        }
        // The count is a claim; the bytes that are left are a fact.
        let (likely, bytes_each) = (
            element.count.min(body.bytes_left() / properties.len()),
            if is_vertex { 64 } else { 32 },
        );
        load.budget.charge(likely, bytes_each)?;
        // What a short line leaves as z, so that its vertex cannot be used.
        let unread_depth = scalar_of(field::POSITION + 2).map_or(0.0, |_| f64::NAN);
        let (mut record, mut number) = (Record::default(), 0);
        if is_face
            && matches!(
                properties[..],
                [(_, Scalar::I32 | Scalar::U32, Some(Scalar::U8))]
            )
        {
            number = body.plain_triangles(likely, &mut self.corners);
            self.faces += number as u64;
            let (primitive, trail) = (Primitive::Polygon, Trail::binary(0));
            self.draft.push_run(FaceRun {
                primitive,
                corners_each: 3,
                faces: number as u32,
                slot: 0,
                trail,
            });
        }
        while number < element.count || is_last && element.count > 0 && !body.is_at_end() {
            let line = body.start_record();
            if number >= likely {
                load.budget.charge(1, bytes_each)?;
            }
            record.values[field::POSITION + 2] = unread_depth;
            if record.read(body, &properties).is_none() {
                if line == 0 || body.is_at_end() {
                    return Ok((number, line));
                }
                load.warnings.add(line, || {
                    format!("this record of \"{}\" has too few values", element.name)
                });
                if !is_vertex {
                    number += 1;
                    continue;
                }
            }
            // Floats run to 255 in a file where any is above 1, which those before it turn out to do as well.
            if full == 1.0 && record.vector(field::COLOR).max_element() > 1.001 {
                full = 255.0;
                let earlier = if is_vertex {
                    &mut self.draft.geometry.colors
                } else {
                    &mut self.corner_colors
                };
                earlier
                    .iter_mut()
                    .flat_map(|color| &mut color[..3])
                    .for_each(|byte| *byte /= 128);
            }
            let trail = if line == 0 {
                Trail::binary(number as u32)
            } else {
                Trail {
                    first: Spot::Line(line),
                    step: 1,
                    face: number as u32,
                }
            };
            if is_vertex {
                let geometry = &mut self.draft.geometry;
                self.first_vertex.get_or_insert(trail);
                self.points.push(record.vector(field::POSITION));
                geometry.normals.extend(
                    has_normals.then(|| normals::checked(narrow(record.vector(field::NORMAL)))),
                );
                geometry.texcoords.extend(has_texcoords.then(|| {
                    finite_or_zero([0, 1].map(|n| record.values[field::TEXCOORD + n] as f32))
                }));
                geometry
                    .colors
                    .extend(color_scalar.map(|_| color(&record, full)));
            } else if is_face {
                if has_corner_texcoords {
                    self.corner_texcoords.resize(self.corners.len(), [0.0; 2]);
                    self.corner_texcoords.extend(
                        record
                            .texcoords
                            .as_chunks::<2>()
                            .0
                            .iter()
                            .copied()
                            .map(finite_or_zero)
                            .take(record.indices.len()),
                    );
                }
                if color_scalar.is_some() {
                    self.corner_colors.resize(self.corners.len(), NO_COLOR);
                    self.corner_colors.resize(
                        self.corners.len() + record.indices.len(),
                        color(&record, full),
                    );
                }
                self.add(
                    Primitive::Polygon,
                    &record.indices,
                    (record.values[field::TEXTURE] as u32).min(textures as u32),
                    trail,
                );
            } else if is_strips {
                record
                    .indices
                    .split(|&index| index == u32::MAX)
                    .filter(|strip| !strip.is_empty())
                    .for_each(|strip| self.add(Primitive::Strip, strip, 0, trail));
            } else if is_edge {
                self.add(
                    Primitive::Polyline,
                    &[0, 1].map(|n| index(record.values[field::EDGE + n])),
                    textures as u32,
                    trail,
                );
            }
            number += 1;
        }
        load.job.check()?;
        Ok((number, 0))
    }

    #[inline]
    fn add(&mut self, primitive: Primitive, corners: &[u32], slot: u32, trail: Trail) {
        self.corners.extend(corners);
        self.faces += u64::from(primitive != Primitive::Polyline);
        self.draft.push_run(FaceRun {
            primitive,
            corners_each: corners.len() as u32,
            faces: 1,
            slot,
            trail,
        });
    }

    fn into_draft(self, load: &mut Load, file: FileId) -> Result<Draft> {
        let Self {
            points,
            mut draft,
            mut corners,
            mut corner_texcoords,
            mut corner_colors,
            first_vertex,
            faces,
        } = self;
        crate::limits::ELEMENTS.check(points.len().max(corners.len()))?;
        let (count, first_vertex) = (
            points.len() as u32,
            first_vertex.unwrap_or(Trail::binary(0)),
        );
        let texcoords = (draft.geometry.texcoords.len() + corner_texcoords.len()) as u64;
        load.scene.source = SourceCounts {
            positions: count.into(),
            texcoords,
            normals: draft.geometry.normals.len() as u64,
            faces,
        };
        if draft.runs.is_empty() {
            corners = (0..count).collect();
            draft.push_run(FaceRun {
                primitive: Primitive::Points,
                corners_each: 1,
                faces: count,
                slot: 0,
                trail: first_vertex,
            });
        }
        let origin = build::origin_for(&Bounds::around(
            points.iter().copied().filter(|point| point.is_finite()),
        ));
        (draft.name, draft.origin) = (load.model_name(), origin);
        let geometry = &mut draft.geometry;
        geometry.positions =
            crate::job::collect(points.len(), |vertex| narrow(points[vertex] - origin));
        drop(points);
        let mut is_used = vec![false; count as usize + 1];
        for corner in &mut corners {
            *corner = count.min(*corner);
            is_used[*corner as usize] = true;
        }
        let flaw = |is_flawed: &dyn Fn(usize) -> bool| {
            let flawed = (0..count).filter(|&vertex| is_flawed(vertex as usize));
            let samples = flawed
                .clone()
                .map(|vertex| (None, widen(geometry.positions[vertex as usize]) + origin))
                .filter(|sample| sample.1.is_finite());
            let Some(first) = flawed.clone().next() else {
                return Flaw::default();
            };
            Flaw {
                count: flawed.clone().count() as u64,
                first: Some(Place {
                    file,
                    spot: first_vertex.after(first).first,
                }),
                samples: samples.take(Flaw::MOST_SAMPLES).collect(),
            }
        };
        load.scene.unused_positions = flaw(&|vertex| !is_used[vertex]);
        load.scene.bad_normals = flaw(&|vertex| {
            faces > 0 && is_used[vertex] && geometry.normals.get(vertex) == Some(&normals::NONE)
        });
        if is_used[count as usize] {
            build::add_unusable_vertex(geometry);
        }
        if corner_texcoords.is_empty() && corner_colors.is_empty() {
            geometry.indices = Some(corners);
            if load.scene.unused_positions.count > 0 {
                weld::drop_unused(geometry);
            }
            return Ok(draft);
        }
        load.budget.charge(corners.len(), 40)?;
        *geometry = geometry.gather(&corners);
        if !corner_texcoords.is_empty() {
            corner_texcoords.resize(corners.len(), [0.0; 2]);
            geometry.texcoords = corner_texcoords;
        }
        if !corner_colors.is_empty() && geometry.colors.is_empty() {
            corner_colors.resize(corners.len(), NO_COLOR);
            geometry.colors = corner_colors;
        }
        Ok(draft)
    }
}
