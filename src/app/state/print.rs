//! What the check for printing is told: the unit of a file that names none, and the least wall.

use super::{Selection, Sight, State};
use crate::app::command::Tab;
use crate::inspect::health::Defect;
use crate::inspect::words::{Ruler, Unit};

/// Two lines of the usual 0.4 mm nozzle.
const USUAL_MIN_WALL_METERS: f64 = 0.0008;

#[derive(Default)]
pub struct PrintSettings {
    /// It holds for the next model too, since the files of one folder tend to agree.
    pub assumed_unit: Unit,
    /// In the file's units, once the user has set it.
    pub(super) min_wall: Option<f64>,
    pub shows_thickness: bool,
}

impl State {
    /// The file's unit, or the one that the user says it has.
    pub fn unit_meters(&self) -> Option<f64> {
        let declared = self.shown.as_ref()?.scene().unit_meters;
        declared.or(self.print.assumed_unit.meters())
    }

    /// In the file's units. Without a unit there is no telling what is thin, until the user does.
    pub fn min_wall(&self) -> Option<f64> {
        let usual = self
            .unit_meters()
            .map(|meters| USUAL_MIN_WALL_METERS / meters);
        self.print.min_wall.or(usual)
    }

    /// Nobody gives a wall in metres or feet.
    pub fn wall_ruler(&self) -> Ruler {
        let unit = match self.settings.unit {
            Unit::Inches | Unit::Feet => Unit::Inches,
            _ => Unit::Millimetres,
        };
        Ruler::new(self.unit_meters(), unit)
    }

    pub(super) fn assume_unit(&mut self, unit: Unit) {
        self.print.assumed_unit = unit;
        self.set_min_wall(None);
    }

    pub(super) fn set_min_wall(&mut self, length: Option<f64>) {
        self.print.min_wall = length.filter(|&length| length > 0.0);
    }

    pub(super) fn show_thickness(&mut self, on: bool) {
        self.print.shows_thickness = on;
        if on {
            self.set_sight(Sight::This);
        }
    }

    pub(super) fn follow_print_check(&mut self) {
        let min_wall = self.min_wall();
        let map_ruler = self.print.shows_thickness.then(|| self.wall_ruler());
        let Some(shown) = &mut self.shown else { return };
        let scene = shown.scene().clone();

        // The quicker check goes first.
        let is_asked = self.tab == Tab::Health && shown.health().is_some();
        let has_come = (is_asked || map_ruler.is_some())
            && shown.print.update(&scene, min_wall, &self.workers);
        shown
            .print
            .update_thickness_map(&scene, map_ruler, &self.workers);

        if has_come && self.focus.selection == Some(Selection::Finding(Defect::ThinFaces)) {
            self.focus.outdate_markers();
            self.follow_focus();
        }
    }
}
