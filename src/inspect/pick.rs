//! Finds what lies under the pointer, by casting a ray on the CPU: exact, and independent of how things are drawn.

use glam::{DVec2, DVec3, Vec2};

use crate::math::{Bounds, Ray, area_normal, normal_matrix, widen};
use crate::scene::geometry::triangle_points;
use crate::scene::pose::Placed;
use crate::scene::{InstanceId, Part, Pose, Scene, Shape, Topology};

/// A ray with the width within which it hits lines and points.
#[derive(Clone, Copy, Debug)]
pub struct Probe {
    /// Its direction has unit length.
    pub ray: Ray,
    /// The size of a pixel at the ray's origin, and its growth with distance.
    pub pixel: [f64; 2],
}

impl Probe {
    /// How near the ray must pass to hit a line or a point.
    const REACH_PIXELS: f64 = 4.0;
    /// How near the ray must pass for a hit to snap to a vertex.
    const SNAP_PIXELS: f64 = 10.0;

    /// One that has no width, and so is only for faces.
    pub fn thin(ray: Ray) -> Self {
        Self {
            ray,
            pixel: [0.0; 2],
        }
    }

    /// The size of a pixel at a distance along the ray.
    pub fn pixel_at(&self, distance: f64) -> f64 {
        let [at_origin, growth] = self.pixel;
        at_origin + growth * distance
    }

    /// How far along the ray a point is, if it lies within some pixels of it.
    fn passes(&self, point: DVec3, pixels: f64) -> Option<f64> {
        let distance = (point - self.ray.origin).dot(self.ray.direction);
        let gap = self.ray.at(distance).distance(point);
        let is_near = distance >= 0.0 && gap <= pixels * self.pixel_at(distance);
        is_near.then_some(distance)
    }

    pub fn snaps_to(&self, point: DVec3) -> bool {
        self.passes(point, Self::SNAP_PIXELS).is_some()
    }

    /// How far along the ray it comes within reach of a box, if it ever does.
    fn entry(&self, bounds: Bounds) -> Option<f64> {
        let farthest = bounds.center().distance(self.ray.origin) + bounds.radius();
        let reach = Self::REACH_PIXELS * self.pixel_at(farthest);
        bounds.grown(reach).entry(&self.ray)
    }

    /// The distance and barycentric weights of a hit on a triangle, segment or point. `point` gives its corners.
    fn hit(&self, topology: Topology, point: impl Fn(usize) -> DVec3) -> Option<(f64, DVec3)> {
        match topology {
            Topology::Triangles => self.ray.hit_triangle([point(0), point(1), point(2)]),
            Topology::Lines => self.hit_segment(point(0), point(1)),
            Topology::Points => {
                let distance = self.passes(point(0), Self::REACH_PIXELS)?;
                Some((distance, DVec3::X))
            }
        }
    }

    pub fn hit_segment(&self, a: DVec3, b: DVec3) -> Option<(f64, DVec3)> {
        // Seen along the ray, the ray is a point. Find the place on the segment that is nearest to it.
        let flatten = |vector: DVec3| vector.reject_from_normalized(self.ray.direction);
        let start = flatten(a - self.ray.origin);
        let run = flatten(b - a);
        let run_squared = run.length_squared().max(f64::MIN_POSITIVE);
        let share = (-start.dot(run) / run_squared).clamp(0.0, 1.0);

        let distance = self.passes(a.lerp(b, share), Self::REACH_PIXELS)?;
        Some((distance, DVec3::new(1.0 - share, share, 0.0)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub instance: InstanceId,
    pub topology: Topology,
    pub slot: u32,
    /// The first corner of the triangle, segment or point.
    pub corner: usize,
    /// The barycentric weights of its corners at the place that was hit.
    pub weights: DVec3,
    pub distance: f64,
}

impl Hit {
    /// A segment or a point repeats its last vertex to make three.
    fn vertices(&self, scene: &Scene) -> [usize; 3] {
        let geometry = &scene.shape_of(self.instance).geometry;
        let last = self.topology.corners() - 1;
        [0, 1, 2].map(|n| geometry.vertex(self.corner + n.min(last)))
    }

    fn interpolate(&self, scene: &Scene, value: impl Fn(usize) -> DVec3) -> DVec3 {
        self.vertices(scene)
            .into_iter()
            .zip(self.weights.to_array())
            .map(|(vertex, weight)| value(vertex) * weight)
            .sum()
    }

    pub fn nearest_vertex(&self, scene: &Scene) -> usize {
        self.vertices(scene)[self.weights.max_position()]
    }

    pub fn point(&self, scene: &Scene, pose: &Pose) -> DVec3 {
        let placed = pose.placed(scene, self.instance);
        self.interpolate(scene, |vertex| placed.point(vertex))
    }

    /// The normal that lights the point, in the file's axes.
    pub fn normal(&self, scene: &Scene, pose: &Pose) -> Option<DVec3> {
        let placed = pose.placed(scene, self.instance);
        let vertex_normal =
            |vertex: usize| widen(placed.normals.get(vertex).copied().unwrap_or_default());
        let face_normal = || area_normal(triangle_points(placed.positions, self.vertices(scene)));

        let smooth = self.interpolate(scene, vertex_normal).try_normalize();
        let stored = smooth.unwrap_or_else(face_normal);
        let world = normal_matrix(&placed.world_from_stored.matrix3) * stored;
        world.try_normalize()
    }

    /// Of unit length, to either side. `None` for a line or a point.
    pub fn face_normal(&self, scene: &Scene, pose: &Pose) -> Option<DVec3> {
        let placed = pose.placed(scene, self.instance);
        area_normal(self.vertices(scene).map(|vertex| placed.point(vertex))).try_normalize()
    }

    pub fn texcoord(&self, scene: &Scene) -> Option<DVec2> {
        let texcoords = &scene.shape_of(self.instance).geometry.texcoords;
        if texcoords.is_empty() {
            return None;
        }

        let texcoord = |vertex: usize| Vec2::from(texcoords[vertex]).as_dvec2().extend(0.0);
        Some(self.interpolate(scene, texcoord).truncate())
    }

    /// The same hit moved to the nearest vertex, if one is close to the pointer.
    pub fn snapped(self, scene: &Scene, pose: &Pose, probe: &Probe) -> Self {
        let placed = pose.placed(scene, self.instance);
        let point = self.point(scene, pose);
        let corners = self.vertices(scene).map(|vertex| placed.point(vertex));

        let gap = |n: usize| corners[n].distance(point);
        let nearest = (0..3)
            .filter(|&n| probe.snaps_to(corners[n]))
            .min_by(|&a, &b| gap(a).total_cmp(&gap(b)));
        match nearest {
            Some(n) => Self {
                weights: DVec3::AXES[n],
                ..self
            },
            None => self,
        }
    }
}

/// The nearest hit on an instance that `is_shown`, at a point that `is_kept` by the section plane.
pub fn pick(
    scene: &Scene,
    pose: &Pose,
    probe: &Probe,
    is_shown: impl Fn(InstanceId) -> bool,
    is_kept: impl Fn(DVec3) -> bool,
    shows_back_faces: bool,
) -> Option<Hit> {
    let is_beyond =
        |best: Option<Hit>, distance: f64| best.is_some_and(|best| best.distance < distance);

    let mut best: Option<Hit> = None;
    for (entry_distance, instance) in instances_along(scene, pose, probe, is_shown) {
        if is_beyond(best, entry_distance) {
            break;
        }

        let shape = scene.shape_of(instance);
        let placed = pose.placed(scene, instance);
        // The blocks are measured on the stored vertices, which a pose may have moved.
        let parts: Vec<&Part> = if pose.deformation(instance).is_some() {
            shape.parts.iter().collect()
        } else {
            blocks_along(shape, &placed, probe)
        };

        for part in parts {
            let material = scene.instances[instance]
                .material(part.slot)
                .map(|id| &scene.materials[id]);
            let is_one_sided = material.is_some_and(|material| !material.is_double_sided);
            let culls = is_one_sided && !shows_back_faces && part.topology == Topology::Triangles;

            for corner in part.starts() {
                let point = |n: usize| placed.point(shape.geometry.vertex(corner + n));
                let is_seen_from_behind = || {
                    (area_normal([0, 1, 2].map(point)).dot(probe.ray.direction) > 0.0)
                        != placed.is_mirrored()
                };

                if let Some((distance, weights)) = probe.hit(part.topology, point)
                    && !is_beyond(best, distance)
                    && is_kept(probe.ray.at(distance))
                    && !(culls && is_seen_from_behind())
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

/// As [`pick`], but it passes through shapes that have only lines or points.
pub fn pick_face(
    scene: &Scene,
    pose: &Pose,
    probe: &Probe,
    is_shown: impl Fn(InstanceId) -> bool,
    is_kept: impl Fn(DVec3) -> bool,
    shows_back_faces: bool,
) -> Option<Hit> {
    let has_faces = |id| {
        let mut faces = scene.shape_of(id).parts_of(Topology::Triangles);
        faces.next().is_some()
    };
    let is_solid = |id| is_shown(id) && has_faces(id);
    pick(scene, pose, probe, is_solid, is_kept, shows_back_faces)
}

/// The shown instances whose boxes the probe reaches, nearest first, each with the distance to its box.
fn instances_along(
    scene: &Scene,
    pose: &Pose,
    probe: &Probe,
    is_shown: impl Fn(InstanceId) -> bool,
) -> Vec<(f64, InstanceId)> {
    let mut reached = Vec::new();
    for id in scene.instance_ids() {
        if is_shown(id)
            && let Some(distance) = probe.entry(pose.placed(scene, id).world_bounds())
        {
            reached.push((distance, id));
        }
    }

    reached.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    reached
}

/// The stretches of a shape whose boxes the probe reaches.
fn blocks_along<'a>(shape: &'a Shape, placed: &Placed, probe: &Probe) -> Vec<&'a Part> {
    let is_reached = |stored: &Bounds| {
        let world = stored.transformed(&placed.world_from_stored);
        probe.entry(world).is_some()
    };
    shape
        .blocks()
        .iter()
        .filter(|block| is_reached(&block.bounds))
        .map(|block| &block.part)
        .collect()
}
