//! The bar over a gallery and over a model from it: the way back, and the path to here.

use std::path::Path;

use egui::{Button, Label, RichText, Ui};

use super::{Board, widgets};
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::folder::name_of;
use crate::app::gallery::Gallery;
use crate::diagnostic::{printable, shortened};
use crate::inspect::words::counted;

/// The bar names one folder above this one for each such width, after the first.
const ROOM_PER_FOLDER: f32 = 230.0;
const MOST_FOLDERS_ABOVE: usize = 3;
const MAX_FOLDER_CHARS: usize = 24;

pub fn show(ui: &mut Ui, gallery: &Gallery, board: &mut Board) {
    let state = board.state;
    let is_in_model = state.shown_gallery().is_none();
    let fitting = (ui.available_width() / ROOM_PER_FOLDER) as usize;
    let above = fitting.saturating_sub(1).min(MOST_FOLDERS_ABOVE);

    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        let way_back = if is_in_model { "⏴ Back" } else { "⏶ Up" };
        board.flat_button(ui, Action::Browse, way_back);
        ui.add(egui::Separator::default().spacing(10.0).shrink(3.0));
        ui.spacing_mut().button_padding.x = 5.0;

        let mut folders: Vec<&Path> = gallery.folder.ancestors().skip(1).take(above).collect();
        folders.reverse();
        for folder in folders {
            link(ui, folder, board);
        }

        if is_in_model {
            link(ui, &gallery.folder, board);
        }
        let here = match (&state.shown, &state.opening) {
            (Some(shown), _) => shown.loaded.source.name(),
            (None, Some(opening)) if is_in_model => opening.name.clone(),
            (None, _) => name_of(&gallery.folder),
        };
        ui.add_space(5.0);
        ui.add(Label::new(RichText::new(here).strong()).truncate());

        if !is_in_model {
            let counts = Label::new(RichText::new(counts(gallery)).weak()).truncate();
            widgets::from_right(ui, |ui| {
                ui.add_space(8.0);
                ui.add(counts)
            });
        }
    });
}

fn link(ui: &mut Ui, folder: &Path, board: &mut Board) {
    let name = shortened(&name_of(folder), MAX_FOLDER_CHARS);
    let response = ui.add(Button::selectable(false, name));
    let path = printable(&folder.to_string_lossy());

    if response.on_hover_text(path).clicked() {
        board.send(Command::ReturnTo(folder.to_owned()));
    }
    ui.weak("›");
}

fn counts(gallery: &Gallery) -> String {
    let folders = gallery.entries.partition_point(|entry| entry.is_folder);
    let models = gallery.entries.len() - folders;

    let mut counts = Vec::new();
    if folders > 0 {
        counts.push(counted(folders as u64, "folder", "folders"));
    }
    if models > 0 {
        counts.push(counted(models as u64, "model", "models"));
    }
    counts.join(", ")
}
