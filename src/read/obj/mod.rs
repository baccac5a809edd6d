//! Wavefront OBJ: `scan` reads chunks in parallel, `assemble` joins them in order, `shapes` makes the buffers.

mod assemble;
mod map_statement;
mod materials;
mod mtl;
mod scan;

mod shapes;
mod spill;
#[cfg(test)]
mod tests;

use encoding_rs::Encoding;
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
pub(super) use shapes::color_bytes;
use shapes::{Builder, BuiltGroup};
pub(super) use spill::spill;

/// Scans a file, and passes its chunks to `commit` in order.
fn scan_file(
    load: &mut Load,
    input: Input,
    mut commit: impl FnMut(&mut Chunk) -> Result<()> + Send,
) -> Result<FileId> {
    let chunker = Chunker::new(input.text(), chunks::after_line, load.chunk_bytes());
    chunks::scan_in_parallel(chunker, Chunk::scan, |_, chunk| commit(chunk))?;
    Ok(load.add_source_file(&load.model.clone(), None))
}

pub(super) fn read(load: &mut Load, input: Input) -> Result<()> {
    let budget = load.budget;
    let mut assembly = Assembly::new();
    let file = scan_file(load, input, |chunk| assembly.commit(chunk, budget))
        .map_err(|error| error.at(assembly.lines.saturating_add(1)))?;

    // The braces move the assembly, so that its other fields are freed before the shapes are built.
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

    let positions = lists.positions.len() as u64;
    let normals = lists.normals.len() as u64;
    load.scene.source = SourceCounts {
        positions,
        texcoords: lists.texcoords.len() as u64,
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
    for group in &mut built {
        load.warnings.merge(std::mem::take(&mut group.warnings), "");
    }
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

    place_objects(load, &mut built, &objects, encoding, &materials);
    Ok(())
}

/// Adds the groups to the scene. An object of several groups gets a node above them.
fn place_objects(
    load: &mut Load,
    built: &mut [BuiltGroup],
    object_names: &[Vec<u8>],
    encoding: &'static Encoding,
    materials: &[Option<MaterialId>],
) {
    let decode = |name: &[u8]| encoding::decode(name, encoding).into_owned();
    let file_name = load.model_name();
    load.scene.shapes.reserve(built.len());
    load.scene.nodes.reserve(built.len());

    for groups in built.chunk_by_mut(|a, b| a.object == b.object) {
        let object = groups[0].object as usize;
        let object_name = decode(&object_names[object]);

        // Object 0 stands for all that precedes the first `o`.
        let has_node = groups.len() > 1 && object != 0;
        let parent = has_node.then(|| {
            let node = Node {
                name: object_name.clone(),
                ..Node::default()
            };
            NodeId::push(&mut load.scene.nodes, node)
        });

        for group in groups {
            let group_name = decode(&group.name);
            let by_preference = if has_node {
                [&group_name, &object_name]
            } else {
                [&object_name, &group_name]
            };
            let name = by_preference
                .into_iter()
                .find(|name| !name.is_empty())
                .unwrap_or(&file_name);
            place(load, group, name.clone(), parent, materials);
        }
    }
}

/// The group for a file that has positions but no elements. Each position is a point.
fn point_cloud(count: u32, has_normals: bool) -> Group {
    let key = |position| {
        let normal = if has_normals { position } else { ABSENT };
        [position, ABSENT, normal]
    };
    let keys = (1..=count).map(key).collect();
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
    let distinct: HashSet<_> = all.clone().map(|(index, _)| index).collect();
    let first = built.iter().find_map(|group| group.first_bad_normal);
    let samples = all
        .filter(|(_, at)| at.is_finite())
        .map(|&(_, at)| (None, at));

    Flaw {
        count: distinct.len() as u64,
        first: first.map(|spot| Place { file, spot }),
        samples: samples.take(Flaw::MOST_SAMPLES).collect(),
    }
}

/// Adds a group's shape to the scene. `materials` is indexed by the file's material numbers.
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

    // The parts hold the file's material numbers so far. The shape gets slots of its own, from 0.
    let mut slots = HashMap::default();
    let mut bound = Vec::new();
    for part in &mut shape.parts {
        part.slot = *slots.entry(part.slot).or_insert_with(|| {
            bound.push(materials[part.slot as usize]);
            bound.len() as u32 - 1
        });
    }
    shape.name = name.clone();
    shape.surface = Some(group.object);

    let scene = &mut load.scene;
    let node = Node {
        name,
        parent,
        ..Node::default()
    };
    let node = NodeId::push(&mut scene.nodes, node);
    scene.instances.push(Instance {
        node,
        shape: ShapeId::push(&mut scene.shapes, *shape),
        materials: bound.into(),
        deformer: None,
    });
}
