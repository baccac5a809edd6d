//! Binary PLY. Materials become vertex colours.

use std::cell::OnceCell;
use std::io::Write;

use super::losses::Notes;
use super::{Export, element, tinted, turned_normals};
use crate::build::normals;
use crate::diagnostic::{Error, ErrorKind, Result};
use crate::math::{byte_from_unit, narrow};
use crate::scene::geometry::NO_COLOR;
use crate::scene::{Geometry, InstanceId, Material, Shape, Topology};

pub fn write(export: &Export, out: &mut dyn Write, notes: &mut Notes) -> Result<()> {
    // Instances of one shape share its split vertices.
    let scene = export.scene;
    let by_shape: Vec<OnceCell<SplitShape>> =
        scene.shapes.iter().map(|_| OnceCell::new()).collect();
    let split_of = |&id: &InstanceId| {
        let shape = scene.instances[id].shape;
        by_shape[shape.index()].get_or_init(|| SplitShape::new(scene.shape_of(id)))
    };
    let splits: Vec<&SplitShape> = export.instances.iter().map(split_of).collect();

    let header = PlyHeader::new(export, &splits)?;
    let has_some_normals = export
        .shapes()
        .any(|shape| !shape.geometry.normals.is_empty());
    notes.lose_if(
        has_some_normals && !header.has_normals,
        "normals, which only some parts have",
    );

    let has_stray_points = count(export, Topology::Points) > 0 && header.faces + header.edges > 0;
    notes.lose_if(
        has_stray_points,
        "points (they stay as vertices that nothing uses)",
    );

    header.write(out)?;
    write_vertices(export, &splits, &header, out)?;
    write_elements(export, &splits, Topology::Triangles, out)?;
    write_elements(export, &splits, Topology::Lines, out)
}

/// How many elements the file has, and which properties its vertices have.
struct PlyHeader {
    vertices: usize,
    faces: u64,
    edges: u64,
    has_double_positions: bool,
    has_normals: bool,
    has_texcoords: bool,
    has_colors: bool,
}

impl PlyHeader {
    fn new(export: &Export, splits: &[&SplitShape]) -> Result<Self> {
        let vertices: usize = splits.iter().map(|split| split.vertices.len()).sum();
        i32::try_from(vertices)
            .map_err(|_| Error::new(ErrorKind::OverLimit, "there are too many vertices for PLY"))?;

        let geometries = || export.shapes().map(|shape| &shape.geometry);
        let has_every_normal = |geometry: &Geometry| {
            !geometry.normals.is_empty() && !geometry.normals.contains(&normals::NONE)
        };
        let has_materials = export.materials().next().is_some();

        Ok(Self {
            vertices,
            faces: count(export, Topology::Triangles),
            edges: count(export, Topology::Lines),
            has_double_positions: export.is_far_off(),
            has_normals: geometries().all(has_every_normal),
            has_texcoords: geometries().any(|geometry| !geometry.texcoords.is_empty()),
            has_colors: has_materials || geometries().any(|geometry| !geometry.colors.is_empty()),
        })
    }

    fn write(&self, out: &mut dyn Write) -> Result<()> {
        writeln!(out, "ply")?;
        writeln!(out, "format binary_little_endian 1.0")?;
        writeln!(out, "comment Written by meshlens")?;

        writeln!(out, "element vertex {}", self.vertices)?;
        let position_type = if self.has_double_positions {
            "double"
        } else {
            "float"
        };
        write_properties(out, position_type, &["x", "y", "z"])?;
        if self.has_normals {
            write_properties(out, "float", &["nx", "ny", "nz"])?;
        }
        if self.has_texcoords {
            write_properties(out, "float", &["s", "t"])?;
        }
        if self.has_colors {
            write_properties(out, "uchar", &["red", "green", "blue"])?;
        }

        if self.faces > 0 {
            writeln!(out, "element face {}", self.faces)?;
            write_properties(out, "list uchar int", &["vertex_indices"])?;
        }
        if self.edges > 0 {
            writeln!(out, "element edge {}", self.edges)?;
            write_properties(out, "int", &["vertex1", "vertex2"])?;
        }

        writeln!(out, "end_header")?;
        Ok(())
    }
}

fn write_properties(out: &mut dyn Write, data_type: &str, names: &[&str]) -> Result<()> {
    for name in names {
        writeln!(out, "property {data_type} {name}")?;
    }
    Ok(())
}

fn count(export: &Export, topology: Topology) -> u64 {
    export.shapes().map(|shape| shape.count(topology)).sum()
}

/// Writes the vertices of every instance. `splits` has an entry for each.
fn write_vertices(
    export: &Export,
    splits: &[&SplitShape],
    header: &PlyHeader,
    out: &mut dyn Write,
) -> Result<()> {
    let mut record = Vec::new();
    let mut is_first = true;

    for (&id, split) in export.instances.iter().zip(splits) {
        let shape = export.scene.shape_of(id);
        let placed = export.flattened(id);
        let mut normals = Vec::new();
        if header.has_normals {
            normals.extend(turned_normals(&placed).map(narrow));
        }

        for &SplitVertex { vertex, slot } in &split.vertices {
            let vertex = vertex as usize;
            let point = placed.point(vertex);

            record.clear();
            if header.has_double_positions {
                record.extend(point.to_array().into_iter().flat_map(f64::to_le_bytes));
            } else {
                push_floats(&mut record, narrow(point));
            }
            if let Some(&normal) = normals.get(vertex) {
                push_floats(&mut record, normal);
            }
            if header.has_texcoords {
                let texcoord = shape.geometry.texcoords.get(vertex).copied();
                push_floats(&mut record, texcoord.unwrap_or_default());
            }
            if header.has_colors {
                record.extend(color_of(shape, vertex, export.material(id, slot)));
            }

            // Assimp takes a first byte that is LF for part of the header. This changes a coordinate's last bit.
            if is_first && record[0] == b'\n' {
                record[0] += 1;
            }
            is_first = false;
            out.write_all(&record)?;
        }
        export.job.advance(shape.geometry.corner_count() as u64)?;
    }
    Ok(())
}

fn push_floats<const N: usize>(record: &mut Vec<u8>, values: [f32; N]) {
    record.extend_from_slice(values.map(f32::to_le_bytes).as_flattened());
}

/// Writes the faces or the edges of every instance. `splits` has an entry for each.
fn write_elements(
    export: &Export,
    splits: &[&SplitShape],
    topology: Topology,
    out: &mut dyn Write,
) -> Result<()> {
    let mut record = Vec::new();
    let mut base_vertex = 0;

    for (&id, split) in export.instances.iter().zip(splits) {
        let shape = export.scene.shape_of(id);
        let placed = export.flattened(id);

        for start in shape.parts_of(topology).flat_map(|part| part.starts()) {
            record.clear();
            // A face is a list, which starts with its length. An edge is two plain properties.
            if topology == Topology::Triangles {
                record.push(3);
            }
            for corner in element(&placed, topology, start) {
                record.extend((base_vertex + split.indices[corner]).to_le_bytes());
            }
            out.write_all(&record)?;
        }
        base_vertex += split.vertices.len() as u32;
    }
    Ok(())
}

/// A shape's vertices, each once for every material slot that uses it, since each slot gives it another colour.
struct SplitShape {
    vertices: Vec<SplitVertex>,
    /// For each of the shape's corners, its index into `vertices`.
    indices: Vec<u32>,
}

struct SplitVertex {
    /// The shape's vertex that this is a copy of.
    vertex: u32,
    slot: u32,
}

impl SplitShape {
    fn new(shape: &Shape) -> Self {
        const NO_COPY: u32 = u32::MAX;

        let mut vertices: Vec<SplitVertex> = Vec::new();
        let mut indices = Vec::with_capacity(shape.geometry.corner_count());
        let mut latest_copy = vec![NO_COPY; shape.geometry.positions.len()];

        for part in &shape.parts {
            for corner in part.corners.clone() {
                let vertex = shape.geometry.vertex(corner);
                let copy = vertices.get(latest_copy[vertex] as usize);
                if copy.is_none_or(|copy| copy.slot != part.slot) {
                    latest_copy[vertex] = vertices.len() as u32;
                    vertices.push(SplitVertex {
                        vertex: vertex as u32,
                        slot: part.slot,
                    });
                }
                indices.push(latest_copy[vertex]);
            }
        }
        Self { vertices, indices }
    }
}

/// A vertex's own colour, or else that of its material.
fn color_of(shape: &Shape, vertex: usize, material: Option<&Material>) -> [u8; 3] {
    if let Some(&color) = shape.geometry.colors.get(vertex)
        && color != NO_COLOR
    {
        let [red, green, blue, _] = tinted(color, material);
        return [red, green, blue];
    }

    let color = material.map_or(Material::PLAIN.display_color(), |material| {
        material.display_color()
    });
    color.map(byte_from_unit)
}
