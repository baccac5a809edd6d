//! The kinds of TIFF that `image` refuses: those with a palette, and grey with alpha.

use std::io::{Cursor, Read, Seek};

use image::{DynamicImage, ImageBuffer, RgbImage};
use tiff::ColorType;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::{PhotometricInterpretation, Tag};

use super::damaged;
use crate::diagnostic::Result;

fn decoder<R: Read + Seek>(source: R) -> Result<Decoder<R>> {
    let mut limits = Limits::default();
    limits.decoding_buffer_size = 4 * crate::limits::IMAGE_PIXELS.most as usize;

    Ok(Decoder::new(source).map_err(damaged)?.with_limits(limits))
}

pub fn size(source: impl Read + Seek) -> Result<[u32; 2]> {
    Ok(decoder(source)?.dimensions().map_err(damaged)?.into())
}

/// `None` for the kinds that `image` reads.
pub fn decode_unusual(bytes: &mut [u8]) -> Result<Option<DynamicImage>> {
    let has_palette = relabel_palette_as_grey(bytes).is_some();

    let mut decoder = decoder(Cursor::new(&*bytes))?;
    let (width, height) = decoder.dimensions().map_err(damaged)?;

    let image = match decoder.colortype().map_err(damaged)? {
        ColorType::Gray(bits @ (1 | 2 | 4 | 8)) if has_palette => {
            let palette = decoder.get_tag_u16_vec(Tag::ColorMap).map_err(damaged)?;
            match decoder.read_image().map_err(damaged)? {
                DecodingResult::U8(indices) => {
                    look_up(&indices, bits.into(), &palette, [width, height])
                        .map(DynamicImage::from)
                }
                _ => None,
            }
        }
        _ if has_palette => None,
        ColorType::Multiband { num_samples: 2, .. } => {
            match decoder.read_image().map_err(damaged)? {
                DecodingResult::U8(samples) => {
                    ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageLumaA8)
                }
                DecodingResult::U16(samples) => {
                    ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageLumaA16)
                }
                _ => None,
            }
        }
        _ => return Ok(None),
    };

    image
        .map(Some)
        .ok_or_else(|| damaged("its samples do not fit its header"))
}

/// The `tiff` crate refuses a palette, but hands out the indices as greys. `None` if there is no palette.
fn relabel_palette_as_grey(bytes: &mut [u8]) -> Option<()> {
    const DIRECTORY_OFFSET: usize = 4;
    const ENTRY_BYTES: usize = 12;
    const VALUE_OFFSET: usize = 8;

    let is_big_endian = bytes.starts_with(b"MM");
    let number = |at: usize, length: usize| {
        let digits = bytes.get(at..)?.get(..length)?.iter();
        let append = |sum: usize, &byte: &u8| sum << 8 | usize::from(byte);
        Some(if is_big_endian {
            digits.fold(0, append)
        } else {
            digits.rev().fold(0, append)
        })
    };

    let directory = number(DIRECTORY_OFFSET, 4)?;
    let mut entries = (0..number(directory, 2)?).map(|entry| directory + 2 + entry * ENTRY_BYTES);
    let tag = Tag::PhotometricInterpretation.to_u16().into();
    let value = entries.find(|&entry| number(entry, 2) == Some(tag))? + VALUE_OFFSET;

    if number(value, 2)? != usize::from(PhotometricInterpretation::RGBPalette.to_u16()) {
        return None;
    }
    bytes[value + usize::from(is_big_endian)] =
        PhotometricInterpretation::BlackIsZero.to_u16() as u8;
    Some(())
}

/// Each row of indices starts on a byte. The palette lists all reds, then all greens, then all blues.
fn look_up(
    indices: &[u8],
    bits: usize,
    palette: &[u16],
    [width, height]: [u32; 2],
) -> Option<RgbImage> {
    let row_bytes = (width as usize * bits).div_ceil(8);
    let colors = 1 << bits;
    if indices.len() < row_bytes * height as usize || palette.len() < 3 * colors {
        return None;
    }

    Some(RgbImage::from_fn(width, height, |x, y| {
        let bit = x as usize * bits;
        let byte = usize::from(indices[y as usize * row_bytes + bit / 8]);
        let index = (byte >> (8 - bits - bit % 8)) & (colors - 1);

        [0, 1, 2]
            .map(|channel| (palette[channel * colors + index] >> 8) as u8)
            .into()
    }))
}
