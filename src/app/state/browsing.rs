//! Moves between folders, and between a folder's gallery and its models.
//!
//! The gallery is in sight while no model is. Behind a model from its folder it waits, as the way back.

use std::path::{Path, PathBuf};

use super::State;
use crate::app::folder::{Listing, plain_path};
use crate::app::gallery::Gallery;
use crate::app::task::Task;
use crate::diagnostic::{Error, ErrorKind};

/// How the user has come to a folder.
#[derive(Clone, Copy, PartialEq)]
enum Approach {
    /// By a drop, a dialog or the command line.
    Opened,
    /// By its tile.
    Entered,
    /// From within it, so it does not stand for its robot.
    Returned,
}

/// A folder that is being listed.
pub struct Visit {
    task: Task<Listing>,
    approach: Approach,
    /// The model or folder that the user comes from.
    origin: Option<PathBuf>,
}

impl State {
    /// The gallery, if it is in sight.
    pub fn shown_gallery(&self) -> Option<&Gallery> {
        let is_covered = self.shown.is_some() || self.glimpse().is_some();
        self.gallery.as_ref().filter(|_| !is_covered)
    }

    pub fn is_listing_folder(&self) -> bool {
        self.visit.is_some()
    }

    fn shown_file(&self) -> Option<PathBuf> {
        let file = self.shown.as_ref()?.loaded.source.files.first()?;
        Some(plain_path(file))
    }

    fn visit(&mut self, folder: PathBuf, approach: Approach) {
        let shown_folder = self.shown_gallery().map(|gallery| gallery.folder.clone());

        self.opening = None;
        self.visit = Some(Visit {
            task: self.workers.start(move |job| Listing::of(&folder, job)),
            approach,
            origin: self.shown_file().or(shown_folder),
        });
    }

    pub(super) fn open_folder(&mut self, folder: PathBuf) {
        self.visit(folder, Approach::Opened);
    }

    pub(super) fn return_to(&mut self, folder: PathBuf) {
        self.visit(folder, Approach::Returned);
    }

    /// From a model, its gallery or else its folder. From a gallery, the folder above.
    pub(super) fn folder_above(&self) -> Option<PathBuf> {
        match &self.gallery {
            Some(gallery) if self.shown_gallery().is_none() => Some(gallery.folder.clone()),
            Some(gallery) => gallery.folder.parent().map(Path::to_owned),
            None => self.shown_file()?.parent().map(Path::to_owned),
        }
    }

    pub(super) fn go_up(&mut self) {
        if let Some(folder) = self.folder_above() {
            self.return_to(folder);
        }
    }

    /// Lists the folder again, and draws its thumbnails anew.
    pub(super) fn refresh_gallery(&mut self) {
        if let Some(gallery) = &mut self.gallery {
            gallery.forget_thumbnails();
            let folder = gallery.folder.clone();
            self.return_to(folder);
        }
    }

    pub(super) fn open_entry(&mut self, index: usize) {
        let Some(gallery) = &mut self.gallery else {
            return;
        };
        let Some(entry) = gallery.entries.get(index).cloned() else {
            return;
        };

        gallery.current = Some(index);
        if entry.is_folder {
            self.visit(entry.path, Approach::Entered);
        } else {
            self.open(vec![entry.path]);
        }
    }

    pub(super) fn edit_gallery(&mut self, edit: impl FnOnce(&mut Gallery)) {
        if let Some(gallery) = &mut self.gallery {
            edit(gallery);
        }
    }

    pub(super) fn follow_gallery(&mut self) {
        self.poll_visit();
        let Some(gallery) = &self.gallery else { return };

        let is_within = |file: PathBuf| file.starts_with(&gallery.folder);
        if self.shown.is_some() && !self.shown_file().is_some_and(is_within) {
            self.gallery = None;
        }

        // A model that the user has asked for gets all the cores and all the memory.
        let is_left = self.shown.is_some() || self.opening.is_some() || self.visit.is_some();
        match &mut self.gallery {
            Some(gallery) if is_left => gallery.pause(),
            Some(gallery) => gallery.work(&self.options, &self.workers),
            None => {}
        }
    }

    fn poll_visit(&mut self) {
        if self.is_opening_another() {
            self.visit = None;
        }
        let Some(outcome) = self.visit.as_ref().and_then(|visit| visit.task.poll()) else {
            return;
        };

        match (outcome, self.visit.take()) {
            (Ok(listing), Some(visit)) => self.arrive(listing, &visit),
            (Err(error), _) => self.fail(error),
            (Ok(_), None) => {}
        }
    }

    fn arrive(&mut self, listing: Listing, visit: &Visit) {
        if visit.approach != Approach::Returned
            && let Some(robot) = listing.only_robot
        {
            return self.open_models(vec![robot], vec![listing.folder]);
        }
        if visit.approach == Approach::Opened
            && let Some(cause) = self.why_not_shown(&listing)
        {
            let error = Error::new(ErrorKind::Usage, cause);
            return self.fail(error.in_file(listing.folder.display()));
        }

        let count = listing.entries.len();
        let folder = listing.folder.display();
        (self.console.log)(&format!("Showing the folder {folder}: {count} entries"));

        self.close();
        self.forget_failure();
        let gallery = self.gallery.get_or_insert_default();
        gallery.show(listing, visit.origin.as_deref());
    }

    /// Why a folder that was dropped is no reason to close the model.
    fn why_not_shown(&self, listing: &Listing) -> Option<&'static str> {
        let shown = self.shown.as_ref();
        let misses_textures = shown.is_some_and(|shown| shown.missing_images().next().is_some());

        if misses_textures && !listing.has_models() {
            Some("this folder holds no model and none of the missing textures")
        } else if listing.entries.is_empty() {
            Some("there is no model in this folder")
        } else {
            None
        }
    }
}
