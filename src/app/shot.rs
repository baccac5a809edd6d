//! A picture that the user saves or copies: what it shows, and what is done to it once it is drawn.

use std::path::PathBuf;

use glam::{DVec3, UVec2, Vec2};
use image::{Pixel, Rgba, RgbaImage};

use super::state::State;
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
    /// Its ends, and its length in words.
    tape: Option<([DVec3; 2], String)>,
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

        let tape = match state.tape_ends()[..] {
            [from, to] if options.has_tape => {
                Some(([from, to], state.ruler().show(from.distance(to), 1)))
            }
            _ => None,
        };
        Self {
            path,
            view,
            size,
            is_cropped: options.is_cropped,
            tape,
        }
    }

    pub fn finished(&self, mut image: RgbaImage) -> RgbaImage {
        if let Some(([from, to], length)) = &self.tape
            && let (Some(from), Some(to)) = (self.pixel_of(*from), self.pixel_of(*to))
        {
            draw_tape(&mut image, [from, to], length, self.view.pixel_scale);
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
}

/// As panels/overlay.rs draws it in the window. `scale` is the pixels in a point.
fn draw_tape(image: &mut RgbaImage, [from, to]: [Vec2; 2], length: &str, scale: f32) {
    const SHADE: [u8; 3] = [40; 3];

    draw_capsule(image, [from, to], 2.0 * scale, SHADE);
    draw_capsule(image, [from, to], scale, TAPE_COLOR);
    for end in [from, to] {
        draw_capsule(image, [end, end], 6.0 * scale, SHADE);
        draw_capsule(image, [end, end], 4.5 * scale, TAPE_COLOR);
    }

    let mut lettering = Lettering::new();
    let label = lettering.lay_out(length.to_owned(), 14.0 * scale, f32::INFINITY);
    let middle = from.midpoint(to) - Vec2::Y * 18.0 * scale;
    let half_width = Vec2::X * label.size().x / 2.0;

    draw_capsule(
        image,
        [middle - half_width, middle + half_width],
        11.0 * scale,
        TAPE_COLOR,
    );
    lettering.stamp(image, &label, middle, [0; 3]);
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
