//! A shape as its file writes it, and the steps that finish it.

use glam::DVec3;

use super::{Triangulator, is_finite, normals, weld};
use crate::diagnostic::{Error, Result, Warnings};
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
}

#[derive(Debug, Default)]
pub struct Draft {
    pub name: String,
    pub origin: DVec3,
    /// Its corners are those of the faces in `runs`, in order. A position that is not finite costs its faces.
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

impl Draft {
    pub fn push_run(&mut self, run: FaceRun) {
        if let Some(last) = self.runs.last_mut()
            && (last.primitive, last.corners_each, last.slot)
                == (run.primitive, run.corners_each, run.slot)
            && last.trail.join(last.faces, run.trail, run.faces)
        {
            last.faces += run.faces;
        } else if run.faces > 0 {
            self.runs.push(run);
        }
    }

    /// Where the first face that uses a vertex is written.
    pub fn first_use(&self, vertex: usize) -> Spot {
        let mut corner = self
            .geometry
            .indices
            .as_ref()
            .map_or(Some(vertex), |indices| {
                indices.iter().position(|&v| v as usize == vertex)
            });
        for run in &self.runs {
            let size = run.corners_each as usize * run.faces as usize;
            match corner {
                Some(at) if at < size => {
                    return run
                        .trail
                        .after((at / run.corners_each as usize) as u32)
                        .first;
                }
                _ => corner = corner.map(|at| at - size),
            }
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
        let mut corners = 0;
        for run in &self.runs {
            if run.primitive == Primitive::Polygon {
                limits::POLYGON_CORNERS
                    .check(run.corners_each as usize)
                    .map_err(|error: Error| error.at(run.trail.first.line()))?;
            }
            let each = if run.is_drawable() {
                run.corners_each as usize
            } else {
                3 * (run.corners_each as usize).saturating_sub(1)
            };
            corners += each * run.faces as usize;
        }
        limits::ELEMENTS.check(corners)?;
        let positions = &self.geometry.positions;
        let is_sound = job::fold_blocks(
            positions.len(),
            |block| {
                positions[block]
                    .iter()
                    .fold(true, |all, p| all & is_finite(p))
            },
            true,
            |a, b| a & b,
        );
        let is_ready =
            is_sound && self.holes.is_empty() && self.runs.iter().all(FaceRun::is_drawable);
        if !(is_ready && is_indexed == self.geometry.indices.is_some()) {
            budget.charge(
                corners,
                if is_indexed {
                    4
                } else {
                    self.geometry.vertex_bytes()
                },
            )?;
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
            let has_skipped = source.face_count()
                != self
                    .runs
                    .iter()
                    .map(|run| run.faces as usize)
                    .sum::<usize>();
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

    fn describe_runs(&self) -> Drawable {
        let (mut drawable, mut start) = (Drawable::default(), 0);
        for run in &self.runs {
            let end = start + run.corners_each as usize * run.faces as usize;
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
        let Drawable {
            mut indices,
            mut parts,
            mut source,
        } = Drawable::default();
        indices.reserve(most_corners / 3 * 2);
        let (mut triangulator, mut holes, mut corner) =
            (Triangulator::default(), self.holes.iter().peekable(), 0);
        let mut holes_of_face = Vec::new();
        for run in &self.runs {
            let (size, topology, run_start) = (
                run.corners_each as usize,
                run.primitive.topology(),
                indices.len(),
            );
            // Faces that follow each other with equal results are recorded together: (first, count, corners each).
            let mut alike = (0, 0, 0);
            for number in 0..run.faces {
                let face;
                (face, rest) = rest.split_at(size);
                holes_of_face.clear();
                holes_of_face.extend(
                    std::iter::from_fn(|| holes.next_if(|&&hole| hole < corner + size))
                        .map(|hole| hole - corner),
                );
                corner += size;
                let line = || run.trail.after(number).first;
                let noun = ["point", "line", "face"][topology.corners() - 1];
                if size < topology.corners() {
                    warnings.add(line(), || {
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
                    warnings.add(line(), || {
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
                            warnings.add(line(), || tangled.to_string());
                        }
                    }
                    Primitive::Fan => indices.extend(
                        face[1..]
                            .windows(2)
                            .flat_map(|pair| [face[0], pair[0], pair[1]]),
                    ),
                    Primitive::Strip => indices.extend(
                        face.windows(3)
                            .enumerate()
                            .flat_map(|(n, three)| [three[n % 2], three[1 - n % 2], three[2]]),
                    ),
                    Primitive::Polyline => indices.extend(face.windows(2).flatten()),
                    Primitive::Points => indices.extend(face),
                }
                let corners = (indices.len() - start) as u32;
                if alike.0 + alike.1 != number || alike.2 != corners {
                    source.push(alike.2, alike.1, run.trail.after(alike.0));
                    alike = (number, 0, corners);
                }
                alike.1 += 1;
            }
            source.push(alike.2, alike.1, run.trail.after(alike.0));
            push_part(&mut parts, topology, run.slot, run_start..indices.len());
        }
        Drawable {
            indices,
            parts,
            source,
        }
    }
}
