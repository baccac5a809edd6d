//! Draws a scene into a framebuffer of its own, for the window and for pictures alike.
//!
//! Every picture starts as a draft, which takes one pass. While the view stays, `refine/` improves it.

mod capture;
mod draft;
mod file_lights;
mod frame;
mod grid;
mod layer;
mod material;
mod mesh;
mod outlines;
mod painter;
mod phase;
mod plan;
mod refine;
mod shaders;
mod skin;
mod stage;
#[cfg(test)]
mod tests;
mod textures;
mod toolkit;

use std::time::{Duration, Instant};

use glam::{DVec3, Vec3};
use image::RgbaImage;

use crate::diagnostic::{Result, fail};
use crate::gl::{Format, Gl, Pass};
use crate::scene::{Geometry, Part, Scene, Shape, Topology};
use crate::view::View;
pub use capture::{Capture, Quality, cropped};
use draft::{Draft, Method, Smoothing, Target};
use frame::{Frame, Region};
pub use layer::{Layer, Prepared};
use outlines::Outlines;
use refine::schedule::{Effort, weight_of};
use refine::{Pace, Refinement, Targets, Workbench};
#[cfg(any(test, feature = "internals"))]
pub use skin::Skinning;
pub use stage::Stage;
use toolkit::Toolkit;

/// A step of refinement draws as much of the model as a draft does in this time.
const SLICE_TIME: Duration = Duration::from_millis(40);
const MOST_SLICES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    /// A picture that will stay.
    Still,
    /// One of many: on software GL, without anti-aliasing.
    Moving,
    /// As `Moving`, with the simplified copy if there is one.
    Simplified,
}

/// The last draft.
#[derive(Clone, Copy)]
struct Drafted {
    region: Region,
    time: Duration,
}

pub struct Renderer {
    toolkit: Toolkit,
    /// The finished picture.
    picture: Target,
    draft: Draft,
    outlines: Outlines,
    drafted: Option<Drafted>,
    /// That of the last draft, once it has begun.
    refinement: Option<Refinement>,
    refining_targets: Option<Targets>,
}

impl Renderer {
    pub fn new(gl: &Gl) -> Result<Self> {
        Ok(Self {
            toolkit: Toolkit::new(gl)?,
            picture: Target::default(),
            draft: Draft::default(),
            outlines: Outlines::default(),
            drafted: None,
            refinement: None,
            refining_targets: None,
        })
    }

    pub fn gl(&self) -> &Gl {
        &self.toolkit.gl
    }

    /// Draws a triangle as a large bare model would be drawn, so that the driver has compiled for one.
    pub fn warm_up(&mut self) -> Result<()> {
        let geometry = Geometry {
            positions: vec![[0.0; 3], [0.1, 0.0, 0.0], [0.0, 0.1, 0.0]],
            indices: Some(vec![0, 1, 2]),
            ..Geometry::default()
        };
        let parts = vec![Part {
            topology: Topology::Triangles,
            corners: 0..3,
            slot: 0,
        }];
        let shape = Shape::new(String::new(), DVec3::ZERO, geometry, parts);
        let view = View {
            bounds: shape.bounds,
            ..View::default()
        };

        let mut scene = Scene::default();
        scene.place(shape, Vec::new());
        let mut stage = Stage::new(Layer::uploaded(self.gl(), Prepared::at_rest(scene))?);

        let is_software = self.toolkit.is_software;
        let mut cast = stage.cast(&view, Detail::Still, is_software);
        let mut method = Method::choose(&cast, &view, Detail::Still, &self.toolkit);
        if is_software {
            cast.affords_reflections = false;
            method.smoothing = Smoothing::Filtered;
        }

        let frame = Frame::new(
            &view,
            [64; 2].into(),
            &cast.body.prepared.scene,
            &cast.body.pose,
            method.is_linear,
        );
        let picture = self
            .picture
            .sized(&self.toolkit.gl, frame.region.size, Format::Bytes)?;
        self.draft
            .draw(&mut self.toolkit, &frame, &cast, method, picture)
            .map(drop)
    }

    /// Draws a draft and waits for it. Returns the number of draw calls that the model took.
    pub fn draw(
        &mut self,
        stage: &mut Stage,
        view: &View,
        region: impl Into<Region>,
        detail: Detail,
    ) -> Result<usize> {
        let region = region.into();
        let began = Instant::now();
        self.refinement = None;

        let outcome = self.draw_draft(stage, view, region, detail);
        self.gl().finish();
        self.drafted = Some(Drafted {
            region,
            time: began.elapsed(),
        });

        // What a failed frame leaves must not pass for a picture, nor hold on to its memory.
        self.tidied(outcome).inspect_err(|_| {
            self.picture = Target::default();
            self.draft = Draft::default();
            self.drafted = None;
        })
    }

    fn draw_draft(
        &mut self,
        stage: &mut Stage,
        view: &View,
        region: Region,
        detail: Detail,
    ) -> Result<usize> {
        let prepared = stage.model.prepared.clone();
        let pose = stage.model.pose.clone();

        let cast = stage.cast(view, detail, self.toolkit.is_software);
        let method = Method::choose(&cast, view, detail, &self.toolkit);
        let frame = Frame::new(view, region, &prepared.scene, &pose, method.is_linear);
        let picture = self
            .picture
            .sized(&self.toolkit.gl, region.size, Format::Bytes)?;

        let draw_calls = self
            .draft
            .draw(&mut self.toolkit, &frame, &cast, method, picture)?;
        self.outlines
            .draw(&mut self.toolkit, &frame, &cast, picture)?;
        Ok(draw_calls)
    }

    /// Leaves OpenGL as egui needs it, and adds what the driver has refused to an outcome.
    fn tidied<T>(&self, outcome: Result<T>) -> Result<T> {
        self.gl().set(Pass::default());
        self.gl().unbind_samplers();

        let refusal = self.gl().check();
        outcome.and_then(|value| refusal.map(|()| value))
    }

    pub fn refines_under(&self, quality: Quality, stage: &Stage) -> bool {
        match quality {
            Quality::Auto => {
                weight_of(&stage.model.prepared.plan)
                    <= Effort::of(self.toolkit.is_software).lightest_slow
            }
            Quality::Draft => false,
            Quality::Fine => true,
        }
    }

    /// Prepares to refine the last draft, which must be a still one of this view. Some views have nothing to refine.
    ///
    /// If `is_watched`, the picture improves after every pass. `bounce` replaces the bounce light of this picture.
    pub fn begin_refining(
        &mut self,
        stage: &mut Stage,
        view: &View,
        is_watched: bool,
        bounce: Option<Vec3>,
    ) -> Result<()> {
        let (Some(drafted), Some(picture)) = (self.drafted, self.picture.get()) else {
            return Ok(());
        };

        // The draft's time includes whatever makes this view slow, such as overdraw.
        let slices = (drafted.time.div_duration_f32(SLICE_TIME) as usize).clamp(1, MOST_SLICES);
        let cast = stage.cast(view, Detail::Still, self.toolkit.is_software);
        let frame = Frame::new(
            view,
            drafted.region,
            &cast.body.prepared.scene,
            &cast.body.pose,
            true,
        );

        if let Some(refinement) = Refinement::plan(
            &self.toolkit,
            &frame,
            &cast,
            Pace {
                slices,
                is_watched,
                bounce,
            },
        ) {
            self.refining_targets =
                Some(refinement.start(&self.toolkit, self.refining_targets.take(), picture)?);
            self.refinement = Some(refinement);
        }
        Ok(())
    }

    pub fn is_refining(&self) -> bool {
        self.refinement
            .as_ref()
            .is_some_and(|refinement| !refinement.is_done())
    }

    fn refined_fraction(&self) -> f32 {
        self.refinement.as_ref().map_or(0.0, Refinement::fraction)
    }

    fn bounce(&self) -> Option<Vec3> {
        self.refinement.as_ref().map(|refinement| refinement.bounce)
    }

    /// Refines until the picture changes or the time is up. Returns whether the picture has changed.
    pub fn refine(&mut self, stage: &mut Stage, view: &View, time: Duration) -> Result<bool> {
        let outcome = self.take_steps(stage, view, time);

        self.tidied(outcome).inspect_err(|_| {
            self.refinement = None;
            self.refining_targets = None;
        })
    }

    fn take_steps(&mut self, stage: &mut Stage, view: &View, time: Duration) -> Result<bool> {
        let began = Instant::now();
        let (Some(refinement), Some(targets)) = (&mut self.refinement, &self.refining_targets)
        else {
            return Ok(false);
        };
        let (Some(drafted), Some(picture)) = (self.drafted, self.picture.get()) else {
            return Ok(false);
        };

        let cast = &stage.cast(view, Detail::Still, self.toolkit.is_software);
        let frame = &Frame::new(
            view,
            drafted.region,
            &cast.body.prepared.scene,
            &cast.body.pose,
            true,
        );
        let mut bench = Workbench {
            toolkit: &mut self.toolkit,
            targets,
            frame,
            cast,
            picture,
        };

        while !refinement.is_done() {
            if refinement.step(&mut bench)? {
                self.outlines
                    .draw_selection(bench.toolkit, frame, picture)?;
                return Ok(true);
            }

            // The driver only queues the work, so the time tells nothing until that is done.
            if time != Duration::MAX {
                bench.toolkit.gl.finish();
            }
            if began.elapsed() >= time {
                break;
            }
        }
        Ok(false)
    }

    /// Copies the last frame to the window, with its bottom left corner at a pixel.
    pub fn show(&self, corner: [i32; 2]) {
        if let Some(picture) = self.picture.get() {
            picture.copy_to(None, corner);
        }
        self.gl().bind_window();
    }

    /// The last frame, with straight alpha.
    pub fn image(&self) -> Result<RgbaImage> {
        let read = |picture: &crate::gl::Framebuffer| {
            RgbaImage::from_raw(picture.size[0], picture.size[1], picture.read_bytes())
        };
        let Some(mut image) = self.picture.get().and_then(read) else {
            fail!(Graphics, "there is no picture");
        };
        self.gl().check()?;

        image::imageops::flip_vertical_in_place(&mut image);
        for pixel in image
            .pixels_mut()
            .filter(|pixel| (1..255).contains(&pixel[3]))
        {
            let alpha = u32::from(pixel[3]);
            for value in &mut pixel.0[..3] {
                *value = ((u32::from(*value) * 255 + alpha / 2) / alpha).min(255) as u8;
            }
        }
        Ok(image)
    }
}
