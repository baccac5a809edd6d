//! The fixed-function state of a pass. All of it is set each time, since egui leaves its own behind.

use glam::Vec4;
use glow::HasContext;

use super::Gl;

/// The constant part of the polygon offset, in the depth buffer's smallest differences, for each depth step.
const OFFSET_UNITS_PER_STEP: f32 = 3.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Fill {
    #[default]
    Solid,
    Lines,
    Points,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Blend {
    #[default]
    Replace,
    /// With premultiplied alpha.
    Over,
    Add,
}

/// Which fragments pass, beside the depth that is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum DepthTest {
    #[default]
    Off,
    NearerOrEqual,
    Farther,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pass {
    pub depth_test: DepthTest,
    pub writes_depth: bool,
    pub blend: Blend,
    pub fill: Fill,
    /// `Some(true)` draws only front faces, and `Some(false)` only back faces, which are wound clockwise in the picture.
    pub only_front: Option<bool>,
    /// How far faces are pushed back, so that what is drawn on them shows. A step is about a pixel's depth.
    pub depth_steps: u8,
    /// Uses the shader's first clip distance.
    pub clips: bool,
    /// Keeps what lies beyond the near and far planes.
    pub clamps_depth: bool,
}

impl Gl {
    pub fn set(&self, pass: Pass) {
        let capabilities = [
            (glow::DEPTH_TEST, pass.depth_test != DepthTest::Off),
            (glow::BLEND, pass.blend != Blend::Replace),
            (glow::CULL_FACE, pass.only_front.is_some()),
            (glow::POLYGON_OFFSET_FILL, pass.depth_steps > 0),
            (glow::CLIP_DISTANCE0, pass.clips),
            (glow::DEPTH_CLAMP, pass.clamps_depth),
            (glow::PROGRAM_POINT_SIZE, true),
            (glow::SCISSOR_TEST, false),
            (glow::FRAMEBUFFER_SRGB, false),
        ];
        let culled_face = if pass.only_front == Some(false) {
            glow::FRONT
        } else {
            glow::BACK
        };
        let polygon_mode = match pass.fill {
            Fill::Solid => glow::FILL,
            Fill::Lines => glow::LINE,
            Fill::Points => glow::POINT,
        };
        let depth_function = if pass.depth_test == DepthTest::Farther {
            glow::GREATER
        } else {
            glow::LEQUAL
        };
        let kept_share = if pass.blend == Blend::Add {
            glow::ONE
        } else {
            glow::ONE_MINUS_SRC_ALPHA
        };
        let depth_steps = f32::from(pass.depth_steps);

        let api = self.api();
        // SAFETY: see the module.
        unsafe {
            for (capability, is_on) in capabilities {
                if is_on {
                    api.enable(capability)
                } else {
                    api.disable(capability)
                }
            }

            api.depth_func(depth_function);
            api.depth_mask(pass.writes_depth);
            api.blend_equation(glow::FUNC_ADD);
            api.blend_func(glow::ONE, kept_share);
            api.cull_face(culled_face);
            api.polygon_offset(depth_steps, OFFSET_UNITS_PER_STEP * depth_steps);
            api.polygon_mode(glow::FRONT_AND_BACK, polygon_mode);
        }
    }

    /// Clears the colours of the bound framebuffer, and its depth if one is given.
    pub fn clear(&self, color: Vec4, depth: Option<f32>) {
        // Clearing obeys the depth mask and the scissor test.
        self.set(Pass {
            writes_depth: true,
            ..Pass::default()
        });

        let depth_bit = depth.map_or(0, |_| glow::DEPTH_BUFFER_BIT);
        let api = self.api();

        // SAFETY: see the module.
        unsafe {
            api.clear_color(color.x, color.y, color.z, color.w);
            api.clear_depth_f64(depth.unwrap_or(1.0).into());
            api.clear(glow::COLOR_BUFFER_BIT | depth_bit);
        }
    }

    /// Draws to the window from here on.
    pub fn bind_window(&self) {
        // SAFETY: see the module.
        unsafe { self.api().bind_framebuffer(glow::FRAMEBUFFER, None) }
    }
}
