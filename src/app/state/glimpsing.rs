//! Shows a glimpse of a model that takes long to read, and hands its camera on to the model.

use super::State;
use crate::app::glimpse::Glimpse;
use crate::view::Camera;

impl State {
    pub fn glimpse(&self) -> Option<&Glimpse> {
        self.opening.as_ref()?.glimpse.as_ref()
    }

    pub(super) fn poll_sampling(&mut self) {
        let Some(opening) = &mut self.opening else {
            return;
        };
        let Some(outcome) = opening.sampling.as_ref().and_then(|task| task.poll()) else {
            return;
        };

        opening.sampling = None;
        if let Ok(Some(glimpse)) = outcome {
            self.show_glimpse(glimpse);
        }
    }

    /// The model before makes room, on the screen and in memory.
    pub(in crate::app) fn show_glimpse(&mut self, glimpse: Glimpse) {
        self.let_go_of_model();
        self.view.bounds = glimpse.bounds;
        self.view.up = glimpse.prepared.scene.up_axis;
        self.start_looking();

        if let Some(opening) = &mut self.opening {
            (self.console.log)(&format!("Showing a first sample of {}", opening.name));
            opening.glimpse = Some(glimpse);
        }
    }

    /// Gives the model that has just been shown the camera that its glimpse had.
    pub(super) fn take_over_from(&mut self, glimpse: &Glimpse, camera: Camera, was_fitted: bool) {
        if glimpse.prepared.scene.up_axis != self.view.up {
            return;
        }

        self.view.camera = camera;
        if !glimpse.resembles(&self.view.bounds) {
            self.fit();
        } else if !was_fitted {
            self.leave_fit();
        }
    }
}
