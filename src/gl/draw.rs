//! The fixed-function state of a pass. All of it is set each time, since egui leaves its own behind.

use glow::HasContext;

use super::Gl;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Fill {
    #[default]
    Solid,
    Lines,
    Points,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pass {
    pub tests_depth: bool,
    pub writes_depth: bool,
    /// With premultiplied alpha.
    pub blends: bool,
    pub fill: Fill,
    /// Draws only the faces that are wound clockwise in the picture (`Some(false)`), or only the others.
    pub only_front: Option<bool>,
    /// How far faces are pushed back, so that what lies on them wins: a step is about a pixel's depth.
    pub depth_steps: u8,
    /// Uses the shader's first clip distance.
    pub clips: bool,
    /// Keeps what lies beyond the near and far planes.
    pub clamps_depth: bool,
}

impl Gl {
    pub fn set(&self, pass: Pass) {
        let api = self.api();
        let switches = [
            (glow::DEPTH_TEST, pass.tests_depth),
            (glow::BLEND, pass.blends),
            (glow::CULL_FACE, pass.only_front.is_some()),
            (glow::POLYGON_OFFSET_FILL, pass.depth_steps > 0),
            (glow::CLIP_DISTANCE0, pass.clips),
            (glow::DEPTH_CLAMP, pass.clamps_depth),
            (glow::PROGRAM_POINT_SIZE, true),
            (glow::SCISSOR_TEST, false),
            (glow::FRAMEBUFFER_SRGB, false),
        ];
        // SAFETY: see the module.
        unsafe {
            for (switch, is_on) in switches {
                if is_on {
                    api.enable(switch)
                } else {
                    api.disable(switch)
                }
            }
            api.depth_func(glow::LEQUAL);
            api.depth_mask(pass.writes_depth);
            api.blend_equation(glow::FUNC_ADD);
            api.blend_func(glow::ONE, glow::ONE_MINUS_SRC_ALPHA);
            api.cull_face(if pass.only_front == Some(false) {
                glow::FRONT
            } else {
                glow::BACK
            });
            api.polygon_offset(pass.depth_steps.into(), 3.0 * f32::from(pass.depth_steps));
            api.polygon_mode(
                glow::FRONT_AND_BACK,
                [glow::FILL, glow::LINE, glow::POINT][pass.fill as usize],
            );
        }
    }

    /// Clears colour and depth of what is drawn to. `None` is transparent.
    pub fn clear(&self, color: Option<[u8; 3]>) {
        let [red, green, blue] = color
            .unwrap_or_default()
            .map(|byte| f32::from(byte) / 255.0);
        self.set(Pass {
            writes_depth: true,
            ..Pass::default()
        });
        // SAFETY: see the module.
        unsafe {
            self.api()
                .clear_color(red, green, blue, color.is_some().into());
            self.api()
                .clear(glow::COLOR_BUFFER_BIT | glow::DEPTH_BUFFER_BIT);
        }
    }

    /// Draws to the window from here on.
    pub fn bind_window(&self) {
        // SAFETY: see the module.
        unsafe { self.api().bind_framebuffer(glow::FRAMEBUFFER, None) }
    }
}
