//! OBJ. Every face has normals, since some simulators refuse a file without them.

mod block;
mod lines;

use std::io::Write;
use std::path::Path;

use rayon::prelude::*;

use super::Export;
use super::images::Images;
use super::mtl::Library;
use super::output::Output;
use crate::diagnostic::Result;
use crate::job;
use crate::scene::InstanceId;
use block::{BLOCK_LINES, Block, Content, Counts, Object};
use lines::Lines;

pub const FIRST_LINE: &str = "# Written by meshlens";

pub fn write(
    export: &Export,
    path: &Path,
    remark: &str,
    images: &mut Images,
    output: &mut Output,
) -> Result<()> {
    let library = Library::stage(export, path, images, output)?;
    output.stage(path, |out| write_geometry(export, out, remark, &library))
}

/// `remark` ends the first line.
pub fn write_geometry(
    export: &Export,
    out: &mut dyn Write,
    remark: &str,
    library: &Library,
) -> Result<()> {
    writeln!(out, "{FIRST_LINE}{remark}")?;
    if let Some(file) = &library.file {
        writeln!(out, "mtllib {file}")?;
    }

    let mut written = Counts::default();
    for instances in batches(export) {
        let objects: Vec<Object> = instances
            .par_iter()
            .map(|&id| Object::new(export, id))
            .collect();
        let blocks = plan(&objects, &mut written);
        write_blocks(export, library, &blocks, out)?;
    }
    Ok(())
}

/// Consecutive instances that are prepared together. Batches bound the memory, however often shapes are placed.
fn batches<'a>(export: &Export<'a>) -> Vec<&'a [InstanceId]> {
    const BATCH_CORNERS: usize = 1 << 22;

    let corners = |&id: &InstanceId| export.scene.shape_of(id).geometry.corner_count();
    cut_by_weight(export.instances, corners, BATCH_CORNERS)
}

/// Cuts a list after each stretch that weighs `enough`.
fn cut_by_weight<T>(items: &[T], weight: impl Fn(&T) -> usize, enough: usize) -> Vec<&[T]> {
    let mut stretches = Vec::new();
    let mut start = 0;
    let mut sum = 0;
    for (item, end) in items.iter().zip(1..) {
        sum += weight(item);
        if sum >= enough || end == items.len() {
            stretches.push(&items[start..end]);
            start = end;
            sum = 0;
        }
    }
    stretches
}

/// Cuts objects into blocks, and numbers their entries on from `written`.
fn plan<'a>(objects: &'a [Object<'a>], written: &mut Counts) -> Vec<Block<'a>> {
    let with_normal_count = |object: &'a Object<'a>| {
        let count = move |content: Content| (object, object.face_normals(&content), content);
        object.contents().into_par_iter().map(count)
    };
    let contents: Vec<_> = objects.par_iter().flat_map(with_normal_count).collect();

    let mut blocks = Vec::with_capacity(contents.len());
    let mut before_object = *written;
    for (object, face_normals, content) in contents {
        if let Content::Name = content {
            before_object = *written;
            written.positions += object.placed.positions.len();
            written.texcoords += object.texcoords.len();
            written.normals += object.placed.normals.len();
        }

        blocks.push(Block {
            object,
            content,
            before_object,
            normals_before: written.normals,
        });
        written.normals += face_normals;
    }
    blocks
}

/// Turns blocks into text on every core, and writes that in order.
fn write_blocks(
    export: &Export,
    library: &Library,
    blocks: &[Block],
    out: &mut dyn Write,
) -> Result<()> {
    let pieces = cut_by_weight(blocks, |block| block.content.lines(), BLOCK_LINES);

    let text_of = |piece: usize| {
        let lines = pieces[piece].iter().map(|block| block.content.lines());
        let mut text = Lines::with_room_for(lines.sum());
        for block in pieces[piece] {
            block.write(export, library, &mut text);
            export.job.advance(block.content.corners() as u64)?;
        }
        Ok(text)
    };
    job::in_order(pieces.len(), text_of, |text| {
        Ok(out.write_all(text.as_bytes())?)
    })
}
