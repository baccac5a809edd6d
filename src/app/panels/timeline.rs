//! The bar under an animated model.

use egui::{Align, ComboBox, Layout, RichText, Slider, Ui};

use super::{Board, widgets};
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::shown::Shown;

const SPEEDS: [f64; 6] = [0.1, 0.25, 0.5, 1.0, 2.0, 4.0];

pub fn show(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let (playback, animation) = (&board.state.playback, &shown.scene().animation);
    ui.horizontal(|ui| {
        board.flat_button(ui, Action::StepBack, "‹");
        board.flat_button(
            ui,
            Action::Play,
            if playback.is_playing { "⏸" } else { "▶" },
        );
        board.flat_button(ui, Action::StepForward, "›");
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if !animation.clips.is_empty() && ui.available_width() > 300.0 {
                let name = |clip: Option<usize>| {
                    clip.map_or_else(
                        || "Whole timeline".to_owned(),
                        |clip| widgets::name(&animation.clips[clip].name),
                    )
                };
                ui.allocate_ui(egui::vec2(130.0, 22.0), |ui| {
                    ComboBox::from_id_salt("clip")
                        .width(124.0)
                        .truncate()
                        .selected_text(name(playback.clip))
                        .show_ui(ui, |ui| {
                            let whole = animation.default_clip().is_none().then_some(None);
                            for clip in whole
                                .into_iter()
                                .chain((0..animation.clips.len()).map(Some))
                            {
                                if ui
                                    .selectable_label(clip == playback.clip, name(clip))
                                    .clicked()
                                {
                                    board.send(Command::SetClip(clip));
                                }
                            }
                        })
                });
            }
            ComboBox::from_id_salt("speed")
                .width(56.0)
                .selected_text(format!("{}×", playback.speed))
                .show_ui(ui, |ui| {
                    for speed in SPEEDS {
                        if ui
                            .selectable_label(speed == playback.speed, format!("{speed}×"))
                            .clicked()
                        {
                            board.send(Command::SetSpeed(speed));
                        }
                    }
                });
            if ui.selectable_label(playback.loops, "Loop").clicked() {
                board.send(Command::SetLooping(!playback.loops));
            }
            let end = format!("{:.2}", playback.span.end);
            let clock = format!("{:1$.2} / {end} s", playback.seconds, end.len());
            if ui.available_width() > 180.0 {
                ui.label(
                    RichText::new(if shown.pose.moment.is_some() {
                        &clock
                    } else {
                        "as written"
                    })
                    .monospace(),
                );
            }
            ui.spacing_mut().slider_width = (ui.available_width() - 8.0).max(20.0);
            let mut seconds = playback.seconds;
            if ui
                .add(
                    Slider::new(&mut seconds, playback.span.start..=playback.span.end)
                        .show_value(false)
                        .smart_aim(false),
                )
                .changed()
            {
                board.send(Command::Seek(seconds));
            }
        });
    });
}
