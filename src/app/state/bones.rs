//! Selects the bones of a skin.

use super::{Selection, State};
use crate::inspect::outline::Item;
use crate::scene::NodeId;

impl State {
    pub fn selected_bone(&self) -> Option<NodeId> {
        let Some(Selection::Item(Item::Node(node))) = self.focus.selection else {
            return None;
        };
        self.shown
            .as_ref()?
            .loaded
            .rig
            .is_bone(node)
            .then_some(node)
    }
}
