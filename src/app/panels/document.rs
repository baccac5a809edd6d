//! The File tab: where the model is from and what it says about itself, its scenes, cameras and lights, and what a COLLADA document holds.

use egui::{Label, Response, RichText, Ui};

use super::Board;
use super::widgets::{self, ROW_HEIGHT, fact, heading, list};
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::shown::Shown;
use crate::diagnostic::{printable, shortened, thousands};
use crate::inspect::words::counted;
use crate::scene::about::About;
use crate::scene::{CameraNode, FileSummary};

const MAX_FILES: usize = 8;
const MAX_ENTRIES: usize = 40;
const MAX_ENTRY_CHARS: usize = 1200;
/// An entry whose label and text together are shorter than this fits on one line.
const ONE_LINE_BYTES: usize = 40;
/// A longer list of scenes or cameras scrolls.
const MAX_CHOICE_ROWS: usize = 8;
/// A longer list of elements scrolls.
const MAX_ELEMENT_ROWS: usize = 200;

pub fn show(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let scene = shown.scene();

    ui.add_space(4.0);
    for file in scene.files.iter().take(MAX_FILES) {
        ui.add(Label::new(printable(&file.name)).wrap().selectable(true));
    }
    if let Some(more @ 1..) = scene.files.len().checked_sub(MAX_FILES) {
        widgets::note(ui, format!("and {} more", thousands(more as u64)));
    }

    let has_several = scene.opened_files().nth(1).is_some();
    for (name, about) in scene.opened_files().take(MAX_FILES) {
        if has_several {
            heading(ui, &widgets::name(&name.to_string_lossy()));
        } else {
            heading(ui, "About");
        }
        entries(ui, about);
    }

    if let Some(summary) = &scene.document
        && summary.visual_scenes.len() > 1
    {
        scenes(ui, summary, board);
    }
    if !scene.cameras.is_empty() {
        cameras(ui, &scene.cameras, board);
    }
    if !scene.lights.is_empty() {
        heading(ui, &counted(scene.lights.len() as u64, "light", "lights"));
        board.button(ui, Action::FileLights);
    }

    if let Some(summary) = &scene.document
        && !summary.elements.is_empty()
    {
        elements(ui, summary);
    }
}

fn scenes(ui: &mut Ui, summary: &FileSummary, board: &mut Board) {
    let names = &summary.visual_scenes;

    heading(ui, "Scenes");
    list(ui, "scenes", names.len(), MAX_CHOICE_ROWS, |ui, index| {
        let is_chosen = index == summary.shown_scene;
        if choice(ui, &names[index], "", is_chosen).clicked() {
            board.send(Command::SetVisualScene(index));
        }
    });
}

fn cameras(ui: &mut Ui, cameras: &[CameraNode], board: &mut Board) {
    let count = cameras.len();

    heading(ui, "Cameras");
    list(ui, "cameras", count, MAX_CHOICE_ROWS, |ui, index| {
        let camera = &cameras[index];
        let projection = if camera.is_orthographic {
            "orthographic"
        } else {
            "perspective"
        };

        let is_chosen = board.state.navigation.through == Some(index);
        if choice(ui, &camera.name, projection, is_chosen).clicked() {
            board.send(Command::LookThrough(index));
        }
    });
}

/// A row in a list of which one is chosen.
fn choice(ui: &mut Ui, name: &str, remark: &str, is_chosen: bool) -> Response {
    const REMARK_WIDTH: f32 = 90.0;

    let name = widgets::name(name);
    let response = widgets::row(ui, ROW_HEIGHT, &name, is_chosen);
    let texts = [RichText::new(name), RichText::new(remark).weak()];
    widgets::cells(ui, response.rect, REMARK_WIDTH, texts);
    response
}

fn entries(ui: &mut Ui, about: &About) {
    fact(ui, "Format", about.format.label());

    for (label, text) in about.entries.iter().take(MAX_ENTRIES) {
        let mut label = widgets::name(label);
        if let Some(initial) = label.get_mut(..1) {
            initial.make_ascii_uppercase();
        }
        let text = tidied(&shortened(text, MAX_ENTRY_CHARS));

        if label.len() + text.len() < ONE_LINE_BYTES && !text.contains('\n') {
            fact(ui, &label, text);
        } else {
            widgets::note(ui, label);
            ui.add(Label::new(text).wrap().selectable(true));
            ui.add_space(2.0);
        }
    }
}

/// Keeps the lines of a text, without its indentation and its empty lines.
fn tidied(text: &str) -> String {
    let mut lines = Vec::new();
    for line in text.lines() {
        let words: Vec<&str> = line.split_whitespace().collect();
        if !words.is_empty() {
            lines.push(printable(&words.join(" ")));
        }
    }
    lines.join("\n")
}

fn elements(ui: &mut Ui, summary: &FileSummary) {
    const COLUMN_WIDTH: f32 = 72.0;

    let rows = summary.elements.len();
    if rows > 0 {
        heading(ui, "Elements");
        widgets::header(ui, 0.0, COLUMN_WIDTH, &["Name", "Count", "First line"]);
    }

    list(ui, "elements", rows, MAX_ELEMENT_ROWS, |ui, index| {
        let (name, count, line) = &summary.elements[index];
        let name = widgets::name(name);
        let rect = widgets::row(ui, ROW_HEIGHT, &name, false).rect;
        let texts = [name, thousands(*count), thousands(u64::from(*line))];
        widgets::cells(ui, rect, COLUMN_WIDTH, texts.map(RichText::new));
    });
}
