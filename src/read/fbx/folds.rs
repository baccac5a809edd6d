//! Chooses the diagonals of a skin's quads by how its clips bend them.
//!
//! FBX keeps quads, which the program that animated them split anew for each frame. Ours are split once. At a bent elbow
//! a quad turns concave, and with the wrong diagonal one of its triangles folds over and juts out of the limb.

use foldhash::HashSet;
use glam::DVec3;

use crate::diagnostic::Result;
use crate::job::Job;
use crate::math::{area_normal, widen};
use crate::scene::animation::{Animation, Moment};
use crate::scene::{Geometry, InstanceId, Pose, Scene, Shape};

/// So many poses are tried at most, and fewer if they would move more vertices and nodes than this in all.
const MOST_POSES: usize = 64;
const MOST_POSED_ITEMS: usize = 1 << 18;

/// A convex quad `abcd` is split into `abc` and `acd`. These are the places of `a`, `b`, `c` and `d` among the six corners.
const OUTLINE: [usize; 4] = [0, 1, 2, 5];

/// The same six corners as `abd` and `bcd`.
const OTHER_SPLIT: [usize; 6] = [0, 1, 5, 1, 2, 5];

/// Two triangles within 60 degrees of each other count as one flat face.
const FLAT_COSINE: f64 = 0.5;

struct Quad {
    first_corner: usize,
    /// How much more area has folded over with its own diagonal than with the other, in the poses so far.
    excess_fold: f64,
}

pub fn avoid(scene: &mut Scene, job: &Job) -> Result<()> {
    let deformed = scene
        .instances
        .iter()
        .filter(|instance| instance.deformer.is_some());
    let vertices: usize = deformed
        .map(|instance| scene.shapes[instance.shape].geometry.positions.len())
        .sum();
    let poses = MOST_POSES.min(MOST_POSED_ITEMS / (vertices + scene.nodes.len()).max(1));
    if poses == 0 || scene.animation.clips.is_empty() {
        return Ok(());
    }

    let mut seen = HashSet::default();
    let mut skins: Vec<(InstanceId, Vec<Quad>)> = scene
        .instance_ids()
        .filter(|&id| {
            scene.instances[id].skin().is_some() && seen.insert(scene.instances[id].shape)
        })
        .map(|id| (id, convex_quads(scene.shape_of(id))))
        .collect();
    if skins.iter().all(|(_, quads)| quads.is_empty()) {
        return Ok(());
    }

    for moment in spread_over_clips(&scene.animation, poses) {
        job.check()?;
        let pose = Pose::new(scene, Some(moment));
        for (id, quads) in &mut skins {
            measure_folds(
                quads,
                &scene.shape_of(*id).geometry,
                pose.placed(scene, *id).positions,
            );
        }
    }

    for (id, mut quads) in skins {
        quads.retain(|quad| quad.excess_fold > 0.0);
        let shape = scene.instances[id].shape.index();
        split_otherwise(&quads, &mut scene.shapes[shape].geometry);
    }
    Ok(())
}

fn spread_over_clips(animation: &Animation, count: usize) -> impl Iterator<Item = Moment> {
    let clips = &animation.clips;
    let per_clip = count.div_ceil(clips.len());

    (0..count).map(move |number| {
        let clip = number % clips.len();
        let share = (number / clips.len() + 1) as f64 / per_clip as f64;
        let seconds = &clips[clip].seconds;
        Moment {
            seconds: seconds.start + share * (seconds.end - seconds.start),
            clip: Some(clip),
        }
    })
}

/// The quads for which either diagonal serves at rest.
fn convex_quads(shape: &Shape) -> Vec<Quad> {
    let geometry = &shape.geometry;
    let point_at = |corner: usize| geometry.points[geometry.vertex(corner)];
    let is_convex = |&first: &usize| {
        let [a, b, c, d] = outline(geometry, &geometry.positions, first);
        point_at(first) == point_at(first + 3) && cosine(halves([b, c, d, a])) > 0.0
    };

    let quads = shape
        .source
        .faces()
        .filter(|face| face.corners.len() == OTHER_SPLIT.len());
    quads
        .map(|face| face.corners.start)
        .filter(is_convex)
        .map(|first_corner| Quad {
            first_corner,
            excess_fold: 0.0,
        })
        .collect()
}

fn outline(geometry: &Geometry, positions: &[[f32; 3]], first_corner: usize) -> [DVec3; 4] {
    OUTLINE.map(|place| widen(positions[geometry.vertex(first_corner + place)]))
}

fn measure_folds(quads: &mut [Quad], geometry: &Geometry, positions: &[[f32; 3]]) {
    for quad in quads {
        let [a, b, c, d] = outline(geometry, positions, quad.first_corner);
        quad.excess_fold += folded_area([a, b, c, d]) - folded_area([b, c, d, a]);
    }
}

/// The normals of a quad's halves, with its diagonal from `a` to `c`. Each is as long as twice its half's area.
fn halves([a, b, c, d]: [DVec3; 4]) -> [DVec3; 2] {
    [area_normal([a, b, c]), area_normal([a, c, d])]
}

fn cosine([first, second]: [DVec3; 2]) -> f64 {
    first.normalize_or_zero().dot(second.normalize_or_zero())
}

/// Twice the area that folds over with the diagonal from `a` to `c`, and would lie flat with the other.
///
/// A quad that is twisted is bent along both diagonals, and neither is better.
fn folded_area([a, b, c, d]: [DVec3; 4]) -> f64 {
    let own = halves([a, b, c, d]);
    let is_folded = cosine(own) < -FLAT_COSINE && cosine(halves([b, c, d, a])) > FLAT_COSINE;
    if is_folded {
        own[0].length().min(own[1].length())
    } else {
        0.0
    }
}

fn split_otherwise(quads: &[Quad], geometry: &mut Geometry) {
    let reorder = |vertices: &mut [u32]| {
        for quad in quads {
            let own = &mut vertices[quad.first_corner..][..OTHER_SPLIT.len()];
            own.copy_from_slice(&OTHER_SPLIT.map(|place| own[place]));
        }
    };

    match &mut geometry.indices {
        Some(indices) => reorder(indices),
        None => {
            let mut vertices: Vec<u32> = (0..geometry.positions.len() as u32).collect();
            reorder(&mut vertices);
            *geometry = geometry.gather(&vertices);
        }
    }
}
