//! A shape as its file writes it, and the steps that finish it.

use std::ops::Range;

use glam::DVec3;

use super::{Triangulator, is_finite, normals, weld};
use crate::diagnostic::{Result, WarningKind, Warnings};
use crate::job;
use crate::limits::{self, Budget};
use crate::scene::geometry::push_part;
use crate::scene::source_map::{SourceMap, Trail};
use crate::scene::{Geometry, Part, Shape, Spot, Topology};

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

    fn corner_count(&self) -> usize {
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

#[derive(Default)]
struct Drawable {
    indices: Vec<u32>,
    parts: Vec<Part>,
    source: SourceMap,
}

/// Consecutive faces of a run that give the same number of drawable corners. The source map records them together.
#[derive(Default)]
struct Stretch {
    first_face: u32,
    faces: u32,
    corners_each: u32,
}

impl Stretch {
    /// Adds a face. If it does not continue the stretch, that is recorded and the face starts another.
    #[inline]
    fn add(&mut self, face: u32, corners: u32, run: &FaceRun, source: &mut SourceMap) {
        if self.first_face + self.faces != face || self.corners_each != corners {
            self.record(run, source);
            *self = Self {
                first_face: face,
                faces: 0,
                corners_each: corners,
            };
        }
        self.faces += 1;
    }

    fn record(&self, run: &FaceRun, source: &mut SourceMap) {
        source.push(
            self.corners_each,
            self.faces,
            run.trail.after(self.first_face),
        );
    }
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
    ///
    /// `why_unusable` words the fault of a vertex whose position is not finite.
    pub fn finish(
        mut self,
        is_indexed: bool,
        budget: &Budget,
        warnings: &mut Warnings,
        why_unusable: &dyn Fn(usize) -> String,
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
            let mut drawable = self.triangulate(is_sound, corners, warnings, why_unusable);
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

    /// Splits faces into triangles, lines and points. `is_sound` is whether all positions are finite.
    fn triangulate(
        &self,
        is_sound: bool,
        most_corners: usize,
        warnings: &mut Warnings,
        why_unusable: &dyn Fn(usize) -> String,
    ) -> Drawable {
        let geometry = &self.geometry;
        let in_order: Vec<u32>;
        let mut rest: &[u32] = match &geometry.indices {
            Some(indices) => indices,
            None => {
                in_order = (0..geometry.positions.len() as u32).collect();
                &in_order
            }
        };

        let mut indices = Vec::with_capacity(most_corners / 3 * 2);
        let mut parts = Vec::new();
        let mut source = SourceMap::default();
        let mut triangulator = Triangulator::default();
        let mut holes = self.holes.iter().peekable();
        let mut holes_of_face = Vec::new();
        let mut corner = 0;

        for run in &self.runs {
            let size = run.corners_each as usize;
            let topology = run.primitive.topology();
            let noun = noun_for(topology);
            let run_start = indices.len();
            let mut stretch = Stretch::default();

            for number in 0..run.faces {
                let (face, after_face) = rest.split_at(size);
                rest = after_face;

                holes_of_face.clear();
                while let Some(hole) = holes.next_if(|&&hole| hole < corner + size) {
                    holes_of_face.push(hole - corner);
                }
                corner += size;

                let line = || run.trail.after(number).first;
                if size < topology.corners() {
                    warnings.add(WarningKind::TooFewCorners, line(), || {
                        format!(
                            "{noun} skipped: it has {size} of at least {} corners",
                            topology.corners()
                        )
                    });
                    continue;
                }
                if !is_sound
                    && let Some(&vertex) = face
                        .iter()
                        .find(|&&vertex| !is_finite(&geometry.positions[vertex as usize]))
                {
                    warnings.add(WarningKind::BadPosition, line(), || {
                        format!("{noun} skipped: {}", why_unusable(vertex as usize))
                    });
                    continue;
                }

                let start = indices.len();
                match run.primitive {
                    Primitive::Polygon => {
                        let outcome = triangulator.split(
                            &geometry.positions,
                            face,
                            &holes_of_face,
                            &mut indices,
                        );
                        if let Err(tangled) = outcome {
                            warnings
                                .add(WarningKind::TangledPolygon, line(), || tangled.to_string());
                        }
                    }
                    Primitive::Fan => indices.extend(fan_triangles(face)),
                    Primitive::Strip => indices.extend(strip_triangles(face)),
                    Primitive::Polyline => indices.extend(face.windows(2).flatten()),
                    Primitive::Points => indices.extend(face),
                }
                let corners = (indices.len() - start) as u32;
                stretch.add(number, corners, run, &mut source);
            }

            stretch.record(run, &mut source);
            push_part(&mut parts, topology, run.slot, run_start..indices.len());
        }

        Drawable {
            indices,
            parts,
            source,
        }
    }
}

fn all_finite(positions: &[[f32; 3]]) -> bool {
    let is_block_finite = |block: Range<usize>| {
        positions[block]
            .iter()
            .fold(true, |all, position| all & is_finite(position))
    };
    job::fold_blocks(positions.len(), is_block_finite, true, |a, b| a & b)
}

fn noun_for(topology: Topology) -> &'static str {
    match topology {
        Topology::Points => "point",
        Topology::Lines => "line",
        Topology::Triangles => "face",
    }
}

fn fan_triangles(fan: &[u32]) -> impl Iterator<Item = u32> {
    fan[1..]
        .windows(2)
        .flat_map(|pair| [fan[0], pair[0], pair[1]])
}

/// Every second triangle has its first two corners swapped, so that all face the same way.
fn strip_triangles(strip: &[u32]) -> impl Iterator<Item = u32> {
    strip
        .windows(3)
        .enumerate()
        .flat_map(|(n, three)| [three[n % 2], three[1 - n % 2], three[2]])
}
