//! Builds the shapes of the nodes that are drawn, and places them with their materials and deformers.

use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;
use ufbx::SceneRoot;

use super::convert;
use super::deform::{self, AnimatedMorph};
use super::material::Materials;
use super::mesh::{self, BuiltMesh, MeshSettings};
use super::nodes::{self, PlacedNode, Tree};
use crate::diagnostic::{Result, WarningKind};
use crate::read::Load;
use crate::scene::deform::Deformer;
use crate::scene::{Instance, ShapeId};

/// The memory charged for each vertex of an instance that is skinned or morphed.
const DEFORMED_VERTEX_BYTES: usize = 64;

/// What a shape is built from, by its number in the file. Unlike ufbx's references, it may go to another thread.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Mesh(usize),
    Line(usize),
}

impl Source {
    fn of(node: &ufbx::Node) -> Option<Self> {
        if let Some(mesh) = &node.mesh {
            return (!mesh.faces.is_empty()).then(|| Self::Mesh(convert::number(&mesh.element)));
        }
        let line = ufbx::as_line_curve(node.attrib.as_ref()?)?;
        Some(Self::Line(convert::number(&line.element)))
    }
}

/// Returns the morphs of the instances, for the takes to drive.
pub fn add_all<'a>(
    file: &'a SceneRoot,
    tree: &Tree<'a>,
    load: &mut Load,
) -> Result<Vec<AnimatedMorph<'a>>> {
    let drawn = drawn_nodes(tree, load);
    let shapes = add_shapes(file, &drawn, load)?;

    let mut materials = Materials::new(file);
    let mut morphs = Vec::new();
    let mut targets = HashMap::default();
    for (node, source) in drawn {
        load.job.check()?;
        let Some(&shape) = shapes.get(&source) else {
            continue;
        };

        let mut instance = Instance {
            node: node.id,
            shape,
            materials: Arc::default(),
            deformer: None,
        };
        if let Some(mesh) = &node.written.mesh {
            instance.materials = materials.of_instance(node.written, mesh, shape, load)?;

            let morph = deform::morph(mesh, &mut targets, load)?;
            let deformer = Deformer {
                morphs: morph
                    .iter()
                    .map(|animated| animated.morph.clone())
                    .collect(),
                skin: deform::skin(mesh, node, tree, load)?,
            };
            morphs.extend(morph);

            if deformer.skin.is_some() || !deformer.morphs.is_empty() {
                load.budget.charge(
                    load.scene.shapes[shape].geometry.positions.len(),
                    DEFORMED_VERTEX_BYTES,
                )?;
                instance.deformer = Some(Arc::new(deformer));
            }
        }
        load.scene.instances.push(instance);
    }
    Ok(morphs)
}

/// The visible nodes that have geometry. If there are none, the hidden ones are drawn.
fn drawn_nodes<'a>(tree: &Tree<'a>, load: &mut Load) -> Vec<(PlacedNode<'a>, Source)> {
    let with_geometry = tree
        .nodes
        .iter()
        .filter_map(|&node| Some((node, Source::of(node.written)?)));
    let (visible, hidden): (Vec<_>, Vec<_>) = with_geometry.partition(|(node, _)| node.is_visible);

    let Some((first, _)) = hidden.first() else {
        return visible;
    };
    if visible.is_empty() {
        load.warnings.add(WarningKind::NotShown, 0, || {
            "every node with geometry is hidden, so all are drawn".into()
        });
        return hidden;
    }

    load.warnings
        .add_many(WarningKind::NotShown, 0, hidden.len() as u64, || {
            format!(
                "{} is hidden in the file, and is not drawn",
                nodes::name_of(first.written)
            )
        });
    visible
}

/// Builds each shape once, on every core. One with nothing to draw is left out.
fn add_shapes(
    file: &SceneRoot,
    drawn: &[(PlacedNode, Source)],
    load: &mut Load,
) -> Result<HashMap<Source, ShapeId>> {
    let mut seen = foldhash::HashSet::default();
    let firsts = drawn.iter().filter(|(_, source)| seen.insert(*source));
    let sources: Vec<(Source, String)> = firsts
        .map(|(node, source)| (*source, shape_name(node.written)))
        .collect();

    let settings = MeshSettings {
        is_indexed: load.scene.is_indexed,
        job: load.job,
        budget: load.budget,
    };
    let build = |(source, name)| {
        let built = match source {
            Source::Mesh(number) => mesh::build_mesh(&file.meshes[number], name, settings),
            Source::Line(number) => mesh::build_line(&file.line_curves[number], name, settings),
        };
        (source, built)
    };
    let all_built: Vec<(Source, Result<BuiltMesh>)> = sources.into_par_iter().map(build).collect();

    let mut shapes = HashMap::default();
    for (source, built) in all_built {
        let built = built?;
        load.warnings.merge(built.warnings, "");
        load.scene.source += built.source;
        load.scene.unused_positions.count += built.unused_points as u64;
        load.scene.bad_normals.count += built.bad_normals as u64;

        if let Some(shape) = built.shape {
            shapes.insert(source, ShapeId::push(&mut load.scene.shapes, shape));
        }
    }
    Ok(shapes)
}

/// Many exporters name only the node.
fn shape_name(node: &ufbx::Node) -> String {
    match &node.mesh {
        Some(mesh) if !mesh.element.name.is_empty() => convert::name(&mesh.element, "mesh"),
        _ => nodes::name_of(node),
    }
}
