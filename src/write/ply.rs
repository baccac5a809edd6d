//! Binary PLY. Materials become vertex colours.

use std::cell::OnceCell;
use std::io::Write;

use super::{Export, element, note, tinted, turned_normals};
use crate::diagnostic::{Error, Result};
use crate::math::{byte_from_unit, narrow};
use crate::scene::geometry::NO_COLOR;
use crate::scene::{InstanceId, Material, Shape, Topology};

pub fn write(export: &Export, out: &mut dyn Write, lost: &mut Vec<&'static str>) -> Result<()> {
    let count = |topology: Topology| {
        export
            .shapes()
            .map(|shape| shape.count(topology))
            .sum::<u64>()
    };
    let layouts: Vec<OnceCell<Layout>> = export
        .scene
        .shapes
        .iter()
        .map(|_| OnceCell::new())
        .collect();
    let layout_of = |id: InstanceId| {
        layouts[export.scene.instances[id].shape.index()]
            .get_or_init(|| Layout::new(export.scene.shape_of(id)))
    };
    let vertices: usize = export
        .instances
        .iter()
        .map(|&id| layout_of(id).vertices.len())
        .sum();
    i32::try_from(vertices).map_err(|_| Error::new("there are too many vertices for PLY"))?;
    let (faces, edges, is_double) = (
        count(Topology::Triangles),
        count(Topology::Lines),
        export.is_far_off(),
    );
    let has_normals = export.shapes().all(|shape| {
        !shape.geometry.normals.is_empty() && !shape.geometry.normals.contains(&[0.0; 3])
    });
    let has_texcoords = export
        .shapes()
        .any(|shape| !shape.geometry.texcoords.is_empty());
    let has_colors = export.materials().next().is_some()
        || export
            .shapes()
            .any(|shape| !shape.geometry.colors.is_empty());
    note(
        lost,
        export.materials().next().is_some(),
        "materials (their colours are kept)",
    );
    note(
        lost,
        export
            .materials()
            .any(|material| material.maps.iter().any(Option::is_some)),
        "textures",
    );
    note(
        lost,
        !has_normals
            && export
                .shapes()
                .any(|shape| !shape.geometry.normals.is_empty()),
        "normals (only some vertices have one)",
    );
    note(
        lost,
        count(Topology::Points) > 0 && faces + edges > 0,
        "points (they stay as vertices that nothing uses)",
    );

    writeln!(
        out,
        "ply\nformat binary_little_endian 1.0\ncomment Written by meshlens\nelement vertex {vertices}"
    )?;
    let properties = [
        (true, if is_double { "double" } else { "float" }, "x y z"),
        (has_normals, "float", "nx ny nz"),
        (has_texcoords, "float", "s t"),
        (has_colors, "uchar", "red green blue"),
    ];
    for (_, kind, names) in properties.into_iter().filter(|property| property.0) {
        names
            .split(' ')
            .try_for_each(|name| writeln!(out, "property {kind} {name}"))?;
    }
    if faces > 0 {
        writeln!(
            out,
            "element face {faces}\nproperty list uchar int vertex_indices"
        )?;
    }
    if edges > 0 {
        writeln!(
            out,
            "element edge {edges}\nproperty int vertex1\nproperty int vertex2"
        )?;
    }
    writeln!(out, "end_header")?;

    let (mut record, mut is_first) = (Vec::new(), true);
    for (&id, shape) in export.instances.iter().zip(export.shapes()) {
        let placed = export.flattened(id);
        let normals: Vec<_> = turned_normals(&placed)
            .filter(|_| has_normals)
            .map(narrow)
            .collect();
        for (vertex, slot) in layout_of(id)
            .vertices
            .iter()
            .map(|&(vertex, slot)| (vertex as usize, slot))
        {
            record.clear();
            match placed.point(vertex) {
                point if is_double => {
                    record.extend(point.to_array().into_iter().flat_map(f64::to_le_bytes))
                }
                point => record.extend(narrow(point).into_iter().flat_map(f32::to_le_bytes)),
            }
            let texcoord = has_texcoords.then(|| {
                shape
                    .geometry
                    .texcoords
                    .get(vertex)
                    .copied()
                    .unwrap_or_default()
            });
            record.extend(
                normals
                    .get(vertex)
                    .into_iter()
                    .flatten()
                    .copied()
                    .chain(texcoord.into_iter().flatten())
                    .flat_map(f32::to_le_bytes),
            );
            record.extend(
                has_colors
                    .then(|| color_of(shape, vertex, export.material(id, slot)))
                    .into_iter()
                    .flatten(),
            );
            // Assimp takes a first byte that is LF for part of the header. This changes a coordinate's last bit.
            if std::mem::take(&mut is_first) && record[0] == b'\n' {
                record[0] += 1;
            }
            out.write_all(&record)?;
        }
        export.job.advance(shape.geometry.corner_count() as u64)?;
    }
    for topology in [Topology::Triangles, Topology::Lines] {
        let mut base = 0;
        for (&id, shape) in export.instances.iter().zip(export.shapes()) {
            let placed = export.flattened(id);
            for corner in shape.parts_of(topology).flat_map(|part| part.starts()) {
                record.clear();
                record.extend((topology == Topology::Triangles).then_some(3));
                record.extend(
                    element(&placed, topology, corner)
                        .flat_map(|corner| (base + layout_of(id).corners[corner]).to_le_bytes()),
                );
                out.write_all(&record)?;
            }
            base += layout_of(id).vertices.len() as u32;
        }
    }
    Ok(())
}

/// A shape's vertices, each once for every material slot that uses it, since each slot gives it another colour.
struct Layout {
    /// The shape's vertex, and the slot.
    vertices: Vec<(u32, u32)>,
    corners: Vec<u32>,
}

impl Layout {
    fn new(shape: &Shape) -> Self {
        let mut layout = Self {
            vertices: Vec::new(),
            corners: Vec::with_capacity(shape.geometry.corner_count()),
        };
        let mut latest = vec![u32::MAX; shape.geometry.positions.len()];
        for part in &shape.parts {
            for vertex in part
                .corners
                .clone()
                .map(|corner| shape.geometry.vertex(corner))
            {
                if layout
                    .vertices
                    .get(latest[vertex] as usize)
                    .is_none_or(|known| known.1 != part.slot)
                {
                    latest[vertex] = layout.vertices.len() as u32;
                    layout.vertices.push((vertex as u32, part.slot));
                }
                layout.corners.push(latest[vertex]);
            }
        }
        layout
    }
}

/// A vertex's own colour, or else that of its material.
fn color_of(shape: &Shape, vertex: usize, material: Option<&Material>) -> [u8; 3] {
    match shape
        .geometry
        .colors
        .get(vertex)
        .filter(|color| **color != NO_COLOR)
        .map(|&color| tinted(color, material))
    {
        Some([red, green, blue, _]) => [red, green, blue],
        None => material
            .map_or(Material::PLAIN.color, |material| material.color)
            .map(byte_from_unit),
    }
}
