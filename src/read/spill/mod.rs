//! Holds a model of any size in bounded memory, by keeping its numbers in temporary files.
//!
//! The readers of OBJ, PLY and binary STL each fill a [`Store`]. Its triangles are then played as a stream.

mod replay;
mod scratch;
mod store;

use std::path::Path;
use std::sync::{Arc, Mutex};

use foldhash::HashSet;

use super::files::Files;
use super::sniff::{self, Content};
use super::{Disk, Load, Options, obj, ply, stl};
use crate::diagnostic::{Result, Warnings};
use crate::job::{Job, lock};
use crate::limits::Budget;
use crate::scene::stream::{Stream, Triangle};
use crate::scene::{Format, MaterialId, Scene, Shape};
use replay::Replay;
pub(super) use store::{SpilledRun, Store};

/// Enough to hold the positions of a scan of 20 million triangles.
pub const USUAL_CACHE_BYTES: u64 = 120 << 20;

/// What a [`Store`] holds, once all of it has been looked at.
pub(super) struct Census {
    triangles: u64,
    /// The file's numbers for the materials that triangles use.
    pub materials: HashSet<u32>,
}

/// What a reader makes of a file.
pub(super) struct Filled {
    pub store: Store,
    pub census: Census,
    /// By the file's numbers.
    pub materials: Vec<Option<MaterialId>>,
}

pub struct Spilled {
    /// The file's materials and warnings, with nothing placed.
    pub scene: Scene,
    pub triangles: u64,
    pub positions: u64,
    /// The memory for caching positions, texcoords and colours while triangles are played.
    pub cache_bytes: u64,
    store: Store,
    materials: Vec<Option<MaterialId>>,
}

impl Spilled {
    /// `None` if the file is of a format that cannot be read this way.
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
        let Content::Model(format) = sniff::content(&input, path) else {
            return Ok(None);
        };

        // The rest is left for the result.
        let cache_bytes = USUAL_CACHE_BYTES.min(budget.most() * 2 / 5);
        let store = Store::new(cache_bytes)?;

        let mut load = Load::new(files, path, options, job, &budget);
        load.set_format(format);
        let Filled {
            store,
            census,
            materials,
        } = match format {
            Format::Obj => obj::spill(&mut load, input, store)?,
            Format::Ply => ply::spill(&mut load, input, store)?,
            Format::Stl if sniff::is_binary_stl(&input) => stl::spill(&mut load, input, store)?,
            _ => return Ok(None),
        };

        let is_plain = |&number: &u32| material_of(&materials, number).is_none();
        load.repair_materials(census.materials.iter().any(is_plain));

        let name = path.display().to_string();
        let mut named = Warnings::default();
        named.merge(load.warnings, &name);
        let scene = Scene {
            warnings: named.into_sorted(&name),
            dependencies: files.dependencies(),
            is_indexed: true,
            ..load.scene
        };

        Ok(Some(Self {
            scene,
            triangles: census.triangles,
            positions: store.position_count() as u64,
            cache_bytes,
            store,
            materials,
        }))
    }

    /// Its triangles, in the file's order. The caches are held as long as the stream is.
    pub fn stream(&mut self) -> Result<impl Stream> {
        Ok(SpilledStream {
            pieces: self.store.pieces.len(),
            replay: Mutex::new(Replay::new(&mut self.store, self.cache_bytes)?),
            materials: &self.materials,
        })
    }

    /// At most `most` of its positions, evenly picked, as points.
    pub fn thinned_cloud(&mut self, most: u64, job: &Job) -> Result<Shape> {
        let stride = self.positions.div_ceil(most).max(1) as usize;
        Replay::new(&mut self.store, 0)?.points(stride, job)
    }
}

fn material_of(materials: &[Option<MaterialId>], number: u32) -> Option<MaterialId> {
    materials.get(number as usize).copied().flatten()
}

struct SpilledStream<'a> {
    pieces: usize,
    /// All threads share its caches, so they fetch their pieces in turn.
    replay: Mutex<Replay<'a>>,
    materials: &'a [Option<MaterialId>],
}

impl Stream for SpilledStream<'_> {
    fn pieces(&self) -> usize {
        self.pieces
    }

    fn play(&self, piece: usize, mut take: impl FnMut(&Triangle)) -> Result<()> {
        let faces = lock(&self.replay).fetch(piece)?;

        faces.each_triangle(&mut Warnings::default(), |triangle, number| {
            triangle.material = material_of(self.materials, number);
            take(triangle);
        });
        Ok(())
    }
}
