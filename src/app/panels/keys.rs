//! The keyboard.

use egui::{Event, FocusDirection, Key, Ui};
use glam::DVec3;

use super::Board;
use crate::app::action::Action;
use crate::app::command::Command;

const WALKING: [(Key, DVec3); 10] = [
    (Key::W, DVec3::NEG_Z),
    (Key::S, DVec3::Z),
    (Key::A, DVec3::NEG_X),
    (Key::D, DVec3::X),
    (Key::Q, DVec3::NEG_Y),
    (Key::E, DVec3::Y),
    (Key::ArrowUp, DVec3::NEG_Z),
    (Key::ArrowDown, DVec3::Z),
    (Key::ArrowLeft, DVec3::NEG_X),
    (Key::ArrowRight, DVec3::X),
];

pub fn read(ui: &Ui, board: &mut Board) {
    let state = board.state;
    let is_typing = ui.ctx().text_edit_focused() || state.prompt.is_some();
    // Esc takes the focus from a text field before we see it, and closes a menu; that is all that it should do then.
    let was_busy = ui.data_mut(|data| {
        std::mem::replace(
            data.get_temp_mut_or_default(ui.scope_id().with("typing")),
            is_typing,
        )
    }) && state.prompt.is_none()
        || egui::Popup::is_any_open(ui.ctx());
    let is_walking =
        state.navigation.is_walking && !is_typing && !ui.input(|input| input.modifiers.command);
    let mut took_focus_key = false;
    let mut is_taken = |event: &Event| {
        let &Event::Key {
            key,
            modifiers,
            repeat,
            pressed: true,
            ..
        } = event
        else {
            return false;
        };
        if is_walking && WALKING.iter().any(|walking| walking.0 == key) {
            return true;
        }
        let is_meant = |action: &Action| match action {
            Action::Cancel => !was_busy,
            Action::Open | Action::Quit => true,
            _ => !is_typing,
        };
        let Some(action) = Action::of_key(key, modifiers).filter(is_meant) else {
            return false;
        };
        if !repeat || action.repeats() {
            board.send(Command::Do(action));
        }
        took_focus_key = true;
        true
    };
    ui.input_mut(|input| input.events.retain(|event| !is_taken(event)));
    if took_focus_key {
        ui.memory_mut(|memory| memory.move_focus(FocusDirection::None));
    }
    if is_walking {
        let step = ui.input(|input| {
            let held = WALKING
                .iter()
                .filter(|(key, _)| input.key_down(*key))
                .map(|(_, direction)| *direction);
            held.sum::<DVec3>()
                * f64::from(input.stable_dt.min(0.2))
                * if input.modifiers.shift { 4.0 } else { 1.0 }
        });
        if step != DVec3::ZERO {
            board.send(Command::Stride(step));
        }
    }
}
