//! Binary STL.

use std::io::Write;

use super::{Export, element};
use crate::diagnostic::{Error, ErrorKind, Result};
use crate::math::{area_normal, narrow};
use crate::scene::Topology;

const HEADER_BYTES: usize = 80;
/// The "attribute byte count" that ends each facet.
const NO_ATTRIBUTES: [u8; 2] = [0; 2];

pub fn write(export: &Export, out: &mut dyn Write) -> Result<()> {
    write!(out, "{:HEADER_BYTES$}", "Binary STL written by meshlens")?;
    let triangles = u32::try_from(count(export, Topology::Triangles))
        .map_err(|_| Error::new(ErrorKind::OverLimit, "there are too many triangles for STL"))?;
    out.write_all(&triangles.to_le_bytes())?;

    for (&id, shape) in export.instances.iter().zip(export.shapes()) {
        let placed = export.flattened(id);
        for start in shape.triangle_starts() {
            let mut points = element(&placed, Topology::Triangles, start)
                .map(|corner| placed.point(shape.geometry.vertex(corner)));
            let [a, b, c] = std::array::from_fn(|_| points.next().unwrap_or_default());
            let normal = area_normal([a, b, c]).normalize_or_zero();

            let facet = [normal, a, b, c].map(|vector| narrow(vector).map(f32::to_le_bytes));
            out.write_all(facet.as_flattened().as_flattened())?;
            out.write_all(&NO_ATTRIBUTES)?;
        }
        export.job.advance(shape.geometry.corner_count() as u64)?;
    }
    Ok(())
}

fn count(export: &Export, topology: Topology) -> u64 {
    export.shapes().map(|shape| shape.count(topology)).sum()
}
