//! A bounding volume hierarchy over triangles, for the nearest one to a point.

use glam::{DVec3, Vec3A};

use crate::job::PARALLEL_GRAIN;
use crate::math::Bounds;

const LEAF_TRIANGLES: usize = 4;

/// Deep enough for any tree of halves.
const STACK_DEPTH: usize = 64;

/// Corners are relative to the tree's origin.
#[derive(Clone, Copy)]
struct Triangle {
    corners: [[f32; 3]; 3],
}

impl Triangle {
    fn points(&self) -> [Vec3A; 3] {
        self.corners.map(Vec3A::from)
    }

    /// Three times its middle.
    fn center(&self) -> Vec3A {
        let [a, b, c] = self.points();
        a + b + c
    }
}

#[derive(Clone, Copy, Default)]
struct Box3 {
    min: Vec3A,
    max: Vec3A,
}

impl Box3 {
    const EMPTY: Self = Self {
        min: Vec3A::INFINITY,
        max: Vec3A::NEG_INFINITY,
    };

    fn around(points: impl Iterator<Item = Vec3A>) -> Self {
        points.fold(Self::EMPTY, |all, point| {
            all.union(Self {
                min: point,
                max: point,
            })
        })
    }

    fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    fn distance_squared(&self, point: Vec3A) -> f32 {
        point
            .clamp(self.min, self.max.max(self.min))
            .distance_squared(point)
    }
}

/// A node is a stretch of the triangles, and its children are the two halves. So only boxes need be stored.
#[derive(Clone, Copy, Default)]
struct Node {
    index: usize,
    first: usize,
    count: usize,
    /// How many boxes it has with all its descendants.
    boxes: usize,
}

impl Node {
    fn root(count: usize) -> Self {
        Self {
            index: 0,
            first: 0,
            count,
            boxes: 2 * count.div_ceil(LEAF_TRIANGLES).next_power_of_two() - 1,
        }
    }

    /// `None` for a leaf.
    fn children(self) -> Option<[Self; 2]> {
        let boxes = self.boxes / 2;
        let half = self.count / 2;

        (self.count > LEAF_TRIANGLES).then_some([
            Self {
                index: self.index + 1,
                first: self.first,
                count: half,
                boxes,
            },
            Self {
                index: self.index + 1 + boxes,
                first: self.first + half,
                count: self.count - half,
                boxes,
            },
        ])
    }
}

pub struct Bvh {
    origin: DVec3,
    triangles: Vec<Triangle>,
    boxes: Vec<Box3>,
}

impl Bvh {
    /// `bounds` is about where the triangles lie.
    pub fn new(triangles: impl Iterator<Item = [DVec3; 3]>, bounds: &Bounds) -> Self {
        let origin = bounds.center();
        let stored = |points: [DVec3; 3]| Triangle {
            corners: points.map(|point| (point - origin).as_vec3().into()),
        };
        let mut triangles: Vec<Triangle> = triangles.map(stored).collect();

        let root = Node::root(triangles.len());
        let mut boxes = vec![Box3::EMPTY; root.boxes];
        build(root, &mut triangles, &mut boxes);

        Self {
            origin,
            triangles,
            boxes,
        }
    }

    fn leaf(&self, node: Node) -> &[Triangle] {
        &self.triangles[node.first..][..node.count]
    }

    /// Infinite if there are no triangles.
    pub fn distance(&self, point: DVec3) -> f64 {
        let point = (point - self.origin).as_vec3a();
        let mut best = f32::INFINITY;

        let mut stack = [(0.0, Node::root(self.triangles.len())); STACK_DEPTH];
        let mut waiting = 1;

        while waiting > 0 {
            waiting -= 1;
            let (gap, node) = stack[waiting];
            if gap >= best {
                continue;
            }

            let Some(children) = node.children() else {
                let distances = self
                    .leaf(node)
                    .iter()
                    .map(|triangle| distance_squared(point, triangle.points()));
                best = distances.fold(best, f32::min);
                continue;
            };

            // The nearer child goes on top.
            let [a, b] =
                children.map(|child| (self.boxes[child.index].distance_squared(point), child));
            stack[waiting..waiting + 2].copy_from_slice(&if a.0 < b.0 { [b, a] } else { [a, b] });
            waiting += 2;
        }
        best.sqrt().into()
    }
}

/// Sorts a node's triangles into halves along its longest side, down to the leaves, and fills in the boxes.
fn build(node: Node, triangles: &mut [Triangle], boxes: &mut [Box3]) {
    const SAMPLES: usize = 32;

    let Some([first, second]) = node.children() else {
        boxes[0] = Box3::around(triangles.iter().flat_map(Triangle::points));
        return;
    };

    let centers = Box3::around(
        triangles
            .iter()
            .step_by(node.count / SAMPLES + 1)
            .map(Triangle::center),
    );
    let axis = (centers.max - centers.min).max_position();
    let along = |triangle: &Triangle| {
        triangle
            .corners
            .iter()
            .map(|corner| corner[axis])
            .sum::<f32>()
    };
    triangles.select_nth_unstable_by(first.count, |a, b| along(a).total_cmp(&along(b)));

    let (first_triangles, second_triangles) = triangles.split_at_mut(first.count);
    let (first_boxes, second_boxes) = boxes[1..].split_at_mut(first.boxes);
    let mut build_first = || build(first, first_triangles, first_boxes);
    let mut build_second = || build(second, second_triangles, second_boxes);

    if node.count > PARALLEL_GRAIN {
        rayon::join(build_first, build_second);
    } else {
        build_first();
        build_second();
    }
    boxes[0] = boxes[1].union(boxes[1 + first.boxes]);
}

/// The nearest point lies within the triangle, or else on one of its edges.
fn distance_squared(point: Vec3A, [a, b, c]: [Vec3A; 3]) -> f32 {
    let normal = (b - a).cross(c - a).normalize_or_zero();
    let edges = [(a, b), (b, c), (c, a)];

    if edges
        .iter()
        .all(|&(from, to)| (to - from).cross(point - from).dot(normal) > 0.0)
    {
        return (point - a).dot(normal).powi(2);
    }

    let to_edge = |(from, to): (Vec3A, Vec3A)| {
        let run = to - from;
        let share = (point - from).dot(run) / run.length_squared().max(f32::MIN_POSITIVE);
        (point - from).distance_squared(run * share.clamp(0.0, 1.0))
    };
    edges.map(to_edge).into_iter().fold(f32::INFINITY, f32::min)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn any_point() -> impl Strategy<Value = DVec3> {
        prop::array::uniform3(-5.0..5.0f64).prop_map(DVec3::from)
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(100))]

        #[test]
        fn the_tree_finds_what_trying_all_does(triangles in prop::collection::vec(prop::array::uniform3(any_point()), 1..70), point in any_point()) {
            let tree = Bvh::new(triangles.iter().copied(), &Bounds::EMPTY);
            let each = triangles.iter().map(|triangle| distance_squared(point.as_vec3a(), triangle.map(|corner| corner.as_vec3a())).sqrt());

            prop_assert!((tree.distance(point) as f32 - each.fold(f32::INFINITY, f32::min)).abs() < 1e-5);
        }
    }

    #[test]
    fn a_point_is_nearest_to_a_face_an_edge_or_a_corner() {
        let tree = Bvh::new(
            [[DVec3::ZERO, DVec3::X, DVec3::Y]].into_iter(),
            &Bounds::EMPTY,
        );
        let points = [[0.2, 0.2, -2.0], [0.5, -3.0, 4.0], [4.0, 0.0, 4.0]];

        assert_eq!(
            points.map(|point| tree.distance(point.into())),
            [2.0, 5.0, 5.0]
        );
    }
}
