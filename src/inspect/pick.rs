//! Finds what lies under the pointer, by casting a ray on the CPU: exact, and independent of how things are drawn.

use glam::{DVec3, Vec2};

use crate::math::{Ray, area_normal, normal_matrix, widen};
use crate::scene::geometry::triangle_points;
use crate::scene::{InstanceId, Part, Pose, Scene, Topology};

/// A ray with the width within which it hits lines and points.
#[derive(Clone, Copy, Debug)]
pub struct Probe {
    /// Its direction has unit length.
    pub ray: Ray,
    /// The size of a pixel at the ray's origin, and its growth with distance.
    pub pixel: [f64; 2],
}

impl Probe {
    const REACH_PIXELS: f64 = 4.0;
    const SNAP_PIXELS: f64 = 10.0;

    fn pixel_at(&self, distance: f64) -> f64 {
        self.pixel[0] + self.pixel[1] * distance
    }

    /// How far along the ray a point is, if it lies within some pixels of it.
    fn passes(&self, point: DVec3, pixels: f64) -> Option<f64> {
        let distance = (point - self.ray.origin).dot(self.ray.direction);
        (distance >= 0.0
            && self.ray.at(distance).distance(point) <= pixels * self.pixel_at(distance))
        .then_some(distance)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub instance: InstanceId,
    pub topology: Topology,
    pub slot: u32,
    /// The first corner of the triangle, segment or point.
    pub corner: usize,
    /// Of its corners at the place that was hit.
    pub weights: DVec3,
    pub distance: f64,
}

impl Hit {
    fn vertices(&self, scene: &Scene) -> [usize; 3] {
        [0, 1, 2].map(|n| {
            scene
                .shape_of(self.instance)
                .geometry
                .vertex(self.corner + n.min(self.topology.corners() - 1))
        })
    }

    fn blend(&self, scene: &Scene, value: impl Fn(usize) -> DVec3) -> DVec3 {
        self.vertices(scene)
            .into_iter()
            .zip(self.weights.to_array())
            .map(|(vertex, weight)| value(vertex) * weight)
            .sum()
    }

    pub fn point(&self, scene: &Scene, pose: &Pose) -> DVec3 {
        let placed = pose.placed(scene, self.instance);
        self.blend(scene, |vertex| placed.point(vertex))
    }

    /// As it is lit, in the file's axes.
    pub fn normal(&self, scene: &Scene, pose: &Pose) -> Option<DVec3> {
        let placed = pose.placed(scene, self.instance);
        let given = self
            .blend(scene, |vertex| {
                widen(placed.normals.get(vertex).copied().unwrap_or_default())
            })
            .try_normalize();
        (normal_matrix(&placed.world_from_stored.matrix3)
            * given.unwrap_or_else(|| {
                area_normal(triangle_points(placed.positions, self.vertices(scene)))
            }))
        .try_normalize()
    }

    pub fn texcoord(&self, scene: &Scene) -> Option<glam::DVec2> {
        let texcoords = &scene.shape_of(self.instance).geometry.texcoords;
        (!texcoords.is_empty()).then(|| {
            self.blend(scene, |vertex| {
                Vec2::from(texcoords[vertex]).as_dvec2().extend(0.0)
            })
            .truncate()
        })
    }

    /// The same hit moved to the nearest vertex, if one is close to the pointer.
    pub fn snapped(self, scene: &Scene, pose: &Pose, probe: &Probe) -> Self {
        let (placed, point) = (pose.placed(scene, self.instance), self.point(scene, pose));
        let corners = self.vertices(scene).map(|vertex| placed.point(vertex));
        let near = (0..3).filter(|&n| probe.passes(corners[n], Probe::SNAP_PIXELS).is_some());
        near.min_by(|&a, &b| {
            corners[a]
                .distance(point)
                .total_cmp(&corners[b].distance(point))
        })
        .map_or(self, |n| Self {
            weights: DVec3::AXES[n],
            ..self
        })
    }
}

/// The nearest hit on an instance that `is_shown`, at a point that `is_kept` by the section plane.
pub fn pick(
    scene: &Scene,
    pose: &Pose,
    probe: &Probe,
    is_shown: impl Fn(InstanceId) -> bool,
    is_kept: impl Fn(DVec3) -> bool,
) -> Option<Hit> {
    let entry = |bounds: crate::math::Bounds| {
        let reach = Probe::REACH_PIXELS
            * probe.pixel_at(bounds.center().distance(probe.ray.origin) + bounds.radius());
        bounds.grown(reach).entry(&probe.ray)
    };
    let mut candidates: Vec<(f64, InstanceId)> = scene
        .instance_ids()
        .filter(|&id| is_shown(id))
        .filter_map(|id| Some((entry(pose.placed(scene, id).world_bounds())?, id)))
        .collect();
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut best: Option<Hit> = None;
    for (distance, instance) in candidates {
        let is_beyond =
            |best: Option<Hit>, distance: f64| best.is_some_and(|best| best.distance < distance);
        if is_beyond(best, distance) {
            break;
        }
        let (shape, placed) = (scene.shape_of(instance), pose.placed(scene, instance));
        let is_on_the_way = |block: &&crate::scene::geometry::Block| {
            entry(block.bounds.transformed(&placed.world_from_stored)).is_some()
        };
        // The blocks are measured on the stored vertices, which a pose may have moved.
        let parts: Vec<&Part> = if pose.deformed(instance).is_some() {
            shape.parts.iter().collect()
        } else {
            shape
                .blocks()
                .iter()
                .filter(is_on_the_way)
                .map(|block| &block.part)
                .collect()
        };
        for part in parts {
            for corner in part.starts() {
                let point = |n: usize| placed.point(shape.geometry.vertex(corner + n));
                let hit = match part.topology {
                    Topology::Triangles => probe.ray.hit_triangle([point(0), point(1), point(2)]),
                    Topology::Lines => hit_segment(probe, point(0), point(1)),
                    Topology::Points => probe
                        .passes(point(0), Probe::REACH_PIXELS)
                        .map(|distance| (distance, DVec3::X)),
                };
                if let Some((distance, weights)) =
                    hit.filter(|hit| !is_beyond(best, hit.0) && is_kept(probe.ray.at(hit.0)))
                {
                    best = Some(Hit {
                        instance,
                        topology: part.topology,
                        slot: part.slot,
                        corner,
                        weights,
                        distance,
                    });
                }
            }
        }
    }
    best
}

fn hit_segment(probe: &Probe, a: DVec3, b: DVec3) -> Option<(f64, DVec3)> {
    let across = |vector: DVec3| vector.reject_from_normalized(probe.ray.direction);
    let (start, run) = (across(a - probe.ray.origin), across(b - a));
    let share = (-start.dot(run) / run.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    probe
        .passes(a.lerp(b, share), Probe::REACH_PIXELS)
        .map(|distance| (distance, DVec3::new(1.0 - share, share, 0.0)))
}
