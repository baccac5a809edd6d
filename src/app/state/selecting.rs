//! Selects several parts at once, and finds what a right click is about.

use glam::DVec2;

use super::{Selection, State};
use crate::inspect::outline::Item;
use crate::view::InstanceSet;

impl State {
    /// Adds the part at a place in the picture to the selection, or takes it out.
    pub(super) fn toggle_selected_at(&mut self, place: DVec2) {
        let (Some(shown), Some(hit)) = (&self.shown, self.visible_hit(place)) else {
            return;
        };

        self.unfold_to(shown.scene().instances[hit.instance].node);
        self.toggle_selected(&InstanceSet::from_iter([hit.instance]));
    }

    pub(super) fn toggle_selected_item(&mut self, item: Item) {
        self.toggle_selected(&self.instances_of(item));
        self.focus.range_start = Some(item);
    }

    fn toggle_selected(&mut self, instances: &InstanceSet) {
        if !instances.is_empty() {
            self.select_parts(self.view.selected.toggled(instances));
        }
    }

    /// Selects the rows of the outline from the one that was last clicked to this one.
    pub(super) fn select_range(&mut self, end: Item) {
        let start = self.focus.range_start.or(self.selected_item());
        let row_of = |item| self.rows.iter().position(|row| row.item == item);
        let (Some(first), Some(last)) = (start.and_then(row_of), row_of(end)) else {
            return self.select_item(end);
        };

        let rows = &self.rows[first.min(last)..=first.max(last)];
        self.select_parts(self.instances_of_rows(rows));
        self.focus.range_start = start;
    }

    fn select_parts(&mut self, instances: InstanceSet) {
        let selection = (!instances.is_empty()).then_some(Selection::Parts);
        self.set_focus(selection, instances, None);
    }

    /// Selects what lies at a place in the picture, unless that part is selected already.
    pub(super) fn aim_at(&mut self, place: DVec2) {
        let hit = self.visible_hit(place);
        let is_selected = hit.is_some_and(|hit| self.view.selected.contains(hit.instance));
        if !is_selected {
            self.pick(place);
        }
    }
}
