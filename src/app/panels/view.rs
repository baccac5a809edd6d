//! The Options tab: how this model is shown, and the settings that are kept.

use std::ops::RangeInclusive;

use egui::{Button, ComboBox, Slider, Ui};

use super::Board;
use super::widgets::{self, heading, setting};
use crate::app::action::{self, Action};
use crate::app::command::{Command, Purpose};
use crate::app::settings::Settings;
use crate::app::shown::Shown;
use crate::environment::Origin;
use crate::math::Axis;
use crate::view::{Shading, ToneMap};

type Switch = fn(&mut Settings) -> &mut bool;

/// The settings that are on or off. The search box lists them too.
pub const SWITCHES: [(&str, Switch); 5] = [
    ("Points grow as the camera nears", |all| {
        &mut all.points_grow
    }),
    ("Refine the picture at rest", |all| &mut all.refine_at_rest),
    ("Reverse the wheel", |all| &mut all.reverse_wheel),
    ("Simplify heavy models while moving", |all| {
        &mut all.simplify_while_moving
    }),
    ("Reload when a file changes", |all| {
        &mut all.reload_on_change
    }),
];

pub fn show(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    heading(ui, "This model");
    setting(ui, "Shading", |ui| shading_choice(ui, board));
    if board.state.view.shading == Shading::UvChecker && shown.loaded.texcoord_sets > 1 {
        setting(ui, "UV set", |ui| {
            super::uv_view::set_choice(ui, shown, board)
        });
    }
    setting(ui, "Up axis", |ui| up_axis_choice(ui, shown, board));
    setting(ui, "Crease angle", |ui| crease_slider(ui, board));

    ui.add_space(4.0);
    ui.horizontal_wrapped(|ui| {
        for entry in action::OVERLAYS.entries {
            board.button(ui, entry.action);
        }
    });

    heading(ui, "Light");
    light_controls(ui, board);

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
        for entry in action::SHADINGS
            .entries
            .iter()
            .chain(action::INPUTS.entries)
        {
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

fn light_controls(ui: &mut Ui, board: &mut Board) {
    const EXPOSURES: RangeInclusive<f32> = -4.0..=4.0;

    let mut lighting = board.state.view.lighting.clone();

    setting(ui, "Environment", |ui| {
        if ui
            .button("Choose…")
            .on_hover_text("An .hdr or .exr panorama. You can also drop one.")
            .clicked()
        {
            board.send(Command::Ask(Purpose::Environment));
        }
        if ui
            .add(Button::new("Studio").selected(lighting.environment.is_none()))
            .clicked()
        {
            lighting.environment = None;
        }
    });

    if let Origin::File(path) = &lighting.environment().origin {
        ui.checkbox(
            &mut lighting.shows_backdrop,
            format!("Show {} behind the model", widgets::file_name(path)),
        );
    }
    setting(ui, "Turn", |ui| {
        ui.add(
            Slider::new(&mut lighting.turn_degrees, -180.0..=180.0)
                .suffix("°")
                .fixed_decimals(0),
        )
    });
    setting(ui, "Exposure", |ui| {
        ui.add(
            Slider::new(&mut lighting.exposure_stops, EXPOSURES)
                .step_by(0.1)
                .fixed_decimals(1),
        )
    });

    let mut is_tone_mapped = lighting.tone_map == ToneMap::Neutral;
    ui.checkbox(&mut is_tone_mapped, "Soften highlights")
        .on_hover_text("Khronos's neutral tone mapping");
    lighting.tone_map = if is_tone_mapped {
        ToneMap::Neutral
    } else {
        ToneMap::None
    };

    if lighting != board.state.view.lighting {
        board.send(Command::SetLighting(lighting));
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

    for (label, switch) in SWITCHES {
        ui.checkbox(switch(settings), label);
    }
}
