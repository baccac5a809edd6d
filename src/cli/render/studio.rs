//! One model on the GPU, and the pictures or the film that `render` makes of it.

use std::f64::consts::TAU;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use glam::DVec2;
use image::codecs::gif::{GifEncoder, Repeat};
use image::{Delay, Frame, RgbaImage};

use super::Arguments;
use crate::cli::batch::Loader;
use crate::cli::moment::index_of_name;
use crate::cli::{console, offscreen};
use crate::diagnostic::{Error, ErrorKind, Result};
use crate::inspect::measure;
use crate::inspect::section::Cut;
use crate::math::Bounds;
use crate::render::{self, Capture, Layer, Prepared, Quality, Renderer, Stage};
use crate::scene::animation::Moment;
use crate::scene::{Pose, Scene};
use crate::view::{Camera, Lighting, MaterialSwitches, Overlay, View};

const GIF_FRAME_SECONDS: f64 = 0.04;
const TURNTABLE_FRAMES: u32 = 72;
const MOST_GIF_FRAMES: u32 = 300;

const SHORTEST_FRAME_SECONDS: f64 = 0.02;
const LONGEST_FRAME_SECONDS: f64 = 60.0;
/// The encoder cuts a delay down to hundredths of a second. Adding this first comes close to rounding it.
const DELAY_ROUNDING_SECONDS: f64 = 0.004;
/// From 1, for the best palette, to 30, for the fastest encoding.
const GIF_ENCODER_SPEED: i32 = 20;
/// A pixel with less alpha than this is transparent in a GIF.
const GIF_ALPHA_CUTOFF: u8 = 96;

/// A model in the pose that was asked for.
pub struct PosedModel {
    pub prepared: Arc<Prepared>,
    bounds: Bounds,
    camera: Option<usize>,
    clip: Option<usize>,
}

fn bounds_of(scene: &Scene, pose: &Pose) -> Bounds {
    measure::bounds(scene, pose, &scene.instance_ids().collect::<Vec<_>>())
}

impl PosedModel {
    pub fn load(file: &Path, arguments: &Arguments, loader: &Loader) -> Result<Self> {
        let scene = loader.load(file)?;
        crate::memory::release_unused();

        let in_file = |error: Error| error.in_file(file.display());
        let cameras = scene.cameras.iter().map(|camera| camera.name.as_str());

        let camera =
            index_of_name("camera", arguments.camera.as_deref(), cameras).map_err(in_file)?;
        let moment = arguments.when.moment(&scene).map_err(in_file)?;

        if arguments.file_lights && scene.lights.is_empty() {
            let warning = Error::new(
                ErrorKind::Usage,
                "the file has no lights, so the usual ones are used",
            );
            console::warn_of(&in_file(warning));
        }

        let pose = Pose::new(&scene, moment);
        Ok(Self {
            bounds: bounds_of(&scene, &pose),
            prepared: Prepared::new(Arc::new(scene), Arc::new(pose)),
            camera,
            clip: moment.and_then(|moment| moment.clip),
        })
    }
}

/// The view that the command line asks for, fitted to the model.
fn requested_view(
    subject: &PosedModel,
    arguments: &Arguments,
    lighting: &Lighting,
    size: [u32; 2],
) -> View {
    let scene = &subject.prepared.scene;
    let bounds = subject.bounds;
    let up = arguments.up.unwrap_or(scene.up_axis);

    let camera = Camera {
        is_orthographic: arguments.ortho,
        ..Camera::default()
    };
    let camera = match arguments.angle {
        Some(degrees) => camera.with_angles(degrees.map(f64::to_radians).into(), up),
        None => camera.seen_from(arguments.view, up),
    };
    let camera = framed(camera.fitted(&bounds, offscreen::aspect(size)), arguments);

    let overlays = [
        arguments.edges.then_some(Overlay::Edges),
        arguments.normal_lines.then_some(Overlay::NormalLines),
        arguments.seams.then_some(Overlay::Seams),
        arguments.skeleton.then_some(Overlay::Skeleton),
        arguments.smooth.map(Overlay::Smoothed),
    ];

    let of_section = arguments
        .section
        .iter()
        .flat_map(|_| Overlay::of_section(arguments.shading));

    View {
        camera,
        up,
        bounds,
        grid: arguments.grid.then_some(bounds),
        ground: (arguments.grid || arguments.ground).then_some(bounds),
        shading: arguments.shading,
        texcoord_set: arguments.texcoord_set,
        switches: MaterialSwitches {
            shows_back_faces: arguments.double_sided,
            ignores_texture_alpha: arguments.ignore_texture_alpha,
            multiplies_vertex_colors: arguments.multiply_vertex_colors,
        },
        lighting: lighting.clone(),
        point_width: arguments.point_width,
        overlays: overlays.into_iter().flatten().chain(of_section).collect(),
        section: arguments.section,
        uses_file_lights: arguments.file_lights && !scene.lights.is_empty(),
        background: arguments.background.0,
        point_size: arguments.point_size as f32,
        ..View::default()
    }
}

/// Applies `--zoom` and `--target` to a camera that shows the whole model.
fn framed(fitted: Camera, arguments: &Arguments) -> Camera {
    Camera {
        pivot: arguments.target.map_or(fitted.pivot, Into::into),
        distance: fitted.distance / arguments.zoom,
        ..fitted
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
        lighting: &Lighting,
        size: [u32; 2],
    ) -> Result<Self> {
        let view = requested_view(&subject, arguments, lighting, size);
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
        let image = self.draw(&self.subject.prepared.pose.clone(), self.arguments.quality)?;
        Ok(if self.arguments.crop {
            render::cropped(image, self.view.background)
        } else {
            image
        })
    }

    fn draw(&mut self, pose: &Arc<Pose>, quality: Quality) -> Result<RgbaImage> {
        self.stage.model.set_pose(pose);
        self.update_overlays(pose)?;

        if let Some(camera) = self.subject.camera {
            let scene = &self.subject.prepared.scene;
            let aspect = offscreen::aspect(self.size);
            self.view.camera = Camera::of_file(scene, pose, camera, &self.view.bounds, aspect);
        }

        let capture = Capture::new(
            self.renderer,
            &self.stage,
            self.view.clone(),
            self.size,
            quality,
        )?;
        let image = capture.finish(self.renderer, &mut self.stage)?;
        console::log("Drawn");
        Ok(image)
    }

    /// Uploads the overlays that are missing, and those that were made for one pose only.
    fn update_overlays(&mut self, pose: &Arc<Pose>) -> Result<()> {
        let scene = &self.subject.prepared.scene;
        let layers = &mut self.stage.overlays;
        layers.retain(|(overlay, _)| overlay.follows_instances());

        let cut = match self.view.section {
            Some(section) => {
                let plane = section.cutting_plane(&self.view.bounds);
                Cut::new(
                    scene,
                    pose,
                    &self.view.shown(scene),
                    &plane,
                    &Default::default(),
                )?
            }
            None => Cut::default(),
        };

        for &overlay in &self.view.overlays {
            if layers.iter().any(|(known, _)| *known == overlay) {
                continue;
            }
            let derived = match overlay {
                Overlay::CutFace => cut.face_scene(),
                Overlay::CutOutline => cut.outline_scene(),
                _ => overlay.derive(scene, pose),
            };
            let prepared = Prepared::at_rest(derived);
            let layer = Layer::uploaded(self.renderer.gl(), prepared)?;
            layers.push((overlay, layer));
        }
        Ok(())
    }

    /// The animation, or one turn around the model, as a GIF that loops.
    pub fn film(&mut self, out: &mut dyn std::io::Write) -> Result<()> {
        let film = self.plan_film()?;
        self.fit_camera_to(&film);
        self.view.camera = framed(self.view.camera, self.arguments);

        // Refining every frame would take seconds for any model.
        let quality = match self.arguments.quality {
            Quality::Auto => Quality::Draft,
            chosen => chosen,
        };

        let delay = film.delay();
        let mut encoder = GifEncoder::new_with_speed(out, GIF_ENCODER_SPEED);
        encoder
            .set_repeat(Repeat::Infinite)
            .map_err(Error::of(ErrorKind::Io))?;

        console::with_progress("Drawing", |job| {
            job.expect(film.frames.into());
            for frame in 0..film.frames {
                let mut image = self.draw(&self.pose_at(&film, frame), quality)?;
                cut_off_alpha(&mut image);
                encoder
                    .encode_frame(Frame::from_parts(image, 0, 0, delay))
                    .map_err(Error::of(ErrorKind::Io))?;

                if let Motion::Turn = film.motion {
                    let step = DVec2::new(-TAU / f64::from(film.frames), 0.0);
                    self.view.camera = self.view.camera.orbited(step, self.view.up);
                }
                job.advance(1)?;
            }
            Ok(())
        })
    }

    fn plan_film(&self) -> Result<Film> {
        if self.arguments.turntable {
            return Ok(Film {
                motion: Motion::Turn,
                frames: self.arguments.frames.unwrap_or(TURNTABLE_FRAMES),
            });
        }

        let animation = &self.subject.prepared.scene.animation;
        let span = animation.span(self.subject.clip);
        let seconds = span.end - span.start;
        // `--time` holds the model in one pose.
        if seconds <= 0.0 || self.arguments.when.time.is_some() {
            return Err(Error::new(
                ErrorKind::Usage,
                "there is no animation to play; --turntable turns the model",
            ));
        }

        let usual_frames = ((seconds / GIF_FRAME_SECONDS).ceil() as u32).clamp(1, MOST_GIF_FRAMES);
        Ok(Film {
            motion: Motion::Play {
                start: span.start,
                seconds,
            },
            frames: self.arguments.frames.unwrap_or(usual_frames),
        })
    }

    /// Moves the camera so that the model is in view in every frame.
    fn fit_camera_to(&mut self, film: &Film) {
        let aspect = offscreen::aspect(self.size);
        let camera = self.view.camera;

        match film.motion {
            Motion::Turn => {
                self.view.camera = camera.fitted_for_turn(&self.view.bounds, aspect, self.view.up);
            }
            Motion::Play { .. } => {
                let scene = &self.subject.prepared.scene;
                self.view.bounds = (0..film.frames)
                    .map(|frame| bounds_of(scene, &self.pose_at(film, frame)))
                    .fold(Bounds::EMPTY, Bounds::union);
                self.view.camera = camera.fitted(&self.view.bounds, aspect);
            }
        }
    }

    fn pose_at(&self, film: &Film, frame: u32) -> Arc<Pose> {
        let prepared = &self.subject.prepared;
        let Motion::Play { start, seconds } = film.motion else {
            return prepared.pose.clone();
        };

        let moment = Moment {
            seconds: start + seconds * f64::from(frame) / f64::from(film.frames),
            clip: self.subject.clip,
        };
        Arc::new(prepared.pose.moved_to(&prepared.scene, Some(moment)))
    }
}

/// What a GIF shows.
struct Film {
    motion: Motion,
    frames: u32,
}

enum Motion {
    /// The camera goes once around the model.
    Turn,
    /// The animation plays for `seconds`, from `start` on.
    Play { start: f64, seconds: f64 },
}

impl Film {
    /// How long each frame is shown.
    fn delay(&self) -> Delay {
        let seconds = match self.motion {
            Motion::Turn => GIF_FRAME_SECONDS,
            Motion::Play { seconds, .. } => {
                let per_frame = seconds / f64::from(self.frames);
                per_frame.clamp(SHORTEST_FRAME_SECONDS, LONGEST_FRAME_SECONDS)
            }
        };
        Delay::from_saturating_duration(Duration::from_secs_f64(seconds + DELAY_ROUNDING_SECONDS))
    }
}

/// Makes each pixel opaque or fully transparent, because a GIF has nothing between.
fn cut_off_alpha(image: &mut RgbaImage) {
    for pixel in image.pixels_mut() {
        if pixel[3] < GIF_ALPHA_CUTOFF {
            pixel.0 = [0; 4];
        } else {
            pixel[3] = u8::MAX;
        }
    }
}
