//! What covers the window: the help sheet, and the question for a path.

use std::path::{Path, PathBuf};

use egui::text::CCursorRange;
use egui::{Button, Frame, Id, Key, Modal, ScrollArea, TextEdit, Ui, vec2};

use super::Board;
use super::widgets::{self, fact, heading};
use crate::app::action::{self, Action, ActionGroup};
use crate::app::command::{Command, Purpose};
use crate::read::path_from_argument;

const GESTURES: [(&str, &str); 9] = [
    ("Orbit", "Drag"),
    ("Pan", "Right, middle or Shift drag"),
    ("Zoom", "Wheel or pinch"),
    ("Set the pivot", "Double-click"),
    ("Pick a face", "Click"),
    ("Select several", "Ctrl or Shift click"),
    ("Menu", "Right-click"),
    ("Move a robot's link", "Ctrl drag"),
    ("Open", "Drop files"),
];

/// The columns of the help sheet. In a narrow window, neighbours share a column.
const COLUMNS: [&[ActionGroup]; 4] = [
    &[action::CAMERA, action::SIDES],
    &[action::SHADINGS, action::OVERLAYS],
    &[
        action::TOOLS,
        action::SELECTION,
        action::HISTORY,
        action::ANIMATION,
    ],
    &[
        action::OPENING,
        action::SAVING,
        action::CLOSING,
        action::WINDOW,
    ],
];
const COLUMN_WIDTH: f32 = 250.0;

pub fn show(ui: &Ui, board: &mut Board) {
    let state = board.state;
    let should_close = if let Some((purpose, text)) = &state.prompt {
        modal(ui, "prompt", |ui| prompt(ui, purpose, text, board))
    } else if state.shows_picture_dialog {
        modal(ui, "picture", |ui| super::picture_dialog::show(ui, board))
    } else if state.shows_help {
        modal(ui, "help", |ui| help(ui, board))
    } else {
        false
    };

    if should_close {
        board.send(Command::Do(Action::Cancel));
    }
}

/// Returns whether the user wants the dialog closed.
fn modal(ui: &Ui, id: &str, contents: impl FnOnce(&mut Ui)) -> bool {
    let frame = Frame::window(ui.style()).inner_margin(20);
    let modal = Modal::new(Id::unique(id)).frame(frame);
    modal.show(ui.ctx(), contents).should_close()
}

fn help(ui: &mut Ui, board: &mut Board) {
    let window = ui.ctx().content_rect().size();
    let room = (window - vec2(80.0, 120.0)).max(vec2(200.0, 40.0));
    let column_count = [4, 2]
        .into_iter()
        .find(|&count| count as f32 * COLUMN_WIDTH <= room.x)
        .unwrap_or(1);
    ui.set_width(column_count as f32 * COLUMN_WIDTH);

    ui.horizontal(|ui| {
        ui.heading("meshlens");
        ui.weak(env!("CARGO_PKG_VERSION"));
        widgets::from_right(ui, |ui| board.flat_button(ui, Action::Help, "×"));
    });

    let area = ScrollArea::vertical()
        .max_height(room.y)
        .min_scrolled_height(room.y);
    area.show(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 28.0;
        ui.columns(column_count, help_columns);
    });
}

fn help_columns(columns: &mut [Ui]) {
    heading(&mut columns[0], "Pointer");
    for (effect, gesture) in GESTURES {
        fact(&mut columns[0], effect, gesture);
    }

    for (index, groups) in COLUMNS.into_iter().enumerate() {
        let column = index * columns.len() / COLUMNS.len();
        let ui = &mut columns[column];
        for group in groups {
            heading(ui, group.title);
            for entry in group.entries.iter().filter(|entry| !entry.keys.is_empty()) {
                fact(ui, entry.label, widgets::key_text(ui, entry.action));
            }
        }
    }
}

fn prompt(ui: &mut Ui, purpose: &Purpose, old_text: &str, board: &mut Board) {
    ui.set_width((ui.ctx().content_rect().width() - 80.0).clamp(100.0, 520.0));
    ui.heading(purpose.title());
    widgets::note(ui, "Type or paste a path.");

    let mut text = old_text.to_owned();
    path_field(ui, &mut text);
    let is_entered = ui.input(|input| input.key_pressed(Key::Enter));

    let path = typed_path(&text);
    let is_usable = if purpose.writes() {
        path != Path::new("")
    } else {
        path.exists()
    };
    if !is_usable && !text.is_empty() {
        widgets::note(ui, "There is no such file or folder.");
    }
    if purpose.writes() && path.is_file() {
        let warning = widgets::warning_text(ui, "This file exists, and will be replaced.");
        ui.label(warning);
    }

    ui.add_space(6.0);
    ui.horizontal(|ui| {
        let verb = if purpose.writes() { "Save" } else { "Open" };
        let is_chosen = ui.add(Button::new(verb).selected(true)).clicked() || is_entered;

        if ui.button("Cancel").clicked() {
            board.send(Command::Do(Action::Cancel));
        } else if is_chosen && is_usable {
            board.send(Command::Chosen(purpose.clone(), vec![path]));
        } else if text != old_text {
            board.send(Command::Prompt(purpose.clone(), text));
        }
    });
}

/// A text field that keeps the keyboard focus.
fn path_field(ui: &mut Ui, text: &mut String) {
    let mut field = TextEdit::singleline(text)
        .desired_width(f32::INFINITY)
        .margin(vec2(6.0, 5.0))
        .show(ui);

    if !field.response.has_focus() {
        // The text starts out selected, so that a pasted path replaces the suggestion.
        let everything = CCursorRange::select_all(&field.galley);
        field.state.cursor.set_char_range(Some(everything));
        field.state.store(ui.ctx(), field.response.id);
        field.response.request_focus();
    }
}

/// Expands a leading `~/`, or else drops the quotes that a pasted path may have.
fn typed_path(text: &str) -> PathBuf {
    let text = text.trim();
    match (text.strip_prefix("~/"), dirs::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => path_from_argument(text.trim_matches('"').as_ref()),
    }
}
