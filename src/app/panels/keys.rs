//! Turns key presses into actions, and held keys into walking.

use egui::{Event, FocusDirection, InputState, Key, Popup, Ui};
use glam::DVec3;

use super::{Board, widgets};
use crate::app::action::Action;
use crate::app::command::Command;

const WALKING_KEYS: [(Key, DVec3); 10] = [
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
/// A slow frame counts as no longer than this, so that walking does not leap.
const MAX_STEP_SECONDS: f32 = 0.2;
/// How much faster walking is while Shift is held.
const RUNNING_FACTOR: f64 = 4.0;

pub fn read(ui: &Ui, board: &mut Board) {
    let state = board.state;
    let is_typing = ui.ctx().text_edit_focused() || state.prompt.is_some() || state.shows_search;
    let is_walking =
        state.navigation.is_walking && !is_typing && !ui.input(|input| input.modifiers.command);

    // An Esc that leaves a text field or closes a menu should do nothing else. The field has already
    // lost its focus when we see the key, so the last frame tells whether the user was typing.
    let was_typing = widgets::remember(ui, ui.scope_id().with("typing"), is_typing);
    let was_in_field = was_typing && state.prompt.is_none();
    let is_escape_taken = was_in_field || Popup::is_any_open(ui.ctx());
    let is_allowed = |action: Action, is_typing: bool| match action {
        Action::Cancel => !is_escape_taken && !state.shows_search,
        Action::Search => state.prompt.is_none(),
        Action::Open | Action::Quit => true,
        _ => !is_typing,
    };

    // The key presses that we handle are removed from the input, so that no widget sees them.
    let mut took_shortcut = false;
    let mut opens_search = false;
    let mut handle = |event: &Event| {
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
        if is_walking && is_walking_key(key) {
            return true;
        }

        // Keys that follow the search box's own in the same frame are meant for the box.
        let action = Action::of_key(key, modifiers);
        let is_typing = is_typing || opens_search;
        let Some(action) = action.filter(|&action| is_allowed(action, is_typing)) else {
            return false;
        };
        opens_search |= action == Action::Search;
        if !repeat || action.repeats() {
            board.send(Command::Do(action));
        }
        took_shortcut = true;
        true
    };
    ui.input_mut(|input| input.events.retain(|event| !handle(event)));

    // A shortcut such as Tab must not also move the keyboard focus.
    if took_shortcut {
        ui.memory_mut(|memory| memory.move_focus(FocusDirection::None));
    }

    if is_walking {
        let step = ui.input(walking_step);
        if step != DVec3::ZERO {
            board.send(Command::Stride(step));
        }
    }
}

fn is_walking_key(key: Key) -> bool {
    WALKING_KEYS.iter().any(|&(walking, _)| walking == key)
}

/// How far the held keys move the camera in this frame, in seconds of walking.
fn walking_step(input: &InputState) -> DVec3 {
    let direction: DVec3 = WALKING_KEYS
        .iter()
        .filter(|(key, _)| input.key_down(*key))
        .map(|(_, direction)| *direction)
        .sum();
    let seconds = f64::from(input.stable_dt.min(MAX_STEP_SECONDS));
    let pace = if input.modifiers.shift {
        RUNNING_FACTOR
    } else {
        1.0
    };

    direction * seconds * pace
}
