//! Streams the triangles of an OBJ of any size in bounded memory, by keeping its numbers in temporary files.

use std::io::{BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;
use glam::DVec3;

use super::assemble::MaterialUses;
use super::scan::{self, Chunk, Event, UNCOLORED};
use super::scratch::{Paged, ScratchFile};
use super::shapes::{color_bytes, color_scale};
use super::{materials, scan_file};
use crate::build::{Primitive, Tangled, Triangulator, UNUSABLE, is_finite, origin_for};
use crate::diagnostic::{Result, Warnings};
use crate::job::Job;
use crate::limits::{self, Budget};
use crate::math::{Bounds, narrow, widen};
use crate::read::files::Files;
use crate::read::sniff::{self, Content};
use crate::read::{Disk, Load, Options};
use crate::scene::geometry::NO_COLOR;
use crate::scene::stream::Triangle;
use crate::scene::{Format, MaterialId, Scene};

/// From the box around the middle half of some points, which a stray one cannot stretch.
fn origin_of(points: impl Iterator<Item = DVec3>) -> Option<DVec3> {
    let mut points: Vec<DVec3> = points.filter(|point| point.as_vec3().is_finite()).collect();
    let last = points.len().checked_sub(1)?;
    let mut ranked = |rank: usize| {
        DVec3::from([0, 1, 2].map(|axis| {
            points
                .select_nth_unstable_by(rank, |a, b| a[axis].total_cmp(&b[axis]))
                .1[axis]
        }))
    };
    Some(origin_for(&Bounds {
        min: ranked(last / 4),
        max: ranked(last - last / 4),
    }))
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
    /// For the numbers that faces name. The default holds the positions of a 20M-triangle scan whole.
    pub cache_bytes: u64,
    materials: Vec<Option<MaterialId>>,
}

impl Spilled {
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
        let mut spilled = Self {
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
            cache_bytes: 120 << 20,
            materials: Vec::new(),
        };
        let mut load = Load::new(files, path, options, job, &budget);
        let (mut uses, mut lines, mut warnings) =
            (MaterialUses::default(), 0_u32, Warnings::default());
        scan_file(&mut load, input, |chunk| {
            spilled.write(chunk, &mut uses, lines, &mut warnings)?;
            warnings.merge_shifted(std::mem::take(&mut chunk.warnings), "", lines);
            lines = lines.saturating_add(chunk.lines);
            Ok(())
        })?;
        spilled.faces.flush()?;

        let mut triangles = 0;
        let mut drawn = HashSet::default();
        let mut last_material = None;
        spilled.replay(job, &mut warnings, |_, material| {
            triangles += 1;
            if last_material.replace(material) != Some(material) {
                drawn.insert(material);
            }
        })?;
        spilled.triangles = triangles;

        spilled.materials =
            materials::resolve(&mut load, &uses, &drawn, std::iter::empty())?.materials;
        load.repair_materials(
            drawn
                .iter()
                .any(|&number| spilled.materials[number as usize].is_none()),
        );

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

    fn write(
        &mut self,
        chunk: &mut Chunk,
        uses: &mut MaterialUses,
        lines_before: u32,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let before = [self.positions.len, self.texcoords.len];
        limits::ELEMENTS.check(before[0] + before[1])?;
        let points = chunk.positions.iter().copied().map(DVec3::from);
        self.origin = self.origin.or_else(|| origin_of(points.clone()));
        self.positions
            .extend(points.map(|point| narrow(point - self.origin.unwrap_or_default())))?;
        self.texcoords.extend(chunk.texcoords.iter().copied())?;
        self.painted.extend(chunk.painted.iter().copied())?;
        if !chunk.colors.is_empty() {
            self.colors.extend(
                std::iter::repeat_n(UNCOLORED, before[0] - self.colors.len)
                    .chain(chunk.colors.iter().copied()),
            )?;
            self.largest_color = chunk
                .colors
                .as_flattened()
                .iter()
                .copied()
                .fold(self.largest_color, f32::max);
        }
        let mut corners = chunk.corners.iter();
        for (line, event) in chunk.events.drain(..) {
            let line = line.saturating_add(lines_before);
            let Event::Elements(run) = event else {
                uses.note(event, line);
                continue;
            };
            let own = corners
                .by_ref()
                .take(run.count as usize * run.corners_each as usize);
            let own: Vec<[u32; 2]> = own
                .map(|corner| [0, 1].map(|n| scan::resolve(corner[n], before[n] as u32)))
                .collect();
            if run.primitive != Primitive::Polygon {
                warnings.add_many(line, run.count.into(), || {
                    "lines and points are left out: only triangles are simplified".into()
                });
                continue;
            }
            limits::POLYGON_CORNERS
                .check(run.corners_each as usize)
                .map_err(|error| error.at(line))?;
            self.faces.write_all(bytemuck::bytes_of(&[
                run.count,
                run.corners_each,
                uses.current(),
                line,
                run.line_step,
            ]))?;
            self.faces.write_all(bytemuck::cast_slice(&own))?;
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
        let mut source = BufReader::with_capacity(1 << 18, self.faces.get_mut());
        let (origin, color_scale, mut triangulator) = (
            self.origin.unwrap_or_default(),
            color_scale(self.largest_color),
            Triangulator::default(),
        );
        let (mut corners, mut positions, mut looks, mut face, mut triangles) = (
            Vec::<[u32; 2]>::new(),
            Vec::new(),
            Vec::new(),
            Vec::new(),
            Vec::new(),
        );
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
                for &[position, texcoord] in &corners[(number * size) as usize..][..size as usize] {
                    positions.push(self.positions.get(position)?.unwrap_or(UNUSABLE));
                    let painted = self
                        .painted
                        .get(position)?
                        .map_or(NO_COLOR, |[red, green, blue]| [red, green, blue, 255]);
                    let color = self
                        .colors
                        .get(position)?
                        .map_or(painted, |color| color_bytes(color, color_scale));
                    looks.push((self.texcoords.get(texcoord)?.filter(is_finite), color));
                }
                if size < 3 || !positions.iter().all(is_finite) {
                    warnings.add(line.saturating_add(number * line_step), || {
                        "face skipped: it has under three corners, or a bad position".into()
                    });
                    continue;
                }
                triangles.clear();
                if triangulator
                    .split(&positions, &face, &[], &mut triangles)
                    .is_err()
                {
                    warnings.add(line.saturating_add(number * line_step), || {
                        Tangled.to_string()
                    });
                }
                for &[a, b, c] in triangles.as_chunks::<3>().0 {
                    let [a, b, c] = [a as usize, b as usize, c as usize];
                    let triangle = Triangle {
                        points: [
                            widen(positions[a]) + origin,
                            widen(positions[b]) + origin,
                            widen(positions[c]) + origin,
                        ],
                        texcoords: looks[a]
                            .0
                            .zip(looks[b].0)
                            .zip(looks[c].0)
                            .map(|((a, b), c)| [a, b, c]),
                        colors: [looks[a].1, looks[b].1, looks[c].1],
                        material: None,
                    };
                    take(triangle, material);
                }
            }
        }
        self.set_caches(0)
    }
}
