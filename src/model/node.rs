//! A node, as the library shows it.

use glam::DMat4;

use crate::scene::{self, NodeId};

/// A named place in the model's hierarchy.
#[derive(Clone, Copy, Debug)]
pub struct Node<'a>(&'a scene::Node);

impl<'a> Node<'a> {
    pub(super) fn new(node: &'a scene::Node) -> Self {
        Self(node)
    }

    /// Its name in the file, which may be empty.
    pub fn name(self) -> &'a str {
        &self.0.name
    }

    /// Its parent's place in [`Model::nodes`](crate::Model::nodes).
    pub fn parent(self) -> Option<usize> {
        self.0.parent.map(NodeId::index)
    }

    /// From its own coordinates to its parent's as the file writes it, column by column.
    pub fn matrix(self) -> [f64; 16] {
        DMat4::from(self.0.parent_from_node).to_cols_array()
    }
}
