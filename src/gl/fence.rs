//! A mark in the stream of commands, which can be waited for while later ones go on.

use glow::HasContext;

use super::Gl;

pub struct Fence {
    gl: Gl,
    raw: glow::Fence,
}

impl Fence {
    /// Marks the end of the commands so far, and starts them. `None` if the driver has no room for it.
    pub fn new(gl: &Gl) -> Option<Self> {
        // SAFETY: see the module.
        let raw = unsafe { gl.api().fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0) }.ok()?;
        // SAFETY: see the module.
        unsafe { gl.api().flush() };
        Some(Self {
            gl: gl.clone(),
            raw,
        })
    }

    /// Gives up after two seconds.
    pub fn wait(self) {
        // SAFETY: see the module.
        unsafe { self.gl.api().client_wait_sync(self.raw, 0, i32::MAX) };
    }
}

impl Drop for Fence {
    fn drop(&mut self) {
        // SAFETY: see the module; nothing else deletes it.
        unsafe { self.gl.api().delete_sync(self.raw) }
    }
}
