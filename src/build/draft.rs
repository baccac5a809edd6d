//! A shape as its file writes it, and the steps that finish it.

use glam::DVec3;

use super::faces::{self, Drawable, WhyUnusable};
use super::{all_finite, normals, weld};
use crate::diagnostic::{Result, Warnings};

use crate::limits::{self, Budget};
use crate::scene::geometry::push_part;
use crate::scene::source_map::Trail;
use crate::scene::{Geometry, Shape, Spot, Topology};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    Polygon,
    Strip,
    Fan,
    Polyline,
    Points,
}

impl Primitive {
    pub fn topology(self) -> Topology {
        match self {
            Self::Polygon | Self::Strip | Self::Fan => Topology::Triangles,
            Self::Polyline => Topology::Lines,
            Self::Points => Topology::Points,
        }
    }
}

/// Consecutive faces of one kind, size and material.
#[derive(Clone, Copy, Debug)]
pub struct FaceRun {
    pub primitive: Primitive,
    pub corners_each: u32,
    pub faces: u32,
    pub slot: u32,
    pub trail: Trail,
}

impl FaceRun {
    /// Whether its corners can be drawn as they stand.
    fn is_drawable(&self) -> bool {
        self.corners_each as usize == self.primitive.topology().corners()
    }

    pub fn corner_count(&self) -> usize {
        self.corners_each as usize * self.faces as usize
    }
}

#[derive(Debug, Default)]
pub struct Draft {
    pub name: String,
    pub origin: DVec3,
    /// Its corners are those of the faces in `runs`, in order. Faces with a non-finite position are skipped.
    pub geometry: Geometry,
    pub runs: Vec<FaceRun>,
    /// The corners at which a hole of a polygon starts, rising.
    pub holes: Vec<usize>,
    /// For each vertex, the smoothing group that is to give it a normal, or 0. May be empty.
    pub smoothing: Vec<u32>,
}

impl Draft {
    pub fn push_run(&mut self, run: FaceRun) {
        if let Some(last) = self.runs.last_mut()
            && last.primitive == run.primitive
            && last.corners_each == run.corners_each
            && last.slot == run.slot
            && last.trail.join(last.faces, run.trail, run.faces)
        {
            last.faces += run.faces;
        } else if run.faces > 0 {
            self.runs.push(run);
        }
    }

    /// Where the first face that uses a vertex is written.
    pub fn first_use(&self, vertex: usize) -> Spot {
        let first_corner = match &self.geometry.indices {
            Some(indices) => indices.iter().position(|&index| index as usize == vertex),
            None => Some(vertex),
        };
        let Some(mut corner) = first_corner else {
            return Spot::Nowhere;
        };

        for run in &self.runs {
            if corner < run.corner_count() {
                let face = corner / run.corners_each as usize;
                return run.trail.after(face as u32).first;
            }
            corner -= run.corner_count();
        }
        Spot::Nowhere
    }

    /// Triangulates, drops what cannot be drawn, and makes buffers of the kind asked for. `None` if nothing is left.
    pub fn finish(
        mut self,
        is_indexed: bool,
        budget: &Budget,
        warnings: &mut Warnings,
        why_unusable: WhyUnusable,
    ) -> Result<Option<Shape>> {
        let corners = self.most_drawable_corners()?;
        let is_sound = all_finite(&self.geometry.positions);
        let is_ready =
            is_sound && self.holes.is_empty() && self.runs.iter().all(FaceRun::is_drawable);

        let keeps_buffers = is_ready && is_indexed == self.geometry.indices.is_some();
        if !keeps_buffers {
            let corner_bytes = if is_indexed {
                size_of::<u32>()
            } else {
                self.geometry.vertex_bytes()
            };
            budget.charge(corners, corner_bytes)?;
        }

        let Drawable { parts, source, .. } = if is_ready {
            self.describe_runs()
        } else {
            let mut drawable = faces::split(&self, is_sound, warnings, why_unusable)?;
            self.geometry.indices = Some(std::mem::take(&mut drawable.indices));
            drawable
        };
        if parts.is_empty() {
            return Ok(None);
        }

        let mut geometry = self.geometry;
        if !self.smoothing.is_empty() {
            normals::smooth_groups(&mut geometry, &parts, &self.smoothing);
        }
        if is_indexed {
            let written_faces: usize = self.runs.iter().map(|run| run.faces as usize).sum();
            let has_skipped = source.face_count() != written_faces;
            if has_skipped {
                weld::drop_unused(&mut geometry);
            }
            weld::weld(&mut geometry);
        } else if let Some(indices) = geometry.indices.take() {
            geometry = geometry.gather(&indices);
        }

        let mut shape = Shape::new(self.name, self.origin, geometry, parts);
        shape.source = source;
        Ok(Some(shape))
    }

    /// An upper bound on the corners after triangulation. It fails if that, or one polygon, is over its limit.
    fn most_drawable_corners(&self) -> Result<usize> {
        let mut corners = 0;
        for run in &self.runs {
            let size = run.corners_each as usize;
            if run.primitive == Primitive::Polygon {
                limits::POLYGON_CORNERS
                    .check(size)
                    .map_err(|error| error.at(run.trail.first.line()))?;
            }

            let each = if run.is_drawable() {
                size
            } else {
                3 * size.saturating_sub(1)
            };
            corners += each * run.faces as usize;
        }

        limits::ELEMENTS.check(corners)?;
        Ok(corners)
    }

    /// The parts and the source map of runs that can be drawn as they stand.
    fn describe_runs(&self) -> Drawable {
        let mut drawable = Drawable::default();
        let mut start = 0;
        for run in &self.runs {
            let end = start + run.corner_count();
            push_part(
                &mut drawable.parts,
                run.primitive.topology(),
                run.slot,
                start..end,
            );
            drawable.source.push(run.corners_each, run.faces, run.trail);
            start = end;
        }
        drawable
    }
}
