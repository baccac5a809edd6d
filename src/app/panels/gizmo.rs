//! The axes in the corner of the picture. A click on one looks along it.

use egui::{Align2, Color32, FontId, Rect, Role, Sense, Stroke, Ui, Vec2, WidgetInfo, vec2};

use super::Board;
use super::theme::AXIS_COLORS;
use crate::app::action::Action;
use crate::app::command::Command;
use crate::math::Axis;
use crate::view::Side;

const ARM: f32 = 32.0;
const KNOB: f32 = 9.0;

pub fn show(ui: &mut Ui, picture: Rect, board: &mut Board) {
    let view = &board.state.view;
    let (center, painter) = (
        picture.right_top() + vec2(-1.0, 1.0) * (ARM + KNOB + 14.0),
        ui.painter_at(picture),
    );
    let seen = |axis: Axis, sign: f64| {
        (
            axis,
            sign,
            (view.camera.world_from_view.inverse() * axis.direction() * sign).as_vec3(),
        )
    };
    let mut ends: Vec<_> = Axis::ALL
        .into_iter()
        .flat_map(|axis| [seen(axis, 1.0), seen(axis, -1.0)])
        .collect();
    ends.sort_by(|a, b| a.2.z.total_cmp(&b.2.z));
    let [red, green, blue] = board.state.settings.background();
    for (axis, sign, direction) in ends {
        let (tip, label) = (
            center + vec2(direction.x, -direction.y) * ARM,
            format!("{}{}", if sign < 0.0 { "−" } else { "+" }, axis.name()),
        );
        let response = ui.interact(
            Rect::from_center_size(tip, Vec2::splat(2.0 * KNOB)),
            ui.scope_id().with(&label),
            Sense::CLICK,
        );
        response
            .widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Look from {label}")));
        let (color, radius) = (
            AXIS_COLORS[axis as usize],
            KNOB + f32::from(response.hovered()) * 1.5,
        );
        if sign > 0.0 {
            painter.line_segment([center, tip], Stroke::new(2.0, color));
            painter.circle_filled(tip, radius, color);
            painter.text(
                tip,
                Align2::CENTER_CENTER,
                axis.name(),
                FontId::monospace(11.0),
                Color32::BLACK,
            );
        } else {
            painter.circle(
                tip,
                radius - 3.0,
                Color32::from_rgb(red, green, blue).lerp_to_gamma(color, 0.25),
                Stroke::new(1.2, color),
            );
        }
        // A click on the axis that points at the viewer goes round to the other side.
        let side = Side::facing(
            axis.direction() * if direction.z > 0.999 { -sign } else { sign },
            view.up,
        );
        let action = Action::LookFrom(side);
        if response
            .on_hover_text(format!(
                "{}  ({})",
                action.label(),
                super::widgets::key_text(ui, action)
            ))
            .clicked()
        {
            board.send(Command::Do(action));
        }
    }
}
