//! Writes text into a picture with the window's fonts: its own, and the system's for other scripts.

use std::sync::Arc;

use egui::epaint::text::{Fonts, LayoutJob, TextOptions, TextWrapping};
use egui::{Color32, FontDefinitions, FontId, Galley, Pos2};
use egui_system_font_provider::SystemFontProvider;
use glam::Vec2;
use image::{Pixel, Rgba, RgbaImage};

pub struct Lettering(Fonts);

impl Lettering {
    pub fn new() -> Self {
        let fonts = Fonts::new(TextOptions::default(), FontDefinitions::default());
        Self(fonts.with_font_providers(vec![Arc::new(SystemFontProvider::new())]))
    }

    /// One line, cut short where it is too long. Sizes are in pixels.
    pub fn lay_out(&mut self, text: String, size: f32, most_width: f32) -> Arc<Galley> {
        let mut job =
            LayoutJob::simple_singleline(text, FontId::proportional(size), Color32::WHITE);
        job.wrap = TextWrapping::truncate_at_width(most_width);

        self.0.with_pixels_per_point(1.0).layout_job(job)
    }

    pub fn stamp(
        &self,
        image: &mut RgbaImage,
        line: &Galley,
        middle: Vec2,
        [red, green, blue]: [u8; 3],
    ) {
        let atlas = self.0.texture_atlas().image();
        let start = Pos2::new(middle.x, middle.y) - line.size() / 2.0;

        for row in &line.rows {
            for glyph in &row.glyphs {
                let region = glyph.uv_rect;
                let corner =
                    (start + row.pos.to_vec2() + glyph.pos.to_vec2() + region.offset).round();

                for (atlas_row, y) in (region.min[1]..region.max[1]).zip(corner.y as i32..) {
                    for (atlas_column, x) in (region.min[0]..region.max[0]).zip(corner.x as i32..) {
                        if let Some(pixel) = image.get_pixel_mut_checked(x as u32, y as u32) {
                            let cover = atlas[(atlas_column.into(), atlas_row.into())].a();
                            pixel.blend(&Rgba([red, green, blue, cover]));
                        }
                    }
                }
            }
        }
    }
}
