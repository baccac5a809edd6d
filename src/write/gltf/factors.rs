//! Any transform as the translation, rotations and scale that glTF's nodes can hold.

use glam::{DAffine3, DMat3, DQuat, DVec3};

/// Columns count as square to each other up to this cosine.
const SQUARE: f64 = 1e-6;
const MOST_TURNS: usize = 60;

/// Translation times rotation times scale, times a second rotation that is not the identity only where there is shear.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Factors {
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
    pub inner: DQuat,
}

impl Factors {
    pub const IDENTITY: Self = Self {
        translation: DVec3::ZERO,
        rotation: DQuat::IDENTITY,
        scale: DVec3::ONE,
        inner: DQuat::IDENTITY,
    };

    pub fn of(transform: &DAffine3) -> Self {
        Self::near(transform, &Self::IDENTITY)
    }

    /// Of the many ways to factor a transform, one that lies close to the factors of a like transform.
    pub fn near(transform: &DAffine3, like: &Self) -> Self {
        let (columns, inner) = squared_up(transform.matrix3, like.inner);

        // A mirror stays on the axis that had it.
        let mut axes = directions(columns, like.rotation);
        let signs = DVec3::from_array(
            [0, 1, 2].map(|axis| columns.col(axis).dot(axes.col(axis)) * like.scale[axis]),
        );
        if signs.cmplt(DVec3::ZERO).bitmask().count_ones() == 2 {
            axes *= DMat3::from_diagonal(signs.signum());
        }

        let rotation = DQuat::from_mat3(&axes).normalize();
        Self {
            translation: transform.translation,
            rotation: on_side_of(rotation, like.rotation),
            scale: [0, 1, 2]
                .map(|axis| columns.col(axis).dot(axes.col(axis)))
                .into(),
            inner: on_side_of(inner, like.inner),
        }
    }

    pub fn is_sheared(&self) -> bool {
        self.inner != DQuat::IDENTITY
    }

    pub fn product(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
            * DAffine3::from_quat(self.inner)
    }

    /// As a player blends two keys.
    pub fn blended(&self, other: &Self, share: f64) -> Self {
        Self {
            translation: self.translation.lerp(other.translation, share),
            rotation: self.rotation.slerp(other.rotation, share),
            scale: self.scale.lerp(other.scale, share),
            inner: self.inner.slerp(other.inner, share),
        }
    }
}

fn on_side_of(rotation: DQuat, other: DQuat) -> DQuat {
    if rotation.dot(other) < 0.0 {
        -rotation
    } else {
        rotation
    }
}

/// A matrix as columns that are square to each other, times a rotation: one-sided Jacobi, starting from `guess`.
fn squared_up(matrix: DMat3, guess: DQuat) -> (DMat3, DQuat) {
    let mut columns = matrix * DMat3::from_quat(guess.inverse());
    let mut inner = guess;

    for (i, j) in [(0, 1), (1, 2), (2, 0)]
        .into_iter()
        .cycle()
        .take(MOST_TURNS)
    {
        let a = columns.col(i);
        let b = columns.col(j);

        if a.dot(b).abs() > SQUARE * a.length() * b.length() {
            let angle = (2.0 * a.dot(b) / (a.length_squared() - b.length_squared())).atan() / 2.0;
            let turn = DQuat::from_axis_angle(DVec3::AXES[3 - i - j], angle);

            columns *= DMat3::from_quat(turn);
            inner = (turn.inverse() * inner).normalize();
        }
    }
    (columns, inner)
}

/// The rotation whose axes run along some square columns. A column of no length takes its direction from `fallback`.
fn directions(columns: DMat3, fallback: DQuat) -> DMat3 {
    const NO_LENGTH: f64 = 1e-9;

    let lengths = DVec3::from_array([0, 1, 2].map(|axis| columns.col(axis).length()));
    let longest = lengths.max_position();
    let next = (longest + 1) % 3;
    let last = (longest + 2) % 3;

    let first = columns
        .col(longest)
        .normalize_or(fallback * DVec3::AXES[longest]);
    let second = if lengths[next].max(lengths[last]) <= NO_LENGTH * lengths[longest] {
        (fallback * DVec3::AXES[next]).reject_from_normalized(first)
    } else if lengths[next] >= lengths[last] {
        columns.col(next).reject_from_normalized(first)
    } else {
        columns.col(last).cross(first)
    };
    let second = second.normalize_or(first.any_orthonormal_vector());

    let mut axes = DMat3::IDENTITY;
    *axes.col_mut(longest) = first;
    *axes.col_mut(next) = second;
    *axes.col_mut(last) = first.cross(second);
    axes
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn any_transform() -> impl Strategy<Value = DAffine3> {
        let number = prop_oneof![Just(0.0), Just(1.0), -5.0..5.0f64];
        prop::array::uniform9(number)
            .prop_map(|numbers| DAffine3::from_mat3(DMat3::from_cols_array(&numbers)))
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn any_transform_is_its_factors(transform in any_transform(), like in any_transform()) {
            prop_assert!(Factors::of(&transform).product().abs_diff_eq(transform, 1e-4));
            prop_assert!(Factors::near(&transform, &Factors::of(&like)).product().abs_diff_eq(transform, 1e-4));
        }
    }
}
