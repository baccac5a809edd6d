//! Exports and pictures: where they are suggested to go, and writing them in the background.

use std::path::{Path, PathBuf};

use super::State;
use crate::app::command::Purpose;
use crate::scene::Pose;
use crate::write::output::{Inputs, unused_path};
use crate::write::{self, Export, Exported, Target};

/// The absolute path of the folder that holds a file.
fn folder_of(file: &Path) -> Option<PathBuf> {
    let file = std::path::absolute(file).ok()?;
    file.parent().map(Path::to_owned)
}

/// Completes a folder or a name with no extension. The user has not typed that name, so it must not replace a file.
fn completed(typed: PathBuf, suggested: &Path) -> PathBuf {
    if typed.is_dir() {
        unused_path(&typed.join(suggested.file_name().unwrap_or_default()))
    } else if typed.extension().is_none() {
        unused_path(&typed.with_extension(suggested.extension().unwrap_or_default()))
    } else {
        typed
    }
}

impl State {
    /// A folder to choose from, or a file to write that does not exist yet.
    pub(super) fn suggestion(&self, purpose: &Purpose) -> PathBuf {
        let source = match &self.shown {
            Some(shown) => &shown.loaded.source,
            None => &self.requested,
        };
        let file = source.files.first();
        let name = file
            .and_then(|file| file.file_name())
            .unwrap_or("sample".as_ref());

        let model = file.or(self.settings.recent_files.first());
        let browsed = self.shown_gallery().map(|gallery| gallery.folder.clone());
        let folder = browsed
            .or_else(|| folder_of(model?))
            .or_else(dirs::home_dir)
            .unwrap_or_default();

        match purpose {
            Purpose::Open
            | Purpose::OpenFolder
            | Purpose::Compare
            | Purpose::Environment
            | Purpose::Texture(_)
            | Purpose::Package(_) => folder.join(""),
            Purpose::Export { .. } | Purpose::ExportSimplified => {
                unused_path(&folder.join(name).with_extension("glb"))
            }
            Purpose::Picture => {
                let pictures = dirs::picture_dir()
                    .filter(|pictures| pictures.is_dir())
                    .or_else(dirs::home_dir);
                unused_path(&pictures.unwrap_or(folder).join(name).with_extension("png"))
            }
        }
    }

    pub(super) fn use_paths(&mut self, purpose: Purpose, paths: Vec<PathBuf>) {
        self.prompt = None;
        let Some(mut first) = paths.first().cloned() else {
            return;
        };
        if purpose.writes() {
            first = completed(first, &self.suggestion(&purpose));
        }

        match purpose {
            Purpose::Open => self.open(paths),
            Purpose::OpenFolder => self.open_folder(first),
            Purpose::Compare => self.compare_with_files(paths),
            Purpose::Texture(name) => self.replace_texture(name, first),
            Purpose::Package(name) => self.supply_package(name, &first),
            Purpose::Environment => self.load_environment(first),
            Purpose::Picture if !crate::read::has_extension(&first, &["png"]) => {
                self.tell("A picture is saved as PNG. Give it a name that ends in .png.");
            }
            Purpose::Picture => self.shoot(self.picture_options, Some(first)),
            Purpose::Export { .. } | Purpose::ExportSimplified => self.export(first, &purpose),
        }
    }

    fn export(&mut self, path: PathBuf, purpose: &Purpose) {
        let Some(shown) = &self.shown else { return };
        let simplified = shown
            .simplified()
            .filter(|_| *purpose == Purpose::ExportSimplified);
        let scene = simplified
            .map_or(shown.scene(), |copy| &copy.prepared.scene)
            .clone();
        let is_all = *purpose != Purpose::Export { is_all: false };

        // glTF keeps the whole animation, and so needs the pose as written. The other formats get the one that is shown.
        let keeps_clips = matches!(Target::of(&path), Ok(Target::Glb | Target::Gltf));
        let moment = shown.pose.moment.filter(|_| !keeps_clips);
        let overrides = shown.pose.overrides.clone();

        let up = self.view.up;
        let warn = self.console.warn;
        let instances = if is_all {
            scene.instance_ids().collect()
        } else {
            self.view.shown(&scene)
        };
        let disk = shown.loaded.disk.clone();
        let stand_in_note = match &shown.loaded.original {
            Some(original) => format!(
                "\nNote: it holds the simplified copy, not the {} of the file",
                original.size_text()
            ),
            None => String::new(),
        };

        let task = self.workers.start(move |job| {
            let pose = Pose::default().changed(&scene, moment, overrides);
            let export = Export {
                up,
                written_up: up,
                ..Export::new(&scene, &pose, &instances, job)
            };

            let Exported { output, warnings } = write::write(&export, &path)?;
            output.commit(&Inputs::named_on(&disk))?;

            warn(&warnings);
            let notes: String = warnings
                .iter()
                .map(|warning| format!("\nNote: {}", warning.message()))
                .collect();
            Ok(format!("Wrote {}{stand_in_note}{notes}", path.display()))
        });
        self.saving.push(task);
    }

    pub(super) fn poll_saving(&mut self) {
        for task in std::mem::take(&mut self.saving) {
            match task.poll() {
                Some(outcome) => self.report(outcome),
                None => self.saving.push(task),
            }
        }
    }

    /// Lets what is being written finish, before the program ends.
    pub fn finish_saving(&mut self) {
        for task in std::mem::take(&mut self.saving) {
            self.report(task.wait());
        }
    }
}
