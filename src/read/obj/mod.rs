//! Wavefront OBJ: `scan` reads chunks in parallel, `assemble` joins them in order, `shapes` makes the buffers.

mod assemble;
mod map_statement;
mod materials;
mod mtl;
mod scan;
mod scratch;
mod shapes;
pub mod spill;
#[cfg(test)]
mod tests;

use foldhash::{HashMap, HashSet};

use super::Load;
use super::files::Input;
use crate::build::{FaceRun, Primitive};
use crate::diagnostic::Result;
use crate::scene::source_map::Trail;
use crate::scene::{
    FileId, Flaw, Instance, MaterialId, Node, NodeId, Place, ShapeId, SourceCounts, Spot,
};
use crate::text::chunks::{self, Chunker};
use crate::text::encoding;
use assemble::{Assembly, Group};
use materials::Resolved;
use scan::{ABSENT, Chunk};
use shapes::{Builder, BuiltGroup};

/// Scans a file, and passes its chunks to `commit` in order.
fn scan_file(
    load: &mut Load,
    input: Input,
    mut commit: impl FnMut(&mut Chunk) -> Result<()> + Send,
) -> Result<FileId> {
    chunks::scan_in_parallel(
        Chunker::new(input.text(), chunks::after_line, load.chunk_bytes()),
        Chunk::scan,
        |_, chunk| commit(chunk),
    )?;
    Ok(load.add_source_file(&load.model.clone(), None))
}

pub(super) fn read(load: &mut Load, input: Input) -> Result<()> {
    let (mut assembly, budget) = (Assembly::new(), load.budget);
    let file = scan_file(load, input, |chunk| assembly.commit(chunk, budget))
        .map_err(|error| error.at(assembly.lines.saturating_add(1)))?;
    let Assembly {
        lists,
        mut groups,
        objects,
        materials: uses,
        faces,
        warnings,
        ..
    } = { assembly };
    load.warnings.merge(warnings, "");
    let [positions, texcoords, normals] = [
        lists.positions.len(),
        lists.texcoords.len(),
        lists.normals.len(),
    ]
    .map(|count| count as u64);
    load.scene.source = SourceCounts {
        positions,
        texcoords,
        normals,
        faces: faces.into(),
    };
    if groups.is_empty() {
        groups.push(point_cloud(positions as u32, normals == positions));
    }

    let builder = Builder::new(&lists, load.scene.is_indexed, budget);
    let mut built = builder.build_all(groups, load.job)?;
    load.scene.unused_positions = builder.unused_positions(file);
    load.scene.bad_normals = bad_normals(&built, file);
    built
        .iter_mut()
        .for_each(|group| load.warnings.merge(std::mem::take(&mut group.warnings), ""));
    built.retain(|group| group.shape.is_some());

    let slots = built
        .iter()
        .flat_map(|group| &group.shape)
        .flat_map(|shape| &shape.parts)
        .map(|part| part.slot);
    let names = objects
        .iter()
        .chain(built.iter().map(|group| &group.name))
        .map(Vec::as_slice);
    let Resolved {
        materials,
        encoding,
    } = materials::resolve(load, &uses, &slots.collect(), names)?;
    let object_name =
        |object: u32| encoding::decode(&objects[object as usize], encoding).into_owned();
    let file_name = load.model_name();
    load.scene.shapes.reserve(built.len());
    load.scene.nodes.reserve(built.len());
    for object in built.chunk_by_mut(|a, b| a.object == b.object) {
        let has_node = object.len() > 1 && object[0].object != 0;
        let parent = has_node.then(|| {
            NodeId::push(
                &mut load.scene.nodes,
                Node {
                    name: object_name(object[0].object),
                    ..Node::default()
                },
            )
        });
        for group in object {
            let mut names = [
                encoding::decode(&group.name, encoding).into_owned(),
                object_name(group.object),
            ];
            names.rotate_left(usize::from(!has_node));
            let name = names
                .into_iter()
                .find(|name| !name.is_empty())
                .unwrap_or_else(|| file_name.clone());
            place(load, group, name, parent, &materials);
        }
    }
    Ok(())
}

/// A file of positions and no element: each is a point.
fn point_cloud(count: u32, has_normals: bool) -> Group {
    let keys = (1..=count)
        .map(|position| {
            [
                position,
                ABSENT,
                if has_normals { position } else { ABSENT },
            ]
        })
        .collect();
    let mut group = Group {
        keys,
        corners: (0..count).collect(),
        ..Group::default()
    };
    let trail = Trail {
        first: Spot::Position(0),
        step: 1,
        face: 0,
    };
    group.draft.push_run(FaceRun {
        primitive: Primitive::Points,
        corners_each: 1,
        faces: count,
        slot: 0,
        trail,
    });
    group
}

fn bad_normals(built: &[BuiltGroup], file: FileId) -> Flaw {
    let all = built.iter().flat_map(|group| &group.bad_normals);
    Flaw {
        count: all
            .clone()
            .map(|(index, _)| index)
            .collect::<HashSet<_>>()
            .len() as u64,
        first: built
            .iter()
            .find_map(|group| group.first_bad_normal)
            .map(|spot| Place { file, spot }),
        samples: all
            .filter(|(_, at)| at.is_finite())
            .map(|&(_, at)| (None, at))
            .take(Flaw::MOST_SAMPLES)
            .collect(),
    }
}

/// Adds a group's shape to the scene. `materials` is by the file's numbers, which become the shape's own slots.
fn place(
    load: &mut Load,
    group: &mut BuiltGroup,
    name: String,
    parent: Option<NodeId>,
    materials: &[Option<MaterialId>],
) {
    let Some(mut shape) = group.shape.take() else {
        return;
    };
    let (mut slots, mut bound) = (HashMap::default(), Vec::new());
    for part in &mut shape.parts {
        part.slot = *slots.entry(part.slot).or_insert_with(|| {
            bound.push(materials[part.slot as usize]);
            bound.len() as u32 - 1
        });
    }
    (shape.name, shape.surface) = (name.clone(), Some(group.object));
    let scene = &mut load.scene;
    let node = NodeId::push(
        &mut scene.nodes,
        Node {
            name,
            parent,
            ..Node::default()
        },
    );
    scene.instances.push(Instance {
        node,
        shape: ShapeId::push(&mut scene.shapes, shape),
        materials: bound.into(),
        deformer: None,
    });
}
