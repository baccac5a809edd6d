//! Lines that are found in the picture and not in the model: sharp edges, and the outline of the selection.

use glam::Vec4;

use super::draft::Target;
use super::frame::{Frame, Region};
use super::layer::SELECTED_TINT;
use super::painter::{Painter, unit_color};
use super::phase::Phase;
use super::shaders::{Features, Shader};
use super::stage::Cast;
use super::toolkit::{DEPTH_UNIT, Toolkit, bind_inputs};
use crate::diagnostic::Result;
use crate::gl::{Blend, Format, Framebuffer};
use crate::view::Shading;

/// In points.
const SELECTION_WIDTH: f32 = 2.0;

const DARK_INK: Vec4 = Vec4::new(0.06, 0.07, 0.09, 1.0);
const LIGHT_INK: Vec4 = Vec4::new(0.9, 0.91, 0.93, 1.0);

#[derive(Default)]
pub struct Outlines {
    faces: Target,
    /// Empty while nothing is selected.
    selection: Target,
}

impl Outlines {
    /// Draws all that the view asks for over a draft.
    pub fn draw(
        &mut self,
        toolkit: &mut Toolkit,
        frame: &Frame,
        cast: &Cast,
        picture: &Framebuffer,
    ) -> Result<()> {
        if frame.view.shading == Shading::Outline {
            self.draw_edges(toolkit, frame, cast, picture)?;
        } else {
            self.faces = Target::default();
        }

        if cast.body.marking.selected.is_empty() {
            self.selection = Target::default();
            return Ok(());
        }

        self.selection
            .sized(&toolkit.gl, picture.size, Format::Bytes)?
            .bind();
        toolkit.gl.clear(Vec4::ZERO, None);
        Painter::new(toolkit, frame, cast).paint_model(Phase::Selection)?;
        self.draw_selection(toolkit, frame, picture)
    }

    fn draw_edges(
        &mut self,
        toolkit: &mut Toolkit,
        frame: &Frame,
        cast: &Cast,
        picture: &Framebuffer,
    ) -> Result<()> {
        // Edges are found at twice the size, so that they come out smooth.
        let mut frame = frame.clone();
        frame.region = Region::from(picture.size.map(|length| 2 * length));

        let faces = self
            .faces
            .sized(&toolkit.gl, frame.region.size, Format::Bytes)?;
        faces.bind();
        toolkit.gl.clear(Vec4::ZERO, Some(1.0));
        Painter::new(toolkit, &frame, cast).paint_model(Phase::Faces)?;

        let program = toolkit.program(Shader::Edges, Features::default())?;
        frame.apply_camera(&program);
        bind_inputs(&program, [("u_picture", &faces.colors[0])]);
        faces.bind_depth(DEPTH_UNIT);
        program.set("u_depth", DEPTH_UNIT as i32);
        program.set("u_reach", frame.view.pixel_scale.round().max(1.0) as i32);
        program.set(
            "u_color",
            if frame.view.has_light_background() {
                DARK_INK
            } else {
                LIGHT_INK
            },
        );

        picture.bind();
        toolkit.fill(Blend::Over);
        Ok(())
    }

    /// Draws the outline of the last draft's selection, if it had one.
    pub fn draw_selection(
        &self,
        toolkit: &mut Toolkit,
        frame: &Frame,
        picture: &Framebuffer,
    ) -> Result<()> {
        let Some(selection) = self.selection.get() else {
            return Ok(());
        };

        let program = toolkit.program(Shader::Selection, Features::default())?;
        bind_inputs(&program, [("u_picture", &selection.colors[0])]);
        program.set("u_pixel", frame.region.pixel());
        program.set("u_width", SELECTION_WIDTH * frame.view.pixel_scale);
        program.set("u_color", unit_color(SELECTED_TINT).with_w(1.0));

        picture.bind();
        toolkit.fill(Blend::Over);
        Ok(())
    }
}
