//! The Health tab: the findings of the check, and the warnings of the load.

use egui::{Frame, Label, RichText, Sense, Ui, UiBuilder};

use super::widgets::{self, ROW_HEIGHT, heading, note};
use super::{Board, theme};
use crate::app::command::{Command, Tab};
use crate::app::shown::Shown;
use crate::app::state::Selection;
use crate::diagnostic::{printable, thousands};
use crate::inspect::health::Kind;
use crate::inspect::words::counted;

pub fn show(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    ui.add_space(4.0);
    match shown.health() {
        None => note(
            ui,
            shown
                .health_failure()
                .map_or("Checking the model…", |cause| cause.message()),
        ),
        Some(report) => {
            let (verdict, color) = match report.is_watertight() {
                _ if shown.loaded.stats.triangles == 0 => {
                    ("There are no faces to check", ui.visuals().text_color())
                }
                true => ("Watertight", theme::good(ui)),
                false => ("Not watertight", ui.visuals().warn_fg_color),
            };
            ui.label(RichText::new(verdict).size(15.0).color(color));
            if Kind::ALL.iter().any(|&kind| report.finding(kind).count > 0) {
                note(ui, "Click a finding to see it on the model.");
            }
            ui.add_space(4.0);
            Kind::ALL
                .into_iter()
                .for_each(|kind| finding(ui, kind, report.finding(kind).count, board));
        }
    }
    warnings(ui, shown, usize::MAX, board);
    if shown.scene().warnings.is_empty() {
        heading(ui, "No warnings");
        note(ui, "Nothing was skipped, repaired or missing.");
    }
}

fn finding(ui: &mut Ui, kind: Kind, count: u64, board: &mut Board) {
    let plural = kind.names().1;
    let label = plural[..1].to_uppercase() + &plural[1..];
    if count == 0 {
        let (_, rect) = ui.allocate_space(egui::vec2(ui.available_width(), ROW_HEIGHT));
        return widgets::cells(
            ui,
            rect,
            90.0,
            [&label, "none"].map(|text| RichText::new(text).weak()),
        );
    }
    let response = widgets::row(
        ui,
        ROW_HEIGHT,
        &label,
        board.state.focus.subject == Some(Selection::Finding(kind)),
    );
    widgets::cells(
        ui,
        response.rect,
        90.0,
        [
            RichText::new(label),
            RichText::new(thousands(count)).color(ui.visuals().warn_fg_color),
        ],
    );
    if response.clicked() {
        board.send(Command::ShowFinding(kind));
    }
}

/// The first few warnings, or all.
pub fn warnings(ui: &mut Ui, shown: &Shown, most: usize, board: &mut Board) {
    let warnings = &shown.scene().warnings;
    if warnings.is_empty() {
        return;
    }
    heading(ui, &counted(warnings.len() as u64, "warning", "warnings"));
    for (number, warning) in warnings.iter().enumerate().take(most) {
        let is_selected = board.state.focus.subject == Some(Selection::Warning(number));
        let card = ui.scope_builder(
            UiBuilder::new().id_salt(number).sense(Sense::click()),
            |ui| {
                let fill = match is_selected {
                    true => ui.visuals().selection.bg_fill,
                    false if ui.response().hovered() => ui.visuals().widgets.inactive.bg_fill,
                    false => ui.visuals().faint_bg_color,
                };
                Frame::new()
                    .fill(fill)
                    .corner_radius(5)
                    .inner_margin(egui::Margin::symmetric(8, 5))
                    .show(ui, |ui| {
                        ui.set_width(ui.available_width());
                        ui.spacing_mut().item_spacing.y = 1.0;
                        ui.add(
                            Label::new(
                                RichText::new(super::card::location(
                                    warning.file(),
                                    warning.line(),
                                ))
                                .small()
                                .color(ui.visuals().warn_fg_color),
                            )
                            .truncate(),
                        );
                        let message = printable(&warning.message());
                        ui.add(
                            Label::new(if most < usize::MAX {
                                crate::diagnostic::shortened(&message, 90)
                            } else {
                                message
                            })
                            .wrap(),
                        );
                    });
            },
        );
        if card.response.clicked() {
            board.send(Command::ShowWarning(number));
        }
    }
    if warnings.len() > most && ui.link("Show all warnings").clicked() {
        board.send(Command::SetTab(Tab::Health));
    }
}
