//! Where a plane cuts a model: the outline, and the filled face of whatever is closed there.

mod fill;
mod picking;
#[cfg(test)]
mod tests;

use glam::{DVec2, DVec3};

use super::derived;
use super::near::{self, NOISE_SHARE, Sets};
use crate::diagnostic::Result;
use crate::job::Job;
use crate::math::{Bounds, area_normal};
use crate::scene::{InstanceId, Pose, Scene, Topology};

/// The points `p` with `normal · p = offset`. The normal has unit length, and points to the side that is cut away.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    pub normal: DVec3,
    pub offset: f64,
}

impl Plane {
    pub fn height(&self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.offset
    }
}

/// In world space.
#[derive(Debug, Default)]
pub struct Cut {
    pub outline: Vec<[DVec3; 2]>,
    /// They cover the material once, also where parts overlap, and face the side that is cut away.
    pub triangles: Vec<[DVec3; 3]>,
    pub area: f64,
    /// Whether some of the outline closes around nothing, as that of a sheet does.
    pub is_partly_open: bool,
}

impl Cut {
    pub fn new(
        scene: &Scene,
        pose: &Pose,
        instances: &[InstanceId],
        plane: &Plane,
        job: &Job,
    ) -> Result<Self> {
        let bounds = pose.loose_bounds(scene, instances.iter().copied());
        let noise = bounds.size().length() * NOISE_SHARE;

        let mut outline = Vec::new();
        for &id in instances {
            job.check()?;
            add_segments(scene, pose, id, plane, noise, &mut outline);
        }

        let ends = outline.as_flattened();
        let links = welded(ends, noise);
        let closed = on_loops(&links, ends.len());

        let center = bounds.center();
        let origin = center - plane.normal * plane.height(center);
        let x = plane.normal.any_orthonormal_vector();
        let y = plane.normal.cross(x);
        let flat = |end: u32| {
            let offset = ends[end as usize] - origin;
            DVec2::new(offset.dot(x), offset.dot(y))
        };
        let raised = |point: DVec2| origin + x * point.x + y * point.y;

        let edges = closed.iter().map(|link| link.map(flat));
        let triangles: Vec<[DVec3; 3]> = fill::triangles(edges, job)?
            .into_iter()
            .map(|triangle| triangle.map(raised))
            .collect();
        let areas = triangles
            .iter()
            .map(|&each| area_normal(each).length() / 2.0);

        Ok(Self {
            area: areas.sum::<f64>() + 0.0,
            is_partly_open: closed.len() < links.len(),
            outline,
            triangles,
        })
    }

    pub fn face_scene(&self) -> Scene {
        derived::loose_triangles(&self.triangles)
    }

    pub fn outline_scene(&self) -> Scene {
        derived::markers(&self.outline, &[])
    }
}

/// Adds a segment for each triangle that the plane cuts. All run the same way around the material.
fn add_segments(
    scene: &Scene,
    pose: &Pose,
    id: InstanceId,
    plane: &Plane,
    noise: f64,
    segments: &mut Vec<[DVec3; 2]>,
) {
    // What lies in the plane counts as cut away, so a cut along a face shows the material under it.
    let is_kept = |point: DVec3| plane.height(point) < -noise;
    let is_cut = |bounds: Bounds| {
        let sides = bounds.corners().map(is_kept);
        sides.contains(&true) && sides.contains(&false)
    };
    let crossing = |kept: DVec3, gone: DVec3| {
        let share = plane.height(kept) / (plane.height(kept) - plane.height(gone));
        kept.lerp(gone, share.min(1.0))
    };

    let shape = scene.shape_of(id);
    let placed = pose.placed(scene, id);
    if !is_cut(placed.world_bounds()) {
        return;
    }

    let is_deformed = pose.deformation(id).is_some();
    let blocks = shape.blocks().iter().filter(|block| {
        block.part.topology == Topology::Triangles
            && (is_deformed || is_cut(block.bounds.transformed(&placed.world_from_stored)))
    });
    for corner in blocks.flat_map(|block| block.part.starts()) {
        let points = shape
            .geometry
            .triangle(corner)
            .map(|vertex| placed.point(vertex));
        let kept = points.map(is_kept);

        let mut leaving = None;
        let mut returning = None;
        for (from, to) in [(0, 1), (1, 2), (2, 0)] {
            match (kept[from], kept[to]) {
                (true, false) => leaving = Some(crossing(points[from], points[to])),
                (false, true) => returning = Some(crossing(points[to], points[from])),
                _ => {}
            }
        }

        match leaving.zip(returning) {
            Some((from, to)) if placed.is_mirrored() => segments.push([to, from]),
            Some((from, to)) => segments.push([from, to]),
            None => {}
        }
    }
}

/// Each segment that has a length, as the first ends that lie where its own do.
fn welded(ends: &[DVec3], noise: f64) -> Vec<[u32; 2]> {
    let mut sets = Sets::new(ends.len());
    near::each_pair(ends, noise, |a, b| sets.join(a as u32, b as u32));

    (0..ends.len() as u32)
        .step_by(2)
        .map(|start| [sets.first(start), sets.first(start + 1)])
        .filter(|[from, to]| from != to)
        .collect()
}

/// The links that form loops. A walk gives up a loop when it meets itself, and steps back from a dead end.
fn on_loops(links: &[[u32; 2]], points: usize) -> Vec<[u32; 2]> {
    let mut unwalked: Vec<Vec<u32>> = vec![Vec::new(); points];
    for &[from, to] in links {
        unwalked[from as usize].push(to);
    }

    let mut closed = Vec::new();
    let mut place_on_path: Vec<Option<usize>> = vec![None; points];
    for &[start, _] in links {
        let mut path = vec![start];
        place_on_path[start as usize] = Some(0);

        while let Some(&last) = path.last() {
            let Some(next) = unwalked[last as usize].pop() else {
                place_on_path[last as usize] = None;
                path.pop();
                continue;
            };
            let Some(place) = place_on_path[next as usize] else {
                place_on_path[next as usize] = Some(path.len());
                path.push(next);
                continue;
            };

            closed.extend(path[place..].windows(2).map(|pair| [pair[0], pair[1]]));
            closed.push([last, next]);
            for point in path.drain(place + 1..) {
                place_on_path[point as usize] = None;
            }
        }
    }
    closed
}
