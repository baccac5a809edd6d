//! A named value with a slider under it, for a joint or a morph weight.

use std::ops::RangeInclusive;

use egui::style::HandleShape;
use egui::{
    Align, DragValue, Rect, RichText, Sense, Slider, SliderClamping, Ui, UiBuilder, WidgetInfo,
    vec2,
};

use super::widgets;

const TEXT_HEIGHT: f32 = 19.0;
const SLIDER_HEIGHT: f32 = 15.0;
const VALUE_WIDTH: f32 = 78.0;
/// Dragging the number crosses the whole range in this many points.
const DRAG_LENGTH: f64 = 600.0;

pub struct Dial<'a> {
    pub name: &'a str,
    /// The name of the value that this one follows, if it cannot be set itself.
    pub leader: Option<&'a str>,
    pub value: f64,
    pub range: RangeInclusive<f64>,
    pub suffix: &'a str,
    pub decimals: usize,
    pub is_active: bool,
}

/// Where the next dial goes.
pub fn next_rect(ui: &Ui) -> Rect {
    let size = vec2(ui.available_width(), TEXT_HEIGHT + SLIDER_HEIGHT + 2.0);
    Rect::from_min_size(ui.next_widget_position(), size)
}

impl Dial<'_> {
    /// Returns the new value, if the user has set one.
    pub fn show(&self, ui: &mut Ui) -> Option<f64> {
        let (id, rect) = ui.allocate_space(next_rect(ui).size());
        if !ui.is_rect_visible(rect) {
            return None;
        }
        if self.is_active {
            let fill = ui.visuals().selection.bg_fill.gamma_multiply(0.4);
            ui.painter()
                .rect_filled(rect.expand2(vec2(5.0, 2.0)), 4.0, fill);
        }

        let (text_row, slider_row) = rect.split_top_bottom_at_y(rect.top() + TEXT_HEIGHT);
        let (name_rect, value_rect) = text_row.split_left_right_at_x(rect.right() - VALUE_WIDTH);
        let name = widgets::name(self.name);
        let mut value = self.value;

        let mut ui = ui.new_child(UiBuilder::new().id_salt(id).max_rect(rect));
        self.label(&ui, name_rect, &name);
        if self.leader.is_some() {
            ui.disable();
        }

        let is_typed = self.number(&mut ui, value_rect, &mut value);
        let is_slid = self.slider(&mut ui, slider_row, &name, &mut value);
        (is_typed || is_slid).then_some(value)
    }

    /// A long name is cut short, so the tooltip has all of it.
    fn label(&self, ui: &Ui, rect: Rect, name: &str) {
        let (text, tooltip) = match self.leader {
            Some(leader) => (
                RichText::new(name).weak(),
                format!("{name} follows {}", widgets::name(leader)),
            ),
            None => (RichText::new(name), name.to_owned()),
        };

        widgets::cell(ui, rect, Align::Min, text);
        ui.interact(rect, ui.scope_id().with("name"), Sense::hover())
            .on_hover_text(tooltip);
    }

    fn number(&self, ui: &mut Ui, rect: Rect, value: &mut f64) -> bool {
        let field = DragValue::new(value)
            .speed((self.range.end() - self.range.start()) / DRAG_LENGTH)
            .fixed_decimals(self.decimals)
            .suffix(self.suffix);

        // Until the pointer is on it, it looks like text.
        let mut ui = ui.new_child(UiBuilder::new().id_salt("number").max_rect(rect));
        ui.spacing_mut().button_padding = vec2(3.0, 0.0);
        ui.spacing_mut().interact_size = vec2(0.0, TEXT_HEIGHT);
        ui.visuals_mut().widgets.inactive.weak_bg_fill = egui::Color32::TRANSPARENT;

        widgets::from_right(&mut ui, |ui| {
            // While it is typed in, it needs room to grow.
            if ui.memory(|memory| memory.has_focus(ui.next_auto_id())) {
                ui.spacing_mut().interact_size.x = VALUE_WIDTH - 8.0;
            }
            ui.add(field).changed()
        })
    }

    fn slider(&self, ui: &mut Ui, rect: Rect, name: &str, value: &mut f64) -> bool {
        let slider = Slider::new(value, self.range.clone())
            .clamping(SliderClamping::Edits)
            .handle_shape(HandleShape::Circle)
            .trailing_fill(false)
            .show_value(false);

        let mut ui = ui.new_child(UiBuilder::new().id_salt("slider").max_rect(rect));
        ui.spacing_mut().interact_size.y = SLIDER_HEIGHT;
        ui.spacing_mut().slider_width = rect.width();

        let response = ui.add(slider);
        response.widget_info(|| WidgetInfo::slider(ui.is_enabled(), self.value, name));
        response.changed()
    }
}
