//! ufbx's values as the scene's.

use glam::{DAffine3, DQuat, DVec3};

use crate::diagnostic::shortened;

const LONGEST_NAME: usize = 300;

#[inline]
pub fn vector(value: ufbx::Vec3) -> DVec3 {
    DVec3::new(value.x, value.y, value.z)
}

pub fn quaternion(value: ufbx::Quat) -> DQuat {
    DQuat::from_xyzw(value.x, value.y, value.z, value.w)
}

/// Returns `None` for a matrix that is not finite.
pub fn affine(m: &ufbx::Matrix) -> Option<DAffine3> {
    let columns = [
        [m.m00, m.m10, m.m20],
        [m.m01, m.m11, m.m21],
        [m.m02, m.m12, m.m22],
        [m.m03, m.m13, m.m23],
    ];
    Some(DAffine3::from_cols_array_2d(&columns)).filter(DAffine3::is_finite)
}

/// An element's name; failing that, what it is and its number among those.
pub fn name(element: &ufbx::Element, what: &str) -> String {
    if element.name.is_empty() {
        format!("{what} {}", element.typed_id)
    } else {
        shortened(&element.name, LONGEST_NAME)
    }
}

/// An element's place in the file's list of its kind.
pub fn number(element: &ufbx::Element) -> usize {
    element.typed_id as usize
}

pub fn property(element: &ufbx::Element, name: &str) -> Option<f64> {
    element
        .props
        .find_prop(name)
        .map(|property| property.value_vec4.x)
}
