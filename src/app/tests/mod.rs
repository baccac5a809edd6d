//! The panels, the state and a real GPU, driven by clicks and keys through egui_kittest. The window itself is
//! tested in tests/program.

mod animating;
mod answering;
mod bones;
mod browsing;
mod inspecting;
mod large;
mod layout;
mod looking;
mod opening;
mod picturing;
mod robots;
mod searching;
mod selecting;
mod telling;
mod undoing;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use egui::{Key, Modifiers, Pos2};
use egui_kittest::kittest::Queryable;
use egui_kittest::{Harness, Node};
use glam::DVec3;
use image::RgbaImage;

use super::Console;
use super::command::Command;
use super::gallery::Gallery;
use super::gpu::Gpu;
use super::panels::Panels;
use super::settings::Settings;
use super::shown::Shown;
use super::state::State;
use super::task::Workers;

/// Long enough for the camera to end a glide.
const GLIDE_SECONDS: f64 = 0.3;
/// Work counts as finished after this many idle frames in a row, since one task may start another.
const IDLE_FRAMES: u32 = 4;
const WORK_TIMEOUT: Duration = Duration::from_secs(120);

const QUIET: Console = Console {
    log: |_| {},
    warn: |_| {},
    error: |_| {},
};

/// Stands in for the window: it owns what the window owns, and runs its frames.
struct FakeWindow {
    state: State,
    gpu: Gpu,
    panels: Option<Panels>,
    picture: egui::Rect,
    /// Time passes only when a test says so.
    clock: Instant,
}

impl FakeWindow {
    fn new() -> Self {
        let workers = Workers::new(|| {});
        let state = State::new(Settings::default(), Default::default(), workers, QUIET);
        let gpu = Gpu::new(&crate::gl::context::headless().unwrap()).unwrap();

        Self {
            clock: state.now,
            state,
            gpu,
            panels: None,
            picture: egui::Rect::ZERO,
        }
    }

    fn run_frame(&mut self, ui: &mut egui::Ui) {
        // The harness gives a margin, which the window does not have.
        let ui = &mut ui.new_child(egui::UiBuilder::new().max_rect(ui.ctx().content_rect()));

        let state = &mut self.state;
        state.tick(self.clock);
        self.gpu.upload(state);

        let panels = self
            .panels
            .get_or_insert_with(|| Panels::new(ui.ctx(), true));
        self.picture = panels.run(ui, state);
        self.gpu.draw(state, state.detail());

        if state.shown_gallery().is_some() {
            self.gpu.work_at_rest(state);
        }

        // Refining takes seconds, so a test asks for that itself.
        while state.shot.is_some() {
            self.gpu.work_at_rest(state);
        }
    }
}

/// The application as a user meets it, with a folder for the files of a test.
struct App {
    harness: Harness<'static, FakeWindow>,
    folder: tempfile::TempDir,
}

impl App {
    fn empty() -> Self {
        let harness = Harness::builder()
            .with_size([1000.0, 900.0])
            .with_step_dt(0.1)
            .with_os(egui::os::OperatingSystem::Nix)
            .build_ui_state(|ui, window| window.run_frame(ui), FakeWindow::new());

        Self {
            harness,
            folder: tempfile::tempdir().unwrap(),
        }
    }

    fn showing(name: &str, text: &str) -> Self {
        let mut app = Self::empty();
        app.open(&app.write(name, text));
        app
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    fn state(&self) -> &State {
        &self.harness.state().state
    }

    fn shown(&self) -> &Shown {
        self.state().shown.as_ref().unwrap()
    }

    fn apply(&mut self, command: Command) {
        self.harness.state_mut().state.apply(command);
    }

    fn open(&mut self, path: &Path) {
        self.apply(Command::Open(vec![path.to_owned()]));
        self.settle();
    }

    fn pass(&mut self, seconds: f64) {
        self.harness.state_mut().clock += Duration::from_secs_f64(seconds);
        self.harness.step();
    }

    /// Runs frames until no work is under way, without letting time pass.
    fn finish_work(&mut self) {
        let began = Instant::now();
        let mut idle_frames = 0;

        while idle_frames < IDLE_FRAMES {
            assert!(began.elapsed() < WORK_TIMEOUT, "the work never ends");
            let was_idle = self.state().workers.are_idle();
            self.harness.step();

            let is_filling = self.state().gallery.as_ref().is_some_and(Gallery::is_busy);
            if was_idle && self.state().opening.is_none() && !is_filling {
                idle_frames += 1;
            } else {
                idle_frames = 0;
            }
            if !was_idle {
                std::thread::sleep(Duration::from_millis(2));
            }
        }
    }

    /// Finishes all work, and lets the camera come to rest.
    fn settle(&mut self) {
        self.finish_work();
        self.pass(GLIDE_SECONDS);
        self.finish_work();
    }

    /// Clicks the widget with this label. Of several, it takes the one furthest down the window.
    fn click(&mut self, label: &str) {
        let matches = self.harness.get_all_by_label(label);
        let lowest = matches.max_by(|a, b| a.rect().top().total_cmp(&b.rect().top()));
        lowest.unwrap().click();
        self.settle();
    }

    fn press(&mut self, key: Key) {
        self.press_with(Modifiers::NONE, key);
    }

    fn press_with(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.settle();
    }

    /// Opens the combo box that shows `current`, and picks `wanted`.
    fn choose(&mut self, current: &str, wanted: &str) {
        self.harness.get_by_value(current).click();
        self.settle();
        self.click(wanted);
    }

    fn says(&self, text: &str) -> bool {
        let mut matches = self.harness.query_all_by_label_contains(text);
        matches.next().is_some()
    }

    /// The text to the right of a label. Of several such labels, it takes the leftmost, and of those the lowest.
    fn fact(&self, label: &str) -> String {
        let by_left = |a: &Node, b: &Node| a.rect().left().total_cmp(&b.rect().left());
        let labels = self.harness.get_all_by_label(label);
        let by_height = |a: &Node, b: &Node| b.rect().top().total_cmp(&a.rect().top());
        let label = labels.min_by(|a, b| by_left(a, b).then(by_height(a, b)));
        let label = label.unwrap().rect();

        let is_beside = |text: &Node| {
            let rect = text.rect();
            rect.y_range().contains(label.center().y) && rect.left() > label.right()
        };
        let texts = self.harness.get_all_by_role(egui::Role::Label);
        let nearest = texts.filter(is_beside).min_by(by_left).unwrap();
        nearest.value().unwrap()
    }

    /// Where the picture lies in the window.
    fn picture_rect(&self) -> egui::Rect {
        self.harness.state().picture
    }

    fn on_screen(&self, point: DVec3) -> Pos2 {
        let picture = self.picture_rect();
        let place = self.state().view.camera.project(point).unwrap().as_vec2();
        picture.center() + egui::vec2(place.x, -place.y) * picture.height() / 2.0
    }

    /// Moves the pointer to a position, and presses or releases a button there.
    fn set_button(&mut self, pos: Pos2, button: egui::PointerButton, pressed: bool) {
        self.harness.hover_at(pos);
        self.harness.event(egui::Event::PointerButton {
            pos,
            button,
            pressed,
            modifiers: Modifiers::NONE,
        });
    }

    /// Clicks where a point of the model appears.
    fn click_on(&mut self, point: DVec3) {
        let position = self.on_screen(point);
        self.set_button(position, egui::PointerButton::Primary, true);
        self.set_button(position, egui::PointerButton::Primary, false);
        self.settle();
    }

    fn drag(&mut self, button: egui::PointerButton, from: Pos2, by: egui::Vec2) {
        self.set_button(from, button, true);
        self.harness.hover_at(from + by / 2.0);
        self.set_button(from + by, button, false);
        self.finish_work();
    }

    fn picture(&mut self) -> RgbaImage {
        let FakeWindow { gpu, state, .. } = self.harness.state_mut();
        gpu.draw(state, crate::render::Detail::Still);
        gpu.image()
    }

    /// How many pixels of the picture pass a test of their red, green, blue and alpha.
    fn count_pixels(&mut self, test: impl Fn([u8; 4]) -> bool) -> usize {
        let picture = self.picture();
        picture.pixels().filter(|pixel| test(pixel.0)).count()
    }
}
