//! A contact sheet: pictures in a grid, each with its label.

use ab_glyph::{Font, FontRef, ScaleFont};
use image::{Pixel, Rgba, RgbaImage, imageops};

use crate::diagnostic::{Error, Result, printable};
use crate::limits;

const LABEL_HEIGHT: u32 = 26;
const GAP: u32 = 4;
const PAPER: Rgba<u8> = Rgba([236, 237, 240, 255]);
const INK: [u8; 3] = [20, 22, 26];
const FAILURE_INK: [u8; 3] = [190, 30, 30];

pub struct Sheet {
    pub image: RgbaImage,
    cell: [u32; 2],
    columns: u32,
    added: u32,
    font: FontRef<'static>,
}

impl Sheet {
    pub fn new(count: usize, cell: [u32; 2]) -> Result<Self> {
        let columns = (count as f64).sqrt().ceil() as usize;
        let [width, height] = [
            columns * (cell[0] + GAP) as usize,
            count.div_ceil(columns) * (cell[1] + LABEL_HEIGHT + GAP) as usize,
        ]
        .map(|length| length + GAP as usize);
        limits::IMAGE_PIXELS.check(width * height)?;
        let font =
            FontRef::try_from_slice(epaint_default_fonts::UBUNTU_LIGHT).map_err(Error::new)?;
        Ok(Self {
            image: RgbaImage::from_pixel(width as u32, height as u32, Rgba([255; 4])),
            cell,
            columns: columns as u32,
            added: 0,
            font,
        })
    }

    /// Fills the next cell with a picture, or with why there is none.
    pub fn add(&mut self, label: &str, picture: Result<&RgbaImage, &Error>) {
        let [width, height] = self.cell;
        let mut cell = RgbaImage::from_pixel(width, height + LABEL_HEIGHT, PAPER);
        match picture {
            Ok(picture) => imageops::overlay(&mut cell, picture, 0, 0),
            Err(cause) => self.write(&mut cell, cause.message(), height / 2, FAILURE_INK),
        }
        self.write(
            &mut cell,
            label,
            height + LABEL_HEIGHT - 8,
            if picture.is_ok() { INK } else { FAILURE_INK },
        );
        let (column, row) = (self.added % self.columns, self.added / self.columns);
        imageops::replace(
            &mut self.image,
            &cell,
            (GAP + column * (width + GAP)).into(),
            (GAP + row * (height + LABEL_HEIGHT + GAP)).into(),
        );
        self.added += 1;
    }

    /// One line in the middle of a cell, cut short where it is too long.
    fn write(&self, cell: &mut RgbaImage, text: &str, baseline: u32, [red, green, blue]: [u8; 3]) {
        let font = self.font.as_scaled(16.0);
        let width_of = |text: &[char]| {
            text.iter()
                .map(|&letter| font.h_advance(font.glyph_id(letter)))
                .sum::<f32>()
        };
        let mut letters: Vec<char> = printable(text).chars().take(300).collect();
        while letters.len() > 1 && width_of(&letters) > cell.width() as f32 - 8.0 {
            letters.splice(letters.len() - 2.., ['…']);
        }
        let mut x = (cell.width() as f32 - width_of(&letters)) / 2.0;
        for letter in letters {
            if let Some(outline) = font.outline_glyph(
                font.glyph_id(letter)
                    .with_scale_and_position(font.scale(), (x, baseline as f32)),
            ) {
                let corner = outline.px_bounds().min;
                outline.draw(|across, down, cover| {
                    let pixel = cell.get_pixel_mut_checked(
                        (corner.x + across as f32) as u32,
                        (corner.y + down as f32) as u32,
                    );
                    pixel.into_iter().for_each(|pixel| {
                        pixel.blend(&Rgba([red, green, blue, (cover.sqrt() * 255.0) as u8]))
                    });
                });
            }
            x += width_of(&[letter]);
        }
    }
}
