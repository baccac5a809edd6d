//! Exports and pictures: where they are suggested to go, and writing them in the background.

use std::path::{Path, PathBuf};

use image::RgbaImage;

use super::State;
use crate::app::command::{Effect, Purpose};

use crate::write::output::{Inputs, Output, unused_path};
use crate::write::{self, Export, Exported};

impl State {
    /// A folder to choose from, or a file to write that does not exist yet.
    pub(super) fn suggestion(&self, purpose: &Purpose) -> PathBuf {
        let source = self
            .shown
            .as_ref()
            .map_or(&self.requested, |shown| &shown.loaded.source);
        let model = source
            .files
            .first()
            .or(self.settings.recent_files.first())
            .and_then(|file| std::path::absolute(file).ok());
        let folder = model
            .as_deref()
            .and_then(Path::parent)
            .map(Path::to_owned)
            .or_else(dirs::home_dir)
            .unwrap_or_default();
        let name = source
            .files
            .first()
            .and_then(|file| file.file_name())
            .unwrap_or("sample".as_ref());
        match purpose {
            Purpose::Open | Purpose::Texture(_) => folder.join(""),
            Purpose::Export { .. } => unused_path(&folder.join(name).with_extension("glb")),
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
        let Some(first) = paths.first().cloned() else {
            return;
        };
        // A name that the user has not typed in full must not replace a file.
        let suggested = self.suggestion(&purpose);
        let first = match first.extension() {
            _ if !purpose.writes() => first,
            _ if first.is_dir() => {
                unused_path(&first.join(suggested.file_name().unwrap_or_default()))
            }
            None => unused_path(&first.with_extension(suggested.extension().unwrap_or_default())),
            Some(_) => first,
        };
        match purpose {
            Purpose::Open => self.open(paths),
            Purpose::Texture(name) => self.replace_texture(name, first),
            Purpose::Picture => self.effects.push(Effect::Capture(Some(first))),
            Purpose::Export { is_all } => self.export(first, is_all),
        }
    }

    fn export(&mut self, path: PathBuf, is_all: bool) {
        let Some(shown) = &self.shown else { return };
        let (scene, pose, up, warn) = (
            shown.scene().clone(),
            shown.pose.clone(),
            self.view.up,
            self.console.warn,
        );
        let instances = if is_all {
            scene.instance_ids().collect()
        } else {
            self.view.shown(&scene)
        };
        let disk = shown.loaded.disk.clone();
        self.saving.push(self.workers.start(move |job| {
            let export = Export {
                scene: &scene,
                pose: &pose,
                instances: &instances,
                scale: 1.0,
                up,
                written_up: up,

                job,
            };
            let Exported { output, warnings } = write::write(&export, &path)?;
            output.commit(&Inputs::named_on(&disk))?;

            warn(&warnings);
            let notes: String = warnings
                .iter()
                .map(|warning| format!("\nNote: {}", warning.message()))
                .collect();
            Ok(format!("Wrote {}{notes}", path.display()))
        }));
    }

    pub(super) fn save_picture(&mut self, path: PathBuf, image: RgbaImage) {
        let disk = self
            .shown
            .as_ref()
            .map(|shown| shown.loaded.disk.clone())
            .unwrap_or_default();

        self.saving.push(self.workers.start(move |_| {
            Output::png(&image, &path)?.commit(&Inputs::named_on(&disk))?;
            Ok(format!("Wrote {}", path.display()))
        }));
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
        std::mem::take(&mut self.saving)
            .into_iter()
            .for_each(|task| self.report(task.wait()));
    }
}
