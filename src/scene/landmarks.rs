//! A few vertices that span a deformed shape in any pose, so that its bounds can be had without moving all.

use foldhash::HashMap;
use glam::Vec3;

use super::Geometry;
use super::deform::{Deformer, JointPalette};
use crate::math::Bounds;

/// In a shape of up to this many vertices, each is a landmark.
const FEW_VERTICES: usize = 2000;

/// The axes, and the diagonals of a cube.
const DIRECTIONS: [Vec3; 7] = [
    Vec3::X,
    Vec3::Y,
    Vec3::Z,
    Vec3::new(1.0, 1.0, 1.0),
    Vec3::new(1.0, 1.0, -1.0),
    Vec3::new(1.0, -1.0, 1.0),
    Vec3::new(-1.0, 1.0, 1.0),
];

/// The vertices that lie farthest out among those that the same joints hold, and those that each morph target moves farthest.
#[derive(Debug)]
pub struct Landmarks(Vec<u32>);

/// For each direction and its opposite, the vertex that reaches farthest so far, with its reach.
#[derive(Clone, Copy)]
struct Extremes([[(f32, u32); 2]; DIRECTIONS.len()]);

impl Extremes {
    const NONE: Self = Self([[(f32::NEG_INFINITY, 0); 2]; DIRECTIONS.len()]);

    fn add(&mut self, vertex: u32, position: Vec3) {
        for (farthest, direction) in self.0.iter_mut().zip(DIRECTIONS) {
            let along = position.dot(direction);
            for (farthest, reach) in farthest.iter_mut().zip([along, -along]) {
                if reach > farthest.0 {
                    *farthest = (reach, vertex);
                }
            }
        }
    }

    fn vertices(self) -> impl Iterator<Item = u32> {
        self.0.into_iter().flatten().map(|(_, vertex)| vertex)
    }
}

impl Landmarks {
    pub fn of(geometry: &Geometry, deformer: &Deformer) -> Self {
        if geometry.points.len() <= FEW_VERTICES {
            return Self((0..geometry.points.len() as u32).collect());
        }

        let mut by_joints: HashMap<[Option<u32>; 2], Extremes> = HashMap::default();
        for ((&position, &point), vertex) in
            geometry.positions.iter().zip(&geometry.points).zip(0..)
        {
            let extremes = by_joints
                .entry(strongest_joints(deformer, point))
                .or_insert(Extremes::NONE);
            extremes.add(vertex, position.into());
        }

        let mut extremes: Vec<Extremes> = by_joints.into_values().collect();
        for target in deformer.morph_targets() {
            let mut of_target = Extremes::NONE;
            for (&point, vertex) in geometry.points.iter().zip(0..) {
                match target.positions.get(point as usize) {
                    Some(&offset) if offset != Vec3::ZERO => {
                        of_target.add(
                            vertex,
                            Vec3::from(geometry.positions[vertex as usize]) + offset,
                        );
                    }
                    _ => {}
                }
            }
            extremes.push(of_target);
        }

        let mut vertices: Vec<u32> = extremes.into_iter().flat_map(Extremes::vertices).collect();
        vertices.sort_unstable();
        vertices.dedup();
        Self(vertices)
    }

    /// It may fall a little short of the true box.
    pub fn bounds(
        &self,
        geometry: &Geometry,
        deformer: &Deformer,
        palette: &JointPalette,
    ) -> Bounds {
        let moved = |&vertex: &u32| {
            let stored = Vec3::from(geometry.positions[vertex as usize]);
            let moved = deformer.moved(stored, geometry.points[vertex as usize] as usize, palette);
            if moved.is_finite() { moved } else { stored }
        };
        Bounds::around(self.0.iter().map(moved).map(Vec3::as_dvec3))
    }
}

/// Points that share these move much alike.
fn strongest_joints(deformer: &Deformer, point: u32) -> [Option<u32>; 2] {
    let influences = deformer
        .skin
        .as_ref()
        .map_or(&[][..], |skin| skin.influences.of_point(point as usize));
    let strongest_but = |other: Option<u32>| {
        let rest = influences
            .iter()
            .filter(|influence| Some(influence.joint) != other);
        rest.max_by(|a, b| a.weight.total_cmp(&b.weight))
            .map(|influence| influence.joint)
    };

    let first = strongest_but(None);
    [first, strongest_but(first)]
}

#[cfg(test)]
mod tests {
    use glam::{DAffine3, DVec3};
    use proptest::prelude::*;

    use super::*;
    use crate::scene::NodeId;
    use crate::scene::deform::{Influences, Joint, Skin};

    /// A tube along X, from 0 to 4, that passes from one joint to the next.
    fn limb() -> (Geometry, Deformer) {
        let mut geometry = Geometry::default();
        let mut influences = Influences::default();
        for point in 0..10_000_u32 {
            let along = (point / 50) as f32 / 50.0;
            let (y, z) = ((point % 50) as f32 / 8.0).sin_cos();
            geometry.positions.push([along, y / 2.0, z / 2.0]);
            geometry.points.push(point);

            let share = (along - 1.5).clamp(0.0, 1.0);
            influences.push_point([(0, 1.0 - share), (1, share)].into_iter(), 2);
        }

        let joint = |node| Joint {
            node: Some(NodeId(node)),
            joint_from_shape: DAffine3::IDENTITY,
        };
        let skin = Skin {
            name: String::new(),
            joints: vec![joint(0), joint(1)],
            bind_shape: DAffine3::IDENTITY,
            influences: influences.into(),
        };
        (
            geometry,
            Deformer {
                morphs: Vec::new(),
                skin: Some(skin),
            },
        )
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(40))]
        #[test]
        fn a_few_vertices_give_nearly_the_box_of_all(upper in crate::testing::any_rotation(), bend in -2.0..2.0_f64) {
            let (geometry, deformer) = limb();
            let elbow = DAffine3::from_translation(DVec3::X * 2.0);
            let upper = DAffine3::from_quat(upper);
            let joints = [upper, upper * elbow * DAffine3::from_rotation_z(bend) * elbow.inverse()];
            let palette = deformer.palette(&[], &joints, &DAffine3::IDENTITY);

            let landmarks = Landmarks::of(&geometry, &deformer);
            let estimate = landmarks.bounds(&geometry, &deformer, &palette);
            let exact = deformer.apply(&geometry, &palette).bounds;

            let tolerance = 0.05 * exact.size().length();
            prop_assert!(landmarks.0.len() < 60);
            prop_assert!(estimate.min.abs_diff_eq(exact.min, tolerance) && estimate.max.abs_diff_eq(exact.max, tolerance));
        }
    }
}
