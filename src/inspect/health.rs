//! Holes, flipped faces and other defects. Corners within rounding noise of each other count as one point.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use glam::DVec3;
use rayon::prelude::*;

use super::near::{self, NOISE_SHARE, Sets};
use super::print::{self, Placements, Shells};
use crate::build::weld::first_at_same_position;
use crate::diagnostic::Result;
use crate::job::Job;
use crate::math::{Bounds, area_normal, widen};
use crate::memory;
use crate::scene::NodeId;
use crate::scene::geometry::triangle_points;
use crate::scene::{InstanceId, Place, Pose, Scene, Shape, ShapeId};

/// More marks than this of one kind are counted but not shown.
const MOST_MARKS: usize = 50_000;
/// Surfaces are checked in parallel this many at a time, which bounds the memory that their marks take.
const SURFACES_PER_BATCH: usize = 1024;
/// About what checking takes beside the scene.
const BYTES_PER_CORNER: u64 = 24;
const BYTES_PER_CORNER_FOR_PRINT: u64 = 48;
/// A triangle that is thinner than this, as height over longest side, owes its area to rounded coordinates.
const THINNEST_TRIANGLE: f64 = 3e-8;
/// The share by which a wall may fall short of the least that is asked for.
const WALL_TOLERANCE: f64 = 1e-4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Defect {
    OpenEdges,
    Holes,
    NonManifoldEdges,
    FlippedEdges,
    DegenerateFaces,
    DuplicateFaces,
    BadNormals,
    UnusedVertices,
    MissingTextures,
    InsideOutShells,
    IntersectingFaces,
    ThinFaces,
}

const DEFECT_KINDS: usize = Defect::ALL.len() + Defect::FOR_PRINT.len();

impl Defect {
    /// Those that only [`Report::for_print`] looks for.
    pub const FOR_PRINT: [Self; 3] = [
        Self::InsideOutShells,
        Self::IntersectingFaces,
        Self::ThinFaces,
    ];

    /// Those that every check looks for.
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

    /// Its name in JSON and on the command line, which never changes.
    pub fn id(self) -> &'static str {
        match self {
            Self::OpenEdges => "open_edges",
            Self::Holes => "holes",
            Self::NonManifoldEdges => "non_manifold_edges",
            Self::FlippedEdges => "flipped_edges",
            Self::DegenerateFaces => "degenerate_faces",
            Self::DuplicateFaces => "duplicate_faces",
            Self::BadNormals => "bad_normals",
            Self::UnusedVertices => "unused_vertices",
            Self::MissingTextures => "missing_textures",
            Self::InsideOutShells => "inside_out_shells",
            Self::IntersectingFaces => "intersecting_faces",
            Self::ThinFaces => "thin_faces",
        }
    }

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
            Self::InsideOutShells => ("inside-out shell", "inside-out shells"),
            Self::IntersectingFaces => ("intersecting face", "intersecting faces"),
            Self::ThinFaces => ("face of a thin wall", "faces of thin walls"),
        }
    }
}

/// An edge of a triangle, given by the corners at its two ends.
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

impl Finding {
    fn locate_first_mark(&mut self, scene: &Scene) {
        if let Some(mark) = self.marks.first() {
            let source = &scene.shapes[mark.shape].source;
            let face = source.face_at(mark.corners[0] as usize);
            self.first = face.map(|face| face.place);
        }
    }
}

/// What is known of one shape.
#[derive(Clone, Debug, Default)]
struct Verdict {
    is_closed: bool,
    /// The first corners of the duplicate faces, in rising order. They must not add to the volume.
    duplicates: Vec<u32>,
    /// The wall behind each triangle, by its first corner over three. Infinite where there is none.
    walls: Arc<[f32]>,
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    findings: [Finding; DEFECT_KINDS],
    /// One for each shape.
    verdicts: Vec<Verdict>,
}

/// A triangle of a surface, with vertices at the same position welded into one point.
#[derive(Clone, Copy)]
struct WeldedTriangle {
    points: [u32; 3],
    shape: ShapeId,
    first_corner: u32,
}

impl WeldedTriangle {
    fn edge(&self, side: u32) -> Mark {
        self.edges()[side as usize]
    }

    fn edges(&self) -> [Mark; 3] {
        triangle_marks(self.shape, self.first_corner)
    }

    /// Equal for triangles that have the same points in any order.
    fn unordered_key(&self) -> (u32, u32, u32) {
        let [a, b, c] = self.points;
        (a.min(b).min(c), a.max(b).max(c), a ^ b ^ c)
    }
}

/// One side of one triangle. The sides of neighbouring triangles have the same `low` and `high` points.
#[derive(Clone, Copy)]
struct HalfEdge {
    low: u32,
    high: u32,
    /// Three times the triangle's index, plus the side.
    index: u32,
}

impl HalfEdge {
    /// Equal for all half-edges along one edge.
    fn edge_key(&self) -> u64 {
        u64::from(self.low) << 32 | u64::from(self.high)
    }
}

/// The volume of a surface that is made of several shapes, while it is being summed.
struct SurfaceVolume {
    signed: f64,
    /// All the surface's shapes must measure from the same point.
    apex: DVec3,
    shapes_seen: usize,
}

impl Report {
    pub fn new(scene: &Scene, job: &Job) -> Result<Self> {
        Self::of_scene(scene, None, job)
    }

    /// Also finds inside-out shells and intersecting faces, and measures the walls.
    pub fn for_print(scene: &Scene, job: &Job) -> Result<Self> {
        Self::of_scene(scene, Some(&Placements::at_rest(scene)), job)
    }

    fn of_scene(scene: &Scene, for_print: Option<&Placements>, job: &Job) -> Result<Self> {
        let corners: usize = scene
            .shapes
            .iter()
            .map(|shape| shape.geometry.corner_count())
            .sum();
        let bytes_per_corner = match for_print {
            Some(_) => BYTES_PER_CORNER_FOR_PRINT,
            None => BYTES_PER_CORNER,
        };
        let _share = memory::allowance().take(bytes_per_corner * corners as u64, job)?;

        let ids: Vec<ShapeId> = (0..scene.shapes.len() as u32).map(ShapeId).collect();
        let share_a_surface = |&a: &ShapeId, &b: &ShapeId| {
            let surface = scene.shapes[a].surface;
            surface.is_some() && surface == scene.shapes[b].surface
        };
        let surfaces: Vec<&[ShapeId]> = ids.chunk_by(share_a_surface).collect();

        let mut report = Self::default();
        job.expect(surfaces.len() as u64);
        for batch in surfaces.chunks(SURFACES_PER_BATCH) {
            let surface_reports: Vec<Self> = batch
                .par_iter()
                .map(|surface| Self::of_surface(scene, surface, for_print, job))
                .collect::<Result<_>>()?;

            for surface_report in surface_reports {
                report.verdicts.extend(surface_report.verdicts);
                report.merge_findings(surface_report.findings);
            }
        }

        report.locate_first_marks(scene);
        report.add_reader_findings(scene);
        Ok(report)
    }

    fn merge_findings(&mut self, findings: [Finding; DEFECT_KINDS]) {
        for (total, finding) in self.findings.iter_mut().zip(findings) {
            let room = MOST_MARKS.saturating_sub(total.marks.len());
            total.count += finding.count;
            total.marks.extend(finding.marks.into_iter().take(room));
        }
    }

    /// Looks up where in its file each finding first occurs.
    fn locate_first_marks(&mut self, scene: &Scene) {
        for finding in &mut self.findings {
            finding.locate_first_mark(scene);
        }
    }

    /// Adds the defects that were noticed while the file was read.
    fn add_reader_findings(&mut self, scene: &Scene) {
        for (kind, flaw) in [
            (Defect::BadNormals, &scene.bad_normals),
            (Defect::UnusedVertices, &scene.unused_positions),
        ] {
            *self.finding_mut(kind) = Finding {
                count: flaw.count,
                first: flaw.first,
                marks: Vec::new(),
            };
        }

        let missing: HashSet<&str> = scene
            .images
            .iter()
            .filter(|image| image.found.is_none())
            .map(|image| image.written.as_str())
            .collect();
        self.finding_mut(Defect::MissingTextures).count = missing.len() as u64;
    }

    pub fn finding(&self, kind: Defect) -> &Finding {
        &self.findings[kind as usize]
    }

    fn finding_mut(&mut self, kind: Defect) -> &mut Finding {
        &mut self.findings[kind as usize]
    }

    pub fn is_watertight(&self) -> bool {
        self.verdicts.iter().all(|verdict| verdict.is_closed)
    }

    /// The wall behind the triangle that starts at a corner, in the file's units, where the shape is placed smallest.
    pub fn wall(&self, shape: ShapeId, corner: usize) -> Option<f32> {
        let wall = *self.verdicts[shape.index()].walls.get(corner / 3)?;
        wall.is_finite().then_some(wall)
    }

    /// Every wall that was measured.
    pub fn walls(&self) -> impl Iterator<Item = f32> {
        let all = self.verdicts.iter().flat_map(|verdict| &*verdict.walls);
        all.copied().filter(|wall| wall.is_finite())
    }

    /// `None` unless the model is watertight.
    pub fn thinnest_wall(&self) -> Option<f64> {
        let thinnest = self.walls().reduce(f32::min)?;
        self.is_watertight().then_some(thinnest.into())
    }

    /// The same report, in which the faces of walls under `least` are a finding.
    pub fn with_min_wall(&self, scene: &Scene, least: f64) -> Self {
        // A wall that was drawn at just the limit must not fail by its rounding.
        let limit = (least * (1.0 - WALL_TOLERANCE)) as f32;

        let mut thin = Finding::default();
        for (id, shape) in (0..).map(ShapeId).zip(&scene.shapes) {
            let is_thin = |&corner: &usize| self.wall(id, corner).is_some_and(|wall| wall < limit);
            for corner in shape.triangle_starts().filter(is_thin) {
                thin.count += 1;
                if thin.marks.len() < MOST_MARKS {
                    thin.marks.extend(triangle_marks(id, corner as u32));
                }
            }
        }

        let mut report = self.clone();
        thin.locate_first_mark(scene);
        *report.finding_mut(Defect::ThinFaces) = thin;
        report
    }

    fn of_surface(
        scene: &Scene,
        surface: &[ShapeId],
        for_print: Option<&Placements>,
        job: &Job,
    ) -> Result<Self> {
        let mut report = Self {
            verdicts: vec![Verdict::default(); surface.len()],
            ..Self::default()
        };
        let mut triangles = report.sound_triangles(scene, surface);
        job.check()?;
        report.remove_duplicates(&mut triangles, surface[0]);

        let mut shells = for_print.map(|_| Shells::new(triangles.len()));
        report.check_edges(&triangles, shells.as_mut());

        if let Some((placements, shells)) = for_print.zip(shells) {
            let corners: Vec<[u32; 3]> = triangles.iter().map(|each| each.points).collect();
            let found = print::examine(placements, surface, &corners, shells, job)?;
            report.add_print_findings(scene, surface, &triangles, &found);
        }
        job.advance(1)?;

        let is_closed = [
            Defect::OpenEdges,
            Defect::NonManifoldEdges,
            Defect::FlippedEdges,
        ]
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

        // A hole is shown by the open edges around it.
        if report.finding(Defect::Holes).count > 0 {
            let rims = report.finding(Defect::OpenEdges).marks.clone();
            report.finding_mut(Defect::Holes).marks = rims;
        }
        Ok(report)
    }

    fn add_print_findings(
        &mut self,
        scene: &Scene,
        surface: &[ShapeId],
        triangles: &[WeldedTriangle],
        found: &print::Found,
    ) {
        let inside_out = self.finding_mut(Defect::InsideOutShells);
        inside_out.count = found.inside_out_shells;

        // A shell of too many faces is marked all over but thinly, and not in one patch.
        let step = 3 * found.inside_out_faces.len() / MOST_MARKS + 1;
        for &face in found.inside_out_faces.iter().step_by(step) {
            inside_out.marks.extend(triangles[face].edges());
        }

        for &face in &found.intersecting_faces {
            self.add(Defect::IntersectingFaces, triangles[face].edges());
        }

        let unmeasured =
            |&id: &ShapeId| vec![f32::INFINITY; scene.shapes[id].geometry.corner_count() / 3];
        let mut walls: Vec<Vec<f32>> = surface.iter().map(unmeasured).collect();
        for (triangle, &wall) in triangles.iter().zip(&found.walls) {
            let shape = triangle.shape.index() - surface[0].index();
            walls[shape][triangle.first_corner as usize / 3] = wall;
        }
        for (verdict, walls) in self.verdicts.iter_mut().zip(walls) {
            verdict.walls = walls.into();
        }
    }

    fn add(&mut self, kind: Defect, marks: impl IntoIterator<Item = Mark>) {
        let finding = self.finding_mut(kind);
        finding.count += 1;
        finding.marks.extend(marks);
    }

    /// The surface's triangles that have an area. The others are reported as degenerate.
    fn sound_triangles(&mut self, scene: &Scene, surface: &[ShapeId]) -> Vec<WeldedTriangle> {
        let positions: Vec<[f32; 3]> = surface
            .iter()
            .flat_map(|&shape| &scene.shapes[shape].geometry.positions)
            .copied()
            .collect();
        let points = welded_points(scene, surface, &positions);

        let mut triangles = Vec::new();
        let mut base_vertex = 0;
        for &id in surface {
            let shape = &scene.shapes[id];
            for corner in shape.triangle_starts() {
                let vertices = shape
                    .geometry
                    .triangle(corner)
                    .map(|vertex| base_vertex + vertex);
                let triangle = WeldedTriangle {
                    points: vertices.map(|vertex| points[vertex]),
                    shape: id,
                    first_corner: corner as u32,
                };

                let [a, b, c] = triangle.points;
                let is_collapsed = a == b || b == c || c == a;
                if !is_collapsed && has_area(triangle_points(&positions, vertices)) {
                    triangles.push(triangle);
                } else {
                    self.add(Defect::DegenerateFaces, triangle.edges());
                }
            }
            base_vertex += shape.geometry.positions.len();
        }
        triangles
    }

    /// Of triangles with the same points, keeps the first and reports the rest.
    fn remove_duplicates(&mut self, triangles: &mut Vec<WeldedTriangle>, first_shape: ShapeId) {
        triangles.par_sort_unstable_by_key(|triangle| {
            (
                triangle.unordered_key(),
                triangle.shape,
                triangle.first_corner,
            )
        });

        triangles.dedup_by(|later, earlier| {
            let is_duplicate = later.unordered_key() == earlier.unordered_key();
            if is_duplicate {
                self.add(Defect::DuplicateFaces, later.edges());
                let verdict = &mut self.verdicts[later.shape.index() - first_shape.index()];
                verdict.duplicates.push(later.first_corner);
            }
            is_duplicate
        });
    }

    /// Reports each edge that does not have exactly two triangles running along it in opposite directions.
    fn check_edges(&mut self, triangles: &[WeldedTriangle], mut shells: Option<&mut Shells>) {
        let directed_ends = |index: u32| {
            let points = triangles[index as usize / 3].points;
            (points[index as usize % 3], points[(index as usize + 1) % 3])
        };
        let mark_of = |half: &HalfEdge| triangles[half.index as usize / 3].edge(half.index % 3);

        // Sorting brings the half-edges of each edge together.
        let mut half_edges: Vec<HalfEdge> = (0..3 * triangles.len() as u32)
            .map(|index| {
                let (from, to) = directed_ends(index);
                HalfEdge {
                    low: from.min(to),
                    high: from.max(to),
                    index,
                }
            })
            .collect();
        half_edges.par_sort_unstable_by_key(|half| (half.edge_key(), half.index));

        let mut loops = Loops::default();
        for edge in half_edges.chunk_by(|a, b| a.edge_key() == b.edge_key()) {
            if let Some(shells) = &mut shells {
                shells.add_edge(edge.iter().map(|half| print::Side {
                    face: half.index / 3,
                    is_rising: directed_ends(half.index).0 == half.low,
                }));
            }

            let mark = || edge.iter().map(mark_of).max();
            match edge {
                [only] => {
                    self.add(Defect::OpenEdges, mark());
                    if loops.add_edge(only.low, only.high) {
                        self.finding_mut(Defect::Holes).count += 1;
                    }
                }
                [one, other] => {
                    if directed_ends(one.index) == directed_ends(other.index) {
                        self.add(Defect::FlippedEdges, mark());
                    }
                }
                _ => self.add(Defect::NonManifoldEdges, mark()),
            }
        }
    }

    /// The volume that some instances enclose. `None` if one is not closed, or if a surface is only partly among them.
    pub fn volume(&self, scene: &Scene, pose: &Pose, instances: &[InstanceId]) -> Option<f64> {
        let mut total = 0.0;
        let mut stored_volumes: HashMap<ShapeId, f64> = HashMap::default();

        // A file that is placed several times has a copy of its surfaces under each of its roots.
        let mut surfaces: BTreeMap<(u32, Option<NodeId>), SurfaceVolume> = BTreeMap::new();

        for &id in instances {
            let shape_id = scene.instances[id].shape;
            let verdict = &self.verdicts[shape_id.index()];
            if !verdict.is_closed {
                return None;
            }

            let shape = scene.shape_of(id);
            let placed = pose.placed(scene, id);
            let scale = placed.world_from_stored.matrix3.determinant().abs();
            let apex = widen(placed.positions[0]);
            let volume_from =
                |apex| signed_volume(shape, placed.positions, &verdict.duplicates, apex);

            if let Some(surface) = shape.surface {
                let sum = surfaces
                    .entry((surface, scene.file_root(scene.instances[id].node)))
                    .or_insert(SurfaceVolume {
                        signed: 0.0,
                        apex,
                        shapes_seen: 0,
                    });
                sum.signed += volume_from(sum.apex) * scale;
                sum.shapes_seen += 1;
            } else if pose.deformation(id).is_some() {
                total += volume_from(apex).abs() * scale;
            } else {
                let stored = stored_volumes
                    .entry(shape_id)
                    .or_insert_with(|| volume_from(apex));
                total += stored.abs() * scale;
            }
        }

        // A surface encloses nothing while some of its shapes are left out.
        let mut shapes_needed: HashMap<u32, usize> = HashMap::default();
        for surface in scene.shapes.iter().filter_map(|shape| shape.surface) {
            *shapes_needed.entry(surface).or_default() += 1;
        }
        if surfaces
            .iter()
            .any(|((surface, _), sum)| sum.shapes_seen != shapes_needed[surface])
        {
            return None;
        }

        let of_surfaces: f64 = surfaces.values().map(|sum| sum.signed.abs()).sum();
        Some(total + of_surfaces)
    }
}

fn triangle_marks(shape: ShapeId, first_corner: u32) -> [Mark; 3] {
    [0, 1, 2].map(|side| Mark {
        shape,
        corners: [first_corner + side, first_corner + (side + 1) % 3],
    })
}

/// For each vertex of a surface, the first one that lies within rounding noise of it. `positions` are those of all its shapes.
fn welded_points(scene: &Scene, surface: &[ShapeId], positions: &[[f32; 3]]) -> Vec<u32> {
    let exact = first_at_same_position(positions, &origin_tags(scene, surface));

    // Only one vertex at each position needs the slower search.
    let mut vertices = Vec::new();
    let mut points = Vec::new();
    let mut first_vertex = 0;
    for &id in surface {
        let shape = &scene.shapes[id];
        let offset = shape.origin - scene.shapes[surface[0]].origin;
        let own = first_vertex..first_vertex + shape.geometry.positions.len();
        first_vertex = own.end;

        for vertex in own.filter(|&vertex| exact[vertex] as usize == vertex) {
            vertices.push(vertex as u32);
            points.push(offset + widen(positions[vertex]));
        }
    }

    let diagonal = Bounds::around(points.iter().copied()).size().length();
    let mut sets = Sets::new(positions.len());
    near::each_pair(&points, diagonal * NOISE_SHARE, |a, b| {
        sets.join(vertices[a], vertices[b])
    });
    exact.into_iter().map(|vertex| sets.first(vertex)).collect()
}

/// For each vertex of a surface, a number that stands for its shape's origin. Empty if there is only one shape.
///
/// Shapes with different origins lie far apart, so their vertices must not weld even if the stored positions are equal.
fn origin_tags(scene: &Scene, surface: &[ShapeId]) -> Vec<u32> {
    if surface.len() <= 1 {
        return Vec::new();
    }

    let mut origins: Vec<DVec3> = Vec::new();
    let mut tags = Vec::new();
    for &id in surface {
        let shape = &scene.shapes[id];
        let known = origins.iter().position(|&origin| origin == shape.origin);
        let tag = known.unwrap_or(origins.len()) as u32;
        if known.is_none() {
            origins.push(shape.origin);
        }
        tags.resize(tags.len() + shape.geometry.positions.len(), tag);
    }
    tags
}

fn has_area([a, b, c]: [DVec3; 3]) -> bool {
    let longest_squared = (b - a)
        .length_squared()
        .max((c - a).length_squared())
        .max((c - b).length_squared());
    area_normal([a, b, c]).length() > longest_squared * THINNEST_TRIANGLE
}

/// Sums the tetrahedra between `apex` and each triangle. `skipped` holds first corners, in rising order.
fn signed_volume(shape: &Shape, positions: &[[f32; 3]], skipped: &[u32], apex: DVec3) -> f64 {
    let triple_product = |corner: usize| {
        let points = triangle_points(positions, shape.geometry.triangle(corner));
        let [a, b, c] = points.map(|point| point - apex);
        a.dot(b.cross(c))
    };

    let sum: f64 = shape
        .triangle_starts()
        .filter(|&corner| skipped.binary_search(&(corner as u32)).is_err())
        .map(triple_product)
        .sum();
    sum / 6.0
}

/// Finds loops among edges by union-find: an edge closes a loop if its two points are connected already.
#[derive(Default)]
struct Loops {
    parents: HashMap<u32, u32>,
}

impl Loops {
    /// Halves the path on its way, which keeps later searches short.
    fn root(&mut self, mut point: u32) -> u32 {
        while let Some(&parent) = self.parents.get(&point) {
            let grandparent = self.parents.get(&parent).copied().unwrap_or(parent);
            self.parents.insert(point, grandparent);
            point = grandparent;
        }
        point
    }

    /// Connects two points, and returns whether that closes a loop.
    fn add_edge(&mut self, a: u32, b: u32) -> bool {
        let root_a = self.root(a);
        let root_b = self.root(b);
        if root_a != root_b {
            self.parents.insert(root_a.max(root_b), root_a.min(root_b));
        }
        root_a == root_b
    }
}
