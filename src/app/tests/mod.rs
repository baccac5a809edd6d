//! The panels, the state and a real GPU, driven by clicks and keys through egui_kittest. tests/program has the window.

mod animating;
mod inspecting;
mod looking;
mod opening;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use egui::{Key, Modifiers, Pos2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use glam::DVec3;
use image::RgbaImage;

use super::Console;
use super::command::Command;
use super::gpu::Gpu;
use super::panels::Panels;
use super::settings::Settings;
use super::shown::Shown;
use super::state::State;
use super::task::Workers;

struct Parts {
    state: State,
    gpu: Gpu,
    panels: Option<Panels>,
    picture: egui::Rect,
    /// Time passes only when a test says so.
    clock: Instant,
}

struct App {
    harness: Harness<'static, Parts>,
    folder: tempfile::TempDir,
}

impl App {
    fn empty() -> Self {
        let console = Console {
            log: |_| {},
            warn: |_| {},
            error: |_| {},
        };
        let state = State::new(
            Settings::default(),
            Default::default(),
            Workers::new(|| {}),
            console,
        );
        let gpu = Gpu::new(&crate::gl::context::headless().unwrap()).unwrap();
        let parts = Parts {
            clock: state.now,
            state,
            gpu,
            panels: None,
            picture: egui::Rect::ZERO,
        };
        let frame = |ui: &mut egui::Ui,
                     Parts {
                         state,
                         gpu,
                         panels,
                         picture,
                         clock,
                     }: &mut Parts| {
            // The harness gives a margin, which the window does not have.
            let ui = &mut ui.new_child(egui::UiBuilder::new().max_rect(ui.ctx().content_rect()));
            state.tick(*clock);
            gpu.upload(state);
            *picture = panels
                .get_or_insert_with(|| Panels::new(ui.ctx(), true))
                .run(ui, state);
            gpu.draw(state, state.detail());
        };
        let builder = Harness::builder()
            .with_size([1000.0, 900.0])
            .with_step_dt(0.1)
            .with_os(egui::os::OperatingSystem::Nix);
        Self {
            harness: builder.build_ui_state(frame, parts),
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
        let (mut calm_frames, began) = (0, Instant::now());
        while calm_frames < 4 {
            assert!(
                began.elapsed() < Duration::from_secs(120),
                "the work never ends"
            );
            let was_idle = self.state().workers.are_idle();
            self.harness.step();
            calm_frames = if was_idle && self.state().opening.is_none() {
                calm_frames + 1
            } else {
                0
            };
            std::thread::sleep(Duration::from_millis(if was_idle { 0 } else { 2 }));
        }
    }

    /// Also lets the camera come to rest.
    fn settle(&mut self) {
        self.finish_work();
        self.pass(0.3);
        self.finish_work();
    }

    /// Of several with this label, the one furthest down the window.
    fn click(&mut self, label: &str) {
        self.harness
            .get_all_by_label(label)
            .max_by(|a, b| a.rect().top().total_cmp(&b.rect().top()))
            .unwrap()
            .click();
        self.settle();
    }

    fn press(&mut self, key: Key) {
        self.press_with(Modifiers::NONE, key);
    }

    fn press_with(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.settle();
    }

    fn choose(&mut self, current: &str, wanted: &str) {
        self.harness.get_by_value(current).click();
        self.settle();
        self.click(wanted);
    }

    fn says(&self, text: &str) -> bool {
        self.harness
            .query_all_by_label_contains(text)
            .next()
            .is_some()
    }

    /// The text to the right of a label, in the side panel or else anywhere.
    fn fact(&self, label: &str) -> String {
        let name = self
            .harness
            .get_all_by_label(label)
            .min_by(|a, b| a.rect().left().total_cmp(&b.rect().left()))
            .unwrap()
            .rect();
        let texts = self.harness.get_all_by_role(egui::Role::Label);
        let beside = texts.filter(|text| {
            text.rect().y_range().contains(name.center().y) && text.rect().left() > name.right()
        });
        beside
            .min_by(|a, b| a.rect().left().total_cmp(&b.rect().left()))
            .unwrap()
            .value()
            .unwrap()
    }

    fn on_screen(&self, point: DVec3) -> Pos2 {
        let (picture, place) = (
            self.harness.state().picture,
            self.state().view.camera.project(point).unwrap().as_vec2(),
        );
        picture.center() + egui::vec2(place.x, -place.y) * picture.height() / 2.0
    }

    fn button(&mut self, pos: Pos2, button: egui::PointerButton, pressed: bool) {
        self.harness.hover_at(pos);
        self.harness.event(egui::Event::PointerButton {
            pos,
            button,
            pressed,
            modifiers: Modifiers::NONE,
        });
    }

    fn click_on(&mut self, point: DVec3) {
        let place = self.on_screen(point);
        [true, false]
            .into_iter()
            .for_each(|pressed| self.button(place, egui::PointerButton::Primary, pressed));
        self.settle();
    }

    fn drag(&mut self, button: egui::PointerButton, from: Pos2, by: egui::Vec2) {
        self.button(from, button, true);
        self.harness.hover_at(from + by / 2.0);
        self.button(from + by, button, false);
        self.finish_work();
    }

    fn picture(&mut self) -> RgbaImage {
        let Parts { gpu, state, .. } = self.harness.state_mut();
        gpu.capture(state).unwrap()
    }
}
