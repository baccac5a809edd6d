//! The quantities that the model can be coloured by, each with what its legend says.

use std::sync::Arc;

use crate::inspect::{heat, rig};
use crate::render::Prepared;
use crate::scene::{NodeId, Scene};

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
