//! The pairs of a tree's triangles whose boxes meet.

use super::{Bvh, Node};
use crate::diagnostic::Result;
use crate::job::Job;

/// Nodes of more triangles are shared out among threads, and look whether the job is cancelled.
const SHARED_TRIANGLES: usize = 1024;

struct Walk<'a, F> {
    tree: &'a Bvh,
    job: &'a Job,
    visit: F,
}

impl Bvh {
    /// Calls `visit` once with the slots of each pair, from any thread.
    pub fn each_close_pair(&self, job: &Job, visit: impl Fn(usize, usize) + Sync) -> Result<()> {
        let walk = Walk {
            tree: self,
            job,
            visit,
        };
        walk.within(self.root());
        job.check()
    }
}

impl<F: Fn(usize, usize) + Sync> Walk<'_, F> {
    fn both(&self, node: Node, first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
        if node.count <= SHARED_TRIANGLES {
            first();
            second();
        } else if self.job.check().is_ok() {
            rayon::join(first, second);
        }
    }

    fn within(&self, node: Node) {
        let Some([first, second]) = node.children() else {
            for slot in node.slots() {
                self.visit_close(slot, slot + 1..node.slots().end);
            }
            return;
        };

        self.both(node, || self.within(first), || self.within(second));
        self.between(first, second);
    }

    fn between(&self, a: Node, b: Node) {
        let boxes = &self.tree.boxes;
        if !boxes[a.index].meets(&boxes[b.index]) {
            return;
        }

        let (large, small) = if a.count >= b.count { (a, b) } else { (b, a) };
        match large.children() {
            Some([first, second]) => self.both(
                large,
                || self.between(first, small),
                || self.between(second, small),
            ),
            None => large
                .slots()
                .for_each(|slot| self.visit_close(slot, small.slots())),
        }
    }

    fn visit_close(&self, slot: usize, others: std::ops::Range<usize>) {
        let triangles = &self.tree.triangles;
        let bounds = triangles[slot].bounds();
        for other in others {
            if bounds.meets(&triangles[other].bounds()) {
                (self.visit)(slot, other);
            }
        }
    }
}
