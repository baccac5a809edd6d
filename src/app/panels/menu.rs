//! What all menus are made of: actions with their keys and check marks.

use egui::containers::menu::MenuButton;
use egui::{Button, Pos2, ScrollArea, Stroke, Ui, vec2};

use super::{Board, widgets};
use crate::app::action::{Action, ActionGroup};
use crate::app::command::Command;

const MIN_WIDTH: f32 = 230.0;
/// An entry's text starts this far in, to leave room for a check mark.
pub const GUTTER: f32 = 22.0;

/// A menu of the toolbar.
pub fn drop_down(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui)) {
    let button = MenuButton::from_button(Button::selectable(false, title));
    button.ui(ui, |ui| body(ui, contents));
}

pub fn submenu(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui)) {
    ui.menu_button(title, |ui| body(ui, contents));
}

/// Gives a menu its spacing, and lets it scroll in a low window.
pub fn body(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    ui.set_min_width(MIN_WIDTH);
    ui.spacing_mut().item_spacing.y = 1.0;
    ui.spacing_mut().button_padding.x = GUTTER;

    let height = ui.ctx().content_rect().height() - 60.0;
    ScrollArea::vertical()
        .max_height(height)
        .min_scrolled_height(height)
        .show(ui, contents);
}

/// The entries of several groups, with a line between each two.
pub fn groups(ui: &mut Ui, groups: &[ActionGroup], board: &mut Board) {
    for (index, group) in groups.iter().enumerate() {
        if index > 0 {
            ui.separator();
        }
        entries(ui, group, board);
    }
}

pub fn entries(ui: &mut Ui, group: &ActionGroup, board: &mut Board) {
    for listed in group.entries {
        entry(ui, listed.action, board);
    }
}

pub fn entry(ui: &mut Ui, action: Action, board: &mut Board) {
    let button = Button::new(action.label()).shortcut_text(widgets::key_text(ui, action));
    let response = ui.add_enabled(board.state.can(action), button);

    if board.state.is_on(action) == Some(true) {
        paint_check_mark(ui, response.rect.left_center() + vec2(GUTTER / 2.0, 0.0));
    }
    if response.clicked() {
        board.send(Command::Do(action));
    }
}

pub fn paint_check_mark(ui: &Ui, center: Pos2) {
    let offsets = [vec2(-4.0, 0.0), vec2(-1.0, 3.5), vec2(4.5, -4.0)];
    let points = offsets.map(|offset| center + offset);
    let stroke = Stroke::new(1.8, ui.visuals().hyperlink_color);
    ui.painter().line(points.into(), stroke);
}
