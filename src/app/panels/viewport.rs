//! The pointer on the picture.

use egui::{CursorIcon, Event, MouseWheelUnit, PointerButton, Pos2, Rect, Sense, Ui};
use glam::DVec2;

use super::Board;
use crate::app::command::Command;

const RADIANS_PER_POINT: f64 = 0.007;
const ZOOM_PER_NOTCH: f64 = 1.18;
const POINTS_PER_NOTCH: f32 = 50.0;

fn shift_in(picture: Rect, by: egui::Vec2) -> DVec2 {
    DVec2::new(by.x.into(), (-by.y).into()) * 2.0 / f64::from(picture.height().max(1.0))
}

/// From a place as commands have it to one on the screen.
pub fn on_screen(picture: Rect, place: DVec2) -> Pos2 {
    let place = place.clamp_length_max(1e3).as_vec2();
    picture.center() + egui::vec2(place.x, -place.y) * picture.height() / 2.0
}

/// Takes all the room that is left, and returns it.
pub fn show(ui: &mut Ui, board: &mut Board) -> Rect {
    let (state, picture) = (board.state, ui.max_rect());
    let size = <[f32; 2]>::from(super::in_pixels(picture, ui).size()).map(|length| length as u32);
    if (size, ui.pixels_per_point()) != (state.viewport, state.view.pixel_scale) {
        board.send(Command::Viewport(size, ui.pixels_per_point()));
    }
    let response = ui.allocate_rect(picture, Sense::CLICK | Sense::DRAG);
    if state.shown.is_none() {
        return picture;
    }
    let place = |position: Pos2| shift_in(picture, position - picture.center());
    let (origin, is_shifted) =
        ui.input(|input| (input.pointer.press_origin(), input.modifiers.shift));

    // Counted from where the button went down, so that the model does not lag by the slack that a click has.
    let now = response
        .interact_pointer_pos()
        .filter(|_| response.dragged() || response.drag_stopped());
    let last = ui.data_mut(|data| {
        std::mem::replace(
            data.get_temp_mut_or_default::<Option<Pos2>>(response.id),
            now,
        )
    });
    if let (Some(now), Some(last)) = (
        now,
        if response.drag_started() {
            origin
        } else {
            last
        },
    ) {
        let is_primary = response.dragged_by(PointerButton::Primary)
            || response.drag_stopped_by(PointerButton::Primary);
        let (pans, by) = (
            !is_primary || is_shifted && !state.navigation.is_walking,
            now - last,
        );
        if pans && response.drag_started() {
            board.send(Command::Grab(place(last)));
        }
        if by != egui::Vec2::ZERO {
            let turn = DVec2::new((-by.x).into(), by.y.into()) * RADIANS_PER_POINT;
            board.send(if pans {
                Command::Pan(shift_in(picture, by))
            } else {
                Command::Orbit(turn)
            });
        }
    }
    match response.interact_pointer_pos().map(place) {
        Some(place) if response.double_clicked() && state.focus.tape.is_none() => {
            board.send(Command::CloseCard);
            board.send(Command::SetPivot(place));
        }
        Some(place) if response.clicked() => board.send(Command::Click(place)),
        _ => {}
    }
    if let Some(position) = response.hover_pos() {
        let factor = ui.input(|input| zoom_factor(input, state.settings.reverse_wheel));
        if factor != 1.0 {
            board.send(Command::Zoom(place(position), factor));
        }
        if state.focus.tape.is_some() {
            ui.ctx().set_cursor_icon(CursorIcon::Crosshair);
        }
    }
    picture
}

/// From the raw events: egui's smoothing would spread one notch over many frames of a heavy model.
fn zoom_factor(input: &egui::InputState, is_reversed: bool) -> f64 {
    let of_event = |event: &Event| match event {
        Event::MouseWheel { unit, delta, .. } => {
            let notches = if *unit == MouseWheelUnit::Point {
                delta.y / POINTS_PER_NOTCH
            } else {
                delta.y
            };
            ZOOM_PER_NOTCH.powf(f64::from(if is_reversed { notches } else { -notches }))
        }
        Event::Zoom(factor) => 1.0 / f64::from(*factor),
        _ => 1.0,
    };
    let pinch = input
        .multi_touch()
        .map_or(1.0, |touch| 1.0 / f64::from(touch.zoom_delta));
    Some(input.events.iter().map(of_event).product::<f64>() * pinch)
        .filter(|factor| factor.is_normal())
        .unwrap_or(1.0)
}
