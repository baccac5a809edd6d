//! From a drop, a key or a change on disk to a new model. The old one stays until the new one is on the GPU.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::{Focus, Navigation, Notice, Playback, State};
use crate::app::command::Tab;
use crate::app::glimpse::{Glimpse, Sampling};
use crate::app::loading::{self, Loaded, OpenRequest};
use crate::app::shown::Shown;
use crate::app::task::{self, Task};
use crate::diagnostic::{Error, ErrorKind, thousands};
use crate::inspect::outline::Query;
use crate::inspect::words::counted;
use crate::picture::IMAGE_EXTENSIONS;
use crate::read::{self, Disk, Options, Stamp, has_extension};
use crate::scene::Scene;
use crate::scene::robot::Joint;
use crate::view::{InstanceSet, Overlay};

/// Files that often lie beside a model, and are no models themselves.
const COMPANION_EXTENSIONS: [&str; 8] = ["mtl", "bin", "txt", "md", "pdf", "json", "xml", "html"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    /// Another model. Only this reason resets the camera.
    Opened,
    /// The same files with other options.
    Adjusted,
    Reloaded,
    /// As `Reloaded`, but unasked, so the file may be half written.
    Changed,
}

enum Step {
    Reading(Task<Loaded>),
    Uploading(Box<Shown>),
}

pub struct Opening {
    pub name: String,
    pub reason: Reason,
    pub began: Instant,
    step: Step,
    disk: Arc<Disk>,
    pub(super) sampling: Option<Sampling>,
    pub(super) glimpse: Option<Glimpse>,
    /// The model that has made room for the glimpse.
    pub(super) displaced: Option<OpenRequest>,
}

impl Opening {
    pub fn incoming_mut(&mut self) -> Option<&mut Shown> {
        match &mut self.step {
            Step::Reading(_) => None,
            Step::Uploading(shown) => Some(shown),
        }
    }

    pub fn fraction(&self) -> f32 {
        match &self.step {
            Step::Reading(task) => task.fraction(),
            Step::Uploading(_) => 1.0,
        }
    }
}

/// The paths that were dropped or chosen, by kind.
struct SortedPaths {
    models: Vec<PathBuf>,
    images: Vec<PathBuf>,
    folders: Vec<PathBuf>,
}

impl SortedPaths {
    fn new(paths: &[PathBuf]) -> Self {
        let (folders, files): (Vec<_>, Vec<_>) =
            paths.iter().cloned().partition(|path| path.is_dir());
        let (images, mut models): (Vec<_>, Vec<_>) = files
            .into_iter()
            .partition(|file| has_extension(file, &IMAGE_EXTENSIONS));

        // A user who drops all the files of a model wants only the model opened.
        let is_known = |file: &PathBuf| {
            has_extension(file, &read::model_extensions())
                || has_extension(file, &read::ARCHIVE_EXTENSIONS)
        };
        if models.iter().any(is_known) {
            models.retain(|file| !has_extension(file, &COMPANION_EXTENSIONS));
        }

        Self {
            models,
            images,
            folders,
        }
    }

    /// Whether there are MTL files, and no other models.
    fn are_libraries(&self) -> bool {
        !self.models.is_empty() && self.models.iter().all(|file| has_extension(file, &["mtl"]))
    }
}

/// Why a dropped image is of no use.
fn why_useless(misses_textures: bool) -> &'static str {
    if misses_textures {
        "no missing texture has this name; Locate, under Materials, takes any image"
    } else {
        "this is an image, and no texture is missing"
    }
}

/// Whether the instances of one scene can stand for those of another.
fn has_same_parts(one: &Scene, other: &Scene) -> bool {
    one.instances.len() == other.instances.len()
        && one
            .instance_ids()
            .all(|id| one.name_of(id) == other.name_of(id))
}

impl State {
    /// Opens models, or gives the shown one its materials or textures. With no paths, it opens the sample.
    pub(super) fn open(&mut self, paths: Vec<PathBuf>) {
        self.is_hovered_by_files = false;
        let sorted = SortedPaths::new(&paths);
        let textures = [&sorted.images[..], &sorted.folders[..]].concat();

        if self.shown.is_some() && sorted.are_libraries() {
            self.reload(Reason::Adjusted, |options| {
                options.supplied_libraries.extend(sorted.models);
                options.supplied_textures.extend(textures);
            });
        } else if sorted.models.is_empty()
            && let Some(first_path) = paths.first()
        {
            self.use_images_and_folders(&sorted, textures, first_path);
        } else {
            self.open_models(sorted.models, textures);
        }
    }

    /// Supplies a missing package or missing textures if it can, and else opens the first folder.
    fn use_images_and_folders(
        &mut self,
        sorted: &SortedPaths,
        textures: Vec<PathBuf>,
        first_path: &Path,
    ) {
        if let [folder] = &sorted.folders[..]
            && let Some(name) = self.missing_package_in(folder)
        {
            return self.supply_package(name, folder);
        }

        let missing: Vec<String> = match &self.shown {
            Some(shown) => shown.missing_images().map(str::to_owned).collect(),
            None => Vec::new(),
        };

        if read::supplies_any(&missing, &textures) {
            return self.reload(Reason::Adjusted, |options| {
                options.supplied_textures.extend(textures)
            });
        }
        if let [panorama] = &sorted.images[..]
            && has_extension(panorama, &crate::environment::EXTENSIONS)
        {
            return self.load_environment(panorama.clone());
        }
        if let ([image], [name]) = (&sorted.images[..], &missing[..]) {
            return self.replace_texture(name.clone(), image.clone());
        }

        if let Some(folder) = sorted.folders.first() {
            return self.open_folder(folder.clone());
        }
        let cause = why_useless(!missing.is_empty());
        self.fail(Error::new(ErrorKind::Usage, cause).in_file(first_path.display()));
    }

    pub(super) fn open_models(&mut self, files: Vec<PathBuf>, textures: Vec<PathBuf>) {
        let mut options = self.options.clone();
        options.supplied_textures.extend(textures);
        // `--scene` and `--joint` apply to the first model only.
        self.options.visual_scene = None;
        self.options.robot.joints.clear();

        self.start(OpenRequest { files, options }, Reason::Opened);
    }

    pub(super) fn replace_texture(&mut self, name: String, image: PathBuf) {
        self.reload(Reason::Adjusted, |options| {
            options.replaced_textures.push((name, image))
        });
    }

    /// Whether another model is loading, so that changes to the shown one's files no longer matter.
    pub fn is_opening_another(&self) -> bool {
        self.opening
            .as_ref()
            .is_some_and(|opening| opening.reason == Reason::Opened)
    }

    pub(super) fn reload(&mut self, reason: Reason, adjust: impl FnOnce(&mut Options)) {
        if reason == Reason::Changed && self.is_opening_another() {
            return;
        }

        let (mut source, reason) = if let Some(opening) = &self.opening {
            // The load that is under way starts again, so that it is not lost.
            let keeps_reason = reason == Reason::Changed || opening.reason == Reason::Opened;
            let reason = if keeps_reason { opening.reason } else { reason };
            (self.requested.clone(), reason)
        } else if let Some(shown) = &self.shown {
            (shown.loaded.source.clone(), reason)
        } else {
            (self.requested.clone(), Reason::Opened)
        };

        adjust(&mut source.options);
        self.start(source, reason);
    }

    pub(super) fn step_in_folder(&mut self, step: isize) {
        let Some(current) = self.requested.files.first() else {
            return;
        };
        let folder = current.parent().unwrap_or(Path::new(""));
        let models = match read::models_in_folder(folder) {
            Ok(models) => models,
            Err(error) => return self.fail(error),
        };

        let place = models
            .iter()
            .position(|model| model.file_name() == current.file_name());
        let next = match place {
            Some(_) if models.len() == 1 => None,
            Some(place) => {
                let wrapped = (place as isize + step).rem_euclid(models.len() as isize);
                models.get(wrapped as usize)
            }
            None => models.first(),
        };

        match next {
            Some(next) => self.open(vec![next.clone()]),
            None => self.tell("There is no other model in this folder"),
        }
    }

    pub(super) fn start(&mut self, source: OpenRequest, reason: Reason) {
        self.requested = source.clone();
        let name = source.name();
        let files = source.files.clone();
        let disk = Arc::<Disk>::default();
        let task_disk = disk.clone();
        let package_folders = self.settings.package_folders.clone();
        let task = self.workers.start(move |job| {
            task::apart(|| loading::load(source, &package_folders, task_disk, job))
        });

        let sampling = match <[PathBuf; 1]>::try_from(files) {
            Ok([file]) if reason == Reason::Opened => {
                Some(Sampling::start(file, task.job(), &self.workers))
            }
            _ => None,
        };

        self.opening = Some(Opening {
            name,
            reason,
            began: self.now,
            step: Step::Reading(task),
            disk,
            sampling,
            glimpse: None,
            displaced: None,
        });
    }

    pub(super) fn poll_opening(&mut self) {
        let Some(opening) = &mut self.opening else {
            return;
        };
        let Step::Reading(task) = &opening.step else {
            return;
        };
        let loaded = match task.poll() {
            None => return,
            Some(Err(error)) => return self.finish_opening(Err(error)),
            Some(Ok(loaded)) => loaded,
        };

        if opening.reason == Reason::Changed
            && let Some(good) = &self.shown
            && loaded.seems_cut_from(&good.loaded)
        {
            let cause = "it looks half written, so the model before stays; R reads it anyway";
            let error = Error::new(ErrorKind::Malformed, cause).in_file(&opening.name);
            return self.finish_opening(Err(error));
        }

        opening.step = Step::Uploading(Box::new(Shown::new(loaded, &self.workers)));
    }

    /// Watches the files of a load that has failed, unless it was of another model than the one that stays.
    fn watch_failed(&mut self, reason: Reason, disk: &Disk) {
        if reason == Reason::Opened && self.shown.is_some() {
            return;
        }

        let mut files = disk.dependencies();
        if let Some(shown) = &self.shown {
            for path in &shown.scene().dependencies {
                files.entry(path.clone()).or_insert_with(|| Stamp::of(path));
            }
        }
        self.watched = Some(Arc::new(files));
    }

    pub(super) fn finish_opening(&mut self, outcome: Result<(), Error>) {
        let Some(opening) = self.opening.take() else {
            return;
        };

        match (outcome, opening.step) {
            (Ok(()), Step::Uploading(shown)) => {
                let camera = self.view.camera;
                let was_fitted = self.navigation.is_fitted;
                self.show(*shown, opening.reason);
                if let Some(glimpse) = &opening.glimpse {
                    self.take_over_from(glimpse, camera, was_fitted);
                }
            }
            (Err(cause), Step::Uploading(shown)) if shown.loaded.original.is_none() => {
                let cause = cause.in_file(&opening.name);
                let loaded = shown.loaded;
                let task = self.workers.start(move |job| loaded.lightened(cause, job));
                self.opening = Some(Opening {
                    step: Step::Reading(task),
                    ..opening
                });
            }
            (Err(error), _) => {
                self.watch_failed(opening.reason, &opening.disk);
                self.fail(error.in_file(opening.name));
            }
            (Ok(()), Step::Reading(_)) => {}
        }
    }

    /// Puts a model that is on the GPU in place of the shown one.
    fn show(&mut self, shown: Shown, reason: Reason) {
        let scene = shown.scene().clone();
        self.watched = Some(Arc::new(shown.loaded.disk.dependencies()));
        let is_answer = self.asked_package().is_some();
        self.announce(&shown, reason);

        self.view.bounds = shown.loaded.stats.bounds();
        self.view.uses_file_lights &= !scene.lights.is_empty();
        self.view.texcoord_set = self
            .view
            .texcoord_set
            .min(shown.loaded.texcoord_sets.saturating_sub(1));
        self.shows_uv_layout &= shown.loaded.texcoord_sets > 0;

        // Only an earlier version of the same model passes its state on.
        let replaced = self.shown.replace(shown);
        let before = replaced.filter(|_| reason != Reason::Opened);
        self.carry_over_focus(before.as_ref(), &scene);
        self.carry_over_comparison(before.as_ref(), reason);

        let earlier_playback = std::mem::replace(&mut self.playback, Playback::new(&scene));
        if !self.playback.has_skins {
            self.view
                .overlays
                .retain(|&overlay| overlay != Overlay::Skeleton);
        }
        self.navigation.through = None;
        self.held_link = None;

        // The user has been asked already about what an earlier version lacked, unless this load is the answer.
        let asked_before = match &before {
            Some(before) if !is_answer => before.loaded.missing_packages().to_vec(),
            _ => Vec::new(),
        };

        match before {
            None => self.start_afresh(&scene),
            Some(before) => {
                self.set_query(self.query.clone());
                self.resume(earlier_playback, before.pose.moment);
                self.carry_over_pose(&before);
                self.compare_with(before, reason);
            }
        }
        if !self.has_tab(self.tab) {
            self.tab = Tab::default();
        }
        self.ask_for_package(&asked_before);

        if let Some(shown) = &self.shown
            && let Some(damage) = shown.damaged_images().next()
        {
            self.notice = Some(Notice::Failure(damage.clone()));
        }
    }

    /// Logs the new model, adds it to the recent files, and clears a failure that it makes obsolete.
    fn announce(&mut self, shown: &Shown, reason: Reason) {
        let source = &shown.loaded.source;
        let triangles = thousands(shown.loaded.stats.drawn_triangles);
        (self.console.log)(&format!("Showing {}: {triangles} triangles", source.name()));
        (self.console.warn)(&shown.scene().warnings);

        if reason == Reason::Opened {
            for file in source.files.iter().rev() {
                self.settings.remember(file);
            }
        }

        // Showing the sample mends no failure.
        if !source.files.is_empty() {
            self.forget_failure();
        }
    }

    /// Clears the failure that is shown, unless it is one of the settings, which nothing that is opened mends.
    pub(super) fn forget_failure(&mut self) {
        if let Some(Notice::Failure(error)) = &self.notice
            && error.kind() != ErrorKind::Settings
        {
            self.notice = None;
        }
    }

    /// Clears the selection. Hidden parts stay hidden if `scene` has the same parts as the version `before`.
    fn carry_over_focus(&mut self, before: Option<&Shown>, scene: &Scene) {
        let keeps_parts = before.is_some_and(|before| has_same_parts(before.scene(), scene));
        self.focus = match before {
            Some(_) => std::mem::take(&mut self.focus).after_reload(keeps_parts),
            None => Focus::default(),
        };

        self.view.selected = InstanceSet::default();
        if !keeps_parts {
            self.view.hidden = InstanceSet::default();
        }
    }

    /// Resets the search, the section and the camera for another model.
    fn start_afresh(&mut self, scene: &Scene) {
        self.reset_outline();
        self.view.section = None;
        self.print.min_wall = None;
        self.set_simplified_share(None);
        self.view.up = scene.up_axis;

        // A tab that the user has chosen stays, as when stepping through a folder with Health open.
        let mut joints = scene.robot.iter().flat_map(|robot| &robot.joints);
        if self.tab == Tab::default() && joints.any(Joint::is_free) {
            self.tab = Tab::Joints;
        }

        // The camera is fitted to the whole clip.
        self.start_playing();
        self.start_looking();
    }

    /// Takes in the images that are decoded by now. If a change on disk has broken one, the shown model stays.
    pub(super) fn collect_pictures(&mut self) {
        let incoming = self.opening.as_mut().and_then(Opening::incoming_mut);
        let incoming_failures = incoming.map(Shown::collect_pictures).unwrap_or_default();

        let has_new_damage = incoming_failures
            .iter()
            .any(|failure| !self.is_known_damage(failure));
        let is_unasked = |opening: &mut Opening| opening.reason == Reason::Changed;
        if has_new_damage && let Some(opening) = self.opening.take_if(is_unasked) {
            self.watch_failed(opening.reason, &opening.disk);
        }

        let shown = self.shown.as_mut();
        let shown_failures = shown.map(Shown::collect_pictures).unwrap_or_default();
        for failure in shown_failures.into_iter().chain(incoming_failures) {
            self.fail(failure);
        }
    }

    /// Whether the same image is damaged in the shown model too.
    fn is_known_damage(&self, failure: &Error) -> bool {
        let Some(shown) = &self.shown else {
            return false;
        };
        shown
            .damaged_images()
            .any(|known| known.file() == failure.file())
    }

    /// Tells the user what a reload has brought.
    fn compare_with(&mut self, before: Shown, reason: Reason) {
        let Some(shown) = &mut self.shown else { return };

        if reason == Reason::Adjusted {
            let missing_before = before.missing_images().count();
            let found = missing_before.saturating_sub(shown.missing_images().count());
            if found > 0 {
                let textures = counted(found as u64, "texture", "textures");
                self.tell(format!("Found {textures}"));
            }
        } else {
            shown.earlier_stats = Some(before.loaded.stats);
            let mut news = format!("Reloaded {}", shown.loaded.source.name());
            if self.comparison.is_none() {
                news += "  ·  D shows what has changed";
            }
            self.tell(news);
        }
    }

    pub(super) fn close(&mut self) {
        self.opening = None;
        self.requested = OpenRequest::default();
        self.let_go_of_model();
    }

    pub(super) fn let_go_of_model(&mut self) {
        self.end_comparison();
        self.previous_version = None;
        self.watched = None;
        self.shown = None;
        self.shot = None;

        self.focus = Focus::default();
        self.playback = Playback::default();
        self.navigation = Navigation::default();

        self.view.section = None;
        self.view.selected = InstanceSet::default();
        self.view.hidden = InstanceSet::default();
        self.set_query(Query::default());
    }
}
