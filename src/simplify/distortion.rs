//! How far a simplified surface is from its original, in place and in look.

use glam::{DVec2, DVec3};

use super::silhouette::Silhouette;
use crate::bvh::Bvh;
use crate::inspect::print::rounding_noise;
use crate::math::{area_normal, widen};
use crate::scene::Geometry;
use crate::scene::geometry::triangle_points;

const SAMPLES_PER_TRIANGLE: usize = 8;
const MOST_SAMPLES: usize = 8_000;

/// A view shows a quarter of a surface's area, and the errors of that area are summed twice. So a strip between two
/// outlines counts as eight times its area, in the wrong colour.
const OUTLINE_WEIGHT: f64 = 8.0 / LOOK_KINDS;
/// A smaller shift of the outline pulls as this share of the look length does.
const LEAST_SHIFT: f64 = 0.003;

/// Normal, texture, colour and material.
const LOOK_KINDS: f64 = 4.0;

/// A texture that has slid by this much counts as wholly wrong.
const WHOLE_SLIDE: f64 = 0.05;

#[derive(Clone, Copy)]
pub struct Surface<'a> {
    pub geometry: &'a Geometry,
    /// The material slot of each vertex.
    pub slots: &'a [u32],
    pub triangles: &'a [[u32; 3]],
}

/// The slot that most of a triangle's vertices have.
pub fn slot_of(slots: &[u32], triangle: &[u32; 3]) -> u32 {
    let [a, b, c] = triangle.map(|vertex| slots[vertex as usize]);
    if b == c { b } else { a }
}

/// What is at one point of a surface.
struct Sample {
    triangle: usize,
    /// Those of the triangle's corners.
    weights: DVec3,
    point: DVec3,
    normal: DVec3,
    texcoord: DVec2,
    color: DVec3,
    slot: u32,
}

/// A point of a copy, and where the original would have it.
pub struct Pull {
    vertices: [u32; 3],
    weights: DVec3,
    pub point: DVec3,
    /// Only the distance along this counts.
    pub direction: DVec3,
    pub normal: Option<DVec3>,
    /// The factor on the squared distance.
    pub strength: f64,
    /// Whether the copy's triangle lies in the plane of the original's.
    pub is_exact: bool,
}

impl Pull {
    /// Each vertex of the copy's triangle, with its share in the point.
    pub fn corners(&self) -> impl Iterator<Item = (usize, f64)> {
        let vertices = self.vertices.map(|vertex| vertex as usize);
        vertices.into_iter().zip(self.weights.to_array())
    }

    /// The value of one of the copy's attributes at the point.
    pub fn blend(&self, values: &[[f32; 3]]) -> DVec3 {
        self.corners()
            .map(|(vertex, weight)| widen(values[vertex]) * weight)
            .sum()
    }
}

impl Surface<'_> {
    fn points(&self, triangle: usize) -> [DVec3; 3] {
        triangle_points(
            &self.geometry.positions,
            self.triangles[triangle].map(|vertex| vertex as usize),
        )
    }

    fn area_of(&self, triangle: usize) -> f64 {
        area_normal(self.points(triangle)).length() / 2.0
    }

    fn tree(&self) -> Bvh {
        Bvh::new(
            (0..self.triangles.len()).map(|triangle| self.points(triangle)),
            &self.geometry.bounds(),
        )
    }

    fn sample(&self, triangle: usize, weights: DVec3) -> Sample {
        let geometry = self.geometry;
        let mut sample = Sample {
            triangle,
            weights,
            point: DVec3::ZERO,
            normal: DVec3::ZERO,
            texcoord: DVec2::ZERO,
            color: DVec3::ZERO,
            slot: slot_of(self.slots, &self.triangles[triangle]),
        };

        for (vertex, weight) in self.triangles[triangle].into_iter().zip(weights.to_array()) {
            let vertex = vertex as usize;
            sample.point += weight * widen(geometry.positions[vertex]);
            if let Some(&normal) = geometry.normals.get(vertex) {
                sample.normal += weight * widen(normal);
            }
            if let Some(texcoord) = geometry.texcoords.get(vertex) {
                sample.texcoord += weight * DVec2::from(texcoord.map(f64::from));
            }
            if let Some(&[red, green, blue, _]) = geometry.colors.get(vertex) {
                sample.color += weight * DVec3::from([red, green, blue].map(f64::from)) / 255.0;
            }
        }

        sample.normal = sample
            .normal
            .normalize_or(area_normal(self.points(triangle)).normalize_or_zero());
        sample
    }

    /// Samples that lie evenly over the surface, and the area that each stands for.
    fn samples(&self, count: usize) -> (Vec<Sample>, f64) {
        // Steps of the R2 sequence, which covers a square evenly.
        const STEPS: DVec2 = DVec2::new(0.754_877_666, 0.569_840_291);

        let area: f64 = (0..self.triangles.len())
            .map(|triangle| self.area_of(triangle))
            .sum();
        let area_each = area / count as f64;

        let mut samples = Vec::new();
        let mut passed = 0.0;
        for triangle in 0..self.triangles.len() {
            passed += self.area_of(triangle);
            while samples.len() < count && (samples.len() as f64 + 0.5) * area_each < passed {
                let square = (0.5 + STEPS * samples.len() as f64).fract();
                let folded = if square.element_sum() > 1.0 {
                    1.0 - square
                } else {
                    square
                };
                samples.push(self.sample(triangle, folded.extend(1.0 - folded.element_sum())));
            }
        }
        (samples, area_each)
    }

    /// For each point, the nearest sample and its distance. `tree` is this surface's.
    fn nearest_samples(
        self,
        tree: &Bvh,
        points: impl Iterator<Item = DVec3>,
    ) -> impl Iterator<Item = (Sample, f64)> {
        let mut guess = 0;
        points.map(move |point| {
            let nearest = tree.nearest(point, guess);
            guess = nearest.slot;
            (
                self.sample_near(tree.id(nearest.slot), point),
                nearest.distance,
            )
        })
    }

    /// The sample of a triangle that is about nearest to a point.
    fn sample_near(&self, triangle: usize, point: DVec3) -> Sample {
        let [a, b, c] = self.points(triangle);
        let normal = area_normal([a, b, c]);
        let areas = [[point, b, c], [a, point, c], [a, b, point]]
            .map(|part| area_normal(part).dot(normal).max(0.0));

        let weights = DVec3::from(areas) / DVec3::from(areas).element_sum();
        self.sample(
            triangle,
            if weights.is_finite() {
                weights
            } else {
                DVec3::X
            },
        )
    }
}

/// Measures copies against one original.
pub struct Gauge<'a> {
    original: Surface<'a>,
    tree: Bvh,
    samples: Vec<Sample>,
    area_each: f64,
    silhouette: Silhouette,
    look_length: f64,
    has_texture: bool,
}

impl<'a> Gauge<'a> {
    /// A wholly wrong normal, colour or material counts as much as being `look_length` out of place.
    pub fn new(original: Surface<'a>, look_length: f64, has_texture: bool) -> Self {
        let count = (SAMPLES_PER_TRIANGLE * original.triangles.len()).min(MOST_SAMPLES);
        let (samples, area_each) = original.samples(count);
        let tree = original.tree();

        Self {
            original,
            silhouette: Silhouette::of(original.geometry, original.triangles, &tree, count / 2),
            tree,
            samples,
            area_each,
            look_length,
            has_texture,
        }
    }

    /// The squared error, summed over both surfaces and the outline. The copy has at least one triangle.
    pub fn distortion(&self, copy: Surface) -> f64 {
        let (samples, area_each) = copy.samples(self.samples.len());
        let tree = copy.tree();

        let outline = self.silhouette.points.iter().map(|on| on.point);
        let shifts = copy.nearest_samples(&tree, outline).map(|(_, shift)| shift);

        self.area_each * self.squared_errors(&self.samples, copy, &tree)
            + area_each * self.squared_errors(&samples, self.original, &self.tree)
            + self.cost_of_shift() * shifts.sum::<f64>()
    }

    fn squared_errors(&self, samples: &[Sample], other: Surface, tree: &Bvh) -> f64 {
        let nearest = other.nearest_samples(tree, samples.iter().map(|sample| sample.point));
        let squared_error = |(sample, (found, distance)): (&Sample, (Sample, f64))| {
            distance.powi(2) + self.look_length.powi(2) * self.look_error(sample, &found)
        };
        samples.iter().zip(nearest).map(squared_error).sum()
    }

    /// The distortion from shifting one point of the outline by a unit of length.
    fn cost_of_shift(&self) -> f64 {
        OUTLINE_WEIGHT * self.look_length.powi(2) * self.silhouette.length_each
    }

    /// The terms of the distortion, as forces on a copy.
    pub fn pulls(&self, copy: Surface) -> Vec<Pull> {
        let count = (SAMPLES_PER_TRIANGLE * copy.triangles.len()).max(self.samples.len());
        let tree = copy.tree();
        let noise = rounding_noise(&self.original.geometry.bounds());

        let pull = |on_copy: &Sample, on_original: &Sample, area: f64| {
            let corners = copy.points(on_copy.triangle);
            let direction = area_normal(self.original.points(on_original.triangle));
            let direction = direction.try_normalize()?;
            let is_in_plane =
                |corner: &DVec3| direction.dot(corner - on_original.point).abs() <= noise;

            // The nearest point may lie on the other side of a thin wall, which would draw the two sides together.
            (direction.dot(area_normal(corners)) > 0.0).then(|| Pull {
                vertices: copy.triangles[on_copy.triangle],
                weights: on_copy.weights,
                point: on_original.point,
                direction,
                normal: Some(on_original.normal),
                strength: area,
                is_exact: corners.iter().all(is_in_plane),
            })
        };
        let mut pulls = Vec::new();

        let (samples, area) = self.original.samples(count);
        let nearest = copy.nearest_samples(&tree, samples.iter().map(|sample| sample.point));
        for (sample, (found, _)) in samples.iter().zip(nearest) {
            pulls.extend(pull(&found, sample, area));
        }

        let (samples, area) = copy.samples(count);
        let points = samples.iter().map(|sample| sample.point);
        let nearest = self.original.nearest_samples(&self.tree, points);
        for (sample, (found, _)) in samples.iter().zip(nearest) {
            pulls.extend(pull(sample, &found, area));
        }

        let outline = &self.silhouette.points;
        let nearest = copy.nearest_samples(&tree, outline.iter().map(|on| on.point));
        for (on, (found, shift)) in outline.iter().zip(nearest) {
            // A shift counts by its length. Near its present value, that is its square over twice that value.
            let shift = shift.max(LEAST_SHIFT * self.look_length);
            pulls.push(Pull {
                vertices: copy.triangles[found.triangle],
                weights: found.weights,
                point: on.point,
                direction: on.outward,
                normal: None,
                strength: self.cost_of_shift() / (2.0 * shift),
                is_exact: false,
            });
        }
        pulls
    }

    fn look_error(&self, a: &Sample, b: &Sample) -> f64 {
        let slide = if self.has_texture {
            (a.texcoord.distance(b.texcoord) / WHOLE_SLIDE).min(1.0)
        } else {
            0.0
        };
        let turn = a.normal.distance(b.normal) / 2.0;

        (turn + slide + a.color.distance(b.color) + f64::from(a.slot != b.slot)) / LOOK_KINDS
    }
}
