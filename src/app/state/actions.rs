//! What each action does, when it can be done, and whether it is switched on.

use super::{Notice, Reason, State};
use crate::app::action::Action;
use crate::app::command::{Command, Effect, Purpose, Tab};
use crate::app::shot::PictureOptions;
use crate::inspect::outline::Listing;
use crate::math::Axis;
use crate::view::{InstanceSet, Overlay, Section, Shading};

const FIRST_SIMPLIFIED_SHARE: f64 = 0.25;

impl State {
    pub fn can(&self, action: Action) -> bool {
        let scene = self.shown.as_ref().map(|shown| shown.scene());
        let has_files = !self.requested.files.is_empty();
        let has_selection = !self.view.selected.is_empty();

        match action {
            Action::Open
            | Action::OpenFolder
            | Action::OpenByPath
            | Action::Quit
            | Action::Cancel
            | Action::Search
            | Action::Interface
            | Action::FullScreen
            | Action::DarkTheme
            | Action::Help => true,
            Action::PreviousModel | Action::NextModel => has_files,
            Action::Browse => self.folder_above().is_some(),
            Action::Reload | Action::Close if self.gallery.is_some() => true,
            Action::Reload => scene.is_some() || has_files,
            Action::FrameSelection => has_selection || self.selected_bone().is_some(),
            Action::HideSelection => has_selection,
            Action::ShowSelection => {
                let mut selected = self.view.selected.iter();
                selected.any(|id| self.view.hidden.contains(id))
            }
            Action::HideMatches => self.has_matches(),
            Action::ShowInOutline => self.has_tab(Tab::Outline) && self.selected_item().is_some(),
            Action::UnfoldAll | Action::FoldAll => {
                self.query.listing == Listing::Nodes && self.rows.iter().any(|row| row.has_children)
            }
            Action::Undo => self.focus.history.can_undo(),
            Action::Redo => self.focus.history.can_redo(),
            Action::RestPose => self.is_posed(),
            Action::Isolate => has_selection || self.focus.is_isolating(),
            Action::CompareWithPrevious => self.previous_version.is_some(),
            Action::Simplify | Action::Thickness => self
                .shown
                .as_ref()
                .is_some_and(|shown| shown.loaded.stats.triangles > 0),
            Action::CopyCommand => scene.is_some() && has_files,
            Action::UvLayout => self
                .shown
                .as_ref()
                .is_some_and(|shown| shown.loaded.texcoord_sets > 0),
            Action::ShowAll | Action::ExportVisible => !self.view.hidden.is_empty(),
            Action::FileLights => scene.is_some_and(|scene| !scene.lights.is_empty()),
            Action::Show(Overlay::Skeleton) => self.playback.has_skins,
            Action::Play | Action::StepBack | Action::StepForward => {
                scene.is_some_and(|scene| !scene.animation.channels.is_empty())
            }
            _ => scene.is_some(),
        }
    }

    /// Whether a toggle is on; `None` for an action that is not a toggle.
    pub fn is_on(&self, action: Action) -> Option<bool> {
        let overlays = &self.view.overlays;
        let is_on = match action {
            Action::Orthographic => self.navigation.goal(&self.view).is_orthographic,
            Action::Walk => self.navigation.is_walking,
            Action::Shade(shading) => self.view.shading == shading,
            Action::Show(overlay) => overlays.contains(&overlay),
            Action::Smooth => overlays.contains(&Overlay::Smoothed(self.crease_degrees)),
            Action::Grid => self.settings.grid,
            Action::Origin => self.settings.origin,
            Action::FileLights => self.view.uses_file_lights,
            Action::BackFaces => self.view.switches.shows_back_faces,
            Action::IgnoreTextureAlpha => self.view.switches.ignores_texture_alpha,
            Action::MultiplyVertexColors => self.view.switches.multiplies_vertex_colors,
            Action::UvLayout => self.shows_uv_layout,
            Action::Simplify => self.simplified_share.is_some(),
            Action::Section => self.view.section.is_some(),
            Action::Measure => self.focus.tape.is_some(),
            Action::Thickness => self.print.shows_thickness,
            Action::CompareWithPrevious => self
                .comparison
                .as_ref()
                .is_some_and(|comparison| comparison.is_with_previous),
            Action::Isolate => self.focus.is_isolating(),
            Action::Panel => self.shows_panel(),
            Action::Interface => self.shows_interface,
            Action::FullScreen => self.is_full_screen,
            Action::DarkTheme => self.settings.dark_theme,
            _ => return None,
        };
        Some(is_on)
    }

    pub(super) fn act(&mut self, action: Action) {
        if !self.can(action) {
            return;
        }

        // For a toggle, this is the state that it switches to.
        let on = self.is_on(action) != Some(true);

        match action {
            // Files
            Action::Open => self.apply(Command::Ask(Purpose::Open)),
            Action::OpenFolder => self.apply(Command::Ask(Purpose::OpenFolder)),
            Action::Browse => self.go_up(),
            Action::OpenByPath => {
                let path = self.suggestion(&Purpose::Open);
                self.prompt = Some((Purpose::Open, path.display().to_string()));
            }
            Action::Reload if self.shown_gallery().is_some() => self.refresh_gallery(),
            Action::Reload => self.reload(Reason::Reloaded, |_| {}),
            Action::PreviousModel => self.step_in_folder(-1),
            Action::NextModel => self.step_in_folder(1),
            Action::ExportAll => self.apply(Command::Ask(Purpose::Export { is_all: true })),
            Action::ExportVisible => self.apply(Command::Ask(Purpose::Export { is_all: false })),
            Action::SavePicture => {
                let path = self.suggestion(&Purpose::Picture);
                self.shoot(PictureOptions::AS_IN_WINDOW, Some(path));
            }
            Action::SavePictureAs => self.shows_picture_dialog = true,
            Action::CopyPicture => self.shoot(PictureOptions::AS_IN_WINDOW, None),
            Action::CopyCommand => self.copy_command(),
            Action::Close if self.shown_gallery().is_some() => self.gallery = None,
            Action::Close => self.close(),
            Action::Quit => self.effects.push(Effect::Quit),

            // Camera
            Action::Fit => self.fit(),
            Action::LookFrom(side) => self.look_from(side),
            Action::Orthographic => self.set_orthographic(on),
            Action::NextUpAxis => self.cycle_up_axis(),
            Action::Walk => self.set_walking(on),

            // Appearance
            Action::Shade(shading) => self.view.shading = if on { shading } else { Shading::Lit },
            Action::Show(overlay) => self.set_overlay(overlay, on),
            Action::Smooth => self.set_overlay(Overlay::Smoothed(self.crease_degrees), on),
            Action::Grid => self.settings.grid = on,
            Action::Origin => self.settings.origin = on,
            Action::FileLights => self.view.uses_file_lights = on,
            Action::BackFaces => self.view.switches.shows_back_faces = on,
            Action::IgnoreTextureAlpha => self.view.switches.ignores_texture_alpha = on,
            Action::MultiplyVertexColors => self.view.switches.multiplies_vertex_colors = on,

            // Inspection
            Action::Section => self.view.section = on.then(|| self.section_facing_viewer()),
            Action::Measure => self.focus.tape = on.then(Vec::new),
            Action::Thickness => self.show_thickness(on),
            Action::Compare => self.apply(Command::Ask(Purpose::Compare)),
            Action::CompareWithPrevious if on => self.compare_with_previous(),
            Action::CompareWithPrevious => self.end_comparison(),
            Action::UvLayout => {
                self.set_simplified_share(None);
                self.shows_uv_layout = on;
            }
            Action::Simplify => self.set_simplified_share(on.then_some(FIRST_SIMPLIFIED_SHARE)),
            Action::FrameSelection => self.frame_selection(),
            Action::Isolate => self.toggle_isolation(),
            Action::HideSelection => self.hide_selection(),
            Action::ShowSelection => {
                self.view.hidden = self.view.hidden.without(&self.view.selected)
            }
            Action::HideMatches => self.hide_matches(),
            Action::ShowAll => {
                self.view.hidden = InstanceSet::default();
                self.focus.hidden_before_isolating = None;
            }
            Action::ShowInOutline => self.show_in_outline(),
            Action::UnfoldAll => self.unfold_all(),
            Action::FoldAll => self.fold_all(),
            Action::Undo => self.undo(),
            Action::Redo => self.redo(),
            Action::RestPose => self.return_to_rest(),
            Action::Cancel => self.cancel(),

            // Animation
            Action::Play => self.toggle_playing(),
            Action::StepBack => self.step_in_time(-1.0),
            Action::StepForward => self.step_in_time(1.0),

            // Window
            Action::Search => self.shows_search = !self.shows_search,
            Action::Panel => self.show_panel(on),
            Action::Interface => self.shows_interface = on,
            Action::FullScreen => {
                self.is_full_screen = on;
                self.effects.push(Effect::FullScreen(on));
            }
            Action::DarkTheme => self.settings.dark_theme = on,
            Action::Help => self.shows_help = !self.shows_help,
        }
    }

    fn cycle_up_axis(&mut self) {
        let up = match self.view.up {
            Axis::X => Axis::Y,
            Axis::Y => Axis::Z,
            Axis::Z => Axis::X,
        };
        self.set_up(up);
        self.tell(format!("{} is up", up.name()));
    }

    pub(super) fn set_overlay(&mut self, overlay: Overlay, on: bool) {
        self.view.overlays.retain(|&other| other != overlay);
        if on {
            self.view.overlays.push(overlay);
        }
    }

    /// Halves the model, and takes away the half that is nearer.
    fn section_facing_viewer(&self) -> Section {
        let back = self.view.camera.back();
        let axis = back.abs().max_position();
        Section::facing(Axis::ALL[axis].direction() * back[axis].signum())
    }

    /// Ends one thing, starting with the most short-lived.
    fn cancel(&mut self) {
        if self.prompt.is_some() {
            self.prompt = None;
        } else if self.shows_picture_dialog {
            self.shows_picture_dialog = false;
        } else if self.shows_help {
            self.shows_help = false;
        } else if let Some(opening) = self.opening.take() {
            self.give_up(opening);
        } else if self.shot.take().is_some() {
            self.tell("Stopped drawing the picture");
        } else if !self.saving.is_empty() {
            self.saving.clear();
            self.tell("Stopped writing");
        } else if matches!(self.notice, Some(Notice::Failure(_))) {
            self.notice = None;
        } else if self.cutting.is_aligning {
            self.cutting.is_aligning = false;
        } else if self.focus.tape.is_some() {
            self.focus.tape = None;
        } else if self.simplified_share.is_some() {
            self.set_simplified_share(None);
        } else if self.navigation.is_walking {
            self.set_walking(false);
        } else if self.focus.selection.is_some() {
            self.clear_focus();
        } else if self.print.shows_thickness {
            self.show_thickness(false);
        } else if self.is_full_screen {
            self.act(Action::FullScreen);
        } else {
            self.shows_interface = true;
        }
    }
}
