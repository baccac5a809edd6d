//! The few pieces that all panels are made of.

use egui::{
    Align, Align2, Area, Button, Frame, Id, Label, Layout, Rect, Response, RichText, Role,
    ScrollArea, Sense, TextStyle, Ui, Vec2, WidgetInfo, vec2,
};

use super::Board;
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::settings::Settings;
use crate::diagnostic::{printable, shortened};

pub const ROW_HEIGHT: f32 = 19.0;

/// A name from a file, fit to be laid out.
pub fn name(text: &str) -> String {
    if text.is_empty() {
        "(unnamed)".to_owned()
    } else {
        printable(&shortened(text, 200))
    }
}

pub fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(10.0);
    ui.label(
        RichText::new(text.to_uppercase())
            .small()
            .extra_letter_spacing(0.8)
            .color(ui.visuals().hyperlink_color),
    );
}

pub fn note(ui: &mut Ui, text: impl Into<String>) {
    ui.add(Label::new(RichText::new(text).weak()).wrap());
}

/// A label on the left and its value on the right.
pub fn fact(ui: &mut Ui, label: &str, value: impl Into<RichText>) {
    ui.scope(|ui| {
        ui.spacing_mut().interact_size.y = ROW_HEIGHT - 3.0;
        ui.horizontal(|ui| {
            ui.label(RichText::new(label).weak());
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.add(Label::new(value.into()).truncate())
            });
        });
    });
}

/// A label on the left and a control on the right.
pub fn setting<T>(ui: &mut Ui, label: &str, control: impl FnOnce(&mut Ui) -> T) -> T {
    ui.horizontal(|ui| {
        ui.label(RichText::new(label).weak());
        ui.with_layout(Layout::right_to_left(Align::Center), control)
            .inner
    })
    .inner
}

/// One line of text in a box, cut short to fit.
pub fn cell(ui: &Ui, rect: Rect, align: Align, text: impl Into<RichText>) {
    let galley = egui::WidgetText::from(text.into()).into_galley(
        ui,
        Some(egui::TextWrapMode::Truncate),
        rect.width().max(1.0),
        TextStyle::Body,
    );
    let place = Align2([align, Align::Center]).align_size_within_rect(galley.size(), rect);
    ui.painter()
        .galley(place.min, galley, ui.visuals().text_color());
}

/// The whole width as one thing to click, lit when it is selected or under the pointer.
pub fn row(ui: &mut Ui, height: f32, label: &str, is_selected: bool) -> Response {
    let response = ui.allocate_response(vec2(ui.available_width(), height), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_selected, label));
    if is_selected || response.contains_pointer() {
        let fill = if is_selected {
            ui.visuals().selection.bg_fill
        } else {
            ui.visuals().faint_bg_color
        };
        ui.painter()
            .rect_filled(response.rect.expand2(vec2(4.0, 0.0)), 4.0, fill);
    }
    response
}

/// The first cell takes the room that the others, of a fixed width and set right, leave.
pub fn cells(
    ui: &Ui,
    rect: Rect,
    width: f32,
    texts: impl IntoIterator<Item = RichText, IntoIter: ExactSizeIterator>,
) {
    let texts = texts.into_iter();
    let start = rect.right() - width * (texts.len() - 1) as f32;
    for (number, text) in texts.enumerate() {
        match number {
            0 => cell(ui, rect.with_max_x(start - 4.0), Align::Min, text),
            _ => cell(
                ui,
                rect.with_min_x(start + width * (number - 1) as f32)
                    .with_max_x(start + width * number as f32),
                Align::Max,
                text,
            ),
        }
    }
}

/// Lays out only the rows in sight, in a box of its own once there are many.
pub fn list(
    ui: &mut Ui,
    id: &str,
    count: usize,
    most: usize,
    mut show_row: impl FnMut(&mut Ui, usize),
) {
    let height = ROW_HEIGHT * count.min(most) as f32;
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let area = ScrollArea::vertical()
            .id_salt(id)
            .max_height(height)
            .min_scrolled_height(height);
        area.show_rows(ui, ROW_HEIGHT, count, |ui, numbers| {
            numbers.for_each(|number| show_row(ui, number))
        });
    });
}

/// The titles over columns of `cells`, with a margin on the right.
pub fn header(ui: &mut Ui, margin: f32, width: f32, titles: &[&str]) {
    let (_, rect) = ui.allocate_space(vec2(ui.available_width() - margin, 16.0));
    cells(
        ui,
        rect,
        width,
        titles
            .iter()
            .map(|title| RichText::new(*title).weak().small()),
    );
}

/// A card that floats at a side or corner of the picture.
pub fn floating<T>(
    ui: &Ui,
    id: &str,
    picture: Rect,
    corner: Align2,
    offset: Vec2,
    contents: impl FnOnce(&mut Ui) -> T,
) -> T {
    let area = Area::new(Id::unique(id))
        .pivot(corner)
        .fixed_pos(corner.pos_in_rect(&picture.shrink(12.0)) + offset)
        .constrain_to(picture);
    let frame = Frame::popup(ui.style())
        .inner_margin(egui::Margin::symmetric(12, 8))
        .corner_radius(8);
    area.show(ui.ctx(), |ui| {
        ui.set_max_width((picture.width() - 48.0).clamp(40.0, 560.0));
        frame.show(ui, contents).inner
    })
    .inner
}

/// A frameless button that shows a sign, and goes by its label.
pub fn sign_button(ui: &mut Ui, sign: &str, label: &str) -> Response {
    let response = ui.add(Button::selectable(false, sign).min_size(vec2(24.0, 0.0)));
    response.widget_info(|| WidgetInfo::labeled(Role::Button, ui.is_enabled(), label));
    response
}

pub fn key_text(ui: &Ui, action: Action) -> String {
    let Some(shortcut) = action.keys().first() else {
        return String::new();
    };
    let text = ui.ctx().format_shortcut(shortcut);
    let signs = [
        ("Slash", "/"),
        ("Period", "."),
        ("OpenBracket", "["),
        ("CloseBracket", "]"),
        ("Escape", "Esc"),
    ];
    signs
        .iter()
        .fold(text, |text, (name, sign)| text.replace(name, sign))
}

impl Board<'_> {
    /// An action as a button with its key in the tooltip. A switch shows whether it is on.
    pub fn button(&mut self, ui: &mut Ui, action: Action) {
        let button = Button::new(action.label()).selected(self.state.is_on(action) == Some(true));
        let response = ui.add_enabled(self.state.can(action), button);
        self.answer(ui, response, action);
    }

    /// The same without a frame, and with any text.
    pub fn flat_button(&mut self, ui: &mut Ui, action: Action, text: &str) {
        let (can, is_on) = (
            self.state.can(action),
            self.state.is_on(action) == Some(true),
        );
        let response = ui.add_enabled(can, Button::selectable(is_on, text));
        response.widget_info(|| WidgetInfo::selected(Role::Button, can, is_on, action.label()));
        self.answer(ui, response, action);
    }

    fn answer(&mut self, ui: &Ui, response: Response, action: Action) {
        let tip = format!("{}  ({})", action.label(), key_text(ui, action));
        if response
            .on_hover_text(&tip)
            .on_disabled_hover_text(&tip)
            .clicked()
        {
            self.send(Command::Do(action));
        }
    }

    /// Lets controls work on a copy of the settings, and asks for it if they have changed it.
    pub fn edit_settings(&mut self, edit: impl FnOnce(&mut Settings)) {
        let mut settings = self.state.settings.clone();
        edit(&mut settings);
        if settings != self.state.settings {
            self.send(Command::SetSettings(settings));
        }
    }
}
