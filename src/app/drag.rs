//! Follows files that are dragged over the window.

use std::time::{Duration, Instant};

use winit::window::Window;

/// If a drag leaves without having hovered, a hover within this time still belongs to it.
const LATE: Duration = Duration::from_millis(400);

/// On X11, a drag that crosses the window during one slow frame has left before its file names arrive. winit 0.30
/// then reports a hover that never ends, and hands those names to the next drop in place of its own.
#[derive(Default)]
pub struct Drag {
    is_hovering: bool,
    /// When the last drag left, if it did so before its hover was reported.
    left_unseen_at: Option<Instant>,
}

impl Drag {
    /// Notes a hover event, and returns whether the files are still over the window.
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
        self.left_unseen_at = if self.is_hovering {
            None
        } else {
            Some(Instant::now())
        };
        self.is_hovering = false;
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

    /// An XDND message consists of five 32-bit words.
    const WORD_BITS: u8 = 32;

    let RawWindowHandle::Xlib(handle) = window.window_handle().ok()?.as_raw() else {
        return None;
    };
    let window_id = u32::try_from(handle.window).ok()?;
    let (connection, _screen) = x11rb::connect(None).ok()?;

    let atom_request = connection.intern_atom(false, b"XdndLeave").ok()?;
    let leave = atom_request.reply().ok()?.atom;

    let message = ClientMessageEvent::new(WORD_BITS, window_id, leave, [0_u32; 5]);
    let sent = connection.send_event(false, window_id, EventMask::NO_EVENT, message);
    sent.ok()?.check().ok()
}

#[cfg(not(target_os = "linux"))]
fn end_in_winit(_: &Window) {}
