//! Shows a glimpse of a model that takes long to read, and hands its camera on to the model.

use super::{Opening, Reason, State};
use crate::app::glimpse::{Glimpse, Sampling};
use crate::view::Camera;

impl State {
    pub fn glimpse(&self) -> Option<&Glimpse> {
        self.opening.as_ref()?.glimpse.as_ref()
    }

    pub(super) fn poll_sampling(&mut self) {
        let sampling = self
            .opening
            .as_ref()
            .and_then(|opening| opening.sampling.as_ref());
        if let Some(glimpse) = sampling.and_then(Sampling::newest) {
            self.show_glimpse(glimpse);
        }
    }

    pub(in crate::app) fn show_glimpse(&mut self, glimpse: Glimpse) {
        let Some(opening) = &mut self.opening else {
            return;
        };
        self.view.bounds = glimpse.bounds;
        self.view.up = glimpse.prepared.scene.up_axis;

        if let Some(earlier) = opening.glimpse.replace(glimpse) {
            if !earlier.resembles(&self.view.bounds) {
                self.stay_fitted();
            }
            return;
        }

        // The model before makes room, on the screen and in memory.
        (self.console.log)(&format!("Showing a first sample of {}", opening.name));
        opening.displaced = self.shown.as_ref().map(|shown| shown.loaded.source.clone());
        self.let_go_of_model();
        self.start_looking();
    }

    /// Stops a load. A model that has made room for it is read again.
    pub(super) fn give_up(&mut self, opening: Opening) {
        if let Some(displaced) = opening.displaced {
            self.start(displaced, Reason::Opened);
        }
        self.tell(format!("Stopped reading {}", opening.name));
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
