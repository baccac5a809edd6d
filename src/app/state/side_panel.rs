//! Whether the side panel is open, and which tabs it has.

use super::State;
use crate::app::command::Tab;

/// The panel starts open in a wide window and closed in a narrow one, and the user's choice is kept for each.
#[derive(Default)]
pub struct SidePanel {
    pub is_window_narrow: bool,
    is_closed_when_wide: bool,
    is_open_when_narrow: bool,
}

impl SidePanel {
    pub fn is_open(&self) -> bool {
        if self.is_window_narrow {
            self.is_open_when_narrow
        } else {
            !self.is_closed_when_wide
        }
    }

    fn set_open(&mut self, is_open: bool) {
        if self.is_window_narrow {
            self.is_open_when_narrow = is_open;
        } else {
            self.is_closed_when_wide = !is_open;
        }
    }
}

impl State {
    pub fn shows_panel(&self) -> bool {
        let has_subject = self.shown.is_some() || self.glimpse().is_some();
        self.shows_interface && has_subject && self.side_panel.is_open()
    }

    pub(super) fn show_panel(&mut self, on: bool) {
        self.side_panel.set_open(on);
        self.shows_interface |= on;
    }

    pub(super) fn open_tab(&mut self, tab: Tab) {
        self.tab = tab;
        self.show_panel(true);
    }

    /// Whether the shown model has anything for a tab.
    pub fn has_tab(&self, tab: Tab) -> bool {
        let Some(shown) = &self.shown else {
            return false;
        };
        let scene = shown.scene();

        match tab {
            Tab::Stats | Tab::Document | Tab::View => true,
            Tab::Joints => shown.robot().is_some(),
            Tab::Rig => !shown.loaded.rig.is_empty(),
            Tab::Compare => self.comparison.is_some(),
            Tab::Outline => {
                scene.nodes.len() > 1 || scene.instances.len() > 1 || scene.materials.len() > 1
            }
            Tab::Materials => scene.file_materials().next().is_some() || !scene.images.is_empty(),
            Tab::Health => {
                let has_warnings = !scene.warnings.is_empty() || !shown.image_warnings.is_empty();
                shown.loaded.stats.triangles > 0 || shown.robot().is_some() || has_warnings
            }
        }
    }
}
