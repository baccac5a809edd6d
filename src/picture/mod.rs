//! Decodes the images that a scene names.

mod dds;
mod faults;
mod footprint;
#[cfg(feature = "ktx2")]
mod ktx2;
mod tiff;

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read, Seek};

use image::{DynamicImage, ImageFormat, ImageReader, RgbaImage, imageops};
use rayon::prelude::*;

use crate::diagnostic::{Error, ErrorKind, Result, fail};
use crate::job::Job;
use crate::limits;
use crate::math::{byte_from_unit, srgb_from_linear};
use crate::memory;
use crate::scene::image::{FoundImage, ImageData};
use crate::scene::material::Alpha;
use crate::scene::{ImageId, Scene};

pub use faults::{check_all, warning_for};
pub use footprint::texture_bytes;

pub const IMAGE_EXTENSIONS: [&str; 13] = [
    "png", "jpg", "jpeg", "tga", "bmp", "tif", "tiff", "dds", "webp", "gif", "exr", "hdr", "ktx2",
];

/// An alpha that nothing asks for is not transparency if it leaves less than this share of an image.
const LEAST_COVERAGE: f64 = 0.05;

/// The pixels that all textures of a scene may hold together (1 GiB); beyond it, the largest are scaled down.
const PIXELS_KEPT: u64 = 1 << 28;
/// An image in its own format, and again as RGBA.
const DECODING_BYTES_PER_PIXEL: u64 = 8;
const DECODING_BYTES_PER_FLOAT_PIXEL: u64 = 32;
/// Images beyond this many pixels decode one at a time, to bound the memory in flight.
const LARGE_PIXELS: u64 = 1 << 25;

#[derive(Clone, Debug)]
pub struct Picture {
    /// Top row first.
    pub pixels: RgbaImage,
    pub traits: Traits,
}

/// What only the pixels can tell about how an image is meant.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Traits {
    pub has_alpha: bool,
    /// Whether its alpha would leave next to nothing of it. Games keep other things than transparency there.
    pub is_nearly_clear: bool,
    /// Whether it has the even light blue of a tangent-space normal map.
    pub holds_normals: bool,
    /// Whether the file held linear light, which is now stored through the sRGB curve.
    pub was_linear: bool,
}

impl Traits {
    /// Whether its alpha is transparency, as the base colour of a material.
    pub fn is_transparent_under(self, alpha: Alpha) -> bool {
        match alpha {
            Alpha::Ignore => false,
            Alpha::Unasked => self.has_alpha && !self.is_nearly_clear,
            Alpha::Blend | Alpha::Mask(_) => self.has_alpha,
        }
    }
}

impl Picture {
    pub fn new(pixels: RgbaImage) -> Self {
        let (texels, _) = pixels.as_raw().as_chunks::<4>();
        let alpha_sum: u64 = texels.iter().map(|texel| u64::from(texel[3])).sum();
        let opaque_sum = u64::from(u8::MAX) * texels.len() as u64;

        let traits = Traits {
            has_alpha: alpha_sum < opaque_sum,
            is_nearly_clear: (alpha_sum as f64) < LEAST_COVERAGE * opaque_sum as f64,
            holds_normals: looks_like_normals(texels),
            was_linear: false,
        };
        Self { pixels, traits }
    }

    fn from_decoded(image: DynamicImage) -> Self {
        if !matches!(
            image,
            DynamicImage::ImageRgb32F(_) | DynamicImage::ImageRgba32F(_)
        ) {
            return Self::new(image.into_rgba8());
        }

        let linear = image.into_rgba32f();
        let encode = |value: f32| byte_from_unit(srgb_from_linear(value));
        let mut picture = Self::new(RgbaImage::from_fn(
            linear.width(),
            linear.height(),
            |x, y| {
                let [red, green, blue, alpha] = linear[(x, y)].0;
                [
                    encode(red),
                    encode(green),
                    encode(blue),
                    byte_from_unit(alpha),
                ]
                .into()
            },
        ));
        picture.traits.was_linear = true;
        picture
    }

    /// A small opaque or translucent copy from a few samples a pixel, so that it takes no longer for a large image.
    pub fn thumbnail(&self, side: u32) -> RgbaImage {
        let (width, height) = self.pixels.dimensions();
        let step = (width.max(height) / (3 * side)).max(1);
        let samples = RgbaImage::from_fn(width.div_ceil(step), height.div_ceil(step), |x, y| {
            let mut pixel = self.pixels[(x * step, y * step)];
            if self.traits.is_nearly_clear {
                pixel[3] = u8::MAX;
            }
            pixel
        });

        fitted(&samples, side)
    }

    /// Scales it down until its longer side is at most `side`. Returns whether it had to.
    pub fn shrink_to(&mut self, side: u32) -> bool {
        let is_too_large = self.pixels.width().max(self.pixels.height()) > side;
        if is_too_large {
            self.pixels = fitted(&self.pixels, side);
        }
        is_too_large
    }
}

fn fitted(pixels: &RgbaImage, side: u32) -> RgbaImage {
    let (width, height) = pixels.dimensions();
    let longer = u64::from(width.max(height).max(side));
    let scaled = |length: u32| (u64::from(length) * u64::from(side) / longer).max(1) as u32;

    imageops::thumbnail(pixels, scaled(width), scaled(height))
}

fn looks_like_normals(texels: &[[u8; 4]]) -> bool {
    const SAMPLES: usize = 499;
    const MARGIN: f32 = 40.0;

    let samples = texels.iter().step_by(texels.len() / SAMPLES + 1);
    let mean = |channel: usize| {
        let sum: f32 = samples.clone().map(|texel| f32::from(texel[channel])).sum();
        sum / samples.len() as f32
    };

    let [red, green, blue] = [0, 1, 2].map(mean);
    blue > red.max(green) + MARGIN && (red - green).abs() < MARGIN
}

const KTX2_SIGNATURE: &[u8] = b"\xabKTX 20\xbb";

/// A kind of image file.
#[derive(Clone, Copy)]
enum Container {
    /// One that the `image` crate has a name for.
    Named(ImageFormat),
    #[cfg(feature = "ktx2")]
    Ktx2,
}

trait ImageStream: BufRead + Seek {}

impl<T: BufRead + Seek> ImageStream for T {}

type Stream<'a> = Box<dyn ImageStream + 'a>;

/// Reading fails once the job is cancelled, which ends any decoder at once.
fn open<'a>(data: &'a ImageData, job: &'a Job) -> Result<(Stream<'a>, Container)> {
    let mut source: Stream = match data {
        ImageData::File(path) => Box::new(BufReader::new(job.watch(File::open(path)?))),
        ImageData::Bytes(bytes) => Box::new(BufReader::new(job.watch(Cursor::new(&bytes[..])))),
    };

    let head = source.fill_buf()?;
    if head.starts_with(b"version https://git-lfs") {
        fail!(Unsupported, "it is a Git LFS pointer");
    }

    if head.starts_with(KTX2_SIGNATURE) {
        #[cfg(feature = "ktx2")]
        return Ok((source, Container::Ktx2));
        #[cfg(not(feature = "ktx2"))]
        fail!(
            Unsupported,
            "it is KTX2, and meshlens was built without the feature \"ktx2\""
        );
    }

    let format = match image::guess_format(head) {
        Ok(format) if format == ImageFormat::Dds || format.reading_enabled() => format,
        // TGA has no signature: only a flag for its palette and a small number for its type.
        _ if matches!(head, [_, 0 | 1, 1..=3 | 9..=11, ..]) => ImageFormat::Tga,
        _ => fail!(
            Unsupported,
            "it is not a PNG, JPEG, TGA, BMP, TIFF, DDS, WebP, GIF, EXR, HDR or KTX2 image"
        ),
    };
    Ok((source, Container::Named(format)))
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Malformed, cause)
}

/// The size of an image that is readable and within the limit, from its header.
pub fn probe(data: &ImageData) -> Result<[u32; 2]> {
    let [width, height] = match open(data, &Job::default())? {
        #[cfg(feature = "ktx2")]
        (source, Container::Ktx2) => ktx2::size(source)?,
        (source, Container::Named(ImageFormat::Dds)) => dds::size(source)?,
        (source, Container::Named(ImageFormat::Tiff)) => tiff::size(source)?,
        (source, Container::Named(format)) => {
            let reader = ImageReader::with_format(source, format);
            reader.into_dimensions().map_err(damaged)?.into()
        }
    };

    if width == 0 || height == 0 {
        fail!(Malformed, "it has no pixels");
    }
    limits::IMAGE_PIXELS.check(width as usize * height as usize)?;
    Ok([width, height])
}

pub fn decode(data: &ImageData, job: &Job) -> Result<Picture> {
    with_decoded(data, job, Picture::from_decoded)
}

/// Decodes an image and converts it, under a share of the process's memory.
pub fn with_decoded<T>(
    data: &ImageData,
    job: &Job,
    convert: impl FnOnce(DynamicImage) -> T,
) -> Result<T> {
    // The file may have changed since it was found.
    let [width, height] = probe(data)?;
    let (source, container) = open(data, job)?;

    let bytes_per_pixel = match container {
        Container::Named(ImageFormat::OpenExr | ImageFormat::Hdr) => DECODING_BYTES_PER_FLOAT_PIXEL,
        _ => DECODING_BYTES_PER_PIXEL,
    };
    let _share =
        memory::allowance().take(bytes_per_pixel * u64::from(width) * u64::from(height), job)?;

    // The decoders are not ours, and no file may end the program.
    let decode = std::panic::AssertUnwindSafe(|| match container {
        Container::Named(format) => decode_as(format, source),
        #[cfg(feature = "ktx2")]
        Container::Ktx2 => ktx2::decode(source).map(DynamicImage::from),
    });
    let image = std::panic::catch_unwind(decode).map_err(|_| damaged("it is damaged"))??;
    Ok(convert(image))
}

fn decode_as(format: ImageFormat, mut source: Stream) -> Result<DynamicImage> {
    match format {
        ImageFormat::Dds => Ok(dds::decode(source)?.into()),
        ImageFormat::Tiff => {
            let mut bytes = Vec::new();
            source.read_to_end(&mut bytes)?;
            match tiff::decode_unusual(&mut bytes)? {
                Some(image) => Ok(image),
                None => decode_usual(format, Cursor::new(bytes)),
            }
        }
        ImageFormat::Tga if has_unused_fourth_byte(source.fill_buf()?) => {
            Ok(decode_usual(format, source)?.into_rgb8().into())
        }
        _ => decode_usual(format, source),
    }
}

fn decode_usual(format: ImageFormat, source: impl BufRead + Seek) -> Result<DynamicImage> {
    let mut caps = image::Limits::no_limits();
    caps.max_alloc = Some(4 * limits::IMAGE_PIXELS.most);

    let mut reader = ImageReader::with_format(source, format);
    reader.limits(caps);
    reader.decode().map_err(damaged)
}

/// Whether a TGA's header gives its pixels 32 bits, and none of them to alpha.
fn has_unused_fourth_byte(header: &[u8]) -> bool {
    const DEPTH_OFFSET: usize = 16;
    const ALPHA_BITS: u8 = 0x0f;

    matches!(header.get(DEPTH_OFFSET..), Some([32, descriptor, ..]) if descriptor & ALPHA_BITS == 0)
}

/// Decodes a scene's images on every core, and passes on each as soon as it is done.
pub fn decode_all(scene: &Scene, job: &Job, deliver: impl Fn(ImageId, Result<Picture>) + Sync) {
    let found = found_images(scene);
    let side = longest_side_kept(&found);

    let decode_one = |&(id, image): &(ImageId, &FoundImage)| {
        if job.check().is_err() {
            return;
        }

        let mut outcome = decode(&image.data, job);
        if let Ok(picture) = &mut outcome
            && pixel_count(image) > u64::from(side).pow(2)
        {
            picture.shrink_to(side);
        }
        deliver(id, outcome);
    };

    let (large, small): (Vec<_>, Vec<_>) = found
        .into_iter()
        .partition(|(_, image)| pixel_count(image) > LARGE_PIXELS);
    small.par_iter().for_each(decode_one);
    large.iter().for_each(decode_one);
}

fn found_images(scene: &Scene) -> Vec<(ImageId, &FoundImage)> {
    let images = (0..).map(ImageId).zip(&scene.images);
    images
        .filter_map(|(id, image)| Some((id, image.found.as_ref()?)))
        .collect()
}

fn pixel_count(image: &FoundImage) -> u64 {
    u64::from(image.size[0]) * u64::from(image.size[1])
}

/// The largest power of two to which the images can be cut down and fit [`PIXELS_KEPT`].
fn longest_side_kept(images: &[(ImageId, &FoundImage)]) -> u32 {
    const LEAST_SIDE: u32 = 16;

    let total_within = |side: u32| -> u64 {
        let most = u64::from(side).pow(2);
        images
            .iter()
            .map(|(_, image)| pixel_count(image).min(most))
            .sum()
    };

    let mut side = 1 << 16;
    while side > LEAST_SIDE && total_within(side) > PIXELS_KEPT {
        side /= 2;
    }
    side
}
