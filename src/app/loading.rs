//! Reads what the window is to show, away from its thread.

use std::collections::BTreeMap;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::stand_in::{self, Original};
use crate::diagnostic::{Error, ErrorKind, Result, printable};
use crate::inspect::outline::Outline;
use crate::inspect::rig::Rig;
use crate::inspect::stats::Stats;
use crate::job::Job;
use crate::read::{self, Disk, Options, Stamp};
use crate::render::Prepared;
use crate::scene::{Format, Scene};

/// How often a file that changes while it is read is tried.
const ATTEMPTS: u32 = 4;
const RETRY_PAUSE: Duration = Duration::from_millis(300);

/// An edit may leave this many more positions unused, plus one in `POSITIONS_PER_ORPHAN`. More suggest a cut file.
const TOLERATED_ORPHANS: u64 = 3;
const POSITIONS_PER_ORPHAN: u64 = 50;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct OpenRequest {
    /// Empty for the sample.
    pub files: Vec<PathBuf>,
    pub options: Options,
}

impl OpenRequest {
    pub fn name(&self) -> String {
        let name = |file: &Path| {
            let name = file.file_name().unwrap_or(file.as_os_str());
            printable(&name.to_string_lossy())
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
    pub rig: Rig,
    pub texcoord_sets: usize,
    pub seconds: f64,
    /// The model, if the scene only stands in for it.
    pub original: Option<Original>,
    ends_with_line_end: bool,
}

/// `package_folders` are tried only for packages that are not found, so that one beside the robot always wins.
pub fn load(
    mut source: OpenRequest,
    package_folders: &BTreeMap<String, PathBuf>,
    disk: Arc<Disk>,
    job: &Job,
) -> Result<Loaded> {
    let mut outcome = load_settled(source.clone(), disk.clone(), job);
    let mut untried = package_folders.clone();

    // A package that is found may need another in turn.
    while let Some((name, folder)) =
        missing_packages(&outcome).find_map(|name| untried.remove_entry(name))
    {
        source.options.packages.push((name, folder.clone()));
        let with_folder = load_settled(source.clone(), disk.clone(), job);
        job.check()?;

        // If the folder is the wrong one, the package stays missing, and the user is asked again.
        let is_supplied = |path: &PathBuf| path.starts_with(&folder) && path.is_file();
        if disk.dependencies().keys().any(is_supplied) {
            outcome = with_folder;
        } else {
            source.options.packages.pop();
        }
    }
    outcome
}

fn missing_packages(outcome: &Result<Loaded>) -> std::vec::IntoIter<&str> {
    let names: Vec<&str> = match outcome {
        Ok(loaded) => loaded
            .missing_packages()
            .iter()
            .map(String::as_str)
            .collect(),
        Err(error) => error.missing_package().into_iter().collect(),
    };
    names.into_iter()
}

/// Reads the files again if they change meanwhile.
fn load_settled(source: OpenRequest, disk: Arc<Disk>, job: &Job) -> Result<Loaded> {
    for _ in 0..ATTEMPTS {
        disk.forget();
        let began = Instant::now();
        let stamps = source.stamps();

        let read = || read_or_simplify(&source, &disk, job);
        let outcome = match source.options.max_memory_megabytes {
            Some(_) => crate::memory::frugally(read),
            None => read(),
        };
        let ends_with_line_end = source
            .files
            .iter()
            .all(|file| matches!(last_byte(file), Some(b'\n' | b'\r')));
        job.check()?;
        crate::memory::release_unused();

        if source.stamps() != stamps {
            drop(outcome);
            std::thread::sleep(RETRY_PAUSE);
            continue;
        }

        let (scene, original) = outcome?;
        return Ok(Loaded {
            original,
            ends_with_line_end,
            ..Loaded::new(source, disk, scene, began)
        });
    }

    Err(
        Error::new(ErrorKind::Io, "the file keeps changing while it is read")
            .in_file(source.name()),
    )
}

/// The model, or a stand-in if it is over a limit.
fn read_or_simplify(
    source: &OpenRequest,
    disk: &Arc<Disk>,
    job: &Job,
) -> Result<(Scene, Option<Original>)> {
    let options = &source.options;
    let outcome = match &source.files[..] {
        [] => read::load_sample(options, job),
        files => read::load_all(disk, files, options, job),
    };

    match (outcome, &source.files[..]) {
        (Err(cause), [file]) if cause.kind() == ErrorKind::OverLimit => {
            let (scene, original) =
                stand_in::from_disk(disk, file, options, &cause, job)?.ok_or(cause)?;
            Ok((scene, Some(original)))
        }
        (outcome, _) => Ok((outcome?, None)),
    }
}

fn last_byte(path: &Path) -> Option<u8> {
    // Opening a named pipe could block.
    if !path.is_file() {
        return None;
    }

    let mut file = std::fs::File::open(path).ok()?;
    let mut byte = [0];
    file.seek(SeekFrom::End(-1)).ok()?;
    file.read_exact(&mut byte).ok()?;
    Some(byte[0])
}

impl Loaded {
    fn new(source: OpenRequest, disk: Arc<Disk>, mut scene: Scene, began: Instant) -> Self {
        super::robot::veil_collisions(&mut scene);
        let prepared = Prepared::at_rest(scene);
        let Prepared { scene, pose, .. } = &*prepared;

        Self {
            source,
            disk,
            stats: Stats::of(scene, pose),
            outline: Outline::new(scene),
            rig: Rig::of(scene),
            texcoord_sets: scene.texcoord_sets(),
            seconds: began.elapsed().as_secs_f64(),
            original: None,
            ends_with_line_end: false,
            prepared,
        }
    }

    /// A stand-in for a model that the GPU cannot take.
    pub fn lightened(self, cause: Error, job: &Job) -> Result<Self> {
        let began = Instant::now() - Duration::from_secs_f64(self.seconds);
        let (scene, original) = stand_in::from_memory(&self.prepared, &self.stats, cause, job)?;

        Ok(Self {
            original: Some(original),
            ends_with_line_end: self.ends_with_line_end,
            ..Self::new(self.source, self.disk, scene, began)
        })
    }
    pub fn missing_packages(&self) -> &[String] {
        let robot = self.prepared.scene.robot.as_ref();
        robot.map_or(&[], |robot| &robot.missing_packages)
    }

    /// Whether this looks like a half-written newer version of `good`.
    ///
    /// It is a guess, because an OBJ that is cut short is usually still valid.
    pub fn seems_cut_from(&self, good: &Self) -> bool {
        let scene = &self.prepared.scene;
        let good_scene = &good.prepared.scene;

        let drawn = |stats: &Stats| (stats.drawn_triangles, stats.drawn_lines, stats.drawn_points);
        let draws_less = drawn(&self.stats) < drawn(&good.stats);

        let lost_all_triangles = self.stats.drawn_triangles == 0 && good.stats.drawn_triangles > 0;
        let has_more_warnings = scene.warnings.len() > good_scene.warnings.len();
        let stops_in_a_line =
            scene.format == Format::Obj && good.ends_with_line_end && !self.ends_with_line_end;

        let unused_before = good_scene.unused_positions.count;
        let orphans = scene.unused_positions.count.saturating_sub(unused_before);
        let has_many_orphans =
            orphans > TOLERATED_ORPHANS + scene.source.positions / POSITIONS_PER_ORPHAN;

        draws_less
            && (lost_all_triangles || has_more_warnings || stops_in_a_line || has_many_orphans)
    }
}
