//! OpenGL 3.3 behind safe types. Every object has one owner that deletes it, and keeps its context alive.
//!
//! Each `unsafe` block here rests on the same facts: a [`Gl`] is made only from a context that is current on its thread
//! and stays so, it cannot leave that thread, and its handles are used with no other. What else a call needs is said there.
#![allow(unsafe_code, reason = "every OpenGL call is unsafe")]

mod buffer;
pub mod context;
mod draw;
mod fence;
mod framebuffer;
#[cfg(windows)]
mod hidden_window;
mod program;
mod texture;

use std::any::Any;
use std::rc::Rc;
use std::sync::Arc;

use glow::HasContext;

use crate::diagnostic::{Error, ErrorKind, Result, fail};
pub use buffer::{Attribute, AttributeFormat, Buffer, VertexArray};
pub use draw::{Blend, DepthTest, Fill, Pass};
pub use fence::Fence;
pub use framebuffer::Framebuffer;
pub use program::Program;
pub use texture::{Format, Sampler, Texture};

struct Inner {
    api: Arc<glow::Context>,
    _context: Rc<dyn Any>,
}

#[derive(Clone)]
pub struct Gl(Rc<Inner>);

impl Gl {
    /// `context` is whatever must live for `api` to be usable.
    fn new(api: glow::Context, context: Rc<dyn Any>) -> Result<Self> {
        let version = api.version();
        if version.is_embedded || (version.major, version.minor) < (3, 3) {
            fail!(
                Graphics,
                "the driver offers only version {}.{}",
                version.major,
                version.minor
            );
        }
        #[allow(clippy::arc_with_non_send_sync, reason = "egui_glow takes an Arc")]
        Ok(Self(Rc::new(Inner {
            api: Arc::new(api),
            _context: context,
        })))
    }

    /// For egui's painter, and for this module.
    pub fn api(&self) -> &Arc<glow::Context> {
        &self.0.api
    }

    pub fn driver(&self) -> String {
        // SAFETY: see the module.
        unsafe {
            format!(
                "{}, OpenGL {}",
                self.api().get_parameter_string(glow::RENDERER),
                self.api().get_parameter_string(glow::VERSION)
            )
        }
    }

    /// Whether the CPU does the drawing, so that every sample costs time.
    pub fn is_software(&self) -> bool {
        let driver = self.driver().to_lowercase();
        [
            "llvmpipe",
            "softpipe",
            "swiftshader",
            "software",
            "basic render",
        ]
        .iter()
        .any(|name| driver.contains(name))
    }

    /// Whether a buffer should use our memory instead of a copy. A GPU would read it over the bus in every frame.
    pub fn reads_in_place(&self) -> bool {
        let extensions = self.api().supported_extensions();
        extensions.contains("GL_AMD_pinned_memory") && self.is_software()
    }

    pub fn largest_texture(&self) -> u32 {
        // SAFETY: see the module.
        unsafe {
            self.api()
                .get_parameter_i32(glow::MAX_TEXTURE_SIZE)
                .min(self.api().get_parameter_i32(glow::MAX_RENDERBUFFER_SIZE)) as u32
        }
    }

    /// OpenGL 3.3 promises four, but softpipe has one.
    pub fn most_samples(&self) -> i32 {
        // SAFETY: see the module.
        unsafe { self.api().get_parameter_i32(glow::MAX_SAMPLES) }
    }

    /// Waits until all is drawn.
    pub fn finish(&self) {
        // SAFETY: see the module.
        unsafe { self.api().finish() }
    }

    /// Fails if the driver has refused a call since the last check.
    pub fn check(&self) -> Result<()> {
        // SAFETY: see the module. A lost context reports without end, hence the bound.
        let errors: Vec<u32> = (0..8)
            .map(|_| unsafe { self.api().get_error() })
            .take_while(|&code| code != glow::NO_ERROR)
            .collect();
        match errors[..] {
            [] => Ok(()),
            _ if errors.contains(&glow::OUT_OF_MEMORY) => {
                fail!(Graphics, "the graphics driver is out of memory")
            }
            [code, ..] => fail!(
                Graphics,
                "the graphics driver refused a call (OpenGL error {code:#06x})"
            ),
        }
    }
}

fn refused(cause: String) -> Error {
    Error::new(
        ErrorKind::Graphics,
        format!("the graphics driver refused an object: {cause}"),
    )
}
