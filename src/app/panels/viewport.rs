//! Turns drags, clicks and the wheel on the picture into commands.
//!
//! A *position* is on the screen, in points with y down. A *place* is what commands take: it counts
//! from the middle of the picture, in halves of its height, with y up.

use egui::{
    CursorIcon, Event, InputState, MouseWheelUnit, PointerButton, Popup, Pos2, Rect, Response,
    Sense, Ui, Vec2, vec2,
};
use glam::DVec2;

use super::{Board, context_menu, widgets};
use crate::app::command::{Command, Tab};
use crate::app::state::State;

const RADIANS_PER_POINT: f64 = 0.007;
const ZOOM_PER_NOTCH: f64 = 1.18;
const POINTS_PER_NOTCH: f32 = 50.0;
/// A place further out is pulled in to this distance, which keeps positions small enough to paint.
const FURTHEST_PLACE: f64 = 1e3;

/// Converts a movement on the screen to the units of places.
fn shift_in(picture: Rect, delta: Vec2) -> DVec2 {
    let height = f64::from(picture.height().max(1.0));
    DVec2::new(f64::from(delta.x), f64::from(-delta.y)) * 2.0 / height
}

/// Converts a position to a place.
fn place_in(picture: Rect, position: Pos2) -> DVec2 {
    shift_in(picture, position - picture.center())
}

/// Converts a place to a position.
pub fn on_screen(picture: Rect, place: DVec2) -> Pos2 {
    let place = place.clamp_length_max(FURTHEST_PLACE).as_vec2();
    picture.center() + vec2(place.x, -place.y) * picture.height() / 2.0
}

/// Takes all the room that is left, and returns it.
pub fn show(ui: &mut Ui, board: &mut Board) -> Rect {
    let state = board.state;
    let picture = ui.max_rect();

    let pixels = super::in_pixels(picture, ui).size();
    let size = [pixels.x as u32, pixels.y as u32];
    let scale = ui.pixels_per_point();
    if size != state.viewport || scale != state.view.pixel_scale {
        board.send(Command::Viewport(size, scale));
    }

    let response = ui.allocate_rect(picture, Sense::CLICK | Sense::DRAG);
    if state.shown.is_some() || state.glimpse().is_some() {
        read_drag(ui, picture, &response, board);
        read_click(ui, picture, &response, board);
        read_right_click(ui, picture, &response, board);
        read_hover(ui, picture, &response, board);
    }
    picture
}

fn read_drag(ui: &Ui, picture: Rect, response: &Response, board: &mut Board) {
    let is_dragging = response.dragged() || response.drag_stopped();
    let position = response.interact_pointer_pos().filter(|_| is_dragging);
    let last_position = widgets::remember(ui, response.id, position);

    // egui reports a drag only once the pointer has moved a little. The first step counts from
    // where the button went down, so that the model does not lag by that distance.
    let start = if response.drag_started() {
        ui.input(|input| input.pointer.press_origin())
    } else {
        last_position
    };
    let (Some(from), Some(to)) = (start, position) else {
        return;
    };

    let is_primary = response.dragged_by(PointerButton::Primary)
        || response.drag_stopped_by(PointerButton::Primary);
    if pull_link(
        ui,
        response,
        is_primary,
        [from, to].map(|end| place_in(picture, end)),
        board,
    ) {
        return;
    }

    let is_shift_held = ui.input(|input| input.modifiers.shift);
    let is_panning = !is_primary || (is_shift_held && !board.state.navigation.is_walking);
    if is_panning && response.drag_started() {
        board.send(Command::Grab(place_in(picture, from)));
    }

    let delta = to - from;
    if delta == Vec2::ZERO {
        return;
    }
    if is_panning {
        board.send(Command::Pan(shift_in(picture, delta)));
    } else {
        let turn = DVec2::new(f64::from(-delta.x), f64::from(delta.y)) * RADIANS_PER_POINT;
        board.send(Command::Orbit(turn));
    }
}

/// Whether a drag that starts on a link moves it. It does so in the Joints tab, and Ctrl swaps that with orbiting.
fn moves_links(ui: &Ui, state: &State) -> bool {
    let held = ui.input(|input| input.modifiers);
    let is_in_tab = state.tab == Tab::Joints && state.shows_panel();
    let has_other_use = held.shift || state.navigation.is_walking || state.focus.tape.is_some();

    is_in_tab != held.command && !has_other_use
}

/// Lets a drag move a robot's link. Returns whether it does, and so is not for the camera.
fn pull_link(
    ui: &Ui,
    response: &Response,
    is_primary: bool,
    [from, to]: [DVec2; 2],
    board: &mut Board,
) -> bool {
    let state = board.state;
    if response.drag_started() {
        if !(is_primary && moves_links(ui, state) && state.has_movable_link_at(from)) {
            board.send(Command::ReleaseLink);
            return false;
        }
        board.send(Command::HoldLink(from));
    } else if state.held_joint().is_none() {
        return false;
    }

    ui.ctx().set_cursor_icon(CursorIcon::Grabbing);
    if to != from {
        board.send(Command::PullLink(to));
    }
    if response.drag_stopped() {
        board.send(Command::ReleaseLink);
    }
    true
}

fn read_click(ui: &Ui, picture: Rect, response: &Response, board: &mut Board) {
    let Some(position) = response.interact_pointer_pos() else {
        return;
    };
    let place = place_in(picture, position);

    // A click that closes a menu does nothing else.
    if Popup::is_any_open(ui.ctx()) {
        return;
    }

    let state = board.state;
    let is_measuring = state.focus.tape.is_some();
    let adds = ui.input(|input| input.modifiers.command || input.modifiers.shift);
    if response.clicked() && adds && !is_measuring && !state.cutting.is_aligning {
        board.send(Command::ToggleSelectedAt(place));
    } else if response.double_clicked() && !is_measuring {
        // The first of the two clicks has opened a card.
        board.send(Command::CloseCard);
        board.send(Command::SetPivot(place));
    } else if response.clicked() {
        board.send(Command::Click(place));
    }
}

fn read_right_click(ui: &Ui, picture: Rect, response: &Response, board: &mut Board) {
    let position = response.interact_pointer_pos();
    let clicked = position.filter(|_| response.secondary_clicked());
    let place = clicked.map(|position| place_in(picture, position));

    if let Some(place) = place {
        board.send(Command::AimAt(place));
    }
    context_menu::on_picture(ui, place, board);
}

fn read_hover(ui: &Ui, picture: Rect, response: &Response, board: &mut Board) {
    let state = board.state;
    let Some(position) = response.hover_pos() else {
        return;
    };

    let factor = ui.input(|input| zoom_factor(input, state.settings.reverse_wheel));
    if factor != 1.0 {
        board.send(Command::Zoom(place_in(picture, position), factor));
    }

    if state.focus.tape.is_some() || state.cutting.is_aligning {
        ui.ctx().set_cursor_icon(CursorIcon::Crosshair);
    } else if !response.dragged()
        && moves_links(ui, state)
        && state.has_movable_link_at(place_in(picture, position))
    {
        ui.ctx().set_cursor_icon(CursorIcon::Grab);
    }
}

/// The factor by which this frame's wheel and pinch change the camera's distance.
///
/// It reads the raw events, since egui's smoothing would spread one notch over many frames of a heavy model.
fn zoom_factor(input: &InputState, is_reversed: bool) -> f64 {
    let mut factor = 1.0;
    for event in &input.events {
        factor *= match event {
            Event::MouseWheel { unit, delta, .. } => wheel_factor(*unit, delta.y, is_reversed),
            Event::Zoom(zoom) => 1.0 / f64::from(*zoom),
            _ => 1.0,
        };
    }
    if let Some(touch) = input.multi_touch() {
        factor *= 1.0 / f64::from(touch.zoom_delta);
    }

    if factor.is_normal() { factor } else { 1.0 }
}

fn wheel_factor(unit: MouseWheelUnit, amount: f32, is_reversed: bool) -> f64 {
    let notches = if unit == MouseWheelUnit::Point {
        amount / POINTS_PER_NOTCH
    } else {
        amount
    };
    let notches_out = if is_reversed { notches } else { -notches };
    ZOOM_PER_NOTCH.powf(f64::from(notches_out))
}
