//! Reads the records of one element into the mesh, as vertices, faces, strips or edges.

use super::body::{Body, NO_LINE};
use super::header::PlyElement;
use super::mesh::PlyMesh;
use super::pieces;
use super::record::{Record, RecordLayout, field};
use super::sink::{ElementKind, RecordSink};
use crate::diagnostic::{Result, WarningKind, fail};
use crate::read::Load;
use crate::scene::Spot;
use crate::scene::source_map::Trail;

/// This many records are read on one thread. They show the size of a record and the range of the colours.
const LEADING_RECORDS: usize = 1024;

/// How far the reading of an element came.
pub struct ElementEnd {
    pub records: usize,
    /// The line at which a text ran out, or else [`NO_LINE`].
    pub line: u32,
}

/// All that it takes to read the records of one element.
#[derive(Clone)]
pub struct ElementReader {
    pub sink: RecordSink,
    layout: RecordLayout,
    /// A vertex whose line ends before its z keeps this value, and NaN makes it unusable.
    unread_z: f64,
    record: Record,
}

impl ElementReader {
    /// `has_vertices` is whether an earlier element has given the vertices.
    pub fn new(element: &PlyElement, has_vertices: bool, texture_count: usize) -> Result<Self> {
        let layout = RecordLayout::of(element);
        let kind = ElementKind::of(element, &layout, has_vertices);
        if kind == ElementKind::Vertex && !layout.has(field::POSITION) {
            fail!(
                Unsupported,
                "its vertices have no x, y and z; they may be packed, as in a compressed splat file"
            );
        }

        Ok(Self {
            sink: RecordSink::new(kind, &layout, texture_count),
            unread_z: if layout.has(field::POSITION_Z) {
                f64::NAN
            } else {
                0.0
            },
            layout,
            record: Record::default(),
        })
    }

    /// Reads the next record, and returns whether it has all its values.
    #[inline]
    pub fn read(&mut self, body: &mut Body) -> bool {
        self.record.values.fill(0.0);
        self.record.values[field::POSITION_Z] = self.unread_z;
        self.record.read(body, &self.layout).is_some()
    }

    /// Adds the record that was read last, which has this number and line.
    #[inline]
    pub fn add_to(&mut self, mesh: &mut PlyMesh, number: usize, line: u32) {
        self.sink.add(mesh, &self.record, trail_of(number, line));
    }
}

/// Reads an element's records. The last element takes all that is left, even beyond its stated count.
pub fn read_element(
    element: &PlyElement,
    is_last: bool,
    texture_count: usize,
    body: &mut Body,
    mesh: &mut PlyMesh,
    load: &mut Load,
) -> Result<ElementEnd> {
    if element.properties.is_empty() {
        return Ok(ElementEnd {
            records: element.count,
            line: NO_LINE,
        });
    }
    let mut reader = ElementReader::new(element, !mesh.points.is_empty(), texture_count)?;
    let kind = reader.sink.kind;

    // The stated count may be false, so charge only for the records that the remaining bytes could hold.
    let charged = element
        .count
        .min(body.bytes_left() / element.properties.len());
    load.budget.charge(charged, kind.bytes_each())?;

    let mut records = 0;
    if kind == ElementKind::Face && reader.layout.is_plain_index_list() {
        records = mesh.add_plain_triangles(body.plain_triangles(charged));
    }

    let pieces_start = records + LEADING_RECORDS;
    let takes_the_rest = is_last && element.count > 0;
    while records < element.count || (takes_the_rest && !body.is_at_end()) {
        let line = body.start_record();
        if records >= charged {
            load.budget.charge(1, kind.bytes_each())?;
        }

        let bytes_before = body.bytes_left();
        let is_whole = reader.read(body);
        if !is_whole {
            if line == NO_LINE || body.is_at_end() {
                return Ok(ElementEnd { records, line });
            }
            load.warnings.add(WarningKind::BadLine, line, || {
                element.short_record_message()
            });
        }

        // A vertex is kept even if it is short, so that later indices stay right.
        if is_whole || kind == ElementKind::Vertex {
            reader.add_to(mesh, records, line);
        }
        records += 1;

        if records == pieces_start && matches!(kind, ElementKind::Vertex | ElementKind::Face) {
            let record_bytes = bytes_before - body.bytes_left();
            records = pieces::read(&reader, records..charged, record_bytes, body, mesh, load)?;
        }
    }

    load.job.check()?;
    Ok(ElementEnd {
        records,
        line: NO_LINE,
    })
}

/// The way back from a record to its place in the file.
#[inline]
fn trail_of(record: usize, line: u32) -> Trail {
    if line == NO_LINE {
        return Trail::binary(record as u32);
    }
    Trail {
        first: Spot::Line(line),
        step: 1,
        face: record as u32,
    }
}
