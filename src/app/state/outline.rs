//! Which rows the outline lists, and the parts that they stand for.

use super::{Selection, State};
use crate::app::command::Tab;
use crate::inspect::outline::{Item, Listing, OutlineRow, Query, instances_of_all};
use crate::scene::NodeId;
use crate::view::InstanceSet;

impl State {
    pub(super) fn set_query(&mut self, query: Query) {
        self.rows = match &self.shown {
            Some(shown) => shown.loaded.outline.rows(shown.scene(), &query),
            None => Vec::new(),
        };
        self.query = query;
    }

    /// For another model: no filter, and all folded but the nodes that would be alone in the list.
    pub(super) fn reset_outline(&mut self) {
        let Some(shown) = &self.shown else { return };

        self.models_opened += 1;
        self.set_query(Query {
            listing: self.query.listing,
            filter: String::new(),
            is_by_weight: self.query.is_by_weight,
            unfolded: shown.loaded.outline.trunk().collect(),
        });
    }

    /// The item that is selected. A picked face stands for its node, shape or material, whichever is listed.
    pub fn selected_item(&self) -> Option<Item> {
        match self.focus.selection? {
            Selection::Item(item) => Some(item),
            Selection::Face(hit) => {
                let instance = &self.shown.as_ref()?.scene().instances[hit.instance];
                match self.query.listing {
                    Listing::Nodes => Some(Item::Node(instance.node)),
                    Listing::Shapes => Some(Item::Shape(instance.shape)),
                    Listing::Materials => instance.material(hit.slot).map(Item::Material),
                }
            }
            Selection::Parts
            | Selection::Finding(_)
            | Selection::Warning(_)
            | Selection::Fault(_) => None,
        }
    }

    pub(super) fn unfold_to_selection(&mut self) {
        if let Some(Item::Node(node)) = self.selected_item() {
            self.unfold_to(node);
        }
    }

    /// Unfolds the ancestors of a node, so that it has a row.
    pub(super) fn unfold_to(&mut self, node: NodeId) {
        let Some(shown) = &self.shown else { return };
        let nodes = &shown.scene().nodes;
        let ancestors = std::iter::successors(nodes[node].parent, |&node| nodes[node].parent);

        let mut query = self.query.clone();
        query.unfolded.extend(ancestors);
        if query != self.query {
            self.set_query(query);
        }
    }

    pub(super) fn show_in_outline(&mut self) {
        self.set_query(Query {
            filter: String::new(),
            ..self.query.clone()
        });
        self.unfold_to_selection();
        self.open_tab(Tab::Outline);
    }

    pub(super) fn unfold_all(&mut self) {
        let Some(shown) = &self.shown else { return };
        let nodes = shown.scene().nodes.iter();

        self.set_query(Query {
            unfolded: nodes.filter_map(|node| node.parent).collect(),
            ..self.query.clone()
        });
    }

    pub(super) fn fold_all(&mut self) {
        let mut query = self.query.clone();
        query.unfolded.clear();
        self.set_query(query);
    }

    pub(super) fn instances_of_rows(&self, rows: &[OutlineRow]) -> InstanceSet {
        let Some(shown) = &self.shown else {
            return InstanceSet::default();
        };
        let items = rows.iter().map(|row| row.item);
        instances_of_all(shown.scene(), items).collect()
    }

    pub(super) fn has_matches(&self) -> bool {
        !self.query.filter.trim().is_empty() && !self.rows.is_empty()
    }

    pub(super) fn hide_matches(&mut self) {
        self.leave_fit();
        self.view.hidden = self.view.hidden.union(&self.instances_of_rows(&self.rows));
    }
}
