//! Boxes, rays and axes, in 64-bit floats.

use glam::{BVec3, DAffine3, DMat3, DVec3, Vec3, Vec3A};

/// An axis-aligned box. The empty box has `min > max`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: DVec3,
    pub max: DVec3,
}

impl Default for Bounds {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Bounds {
    pub const EMPTY: Self = Self {
        min: DVec3::INFINITY,
        max: DVec3::NEG_INFINITY,
    };

    pub fn around(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, Self::with)
    }

    pub fn around_stored<'a>(points: impl IntoIterator<Item = &'a [f32; 3]>) -> Self {
        let mut min = Vec3A::INFINITY;
        let mut max = Vec3A::NEG_INFINITY;
        for point in points {
            min = min.min((*point).into());
            max = max.max((*point).into());
        }
        Self {
            min: min.as_dvec3(),
            max: max.as_dvec3(),
        }
    }

    pub fn with(self, point: DVec3) -> Self {
        Self {
            min: self.min.min(point),
            max: self.max.max(point),
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    pub fn grown(self, margin: f64) -> Self {
        Self {
            min: self.min - margin,
            max: self.max + margin,
        }
    }

    pub fn is_empty(&self) -> bool {
        !self.min.cmple(self.max).all()
    }

    pub fn contains(&self, other: &Self) -> bool {
        self.min.cmple(other.min).all() && self.max.cmpge(other.max).all()
    }

    pub fn size(&self) -> DVec3 {
        if self.is_empty() {
            DVec3::ZERO
        } else {
            self.max - self.min
        }
    }

    pub fn center(&self) -> DVec3 {
        if self.is_empty() {
            DVec3::ZERO
        } else {
            (self.min + self.max) / 2.0
        }
    }

    /// The radius of the sphere around the box.
    pub fn radius(&self) -> f64 {
        self.size().length() / 2.0
    }

    /// Bit 0 of a corner's number picks the high x, bit 1 the high y, bit 2 the high z.
    pub fn corners(&self) -> [DVec3; 8] {
        std::array::from_fn(|n| {
            let is_high = BVec3::new(n & 1 != 0, n & 2 != 0, n & 4 != 0);
            DVec3::select(is_high, self.max, self.min)
        })
    }

    /// The box around this one after a transform. It is tight only if the transform maps axes onto axes.
    pub fn transformed(&self, transform: &DAffine3) -> Self {
        if self.is_empty() {
            return *self;
        }

        let mut moved = Self {
            min: transform.translation,
            max: transform.translation,
        };
        for axis in 0..3 {
            let column = transform.matrix3.col(axis);
            let low = column * self.min[axis];
            let high = column * self.max[axis];
            moved.min += low.min(high);
            moved.max += low.max(high);
        }
        moved
    }

    /// The distance at which a ray enters the box, by the slab method; 0 if it starts inside.
    pub fn entry(&self, ray: &Ray) -> Option<f64> {
        let mut enter = 0.0_f64;
        let mut leave = f64::INFINITY;

        for axis in 0..3 {
            let low = self.min[axis] - ray.origin[axis];
            let high = self.max[axis] - ray.origin[axis];
            let step = ray.direction[axis];
            if step != 0.0 {
                enter = enter.max((low / step).min(high / step));
                leave = leave.min((low / step).max(high / step));
            } else if low > 0.0 || high < 0.0 {
                return None;
            }
        }

        let is_hit = enter <= leave && !self.is_empty();
        is_hit.then_some(enter)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub origin: DVec3,
    pub direction: DVec3,
}

impl Ray {
    pub fn at(&self, distance: f64) -> DVec3 {
        self.origin + self.direction * distance
    }

    /// The distance to a triangle from either side, and the barycentric weights there (Möller and Trumbore, 1997).
    pub fn hit_triangle(&self, [a, b, c]: [DVec3; 3]) -> Option<(f64, DVec3)> {
        // Keeps a ray along a shared edge from slipping between its two triangles.
        const SLACK: f64 = 1e-9;

        let ab = b - a;
        let ac = c - a;
        let from_a = self.origin - a;

        let p = self.direction.cross(ac);
        let inverse_determinant = 1.0 / ab.dot(p);
        let u = from_a.dot(p) * inverse_determinant;
        if !(-SLACK..=1.0 + SLACK).contains(&u) {
            return None;
        }

        let q = from_a.cross(ab);
        let v = self.direction.dot(q) * inverse_determinant;
        let distance = ac.dot(q) * inverse_determinant;
        if v >= -SLACK && u + v <= 1.0 + SLACK && distance >= 0.0 {
            Some((distance, DVec3::new(1.0 - u - v, u, v)))
        } else {
            None
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "viewer", derive(clap::ValueEnum))]
pub enum Axis {
    X,
    #[default]
    Y,
    Z,
}

impl Axis {
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];

    pub fn name(self) -> &'static str {
        match self {
            Self::X => "X",
            Self::Y => "Y",
            Self::Z => "Z",
        }
    }

    pub fn direction(self) -> DVec3 {
        match self {
            Self::X => DVec3::X,
            Self::Y => DVec3::Y,
            Self::Z => DVec3::Z,
        }
    }

    /// The rotation that stands a model with this up axis upright in a Y-up space, as COLLADA defines it.
    pub fn upright_from_model(self) -> DMat3 {
        match self {
            Self::X => DMat3::from_cols(DVec3::Y, DVec3::NEG_X, DVec3::Z),
            Self::Y => DMat3::IDENTITY,
            Self::Z => DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y),
        }
    }

    /// The rotation that makes `up` the up axis of a model that has this one.
    pub fn turned_to(self, up: Self) -> DMat3 {
        up.upright_from_model().transpose() * self.upright_from_model()
    }
}

#[inline]
pub fn widen(stored: [f32; 3]) -> DVec3 {
    Vec3::from(stored).as_dvec3()
}

#[inline]
pub fn narrow(point: DVec3) -> [f32; 3] {
    point.as_vec3().to_array()
}

/// A triangle's normal, twice as long as its area.
#[inline]
pub fn area_normal([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a)
}

/// The matrix for normals: the inverse transpose up to a positive factor, defined for flattened shapes too.
pub fn normal_matrix(linear: &DMat3) -> DMat3 {
    let DMat3 {
        x_axis: x,
        y_axis: y,
        z_axis: z,
    } = *linear;
    let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
    let sign = if linear.determinant() < 0.0 {
        -1.0
    } else {
        1.0
    };
    cofactors * sign
}

pub fn linear_from_srgb(value: f32) -> f32 {
    if value <= 0.04045 {
        value / 12.92
    } else {
        ((value + 0.055) / 1.055).powf(2.4)
    }
}

pub fn srgb_from_linear(value: f32) -> f32 {
    if value <= 0.003_130_8 {
        value * 12.92
    } else {
        1.055 * value.powf(1.0 / 2.4) - 0.055
    }
}

pub fn linear_color(srgb: [f32; 3]) -> Vec3 {
    srgb.map(linear_from_srgb).into()
}

pub fn srgb_color(linear: Vec3) -> [f32; 3] {
    linear.to_array().map(srgb_from_linear)
}

/// The weights of red, green and blue in a colour's luminance.
pub const LUMINANCE: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);

pub fn byte_from_unit(value: f32) -> u8 {
    (value * 255.0 + 0.5) as u8
}
