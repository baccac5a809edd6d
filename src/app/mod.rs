//! The window. Input becomes commands, [`state::State`] alone acts on them, and panels and GPU show the state.

mod action;
mod advice;
mod command;
mod dialog;
mod drag;
mod folder;
mod gallery;
mod glimpse;
mod gpu;
mod heat_map;
mod loading;
mod origin_marker;
mod panels;
mod print_check;
mod render_command;
mod robot;
mod settings;
mod shot;
mod shown;
mod stand_in;
mod state;
mod task;
#[cfg(test)]
mod tests;
mod thumbnail;
mod uv_layout;
mod watch;
mod window;

use std::path::PathBuf;

use winit::event_loop::EventLoop;

use crate::diagnostic::{Error, ErrorKind, Result, Warning};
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
    // winit delivers no dropped files on Wayland, so XWayland is used where it is available.
    #[cfg(all(unix, not(target_os = "macos")))]
    if is_set("DISPLAY") {
        winit::platform::x11::EventLoopBuilderExtX11::with_x11(&mut builder);
    }
    let event_loop = builder.build().map_err(|cause| no_display(&cause))?;

    let mut program = window::App::new(event_loop.create_proxy(), files, options, console);
    event_loop
        .run_app(&mut program)
        .map_err(Error::of(ErrorKind::Graphics))?;
    program.outcome
}

/// Whether an environment variable has a value that is not empty.
fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

fn no_display(cause: &winit::error::EventLoopError) -> Error {
    let message = cause.to_string();
    let cause = if is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") {
        // winit starts its message with a place in its own source, which is of no use to the user.
        message.split_once(": ").map_or(&*message, |(_, rest)| rest)
    } else {
        "DISPLAY is not set"
    };

    Error::new(
        ErrorKind::Graphics,
        format!(
            "there is no display to open a window on ({cause}). `meshlens info FILE` and `meshlens render FILE -o OUT.png` work without one"
        ),
    )
}
