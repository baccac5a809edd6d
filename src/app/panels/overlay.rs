//! What is drawn over the model: the origin, the section plane and the measuring tape.

use egui::{
    Align2, Button, Color32, CursorIcon, FontId, Painter, Pos2, Rect, Sense, Slider, Stroke, Ui,
    Vec2, vec2,
};
use glam::DVec3;

use super::theme::{AXIS_COLORS, TOOL_COLOR};
use super::{Board, card, gizmo, viewport, widgets};
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::state::State;
use crate::math::{Axis, Bounds};
use crate::view::Section;

struct Canvas<'a> {
    painter: Painter,
    picture: Rect,
    state: &'a State,
}

impl Canvas<'_> {
    fn project(&self, point: DVec3) -> Option<Pos2> {
        self.state
            .view
            .camera
            .project(point)
            .map(|place| viewport::on_screen(self.picture, place))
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
    tape(&canvas);
    if !state.shows_interface || picture.size().min_elem() < 160.0 {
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
    card::show(ui, picture, shown, board);
}

fn origin(canvas: &Canvas) {
    let Some(place) = canvas.project(DVec3::ZERO) else {
        return;
    };
    for (axis, color) in Axis::ALL.into_iter().zip(AXIS_COLORS) {
        let seen =
            (canvas.state.view.camera.world_from_view.inverse() * axis.direction()).as_vec3();
        canvas.painter.line_segment(
            [place, place + vec2(seen.x, -seen.y) * 16.0],
            Stroke::new(1.5, color),
        );
    }
    canvas.painter.circle(
        place,
        2.5,
        Color32::WHITE,
        Stroke::new(1.0, Color32::from_black_alpha(160)),
    );
}

fn tape(canvas: &Canvas) {
    let (ends, painter) = (canvas.state.tape_ends(), &canvas.painter);
    let places: Vec<Pos2> = ends.iter().filter_map(|&end| canvas.project(end)).collect();
    if let ([from, to], [start, end]) = (&ends[..], &places[..]) {
        painter.line_segment(
            [*start, *end],
            Stroke::new(4.0, Color32::from_black_alpha(140)),
        );
        painter.line_segment([*start, *end], Stroke::new(2.0, TOOL_COLOR));
        let text = painter.layout_no_wrap(
            canvas.state.ruler().show(from.distance(*to), 1),
            FontId::proportional(14.0),
            Color32::BLACK,
        );
        let label = Rect::from_center_size(start.lerp(*end, 0.5) - vec2(0.0, 18.0), text.size());
        painter.rect_filled(label.expand2(vec2(7.0, 3.0)), 5.0, TOOL_COLOR);
        painter.galley(label.min, text, Color32::BLACK);
    }
    places.into_iter().for_each(|place| {
        _ = painter.circle(
            place,
            4.5,
            TOOL_COLOR,
            Stroke::new(1.5, Color32::from_black_alpha(200)),
        )
    });
}

/// The plane's outline, with a knob at each corner that drags it along its axis.
fn section_plane(ui: &Ui, canvas: &Canvas, section: Section, board: &mut Board) {
    let (model, axis) = (canvas.state.view.bounds, section.axis as usize);
    let mut flat: Bounds = model.grown(model.radius() * 0.04);
    let level = section.plane(&model).0[axis];
    (flat.min[axis], flat.max[axis]) = (level, level);
    let (across, along) = (1 << ((axis + 1) % 3), 1 << ((axis + 2) % 3));
    let corners = [0, across, across | along, along].map(|number| flat.corners()[number]);
    let color = AXIS_COLORS[axis];
    for (number, corner) in corners.into_iter().enumerate() {
        let Some(place) = canvas.project(corner) else {
            continue;
        };
        canvas
            .project(corners[(number + 1) % 4])
            .into_iter()
            .for_each(|next| {
                _ = canvas
                    .painter
                    .line_segment([place, next], Stroke::new(1.2, color))
            });
        let knob = ui.interact(
            Rect::from_center_size(place, Vec2::splat(22.0)).intersect(canvas.picture),
            ui.scope_id().with(("plane", number)),
            Sense::DRAG,
        );
        canvas.painter.circle(
            place,
            if knob.hovered() { 7.0 } else { 5.0 },
            color,
            Stroke::new(1.0, Color32::WHITE),
        );
        // How far the knob would move on the screen over the whole length of the model.
        let run = canvas
            .project(corner + section.axis.direction() * model.size() * 0.01)
            .map(|further| (further - place) * 100.0);
        let by = knob.on_hover_and_drag_cursor(CursorIcon::Grab).drag_delta();
        if let Some(run) = run.filter(|run| run.length() > 8.0 && by != Vec2::ZERO) {
            let share = (section.share + f64::from(by.dot(run) / run.length_sq())).clamp(0.0, 1.0);
            board.send(Command::SetSection(Section { share, ..section }));
        }
    }
}

fn section_controls(ui: &mut Ui, before: Section, board: &mut Board) {
    let mut section = before;
    ui.horizontal(|ui| {
        for axis in Axis::ALL {
            if ui
                .add(Button::new(axis.name()).selected(axis == section.axis))
                .clicked()
            {
                section.axis = axis;
            }
        }
        ui.spacing_mut().slider_width = (ui.available_width() - 250.0).clamp(40.0, 140.0);
        ui.add(
            Slider::new(&mut section.share, 0.0..=1.0)
                .show_value(false)
                .smart_aim(false),
        );
        let bounds = board.state.view.bounds;
        let place = board
            .state
            .ruler()
            .show(before.plane(&bounds).0[before.axis as usize], 1);
        let (_, room) = ui.allocate_space(vec2(84.0, 20.0));
        widgets::cell(ui, room, egui::Align::Max, place);
        section.is_flipped ^= ui
            .button("Flip")
            .on_hover_text("Keep the other side")
            .clicked();
        if widgets::sign_button(ui, "×", "End the section")
            .on_hover_text("End the section  (C)")
            .clicked()
        {
            board.send(Command::Do(Action::Section));
        }
    });
    if section != before {
        board.send(Command::SetSection(section));
    }
}
