//! A folder as a grid of thumbnails. Only the rows in sight are laid out, and only their pictures are on the GPU.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use egui::style::ScrollAnimation;
use egui::{
    Align, Align2, Color32, ColorImage, CornerRadius, CursorIcon, FontId, Key, Modifiers, Popup,
    Pos2, Rect, RichText, Role, ScrollArea, Sense, Stroke, StrokeKind, TextStyle, TextureHandle,
    TextureOptions, Ui, Vec2, WidgetInfo, pos2, vec2,
};
use image::RgbaImage;

use super::{Board, widgets};
use crate::app::advice;
use crate::app::command::Command;
use crate::app::folder::Entry;
use crate::app::gallery::{Gallery, Tile};
use crate::app::thumbnail;
use crate::diagnostic::ErrorKind;

/// Tiles grow from this width until they fill a row.
const LEAST_TILE_WIDTH: f32 = 168.0;
const GAP: f32 = 16.0;
const MARGIN: f32 = 20.0;
const NAME_HEIGHT: f32 = 19.0;
const CAPTION_HEIGHT: f32 = 15.0;
/// The room between a picture and its name.
const TEXT_GAP: f32 = 5.0;
const CORNER_RADIUS: u8 = 8;
/// How far the tab of a folder stands above its body.
const TAB_HEIGHT: f32 = 9.0;

/// Where the tiles lie.
struct Grid {
    origin: Pos2,
    columns: usize,
    picture: Vec2,
}

impl Grid {
    fn filling(room: Rect) -> Self {
        let width = (room.width() - 2.0 * MARGIN).max(1.0) + GAP;
        let columns = ((width / (LEAST_TILE_WIDTH + GAP)) as usize).max(1);
        let tile_width = (width / columns as f32 - GAP).floor().max(1.0);

        let [picture_width, picture_height] = thumbnail::SIZE.map(|side| side as f32);
        let height = (tile_width * picture_height / picture_width).round();
        Self {
            origin: room.min + Vec2::splat(MARGIN),
            columns,
            picture: vec2(tile_width, height),
        }
    }

    /// From one tile to the next, across and down.
    fn pitch(&self) -> Vec2 {
        self.picture + vec2(GAP, TEXT_GAP + NAME_HEIGHT + CAPTION_HEIGHT + GAP)
    }

    fn tile(&self, index: usize) -> Rect {
        let cell = vec2((index % self.columns) as f32, (index / self.columns) as f32);
        let size = self.pitch() - Vec2::splat(GAP);
        Rect::from_min_size(self.origin + cell * self.pitch(), size)
    }

    fn height(&self, count: usize) -> f32 {
        count.div_ceil(self.columns) as f32 * self.pitch().y - GAP + 2.0 * MARGIN
    }

    /// The tiles in a part of the scrolled content.
    fn within(&self, part: Rect, count: usize) -> Range<usize> {
        let row_at = |y: f32| ((y - MARGIN) / self.pitch().y) as usize;
        let start = row_at(part.top()) * self.columns;
        let end = (row_at(part.bottom()) + 1) * self.columns;
        start.min(count)..end.min(count)
    }
}

/// A thumbnail with its egui texture.
type Uploaded = (Arc<RgbaImage>, TextureHandle);

#[derive(Default)]
pub struct GalleryView {
    textures: Vec<Uploaded>,
    /// As in the last frame, for the arrow keys.
    columns: usize,
    /// The entry that was last scrolled into sight because the keys are on it.
    revealed: Option<PathBuf>,
}

impl GalleryView {
    /// Takes the arrow keys and Enter, before they can count as shortcuts.
    pub fn read_keys(&self, ui: &Ui, board: &mut Board) {
        let state = board.state;
        let Some(gallery) = state.shown_gallery() else {
            return;
        };
        let is_covered = state.prompt.is_some() || state.shows_help || Popup::is_any_open(ui.ctx());
        if is_covered || ui.ctx().text_edit_focused() || gallery.entries.is_empty() {
            return;
        }

        let presses = |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key));
        let forward = presses(Key::ArrowRight) + presses(Key::ArrowDown) * self.columns;
        let back = presses(Key::ArrowLeft) + presses(Key::ArrowUp) * self.columns;

        let mut current = gallery.current;
        if forward + back > 0 {
            let last = gallery.entries.len() - 1;
            let index = match current {
                Some(index) => (index + forward).checked_sub(back).unwrap_or(index),
                None => gallery.in_sight.start,
            };
            current = Some(index.min(last));
            board.send(Command::PointAtEntry(index.min(last)));
            ui.memory_mut(|memory| memory.move_focus(egui::FocusDirection::None));
        }

        if let Some(index) = current
            && presses(Key::Enter) > 0
        {
            board.send(Command::OpenEntry(index));
        }
    }

    /// Takes all the room that is left, and returns it.
    pub fn show(&mut self, ui: &mut Ui, gallery: &Gallery, board: &mut Board) -> Rect {
        let room = ui.max_rect();
        let painter = ui.painter();
        painter.rect_filled(room, 0.0, ui.visuals().panel_fill);

        if gallery.entries.is_empty() {
            let text = "There is no model in this folder";
            let color = ui.visuals().weak_text_color();
            let font = FontId::proportional(widgets::TITLE_SIZE);
            painter.text(room.center(), Align2::CENTER_CENTER, text, font, color);
            return room;
        }

        // Each folder remembers how far it was scrolled.
        let area = ScrollArea::vertical()
            .id_salt(&gallery.folder)
            .auto_shrink(false);
        area.show_viewport(ui, |ui, part| self.tiles(ui, part, gallery, board));
        room
    }

    fn tiles(&mut self, ui: &mut Ui, part: Rect, gallery: &Gallery, board: &mut Board) {
        let count = gallery.entries.len();
        let grid = Grid::filling(ui.max_rect());
        self.columns = grid.columns;
        ui.set_height(grid.height(count));
        self.reveal_current(ui, &grid, gallery);

        let in_sight = grid.within(part, count);
        if in_sight != gallery.in_sight {
            board.send(Command::SetEntriesInSight(in_sight.clone()));
        }

        // The textures that are left in `earlier` are out of sight, and are freed.
        let mut earlier = std::mem::take(&mut self.textures);
        for index in in_sight {
            let picture = gallery
                .tile(&gallery.entries[index])
                .and_then(|tile| tile.picture.as_ref());
            let uploaded = picture.map(|picture| upload(ui, picture, &mut earlier));

            let texture = uploaded.as_ref().map(|(_, texture)| texture);
            tile(ui, &grid, gallery, index, texture, board);
            self.textures.extend(uploaded);
        }
    }

    fn reveal_current(&mut self, ui: &Ui, grid: &Grid, gallery: &Gallery) {
        let Some(index) = gallery.current else { return };
        let path = &gallery.entries[index].path;

        if self.revealed.as_ref() != Some(path) {
            self.revealed = Some(path.clone());
            let rect = grid.tile(index).expand(MARGIN);
            ui.scroll_to_rect_animation(rect, None, ScrollAnimation::none());
        }
    }
}

/// Takes a picture's texture out of those of the last frame, or else makes it.
fn upload(ui: &Ui, picture: &Arc<RgbaImage>, earlier: &mut Vec<Uploaded>) -> Uploaded {
    if let Some(index) = earlier
        .iter()
        .position(|(own, _)| Arc::ptr_eq(own, picture))
    {
        return earlier.swap_remove(index);
    }

    let size = [picture.width() as usize, picture.height() as usize];
    let image = ColorImage::from_rgba_unmultiplied(size, picture);
    let texture = ui
        .ctx()
        .load_texture("thumbnail", image, TextureOptions::LINEAR);
    (picture.clone(), texture)
}

fn tile(
    ui: &Ui,
    grid: &Grid,
    gallery: &Gallery,
    index: usize,
    texture: Option<&TextureHandle>,
    board: &mut Board,
) {
    let entry = &gallery.entries[index];
    let tile = gallery.tile(entry);
    let name = widgets::file_name(&entry.path);
    let is_current = gallery.current == Some(index);

    let rect = grid.tile(index);
    let response = ui.interact(rect, ui.scope_id().with(index), Sense::CLICK);
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_current, &name));

    let visuals = ui.visuals();
    let halo = rect.expand(GAP * 0.4);
    let halo_radius = CORNER_RADIUS + 4;
    if response.hovered() {
        let fill = visuals.widgets.inactive.bg_fill;
        ui.painter().rect_filled(halo, halo_radius, fill);
    }
    if is_current {
        let ring = Stroke::new(2.0, visuals.hyperlink_color);
        ui.painter()
            .rect_stroke(halo, halo_radius, ring, StrokeKind::Inside);
    }

    let frame = Rect::from_min_size(rect.min, grid.picture);
    picture(ui, frame, entry, tile, texture);
    let lines = rect
        .with_min_y(frame.bottom() + TEXT_GAP)
        .shrink2(vec2(3.0, 0.0));
    let short_name = fitted(ui, &name, lines.width());
    words(ui, lines, &short_name, tile);

    let mut response = response.on_hover_cursor(CursorIcon::PointingHand);
    if short_name != name {
        response = response.on_hover_text(name);
    }
    if let Some(Err(error)) = tile.map(|tile| &tile.caption) {
        response = response.on_hover_text(advice::cause(error));
    }

    // The second click of a double-click would land on a tile of the folder that the first has opened.
    if response.clicked() && !response.double_clicked() {
        board.send(Command::OpenEntry(index));
    }
}

fn picture(
    ui: &Ui,
    frame: Rect,
    entry: &Entry,
    tile: Option<&Tile>,
    texture: Option<&TextureHandle>,
) {
    let well = if entry.is_folder {
        paint_folder(ui, frame)
    } else {
        let fill = super::theme::model_tile_color(ui);
        let border = Stroke::new(1.0, ui.visuals().window_stroke.color.gamma_multiply(0.6));
        ui.painter()
            .rect(frame, CORNER_RADIUS, fill, border, StrokeKind::Inside);
        frame
    };

    if let Some(texture) = texture {
        // A folder's tab takes some height, which the picture loses from its margins.
        let kept = Rect::from_center_size(pos2(0.5, 0.5), well.size() / frame.size());
        let image = egui::Image::new(texture)
            .uv(kept)
            .corner_radius(CORNER_RADIUS);
        image.paint_at(ui, well);
    } else if !entry.is_folder {
        // The kind of file stands in until the picture is there, and where there can be none.
        let has_failed = tile.is_some_and(|tile| tile.caption.is_err());
        let extension = entry.path.extension().unwrap_or_default().to_string_lossy();
        let text = if has_failed {
            "⚠".to_owned()
        } else {
            extension.to_uppercase()
        };

        let color = ui.visuals().weak_text_color().gamma_multiply(0.55);
        let font = FontId::proportional(22.0);
        ui.painter()
            .text(well.center(), Align2::CENTER_CENTER, text, font, color);
    }
}

/// Returns the folder's body, below its tab.
fn paint_folder(ui: &Ui, frame: Rect) -> Rect {
    let [back_fill, body_fill] = super::theme::folder_tile_colors(ui);
    let body = frame.with_min_y(frame.top() + TAB_HEIGHT);

    let tab_end = pos2(
        frame.left() + frame.width() * 0.42,
        body.top() + f32::from(CORNER_RADIUS),
    );
    let tab_corners = CornerRadius {
        sw: 0,
        se: 0,
        ..CornerRadius::same(CORNER_RADIUS)
    };

    let painter = ui.painter();
    painter.rect_filled(
        Rect::from_min_max(frame.min, tab_end),
        tab_corners,
        back_fill,
    );
    painter.rect_filled(body, CORNER_RADIUS, body_fill);
    body
}

/// The name, and under it what the entry holds.
fn words(ui: &Ui, rect: Rect, name: &str, tile: Option<&Tile>) {
    let (name_line, caption_line) = rect.split_top_bottom_at_y(rect.top() + NAME_HEIGHT);
    widgets::cell(ui, name_line, Align::Min, name);

    let caption = match tile.map(|tile| &tile.caption) {
        Some(Ok(caption)) => RichText::new(caption).weak(),
        // Such a model may still open, as a simplified copy.
        Some(Err(error)) if error.kind() == ErrorKind::OverLimit => {
            RichText::new("Too large for a thumbnail").weak()
        }
        Some(Err(_)) => widgets::warning_text(ui, "Cannot be shown"),
        None => return,
    };
    widgets::cell(ui, caption_line, Align::Min, caption.small());
}

/// The files of one folder often differ only in their last letters, so a long name keeps both its ends.
fn fitted(ui: &Ui, name: &str, width: f32) -> String {
    let font = TextStyle::Body.resolve(ui.style());
    let width_of = |text: &str| {
        let galley =
            ui.painter()
                .layout_no_wrap(text.to_owned(), font.clone(), Color32::PLACEHOLDER);
        galley.size().x
    };

    let whole_width = width_of(name);
    if whole_width <= width {
        return name.to_owned();
    }

    let characters: Vec<char> = name.chars().collect();
    let with_ends = |kept: usize| {
        let start = &characters[..kept];
        let end = &characters[characters.len() - kept..];
        start.iter().chain(&['…']).chain(end).collect::<String>()
    };
    let most_kept = (characters.len() as f32 * width.max(0.0) / whole_width / 2.0) as usize;
    let mut candidates = (0..=most_kept).rev().map(with_ends);
    candidates
        .find(|text| width_of(text) <= width)
        .unwrap_or_default()
}
