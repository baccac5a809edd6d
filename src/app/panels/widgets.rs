//! The few pieces that all panels are made of.

use std::path::Path;

use egui::{
    Align, Align2, Area, Button, Color32, Frame, Id, Label, Layout, Rect, Response, RichText, Role,
    ScrollArea, Sense, TextStyle, TextWrapMode, Ui, Vec2, WidgetInfo, WidgetText, vec2,
};

use super::Board;
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::settings::Settings;
use crate::app::state::Selection;
use crate::diagnostic::printable;

pub const ROW_HEIGHT: f32 = 19.0;
/// The font size of a card's title, and of a verdict at the top of a tab.
pub const TITLE_SIZE: f32 = 15.0;
/// The gap between a floating card and the edge of the picture.
pub const CARD_MARGIN: f32 = 12.0;
const MAX_NAME_CHARS: usize = 200;

/// Keys that egui spells out, each with the shorter form that we show.
const KEY_SIGNS: [(&str, &str); 5] = [
    ("Slash", "/"),
    ("Period", "."),
    ("OpenBracket", "["),
    ("CloseBracket", "]"),
    ("Escape", "Esc"),
];

/// A name from a file, made short and printable.
pub fn name(text: &str) -> String {
    if text.is_empty() {
        "(unnamed)".to_owned()
    } else {
        printable(&without_middle(text, MAX_NAME_CHARS))
    }
}

/// Keeps so many characters, mostly from the end, since that is where the names of parts tend to differ.
fn without_middle(text: &str, kept: usize) -> String {
    let count = text.chars().count();
    if count <= kept {
        return text.to_owned();
    }

    let head: String = text.chars().take(kept / 3).collect();
    let tail: String = text.chars().skip(count - (kept - kept / 3)).collect();
    format!("{head}…{tail}")
}

/// The width of one line in the font of labels and buttons.
pub fn text_width(ui: &Ui, text: &str) -> f32 {
    let font = TextStyle::Body.resolve(ui.style());
    let galley = ui
        .painter()
        .layout_no_wrap(text.to_owned(), font, Color32::PLACEHOLDER);
    galley.size().x
}

/// A name, with as much of its middle left out as is needed to fit it into a width.
pub fn fitted_name(ui: &Ui, name: &str, width: f32) -> String {
    let fits = |text: &str| text_width(ui, text) <= width;
    if fits(name) {
        return name.to_owned();
    }

    let lengths: Vec<usize> = (1..name.chars().count()).collect();
    let kept = lengths.partition_point(|&kept| fits(&without_middle(name, kept)));
    without_middle(name, kept)
}

/// The last part of a path, made short and printable.
pub fn file_name(path: &Path) -> String {
    name(&path.file_name().unwrap_or_default().to_string_lossy())
}

/// `name:line`, without the folders.
pub fn location(file: &str, line: Option<u32>) -> String {
    with_line(&file_name(Path::new(file)), line)
}

/// `file:line`, or only the file if the line is not known.
pub fn with_line(file: &str, line: Option<u32>) -> String {
    match line {
        Some(line) => format!("{file}:{line}"),
        None => file.to_owned(),
    }
}

pub fn warning_text(ui: &Ui, text: impl Into<String>) -> RichText {
    RichText::new(text).color(ui.visuals().warn_fg_color)
}

/// Keeps a value until the next frame, and returns the one that was kept before.
pub fn remember<T>(ui: &Ui, id: Id, value: T) -> T
where
    T: Clone + Default + Send + Sync + 'static,
{
    ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or_default(id), value))
}

pub fn heading(ui: &mut Ui, text: &str) {
    let text = RichText::new(text.to_uppercase())
        .small()
        .extra_letter_spacing(0.8)
        .color(ui.visuals().hyperlink_color);

    ui.add_space(10.0);
    ui.label(text);
}

pub fn note(ui: &mut Ui, text: impl Into<String>) {
    ui.add(Label::new(RichText::new(text).weak()).wrap());
}

/// Lays out the rest of a row from its right end, so what is added first stands furthest right.
pub fn from_right<T>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> T) -> T {
    ui.with_layout(Layout::right_to_left(Align::Center), contents)
        .inner
}

/// A card's title, with the button that closes it on the right. Returns the title's response.
pub fn title_row(
    ui: &mut Ui,
    title: impl Into<WidgetText>,
    close_button: impl FnOnce(&mut Ui),
) -> Response {
    let title = Label::new(title).truncate();
    let from_left = Layout::left_to_right(Align::Center);

    // The button is placed first, so that the title is cut to the room that remains.
    let row = ui.horizontal(|ui| {
        from_right(ui, |ui| {
            close_button(ui);
            ui.with_layout(from_left, |ui| ui.add(title)).inner
        })
    });
    row.inner
}

/// A label on the left and its value on the right.
pub fn fact(ui: &mut Ui, label: &str, value: impl Into<RichText>) {
    ui.scope(|ui| {
        ui.spacing_mut().interact_size.y = ROW_HEIGHT - 3.0;
        setting(ui, label, |ui| ui.add(Label::new(value.into()).truncate()));
    });
}

/// A label on the left and a control on the right.
pub fn setting<T>(ui: &mut Ui, label: &str, control: impl FnOnce(&mut Ui) -> T) -> T {
    let row = ui.horizontal(|ui| {
        ui.label(RichText::new(label).weak());
        from_right(ui, control)
    });
    row.inner
}

/// One line of text in a box, cut short to fit.
pub fn cell(ui: &Ui, rect: Rect, align: Align, text: impl Into<RichText>) {
    let text = WidgetText::from(text.into());
    let width = rect.width().max(1.0);
    let galley = text.into_galley(ui, Some(TextWrapMode::Truncate), width, TextStyle::Body);

    let place = Align2([align, Align::Center]).align_size_within_rect(galley.size(), rect);
    let color = ui.visuals().text_color();
    ui.painter().galley(place.min, galley, color);
}

/// An empty, clickable row of the full width, highlighted when it is selected or under the pointer.
pub fn row(ui: &mut Ui, height: f32, label: &str, is_selected: bool) -> Response {
    let response = ui.allocate_response(vec2(ui.available_width(), height), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_selected, label));

    if is_selected || response.contains_pointer() {
        let fill = if is_selected {
            ui.visuals().selection.bg_fill
        } else {
            ui.visuals().faint_bg_color
        };
        let highlight = response.rect.expand2(vec2(4.0, 0.0));
        ui.painter().rect_filled(highlight, 4.0, fill);
    }
    response
}

/// A row of a table. All cells but the first are right-aligned columns, and the first takes the rest.
pub fn cells(
    ui: &Ui,
    rect: Rect,
    column_width: f32,
    texts: impl IntoIterator<Item = RichText, IntoIter: ExactSizeIterator>,
) {
    let mut texts = texts.into_iter();
    let Some(first) = texts.next() else { return };
    let columns_left = rect.right() - column_width * texts.len() as f32;
    cell(ui, rect.with_max_x(columns_left - 4.0), Align::Min, first);

    for (column, text) in texts.enumerate() {
        let left = columns_left + column_width * column as f32;
        let right = columns_left + column_width * (column + 1) as f32;
        cell(
            ui,
            rect.with_min_x(left).with_max_x(right),
            Align::Max,
            text,
        );
    }
}

/// A list that scrolls once it has more than `max_rows`. Only the rows in sight are laid out.
pub fn list(
    ui: &mut Ui,
    id: &str,
    count: usize,
    max_rows: usize,
    mut show_row: impl FnMut(&mut Ui, usize),
) {
    let height = ROW_HEIGHT * count.min(max_rows) as f32;
    let area = ScrollArea::vertical()
        .id_salt(id)
        .max_height(height)
        .min_scrolled_height(height);

    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        area.show_rows(ui, ROW_HEIGHT, count, |ui, in_sight| {
            for index in in_sight {
                show_row(ui, index);
            }
        });
    });
}

/// The titles over the columns of [`cells`].
pub fn header(ui: &mut Ui, right_margin: f32, column_width: f32, titles: &[&str]) {
    let (_, rect) = ui.allocate_space(vec2(ui.available_width() - right_margin, 16.0));
    let titles = titles
        .iter()
        .map(|title| RichText::new(*title).weak().small());
    cells(ui, rect, column_width, titles);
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
        .fixed_pos(corner.pos_in_rect(&picture.shrink(CARD_MARGIN)) + offset)
        .constrain_to(picture);
    let frame = Frame::popup(ui.style())
        .inner_margin(egui::Margin::symmetric(12, 8))
        .corner_radius(8);

    let card = area.show(ui.ctx(), |ui| {
        ui.set_max_width((picture.width() - 48.0).clamp(40.0, 560.0));
        frame.show(ui, contents).inner
    });

    // A card is placed by its size in the last frame, so one that has grown needs another frame.
    let size = card.response.rect.size();
    if size != remember(ui, card.response.id.with("size"), size) {
        ui.ctx().request_repaint();
    }
    card.inner
}

/// A frameless "×". The label is its name for screen readers.
pub fn close_button(ui: &mut Ui, label: &str, tooltip: &str) -> Response {
    let response = ui.add(Button::selectable(false, "×").min_size(vec2(24.0, 0.0)));
    response.widget_info(|| WidgetInfo::labeled(Role::Button, ui.is_enabled(), label));
    response.on_hover_text(tooltip)
}

/// An action's first shortcut, or an empty string if it has none.
pub fn key_text(ui: &Ui, action: Action) -> String {
    let Some(shortcut) = action.keys().first() else {
        return String::new();
    };

    let mut text = ui.ctx().format_shortcut(shortcut);
    for (name, sign) in KEY_SIGNS {
        text = text.replace(name, sign);
    }
    text
}

impl Board<'_> {
    /// An action as a button with its key in the tooltip. A switch shows whether it is on.
    pub fn button(&mut self, ui: &mut Ui, action: Action) {
        let is_on = self.state.is_on(action) == Some(true);
        let button = Button::new(action.label()).selected(is_on);
        let response = ui.add_enabled(self.state.can(action), button);
        self.bind(ui, response, action);
    }

    /// Like [`Self::button`], but without a frame and with any text.
    pub fn flat_button(&mut self, ui: &mut Ui, action: Action, text: &str) {
        let is_enabled = self.state.can(action);
        let is_on = self.state.is_on(action) == Some(true);

        let response = ui.add_enabled(is_enabled, Button::selectable(is_on, text));
        response
            .widget_info(|| WidgetInfo::selected(Role::Button, is_enabled, is_on, action.label()));
        self.bind(ui, response, action);
    }

    /// Makes a widget stand for an action: its tooltip names the action and its key, and a click sends it.
    pub fn bind(&mut self, ui: &Ui, response: Response, action: Action) {
        let tooltip = match action.keys() {
            [] => action.label().to_owned(),
            _ => format!("{}  ({})", action.label(), key_text(ui, action)),
        };
        let response = response
            .on_hover_text(&tooltip)
            .on_disabled_hover_text(&tooltip);
        if response.clicked() {
            self.send(Command::Do(action));
        }
    }

    pub fn is_selected(&self, selection: Selection) -> bool {
        self.state.focus.selection == Some(selection)
    }

    /// Lets controls edit a copy of the settings, and sends the copy if they have changed it.
    pub fn edit_settings(&mut self, edit: impl FnOnce(&mut Settings)) {
        let mut settings = self.state.settings.clone();
        edit(&mut settings);
        if settings != self.state.settings {
            self.send(Command::SetSettings(settings));
        }
    }
}
