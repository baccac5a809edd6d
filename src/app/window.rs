//! The event loop: it passes events on, performs effects, and sleeps unless something is due.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui_glow::EguiGlow;
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoopProxy};
use winit::raw_window_handle::{HasDisplayHandle, RawDisplayHandle};
use winit::window::{Fullscreen, Icon, Window, WindowAttributes, WindowId};

use super::command::{Command, Effect};
use super::drag::Drag;
use super::gpu::Gpu;
use super::panels::Panels;
use super::settings::{Settings, Store};
use super::state::State;
use super::task::{Task, Workers};
use super::watch::Watcher;
use super::{Console, dialog};
use crate::diagnostic::{Error, Result};
use crate::gl::context::Windowed;
use crate::read::Options;

/// Settings that change in a drag are written once it has ended.
const SAVE_DELAY: Duration = Duration::from_millis(700);

/// Asks for a frame, after a delay.
pub struct Wake(Duration);

/// The fields drop in order: the window goes last.
struct Surface {
    egui: EguiGlow,
    panels: Panels,
    gpu: Gpu,
    title: String,
    windowed: Rc<Windowed>,
}

pub struct Program {
    pub outcome: Result<()>,
    state: State,
    surface: Option<Surface>,
    proxy: EventLoopProxy<Wake>,
    console: Console,
    store: Store,
    watcher: Watcher,
    dialog: Option<Task<Option<Command>>>,
    /// The files of one drop come one by one.
    dropped: Vec<PathBuf>,
    drag: Drag,
    frame_due: Option<Instant>,
    save_due: Option<Instant>,
}

impl Program {
    /// Starts loading at once, while the window is yet to be made.
    pub fn new(
        proxy: EventLoopProxy<Wake>,
        files: Vec<PathBuf>,
        options: Options,
        console: Console,
    ) -> Self {
        let (store, complaint) = Store::open(Store::usual_path());
        let its_proxy = proxy.clone();
        let workers = Workers::new(move || _ = its_proxy.send_event(Wake(Duration::ZERO)));
        let mut state = State::new(store.saved.clone(), options, workers, console);
        state.apply(Command::Open(files));
        complaint
            .into_iter()
            .for_each(|complaint| state.apply(Command::Fail(complaint)));
        Self {
            outcome: Ok(()),
            state,
            surface: None,
            proxy,
            console,
            store,
            watcher: Watcher::default(),
            dialog: None,
            dropped: Vec::new(),
            drag: Drag::default(),
            frame_due: None,
            save_due: None,
        }
    }

    fn open_window(&self, event_loop: &ActiveEventLoop) -> Result<Surface> {
        let (windowed, gl) =
            Windowed::open(event_loop, attributes(event_loop, &self.state.settings))?;
        (self.console.log)(&gl.driver());
        let egui = EguiGlow::new(
            event_loop,
            gl.api().clone(),
            None,
            Some(windowed.window.scale_factor() as f32),
            false,
        );
        egui.egui_ctx.add_font_provider(Arc::new(
            egui_system_font_provider::SystemFontProvider::new(),
        ));
        let proxy = self.proxy.clone();
        egui.egui_ctx
            .set_request_repaint_callback(move |request| _ = proxy.send_event(Wake(request.delay)));
        let is_wayland = matches!(
            event_loop.display_handle().map(|display| display.as_raw()),
            Ok(RawDisplayHandle::Wayland(_))
        );
        Ok(Surface {
            panels: Panels::new(&egui.egui_ctx, !is_wayland),
            egui,
            gpu: Gpu::new(&gl)?,
            title: String::new(),
            windowed,
        })
    }

    fn frame_at(&mut self, time: Option<Instant>) {
        self.frame_due = self.frame_due.into_iter().chain(time).min();
    }

    fn frame(&mut self, event_loop: &ActiveEventLoop) -> Result<()> {
        let (
            Some(Surface {
                egui,
                panels,
                gpu,
                title,
                windowed,
            }),
            state,
        ) = (&mut self.surface, &mut self.state)
        else {
            return Ok(());
        };
        state.tick(Instant::now());
        let mut wants_more = gpu.upload(state);
        let mut picture = egui::Rect::NOTHING;
        egui.run(&windowed.window, |ui| picture = panels.run(ui, state));
        wants_more |= gpu.upload(state);
        // The panel is to tell the time that this frame took.
        wants_more |= windowed.window.is_minimized() != Some(true)
            && gpu.draw(state, state.detail())
            && state.detail() == crate::render::Detail::Still;

        let size = windowed.window.inner_size();
        if size.width > 0 && size.height > 0 {
            gpu.show(
                [
                    picture.left() as i32,
                    size.height as i32 - picture.bottom() as i32,
                ],
                state.settings.background(),
            );
            egui.paint(&windowed.window);
            windowed.present()?;
        }
        if *title != state.title() {
            *title = state.title();
            windowed.window.set_title(title);
        }
        self.frame_due = if wants_more {
            Some(state.now)
        } else {
            state.next_tick()
        };
        self.state
            .take_effects()
            .into_iter()
            .for_each(|effect| self.perform(effect, event_loop));
        Ok(())
    }

    /// Acts on the input so far, without drawing.
    fn take_input(&mut self) {
        if let Some(Surface {
            egui,
            panels,
            windowed,
            ..
        }) = &mut self.surface
        {
            self.state.tick(Instant::now());
            egui.run(&windowed.window, |ui| _ = panels.run(ui, &mut self.state));
        }
    }

    fn perform(&mut self, effect: Effect, event_loop: &ActiveEventLoop) {
        let (Some(surface), state) = (&mut self.surface, &mut self.state) else {
            return;
        };
        match effect {
            Effect::Ask(purpose, start) => {
                self.dialog.get_or_insert_with(|| {
                    state
                        .workers
                        .start(move |_| Ok(dialog::ask(purpose, &start)))
                });
            }
            Effect::Capture(path) => {
                let command = match (surface.gpu.capture(state), path) {
                    (Ok(image), Some(path)) => Command::Captured(path, image),
                    (Ok(image), None) => {
                        let size = [image.width() as usize, image.height() as usize];
                        surface
                            .egui
                            .egui_ctx
                            .copy_image(egui::ColorImage::from_rgba_unmultiplied(size, &image));
                        Command::Tell("Copied the picture".to_owned())
                    }
                    (Err(error), _) => Command::Fail(error),
                };
                state.apply(command);
            }
            Effect::FullScreen(on) => surface
                .windowed
                .window
                .set_fullscreen(on.then_some(Fullscreen::Borderless(None))),
            Effect::Quit => event_loop.exit(),
        }
        self.frame_at(Some(Instant::now()));
    }

    /// What has come from outside the window since the last turn of the loop.
    fn arrivals(&mut self, now: Instant) -> Vec<Command> {
        let mut commands = Vec::new();
        if !self.dropped.is_empty() {
            commands.push(Command::Open(std::mem::take(&mut self.dropped)));
        }
        if let Some(answer) = self.dialog.as_ref().and_then(Task::poll) {
            self.dialog = None;
            commands.extend(answer.unwrap_or_else(|error| Some(Command::Fail(error))));
        }
        if let Err(cause) = self
            .watcher
            .follow(self.state.watched(), &self.state.workers)
        {
            commands.push(Command::Tell(format!(
                "Changes on disk will not be noticed: {cause}"
            )));
        }
        if self.watcher.poll(now) {
            commands.push(Command::FilesChanged);
        }
        if self.save_due.take_if(|due| *due <= now).is_some() {
            commands.extend(
                self.store
                    .save(&self.state.settings)
                    .err()
                    .map(Command::Fail),
            );
        } else if self.state.settings != self.store.saved {
            self.save_due.get_or_insert(now + SAVE_DELAY);
        }
        commands
    }

    fn give_up(&mut self, error: Error, event_loop: &ActiveEventLoop) {
        self.outcome = Err(error);
        event_loop.exit();
    }
}

fn attributes(event_loop: &ActiveEventLoop, settings: &Settings) -> WindowAttributes {
    let monitor = event_loop
        .primary_monitor()
        .or_else(|| event_loop.available_monitors().next());
    let room = monitor
        .map(|monitor| <[u32; 2]>::from(monitor.size().to_logical::<u32>(monitor.scale_factor())))
        .filter(|room| room[0] > 0);
    let [width, height] = [0, 1].map(|side| {
        settings.window_size[side]
            .min(room.map_or(8192, |room| room[side] * 19 / 20))
            .max(320)
    });
    let icon = image::load_from_memory(include_bytes!("../../assets/icon.png"))
        .ok()
        .map(image::DynamicImage::into_rgba8);
    let attributes = Window::default_attributes()
        .with_title("meshlens")
        .with_inner_size(LogicalSize::new(width, height))
        .with_maximized(settings.maximized)
        .with_window_icon(
            icon.and_then(|icon| Icon::from_rgba(icon.to_vec(), icon.width(), icon.height()).ok()),
        );
    // The name by which a desktop finds our entry.
    #[cfg(all(unix, not(target_os = "macos")))]
    let attributes =
        winit::platform::x11::WindowAttributesExtX11::with_name(attributes, "meshlens", "meshlens");
    attributes
}

impl ApplicationHandler<Wake> for Program {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.surface.is_none() {
            match self.open_window(event_loop) {
                Ok(surface) => {
                    (self.surface, self.frame_due) = (Some(surface), Some(Instant::now()))
                }
                Err(error) => self.give_up(error, event_loop),
            }
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, Wake(delay): Wake) {
        self.frame_at(Instant::now().checked_add(delay));
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        // egui sees only the sum of a frame's input, so a drag within one slow frame would be lost.
        let is_button = matches!(event, WindowEvent::MouseInput { .. });
        if is_button {
            self.take_input();
        }
        let Some(Surface { egui, windowed, .. }) = &mut self.surface else {
            return;
        };
        let window = &windowed.window;
        match &event {
            // egui would answer this one by asking for another frame, without end.
            WindowEvent::RedrawRequested => {
                return self
                    .frame(event_loop)
                    .unwrap_or_else(|error| self.give_up(error, event_loop));
            }
            WindowEvent::CloseRequested | WindowEvent::Destroyed => return event_loop.exit(),
            WindowEvent::DroppedFile(path) => {
                self.drag.note_drop();
                self.dropped.push(path.clone());
            }
            WindowEvent::HoveredFile(_) => {
                self.state.apply(Command::Hover(self.drag.hover(window)))
            }
            WindowEvent::HoveredFileCancelled => {
                self.drag.end();
                self.state.apply(Command::Hover(false));
            }
            WindowEvent::Resized(size) if size.width > 0 && size.height > 0 => {
                windowed.resize();
                let mut settings = Settings {
                    maximized: window.is_maximized(),
                    ..self.state.settings.clone()
                };
                if !settings.maximized && !self.state.is_full_screen {
                    settings.window_size = size.to_logical::<u32>(window.scale_factor()).into();
                }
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
        for command in self.arrivals(now) {
            self.state.tick(now);
            self.state.apply(command);
            self.frame_due = Some(now);
        }
        if let Some(window) = self.surface.as_ref().map(|surface| &surface.windowed.window)
            && self.frame_due.take_if(|due| *due <= now).is_some()
            // Nothing need play for a window that nobody sees; showing it again brings a frame.
            && !(self.state.playback.is_playing && window.is_minimized() == Some(true))
        {
            window.request_redraw();
        }
        let next = [self.frame_due, self.save_due, self.watcher.due]
            .into_iter()
            .flatten()
            .min();
        event_loop.set_control_flow(next.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        if let Some(mut surface) = self.surface.take() {
            surface.egui.destroy();
        }
        self.state.finish_saving();
        self.store
            .save(&self.state.settings)
            .unwrap_or_else(|error| (self.console.error)(&error));
    }
}
