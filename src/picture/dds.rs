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

pub fn decode(source: impl Read) -> Result<RgbaImage> {
    let dds = Dds::read(source).map_err(damaged)?;
    let format = &dds.header.spf;

    match format.rgb_bit_count {
        Some(bits @ (8 | 16 | 24 | 32)) if format.fourcc.is_none() => {
            unpack(&dds, bits as usize / 8)
        }
        _ => image_dds::image_from_dds(&dds, 0).map_err(damaged),
    }
}

fn unpack(dds: &Dds, pixel_bytes: usize) -> Result<RgbaImage> {
    let format = &dds.header.spf;
    let width = dds.get_width();
    let height = dds.get_height();

    let Some(data) = dds
        .data
        .get(..width as usize * height as usize * pixel_bytes)
    else {
        return Err(damaged("it is cut short"));
    };

    let masks = if format.flags.contains(PixelFormatFlags::LUMINANCE) {
        [
            format.r_bit_mask,
            format.r_bit_mask,
            format.r_bit_mask,
            format.a_bit_mask,
        ]
    } else {
        [
            format.r_bit_mask,
            format.g_bit_mask,
            format.b_bit_mask,
            format.a_bit_mask,
        ]
    };

    let mut image = RgbaImage::new(width, height);
    for (pixel, bytes) in image.pixels_mut().zip(data.chunks_exact(pixel_bytes)) {
        let bits = bytes
            .iter()
            .rev()
            .fold(0, |bits, &byte| bits << 8 | u32::from(byte));
        pixel.0 = masks.map(|mask| channel(bits, mask.unwrap_or(0)));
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
