//! One model on the GPU, and the pictures or the film that `render` makes of it.

use std::path::Path;
use std::sync::Arc;

use glam::DVec2;
use image::codecs::gif::{GifEncoder, Repeat};
use image::{Delay, Frame, RgbaImage};

use super::Arguments;
use crate::cli::batch::Loader;
use crate::cli::{console, offscreen};
use crate::diagnostic::{Error, Result};
use crate::inspect::measure;
use crate::math::Bounds;

use crate::render::{Detail, Layer, Prepared, Renderer, Stage};
use crate::scene::animation::Moment;
use crate::scene::{Pose, Scene};
use crate::view::{Camera, Overlay, View};

const GIF_FRAME_SECONDS: f64 = 0.04;
const TURNTABLE_FRAMES: u32 = 72;
const MOST_GIF_FRAMES: u32 = 300;

/// A model in the pose that was asked for.
pub struct PosedModel {
    pub prepared: Arc<Prepared>,
    bounds: Bounds,
    camera: Option<usize>,
    clip: Option<usize>,
}

/// The number of the camera or clip with a name.
fn named<'a>(
    what: &str,
    wanted: Option<&String>,
    names: impl Iterator<Item = &'a str>,
) -> Result<Option<usize>> {
    let names: Vec<&str> = names.collect();
    let known = || {
        if names.is_empty() {
            "the file has none".to_owned()
        } else {
            format!("there are: {}", names.join(", "))
        }
    };
    wanted
        .map(|wanted| {
            names.iter().position(|name| name == wanted).ok_or_else(|| {
                Error::new(format!("there is no {what} named {wanted}; {}", known()))
            })
        })
        .transpose()
}

fn bounds_of(scene: &Scene, pose: &Pose) -> Bounds {
    measure::bounds(scene, pose, &scene.instance_ids().collect::<Vec<_>>())
}

impl PosedModel {
    pub fn load(file: &Path, arguments: &Arguments, loader: &Loader) -> Result<Self> {
        let scene = loader.load(file)?;
        crate::memory::release_unused();
        let in_file = |error: Error| error.in_file(file.display());
        let camera = named(
            "camera",
            arguments.camera.as_ref(),
            scene.cameras.iter().map(|camera| camera.name.as_str()),
        )
        .map_err(in_file)?;
        let clip = named(
            "clip",
            arguments.clip.as_ref(),
            scene.animation.clips.iter().map(|clip| clip.name.as_str()),
        )
        .map_err(in_file)?;
        if arguments.file_lights && scene.lights.is_empty() {
            console::warn_of(&in_file(Error::new(
                "the file has no lights, so the usual ones are used",
            )));
        }
        let seconds = arguments
            .time
            .or(clip.map(|_| scene.animation.span(clip).start));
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
pub struct Studio<'a> {
    renderer: &'a mut Renderer,
    arguments: &'a Arguments,
    size: [u32; 2],
    subject: PosedModel,
    stage: Stage,
    view: View,
}

impl<'a> Studio<'a> {
    pub fn new(
        renderer: &'a mut Renderer,
        subject: PosedModel,
        arguments: &'a Arguments,
        size: [u32; 2],
    ) -> Result<Self> {
        let (scene, bounds) = (&subject.prepared.scene, subject.bounds);
        let switches = [
            (arguments.edges, Overlay::Edges),
            (arguments.normal_lines, Overlay::NormalLines),
            (arguments.seams, Overlay::Seams),
            (arguments.skeleton, Overlay::Skeleton),
        ];
        let up = arguments.up.unwrap_or(scene.up_axis);
        let view = View {
            camera: Camera {
                is_orthographic: arguments.ortho,
                ..Camera::default()
            }
            .seen_from(arguments.view, up)
            .fitted(&bounds, offscreen::aspect(size)),
            up,
            bounds,
            grid: arguments.grid.then_some(bounds),
            shading: arguments.shading,
            overlays: switches
                .into_iter()
                .filter(|switch| switch.0)
                .map(|switch| switch.1)
                .chain(arguments.smooth.map(Overlay::Smoothed))
                .collect(),
            section: arguments.section,
            uses_file_lights: arguments.file_lights && !scene.lights.is_empty(),
            background: arguments.background.0,
            point_size: arguments.point_size as f32,
            ..View::default()
        };
        Ok(Self {
            stage: offscreen::stage(renderer, &subject.prepared)?,
            renderer,
            arguments,
            size,
            subject,
            view,
        })
    }

    pub fn still(&mut self) -> Result<RgbaImage> {
        self.draw(&self.subject.prepared.pose.clone())
    }

    fn draw(&mut self, pose: &Arc<Pose>) -> Result<RgbaImage> {
        let scene = &self.subject.prepared.scene;
        self.stage.model.set_pose(pose);
        self.stage
            .overlays
            .retain(|(overlay, _)| overlay.follows_instances());
        for &overlay in &self.view.overlays {
            if !self
                .stage
                .overlays
                .iter()
                .any(|(known, _)| *known == overlay)
            {
                self.stage.overlays.push((
                    overlay,
                    Layer::uploaded(
                        self.renderer.gl(),
                        Prepared::at_rest(overlay.derive(scene, pose)),
                    )?,
                ));
            }
        }
        if let Some(camera) = self.subject.camera {
            self.view.camera = Camera::of_file(
                scene,
                pose,
                camera,
                &self.view.bounds,
                offscreen::aspect(self.size),
            );
        }
        self.renderer
            .draw(&mut self.stage, &self.view, self.size, Detail::Still)?;
        self.renderer.image().inspect(|_| console::log("Drawn"))
    }

    /// The animation, or one turn around the model, as a GIF that loops.
    pub fn film(&mut self, out: &mut dyn std::io::Write) -> Result<()> {
        let (prepared, clip, is_turning) = (
            self.subject.prepared.clone(),
            self.subject.clip,
            self.arguments.turntable,
        );
        let span = prepared.scene.animation.span(clip);
        let seconds = if is_turning || self.arguments.time.is_some() {
            0.0
        } else {
            span.end - span.start
        };
        if seconds <= 0.0 && !is_turning {
            return Err(Error::new(
                "there is no animation to play; --turntable turns the model",
            ));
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
                Some(Moment {
                    seconds: span.start + seconds * f64::from(frame) / f64::from(frames),
                    clip,
                }),
            )),
        };
        let (aspect, up) = (offscreen::aspect(self.size), self.view.up);
        if is_turning {
            self.view.camera = self
                .view
                .camera
                .fitted_for_turn(&self.view.bounds, aspect, up);
        } else {
            self.view.bounds = (0..frames)
                .map(|frame| bounds_of(&prepared.scene, &pose_at(frame)))
                .fold(Bounds::EMPTY, Bounds::union);
            self.view.camera = self.view.camera.fitted(&self.view.bounds, aspect);
        }
        let delay = Delay::from_saturating_duration(std::time::Duration::from_secs_f64(
            if is_turning {
                GIF_FRAME_SECONDS
            } else {
                (seconds / f64::from(frames)).clamp(0.02, 60.0)
            } + 0.004,
        ));
        let mut encoder = GifEncoder::new_with_speed(out, 20);
        encoder.set_repeat(Repeat::Infinite).map_err(Error::new)?;
        console::with_progress("Drawing", |job| {
            job.expect(frames.into());
            (0..frames).try_for_each(|frame| {
                let mut image = self.draw(&pose_at(frame))?;
                // A GIF's pixel is there or not.
                image.pixels_mut().for_each(|pixel| {
                    pixel.0 = if pixel[3] < 96 {
                        [0; 4]
                    } else {
                        [pixel[0], pixel[1], pixel[2], 255]
                    }
                });
                encoder
                    .encode_frame(Frame::from_parts(image, 0, 0, delay))
                    .map_err(Error::new)?;
                if is_turning {
                    self.view.camera = self.view.camera.orbited(
                        DVec2::new(-std::f64::consts::TAU / f64::from(frames), 0.0),
                        up,
                    );
                }
                job.advance(1)
            })
        })
    }
}
