//! The Health tab: the findings of the check, and the warnings of the load.

use egui::{Frame, Label, Margin, RichText, Sense, Ui, UiBuilder, vec2};

use super::widgets::{self, ROW_HEIGHT, TITLE_SIZE, heading, note, warning_text};
use super::{Board, theme};
use crate::app::command::{Command, Tab};
use crate::app::shown::Shown;
use crate::app::state::Selection;
use crate::diagnostic::{Warning, printable, shortened, thousands};
use crate::inspect::health::{Defect, Report};
use crate::inspect::words::counted;

const COUNT_WIDTH: f32 = 90.0;
/// In a list of only the first warnings, a message is cut to this length.
const BRIEF_MESSAGE_CHARS: usize = 90;

pub fn show(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    ui.add_space(4.0);
    if let Some(report) = shown.health() {
        verdict(ui, report, shown, board.state.min_wall().is_some());
        findings(ui, report, board);
        super::print::show(ui, shown, board);
    } else if let Some(cause) = shown.health_failure() {
        note(ui, cause.message());
    } else {
        note(ui, "Checking the model…");
    }

    super::robot_faults::show(ui, shown, board);
    warnings(ui, shown, None, board);
    for warning in &shown.image_warnings {
        warning_card(ui, warning, false, false);
    }

    if shown.scene().warnings.is_empty() && shown.image_warnings.is_empty() {
        heading(ui, "No warnings");
        note(ui, "Nothing was skipped, repaired or missing.");
    }
}

fn verdict(ui: &mut Ui, report: &Report, shown: &Shown, judges_walls: bool) {
    let text = if shown.loaded.stats.triangles == 0 {
        RichText::new("There are no faces to check").color(ui.visuals().text_color())
    } else if !report.is_watertight() {
        warning_text(ui, "Not watertight")
    } else if let Some(kind) = Defect::FOR_PRINT
        .into_iter()
        .find(|&kind| report.finding(kind).count > 0)
    {
        let fault = match kind {
            Defect::InsideOutShells => "inside out",
            Defect::IntersectingFaces => "it passes through itself",
            _ => "too thin to print",
        };
        warning_text(ui, format!("Watertight, but {fault}"))
    } else if shown.print.report().is_none() {
        // Green must wait for the checks that are still running.
        RichText::new("Watertight").color(ui.visuals().text_color())
    } else if !judges_walls {
        ui.label(
            RichText::new("Watertight")
                .size(TITLE_SIZE)
                .color(ui.visuals().text_color()),
        );
        return note(
            ui,
            "To have its walls judged, set its unit or a least wall below.",
        );
    } else {
        RichText::new("Watertight").color(theme::success_color(ui))
    };
    ui.label(text.size(TITLE_SIZE));
}

fn findings(ui: &mut Ui, report: &Report, board: &mut Board) {
    let mut kinds = Defect::ALL.into_iter().chain(Defect::FOR_PRINT);
    if kinds.any(|kind| report.finding(kind).count > 0) {
        note(ui, "Click a finding to see it on the model.");
    }

    ui.add_space(4.0);
    for kind in Defect::ALL {
        finding(ui, kind, report.finding(kind).count, board);
    }
}

pub fn finding(ui: &mut Ui, kind: Defect, count: u64, board: &mut Board) {
    let (_, plural) = kind.names();
    let label = plural[..1].to_uppercase() + &plural[1..];

    // With nothing to show on the model, the row is not clickable.
    if count == 0 {
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
        let texts = [RichText::new(label).weak(), RichText::new("none").weak()];
        widgets::cells(ui, rect, COUNT_WIDTH, texts);
        return;
    }

    let is_selected = board.is_selected(Selection::Finding(kind));
    let response = widgets::row(ui, ROW_HEIGHT, &label, is_selected);
    let texts = [RichText::new(label), warning_text(ui, thousands(count))];
    widgets::cells(ui, response.rect, COUNT_WIDTH, texts);
    if response.clicked() {
        board.send(Command::ShowFinding(kind));
    }
}

/// Lists all warnings in full or, with a limit, the first few in brief.
pub fn warnings(ui: &mut Ui, shown: &Shown, limit: Option<usize>, board: &mut Board) {
    let warnings = &shown.scene().warnings;
    if warnings.is_empty() {
        return;
    }
    let is_brief = limit.is_some();
    let limit = limit.unwrap_or(warnings.len());

    heading(ui, &counted(warnings.len() as u64, "warning", "warnings"));
    for (index, warning) in warnings.iter().enumerate().take(limit) {
        let is_selected = board.is_selected(Selection::Warning(index));
        let clickable = UiBuilder::new().id_salt(index).sense(Sense::click());
        let card = ui.scope_builder(clickable, |ui| {
            warning_card(ui, warning, is_selected, is_brief)
        });
        if card.response.clicked() {
            board.send(Command::ShowWarning(index));
        }
    }

    if warnings.len() > limit && ui.link("Show all warnings").clicked() {
        board.send(Command::SetTab(Tab::Health));
    }
}

fn warning_card(ui: &mut Ui, warning: &Warning, is_selected: bool, is_brief: bool) {
    let location = widgets::location(warning.file(), warning.line());
    let mut message = printable(&warning.message());
    if is_brief {
        message = shortened(&message, BRIEF_MESSAGE_CHARS);
    }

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
        ui.add(Label::new(message).wrap());
    });
}
