//! STL, binary and text. Its normals are not read: they repeat what the corners say, or are wrong.

use std::io::Read;

use glam::DVec3;

use super::Load;
use super::files::Input;
use super::sniff;
use crate::build::{self, Draft, FaceRun, Primitive, UNUSABLE};
use crate::diagnostic::{Result, WarningKind, fail, shortened, thousands};
use crate::limits;
use crate::math::{Axis, Bounds, linear_color, narrow};
use crate::scene::geometry::NO_COLOR;
use crate::scene::source_map::Trail;
use crate::scene::{Geometry, Material, MaterialId, SourceCounts, Spot};
use crate::text::chunks::{self, Chunker, Text};
use crate::text::{self, encoding, number};

/// A binary file starts with 80 bytes of free text and the count of its triangles.
pub(super) const HEADER_BYTES: usize = 84;
pub(super) const COUNT_OFFSET: usize = 80;
/// A triangle's record holds a normal, three corners, and two bytes that may be a colour.
pub(super) const RECORD_BYTES: usize = 50;
const VECTOR_BYTES: usize = 12;
const COLOR_OFFSET: usize = 4 * VECTOR_BYTES;

// Estimates of memory, for the budget.
const BYTES_PER_BINARY_CORNER: usize = 16;
const BYTES_PER_TEXT_CORNER: usize = 48;
const BYTES_PER_SOLID: usize = 1000;

const MOST_NAME_CHARACTERS: usize = 200;

pub(super) fn read(load: &mut Load, input: Input) -> Result<()> {
    load.scene.up_axis = Axis::Z;
    load.add_source_file(&load.model.clone(), None);

    if sniff::is_binary_stl(&input) {
        read_binary(load, input)
    } else {
        read_text(load, input.text())
    }
}

fn place(load: &mut Load, mut draft: Draft, color: Option<[u8; 3]>) -> Result<()> {
    let faces = draft.runs.iter().map(|run| u64::from(run.faces)).sum();
    let positions = draft.geometry.corner_count() as u64;
    load.scene.source += SourceCounts {
        positions,
        texcoords: 0,
        normals: faces,
        faces,
    };

    if draft.name.is_empty() {
        draft.name = load.model_name();
    }

    let why_unusable = |_| "one of its corners is not three finite numbers".into();
    let shape = draft.finish(
        load.scene.is_indexed,
        load.budget,
        &mut load.warnings,
        &why_unusable,
    )?;
    if let Some(shape) = shape {
        let material =
            color.map(|color| MaterialId::push(&mut load.scene.materials, part_material(color)));
        load.scene.place(shape, vec![material]);
    }
    Ok(())
}

fn part_material(color: [u8; 3]) -> Material {
    Material {
        name: "part colour".to_owned(),
        base_color: linear_color(color.map(|byte| f32::from(byte) / 255.0)),
        ..Material::PLAIN
    }
}

/// The colour of the whole part, which Magics writes into the header.
fn part_color(header: &[u8]) -> Option<[u8; 3]> {
    const KEYWORD: &[u8] = b"COLOR=";

    let start = memchr::memmem::find(header, KEYWORD)? + KEYWORD.len();
    header[start..].first_chunk().copied()
}

fn read_binary(load: &mut Load, input: Input) -> Result<()> {
    let Some(&header) = input.head.first_chunk::<HEADER_BYTES>() else {
        fail!(Malformed, "truncated STL: the file ends inside its header")
    };
    let color = part_color(&header);
    let is_magics = color.is_some();

    let count = triangles_to_read(load, &header, input.size);
    limits::ELEMENTS.check(3 * count)?;
    load.budget.charge(count, 3 * BYTES_PER_BINARY_CORNER)?;

    let mut source = input.bytes();
    source.read_exact(&mut [0; HEADER_BYTES])?;
    let records = source.take((count * RECORD_BYTES) as u64);
    let chunker = Chunker::new(records, after_record, load.chunk_bytes());

    let mut draft = Draft::default();
    let mut indices = Vec::with_capacity(3 * count);
    let scan = |chunk: &Text, facets: &mut Facets| {
        let (records, _) = chunk.padded[..chunk.written].as_chunks();
        facets.scan(records, is_magics);
    };
    chunks::scan_in_parallel(chunker, scan, |_, facets| {
        facets.append_to(&mut draft.geometry, &mut indices);
        Ok(())
    })?;
    if indices.len() < 3 * count {
        fail!(
            Malformed,
            "truncated STL: the file was cut while it was read"
        );
    }

    build::pad_attributes(&mut draft.geometry);
    draft.geometry.indices = Some(indices);
    draft.push_run(FaceRun {
        primitive: Primitive::Polygon,
        corners_each: 3,
        faces: count as u32,
        slot: 0,
        trail: Trail::binary(0),
    });
    place(load, draft, color)
}

/// Settles between the count in the header and the size of the file, and warns if they disagree.
fn triangles_to_read(load: &mut Load, header: &[u8; HEADER_BYTES], file_size: u64) -> usize {
    let stated = u32::from_le(bytemuck::pod_read_unaligned(&header[COUNT_OFFSET..])) as usize;
    let body_bytes = file_size as usize - HEADER_BYTES;
    let held = body_bytes / RECORD_BYTES;
    let is_whole = body_bytes.is_multiple_of(RECORD_BYTES);
    let count = if stated == 0 || is_whole {
        held
    } else {
        stated.min(held)
    };

    if stated != held {
        let [stated, held, count] = [stated, held, count].map(|number| thousands(number as u64));
        load.warnings.add(WarningKind::WrongCount, 0, || {
            format!("the header says {stated} triangles, but the file has room for {held}; {count} are read")
        });
    }
    count
}

/// Cuts after the last whole record.
fn after_record(bytes: &[u8]) -> Option<usize> {
    let length = bytes.len() / RECORD_BYTES * RECORD_BYTES;
    (length > 0).then_some(length)
}

/// The triangles of one chunk of a binary file.
#[derive(Default)]
struct Facets {
    /// The bits of a position and a colour.
    vertices: Vec<[u32; 4]>,
    corners: Vec<u32>,
    /// A hash table of recent vertices. Neighbouring triangles repeat their corners, so this merges most of them
    /// before the exact weld.
    recent: Vec<u32>,
}

impl Facets {
    fn scan(&mut self, records: &[[u8; RECORD_BYTES]], is_magics: bool) {
        const TABLE_BITS: u32 = 12;
        const HASH_MULTIPLIER: u32 = 0x9e37_79b1;

        self.vertices.clear();
        self.corners.clear();
        self.recent.resize(1 << TABLE_BITS, 0);

        for record in records {
            let color_bits = u16::from_le_bytes([record[COLOR_OFFSET], record[COLOR_OFFSET + 1]]);
            let color = u32::from_le_bytes(facet_color(color_bits, is_magics));
            let (corners, _) = record[VECTOR_BYTES..COLOR_OFFSET].as_chunks::<VECTOR_BYTES>();

            for corner in corners {
                let [x, y, z] = bytemuck::pod_read_unaligned::<[u32; 3]>(corner).map(u32::from_le);
                let hash =
                    (x ^ y.rotate_left(11) ^ z.rotate_left(22)).wrapping_mul(HASH_MULTIPLIER);
                let guess = &mut self.recent[(hash >> (u32::BITS - TABLE_BITS)) as usize];
                if self.vertices.get(*guess as usize) != Some(&[x, y, z, color]) {
                    *guess = self.vertices.len() as u32;
                    self.vertices.push([x, y, z, color]);
                }
                self.corners.push(*guess);
            }
        }
    }

    fn append_to(&self, geometry: &mut Geometry, indices: &mut Vec<u32>) {
        let first = geometry.positions.len();
        indices.extend(self.corners.iter().map(|vertex| vertex + first as u32));

        let positions = self
            .vertices
            .iter()
            .map(|&[x, y, z, _]| [x, y, z].map(f32::from_bits));
        geometry.positions.extend(positions);

        let colors = self.vertices.iter().map(|&[.., color]| color);
        if colors.clone().any(|color| color != 0) {
            geometry.colors.resize(first, NO_COLOR);
            geometry.colors.extend(colors.map(u32::to_le_bytes));
        }
    }
}

/// Unpacks five bits a channel. Magics marks a colour with a clear top bit and has red in the low bits.
/// VisCAM sets the top bit and has blue there.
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
    /// The first point of the facet that is open.
    facet_start: usize,
    /// The line of the facet that is open.
    facet_line: u32,
    faces: u32,
}

impl Solid {
    /// Makes a face of the open facet, and opens another on `next_line`.
    fn end_facet(&mut self, next_line: u32) {
        let corners = (self.points.len() - self.facet_start) as u32;
        if corners > 0 {
            let trail = Trail {
                first: Spot::Line(self.facet_line),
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

        self.facet_start = self.points.len();
        self.facet_line = next_line;
    }

    fn finish(mut self, load: &mut Load) -> Result<()> {
        self.end_facet(0);

        let finite_points = self
            .points
            .iter()
            .copied()
            .filter(|point| point.is_finite());
        let origin = build::origin_for(&Bounds::around(finite_points));
        let positions = self.points.iter().map(|&point| narrow(point - origin));
        self.draft.origin = origin;
        self.draft.geometry.positions = positions.collect();

        place(load, self.draft, None)
    }
}

fn read_text(load: &mut Load, source: impl Read) -> Result<()> {
    let mut chunker = Chunker::new(source, chunks::after_line, load.chunk_bytes());
    let mut buffer = Vec::new();
    let mut solid = Solid::default();
    let mut line = 0_u32;
    let mut is_closed = false;

    while let Some(chunk) = chunker.next(&mut buffer)? {
        for mut statement in text::lines(&chunk.padded[..chunk.end]) {
            line = line.saturating_add(1);

            let (keyword, rest) = text::split_word(statement);
            if keyword.eq_ignore_ascii_case(b"solid") {
                load.budget.charge(1, BYTES_PER_SOLID)?;
                std::mem::take(&mut solid).finish(load)?;

                let (name, after_name) = split_name(rest);
                solid.draft.name = name;
                is_closed = false;
                statement = after_name;
            }

            // Some programs write a whole facet, or the whole file, on one line.
            let mut words = text::words(without_comment(statement)).peekable();
            while let Some(word) = words.next() {
                let is_two_word_end = word.eq_ignore_ascii_case(b"end")
                    && words
                        .peek()
                        .is_some_and(|next| next.eq_ignore_ascii_case(b"solid"));

                if starts_with_endsolid(word) || is_two_word_end {
                    is_closed = true;
                    break;
                } else if word.eq_ignore_ascii_case(b"facet") {
                    solid.end_facet(line);
                } else if word.eq_ignore_ascii_case(b"vertex") {
                    load.budget.charge(1, BYTES_PER_TEXT_CORNER)?;
                    solid.points.push(next_point(&mut words));
                }
            }
        }
    }

    if !is_closed {
        load.warnings.add(WarningKind::Truncated, line, || {
            "the file ends before \"endsolid\": it may be truncated".into()
        });
    }
    solid.finish(load)
}

/// Splits what follows `solid` into the name and the facets that share its line.
fn split_name(rest: &[u8]) -> (String, &[u8]) {
    let end = memchr::memmem::find(rest, b"facet normal").unwrap_or(rest.len());
    let name = encoding::readable(text::trim(&rest[..end]));
    (shortened(&name, MOST_NAME_CHARACTERS), &rest[end..])
}

/// STL has no comments, but scripts and people write them.
fn without_comment(statement: &[u8]) -> &[u8] {
    &statement[..memchr::memchr(b'#', statement).unwrap_or(statement.len())]
}

fn starts_with_endsolid(word: &[u8]) -> bool {
    const KEYWORD: &[u8] = b"endsolid";
    word.get(..KEYWORD.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(KEYWORD))
}

/// Takes three words. One that is missing or not a number makes the point unusable.
fn next_point<'a>(words: &mut impl Iterator<Item = &'a [u8]>) -> DVec3 {
    let mut next = || {
        words
            .next()
            .and_then(number::float)
            .unwrap_or(UNUSABLE[0].into())
    };
    DVec3::new(next(), next(), next())
}
