//! All that the window shows, and the only place where it changes. It needs neither a window nor OpenGL.

mod actions;
mod bones;
mod browsing;
mod compare;
mod focus;
mod glimpsing;
mod history;
mod joints;
mod navigation;
mod opening;
mod origin;
mod outline;
mod packages;
mod pictures;
mod playback;
mod posing;
mod print;
mod saving;
mod section;
mod selecting;
mod side_panel;
mod tape;

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Console;
use super::command::{Command, Effect, Purpose, Tab};
use super::gallery::Gallery;
use super::heat_map::{HeatMap, Quantity};
use super::loading::OpenRequest;
use super::settings::Settings;
use super::shot::{PictureOptions, Shot};
use super::shown::Shown;
use super::task::{Task, Workers};
use crate::diagnostic::{Error, Result};
use crate::environment::Environment;
use crate::inspect::outline::{OutlineRow, Query};
use crate::inspect::words::Ruler;
use crate::read::{Options, Stamps};
use crate::render::{Detail, Prepared};
use crate::scene::Scene;
use crate::view::{Overlay, View};
use browsing::Visit;
pub use compare::{Comparison, Sight};
pub use focus::{Focus, Selection};
use joints::HeldLink;
pub use joints::RobotMarks;
use navigation::Navigation;
pub use opening::{Opening, Reason};
pub use playback::Playback;
use print::PrintSettings;
use section::Cutting;
use side_panel::SidePanel;
pub use tape::{Gauge, TapeDrawing};

const NOTICE_TIME: Duration = Duration::from_secs(5);
const PROGRESS_STEP: Duration = Duration::from_millis(100);
const DEFAULT_CREASE_DEGREES: u8 = 40;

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
    pub gallery: Option<Gallery>,
    visit: Option<Visit>,
    pub saving: Vec<Task<String>>,
    pub focus: Focus,
    pub navigation: Navigation,
    pub playback: Playback,
    pub robot_marks: RobotMarks,
    /// The link that is being dragged.
    held_link: Option<HeldLink>,
    /// When a joint or a morph weight was last set by hand.
    posed_at: Option<Instant>,
    pub cutting: Cutting,
    pub gauge: Gauge,
    pub print: PrintSettings,
    pub comparison: Option<Comparison>,
    /// The model as it was before the last reload.
    previous_version: Option<Arc<Scene>>,
    pub query: Query,
    /// The rows of the outline that match `query`.
    pub rows: Vec<OutlineRow>,
    /// Counts up with each model that is not a reload of the one before.
    pub models_opened: u64,
    pub side_panel: SidePanel,
    pub tab: Tab,
    pub notice: Option<Notice>,
    pub prompt: Option<(Purpose, String)>,
    pub crease_degrees: u8,
    pub shows_interface: bool,
    pub shows_help: bool,
    pub shows_search: bool,
    /// While the user simplifies: the share of the triangles to keep.
    pub simplified_share: Option<f64>,
    pub shows_uv_layout: bool,
    pub shows_picture_dialog: bool,
    pub picture_options: PictureOptions,
    /// The picture that is being drawn to be saved or copied, and how far that has come.
    pub shot: Option<(Shot, f32)>,
    pub is_full_screen: bool,
    pub is_hovered_by_files: bool,
    /// The picture's size in pixels.
    pub viewport: [u32; 2],
    pub now: Instant,
    pub workers: Workers,
    /// From the command line, for every model.
    options: Options,
    /// The model that was last asked for, whether it opened or not.
    requested: OpenRequest,
    /// The files whose change reloads the model, as they were when it was read.
    watched: Option<Arc<Stamps>>,
    incoming_environment: Option<Task<Arc<Environment>>>,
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
            gallery: None,
            visit: None,
            saving: Vec::new(),
            focus: Focus::default(),
            navigation: Navigation::default(),
            playback: Playback::default(),
            robot_marks: RobotMarks::default(),
            held_link: None,
            posed_at: None,
            cutting: Cutting::default(),
            gauge: Gauge::default(),
            print: PrintSettings::default(),
            comparison: None,
            previous_version: None,
            query: Query::default(),
            rows: Vec::new(),
            models_opened: 0,
            side_panel: SidePanel::default(),
            tab: Tab::default(),
            notice: None,
            prompt: None,
            crease_degrees: DEFAULT_CREASE_DEGREES,
            shows_interface: true,
            shows_help: false,
            shows_search: false,
            simplified_share: None,
            shows_uv_layout: false,
            shows_picture_dialog: false,
            picture_options: PictureOptions::AS_IN_WINDOW,
            shot: None,
            incoming_environment: None,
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
        let edit = self.begin_edit(&command);
        self.carry_out(command);
        if let Some(edit) = edit {
            self.end_edit(edit);
        }
    }

    fn carry_out(&mut self, command: Command) {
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
            Command::Ask(purpose) => {
                self.shows_picture_dialog = false;
                let suggestion = self.suggestion(&purpose);
                self.effects.push(Effect::Ask(purpose, suggestion));
            }
            Command::Prompt(purpose, text) => self.prompt = Some((purpose, text)),
            Command::Chosen(purpose, paths) => self.use_paths(purpose, paths),

            Command::ReturnTo(folder) => self.return_to(folder),
            Command::OpenEntry(index) => self.open_entry(index),
            Command::PointAtEntry(index) => self.edit_gallery(|gallery| gallery.point_at(index)),
            Command::SetEntriesInSight(range) => {
                self.edit_gallery(|gallery| gallery.in_sight = range)
            }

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
            Command::AlignSection(is_aligning) => self.cutting.is_aligning = is_aligning,
            Command::SetGauge(gauge) => self.set_gauge(gauge),
            Command::AssumeUnit(unit) => self.assume_unit(unit),
            Command::SetMinWall(length) => self.set_min_wall(Some(length)),
            Command::SetSight(sight) => self.set_sight(sight),
            Command::ShowFarthest => self.show_farthest(),
            Command::EndComparison => self.end_comparison(),
            Command::SetCreaseAngle(degrees) => self.set_crease_angle(degrees),

            Command::SetSimplifiedShare(share) => self.set_simplified_share(Some(share)),
            Command::SetTexcoordSet(set) => self.view.texcoord_set = set,
            Command::SetLighting(lighting) => {
                self.view.lighting = lighting;
                self.navigation.moved_at = Some(self.now);
            }
            Command::SetPictureOptions(options) => self.picture_options = options,
            Command::Click(place) => self.click(place),
            Command::ToggleSelectedAt(place) => self.toggle_selected_at(place),
            Command::AimAt(place) => self.aim_at(place),
            Command::Select(item) => self.select_item(item),
            Command::ToggleSelected(item) => self.toggle_selected_item(item),
            Command::SelectRange(item) => self.select_range(item),
            Command::ToggleHidden(item) => self.toggle_hidden(item),
            Command::ShowFinding(kind) => self.show_finding(kind),
            Command::ShowWarning(number) => self.show_warning(number),
            Command::ShowFault(number) => self.show_fault(number),
            Command::CloseCard => self.clear_focus(),
            Command::SetQuery(query) => self.set_query(query),

            Command::Seek(seconds) => self.seek(seconds),
            Command::SetClip(clip) => self.set_clip(clip),
            Command::SetSpeed(speed) => self.playback.speed = speed,
            Command::SetLooping(loops) => self.playback.loops = loops,

            Command::SetJoint(joint, value) => self.set_joint(joint, value),
            Command::HoldLink(place) => self.held_link = self.link_at(place),
            Command::PullLink(place) => self.pull_link(place),
            Command::ReleaseLink => self.release_link(),
            Command::SetGeometry(geometry) => self.reload(Reason::Adjusted, |options| {
                options.robot.geometry = Some(geometry)
            }),
            Command::SetRobotMarks(marks) => self.robot_marks = marks,
            Command::SetMorphWeight(parameter, weight) => {
                self.pose_by_hand([(parameter, weight)].into())
            }

            Command::EndGesture => self.focus.history.end_gesture(),

            Command::SetNarrow(is_narrow) => self.side_panel.is_window_narrow = is_narrow,
            Command::SetTab(tab) => self.open_tab(tab),
            Command::SetSettings(settings) => self.settings = settings,
            Command::Dismiss => self.notice = None,

            Command::Uploaded(outcome) => self.finish_opening(outcome),
            Command::Drawn(frame) => {
                self.navigation.is_simplified = frame.is_simplified;
                if !frame.is_simplified
                    && let Some(shown) = &mut self.shown
                {
                    shown.frame = Some(frame);
                }
            }
            Command::TooHeavy => {
                if let Some(shown) = &mut self.shown {
                    shown.is_too_heavy = true;
                }
                self.tell(
                    "This model is too heavy to draw without a GPU, so a simplified copy stands in",
                );
            }
            Command::Capturing(fraction) => {
                if let Some((_, done)) = &mut self.shot {
                    *done = fraction;
                }
            }
            Command::Captured(image) => self.use_picture(image),
            Command::CaptureFailed(error) => {
                self.shot = None;
                self.fail(error);
            }
            Command::Fail(error) => self.fail(error),
        }
    }

    /// What the window has been asked to do since the last call.
    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    /// Moves on to a time: advances what moves, takes in finished work and starts what is now needed.
    pub fn tick(&mut self, now: Instant) {
        let elapsed = now.saturating_duration_since(self.now);
        self.now = now;
        if self.news_expiry().is_some_and(|until| until <= now) {
            self.notice = None;
        }

        self.poll_opening();
        self.follow_gallery();
        self.poll_sampling();
        self.poll_saving();
        self.poll_environment();

        self.play(elapsed);
        self.glide();
        self.follow_focus();
        self.follow_comparison();
        self.follow_print_check();
        self.follow_heat_map();
        self.follow_section();
        self.follow_origin_marker();
        self.apply_settings_to_view();

        // A simplified copy holds one pose, so none is made while that changes.
        let keeps_pose = !self.playback.is_playing && !self.is_being_posed();
        if let Some(shown) = &mut self.shown {
            let wants_preview = self.settings.simplify_while_moving && keeps_pose;
            let wants_health = self.tab == Tab::Health;
            shown.work(&self.view, wants_preview, wants_health, &self.workers);

            // Measuring would skin every pose on the CPU.
            if !self.playback.is_playing {
                shown.update_measures(&self.view, &self.workers);
            }

            if wants_health && shown.robot().is_some() {
                shown.update_robot_faults(&self.workers);
            }
            shown.update_simplified(self.simplified_share, &self.workers);
            if self.shows_uv_layout {
                shown.update_uv_layout(&self.view, &self.workers);
            }
        }
        self.collect_pictures();
    }

    /// What the model is coloured by, if not by its materials.
    fn heat_quantity(&self) -> Option<Quantity> {
        self.selected_bone().map(Quantity::Weights)
    }

    fn follow_heat_map(&mut self) {
        let quantity = self.heat_quantity();
        if let Some(shown) = &mut self.shown {
            shown.update_heat_map(quantity, &self.workers);
        }

        let is_own = self.other_in_place().is_none();
        self.keep_overlay(Overlay::Heat, is_own && self.heat_map().is_some());
    }

    pub fn heat_map(&self) -> Option<&HeatMap> {
        let shown = self.shown.as_ref()?;
        let of_distance = || self.comparison.as_ref()?.distance_map();
        shown
            .heat_map()
            .or_else(of_distance)
            .or(shown.print.thickness_map())
    }

    /// Unlike setting it anew, this keeps the order of the overlays, so the picture is not drawn again.
    fn keep_overlay(&mut self, overlay: Overlay, on: bool) {
        if on != self.view.overlays.contains(&overlay) {
            self.set_overlay(overlay, on);
        }
    }

    fn apply_settings_to_view(&mut self) {
        // Points this many pixels wide on the screen are as wide as their spacing in the world.
        const POINT_SIZE_OF_SPACING: f64 = 2.0;

        let settings = &self.settings;
        let shown = self.shown.as_ref();
        let bounds = shown.map(|shown| {
            self.playback
                .bounds
                .unwrap_or_else(|| shown.loaded.stats.bounds())
        });
        let spacing = shown
            .filter(|_| settings.points_grow)
            .map(Shown::point_spacing);

        self.view.background = Some(settings.background());
        self.view.point_size = settings.point_size;
        self.view.point_width =
            spacing.map(|spacing| spacing * f64::from(settings.point_size) / POINT_SIZE_OF_SPACING);
        self.view.grid = bounds.filter(|_| settings.grid);
        self.view.ground = self.view.grid;
    }

    /// When the notice goes away, if it does so by itself.
    fn news_expiry(&self) -> Option<Instant> {
        match self.notice {
            Some(Notice::News(_, until)) => Some(until),
            _ => None,
        }
    }

    /// When `tick` is due even if nothing happens.
    pub fn next_tick(&self) -> Option<Instant> {
        let is_animating = self.playback.is_playing || self.navigation.is_gliding();
        let is_busy = self.opening.is_some()
            || !self.saving.is_empty()
            || self.shot.is_some()
            || self
                .comparison
                .as_ref()
                .is_some_and(|comparison| comparison.progress().is_some());

        let times = [
            is_animating.then_some(self.now),
            is_busy.then_some(self.now + PROGRESS_STEP),
            self.navigation.rests_after(self.now),
            self.news_expiry(),
        ];
        times.into_iter().flatten().min()
    }

    pub fn detail(&self) -> Detail {
        let is_moving = self.navigation.rests_after(self.now).is_some();
        if !is_moving && !self.playback.is_playing {
            return Detail::Still;
        }

        let preview_helps = |shown: &Shown| shown.is_slow() && shown.preview(&self.view).is_some();
        if self.settings.simplify_while_moving && self.shown.as_ref().is_some_and(preview_helps) {
            Detail::Simplified
        } else {
            Detail::Moving
        }
    }

    /// The scenes that are drawn on the model.
    pub fn overlays(&self) -> impl Iterator<Item = (Overlay, &Arc<Prepared>)> {
        let of_model = self.view.overlays.iter().filter_map(|&overlay| {
            let prepared = match overlay {
                Overlay::Heat => &self.heat_map()?.prepared,
                _ => self.shown.as_ref()?.overlay(overlay)?,
            };
            Some((overlay, prepared))
        });
        let markers = self.focus.markers.iter();
        of_model
            .chain(self.comparison_overlays())
            .chain(self.section_overlays())
            .chain(markers.map(|(overlay, prepared)| (*overlay, prepared)))
    }

    pub fn title(&self) -> String {
        match (&self.shown, &self.gallery) {
            (Some(shown), _) => format!("{} - meshlens", shown.loaded.source.name()),
            (None, Some(gallery)) => {
                format!("{} - meshlens", super::folder::name_of(&gallery.folder))
            }
            (None, None) => "meshlens".to_owned(),
        }
    }

    pub fn ruler(&self) -> Ruler {
        Ruler::adapting(self.unit_meters(), self.settings.unit)
    }

    /// The files whose change reloads the model. One that would not open is watched too, until it is mended.
    pub fn watched(&self) -> Option<&Arc<Stamps>> {
        self.watched
            .as_ref()
            .filter(|files| self.settings.reload_on_change && !files.is_empty())
    }

    fn set_crease_angle(&mut self, degrees: u8) {
        self.crease_degrees = degrees;

        let overlays = &mut self.view.overlays;
        overlays.retain(|overlay| !matches!(overlay, Overlay::Smoothed(_)));
        overlays.push(Overlay::Smoothed(degrees));
    }

    fn set_simplified_share(&mut self, share: Option<f64>) {
        self.simplified_share = share;
        self.set_overlay(Overlay::Simplified, share.is_some());

        // The two cards have one place.
        self.shows_uv_layout &= share.is_none();
    }

    fn tell(&mut self, news: impl Into<String>) {
        let news = news.into();
        (self.console.log)(&news);
        self.notice = Some(Notice::News(news, self.now + NOTICE_TIME));
    }

    fn fail(&mut self, error: Error) {
        let is_repeat = matches!(&self.notice, Some(Notice::Failure(known)) if *known == error);
        if !is_repeat {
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
