//! Reads the regular bulk of an element on every core. It stops at the first piece that holds anything odd.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::body::Body;
use super::element::ElementReader;
use super::mesh::PlyMesh;
use crate::diagnostic::Result;
use crate::job;
use crate::read::Load;

struct Piece {
    /// Its records count from 0, and its lines from 1.
    mesh: PlyMesh,
    records: usize,
    bytes: usize,
    line_ends: u32,
}

/// Reads records from the start of `records` on, and returns the number of the first that it has left.
///
/// A binary file is cut as if all its records had `record_bytes`. A piece counts only if it starts where the one
/// before has ended, and ends with a whole record.
pub fn read(
    reader: &ElementReader,
    mut records: Range<usize>,
    record_bytes: usize,
    body: &mut Body,
    mesh: &mut PlyMesh,
    load: &Load,
) -> Result<usize> {
    let start = body.clone();
    let piece_bytes = load.chunk_bytes().next_multiple_of(record_bytes.max(1));
    let is_over = AtomicBool::new(false);

    let read_piece = |number: usize| {
        load.job.check()?;
        let bytes = number * piece_bytes..(number + 1) * piece_bytes;
        let body = start.piece(bytes).filter(|_| !is_over.load(Relaxed));
        Ok(body.and_then(|body| Piece::read(reader, body)))
    };

    job::in_order(start.bytes_left() / piece_bytes, read_piece, |piece| {
        match piece {
            Some(piece) if piece.records <= records.len() && !is_over.load(Relaxed) => {
                mesh.append(piece.mesh, records.start as u32, body.line() - 1);
                body.skip(piece.bytes, piece.line_ends);
                records.start += piece.records;
            }
            _ => is_over.store(true, Relaxed),
        }
        Ok(())
    })?;
    Ok(records.start)
}

impl Piece {
    /// `None` if a record is short, or widens the range of the colours.
    fn read(original: &ElementReader, mut body: Body) -> Option<Self> {
        let mut reader = original.clone();
        let mut mesh = PlyMesh::default();
        let mut records = 0;
        let bytes = body.bytes_left();

        loop {
            let line = body.start_record();
            if body.bytes_left() == 0 {
                break;
            }
            if !reader.read(&mut body) {
                return None;
            }
            reader.add_to(&mut mesh, records, line);
            records += 1;
        }

        (reader.sink == original.sink).then(|| Self {
            mesh,
            records,
            bytes,
            line_ends: body.line() - 1,
        })
    }
}
