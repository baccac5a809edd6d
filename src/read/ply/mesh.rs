//! Holds what a PLY's elements give, and turns it into the draft of one shape.

use glam::DVec3;

use super::artec::ArtecTextures;
use crate::build::{self, Draft, FaceRun, Primitive, Usage, normals, weld};
use crate::diagnostic::Result;
use crate::math::widen;
use crate::read::Load;
use crate::scene::geometry::NO_COLOR;
use crate::scene::source_map::Trail;
use crate::scene::{FileId, Flaw, Place, SourceCounts, Spot};
use crate::{job, limits};

/// The memory charged for a corner that gets a vertex of its own.
const UNSHARED_CORNER_BYTES: usize = 40;

#[derive(Default)]
pub struct PlyMesh {
    /// The positions, in 64 bits until the origin is known.
    pub points: Vec<DVec3>,
    /// Holds the other vertex attributes, and the runs of faces.
    pub draft: Draft,
    /// For each corner, its vertex.
    pub corners: Vec<u32>,
    /// For each corner, its texcoord, if faces have their own.
    pub corner_texcoords: Vec<[f32; 2]>,
    /// For each corner, the colour of its face, if faces have one.
    pub corner_colors: Vec<[u8; 4]>,
    /// Where the vertices start in the file.
    pub first_vertex: Option<Trail>,
    pub faces: u64,
    pub artec: ArtecTextures,
}

impl PlyMesh {
    #[inline]
    pub fn add_primitive(
        &mut self,
        primitive: Primitive,
        corners: &[u32],
        slot: u32,
        trail: Trail,
    ) {
        self.corners.extend(corners);
        self.faces += u64::from(primitive != Primitive::Polyline);
        self.draft.push_run(FaceRun {
            primitive,
            corners_each: corners.len() as u32,
            faces: 1,
            slot,
            trail,
        });
    }

    /// Adds the first faces of a binary element, and returns their number.
    pub fn add_plain_triangles(&mut self, triangles: Vec<[u32; 3]>) -> usize {
        let count = triangles.len();
        build::append(&mut self.corners, triangles.into_flattened());
        self.faces += count as u64;
        self.draft.push_run(FaceRun {
            primitive: Primitive::Polygon,
            corners_each: 3,
            faces: count as u32,
            slot: 0,
            trail: Trail::binary(0),
        });
        count
    }

    /// Adds the vertices or faces of a piece of an element, which has some records and lines before it.
    pub fn append(&mut self, piece: Self, records_before: u32, lines_before: u32) {
        let geometry = &mut self.draft.geometry;
        self.points.extend(piece.points);
        geometry.normals.extend(piece.draft.geometry.normals);
        geometry.texcoords.extend(piece.draft.geometry.texcoords);
        geometry.colors.extend(piece.draft.geometry.colors);

        if !piece.corner_texcoords.is_empty() {
            self.corner_texcoords.resize(self.corners.len(), [0.0; 2]);
            self.corner_texcoords.extend(piece.corner_texcoords);
        }
        if !piece.corner_colors.is_empty() {
            self.corner_colors.resize(self.corners.len(), NO_COLOR);
            self.corner_colors.extend(piece.corner_colors);
        }
        self.corners.extend(piece.corners);
        self.faces += piece.faces;

        for mut run in piece.draft.runs {
            run.trail.face = run.trail.face.saturating_add(records_before);
            if let Spot::Line(line) = &mut run.trail.first {
                *line = line.saturating_add(lines_before);
            }
            self.draft.push_run(run);
        }
    }

    /// Finishes the draft, and gives the scene the file's counts and flaws.
    pub fn into_draft(mut self, load: &mut Load, file: FileId) -> Result<Draft> {
        let count = self.points.len();
        limits::ELEMENTS.check(count.max(self.corners.len()))?;
        load.scene.source = self.source_counts();

        if self.draft.runs.is_empty() {
            self.make_point_cloud();
        }
        self.draft.name = load.model_name();
        (self.draft.origin, self.draft.geometry.positions) = build::stored(&self.points);
        self.points = Vec::new();

        let corners = &self.corners;
        let usage = Usage::new(count + 1);
        usage.mark_each(corners.len(), |corner| corners[corner].min(count as u32));

        let vertex_normals = &self.draft.geometry.normals;
        load.scene.unused_positions = self.flaw(file, |vertex| !usage.is_used(vertex));
        load.scene.bad_normals = self.flaw(file, |vertex| {
            self.faces > 0
                && usage.is_used(vertex)
                && vertex_normals.get(vertex) == Some(&normals::NONE)
        });

        // Every index that is out of range names one extra vertex, after the file's own.
        if usage.is_used(count) {
            for corner in &mut self.corners {
                *corner = (*corner).min(count as u32);
            }
            build::add_unusable_vertex(&mut self.draft.geometry);
        }

        if !self.corner_texcoords.is_empty() || !self.corner_colors.is_empty() {
            load.budget
                .charge(self.corners.len(), UNSHARED_CORNER_BYTES)?;
            return Ok(self.into_unshared_draft());
        }

        self.draft.geometry.indices = Some(self.corners);
        if load.scene.unused_positions.count > 0 {
            weld::drop_unused(&mut self.draft.geometry);
        }
        Ok(self.draft)
    }

    fn source_counts(&self) -> SourceCounts {
        let geometry = &self.draft.geometry;
        SourceCounts {
            positions: self.points.len() as u64,
            texcoords: (geometry.texcoords.len() + self.corner_texcoords.len()) as u64,
            normals: geometry.normals.len() as u64,
            faces: self.faces,
        }
    }

    fn vertex_trail(&self) -> Trail {
        self.first_vertex.unwrap_or(Trail::binary(0))
    }

    fn make_point_cloud(&mut self) {
        let count = self.points.len() as u32;
        self.corners = job::collect(count as usize, |vertex| vertex as u32);
        self.draft.push_run(FaceRun {
            primitive: Primitive::Points,
            corners_each: 1,
            faces: count,
            slot: 0,
            trail: self.vertex_trail(),
        });
    }

    /// Counts and samples the stored vertices that have some flaw.
    fn flaw(&self, file: FileId, is_flawed: impl Fn(usize) -> bool + Sync) -> Flaw {
        let positions = &self.draft.geometry.positions;
        let count = job::count(positions.len(), &is_flawed);
        let flawed = (0..positions.len())
            .filter(|&vertex| is_flawed(vertex))
            .take(count);
        let Some(first) = flawed.clone().next() else {
            return Flaw::default();
        };

        let spot = self.vertex_trail().after(first as u32).first;
        let samples = flawed
            .map(|vertex| widen(positions[vertex]) + self.draft.origin)
            .filter(|point| point.is_finite())
            .map(|point| (None, point))
            .take(Flaw::MOST_SAMPLES)
            .collect();

        Flaw {
            count: count as u64,
            first: Some(Place { file, spot }),
            samples,
        }
    }

    /// Gives each corner a vertex of its own, which can carry the texcoord and colour that its face has.
    fn into_unshared_draft(mut self) -> Draft {
        let geometry = &mut self.draft.geometry;
        *geometry = geometry.gather(&self.corners);

        if !self.corner_texcoords.is_empty() {
            self.corner_texcoords.resize(self.corners.len(), [0.0; 2]);
            geometry.texcoords = self.corner_texcoords;
        }
        if !self.corner_colors.is_empty() && geometry.colors.is_empty() {
            self.corner_colors.resize(self.corners.len(), NO_COLOR);
            geometry.colors = self.corner_colors;
        }
        self.draft
    }
}
