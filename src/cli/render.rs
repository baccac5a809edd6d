//! `meshlens render`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::DVec2;
use image::codecs::gif::{GifEncoder, Repeat};
use image::{Delay, Frame, RgbaImage};

use super::sheet::Sheet;
use super::{Status, console, offscreen};
use crate::diagnostic::{Error, Result};
use crate::inspect::measure;
use crate::math::{Axis, Bounds};
use crate::picture::IMAGE_EXTENSIONS;
use crate::read::{ARCHIVE_EXTENSIONS, MODEL_EXTENSIONS, Options};
use crate::render::{Detail, Layer, Prepared, Renderer, Stage};
use crate::scene::animation::Moment;
use crate::scene::{Pose, Scene};
use crate::view::{Aid, Camera, Section, Shading, Side, View};
use crate::write::output::{Output, write_png};

const GIF_FRAME_SECONDS: f64 = 0.04;
const TURNTABLE_FRAMES: u32 = 72;
const MOST_GIF_FRAMES: u32 = 300;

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
    let digits = text
        .strip_prefix('#')
        .filter(|digits| digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
    match digits.and_then(|digits| u32::from_str_radix(digits, 16).ok()).map(u32::to_be_bytes) {
        Some([_, red, green, blue]) => Ok(Background(Some([red, green, blue]))),
        None if text == "transparent" => Ok(Background(None)),
        None => Err("expected #rrggbb or transparent".to_owned()),
    }
}

fn section(text: &str) -> Result<Section, String> {
    let (axis, share) = text.split_once(':').unwrap_or((text, "0.5"));
    let is_flipped = axis.starts_with('-');
    let axis =
        Axis::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(axis.trim_start_matches(['-', '+'])));
    let section = axis
        .zip(share.parse().ok().filter(|share| (0.0..=1.0).contains(share)))
        .map(|(axis, share)| Section { axis, share, is_flipped });
    section.ok_or_else(|| "expected an axis and a share from 0 to 1, such as x:0.5".to_owned())
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<Status> {
    let (files, output) = (super::expand_folders(&arguments.files)?, &arguments.output);
    let is_one = files == arguments.files && files.len() == 1;
    let has_extension =
        |wanted: &str| output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted));
    let is_folder = super::is_folder(output) || !is_one && output.extension().is_none();
    let others = [&["svg", "pdf", "mtl"], &IMAGE_EXTENSIONS[..], &MODEL_EXTENSIONS, &ARCHIVE_EXTENSIONS].concat();
    let is_gif = if is_folder { arguments.turntable } else { has_extension("gif") };
    // A thumbnailer's temporary file may have any name, so only the names of other formats are refused.
    if !is_folder && !is_gif && (!has_extension("png") && others.into_iter().any(has_extension) || arguments.turntable)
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
    let (renderer, first) = offscreen::open_during(|| Subject::load(&files[0], arguments, options));
    let (mut renderer, mut first, size) = (renderer?, Some(first), arguments.size.unwrap_or([1280, 720]));
    Ok(super::for_each_file(files.iter().zip(outputs), |(file, output)| {
        let subject = first.take().unwrap_or_else(|| Subject::load(file, arguments, options))?;
        let inputs = [&subject.prepared.scene.dependencies[..], &files].concat();
        let mut studio =
            Studio::new(&mut renderer, subject, arguments, size).map_err(|error| error.in_file(file.display()))?;
        if is_gif {
            Output::single(&output, &inputs, |out| studio.film(out))?;
        } else {
            write_png(&studio.still().map_err(|error| error.in_file(file.display()))?, &output, &inputs)?;
        }
        Ok(Status::Done)
    }))
}

fn contact_sheet(files: &[PathBuf], arguments: &Arguments, options: &Options) -> Result<Status> {
    let size = arguments.size.unwrap_or([320, 240]);
    let (mut renderer, mut sheet, mut inputs) = (offscreen::open()?, Sheet::new(files.len(), size)?, files.to_vec());
    let status = super::for_each_file(files, |file| {
        let subject = Subject::load(file, arguments, options)
            .inspect(|subject| inputs.extend_from_slice(&subject.prepared.scene.dependencies));
        let picture = subject.and_then(|subject| Studio::new(&mut renderer, subject, arguments, size)?.still());
        sheet.add(&file.file_name().unwrap_or_default().to_string_lossy(), picture.as_ref());
        picture.map(|_| Status::Done).map_err(|error| error.in_file(file.display()))
    });
    write_png(&sheet.image, &arguments.output, &inputs).map(|()| status)
}

/// A model in the pose that was asked for.
struct Subject {
    prepared: Arc<Prepared>,
    bounds: Bounds,
    camera: Option<usize>,
    clip: Option<usize>,
}

/// The number of the camera or clip with a name.
fn named<'a>(what: &str, wanted: Option<&String>, names: impl Iterator<Item = &'a str>) -> Result<Option<usize>> {
    let names: Vec<&str> = names.collect();
    let known =
        || if names.is_empty() { "the file has none".to_owned() } else { format!("there are: {}", names.join(", ")) };
    wanted
        .map(|wanted| {
            names
                .iter()
                .position(|name| name == wanted)
                .ok_or_else(|| Error::new(format!("there is no {what} named {wanted}; {}", known())))
        })
        .transpose()
}

fn bounds_of(scene: &Scene, pose: &Pose) -> Bounds {
    measure::bounds(scene, pose, &scene.instance_ids().collect::<Vec<_>>())
}

impl Subject {
    fn load(file: &Path, arguments: &Arguments, options: &Options) -> Result<Self> {
        let scene = super::load(file, options)?;
        crate::memory::release_unused();
        let in_file = |error: Error| error.in_file(file.display());
        let camera =
            named("camera", arguments.camera.as_ref(), scene.cameras.iter().map(|camera| camera.name.as_str()))
                .map_err(in_file)?;
        let clip = named("clip", arguments.clip.as_ref(), scene.animation.clips.iter().map(|clip| clip.name.as_str()))
            .map_err(in_file)?;
        if arguments.file_lights && scene.lights.is_empty() {
            console::warn_of(&in_file(Error::new("the file has no lights, so the usual ones are used")));
        }
        let seconds = arguments.time.or(clip.map(|_| scene.animation.span(clip).start));
        let pose = Pose::new(&scene, seconds.map(|seconds| Moment { seconds, clip }));
        Ok(Self {
            bounds: bounds_of(&scene, &pose),
            prepared: Prepared::new(Arc::new(scene), Arc::new(pose)),
            camera,
            clip,
        })
    }
}

/// A subject on the GPU, with the view of it.
struct Studio<'a> {
    renderer: &'a mut Renderer,
    arguments: &'a Arguments,
    size: [u32; 2],
    subject: Subject,
    stage: Stage,
    view: View,
}

impl<'a> Studio<'a> {
    fn new(renderer: &'a mut Renderer, subject: Subject, arguments: &'a Arguments, size: [u32; 2]) -> Result<Self> {
        let (scene, bounds) = (&subject.prepared.scene, subject.bounds);
        let switches = [
            (arguments.edges, Aid::Edges),
            (arguments.normal_lines, Aid::NormalLines),
            (arguments.seams, Aid::Seams),
            (arguments.skeleton, Aid::Skeleton),
        ];
        let up = arguments.up.unwrap_or(scene.up_axis);
        let view = View {
            camera: Camera { is_orthographic: arguments.ortho, ..Camera::default() }
                .seen_from(arguments.view, up)
                .fitted(&bounds, offscreen::aspect(size)),
            up,
            bounds,
            grid: arguments.grid.then_some(bounds),
            shading: arguments.shading,
            aids: switches
                .into_iter()
                .filter(|switch| switch.0)
                .map(|switch| switch.1)
                .chain(arguments.smooth.map(Aid::Smoothed))
                .collect(),
            section: arguments.section,
            uses_file_lights: arguments.file_lights && !scene.lights.is_empty(),
            background: arguments.background.0,
            point_size: arguments.point_size as f32,
            ..View::default()
        };
        Ok(Self { stage: offscreen::stage(renderer, &subject.prepared)?, renderer, arguments, size, subject, view })
    }

    fn still(&mut self) -> Result<RgbaImage> {
        self.draw(&self.subject.prepared.pose.clone())
    }

    fn draw(&mut self, pose: &Arc<Pose>) -> Result<RgbaImage> {
        let scene = &self.subject.prepared.scene;
        self.stage.model.set_pose(pose);
        self.stage.aids.retain(|(aid, _)| aid.follows_instances());
        for &aid in &self.view.aids {
            if !self.stage.aids.iter().any(|(known, _)| *known == aid) {
                self.stage
                    .aids
                    .push((aid, Layer::uploaded(self.renderer.gl(), Prepared::at_rest(aid.derive(scene, pose)))?));
            }
        }
        if let Some(camera) = self.subject.camera {
            self.view.camera = Camera::of_file(scene, pose, camera, &self.view.bounds, offscreen::aspect(self.size));
        }
        self.renderer.draw(&mut self.stage, &self.view, self.size, Detail::Still)?;
        self.renderer.image().inspect(|_| console::log("Drawn"))
    }

    /// The animation, or one turn around the model, as a GIF that loops.
    fn film(&mut self, out: &mut dyn std::io::Write) -> Result<()> {
        let (prepared, clip, is_turning) = (self.subject.prepared.clone(), self.subject.clip, self.arguments.turntable);
        let span = prepared.scene.animation.span(clip);
        let seconds = if is_turning || self.arguments.time.is_some() { 0.0 } else { span.end - span.start };
        if seconds <= 0.0 && !is_turning {
            return Err(Error::new("there is no animation to play; --turntable turns the model"));
        }
        let frames = self.arguments.frames.unwrap_or(if is_turning {
            TURNTABLE_FRAMES
        } else {
            ((seconds / GIF_FRAME_SECONDS).ceil() as u32).clamp(1, MOST_GIF_FRAMES)
        });
        let pose_at = |frame: u32| match is_turning {
            true => prepared.pose.clone(),
            false => Arc::new(prepared.pose.moved_to(
                &prepared.scene,
                Some(Moment { seconds: span.start + seconds * f64::from(frame) / f64::from(frames), clip }),
            )),
        };
        let (aspect, up) = (offscreen::aspect(self.size), self.view.up);
        if is_turning {
            self.view.camera = self.view.camera.fitted_for_turn(&self.view.bounds, aspect, up);
        } else {
            self.view.bounds =
                (0..frames).map(|frame| bounds_of(&prepared.scene, &pose_at(frame))).fold(Bounds::EMPTY, Bounds::union);
            self.view.camera = self.view.camera.fitted(&self.view.bounds, aspect);
        }
        let delay = Delay::from_saturating_duration(std::time::Duration::from_secs_f64(
            if is_turning { GIF_FRAME_SECONDS } else { (seconds / f64::from(frames)).clamp(0.02, 60.0) } + 0.004,
        ));
        let mut encoder = GifEncoder::new_with_speed(out, 20);
        encoder.set_repeat(Repeat::Infinite).map_err(Error::new)?;
        console::with_progress("Drawing", |job| {
            job.expect(frames.into());
            (0..frames).try_for_each(|frame| {
                let mut image = self.draw(&pose_at(frame))?;
                // A GIF's pixel is there or not.
                image.pixels_mut().for_each(|pixel| {
                    pixel.0 = if pixel[3] < 96 { [0; 4] } else { [pixel[0], pixel[1], pixel[2], 255] }
                });
                encoder.encode_frame(Frame::from_parts(image, 0, 0, delay)).map_err(Error::new)?;
                if is_turning {
                    self.view.camera =
                        self.view.camera.orbited(DVec2::new(-std::f64::consts::TAU / f64::from(frames), 0.0), up);
                }
                job.advance(1)
            })
        })
    }
}
