//! The sum of squared distances to some planes, as a function of a point (Garland and Heckbert, 1997).

use glam::{DMat3, DVec3};

#[derive(Clone, Copy, Default)]
pub struct Quadric {
    /// Of the symmetric matrix: xx, yy, zz.
    diagonal: DVec3,
    /// xy, yz, zx.
    mixed: DVec3,
    linear: DVec3,
    constant: f64,
}

impl Quadric {
    /// For the plane through a point with a unit normal.
    #[inline]
    pub fn of_plane(normal: DVec3, point: DVec3, weight: f64) -> Self {
        let (weighted, height) = (normal * weight, normal.dot(point));
        Self {
            diagonal: weighted * normal,
            mixed: weighted * DVec3::new(normal.y, normal.z, normal.x),
            linear: weighted * height,
            constant: weight * height * height,
        }
    }

    fn matrix(&self) -> DMat3 {
        let (d, m) = (self.diagonal, self.mixed);
        DMat3::from_cols_array(&[d.x, m.x, m.z, m.x, d.y, m.y, m.z, m.y, d.z])
    }

    pub fn error_at(&self, point: DVec3) -> f64 {
        point.dot(self.matrix() * point) - 2.0 * self.linear.dot(point) + self.constant
    }

    /// The point of least error. Along directions that the planes leave nearly free, it stays at `near`.
    pub fn minimum(&self, near: DVec3) -> DVec3 {
        const PULL: f64 = 1e-3;
        let damped = self.matrix() + DMat3::IDENTITY * (PULL * self.diagonal.element_sum());
        if !damped.determinant().is_normal() {
            return near;
        }
        // A second step takes out most of the pull where the planes do decide, so that corners stay sharp.
        let inverse = damped.inverse();
        let step = |point: DVec3| point + inverse * (self.linear - self.matrix() * point);
        Some(step(step(near)))
            .filter(|point| point.is_finite())
            .unwrap_or(near)
    }
}

impl std::ops::AddAssign for Quadric {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.diagonal += other.diagonal;
        self.mixed += other.mixed;
        self.linear += other.linear;
        self.constant += other.constant;
    }
}
