//! The event loop: it passes events on, performs effects, and sleeps unless something is due.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui_glow::EguiGlow;
use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalSize};
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoopProxy};
use winit::raw_window_handle::{HasDisplayHandle, RawDisplayHandle};
use winit::window::{Fullscreen, Icon, Window, WindowAttributes, WindowId};

use super::command::{Command, Effect};
use super::drag::Drag;
use super::gpu::{Gpu, RestWork};
use super::panels::Panels;
use super::settings::{Settings, Store};
use super::state::State;
use super::task::{Task, Workers};
use super::watch::Watcher;
use super::{Console, dialog};
use crate::diagnostic::{Error, Result};
use crate::gl::context::Windowed;
use crate::read::Options;
use crate::render::Detail;

/// Settings that change in a drag are written once it has ended.
const SAVE_DELAY: Duration = Duration::from_millis(700);

/// The shortest side that a new window has, in points.
const MIN_WINDOW_SIDE: u32 = 320;
/// The longest side that a new window has when the monitor's size is unknown, in points.
const MAX_WINDOW_SIDE: u32 = 8192;

/// Asks for a frame, after a delay.
pub struct Wake(Duration);

/// The window and all that draws in it. Fields drop in order, so the GL objects go before their context.
struct Surface {
    egui: EguiGlow,
    panels: Panels,
    gpu: Gpu,
    title: String,
    windowed: Rc<Windowed>,
}

impl Surface {
    /// Uploads, runs the panels, draws and presents. Returns whether another frame should follow at once.
    fn draw_frame(&mut self, state: &mut State) -> Result<bool> {
        let window = &self.windowed.window;

        // The panels may ask for more to be uploaded, so uploads run on both sides of them.
        let mut wants_more = self.gpu.upload(state);
        let mut picture = egui::Rect::NOTHING;
        self.egui
            .run(window, |ui| picture = self.panels.run(ui, state));
        wants_more |= self.gpu.upload(state);

        // After a still picture, one more frame lets the panel show how long it took.
        if window.is_minimized() != Some(true) {
            let has_drawn = self.gpu.draw(state, state.detail());
            wants_more |= has_drawn && state.detail() == Detail::Still;
        }

        let size = window.inner_size();
        if has_area(size) {
            let left = picture.left() as i32;
            let bottom = size.height as i32 - picture.bottom() as i32;
            self.gpu.show([left, bottom], state.settings.background());
            self.egui.paint(window);
            self.windowed.present()?;
        }

        let title = state.title();
        if self.title != title {
            window.set_title(&title);
            self.title = title;
        }
        Ok(wants_more)
    }
}

pub struct App {
    pub outcome: Result<()>,
    state: State,
    surface: Option<Surface>,
    proxy: EventLoopProxy<Wake>,
    console: Console,
    store: Store,
    watcher: Option<Watcher>,
    dialog: Option<Task<Option<Command>>>,
    /// The files of one drop come one by one.
    dropped: Vec<PathBuf>,
    drag: Drag,
    frame_due: Option<Instant>,
    save_due: Option<Instant>,
}

impl App {
    /// Starts loading at once, while the window is yet to be made.
    pub fn new(
        proxy: EventLoopProxy<Wake>,
        files: Vec<PathBuf>,
        options: Options,
        console: Console,
    ) -> Self {
        let (store, complaint) = Store::open(Store::usual_path());
        let waker = proxy.clone();
        let workers = Workers::new(move || _ = waker.send_event(Wake(Duration::ZERO)));

        let mut state = State::new(store.saved.clone(), options, workers, console);
        state.apply(Command::Open(files));
        if let Some(complaint) = complaint {
            state.apply(Command::Fail(complaint));
        }

        Self {
            outcome: Ok(()),
            state,
            surface: None,
            proxy,
            console,
            store,
            watcher: None,
            dialog: None,
            dropped: Vec::new(),
            drag: Drag::default(),
            frame_due: None,
            save_due: None,
        }
    }

    fn open_window(&self, event_loop: &ActiveEventLoop) -> Result<Surface> {
        let attributes = window_attributes(event_loop, &self.state.settings);
        let (windowed, gl) = Windowed::open(event_loop, attributes)?;
        (self.console.log)(&gl.driver());

        let pixels_per_point = windowed.window.scale_factor() as f32;
        let egui = EguiGlow::new(
            event_loop,
            gl.api().clone(),
            None,
            Some(pixels_per_point),
            false,
        );
        let context = &egui.egui_ctx;
        let system_fonts = egui_system_font_provider::SystemFontProvider::new();
        context.add_font_provider(Arc::new(system_fonts));

        let waker = self.proxy.clone();
        context.set_request_repaint_callback(move |request| {
            _ = waker.send_event(Wake(request.delay));
        });

        let display = event_loop.display_handle().map(|display| display.as_raw());
        let is_wayland = matches!(display, Ok(RawDisplayHandle::Wayland(_)));
        Ok(Surface {
            panels: Panels::new(context, !is_wayland),
            egui,
            gpu: Gpu::new(&gl)?,
            title: String::new(),
            windowed,
        })
    }

    /// Asks for a frame at this time, unless one is due earlier.
    fn schedule_frame(&mut self, time: Instant) {
        self.frame_due = Some(self.frame_due.map_or(time, |due| due.min(time)));
    }

    fn frame(&mut self, event_loop: &ActiveEventLoop) -> Result<()> {
        let Some(surface) = &mut self.surface else {
            return Ok(());
        };

        self.state.tick(Instant::now());
        let wants_more = surface.draw_frame(&mut self.state)?;
        self.frame_due = if wants_more {
            Some(self.state.now)
        } else {
            self.state.next_tick()
        };

        for effect in self.state.take_effects() {
            self.perform(effect, event_loop);
        }
        Ok(())
    }

    /// Acts on the input so far, without drawing.
    fn take_input(&mut self) {
        let Some(surface) = &mut self.surface else {
            return;
        };
        self.state.tick(Instant::now());
        surface.egui.run(&surface.windowed.window, |ui| {
            surface.panels.run(ui, &mut self.state);
        });
    }

    fn perform(&mut self, effect: Effect, event_loop: &ActiveEventLoop) {
        let Some(surface) = &mut self.surface else {
            return;
        };

        match effect {
            // Only one dialog is open at a time.
            Effect::Ask(..) if self.dialog.is_some() => {}
            Effect::Ask(purpose, start) => {
                let question = dialog::Question::new(purpose, start, &surface.windowed.window);
                self.dialog = Some(self.state.workers.start(move |_| Ok(question.ask())));
            }
            Effect::CopyPicture(image) => {
                let size = [image.width() as usize, image.height() as usize];
                surface
                    .egui
                    .egui_ctx
                    .copy_image(egui::ColorImage::from_rgba_unmultiplied(size, &image));
            }
            Effect::CopyText(text) => surface.egui.egui_ctx.copy_text(text),
            Effect::FullScreen(on) => {
                let mode = on.then_some(Fullscreen::Borderless(None));
                surface.windowed.window.set_fullscreen(mode);
            }
            Effect::Quit => event_loop.exit(),
        }

        self.schedule_frame(Instant::now());
    }

    /// Turns what has happened outside the window since the last turn of the loop into commands.
    fn poll_outside(&mut self, now: Instant) -> Vec<Command> {
        let mut commands = Vec::new();

        if !self.dropped.is_empty() {
            commands.push(Command::Open(std::mem::take(&mut self.dropped)));
        }

        if let Some(answer) = self.dialog.as_ref().and_then(Task::poll) {
            self.dialog = None;
            match answer {
                Ok(Some(command)) => commands.push(command),
                Ok(None) => {}
                Err(error) => commands.push(Command::Fail(error)),
            }
        }

        commands.extend(self.follow_files());

        if let Err(error) = self.save_settings_when_due(now) {
            commands.push(Command::Fail(error));
        }
        commands
    }

    fn save_settings_when_due(&mut self, now: Instant) -> Result<()> {
        if self.save_due.take_if(|due| *due <= now).is_some() {
            return self.store.save(&self.state.settings);
        }
        if self.save_due.is_none() && self.state.settings != self.store.saved {
            self.save_due = Some(now + SAVE_DELAY);
        }
        Ok(())
    }

    /// Keeps the watcher on the files of the model, and returns what it has to say.
    fn follow_files(&mut self) -> Option<Command> {
        let Some(files) = self.state.watched() else {
            self.watcher = None;
            return None;
        };

        if !self
            .watcher
            .as_ref()
            .is_some_and(|watcher| Arc::ptr_eq(&watcher.files, files))
        {
            // Without a thread to be had, this is tried again at the next turn of the loop.
            self.watcher = Watcher::start(files.clone(), &self.state.workers).ok();
        }

        // The change keeps until it is known whether this model stays.
        let has_changed = !self.state.is_opening_another() && self.watcher.as_ref()?.take_change();
        has_changed.then_some(Command::FilesChanged)
    }

    /// Does a slice of work that needs no frame. Returns whether the loop should come back for more.
    fn work_at_rest(&mut self) -> bool {
        let Some(surface) = &mut self.surface else {
            return false;
        };

        let work = surface.gpu.work_at_rest(&mut self.state);
        if work == RestWork::Shows {
            surface.windowed.window.request_redraw();
        }
        work != RestWork::None
    }

    fn give_up(&mut self, error: Error, event_loop: &ActiveEventLoop) {
        self.outcome = Err(error);
        event_loop.exit();
    }
}

fn window_attributes(event_loop: &ActiveEventLoop, settings: &Settings) -> WindowAttributes {
    let [max_width, max_height] = largest_window(event_loop);
    let [width, height] = settings.window_size;
    let size = LogicalSize::new(
        width.min(max_width).max(MIN_WINDOW_SIDE),
        height.min(max_height).max(MIN_WINDOW_SIDE),
    );

    let attributes = Window::default_attributes()
        .with_title("meshlens")
        .with_inner_size(size)
        .with_maximized(settings.maximized)
        .with_window_icon(window_icon());

    // The desktop finds our launcher entry by this name.
    #[cfg(all(unix, not(target_os = "macos")))]
    let attributes =
        winit::platform::x11::WindowAttributesExtX11::with_name(attributes, "meshlens", "meshlens");
    attributes
}

/// 95% of the monitor's size in points, which leaves room for the window's frame.
fn largest_window(event_loop: &ActiveEventLoop) -> [u32; 2] {
    let monitor = event_loop
        .primary_monitor()
        .or_else(|| event_loop.available_monitors().next());
    let size = monitor.map(|monitor| monitor.size().to_logical::<u32>(monitor.scale_factor()));

    match size {
        Some(size) if size.width > 0 => [size.width, size.height].map(|side| side * 19 / 20),
        _ => [MAX_WINDOW_SIDE; 2],
    }
}

fn window_icon() -> Option<Icon> {
    let png = include_bytes!("../../assets/icon.png");
    let image = image::load_from_memory(png).ok()?.into_rgba8();
    Icon::from_rgba(image.to_vec(), image.width(), image.height()).ok()
}

fn has_area(size: PhysicalSize<u32>) -> bool {
    size.width > 0 && size.height > 0
}

/// The settings after a resize. Only a normal window's size is remembered.
fn resized_settings(state: &State, window: &Window, size: PhysicalSize<u32>) -> Settings {
    let mut settings = state.settings.clone();
    settings.maximized = window.is_maximized();
    if !settings.maximized && !state.is_full_screen {
        settings.window_size = size.to_logical::<u32>(window.scale_factor()).into();
    }
    settings
}

impl ApplicationHandler<Wake> for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.surface.is_some() {
            return;
        }
        match self.open_window(event_loop) {
            Ok(surface) => {
                self.surface = Some(surface);
                self.frame_due = Some(Instant::now());
            }
            Err(error) => self.give_up(error, event_loop),
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, Wake(delay): Wake) {
        if let Some(time) = Instant::now().checked_add(delay) {
            self.schedule_frame(time);
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        // egui sees only the sum of a frame's input, so a drag within one slow frame would be lost.
        // Input is therefore taken both before and after each button event.
        let is_button = matches!(event, WindowEvent::MouseInput { .. });
        if is_button {
            self.take_input();
        }

        let Some(Surface { egui, windowed, .. }) = &mut self.surface else {
            return;
        };
        let window = &windowed.window;

        match &event {
            // This event is kept from egui, which would answer it by asking for another frame, without end.
            WindowEvent::RedrawRequested => {
                if let Err(error) = self.frame(event_loop) {
                    self.give_up(error, event_loop);
                }
                return;
            }
            WindowEvent::CloseRequested | WindowEvent::Destroyed => {
                event_loop.exit();
                return;
            }
            WindowEvent::DroppedFile(path) => {
                self.drag.note_drop();
                self.dropped.push(path.clone());
            }
            WindowEvent::HoveredFile(_) => {
                let is_hovering = self.drag.hover(window);
                self.state.apply(Command::Hover(is_hovering));
            }
            WindowEvent::HoveredFileCancelled => {
                self.drag.end();
                self.state.apply(Command::Hover(false));
            }
            WindowEvent::Resized(size) if has_area(*size) => {
                windowed.resize();
                let settings = resized_settings(&self.state, window, *size);
                self.state.apply(Command::SetSettings(settings));
            }
            _ => {}
        }

        if egui.on_window_event(window, &event).repaint {
            window.request_redraw();
        }
        if is_button {
            self.take_input();
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let now = Instant::now();
        for command in self.poll_outside(now) {
            self.state.tick(now);
            self.state.apply(command);
            self.frame_due = Some(now);
        }

        if let Some(surface) = &self.surface
            && self.frame_due.take_if(|due| *due <= now).is_some()
        {
            // An animation need not play in a minimized window. Restoring the window brings a frame anyway.
            let window = &surface.windowed.window;
            let plays_unseen =
                self.state.playback.is_playing && window.is_minimized() == Some(true);
            if !plays_unseen {
                window.request_redraw();
            }
        }

        let works_on = self.work_at_rest();
        let deadlines = [self.frame_due, self.save_due, works_on.then_some(now)];
        let next = deadlines.into_iter().flatten().min();
        event_loop.set_control_flow(next.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        if let Some(mut surface) = self.surface.take() {
            // A picture that was asked for is still written.
            while self.state.shot.is_some() {
                surface.gpu.work_at_rest(&mut self.state);
            }
            surface.egui.destroy();
        }

        self.state.finish_saving();
        if let Err(error) = self.store.save(&self.state.settings) {
            (self.console.error)(&error);
        }
    }
}
