//! What is drawn over the model: the origin, the section plane and the measuring tape.

use egui::{Color32, Painter, Pos2, Rect, Stroke, Ui, vec2};
use glam::DVec3;

use super::theme::axis_color;
use super::{Board, card_place, gizmo, viewport};
use crate::app::origin_marker::ARM_LENGTH;
use crate::app::state::State;
use crate::math::Axis;

/// A smaller picture has no room for controls.
const MIN_PICTURE_SIDE: f32 = 160.0;

/// Paints on the picture, and finds where points of the model appear on it.
pub struct Canvas<'a> {
    pub painter: Painter,
    pub picture: Rect,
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
    super::compare::paint(&canvas);
    super::tape::paint(&canvas);
    if !state.shows_interface || picture.size().min_elem() < MIN_PICTURE_SIDE {
        return;
    }

    if state.settings.origin {
        origin(&canvas);
    }
    if let Some(section) = state.view.section {
        super::section::show(ui, &canvas, section, board);
    }
    gizmo::show(ui, picture, board);
    super::legend::show(ui, picture, state);
    card_place::float(ui, &canvas, shown, board);
    super::simplify::show(ui, picture, shown, board);
}

fn origin(canvas: &Canvas) {
    let in_sight = canvas.state.origin_in_sight();
    let Some(center) = canvas.project(DVec3::ZERO).filter(|_| in_sight.center) else {
        return;
    };
    let painter = &canvas.painter;
    let view_from_world = canvas.state.view.camera.world_from_view.inverse();

    for axis in Axis::ALL
        .into_iter()
        .filter(|&axis| in_sight.arms[axis as usize])
    {
        let in_view = (view_from_world * axis.direction()).as_vec3();
        let tip = center + vec2(in_view.x, -in_view.y) * ARM_LENGTH;
        painter.line_segment([center, tip], Stroke::new(1.5, axis_color(axis)));
    }
    painter.circle(center, 2.5, Color32::WHITE, dark_stroke(1.0, 160));
}

/// An outline that keeps a bright mark visible on a bright model.
pub fn dark_stroke(width: f32, alpha: u8) -> Stroke {
    Stroke::new(width, Color32::from_black_alpha(alpha))
}
