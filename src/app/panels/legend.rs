//! The key to the colours of a heat map.

use egui::{Align, Align2, Color32, Mesh, Rect, RichText, Ui, Vec2, lerp, pos2, vec2};

use super::widgets;
use crate::app::state::State;
use crate::inspect::heat::RAMP;

const BAR_SIZE: Vec2 = vec2(170.0, 10.0);
const LABELS_HEIGHT: f32 = 14.0;

pub fn show(ui: &Ui, picture: Rect, state: &State) {
    let Some(heat_map) = state.heat_map() else {
        return;
    };
    let legend = &heat_map.legend;

    let is_corner_taken = state.shows_uv_layout || state.simplified_share.is_some();
    let corner = if is_corner_taken {
        Align2::LEFT_TOP
    } else {
        Align2::RIGHT_BOTTOM
    };

    widgets::floating(ui, "legend", picture, corner, Vec2::ZERO, |ui| {
        ui.set_width(BAR_SIZE.x);
        ui.label(&legend.title);

        let (_, bar) = ui.allocate_space(BAR_SIZE);
        ui.painter().add(gradient(bar));

        let (_, row) = ui.allocate_space(vec2(BAR_SIZE.x, LABELS_HEIGHT));
        for (label, align) in legend
            .labels
            .iter()
            .zip([Align::Min, Align::Center, Align::Max])
        {
            widgets::cell(ui, row, align, RichText::new(label).small().weak());
        }
    });
}

fn gradient(bar: Rect) -> Mesh {
    let last = RAMP.len() as u32 - 1;
    let mut mesh = Mesh::default();

    for (stop, [red, green, blue]) in (0..).zip(RAMP) {
        let x = lerp(bar.x_range(), stop as f32 / last as f32);
        let color = Color32::from_rgb(red, green, blue);
        mesh.colored_vertex(pos2(x, bar.top()), color);
        mesh.colored_vertex(pos2(x, bar.bottom()), color);

        if stop < last {
            let top = 2 * stop;
            mesh.add_triangle(top, top + 1, top + 2);
            mesh.add_triangle(top + 1, top + 2, top + 3);
        }
    }
    mesh
}
