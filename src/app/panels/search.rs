//! The box that finds a command, a tab or a setting by its name.

use egui::text_edit::TextEditState;
use egui::{
    Align, Align2, Event, Frame, Id, Key, Modal, Modifiers, Response, RichText, Role, ScrollArea,
    Sense, TextEdit, Ui, Vec2, WidgetInfo, vec2,
};

use super::search_index::{self, Entry};
use super::{Board, menu, widgets};
use crate::app::action::Action;
use crate::app::command::Command;

const WIDTH: f32 = 440.0;
/// How far below the top of the window the box hangs.
const TOP: f32 = 56.0;
const ROW_HEIGHT: f32 = 25.0;
const MAX_ROWS: f32 = 12.0;
const GROUP_WIDTH: f32 = 110.0;
const KEY_WIDTH: f32 = 84.0;

#[derive(Default)]
pub struct SearchBox {
    typed: String,
    /// The row that Enter chooses.
    cursor: usize,
}

impl SearchBox {
    pub fn show(&mut self, ui: &Ui, board: &mut Board) {
        if !board.state.shows_search {
            *self = Self::default();
            return;
        }

        let id = Id::unique("search");
        let modal = Modal::new(id)
            .area(Modal::default_area(id).anchor(Align2::CENTER_TOP, vec2(0.0, TOP)))
            .frame(Frame::window(ui.style()).inner_margin(10))
            .show(ui.ctx(), |ui| self.contents(ui, board));

        // The box closes first, so that a command such as Cancel is not about the box itself.
        if modal.should_close() || modal.inner.is_some() {
            board.send(Command::Do(Action::Search));
        }
        if let Some(command) = modal.inner {
            board.send(command);
        }
    }

    /// Returns the command that was chosen.
    fn contents(&mut self, ui: &mut Ui, board: &Board) -> Option<Command> {
        ui.set_width((ui.ctx().content_rect().width() - 48.0).clamp(100.0, WIDTH));

        // These keys are taken before the text field can see them.
        let [ups, downs, enters] = [Key::ArrowUp, Key::ArrowDown, Key::Enter]
            .map(|key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)));
        let is_edited = self.field(ui);
        if is_edited {
            self.cursor = 0;
        }

        let mut found = search_index::find(ui, board.state, &self.typed);
        ui.add_space(2.0);
        if found.is_empty() {
            widgets::note(ui, "No command has such a name.");
            return None;
        }

        let last = found.len() - 1;
        self.cursor = (self.cursor + downs).saturating_sub(ups).min(last);
        let clicked = self.list(ui, &found, is_edited || ups + downs > 0);

        let chosen = clicked.or((enters > 0).then_some(self.cursor))?;
        let entry = found.swap_remove(chosen);
        entry.is_enabled.then_some(entry.command)
    }

    /// Returns whether the text has changed.
    fn field(&mut self, ui: &mut Ui) -> bool {
        let before = self.typed.clone();
        let field = TextEdit::singleline(&mut self.typed)
            .hint_text("Search for a command, a tab or a setting")
            .desired_width(f32::INFINITY)
            .margin(vec2(8.0, 6.0));
        // The theme's ring of focus would glare around a field that always has it.
        ui.visuals_mut().selection.stroke.color = ui.visuals().hyperlink_color;
        let response = ui.add(field);

        // When frames are slow, the first letters come before the field has the focus.
        if !response.has_focus() {
            for event in ui.input(|input| input.events.clone()) {
                if let Event::Text(text) = event {
                    self.typed += &text;
                }
            }
            ui.data_mut(|data| data.remove::<TextEditState>(response.id));
            response.request_focus();
        }
        self.typed != before
    }

    /// Returns the row that was clicked.
    fn list(&mut self, ui: &mut Ui, found: &[Entry], follows_cursor: bool) -> Option<usize> {
        let room = ui.ctx().content_rect().height() - TOP - 80.0;
        let rows = (room / ROW_HEIGHT).floor().clamp(1.0, MAX_ROWS);
        let height = rows.min(found.len() as f32) * ROW_HEIGHT;
        let has_pointer_moved = ui.input(|input| input.pointer.delta() != Vec2::ZERO);

        let mut clicked = None;
        let area = ScrollArea::vertical()
            .max_height(height)
            .min_scrolled_height(height)
            .animated(false);
        area.show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for (index, entry) in found.iter().enumerate() {
                let response = row(ui, entry, index == self.cursor);
                if index == self.cursor && follows_cursor {
                    response.scroll_to_me(None);
                }
                if response.hovered() && has_pointer_moved {
                    self.cursor = index;
                }
                if response.clicked() {
                    clicked = Some(index);
                }
            }
        });
        clicked
    }
}

fn row(ui: &mut Ui, entry: &Entry, is_at_cursor: bool) -> Response {
    let response = ui.allocate_response(vec2(ui.available_width(), ROW_HEIGHT), Sense::CLICK);
    response.widget_info(|| {
        WidgetInfo::selected(Role::Button, entry.is_enabled, is_at_cursor, &entry.label)
    });
    let rect = response.rect;
    if !ui.is_rect_visible(rect) {
        return response;
    }

    let visuals = ui.visuals();
    let (fill, color) = if entry.is_enabled {
        (visuals.selection.bg_fill, visuals.text_color())
    } else {
        (visuals.faint_bg_color, visuals.weak_text_color())
    };
    if is_at_cursor {
        ui.painter().rect_filled(rect, 5.0, fill);
    }
    if entry.is_on {
        menu::paint_check_mark(ui, rect.left_center() + vec2(menu::GUTTER / 2.0, 0.0));
    }

    let text = rect
        .with_min_x(rect.left() + menu::GUTTER)
        .with_max_x(rect.right() - 8.0);
    let (rest, key) = text.split_left_right_at_x(text.right() - KEY_WIDTH);
    let group_width = GROUP_WIDTH.min(rest.width() / 3.0);
    let (label, group) = rest.split_left_right_at_x(rest.right() - group_width);

    let aside = if is_at_cursor {
        color
    } else {
        visuals.weak_text_color()
    };
    widgets::cell(
        ui,
        label,
        Align::Min,
        RichText::new(&entry.label).color(color),
    );
    widgets::cell(
        ui,
        group,
        Align::Max,
        RichText::new(entry.group).small().color(aside),
    );
    widgets::cell(ui, key, Align::Max, RichText::new(&entry.key).color(aside));
    response
}
