//! What covers the window: the help sheet, and the question for a path.

use std::path::Path;

use egui::text::CCursorRange;
use egui::{Frame, Id, Key, Modal, RichText, ScrollArea, TextEdit, Ui, vec2};

use super::Board;
use super::widgets::{self, fact, heading};
use crate::app::action::{self, Action, ActionGroup};
use crate::app::command::{Command, Purpose};
use crate::read::path_from_argument;

const POINTER: [(&str, &str); 6] = [
    ("Orbit", "Drag"),
    ("Pan", "Right, middle or Shift drag"),
    ("Zoom", "Wheel or pinch"),
    ("Set the pivot", "Double-click"),
    ("Pick a face", "Click"),
    ("Open", "Drop files"),
];
const COLUMNS: [&[ActionGroup]; 4] = [
    &[action::CAMERA, action::SIDES],
    &[action::SHADINGS, action::OVERLAYS],
    &[action::TOOLS, action::ANIMATION, action::WINDOW],
    &[action::OPENING, action::SAVING, action::CLOSING],
];

pub fn show(ui: &Ui, board: &mut Board) {
    let state = board.state;
    let modal =
        |id: &str| Modal::new(Id::unique(id)).frame(Frame::window(ui.style()).inner_margin(20));
    let should_close = match &state.prompt {
        Some((purpose, text)) => modal("prompt")
            .show(ui.ctx(), |ui| prompt(ui, purpose, text, board))
            .should_close(),
        None => {
            state.shows_help
                && modal("help")
                    .show(ui.ctx(), |ui| help(ui, board))
                    .should_close()
        }
    };
    if should_close {
        board.send(Command::Do(Action::Cancel));
    }
}

fn help(ui: &mut Ui, board: &mut Board) {
    const COLUMN_WIDTH: f32 = 250.0;
    let room = (ui.ctx().content_rect().size() - vec2(80.0, 120.0)).max(vec2(200.0, 40.0));
    let count = [4, 2]
        .into_iter()
        .find(|&count| count as f32 * COLUMN_WIDTH <= room.x)
        .unwrap_or(1);
    ui.set_width(count as f32 * COLUMN_WIDTH);
    ui.horizontal(|ui| {
        ui.heading("meshlens");
        ui.weak(env!("CARGO_PKG_VERSION"));
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            board.flat_button(ui, Action::Help, "×")
        });
    });
    ScrollArea::vertical()
        .max_height(room.y)
        .min_scrolled_height(room.y)
        .show(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 28.0;
            ui.columns(count, |columns| {
                heading(&mut columns[0], "Pointer");
                POINTER
                    .iter()
                    .for_each(|(what, how)| fact(&mut columns[0], what, *how));
                for (number, groups) in COLUMNS.iter().enumerate() {
                    let ui = &mut columns[number * count / COLUMNS.len()];
                    for group in *groups {
                        heading(ui, group.title);
                        group.entries.iter().for_each(|entry| {
                            fact(ui, entry.label, widgets::key_text(ui, entry.action))
                        });
                    }
                }
            });
        });
}

fn prompt(ui: &mut Ui, purpose: &Purpose, before: &str, board: &mut Board) {
    ui.set_width((ui.ctx().content_rect().width() - 80.0).clamp(100.0, 520.0));
    ui.heading(purpose.title());
    widgets::note(ui, "Type or paste a path.");
    let mut text = before.to_owned();
    let mut field = TextEdit::singleline(&mut text)
        .desired_width(f32::INFINITY)
        .margin(vec2(6.0, 5.0))
        .show(ui);
    let is_entered = ui.input(|input| input.key_pressed(Key::Enter));
    if !field.response.has_focus() {
        // Selected, so that a pasted path replaces the suggestion.
        field
            .state
            .cursor
            .set_char_range(Some(CCursorRange::select_all(&field.galley)));
        field.state.store(ui.ctx(), field.response.id);
        field.response.request_focus();
    }
    let path = match (text.trim().strip_prefix("~/"), dirs::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => path_from_argument(text.trim().trim_matches('"').as_ref()),
    };
    let is_usable = if purpose.writes() {
        path != Path::new("")
    } else {
        path.exists()
    };
    if !is_usable && !text.is_empty() {
        widgets::note(ui, "There is no such file or folder.");
    }
    if purpose.writes() && path.is_file() {
        ui.label(
            RichText::new("This file exists, and will be replaced.")
                .color(ui.visuals().warn_fg_color),
        );
    }
    ui.add_space(6.0);
    ui.horizontal(|ui| {
        let is_chosen = ui
            .add(egui::Button::new(if purpose.writes() { "Save" } else { "Open" }).selected(true))
            .clicked()
            || is_entered;
        if ui.button("Cancel").clicked() {
            board.send(Command::Do(Action::Cancel));
        } else if is_chosen && is_usable {
            board.send(Command::Chosen(purpose.clone(), vec![path]));
        } else if text != before {
            board.send(Command::Prompt(purpose.clone(), text));
        }
    });
}
