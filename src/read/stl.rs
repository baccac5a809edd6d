//! STL, binary and text. Its normals are not read: they repeat what the corners say, or are wrong.

use std::io::Read;

use glam::DVec3;

use super::Load;
use super::files::Input;
use super::sniff;
use crate::build::{self, Draft, FaceRun, Primitive, UNUSABLE};
use crate::diagnostic::{Result, fail, thousands};
use crate::math::{Axis, Bounds, narrow};
use crate::scene::geometry::NO_COLOR;
use crate::scene::source_map::Trail;
use crate::scene::{SourceCounts, Spot};
use crate::text::chunks::{self, Chunker, Text};
use crate::text::{self, encoding, number};

const HEADER_BYTES: usize = 84;
const RECORD_BYTES: usize = 50;

pub(super) fn read(load: &mut Load, input: Input) -> Result<()> {
    load.scene.up_axis = Axis::Z;
    load.add_source_file(&load.model.clone(), None);

    if sniff::is_binary_stl(&input) {
        read_binary(load, input)
    } else {
        read_text(load, input.text())
    }
}

fn place(load: &mut Load, mut draft: Draft) -> Result<()> {
    let (faces, positions) = (
        draft.runs.iter().map(|run| u64::from(run.faces)).sum(),
        draft.geometry.corner_count() as u64,
    );
    load.scene.source += SourceCounts {
        positions,
        texcoords: 0,
        normals: faces,
        faces,
    };
    if draft.name.is_empty() {
        draft.name = load.model_name();
    }
    if let Some(shape) = draft.finish(
        load.scene.is_indexed,
        load.budget,
        &mut load.warnings,
        &|_| "one of its corners is not three finite numbers".into(),
    )? {
        load.scene.place(shape, Vec::new());
    }
    Ok(())
}

fn read_binary(load: &mut Load, input: Input) -> Result<()> {
    let Some(&header) = input.head.first_chunk::<HEADER_BYTES>() else {
        fail!("truncated STL: the file ends inside its header")
    };
    let (stated, held) = (
        u32::from_le_bytes([header[80], header[81], header[82], header[83]]) as usize,
        (input.size as usize - HEADER_BYTES) / RECORD_BYTES,
    );
    let is_whole = (input.size as usize - HEADER_BYTES).is_multiple_of(RECORD_BYTES);
    let count = if stated == 0 || is_whole {
        held
    } else {
        stated.min(held)
    };
    if stated != held {
        let [stated, held, count] = [stated, held, count].map(|number| thousands(number as u64));
        load.warnings.add(0, || {
            format!("the header says {stated} triangles, but the file has room for {held}; {count} are read")
        });
    }
    crate::limits::ELEMENTS.check(3 * count)?;
    load.budget.charge(count, 3 * 16)?;
    let (mut draft, mut indices, mut source) = (
        Draft::default(),
        Vec::with_capacity(3 * count),
        input.bytes(),
    );
    let (geometry, is_magics) = (
        &mut draft.geometry,
        memchr::memmem::find(&header, b"COLOR=").is_some(),
    );
    source.read_exact(&mut [0; HEADER_BYTES])?;
    let after_record =
        |bytes: &[u8]| Some(bytes.len() / RECORD_BYTES * RECORD_BYTES).filter(|&length| length > 0);
    let chunker = Chunker::new(
        source.take((count * RECORD_BYTES) as u64),
        after_record,
        load.chunk_bytes(),
    );
    let scan = |chunk: &Text, facets: &mut Facets| {
        facets.scan(chunk.padded[..chunk.written].as_chunks().0, is_magics)
    };
    chunks::scan_in_parallel(chunker, scan, |_, facets| {
        let first = geometry.positions.len();
        indices.extend(facets.corners.iter().map(|vertex| vertex + first as u32));
        geometry.positions.extend(
            facets
                .vertices
                .iter()
                .map(|&[x, y, z, _]| [x, y, z].map(f32::from_bits)),
        );
        if facets.vertices.iter().any(|vertex| vertex[3] != 0) {
            geometry.colors.resize(first, NO_COLOR);
            geometry
                .colors
                .extend(facets.vertices.iter().map(|vertex| vertex[3].to_le_bytes()));
        }
        Ok(())
    })?;
    if indices.len() < 3 * count {
        fail!("truncated STL: the file was cut while it was read");
    }
    build::pad_attributes(geometry);
    geometry.indices = Some(indices);
    draft.push_run(FaceRun {
        primitive: Primitive::Polygon,
        corners_each: 3,
        faces: count as u32,
        slot: 0,
        trail: Trail::binary(0),
    });
    place(load, draft)
}

/// The triangles of one chunk of a binary file.
#[derive(Default)]
struct Facets {
    /// The bits of a position and a colour.
    vertices: Vec<[u32; 4]>,
    corners: Vec<u32>,
    /// Neighbouring triangles repeat their corners, so a small table folds most before the exact weld.
    recent: Vec<u32>,
}

impl Facets {
    fn scan(&mut self, records: &[[u8; RECORD_BYTES]], is_magics: bool) {
        const TABLE_BITS: u32 = 12;
        self.vertices.clear();
        self.corners.clear();
        self.recent.resize(1 << TABLE_BITS, 0);
        for record in records {
            let color = u32::from_le_bytes(facet_color(
                u16::from_le_bytes([record[48], record[49]]),
                is_magics,
            ));
            for corner in record[12..48].as_chunks::<12>().0 {
                let [x, y, z] = bytemuck::pod_read_unaligned::<[u32; 3]>(corner).map(u32::from_le);
                let hash = (x ^ y.rotate_left(11) ^ z.rotate_left(22)).wrapping_mul(0x9e37_79b1);
                let guess = &mut self.recent[(hash >> (32 - TABLE_BITS)) as usize];
                if self.vertices.get(*guess as usize) != Some(&[x, y, z, color]) {
                    *guess = self.vertices.len() as u32;
                    self.vertices.push([x, y, z, color]);
                }
                self.corners.push(*guess);
            }
        }
    }
}

/// Five bits a channel. Magics marks a colour with a clear top bit and starts with red; VisCAM does the opposite.
fn facet_color(bits: u16, is_magics: bool) -> [u8; 4] {
    let [low, middle, high] = [0, 5, 10].map(|shift| ((bits >> shift & 31) * 255 / 31) as u8);
    match (is_magics, bits >> 15) {
        (true, 0) if bits != 0 => [low, middle, high, 255],
        (false, 1) => [high, middle, low, 255],
        _ => NO_COLOR,
    }
}

#[derive(Default)]
struct Solid {
    draft: Draft,
    points: Vec<DVec3>,
    /// The first point and line of the facet that is open.
    facet: (usize, u32),
    faces: u32,
}

impl Solid {
    fn end_facet(&mut self, next_line: u32) {
        let (first, line) = std::mem::replace(&mut self.facet, (self.points.len(), next_line));
        if let corners @ 1.. = (self.points.len() - first) as u32 {
            let trail = Trail {
                first: Spot::Line(line),
                step: 0,
                face: self.faces,
            };
            self.draft.push_run(FaceRun {
                primitive: Primitive::Polygon,
                corners_each: corners,
                faces: 1,
                slot: 0,
                trail,
            });
            self.faces += 1;
        }
    }

    fn finish(mut self, load: &mut Load) -> Result<()> {
        self.end_facet(0);
        let origin = build::origin_for(&Bounds::around(
            self.points
                .iter()
                .copied()
                .filter(|point| point.is_finite()),
        ));
        (self.draft.origin, self.draft.geometry.positions) = (
            origin,
            self.points
                .iter()
                .map(|&point| narrow(point - origin))
                .collect(),
        );
        place(load, self.draft)
    }
}

fn read_text(load: &mut Load, source: impl Read) -> Result<()> {
    let (mut chunker, mut buffer) = (
        Chunker::new(source, chunks::after_line, load.chunk_bytes()),
        Vec::new(),
    );
    let (mut solid, mut line, mut is_closed) = (Solid::default(), 0_u32, false);
    while let Some(chunk) = chunker.next(&mut buffer)? {
        for mut statement in text::lines(&chunk.padded[..chunk.end]) {
            line = line.saturating_add(1);
            let (keyword, rest) = text::split_word(statement);
            if keyword.eq_ignore_ascii_case(b"solid") {
                load.budget.charge(1, 1000)?;
                std::mem::take(&mut solid).finish(load)?;
                let name =
                    &rest[..memchr::memmem::find(rest, b"facet normal").unwrap_or(rest.len())];
                (solid.draft.name, is_closed) = (
                    crate::diagnostic::shortened(&encoding::readable(text::trim(name)), 200),
                    false,
                );
                statement = &rest[name.len()..];
            }
            // Some programs write a whole facet, or the whole file, on one line.
            let mut words = text::words(statement);
            while let Some(word) = words.next() {
                if word
                    .get(..8)
                    .is_some_and(|start| start.eq_ignore_ascii_case(b"endsolid"))
                {
                    is_closed = true;
                    break;
                } else if word.eq_ignore_ascii_case(b"facet") {
                    solid.end_facet(line);
                } else if word.eq_ignore_ascii_case(b"vertex") {
                    load.budget.charge(1, 48)?;
                    let mut next = || {
                        words
                            .next()
                            .and_then(number::float)
                            .unwrap_or(UNUSABLE[0].into())
                    };
                    solid.points.push(DVec3::new(next(), next(), next()));
                }
            }
        }
    }
    if !is_closed {
        load.warnings.add(line, || {
            "the file ends before \"endsolid\": it may be truncated".into()
        });
    }
    solid.finish(load)
}
