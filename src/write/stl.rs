//! Binary STL.

use std::io::Write;

use super::{Export, element, note};
use crate::diagnostic::{Error, Result};
use crate::math::{area_normal, narrow};
use crate::scene::Topology;

pub fn write(export: &Export, out: &mut dyn Write, lost: &mut Vec<&'static str>) -> Result<()> {
    let count = |topology: Topology| {
        export
            .shapes()
            .map(|shape| shape.count(topology))
            .sum::<u64>()
    };
    note(lost, count(Topology::Lines) > 0, "lines");
    note(lost, count(Topology::Points) > 0, "points");
    note(
        lost,
        export.materials().next().is_some(),
        "materials and textures",
    );
    note(
        lost,
        export
            .shapes()
            .any(|shape| !shape.geometry.colors.is_empty()),
        "vertex colours",
    );
    note(
        lost,
        export
            .shapes()
            .any(|shape| !shape.geometry.texcoords.is_empty()),
        "texture coordinates",
    );
    note(
        lost,
        export
            .shapes()
            .any(|shape| !shape.geometry.normals.is_empty()),
        "vertex normals",
    );
    note(
        lost,
        export.is_far_off(),
        "fine detail (32-bit numbers, far from the origin)",
    );

    write!(out, "{:80}", "Binary STL written by meshlens")?;
    out.write_all(
        &u32::try_from(count(Topology::Triangles))
            .map_err(|_| Error::new("there are too many triangles for STL"))?
            .to_le_bytes(),
    )?;
    for (&id, shape) in export.instances.iter().zip(export.shapes()) {
        let placed = export.flattened(id);
        for corner in shape.triangle_starts() {
            let mut points = element(&placed, Topology::Triangles, corner)
                .map(|corner| placed.point(shape.geometry.vertex(corner)));
            let [a, b, c] = std::array::from_fn(|_| points.next().unwrap_or_default());
            let numbers = [area_normal([a, b, c]).normalize_or_zero(), a, b, c]
                .map(|vector| narrow(vector).map(f32::to_le_bytes));
            out.write_all(numbers.as_flattened().as_flattened())?;
            out.write_all(&[0; 2])?;
        }
        export.job.advance(shape.geometry.corner_count() as u64)?;
    }
    Ok(())
}
