//! Binary STL: a header, and a record of fixed size for each triangle.

use std::io::Read;

use super::{UP_AXIS, part_material, place};
use crate::build::{self, Draft, FaceRun, Primitive};
use crate::diagnostic::{Result, WarningKind, fail, thousands};
use crate::limits;
use crate::math::widen;
use crate::read::Load;
use crate::read::files::Input;
use crate::read::spill::{Filled, SpilledRun, Store};
use crate::scene::geometry::NO_COLOR;
use crate::scene::source_map::Trail;
use crate::scene::{Geometry, MaterialId};
use crate::text::chunks::{self, Chunker, Text};

/// A binary file starts with 80 bytes of free text and the count of its triangles.
pub const HEADER_BYTES: usize = 84;
pub const COUNT_OFFSET: usize = 80;
/// A triangle's record holds a normal, three corners, and two bytes that may be a colour.
pub const RECORD_BYTES: usize = 50;
const VECTOR_BYTES: usize = 12;
const COLOR_OFFSET: usize = 4 * VECTOR_BYTES;

/// The memory that is charged for a corner.
const CORNER_BYTES: usize = 16;

/// The colour of the whole part, which Magics writes into the header.
fn part_color(header: &[u8]) -> Option<[u8; 3]> {
    const KEYWORD: &[u8] = b"COLOR=";

    let start = memchr::memmem::find(header, KEYWORD)? + KEYWORD.len();
    header[start..].first_chunk().copied()
}

/// What the header and the file's size say.
#[derive(Clone, Copy)]
struct Header {
    color: Option<[u8; 3]>,
    triangles: usize,
}

impl Header {
    fn read(load: &mut Load, input: &Input) -> Result<Self> {
        let Some(bytes) = input.head.first_chunk::<HEADER_BYTES>() else {
            fail!(Malformed, "truncated STL: the file ends inside its header")
        };
        let triangles = triangles_to_read(load, bytes, input.size);
        limits::ELEMENTS.check(3 * triangles)?;

        Ok(Self {
            color: part_color(bytes),
            triangles,
        })
    }

    /// Scans the records on every core, and passes them to `commit` in order.
    fn scan_records(
        self,
        input: Input,
        chunk_bytes: usize,
        mut commit: impl FnMut(&Facets) -> Result<()> + Send,
    ) -> Result<()> {
        let mut source = input.bytes();
        source.read_exact(&mut [0; HEADER_BYTES])?;
        let records = source.take((self.triangles * RECORD_BYTES) as u64);

        let is_magics = self.color.is_some();
        let scan = |chunk: &Text, facets: &mut Facets| {
            let (records, _) = chunk.padded[..chunk.written].as_chunks();
            facets.scan(records, is_magics);
        };

        let mut corners = 0;
        let chunker = Chunker::new(records, after_record, chunk_bytes);
        chunks::scan_in_parallel(chunker, scan, |_, facets| {
            corners += facets.corners.len();
            commit(facets)
        })?;

        if corners < 3 * self.triangles {
            fail!(
                Malformed,
                "truncated STL: the file was cut while it was read"
            );
        }
        Ok(())
    }
}

pub(super) fn read(load: &mut Load, input: Input) -> Result<()> {
    let header = Header::read(load, &input)?;
    load.budget.charge(3 * header.triangles, CORNER_BYTES)?;

    let mut draft = Draft::default();
    let mut indices = Vec::with_capacity(3 * header.triangles);
    header.scan_records(input, load.chunk_bytes(), |facets| {
        facets.append_to(&mut draft.geometry, &mut indices);
        Ok(())
    })?;

    build::pad_attributes(&mut draft.geometry);
    draft.geometry.indices = Some(indices);
    draft.push_run(FaceRun {
        primitive: Primitive::Polygon,
        corners_each: 3,
        faces: header.triangles as u32,
        slot: 0,
        trail: Trail::binary(0),
    });
    place(load, draft, header.color)
}

/// Reads the file into temporary files.
pub(in crate::read) fn spill(load: &mut Load, input: Input, mut store: Store) -> Result<Filled> {
    load.scene.up_axis = UP_AXIS;
    let header = Header::read(load, &input)?;

    let mut colored = 0;
    header.scan_records(input, load.chunk_bytes(), |facets| {
        let mut geometry = Geometry::default();
        facets.append_to(&mut geometry, &mut Vec::new());

        let first = store.position_count();
        store.add_positions(geometry.positions.iter().copied().map(widen))?;
        if !geometry.colors.is_empty() {
            let gap = std::iter::repeat_n(NO_COLOR, first - colored);
            store.add_colors(gap.chain(geometry.colors))?;
            colored = store.position_count();
        }

        let corner = |vertex: &u32| [first as u32 + vertex + 1, 0];
        let corners: Vec<[u32; 2]> = facets.corners.iter().map(corner).collect();
        let run = SpilledRun {
            faces: corners.len() as u32 / 3,
            corners_each: 3,
            ..SpilledRun::default()
        };
        store.add_faces(run, &corners)
    })?;

    let add = |color: [u8; 3]| MaterialId::push(&mut load.scene.materials, part_material(color));
    let materials = vec![header.color.map(add)];
    let census = store.take_census(load)?;
    Ok(Filled {
        store,
        census,
        materials,
    })
}

/// The position of a record's first corner.
pub fn first_corner(record: &[u8]) -> Option<[f32; 3]> {
    let bytes = record.get(VECTOR_BYTES..2 * VECTOR_BYTES)?;
    let words: [u32; 3] = bytemuck::pod_read_unaligned(bytes);
    Some(words.map(u32::from_le).map(f32::from_bits))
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
