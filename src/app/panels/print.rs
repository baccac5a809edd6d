//! The part of the Health tab that says whether the model will print.

use egui::{ComboBox, DragValue, Ui};

use super::widgets::{self, fact, heading, note};
use super::{Board, health};
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::shown::Shown;
use crate::inspect::health::Defect;
use crate::inspect::words::{Unit, rounded};

/// Dragging the least wall by one point changes it by this share.
const DRAG_SHARE: f64 = 0.02;

pub fn show(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let state = board.state;
    if shown.loaded.stats.triangles == 0 {
        return;
    }

    heading(ui, "For 3D printing");
    let Some(report) = shown.print.report() else {
        let failure = shown.print.failure();
        return note(
            ui,
            failure.map_or("Checking shells and walls…", |cause| cause.message()),
        );
    };

    for kind in Defect::FOR_PRINT {
        if kind != Defect::ThinFaces || state.min_wall().is_some() {
            health::finding(ui, kind, report.finding(kind).count, board);
        }
    }

    let thinnest = match report.thinnest_wall() {
        Some(wall) => state.wall_ruler().show(wall, 1),
        None if report.is_watertight() => "none".to_owned(),
        None => "not watertight".to_owned(),
    };
    fact(ui, "Thinnest wall", thinnest);

    ui.add_space(4.0);
    assumed_unit(ui, shown, board);
    widgets::setting(ui, "Least wall allowed", |ui| min_wall(ui, board));

    let mut shows_thickness = state.print.shows_thickness;
    let checkbox = ui.checkbox(&mut shows_thickness, "Colour by wall thickness");
    board.bind(ui, checkbox, Action::Thickness);
}

/// Lets the user say which unit a file is in, if it names none.
pub fn assumed_unit(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    if shown.scene().unit_meters.is_some() {
        return;
    }

    let current = board.state.print.assumed_unit;
    let name = |unit: Unit| match unit {
        Unit::File => "no known unit",
        _ => unit.name(),
    };
    let choices = |ui: &mut Ui| {
        for unit in Unit::ALL {
            if ui.selectable_label(unit == current, name(unit)).clicked() {
                board.send(Command::AssumeUnit(unit));
            }
        }
    };
    widgets::setting(ui, "This file is in", |ui| {
        ComboBox::from_id_salt("assumed unit")
            .selected_text(name(current))
            .show_ui(ui, choices)
    });
}

fn min_wall(ui: &mut Ui, board: &mut Board) {
    let state = board.state;
    let ruler = state.wall_ruler();
    let mut length = state.min_wall().unwrap_or(0.0) * ruler.factor();

    let smallest_step = state.view.bounds.radius() * ruler.factor() * 1e-4;
    let speed = (length * DRAG_SHARE).max(smallest_step);
    let field = DragValue::new(&mut length)
        .range(0.0..=f64::MAX)
        .speed(speed)
        .update_while_editing(false)
        .custom_formatter(|length, _| rounded(length, 3).replace(',', ""))
        .suffix(format!(" {}", ruler.symbol()));

    if ui.add(field).changed() {
        board.send(Command::SetMinWall(length / ruler.factor()));
    }
}
