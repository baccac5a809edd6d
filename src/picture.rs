//! Decodes the images that a scene names.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Seek};

use image::{ImageFormat, ImageReader, RgbaImage, imageops};
use image_dds::ddsfile::Dds;
use rayon::prelude::*;

use crate::diagnostic::{Error, Result, fail};
use crate::job::Job;
use crate::limits;
use crate::memory;
use crate::scene::material::{FoundImage, ImageData};
use crate::scene::{ImageId, Scene};

pub const IMAGE_EXTENSIONS: [&str; 10] = [
    "png", "jpg", "jpeg", "tga", "bmp", "tif", "tiff", "dds", "webp", "gif",
];
/// The pixels that all textures of a scene may hold together (1 GiB); beyond it, the largest are scaled down.
const PIXELS_KEPT: u64 = 1 << 28;
/// An image in its own format, and again as RGBA.
const DECODING_BYTES_PER_PIXEL: u64 = 8;
/// Images beyond this many pixels decode one at a time, to bound the memory in flight.
const LARGE_PIXELS: u64 = 1 << 25;

#[derive(Debug)]
pub struct Picture {
    /// Top row first.
    pub pixels: RgbaImage,
    pub has_alpha: bool,
}

impl Picture {
    /// Whether it has the even light blue of a tangent-space normal map.
    pub fn holds_normals(&self) -> bool {
        let pixels = self.pixels.as_raw().as_chunks::<4>().0;
        let samples = pixels.iter().step_by(pixels.len() / 499 + 1);
        let count = samples.len() as f32;
        let [red, green, blue] = [0, 1, 2].map(|channel| {
            samples
                .clone()
                .map(|pixel| f32::from(pixel[channel]))
                .sum::<f32>()
                / count
        });
        blue > red.max(green) + 40.0 && (red - green).abs() < 40.0
    }

    /// As `fitted`, but from a few samples a pixel, so that it takes no longer for a large image.
    pub fn thumbnail(&self, side: u32) -> RgbaImage {
        let (width, height) = self.pixels.dimensions();
        let step = (width.max(height) / (3 * side)).max(1);
        let pixels = RgbaImage::from_fn(width.div_ceil(step), height.div_ceil(step), |x, y| {
            self.pixels[(x * step, y * step)]
        });
        Self {
            pixels,
            has_alpha: self.has_alpha,
        }
        .fitted(side)
    }

    /// A copy whose longer side is at most `side`.
    pub fn fitted(&self, side: u32) -> RgbaImage {
        let (width, height) = self.pixels.dimensions();
        let scaled = |length: u32| {
            (u64::from(length) * u64::from(side) / u64::from(width.max(height).max(side))).max(1)
                as u32
        };
        imageops::thumbnail(&self.pixels, scaled(width), scaled(height))
    }
}

trait ImageStream: BufRead + Seek {}
impl<T: BufRead + Seek> ImageStream for T {}

enum Opened<'a> {
    Dds(Box<dyn ImageStream + 'a>),
    Other(ImageReader<Box<dyn ImageStream + 'a>>),
}

/// Reading fails once the job is cancelled, which ends any decoder at once.
fn open<'a>(data: &'a ImageData, job: &'a Job) -> Result<Opened<'a>> {
    let mut source: Box<dyn ImageStream> = match data {
        ImageData::File(path) => Box::new(BufReader::new(job.watch(File::open(path)?))),
        ImageData::Bytes(bytes) => Box::new(BufReader::new(job.watch(Cursor::new(&bytes[..])))),
    };
    let head = source.fill_buf()?;
    if head.starts_with(b"version https://git-lfs") {
        fail!("it is a Git LFS pointer");
    }
    match image::guess_format(head) {
        Ok(ImageFormat::Dds) => Ok(Opened::Dds(source)),
        Ok(format) if format.reading_enabled() => {
            Ok(Opened::Other(ImageReader::with_format(source, format)))
        }
        // TGA has no signature: only a flag for its palette and a small number for its type.
        _ if matches!(head, [_, 0 | 1, 1..=3 | 9..=11, ..]) => Ok(Opened::Other(
            ImageReader::with_format(source, ImageFormat::Tga),
        )),
        _ => fail!("it is not a PNG, JPEG, TGA, BMP, TIFF, DDS, WebP or GIF image"),
    }
}

/// The size of an image that is readable and within the limit, from its header.
pub fn probe(data: &ImageData) -> Result<[u32; 2]> {
    let [width, height] = match open(data, &Job::default())? {
        Opened::Dds(mut source) => {
            let mut header = [[0; 4]; 5];
            source.read_exact(header.as_flattened_mut())?;
            [header[4], header[3]].map(u32::from_le_bytes)
        }
        Opened::Other(reader) => reader.into_dimensions().map_err(Error::new)?.into(),
    };
    if width == 0 || height == 0 {
        fail!("it has no pixels");
    }
    limits::IMAGE_PIXELS.check(width as usize * height as usize)?;
    Ok([width, height])
}

pub fn decode(data: &ImageData, job: &Job) -> Result<Picture> {
    // The file may have changed since it was found.
    let [width, height] = probe(data)?;
    let pixel_count = u64::from(width) * u64::from(height);
    let _share = memory::allowance().take(DECODING_BYTES_PER_PIXEL * pixel_count, job)?;

    let decode = || -> Result<RgbaImage> {
        match open(data, job)? {
            Opened::Dds(source) => {
                image_dds::image_from_dds(&Dds::read(source).map_err(Error::new)?, 0)
                    .map_err(Error::new)
            }
            Opened::Other(mut reader) => {
                let mut caps = image::Limits::no_limits();
                caps.max_alloc = Some(4 * limits::IMAGE_PIXELS.most);
                reader.limits(caps);
                Ok(reader.decode().map_err(Error::new)?.into_rgba8())
            }
        }
    };
    // The decoders are not ours, and no file may end the program.
    let pixels = std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode))
        .map_err(|_| Error::new("it is damaged"))??;
    let has_alpha = pixels
        .as_raw()
        .as_chunks::<4>()
        .0
        .iter()
        .fold(255, |least, pixel| least & pixel[3])
        != 255;
    Ok(Picture { pixels, has_alpha })
}

/// Decodes a scene's images on every core, and passes on each as soon as it is done.
pub fn decode_all(scene: &Scene, job: &Job, deliver: impl Fn(ImageId, Result<Picture>) + Sync) {
    let pixels = |image: &FoundImage| u64::from(image.size[0]) * u64::from(image.size[1]);
    let found = scene
        .images
        .iter()
        .zip(0..)
        .filter_map(|(image, id)| Some((ImageId(id), image.found.as_ref()?)));
    let total_within = |side: u32| {
        found
            .clone()
            .map(|(_, image)| pixels(image).min(u64::from(side).pow(2)))
            .sum::<u64>()
    };
    let side = (4..=16)
        .rev()
        .map(|power| 1 << power)
        .find(|&side| total_within(side) <= PIXELS_KEPT)
        .unwrap_or(16);
    let decode_one = |&(id, image): &(ImageId, &FoundImage)| {
        if job.check().is_ok() {
            let fit = |picture: Picture| {
                if pixels(image) > u64::from(side).pow(2) {
                    Picture {
                        pixels: picture.fitted(side),
                        ..picture
                    }
                } else {
                    picture
                }
            };
            deliver(
                id,
                decode(&image.data, job).map(fit).map_err(|cause| {
                    Error::new(format!("image cannot be read: {}", cause.message()))
                        .in_file(&image.path)
                }),
            );
        }
    };
    let (large, small): (Vec<_>, Vec<_>) = found
        .clone()
        .partition(|(_, image)| pixels(image) > LARGE_PIXELS);
    small.par_iter().for_each(decode_one);
    large.iter().for_each(decode_one);
}
