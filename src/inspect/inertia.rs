//! The box of even density that has a link's mass and inertia.

use glam::{DAffine3, DMat3, DVec3};

use crate::scene::robot::Inertial;

/// Jacobi's method converges quadratically, so a 3x3 matrix is diagonal to 64 bits after fewer sweeps than this.
const SWEEPS: usize = 8;

/// Takes the cube from -1 to 1 to the box, in the link's frame. `None` if no body has such an inertia.
pub fn link_from_box(inertial: &Inertial) -> Option<DAffine3> {
    let (axes, moments) = principal_axes(inertial.inertia?);

    // A box of half sides a, b and c has the moment m (b² + c²) / 3 about its first axis.
    let squares = (moments.element_sum() / 2.0 - moments) * 3.0 / inertial.mass;
    let rounding = squares.max_element() * 1e-3;
    let is_possible = inertial.mass > 0.0 && rounding > 0.0 && squares.min_element() >= -rounding;

    let half_sides = squares.max(DVec3::ZERO).map(f64::sqrt);
    let inertial_from_box = DAffine3::from_mat3(axes * DMat3::from_diagonal(half_sides));
    Some(inertial.link_from_inertial * inertial_from_box)
        .filter(|transform| is_possible && transform.is_finite())
}

/// The eigenvectors of a symmetric matrix as columns, and its eigenvalues.
fn principal_axes(mut tensor: DMat3) -> (DMat3, DVec3) {
    let mut axes = DMat3::IDENTITY;

    for _ in 0..SWEEPS {
        for about in 0..3 {
            let p = (about + 1) % 3;
            let q = (about + 2) % 3;
            let product = tensor.col(p)[q];
            if product == 0.0 {
                continue;
            }

            // This turn makes the product of inertia of the two other axes vanish.
            let angle = (2.0 * product / (tensor.col(p)[p] - tensor.col(q)[q])).atan() / 2.0;
            let turn = DMat3::from_axis_angle(DVec3::AXES[about], angle);
            tensor = turn.transpose() * tensor * turn;
            axes *= turn;
        }
    }
    (
        axes,
        DVec3::new(tensor.x_axis.x, tensor.y_axis.y, tensor.z_axis.z),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::{FileId, Place, Spot};

    fn inertial(mass: f64, inertia: DMat3) -> Inertial {
        Inertial {
            mass,
            link_from_inertial: DAffine3::IDENTITY,
            inertia: Some(inertia),
            place: Place {
                file: FileId::default(),
                spot: Spot::Nowhere,
            },
        }
    }

    #[test]
    fn the_inertia_of_a_turned_box_gives_that_box() {
        // Half sides of 1, 2 and 3, with a mass of 3.
        let upright = DMat3::from_diagonal(DVec3::new(13.0, 10.0, 5.0));
        let turn = DMat3::from_axis_angle(DVec3::new(1.0, 2.0, 3.0).normalize(), 0.9);
        let found = link_from_box(&inertial(3.0, turn * upright * turn.transpose())).unwrap();

        for half_side in [turn.x_axis, turn.y_axis * 2.0, turn.z_axis * 3.0] {
            let matches = |column: usize| {
                let side = found.matrix3.col(column);
                side.distance(half_side).min(side.distance(-half_side)) < 1e-9
            };
            assert!((0..3).any(matches), "{half_side} is not in {found}");
        }
    }

    #[test]
    fn an_impossible_inertia_has_no_box() {
        let lopsided = DMat3::from_diagonal(DVec3::new(1.0, 1.0, 3.0));
        assert_eq!(link_from_box(&inertial(1.0, lopsided)), None);
        assert_eq!(link_from_box(&inertial(0.0, DMat3::IDENTITY)), None);
        assert_eq!(link_from_box(&inertial(1.0, DMat3::ZERO)), None);
    }
}
