//! What is kept between runs: one versioned JSON file in the platform's config folder.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::diagnostic::{Error, ErrorKind, Result};
use crate::inspect::words::Unit;
use crate::write::output::{Inputs, Output, unused_path};

/// Raised when a field changes its meaning; `Store::open` must then migrate. A new field needs only a default.
const VERSION: u32 = 1;
const MOST_RECENT: usize = 12;
const NEWER: &str =
    "these settings are from a newer meshlens, so they are neither used nor changed";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub version: u32,
    pub dark_theme: bool,
    /// sRGB; `None` follows the theme.
    pub background: Option<[u8; 3]>,
    pub point_size: f32,
    /// Whether points have a size in the world, and not on the screen.
    pub points_grow: bool,
    pub refine_at_rest: bool,
    pub reverse_wheel: bool,
    pub simplify_while_moving: bool,
    pub reload_on_change: bool,
    pub grid: bool,
    pub origin: bool,
    pub unit: Unit,
    /// In points.
    pub window_size: [u32; 2],
    pub maximized: bool,
    /// Newest first.
    pub recent_files: Vec<PathBuf>,
    /// By a package's name, the folder to try if it is not found otherwise.
    pub package_folders: BTreeMap<String, PathBuf>,
    pub shows_radians: bool,
    /// What a later release has added, kept for it.
    #[serde(flatten)]
    pub unknown: serde_json::Map<String, serde_json::Value>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            version: VERSION,
            dark_theme: true,
            background: None,
            point_size: 3.0,
            points_grow: false,
            refine_at_rest: true,
            reverse_wheel: false,
            simplify_while_moving: true,
            reload_on_change: true,
            grid: true,
            origin: true,
            unit: Unit::File,
            window_size: [1400, 860],
            maximized: false,
            recent_files: Vec::new(),
            package_folders: BTreeMap::new(),
            shows_radians: false,
            unknown: serde_json::Map::new(),
        }
    }
}

impl Settings {
    pub const POINT_SIZES: std::ops::RangeInclusive<f32> = 1.0..=12.0;

    pub fn background(&self) -> [u8; 3] {
        self.background.unwrap_or(if self.dark_theme {
            [41, 44, 51]
        } else {
            [226, 229, 235]
        })
    }

    /// JSON cannot hold a path that is not Unicode, so such a file is not remembered.
    pub fn remember(&mut self, file: &Path) {
        if let Some(file) = std::path::absolute(file)
            .ok()
            .filter(|file| file.to_str().is_some())
        {
            self.recent_files.retain(|known| *known != file);
            self.recent_files.insert(0, file);
            self.recent_files.truncate(MOST_RECENT);
        }
    }
}

pub struct Store {
    /// `None` if nothing may be written.
    path: Option<PathBuf>,
    pub saved: Settings,
}

impl Store {
    pub fn usual_path() -> Option<PathBuf> {
        Some(dirs::config_dir()?.join("meshlens").join("settings.json"))
    }

    /// Also returns what the user should be told.
    pub fn open(path: Option<PathBuf>) -> (Self, Option<Error>) {
        let mut store = Self {
            path: path.clone(),
            saved: Settings::default(),
        };
        let Some(path) = path.filter(|path| path.is_file()) else {
            return (store, None);
        };

        let complaint = match read(&path) {
            Ok(settings) => {
                store.saved = settings;
                return (store, None);
            }
            Err(Unusable::Newer) => {
                store.path = None;
                NEWER.to_owned()
            }
            Err(Unusable::Damaged(cause)) => store.set_aside(&path, &cause),
        };
        (
            store,
            Some(Error::new(ErrorKind::Settings, complaint).in_file(path.display())),
        )
    }

    /// Returns what became of the file, in words.
    fn set_aside(&mut self, path: &Path, cause: &serde_json::Error) -> String {
        let aside = unused_path(&path.with_file_name("settings-damaged.json"));
        if fs::rename(path, &aside).is_err() {
            self.path = None;
            return format!("the settings are damaged ({cause}), and cannot be set aside");
        }

        format!(
            "the settings were damaged ({cause}), and are set aside as {}",
            aside.display()
        )
    }

    /// Writes what has changed since the last save, and keeps what other windows have written.
    pub fn save(&mut self, settings: &Settings) -> Result<()> {
        if *settings == self.saved {
            return Ok(());
        }
        let before = std::mem::replace(&mut self.saved, settings.clone());
        let Some(path) = &self.path else {
            return Ok(());
        };

        // After a failure, the user is not told of it again at every change.
        write_changes(path, &before, settings).inspect_err(|_| self.path = None)
    }
}

enum Unusable {
    Newer,
    Damaged(serde_json::Error),
}

fn read(path: &Path) -> Result<Settings, Unusable> {
    let bytes = fs::read(path).unwrap_or_default();
    let stored: Value = serde_json::from_slice(&bytes).map_err(Unusable::Damaged)?;
    if stored["version"].as_u64() > Some(VERSION.into()) {
        return Err(Unusable::Newer);
    }

    let mut settings: Settings = serde_json::from_value(stored).map_err(Unusable::Damaged)?;
    settings.point_size = settings
        .point_size
        .clamp(*Settings::POINT_SIZES.start(), *Settings::POINT_SIZES.end());
    Ok(settings)
}

fn write_changes(path: &Path, before: &Settings, after: &Settings) -> Result<()> {
    // If these fail, so does the writing, which names the file; or the file system has no locks.
    _ = path.parent().map(fs::create_dir_all);
    let _lock = File::create(path.with_extension("lock")).inspect(|file| _ = file.lock());

    let stored = match read(path) {
        Ok(stored) => stored,
        Err(Unusable::Newer) => {
            return Err(Error::new(ErrorKind::Settings, NEWER).in_file(path.display()));
        }
        Err(Unusable::Damaged(_)) => before.clone(),
    };
    let merged = with_changes(&stored, before, after).map_err(Error::of(ErrorKind::Settings))?;

    Output::single(path, |out| {
        serde_json::to_writer_pretty(out, &merged).map_err(Error::of(ErrorKind::Settings))
    })?
    .commit(&Inputs::default())
}

/// `stored`, with the changes that lead from `before` to `after`.
fn with_changes(
    stored: &Settings,
    before: &Settings,
    after: &Settings,
) -> serde_json::Result<Settings> {
    let old_fields = serde_json::to_value(before)?;
    let mut fields = serde_json::to_value(stored)?;

    if let Value::Object(new_fields) = serde_json::to_value(after)? {
        for (name, value) in new_fields {
            if old_fields[&name] != value {
                fields[name] = value;
            }
        }
    }

    Ok(Settings {
        recent_files: with_recent_changes(
            &stored.recent_files,
            &before.recent_files,
            &after.recent_files,
        ),
        ..serde_json::from_value(fields)?
    })
}

fn with_recent_changes(stored: &[PathBuf], before: &[PathBuf], after: &[PathBuf]) -> Vec<PathBuf> {
    // What was opened stands first, and the rest has kept its order.
    let keeps_order = |files: &[PathBuf]| {
        let mut earlier = before.iter();
        files.iter().all(|file| earlier.any(|other| other == file))
    };
    let opened_count = (0..after.len())
        .find(|&count| keeps_order(&after[count..]))
        .unwrap_or(after.len());
    let opened = &after[..opened_count];

    let is_forgotten = |file: &PathBuf| {
        after.len() < MOST_RECENT && before.contains(file) && !after.contains(file)
    };
    let others = stored
        .iter()
        .filter(|file| !opened.contains(file) && !is_forgotten(file));
    opened
        .iter()
        .chain(others)
        .take(MOST_RECENT)
        .cloned()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open(text: &str) -> (tempfile::TempDir, PathBuf, Store, Option<Error>) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.json");
        std::fs::write(&path, text).unwrap();
        let (store, complaint) = Store::open(Some(path.clone()));
        (folder, path, store, complaint)
    }

    /// This text is what users have on disk. It must open like this in every later release.
    #[test]
    fn version_1_opens_whole() {
        let (_folder, _, store, complaint) = open(
            r#"{"version": 1, "dark_theme": false, "background": [1, 2, 3], "point_size": 5.0, "reverse_wheel": true,
            "simplify_while_moving": false, "reload_on_change": false, "grid": false, "origin": false,
            "unit": "millimetres", "window_size": [800, 600], "maximized": true, "recent_files": ["/models/a.obj"]}"#,
        );
        let expected = Settings {
            version: 1,
            dark_theme: false,
            background: Some([1, 2, 3]),
            point_size: 5.0,
            reverse_wheel: true,
            simplify_while_moving: false,
            reload_on_change: false,
            grid: false,
            origin: false,
            unit: Unit::Millimetres,
            window_size: [800, 600],
            maximized: true,
            recent_files: vec!["/models/a.obj".into()],
            ..Settings::default()
        };
        assert_eq!((store.saved, complaint), (expected, None));
    }

    #[test]
    fn package_folders_are_added_to_version_1() {
        let (_folder, path, mut store, _) = open(r#"{"version": 1, "grid": false}"#);
        assert!(store.saved.package_folders.is_empty() && !store.saved.shows_radians);

        let mut changed = store.saved.clone();
        changed
            .package_folders
            .insert("arm".into(), "/ros/arm".into());
        store.save(&changed).unwrap();

        let again = Store::open(Some(path)).0.saved;
        assert_eq!((again.version, again.grid), (1, false));
        assert_eq!(again.package_folders["arm"], Path::new("/ros/arm"));
    }

    #[test]
    fn a_save_keeps_fields_of_later_releases() {
        let (_folder, path, mut store, _) = open(r#"{"version": 1, "later": [7]}"#);
        let changed = Settings {
            grid: false,
            ..store.saved.clone()
        };
        store.save(&changed).unwrap();
        let again = Store::open(Some(path)).0.saved;
        assert_eq!(
            (again.grid, &again.unknown["later"]),
            (false, &serde_json::json!([7]))
        );
    }

    #[test]
    fn two_windows_keep_the_changes_of_each_other() {
        let (_folder, path, mut first, _) = open(r#"{"version": 1, "recent_files": ["/old.obj"]}"#);
        let (mut second, _) = Store::open(Some(path.clone()));
        let mut one = first.saved.clone();
        let mut other = second.saved.clone();

        one.grid = false;
        one.recent_files.insert(0, "/a.obj".into());
        first.save(&one).unwrap();
        other.dark_theme = false;
        other.recent_files.insert(0, "/b.obj".into());
        second.save(&other).unwrap();
        one.origin = false;
        first.save(&one).unwrap();

        let stored = Store::open(Some(path)).0.saved;
        assert_eq!([stored.grid, stored.dark_theme, stored.origin], [false; 3]);
        assert_eq!(
            stored.recent_files,
            ["/b.obj", "/a.obj", "/old.obj"].map(PathBuf::from)
        );
    }

    #[test]
    fn a_damaged_file_is_set_aside() {
        let (folder, path, store, complaint) = open(r#"{"version": 1, "gri"#);
        assert!(complaint.unwrap().message().contains("set aside"));
        assert!(!path.exists() && folder.path().join("settings-damaged.json").exists());
        assert_eq!(store.saved, Settings::default());
    }

    #[test]
    fn a_newer_version_is_left_alone() {
        let text = r#"{"version": 2, "grid": "fine"}"#;
        let (_folder, path, mut store, complaint) = open(text);
        store
            .save(&Settings {
                origin: false,
                ..Settings::default()
            })
            .unwrap();
        assert!(complaint.unwrap().message().contains("newer"));
        assert_eq!(std::fs::read_to_string(path).unwrap(), text);
    }
}
