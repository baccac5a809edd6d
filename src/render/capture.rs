//! A finished picture of any size, drawn in tiles and a little at a time.

use std::time::{Duration, Instant};

use glam::Vec3;
use image::{GenericImageView, RgbaImage, imageops};

use super::frame::Region;
use super::{Detail, Renderer, Stage};
use crate::diagnostic::Result;
use crate::limits;
use crate::view::View;

/// Refining a tile of this side takes about 400 MB.
const TILE_SIDE: u32 = 2048;

/// Tiles overlap by this much, since filters look at a pixel's neighbours and a large point reaches in from outside.
const TILE_MARGIN: u32 = 32;

/// The longer side of the trial picture that gives all tiles their bounce light.
const TRIAL_SIDE: u32 = 384;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Quality {
    /// Fine, unless that would take seconds
    #[default]
    Auto,
    /// The window's first frame
    Draft,
    /// What the window settles to at rest, with occlusion and shadows
    Fine,
}

/// What is drawn in one go.
#[derive(Clone, Copy)]
enum Sitting {
    Trial(Region),
    /// What is drawn, and the part of it that is kept.
    Tile {
        drawn: Region,
        kept: Region,
    },
}

pub struct Capture {
    view: View,
    is_fine: bool,
    /// The next comes last.
    sittings: Vec<Sitting>,
    total: usize,
    has_begun: bool,
    bounce: Option<Vec3>,
    image: RgbaImage,
}

impl Capture {
    pub fn new(
        renderer: &Renderer,
        stage: &Stage,
        view: View,
        size: [u32; 2],
        quality: Quality,
    ) -> Result<Self> {
        limits::IMAGE_PIXELS.check(size[0] as usize * size[1] as usize)?;

        let is_fine = renderer.refines_under(quality, stage);
        let mut sittings = tiles(size);
        if is_fine && sittings.len() > 1 {
            let longer = size[0].max(size[1]);
            sittings.push(Sitting::Trial(
                size.map(|side| (side * TRIAL_SIDE / longer).max(1)).into(),
            ));
        }

        Ok(Self {
            view,
            is_fine,
            total: sittings.len(),
            sittings,
            has_begun: false,
            bounce: None,
            image: RgbaImage::new(size[0], size[1]),
        })
    }

    pub fn fraction(&self, renderer: &Renderer) -> f32 {
        let done = self.total - self.sittings.len();
        (done as f32 + renderer.refined_fraction()) / self.total as f32
    }

    /// Works for about as long as it is given. Returns the picture, with straight alpha, once it is finished.
    pub fn advance(
        &mut self,
        renderer: &mut Renderer,
        stage: &mut Stage,
        time: Duration,
    ) -> Result<Option<RgbaImage>> {
        let began = Instant::now();

        while let Some(&sitting) = self.sittings.last() {
            let Some(time_left) = time.checked_sub(began.elapsed()) else {
                return Ok(None);
            };
            let (Sitting::Trial(region) | Sitting::Tile { drawn: region, .. }) = sitting;

            if !std::mem::replace(&mut self.has_begun, true) {
                renderer.draw(stage, &self.view, region, Detail::Still)?;
                if self.is_fine {
                    renderer.begin_refining(stage, &self.view, false, self.bounce)?;
                }
            } else if renderer.is_refining() {
                renderer.refine(stage, &self.view, time_left)?;
            } else {
                self.keep(sitting, renderer)?;
            }
        }
        Ok(Some(std::mem::take(&mut self.image)))
    }

    fn keep(&mut self, sitting: Sitting, renderer: &Renderer) -> Result<()> {
        match sitting {
            Sitting::Trial(_) => self.bounce = renderer.bounce(),
            Sitting::Tile { .. } if self.total == 1 => self.image = renderer.image()?,
            Sitting::Tile { drawn, kept } => {
                // An image counts its rows from the top.
                let top_of = |region: Region| region.whole[1] - region.corner[1] - region.size[1];
                let tile = renderer.image()?;
                let part = tile.view(
                    kept.corner[0] - drawn.corner[0],
                    top_of(kept) - top_of(drawn),
                    kept.size[0],
                    kept.size[1],
                );

                imageops::replace(
                    &mut self.image,
                    &*part,
                    kept.corner[0].into(),
                    top_of(kept).into(),
                );
            }
        }

        self.sittings.pop();
        self.has_begun = false;
        Ok(())
    }

    pub fn finish(mut self, renderer: &mut Renderer, stage: &mut Stage) -> Result<RgbaImage> {
        loop {
            if let Some(image) = self.advance(renderer, stage, Duration::MAX)? {
                return Ok(image);
            }
        }
    }
}

/// All tiles are drawn at one size, so that their framebuffers are made once.
fn tiles(whole: [u32; 2]) -> Vec<Sitting> {
    // Along one side: where each kept stretch starts and how long it is, and the same for what is drawn.
    let stretches = |length: u32| {
        let kept_length = length.div_ceil(length.div_ceil(TILE_SIDE));
        let drawn_length = length.min(kept_length + 2 * TILE_MARGIN);

        (0..length).step_by(kept_length as usize).map(move |start| {
            let drawn_start = start.saturating_sub(TILE_MARGIN).min(length - drawn_length);
            (
                [start, kept_length.min(length - start)],
                [drawn_start, drawn_length],
            )
        })
    };
    let region = |[x, width]: [u32; 2], [y, height]: [u32; 2]| Region {
        whole,
        corner: [x, y],
        size: [width, height],
    };

    let mut tiles = Vec::new();
    for (kept_rows, drawn_rows) in stretches(whole[1]) {
        for (kept_columns, drawn_columns) in stretches(whole[0]) {
            tiles.push(Sitting::Tile {
                drawn: region(drawn_columns, drawn_rows),
                kept: region(kept_columns, kept_rows),
            });
        }
    }
    tiles
}

/// Cuts a picture down to what differs from its background, with a small margin. `None` is a transparent background.
pub fn cropped(image: RgbaImage, background: Option<[u8; 3]>) -> RgbaImage {
    // The far fringe of a shadow would otherwise count.
    const FAINTEST: u8 = 3;
    const MARGIN_SHARE: u32 = 50;

    let is_drawn = |pixel: &image::Rgba<u8>| match background {
        Some(color) => (0..3).any(|channel| pixel[channel].abs_diff(color[channel]) > FAINTEST),
        None => pixel[3] > FAINTEST,
    };

    let places = image
        .enumerate_pixels()
        .filter(|(.., pixel)| is_drawn(pixel))
        .map(|(x, y, _)| glam::uvec2(x, y));
    let Some((min, max)) = places
        .map(|place| (place, place))
        .reduce(|(min, max), (place, _)| (min.min(place), max.max(place)))
    else {
        return image;
    };

    let margin = glam::UVec2::splat((max - min).max_element() / MARGIN_SHARE);
    let start = min.saturating_sub(margin);
    let end = (max + 1 + margin).min(image.dimensions().into());
    image
        .view(start.x, start.y, end.x - start.x, end.y - start.y)
        .to_image()
}
