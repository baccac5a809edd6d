//! The picture in one pass: light from the environment, with nothing in its way.

use super::Detail;
use super::frame::Frame;
use super::grid;
use super::painter::Painter;
use super::phase::Phase;
use super::shaders::{Feature, Features, Shader};
use super::stage::Cast;
use super::toolkit::{DEPTH_UNIT, Toolkit, bind_inputs};
use crate::diagnostic::Result;
use crate::gl::{Blend, Format, Framebuffer, Gl};
use crate::view::{Shading, View};

/// On software GL, multisampling triples the time of a frame, so only a model up to this size gets it.
const MULTISAMPLED_CORNERS: usize = 150_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Smoothing {
    None,
    Multisampled,
    /// By a filter over the finished picture.
    Filtered,
}

/// How a draft is made.
#[derive(Clone, Copy, PartialEq)]
pub struct Method {
    pub smoothing: Smoothing,
    /// Whether it is drawn to floats and encoded afterwards. Software GL does that only where blending needs it.
    pub is_linear: bool,
    shades_by_depth: bool,
}

impl Method {
    pub fn choose(cast: &Cast, view: &View, detail: Detail, toolkit: &Toolkit) -> Self {
        let is_software = toolkit.is_software;
        let shades_by_depth = cast.is_point_cloud() && view.shading.is_lit();
        let affords_samples = !is_software || cast.plan().corners <= MULTISAMPLED_CORNERS;

        let smoothing = if shades_by_depth || (is_software && detail != Detail::Still) {
            Smoothing::None
        } else if affords_samples && toolkit.gl.most_samples() > 1 {
            Smoothing::Multisampled
        } else {
            Smoothing::Filtered
        };

        let is_linear =
            (view.shading == Shading::Lit && !is_software) || cast.has_translucency(view);
        Self {
            smoothing,
            is_linear,
            shades_by_depth,
        }
    }

    fn needs_finishing(self) -> bool {
        self.is_linear || self.shades_by_depth || self.smoothing == Smoothing::Filtered
    }

    fn format(self) -> Format {
        if self.is_linear {
            Format::HalfFloats
        } else {
            Format::Bytes
        }
    }
}

/// A framebuffer that is made anew only when its size or format changes.
#[derive(Default)]
pub struct Target(Option<(Framebuffer, Format)>);

impl Target {
    fn held(
        &mut self,
        size: [u32; 2],
        format: Format,
        make: impl FnOnce() -> Result<Framebuffer>,
    ) -> Result<&Framebuffer> {
        let kept = self
            .0
            .take()
            .filter(|(held, own)| held.size == size && *own == format);
        let framebuffer = match kept {
            Some((held, _)) => held,
            None => make()?,
        };

        Ok(&self.0.insert((framebuffer, format)).0)
    }

    /// With one colour and a depth.
    pub fn sized(&mut self, gl: &Gl, size: [u32; 2], format: Format) -> Result<&Framebuffer> {
        self.held(size, format, || {
            Framebuffer::new(gl, size, &[format], Some(Format::Depth))
        })
    }

    fn multisampled(&mut self, gl: &Gl, size: [u32; 2], format: Format) -> Result<&Framebuffer> {
        self.held(size, format, || Framebuffer::multisampled(gl, size, format))
    }

    pub fn get(&self) -> Option<&Framebuffer> {
        self.0.as_ref().map(|(framebuffer, _)| framebuffer)
    }
}

/// What a draft is drawn to on its way into the picture.
#[derive(Default)]
pub struct Draft {
    samples: Target,
    unfinished: Target,
}

impl Draft {
    /// Returns the number of draw calls that the model took.
    pub fn draw(
        &mut self,
        toolkit: &mut Toolkit,
        frame: &Frame,
        cast: &Cast,
        method: Method,
        picture: &Framebuffer,
    ) -> Result<usize> {
        let gl = toolkit.gl.clone();
        let resolved = if method.needs_finishing() {
            self.unfinished.sized(&gl, picture.size, method.format())?
        } else {
            picture
        };
        let is_multisampled = method.smoothing == Smoothing::Multisampled;
        let first = if is_multisampled {
            self.samples
                .multisampled(&gl, picture.size, method.format())?
        } else {
            resolved
        };

        first.bind();
        let draw_calls = paint(toolkit, frame, cast)?;

        if is_multisampled {
            first.copy_to(Some(resolved), [0, 0]);
        }
        if method.needs_finishing() {
            let features = Features::default()
                .with(Feature::Smooths, method.smoothing == Smoothing::Filtered)
                .with(Feature::LinearSource, method.is_linear)
                .with(Feature::DepthShading, method.shades_by_depth);
            finish(toolkit, frame, features, resolved, picture)?;
        }
        Ok(draw_calls)
    }
}

fn paint(toolkit: &mut Toolkit, frame: &Frame, cast: &Cast) -> Result<usize> {
    toolkit.gl.clear(frame.background(), Some(1.0));

    if frame.shows_backdrop() {
        let features = frame.tone_features().with(Feature::Backdrop, true);
        let program = toolkit.program(Shader::Backdrop, features)?;
        frame.apply(&program, features, toolkit)?;
        toolkit.fill(Blend::Replace);
    }

    let mut painter = Painter::new(toolkit, frame, cast);
    painter.paint_model(Phase::Solid)?;
    let solid_calls = painter.draw_calls;

    grid::paint(toolkit, frame)?;

    let mut painter = Painter::new(toolkit, frame, cast);
    painter.paint_model(Phase::Translucent)?;
    let translucent_calls = painter.draw_calls;

    painter.paint_overlays()?;
    Ok(solid_calls + translucent_calls)
}

/// Runs shaders/finish.frag.
pub fn finish(
    toolkit: &mut Toolkit,
    frame: &Frame,
    features: Features,
    source: &Framebuffer,
    picture: &Framebuffer,
) -> Result<()> {
    let program = toolkit.program(Shader::Finish, features)?;
    frame.apply_camera(&program);

    bind_inputs(&program, [("u_picture", &source.colors[0])]);
    source.bind_depth(DEPTH_UNIT);
    program.set("u_depth", DEPTH_UNIT as i32);
    program.set("u_pixel", frame.region.pixel());
    program.set(
        "u_reach",
        (2.0 * frame.view.pixel_scale).round().max(1.0) as i32,
    );

    picture.bind();
    toolkit.fill(Blend::Replace);
    Ok(())
}
