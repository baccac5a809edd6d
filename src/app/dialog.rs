//! The system's file dialogs.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rfd::FileDialog;
use winit::window::Window;

use super::command::{Command, Purpose};
use crate::picture::IMAGE_EXTENSIONS;
use crate::read::{ARCHIVE_EXTENSIONS, model_extensions};
use crate::write::Target;

/// A system without file dialogs answers just like Cancel, but sooner than a person can.
const FASTEST_CANCEL: Duration = Duration::from_millis(500);

/// A dialog that is ready to be shown, on any thread.
pub struct Question {
    dialog: FileDialog,
    purpose: Purpose,
    start: PathBuf,
}

impl Question {
    /// With a parent, the dialog stays above the window. Some systems give a window's handle only to its own thread.
    pub fn new(purpose: Purpose, start: PathBuf, parent: &Window) -> Self {
        Self {
            dialog: new_dialog(&purpose, &start).set_parent(parent),
            purpose,
            start,
        }
    }

    /// Blocks until the user has chosen. Where the system has no dialog, the window is told to prompt instead.
    pub fn ask(self) -> Option<Command> {
        let began = Instant::now();

        match choose_paths(self.dialog, &self.purpose) {
            Some(paths) => Some(Command::Chosen(self.purpose, paths)),
            None if began.elapsed() < FASTEST_CANCEL => {
                let text = self.start.display().to_string();
                Some(Command::Prompt(self.purpose, text))
            }
            None => None,
        }
    }
}

fn new_dialog(purpose: &Purpose, start: &Path) -> FileDialog {
    let dialog = FileDialog::new().set_title(purpose.title());
    if purpose.writes()
        && let Some(folder) = start.parent()
        && let Some(name) = start.file_name()
    {
        dialog
            .set_directory(folder)
            .set_file_name(name.to_string_lossy())
    } else if cfg!(target_os = "linux") {
        // zenity starts among the recent files unless it gets the folder as a name, which a portal ignores.
        dialog
            .set_directory(start)
            .set_file_name(start.to_string_lossy())
    } else {
        dialog.set_directory(start)
    }
}

fn choose_paths(mut dialog: FileDialog, purpose: &Purpose) -> Option<Vec<PathBuf>> {
    match purpose {
        Purpose::Open | Purpose::Compare => {
            let extensions = [&model_extensions()[..], &ARCHIVE_EXTENSIONS].concat();
            dialog
                .add_filter("Models", &in_both_cases(&extensions))
                .add_filter("All files", &["*"])
                .pick_files()
        }
        Purpose::Texture(_) => {
            let extensions = in_both_cases(&IMAGE_EXTENSIONS);
            let path = dialog.add_filter("Images", &extensions).pick_file()?;
            Some(vec![path])
        }
        Purpose::OpenFolder | Purpose::Package(_) => Some(vec![dialog.pick_folder()?]),
        Purpose::Environment => {
            let extensions = in_both_cases(&crate::environment::EXTENSIONS);
            Some(vec![
                dialog.add_filter("Panoramas", &extensions).pick_file()?,
            ])
        }
        Purpose::Picture => {
            let path = dialog.add_filter("PNG", &["png"]).save_file()?;
            Some(vec![path])
        }
        Purpose::Export { .. } | Purpose::ExportSimplified => {
            for extension in Target::ALL.map(Target::extension) {
                dialog = dialog.add_filter(extension.to_uppercase(), &[extension]);
            }
            Some(vec![dialog.save_file()?])
        }
    }
}

/// Filters on Linux are case-sensitive.
fn in_both_cases(extensions: &[&str]) -> Vec<String> {
    extensions
        .iter()
        .flat_map(|extension| [extension.to_string(), extension.to_uppercase()])
        .collect()
}
