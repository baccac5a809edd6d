//! OBJ. Every face has normals, since some simulators refuse a file without them.

use std::io::Write;
use std::path::Path;

use super::companions::word;
use super::images::Images;
use super::mtl::Library;
use super::output::Output;
use super::{Export, element, tinted, turned_normals};
use crate::diagnostic::Result;
use crate::math::{area_normal, narrow};
use crate::scene::geometry::{NO_COLOR, Part};
use crate::scene::pose::Placed;
use crate::scene::{Geometry, InstanceId, Topology};

pub const FIRST_LINE: &str = "# Written by meshlens";

/// Positions are stored to about this many digits of their part's size, so more would be noise.
const STORED_DIGITS: f64 = 8.0;

/// 10^22 is the largest power of ten that an `f64` holds exactly.
const MOST_DECIMALS: f64 = 22.0;

/// Keeps the logarithm finite for a part that has no size.
const SMALLEST_SIZE: f64 = 1e-20;

/// A face's own normal is rounded to this many steps, so that the faces of one plane share it.
const FACE_NORMAL_STEPS: f64 = 1e5;

pub fn write(
    export: &Export,
    path: &Path,
    remark: &str,
    images: &mut Images,
    output: &mut Output,
) -> Result<()> {
    let library = Library::stage(export, path, images, output)?;
    output.stage(path, |out| write_geometry(export, out, remark, &library))
}

/// `remark` ends the first line.
pub fn write_geometry(
    export: &Export,
    out: &mut dyn Write,
    remark: &str,
    library: &Library,
) -> Result<()> {
    writeln!(out, "{FIRST_LINE}{remark}")?;
    if let Some(file) = &library.file {
        writeln!(out, "mtllib {file}")?;
    }

    let mut writer = ObjWriter {
        export,
        out,
        library,
        written: Counts::default(),
        last_face_normal: None,
    };
    export
        .instances
        .iter()
        .try_for_each(|&id| writer.write_instance(id))
}

#[derive(Clone, Copy, Default)]
struct Counts {
    positions: usize,
    texcoords: usize,
    normals: usize,
}

struct ObjWriter<'a> {
    export: &'a Export<'a>,
    out: &'a mut dyn Write,
    library: &'a Library,
    /// OBJ counts from 1, through the whole file.
    written: Counts,
    /// The last normal that was written, if it is a face's own.
    last_face_normal: Option<[f32; 3]>,
}

/// An instance whose vertices have been written.
struct Written<'a> {
    placed: Placed<'a>,
    geometry: &'a Geometry,
    has_texcoords: bool,
    before: Counts,
}

impl<'a> ObjWriter<'a> {
    fn write_instance(&mut self, id: InstanceId) -> Result<()> {
        let scene = self.export.scene;
        let shape = scene.shape_of(id);

        writeln!(self.out, "o {}", word(scene.name_of(id), "part"))?;
        let written = self.write_vertices(id)?;

        for part in &shape.parts {
            if self.library.file.is_some() {
                writeln!(
                    self.out,
                    "usemtl {}",
                    self.library.names[&scene.instances[id].material(part.slot)]
                )?;
            }
            match part.topology {
                Topology::Triangles => part
                    .starts()
                    .try_for_each(|start| self.write_face(&written, start))?,
                Topology::Lines => self.write_thin(&written, "l", part)?,
                Topology::Points => self.write_thin(&written, "p", part)?,
            }
        }
        self.export
            .job
            .advance(shape.geometry.corner_count() as u64)
    }

    fn write_vertices(&mut self, id: InstanceId) -> Result<Written<'a>> {
        let shape = self.export.scene.shape_of(id);
        let placed = self.export.flattened(id);

        // An OBJ has one set of texcoords, so it gets the one that the first texture lies on.
        let mut materials = shape
            .parts
            .iter()
            .filter_map(|part| self.export.material(id, part.slot));
        let set = materials
            .find_map(|material| material.maps.first())
            .map_or(0, |map| map.texcoord_set);
        let texcoords = shape.geometry.texcoord_set(set);

        write_positions(self.out, &placed, &tinted_colors(self.export, id))?;
        for [u, v] in texcoords {
            writeln!(self.out, "vt {u} {v}")?;
        }

        // A zero stands for the face's own normal, and no face names it. Other programs would choke on it all the same.
        for normal in turned_normals(&placed) {
            let [x, y, z] = narrow(normal.normalize_or(glam::DVec3::Z));
            writeln!(self.out, "vn {x} {y} {z}")?;
            self.last_face_normal = None;
        }

        let before = self.written;
        self.written.positions += placed.positions.len();
        self.written.texcoords += texcoords.len();
        self.written.normals += placed.normals.len();
        Ok(Written {
            placed,
            geometry: &shape.geometry,
            has_texcoords: !texcoords.is_empty(),
            before,
        })
    }

    fn write_face(&mut self, written: &Written, start: usize) -> Result<()> {
        let Written {
            placed,
            geometry,
            before,
            ..
        } = written;
        let mut corners = element(placed, Topology::Triangles, start);
        let vertices: [usize; 3] =
            std::array::from_fn(|_| geometry.vertex(corners.next().unwrap_or(start)));

        let has_normal = |vertex: usize| {
            placed
                .normals
                .get(vertex)
                .is_some_and(|normal| *normal != [0.0; 3])
        };
        if !vertices.into_iter().all(has_normal) {
            self.write_face_normal(vertices.map(|vertex| placed.point(vertex)))?;
        }

        write!(self.out, "f")?;
        for vertex in vertices {
            let position = before.positions + vertex + 1;
            let normal = if has_normal(vertex) {
                before.normals + vertex + 1
            } else {
                self.written.normals
            };

            if written.has_texcoords {
                write!(
                    self.out,
                    " {position}/{}/{normal}",
                    before.texcoords + vertex + 1
                )?;
            } else {
                write!(self.out, " {position}//{normal}")?;
            }
        }
        Ok(writeln!(self.out)?)
    }

    /// Makes a face's own normal the last one that is written.
    fn write_face_normal(&mut self, points: [glam::DVec3; 3]) -> Result<()> {
        let exact = area_normal(points).normalize_or(glam::DVec3::Z);
        let normal @ [x, y, z] =
            narrow((exact * FACE_NORMAL_STEPS).round() / FACE_NORMAL_STEPS + 0.0);

        if self.last_face_normal.replace(normal) != Some(normal) {
            writeln!(self.out, "vn {x} {y} {z}")?;
            self.written.normals += 1;
        }
        Ok(())
    }

    /// Writes the lines or points of a part.
    fn write_thin(&mut self, written: &Written, keyword: &str, part: &Part) -> Result<()> {
        for start in part.starts() {
            write!(self.out, "{keyword}")?;
            for corner in element(&written.placed, part.topology, start) {
                write!(
                    self.out,
                    " {}",
                    written.before.positions + written.geometry.vertex(corner) + 1
                )?;
            }
            writeln!(self.out)?;
        }
        Ok(())
    }
}

/// The vertex colours of an instance, each tinted by the material of its part.
fn tinted_colors(export: &Export, id: InstanceId) -> Vec<[u8; 4]> {
    let shape = export.scene.shape_of(id);
    let geometry = &shape.geometry;
    if geometry.colors.is_empty() {
        return Vec::new();
    }

    let mut colors = geometry.colors.clone();
    for part in &shape.parts {
        let material = export.material(id, part.slot);
        for corner in part.corners.clone() {
            let vertex = geometry.vertex(corner);
            colors[vertex] = tinted(geometry.colors[vertex], material);
        }
    }
    colors
}

fn write_positions(out: &mut dyn Write, placed: &Placed, colors: &[[u8; 4]]) -> Result<()> {
    let size = placed.world_bounds().size().max_element();
    let magnitude = size.max(SMALLEST_SIZE).log10().floor();
    let decimals = (STORED_DIGITS - magnitude).clamp(0.0, MOST_DECIMALS);
    let steps_per_unit = 10_f64.powf(decimals);

    for vertex in 0..placed.positions.len() {
        // Adding zero turns -0.0 into 0.0.
        let point = (placed.point(vertex) * steps_per_unit).round() / steps_per_unit + 0.0;
        write!(out, "v {} {} {}", point.x, point.y, point.z)?;

        match colors.get(vertex) {
            Some(&color) if color != NO_COLOR => {
                let [red, green, blue, _] = color.map(|byte| f32::from(byte) / 255.0);
                writeln!(out, " {red:.4} {green:.4} {blue:.4}")?;
            }
            _ => writeln!(out)?,
        }
    }
    Ok(())
}
