//! A measurement: its lines on the model, and its facts in the card.

use egui::{Button, Color32, FontId, Rect, RichText, Stroke, Ui, vec2};
use glam::DVec3;

use super::Board;
use super::overlay::{Canvas, dark_stroke};
use super::theme::TOOL_COLOR;
use super::widgets::{fact, note};
use crate::app::command::Command;
use crate::app::state::{Gauge, State};
use crate::inspect::measure::Circle;
use crate::inspect::words::coordinates;
use crate::math::Bounds;

pub fn paint(canvas: &Canvas) {
    let painter = &canvas.painter;
    let tape = canvas.state.tape_drawing();

    if tape.path.len() > 1 {
        for stroke in [dark_stroke(4.0, 140), Stroke::new(2.0, TOOL_COLOR)] {
            canvas.line(tape.path.iter().copied(), stroke);
        }
    }
    for place in tape.ends.iter().filter_map(|&end| canvas.project(end)) {
        painter.circle(place, 4.5, TOOL_COLOR, dark_stroke(1.5, 200));
    }

    if let Some((text, point)) = tape.reading
        && let Some(place) = canvas.project(point)
    {
        let galley = painter.layout_no_wrap(text, FontId::proportional(14.0), Color32::BLACK);
        let label = Rect::from_center_size(place - vec2(0.0, 20.0), galley.size());
        painter.rect_filled(label.expand2(vec2(7.0, 3.0)), 5.0, TOOL_COLOR);
        painter.galley(label.min, galley, Color32::BLACK);
    }
}

pub fn facts(ui: &mut Ui, board: &mut Board) {
    let state = board.state;
    ui.horizontal(|ui| {
        for gauge in Gauge::ALL {
            let button = Button::new(gauge.label()).selected(gauge == state.gauge);
            if ui.add(button).clicked() {
                board.send(Command::SetGauge(gauge));
            }
        }
    });

    let ends = state.tape_ends();
    match state.gauge {
        Gauge::Distance => distance_facts(ui, &ends, state),
        Gauge::Angle => angle_facts(ui, &ends, state),
        Gauge::Radius => circle_facts(ui, &ends, state),
    }
}

fn distance_facts(ui: &mut Ui, ends: &[DVec3], state: &State) {
    let ruler = state.ruler();
    for (end, label) in ends.iter().zip(["From", "To"]) {
        fact(ui, label, coordinates(*end, state.view.bounds.radius()));
    }

    match *ends {
        [from, to] => {
            let distance = ruler.show(from.distance(to), 1);
            fact(ui, "Along X, Y, Z", ruler.size(&Bounds::around([from, to])));
            fact(ui, "Distance", RichText::new(distance).strong());
        }
        [_] => note(ui, "Click the second point."),
        _ => note(
            ui,
            "Click two points on the model. Near a vertex, a click snaps to it.",
        ),
    }
}

fn angle_facts(ui: &mut Ui, ends: &[DVec3], state: &State) {
    let ruler = state.ruler();
    match (ends, state.tape_drawing().reading) {
        (&[from, corner, to], Some((angle, _))) => {
            let arms = [from, to].map(|end| ruler.show(end.distance(corner), 1));
            fact(
                ui,
                "Corner",
                coordinates(corner, state.view.bounds.radius()),
            );
            fact(ui, "Arms", arms.join(" and "));
            fact(ui, "Between them", RichText::new(angle).strong());
        }
        ([_, _, _], None) => note(ui, "Two of the points are the same. Click to start again."),
        ([_, _], _) => note(ui, "Click a point on the other arm."),
        ([_], _) => note(ui, "Click the corner."),
        _ => note(
            ui,
            "Click a point on one arm, the corner, and a point on the other arm.",
        ),
    }
}

fn circle_facts(ui: &mut Ui, ends: &[DVec3], state: &State) {
    let ruler = state.ruler();
    match *ends {
        [a, b, c] if let Some(circle) = Circle::through([a, b, c]) => {
            fact(
                ui,
                "Centre",
                coordinates(circle.center, state.view.bounds.radius()),
            );
            fact(ui, "Diameter", ruler.show(2.0 * circle.radius, 1));
            fact(
                ui,
                "Radius",
                RichText::new(ruler.show(circle.radius, 1)).strong(),
            );
        }
        [_, _, _] => note(ui, "The points lie on a line. Click to start again."),
        [_, _] => note(ui, "Click the third point."),
        [_] => note(ui, "Click the second point."),
        _ => note(ui, "Click three points on a round edge, far apart."),
    }
}
