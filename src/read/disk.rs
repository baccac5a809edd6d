//! What loads have learnt about the disk: the folders that they listed, and the files that their models name.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use crate::job::lock;

/// What tells one saved state of a file from the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    /// A copy may keep the time of its source, but it is another file or has a later time of change.
    #[cfg(unix)]
    inode_and_change: [i64; 3],
}

impl Stamp {
    /// `None` if no regular file is there.
    pub fn of(path: &Path) -> Option<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;

        let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        Some(Self {
            size: file.len(),
            modified: file.modified().ok(),
            #[cfg(unix)]
            inode_and_change: [file.ino() as i64, file.ctime(), file.ctime_nsec()],
        })
    }
}

/// Paths, each with its state just before it was read.
pub type Stamps = BTreeMap<PathBuf, Option<Stamp>>;

/// A folder's entries by their [`folded`] names.
pub type Listing = HashMap<String, OsString>;

/// A name without the differences that file systems disagree on: letter case, and how accents are composed.
pub fn folded(name: &OsStr) -> String {
    name.to_string_lossy().to_lowercase().nfc().collect()
}

/// The loads of a batch share one, so that a folder is listed once and no output replaces a file of any of them.
#[derive(Debug, Default)]
pub struct Disk {
    listings: Mutex<HashMap<PathBuf, Listing>>,
    subfolders: Mutex<HashMap<PathBuf, Vec<PathBuf>>>,
    /// Files whose change or arrival would change a scene.
    dependencies: Mutex<Stamps>,
    /// Files that a model names and does not use.
    mentioned: Mutex<Vec<PathBuf>>,
}

impl Disk {
    pub fn dependencies(&self) -> Stamps {
        lock(&self.dependencies).clone()
    }

    /// Every file that was read or named, also by a model that failed to load.
    pub fn named_files(&self) -> Vec<PathBuf> {
        let mut files = lock(&self.mentioned).clone();
        files.extend(lock(&self.dependencies).keys().cloned());
        files
    }

    /// Prepares for reading files again that have changed.
    pub fn forget(&self) {
        lock(&self.listings).clear();
        lock(&self.subfolders).clear();
        lock(&self.dependencies).clear();
    }

    pub(super) fn depend_on(&self, path: &Path) {
        lock(&self.dependencies)
            .entry(path.to_owned())
            .or_insert_with(|| Stamp::of(path));
    }

    /// Notes a file that no output may replace.
    pub fn mention(&self, path: PathBuf) {
        lock(&self.mentioned).push(path);
    }

    pub(super) fn subfolders(&self, folder: &Path) -> Vec<PathBuf> {
        let list = || {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            let mut folders: Vec<PathBuf> = entries
                .map(|entry| entry.path())
                .filter(|path| path.is_dir())
                .collect();
            folders.sort();
            folders
        };
        lock(&self.subfolders)
            .entry(folder.to_owned())
            .or_insert_with(list)
            .clone()
    }

    /// The entry of a folder whose name folds as this one does.
    pub(super) fn entry_like(&self, folder: &Path, name: &OsStr) -> Option<OsString> {
        let mut listings = lock(&self.listings);
        let listing = listings
            .entry(folder.to_owned())
            .or_insert_with(|| list(folder));

        listing.get(&folded(name)).cloned()
    }
}

fn list(folder: &Path) -> Listing {
    let Ok(entries) = fs::read_dir(Path::new(".").join(folder)) else {
        return Listing::default();
    };

    // Sorted, so that the same one wins on every run where two names fold alike.
    let mut names: Vec<OsString> = entries.flatten().map(|entry| entry.file_name()).collect();
    names.sort();
    names
        .into_iter()
        .map(|name| (folded(&name), name))
        .collect()
}
