//! The framebuffers of refinement. They are kept from one rest of the camera to the next.

use super::schedule::Effort;
use super::shadows::TILES_ACROSS;
use crate::diagnostic::Result;
use crate::gl::{Format, Framebuffer, Gl, Texture};
use crate::scene::map::Filter;

pub const GROUND_SIDE: u32 = 256;
pub const SURVEY_SIDE: u32 = 96;

pub struct Targets {
    pub shadow_maps: Framebuffer,
    /// The outputs of shaders/model.frag.
    pub surfaces: Framebuffer,
    /// The outputs of shaders/light.frag. It shares the surfaces' depth, which tells where there is anything to light.
    pub sums: Framebuffer,
    pub ground: Framebuffer,
    pub survey: Framebuffer,
    /// All but the lit surfaces: of one pass, and summed.
    pub layer: Framebuffer,
    pub layer_sum: Framebuffer,
    /// Two translucent layers in turn; empty until they are needed.
    pub peels: Vec<Framebuffer>,
    /// The draft, and the picture while it is being made.
    pub draft: Framebuffer,
    pub resolved: Framebuffer,
}

impl Targets {
    pub fn new(gl: &Gl, size: [u32; 2], effort: &Effort, shadow_filter: Filter) -> Result<Self> {
        use Format::{Bytes, Depth, Floats, HalfFloats};

        let shadow_maps =
            Framebuffer::new(gl, [effort.shadow_side * TILES_ACROSS; 2], &[], Some(Depth))?;
        if let Some(depth) = &shadow_maps.depth {
            depth.compare_depths(shadow_filter);
        }

        let surfaces = Framebuffer::new(
            gl,
            size,
            &[HalfFloats, HalfFloats, HalfFloats, HalfFloats, Floats],
            Some(Depth),
        )?;
        Ok(Self {
            shadow_maps,
            sums: surfaces.beside(&[Floats, HalfFloats, HalfFloats, HalfFloats])?,
            layer: surfaces.beside(&[HalfFloats])?,
            surfaces,
            ground: Framebuffer::new(gl, [GROUND_SIDE; 2], &[Floats], None)?,
            survey: Framebuffer::new(gl, [SURVEY_SIDE, 2 * SURVEY_SIDE], &[Floats], None)?,
            layer_sum: Framebuffer::new(gl, size, &[HalfFloats], None)?,
            peels: Vec::new(),
            draft: Framebuffer::new(gl, size, &[Bytes], None)?,
            resolved: Framebuffer::new(gl, size, &[Bytes], None)?,
        })
    }

    /// Their depths are floats, so that a fragment compares as equal to the depth that it has left.
    pub fn add_peels(&mut self, gl: &Gl) -> Result<()> {
        while self.peels.len() < 2 {
            self.peels.push(Framebuffer::new(
                gl,
                self.surfaces.size,
                &[Format::HalfFloats],
                Some(Format::FloatDepth),
            )?);
        }
        Ok(())
    }

    pub fn peel(&self, layer: usize) -> &Framebuffer {
        &self.peels[layer % 2]
    }

    /// The one whose depth a layer lies before.
    pub fn behind_peel(&self, layer: usize) -> &Framebuffer {
        layer
            .checked_sub(1)
            .map_or(&self.surfaces, |behind| self.peel(behind))
    }

    pub fn surface_inputs(&self) -> impl Iterator<Item = (&'static str, &Texture)> {
        [
            "u_diffuse",
            "u_normal",
            "u_specular",
            "u_emission",
            "u_face",
        ]
        .into_iter()
        .zip(&self.surfaces.colors)
    }

    pub fn sum_inputs(&self) -> impl Iterator<Item = (&'static str, &Texture)> {
        [
            "u_direct",
            "u_reflection",
            "u_hidden_albedo",
            "u_specular_albedo",
        ]
        .into_iter()
        .zip(&self.sums.colors)
    }
}
