//! The Options tab: how this model is shown, and the settings that are kept.

use egui::{Button, ComboBox, Slider, Ui};

use super::Board;
use super::widgets::{heading, setting};
use crate::app::action::{self, Action};
use crate::app::command::Command;
use crate::app::settings::Settings;
use crate::app::shown::Shown;
use crate::math::Axis;

pub fn show(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    heading(ui, "This model");
    setting(ui, "Shading", |ui| shading_choice(ui, board));
    setting(ui, "Up axis", |ui| up_axis_choice(ui, shown, board));
    setting(ui, "Crease angle", |ui| crease_slider(ui, board));

    ui.add_space(4.0);
    ui.horizontal_wrapped(|ui| {
        for entry in action::OVERLAYS.entries {
            board.button(ui, entry.action);
        }
    });

    heading(ui, "Settings");
    board.edit_settings(|settings| settings_controls(ui, settings));
}

fn shading_choice(ui: &mut Ui, board: &mut Board) {
    let current = Action::Shade(board.state.view.shading);
    let choice = ComboBox::from_id_salt("shading")
        .width(160.0)
        .height(400.0)
        .selected_text(current.label());

    choice.show_ui(ui, |ui| {
        for entry in action::SHADINGS.entries {
            board.flat_button(ui, entry.action, entry.label);
        }
    });
}

fn up_axis_choice(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    // The row is laid out from the right, so Z comes first.
    for axis in Axis::ALL.into_iter().rev() {
        let tooltip = if axis == shown.scene().up_axis {
            "As in the file"
        } else {
            "In place of the file's  (U)"
        };

        let button = Button::new(axis.name()).selected(axis == board.state.view.up);
        if ui.add(button).on_hover_text(tooltip).clicked() {
            board.send(Command::SetUp(axis));
        }
    }
}

fn crease_slider(ui: &mut Ui, board: &mut Board) {
    let mut degrees = board.state.crease_degrees;
    let slider = Slider::new(&mut degrees, 0..=180).suffix("°");
    let tooltip = "Smoothed normals keep sharper edges hard";
    if ui.add(slider).on_hover_text(tooltip).changed() {
        board.send(Command::SetCreaseAngle(degrees));
    }
}

fn settings_controls(ui: &mut Ui, settings: &mut Settings) {
    setting(ui, "Theme", |ui| {
        for (is_dark, label) in [(false, "Light"), (true, "Dark")] {
            let button = Button::new(label).selected(settings.dark_theme == is_dark);
            if ui.add(button).clicked() {
                settings.dark_theme = is_dark;
            }
        }
    });

    setting(ui, "Background", |ui| {
        let mut color = settings.background();
        if ui.color_edit_button_srgb(&mut color).changed() {
            settings.background = Some(color);
        }
        if settings.background.is_some() && ui.button("Follow the theme").clicked() {
            settings.background = None;
        }
    });

    setting(ui, "Point size", |ui| {
        let slider = Slider::new(&mut settings.point_size, Settings::POINT_SIZES);
        ui.add(slider.step_by(0.5).fixed_decimals(1));
    });

    ui.checkbox(&mut settings.reverse_wheel, "Reverse the wheel");
    ui.checkbox(
        &mut settings.simplify_while_moving,
        "Simplify heavy models while moving",
    );
    ui.checkbox(&mut settings.reload_on_change, "Reload when a file changes");
}
