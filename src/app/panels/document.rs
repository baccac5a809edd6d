//! The File tab: where the model is from, its scenes, cameras and lights, and what a COLLADA document holds.

use egui::{Label, RichText, Ui};

use super::Board;
use super::widgets::{self, ROW_HEIGHT, fact, heading, list};
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::shown::Shown;
use crate::diagnostic::{printable, shortened, thousands};
use crate::inspect::words::counted;
use crate::scene::FileSummary;

fn choice(ui: &mut Ui, name: &str, remark: &str, is_chosen: bool) -> bool {
    let response = widgets::row(ui, ROW_HEIGHT, &widgets::name(name), is_chosen);
    widgets::cells(
        ui,
        response.rect,
        90.0,
        [
            RichText::new(widgets::name(name)),
            RichText::new(remark).weak(),
        ],
    );
    response.clicked()
}

pub fn show(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let scene = shown.scene();
    ui.add_space(4.0);
    for file in scene.files.iter().take(8) {
        ui.add(Label::new(printable(&file.name)).wrap().selectable(true));
    }
    fact(ui, "Format", scene.format.label());
    if let Some(document) = scene
        .document
        .as_ref()
        .filter(|document| document.visual_scenes.len() > 1)
    {
        heading(ui, "Scenes");
        list(
            ui,
            "scenes",
            document.visual_scenes.len(),
            8,
            |ui, number| {
                if choice(
                    ui,
                    &document.visual_scenes[number],
                    "",
                    number == document.shown_scene,
                ) {
                    board.send(Command::SetVisualScene(number));
                }
            },
        );
    }
    if !scene.cameras.is_empty() {
        heading(ui, "Cameras");
        list(ui, "cameras", scene.cameras.len(), 8, |ui, number| {
            let camera = &scene.cameras[number];
            let kind = if camera.is_orthographic {
                "orthographic"
            } else {
                "perspective"
            };
            if choice(
                ui,
                &camera.name,
                kind,
                board.state.navigation.through == Some(number),
            ) {
                board.send(Command::LookThrough(number));
            }
        });
    }
    if !scene.lights.is_empty() {
        heading(ui, &counted(scene.lights.len() as u64, "light", "lights"));
        board.button(ui, Action::FileLights);
    }
    scene
        .document
        .iter()
        .for_each(|document| contents(ui, document));
}

fn contents(ui: &mut Ui, document: &FileSummary) {
    const COLUMN: f32 = 72.0;
    if !document.asset.is_empty() {
        heading(ui, "Asset");
    }
    for (label, text) in document.asset.iter().take(40) {
        let (label, text) = (
            widgets::name(label),
            printable(&shortened(
                &text.split_whitespace().collect::<Vec<_>>().join(" "),
                160,
            )),
        );
        if label.len() + text.len() < 40 {
            fact(ui, &label, text);
        } else {
            widgets::note(ui, label);
            ui.add(Label::new(text).wrap().selectable(true));
        }
    }
    if !document.elements.is_empty() {
        heading(ui, "Elements");
        widgets::header(ui, 0.0, COLUMN, &["Name", "Count", "First line"]);
    }
    list(
        ui,
        "elements",
        document.elements.len(),
        200,
        |ui, number| {
            let (name, count, line) = &document.elements[number];
            let name = widgets::name(name);
            let rect = widgets::row(ui, ROW_HEIGHT, &name, false).rect;
            widgets::cells(
                ui,
                rect,
                COLUMN,
                [name, thousands(*count), thousands((*line).into())].map(RichText::new),
            );
        },
    );
}
