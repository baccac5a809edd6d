//! Where on the model a face, a finding or a warning is.

use foldhash::{HashMap, HashSet};
use glam::DVec3;

use super::health::{Defect, Mark, Report};
use crate::diagnostic::Warning;
use crate::scene::{
    Flaw, InstanceId, Material, NodeId, Pose, Scene, ShapeId, SourceFile, Spot, Topology,
};

/// No more edges than this are marked at once.
const MOST_MARKS: usize = 100_000;
/// Up to this many edges get a dot at their ends too, so that a tiny one can be seen.
const MOST_DOTTED: usize = 300;
/// A warning further than this from every face is about something else, such as a material library.
const NEAR_LINES: u32 = 3;

/// What to highlight, in world space.
#[derive(Debug, Default, PartialEq)]
pub struct Marks {
    pub segments: Vec<[DVec3; 2]>,
    pub points: Vec<DVec3>,
}

/// The triangles, segment or point of the face that a corner belongs to.
pub fn face(scene: &Scene, pose: &Pose, instance: InstanceId, corner: usize) -> Marks {
    let shape = scene.shape_of(instance);
    let placed = pose.placed(scene, instance);
    let Some(part) = shape
        .parts
        .iter()
        .find(|part| part.corners.contains(&corner))
    else {
        return Marks::default();
    };

    let corners_each = part.topology.corners();
    let corners = match shape.source.face_at(corner) {
        Some(face) => face.corners,
        None => corner..corner + corners_each,
    };

    let mut marks = Marks::default();
    for first in corners.step_by(corners_each).take(MOST_MARKS / 3) {
        let point = |n: usize| placed.point(shape.geometry.vertex(first + n % corners_each));
        for n in 0..corners_each {
            marks.points.push(point(n));
            if part.topology != Topology::Points {
                marks.segments.push([point(n), point(n + 1)]);
            }
        }
    }
    marks
}

/// The edges or points at which the health report found one kind of defect.
pub fn finding(scene: &Scene, pose: &Pose, report: &Report, kind: Defect) -> Marks {
    match kind {
        Defect::BadNormals => flaw(scene, pose, &scene.bad_normals),
        Defect::UnusedVertices => flaw(scene, pose, &scene.unused_positions),
        _ => edges(scene, pose, &report.finding(kind).marks),
    }
}

fn edges(scene: &Scene, pose: &Pose, marks: &[Mark]) -> Marks {
    let by_shape: HashMap<ShapeId, &[Mark]> = marks
        .chunk_by(|a, b| a.shape == b.shape)
        .map(|run| (run[0].shape, run))
        .collect();
    let segments_of = |id: InstanceId| {
        let placed = pose.placed(scene, id);
        let geometry = &scene.shape_of(id).geometry;
        let point = move |corner: u32| placed.point(geometry.vertex(corner as usize));
        let shape = scene.instances[id].shape;
        let shape_marks = by_shape.get(&shape).copied().unwrap_or_default();
        shape_marks.iter().map(move |mark| mark.corners.map(&point))
    };

    let segments: Vec<[DVec3; 2]> = scene
        .instance_ids()
        .flat_map(segments_of)
        .take(MOST_MARKS)
        .collect();
    let points = if segments.len() <= MOST_DOTTED {
        segments.concat()
    } else {
        Vec::new()
    };
    Marks { segments, points }
}

fn flaw(scene: &Scene, pose: &Pose, flaw: &Flaw) -> Marks {
    // Collecting in reverse lets each shape's first instance win.
    let first_nodes: HashMap<ShapeId, NodeId> = scene
        .instances
        .iter()
        .rev()
        .map(|instance| (instance.shape, instance.node))
        .collect();
    let to_world = |&(shape, point): &(Option<ShapeId>, DVec3)| {
        let node = shape.and_then(|shape| first_nodes.get(&shape));
        match node {
            Some(node) => pose.world_from_node[node.index()].transform_point3(point),
            None => point,
        }
    };

    let points = flaw
        .samples
        .iter()
        .map(to_world)
        .filter(|point| point.is_finite())
        .collect();
    Marks {
        points,
        ..Marks::default()
    }
}

/// The face that is written nearest to a warning's line. For a warning about a material or an image, see [`users_of`].
pub fn warning(scene: &Scene, pose: &Pose, warning: &Warning) -> Marks {
    let Some(line) = warning.line() else {
        return Marks::default();
    };
    if warning.subject().is_some() {
        return Marks::default();
    }

    let is_in_file = |id: &InstanceId| {
        let file = scene.files.get(scene.shape_of(*id).source.file.index());
        file.is_some_and(|file| file.name == warning.file())
    };
    let mut seen_shapes = HashSet::default();
    let first_instances = scene
        .instance_ids()
        .filter(is_in_file)
        .filter(|&id| seen_shapes.insert(scene.instances[id].shape));

    let distance = |spot: Spot| spot.line().abs_diff(line);
    let nearest = first_instances
        .filter_map(|id| Some((id, scene.shape_of(id).source.face_near_line(line)?)))
        .min_by_key(|(_, face)| distance(face.place.spot));
    match nearest {
        Some((id, found)) if distance(found.place.spot) <= NEAR_LINES => {
            face(scene, pose, id, found.corners.start)
        }
        _ => Marks::default(),
    }
}

/// The instances that use a material or an image whose name passes `is_named`.
pub fn users_of(
    scene: &Scene,
    is_named: impl Fn(&str) -> bool,
) -> impl Iterator<Item = InstanceId> {
    let is_match = |material: &Material| {
        let mut maps = material.maps.iter();
        is_named(&material.name) || maps.any(|map| is_named(&scene.images[map.image].written))
    };
    let matches: Vec<bool> = scene.materials.iter().map(is_match).collect();

    scene.instance_ids().filter(move |&id| {
        let mut materials = scene.instances[id].materials.iter().flatten();
        materials.any(|material| matches[material.index()])
    })
}

/// The file and line of a warning, if its text can be looked up.
pub fn line_of(scene: &Scene, warning: &Warning) -> Option<(SourceFile, Spot)> {
    let name = warning.file();
    let spot = Spot::Line(warning.line()?);
    if let Some(file) = scene.files.iter().find(|file| file.name == name) {
        return Some((file.clone(), spot));
    }

    // A file without geometry, such as a material library, is listed only as a dependency.
    let path = scene
        .dependencies
        .iter()
        .find(|path| path.display().to_string() == name)?;
    let file = SourceFile {
        name: name.to_owned(),
        path: Some(path.clone()),
        ..SourceFile::default()
    };
    Some((file, spot))
}
