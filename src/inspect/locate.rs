//! Where on the model a face, a finding or a warning is.

use foldhash::HashMap;
use glam::DVec3;

use super::health::{Kind, Mark, Report};
use crate::diagnostic::Warning;
use crate::scene::{Flaw, InstanceId, Material, Pose, Scene, ShapeId, SourceFile, Spot, Topology};

const MOST_MARKS: usize = 100_000;
/// Up to this many edges get a dot at their ends too, so that a tiny one can be seen.
const MOST_DOTTED: usize = 300;

/// In world space.
#[derive(Debug, Default, PartialEq)]
pub struct Marks {
    pub segments: Vec<[DVec3; 2]>,
    pub points: Vec<DVec3>,
}

/// The triangles, segment or point of the face that a corner belongs to.
pub fn face(scene: &Scene, pose: &Pose, instance: InstanceId, corner: usize) -> Marks {
    let (shape, placed, mut marks) = (
        scene.shape_of(instance),
        pose.placed(scene, instance),
        Marks::default(),
    );
    let Some(part) = shape
        .parts
        .iter()
        .find(|part| part.corners.contains(&corner))
    else {
        return marks;
    };
    let count = part.topology.corners();
    let corners = shape
        .source
        .face_at(corner)
        .map_or(corner..corner + count, |face| face.corners);
    for first in corners.step_by(count).take(MOST_MARKS / 3) {
        let point = |n: usize| placed.point(shape.geometry.vertex(first + n % count));
        marks.points.extend((0..count).map(point));
        marks.segments.extend(
            (0..count)
                .filter(|_| part.topology != Topology::Points)
                .map(|n| [point(n), point(n + 1)]),
        );
    }
    marks
}

pub fn finding(scene: &Scene, pose: &Pose, report: &Report, kind: Kind) -> Marks {
    match kind {
        Kind::BadNormals => flaw(scene, pose, &scene.bad_normals),
        Kind::UnusedVertices => flaw(scene, pose, &scene.unused_positions),
        _ => edges(scene, pose, &report.finding(kind).marks),
    }
}

fn edges(scene: &Scene, pose: &Pose, marks: &[Mark]) -> Marks {
    let by_shape: HashMap<ShapeId, &[Mark]> = marks
        .chunk_by(|a, b| a.shape == b.shape)
        .map(|own| (own[0].shape, own))
        .collect();
    let of_instance = |id: InstanceId| {
        let (placed, geometry) = (pose.placed(scene, id), &scene.shape_of(id).geometry);
        let own = by_shape
            .get(&scene.instances[id].shape)
            .copied()
            .unwrap_or_default();
        own.iter().map(move |mark| {
            mark.corners
                .map(|corner| placed.point(geometry.vertex(corner as usize)))
        })
    };
    let segments: Vec<[DVec3; 2]> = scene
        .instance_ids()
        .flat_map(of_instance)
        .take(MOST_MARKS)
        .collect();
    Marks {
        points: if segments.len() <= MOST_DOTTED {
            segments.concat()
        } else {
            Vec::new()
        },
        segments,
    }
}

fn flaw(scene: &Scene, pose: &Pose, flaw: &Flaw) -> Marks {
    let nodes: HashMap<ShapeId, _> = scene
        .instances
        .iter()
        .rev()
        .map(|instance| (instance.shape, instance.node))
        .collect();
    let place = |&(shape, point): &(Option<ShapeId>, DVec3)| {
        shape
            .and_then(|shape| nodes.get(&shape))
            .map_or(point, |node| {
                pose.world_from_node[node.index()].transform_point3(point)
            })
    };
    Marks {
        points: flaw
            .samples
            .iter()
            .map(place)
            .filter(|point| point.is_finite())
            .collect(),
        ..Marks::default()
    }
}

/// The face that is written nearest to a warning's line. One about a material or an image has `users_of` instead.
pub fn warning(scene: &Scene, pose: &Pose, warning: &Warning) -> Marks {
    let Some(line) = warning.line().filter(|_| warning.subject().is_none()) else {
        return Marks::default();
    };
    let is_in_file = |id: &InstanceId| {
        scene
            .files
            .get(scene.shape_of(*id).source.file.index())
            .is_some_and(|file| file.name == warning.file())
    };
    let mut seen = foldhash::HashSet::default();
    let firsts = scene
        .instance_ids()
        .filter(is_in_file)
        .filter(|&id| seen.insert(scene.instances[id].shape));
    let faces = firsts.filter_map(|id| Some((id, scene.shape_of(id).source.face_near_line(line)?)));
    let distance = |spot: Spot| spot.line().abs_diff(line);
    // Further off, the warning is about something else, such as a material library.
    const NEAR_LINES: u32 = 3;
    match faces.min_by_key(|(_, face)| distance(face.place.spot)) {
        Some((id, found)) if distance(found.place.spot) <= NEAR_LINES => {
            face(scene, pose, id, found.corners.start)
        }
        _ => Marks::default(),
    }
}

/// The instances that have a material or an image of some name.
pub fn users_of(
    scene: &Scene,
    is_named: impl Fn(&str) -> bool,
) -> impl Iterator<Item = InstanceId> {
    let is_meant = |material: &Material| {
        is_named(&material.name)
            || material
                .maps
                .iter()
                .flatten()
                .any(|map| is_named(&scene.images[map.image].written))
    };
    let meant: Vec<bool> = scene.materials.iter().map(is_meant).collect();
    scene.instance_ids().filter(move |&id| {
        scene.instances[id]
            .materials
            .iter()
            .flatten()
            .any(|material| meant[material.index()])
    })
}

/// The file and line of a warning, if its text can be looked up.
pub fn line_of(scene: &Scene, warning: &Warning) -> Option<(SourceFile, Spot)> {
    let on_disk = || {
        let path = scene
            .dependencies
            .iter()
            .find(|path| path.display().to_string() == warning.file())?;
        Some(SourceFile {
            name: warning.file().to_owned(),
            path: Some(path.clone()),
            ..SourceFile::default()
        })
    };
    let file = scene
        .files
        .iter()
        .find(|file| file.name == warning.file())
        .cloned()
        .or_else(on_disk)?;
    Some((file, Spot::Line(warning.line()?)))
}
