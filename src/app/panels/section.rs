//! The section: its plane with knobs to drag, and the card that sets it and gives the area of the cut.

use egui::{
    Align2, Button, Color32, CursorIcon, DragValue, Rect, RichText, Sense, Slider, Stroke, Ui, Vec2,
};
use glam::DVec3;

use super::overlay::Canvas;
use super::theme::{TOOL_COLOR, axis_color};
use super::{Board, widgets};
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::state::State;
use crate::inspect::words::rounded;
use crate::math::{Axis, Bounds};
use crate::view::Section;

/// The plane reaches beyond the model by this share of the model's radius.
const PLANE_MARGIN: f64 = 0.04;
/// A knob with a shorter track on the screen cannot be dragged, since the plane would leap.
const MIN_TRACK_LENGTH: f32 = 8.0;
const CARD_WIDTH: f32 = 390.0;
/// How far the card reaches into the picture from the top left corner.
pub const CARD_EXTENT: Vec2 = Vec2::new(CARD_WIDTH + 40.0, 78.0);
const LEVEL_SIZE: Vec2 = Vec2::new(104.0, 20.0);
const LEVEL_DIGITS: i32 = 5;
/// Dragging the number by this many points takes the plane through the model.
const POINTS_PER_TRAVEL: f64 = 400.0;

pub fn show(ui: &Ui, canvas: &Canvas, section: Section, board: &mut Board) {
    plane(ui, canvas, section, board);

    widgets::floating(
        ui,
        "section",
        canvas.picture,
        Align2::LEFT_TOP,
        Vec2::ZERO,
        |ui| {
            ui.set_width(ui.available_width().min(CARD_WIDTH));
            let mut changed = section;
            ui.horizontal(|ui| direction_row(ui, &mut changed, board));
            ui.horizontal(|ui| level_row(ui, &mut changed, board.state));

            if changed != section {
                board.send(Command::SetSection(changed));
            }
        },
    );
}

/// The plane's outline, with a knob at each corner that drags it along.
fn plane(ui: &Ui, canvas: &Canvas, section: Section, board: &mut Board) {
    let painter = &canvas.painter;
    let color = section.axis().map_or(TOOL_COLOR, axis_color);
    let corners = plane_corners(section, &canvas.state.view.bounds);

    for (index, corner) in corners.into_iter().enumerate() {
        let Some(place) = canvas.project(corner) else {
            continue;
        };
        if let Some(next) = canvas.project(corners[(index + 1) % 4]) {
            painter.line_segment([place, next], Stroke::new(1.2, color));
        }

        // A knob must not take the click that is meant for a corner of the cut.
        if canvas.state.focus.tape.is_some() {
            continue;
        }

        let grip = Rect::from_center_size(place, Vec2::splat(22.0)).intersect(canvas.picture);
        let knob = ui.interact(grip, ui.scope_id().with(("plane", index)), Sense::DRAG);
        let radius = if knob.hovered() { 7.0 } else { 5.0 };
        painter.circle(place, radius, color, Stroke::new(1.0, Color32::WHITE));

        let drag = knob.on_hover_and_drag_cursor(CursorIcon::Grab).drag_delta();
        if drag != Vec2::ZERO
            && let Some(track) = knob_track(canvas, corner, section)
            && track.length() > MIN_TRACK_LENGTH
        {
            let moved = f64::from(drag.dot(track) / track.length_sq());
            let share = (section.share + moved).clamp(0.0, 1.0);
            board.send(Command::SetSection(Section { share, ..section }));
        }
    }
}

/// The corners of the plane, in order around it.
fn plane_corners(section: Section, model: &Bounds) -> [DVec3; 4] {
    let direction = section.direction;
    let least_slanted = DVec3::AXES[direction.abs().min_position()];
    let across = least_slanted.reject_from_normalized(direction).normalize();

    let reach =
        |side: DVec3| side * (side.abs().dot(model.size()) / 2.0 + model.radius() * PLANE_MARGIN);
    let [across, along] = [across, direction.cross(across)].map(reach);
    let (middle, _) = section.plane(model);
    [
        -across - along,
        across - along,
        across + along,
        along - across,
    ]
    .map(|corner| middle + corner)
}

/// How far a knob would move on the screen over the whole length of the model.
fn knob_track(canvas: &Canvas, corner: DVec3, section: Section) -> Option<Vec2> {
    // A hundredth of the length is projected and scaled up, since the far end may lie behind the eye.
    let step = section.direction * section.travel(&canvas.state.view.bounds) * 0.01;
    let on_screen = canvas.project(corner + step)? - canvas.project(corner)?;
    Some(on_screen * 100.0)
}

fn direction_row(ui: &mut Ui, section: &mut Section, board: &mut Board) {
    let state = board.state;
    let is_aligning = state.cutting.is_aligning;

    for axis in Axis::ALL {
        let button =
            Button::new(axis.name()).selected(section.axis() == Some(axis) && !is_aligning);
        if ui.add(button).clicked() {
            // The half that is nearer goes, so that the cut is in sight.
            section.direction = axis.direction();
            section.is_flipped = state.view.camera.back().dot(section.direction) < 0.0;
            board.send(Command::AlignSection(false));
        }
    }

    let button = Button::new("Face").selected(is_aligning || section.axis().is_none());
    if ui
        .add(button)
        .on_hover_text("Put the plane on a face that you click")
        .clicked()
    {
        board.send(Command::AlignSection(!is_aligning));
    }
    if ui
        .button("Flip")
        .on_hover_text("Keep the other side")
        .clicked()
    {
        section.is_flipped = !section.is_flipped;
    }

    widgets::from_right(ui, |ui| {
        if widgets::close_button(ui, "End the section", "End the section  (C)").clicked() {
            board.send(Command::Do(Action::Section));
        }
        area(ui, state);
    });
}

fn area(ui: &mut Ui, state: &State) {
    const OPEN: &str = "Only what is closed is filled and counted.";

    let weak = |text: &str| RichText::new(text).weak();
    let (text, is_open) = match state.cut() {
        _ if state.cutting.is_aligning => (weak("Click a face"), false),
        None => return,
        Some(cut) if cut.outline.is_empty() => (weak("Nothing is cut"), false),
        Some(cut) if cut.triangles.is_empty() => (weak("Open, so no area"), true),
        Some(cut) => {
            let label = if cut.is_partly_open {
                "Closed area"
            } else {
                "Area"
            };
            (
                RichText::new(format!("{label} {}", state.ruler().show(cut.area, 2))),
                cut.is_partly_open,
            )
        }
    };

    let label = ui.add(egui::Label::new(text).truncate());
    if is_open {
        label.on_hover_text(OPEN);
    }
}

fn level_row(ui: &mut Ui, section: &mut Section, state: &State) {
    let model = &state.view.bounds;
    let ruler = state.ruler().suited_to(model.size().max_element());

    let room = ui.available_width() - LEVEL_SIZE.x - ui.spacing().item_spacing.x;
    ui.spacing_mut().slider_width = room.max(40.0);
    let slider = Slider::new(&mut section.share, 0.0..=1.0);
    ui.add(slider.show_value(false).smart_aim(false));

    // What is left of a zero after rounding would be shown with an exponent.
    let travel = section.travel(model) * ruler.factor();
    let show = |level: f64, _| {
        let is_zero = level.abs() < travel * 1e-7;
        rounded(if is_zero { 0.0 } else { level }, LEVEL_DIGITS).replace(',', "")
    };

    let mut level = section.level(model) * ruler.factor();
    let field = DragValue::new(&mut level)
        .speed(travel / POINTS_PER_TRAVEL)
        .custom_formatter(show)
        .suffix(format!(" {}", ruler.symbol()));
    if ui
        .add_sized(LEVEL_SIZE, field)
        .on_hover_text("Click to type the position")
        .changed()
    {
        *section = section.at_level(level / ruler.factor(), model);
    }
}
