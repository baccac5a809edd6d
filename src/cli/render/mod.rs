//! `meshlens render`

mod sheet;
mod studio;
mod thumbnail;

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use super::batch::{self, Loader, Models};
use super::moment::When;
use super::{Status, offscreen};
use crate::diagnostic::{Error, Result};
use crate::environment::Environment;
use crate::job::Job;
use crate::math::Axis;
use crate::picture::IMAGE_EXTENSIONS;
use crate::read::{ARCHIVE_EXTENSIONS, has_extension, model_extensions};
use crate::render::Quality;
use crate::view::{Lighting, Section, Shading, Side, ToneMap};
use crate::write::output::{self, Output};
use sheet::Sheet;
use studio::{PosedModel, Studio};

const PICTURE_SIZE: [u32; 2] = [1280, 720];
const SHEET_CELL_SIZE: [u32; 2] = [320, 240];

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    models: Models,
    /// A .png, or a .gif of the animation. For several models, a .png is a contact sheet and a folder gets a picture each. `-` is a PNG on standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Pixels [default: 1280x720; for each model of a contact sheet, 320x240]
    #[arg(long, value_name = "WxH", value_parser = offscreen::size)]
    size: Option<[u32; 2]>,
    /// The side from which the whole model is seen
    #[arg(long, value_enum, default_value_t)]
    view: Side,
    /// Look from any side: degrees around the up axis from the front, and above the horizon
    #[arg(long, value_name = "YAW,PITCH", allow_hyphen_values = true, conflicts_with = "view", value_parser = numbers::<2>)]
    angle: Option<[f64; 2]>,
    /// Come this many times nearer than shows the whole model
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = super::positive)]
    zoom: f64,
    /// Look at this point, in place of the middle of the model
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = numbers::<3>)]
    target: Option<[f64; 3]>,
    /// Cut the picture down to what is drawn
    #[arg(long)]
    crop: bool,
    /// Look through a camera of the file
    #[arg(long, value_name = "NAME", conflicts_with_all = ["view", "angle", "zoom", "target", "ortho", "turntable"])]
    camera: Option<String>,
    /// Orthographic projection
    #[arg(long)]
    ortho: bool,
    /// The axis that points up, in place of the file's
    #[arg(long, value_enum, ignore_case = true, value_name = "AXIS")]
    up: Option<Axis>,
    /// How surfaces are drawn
    #[arg(long, value_enum, default_value_t)]
    shading: Shading,
    /// Whether shadows and bounce light are drawn
    #[arg(long, value_enum, default_value_t)]
    quality: Quality,
    /// The light: `studio`, `#rrggbb` from everywhere, or an equirectangular .hdr or .exr
    #[arg(long, value_name = "LIGHT", default_value = "studio")]
    environment: PathBuf,
    /// Turn the environment about its up axis
    #[arg(long, value_name = "DEGREES", default_value_t = 0.0, allow_negative_numbers = true, value_parser = super::finite)]
    turn_environment: f64,
    /// Show the environment's file behind the model
    #[arg(long)]
    backdrop: bool,
    /// Each stop doubles the light
    #[arg(long, value_name = "STOPS", default_value_t = 0.0, allow_negative_numbers = true, value_parser = exposure)]
    exposure: f32,
    /// How light beyond white is shown
    #[arg(long, value_enum, default_value_t)]
    tone_map: ToneMap,
    /// The texcoord set that `uv-checker` shows
    #[arg(long, value_name = "N", default_value_t = 0)]
    texcoord_set: usize,
    /// Draw the backs of one-sided faces too
    #[arg(long)]
    double_sided: bool,
    /// Never take a texture's alpha for transparency
    #[arg(long)]
    ignore_texture_alpha: bool,
    /// Multiply textures by the vertex colours, as games do
    #[arg(long)]
    multiply_vertex_colors: bool,
    /// `#rrggbb` or `transparent`
    #[arg(long, value_name = "COLOUR", default_value = "transparent", value_parser = background)]
    background: Background,
    /// Draw the edges of the file's own polygons
    #[arg(long)]
    edges: bool,
    /// Draw normals as lines
    #[arg(long)]
    normal_lines: bool,
    /// Mark the vertices that deduplication had to split
    #[arg(long)]
    seams: bool,
    /// Replace the normals by ones that are smooth across edges up to this angle
    #[arg(long, value_name = "DEGREES", value_parser = clap::value_parser!(u8).range(0..=180))]
    smooth: Option<u8>,
    /// Draw the joints of skins
    #[arg(long)]
    skeleton: bool,
    /// Draw the ground grid, and the shadow on it
    #[arg(long)]
    grid: bool,
    /// Draw the shadow on the ground
    #[arg(long)]
    ground: bool,
    /// Cut away what lies beyond a share of the model along an axis, such as `x`, `z:0.3`, or `-y:0.5` for the other side
    #[arg(long, value_name = "AXIS[:SHARE]", allow_hyphen_values = true, value_parser = section)]
    section: Option<Section>,
    /// The size of points
    #[arg(long, value_name = "PIXELS", default_value_t = 3.0, value_parser = super::positive)]
    point_size: f64,
    /// The width of points in the model's units, in place of a size in pixels
    #[arg(long, value_name = "LENGTH", value_parser = super::positive)]
    point_width: Option<f64>,
    /// Use the file's own lights
    #[arg(long)]
    file_lights: bool,
    #[command(flatten)]
    when: When,
    /// Make a PNG for a file manager: the picture in a 3MF, and a robot's collision shapes if its meshes are missing
    #[arg(long, conflicts_with = "turntable")]
    thumbnail: bool,
    /// Make the GIF one turn around the model
    #[arg(long)]
    turntable: bool,
    /// The frames of a GIF [default: 25 a second, at most 300; 72 for a turn]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    frames: Option<u32>,
}

/// An sRGB colour, or `None` for transparent.
#[derive(Clone, Copy)]
struct Background(Option<[u8; 3]>);

fn background(text: &str) -> Result<Background, String> {
    if text == "transparent" {
        return Ok(Background(None));
    }

    let color = hex_color(text).ok_or("expected #rrggbb or transparent")?;
    Ok(Background(Some(color)))
}

fn hex_color(text: &str) -> Option<[u8; 3]> {
    let digits = text.strip_prefix('#')?;
    if digits.len() != 6 || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return None;
    }

    let [_, red, green, blue] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    Some([red, green, blue])
}

fn numbers<const N: usize>(text: &str) -> Result<[f64; N], String> {
    let numbers: Result<Vec<f64>, String> = text
        .split(',')
        .map(|number| super::finite(number.trim()))
        .collect();
    let wrong = || format!("expected {N} numbers with commas between them");

    numbers
        .ok()
        .and_then(|numbers| numbers.try_into().ok())
        .ok_or_else(wrong)
}

fn exposure(text: &str) -> Result<f32, String> {
    let range = Lighting::EXPOSURES;
    match text.parse() {
        Ok(stops) if range.contains(&stops) => Ok(stops),
        _ => Err(format!(
            "expected a number from {} to {}",
            range.start(),
            range.end()
        )),
    }
}

impl Arguments {
    fn lighting(&self, loader: &Loader) -> Result<Lighting> {
        let environment = match self.environment.to_str() {
            Some("studio") => None,
            Some(text) if let Some(color) = hex_color(text) => Some(Environment::even(color)),
            _ => {
                loader.disk.mention(self.environment.clone());
                Some(Environment::read(&self.environment, &Job::default())?)
            }
        };

        Ok(Lighting {
            environment,
            turn_degrees: self.turn_environment.rem_euclid(360.0) as f32,
            shows_backdrop: self.backdrop,
            exposure_stops: self.exposure,
            tone_map: self.tone_map,
        })
    }
}

fn section(text: &str) -> Result<Section, String> {
    let (signed_axis, share) = text.split_once(':').unwrap_or((text, "0.5"));

    match (direction(signed_axis), share.parse()) {
        (Some(outward), Ok(share)) if (0.0..=1.0).contains(&share) => Ok(Section {
            share,
            ..Section::facing(outward)
        }),
        _ => Err("expected an axis and a share from 0 to 1, such as x:0.5 or 1,1,0:0.5".to_owned()),
    }
}

/// An axis with or without a sign, or three numbers.
fn direction(text: &str) -> Option<glam::DVec3> {
    let name = text.trim_start_matches(['-', '+']);
    let is_named = |axis: &Axis| axis.name().eq_ignore_ascii_case(name);
    if let Some(axis) = Axis::ALL.into_iter().find(is_named) {
        let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
        return Some(axis.direction() * sign);
    }

    let numbers: Option<Vec<f64>> = text.split(',').map(|number| number.parse().ok()).collect();
    glam::DVec3::from_array(numbers?.try_into().ok()?).try_normalize()
}

pub fn run(arguments: &Arguments, loader: Loader) -> Result<Status> {
    let files = arguments.models.list()?;
    let output = &arguments.output;
    let is_one = arguments.models.is_one_file();

    if arguments.thumbnail {
        if !is_one || output == "-" || names_other_format(output) || has_extension(output, &["gif"])
        {
            return super::wrong_usage("--thumbnail makes one .png file of one model");
        }
        return thumbnail::run(&files[0], arguments, loader);
    }

    if output == "-" {
        if !is_one || arguments.turntable {
            return super::wrong_usage("standard output takes one picture of one model");
        }
        return print_picture(&files[0], arguments, &loader);
    }

    if batch::is_folder(output) || (!is_one && output.extension().is_none()) {
        let extension = if arguments.turntable { "gif" } else { "png" };
        let outputs = arguments
            .models
            .paths_in_folder(&files, output, extension)?;
        return picture_each(&files, &outputs, arguments, &loader);
    }

    let is_gif = has_extension(output, &["gif"]);
    if arguments.turntable && !is_gif {
        super::wrong_usage("--turntable needs a .gif as output")
    } else if names_other_format(output) {
        super::wrong_usage("the output must be a .png or a .gif")
    } else if is_one {
        picture_each(&files, std::slice::from_ref(output), arguments, &loader)
    } else if is_gif {
        super::wrong_usage("a .gif shows one model")
    } else {
        contact_sheet(&files, arguments, &loader)
    }
}

/// A thumbnailer's temporary file may have any name, so only the names of other formats are refused.
fn names_other_format(output: &Path) -> bool {
    let known = [
        &["svg", "pdf", "mtl"],
        &IMAGE_EXTENSIONS[..],
        &model_extensions(),
        &ARCHIVE_EXTENSIONS,
    ]
    .concat();
    has_extension(output, &known) && !has_extension(output, &["png", "gif"])
}

fn print_picture(file: &Path, arguments: &Arguments, loader: &Loader) -> Result<Status> {
    let size = arguments.size.unwrap_or(PICTURE_SIZE);
    let lighting = arguments.lighting(loader)?;
    let (renderer, model) =
        offscreen::open_during(file, || PosedModel::load(file, arguments, loader));

    let picture = Studio::new(&mut renderer?, model?, arguments, &lighting, size)?.still()?;
    let mut png = Vec::new();
    output::encode_png(&picture, &mut png)?;
    super::console::print_bytes(&png)
}

fn picture_each(
    files: &[PathBuf],
    outputs: &[PathBuf],
    arguments: &Arguments,
    loader: &Loader,
) -> Result<Status> {
    let size = arguments.size.unwrap_or(PICTURE_SIZE);
    let lighting = arguments.lighting(loader)?;
    let load = |file: &Path| PosedModel::load(file, arguments, loader);

    let (renderer, first) = offscreen::open_during(&files[0], || load(&files[0]));
    let mut first = Some(first);
    // The process ends after the last picture, which is faster than freeing the GPU's objects one by one.
    let mut renderer = ManuallyDrop::new(renderer?);

    let status = loader.write_each(files.iter().zip(outputs), |(file, path)| {
        let in_file = |error: Error| error.in_file(file.display());
        let model = first.take().unwrap_or_else(|| load(file))?;
        let mut studio =
            Studio::new(&mut renderer, model, arguments, &lighting, size).map_err(in_file)?;

        let output = if has_extension(path, &["gif"]) {
            Output::single(path, |out| studio.film(out))
        } else {
            Output::png(&studio.still().map_err(in_file)?, path)
        };

        // No other model needs the memory, so freeing it would only take time.
        if files.len() == 1 {
            std::mem::forget(studio);
        }
        output
    });
    Ok(status)
}

fn contact_sheet(files: &[PathBuf], arguments: &Arguments, loader: &Loader) -> Result<Status> {
    let size = arguments.size.unwrap_or(SHEET_CELL_SIZE);
    let lighting = arguments.lighting(loader)?;
    let mut renderer = offscreen::open()?;
    let mut sheet = Sheet::new(files.len(), size)?;

    let status = batch::for_each(files, |file| {
        let model = PosedModel::load(file, arguments, loader);
        let picture = model.and_then(|model| {
            Studio::new(&mut renderer, model, arguments, &lighting, size)?.still()
        });

        let label = file.file_name().unwrap_or_default().to_string_lossy();
        sheet.add(&label, picture.as_ref());
        picture
            .map(|_| Status::Done)
            .map_err(|error| error.in_file(file.display()))
    });

    loader.commit(Output::png(&sheet.image, &arguments.output)?)?;
    Ok(status)
}
