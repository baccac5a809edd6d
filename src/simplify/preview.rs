//! The light copy of a scene that the window draws while the camera moves.

use std::collections::BTreeMap;

use glam::{DVec3, IVec3};

use super::cluster::Grid;
use crate::build::{self, weld};
use crate::diagnostic::Result;
use crate::inspect::derived::smoothed_shape;
use crate::inspect::stats::Stats;
use crate::job::Job;
use crate::math::{Bounds, narrow};
use crate::scene::geometry::{NO_COLOR, push_part};
use crate::scene::{Geometry, InstanceId, MaterialId, Pose, Scene, Shape, Topology};

/// About the triangles that software GL draws in the time that it takes to fill the window.
const TRIANGLES: u64 = 40_000;
const MOST_POINTS: u64 = 60_000;
const MOST_LINES: u64 = 15_000;
/// From this many small parts on, they are drawn as boxes: clustering would leave of them only scattered shards.
const CROWD: usize = 4000;

/// Whether a light copy would be much lighter than the model.
pub fn is_of_use(stats: &Stats) -> bool {
    stats.drawn_triangles > 2 * TRIANGLES
        || stats.drawn_lines > 2 * MOST_LINES
        || stats.drawn_points > 2 * MOST_POINTS
}

pub fn preview(scene: &Scene, pose: &Pose, shown: &[InstanceId], job: &Job) -> Result<Scene> {
    let (mut light, bounds) = (
        scene.without_content(),
        pose.loose_bounds(scene, shown.iter().copied()),
    );
    let (crowd, others) = split_crowd(scene, pose, shown, &bounds);
    if !crowd.is_empty() {
        let (shape, materials) = boxes(&crowd, &bounds);
        light.place(shape, materials);
    }
    if others
        .iter()
        .any(|&id| scene.shape_of(id).count(Topology::Triangles) > 0)
    {
        let simplified = super::simplify(
            &mut super::stream_of(scene, pose, &others, job),
            |_| TRIANGLES,
            job,
        )?;
        let has_normals = others
            .iter()
            .any(|&id| !scene.shape_of(id).geometry.normals.is_empty());
        light.place(
            if has_normals {
                smoothed_shape(&simplified.shape, 60.0)
            } else {
                simplified.shape
            },
            simplified.materials,
        );
    }
    for (topology, most) in [
        (Topology::Lines, MOST_LINES),
        (Topology::Points, MOST_POINTS),
    ] {
        let (shape, materials) = thinned(
            scene,
            pose,
            shown,
            topology,
            most,
            build::origin_for(&bounds),
        );
        light.place(shape, materials);
    }
    Ok(light)
}

type Piece = (Bounds, Option<MaterialId>);

/// The small pieces of a scene that is made of many, and the instances that are left.
fn split_crowd(
    scene: &Scene,
    pose: &Pose,
    shown: &[InstanceId],
    bounds: &Bounds,
) -> (Vec<Piece>, Vec<InstanceId>) {
    const MOST_CORNERS: usize = 3000;
    let small = bounds.size().max_element() / 24.0;
    let (mut crowd, mut others) = (Vec::new(), Vec::new());
    for &id in shown {
        let (shape, placed, first) = (scene.shape_of(id), pose.placed(scene, id), crowd.len());
        let material = scene.instances[id].material(
            shape
                .parts
                .iter()
                .max_by_key(|part| part.corners.len())
                .map_or(0, |part| part.slot),
        );
        if shape.parts_of(Topology::Triangles).next().is_none() {
            continue;
        }
        if placed.world_bounds().size().max_element() <= small {
            crowd.push((placed.world_bounds(), material));
            continue;
        }
        // A CAD export may hold a few separate bodies in each of its many objects.
        if shown.len() >= CROWD && shape.geometry.corner_count() <= MOST_CORNERS {
            crowd.extend(
                bodies(shape).map(|body| (body.transformed(&placed.world_from_stored), material)),
            );
        }
        if crowd.len() == first
            || crowd[first..]
                .iter()
                .any(|piece| piece.0.size().max_element() > small)
        {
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

/// The bounds of each run of triangles that touch the run's box so far.
fn bodies(shape: &Shape) -> impl Iterator<Item = Bounds> {
    let mut triangles = shape
        .triangle_starts()
        .map(|corner| shape.geometry.bounds_of_corners(corner..corner + 3))
        .peekable();
    std::iter::from_fn(move || {
        let mut body = triangles.next()?;
        while let Some(next) = triangles
            .next_if(|next| next.min.cmple(body.max).all() && next.max.cmpge(body.min).all())
        {
            body = body.union(next);
        }
        Some(body)
    })
}

/// One box around the pieces in each cell of a grid, with only the sides that face no other box.
fn boxes(crowd: &[Piece], bounds: &Bounds) -> (Shape, Vec<Option<MaterialId>>) {
    const SIDES: [(IVec3, [usize; 4]); 6] = [
        (IVec3::NEG_X, [0, 4, 6, 2]),
        (IVec3::X, [1, 3, 7, 5]),
        (IVec3::NEG_Y, [0, 1, 5, 4]),
        (IVec3::Y, [2, 6, 7, 3]),
        (IVec3::NEG_Z, [0, 2, 3, 1]),
        (IVec3::Z, [4, 5, 7, 6]),
    ];
    let sides_at = |cells_across: f64| {
        let (grid, mut cells) = (
            Grid::new(bounds, bounds.size().max_element() / cells_across),
            BTreeMap::<[i32; 3], Piece>::new(),
        );
        for piece in crowd {
            let merged = cells
                .entry(grid.place(piece.0.center()).as_ivec3().into())
                .or_insert(*piece);
            merged.0 = merged.0.union(piece.0);
        }
        let mut sides = Vec::new();
        for (&cell, &(own, material)) in &cells {
            let neighbour = |step: IVec3| {
                cells
                    .get(&(IVec3::from(cell) + step).to_array())
                    .map(|piece| piece.0)
            };
            // A box grows halfway to each neighbour, so that no gap shows the hollow inside.
            let mut grown = own;
            for axis in 0..3 {
                grown.min[axis] = neighbour(-IVec3::AXES[axis]).map_or(own.min[axis], |other| {
                    own.min[axis].min(f64::midpoint(own.min[axis], other.max[axis]))
                });
                grown.max[axis] = neighbour(IVec3::AXES[axis]).map_or(own.max[axis], |other| {
                    own.max[axis].max(f64::midpoint(own.max[axis], other.min[axis]))
                });
            }
            sides.extend(
                SIDES
                    .iter()
                    .filter(|(step, _)| neighbour(*step).is_none())
                    .map(|(_, corners)| (material, corners.map(|corner| grown.corners()[corner]))),
            );
        }
        sides
    };
    let fits = |sides: &Vec<_>| sides.len() as u64 * 2 <= TRIANGLES;
    let mut sides = [192.0, 96.0, 64.0, 48.0, 32.0, 24.0]
        .into_iter()
        .map(sides_at)
        .find(fits)
        .unwrap_or_else(|| sides_at(16.0));
    sides.sort_by_key(|side| side.0);
    let (origin, mut geometry, mut parts, mut materials) = (
        build::origin_for(bounds),
        Geometry::default(),
        Vec::new(),
        Vec::new(),
    );
    for (material, [a, b, c, d]) in sides {
        if materials.last() != Some(&material) {
            materials.push(material);
        }
        push_part(
            &mut parts,
            Topology::Triangles,
            materials.len() as u32 - 1,
            geometry.positions.len()..geometry.positions.len() + 6,
        );
        geometry
            .positions
            .extend([a, b, c, a, c, d].map(|corner| narrow(corner - origin)));
    }
    weld::weld(&mut geometry);
    (
        Shape::new(String::new(), origin, geometry, parts),
        materials,
    )
}

/// Every so many of the scene's lines or points.
fn thinned(
    scene: &Scene,
    pose: &Pose,
    shown: &[InstanceId],
    topology: Topology,
    most: u64,
    origin: DVec3,
) -> (Shape, Vec<Option<MaterialId>>) {
    let step = shown
        .iter()
        .map(|&id| scene.shape_of(id).count(topology))
        .sum::<u64>()
        / most
        + 1;
    let (mut geometry, mut parts, mut materials, mut numbers) =
        (Geometry::default(), Vec::new(), Vec::new(), 0_u64..);
    for &id in shown {
        let (shape, placed) = (scene.shape_of(id), pose.placed(scene, id));
        for part in shape.parts_of(topology) {
            let (material, first) = (
                scene.instances[id].material(part.slot),
                geometry.positions.len(),
            );
            for corner in part
                .starts()
                .filter(|_| numbers.next().is_some_and(|number| number % step == 0))
            {
                for vertex in (corner..corner + topology.corners())
                    .map(|corner| shape.geometry.vertex(corner))
                {
                    geometry
                        .positions
                        .push(narrow(placed.point(vertex) - origin));
                    geometry.colors.push(
                        shape
                            .geometry
                            .colors
                            .get(vertex)
                            .copied()
                            .unwrap_or(NO_COLOR),
                    );
                }
            }
            if materials.last() != Some(&material) {
                materials.push(material);
            }
            push_part(
                &mut parts,
                topology,
                materials.len() as u32 - 1,
                first..geometry.positions.len(),
            );
        }
    }
    (
        Shape::new(String::new(), origin, geometry, parts),
        materials,
    )
}
