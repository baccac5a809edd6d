//! The temporary files of a spilled model, as its reader fills them.

use std::io::{BufWriter, Write};
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use super::Census;
use super::replay::Replay;
use super::scratch::{Paged, ScratchFile};
use crate::build::origin_for;
use crate::diagnostic::{Result, WarningKind, Warnings};
use crate::limits;
use crate::math::{Bounds, narrow};
use crate::read::Load;
use crate::scene::stream::PIECE_TRIANGLES;

/// Polygons of one size and material, on evenly spaced lines.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct SpilledRun {
    pub faces: u32,
    pub corners_each: u32,
    /// The file's own number for it.
    pub material: u32,
    pub line: u32,
    pub line_step: u32,
}

pub struct Store {
    /// Positions are kept relative to this, which the first of them decide.
    pub(super) origin: Option<DVec3>,
    pub(super) positions: Paged<[f32; 3]>,
    pub(super) texcoords: Paged<[f32; 2]>,
    /// Colours as an OBJ writes them, whose range is known only at the end.
    pub(super) written_colors: Paged<[f32; 3]>,
    pub(super) largest_color: f32,
    pub(super) colors: Paged<[u8; 4]>,
    /// Each run is followed by the position and the texcoord of each of its corners, which count from 1.
    pub(super) faces: BufWriter<ScratchFile>,
    /// The bytes of `faces` that each piece of the stream takes.
    pub(super) pieces: Vec<Range<u64>>,
    cache_bytes: u64,
}

impl Store {
    pub(super) fn new(cache_bytes: u64) -> Result<Self> {
        Ok(Self {
            origin: None,
            positions: Paged::new()?,
            texcoords: Paged::new()?,
            written_colors: Paged::new()?,
            largest_color: 0.0,
            colors: Paged::new()?,
            faces: ScratchFile::buffered()?,
            pieces: Vec::new(),
            cache_bytes,
        })
    }

    pub fn position_count(&self) -> usize {
        self.positions.len
    }

    pub fn texcoord_count(&self) -> usize {
        self.texcoords.len
    }

    pub fn add_positions(&mut self, points: impl Iterator<Item = DVec3> + Clone) -> Result<()> {
        self.origin = self.origin.or_else(|| origin_of(points.clone()));
        let origin = self.origin.unwrap_or_default();

        self.positions
            .extend(points.map(|point| narrow(point - origin)))?;
        limits::ELEMENTS.check(self.positions.len)
    }

    pub fn add_texcoords(&mut self, texcoords: &[[f32; 2]]) -> Result<()> {
        self.texcoords.extend(texcoords.iter().copied())?;
        limits::ELEMENTS.check(self.texcoords.len)
    }

    /// Gives colours to the positions that are next without one.
    pub fn add_colors(&mut self, colors: impl Iterator<Item = [u8; 4]>) -> Result<()> {
        self.colors.extend(colors)
    }

    /// Gives colours of an unknown range to the positions that are added next.
    pub fn add_written_colors(&mut self, colors: &[[f32; 3]]) -> Result<()> {
        const UNCOLORED: [f32; 3] = [f32::NAN; 3];

        if colors.is_empty() {
            return Ok(());
        }
        let channels = colors.as_flattened().iter().copied();
        self.largest_color = channels.fold(self.largest_color, f32::max);

        let gap = std::iter::repeat_n(UNCOLORED, self.positions.len - self.written_colors.len);
        self.written_colors
            .extend(gap.chain(colors.iter().copied()))
    }

    pub fn add_faces(&mut self, run: SpilledRun, corners: &[[u32; 2]]) -> Result<()> {
        const PIECE_BYTES: u64 = (PIECE_TRIANGLES * 3 * size_of::<[u32; 2]>()) as u64;

        limits::POLYGON_CORNERS
            .check(run.corners_each as usize)
            .map_err(|error| error.at(run.line))?;
        self.faces.write_all(bytemuck::bytes_of(&run))?;
        self.faces.write_all(bytemuck::cast_slice(corners))?;

        let start = self.pieces.last().map_or(0, |last| last.end);
        let end = start + (size_of_val(&run) + size_of_val(corners)) as u64;
        match self.pieces.last_mut() {
            Some(last) if last.end - last.start < PIECE_BYTES => last.end = end,
            _ => self.pieces.push(start..end),
        }
        Ok(())
    }

    /// Warns of `count` lines or points, which a store does not hold.
    pub fn leave_out(warnings: &mut Warnings, line: u32, count: u32) {
        warnings.add_many(WarningKind::NotShown, line, count.into(), || {
            "lines and points are left out: only triangles are simplified".into()
        });
    }

    /// Goes through all faces once, and warns of those that cannot be used.
    pub(in crate::read) fn take_census(&mut self, load: &mut Load) -> Result<Census> {
        let pieces = self.pieces.len();
        let cache_bytes = self.cache_bytes;
        let mut replay = Replay::new(self, cache_bytes)?;

        let mut census = Census {
            triangles: 0,
            materials: Default::default(),
        };
        let mut last_material = None;
        for piece in 0..pieces {
            load.job.check()?;
            replay
                .fetch(piece)?
                .each_triangle(&mut load.warnings, |_, material| {
                    census.triangles += 1;
                    if last_material.replace(material) != Some(material) {
                        census.materials.insert(material);
                    }
                });
        }
        Ok(census)
    }
}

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
