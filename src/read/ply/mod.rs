//! PLY: meshes and point clouds, with normals, colours, and texcoords by vertex or by corner.
//!
//! `header` says what the file holds. `body` reads its values, `record` sorts them by meaning, `element` and `pieces`
//! go through the records, `sink` adds them to the mesh, and `mesh` makes a draft of that.

mod artec;
mod body;
mod element;
mod glimpse;
mod header;
mod mesh;
mod pieces;
mod record;
mod sink;
mod spill;

use super::Load;
use super::files::Input;
use crate::diagnostic::{Result, WarningKind, thousands};
use crate::scene::map::{Map, MapKind};
use crate::scene::{Material, MaterialId};
use body::Body;
use element::read_element;
pub(super) use glimpse::sample;
use header::{Header, PlyElement, TextureFile};
use mesh::PlyMesh;
pub(super) use spill::spill;

pub(super) fn read(load: &mut Load, input: Input) -> Result<()> {
    let bytes = if input.head.starts_with(b"ply") {
        input.read_all(load.budget)?
    } else {
        input.read_text(load.budget)?
    };
    let file = load.add_source_file(&load.model.clone(), None);

    let (header, body) = header::parse(&bytes)?;
    let mut mesh = read_body(&header, body, load)?;
    let textures = artec::apply(&mut mesh, load).unwrap_or(header.textures);
    drop(bytes);

    let vertex_count = mesh.points.len();
    let why_unusable = |_| {
        format!(
            "one of its vertices is not finite, or not among the {} that there are",
            thousands(vertex_count as u64)
        )
    };
    let draft = mesh.into_draft(load, file)?;
    let shape = draft.finish(
        load.scene.is_indexed,
        load.budget,
        &mut load.warnings,
        &why_unusable,
    )?;

    if let Some(shape) = shape {
        let slots = shape.parts.iter().map(|part| part.slot);
        let materials = texture_materials(&textures, slots, load)?;
        load.scene.place(shape, materials);
    }
    Ok(())
}

/// Reads the elements in order, and stops after one that has more or fewer records than the header says.
fn read_body(header: &Header, mut body: Body, load: &mut Load) -> Result<PlyMesh> {
    let texture_count = header.textures.len();
    let mut mesh = PlyMesh::default();

    for (element, number) in header.elements.iter().zip(1..) {
        let is_last = number == header.elements.len();
        let end = read_element(element, is_last, texture_count, &mut body, &mut mesh, load)?;
        if end.records != element.count {
            load.warnings.add(WarningKind::WrongCount, end.line, || {
                wrong_count_message(element, end.records)
            });
            break;
        }
    }
    Ok(mesh)
}

fn wrong_count_message(element: &PlyElement, records: usize) -> String {
    let name = &element.name;
    let found = thousands(records as u64);
    let stated = thousands(element.count as u64);

    if records < element.count {
        format!("truncated PLY: the file ends after {found} of {stated} records of \"{name}\"")
    } else {
        format!(
            "the header says {stated} records of \"{name}\", but there are {found}; all are read"
        )
    }
}

/// A material for the texture of each of some slots, by slot.
fn texture_materials(
    textures: &[TextureFile],
    slots: impl Iterator<Item = u32>,
    load: &mut Load,
) -> Result<Vec<Option<MaterialId>>> {
    let model = load.model.clone();
    let mut materials = vec![None; textures.len()];

    for slot in slots.map(|slot| slot as usize) {
        if let Some(texture) = textures.get(slot)
            && materials[slot].is_none()
        {
            let image = load.image(texture.name[..].into(), &model, texture.line)?;
            let mut material = Material {
                name: load.scene.images[image].written.clone(),
                roughness: 1.0,
                ..Material::PLAIN
            };
            material.set_map(Map::new(MapKind::BaseColor, image));
            materials[slot] = Some(MaterialId::push(&mut load.scene.materials, material));
        }
    }
    Ok(materials)
}
