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
    let state = board.state;
    heading(ui, "This model");
    setting(ui, "Shading", |ui| {
        ComboBox::from_id_salt("shading")
            .width(160.0)
            .height(400.0)
            .selected_text(Action::Shade(state.view.shading).label())
            .show_ui(ui, |ui| {
                action::SHADINGS
                    .entries
                    .iter()
                    .for_each(|entry| board.flat_button(ui, entry.action, entry.label));
            });
    });
    setting(ui, "Up axis", |ui| {
        for axis in Axis::ALL.into_iter().rev() {
            let tip = if axis == shown.scene().up_axis {
                "As in the file"
            } else {
                "In place of the file's  (U)"
            };
            if ui
                .add(Button::new(axis.name()).selected(axis == state.view.up))
                .on_hover_text(tip)
                .clicked()
            {
                board.send(Command::SetUp(axis));
            }
        }
    });
    setting(ui, "Crease angle", |ui| {
        let mut degrees = state.crease_degrees;
        if ui
            .add(Slider::new(&mut degrees, 0..=180).suffix("°"))
            .on_hover_text("Smoothed normals keep sharper edges hard")
            .changed()
        {
            board.send(Command::SetCreaseAngle(degrees));
        }
    });
    ui.add_space(4.0);
    ui.horizontal_wrapped(|ui| {
        action::OVERLAYS
            .entries
            .iter()
            .for_each(|entry| board.button(ui, entry.action))
    });

    heading(ui, "Settings");
    board.edit_settings(|settings| {
        setting(ui, "Theme", |ui| {
            for (is_dark, label) in [(false, "Light"), (true, "Dark")] {
                if ui
                    .add(Button::new(label).selected(settings.dark_theme == is_dark))
                    .clicked()
                {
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
            ui.add(
                Slider::new(&mut settings.point_size, Settings::POINT_SIZES)
                    .step_by(0.5)
                    .fixed_decimals(1),
            )
        });
        ui.checkbox(&mut settings.reverse_wheel, "Reverse the wheel");
        ui.checkbox(
            &mut settings.simplify_while_moving,
            "Simplify heavy models while moving",
        );
        ui.checkbox(&mut settings.reload_on_change, "Reload when a file changes");
    });
}
