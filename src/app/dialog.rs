//! The system's file dialogs.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::command::{Command, Purpose};
use crate::picture::IMAGE_EXTENSIONS;
use crate::read::{ARCHIVE_EXTENSIONS, MODEL_EXTENSIONS};
use crate::write::Target;

/// A missing dialog answers just like Cancel, but sooner than a person can.
const FASTEST_CANCEL: Duration = Duration::from_millis(500);

/// Blocks until the user has chosen.
pub fn ask(purpose: Purpose, start: &Path) -> Option<Command> {
    let began = Instant::now();
    let mut dialog = rfd::FileDialog::new().set_title(purpose.title());
    dialog = match (purpose.writes(), start.parent(), start.file_name()) {
        (true, Some(folder), Some(name)) => dialog
            .set_directory(folder)
            .set_file_name(name.to_string_lossy()),
        _ => dialog.set_directory(start),
    };
    // Filters on Linux mind letter case.
    let any_case = |extensions: &[&str]| -> Vec<String> {
        extensions
            .iter()
            .flat_map(|extension| [extension.to_string(), extension.to_uppercase()])
            .collect()
    };
    let one = |path: PathBuf| vec![path];
    let paths = match &purpose {
        Purpose::Open => dialog
            .add_filter(
                "Models",
                &any_case(&[&MODEL_EXTENSIONS[..], &ARCHIVE_EXTENSIONS].concat()),
            )
            .add_filter("All files", &["*"])
            .pick_files(),
        Purpose::Texture(_) => dialog
            .add_filter("Images", &any_case(&IMAGE_EXTENSIONS))
            .pick_file()
            .map(one),
        Purpose::Picture => dialog.add_filter("PNG", &["png"]).save_file().map(one),
        Purpose::Export { .. } => Target::ALL
            .map(Target::extension)
            .into_iter()
            .fold(dialog, |dialog, extension| {
                dialog.add_filter(extension.to_uppercase(), &[extension])
            })
            .save_file()
            .map(one),
    };
    match paths {
        Some(paths) => Some(Command::Chosen(purpose, paths)),
        None => (began.elapsed() < FASTEST_CANCEL)
            .then(|| Command::Prompt(purpose, start.display().to_string())),
    }
}
