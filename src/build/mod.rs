//! From the faces of a file to the buffers of a shape. Every reader fills a [`Draft`] and ends here.

mod draft;
pub mod normals;
mod triangulate;
pub mod weld;

pub use draft::{Draft, FaceRun, Primitive};
pub use triangulate::{Tangled, Triangulator};

use glam::DVec3;

use crate::math::Bounds;
use crate::scene::Geometry;

/// The position of a vertex that cannot be used. Faces that touch it are skipped.
pub const UNUSABLE: [f32; 3] = [f32::NAN; 3];

/// What to subtract from positions with these bounds before they are narrowed to 32 bits.
pub fn origin_for(bounds: &Bounds) -> DVec3 {
    // A shape within this many of its own sizes of zero loses too little precision to be worth moving.
    const FAR_OFF: f64 = 4.0;

    let center = bounds.center();
    let is_far_off = center.abs().max_element() > FAR_OFF * bounds.size().max_element();
    if is_far_off && center.as_vec3().is_finite() {
        center.as_vec3().as_dvec3()
    } else {
        DVec3::ZERO
    }
}

#[inline]
pub fn is_finite<const N: usize>(values: &[f32; N]) -> bool {
    values
        .iter()
        .fold(true, |all, value| all & value.is_finite())
}

/// Appends a vertex for the corners whose index names none, so that their faces are skipped.
pub fn add_unusable_vertex(geometry: &mut Geometry) {
    geometry.positions.push(UNUSABLE);
    pad_attributes(geometry);
}

/// Brings the attributes that only some of a shape's primitives have to full length.
pub fn pad_attributes(geometry: &mut Geometry) {
    let length = geometry.positions.len();
    for column in geometry.columns_mut() {
        column.pad_to(length);
    }
}
