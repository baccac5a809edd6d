//! The light of the picture, and pictures that are saved or copied.

use std::path::PathBuf;

use image::RgbaImage;

use super::State;
use crate::app::command::Effect;
use crate::app::render_command::render_command;
use crate::app::shot::{PictureOptions, Shot};
use crate::environment::Environment;
use crate::write::output::{Inputs, Output};

impl State {
    pub(super) fn load_environment(&mut self, path: PathBuf) {
        self.incoming_environment =
            Some(self.workers.start(move |job| Environment::read(&path, job)));
    }

    pub(super) fn poll_environment(&mut self) {
        let Some(outcome) = self
            .incoming_environment
            .as_ref()
            .and_then(|task| task.poll())
        else {
            return;
        };
        self.incoming_environment = None;

        match outcome {
            Ok(environment) => {
                self.view.lighting.environment = Some(environment);
                self.view.uses_file_lights = false;
                self.tell(
                    "The panorama now lights the model. Options can turn it, or show it behind.",
                );
            }
            Err(error) => self.fail(error),
        }
    }

    /// Without a path, the picture goes to the clipboard.
    pub(super) fn shoot(&mut self, options: PictureOptions, path: Option<PathBuf>) {
        self.shot = Some((Shot::new(self, options, path), 0.0));
    }

    pub(super) fn use_picture(&mut self, image: RgbaImage) {
        let Some((shot, _)) = self.shot.take() else {
            return;
        };

        let Some(path) = shot.path.clone() else {
            self.effects.push(Effect::CopyPicture(shot.finished(image)));
            return self.tell("Copied the picture");
        };

        let disk = self
            .shown
            .as_ref()
            .map(|shown| shown.loaded.disk.clone())
            .unwrap_or_default();
        self.saving.push(self.workers.start(move |_| {
            Output::png(&shot.finished(image), &path)?.commit(&Inputs::named_on(&disk))?;
            Ok(format!("Wrote {}", path.display()))
        }));
    }

    pub(super) fn copy_command(&mut self) {
        let Some(shown) = &self.shown else { return };
        let files = &shown.loaded.source.files;
        let Some(file) = files.first() else { return };

        let news = if files.len() > 1 {
            "Copied the command. It shows the first file alone."
        } else if self.view.hidden.is_empty() {
            "Copied the command"
        } else {
            "Copied the command. It shows the hidden parts too."
        };

        self.effects
            .push(Effect::CopyText(render_command(self, shown, file)));
        self.tell(news);
    }
}
