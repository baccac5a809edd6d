//! Words on the picture: progress, news, failures and hints.

use std::time::Duration;

use egui::{
    Align2, Button, Color32, FontId, Label, ProgressBar, Rect, RichText, Stroke, StrokeKind, Ui,
    Vec2, vec2,
};

use super::Board;
use super::widgets::{self, TITLE_SIZE};
use crate::app::action::Action;
use crate::app::advice;
use crate::app::command::{Command, Purpose};
use crate::app::shown::Shown;
use crate::app::state::Notice;
use crate::diagnostic::{Error, printable};

/// A load that ends sooner shows no bar, which would only flicker.
const PROGRESS_DELAY: Duration = Duration::from_millis(120);
/// A smaller picture has no room for messages.
const MIN_PICTURE_SIDE: f32 = 100.0;

pub fn show(ui: &Ui, picture: Rect, board: &mut Board) {
    let state = board.state;
    if picture.size().min_elem() < MIN_PICTURE_SIDE {
        return;
    }

    banner(ui, picture, board);

    if state.is_hovered_by_files {
        drop_target(ui, picture);
    } else if let Some(shown) = &state.shown {
        if let Some(text) = hint_text(ui, shown, board) {
            hint(ui, picture, &text);
        }
    } else if state.opening.is_none() && state.gallery.is_none() && !state.is_listing_folder() {
        let center = Align2::CENTER_CENTER;
        widgets::floating(ui, "empty", picture, center, Vec2::ZERO, |ui| {
            welcome(ui, board)
        });
    }
}

/// The card at the top of the picture: work in progress, or else the latest notice.
fn banner(ui: &Ui, picture: Rect, board: &mut Board) {
    let state = board.state;
    let offset = match state.view.section {
        Some(_) => vec2(0.0, super::section::CARD_EXTENT.y),
        None => Vec2::ZERO,
    };
    let card = |id: &str, contents: &mut dyn FnMut(&mut Ui)| {
        widgets::floating(ui, id, picture, Align2::CENTER_TOP, offset, contents);
    };

    if let Some(opening) = &state.opening
        && state.now - opening.began > PROGRESS_DELAY
    {
        let title = format!("Reading {}", opening.name);
        let fraction = opening.fraction();
        card("progress", &mut |ui| progress(ui, &title, fraction, board));
    } else if let Some((_, fraction)) = state.shot {
        card("progress", &mut |ui| {
            progress(ui, "Drawing the picture", fraction, board)
        });
    } else if let Some(task) = state.saving.first() {
        let fraction = task.fraction();
        card("progress", &mut |ui| {
            progress(ui, "Writing", fraction, board)
        });
    } else if let Some(notice) = &state.notice {
        match notice {
            Notice::Failure(error) => card("failure", &mut |ui| failure(ui, error, board)),
            Notice::News(text, _) => card("news", &mut |ui| news(ui, text)),
        }
    }
}

fn progress(ui: &mut Ui, title: &str, fraction: f32, board: &mut Board) {
    ui.set_width(ui.available_width().min(320.0));
    widgets::title_row(ui, title, |ui| {
        board.flat_button(ui, Action::Cancel, "Cancel")
    });

    let bar = ProgressBar::new(fraction)
        .desired_height(5.0)
        .fill(ui.visuals().hyperlink_color);
    ui.add(bar);
}

fn failure(ui: &mut Ui, error: &Error, board: &mut Board) {
    ui.set_width(ui.available_width().min(440.0));

    let title = if error.file().is_empty() {
        "That did not work".to_owned()
    } else {
        widgets::location(error.file(), error.line())
    };
    let color = ui.visuals().error_fg_color;
    let title = RichText::new(title).size(TITLE_SIZE).color(color);
    let response = widgets::title_row(ui, title, |ui| {
        if widgets::close_button(ui, "Dismiss", "Dismiss  (Esc)").clicked() {
            board.send(Command::Dismiss);
        }
    });
    response.on_hover_text(printable(error.file()));

    ui.add(Label::new(advice::cause(error)).wrap().selectable(true));
    widgets::note(ui, advice::next_step(error.kind()));

    if let Some(package) = error.missing_package() {
        let label = format!("Locate {}…", widgets::name(package));
        if ui
            .add(Button::new(label).selected(true).truncate())
            .clicked()
        {
            board.send(Command::Ask(Purpose::Package(package.to_owned())));
        }
    }
}

fn news(ui: &mut Ui, text: &str) {
    for line in text.lines() {
        ui.add(Label::new(printable(line)).wrap());
    }
}

fn invitation(board: &Board) -> &'static str {
    if board.takes_drops {
        "Drop a model here"
    } else {
        "Dropping needs X11 or XWayland"
    }
}

/// What the window says while it has no model.
fn welcome(ui: &mut Ui, board: &mut Board) {
    ui.set_width(ui.available_width().min(260.0));
    ui.vertical_centered(|ui| {
        ui.add_space(10.0);
        ui.heading(invitation(board));
        widgets::note(ui, "OBJ, COLLADA, STL, PLY, glTF, FBX, 3MF, URDF or SDF");
        ui.add_space(6.0);
        board.button(ui, Action::Open);
        ui.add_space(10.0);
    });
}

/// The line for the bottom of the picture, if there is something to say.
fn hint_text(ui: &Ui, shown: &Shown, board: &Board) -> Option<String> {
    const WALKING: &str =
        "W A S D walk  ·  Q E down and up  ·  Shift runs  ·  drag to look  ·  Esc ends";

    let state = board.state;
    let has_card = super::card::is_wanted(state);
    if !state.shows_interface || has_card {
        return None;
    }

    if state.navigation.is_walking {
        Some(WALKING.to_owned())
    } else if shown.images_left() > 0 {
        Some("Reading textures…".to_owned())
    } else if let Some(original) = shown
        .loaded
        .original
        .as_ref()
        .filter(|_| !state.shows_panel())
    {
        Some(format!("A simplified copy of {}", original.size_text()))
    } else if shown.loaded.source.files.is_empty() {
        let invitation = invitation(board);
        let open_key = widgets::key_text(ui, Action::Open);
        Some(format!(
            "{invitation}  ·  {open_key} opens one  ·  H for help"
        ))
    } else {
        None
    }
}

fn hint(ui: &Ui, picture: Rect, text: &str) {
    let painter = ui.painter_at(picture);
    let visuals = ui.visuals();

    let font = FontId::proportional(14.0);
    let max_width = picture.width() - 48.0;
    let galley = painter.layout(text.to_owned(), font, visuals.text_color(), max_width);
    let place = Align2::CENTER_BOTTOM.align_size_within_rect(galley.size(), picture.shrink(20.0));

    let backdrop = visuals.panel_fill.gamma_multiply(0.9);
    painter.rect_filled(place.expand2(vec2(14.0, 7.0)), 15.0, backdrop);
    painter.galley(place.min, galley, Color32::WHITE);
}

fn drop_target(ui: &Ui, picture: Rect) {
    let painter = ui.painter_at(picture);
    let visuals = ui.visuals();

    let veil = visuals.panel_fill.gamma_multiply(0.75);
    let border = Stroke::new(2.0, visuals.hyperlink_color);
    painter.rect(picture.shrink(10.0), 12.0, veil, border, StrokeKind::Inside);

    painter.text(
        picture.center(),
        Align2::CENTER_BOTTOM,
        "Drop to open",
        FontId::proportional(26.0),
        visuals.strong_text_color(),
    );
    painter.text(
        picture.center() + vec2(0.0, 8.0),
        Align2::CENTER_TOP,
        "Models, a folder, or images for missing textures",
        FontId::proportional(14.0),
        visuals.text_color(),
    );
}
