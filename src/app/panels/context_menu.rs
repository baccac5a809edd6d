//! The menus that a right click opens, on the picture and in the outline.

use egui::containers::menu::menu_style;
use egui::{Align, Id, Layout, Popup, PopupAnchor, PopupKind, SetOpenCommand, Ui};
use glam::DVec2;

use super::{Board, menu};
use crate::app::action::{self, Action};
use crate::app::command::Command;

/// `clicked` is the place of a right click in this frame.
pub fn on_picture(ui: &Ui, clicked: Option<DVec2>, board: &mut Board) {
    let id = Id::unique("picture menu");
    if let Some(place) = clicked {
        ui.data_mut(|data| data.insert_temp(id.with("place"), place));
    }

    popup(ui, id, clicked.is_some(), |ui| {
        let state = board.state;
        let place: Option<DVec2> = ui.data(|data| data.get_temp(id.with("place")));

        // A right click beside the model has cleared the selection.
        if let Some(place) = place.filter(|_| !state.view.selected.is_empty()) {
            selection_entries(ui, board);
            ui.separator();
            if ui.button("Set the pivot here").clicked() {
                board.send(Command::SetPivot(place));
            }
            if state.can(Action::ShowInOutline) {
                menu::entry(ui, Action::ShowInOutline, board);
            }
        } else {
            menu::entry(ui, Action::ShowAll, board);
        }
        menu::entry(ui, Action::Fit, board);

        ui.separator();
        menu::entries(ui, &action::HISTORY, board);
    });
}

/// The menu belongs to the list and not to a row, which may scroll out of sight while it is open.
pub fn in_outline(ui: &Ui, is_clicked: bool, board: &mut Board) {
    popup(ui, Id::unique("outline menu"), is_clicked, |ui| {
        let state = board.state;
        selection_entries(ui, board);
        if state.can(Action::HideMatches) {
            menu::entry(ui, Action::HideMatches, board);
        }

        ui.separator();
        if let (Some(shown), Some(item)) = (&state.shown, state.selected_item())
            && ui.button("Copy the name").clicked()
        {
            ui.ctx().copy_text(item.name(shown.scene()).to_owned());
        }
        menu::entry(ui, Action::UnfoldAll, board);
        menu::entry(ui, Action::FoldAll, board);
    });
}

fn selection_entries(ui: &mut Ui, board: &mut Board) {
    for action in [
        Action::FrameSelection,
        Action::Isolate,
        Action::HideSelection,
    ] {
        menu::entry(ui, action, board);
    }
    if board.state.can(Action::ShowSelection) {
        menu::entry(ui, Action::ShowSelection, board);
    }
    menu::entry(ui, Action::ShowAll, board);
}

fn popup(ui: &Ui, id: Id, opens: bool, contents: impl FnOnce(&mut Ui)) {
    let context = ui.ctx().clone();
    Popup::new(id, context, PopupAnchor::PointerFixed, ui.layer_id())
        .kind(PopupKind::Menu)
        .layout(Layout::top_down_justified(Align::Min))
        .style(menu_style)
        .open_memory(opens.then_some(SetOpenCommand::Bool(true)))
        .show(|ui| menu::body(ui, contents));
}
