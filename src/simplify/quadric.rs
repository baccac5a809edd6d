//! The sum of squared distances to some planes, as a function of a point (Garland and Heckbert, 1997).

use glam::{DMat3, DVec3};

#[derive(Clone, Copy, Default)]
pub struct Quadric {
    /// The entries xx, yy and zz of the symmetric matrix.
    diagonal: DVec3,
    /// Its entries xy, yz and zx.
    mixed: DVec3,
    linear: DVec3,
    constant: f64,
}

impl Quadric {
    /// The quadric of the plane through a point with a unit normal.
    #[inline]
    pub fn of_plane(normal: DVec3, point: DVec3, weight: f64) -> Self {
        let weighted = normal * weight;
        let height = normal.dot(point);
        Self {
            diagonal: weighted * normal,
            mixed: weighted * DVec3::new(normal.y, normal.z, normal.x),
            linear: weighted * height,
            constant: weight * height * height,
        }
    }

    fn matrix(&self) -> DMat3 {
        let [xx, yy, zz] = self.diagonal.to_array();
        let [xy, yz, zx] = self.mixed.to_array();
        DMat3::from_cols_array_2d(&[[xx, xy, zx], [xy, yy, yz], [zx, yz, zz]])
    }

    pub fn error_at(&self, point: DVec3) -> f64 {
        point.dot(self.matrix() * point) - 2.0 * self.linear.dot(point) + self.constant
    }

    /// The point of least error. Along directions that the planes leave nearly free, it stays at `near`.
    pub fn minimum(&self, near: DVec3) -> DVec3 {
        // The strength of the pull towards `near`, as a share of the matrix's trace.
        const PULL: f64 = 1e-3;

        let damped = self.matrix() + DMat3::IDENTITY * (PULL * self.diagonal.element_sum());
        if !damped.determinant().is_normal() {
            return near;
        }

        // A second step takes out most of the pull where the planes do decide, so that corners stay sharp.
        let inverse = damped.inverse();
        let step = |point: DVec3| point + inverse * (self.linear - self.matrix() * point);
        let point = step(step(near));
        if point.is_finite() { point } else { near }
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
