//! DDS. `image_dds` decodes the compressed kinds; the plain ones are described by bit masks.

use std::io::Read;

use image::RgbaImage;
use image_dds::ddsfile::{Dds, PixelFormatFlags};

use super::damaged;
use crate::diagnostic::Result;

pub fn size(mut source: impl Read) -> Result<[u32; 2]> {
    let mut header = [[0; 4]; 5];
    source.read_exact(header.as_flattened_mut())?;

    let [_magic, _size, _flags, height, width] = header.map(u32::from_le_bytes);
    Ok([width, height])
}

/// The header in words of four bytes, and where its masks of red, green, blue and alpha start.
const HEADER_WORDS: usize = 32;
const FIRST_MASK: usize = 23;

pub fn decode(mut source: impl Read) -> Result<RgbaImage> {
    // `ddsfile` drops the masks of a grey image, so they are read here.
    let mut header = [[0; 4]; HEADER_WORDS];
    source.read_exact(header.as_flattened_mut())?;
    let masks = std::array::from_fn(|channel| u32::from_le_bytes(header[FIRST_MASK + channel]));

    let dds = Dds::read(header.as_flattened().chain(source)).map_err(damaged)?;
    let format = &dds.header.spf;

    match format.rgb_bit_count {
        Some(bits @ (8 | 16 | 24 | 32)) if format.fourcc.is_none() => {
            unpack(&dds, bits as usize / 8, masks)
        }
        _ => image_dds::image_from_dds(&dds, 0).map_err(damaged),
    }
}

fn unpack(dds: &Dds, pixel_bytes: usize, [red, green, blue, alpha]: [u32; 4]) -> Result<RgbaImage> {
    let flags = dds.header.spf.flags;
    let width = dds.get_width();
    let height = dds.get_height();

    let Some(data) = dds
        .data
        .get(..width as usize * height as usize * pixel_bytes)
    else {
        return Err(damaged("it is cut short"));
    };

    let alpha = if flags.intersects(PixelFormatFlags::ALPHA_PIXELS | PixelFormatFlags::ALPHA) {
        alpha
    } else {
        0
    };
    let masks = if flags.contains(PixelFormatFlags::LUMINANCE) {
        [red, red, red, alpha]
    } else {
        [red, green, blue, alpha]
    };

    let mut image = RgbaImage::new(width, height);
    for (pixel, bytes) in image.pixels_mut().zip(data.chunks_exact(pixel_bytes)) {
        let bits = bytes
            .iter()
            .rev()
            .fold(0, |bits, &byte| bits << 8 | u32::from(byte));
        pixel.0 = masks.map(|mask| channel(bits, mask));
    }
    Ok(image)
}

/// The bits under a mask, scaled to a byte. A channel that has no bits is full.
fn channel(bits: u32, mask: u32) -> u8 {
    let value = u64::from(bits & mask);
    let full = u64::from(mask);

    (value * 255 + full / 2)
        .checked_div(full)
        .map_or(u8::MAX, |byte| byte as u8)
}
