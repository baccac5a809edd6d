//! A scene's images as PNG or JPEG, which every program reads.

use std::io::Cursor;

use image::{ImageFormat, RgbaImage};

use crate::diagnostic::{Error, ErrorKind, Result, WarningKind, Warnings};
use crate::picture::{self, Picture};
use crate::scene::{ImageId, Scene};
use crate::scene::{Map, image::ImageData};

pub struct Encoded {
    pub bytes: Vec<u8>,
    pub format: ImageFormat,
    pub has_alpha: bool,
    pub holds_normals: bool,
}

impl Encoded {
    fn png(picture: &Picture) -> Result<Self> {
        let mut bytes = Cursor::new(Vec::new());
        picture
            .pixels
            .write_to(&mut bytes, ImageFormat::Png)
            .map_err(Error::of(ErrorKind::Io))?;
        Ok(Self {
            bytes: bytes.into_inner(),
            format: ImageFormat::Png,
            has_alpha: picture.traits.has_alpha,
            holds_normals: picture.traits.holds_normals,
        })
    }
}

/// `None` for an image that is missing, which has had its warning, or damaged, which gets one.
fn decode<'a>(
    scene: &'a Scene,
    id: ImageId,
    warnings: &mut Warnings,
) -> Option<(&'a ImageData, Picture)> {
    let found = scene.images[id].found.as_ref()?;
    let warn = |cause: &Error| {
        warnings.add_about(WarningKind::UnreadableTexture, &found.path, 0, || {
            format!("texture {} is left out: {}", found.path, cause.message())
        })
    };
    Some((
        &found.data,
        picture::decode(&found.data, &Default::default())
            .inspect_err(warn)
            .ok()?,
    ))
}

/// A PNG or JPEG keeps its bytes; any other image becomes a PNG.
pub fn encode(
    scene: &Scene,
    id: ImageId,
    drops_alpha: bool,
    warnings: &mut Warnings,
) -> Result<Option<Encoded>> {
    let Some((data, mut picture)) = decode(scene, id, warnings) else {
        return Ok(None);
    };
    if drops_alpha && picture.traits.has_alpha {
        picture.pixels.pixels_mut().for_each(|pixel| pixel[3] = 255);
        return Encoded::png(&Picture::new(picture.pixels)).map(Some);
    }
    let bytes = match data {
        ImageData::File(path) => std::fs::read(path)?,
        ImageData::Bytes(bytes) => bytes.to_vec(),
    };
    match image::guess_format(&bytes) {
        Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg)) => Ok(Some(Encoded {
            bytes,
            format,
            has_alpha: picture.traits.has_alpha,
            holds_normals: picture.traits.holds_normals,
        })),
        _ => Encoded::png(&picture).map(Some),
    }
}

/// The diffuse image, or white, with an opacity map in its alpha.
pub fn encode_with_opacity(
    scene: &Scene,
    diffuse: Option<ImageId>,
    opacity: &Map,
    warnings: &mut Warnings,
) -> Result<Option<Encoded>> {
    let Some((_, mask)) = decode(scene, opacity.image, warnings) else {
        return diffuse.map_or(Ok(None), |diffuse| encode(scene, diffuse, false, warnings));
    };
    let white =
        || RgbaImage::from_pixel(mask.pixels.width(), mask.pixels.height(), [255; 4].into());
    let mut pixels = diffuse
        .and_then(|diffuse| decode(scene, diffuse, warnings))
        .map_or_else(white, |(_, picture)| picture.pixels);
    let scaled = |place: u32, own: u32, other: u32| {
        (u64::from(place) * u64::from(other) / u64::from(own)) as u32
    };
    let (width, height) = pixels.dimensions();
    for (x, y, pixel) in pixels.enumerate_pixels_mut() {
        let level = &mask.pixels[(
            scaled(x, width, mask.pixels.width()),
            scaled(y, height, mask.pixels.height()),
        )];
        let brightness = image::Pixel::to_luma(level)[0];
        let level = if mask.traits.has_alpha {
            level[3]
        } else if opacity.scale < 0.0 {
            255 - brightness
        } else {
            brightness
        };
        pixel[3] = (u16::from(pixel[3]) * u16::from(level) / 255) as u8;
    }
    Encoded::png(&Picture::new(pixels)).map(Some)
}
