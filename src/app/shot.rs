//! A picture that the user saves or copies: what it shows, and what is done to it once it is drawn.

use std::path::PathBuf;

use glam::{DVec3, UVec2, Vec2};
use image::{Pixel, Rgba, RgbaImage};

use super::state::{State, TapeDrawing};
use crate::lettering::Lettering;
use crate::render;
use crate::view::{InstanceSet, Overlay, View};

/// The colour of the measuring tape.
pub const TAPE_COLOR: [u8; 3] = [255, 196, 60];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PictureOptions {
    /// In pixels. `None` is the size in the window.
    pub size: Option<[u32; 2]>,
    pub is_transparent: bool,
    pub is_cropped: bool,
    pub has_grid: bool,
    pub has_tape: bool,
}

impl PictureOptions {
    pub const AS_IN_WINDOW: Self = Self {
        size: None,
        is_transparent: false,
        is_cropped: false,
        has_grid: true,
        has_tape: true,
    };

    pub const LONGEST_SIDE: u32 = 8192;
}

#[derive(Clone, Debug, PartialEq)]
pub struct Shot {
    /// `None` is the clipboard.
    pub path: Option<PathBuf>,
    pub view: View,
    pub size: [u32; 2],
    is_cropped: bool,
    tape: Option<TapeDrawing>,
}

impl Shot {
    pub fn new(state: &State, options: PictureOptions, path: Option<PathBuf>) -> Self {
        let size = options.size.unwrap_or(state.viewport);

        let mut view = state.view.clone();
        view.selected = InstanceSet::default();
        view.overlays.retain(|&overlay| overlay != Overlay::Picked);
        view.grid = view
            .grid
            .filter(|_| options.has_grid && !options.is_cropped);
        view.pixel_scale *= size[1] as f32 / state.viewport[1] as f32;

        // The grid and the backdrop reach to the edges, and would leave nothing to crop.
        view.lighting.shows_backdrop &= !options.is_cropped;
        if options.is_transparent {
            view.background = None;
            view.lighting.shows_backdrop = false;
        }

        let tape =
            Some(state.tape_drawing()).filter(|tape| options.has_tape && tape.reading.is_some());
        Self {
            path,
            view,
            size,
            is_cropped: options.is_cropped,
            tape,
        }
    }

    pub fn finished(&self, mut image: RgbaImage) -> RgbaImage {
        if let Some(tape) = &self.tape {
            self.draw_tape(&mut image, tape);
        }

        if self.is_cropped {
            render::cropped(image, self.view.background)
        } else {
            image
        }
    }

    fn pixel_of(&self, point: DVec3) -> Option<Vec2> {
        let place = self.view.camera.project(point)?.as_vec2();
        let size = UVec2::from(self.size).as_vec2();

        Some((size + Vec2::new(place.x, -place.y) * size.y) / 2.0)
    }

    /// As panels/tape.rs draws it in the window.
    fn draw_tape(&self, image: &mut RgbaImage, tape: &TapeDrawing) {
        const SHADE: [u8; 3] = [40; 3];

        let scale = self.view.pixel_scale;
        let path: Option<Vec<Vec2>> = tape
            .path
            .iter()
            .map(|&point| self.pixel_of(point))
            .collect();
        for (radius, color) in [(2.0, SHADE), (1.0, TAPE_COLOR)] {
            for step in path.as_deref().unwrap_or_default().windows(2) {
                draw_capsule(image, [step[0], step[1]], radius * scale, color);
            }
        }
        for end in tape.ends.iter().filter_map(|&end| self.pixel_of(end)) {
            draw_capsule(image, [end, end], 6.0 * scale, SHADE);
            draw_capsule(image, [end, end], 4.5 * scale, TAPE_COLOR);
        }

        if let Some((text, point)) = &tape.reading
            && let Some(place) = self.pixel_of(*point)
        {
            let mut lettering = Lettering::new();
            let label = lettering.lay_out(text.clone(), 14.0 * scale, f32::INFINITY);
            let middle = place - Vec2::Y * 20.0 * scale;
            let half_width = Vec2::X * label.size().x / 2.0;

            draw_capsule(
                image,
                [middle - half_width, middle + half_width],
                11.0 * scale,
                TAPE_COLOR,
            );
            lettering.stamp(image, &label, middle, [0; 3]);
        }
    }
}

/// Paints all that lies within a radius of a segment.
fn draw_capsule(
    image: &mut RgbaImage,
    [from, to]: [Vec2; 2],
    radius: f32,
    [red, green, blue]: [u8; 3],
) {
    let first = (from.min(to) - radius - 1.0).as_uvec2();
    let end = (from.max(to) + radius + 1.0)
        .as_uvec2()
        .min(image.dimensions().into());
    let run = to - from;

    for y in first.y..end.y {
        for x in first.x..end.x {
            let offset = UVec2::new(x, y).as_vec2() + 0.5 - from;
            let along = (offset.dot(run) / run.length_squared().max(f32::EPSILON)).clamp(0.0, 1.0);
            let cover = radius + 0.5 - offset.distance(run * along);

            if cover > 0.0 {
                image[(x, y)].blend(&Rgba([red, green, blue, (255.0 * cover) as u8]));
            }
        }
    }
}
