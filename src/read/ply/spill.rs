//! Reads a PLY into temporary files, through a window that slides over it.

use std::io::Read;

use super::body::{Body, BodyEncoding};
use super::element::ElementReader;
use super::header::{self, PlyElement};
use super::mesh::PlyMesh;
use super::sink::ElementKind;
use super::{texture_materials, wrong_count_message};
use crate::build::{FaceRun, Primitive, strip_triangles};
use crate::diagnostic::{Result, WarningKind};
use crate::limits;
use crate::read::Load;
use crate::read::files::Input;
use crate::read::spill::{Filled, SpilledRun, Store};
use crate::text::encoding::Stream;

struct Window<'a> {
    source: Stream<'a>,
    encoding: BodyEncoding,
    /// From the start of the next record on.
    bytes: Vec<u8>,
    line: u32,
    is_at_end: bool,
}

impl Window<'_> {
    /// Reads at least `step` more bytes, unless the file ends. Doubling keeps a very long record linear.
    fn widen(&mut self, step: usize) -> Result<()> {
        limits::LINE_BYTES.check(self.bytes.len())?;

        let wanted = step.max(self.bytes.len());
        let count = self
            .source
            .by_ref()
            .take(wanted as u64)
            .read_to_end(&mut self.bytes)?;
        self.is_at_end = count < wanted;
        Ok(())
    }

    /// The bytes that records can be read from: in a text, whole lines.
    fn usable(&self) -> &[u8] {
        if self.is_at_end || self.encoding != BodyEncoding::Text {
            return &self.bytes;
        }
        let end = crate::text::chunks::after_line(&self.bytes).unwrap_or(0);
        &self.bytes[..end]
    }
}

struct Spiller<'a> {
    window: Window<'a>,
    store: Store,
    texture_count: usize,
    /// How many of the store's texcoords belong to the vertices of the same number.
    vertex_texcoords: usize,
}

pub(in crate::read) fn spill(load: &mut Load, input: Input, store: Store) -> Result<Filled> {
    const MOST_HEADER_BYTES: u64 = 1 << 20;

    let mut source: Stream = if input.head.starts_with(b"ply") {
        Box::new(input.bytes())
    } else {
        input.text()
    };
    let mut start = Vec::new();
    source
        .by_ref()
        .take(MOST_HEADER_BYTES)
        .read_to_end(&mut start)?;
    let (header, body) = header::parse(&start)?;

    let window = Window {
        source,
        encoding: body.encoding(),
        bytes: start[start.len() - body.bytes_left()..].to_vec(),
        line: body.line(),
        is_at_end: false,
    };
    let mut spiller = Spiller {
        window,
        store,
        texture_count: header.textures.len(),
        vertex_texcoords: 0,
    };

    for element in header
        .elements
        .iter()
        .filter(|element| !element.properties.is_empty())
    {
        let records = spiller.read_element(element, load)?;
        if records < element.count {
            load.warnings.add(WarningKind::WrongCount, 0, || {
                wrong_count_message(element, records)
            });
            break;
        }
    }

    let census = spiller.store.take_census(load)?;
    let mut slots = Vec::from_iter(census.materials.iter().copied());
    slots.sort_unstable();
    let materials = texture_materials(&header.textures, slots.into_iter(), load)?;
    Ok(Filled {
        store: spiller.store,
        census,
        materials,
    })
}

impl Spiller<'_> {
    /// Returns how many records there were.
    fn read_element(&mut self, element: &PlyElement, load: &mut Load) -> Result<usize> {
        let has_vertices = self.store.position_count() > 0;
        let mut reader = ElementReader::new(element, has_vertices, self.texture_count)?;
        let mut records = 0;

        loop {
            let usable = self.window.usable();
            let mut body = Body::new(usable, self.window.encoding, self.window.line);
            let mut mesh = PlyMesh::default();

            while records < element.count {
                let before = body.clone();
                let line = body.start_record();
                let is_whole = reader.read(&mut body);
                if !is_whole && (body.encoding() != BodyEncoding::Text || body.is_at_end()) {
                    body = before;
                    break;
                }

                if !is_whole {
                    load.warnings.add(WarningKind::BadLine, line, || {
                        element.short_record_message()
                    });
                }
                if is_whole || reader.sink.kind == ElementKind::Vertex {
                    reader.add_to(&mut mesh, records, line);
                }
                records += 1;
            }

            let taken = usable.len() - body.bytes_left();
            self.window.line = body.line();
            self.window.bytes.drain(..taken);
            self.store_vertices(&mesh)?;
            self.store_faces(&mesh, load)?;

            if records == element.count || self.window.is_at_end {
                return Ok(records);
            }
            self.window.widen(load.chunk_bytes())?;
        }
    }

    fn store_vertices(&mut self, mesh: &PlyMesh) -> Result<()> {
        let geometry = &mesh.draft.geometry;
        self.vertex_texcoords += geometry.texcoords.len();

        self.store.add_positions(mesh.points.iter().copied())?;
        self.store.add_texcoords(&geometry.texcoords)?;
        self.store.add_colors(geometry.colors.iter().copied())
    }

    fn store_faces(&mut self, mesh: &PlyMesh, load: &mut Load) -> Result<()> {
        let texcoords_before = self.store.texcoord_count();
        self.store.add_texcoords(&mesh.corner_texcoords)?;

        // The store counts from 1, and 0 names nothing.
        let vertex_texcoords = self.vertex_texcoords;
        let indices_of = |corner: u32| {
            let corner = corner as usize;
            let position = mesh.corners[corner].wrapping_add(1);
            let texcoord = if corner < mesh.corner_texcoords.len() {
                (texcoords_before + corner + 1) as u32
            } else if position as usize <= vertex_texcoords {
                position
            } else {
                0
            };
            [position, texcoord]
        };

        let mut end = 0;
        for run in &mesh.draft.runs {
            let corners: Vec<u32> = (end..end + run.corner_count() as u32).collect();
            end += corners.len() as u32;

            let Some((spilled, corners)) = as_polygons(run, corners) else {
                Store::leave_out(&mut load.warnings, run.trail.first.line(), run.faces);
                continue;
            };
            let corners: Vec<[u32; 2]> = corners.into_iter().map(indices_of).collect();
            self.store.add_faces(spilled, &corners)?;
        }
        Ok(())
    }
}

/// A run and its corners, with strips turned into triangles. `None` for edges.
fn as_polygons(run: &FaceRun, corners: Vec<u32>) -> Option<(SpilledRun, Vec<u32>)> {
    let polygons = SpilledRun {
        faces: run.faces,
        corners_each: run.corners_each,
        material: run.slot,
        line: run.trail.first.line(),
        line_step: run.trail.step,
    };

    match run.primitive {
        Primitive::Polygon => Some((polygons, corners)),
        Primitive::Strip => {
            let strips = corners.chunks(run.corners_each as usize);
            let corners: Vec<u32> = strips.flat_map(strip_triangles).collect();
            let triangles = SpilledRun {
                faces: corners.len() as u32 / 3,
                corners_each: 3,
                line_step: 0,
                ..polygons
            };
            Some((triangles, corners))
        }
        _ => None,
    }
}
