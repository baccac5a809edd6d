//! The Materials tab: colours, textures, their memory and where they were found.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use egui::{
    Align, Color32, ColorImage, Rect, RichText, ScrollArea, Sense, StrokeKind, TextureHandle,
    TextureOptions, Ui, UiBuilder, pos2, vec2,
};

use super::{Board, widgets};
use crate::app::command::{Command, Purpose};
use crate::app::shown::Shown;
use crate::app::state::Selection;
use crate::inspect::outline::Item;
use crate::inspect::words::{bytes, counted};
use crate::math::byte_from_unit;
use crate::scene::material::{FoundImage, MapKind};
use crate::scene::{ImageId, Material, MaterialId, Scene};

const TITLE_HEIGHT: f32 = 28.0;
const MAP_HEIGHT: f32 = 62.0;

/// The thumbnails that egui has got, of one scene.
#[derive(Default)]
pub struct Previews {
    scene: Weak<Scene>,
    textures: BTreeMap<ImageId, TextureHandle>,
}

/// With mipmaps, which add a third.
fn gpu_bytes(image: &FoundImage) -> u64 {
    u64::from(image.size[0]) * u64::from(image.size[1]) * 16 / 3
}

pub fn show(ui: &mut Ui, shown: &Shown, previews: &mut Previews, board: &mut Board) {
    let scene = shown.scene();
    if !previews.scene.ptr_eq(&Arc::downgrade(scene)) {
        *previews = Previews {
            scene: Arc::downgrade(scene),
            textures: BTreeMap::new(),
        };
    }
    ui.add_space(4.0);
    let found = || scene.images.iter().filter_map(|image| image.found.as_ref());
    let textures = match found().count() {
        0 => String::new(),
        count => {
            format!(
                ", {} in {}",
                counted(count as u64, "texture", "textures"),
                bytes(found().map(gpu_bytes).sum())
            )
        }
    };
    ui.label(counted(scene.materials.len() as u64, "material", "materials") + &textures);
    if let missing @ 1.. = shown.missing_images().count() {
        let hint = if board.takes_drops {
            "Drop the images or their folder on the window."
        } else {
            "Locate supplies them."
        };
        let text = format!(
            "{} missing. {hint}",
            counted(missing as u64, "texture is", "textures are")
        );
        ui.add(egui::Label::new(RichText::new(text).color(ui.visuals().warn_fg_color)).wrap());
    }
    let height_of = |material: &Material| {
        TITLE_HEIGHT + MAP_HEIGHT * material.maps.iter().flatten().count() as f32
    };
    ScrollArea::vertical()
        .auto_shrink(false)
        .show_viewport(ui, |ui, in_sight| {
            let (origin, width, mut top) = (ui.max_rect().min, ui.available_width(), 0.0);
            for (material, id) in scene.materials.iter().zip((0..).map(MaterialId)) {
                let height = height_of(material);
                if top + height >= in_sight.top() && top <= in_sight.bottom() {
                    let rect = Rect::from_min_size(origin + vec2(0.0, top), vec2(width, height));
                    let ui = &mut ui.new_child(UiBuilder::new().max_rect(rect).id_salt(id));
                    ui.spacing_mut().item_spacing.y = 0.0;
                    title(ui, id, material, board);
                    for (kind, map) in MapKind::ALL
                        .into_iter()
                        .filter_map(|kind| Some((kind, material.map(kind)?)))
                    {
                        texture(ui, kind, map.image, shown, previews, board);
                    }
                }
                top += height;
            }
            ui.set_height(top);
        });
}

fn title(ui: &mut Ui, id: MaterialId, material: &Material, board: &mut Board) {
    let (name, item) = (widgets::name(&material.name), Item::Material(id));
    let response = widgets::row(
        ui,
        TITLE_HEIGHT,
        &name,
        board.state.focus.subject == Some(Selection::Item(item)),
    );
    let (rect, [red, green, blue]) = (response.rect, material.color.map(byte_from_unit));
    let swatch =
        Rect::from_center_size(pos2(rect.left() + 11.0, rect.center().y), vec2(18.0, 18.0));
    ui.painter().rect(
        swatch,
        4.0,
        Color32::from_rgb(red, green, blue),
        ui.visuals().window_stroke,
        StrokeKind::Outside,
    );
    let opacity = if material.opacity < 1.0 {
        format!("{:.0}%  ", material.opacity * 100.0)
    } else {
        String::new()
    };
    let value = RichText::new(format!("{opacity}#{red:02x}{green:02x}{blue:02x}"))
        .monospace()
        .weak();
    widgets::cells(
        ui,
        rect.with_min_x(rect.left() + 28.0),
        if opacity.is_empty() { 60.0 } else { 100.0 },
        [RichText::new(name), value],
    );
    if response.clicked() {
        board.send(Command::Select(item));
    }
}

fn texture(
    ui: &mut Ui,
    kind: MapKind,
    id: ImageId,
    shown: &Shown,
    previews: &mut Previews,
    board: &mut Board,
) {
    let image = &shown.scene().images[id];
    let (rect, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), MAP_HEIGHT), Sense::hover());
    let square = Rect::from_min_size(rect.min + vec2(28.0, 2.0), vec2(54.0, 54.0));
    let line = |number: f32| {
        Rect::from_min_max(
            pos2(square.right() + 8.0, square.top() + 18.0 * number),
            pos2(rect.right(), square.top() + 18.0 * (number + 1.0)),
        )
    };
    ui.painter()
        .rect_filled(square, 4.0, ui.visuals().extreme_bg_color);
    let thumbnail = shown.thumbnails.get(&id);
    if let Some(Ok(thumbnail)) = thumbnail {
        let size = [thumbnail.width() as usize, thumbnail.height() as usize];
        let load = || {
            ui.ctx().load_texture(
                "preview",
                ColorImage::from_rgba_unmultiplied(size, thumbnail),
                TextureOptions::LINEAR,
            )
        };
        let texture = previews.textures.entry(id).or_insert_with(load);
        let place = Rect::from_center_size(
            square.center(),
            texture.resolution_vec2() * square.width() / texture.resolution_vec2().max_elem(),
        );
        egui::Image::new(&*texture)
            .corner_radius(4)
            .paint_at(ui, place);
    }
    let warning = |text: String| RichText::new(text).color(ui.visuals().warn_fg_color);
    let Some(found) = &image.found else {
        widgets::cell(
            ui,
            line(0.0),
            Align::Min,
            warning(format!(
                "{}: missing {}",
                kind.label(),
                widgets::name(&image.written)
            )),
        );
        response.on_hover_text(widgets::name(&image.written));
        if ui
            .place(
                Rect::from_min_size(line(1.2).min, vec2(76.0, 22.0)),
                egui::Button::new("Locate…"),
            )
            .clicked()
        {
            board.send(Command::Ask(Purpose::Texture(image.written.clone())));
        }
        return;
    };
    let facts = match thumbnail {
        Some(Err(cause)) => warning(format!("{}: {}", kind.label(), cause.message())),
        _ => RichText::new(format!(
            "{}, {} × {}, {}",
            kind.label(),
            found.size[0],
            found.size[1],
            bytes(gpu_bytes(found))
        )),
    };
    widgets::cell(ui, line(0.0), Align::Min, facts);
    widgets::cell(
        ui,
        line(1.0),
        Align::Min,
        RichText::new(widgets::name(&tail(
            &found.path,
            (line(1.0).width() / 6.0) as usize,
        )))
        .small(),
    );
    widgets::cell(
        ui,
        line(2.0),
        Align::Min,
        RichText::new(format!("found {}", found.rule))
            .small()
            .weak(),
    );
    response.on_hover_text(format!(
        "{}\nfound {}\nwritten as {}",
        widgets::name(&found.path),
        found.rule,
        widgets::name(&image.written)
    ));
}

/// The end of a path, which says more than its start.
fn tail(path: &str, most: usize) -> String {
    path.char_indices().rev().nth(most).map_or_else(
        || path.to_owned(),
        |(start, _)| format!("…{}", &path[start..]),
    )
}
