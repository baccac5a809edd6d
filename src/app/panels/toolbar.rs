//! The menus, and buttons for what is used most.

use egui::{Align, Button, Layout, RichText, Stroke, Ui, vec2};

use super::{Board, widgets};
use crate::app::action::{self, Action, ActionGroup};
use crate::app::command::Command;
use crate::view::{Overlay, Shading};

const QUICK: [&[Action]; 3] = [
    &[Action::Fit, Action::Orthographic],
    &[
        Action::Shade(Shading::Wireframe),
        Action::Show(Overlay::Edges),
        Action::Grid,
    ],
    &[Action::Section, Action::Measure, Action::Walk],
];

pub fn show(ui: &mut Ui, board: &mut Board) {
    let is_wide = ui.available_width() > 960.0;
    egui::MenuBar::new()
        .style(|_: &mut egui::Style| {})
        .ui(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            menu(ui, "Model", |ui| {
                entries(ui, &action::OPENING, board);
                recent_files(ui, board);
                groups(ui, &[action::SAVING, action::CLOSING], true, board);
            });
            menu(ui, "View", |ui| {
                groups(
                    ui,
                    &[action::CAMERA, action::SIDES, action::WINDOW],
                    false,
                    board,
                )
            });
            menu(ui, "Display", |ui| {
                groups(ui, &[action::SHADINGS, action::OVERLAYS], false, board)
            });
            menu(ui, "Inspect", |ui| {
                groups(ui, &[action::TOOLS], false, board)
            });
            if board.state.can(Action::Play) {
                menu(ui, "Animation", |ui| entries(ui, &action::ANIMATION, board));
            }
            for group in QUICK.iter().filter(|_| is_wide) {
                ui.add(egui::Separator::default().spacing(14.0).shrink(3.0));
                group
                    .iter()
                    .for_each(|&action| board.flat_button(ui, action, action.label()));
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                board.flat_button(ui, Action::Help, "Help");
                board.flat_button(ui, Action::NextModel, "⏵");
                board.flat_button(ui, Action::PreviousModel, "⏴");
                if let Some(shown) = board
                    .state
                    .shown
                    .as_ref()
                    .filter(|_| ui.available_width() > 60.0)
                {
                    ui.add_space(6.0);
                    ui.add(
                        egui::Label::new(RichText::new(shown.loaded.source.name()).weak())
                            .truncate(),
                    );
                }
            });
        });
}

fn menu(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui)) {
    egui::containers::menu::MenuButton::from_button(Button::selectable(false, title)).ui(
        ui,
        |ui| {
            ui.set_min_width(270.0);
            ui.spacing_mut().item_spacing.y = 1.0;
            ui.spacing_mut().button_padding.x = 22.0;
            egui::ScrollArea::vertical()
                .max_height(ui.ctx().content_rect().height() - 60.0)
                .min_scrolled_height(f32::INFINITY)
                .show(ui, contents);
        },
    );
}

fn groups(ui: &mut Ui, groups: &[ActionGroup], follow_others: bool, board: &mut Board) {
    for (number, group) in groups.iter().enumerate() {
        if number > 0 || follow_others {
            ui.separator();
        }
        entries(ui, group, board);
    }
}

fn entries(ui: &mut Ui, group: &ActionGroup, board: &mut Board) {
    for entry in group.entries {
        let is_on = board.state.is_on(entry.action) == Some(true);
        let button = Button::new(entry.label).shortcut_text(widgets::key_text(ui, entry.action));
        let response = ui.add_enabled(board.state.can(entry.action), button);
        if is_on {
            let (middle, color) = (
                response.rect.left_center() + vec2(11.0, 0.0),
                ui.visuals().hyperlink_color,
            );
            let tick =
                [vec2(-4.0, 0.0), vec2(-1.0, 3.5), vec2(4.5, -4.0)].map(|corner| middle + corner);
            ui.painter().line(tick.into(), Stroke::new(1.8, color));
        }
        if response.clicked() {
            board.send(Command::Do(entry.action));
        }
    }
}

fn recent_files(ui: &mut Ui, board: &mut Board) {
    let files = &board.state.settings.recent_files;
    ui.add_enabled_ui(!files.is_empty(), |ui| {
        ui.menu_button("Recent", |ui| {
            for file in files {
                let name = widgets::name(&file.file_name().unwrap_or_default().to_string_lossy());
                if ui
                    .button(name)
                    .on_hover_text(file.display().to_string())
                    .clicked()
                {
                    board.send(Command::Open(vec![file.clone()]));
                }
            }
            ui.separator();
            if ui.button("Forget these").clicked() {
                board.edit_settings(|settings| settings.recent_files.clear());
            }
        })
    });
}
