//! The quantities that the model can be coloured by, each with what its legend says.

use std::sync::Arc;

use crate::diagnostic::Result;
use crate::inspect::diff::distance_map;
use crate::inspect::health::Report;
use crate::inspect::words::Ruler;
use crate::inspect::{heat, rig, thickness};
use crate::job::Job;
use crate::render::Prepared;
use crate::scene::{NodeId, Scene};

const LEGEND_DIGITS: i32 = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quantity {
    /// How strongly a bone holds each vertex.
    Weights(NodeId),
}

pub struct Legend {
    pub title: String,
    /// For the low end of the ramp, its middle and its high end.
    pub labels: [String; 3],
}

pub struct HeatMap {
    /// Drawn in place of the model, and posed with it.
    pub prepared: Arc<Prepared>,
    pub legend: Legend,
}

impl HeatMap {
    pub fn of(quantity: Quantity, scene: &Scene) -> Self {
        match quantity {
            Quantity::Weights(bone) => Self::of_weights(bone, scene),
        }
    }

    /// Walls from `thick` on have the coldest colour.
    pub fn of_thickness(scene: &Scene, report: &Report, thick: f64, ruler: Ruler) -> Self {
        let [thick_label, half_label] =
            [thick, thick / 2.0].map(|wall| ruler.number(wall, LEGEND_DIGITS));
        Self {
            prepared: Prepared::at_rest(thickness::scene(scene, report, thick)),
            legend: Legend {
                title: format!("Wall thickness in {}", ruler.symbol()),
                labels: [format!("{thick_label}+"), half_label, "0".to_owned()],
            },
        }
    }

    pub fn of_distance(
        scene: &Scene,
        other: &Scene,
        farthest: f64,
        ruler: Ruler,
        job: &Job,
    ) -> Result<Self> {
        let ruler = ruler.suited_to(farthest);
        Ok(Self {
            prepared: Prepared::at_rest(distance_map::scene(scene, other, farthest, job)?),
            legend: Legend {
                title: format!("Distance in {}", ruler.symbol()),
                labels: [0.0, farthest / 2.0, farthest]
                    .map(|distance| ruler.number(distance, LEGEND_DIGITS)),
            },
        })
    }

    fn of_weights(bone: NodeId, scene: &Scene) -> Self {
        let weights = |instance| rig::vertex_weights(scene, instance, bone);
        Self {
            prepared: Prepared::at_rest(heat::scene(scene, 0.0..=1.0, weights)),
            legend: Legend {
                title: "Weight".to_owned(),
                labels: ["0", "0.5", "1"].map(str::to_owned),
            },
        }
    }
}
