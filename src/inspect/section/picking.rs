//! The point of a cut that lies under the pointer.

use glam::DVec3;

use super::Cut;
use crate::inspect::pick::Probe;

/// Two segments run straight on if the sine of their angle is less.
const STRAIGHT_SINE: f64 = 1e-4;
/// Ends are one point if they are nearer than this share of a segment.
const JOINED_SHARE: f64 = 1e-3;

impl Cut {
    /// Where the probe meets the filled face.
    pub fn face_point(&self, probe: &Probe) -> Option<DVec3> {
        let mut hits = self
            .triangles
            .iter()
            .filter_map(|&triangle| probe.ray.hit_triangle(triangle));
        hits.next().map(|(distance, _)| probe.ray.at(distance))
    }

    /// A corner of the outline near the probe, else a point of the outline, else one of the face.
    pub fn snapped_point(&self, probe: &Probe) -> Option<DVec3> {
        let off_ray = |point: &DVec3| {
            (*point - probe.ray.origin)
                .reject_from_normalized(probe.ray.direction)
                .length()
        };
        let nearer = |a: &DVec3, b: &DVec3| off_ray(a).total_cmp(&off_ray(b));

        let both_ways = self.outline.iter().flat_map(|&[a, b]| [[a, b], [b, a]]);
        let arms: Vec<[DVec3; 2]> = both_ways
            .filter(|[end, other]| end != other && probe.snaps_to(*end))
            .collect();
        let mut ends: Vec<DVec3> = arms.iter().map(|[end, _]| *end).collect();
        ends.sort_by(nearer);

        let on_outline = |&[a, b]: &[DVec3; 2]| {
            let (_, weights) = probe.hit_segment(a, b)?;
            Some(a.lerp(b, weights.y))
        };
        ends.into_iter()
            .find(|&end| is_corner(end, &arms))
            .or_else(|| self.outline.iter().filter_map(on_outline).min_by(nearer))
            .or_else(|| self.face_point(probe))
    }
}

/// The outline also has ends where it crosses the diagonal of a flat face. Those lie off the curve that the faces stand for.
fn is_corner(point: DVec3, arms: &[[DVec3; 2]]) -> bool {
    let directions: Vec<DVec3> = arms
        .iter()
        .filter(|[end, other]| end.distance(point) <= JOINED_SHARE * end.distance(*other))
        .map(|[end, other]| (*other - *end).normalize_or_zero())
        .collect();

    !matches!(directions[..], [one, other] if one.cross(other).length() < STRAIGHT_SINE)
}
