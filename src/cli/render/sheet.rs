//! A contact sheet: pictures in a grid, each with its label.

use glam::Vec2;
use image::{Rgba, RgbaImage, imageops};

use crate::diagnostic::{Error, Result, printable, shortened};
use crate::lettering::Lettering;
use crate::limits;

const LABEL_HEIGHT: u32 = 26;
const FONT_SIZE: f32 = 14.0;
const LONGEST_LABEL: usize = 300;
const GAP: u32 = 4;
const PAPER: Rgba<u8> = Rgba([236, 237, 240, 255]);
const INK: [u8; 3] = [20, 22, 26];
const FAILURE_INK: [u8; 3] = [190, 30, 30];

pub struct Sheet {
    pub image: RgbaImage,
    picture_size: [u32; 2],
    columns: u32,
    added: u32,
    lettering: Lettering,
}

impl Sheet {
    pub fn new(count: usize, picture_size: [u32; 2]) -> Result<Self> {
        let columns = (count as f64).sqrt().ceil() as usize;
        let rows = count.div_ceil(columns);
        let width = columns * (picture_size[0] + GAP) as usize + GAP as usize;
        let height = rows * (picture_size[1] + LABEL_HEIGHT + GAP) as usize + GAP as usize;
        limits::IMAGE_PIXELS.check(width * height)?;

        Ok(Self {
            image: RgbaImage::from_pixel(width as u32, height as u32, Rgba([255; 4])),
            picture_size,
            columns: columns as u32,
            added: 0,
            lettering: Lettering::new(),
        })
    }

    /// Fills the next cell with a picture, or with why there is none.
    pub fn add(&mut self, label: &str, picture: Result<&RgbaImage, &Error>) {
        let [width, height] = self.picture_size;
        let mut cell = RgbaImage::from_pixel(width, height + LABEL_HEIGHT, PAPER);

        match picture {
            Ok(picture) => imageops::overlay(&mut cell, picture, 0, 0),
            Err(cause) => self.write(&mut cell, cause.message(), height / 2, FAILURE_INK),
        }
        let ink = if picture.is_ok() { INK } else { FAILURE_INK };
        self.write(&mut cell, label, height + LABEL_HEIGHT / 2, ink);

        let left = GAP + self.added % self.columns * (cell.width() + GAP);
        let top = GAP + self.added / self.columns * (cell.height() + GAP);
        imageops::replace(&mut self.image, &cell, left.into(), top.into());
        self.added += 1;
    }

    /// One line, centred on a row of pixels and cut short where it is too long.
    fn write(&mut self, cell: &mut RgbaImage, text: &str, middle: u32, ink: [u8; 3]) {
        let width = cell.width() as f32;
        let text = printable(&shortened(text, LONGEST_LABEL));
        let line = self
            .lettering
            .lay_out(text, FONT_SIZE, width - 2.0 * GAP as f32);

        self.lettering
            .stamp(cell, &line, Vec2::new(width / 2.0, middle as f32), ink);
    }
}
