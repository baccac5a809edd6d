//! A folder's entries and their thumbnails: which are made next, and which are kept.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use image::RgbaImage;

use super::folder::{Entry, Listing};
use super::task::{Task, Workers};
use super::thumbnail::{Findings, Subject};
use crate::diagnostic::Result;
use crate::read::Options;

/// Each load uses every core already. The second keeps one large file from holding up all the others.
const MOST_AT_ONCE: usize = 2;
/// Thumbnails are made for this many entries after those in sight, and for as many before them.
const LOOK_AHEAD: usize = 40;
/// Beyond this many thumbnails, of half a megabyte each, the oldest that are far out of sight are dropped.
const MOST_KEPT: usize = 200;

pub struct Tile {
    /// What the entry holds, or why it cannot be read.
    pub caption: Result<String>,
    pub picture: Option<Arc<RgbaImage>>,
    /// How many tiles were made before it.
    serial: u64,
}

#[derive(Default)]
pub struct Gallery {
    pub folder: PathBuf,
    pub entries: Vec<Entry>,
    /// The entry that the keys are on.
    pub current: Option<usize>,
    pub in_sight: Range<usize>,
    /// Those of earlier folders stay for a while, so that going back is instant.
    tiles: HashMap<Entry, Tile>,
    tiles_made: u64,
    reading: Vec<(Entry, Task<Findings>)>,
    undrawn: Vec<(Entry, Subject)>,
}

impl Gallery {
    /// Turns to a folder, with the keys on the entry that is or holds `origin`.
    pub fn show(&mut self, listing: Listing, origin: Option<&Path>) {
        self.pause();
        self.folder = listing.folder;
        self.entries = listing.entries;
        self.in_sight = 0..0;
        self.current = origin.and_then(|origin| self.index_of(origin));
    }

    /// The entry that is a path, or else the subfolder that holds it.
    fn index_of(&self, path: &Path) -> Option<usize> {
        self.entries
            .iter()
            .rposition(|entry| path.starts_with(&entry.path))
    }

    pub fn point_at(&mut self, index: usize) {
        self.current = (index < self.entries.len()).then_some(index);
    }

    pub fn tile(&self, entry: &Entry) -> Option<&Tile> {
        self.tiles.get(entry)
    }

    #[cfg(test)]
    pub fn is_busy(&self) -> bool {
        !self.reading.is_empty() || !self.undrawn.is_empty()
    }

    /// Cancels the work that is under way.
    pub fn pause(&mut self) {
        self.reading.clear();
        for (entry, _) in self.undrawn.drain(..) {
            self.tiles.remove(&entry);
        }
    }

    pub fn forget_thumbnails(&mut self) {
        self.pause();
        self.tiles.clear();
    }

    /// The entries that should have thumbnails, the most urgent first.
    fn wanted(&self) -> impl Iterator<Item = &Entry> {
        let start = self.in_sight.start.min(self.entries.len());
        let (before, rest) = self.entries.split_at(start);

        let onward = rest.iter().take(self.in_sight.len() + LOOK_AHEAD);
        onward.chain(before.iter().rev().take(LOOK_AHEAD))
    }

    /// Takes in finished work, and starts on the next entries.
    pub fn work(&mut self, options: &Options, workers: &Workers) {
        for (entry, task) in std::mem::take(&mut self.reading) {
            if let Some(outcome) = task.poll() {
                self.keep(entry, outcome);
            } else if self.wanted().any(|wanted| *wanted == entry) {
                self.reading.push((entry, task));
            }
        }

        while self.reading.len() + self.undrawn.len() < MOST_AT_ONCE {
            let is_due = |entry: &&Entry| {
                !self.tiles.contains_key(entry) && self.reading.iter().all(|(own, _)| own != *entry)
            };
            let Some(entry) = self.wanted().find(is_due).cloned() else {
                break;
            };

            let task_entry = entry.clone();
            let options = options.clone();
            let task = workers.start(move |job| Findings::of(&task_entry, &options, job));
            self.reading.push((entry, task));
        }
    }

    fn keep(&mut self, entry: Entry, outcome: Result<Findings>) {
        let caption = outcome.map(|Findings { caption, subject }| {
            self.undrawn
                .extend(subject.map(|subject| (entry.clone(), subject)));
            caption
        });
        let tile = Tile {
            caption,
            picture: None,
            serial: self.tiles_made,
        };
        self.tiles.insert(entry, tile);
        self.tiles_made += 1;

        if self.tiles.len() > MOST_KEPT {
            self.drop_oldest();
        }
    }

    fn drop_oldest(&mut self) {
        let is_unwanted = |entry: &Entry| self.wanted().all(|wanted| wanted != entry);
        let unwanted = self.tiles.iter().filter(|(entry, _)| is_unwanted(entry));
        let oldest = unwanted.min_by_key(|(_, tile)| tile.serial);

        if let Some(entry) = oldest.map(|(entry, _)| entry.clone()) {
            self.tiles.remove(&entry);
        }
    }

    /// Has one waiting model drawn. Returns whether there was any.
    pub fn draw_next(&mut self, draw: impl FnOnce(Subject) -> Result<RgbaImage>) -> bool {
        let Some((entry, subject)) = self.undrawn.pop() else {
            return false;
        };

        if let Some(tile) = self.tiles.get_mut(&entry) {
            match draw(subject) {
                Ok(picture) => tile.picture = Some(Arc::new(picture)),
                Err(error) => tile.caption = Err(error),
            }
        }
        true
    }
}
