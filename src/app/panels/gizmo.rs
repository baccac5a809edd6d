//! The axes in the corner of the picture. A click on one looks along it.

use egui::{Align2, Color32, FontId, Rect, Role, Sense, Stroke, Ui, Vec2, WidgetInfo, vec2};
use glam::Vec3;

use super::theme::axis_color;
use super::{Board, section};
use crate::app::action::Action;
use crate::app::state::State;
use crate::math::Axis;
use crate::view::{Side, View};

const ARM_LENGTH: f32 = 32.0;
const KNOB_RADIUS: f32 = 9.0;
const MARGIN: f32 = 14.0;
/// An arm points at the viewer when the cosine of the angle between them is above this.
const HEAD_ON_COSINE: f32 = 0.999;

/// The positive or negative half of an axis.
struct Arm {
    axis: Axis,
    sign: f64,
    /// The direction in view space, where z points at the viewer.
    in_view: Vec3,
}

impl Arm {
    fn label(&self) -> String {
        let sign = if self.sign < 0.0 { "−" } else { "+" };
        format!("{sign}{}", self.axis.name())
    }

    /// The side that a click looks from. An arm that already points at the viewer leads to the opposite side.
    fn side(&self, up: Axis) -> Side {
        let is_head_on = self.in_view.z > HEAD_ON_COSINE;
        let sign = if is_head_on { -self.sign } else { self.sign };
        Side::facing(self.axis.direction() * sign, up)
    }
}

/// The square that the gizmo takes. It moves down if the section's card needs the corner.
pub fn rect(picture: Rect, state: &State) -> Rect {
    let size = Vec2::splat(2.0 * (ARM_LENGTH + KNOB_RADIUS));
    let rect = Align2::RIGHT_TOP.align_size_within_rect(size, picture.shrink(MARGIN));

    let is_covered = rect.left() < picture.left() + section::CARD_EXTENT.x;
    if state.view.section.is_some() && is_covered {
        rect.translate(vec2(0.0, section::CARD_EXTENT.y))
    } else {
        rect
    }
}

pub fn show(ui: &mut Ui, picture: Rect, board: &mut Board) {
    let view = &board.state.view;
    let painter = ui.painter_at(picture);
    let center = rect(picture, board.state).center();
    let [red, green, blue] = board.state.settings.background();
    let background = Color32::from_rgb(red, green, blue);

    for arm in arms_back_to_front(view) {
        let label = arm.label();
        let tip = center + vec2(arm.in_view.x, -arm.in_view.y) * ARM_LENGTH;
        let knob = Rect::from_center_size(tip, Vec2::splat(2.0 * KNOB_RADIUS));
        let response = ui.interact(knob, ui.scope_id().with(&label), Sense::CLICK);
        response
            .widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Look from {label}")));

        // A positive arm is a line with a lettered knob, and a negative one is only a faint ring.
        let color = axis_color(arm.axis);
        let growth = if response.hovered() { 1.5 } else { 0.0 };
        let radius = KNOB_RADIUS + growth;
        if arm.sign > 0.0 {
            let letter = arm.axis.name();
            let font = FontId::monospace(11.0);
            painter.line_segment([center, tip], Stroke::new(2.0, color));
            painter.circle_filled(tip, radius, color);
            painter.text(tip, Align2::CENTER_CENTER, letter, font, Color32::BLACK);
        } else {
            let fill = background.lerp_to_gamma(color, 0.25);
            painter.circle(tip, radius - 3.0, fill, Stroke::new(1.2, color));
        }

        board.bind(ui, response, Action::LookFrom(arm.side(view.up)));
    }
}

fn arms_back_to_front(view: &View) -> Vec<Arm> {
    let view_from_world = view.camera.world_from_view.inverse();

    let mut arms = Vec::new();
    for axis in Axis::ALL {
        for sign in [1.0, -1.0] {
            let in_view = (view_from_world * axis.direction() * sign).as_vec3();
            arms.push(Arm {
                axis,
                sign,
                in_view,
            });
        }
    }

    arms.sort_by(|a, b| a.in_view.z.total_cmp(&b.in_view.z));
    arms
}
