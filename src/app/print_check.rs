//! The check for 3D printing of the model in the window, and the heat map of its walls.

use std::sync::Arc;

use super::heat_map::HeatMap;
use super::task::{Derived, Workers};
use crate::diagnostic::Error;
use crate::inspect::health::Report;
use crate::inspect::thickness;
use crate::inspect::words::Ruler;
use crate::scene::Scene;

#[derive(Default)]
pub struct PrintCheck {
    measured: Derived<(), Arc<Report>>,
    /// The same report with its thin faces, by the least wall. Only the first takes long.
    judged: Derived<Option<f64>, Arc<Report>>,
    thickness_map: Derived<Ruler, HeatMap>,
}

impl PrintCheck {
    /// It may be for an earlier least wall.
    pub fn report(&self) -> Option<&Arc<Report>> {
        self.judged.latest()
    }

    pub fn failure(&self) -> Option<&Error> {
        self.measured.outcome(&())?.as_ref().err()
    }

    pub fn thickness_map(&self) -> Option<&HeatMap> {
        self.thickness_map.latest()
    }

    /// Returns whether a report has just come.
    pub fn update(&mut self, scene: &Arc<Scene>, min_wall: Option<f64>, workers: &Workers) -> bool {
        self.measured.update((), || {
            let scene = scene.clone();
            workers.start(move |job| Report::for_print(&scene, job).map(Arc::new))
        });
        let Some(measured) = self.measured.get(&()) else {
            return false;
        };

        self.judged.update(min_wall, || {
            let scene = scene.clone();
            let measured = measured.clone();
            workers.start(move |_| match min_wall {
                Some(least) => Ok(Arc::new(measured.with_min_wall(&scene, least))),
                None => Ok(measured),
            })
        })
    }

    /// Without a ruler for its legend, the map is dropped.
    pub fn update_thickness_map(
        &mut self,
        scene: &Arc<Scene>,
        ruler: Option<Ruler>,
        workers: &Workers,
    ) {
        let Some((ruler, report)) = ruler.zip(self.measured.get(&())) else {
            self.thickness_map = Derived::default();
            return;
        };

        self.thickness_map.update(ruler, || {
            let scene = scene.clone();
            let report = report.clone();
            workers.start(move |_| {
                let usual = thickness::usual_wall(&report).unwrap_or(1.0);
                let thick = round_above(usual * ruler.factor()) / ruler.factor();
                Ok(HeatMap::of_thickness(&scene, &report, thick, ruler))
            })
        });
    }
}

/// The next number that reads well on a legend, as does its half.
fn round_above(value: f64) -> f64 {
    const STEPS: [f64; 6] = [1.0, 2.0, 3.0, 4.0, 6.0, 8.0];
    const ROUNDING: f64 = 1.001;

    let decade = 10_f64.powf(value.log10().floor());
    let step = STEPS
        .into_iter()
        .find(|step| step * decade * ROUNDING >= value);
    step.unwrap_or(10.0) * decade
}
