//! The card that simplifies the model, with the result shown in its place.

use egui::{Align2, Button, Rect, RichText, Slider, Ui, Vec2};

use super::{Board, widgets};
use crate::app::action::Action;
use crate::app::command::{Command, Purpose};
use crate::app::shown::Shown;
use crate::diagnostic::thousands;

const WIDTH: f32 = 300.0;

pub fn show(ui: &Ui, picture: Rect, shown: &Shown, board: &mut Board) {
    let Some(share) = board.state.simplified_share else {
        return;
    };

    widgets::floating(
        ui,
        "simplify",
        picture,
        Align2::RIGHT_BOTTOM,
        Vec2::ZERO,
        |ui| {
            ui.set_width(WIDTH);
            widgets::title_row(
                ui,
                RichText::new("Simplify").size(widgets::TITLE_SIZE),
                |ui| {
                    if widgets::close_button(ui, "End simplifying", "Show the model as it is")
                        .clicked()
                    {
                        board.send(Command::Do(Action::Simplify));
                    }
                },
            );

            let mut percent = 100.0 * share;
            let slider = Slider::new(&mut percent, 0.1..=100.0)
                .logarithmic(true)
                .suffix("%")
                .max_decimals(1);
            ui.spacing_mut().slider_width = WIDTH - 130.0;
            if widgets::setting(ui, "Keep", |ui| ui.add(slider)).changed() {
                board.send(Command::SetSimplifiedShare(percent / 100.0));
            }

            results(ui, shown, share, board);
        },
    );
}

fn results(ui: &mut Ui, shown: &Shown, share: f64, board: &mut Board) {
    let (triangles, error) = match shown.simplified() {
        Some(copy) => (
            format!(
                "{} of {}",
                thousands(copy.triangles),
                thousands(shown.loaded.stats.drawn_triangles)
            ),
            board.state.ruler().show(copy.deviation, 1),
        ),
        None => ("…".to_owned(), "…".to_owned()),
    };
    widgets::fact(ui, "Triangles kept", triangles);
    widgets::fact(ui, "Largest error", error);

    let outcome = shown.simplified_outcome(share);
    ui.horizontal(|ui| {
        widgets::from_right(ui, |ui| {
            if ui
                .add_enabled(matches!(outcome, Some(Ok(_))), Button::new("Export…"))
                .clicked()
            {
                board.send(Command::Ask(Purpose::ExportSimplified));
            }
            match outcome {
                None => widgets::note(ui, "Working…"),
                Some(Err(cause)) => widgets::note(ui, cause.message()),
                Some(Ok(_)) => {}
            }
        })
    });
}
