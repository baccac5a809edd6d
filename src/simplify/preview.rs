//! A light copy of a scene: what the window draws while the camera moves, or in place of a model that is too large.

use std::collections::BTreeMap;

use glam::{DVec3, IVec3};

use super::cluster::Grid;
use super::runs::MaterialRuns;
use crate::build::{self, weld};
use crate::diagnostic::Result;
use crate::inspect::derived::smoothed_shape;
use crate::inspect::stats::Stats;
use crate::job::Job;
use crate::math::{Bounds, narrow};
use crate::scene::geometry::NO_COLOR;
use crate::scene::stream::PosedStream;
use crate::scene::{Geometry, InstanceId, MaterialId, Pose, Scene, Shape, Topology};

/// About how much a light copy may draw.
#[derive(Clone, Copy)]
pub struct Allotment {
    pub triangles: u64,
    pub lines: u64,
    pub points: u64,
}

impl Allotment {
    /// Software GL draws this in about the time that it takes to fill the window.
    pub const MOVING: Self = Self {
        triangles: 40_000,
        lines: 15_000,
        points: 60_000,
    };

    /// Enough to look whole in a window, and little enough for any GPU.
    pub const STAND_IN: Self = Self {
        triangles: 1_000_000,
        lines: 500_000,
        points: 1_500_000,
    };
}

/// From this many small parts on, they are drawn as boxes: clustering would leave of them only scattered shards.
const CROWD: usize = 4000;
/// A part is small if this many of it fit across the scene.
const SMALL_PARTS_ACROSS: f64 = 24.0;
/// Only a shape with at most this many corners is searched for separate bodies.
const MOST_SPLIT_CORNERS: usize = 3000;
/// The grids that a crowd's boxes are merged on, in cells across the scene. The first that is light enough is used.
const BOX_GRIDS: [f64; 6] = [192.0, 96.0, 64.0, 48.0, 32.0, 24.0];
/// The grid that is used if none of those is light enough.
const COARSEST_BOX_GRID: f64 = 16.0;
/// Edges that bend by less are shaded smooth.
const CREASE_DEGREES: f32 = 60.0;

/// Each side of a box: the step to the cell that it faces, and its corners among those of [`Bounds::corners`].
const BOX_SIDES: [(IVec3, [usize; 4]); 6] = [
    (IVec3::NEG_X, [0, 4, 6, 2]),
    (IVec3::X, [1, 3, 7, 5]),
    (IVec3::NEG_Y, [0, 1, 5, 4]),
    (IVec3::Y, [2, 6, 7, 3]),
    (IVec3::NEG_Z, [0, 2, 3, 1]),
    (IVec3::Z, [4, 5, 7, 6]),
];

/// Whether a light copy would be much lighter than the model.
pub fn is_of_use(stats: &Stats) -> bool {
    let most = Allotment::MOVING;
    stats.drawn_triangles > 2 * most.triangles
        || stats.drawn_lines > 2 * most.lines
        || stats.drawn_points > 2 * most.points
}

pub fn preview(scene: &Scene, pose: &Pose, shown: &[InstanceId], job: &Job) -> Result<Scene> {
    light_copy(scene, pose, shown, Allotment::MOVING, job)
}

pub fn light_copy(
    scene: &Scene,
    pose: &Pose,
    shown: &[InstanceId],
    most: Allotment,
    job: &Job,
) -> Result<Scene> {
    let mut light = scene.without_content();
    let bounds = pose.loose_bounds(scene, shown.iter().copied());

    // A crowd of small parts becomes boxes.
    let (crowd, others) = split_crowd(scene, pose, shown, &bounds);
    if !crowd.is_empty() {
        let (shape, materials) = boxes(&crowd, &bounds, most.triangles);
        light.place(shape, materials);
    }

    // The other triangles are simplified.
    let has_triangles = |&id: &InstanceId| scene.shape_of(id).count(Topology::Triangles) > 0;
    let has_normals = |&id: &InstanceId| !scene.shape_of(id).geometry.normals.is_empty();
    if others.iter().any(has_triangles) {
        let stream = PosedStream::new(scene, pose, &others);
        let mut simplified = super::simplify(stream, |_| most.triangles, job)?;
        if others.iter().any(has_normals) {
            simplified.shape = smoothed_shape(&simplified.shape, CREASE_DEGREES);
        }
        light.place(simplified.shape, simplified.materials);
    }

    // Lines and points are thinned out.
    let origin = build::origin_for(&bounds);
    for (topology, most) in [
        (Topology::Lines, most.lines),
        (Topology::Points, most.points),
    ] {
        let (shape, materials) = thinned(scene, pose, shown, topology, most, origin);
        if !shape.parts.is_empty() {
            light.place(shape, materials);
        }
    }
    Ok(light)
}

/// A box that stands in for one or more small parts.
#[derive(Clone, Copy)]
struct ProxyBox {
    bounds: Bounds,
    material: Option<MaterialId>,
}

struct BoxSide {
    corners: [DVec3; 4],
    material: Option<MaterialId>,
}

/// The boxes of a scene's small parts if it is made of many, and the instances that are left.
fn split_crowd(
    scene: &Scene,
    pose: &Pose,
    shown: &[InstanceId],
    bounds: &Bounds,
) -> (Vec<ProxyBox>, Vec<InstanceId>) {
    let small_size = bounds.size().max_element() / SMALL_PARTS_ACROSS;
    let is_large = |proxy: &ProxyBox| proxy.bounds.size().max_element() > small_size;

    let mut crowd = Vec::new();
    let mut others = Vec::new();
    for &id in shown {
        let shape = scene.shape_of(id);
        if shape.parts_of(Topology::Triangles).next().is_none() {
            continue;
        }

        let placed = pose.placed(scene, id);
        let bounds = placed.world_bounds();
        let material = main_material(scene, id);
        if bounds.size().max_element() <= small_size {
            crowd.push(ProxyBox { bounds, material });
            continue;
        }

        // A CAD export may hold a few separate bodies in each of its many objects.
        let first = crowd.len();
        if shown.len() >= CROWD && shape.geometry.corner_count() <= MOST_SPLIT_CORNERS {
            crowd.extend(bodies(shape).map(|body| ProxyBox {
                bounds: body.transformed(&placed.world_from_stored),
                material,
            }));
        }

        // The instance joins the crowd only if it fell into bodies that are all small.
        let added = &crowd[first..];
        if added.is_empty() || added.iter().any(is_large) {
            crowd.truncate(first);
            others.push(id);
        }
    }

    if crowd.len() < CROWD {
        (Vec::new(), shown.to_vec())
    } else {
        (crowd, others)
    }
}

/// The material of the part that has the most corners.
fn main_material(scene: &Scene, id: InstanceId) -> Option<MaterialId> {
    let parts = &scene.shape_of(id).parts;
    let largest = parts.iter().max_by_key(|part| part.corners.len());
    scene.instances[id].material(largest.map_or(0, |part| part.slot))
}

/// The bounds of each body in a shape. A body is a run of triangles, each of which touches the box of those before it.
fn bodies(shape: &Shape) -> impl Iterator<Item = Bounds> {
    let touch = |a: &Bounds, b: &Bounds| a.min.cmple(b.max).all() && a.max.cmpge(b.min).all();
    let mut triangles = shape
        .triangle_starts()
        .map(|corner| shape.geometry.bounds_of_corners(corner..corner + 3))
        .peekable();

    std::iter::from_fn(move || {
        let mut body = triangles.next()?;
        while let Some(next) = triangles.next_if(|next| touch(next, &body)) {
            body = body.union(next);
        }
        Some(body)
    })
}

/// A shape of boxes that covers a crowd, and the material of each of its slots.
fn boxes(
    crowd: &[ProxyBox],
    bounds: &Bounds,
    most_triangles: u64,
) -> (Shape, Vec<Option<MaterialId>>) {
    let sides_at = |cells_across: f64| {
        let cell_size = bounds.size().max_element() / cells_across;
        outer_sides(crowd, &Grid::new(bounds, cell_size))
    };
    let mut sides = BOX_GRIDS
        .into_iter()
        .map(sides_at)
        .find(|sides| sides.len() as u64 * 2 <= most_triangles)
        .unwrap_or_else(|| sides_at(COARSEST_BOX_GRID));
    sides.sort_by_key(|side| side.material);

    let origin = build::origin_for(bounds);
    let mut geometry = Geometry::default();
    let mut runs = MaterialRuns::default();
    for side in sides {
        let first = geometry.positions.len();
        let [a, b, c, d] = side.corners.map(|corner| narrow(corner - origin));
        geometry.positions.extend([a, b, c, a, c, d]);
        runs.push(
            Topology::Triangles,
            side.material,
            first..geometry.positions.len(),
        );
    }
    weld::weld(&mut geometry);

    let shape = Shape::new(String::new(), origin, geometry, runs.parts);
    (shape, runs.materials)
}

/// Merges the boxes in each cell of a grid into one, and returns the sides that face no other box.
fn outer_sides(crowd: &[ProxyBox], grid: &Grid) -> Vec<BoxSide> {
    let mut cells = BTreeMap::<[i32; 3], ProxyBox>::new();
    for proxy in crowd {
        let cell = grid.coordinates(proxy.bounds.center()).as_ivec3();
        let merged = cells.entry(cell.into()).or_insert(*proxy);
        merged.bounds = merged.bounds.union(proxy.bounds);
    }

    let mut sides = Vec::new();
    for (&cell, proxy) in &cells {
        let neighbour = |step: IVec3| {
            let next_cell = IVec3::from(cell) + step;
            cells.get(&next_cell.to_array()).map(|other| other.bounds)
        };

        let grown = grown_to_neighbours(proxy.bounds, neighbour);
        for (step, corners) in BOX_SIDES {
            if neighbour(step).is_none() {
                sides.push(BoxSide {
                    corners: corners.map(|corner| grown.corners()[corner]),
                    material: proxy.material,
                });
            }
        }
    }
    sides
}

/// Grows a box halfway to each neighbour, so that no gap shows the hollow inside.
fn grown_to_neighbours(mut bounds: Bounds, neighbour: impl Fn(IVec3) -> Option<Bounds>) -> Bounds {
    for (axis, step) in IVec3::AXES.into_iter().enumerate() {
        if let Some(below) = neighbour(-step) {
            let halfway = f64::midpoint(bounds.min[axis], below.max[axis]);
            bounds.min[axis] = bounds.min[axis].min(halfway);
        }
        if let Some(above) = neighbour(step) {
            let halfway = f64::midpoint(bounds.max[axis], above.min[axis]);
            bounds.max[axis] = bounds.max[axis].max(halfway);
        }
    }
    bounds
}

/// Every nth of the scene's lines or points, with n chosen to leave at most `most`.
fn thinned(
    scene: &Scene,
    pose: &Pose,
    shown: &[InstanceId],
    topology: Topology,
    most: u64,
    origin: DVec3,
) -> (Shape, Vec<Option<MaterialId>>) {
    let count_of = |&id: &InstanceId| scene.shape_of(id).count(topology);
    let total: u64 = shown.iter().map(count_of).sum();
    let stride = (total / most + 1) as usize;

    let mut geometry = Geometry::default();
    let mut runs = MaterialRuns::default();
    let mut visited: usize = 0;
    for &id in shown {
        let shape = scene.shape_of(id);
        let placed = pose.placed(scene, id);

        for part in shape.parts_of(topology) {
            let first = geometry.positions.len();
            let skipped = visited.next_multiple_of(stride) - visited;
            visited += part.corners.len() / topology.corners();

            for start in part.starts().skip(skipped).step_by(stride) {
                for corner in start..start + topology.corners() {
                    let vertex = shape.geometry.vertex(corner);
                    let position = narrow(placed.point(vertex) - origin);
                    let color = shape.geometry.colors.get(vertex).copied();
                    geometry.positions.push(position);
                    geometry.colors.push(color.unwrap_or(NO_COLOR));
                }
            }

            let material = scene.instances[id].material(part.slot);
            runs.push(topology, material, first..geometry.positions.len());
        }
    }

    let shape = Shape::new(String::new(), origin, geometry, runs.parts);
    (shape, runs.materials)
}
