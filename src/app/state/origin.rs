//! When the origin's marker is drawn, and how much of it.

use super::State;
use crate::app::origin_marker::InSight;

impl State {
    /// Whether the picture has faces of the shown model that could hide the marker.
    fn may_hide_origin(&self) -> bool {
        self.view.shading.fills_faces() && self.other_in_place().is_none()
    }

    pub fn origin_in_sight(&self) -> InSight {
        match &self.shown {
            Some(shown) if self.may_hide_origin() => shown.origin_marker.in_sight(),
            _ => InSight::WHOLE,
        }
    }

    pub(super) fn follow_origin_marker(&mut self) {
        let is_needed = self.settings.origin && self.shows_interface && self.may_hide_origin();

        // The rays wait for the first picture, so as not to slow it down.
        if let Some(shown) = &mut self.shown
            && is_needed
            && (shown.frame.is_some() || shown.is_too_heavy)
        {
            let scene = &shown.loaded.prepared.scene;
            let [_, height] = self.viewport;
            shown
                .origin_marker
                .update(scene, &shown.pose, &self.view, height, &self.workers);
        }
    }
}
