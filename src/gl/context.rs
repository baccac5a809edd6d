//! OpenGL contexts: one for a window, and one that needs no display.

use std::num::NonZeroU32;
use std::rc::Rc;

use glutin::config::{Config, ConfigTemplateBuilder};
use glutin::context::{
    ContextApi, ContextAttributesBuilder, GlProfile, NotCurrentContext, PossiblyCurrentContext,
    Version,
};
use glutin::display::GetGlDisplay;
use glutin::prelude::*;
use glutin::surface::{Surface, SwapInterval, WindowSurface};
use glutin_winit::{DisplayBuilder, GlWindow};
use winit::event_loop::ActiveEventLoop;
use winit::raw_window_handle::{HasWindowHandle, RawWindowHandle};
use winit::window::{Window, WindowAttributes};

use super::Gl;
use crate::diagnostic::{Error, ErrorKind, Result};

fn create_context(config: &Config, window: Option<RawWindowHandle>) -> Result<NotCurrentContext> {
    let attributes = ContextAttributesBuilder::new()
        .with_context_api(ContextApi::OpenGl(Some(Version::new(3, 3))))
        .with_profile(GlProfile::Core)
        .build(window);
    // SAFETY: the caller keeps the window, if there is one, as long as the context.
    unsafe { config.display().create_context(config, &attributes) }
        .map_err(Error::of(ErrorKind::Graphics))
}

fn load_functions(display: &impl GlDisplay) -> glow::Context {
    // SAFETY: a context of this display is current, and the addresses are its own.
    unsafe { glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name)) }
}

/// Adds advice to the reason why no context could be made. `packages` are those of Debian.
fn unavailable(cause: &Error, packages: &str) -> Error {
    let advice = if cfg!(target_os = "linux") {
        format!("on Debian or Ubuntu, install {packages}")
    } else {
        "update the graphics driver".to_owned()
    };
    Error::new(
        ErrorKind::Graphics,
        format!(
            "OpenGL 3.3 is not available ({}); {advice}. `meshlens info`, `check`, `convert` and `simplify` work without it",
            cause.message()
        ),
    )
}

fn plain_template() -> ConfigTemplateBuilder {
    ConfigTemplateBuilder::new()
        .with_alpha_size(0)
        .with_depth_size(0)
        .with_stencil_size(0)
}

/// The picture is drawn into framebuffers of our own, so the plainest configuration is the best for a window.
fn cost(config: &Config) -> impl Ord + use<> {
    let is_transparent = config.supports_transparency() == Some(true);
    (config.num_samples(), is_transparent, config.depth_size())
}

fn plainest_config(configs: Box<dyn Iterator<Item = Config> + '_>) -> Config {
    configs
        .min_by_key(cost)
        .expect("glutin fails before it offers no configuration")
}

/// A window with its context, which is current. The fields must drop in this order.
pub struct Windowed {
    context: PossiblyCurrentContext,
    surface: Surface<WindowSurface>,
    pub window: Window,
}

impl Windowed {
    pub fn open(
        event_loop: &ActiveEventLoop,
        attributes: WindowAttributes,
    ) -> Result<(Rc<Self>, Gl)> {
        Self::create(event_loop, attributes)
            .map_err(|cause| unavailable(&cause, "libgl1 libglx-mesa0 libgl1-mesa-dri"))
    }

    fn create(
        event_loop: &ActiveEventLoop,
        attributes: WindowAttributes,
    ) -> Result<(Rc<Self>, Gl)> {
        let (window, config) = DisplayBuilder::new()
            .with_window_attributes(Some(attributes))
            .build(event_loop, plain_template(), plainest_config)
            .map_err(Error::of(ErrorKind::Graphics))?;
        let window =
            window.ok_or_else(|| Error::new(ErrorKind::Graphics, "no window could be made"))?;
        let display = config.display();

        let handle = window
            .window_handle()
            .map_err(Error::of(ErrorKind::Graphics))?
            .as_raw();
        let context = create_context(&config, Some(handle))?;

        let surface_attributes = window
            .build_surface_attributes(Default::default())
            .map_err(Error::of(ErrorKind::Graphics))?;
        // SAFETY: `Windowed` drops the surface before the window.
        let surface = unsafe { display.create_window_surface(&config, &surface_attributes) }
            .map_err(Error::of(ErrorKind::Graphics))?;
        let context = context
            .make_current(&surface)
            .map_err(Error::of(ErrorKind::Graphics))?;

        // Without vsync frames may tear, which is no reason to give up.
        _ = surface.set_swap_interval(&context, SwapInterval::Wait(NonZeroU32::MIN));

        let windowed = Rc::new(Self {
            context,
            surface,
            window,
        });
        let gl = Gl::new(load_functions(&display), windowed.clone())?;
        Ok((windowed, gl))
    }

    pub fn resize(&self) {
        self.window.resize_surface(&self.surface, &self.context);
    }

    pub fn present(&self) -> Result<()> {
        self.window.pre_present_notify();
        self.surface
            .swap_buffers(&self.context)
            .map_err(Error::of(ErrorKind::Graphics))
    }
}

/// A context for drawing into framebuffers, current on this thread.
pub fn headless() -> Result<Gl> {
    open_headless().map_err(|cause| unavailable(&cause, "libegl1 libegl-mesa0 libgl1-mesa-dri"))
}

#[cfg(not(windows))]
fn surfaceless(display: &glutin::display::Display) -> Result<Gl> {
    // The default template asks for a window surface, which no configuration here has.
    let template = ConfigTemplateBuilder::new()
        .with_surface_type(glutin::config::ConfigSurfaceTypes::empty())
        .build();
    // SAFETY: the template names no window.
    let config = unsafe { display.find_configs(template) }
        .map_err(Error::of(ErrorKind::Graphics))?
        .next()
        .ok_or_else(|| Error::new(ErrorKind::Graphics, "the driver has no configuration"))?;

    let context = match create_context(&config, None)? {
        #[cfg(target_os = "macos")]
        NotCurrentContext::Cgl(context) => context.make_current_surfaceless(),
        #[cfg(not(target_os = "macos"))]
        NotCurrentContext::Egl(context) => context.make_current_surfaceless(),
        #[cfg(not(target_os = "macos"))]
        NotCurrentContext::Glx(_) => {
            return Err(Error::new(ErrorKind::Graphics, "GLX needs a display"));
        }
    };
    let context = context.map_err(Error::of(ErrorKind::Graphics))?;
    Gl::new(load_functions(display), Rc::new(context))
}

/// Takes the first EGL device that gives a context, or else reports the failure of the last.
#[cfg(not(any(windows, target_os = "macos")))]
fn open_headless() -> Result<Gl> {
    use glutin::api::egl::{device::Device, display::Display};

    let mut outcome = Err(Error::new(ErrorKind::Graphics, "EGL has no device"));
    for device in Device::query_devices().map_err(Error::of(ErrorKind::Graphics))? {
        // SAFETY: no native display is passed.
        outcome = unsafe { Display::with_device(&device, None) }
            .map_err(Error::of(ErrorKind::Graphics))
            .and_then(|display| surfaceless(&glutin::display::Display::Egl(display)));
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}

#[cfg(target_os = "macos")]
fn open_headless() -> Result<Gl> {
    use glutin::display::{Display, DisplayApiPreference};
    use winit::raw_window_handle::AppKitDisplayHandle;

    let handle = AppKitDisplayHandle::new().into();
    // SAFETY: AppKit's display handle holds no pointer.
    let display = unsafe { Display::new(handle, DisplayApiPreference::Cgl) }
        .map_err(Error::of(ErrorKind::Graphics))?;
    surfaceless(&display)
}

#[cfg(windows)]
fn open_headless() -> Result<Gl> {
    use glutin::display::{Display, DisplayApiPreference};
    use glutin::surface::SurfaceAttributesBuilder;
    use winit::raw_window_handle::WindowsDisplayHandle;

    let window = super::hidden_window::HiddenWindow::new()?;
    let handle = window.handle();

    let preference = DisplayApiPreference::Wgl(Some(handle));
    // SAFETY: the window outlives all that is made from the display.
    let display = unsafe { Display::new(WindowsDisplayHandle::new().into(), preference) }
        .map_err(Error::of(ErrorKind::Graphics))?;

    let template = plain_template().compatible_with_native_window(handle);
    // SAFETY: the template names a window that exists.
    let config = unsafe { display.find_configs(template.build()) }
        .map_err(Error::of(ErrorKind::Graphics))?
        .min_by_key(cost)
        .ok_or_else(|| Error::new(ErrorKind::Graphics, "the driver has no configuration"))?;

    let side = NonZeroU32::MIN;
    let attributes = SurfaceAttributesBuilder::<WindowSurface>::new().build(handle, side, side);
    // SAFETY: the tuple below drops the surface before the window.
    let surface = unsafe { display.create_window_surface(&config, &attributes) }
        .map_err(Error::of(ErrorKind::Graphics))?;
    let context = create_context(&config, Some(handle))?
        .make_current(&surface)
        .map_err(Error::of(ErrorKind::Graphics))?;

    Gl::new(
        load_functions(&display),
        Rc::new((context, surface, window)),
    )
}
