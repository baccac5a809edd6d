//! Tells when a model's files have changed on disk and come to rest.
//!
//! The files' stamps, taken before they were read, decide. Events from the system only say when to look: they do not
//! come for a save before the watch began, in a folder that was made anew, or on a network drive.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::task::Workers;
use crate::read::{Stamp, Stamps};

/// Files that have not changed for this long are taken as saved.
const QUIET: Duration = Duration::from_millis(250);
/// Linux tells when a writer closes its file. Until then the file is unfinished, unless it rests this long.
const QUIET_WHILE_OPEN: Duration = Duration::from_secs(20);
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// With many files or a slow drive, polling waits this many times as long as it took.
const POLL_REST_RATIO: u32 = 200;
/// Any further folders are only polled.
const MOST_FOLDERS: usize = 64;

enum Signal {
    /// A file was touched, and its writer may have yet to close it.
    Touched {
        path: PathBuf,
        is_open: bool,
    },
    Stop,
}

/// Watches from a thread of its own until it is dropped.
pub struct Watcher {
    pub files: Arc<Stamps>,
    has_changed: Arc<AtomicBool>,
    signals: Sender<Signal>,
}

impl Watcher {
    pub fn start(files: Arc<Stamps>, workers: &Workers) -> std::io::Result<Self> {
        let (sender, signals) = mpsc::channel();
        let has_changed = Arc::new(AtomicBool::new(false));

        let mut watch = Watch {
            known: (*files).clone(),
            signals,
            sender: sender.clone(),
            still_open: BTreeSet::new(),
        };
        let flag = has_changed.clone();
        let workers = workers.clone();
        std::thread::Builder::new().spawn(move || {
            while watch.wait_for_save().is_some() {
                flag.store(true, Ordering::Release);
                workers.wake();
            }
        })?;

        Ok(Self {
            files,
            has_changed,
            signals: sender,
        })
    }

    /// Whether there has been a save since the last call.
    pub fn take_change(&self) -> bool {
        self.has_changed.swap(false, Ordering::Acquire)
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        _ = self.signals.send(Signal::Stop);
    }
}

/// The thread's side. Its methods return `None` once it is to stop.
struct Watch {
    known: Stamps,
    signals: Receiver<Signal>,
    sender: Sender<Signal>,
    still_open: BTreeSet<PathBuf>,
}

impl Watch {
    fn wait_for_save(&mut self) -> Option<()> {
        // Made anew for each save, since that may have replaced the folders.
        let _events = self.subscribe();

        self.wait_for_change()?;
        self.wait_for_rest()
    }

    fn stamps(&self) -> Stamps {
        self.known
            .keys()
            .map(|path| (path.clone(), Stamp::of(path)))
            .collect()
    }

    fn wait_for_change(&mut self) -> Option<()> {
        loop {
            let began = Instant::now();
            if self.stamps() != self.known {
                return Some(());
            }
            self.listen(POLL_INTERVAL.max(began.elapsed() * POLL_REST_RATIO))?;
        }
    }

    fn wait_for_rest(&mut self) -> Option<()> {
        loop {
            self.known = self.stamps();

            let quiet = if self.still_open.is_empty() {
                QUIET
            } else {
                QUIET_WHILE_OPEN
            };
            let was_touched = self.listen(quiet)?;
            if !was_touched && self.stamps() == self.known {
                self.still_open.clear();
                return Some(());
            }
        }
    }

    /// Waits for events, and returns whether any came in time.
    fn listen(&mut self, longest: Duration) -> Option<bool> {
        let first = match self.signals.recv_timeout(longest) {
            Ok(signal) => signal,
            Err(RecvTimeoutError::Timeout) => return Some(false),
            Err(RecvTimeoutError::Disconnected) => return None,
        };

        for signal in std::iter::once(first).chain(self.signals.try_iter()) {
            match signal {
                Signal::Touched {
                    path,
                    is_open: true,
                } => _ = self.still_open.insert(path),
                Signal::Touched {
                    path,
                    is_open: false,
                } => _ = self.still_open.remove(&path),
                Signal::Stop => return None,
            }
        }
        Some(true)
    }

    /// Asks for events through the files' folders, since editors save by renaming. Where that fails, polling remains.
    fn subscribe(&self) -> notify::Result<RecommendedWatcher> {
        let names: BTreeSet<PathBuf> = self
            .known
            .keys()
            .flat_map(|file| reported_names(file))
            .collect();
        let folders: BTreeSet<PathBuf> = names
            .iter()
            .filter_map(|name| Some(name.parent()?.to_owned()))
            .collect();

        let sender = self.sender.clone();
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
                    _ = sender.send(Signal::Touched { path, is_open });
                }
            })?;

        for folder in folders.iter().take(MOST_FOLDERS) {
            _ = watcher.watch(folder, RecursiveMode::NonRecursive);
        }
        Ok(watcher)
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    fn stamps_of(file: &Path) -> Arc<Stamps> {
        Arc::new([(file.to_owned(), Stamp::of(file))].into())
    }

    fn expect_change(watcher: &Watcher) {
        let began = Instant::now();
        while !watcher.take_change() {
            assert!(
                began.elapsed() < Duration::from_secs(60),
                "the save was missed"
            );
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    #[test]
    fn a_save_before_the_watch_begins_is_noticed() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("a.obj");
        std::fs::write(&file, "first").unwrap();
        let as_read = stamps_of(&file);

        std::fs::write(&file, "second").unwrap();

        expect_change(&Watcher::start(as_read, &Workers::new(|| {})).unwrap());
    }

    #[test]
    fn saves_are_noticed_in_a_folder_that_is_made_anew() {
        let root = tempfile::tempdir().unwrap();
        let build = root.path().join("build");
        let file = build.join("a.obj");
        let watcher = Watcher::start(stamps_of(&file), &Workers::new(|| {})).unwrap();

        for round in 1..4 {
            _ = std::fs::remove_dir_all(&build);
            // Windows may keep a removed folder until the watcher has let go of it.
            if std::fs::create_dir(&build).is_err() {
                expect_change(&watcher);
                std::thread::sleep(QUIET);
                std::fs::create_dir(&build).unwrap();
            }
            std::fs::write(&file, "v".repeat(round)).unwrap();
            expect_change(&watcher);

            std::fs::write(&file, "again").unwrap();
            expect_change(&watcher);
        }
    }

    /// A write through a second name in another folder sends no event here, as one from another machine does not.
    #[test]
    fn a_save_without_an_event_is_noticed() {
        let [here, elsewhere] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let [file, other_name] = [&here, &elsewhere].map(|folder| folder.path().join("a.obj"));
        std::fs::write(&file, "first").unwrap();
        std::fs::hard_link(&file, &other_name).unwrap();
        let watcher = Watcher::start(stamps_of(&file), &Workers::new(|| {})).unwrap();

        std::thread::sleep(2 * QUIET);
        assert!(!watcher.take_change());
        std::fs::write(other_name, "second").unwrap();

        expect_change(&watcher);
    }
}
