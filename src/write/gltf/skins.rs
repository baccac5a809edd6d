//! A skin as glTF has it: each joint a node of its own, and each vertex held by at least one.

use foldhash::HashMap;
use glam::{DAffine3, DMat4};

use super::builder::GltfBuilder;
use crate::diagnostic::{Result, fail};
use crate::gltf::codes::target;
use crate::gltf::schema::{self, Accessor, Attributes};
use crate::scene::NodeId;
use crate::scene::deform::Skin;

/// A point's joints by their new numbers, the heaviest first.
type Weights = Vec<(u16, f32)>;

pub struct WrittenSkin {
    /// Each with its node, or `None` for one that holds the bind shape still.
    pub joints: Vec<(Option<NodeId>, DAffine3)>,
    by_point: Vec<Weights>,
}

impl WrittenSkin {
    /// `points` are those of the shape's vertices.
    pub fn new(skin: &Skin, points: &[u32]) -> Result<Self> {
        let mut numbering = Numbering::default();
        let placed = skin.joints.iter().map(|joint| {
            joint
                .node
                .map(|node| numbering.number(Some(node), joint.joint_from_shape))
        });
        let numbers: Vec<Option<usize>> = placed.collect();

        let point_count = points.iter().max().map_or(0, |&last| last as usize + 1);
        let mut by_point = vec![Weights::new(); point_count];

        for &point in points {
            let weights = &mut by_point[point as usize];
            if !weights.is_empty() {
                continue;
            }

            let mut still = || numbering.number(None, skin.bind_shape);
            for influence in skin
                .influences
                .of_point(point as usize)
                .iter()
                .filter(|influence| influence.weight > 0.0)
            {
                let joint = numbers[influence.joint as usize].unwrap_or_else(&mut still) as u16;
                match weights.iter_mut().find(|(own, _)| *own == joint) {
                    Some((_, weight)) => *weight += influence.weight,
                    None => weights.push((joint, influence.weight)),
                }
            }
            if weights.is_empty() {
                weights.push((still() as u16, 1.0));
            }
            normalize(weights);
        }

        if numbering.joints.len() > usize::from(u16::MAX) {
            fail!(OverLimit, "a skin of glTF has at most {} joints", u16::MAX);
        }
        Ok(Self {
            joints: numbering.joints,
            by_point,
        })
    }

    /// Adds as many sets of four joints and weights as the most influenced vertex needs.
    pub fn add_attributes(
        &self,
        builder: &mut GltfBuilder,
        points: &[u32],
        attributes: &mut Attributes,
    ) -> Result<()> {
        let most = self.by_point.iter().map(Vec::len).max().unwrap_or(0);

        for set in 0..most.div_ceil(4) {
            let fours = points.iter().map(|&point| {
                let weights = &self.by_point[point as usize];
                [0, 1, 2, 3].map(|n| weights.get(4 * set + n).copied().unwrap_or_default())
            });

            let joints = fours.clone().map(|four| four.map(|(joint, _)| joint));
            let weights = fours.map(|four| four.map(|(_, weight)| weight));
            attributes.insert(
                format!("JOINTS_{set}"),
                builder.add_accessor(joints, Some(target::VERTICES), Accessor::default())?,
            );
            attributes.insert(
                format!("WEIGHTS_{set}"),
                builder.add_accessor(weights, Some(target::VERTICES), Accessor::default())?,
            );
        }
        Ok(())
    }

    /// `nodes` has one for each joint.
    pub fn write(&self, builder: &mut GltfBuilder, name: &str, nodes: Vec<usize>) -> Result<usize> {
        let matrices = self
            .joints
            .iter()
            .map(|(_, matrix)| DMat4::from(*matrix).as_mat4().to_cols_array());
        let inverse_bind_matrices =
            Some(builder.add_accessor(matrices, None, Accessor::default())?);

        builder.add(
            "skins",
            schema::Skin {
                name: name.to_owned(),
                joints: nodes,
                inverse_bind_matrices,
            },
        )
    }
}

/// Gives equal joints one number.
#[derive(Default)]
struct Numbering {
    joints: Vec<(Option<NodeId>, DAffine3)>,
    numbers: HashMap<(Option<NodeId>, [u64; 12]), usize>,
}

impl Numbering {
    fn number(&mut self, node: Option<NodeId>, matrix: DAffine3) -> usize {
        let key = (node, matrix.to_cols_array().map(f64::to_bits));

        *self.numbers.entry(key).or_insert_with(|| {
            self.joints.push((node, matrix));
            self.joints.len() - 1
        })
    }
}

fn normalize(weights: &mut Weights) {
    weights.sort_by(|(_, a), (_, b)| b.total_cmp(a));

    let sum: f32 = weights.iter().map(|(_, weight)| weight).sum();
    for (_, weight) in weights {
        *weight /= sum;
    }
}
