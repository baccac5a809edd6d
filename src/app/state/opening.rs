//! From a drop, a key or a change on disk to a new model. The old one stays until the new one is on the GPU.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::{Focus, Notice, Playback, State};
use crate::app::loading::{self, Loaded, OpenRequest};
use crate::app::shown::Shown;
use crate::app::task::Task;
use crate::diagnostic::{Error, thousands};
use crate::inspect::outline::Query;
use crate::picture::IMAGE_EXTENSIONS;
use crate::read::{self, Disk, Options, Stamp, has_extension};
use crate::scene::Scene;
use crate::view::{InstanceSet, Overlay};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    /// Another model. The rest keep the camera.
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
}

impl Opening {
    pub fn incoming_mut(&mut self) -> Option<&mut Shown> {
        if let Step::Uploading(shown) = &mut self.step {
            Some(shown)
        } else {
            None
        }
    }

    pub fn fraction(&self) -> f32 {
        if let Step::Reading(task) = &self.step {
            task.fraction()
        } else {
            1.0
        }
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
    /// With no paths, the sample.
    pub(super) fn open(&mut self, paths: Vec<PathBuf>) {
        self.is_hovered_by_files = false;
        let missing: Vec<String> = self
            .shown
            .iter()
            .flat_map(Shown::missing_images)
            .map(str::to_owned)
            .collect();
        let (folders, files): (Vec<_>, Vec<_>) =
            paths.iter().cloned().partition(|path| path.is_dir());
        let (images, mut models): (Vec<_>, Vec<_>) = files
            .into_iter()
            .partition(|file| has_extension(file, &IMAGE_EXTENSIONS));
        // Whoever drops all the files of a model means the model.
        let is_companion = |file: &PathBuf| has_extension(file, &["mtl", "bin"]);
        let is_known = |file: &PathBuf| {
            has_extension(file, &read::MODEL_EXTENSIONS)
                || has_extension(file, &read::ARCHIVE_EXTENSIONS)
        };
        if models.iter().any(is_known) {
            models.retain(|file| {
                !is_companion(file)
                    && !has_extension(file, &["txt", "md", "pdf", "json", "xml", "html"])
            });
        }
        if self.shown.is_some()
            && !models.is_empty()
            && models.iter().all(|file| has_extension(file, &["mtl"]))
        {
            return self.reload(Reason::Adjusted, |options| {
                options.supplied_libraries.extend(models);
                options.supplied_textures.extend([images, folders].concat());
            });
        }
        let supplied = [images.clone(), folders.clone()].concat();
        if models.is_empty() && !paths.is_empty() {
            if read::supplies_any(&missing, &supplied) {
                return self.reload(Reason::Adjusted, |options| {
                    options.supplied_textures.extend(supplied)
                });
            }
            if let ([image], [name]) = (&images[..], &missing[..]) {
                return self.replace_texture(name.clone(), image.clone());
            }
            let listings: Result<Vec<_>, _> = folders
                .iter()
                .map(|folder| read::models_in_folder(folder))
                .collect();
            let listings = match listings {
                Ok(listings) => listings,
                Err(error) => return self.fail(error),
            };
            match listings.into_iter().flatten().next() {
                Some(first) => models.push(first),
                None => {
                    let cause = match (folders.is_empty(), missing.is_empty()) {
                        (true, true) => "this is an image, and no texture is missing",
                        (true, false) => {
                            "no missing texture has this name; Locate, under Materials, takes any image"
                        }
                        (false, true) => "there is no model in this folder",
                        (false, false) => {
                            "this folder holds no model and none of the missing textures"
                        }
                    };
                    return self.fail(Error::new(cause).in_file(paths[0].display()));
                }
            }
        }
        let mut options = self.options.clone();
        options.supplied_textures.extend(supplied);
        // The scene that the command line names is one of the first model's.
        self.options.visual_scene = None;
        self.start(
            OpenRequest {
                files: models,
                options,
            },
            Reason::Opened,
        );
    }

    pub(super) fn replace_texture(&mut self, name: String, image: PathBuf) {
        self.reload(Reason::Adjusted, |options| {
            options.replaced_textures.push((name, image))
        });
    }

    /// Whether a model is on its way to which a change of the shown one's files means nothing.
    pub fn is_opening_another(&self) -> bool {
        self.opening
            .as_ref()
            .is_some_and(|opening| opening.reason == Reason::Opened)
    }

    pub(super) fn reload(&mut self, reason: Reason, adjust: impl FnOnce(&mut Options)) {
        if reason == Reason::Changed && self.is_opening_another() {
            return;
        }
        let (mut source, reason) = match &self.shown {
            // What is on its way must not be lost.
            _ if let Some(opening) = &self.opening => (
                self.requested.clone(),
                if reason == Reason::Changed || opening.reason == Reason::Opened {
                    opening.reason
                } else {
                    reason
                },
            ),
            Some(shown) => (shown.loaded.source.clone(), reason),
            None => (self.requested.clone(), Reason::Opened),
        };
        adjust(&mut source.options);
        self.start(source, reason);
    }

    pub(super) fn step_in_folder(&mut self, step: isize) {
        let Some(current) = self.requested.files.first() else {
            return;
        };
        let models = match read::models_in_folder(current.parent().unwrap_or(Path::new(""))) {
            Ok(models) => models,
            Err(error) => return self.fail(error),
        };
        let next = match models
            .iter()
            .position(|model| model.file_name() == current.file_name())
        {
            Some(_) if models.len() == 1 => None,
            Some(place) => {
                models.get((place as isize + step).rem_euclid(models.len() as isize) as usize)
            }
            None => models.first(),
        };
        match next {
            Some(next) => self.open(vec![next.clone()]),
            None => self.tell("There is no other model in this folder"),
        }
    }

    fn start(&mut self, source: OpenRequest, reason: Reason) {
        self.requested = source.clone();
        let name = source.name();
        let disk = Arc::<Disk>::default();
        let its_disk = disk.clone();
        let step = Step::Reading(
            self.workers
                .start(move |job| loading::load(source, its_disk, job)),
        );

        self.opening = Some(Opening {
            name,
            reason,
            began: self.now,
            step,
            disk,
        });
    }

    pub(super) fn poll_opening(&mut self) {
        let Some(Opening {
            step, reason, name, ..
        }) = &mut self.opening
        else {
            return;
        };
        let Some(outcome) = (if let Step::Reading(task) = step {
            task.poll()
        } else {
            None
        }) else {
            return;
        };
        let good = self.shown.as_ref().filter(|_| *reason == Reason::Changed);
        let outcome = outcome.and_then(|loaded| {
            match good.is_some_and(|good| loaded.seems_cut_from(&good.loaded)) {
                true => Err(Error::new(
                    "it looks half written, so the model before stays; R reads it anyway",
                )
                .in_file(&*name)),
                false => Ok(loaded),
            }
        });
        match outcome {
            Ok(loaded) => *step = Step::Uploading(Box::new(Shown::new(loaded, &self.workers))),
            Err(error) => self.finish_opening(Err(error)),
        }
    }

    /// Watches the files of a load that has failed, unless it was of another model than the one that stays.
    fn watch_failed(&mut self, opening: &Opening) {
        if opening.reason == Reason::Opened && self.shown.is_some() {
            return;
        }

        let mut files = opening.disk.dependencies();
        for path in self
            .shown
            .iter()
            .flat_map(|shown| &shown.scene().dependencies)
        {
            files.entry(path.clone()).or_insert_with(|| Stamp::of(path));
        }
        self.watched = Some(Arc::new(files));
    }

    pub(super) fn finish_opening(&mut self, outcome: Result<(), Error>) {
        let (shown, reason) = match (self.opening.take(), outcome) {
            (Some(opening), Err(error)) => {
                self.watch_failed(&opening);
                return self.fail(error.in_file(opening.name));
            }
            (
                Some(Opening {
                    step: Step::Uploading(shown),
                    reason,
                    ..
                }),
                Ok(()),
            ) => (*shown, reason),
            _ => return,
        };
        self.watched = Some(Arc::new(shown.loaded.disk.dependencies()));
        let (scene, source) = (shown.scene().clone(), &shown.loaded.source);
        (self.console.log)(&format!(
            "Showing {}: {} triangles",
            source.name(),
            thousands(shown.loaded.stats.drawn_triangles)
        ));
        (self.console.warn)(&scene.warnings);
        source
            .files
            .iter()
            .rev()
            .filter(|_| reason == Reason::Opened)
            .for_each(|file| self.settings.remember(file));
        // The sample says nothing about a failure that came before it.
        self.notice.take_if(|notice| matches!(notice, Notice::Failure(error) if !source.files.is_empty() && !error.file().ends_with("settings.json")));
        self.view.bounds = shown.loaded.stats.bounds();
        self.view.uses_file_lights &= !scene.lights.is_empty();
        let before = self
            .shown
            .replace(shown)
            .filter(|_| reason != Reason::Opened);
        let keeps_parts = before
            .as_ref()
            .is_some_and(|before| has_same_parts(before.scene(), &scene));
        self.focus = if before.is_some() {
            std::mem::take(&mut self.focus).after_reload(keeps_parts)
        } else {
            Focus::default()
        };
        self.view.selected = InstanceSet::default();
        if !keeps_parts {
            self.view.hidden = InstanceSet::default();
        }
        let earlier = std::mem::replace(&mut self.playback, Playback::new(&scene));
        self.view
            .overlays
            .retain(|&overlay| overlay != Overlay::Skeleton || self.playback.has_skins);
        self.navigation.through = None;
        match before {
            None => {
                self.set_query(Query {
                    listing: self.query.listing,
                    is_by_weight: self.query.is_by_weight,
                    ..Query::default()
                });
                (self.view.section, self.view.up) = (None, scene.up_axis);
                self.start_looking();
            }
            Some(before) => {
                self.set_query(self.query.clone());
                self.resume(earlier, before.pose.moment);
                self.compare_with(before, reason);
            }
        }
        let damage = self
            .shown
            .iter()
            .flat_map(Shown::damaged_images)
            .next()
            .cloned();
        self.notice = damage.map(Notice::Failure).or(self.notice.take());
    }

    /// Takes in the images that are decoded by now. One that a change on disk has broken keeps the model before.
    pub(super) fn collect_pictures(&mut self) {
        let is_unasked = self
            .opening
            .as_ref()
            .is_some_and(|opening| opening.reason == Reason::Changed);
        let incoming = self
            .opening
            .as_mut()
            .and_then(Opening::incoming_mut)
            .map(Shown::collect_pictures)
            .unwrap_or_default();
        let is_known = |failure: &Error| {
            self.shown
                .iter()
                .flat_map(Shown::damaged_images)
                .any(|known| known.file() == failure.file())
        };
        if is_unasked
            && !incoming.iter().all(is_known)
            && let Some(opening) = self.opening.take()
        {
            self.watch_failed(&opening);
        }
        let own = self
            .shown
            .as_mut()
            .map(Shown::collect_pictures)
            .unwrap_or_default();
        own.into_iter()
            .chain(incoming)
            .for_each(|failure| self.fail(failure));
    }

    fn compare_with(&mut self, before: Shown, reason: Reason) {
        let Some(shown) = &mut self.shown else { return };
        let found = before
            .missing_images()
            .count()
            .saturating_sub(shown.missing_images().count());
        if reason == Reason::Adjusted {
            if found > 0 {
                self.tell(format!(
                    "Found {}",
                    crate::inspect::words::counted(found as u64, "texture", "textures")
                ));
            }
        } else {
            shown.earlier_stats = Some(before.loaded.stats);
            let news = format!("Reloaded {}", shown.loaded.source.name());
            self.tell(news);
        }
    }

    pub(super) fn close(&mut self) {
        self.watched = None;
        (
            self.shown,
            self.opening,
            self.requested,
            self.focus,
            self.playback,
            self.navigation,
        ) = Default::default();
        (self.view.section, self.view.selected, self.view.hidden) = Default::default();
        self.set_query(Query::default());
    }
}
