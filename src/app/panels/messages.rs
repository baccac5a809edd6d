//! Words on the picture: progress, news, failures and hints.

use std::time::Duration;

use egui::{
    Align2, Color32, FontId, Label, ProgressBar, Rect, RichText, Stroke, StrokeKind, Ui, Vec2, vec2,
};

use super::{Board, card, widgets};
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::state::Notice;
use crate::diagnostic::{Error, printable};

/// A load that ends sooner shows no bar, which would only flicker.
const PATIENCE: Duration = Duration::from_millis(120);

pub fn show(ui: &Ui, picture: Rect, board: &mut Board) {
    let state = board.state;
    if picture.size().min_elem() < 100.0 {
        return;
    }
    let opening = state
        .opening
        .as_ref()
        .filter(|opening| state.now - opening.began > PATIENCE);
    let work = opening.map(|opening| (format!("Reading {}", opening.name), opening.fraction()));
    let work = work.or_else(|| {
        state
            .saving
            .first()
            .map(|task| ("Writing".to_owned(), task.fraction()))
    });
    let below_tools = vec2(
        0.0,
        if state.view.section.is_some() {
            50.0
        } else {
            0.0
        },
    );
    match (work, &state.notice) {
        (Some((text, fraction)), _) => widgets::floating(
            ui,
            "progress",
            picture,
            Align2::CENTER_TOP,
            below_tools,
            |ui| progress(ui, &text, fraction, board),
        ),
        (None, Some(Notice::Failure(error))) => widgets::floating(
            ui,
            "failure",
            picture,
            Align2::CENTER_TOP,
            below_tools,
            |ui| failure(ui, error, board),
        ),
        (None, Some(Notice::News(news, _))) => {
            widgets::floating(ui, "news", picture, Align2::CENTER_TOP, below_tools, |ui| {
                news.lines()
                    .for_each(|line| _ = ui.add(Label::new(printable(line)).wrap()));
            })
        }
        (None, None) => {}
    }
    let invitation = if board.takes_drops {
        "Drop a model here"
    } else {
        "Dropping needs X11 or XWayland"
    };
    let open_key = widgets::key_text(ui, Action::Open);
    match &state.shown {
        _ if state.is_hovered_by_files => drop_target(ui, picture),
        None if state.opening.is_none() => widgets::floating(
            ui,
            "empty",
            picture,
            Align2::CENTER_CENTER,
            Vec2::ZERO,
            |ui| {
                ui.set_width(ui.available_width().min(260.0));
                ui.vertical_centered(|ui| {
                    ui.add_space(10.0);
                    ui.heading(invitation);
                    widgets::note(ui, "OBJ, COLLADA, STL, PLY or glTF");
                    ui.add_space(6.0);
                    board.button(ui, Action::Open);
                    ui.add_space(10.0);
                });
            },
        ),
        Some(_)
            if !state.shows_interface
                || state.focus.subject.is_some()
                || state.focus.tape.is_some() => {}
        Some(_) if state.navigation.is_walking => hint(
            ui,
            picture,
            "W A S D walk  ·  Q E down and up  ·  Shift runs  ·  drag to look  ·  Esc ends",
        ),
        Some(shown) if shown.images_left() > 0 => hint(ui, picture, "Reading textures…"),
        Some(shown) if shown.loaded.source.files.is_empty() => hint(
            ui,
            picture,
            &format!("{invitation}  ·  {open_key} opens one  ·  H for help"),
        ),
        _ => {}
    }
}

fn progress(ui: &mut Ui, text: &str, fraction: f32, board: &mut Board) {
    ui.set_width(ui.available_width().min(320.0));
    ui.horizontal(|ui| {
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            board.flat_button(ui, Action::Cancel, "Cancel");
            ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                ui.add(Label::new(text).truncate())
            });
        });
    });
    ui.add(
        ProgressBar::new(fraction)
            .desired_height(5.0)
            .fill(ui.visuals().hyperlink_color),
    );
}

fn failure(ui: &mut Ui, error: &Error, board: &mut Board) {
    ui.set_width(ui.available_width().min(440.0));
    ui.horizontal(|ui| {
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            if widgets::sign_button(ui, "×", "Dismiss")
                .on_hover_text("Dismiss  (Esc)")
                .clicked()
            {
                board.send(Command::Dismiss);
            }
            let title = if error.file().is_empty() {
                "Error".to_owned()
            } else {
                card::location(error.file(), error.line())
            };
            let title = Label::new(
                RichText::new(title)
                    .size(15.0)
                    .color(ui.visuals().error_fg_color),
            )
            .truncate();
            ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                ui.add(title).on_hover_text(printable(error.file()))
            });
        });
    });
    ui.add(
        Label::new(printable(error.message()))
            .wrap()
            .selectable(true),
    );
}

fn hint(ui: &Ui, picture: Rect, text: &str) {
    let painter = ui.painter_at(picture);
    let text = painter.layout(
        text.to_owned(),
        FontId::proportional(14.0),
        ui.visuals().text_color(),
        picture.width() - 48.0,
    );
    let place = Align2::CENTER_BOTTOM.align_size_within_rect(text.size(), picture.shrink(20.0));
    painter.rect_filled(
        place.expand2(vec2(14.0, 7.0)),
        15.0,
        ui.visuals().panel_fill.gamma_multiply(0.9),
    );
    painter.galley(place.min, text, Color32::WHITE);
}

fn drop_target(ui: &Ui, picture: Rect) {
    let (painter, visuals) = (ui.painter_at(picture), ui.visuals());
    painter.rect(
        picture.shrink(10.0),
        12.0,
        visuals.panel_fill.gamma_multiply(0.75),
        Stroke::new(2.0, visuals.hyperlink_color),
        StrokeKind::Inside,
    );
    painter.text(
        picture.center(),
        Align2::CENTER_BOTTOM,
        "Drop to open",
        FontId::proportional(26.0),
        visuals.strong_text_color(),
    );
    let more = "Models, a folder, or images for missing textures";
    painter.text(
        picture.center() + vec2(0.0, 8.0),
        Align2::CENTER_TOP,
        more,
        FontId::proportional(14.0),
        visuals.text_color(),
    );
}
