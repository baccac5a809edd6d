//! Measuring: a distance from two clicked points, and an angle or a radius from three.

use glam::{DVec2, DVec3};

use super::State;
use crate::inspect::measure::{Circle, angle_degrees};
use crate::inspect::pick::Hit;
use crate::inspect::words::rounded;

const CIRCLE_SEGMENTS: u32 = 96;
const CIRCLE_SNAP_FACTOR: f64 = 3.0;
const ANGLE_DIGITS: i32 = 4;

/// What the tape measures.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Gauge {
    #[default]
    Distance,
    Angle,
    Radius,
}

impl Gauge {
    pub const ALL: [Self; 3] = [Self::Distance, Self::Angle, Self::Radius];

    pub fn label(self) -> &'static str {
        match self {
            Self::Distance => "Length",
            Self::Angle => "Angle",
            Self::Radius => "Circle",
        }
    }

    fn points(self) -> usize {
        if self == Self::Distance { 2 } else { 3 }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum TapeEnd {
    /// It moves with the model's pose.
    OnModel(Hit),
    OnCut(DVec3),
}

/// What is drawn of a measurement, in the window and in a saved picture.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TapeDrawing {
    pub ends: Vec<DVec3>,
    pub path: Vec<DVec3>,
    /// The result, and the point that it stands above.
    pub reading: Option<(String, DVec3)>,
}

impl State {
    pub(super) fn set_gauge(&mut self, gauge: Gauge) {
        self.gauge = gauge;
        self.focus.tape = Some(Vec::new());
    }

    pub(super) fn add_tape_end(&mut self, place: DVec2) {
        let end = self.tape_end_at(place);
        let Some((tape, end)) = self.focus.tape.as_mut().zip(end) else {
            return;
        };

        // A click after the last starts a new measurement.
        if tape.len() == self.gauge.points() {
            tape.clear();
        }
        tape.push(end);
    }

    fn tape_end_at(&self, place: DVec2) -> Option<TapeEnd> {
        let shown = self.shown.as_ref()?;
        let hit = self.hit(place);

        // Of the facets that stand for a round edge only the corners lie on its circle, so they attract from farther off.
        let mut probe = self.probe(place);
        if self.gauge == Gauge::Radius {
            probe.pixel = probe.pixel.map(|size| size * CIRCLE_SNAP_FACTOR);
        }

        // Seen from the side that is cut away, nothing lies before the cut.
        let faces_viewer = self.view.section.is_some_and(|section| {
            section
                .cutting_plane(&self.view.bounds)
                .normal
                .dot(probe.ray.direction)
                < 0.0
        });
        let cut = self.cut().filter(|_| faces_viewer || hit.is_none());

        match cut.and_then(|cut| cut.snapped_point(&probe)) {
            Some(point) => Some(TapeEnd::OnCut(point)),
            None => Some(TapeEnd::OnModel(hit?.snapped(
                shown.scene(),
                &shown.pose,
                &probe,
            ))),
        }
    }

    /// The ends of the measuring tape, as the model is posed now.
    pub fn tape_ends(&self) -> Vec<DVec3> {
        let (Some(shown), Some(tape)) = (&self.shown, &self.focus.tape) else {
            return Vec::new();
        };
        let point = |end: &TapeEnd| match end {
            TapeEnd::OnModel(hit) => hit.point(shown.scene(), &shown.pose),
            TapeEnd::OnCut(point) => *point,
        };
        tape.iter().map(point).collect()
    }

    pub fn tape_drawing(&self) -> TapeDrawing {
        let ends = self.tape_ends();
        let ruler = self.ruler();
        let mut drawing = TapeDrawing::default();

        match (self.gauge, &ends[..]) {
            (Gauge::Distance, &[from, to]) => {
                drawing.path = vec![from, to];
                drawing.reading = Some((ruler.show(from.distance(to), 1), from.midpoint(to)));
            }
            (Gauge::Angle, &[from, corner, to]) => {
                let label = |degrees| (format!("{}°", rounded(degrees, ANGLE_DIGITS)), corner);
                drawing.path = vec![from, corner, to];
                drawing.reading = angle_degrees([from, corner, to]).map(label);
            }
            (Gauge::Angle, _) => drawing.path = ends.clone(),
            (Gauge::Radius, &[a, b, c]) if let Some(circle) = Circle::through([a, b, c]) => {
                let turns =
                    (0..=CIRCLE_SEGMENTS).map(|step| f64::from(step) / f64::from(CIRCLE_SEGMENTS));
                drawing.path = turns.map(|turn| circle.at(turn)).collect();
                drawing.reading =
                    Some((format!("R {}", ruler.show(circle.radius, 1)), circle.center));
            }
            _ => {}
        }
        TapeDrawing { ends, ..drawing }
    }
}
