//! The File tab: where the model is from, its scenes, cameras and lights, and what a COLLADA document holds.

use egui::{Label, Response, RichText, Ui};

use super::Board;
use super::widgets::{self, ROW_HEIGHT, fact, heading, list};
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::shown::Shown;
use crate::diagnostic::{printable, shortened, thousands};
use crate::inspect::words::counted;
use crate::scene::{CameraNode, FileSummary};

const MAX_FILES: usize = 8;
const MAX_ASSET_ENTRIES: usize = 40;
const MAX_ASSET_CHARS: usize = 160;
/// An asset entry whose label and text together are shorter than this fits on one line.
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
    fact(ui, "Format", scene.format.label());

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

    if let Some(summary) = &scene.document {
        asset(ui, summary);
        if !summary.elements.is_empty() {
            elements(ui, summary);
        }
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

fn asset(ui: &mut Ui, summary: &FileSummary) {
    if !summary.asset.is_empty() {
        heading(ui, "Asset");
    }

    for (label, text) in summary.asset.iter().take(MAX_ASSET_ENTRIES) {
        let label = widgets::name(label);
        let words: Vec<&str> = text.split_whitespace().collect();
        let text = printable(&shortened(&words.join(" "), MAX_ASSET_CHARS));

        if label.len() + text.len() < ONE_LINE_BYTES {
            fact(ui, &label, text);
        } else {
            widgets::note(ui, label);
            ui.add(Label::new(text).wrap().selectable(true));
        }
    }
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
