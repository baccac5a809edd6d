//! A robot's own faults and its missing packages, for the Health tab.

use egui::{Frame, Label, Margin, Sense, Ui, UiBuilder};

use super::Board;
use super::widgets::{self, heading, note, warning_text};
use crate::app::command::{Command, Purpose};
use crate::app::robot::RobotFault;
use crate::app::shown::Shown;
use crate::app::state::Selection;
use crate::diagnostic::{printable, thousands};
use crate::inspect::words::counted;

const MOST_LISTED: usize = 100;

pub fn show(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    if shown.robot().is_none() {
        return;
    }
    missing_packages(ui, shown, board);

    match shown.robot_faults() {
        None => {
            heading(ui, "The robot");
            note(ui, "Checking its description…");
        }
        Some([]) => {
            heading(ui, "The robot");
            note(ui, "No fault in its limits, inertias or collision shapes.");
        }
        Some(faults) => list(ui, faults, board),
    }
}

fn missing_packages(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let names = shown.loaded.missing_packages();
    if names.is_empty() {
        return;
    }

    heading(
        ui,
        &counted(names.len() as u64, "missing package", "missing packages"),
    );
    for name in names.iter().take(MOST_LISTED) {
        widgets::title_row(ui, widgets::name(name), |ui| {
            if ui.button("Locate…").clicked() {
                board.send(Command::Ask(Purpose::Package(name.clone())));
            }
        });
    }
}

fn list(ui: &mut Ui, faults: &[RobotFault], board: &mut Board) {
    heading(
        ui,
        &counted(
            faults.len() as u64,
            "fault of the robot",
            "faults of the robot",
        ),
    );

    for (index, fault) in faults.iter().enumerate().take(MOST_LISTED) {
        let is_selected = board.is_selected(Selection::Fault(index));
        let clickable = UiBuilder::new()
            .id_salt(("fault", index))
            .sense(Sense::click());
        if ui
            .scope_builder(clickable, |ui| card(ui, fault, is_selected))
            .response
            .clicked()
        {
            board.send(Command::ShowFault(index));
        }
    }

    if faults.len() > MOST_LISTED {
        let rest = thousands((faults.len() - MOST_LISTED) as u64);
        note(ui, format!("`meshlens check` lists {rest} more."));
    }
}

fn card(ui: &mut Ui, fault: &RobotFault, is_selected: bool) {
    let location = widgets::location(&fault.file.name, Some(fault.spot.line()));
    let fill = if is_selected {
        ui.visuals().selection.bg_fill
    } else if ui.response().hovered() {
        ui.visuals().widgets.inactive.bg_fill
    } else {
        ui.visuals().faint_bg_color
    };

    let frame = Frame::new()
        .fill(fill)
        .corner_radius(5)
        .inner_margin(Margin::symmetric(8, 5));
    frame.show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.spacing_mut().item_spacing.y = 1.0;
        ui.add(Label::new(warning_text(ui, location).small()).truncate());
        ui.add(Label::new(printable(&fault.message)).wrap());
    });
}
