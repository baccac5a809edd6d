//! What is drawn over the model: the origin, the section plane and the measuring tape.

use egui::{
    Align2, Button, Color32, CursorIcon, FontId, Painter, Pos2, Rect, Sense, Slider, Stroke, Ui,
    Vec2, vec2,
};
use glam::DVec3;

use super::theme::{TOOL_COLOR, axis_color};
use super::{Board, card, gizmo, viewport, widgets};
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::state::State;
use crate::math::{Axis, Bounds};
use crate::view::Section;

/// A smaller picture has no room for controls.
const MIN_PICTURE_SIDE: f32 = 160.0;
/// The section plane reaches beyond the model by this share of the model's radius.
const PLANE_MARGIN: f64 = 0.04;
/// A knob with a shorter track on the screen cannot be dragged, since the plane would leap.
const MIN_TRACK_LENGTH: f32 = 8.0;

/// Paints on the picture, and finds where points of the model appear on it.
pub struct Canvas<'a> {
    pub painter: Painter,
    picture: Rect,
    pub state: &'a State,
}

impl Canvas<'_> {
    /// Returns `None` for a point behind the eye.
    pub fn project(&self, point: DVec3) -> Option<Pos2> {
        let place = self.state.view.camera.project(point)?;
        Some(viewport::on_screen(self.picture, place))
    }

    /// Joins points of the model, unless one lies behind the eye.
    pub fn line(&self, points: impl IntoIterator<Item = DVec3>, stroke: Stroke) {
        let places: Option<Vec<Pos2>> = points
            .into_iter()
            .map(|point| self.project(point))
            .collect();
        if let Some(places) = places {
            self.painter.line(places, stroke);
        }
    }

    /// The length in the model that is one point long on the screen, at the depth of a point.
    pub fn point_length_at(&self, point: DVec3) -> f64 {
        let camera = &self.state.view.camera;
        let depth = if camera.is_orthographic {
            camera.distance
        } else {
            camera.positive_depth_of(point)
        };
        2.0 * camera.slope * depth / f64::from(self.picture.height())
    }
}

pub fn show(ui: &mut Ui, picture: Rect, board: &mut Board) {
    let state = board.state;
    let Some(shown) = &state.shown else { return };
    let canvas = Canvas {
        painter: ui.painter_at(picture),
        picture,
        state,
    };

    super::robot_marks::paint(&canvas, shown);
    super::bones::paint(&canvas, shown);
    tape(&canvas);
    if !state.shows_interface || picture.size().min_elem() < MIN_PICTURE_SIDE {
        return;
    }

    if state.settings.origin {
        origin(&canvas);
    }
    if let Some(section) = state.view.section {
        section_plane(ui, &canvas, section, board);
        widgets::floating(ui, "section", picture, Align2::LEFT_TOP, Vec2::ZERO, |ui| {
            section_controls(ui, section, board)
        });
    }
    gizmo::show(ui, picture, board);
    super::legend::show(ui, picture, shown, state);
    card::show(ui, picture, shown, board);
    super::simplify::show(ui, picture, shown, board);
}

fn origin(canvas: &Canvas) {
    const ARM_LENGTH: f32 = 16.0;

    let Some(center) = canvas.project(DVec3::ZERO) else {
        return;
    };
    let painter = &canvas.painter;
    let view_from_world = canvas.state.view.camera.world_from_view.inverse();

    for axis in Axis::ALL {
        let in_view = (view_from_world * axis.direction()).as_vec3();
        let tip = center + vec2(in_view.x, -in_view.y) * ARM_LENGTH;
        painter.line_segment([center, tip], Stroke::new(1.5, axis_color(axis)));
    }
    painter.circle(center, 2.5, Color32::WHITE, dark_stroke(1.0, 160));
}

fn tape(canvas: &Canvas) {
    let painter = &canvas.painter;
    let ends = canvas.state.tape_ends();
    let places: Vec<Pos2> = ends.iter().filter_map(|&end| canvas.project(end)).collect();

    if let [from, to] = ends[..]
        && let [start, end] = places[..]
    {
        painter.line_segment([start, end], dark_stroke(4.0, 140));
        painter.line_segment([start, end], Stroke::new(2.0, TOOL_COLOR));

        let distance = canvas.state.ruler().show(from.distance(to), 1);
        let galley = painter.layout_no_wrap(distance, FontId::proportional(14.0), Color32::BLACK);
        let label = Rect::from_center_size(start.lerp(end, 0.5) - vec2(0.0, 18.0), galley.size());
        painter.rect_filled(label.expand2(vec2(7.0, 3.0)), 5.0, TOOL_COLOR);
        painter.galley(label.min, galley, Color32::BLACK);
    }

    for place in places {
        painter.circle(place, 4.5, TOOL_COLOR, dark_stroke(1.5, 200));
    }
}

/// An outline that keeps a bright mark visible on a bright model.
pub fn dark_stroke(width: f32, alpha: u8) -> Stroke {
    Stroke::new(width, Color32::from_black_alpha(alpha))
}

/// The plane's outline, with a knob at each corner that drags it along its axis.
fn section_plane(ui: &Ui, canvas: &Canvas, section: Section, board: &mut Board) {
    let painter = &canvas.painter;
    let color = axis_color(section.axis);
    let corners = plane_corners(section, &canvas.state.view.bounds);

    for (index, corner) in corners.into_iter().enumerate() {
        let Some(place) = canvas.project(corner) else {
            continue;
        };
        if let Some(next) = canvas.project(corners[(index + 1) % 4]) {
            painter.line_segment([place, next], Stroke::new(1.2, color));
        }

        let grip = Rect::from_center_size(place, Vec2::splat(22.0)).intersect(canvas.picture);
        let knob = ui.interact(grip, ui.scope_id().with(("plane", index)), Sense::DRAG);
        let radius = if knob.hovered() { 7.0 } else { 5.0 };
        painter.circle(place, radius, color, Stroke::new(1.0, Color32::WHITE));

        let drag = knob.on_hover_and_drag_cursor(CursorIcon::Grab).drag_delta();
        if drag != Vec2::ZERO
            && let Some(track) = knob_track(canvas, corner, section.axis)
            && track.length() > MIN_TRACK_LENGTH
        {
            let moved = f64::from(drag.dot(track) / track.length_sq());
            let share = (section.share + moved).clamp(0.0, 1.0);
            board.send(Command::SetSection(Section { share, ..section }));
        }
    }
}

/// The corners of the section plane, in order around it.
fn plane_corners(section: Section, model: &Bounds) -> [DVec3; 4] {
    let axis = section.axis as usize;
    let level = plane_level(section, model);
    let mut plane = model.grown(model.radius() * PLANE_MARGIN);
    plane.min[axis] = level;
    plane.max[axis] = level;

    // Each bit of an index into a box's corners picks the high end of one axis.
    let across = 1 << ((axis + 1) % 3);
    let along = 1 << ((axis + 2) % 3);
    let corners = plane.corners();
    [0, across, across | along, along].map(|index| corners[index])
}

/// The coordinate at which the section plane crosses its axis.
fn plane_level(section: Section, model: &Bounds) -> f64 {
    let (point, _) = section.plane(model);
    point[section.axis as usize]
}

/// How far a knob would move on the screen over the whole length of the model.
fn knob_track(canvas: &Canvas, corner: DVec3, axis: Axis) -> Option<Vec2> {
    // A hundredth of the length is projected and scaled up, since the far end may lie behind the eye.
    let step = axis.direction() * canvas.state.view.bounds.size() * 0.01;
    let on_screen = canvas.project(corner + step)? - canvas.project(corner)?;
    Some(on_screen * 100.0)
}

fn section_controls(ui: &mut Ui, before: Section, board: &mut Board) {
    let state = board.state;
    let mut section = before;

    ui.horizontal(|ui| {
        for axis in Axis::ALL {
            let button = Button::new(axis.name()).selected(axis == section.axis);
            if ui.add(button).clicked() {
                section.axis = axis;
            }
        }

        ui.spacing_mut().slider_width = (ui.available_width() - 250.0).clamp(40.0, 140.0);
        let slider = Slider::new(&mut section.share, 0.0..=1.0);
        ui.add(slider.show_value(false).smart_aim(false));

        let level = plane_level(before, &state.view.bounds);
        let (_, room) = ui.allocate_space(vec2(84.0, 20.0));
        widgets::cell(ui, room, egui::Align::Max, state.ruler().show(level, 1));

        let flip = ui.button("Flip").on_hover_text("Keep the other side");
        if flip.clicked() {
            section.is_flipped = !section.is_flipped;
        }
        if widgets::close_button(ui, "End the section", "End the section  (C)").clicked() {
            board.send(Command::Do(Action::Section));
        }
    });

    if section != before {
        board.send(Command::SetSection(section));
    }
}
