//! STL, binary and text. Its normals are not read: they repeat what the corners say, or are wrong.

mod binary;
mod text;

use super::Load;
use super::files::Input;
use super::sniff;
use crate::build::Draft;
use crate::diagnostic::Result;
use crate::math::{Axis, linear_color};
use crate::scene::{Material, MaterialId, SourceCounts};
pub(super) use binary::{COUNT_OFFSET, HEADER_BYTES, RECORD_BYTES, first_corner, spill};

pub(super) const UP_AXIS: Axis = Axis::Z;

pub(super) fn read(load: &mut Load, input: Input) -> Result<()> {
    load.scene.up_axis = UP_AXIS;
    load.add_source_file(&load.model.clone(), None);

    if sniff::is_binary_stl(&input) {
        binary::read(load, input)
    } else {
        text::read(load, input.text())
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
