//! Holes, flipped faces and other defects. Corners at the same position count as one point.

use std::collections::BTreeMap;

use foldhash::HashMap;
use glam::DVec3;
use rayon::prelude::*;

use crate::build::weld::first_at_same_position;
use crate::diagnostic::Result;
use crate::job::Job;
use crate::math::{area_normal, widen};
use crate::scene::geometry::triangle_points;
use crate::scene::{InstanceId, Place, Pose, Scene, ShapeId};

/// More marks than this of one kind are counted but not shown.
const MOST_MARKS: usize = 50_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    OpenEdges,
    Holes,
    NonManifoldEdges,
    FlippedEdges,
    DegenerateFaces,
    DuplicateFaces,
    BadNormals,
    UnusedVertices,
    MissingTextures,
}

impl Kind {
    pub const ALL: [Self; 9] = [
        Self::OpenEdges,
        Self::Holes,
        Self::NonManifoldEdges,
        Self::FlippedEdges,
        Self::DegenerateFaces,
        Self::DuplicateFaces,
        Self::BadNormals,
        Self::UnusedVertices,
        Self::MissingTextures,
    ];

    /// Singular and plural.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::OpenEdges => ("open edge", "open edges"),
            Self::Holes => ("hole", "holes"),
            Self::NonManifoldEdges => ("non-manifold edge", "non-manifold edges"),
            Self::FlippedEdges => ("edge of a flipped face", "edges of flipped faces"),
            Self::DegenerateFaces => ("degenerate face", "degenerate faces"),
            Self::DuplicateFaces => ("duplicate face", "duplicate faces"),
            Self::BadNormals => ("zero or NaN normal", "zero or NaN normals"),
            Self::UnusedVertices => ("unused vertex", "unused vertices"),
            Self::MissingTextures => ("missing texture", "missing textures"),
        }
    }
}

/// An edge of a triangle, by the corner that it starts at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark {
    pub shape: ShapeId,
    pub corners: [u32; 2],
}

#[derive(Clone, Debug, Default)]
pub struct Finding {
    pub count: u64,
    pub first: Option<Place>,
    pub marks: Vec<Mark>,
}

#[derive(Clone, Debug, Default)]
struct Verdict {
    is_closed: bool,
    /// The first corners of the duplicate faces, rising: they must not add to the volume.
    duplicates: Vec<u32>,
}

#[derive(Debug, Default)]
pub struct Report {
    findings: [Finding; Kind::ALL.len()],
    /// By shape.
    verdicts: Vec<Verdict>,
}

/// A triangle of a surface: its points, and the place of its first corner.
#[derive(Clone, Copy)]
struct Triangle {
    points: [u32; 3],
    shape: ShapeId,
    corner: u32,
}

impl Triangle {
    fn edge(&self, side: u32) -> Mark {
        Mark {
            shape: self.shape,
            corners: [self.corner + side, self.corner + (side + 1) % 3],
        }
    }
}

impl Report {
    pub fn new(scene: &Scene, job: &Job) -> Result<Self> {
        let ids: Vec<ShapeId> = (0..scene.shapes.len() as u32).map(ShapeId).collect();
        let surfaces: Vec<&[ShapeId]> = ids
            .chunk_by(|&a, &b| {
                scene.shapes[a].surface.is_some()
                    && scene.shapes[a].surface == scene.shapes[b].surface
            })
            .collect();
        let mut report = Self::default();
        job.expect(surfaces.len() as u64);
        for batch in surfaces.chunks(1024) {
            let judged: Vec<Self> = batch
                .par_iter()
                .map(|surface| job.advance(1).map(|()| Self::of_surface(scene, surface)))
                .collect::<Result<_>>()?;
            for (surface, own) in batch.iter().zip(judged) {
                report.verdicts.extend(own.verdicts);
                for (all, own) in report
                    .findings
                    .iter_mut()
                    .zip(own.findings)
                    .filter(|_| !scene.shapes[surface[0]].is_variant)
                {
                    all.count += own.count;
                    all.marks.extend(
                        own.marks
                            .into_iter()
                            .take(MOST_MARKS.saturating_sub(all.marks.len())),
                    );
                }
            }
        }
        for finding in &mut report.findings {
            finding.first = finding
                .marks
                .first()
                .and_then(|mark| {
                    scene.shapes[mark.shape]
                        .source
                        .face_at(mark.corners[0] as usize)
                })
                .map(|face| face.place);
        }
        for (kind, flaw) in [
            (Kind::BadNormals, &scene.bad_normals),
            (Kind::UnusedVertices, &scene.unused_positions),
        ] {
            report.findings[kind as usize] = Finding {
                count: flaw.count,
                first: flaw.first,
                marks: Vec::new(),
            };
        }
        let missing: foldhash::HashSet<&str> = scene
            .images
            .iter()
            .filter(|image| image.found.is_none())
            .map(|image| image.written.as_str())
            .collect();
        report.findings[Kind::MissingTextures as usize].count = missing.len() as u64;
        Ok(report)
    }

    pub fn finding(&self, kind: Kind) -> &Finding {
        &self.findings[kind as usize]
    }

    pub fn is_watertight(&self) -> bool {
        self.verdicts.iter().all(|verdict| verdict.is_closed)
    }

    fn of_surface(scene: &Scene, surface: &[ShapeId]) -> Self {
        let mut report = Self {
            verdicts: vec![Verdict::default(); surface.len()],
            ..Self::default()
        };
        let mut triangles = report.sound_triangles(scene, surface);
        report.set_duplicates_aside(&mut triangles, surface[0]);
        report.judge_edges(&triangles);
        let is_closed = [Kind::OpenEdges, Kind::NonManifoldEdges, Kind::FlippedEdges]
            .iter()
            .all(|&kind| report.finding(kind).count == 0);
        for verdict in &mut report.verdicts {
            verdict.is_closed = is_closed;
            verdict.duplicates.sort_unstable();
        }
        for finding in &mut report.findings {
            finding.marks.sort_unstable();
            finding.marks.truncate(MOST_MARKS);
        }
        if report.finding(Kind::Holes).count > 0 {
            report.findings[Kind::Holes as usize].marks =
                report.finding(Kind::OpenEdges).marks.clone();
        }
        report
    }

    fn add(&mut self, kind: Kind, marks: impl IntoIterator<Item = Mark>) {
        self.findings[kind as usize].count += 1;
        self.findings[kind as usize].marks.extend(marks);
    }

    /// The surface's triangles that have an area.
    fn sound_triangles(&mut self, scene: &Scene, surface: &[ShapeId]) -> Vec<Triangle> {
        let positions: Vec<[f32; 3]> = surface
            .iter()
            .flat_map(|&shape| &scene.shapes[shape].geometry.positions)
            .copied()
            .collect();
        // Groups with different origins lie far apart, however equal their stored positions are.
        let mut origins: Vec<DVec3> = Vec::new();
        let mut tags = Vec::new();
        for shape in surface
            .iter()
            .map(|&id| &scene.shapes[id])
            .filter(|_| surface.len() > 1)
        {
            let known = origins.iter().position(|&origin| origin == shape.origin);
            tags.resize(
                tags.len() + shape.geometry.positions.len(),
                known.unwrap_or(origins.len()) as u32,
            );
            origins.extend(known.is_none().then_some(shape.origin));
        }
        let (points, mut triangles, mut base) =
            (first_at_same_position(&positions, &tags), Vec::new(), 0);
        for &id in surface {
            let shape = &scene.shapes[id];
            for corner in shape.triangle_starts() {
                let vertices = shape.geometry.triangle(corner).map(|vertex| base + vertex);
                let triangle = Triangle {
                    points: vertices.map(|vertex| points[vertex]),
                    shape: id,
                    corner: corner as u32,
                };
                let [a, b, c] = triangle_points(&positions, vertices);
                // Thinner than this, a triangle's height is the rounding of its coordinates.
                let longest = (b - a)
                    .length_squared()
                    .max((c - a).length_squared())
                    .max((c - b).length_squared());
                if area_normal([a, b, c]).length() > longest * 3e-8 {
                    triangles.push(triangle);
                } else {
                    self.add(
                        Kind::DegenerateFaces,
                        (0..3).map(|side| triangle.edge(side)),
                    );
                }
            }
            base += shape.geometry.positions.len();
        }
        triangles
    }

    fn set_duplicates_aside(&mut self, triangles: &mut Vec<Triangle>, first_shape: ShapeId) {
        let sorted = |triangle: &Triangle| {
            let [a, b, c] = triangle.points;
            (a.min(b).min(c), a.max(b).max(c), a ^ b ^ c)
        };
        triangles.par_sort_unstable_by_key(|triangle| {
            (sorted(triangle), triangle.shape, triangle.corner)
        });
        triangles.dedup_by(|later, earlier| {
            let is_duplicate = sorted(later) == sorted(earlier);
            if is_duplicate {
                self.add(Kind::DuplicateFaces, (0..3).map(|side| later.edge(side)));
                self.verdicts[later.shape.index() - first_shape.index()]
                    .duplicates
                    .push(later.corner);
            }
            is_duplicate
        });
    }

    fn judge_edges(&mut self, triangles: &[Triangle]) {
        // The two points, low one first, and three times the triangle's number plus the side.
        let ends = |side: u32| {
            let points = triangles[side as usize / 3].points;
            (points[side as usize % 3], points[(side as usize + 1) % 3])
        };
        let mut sides: Vec<[u32; 3]> = (0..3 * triangles.len() as u32)
            .map(|side| (ends(side), side))
            .map(|((a, b), side)| [a.min(b), a.max(b), side])
            .collect();
        sides.par_sort_unstable_by_key(|&[low, high, side]| {
            (u64::from(low) << 32 | u64::from(high), side)
        });
        let mut loops = Loops::default();
        for edge in sides.chunk_by(|a, b| a[..2] == b[..2]) {
            let marks = edge
                .iter()
                .map(|&[.., side]| triangles[side as usize / 3].edge(side % 3))
                .max();
            match edge {
                [[a, b, _]] => {
                    self.add(Kind::OpenEdges, marks);
                    self.findings[Kind::Holes as usize].count += u64::from(loops.closes(*a, *b));
                }
                [[.., one], [.., other]] if ends(*one) == ends(*other) => {
                    self.add(Kind::FlippedEdges, marks)
                }
                [_, _] => {}
                _ => self.add(Kind::NonManifoldEdges, marks),
            }
        }
    }

    /// What some instances enclose. `None` unless they are closed, with every group of their objects among them.
    pub fn volume(&self, scene: &Scene, pose: &Pose, instances: &[InstanceId]) -> Option<f64> {
        let (mut total, mut stored_volumes) = (0.0, HashMap::default());
        // For each object of several groups: its signed volume, its point of reference, and how many groups were seen.
        let mut objects: BTreeMap<u32, (f64, DVec3, usize)> = BTreeMap::new();
        for &id in instances {
            let (shape_id, shape, placed) = (
                scene.instances[id].shape,
                scene.shape_of(id),
                pose.placed(scene, id),
            );
            let verdict =
                Some(&self.verdicts[shape_id.index()]).filter(|verdict| verdict.is_closed)?;
            let signed_about = |center: DVec3| {
                let corners = shape
                    .triangle_starts()
                    .filter(|&corner| verdict.duplicates.binary_search(&(corner as u32)).is_err());
                let cones = corners.map(|corner| {
                    triangle_points(placed.positions, shape.geometry.triangle(corner))
                        .map(|point| point - center)
                });
                cones.map(|[a, b, c]| a.dot(b.cross(c))).sum::<f64>() / 6.0
            };
            let (scale, center) = (
                placed.world_from_stored.matrix3.determinant().abs(),
                widen(placed.positions[0]),
            );
            match shape.surface {
                Some(surface) => {
                    let object = objects.entry(surface).or_insert((0.0, center, 0));
                    (object.0, object.2) =
                        (object.0 + signed_about(object.1) * scale, object.2 + 1);
                }
                None if pose.deformed(id).is_some() => total += signed_about(center).abs() * scale,
                None => {
                    total += stored_volumes
                        .entry(shape_id)
                        .or_insert_with(|| signed_about(center))
                        .abs()
                        * scale
                }
            }
        }
        let groups = scene
            .shapes
            .iter()
            .filter(|shape| {
                shape
                    .surface
                    .is_some_and(|surface| objects.contains_key(&surface))
            })
            .count();
        (groups == objects.values().map(|object| object.2).sum::<usize>())
            .then(|| total + objects.values().map(|object| object.0.abs()).sum::<f64>())
    }
}

/// Counts the loops among edges: each edge between two points that are joined already closes one.
#[derive(Default)]
struct Loops {
    parents: HashMap<u32, u32>,
}

impl Loops {
    fn root(&mut self, mut point: u32) -> u32 {
        while let Some(&parent) = self.parents.get(&point) {
            let next = self.parents.get(&parent).copied().unwrap_or(parent);
            self.parents.insert(point, next);
            point = next;
        }
        point
    }

    fn closes(&mut self, a: u32, b: u32) -> bool {
        let (a, b) = (self.root(a), self.root(b));
        if a != b {
            self.parents.insert(a.max(b), a.min(b));
        }
        a == b
    }
}
