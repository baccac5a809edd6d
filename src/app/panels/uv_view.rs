//! The card that shows the selection's texcoords over its texture.

use std::sync::{Arc, Weak};

use egui::{Align2, Button, ColorImage, Rect, RichText, TextureHandle, TextureOptions, Ui, Vec2};

use super::{Board, card_place, widgets};
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::shown::Shown;
use crate::app::uv_layout::UvLayout;
use crate::inspect::words::counted;

/// The layout that egui has as a texture.
#[derive(Default)]
pub struct UvView(Option<(Weak<UvLayout>, TextureHandle)>);

impl UvView {
    pub fn show(&mut self, ui: &Ui, picture: Rect, board: &mut Board) {
        let state = board.state;
        let (true, Some(shown)) = (state.shows_uv_layout && state.shows_interface, &state.shown)
        else {
            self.0 = None;
            return;
        };

        let room = card_place::width_left(picture, state) - 4.0 * widgets::CARD_MARGIN;
        let side = (picture.size().min_elem() * 0.5)
            .min(room)
            .clamp(120.0, 420.0);
        widgets::floating(ui, "uv", picture, Align2::RIGHT_BOTTOM, Vec2::ZERO, |ui| {
            ui.set_width(side);

            let title = RichText::new("UV layout").size(widgets::TITLE_SIZE);
            widgets::title_row(ui, title, |ui| {
                if widgets::close_button(ui, "Close the UV layout", "Close").clicked() {
                    board.send(Command::Do(Action::UvLayout));
                }
                set_choice(ui, shown, board);
            });

            match shown.uv_layout() {
                None => widgets::note(ui, "Drawing…"),
                Some(layout) if layout.triangles == 0 => {
                    widgets::note(ui, "These faces have no texture coordinates in this set.")
                }
                Some(layout) => self.paint(ui, layout, side),
            }
        });
    }

    fn paint(&mut self, ui: &mut Ui, layout: &Arc<UvLayout>, side: f32) {
        self.0
            .take_if(|(held, _)| !held.ptr_eq(&Arc::downgrade(layout)));
        let (_, texture) = self.0.get_or_insert_with(|| {
            let size = [
                layout.image.width() as usize,
                layout.image.height() as usize,
            ];
            let image = ColorImage::from_rgba_unmultiplied(size, &layout.image);
            (
                Arc::downgrade(layout),
                ui.ctx().load_texture(
                    "uv",
                    image,
                    TextureOptions::LINEAR.with_mipmap_mode(Some(egui::TextureFilter::Linear)),
                ),
            )
        });

        let (_, square) = ui.allocate_space(Vec2::splat(side));
        egui::Image::new(&*texture).paint_at(ui, square);

        let triangles = counted(layout.triangles, "triangle", "triangles");
        match &layout.texture {
            Some(name) => widgets::note(ui, format!("{triangles} on {}", widgets::name(name))),
            None => widgets::note(ui, triangles),
        }
    }
}

/// A button for each texcoord set, from the right, if there are several.
pub fn set_choice(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    if shown.loaded.texcoord_sets < 2 {
        return;
    }

    for set in (0..shown.loaded.texcoord_sets).rev() {
        let button = Button::new(set.to_string()).selected(set == board.state.view.texcoord_set);
        if ui
            .add(button)
            .on_hover_text(format!("Texture coordinates, set {set}"))
            .clicked()
        {
            board.send(Command::SetTexcoordSet(set));
        }
    }
}
