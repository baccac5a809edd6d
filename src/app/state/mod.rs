//! All that the window shows, and the only place where it changes. It needs neither a window nor OpenGL.

mod actions;
mod focus;
mod navigation;
mod opening;
mod playback;
mod saving;

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Console;
use super::command::{Command, Effect, Purpose, Tab};
use super::loading::OpenRequest;
use super::settings::Settings;
use super::shown::Shown;
use super::task::{Task, Workers};
use crate::diagnostic::{Error, Result};
use crate::inspect::outline::{OutlineRow, Query};
use crate::inspect::words::Ruler;
use crate::read::{Options, Stamps};
use crate::render::{Detail, Prepared};
use crate::view::{Overlay, View};
pub use focus::{Focus, Selection};
use navigation::Navigation;
pub use opening::{Opening, Reason};
pub use playback::Playback;

const NOTICE_TIME: Duration = Duration::from_secs(5);
const PROGRESS_STEP: Duration = Duration::from_millis(60);

pub enum Notice {
    /// Goes away by itself.
    News(String, Instant),
    Failure(Error),
}

pub struct State {
    pub settings: Settings,
    pub view: View,
    pub shown: Option<Shown>,
    pub opening: Option<Opening>,
    pub saving: Vec<Task<String>>,
    pub focus: Focus,
    pub navigation: Navigation,
    pub playback: Playback,
    pub query: Query,
    /// What the query gives.
    pub rows: Vec<OutlineRow>,
    pub tab: Tab,
    pub notice: Option<Notice>,
    pub prompt: Option<(Purpose, String)>,
    pub crease_degrees: u8,
    pub shows_interface: bool,
    pub shows_help: bool,
    pub is_full_screen: bool,
    pub is_hovered_by_files: bool,
    /// The picture's size in pixels.
    pub viewport: [u32; 2],
    pub now: Instant,
    pub workers: Workers,
    /// From the command line, for every model.
    options: Options,
    /// The last that was asked for, whether it opened or not.
    requested: OpenRequest,
    /// The files whose change reloads the model, as they were when it was read.
    watched: Option<Arc<Stamps>>,
    effects: Vec<Effect>,
    console: Console,
}

impl State {
    pub fn new(settings: Settings, options: Options, workers: Workers, console: Console) -> Self {
        Self {
            settings,
            view: View::default(),
            shown: None,
            opening: None,
            saving: Vec::new(),
            focus: Focus::default(),
            navigation: Navigation::default(),
            playback: Playback::default(),
            query: Query::default(),
            rows: Vec::new(),
            tab: Tab::default(),
            notice: None,
            prompt: None,
            crease_degrees: 40,
            shows_interface: true,
            shows_help: false,
            is_full_screen: false,
            is_hovered_by_files: false,
            viewport: [1, 1],
            now: Instant::now(),
            workers,
            options,
            requested: OpenRequest::default(),
            watched: None,
            effects: Vec::new(),
            console,
        }
    }

    pub fn apply(&mut self, command: Command) {
        match command {
            Command::Do(action) => self.act(action),
            Command::Open(paths) => self.open(paths),
            Command::FilesChanged => self.reload(Reason::Changed, |_| {}),
            Command::Hover(is_hovered) => self.is_hovered_by_files = is_hovered,
            Command::SetBuffers(buffers) => {
                self.reload(Reason::Adjusted, |options| options.buffers = buffers)
            }
            Command::SetVisualScene(number) => self.reload(Reason::Opened, |options| {
                options.visual_scene = Some(number)
            }),
            Command::Ask(purpose) => self
                .effects
                .push(Effect::Ask(purpose.clone(), self.suggestion(&purpose))),
            Command::Prompt(purpose, text) => self.prompt = Some((purpose, text)),
            Command::Chosen(purpose, paths) => self.use_paths(purpose, paths),

            Command::Viewport(size, pixel_scale) => self.resize(size, pixel_scale),
            Command::Grab(place) => self.grab(place),
            Command::Orbit(by) => self.orbit(by),
            Command::Pan(by) => self.pan(by),
            Command::Zoom(place, factor) => self.zoom(place, factor),
            Command::Stride(step) => self.stride(step),
            Command::SetPivot(place) => self.set_pivot(place),
            Command::SetUp(axis) => self.set_up(axis),
            Command::LookThrough(camera) => self.look_through(camera),
            Command::SetSection(section) => {
                self.view.section = Some(section);
                self.navigation.moved_at = Some(self.now);
            }
            Command::SetCreaseAngle(degrees) => {
                self.crease_degrees = degrees;
                self.view
                    .overlays
                    .retain(|overlay| !matches!(overlay, Overlay::Smoothed(_)));
                self.view.overlays.push(Overlay::Smoothed(degrees));
            }

            Command::Click(place) => self.click(place),
            Command::Select(item) => self.select_item(item),
            Command::ToggleHidden(item) => self.toggle_hidden(item),
            Command::ShowFinding(kind) => self.show_finding(kind),
            Command::ShowWarning(number) => self.show_warning(number),
            Command::CloseCard => self.clear_focus(),
            Command::SetQuery(query) => self.set_query(query),

            Command::Seek(seconds) => self.seek(seconds),
            Command::SetClip(clip) => self.set_clip(clip),
            Command::SetSpeed(speed) => self.playback.speed = speed,
            Command::SetLooping(loops) => self.playback.loops = loops,

            Command::SetTab(tab) => self.tab = tab,
            Command::SetSettings(settings) => self.settings = settings,
            Command::Dismiss => self.notice = None,

            Command::Uploaded(outcome) => self.finish_opening(outcome),
            Command::Drawn(frame) => {
                self.navigation.is_simplified = frame.is_simplified;
                self.shown
                    .iter_mut()
                    .filter(|_| !frame.is_simplified)
                    .for_each(|shown| shown.frame = Some(frame));
            }
            Command::TooHeavy => {
                if let Some(shown) = &mut self.shown {
                    shown.is_too_heavy = true;
                }
                self.tell(
                    "This model is too heavy to draw without a GPU, so a simplified copy stands in",
                );
            }
            Command::Captured(path, image) => self.save_picture(path, image),
            Command::Tell(news) => self.tell(news),
            Command::Fail(error) => self.fail(error),
        }
    }

    /// What the window has been asked to do since the last call.
    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    /// Moves on to a time: advances what moves, takes in finished work and starts what is now needed.
    pub fn tick(&mut self, now: Instant) {
        let elapsed = now.saturating_duration_since(std::mem::replace(&mut self.now, now));
        self.notice
            .take_if(|notice| matches!(notice, Notice::News(_, until) if *until <= now));
        self.poll_opening();
        self.poll_saving();
        self.play(elapsed);
        self.glide();
        self.follow_focus();
        self.view.background = Some(self.settings.background());
        self.view.point_size = self.settings.point_size;
        self.view.grid = self
            .shown
            .as_ref()
            .filter(|_| self.settings.grid)
            .map(|shown| {
                self.playback
                    .bounds
                    .unwrap_or_else(|| shown.loaded.stats.bounds())
            });
        if let Some(shown) = &mut self.shown {
            let wants_preview = self.settings.simplify_while_moving && !self.playback.is_playing;
            shown.work(
                &self.view,
                wants_preview,
                self.tab == Tab::Health,
                &self.workers,
            );
        }
        self.collect_pictures();
    }

    /// When `tick` is due even if nothing happens.
    pub fn next_tick(&self) -> Option<Instant> {
        let is_busy = self.opening.is_some() || !self.saving.is_empty();
        let times = [
            (self.playback.is_playing || self.navigation.is_gliding()).then_some(self.now),
            is_busy.then_some(self.now + PROGRESS_STEP),
            self.navigation.rests_after(self.now),
            if let Some(Notice::News(_, until)) = self.notice {
                Some(until)
            } else {
                None
            },
        ];
        times.into_iter().flatten().min()
    }

    pub fn detail(&self) -> Detail {
        let is_moving = self.navigation.rests_after(self.now).is_some();
        let has_use = |shown: &Shown| shown.is_slow() && shown.preview(&self.view).is_some();
        match is_moving || self.playback.is_playing {
            true if self.settings.simplify_while_moving
                && self.shown.as_ref().is_some_and(has_use) =>
            {
                Detail::Simplified
            }
            true => Detail::Moving,
            false => Detail::Still,
        }
    }

    /// The scenes that are drawn on the model.
    pub fn overlays(&self) -> impl Iterator<Item = (Overlay, &Arc<Prepared>)> {
        let of_model = self
            .view
            .overlays
            .iter()
            .filter_map(|&overlay| Some((overlay, self.shown.as_ref()?.overlay(overlay)?)));
        of_model.chain(
            self.focus
                .markers
                .iter()
                .map(|(overlay, prepared)| (*overlay, prepared)),
        )
    }

    pub fn title(&self) -> String {
        self.shown.as_ref().map_or_else(
            || "meshlens".to_owned(),
            |shown| format!("{} - meshlens", shown.loaded.source.name()),
        )
    }

    pub fn ruler(&self) -> Ruler {
        Ruler::new(
            self.shown
                .as_ref()
                .and_then(|shown| shown.scene().unit_meters),
            self.settings.unit,
        )
    }

    /// The files whose change reloads the model. One that would not open is watched too, until it is mended.
    pub fn watched(&self) -> Option<&Arc<Stamps>> {
        self.watched
            .as_ref()
            .filter(|files| self.settings.reload_on_change && !files.is_empty())
    }

    fn set_query(&mut self, query: Query) {
        self.rows = self.shown.as_ref().map_or_else(Vec::new, |shown| {
            shown.loaded.outline.rows(shown.scene(), &query)
        });
        self.query = query;
    }

    fn tell(&mut self, news: impl Into<String>) {
        let news = news.into();
        (self.console.log)(&news);
        self.notice = Some(Notice::News(news, self.now + NOTICE_TIME));
    }

    fn fail(&mut self, error: Error) {
        if !matches!(&self.notice, Some(Notice::Failure(known)) if *known == error) {
            (self.console.error)(&error);
        }
        self.notice = Some(Notice::Failure(error));
    }

    fn report(&mut self, outcome: Result<String>) {
        match outcome {
            Ok(news) => self.tell(news),
            Err(error) => self.fail(error),
        }
    }
}
