//! Follows files that are dragged over the window.

use std::time::{Duration, Instant};

use winit::window::Window;

/// A hover that comes this soon after the end of a drag that never hovered belongs to that drag.
const LATE: Duration = Duration::from_millis(400);

/// On X11, a drag that crosses the window during one slow frame has left before its file names arrive. winit 0.30
/// then reports a hover that never ends, and hands those names to the next drop in place of its own.
#[derive(Default)]
pub struct Drag {
    is_hovering: bool,
    left_unseen_at: Option<Instant>,
}

impl Drag {
    /// Returns whether the files are really there.
    pub fn hover(&mut self, window: &Window) -> bool {
        self.is_hovering = true;
        let is_late = self
            .left_unseen_at
            .is_some_and(|time| time.elapsed() < LATE);
        if is_late {
            end_in_winit(window);
        }
        !is_late
    }

    pub fn end(&mut self) {
        self.left_unseen_at = (!std::mem::take(&mut self.is_hovering)).then(Instant::now);
    }

    pub fn note_drop(&mut self) {
        *self = Self::default();
    }
}

/// Tells the window once more that the drag has left, which makes winit forget it.
#[cfg(target_os = "linux")]
fn end_in_winit(window: &Window) -> Option<()> {
    use winit::raw_window_handle::{HasWindowHandle, RawWindowHandle};
    use x11rb::protocol::xproto::{ClientMessageEvent, ConnectionExt, EventMask};
    let RawWindowHandle::Xlib(handle) = window.window_handle().ok()?.as_raw() else {
        return None;
    };
    let (id, connection) = (
        u32::try_from(handle.window).ok()?,
        x11rb::connect(None).ok()?.0,
    );
    let leave = connection
        .intern_atom(false, b"XdndLeave")
        .ok()?
        .reply()
        .ok()?
        .atom;
    let message = ClientMessageEvent::new(32, id, leave, [0_u32; 5]);
    connection
        .send_event(false, id, EventMask::NO_EVENT, message)
        .ok()?
        .check()
        .ok()
}

#[cfg(not(target_os = "linux"))]
fn end_in_winit(_: &Window) {}
