//! Values that are set by hand, on top of the file's pose and its animation.

use std::sync::Arc;

use super::State;
use crate::app::shown::Shown;
use crate::math::Bounds;
use crate::scene::animation::Parameter;
use crate::scene::pose::Overrides;

impl State {
    /// Whether the model is in another pose than the one that its file writes.
    pub fn is_posed(&self) -> bool {
        let Some(shown) = &self.shown else {
            return false;
        };
        shown.pose.moment.is_some() || !shown.pose.overrides.is_empty()
    }

    /// Whether the last move was one of a joint or a morph weight, and has not come to rest.
    pub(super) fn is_being_posed(&self) -> bool {
        self.posed_at == self.navigation.moved_at && self.navigation.rests_after(self.now).is_some()
    }

    /// Sets some parameters, and keeps those that were set before.
    pub(super) fn pose_by_hand(&mut self, changes: Overrides) {
        let Some(shown) = &self.shown else { return };
        let scene = shown.scene();

        let mut overrides = shown.pose.overrides.clone();
        let is_usable = |(parameter, value): &(Parameter, f64)| {
            parameter.0 < scene.animation.parameters.len() && value.is_finite()
        };
        overrides.extend(changes.into_iter().filter(is_usable));
        self.set_overrides(overrides);
    }

    /// Replaces all values that were set by hand. Each must be of a parameter of the shown model.
    pub(super) fn set_overrides(&mut self, overrides: Overrides) {
        let Some(shown) = &mut self.shown else { return };
        let scene = shown.scene().clone();
        shown.pose = Arc::new(shown.pose.changed(&scene, shown.pose.moment, overrides));

        let at_rest = self.playback.bounds.unwrap_or(shown.loaded.stats.bounds());
        let posed = shown.pose.loose_bounds(&scene, scene.instance_ids());
        self.set_bounds(at_rest.union(posed));

        self.leave_fit();
        self.posed_at = Some(self.now);
        self.navigation.moved_at = self.posed_at;
    }

    pub(super) fn return_to_rest(&mut self) {
        let Some(shown) = &mut self.shown else { return };
        shown.pose = shown.loaded.prepared.pose.clone();
        let bounds = shown.loaded.stats.bounds();

        self.playback.is_playing = false;
        self.playback.seconds = self.playback.span.start;
        self.playback.bounds = None;

        self.set_bounds(bounds);
        self.stay_fitted();
    }

    /// A section is a share of the bounds, so it is set anew to keep its plane where it is.
    pub(super) fn set_bounds(&mut self, bounds: Bounds) {
        let before = std::mem::replace(&mut self.view.bounds, bounds);
        if let Some(section) = &mut self.view.section {
            *section = section.at_level(section.level(&before), &bounds);
        }
    }

    /// Gives a reloaded model the joint values and morph weights that were set in the version `before`.
    pub(super) fn carry_over_pose(&mut self, before: &Shown) {
        let Some(shown) = &self.shown else { return };
        let mut changes = super::joints::carried_over(before, shown);

        let morphs = before
            .loaded
            .rig
            .morphs
            .iter()
            .zip(&shown.loaded.rig.morphs);
        for (old, new) in morphs.filter(|(old, new)| old.name == new.name) {
            if let Some(&weight) = before.pose.overrides.get(&old.parameter) {
                changes.insert(new.parameter, weight);
            }
        }

        if !changes.is_empty() {
            self.pose_by_hand(changes);
        }
    }
}
