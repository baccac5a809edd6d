//! The Materials tab: colours, textures, their memory and where they were found.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use egui::{
    Align, Button, Color32, ColorImage, Label, Rect, RichText, Role, ScrollArea, Sense, StrokeKind,
    TextureHandle, TextureOptions, Ui, UiBuilder, Vec2, WidgetInfo, pos2, vec2,
};
use image::RgbaImage;

use super::Board;
use super::widgets::{self, cell, warning_text};
use crate::app::action::{self, Action};
use crate::app::command::{Command, Purpose};
use crate::app::shown::Shown;
use crate::app::state::Selection;
use crate::inspect::outline::Item;
use crate::inspect::words::{bytes, counted, finish};
use crate::math::byte_from_unit;
use crate::scene::map::Channel;
use crate::scene::{ImageId, Map, Material, MaterialId, Scene};

const TITLE_HEIGHT: f32 = 28.0;
const FINISH_HEIGHT: f32 = 20.0;
const MAP_HEIGHT: f32 = 62.0;
/// A material's name and thumbnails start this far in, to the right of its colour swatch.
const INDENT: f32 = 28.0;
const THUMBNAIL_SIDE: f32 = 54.0;
const LINE_HEIGHT: f32 = 18.0;
const CODE_WIDTH: f32 = 60.0;
/// The rough width of a character of small text.
const SMALL_CHAR_WIDTH: f32 = 6.0;

/// The thumbnails of one scene that have been uploaded as egui textures.
#[derive(Default)]
pub struct Thumbnails {
    scene: Weak<Scene>,
    textures: BTreeMap<ImageId, TextureHandle>,
}

impl Thumbnails {
    /// Forgets the textures if they belong to another scene.
    fn switch_to(&mut self, scene: &Arc<Scene>) {
        let scene = Arc::downgrade(scene);
        if !self.scene.ptr_eq(&scene) {
            self.scene = scene;
            self.textures.clear();
        }
    }

    /// Paints a thumbnail as large as fits in the square, and uploads it the first time.
    fn paint(&mut self, ui: &Ui, square: Rect, id: ImageId, pixels: &RgbaImage) {
        let texture = self.textures.entry(id).or_insert_with(|| {
            let size = [pixels.width() as usize, pixels.height() as usize];
            let image = ColorImage::from_rgba_unmultiplied(size, pixels);
            ui.ctx()
                .load_texture("preview", image, TextureOptions::LINEAR)
        });

        let resolution = texture.resolution_vec2();
        let size = resolution * square.width() / resolution.max_elem();
        let place = Rect::from_center_size(square.center(), size);
        egui::Image::new(&*texture)
            .corner_radius(4)
            .paint_at(ui, place);
    }
}

pub fn show(ui: &mut Ui, shown: &Shown, thumbnails: &mut Thumbnails, board: &mut Board) {
    thumbnails.switch_to(shown.scene());

    ui.add_space(4.0);
    ui.label(totals(shown));
    missing_textures(ui, shown, board);
    input_choice(ui, board);

    let area = ScrollArea::vertical().auto_shrink(false);
    area.show_viewport(ui, |ui, in_sight| {
        material_list(ui, in_sight, shown, thumbnails, board)
    });
}

/// The number of materials and, if any textures were found, their number and memory.
fn totals(shown: &Shown) -> String {
    let material_count = shown.scene().file_materials().count();
    let materials = counted(material_count as u64, "material", "materials");
    if shown.texture_bytes.is_empty() {
        return materials;
    }

    let textures = counted(shown.texture_bytes.len() as u64, "texture", "textures");
    let memory = bytes(shown.texture_bytes.values().sum());
    format!("{materials}, {textures} in {memory}")
}

fn missing_textures(ui: &mut Ui, shown: &Shown, board: &Board) {
    let count = shown.missing_images().count();
    if count == 0 {
        return;
    }

    let textures_are = counted(count as u64, "texture is", "textures are");
    let hint = if board.takes_drops {
        "Drop the images or their folder on the window."
    } else {
        "Locate supplies them."
    };
    let text = warning_text(ui, format!("{textures_are} missing. {hint}"));
    ui.add(Label::new(text).wrap());
}

/// Buttons that show one input of the lighting alone on the model.
fn input_choice(ui: &mut Ui, board: &mut Board) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        for entry in action::INPUTS.entries {
            board.button(ui, entry.action);
        }
        board.button(ui, Action::UvLayout);
    });
    ui.add_space(4.0);
}

/// Takes the room of all materials, but lays out only those in sight.
fn material_list(
    ui: &mut Ui,
    in_sight: Rect,
    shown: &Shown,
    thumbnails: &mut Thumbnails,
    board: &mut Board,
) {
    let origin = ui.max_rect().min;
    let width = ui.available_width();
    let ids = (0..).map(MaterialId);

    let mut top = 0.0;
    for (material, id) in shown.scene().materials.iter().zip(ids) {
        let map_count = material.maps.len();
        let height = TITLE_HEIGHT + FINISH_HEIGHT + MAP_HEIGHT * map_count as f32;

        if top + height >= in_sight.top() && top <= in_sight.bottom() {
            let rect = Rect::from_min_size(origin + vec2(0.0, top), vec2(width, height));
            let ui = &mut ui.new_child(UiBuilder::new().max_rect(rect).id_salt(id));
            ui.spacing_mut().item_spacing.y = 0.0;

            material_row(ui, id, material, board);
            finish_row(ui, material);
            for map in &material.maps {
                map_row(ui, map, shown, thumbnails, board);
            }
        }
        top += height;
    }
    ui.set_height(top);
}

/// A material's swatch, name and colour code.
fn material_row(ui: &mut Ui, id: MaterialId, material: &Material, board: &mut Board) {
    let name = widgets::name(&material.name);
    let item = Item::Material(id);
    let is_selected = board.is_selected(Selection::Item(item));
    let response = widgets::row(ui, TITLE_HEIGHT, &name, is_selected);
    let rect = response.rect;

    let [red, green, blue] = material.display_color().map(byte_from_unit);
    let color = Color32::from_rgb(red, green, blue);
    let swatch =
        Rect::from_center_size(pos2(rect.left() + 11.0, rect.center().y), vec2(18.0, 18.0));
    let border = ui.visuals().window_stroke;
    ui.painter()
        .rect(swatch, 4.0, color, border, StrokeKind::Outside);

    let code = format!("#{red:02x}{green:02x}{blue:02x}");
    let texts = [RichText::new(name), RichText::new(code).monospace().weak()];
    widgets::cells(ui, rect.with_min_x(rect.left() + INDENT), CODE_WIDTH, texts);

    if response.clicked() {
        board.send(Command::Select(item));
    }
}

fn finish_row(ui: &mut Ui, material: &Material) {
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), FINISH_HEIGHT));
    let line = rect
        .with_min_x(rect.left() + INDENT)
        .with_max_y(rect.bottom() - 6.0);

    cell(
        ui,
        line,
        Align::Min,
        RichText::new(finish(material)).small().weak(),
    );
}

/// A texture map's thumbnail, with three lines of text beside it.
fn map_row(ui: &mut Ui, map: &Map, shown: &Shown, thumbnails: &mut Thumbnails, board: &mut Board) {
    let id = map.image;
    let image = &shown.scene().images[id];
    let kind = role(map);
    let written = widgets::name(&image.written);

    let row_size = vec2(ui.available_width(), MAP_HEIGHT);
    let (rect, response) = ui.allocate_exact_size(row_size, Sense::hover());
    let square = Rect::from_min_size(rect.min + vec2(INDENT, 2.0), Vec2::splat(THUMBNAIL_SIDE));
    let line = |number: f32| {
        let top = square.top() + LINE_HEIGHT * number;
        let bottom = square.top() + LINE_HEIGHT * (number + 1.0);
        Rect::from_min_max(pos2(square.right() + 8.0, top), pos2(rect.right(), bottom))
    };

    let thumbnail = shown.thumbnails.get(&id);
    let backdrop = ui.visuals().extreme_bg_color;
    ui.painter().rect_filled(square, 4.0, backdrop);
    if let Some(Ok(pixels)) = thumbnail {
        thumbnails.paint(ui, square, id, pixels);
    }

    // A missing image gets a button to locate it, in place of its facts.
    let Some(found) = &image.found else {
        let warning = warning_text(ui, format!("{kind}: missing {written}"));
        cell(ui, line(0.0), Align::Min, warning);
        response.on_hover_text(written);

        let place = Rect::from_min_size(line(1.2).min, vec2(76.0, 22.0));
        if ui.place(place, Button::new("Locate…")).clicked() {
            board.send(Command::Ask(Purpose::Texture(image.written.clone())));
        }
        return;
    };

    let facts = if let Some(Err(cause)) = thumbnail {
        warning_text(ui, format!("{kind}: {}", cause.message()))
    } else {
        let [width, height] = found.size;
        let memory = bytes(shown.texture_bytes.get(&id).copied().unwrap_or(0));
        RichText::new(format!("{kind}, {width} × {height}, {memory}"))
    };
    cell(ui, line(0.0), Align::Min, facts);

    let max_chars = (line(1.0).width() / SMALL_CHAR_WIDTH) as usize;
    let path_end = widgets::name(&tail(&found.path, max_chars));
    cell(ui, line(1.0), Align::Min, RichText::new(path_end).small());

    let rule = match shown.loaded.texcoord_sets {
        0 | 1 => format!("found {}", found.rule),
        _ => format!("UV set {}, found {}", map.texcoord_set, found.rule),
    };
    let rule_text = RichText::new(&rule).small().weak();
    cell(ui, line(2.0), Align::Min, rule_text);

    let path = widgets::name(&found.path);
    response.widget_info(|| WidgetInfo::labeled(Role::Image, true, &kind));
    response.on_hover_text(format!("{path}\n{rule}\nwritten as {written}"));
}

/// What a map gives, and from which channel if it reads only one: "roughness (green)".
fn role(map: &Map) -> String {
    let kind = map.kind.label();
    let channel = match map.channel {
        Channel::Red => "red",
        Channel::Green => "green",
        Channel::Blue => "blue",
        Channel::Alpha => "alpha",
        Channel::Luminance | Channel::Coverage => return kind.to_owned(),
    };
    format!("{kind} ({channel})")
}

/// The end of a path, which says more than its start.
fn tail(path: &str, max_chars: usize) -> String {
    match path.char_indices().rev().nth(max_chars) {
        Some((start, _)) => format!("…{}", &path[start..]),
        None => path.to_owned(),
    }
}
