//! From the faces of a file to the buffers of a shape. Every reader fills a [`Draft`] and ends here.

mod draft;
mod duplicates;
mod faces;
pub mod normals;
mod triangulate;
mod usage;
pub mod weld;

pub use draft::{Draft, FaceRun, Primitive};
pub use faces::strip_triangles;
pub use triangulate::{Tangled, Triangulator};
pub use usage::Usage;

use std::ops::Range;

use glam::DVec3;

use crate::job;
use crate::math::{Bounds, narrow};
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

/// An origin for some points, and their 32-bit positions relative to it.
pub fn stored(points: &[DVec3]) -> (DVec3, Vec<[f32; 3]>) {
    let bounds_of = |block: Range<usize>| {
        Bounds::around(
            points[block]
                .iter()
                .copied()
                .filter(|point| point.is_finite()),
        )
    };
    let bounds = job::fold_blocks(points.len(), bounds_of, Bounds::EMPTY, Bounds::union);

    let origin = origin_for(&bounds);
    let positions = job::collect(points.len(), |vertex| narrow(points[vertex] - origin));
    (origin, positions)
}

#[inline]
pub fn is_finite<const N: usize>(values: &[f32; N]) -> bool {
    values
        .iter()
        .fold(true, |all, value| all & value.is_finite())
}

pub fn all_finite(positions: &[[f32; 3]]) -> bool {
    // Unlike `all`, a fold has no early exit, so it can be vectorised.
    let is_block_finite = |block: Range<usize>| {
        let coordinates = positions[block].as_flattened().iter();
        coordinates.fold(true, |all, coordinate| all & coordinate.is_finite())
    };
    job::fold_blocks(positions.len(), is_block_finite, true, |a, b| a & b)
}

/// Appends to a list. Values that go into an empty one are not copied.
pub fn append<T>(list: &mut Vec<T>, values: Vec<T>) {
    if list.is_empty() {
        *list = values;
    } else {
        list.extend(values);
    }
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
