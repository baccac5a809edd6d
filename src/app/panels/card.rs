//! The card about what was clicked, with the line of the file that wrote it.

use std::path::Path;

use egui::{Align, Align2, Frame, Label, Layout, Rect, RichText, Ui, Vec2};

use super::Board;
use super::widgets::{self, fact, note};
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::shown::Shown;
use crate::app::state::{Selection, State};
use crate::diagnostic::{printable, thousands};
use crate::inspect::pick::Hit;
use crate::inspect::words::{coordinates, counted, rounded};
use crate::scene::{Spot, Topology};

/// `name:line`, without the folders.
pub fn location(file: &str, line: Option<u32>) -> String {
    let name = widgets::name(
        &Path::new(file)
            .file_name()
            .unwrap_or_default()
            .to_string_lossy(),
    );
    line.map_or_else(|| name.clone(), |line| format!("{name}:{line}"))
}

pub fn show(ui: &Ui, picture: Rect, shown: &Shown, board: &mut Board) {
    let (state, scene) = (board.state, shown.scene());
    let title = match (&state.focus.tape, state.focus.subject) {
        (Some(_), _) => "Measure".to_owned(),
        (_, Some(Selection::Face(hit))) => widgets::name(scene.name_of(hit.instance)),
        (_, Some(Selection::Item(item))) => widgets::name(item.name(scene)),
        (_, Some(Selection::Finding(kind))) => counted(
            shown
                .health()
                .map_or(0, |report| report.finding(kind).count),
            kind.names().0,
            kind.names().1,
        ),
        (_, Some(Selection::Warning(_))) => "Warning".to_owned(),
        (None, None) => return,
    };
    widgets::floating(ui, "card", picture, Align2::LEFT_BOTTOM, Vec2::ZERO, |ui| {
        ui.set_width(ui.available_width().min(320.0));
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if widgets::sign_button(ui, "×", "Close the card")
                    .on_hover_text("Close  (Esc)")
                    .clicked()
                {
                    board.send(if state.focus.tape.is_some() {
                        Command::Do(Action::Measure)
                    } else {
                        Command::CloseCard
                    });
                }
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    ui.add(Label::new(RichText::new(title).size(15.0).strong()).truncate())
                });
            });
        });
        if state.focus.tape.is_some() {
            return tape(ui, state);
        }
        match state.focus.subject {
            Some(Selection::Face(hit)) => face(ui, &hit, shown, state),
            Some(Selection::Warning(number)) => {
                _ = ui.add(Label::new(printable(&scene.warnings[number].message())).wrap())
            }
            _ => {}
        }
        source_line(ui, state);
        if !state.view.selected.is_empty() {
            selection(ui, shown, board);
        }
    });
}

fn tape(ui: &mut Ui, state: &State) {
    let (ends, ruler, size) = (state.tape_ends(), state.ruler(), state.view.bounds.radius());
    ends.iter()
        .zip(["From", "To"])
        .for_each(|(end, label)| fact(ui, label, coordinates(*end, size)));
    match ends[..] {
        [from, to] => {
            fact(
                ui,
                "Along X, Y, Z",
                ruler.size(&crate::math::Bounds::around([from, to])),
            );
            fact(
                ui,
                "Distance",
                RichText::new(ruler.show(from.distance(to), 1)).strong(),
            );
        }
        [_] => note(ui, "Click the second point."),
        _ => note(
            ui,
            "Click two points on the model. Near a vertex, a click snaps to it.",
        ),
    }
}

fn face(ui: &mut Ui, hit: &Hit, shown: &Shown, state: &State) {
    let (scene, pose) = (shown.scene(), &shown.pose);
    if let Some(face) = scene
        .shape_of(hit.instance)
        .source
        .face_at(hit.corner)
        .filter(|_| hit.topology == Topology::Triangles)
    {
        fact(
            ui,
            "Face",
            format!("number {}", thousands(u64::from(face.number) + 1)),
        );
    }
    fact(
        ui,
        "Position",
        coordinates(hit.point(scene, pose), state.view.bounds.radius()),
    );
    if let Some(normal) = hit.normal(scene, pose) {
        fact(ui, "Normal", coordinates(normal, 10.0));
    }
    fact(
        ui,
        "UV",
        hit.texcoord(scene).map_or_else(
            || "none".to_owned(),
            |uv| format!("{}, {}", rounded(uv.x, 4), rounded(uv.y, 4)),
        ),
    );
    let material = scene.instances[hit.instance].material(hit.slot);
    fact(
        ui,
        "Material",
        material.map_or_else(
            || "none".to_owned(),
            |id| widgets::name(&scene.materials[id].name),
        ),
    );
}

fn source_line(ui: &mut Ui, state: &State) {
    let Some((file, spot)) = &state.focus.written else {
        return;
    };
    if *spot == Spot::Nowhere {
        return fact(
            ui,
            "File",
            format!("{} (binary, so no line)", location(&file.name, None)),
        );
    }
    let excerpt = state.focus.excerpt().map(Result::as_ref);
    let known_line = if let Spot::Line(line) = spot {
        Some(*line)
    } else {
        None
    };
    let line = excerpt
        .and_then(Result::ok)
        .map(|excerpt| excerpt.line)
        .or(known_line);
    Frame::new()
        .fill(ui.visuals().extreme_bg_color)
        .corner_radius(5)
        .inner_margin(egui::Margin::symmetric(8, 6))
        .show(ui, |ui| {
            ui.set_width(ui.available_width());
            if ui
                .link(location(&file.name, line))
                .on_hover_text("Copy the path and line")
                .clicked()
            {
                ui.ctx().copy_text(
                    line.map_or_else(|| file.name.clone(), |line| format!("{}:{line}", file.name)),
                );
            }
            match excerpt {
                Some(Ok(excerpt)) => {
                    _ = ui.add(
                        Label::new(RichText::new(&excerpt.text).monospace())
                            .wrap()
                            .selectable(true),
                    )
                }
                Some(Err(cause)) => note(ui, cause.message()),
                None => note(ui, "…"),
            }
        });
}

fn selection(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    // With one part, the Stats tab says the same, and there is nothing to isolate it from.
    if shown.scene().instances.len() == 1 {
        return;
    }
    let ruler = board.state.ruler();
    let measures = shown.selection_measures();
    fact(
        ui,
        "Size",
        measures.map_or_else(String::new, |measures| ruler.size(&measures.bounds)),
    );
    fact(
        ui,
        "Area",
        measures.map_or_else(String::new, |measures| ruler.show(measures.area, 2)),
    );
    fact(
        ui,
        "Volume",
        measures.map_or_else(String::new, |measures| shown.volume_text(measures, ruler)),
    );
    ui.horizontal(|ui| {
        [
            Action::FrameSelection,
            Action::Isolate,
            Action::HideSelection,
        ]
        .into_iter()
        .for_each(|action| board.button(ui, action))
    });
}
