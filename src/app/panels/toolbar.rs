//! The menus, and buttons for what is used most.

use egui::containers::menu::MenuButton;
use egui::{Button, Label, MenuBar, Pos2, RichText, ScrollArea, Separator, Stroke, Ui, vec2};

use super::{Board, widgets};
use crate::app::action::{self, Action, ActionGroup};
use crate::app::command::Command;
use crate::view::{Overlay, Shading};

/// The actions that have a button of their own, in groups.
const QUICK_ACTIONS: [&[Action]; 3] = [
    &[Action::Fit, Action::Orthographic],
    &[
        Action::Shade(Shading::Wireframe),
        Action::Show(Overlay::Edges),
        Action::Grid,
    ],
    &[Action::Section, Action::Measure, Action::Walk],
];
/// A narrower bar leaves out the quick actions.
const ROOM_FOR_QUICK_ACTIONS: f32 = 960.0;
/// With less room left in the bar, the model's name is left out.
const ROOM_FOR_NAME: f32 = 60.0;

pub fn show(ui: &mut Ui, board: &mut Board) {
    let is_wide = ui.available_width() > ROOM_FOR_QUICK_ACTIONS;

    // The empty closure stops egui from putting its own menu style in place of our theme.
    let bar = MenuBar::new().style(|_: &mut egui::Style| {});
    bar.ui(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        menus(ui, board);
        if is_wide {
            quick_actions(ui, board);
        }
        widgets::from_right(ui, |ui| right_end(ui, board));
    });
}

fn menus(ui: &mut Ui, board: &mut Board) {
    const VIEW: &[ActionGroup] = &[action::CAMERA, action::SIDES, action::WINDOW];

    menu(ui, "Model", |ui| {
        entries(ui, &action::OPENING, board);
        recent_files(ui, board);
        ui.separator();
        groups(ui, &[action::SAVING, action::CLOSING], board);
    });
    menu(ui, "View", |ui| groups(ui, VIEW, board));
    menu(ui, "Display", |ui| {
        entries(ui, &action::SHADINGS, board);
        submenu(ui, &action::INPUTS, board);
        submenu(ui, &action::SWITCHES, board);
        ui.separator();
        entries(ui, &action::OVERLAYS, board);
    });
    menu(ui, "Inspect", |ui| entries(ui, &action::TOOLS, board));
    if board.state.can(Action::Play) {
        menu(ui, "Animation", |ui| entries(ui, &action::ANIMATION, board));
    }
}

fn quick_actions(ui: &mut Ui, board: &mut Board) {
    for group in QUICK_ACTIONS {
        ui.add(Separator::default().spacing(14.0).shrink(3.0));
        for &action in group {
            board.flat_button(ui, action, action.label());
        }
    }
}

/// From right to left: help, the buttons that step through models, and this model's name.
fn right_end(ui: &mut Ui, board: &mut Board) {
    board.flat_button(ui, Action::Help, "Help");
    board.flat_button(ui, Action::NextModel, "⏵");
    board.flat_button(ui, Action::PreviousModel, "⏴");

    if let Some(shown) = &board.state.shown
        && ui.available_width() > ROOM_FOR_NAME
    {
        let name = RichText::new(shown.loaded.source.name()).weak();
        ui.add_space(6.0);
        ui.add(Label::new(name).truncate());
    }
}

fn menu(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui)) {
    let button = MenuButton::from_button(Button::selectable(false, title));
    button.ui(ui, |ui| {
        ui.set_min_width(270.0);
        ui.spacing_mut().item_spacing.y = 1.0;
        ui.spacing_mut().button_padding.x = 22.0;

        ScrollArea::vertical()
            .max_height(ui.ctx().content_rect().height() - 60.0)
            .min_scrolled_height(f32::INFINITY)
            .show(ui, contents);
    });
}

fn submenu(ui: &mut Ui, group: &ActionGroup, board: &mut Board) {
    ui.menu_button(group.title, |ui| {
        ui.spacing_mut().button_padding.x = 22.0;
        entries(ui, group, board);
    });
}

/// The entries of several groups, with a line between each two.
fn groups(ui: &mut Ui, groups: &[ActionGroup], board: &mut Board) {
    for (index, group) in groups.iter().enumerate() {
        if index > 0 {
            ui.separator();
        }
        entries(ui, group, board);
    }
}

fn entries(ui: &mut Ui, group: &ActionGroup, board: &mut Board) {
    for entry in group.entries {
        let button = Button::new(entry.label).shortcut_text(widgets::key_text(ui, entry.action));
        let response = ui.add_enabled(board.state.can(entry.action), button);

        if board.state.is_on(entry.action) == Some(true) {
            paint_check_mark(ui, response.rect.left_center() + vec2(11.0, 0.0));
        }
        if response.clicked() {
            board.send(Command::Do(entry.action));
        }
    }
}

fn paint_check_mark(ui: &Ui, center: Pos2) {
    let offsets = [vec2(-4.0, 0.0), vec2(-1.0, 3.5), vec2(4.5, -4.0)];
    let points = offsets.map(|offset| center + offset);
    let stroke = Stroke::new(1.8, ui.visuals().hyperlink_color);
    ui.painter().line(points.into(), stroke);
}

fn recent_files(ui: &mut Ui, board: &mut Board) {
    let files = &board.state.settings.recent_files;
    let submenu = |ui: &mut Ui| {
        for file in files {
            let button = ui.button(widgets::file_name(file));
            if button.on_hover_text(file.display().to_string()).clicked() {
                board.send(Command::Open(vec![file.clone()]));
            }
        }

        ui.separator();
        if ui.button("Forget these").clicked() {
            board.edit_settings(|settings| settings.recent_files.clear());
        }
    };

    ui.add_enabled_ui(!files.is_empty(), |ui| ui.menu_button("Recent", submenu));
}
