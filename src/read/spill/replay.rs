//! Reads the faces of a store back, with the values that their corners name.

use std::io::{Read, Seek, SeekFrom, Write};

use glam::DVec3;

use super::store::{SpilledRun, Store};
use crate::build::{Tangled, Triangulator, UNUSABLE, is_finite};
use crate::diagnostic::{Result, WarningKind, Warnings};
use crate::job::Job;
use crate::math::widen;
use crate::read::obj::color_bytes;
use crate::scene::geometry::NO_COLOR;
use crate::scene::material::unit_color_scale;
use crate::scene::stream::Triangle;
use crate::scene::{Geometry, Shape};

const WORDS_PER_RUN: usize = size_of::<SpilledRun>() / size_of::<u32>();

/// A store with its caches, which are freed when this is dropped.
pub struct Replay<'a> {
    store: &'a mut Store,
    color_scale: f32,
}

/// The faces of one piece. The lists have a value for each corner, or none if the model lacks that attribute.
#[derive(Default)]
pub struct Faces {
    origin: DVec3,
    runs: Vec<SpilledRun>,
    positions: Vec<[f32; 3]>,
    texcoords: Vec<Option<[f32; 2]>>,
    colors: Vec<[u8; 4]>,
}

impl<'a> Replay<'a> {
    /// Divides `cache_bytes` among the caches, by the sizes of their files.
    pub fn new(store: &'a mut Store, cache_bytes: u64) -> Result<Self> {
        store.faces.flush()?;

        let all = store.positions.bytes()
            + store.texcoords.bytes()
            + store.written_colors.bytes()
            + store.colors.bytes();
        let share = (cache_bytes as f64 / all.max(1) as f64).min(1.0);
        store.positions.set_cache(share)?;
        store.texcoords.set_cache(share)?;
        store.written_colors.set_cache(share)?;
        store.colors.set_cache(share)?;

        Ok(Self {
            color_scale: unit_color_scale(store.largest_color),
            store,
        })
    }

    pub fn fetch(&mut self, piece: usize) -> Result<Faces> {
        let bytes = self.store.pieces[piece].clone();
        let mut words = vec![0_u32; (bytes.end - bytes.start) as usize / size_of::<u32>()];
        let file = self.store.faces.get_mut();
        file.seek(SeekFrom::Start(bytes.start))?;
        file.read_exact(bytemuck::cast_slice_mut(&mut words))?;

        let mut faces = Faces {
            origin: self.store.origin.unwrap_or_default(),
            positions: Vec::with_capacity(words.len() / 2),
            ..Faces::default()
        };
        let mut rest = &words[..];
        while let Some((header, after)) = rest.split_first_chunk::<WORDS_PER_RUN>() {
            let run: SpilledRun = bytemuck::cast(*header);
            let corners;
            (corners, rest) = after.split_at(2 * run.faces as usize * run.corners_each as usize);

            faces.runs.push(run);
            self.look_up(bytemuck::cast_slice(corners), &mut faces)?;
        }
        Ok(faces)
    }

    fn look_up(&mut self, corners: &[[u32; 2]], faces: &mut Faces) -> Result<()> {
        for &[position, _] in corners {
            let found = self.store.positions.get(position)?;
            faces.positions.push(found.unwrap_or(UNUSABLE));
        }
        if self.store.texcoords.len > 0 {
            for &[_, texcoord] in corners {
                let found = self.store.texcoords.get(texcoord)?;
                faces.texcoords.push(found.filter(is_finite));
            }
        }
        if self.has_colors() {
            for &[position, _] in corners {
                faces.colors.push(self.color(position)?);
            }
        }
        Ok(())
    }

    fn has_colors(&self) -> bool {
        self.store.written_colors.len + self.store.colors.len > 0
    }

    fn color(&mut self, position: u32) -> Result<[u8; 4]> {
        Ok(match self.store.written_colors.get(position)? {
            Some(written) => color_bytes(written, self.color_scale),
            None => self.store.colors.get(position)?.unwrap_or(NO_COLOR),
        })
    }

    /// One in `stride` of the positions, as a cloud.
    pub fn points(mut self, stride: usize, job: &Job) -> Result<Shape> {
        let mut geometry = Geometry::default();
        for index in (1..=self.store.positions.len as u32).step_by(stride) {
            job.check()?;
            let Some(position) = self.store.positions.get(index)?.filter(is_finite) else {
                continue;
            };

            geometry.positions.push(position);
            if self.has_colors() {
                geometry.colors.push(self.color(index)?);
            }
        }
        Ok(Shape::cloud(
            self.store.origin.unwrap_or_default(),
            geometry,
        ))
    }
}

impl Drop for Replay<'_> {
    fn drop(&mut self) {
        self.store.positions.free_cache();
        self.store.texcoords.free_cache();
        self.store.written_colors.free_cache();
        self.store.colors.free_cache();
    }
}

impl Faces {
    /// Passes on each triangle, without a material but with the file's number for it.
    pub fn each_triangle(&self, warnings: &mut Warnings, mut take: impl FnMut(&mut Triangle, u32)) {
        let mut triangulator = Triangulator::default();
        let mut face = Vec::new();
        let mut triangles = Vec::new();
        let mut end = 0;

        for run in &self.runs {
            for number in 0..run.faces {
                let corners = end..end + run.corners_each;
                end = corners.end;
                let line = || {
                    run.line
                        .saturating_add(number.saturating_mul(run.line_step))
                };

                let positions = &self.positions[corners.start as usize..corners.end as usize];
                if positions.len() < 3 || !positions.iter().all(is_finite) {
                    warnings.add(WarningKind::BadPosition, line(), || {
                        "face skipped: it has under three corners, or a bad position".into()
                    });
                    continue;
                }

                face.clear();
                face.extend(corners);
                triangles.clear();
                if triangulator
                    .split(&self.positions, &face, &[], &mut triangles)
                    .is_err()
                {
                    warnings.add(WarningKind::TangledPolygon, line(), || Tangled.to_string());
                }
                for &corners in triangles.as_chunks::<3>().0 {
                    take(&mut self.triangle(corners), run.material);
                }
            }
        }
    }

    #[inline]
    fn triangle(&self, [a, b, c]: [u32; 3]) -> Triangle {
        let point = |corner: u32| widen(self.positions[corner as usize]) + self.origin;
        let texcoord = |corner: u32| self.texcoords.get(corner as usize).copied().flatten();
        let color = |corner: u32| {
            self.colors
                .get(corner as usize)
                .copied()
                .unwrap_or(NO_COLOR)
        };

        let texcoords = match (texcoord(a), texcoord(b), texcoord(c)) {
            (Some(a), Some(b), Some(c)) => Some([a, b, c]),
            _ => None,
        };
        Triangle {
            points: [point(a), point(b), point(c)],
            texcoords,
            colors: [color(a), color(b), color(c)],
            material: None,
        }
    }
}
