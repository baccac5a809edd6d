//! What each action does, when it can be done, and whether it is switched on.

use super::{Reason, State};
use crate::app::action::Action;
use crate::app::command::{Command, Effect, Purpose};
use crate::math::Axis;
use crate::view::{Overlay, Section, Shading};

impl State {
    pub fn can(&self, action: Action) -> bool {
        let scene = self.shown.as_ref().map(|shown| shown.scene());
        match action {
            Action::Open
            | Action::OpenByPath
            | Action::Quit
            | Action::Cancel
            | Action::Interface
            | Action::FullScreen
            | Action::DarkTheme
            | Action::Help => true,
            Action::PreviousModel | Action::NextModel => !self.requested.files.is_empty(),
            Action::Reload => scene.is_some() || !self.requested.files.is_empty(),
            Action::FrameSelection | Action::HideSelection => !self.view.selected.is_empty(),
            Action::Isolate => {
                !self.view.selected.is_empty() || self.focus.hidden_before_isolating.is_some()
            }
            Action::ShowAll | Action::ExportVisible => !self.view.hidden.is_empty(),
            Action::FileLights => scene.is_some_and(|scene| !scene.lights.is_empty()),
            Action::Show(Overlay::Skeleton) => self.playback.has_skins,
            Action::Play | Action::StepBack | Action::StepForward => {
                scene.is_some_and(|scene| !scene.animation.channels.is_empty())
            }
            _ => scene.is_some(),
        }
    }

    /// `None` for an action that is no switch.
    pub fn is_on(&self, action: Action) -> Option<bool> {
        Some(match action {
            Action::Orthographic => self.navigation.goal(&self.view).is_orthographic,
            Action::Walk => self.navigation.is_walking,
            Action::Shade(shading) => self.view.shading == shading,
            Action::Show(overlay) => self.view.overlays.contains(&overlay),
            Action::Smooth => self
                .view
                .overlays
                .contains(&Overlay::Smoothed(self.crease_degrees)),
            Action::Grid => self.settings.grid,
            Action::Origin => self.settings.origin,
            Action::FileLights => self.view.uses_file_lights,
            Action::Section => self.view.section.is_some(),
            Action::Measure => self.focus.tape.is_some(),
            Action::Isolate => self.focus.hidden_before_isolating.is_some(),
            Action::Interface => self.shows_interface,
            Action::FullScreen => self.is_full_screen,
            Action::DarkTheme => self.settings.dark_theme,
            _ => return None,
        })
    }

    pub(super) fn act(&mut self, action: Action) {
        if !self.can(action) {
            return;
        }
        let on = self.is_on(action) != Some(true);
        match action {
            Action::Open => self.apply(Command::Ask(Purpose::Open)),
            Action::OpenByPath => {
                self.prompt = Some((
                    Purpose::Open,
                    self.suggestion(&Purpose::Open).display().to_string(),
                ))
            }
            Action::Reload => self.reload(Reason::Reloaded, |_| {}),
            Action::PreviousModel => self.step_in_folder(-1),
            Action::NextModel => self.step_in_folder(1),
            Action::ExportAll => self.apply(Command::Ask(Purpose::Export { is_all: true })),
            Action::ExportVisible => self.apply(Command::Ask(Purpose::Export { is_all: false })),
            Action::SavePicture => self
                .effects
                .push(Effect::Capture(Some(self.suggestion(&Purpose::Picture)))),
            Action::SavePictureAs => self.apply(Command::Ask(Purpose::Picture)),
            Action::CopyPicture => self.effects.push(Effect::Capture(None)),
            Action::Close => self.close(),
            Action::Quit => self.effects.push(Effect::Quit),
            Action::Fit => self.fit(),
            Action::LookFrom(side) => self.look_from(side),
            Action::Orthographic => self.set_orthographic(on),
            Action::NextUpAxis => {
                self.set_up(Axis::ALL[(self.view.up as usize + 1) % 3]);
                self.tell(format!("{} is up", self.view.up.name()));
            }
            Action::Walk => self.set_walking(on),
            Action::Shade(shading) => self.view.shading = if on { shading } else { Shading::Lit },
            Action::Show(overlay) => self.set_overlay(overlay, on),
            Action::Smooth => self.set_overlay(Overlay::Smoothed(self.crease_degrees), on),
            Action::Grid => self.settings.grid = on,
            Action::Origin => self.settings.origin = on,
            Action::FileLights => self.view.uses_file_lights = on,
            Action::Section => self.view.section = on.then(|| self.section_facing_viewer()),
            Action::Measure => self.focus.tape = on.then(Vec::new),
            Action::FrameSelection => self.frame_selection(),
            Action::Isolate => self.toggle_isolation(),
            Action::HideSelection => self.hide_selection(),
            Action::ShowAll => {
                (self.view.hidden, self.focus.hidden_before_isolating) = Default::default()
            }
            Action::Cancel => self.cancel(),
            Action::Play => self.toggle_playing(),
            Action::StepBack => self.step_in_time(-1.0),
            Action::StepForward => self.step_in_time(1.0),
            Action::Interface => self.shows_interface = on,
            Action::FullScreen => {
                self.is_full_screen = on;
                self.effects.push(Effect::FullScreen(on));
            }
            Action::DarkTheme => self.settings.dark_theme = on,
            Action::Help => self.shows_help = !self.shows_help,
        }
    }

    pub(super) fn set_overlay(&mut self, overlay: Overlay, on: bool) {
        self.view.overlays.retain(|&other| other != overlay);
        self.view.overlays.extend(on.then_some(overlay));
    }

    /// Halves the model, and takes away the half that is nearer.
    fn section_facing_viewer(&self) -> Section {
        let back = self.view.camera.back();
        let axis = back.abs().max_position();
        Section {
            axis: Axis::ALL[axis],
            share: 0.5,
            is_flipped: back[axis] < 0.0,
        }
    }

    /// Ends one thing, the most passing first.
    fn cancel(&mut self) {
        if self.prompt.take().is_some() || std::mem::take(&mut self.shows_help) {
            return;
        }
        if let Some(opening) = self.opening.take() {
            return self.tell(format!("Stopped reading {}", opening.name));
        }
        if !std::mem::take(&mut self.saving).is_empty() {
            return self.tell("Stopped writing");
        }
        if self
            .notice
            .take_if(|notice| matches!(notice, super::Notice::Failure(_)))
            .is_some()
            || self.focus.tape.take().is_some()
        {
            return;
        }
        if self.navigation.is_walking {
            self.set_walking(false);
        } else if self.focus.subject.is_some() {
            self.clear_focus();
        } else if self.is_full_screen {
            self.act(Action::FullScreen);
        } else {
            self.shows_interface = true;
        }
    }
}
