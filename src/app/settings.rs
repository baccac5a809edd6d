//! What is kept between runs: one versioned JSON file in the platform's config folder.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Error, Result};
use crate::inspect::words::Unit;
use crate::write::output::Output;

/// Raised when a field changes its meaning; `Store::open` must then migrate. A new field needs only a default.
const VERSION: u32 = 1;
const MOST_RECENT: usize = 12;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub version: u32,
    pub dark_theme: bool,
    /// sRGB; `None` follows the theme.
    pub background: Option<[u8; 3]>,
    pub point_size: f32,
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
            reverse_wheel: false,
            simplify_while_moving: true,
            reload_on_change: true,
            grid: true,
            origin: true,
            unit: Unit::File,
            window_size: [1400, 860],
            maximized: false,
            recent_files: Vec::new(),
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
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let mut store = Self {
            path,
            saved: Settings::default(),
        };
        let Some(path) = store.path.clone().filter(|path| path.is_file()) else {
            return (store, None);
        };
        let bytes = std::fs::read(&path).unwrap_or_default();
        let is_newer =
            serde_json::from_slice(&bytes).is_ok_and(|file: Versioned| file.version > VERSION);
        let complaint = match serde_json::from_slice::<Settings>(&bytes) {
            _ if is_newer => {
                store.path = None;
                Some("these settings are from a newer meshlens, so they are neither used nor changed".to_owned())
            }
            Ok(settings) => {
                let point_size = settings
                    .point_size
                    .clamp(*Settings::POINT_SIZES.start(), *Settings::POINT_SIZES.end());
                store.saved = Settings {
                    point_size,
                    ..settings
                };
                None
            }
            Err(cause) => {
                let aside = unused_path(&path.with_file_name("settings-damaged.json"));
                Some(match std::fs::rename(&path, &aside) {
                    Ok(()) => format!(
                        "the settings were damaged ({cause}), and are set aside as {}",
                        aside.display()
                    ),
                    Err(_) => {
                        store.path = None;
                        format!("the settings are damaged ({cause}), and cannot be set aside")
                    }
                })
            }
        };
        (
            store,
            complaint.map(|message| Error::new(message).in_file(path.display())),
        )
    }

    pub fn save(&mut self, settings: &Settings) -> Result<()> {
        if *settings == self.saved {
            return Ok(());
        }
        self.saved = settings.clone();
        let Some(path) = &self.path else {
            return Ok(());
        };
        // If this fails, so does the next step, which names the file.
        _ = path.parent().map(std::fs::create_dir_all);
        Output::single(path, &[], |out| {
            serde_json::to_writer_pretty(out, settings).map_err(Error::new)
        })
        .inspect_err(|_| self.path = None)
    }
}

/// The path, or else the first like it with a number that does not exist.
pub fn unused_path(path: &Path) -> PathBuf {
    let (stem, extension) = (
        path.file_stem().unwrap_or_default().display(),
        path.extension().unwrap_or_default().display(),
    );
    let numbered =
        (2_u64..).map(|number| path.with_file_name(format!("{stem}-{number}.{extension}")));
    std::iter::once(path.to_owned())
        .chain(numbered)
        .find(|path| !path.exists())
        .unwrap_or_default()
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
            unknown: Default::default(),
        };
        assert_eq!((store.saved, complaint), (expected, None));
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
