//! Says in the side panel that the picture shows something in place of the model.

use egui::{Frame, Label, Margin, Ui};

use super::widgets;
use crate::app::stand_in::Original;
use crate::diagnostic::printable;

const MARGIN: Margin = Margin::symmetric(12, 10);

/// Stands above every tab, since all their figures are the copy's.
pub fn notice(ui: &mut Ui, original: &Original) {
    let fill = ui.visuals().warn_fg_color.gamma_multiply(0.12);
    Frame::new().fill(fill).inner_margin(MARGIN).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.label(widgets::warning_text(ui, "This is a simplified copy"));

        let size = original.size_text();
        let cause = printable(original.cause.message());
        let text = format!("The file has {size}: {cause}. All figures are those of the copy.");
        ui.add(Label::new(text).wrap());
    });
}

/// Holds the panel's place during a glimpse, so that the picture does not move when the model comes.
pub fn while_glimpsing(ui: &mut Ui) {
    Frame::new().inner_margin(MARGIN).show(ui, |ui| {
        ui.set_width(ui.available_width());
        widgets::note(
            ui,
            "These points are a first sample. The model and its figures follow.",
        );
    });
}
