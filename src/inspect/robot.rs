//! A robot's own faults: those of its description, and not of its meshes.

use std::collections::BTreeMap;

use glam::DMat3;

use super::words::rounded;
use crate::math::Bounds;
use crate::scene::robot::{Inertial, Robot, Role};
use crate::scene::{Place, Pose, Scene};

/// The share of a tensor's trace by which rounding in the file may break the rules of inertia.
const INERTIA_TOLERANCE: f64 = 1e-3;

/// From this ratio of sizes on, a unit is taken to be wrong. Millimetres for metres give 1,000, and centimetres 100.
const SUSPECT_SIZE_RATIO: f64 = 50.0;

/// Collision shapes are stray if the gap to their link's visuals is this share of the larger one's diagonal.
const SUSPECT_GAP_SHARE: f64 = 0.5;

/// Descriptions give mere frames a token box or sphere. Up to this diagonal in metres, a primitive is one of those.
const LARGEST_TOKEN: f64 = 0.02;

const SHOWN_DIGITS: i32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    MissingMesh,
    ReversedLimits,
    ImpossibleInertia,
    StrayCollision,
    MisscaledCollision,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub place: Place,
    pub message: String,
}

/// One visual or collision shape, or several together.
#[derive(Clone, Copy)]
struct Extent {
    /// In the link's frame.
    bounds: Bounds,
    has_mesh: bool,
    first: Place,
}

impl FaultKind {
    pub const ALL: [Self; 5] = [
        Self::MissingMesh,
        Self::ReversedLimits,
        Self::ImpossibleInertia,
        Self::StrayCollision,
        Self::MisscaledCollision,
    ];

    /// Its name in JSON, which never changes.
    pub fn id(self) -> &'static str {
        match self {
            Self::MissingMesh => "missing_mesh",
            Self::ReversedLimits => "reversed_limits",
            Self::ImpossibleInertia => "impossible_inertia",
            Self::StrayCollision => "stray_collision",
            Self::MisscaledCollision => "misscaled_collision",
        }
    }
}

/// In the order of their kinds. Collision shapes are compared with visuals only if the scene holds both.
pub fn faults(scene: &Scene) -> Vec<Fault> {
    let Some(robot) = &scene.robot else {
        return Vec::new();
    };
    let mut faults = Vec::new();
    let mut add = |kind, place, message| {
        faults.push(Fault {
            kind,
            place,
            message,
        })
    };

    for mesh in &robot.missing_meshes {
        add(
            FaultKind::MissingMesh,
            mesh.place,
            format!("mesh {} is missing or cannot be read", mesh.uri),
        );
    }

    for joint in &robot.joints {
        if let Some((lower, upper)) = joint.lower.zip(joint.upper)
            && lower > upper
        {
            let message = format!(
                "joint {} has its lower limit, {lower}, above its upper one, {upper}",
                joint.name
            );
            add(FaultKind::ReversedLimits, joint.place, message);
        }
    }

    for link in &robot.links {
        if let Some(inertial) = &link.inertial
            && let Some(cause) = why_impossible(inertial)
        {
            add(
                FaultKind::ImpossibleInertia,
                inertial.place,
                format!("link {} {cause}", link.name),
            );
        }
    }

    let visuals = extents(scene, robot, Role::Visual);
    let collisions = extents(scene, robot, Role::Collision);
    for ((link, visuals), collisions) in robot.links.iter().zip(visuals).zip(collisions) {
        if let Some((kind, place, cause)) = mismatch(&visuals, &collisions) {
            add(
                kind,
                place,
                format!("the collision shape of link {} {cause}", link.name),
            );
        }
    }

    faults.sort_by_key(|fault| fault.kind as u8);
    faults
}

fn why_impossible(inertial: &Inertial) -> Option<&'static str> {
    if inertial.mass < 0.0 {
        return Some("has a negative mass");
    }

    let inertia = inertial.inertia?;
    let trace = inertia.x_axis.x + inertia.y_axis.y + inertia.z_axis.z;
    let slack = DMat3::IDENTITY * (trace.abs() * INERTIA_TOLERANCE);

    // Half the trace less the tensor is the covariance of the mass, which no body can make negative.
    let covariance = DMat3::IDENTITY * (trace / 2.0) - inertia;
    if has_negative_eigenvalue(inertia + slack) {
        Some("has a negative principal moment of inertia")
    } else if has_negative_eigenvalue(covariance + slack) {
        Some("has a principal moment of inertia that is larger than the other two together")
    } else {
        None
    }
}

/// A symmetric matrix has none exactly if the three invariants of its characteristic polynomial are not negative.
fn has_negative_eigenvalue(matrix: DMat3) -> bool {
    let [[xx, xy, xz], [_, yy, yz], [_, _, zz]] = matrix.to_cols_array_2d();
    let trace = xx + yy + zz;
    let minors = xx * yy + xx * zz + yy * zz - xy * xy - xz * xz - yz * yz;
    trace < 0.0 || minors < 0.0 || matrix.determinant() < 0.0
}

/// For each link, the extent of each of its visuals or collision shapes.
fn extents(scene: &Scene, robot: &Robot, role: Role) -> Vec<Vec<Extent>> {
    let pose = Pose::new(scene, None);
    let mut by_node = vec![BTreeMap::new(); robot.links.len()];

    for instance in scene.instance_ids() {
        let Some(placement) = robot
            .placement_of(scene, instance)
            .filter(|placement| placement.role == role)
        else {
            continue;
        };
        let placed = pose.placed(scene, instance);
        let link_from_stored =
            robot.links[placement.link].world_from_link(&pose).inverse() * placed.world_from_stored;

        let empty = Extent {
            bounds: Bounds::EMPTY,
            has_mesh: false,
            first: placement.place,
        };
        let extent = by_node[placement.link]
            .entry(placement.node)
            .or_insert(empty);
        extent.bounds = extent
            .bounds
            .union(placed.bounds.transformed(&link_from_stored));
        extent.has_mesh |= scene.nodes[placement.node].is_file;
    }
    by_node
        .into_iter()
        .map(|of_link| of_link.into_values().collect())
        .collect()
}

impl Extent {
    fn union(self, other: Self) -> Self {
        Self {
            bounds: self.bounds.union(other.bounds),
            has_mesh: self.has_mesh || other.has_mesh,
            first: self.first,
        }
    }

    /// Whether it has another's very shape, in millimetres for metres.
    fn is_thousandth_of(&self, other: &Self) -> bool {
        const TOLERANCE: f64 = 0.05;

        let size = other.bounds.size();
        (self.bounds.size() * 1000.0).abs_diff_eq(size, TOLERANCE * size.max_element())
    }
    fn diagonal(&self) -> f64 {
        self.bounds.size().length()
    }

    fn is_token(&self) -> bool {
        !self.has_mesh && self.diagonal() <= LARGEST_TOKEN
    }
}

fn mismatch(visuals: &[Extent], collisions: &[Extent]) -> Option<(FaultKind, Place, String)> {
    let visual = visuals.iter().copied().reduce(Extent::union)?;
    let collision = collisions.iter().copied().reduce(Extent::union)?;

    let is_in_wrong_unit =
        collision.is_thousandth_of(&visual) || visual.is_thousandth_of(&collision);
    if (visual.is_token() || collision.is_token()) && !is_in_wrong_unit {
        return None;
    }

    let stray = collisions.iter().find_map(|shape| {
        let apart =
            (shape.bounds.min - visual.bounds.max).max(visual.bounds.min - shape.bounds.max);
        let gap = apart.max(glam::DVec3::ZERO).length();
        (gap > SUSPECT_GAP_SHARE * visual.diagonal().max(shape.diagonal()))
            .then_some((shape.first, gap))
    });

    let ratio = collision.diagonal() / visual.diagonal();
    let is_misscaled = ratio.max(ratio.recip()) >= SUSPECT_SIZE_RATIO;
    if is_misscaled && (collisions.len() == 1 || stray.is_none()) {
        let cause = format!(
            "is {} times the size of its visual",
            rounded(ratio, SHOWN_DIGITS)
        );
        return Some((FaultKind::MisscaledCollision, collision.first, cause));
    }

    let (place, gap) = stray?;
    let cause = format!("lies {} m from its visual", rounded(gap, SHOWN_DIGITS));
    Some((FaultKind::StrayCollision, place, cause))
}
