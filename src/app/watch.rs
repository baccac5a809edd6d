//! Tells when a model's files have changed on disk and come to rest.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::task::Workers;

const QUIET: Duration = Duration::from_millis(250);
/// Linux tells when a writer closes its file. Until then the file is unfinished, unless it rests this long.
const QUIET_WHILE_OPEN: Duration = Duration::from_secs(20);
const MOST_FOLDERS: usize = 64;

#[derive(Default)]
pub struct Watcher {
    files: Vec<PathBuf>,
    /// The path of each change, and whether its writer has yet to close it.
    changes: Option<(RecommendedWatcher, Receiver<(PathBuf, bool)>)>,
    still_open: BTreeSet<PathBuf>,
    pub due: Option<Instant>,
}

/// The names under which changes to a file are reported: its own, that of its target if it is a link, or that of the
/// first of its folders that does not exist yet.
fn reported_names(file: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let whole = Path::new(".").join(file);
    let own = whole
        .ancestors()
        .find_map(|path| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)));
    own.into_iter().chain(file.canonicalize().ok())
}

impl Watcher {
    /// Watches these files from now on, through their folders, since editors save by renaming.
    pub fn follow(&mut self, files: &[PathBuf], workers: &Workers) -> notify::Result<()> {
        if self.files == files {
            return Ok(());
        }
        *self = Self {
            files: files.to_vec(),
            ..Self::default()
        };
        if files.is_empty() {
            return Ok(());
        }
        let names: BTreeSet<PathBuf> = files.iter().flat_map(|file| reported_names(file)).collect();
        let folders: BTreeSet<PathBuf> = names
            .iter()
            .filter_map(|name| Some(name.parent()?.to_owned()))
            .collect();
        let ((sender, changes), workers) = (mpsc::channel(), workers.clone());
        let mut watcher =
            notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
                let Ok(event) = event else { return };
                let is_open = match event.kind {
                    EventKind::Modify(ModifyKind::Data(_)) => cfg!(target_os = "linux"),
                    EventKind::Access(kind) if kind != AccessKind::Close(AccessMode::Write) => {
                        return;
                    }
                    _ => false,
                };
                for path in event.paths.into_iter().filter(|path| names.contains(path)) {
                    _ = sender.send((path, is_open));
                    workers.wake();
                }
            })?;
        // A folder that cannot be watched costs only its own files.
        folders
            .iter()
            .take(MOST_FOLDERS)
            .for_each(|folder| _ = watcher.watch(folder, RecursiveMode::NonRecursive));
        self.changes = Some((watcher, changes));
        Ok(())
    }

    /// Whether it is time to read the files again.
    pub fn poll(&mut self, now: Instant) -> bool {
        for (path, is_open) in self
            .changes
            .iter()
            .flat_map(|(_, changes)| changes.try_iter())
        {
            _ = if is_open {
                self.still_open.insert(path)
            } else {
                self.still_open.remove(&path)
            };
            self.due = Some(
                now + if self.still_open.is_empty() {
                    QUIET
                } else {
                    QUIET_WHILE_OPEN
                },
            );
        }
        let is_due = self.due.take_if(|due| *due <= now).is_some();
        if is_due {
            self.still_open.clear();
        }
        is_due
    }
}
