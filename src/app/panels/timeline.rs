//! The bar under an animated model.

use egui::{ComboBox, RichText, Slider, Ui, vec2};

use super::{Board, widgets};
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::shown::Shown;
use crate::app::state::Playback;
use crate::scene::Animation;

const SPEEDS: [f64; 6] = [0.1, 0.25, 0.5, 1.0, 2.0, 4.0];
/// With less room left in the bar, the choice of clips is left out.
const ROOM_FOR_CLIPS: f32 = 300.0;
/// With less room left in the bar, the clock is left out.
const ROOM_FOR_CLOCK: f32 = 180.0;

pub fn show(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let playback = &board.state.playback;
    let animation = &shown.scene().animation;

    ui.horizontal(|ui| {
        let play_sign = if playback.is_playing { "⏸" } else { "▶" };
        board.flat_button(ui, Action::StepBack, "⏪");
        board.flat_button(ui, Action::Play, play_sign);
        board.flat_button(ui, Action::StepForward, "⏩");
        board.flat_button(ui, Action::RestPose, "⏹");

        // The slider comes last, so that it takes the room that the others leave.
        widgets::from_right(ui, |ui| {
            if !animation.clips.is_empty() && ui.available_width() > ROOM_FOR_CLIPS {
                ui.allocate_ui(vec2(130.0, 22.0), |ui| clip_choice(ui, animation, board));
            }
            speed_choice(ui, board);
            if ui.selectable_label(playback.loops, "Loop").clicked() {
                board.send(Command::SetLooping(!playback.loops));
            }
            if ui.available_width() > ROOM_FOR_CLOCK {
                ui.label(RichText::new(clock(playback, shown)).monospace());
            }
            slider(ui, board);
        });
    });
}

fn clip_choice(ui: &mut Ui, animation: &Animation, board: &mut Board) {
    let current = board.state.playback.clip;
    let name = |clip: Option<usize>| match clip {
        Some(index) => widgets::name(&animation.clips[index].name),
        None => "Whole timeline".to_owned(),
    };

    let choice = ComboBox::from_id_salt("clip")
        .width(124.0)
        .truncate()
        .selected_text(name(current));
    choice.show_ui(ui, |ui| {
        let mut entry = |clip: Option<usize>| {
            if ui.selectable_label(clip == current, name(clip)).clicked() {
                board.send(Command::SetClip(clip));
            }
        };

        if animation.default_clip().is_none() {
            entry(None);
        }
        for index in 0..animation.clips.len() {
            entry(Some(index));
        }
    });
}

fn speed_choice(ui: &mut Ui, board: &mut Board) {
    let current = board.state.playback.speed;
    let choice = ComboBox::from_id_salt("speed")
        .width(56.0)
        .selected_text(format!("{current}×"));

    choice.show_ui(ui, |ui| {
        for speed in SPEEDS {
            let label = format!("{speed}×");
            if ui.selectable_label(speed == current, label).clicked() {
                board.send(Command::SetSpeed(speed));
            }
        }
    });
}

fn clock(playback: &Playback, shown: &Shown) -> String {
    if shown.pose.moment.is_none() {
        return "as written".to_owned();
    }

    // The time is padded to the width of the end, so that the slider keeps its length.
    let end = format!("{:.2}", playback.span.end);
    let width = end.len();
    format!("{:width$.2} / {end} s", playback.seconds)
}

fn slider(ui: &mut Ui, board: &mut Board) {
    let playback = &board.state.playback;
    ui.spacing_mut().slider_width = (ui.available_width() - 8.0).max(20.0);

    let mut seconds = playback.seconds;
    let slider = Slider::new(&mut seconds, playback.span.start..=playback.span.end)
        .show_value(false)
        .smart_aim(false);
    if ui.add(slider).changed() {
        board.send(Command::Seek(seconds));
    }
}
