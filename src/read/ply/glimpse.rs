//! Samples the vertices of a PLY, where they are its first element.

use super::body::{Body, BodyEncoding};
use super::element::ElementReader;
use super::header;
use super::mesh::PlyMesh;
use super::sink::ElementKind;
use crate::read::glimpse::{Point, Sampler};
use crate::text;

/// `head` is the start of the file.
pub(in crate::read) fn sample(sampler: &Sampler, head: &[u8]) -> Option<Vec<Point>> {
    let (header, mut body) = header::parse(head).ok()?;
    let element = header.elements.first()?;
    let mut reader = ElementReader::new(element, false, 0).ok()?;
    if reader.sink.kind != ElementKind::Vertex {
        return None;
    }

    let encoding = body.encoding();
    let body_bytes = body.bytes_left();
    let start = (head.len() - body_bytes) as u64;
    reader.read(&mut body);
    let record_bytes = body_bytes - body.bytes_left();

    let mut point_of = |record: &[u8]| {
        if !reader.read(&mut Body::new(record, encoding, 1)) {
            return None;
        }
        let mut mesh = PlyMesh::default();
        reader.add_to(&mut mesh, 0, 1);

        Some(Point {
            position: *mesh.points.first()?,
            color: mesh.draft.geometry.colors.first().copied(),
        })
    };

    if encoding != BodyEncoding::Text {
        return Some(sampler.records(start, element.count as u64, record_bytes, point_of));
    }

    // A line of a face may have as many words, and then starts with the count of the others.
    let columns = element.properties.len();
    let corners = (columns - 1).to_string();
    let is_vertex = |line: &[u8]| {
        let mut words = text::words(line);
        words.clone().count() == columns && words.next() != Some(corners.as_bytes())
    };
    Some(sampler.lines(start, |line| is_vertex(line).then(|| point_of(line))?))
}
