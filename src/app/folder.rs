//! What a folder holds for the gallery. All of this reads the disk, so it runs in the background.

use std::collections::VecDeque;
use std::path::{Component, Path, PathBuf};

use crate::diagnostic::{Result, printable};
use crate::job::Job;
use crate::read::robot::robots_in_folder;
use crate::read::{self, Stamp};

/// A survey looks into at most this many folders, which also ends it where links lead in a circle.
const MOST_SURVEYED_FOLDERS: usize = 300;
/// The files that make a folder a ROS package or a Gazebo model.
const MANIFESTS: [&str; 2] = ["package.xml", "model.config"];

/// A model or a subfolder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Entry {
    pub path: PathBuf,
    pub is_folder: bool,
    /// With this, a file that is saved again is another entry, and gets a new thumbnail.
    stamp: Option<Stamp>,
}

impl Entry {
    fn new(path: PathBuf, is_folder: bool) -> Self {
        Self {
            stamp: Stamp::of(&path),
            path,
            is_folder,
        }
    }
}

pub struct Listing {
    pub folder: PathBuf,
    /// Subfolders come first.
    pub entries: Vec<Entry>,
    /// The robot that the folder stands for.
    pub only_robot: Option<PathBuf>,
}

impl Listing {
    pub fn of(folder: &Path, job: &Job) -> Result<Self> {
        let folder = plain_path(folder);
        let mut models = read::models_in_folder(&folder)?;
        models.retain(|model| !read::robot::is_only_a_part(model));
        job.check()?;

        // A robot that merely lies among other models is one of them.
        let robots = robots_in_folder(&folder);
        let is_package = MANIFESTS.iter().any(|name| folder.join(name).is_file());
        let only_robot = match &robots[..] {
            [robot] if is_package || models.len() == 1 || !models.contains(robot) => {
                Some(robot.clone())
            }
            _ => None,
        };

        // A package keeps its robots in subfolders, but they are what it is opened for.
        if is_package {
            models.retain(|model| !robots.contains(model));
            models.splice(..0, robots);
        }

        let folders = subfolders(&folder).into_iter();
        let mut entries: Vec<Entry> = folders.map(|path| Entry::new(path, true)).collect();
        entries.extend(models.into_iter().map(|path| Entry::new(path, false)));
        Ok(Self {
            folder,
            entries,
            only_robot,
        })
    }

    pub fn has_models(&self) -> bool {
        self.entries.iter().any(|entry| !entry.is_folder)
    }
}

/// The models in a folder and below it.
pub struct Survey {
    /// The nearest come first.
    pub models: Vec<PathBuf>,
    /// Whether every subfolder has been looked into.
    pub is_complete: bool,
}

impl Survey {
    pub fn of(folder: &Path, job: &Job) -> Result<Self> {
        let mut models = read::models_in_folder(folder)?;
        let mut waiting = VecDeque::from(subfolders(folder));

        for _ in 0..MOST_SURVEYED_FOLDERS {
            let Some(next) = waiting.pop_front() else {
                break;
            };
            job.check()?;
            models.extend(read::models_in_folder(&next).unwrap_or_default());
            waiting.extend(subfolders(&next));
        }

        Ok(Self {
            models,
            is_complete: waiting.is_empty(),
        })
    }
}

/// In the order of a file manager, without the hidden ones.
fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut folders: Vec<(String, PathBuf)> = entries
        .map(|entry| {
            (
                entry.file_name().to_string_lossy().to_lowercase(),
                entry.path(),
            )
        })
        .filter(|(name, path)| !name.starts_with('.') && path.is_dir())
        .collect();

    folders.sort_by(|(name, _), (other, _)| alphanumeric_sort::compare_str(name, other));
    folders.into_iter().map(|(_, path)| path).collect()
}

/// An absolute path without `..`, so that its ancestors are the folders above it. Links stay as the user named them.
pub fn plain_path(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(Path::new(".").join(path));
    let mut plain = PathBuf::new();

    for component in absolute.as_deref().unwrap_or(path).components() {
        if component == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain
}

/// The root of a drive has no name but its path.
pub fn name_of(folder: &Path) -> String {
    let name = folder.file_name().unwrap_or(folder.as_os_str());
    printable(&name.to_string_lossy())
}
