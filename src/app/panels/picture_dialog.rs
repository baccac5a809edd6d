//! The dialog that chooses what a saved picture is like.

use egui::{Button, Checkbox, DragValue, Ui};

use super::Board;
use super::widgets::{from_right, setting};
use crate::app::action::Action;
use crate::app::command::{Command, Purpose};
use crate::app::shot::PictureOptions;

const SIZES: [(&str, Option<[u32; 2]>); 4] = [
    ("8K", Some([7680, 4320])),
    ("4K", Some([3840, 2160])),
    ("Full HD", Some([1920, 1080])),
    ("Window", None),
];

pub fn show(ui: &mut Ui, board: &mut Board) {
    let state = board.state;
    let mut options = state.picture_options;

    ui.set_width(340.0);
    ui.heading("Save picture");
    ui.add_space(6.0);

    size_controls(ui, &mut options.size, state.viewport);
    ui.add_space(6.0);

    ui.checkbox(&mut options.is_transparent, "Transparent background");
    ui.checkbox(&mut options.is_cropped, "Crop to the model");
    ui.add_enabled(
        state.view.grid.is_some() && !options.is_cropped,
        Checkbox::new(&mut options.has_grid, "With the grid"),
    );
    ui.add_enabled(
        state.tape_ends().len() == 2,
        Checkbox::new(&mut options.has_tape, "With the measuring tape"),
    );

    if options != state.picture_options {
        board.send(Command::SetPictureOptions(options));
    }

    ui.add_space(10.0);
    ui.horizontal(|ui| {
        from_right(ui, |ui| {
            if ui.add(Button::new("Save…").selected(true)).clicked() {
                board.send(Command::Ask(Purpose::Picture));
            }
            if ui.button("Cancel").clicked() {
                board.send(Command::Do(Action::Cancel));
            }
        })
    });
}

fn size_controls(ui: &mut Ui, size: &mut Option<[u32; 2]>, in_window: [u32; 2]) {
    setting(ui, "Size", |ui| {
        for (label, preset) in SIZES {
            if ui
                .add(Button::new(label).selected(*size == preset))
                .clicked()
            {
                *size = preset;
            }
        }
    });

    setting(ui, "Pixels", |ui| {
        let [mut width, mut height] = size.unwrap_or(in_window);
        let sides = 1..=PictureOptions::LONGEST_SIDE;

        let has_new_height = ui
            .add(DragValue::new(&mut height).range(sides.clone()))
            .changed();
        ui.weak("×");
        let has_new_width = ui.add(DragValue::new(&mut width).range(sides)).changed();

        if has_new_width || has_new_height {
            *size = Some([width, height]);
        }
    });
}
