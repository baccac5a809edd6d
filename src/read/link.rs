//! Places other models under the nodes of the one that is being read. Each file is read once, under one budget.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::{Load, sniff};
use crate::diagnostic::{Result, fail};
use crate::limits;
use crate::scene::merge::Subtree;
use crate::scene::{Node, NodeId, Scene};

// Estimates of memory, for the budget.
const BYTES_PER_NODE: usize = 400;
const BYTES_PER_CHANNEL: usize = 160;
const BYTES_PER_CHANNEL_VALUE: usize = 40;
const BYTES_PER_POSED_VERTEX: usize = 24;

/// A longer chain of models that link each other is taken for a cycle.
const MOST_LINK_DEPTH: usize = 8;

#[derive(Default)]
pub struct Links {
    /// By the identity of the file.
    read: HashMap<PathBuf, Result<Arc<Subtree>>>,
    /// How many models lie between the one that the user opened and this one.
    depth: usize,
}

impl Load<'_> {
    /// Whether another model links the one that is being read.
    pub(super) fn is_linked(&self) -> bool {
        self.links.depth > 0
    }

    /// Reads models on every core, so that [`Self::linked`] has them at hand.
    pub(super) fn read_ahead(&mut self, paths: &[PathBuf]) -> Result<()> {
        let mut seen = HashSet::default();
        let unread: Vec<(PathBuf, &PathBuf)> = paths
            .iter()
            .map(|path| (self.files.identity(path), path))
            .filter(|(identity, _)| {
                !self.links.read.contains_key(identity) && seen.insert(identity.clone())
            })
            .collect();
        limits::LINKED_FILES.check(self.links.read.len() + unread.len())?;

        let outcomes: Vec<Result<Scene>> = unread
            .par_iter()
            .map(|(_, path)| self.read_other(path))
            .collect();
        self.job.check()?;

        for ((identity, _), outcome) in unread.into_iter().zip(outcomes) {
            let subtree = match outcome {
                Err(cause) if self.budget.is_spent() => return Err(cause),
                outcome => outcome.map(|scene| Arc::new(self.scene.adopt(scene))),
            };
            self.links.read.insert(identity, subtree);
        }
        Ok(())
    }

    /// The model in a file of any format. The inner error concerns that file alone; the outer one ends the load.
    pub(super) fn linked(&mut self, path: &Path) -> Result<Result<Arc<Subtree>>> {
        self.read_ahead(&[path.to_owned()])?;
        Ok(self.links.read[&self.files.identity(path)].clone())
    }

    /// Places a copy of a model under a new node, as [`Scene::attach`] does.
    pub(super) fn link(&mut self, model: &Subtree, root: Node) -> Result<NodeId> {
        let count = |scene: &Scene| scene.nodes.len() + scene.instances.len();
        limits::INSTANCES.check(count(&self.scene) + count(model.scene()))?;
        self.budget.charge(1, self.bytes_per_copy(model.scene()))?;

        Ok(self.scene.attach(model, root))
    }

    fn read_other(&self, path: &Path) -> Result<Scene> {
        let read = || {
            if self.links.depth == MOST_LINK_DEPTH {
                fail!(
                    OverLimit,
                    "models link each other in a cycle, or over {MOST_LINK_DEPTH} deep"
                );
            }

            let mut load = Load::new(self.files, path, self.options, self.job, self.budget);
            load.links.depth = self.links.depth + 1;
            load.images.aliases = self.images.aliases.clone();

            self.budget.add_file(self.files.size(path)?);
            let input = load.open(path)?;
            let content = sniff::content(&input, path);
            load.run(input, content)
        };
        read().map_err(|error| error.in_file(self.files.describe(path).name))
    }

    /// Copies of a model share its shapes, but each has its own nodes, animation and posed vertices.
    fn bytes_per_copy(&self, model: &Scene) -> usize {
        let channels = model.animation.channels.iter();
        let animation_bytes: usize = channels
            .map(|channel| BYTES_PER_CHANNEL + BYTES_PER_CHANNEL_VALUE * channel.values.len())
            .sum();

        let deformed = model
            .instances
            .iter()
            .filter(|instance| instance.deformer.is_some());
        let posed_vertices: usize = deformed
            .map(|instance| self.scene.shapes[instance.shape].geometry.positions.len())
            .sum();

        BYTES_PER_NODE * model.nodes.len()
            + animation_bytes
            + BYTES_PER_POSED_VERTEX * posed_vertices
    }
}
