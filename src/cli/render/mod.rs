//! `meshlens render`

mod sheet;
mod studio;

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use super::{Status, offscreen};
use crate::diagnostic::Result;
use crate::math::Axis;
use crate::picture::IMAGE_EXTENSIONS;
use crate::read::{ARCHIVE_EXTENSIONS, MODEL_EXTENSIONS, Options, has_extension};
use crate::view::{Section, Shading, Side};
use crate::write::output::{Output, write_png};
use sheet::Sheet;
use studio::{PosedModel, Studio};

#[derive(clap::Args)]
pub struct Arguments {
    /// Models, or folders of them
    #[arg(value_name = "FILE", required = true, value_parser = super::model_path())]
    files: Vec<PathBuf>,
    /// A .png, or a .gif of the animation. For several models, a .png is a contact sheet and a folder gets a picture each
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Pixels [default: 1280x720; for each model of a contact sheet, 320x240]
    #[arg(long, value_name = "WxH", value_parser = offscreen::size)]
    size: Option<[u32; 2]>,
    /// The side from which the whole model is seen
    #[arg(long, value_enum, default_value_t)]
    view: Side,
    /// Look through a camera of the file
    #[arg(long, value_name = "NAME", conflicts_with_all = ["view", "ortho", "turntable"])]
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
    /// Draw the ground grid
    #[arg(long)]
    grid: bool,
    /// Cut away what lies beyond a share of the model along an axis, such as `x`, `z:0.3`, or `-y:0.5` for the other side
    #[arg(long, value_name = "AXIS[:SHARE]", allow_hyphen_values = true, value_parser = section)]
    section: Option<Section>,
    /// The size of points
    #[arg(long, value_name = "PIXELS", default_value_t = 3.0, value_parser = super::positive)]
    point_size: f64,
    /// Use the file's own lights
    #[arg(long)]
    file_lights: bool,
    /// Draw the pose at this moment of the file's animation
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, value_parser = super::finite)]
    time: Option<f64>,
    /// Play one clip of the animation
    #[arg(long, value_name = "NAME")]
    clip: Option<String>,
    /// Make the GIF one turn around the model
    #[arg(long)]
    turntable: bool,
    /// The frames of a GIF [default: 25 a second, at most 300; 72 for a turn]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    frames: Option<u32>,
}

#[derive(Clone, Copy)]
struct Background(Option<[u8; 3]>);

fn background(text: &str) -> Result<Background, String> {
    let digits = text.strip_prefix('#').filter(|digits| {
        digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
    });
    match digits
        .and_then(|digits| u32::from_str_radix(digits, 16).ok())
        .map(u32::to_be_bytes)
    {
        Some([_, red, green, blue]) => Ok(Background(Some([red, green, blue]))),
        None if text == "transparent" => Ok(Background(None)),
        None => Err("expected #rrggbb or transparent".to_owned()),
    }
}

fn section(text: &str) -> Result<Section, String> {
    let (axis, share) = text.split_once(':').unwrap_or((text, "0.5"));
    let is_flipped = axis.starts_with('-');
    let axis = Axis::ALL.into_iter().find(|known| {
        known
            .name()
            .eq_ignore_ascii_case(axis.trim_start_matches(['-', '+']))
    });
    let section = axis
        .zip(
            share
                .parse()
                .ok()
                .filter(|share| (0.0..=1.0).contains(share)),
        )
        .map(|(axis, share)| Section {
            axis,
            share,
            is_flipped,
        });
    section.ok_or_else(|| "expected an axis and a share from 0 to 1, such as x:0.5".to_owned())
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<Status> {
    let (files, output) = (super::expand_folders(&arguments.files)?, &arguments.output);
    let is_one = files == arguments.files && files.len() == 1;
    let is_folder = super::is_folder(output) || !is_one && output.extension().is_none();
    let others = [
        &["svg", "pdf", "mtl"],
        &IMAGE_EXTENSIONS[..],
        &MODEL_EXTENSIONS,
        &ARCHIVE_EXTENSIONS,
    ]
    .concat();
    let is_gif = if is_folder {
        arguments.turntable
    } else {
        has_extension(output, &["gif"])
    };
    // A thumbnailer's temporary file may have any name, so only the names of other formats are refused.
    if !is_folder
        && !is_gif
        && (!has_extension(output, &["png"]) && has_extension(output, &others)
            || arguments.turntable)
    {
        return super::wrong_usage(if arguments.turntable {
            "--turntable needs a .gif as output"
        } else {
            "the output must be a .png or a .gif"
        });
    }
    if !is_one && !is_folder {
        return if is_gif {
            super::wrong_usage("a .gif shows one model")
        } else {
            contact_sheet(&files, arguments, options)
        };
    }
    let outputs = if is_folder {
        super::paths_in_folder(&files, output, if is_gif { "gif" } else { "png" })?
    } else {
        vec![output.clone()]
    };
    let size = arguments.size.unwrap_or([1280, 720]);
    let (renderer, first) = offscreen::open_during(&files[0], || {
        PosedModel::load(&files[0], arguments, options)
    });
    // The process ends after the last picture, which frees it all at once.
    let (mut renderer, mut first) = (ManuallyDrop::new(renderer?), Some(first));
    Ok(super::for_each_file(
        files.iter().zip(outputs),
        |(file, output)| {
            let subject = first
                .take()
                .unwrap_or_else(|| PosedModel::load(file, arguments, options))?;
            let inputs = [&subject.prepared.scene.dependencies[..], &files].concat();
            let mut studio = Studio::new(&mut renderer, subject, arguments, size)
                .map_err(|error| error.in_file(file.display()))?;
            if is_gif {
                Output::single(&output, &inputs, |out| studio.film(out))?;
            } else {
                write_png(
                    &studio
                        .still()
                        .map_err(|error| error.in_file(file.display()))?,
                    &output,
                    &inputs,
                )?;
            }
            if is_one {
                std::mem::forget(studio);
            }
            Ok(Status::Done)
        },
    ))
}

fn contact_sheet(files: &[PathBuf], arguments: &Arguments, options: &Options) -> Result<Status> {
    let size = arguments.size.unwrap_or([320, 240]);
    let (mut renderer, mut sheet, mut inputs) = (
        offscreen::open()?,
        Sheet::new(files.len(), size)?,
        files.to_vec(),
    );
    let status = super::for_each_file(files, |file| {
        let subject = PosedModel::load(file, arguments, options)
            .inspect(|subject| inputs.extend_from_slice(&subject.prepared.scene.dependencies));
        let picture = subject
            .and_then(|subject| Studio::new(&mut renderer, subject, arguments, size)?.still());
        sheet.add(
            &file.file_name().unwrap_or_default().to_string_lossy(),
            picture.as_ref(),
        );
        picture
            .map(|_| Status::Done)
            .map_err(|error| error.in_file(file.display()))
    });
    write_png(&sheet.image, &arguments.output, &inputs).map(|()| status)
}
