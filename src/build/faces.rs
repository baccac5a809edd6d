//! Splits the faces of a draft into triangles, lines and points. A large draft is split in pieces, on every core.

use super::{Draft, FaceRun, Primitive, Triangulator, is_finite};
use crate::diagnostic::{Result, WarningKind, Warnings};
use crate::job::{self, PARALLEL_GRAIN};
use crate::scene::geometry::push_part;
use crate::scene::source_map::SourceMap;
use crate::scene::{Part, Topology};

/// Words the fault of a vertex whose position is not finite.
pub type WhyUnusable<'a> = &'a (dyn Fn(usize) -> String + Sync);

#[derive(Default)]
pub struct Drawable {
    pub indices: Vec<u32>,
    pub parts: Vec<Part>,
    pub source: SourceMap,
}

impl Drawable {
    fn append(&mut self, other: Self) {
        let before = self.indices.len();
        for Part {
            topology,
            corners,
            slot,
        } in other.parts
        {
            push_part(
                &mut self.parts,
                topology,
                slot,
                before + corners.start..before + corners.end,
            );
        }
        self.indices.extend(other.indices);
        self.source.append(other.source);
    }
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

/// Consecutive faces of a draft.
#[derive(Default)]
struct Piece {
    runs: Vec<FaceRun>,
    first_corner: usize,
}

/// Cuts runs into pieces of about [`PARALLEL_GRAIN`] corners.
fn pieces_of(runs: &[FaceRun]) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut piece = Piece::default();
    let mut corner = 0;

    for run in runs {
        let most_faces = PARALLEL_GRAIN.div_ceil(run.corners_each.max(1) as usize);
        for first in (0..run.faces).step_by(most_faces) {
            let share = FaceRun {
                faces: (run.faces - first).min(most_faces as u32),
                trail: run.trail.after(first),
                ..*run
            };
            piece.runs.push(share);
            corner += share.corner_count();

            if corner - piece.first_corner >= PARALLEL_GRAIN {
                let next = Piece {
                    runs: Vec::new(),
                    first_corner: corner,
                };
                pieces.push(std::mem::replace(&mut piece, next));
            }
        }
    }
    pieces.push(piece);
    pieces
}

/// `is_sound` is whether all positions are finite.
pub fn split(
    draft: &Draft,
    is_sound: bool,
    warnings: &mut Warnings,
    why_unusable: WhyUnusable,
) -> Result<Drawable> {
    let geometry = &draft.geometry;
    let in_order: Vec<u32>;
    let corners: &[u32] = match &geometry.indices {
        Some(indices) => indices,
        None => {
            in_order = job::collect(geometry.positions.len(), |vertex| vertex as u32);
            &in_order
        }
    };

    let splitter = Splitter {
        draft,
        corners,
        is_sound,
        why_unusable,
    };
    if corners.len() < 4 * PARALLEL_GRAIN {
        return Ok(splitter.split(&draft.runs, 0, warnings));
    }

    let pieces = pieces_of(&draft.runs);
    let split_piece = |number: usize| {
        let Piece { runs, first_corner } = &pieces[number];
        let mut warnings = Warnings::default();
        let drawable = splitter.split(runs, *first_corner, &mut warnings);
        Ok((drawable, warnings))
    };

    let mut whole = Drawable::default();
    whole.indices.reserve(expected_indices(&draft.runs));
    job::in_order(pieces.len(), split_piece, |(drawable, own_warnings)| {
        whole.append(drawable);
        warnings.merge(own_warnings, "");
        Ok(())
    })?;
    Ok(whole)
}

/// It is exact unless faces are skipped or have holes.
fn expected_indices(runs: &[FaceRun]) -> usize {
    let of_run = |run: &FaceRun| {
        let each = run.primitive.topology().corners();
        let elements = (run.corners_each as usize + 1).saturating_sub(each);
        each * elements * run.faces as usize
    };
    runs.iter().map(of_run).sum()
}

struct Splitter<'a> {
    draft: &'a Draft,
    /// The vertex of each corner.
    corners: &'a [u32],
    is_sound: bool,
    why_unusable: WhyUnusable<'a>,
}

impl Splitter<'_> {
    /// Splits runs whose first corner is `corner`.
    fn split(&self, runs: &[FaceRun], mut corner: usize, warnings: &mut Warnings) -> Drawable {
        let positions = &self.draft.geometry.positions;
        let mut indices = Vec::with_capacity(expected_indices(runs));
        let mut parts = Vec::new();
        let mut source = SourceMap::default();
        let mut triangulator = Triangulator::default();

        let holes_before = self.draft.holes.partition_point(|&hole| hole < corner);
        let mut holes = self.draft.holes[holes_before..].iter().peekable();
        let mut holes_of_face = Vec::new();

        for run in runs {
            let size = run.corners_each as usize;
            let run_start = indices.len();
            let mut stretch = Stretch::default();

            for number in 0..run.faces {
                let face = &self.corners[corner..corner + size];
                holes_of_face.clear();
                while let Some(hole) = holes.next_if(|&&hole| hole < corner + size) {
                    holes_of_face.push(hole - corner);
                }
                corner += size;

                if !self.is_usable(face, run, number, warnings) {
                    continue;
                }

                let start = indices.len();
                match run.primitive {
                    Primitive::Polygon => {
                        let outcome =
                            triangulator.split(positions, face, &holes_of_face, &mut indices);
                        if let Err(tangled) = outcome {
                            let at = run.trail.after(number).first;
                            warnings.add(WarningKind::TangledPolygon, at, || tangled.to_string());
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
            push_part(
                &mut parts,
                run.primitive.topology(),
                run.slot,
                run_start..indices.len(),
            );
        }

        Drawable {
            indices,
            parts,
            source,
        }
    }

    /// Whether face `number` of a run can be drawn. If not, that is warned of.
    #[inline]
    fn is_usable(&self, face: &[u32], run: &FaceRun, number: u32, warnings: &mut Warnings) -> bool {
        let topology = run.primitive.topology();
        let at = || run.trail.after(number).first;

        if face.len() < topology.corners() {
            warnings.add(WarningKind::TooFewCorners, at(), || {
                let noun = noun_for(topology);
                let size = face.len();
                format!(
                    "{noun} skipped: it has {size} of at least {} corners",
                    topology.corners()
                )
            });
            return false;
        }

        let positions = &self.draft.geometry.positions;
        if !self.is_sound
            && let Some(&vertex) = face
                .iter()
                .find(|&&vertex| !is_finite(&positions[vertex as usize]))
        {
            warnings.add(WarningKind::BadPosition, at(), || {
                let cause = (self.why_unusable)(vertex as usize);
                format!("{} skipped: {cause}", noun_for(topology))
            });
            return false;
        }
        true
    }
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
pub fn strip_triangles(strip: &[u32]) -> impl Iterator<Item = u32> {
    strip
        .windows(3)
        .enumerate()
        .flat_map(|(n, three)| [three[n % 2], three[1 - n % 2], three[2]])
}
