//! A scene's images as PNG or JPEG, which every program reads. One that needs no change keeps its bytes.

use std::io::Cursor;

use foldhash::HashMap;
use glam::{Vec3, Vec4};
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageFormat, Rgba, RgbaImage};

use crate::diagnostic::{Error, ErrorKind, Result, WarningKind, Warnings};
use crate::job::Job;
use crate::math::{LUMINANCE, byte_from_unit, linear_color};
use crate::picture::{self, Picture, Traits};
use crate::scene::image::ImageData;
use crate::scene::map::Channel;
use crate::scene::{ImageId, Map, Scene};

const JPEG_QUALITY: u8 = 90;

/// As in shaders/surface.glsl.
const SLOPE_PER_STEP: f32 = 3.0;

/// The number that a map gives at each texel.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Level {
    image: ImageId,
    channel: Channel,
    /// The bits of the map's scale and bias.
    scale_and_bias: [u32; 2],
}

impl Level {
    pub fn of(map: &Map) -> Self {
        Self {
            image: map.image,
            channel: map.channel,
            scale_and_bias: [map.scale, map.bias].map(f32::to_bits),
        }
    }

    /// At a pixel of an image of some size that covers the same square.
    fn at(self, picture: &Picture, [x, y]: [u32; 2], [width, height]: [u32; 2]) -> f32 {
        let scaled = |place: u32, length: u32, own: u32| {
            (u64::from(place) * u64::from(own) / u64::from(length)) as u32
        };
        let pixels = &picture.pixels;
        let texel = Vec4::from(
            pixels[(
                scaled(x, width, pixels.width()),
                scaled(y, height, pixels.height()),
            )]
                .0
                .map(f32::from),
        ) / 255.0;
        let color = if picture.traits.was_linear {
            linear_color(texel.truncate().into())
        } else {
            texel.truncate()
        };

        let value = match self.channel {
            Channel::Red => color.x,
            Channel::Green => color.y,
            Channel::Blue => color.z,
            Channel::Alpha => texel.w,
            Channel::Coverage if picture.traits.has_alpha => texel.w,
            Channel::Coverage | Channel::Luminance => color.dot(LUMINANCE),
        };

        let [scale, bias] = self.scale_and_bias.map(f32::from_bits);
        bias + scale * value
    }
}

/// How an image that is written comes from those of the scene.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Recipe {
    Copy(ImageId),
    WithoutAlpha(ImageId),
    /// An image, or white, whose alpha is multiplied by a level.
    WithOpacity(Option<ImageId>, Level),
    /// Red, green and blue. A channel without a level is full.
    Packed([Option<Level>; 3]),
    NormalsFromHeights(ImageId),
}

impl Recipe {
    pub fn grey(map: &Map) -> Self {
        Self::Packed([Some(Level::of(map)); 3])
    }

    fn sources(self) -> Vec<ImageId> {
        match self {
            Self::Copy(image) | Self::WithoutAlpha(image) | Self::NormalsFromHeights(image) => {
                vec![image]
            }
            Self::WithOpacity(image, level) => image.into_iter().chain([level.image]).collect(),
            Self::Packed(levels) => levels
                .into_iter()
                .flatten()
                .map(|level| level.image)
                .collect(),
        }
    }
}

pub struct Encoded {
    /// That of its first source, without folders.
    pub name: String,
    pub bytes: Vec<u8>,
    pub format: ImageFormat,
}

pub struct Images<'a> {
    scene: &'a Scene,
    job: &'a Job,
    /// Larger images are scaled down to this longer side.
    most_side: u32,
    pub allows_jpeg: bool,
    traits: HashMap<ImageId, Option<Traits>>,
    pub warnings: Warnings,
}

impl<'a> Images<'a> {
    pub fn new(scene: &'a Scene, most_side: Option<u32>, job: &'a Job) -> Self {
        Self {
            scene,
            job,
            most_side: most_side.unwrap_or(u32::MAX),
            allows_jpeg: true,
            traits: HashMap::default(),
            warnings: Warnings::default(),
        }
    }

    /// `None` for an image that is missing, which has had its warning, or damaged, which gets one.
    pub fn traits(&mut self, id: ImageId) -> Option<Traits> {
        match self.traits.get(&id) {
            Some(&known) => known,
            None => self.decode(id).map(|picture| picture.traits),
        }
    }

    fn decode(&mut self, id: ImageId) -> Option<Picture> {
        let found = self.scene.images[id].found.as_ref()?;
        let outcome = picture::decode(&found.data, self.job);

        let is_news = self
            .traits
            .insert(id, outcome.as_ref().ok().map(|picture| picture.traits))
            .is_none();
        if let (true, Err(cause)) = (is_news, &outcome) {
            self.warnings
                .add_about(WarningKind::UnreadableTexture, &found.path, 0, || {
                    format!("texture {} is left out: {}", found.path, cause.message())
                });
        }
        outcome.ok()
    }

    /// `None` if a source cannot be read.
    pub fn encode(&mut self, recipe: Recipe) -> Result<Option<Encoded>> {
        let sources = recipe.sources();
        let image = &self.scene.images[sources[0]];
        let (Some(found), Some(traits)) = (&image.found, self.traits(sources[0])) else {
            return self.job.check().map(|()| None);
        };
        let name = image
            .written
            .rsplit(['/', '\\'])
            .next()
            .unwrap_or_default()
            .to_owned();

        let mut format = ImageFormat::Png;
        if matches!(recipe, Recipe::Copy(_))
            || (matches!(recipe, Recipe::WithoutAlpha(_)) && !traits.has_alpha)
        {
            let bytes = match &found.data {
                ImageData::File(path) => std::fs::read(path)?,
                ImageData::Bytes(bytes) => bytes.to_vec(),
            };

            let own_format = image::guess_format(&bytes).ok();
            if own_format == Some(ImageFormat::Jpeg) && self.allows_jpeg {
                format = ImageFormat::Jpeg;
            }
            if own_format == Some(format) && found.size[0].max(found.size[1]) <= self.most_side {
                return Ok(Some(Encoded {
                    name,
                    bytes,
                    format,
                }));
            }
        }

        let pictures: Option<HashMap<ImageId, Picture>> = sources
            .iter()
            .map(|&id| Some((id, self.decode(id)?)))
            .collect();
        self.job.check()?;
        let Some(pictures) = pictures else {
            return Ok(None);
        };

        let mut picture = Picture::new(cook(recipe, &pictures));
        picture.shrink_to(self.most_side);
        Ok(Some(Encoded {
            name,
            bytes: compress(picture, format)?,
            format,
        }))
    }
}

fn cook(recipe: Recipe, pictures: &HashMap<ImageId, Picture>) -> RgbaImage {
    // The finest source gives the size.
    let sizes = pictures.values().map(|picture| picture.pixels.dimensions());
    let size = sizes.fold([1, 1], |[width, height], own| {
        [width.max(own.0), height.max(own.1)]
    });
    let level_at = |level: Level, x: u32, y: u32| level.at(&pictures[&level.image], [x, y], size);

    match recipe {
        Recipe::Copy(image) => pictures[&image].pixels.clone(),
        Recipe::WithoutAlpha(image) => {
            DynamicImage::from(DynamicImage::from(pictures[&image].pixels.clone()).into_rgb8())
                .into_rgba8()
        }
        Recipe::NormalsFromHeights(image) => normals_from_heights(&pictures[&image].pixels),
        Recipe::Packed(levels) => RgbaImage::from_fn(size[0], size[1], |x, y| {
            let [red, green, blue] = levels
                .map(|level| level.map_or(u8::MAX, |level| byte_from_unit(level_at(level, x, y))));
            Rgba([red, green, blue, u8::MAX])
        }),
        Recipe::WithOpacity(image, level) => {
            let mut pixels = match image {
                Some(image) => image::imageops::resize(
                    &pictures[&image].pixels,
                    size[0],
                    size[1],
                    image::imageops::FilterType::Triangle,
                ),
                None => RgbaImage::from_pixel(size[0], size[1], Rgba([u8::MAX; 4])),
            };
            for (x, y, pixel) in pixels.enumerate_pixels_mut() {
                pixel[3] = (f32::from(pixel[3]) * level_at(level, x, y)).round() as u8;
            }
            pixels
        }
    }
}

fn normals_from_heights(heights: &RgbaImage) -> RgbaImage {
    let (width, height) = heights.dimensions();
    let at = |x: u32, y: u32| f32::from(heights[(x % width, y % height)][1]) / 255.0;

    // Rows run down, and v runs up.
    RgbaImage::from_fn(width, height, |x, y| {
        let fall = [at(x, y) - at(x + 1, y), at(x, y) - at(x, y + height - 1)];
        let normal = Vec3::new(fall[0] * SLOPE_PER_STEP, fall[1] * SLOPE_PER_STEP, 1.0).normalize();

        Rgba(
            (normal * 0.5 + 0.5)
                .extend(1.0)
                .to_array()
                .map(byte_from_unit),
        )
    })
}

fn compress(picture: Picture, format: ImageFormat) -> Result<Vec<u8>> {
    let image = DynamicImage::from(picture.pixels);
    let image = if picture.traits.has_alpha {
        image
    } else {
        image.into_rgb8().into()
    };

    let mut bytes = Cursor::new(Vec::new());
    let outcome = match format {
        ImageFormat::Jpeg => {
            image.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY))
        }
        _ => image.write_to(&mut bytes, format),
    };

    outcome.map_err(Error::of(ErrorKind::Io))?;
    Ok(bytes.into_inner())
}
