//! Streams the triangles of an OBJ of any size in bounded memory, by keeping its numbers in temporary files.

use std::io::{BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;
use glam::DVec3;

use super::assemble::MaterialUses;
use super::scan::{self, Chunk, Event, UNCOLORED};
use super::scratch::{Paged, ScratchFile};
use super::shapes::color_bytes;
use super::{materials, scan_file};
use crate::build::{Primitive, Tangled, Triangulator, UNUSABLE, is_finite, origin_for};
use crate::diagnostic::{Result, WarningKind, Warnings};
use crate::job::Job;
use crate::limits::{self, Budget};
use crate::math::{Bounds, narrow, widen};
use crate::read::files::Files;
use crate::read::sniff::{self, Content};
use crate::read::{Disk, Load, Options};
use crate::scene::geometry::NO_COLOR;
use crate::scene::material::unit_color_scale;
use crate::scene::stream::Triangle;
use crate::scene::{Format, MaterialId, Scene};

/// Enough to hold the positions of a scan of 20 million triangles.
const DEFAULT_CACHE_BYTES: u64 = 120 << 20;
const READ_BUFFER_BYTES: usize = 256 << 10;

/// An origin for some points. It comes from the box around their middle half, which a stray point cannot stretch.
fn origin_of(points: impl Iterator<Item = DVec3>) -> Option<DVec3> {
    let mut points: Vec<DVec3> = points.filter(|point| point.as_vec3().is_finite()).collect();
    let last = points.len().checked_sub(1)?;

    let mut ranked = |rank: usize| {
        DVec3::from([0, 1, 2].map(|axis| {
            let (_, point, _) =
                points.select_nth_unstable_by(rank, |a, b| a[axis].total_cmp(&b[axis]));
            point[axis]
        }))
    };
    let min = ranked(last / 4);
    let max = ranked(last - last / 4);
    Some(origin_for(&Bounds { min, max }))
}

/// What a corner has beside its position.
struct Look {
    texcoord: Option<[f32; 2]>,
    color: [u8; 4],
}

/// The triangle of three corners of a face, without its material.
#[inline]
fn triangle_of(
    corners: [u32; 3],
    positions: &[[f32; 3]],
    looks: &[Look],
    origin: DVec3,
) -> Triangle {
    let [a, b, c] = corners;
    let point = |corner: u32| widen(positions[corner as usize]) + origin;
    let look = |corner: u32| &looks[corner as usize];

    let texcoords = match (look(a).texcoord, look(b).texcoord, look(c).texcoord) {
        (Some(a), Some(b), Some(c)) => Some([a, b, c]),
        _ => None,
    };
    Triangle {
        points: [point(a), point(b), point(c)],
        texcoords,
        colors: [look(a).color, look(b).color, look(c).color],
        material: None,
    }
}

pub struct Spilled {
    /// The file's materials and warnings, with nothing placed.
    pub scene: Scene,
    /// Positions are kept relative to this, which the first chunk decides.
    origin: Option<DVec3>,
    positions: Paged<[f32; 3]>,
    texcoords: Paged<[f32; 2]>,
    colors: Paged<[f32; 3]>,
    painted: Paged<[u8; 3]>,
    largest_color: f32,
    /// Runs of faces: a header of `[faces, corners each, material, line, line step]`, then `[position, texcoord]`s.
    faces: BufWriter<ScratchFile>,
    runs: u64,
    pub triangles: u64,
    /// The memory for caching positions, texcoords and colours while triangles are passed on.
    pub cache_bytes: u64,
    materials: Vec<Option<MaterialId>>,
}

impl Spilled {
    fn new() -> Result<Self> {
        Ok(Self {
            scene: Scene::default(),
            origin: None,
            positions: Paged::new()?,
            texcoords: Paged::new()?,
            colors: Paged::new()?,
            painted: Paged::new()?,
            largest_color: 0.0,
            faces: ScratchFile::buffered()?,
            runs: 0,
            triangles: 0,
            cache_bytes: DEFAULT_CACHE_BYTES,
            materials: Vec::new(),
        })
    }

    /// `None` if the file is not an OBJ.
    pub fn read(
        disk: &Arc<Disk>,
        path: &Path,
        options: &Options,
        job: &Job,
    ) -> Result<Option<Self>> {
        Self::read_unnamed(&Files::on(disk), path, options, job)
            .map_err(|error| error.in_file(path.display()))
    }

    fn read_unnamed(
        files: &Files,
        path: &Path,
        options: &Options,
        job: &Job,
    ) -> Result<Option<Self>> {
        let budget = Budget::new(options.max_memory_megabytes, files.size(path)?, job);
        let input = files.open(path, job, &budget)?;
        if sniff::content(&input, path) != Content::Model(Format::Obj) {
            return Ok(None);
        }

        let mut spilled = Self::new()?;
        let mut load = Load::new(files, path, options, job, &budget);
        let mut uses = MaterialUses::default();
        let mut warnings = Warnings::default();
        let mut lines = 0_u32;
        scan_file(&mut load, input, |chunk| {
            spilled.write(chunk, &mut uses, lines, &mut warnings)?;
            warnings.merge_shifted(std::mem::take(&mut chunk.warnings), "", lines);
            lines = lines.saturating_add(chunk.lines);
            Ok(())
        })?;
        spilled.faces.flush()?;

        let drawn = spilled.count_triangles(job, &mut warnings)?;
        spilled.materials =
            materials::resolve(&mut load, &uses, &drawn, std::iter::empty())?.materials;
        let has_plain_faces = drawn
            .iter()
            .any(|&number| spilled.materials[number as usize].is_none());
        load.repair_materials(has_plain_faces);

        let name = path.display().to_string();
        load.warnings.merge(warnings, "");
        let mut named = Warnings::default();
        named.merge(load.warnings, &name);
        spilled.scene = Scene {
            warnings: named.into_sorted(&name),
            dependencies: files.dependencies(),
            ..load.scene
        };
        Ok(Some(spilled))
    }

    /// Sets `triangles`, and returns the file's numbers for the materials that they use.
    fn count_triangles(&mut self, job: &Job, warnings: &mut Warnings) -> Result<HashSet<u32>> {
        let mut triangles = 0;
        let mut drawn = HashSet::default();
        let mut last_material = None;
        self.replay(job, warnings, |_, material| {
            triangles += 1;
            if last_material != Some(material) {
                last_material = Some(material);
                drawn.insert(material);
            }
        })?;

        self.triangles = triangles;
        Ok(drawn)
    }

    /// Appends the positions, texcoords and colours of a chunk to their files.
    fn write_vertices(&mut self, chunk: &Chunk) -> Result<()> {
        let positions_before = self.positions.len;
        let points = chunk.positions.iter().copied().map(DVec3::from);
        self.origin = self.origin.or_else(|| origin_of(points.clone()));
        let origin = self.origin.unwrap_or_default();

        self.positions
            .extend(points.map(|point| narrow(point - origin)))?;
        self.texcoords.extend(chunk.texcoords.iter().copied())?;
        self.painted.extend(chunk.painted.iter().copied())?;

        if !chunk.colors.is_empty() {
            let gap = std::iter::repeat_n(UNCOLORED, positions_before - self.colors.len);
            self.colors
                .extend(gap.chain(chunk.colors.iter().copied()))?;

            let channels = chunk.colors.as_flattened().iter().copied();
            self.largest_color = channels.fold(self.largest_color, f32::max);
        }
        Ok(())
    }

    /// Appends the vertices and the faces of a chunk to their files.
    fn write(
        &mut self,
        chunk: &mut Chunk,
        uses: &mut MaterialUses,
        lines_before: u32,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let positions_before = self.positions.len;
        let texcoords_before = self.texcoords.len;
        limits::ELEMENTS.check(positions_before + texcoords_before)?;
        self.write_vertices(chunk)?;

        let mut corners = chunk.corners.iter();
        for (line, event) in chunk.events.drain(..) {
            let line = line.saturating_add(lines_before);
            let Event::Elements(run) = event else {
                uses.note(event, line);
                continue;
            };

            let corner_count = run.count as usize * run.corners_each as usize;
            let resolved = corners.by_ref().take(corner_count).map(|corner| {
                let position = scan::resolve(corner[0], positions_before as u32);
                let texcoord = scan::resolve(corner[1], texcoords_before as u32);
                [position, texcoord]
            });
            let resolved: Vec<[u32; 2]> = resolved.collect();

            if run.primitive != Primitive::Polygon {
                warnings.add_many(WarningKind::NotShown, line, run.count.into(), || {
                    "lines and points are left out: only triangles are simplified".into()
                });
                continue;
            }
            limits::POLYGON_CORNERS
                .check(run.corners_each as usize)
                .map_err(|error| error.at(line))?;

            let header = [
                run.count,
                run.corners_each,
                uses.current(),
                line,
                run.line_step,
            ];
            self.faces.write_all(bytemuck::bytes_of(&header))?;
            self.faces.write_all(bytemuck::cast_slice(&resolved))?;
            self.runs += 1;
        }
        Ok(())
    }

    /// Passes on every triangle, in the file's order.
    pub fn each_triangle(&mut self, job: &Job, mut take: impl FnMut(&Triangle)) -> Result<()> {
        let materials = self.materials.clone();

        self.replay(job, &mut Warnings::default(), |triangle, number| {
            take(&Triangle {
                material: materials[number as usize],
                ..triangle
            });
        })
    }

    /// Divides `bytes` among the caches, by the sizes of their files.
    fn set_caches(&mut self, bytes: u64) -> Result<()> {
        let all = self.positions.bytes()
            + self.texcoords.bytes()
            + self.colors.bytes()
            + self.painted.bytes();
        let share = (bytes as f64 / all.max(1) as f64).min(1.0);

        self.positions.set_cache(share)?;
        self.texcoords.set_cache(share)?;
        self.colors.set_cache(share)?;
        self.painted.set_cache(share)
    }

    /// Passes on each triangle with the file's number for its material. Holds its caches only while it runs.
    fn replay(
        &mut self,
        job: &Job,
        warnings: &mut Warnings,
        mut take: impl FnMut(Triangle, u32),
    ) -> Result<()> {
        self.set_caches(self.cache_bytes)?;
        self.faces.get_mut().rewind()?;
        let mut source = BufReader::with_capacity(READ_BUFFER_BYTES, self.faces.get_mut());
        let origin = self.origin.unwrap_or_default();
        let color_scale = unit_color_scale(self.largest_color);

        let mut triangulator = Triangulator::default();
        let mut corners = Vec::<[u32; 2]>::new();
        let mut positions = Vec::new();
        let mut looks = Vec::new();
        let mut face = Vec::new();
        let mut triangles = Vec::new();

        for _ in 0..self.runs {
            job.check()?;

            let mut header = [0_u32; 5];
            source.read_exact(bytemuck::bytes_of_mut(&mut header))?;
            let [faces, size, material, line, line_step] = header;
            corners.resize(faces as usize * size as usize, [0; 2]);
            source.read_exact(bytemuck::cast_slice_mut(&mut corners))?;
            face.clear();
            face.extend(0..size);

            for number in 0..faces {
                positions.clear();
                looks.clear();
                let start = (number * size) as usize;
                for &[position, texcoord] in &corners[start..][..size as usize] {
                    positions.push(self.positions.get(position)?.unwrap_or(UNUSABLE));
                    let painted = self.painted.get(position)?;
                    let color = match (self.colors.get(position)?, painted) {
                        (Some(color), _) => color_bytes(color, color_scale),
                        (None, Some([red, green, blue])) => [red, green, blue, u8::MAX],
                        (None, None) => NO_COLOR,
                    };
                    let texcoord = self.texcoords.get(texcoord)?.filter(is_finite);
                    looks.push(Look { texcoord, color });
                }

                let face_line = || line.saturating_add(number * line_step);
                if size < 3 || !positions.iter().all(is_finite) {
                    warnings.add(WarningKind::BadPosition, face_line(), || {
                        "face skipped: it has under three corners, or a bad position".into()
                    });
                    continue;
                }

                triangles.clear();
                let outcome = triangulator.split(&positions, &face, &[], &mut triangles);
                if outcome.is_err() {
                    warnings.add(WarningKind::TangledPolygon, face_line(), || {
                        Tangled.to_string()
                    });
                }
                for &triangle in triangles.as_chunks::<3>().0 {
                    take(triangle_of(triangle, &positions, &looks, origin), material);
                }
            }
        }
        self.set_caches(0)
    }
}
