//! The window. Input becomes commands, [`state::State`] alone acts on them, and panels and GPU show the state.

mod action;
mod command;
mod dialog;
mod drag;
mod gpu;
mod loading;
mod panels;
mod settings;
mod shown;
mod state;
mod task;
#[cfg(test)]
mod tests;
mod watch;
mod window;

use std::path::PathBuf;

use winit::event_loop::EventLoop;

use crate::diagnostic::{Error, Result, Warning};
use crate::read::Options;

/// Where the window writes what also belongs on the terminal.
#[derive(Clone, Copy)]
pub struct Console {
    pub log: fn(&str),
    pub warn: fn(&[Warning]),
    pub error: fn(&Error),
}

/// Shows the files, or the sample, until the window is closed.
pub fn run(files: Vec<PathBuf>, options: Options, console: Console) -> Result<()> {
    let mut builder = EventLoop::with_user_event();
    // winit delivers no dropped files on Wayland, so XWayland is the better way there.
    #[cfg(all(unix, not(target_os = "macos")))]
    if std::env::var_os("DISPLAY").is_some_and(|display| !display.is_empty()) {
        winit::platform::x11::EventLoopBuilderExtX11::with_x11(&mut builder);
    }
    let event_loop = builder.build().map_err(|cause| no_display(&cause))?;
    let mut program = window::App::new(event_loop.create_proxy(), files, options, console);
    event_loop.run_app(&mut program).map_err(Error::new)?;
    program.outcome
}

fn no_display(cause: &winit::error::EventLoopError) -> Error {
    let is_named = ["DISPLAY", "WAYLAND_DISPLAY"]
        .iter()
        .any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()));
    // winit starts its message with the place in its own source.
    let cause = cause.to_string();
    let cause = if is_named {
        cause.split_once(": ").map_or(&*cause, |parts| parts.1)
    } else {
        "DISPLAY is not set"
    };
    Error::new(format!(
        "there is no display to open a window on ({cause}). `meshlens info FILE` and `meshlens render FILE -o OUT.png` work without one"
    ))
}
