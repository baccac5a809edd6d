//! A bounding volume hierarchy over triangles: the nearest one to a point, those along a ray, and those that may meet.
//!
//! Boxes are tested in 32 bits and triangles in 64. Segments and points are triangles with repeated corners.

mod nearest;
mod pairs;
mod rays;
#[cfg(test)]
mod tests;

use glam::{DVec3, Vec3A};

use crate::job::PARALLEL_GRAIN;
use crate::math::{Bounds, widen};
pub use nearest::distance_squared;

const LEAF_TRIANGLES: usize = 4;

#[derive(Clone, Copy)]
struct Triangle {
    /// In the tree's own space.
    corners: [[f32; 3]; 3],
    id: u32,
}

impl Triangle {
    fn points(&self) -> [Vec3A; 3] {
        self.corners.map(Vec3A::from)
    }

    fn bounds(&self) -> Box3 {
        let [a, b, c] = self.points();
        Box3 {
            min: a.min(b).min(c),
            max: a.max(b).max(c),
        }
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
        point.min(self.max).max(self.min).distance_squared(point)
    }

    fn meets(&self, other: &Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).all()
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

    fn slots(self) -> std::ops::Range<usize> {
        self.first..self.first + self.count
    }

    /// `None` for a leaf.
    #[inline]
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

/// A triangle's *id* is its number in the order given. Its *slot* is its place in the tree, where neighbours lie together.
pub struct Bvh {
    origin: DVec3,
    /// The length of the tree's own unit: a power of two near the model's size, so that no square overflows.
    unit: f64,
    triangles: Vec<Triangle>,
    boxes: Vec<Box3>,
}

impl Bvh {
    /// About what a tree takes.
    pub const BYTES_PER_TRIANGLE: u64 = 72;

    /// `bounds` is about where the triangles lie.
    pub fn new(triangles: impl Iterator<Item = [DVec3; 3]>, bounds: &Bounds) -> Self {
        let origin = bounds.center();
        let radius = bounds.radius();
        let unit = if radius.is_normal() {
            radius.log2().ceil().exp2()
        } else {
            1.0
        };

        let stored = |(points, id): ([DVec3; 3], u32)| Triangle {
            corners: points.map(|point| ((point - origin) / unit).as_vec3().into()),
            id,
        };
        let mut triangles: Vec<Triangle> = triangles.zip(0..).map(stored).collect();

        let root = Node::root(triangles.len());
        let mut boxes = vec![Box3::EMPTY; root.boxes];
        build(root, &mut triangles, &mut boxes);

        Self {
            origin,
            unit,
            triangles,
            boxes,
        }
    }

    pub fn count(&self) -> usize {
        self.triangles.len()
    }

    pub fn id(&self, slot: usize) -> usize {
        self.triangles[slot].id as usize
    }

    #[inline]
    pub fn points(&self, slot: usize) -> [DVec3; 3] {
        let [a, b, c] = self.triangles[slot].corners;
        let point = |corner| widen(corner) * self.unit + self.origin;
        [point(a), point(b), point(c)]
    }

    fn root(&self) -> Node {
        Node::root(self.triangles.len())
    }

    fn to_own_space(&self, point: DVec3) -> Vec3A {
        ((point - self.origin) / self.unit).as_vec3a()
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
