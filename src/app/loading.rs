//! Reads what the window is to show, away from its thread.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::diagnostic::{Error, Result, printable};
use crate::inspect::outline::Outline;
use crate::inspect::stats::Stats;
use crate::job::Job;
use crate::read::{self, Disk, Options, Stamp};
use crate::render::Prepared;
use crate::scene::Format;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct OpenRequest {
    /// None for the sample.
    pub files: Vec<PathBuf>,
    pub options: Options,
}

impl OpenRequest {
    pub fn name(&self) -> String {
        let name = |file: &Path| {
            printable(
                &file
                    .file_name()
                    .unwrap_or(file.as_os_str())
                    .to_string_lossy(),
            )
        };
        match &self.files[..] {
            [] => "sample.obj".to_owned(),
            [file] => name(file),
            [file, rest @ ..] => format!("{} and {} more", name(file), rest.len()),
        }
    }

    fn stamps(&self) -> Vec<Option<Stamp>> {
        self.files.iter().map(|file| Stamp::of(file)).collect()
    }
}

pub struct Loaded {
    pub source: OpenRequest,
    /// Knows the files that were read or named.
    pub disk: Arc<Disk>,
    pub prepared: Arc<Prepared>,
    /// Of the pose as written.
    pub stats: Stats,
    pub outline: Outline,
    pub seconds: f64,
    ends_with_line_end: bool,
}

pub fn load(source: OpenRequest, disk: Arc<Disk>, job: &Job) -> Result<Loaded> {
    const ATTEMPTS: u32 = 4;
    for _ in 0..ATTEMPTS {
        disk.forget();
        let (began, stamps) = (Instant::now(), source.stamps());
        let scene = match &source.files[..] {
            [] => read::load_sample(&source.options, job),
            files => read::load_all(&disk, files, &source.options, job),
        };
        let ends_with_line_end = source
            .files
            .iter()
            .all(|file| matches!(last_byte(file), Some(b'\n' | b'\r')));
        job.check()?;
        crate::memory::release_unused();
        if source.stamps() == stamps {
            let prepared = Prepared::at_rest(scene?);
            let (stats, outline) = (
                Stats::of(&prepared.scene, &prepared.pose),
                Outline::new(&prepared.scene),
            );
            return Ok(Loaded {
                source,
                disk,
                prepared,
                stats,
                outline,
                seconds: began.elapsed().as_secs_f64(),
                ends_with_line_end,
            });
        }
        drop(scene);
        std::thread::sleep(Duration::from_millis(300));
    }
    Err(Error::new("the file keeps changing while it is read").in_file(source.name()))
}

fn last_byte(path: &Path) -> Option<u8> {
    let (mut file, mut byte) = (
        std::fs::File::open(Some(path).filter(|path| path.is_file())?).ok()?,
        [0],
    );
    file.seek(SeekFrom::End(-1))
        .and_then(|_| file.read_exact(&mut byte))
        .ok()
        .map(|()| byte[0])
}

impl Loaded {
    /// Whether this looks like the start of a newer `good`. Most of an OBJ is a valid OBJ, so it takes a guess.
    pub fn seems_cut_from(&self, good: &Self) -> bool {
        let drawn = |stats: &Stats| (stats.drawn_triangles, stats.drawn_lines, stats.drawn_points);
        let (scene, good_scene) = (&self.prepared.scene, &good.prepared.scene);
        let is_text = scene.format == Format::Obj;
        let orphans = scene
            .unused_positions
            .count
            .saturating_sub(good_scene.unused_positions.count);
        drawn(&self.stats) < drawn(&good.stats)
            && (self.stats.drawn_triangles == 0 && good.stats.drawn_triangles > 0
                || scene.warnings.len() > good_scene.warnings.len()
                || is_text && good.ends_with_line_end && !self.ends_with_line_end
                || orphans > 3 + scene.source.positions / 50)
    }
}
