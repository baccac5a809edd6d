//! An object's mesh as one shape, with a material slot for each surface that its triangles have.

use foldhash::HashMap;
use glam::Vec4;

use super::part::{ModelPart, Object};
use super::properties::{Paint, Properties, Surface};
use super::scan::{ABSENT, Triangle};
use crate::build::{self, Draft, FaceRun, Primitive, weld};
use crate::diagnostic::{Result, WarningKind, Warnings};
use crate::limits::Budget;
use crate::math::{Bounds, byte_from_unit, narrow};
use crate::scene::geometry::NO_COLOR;
use crate::scene::source_map::Trail;
use crate::scene::{Geometry, Shape};

/// The memory charged for a corner that gets a vertex of its own.
const PAINTED_CORNER_BYTES: usize = 32;

/// What all meshes of a load are built with.
#[derive(Clone, Copy)]
pub struct MeshSettings<'a> {
    pub is_indexed: bool,
    /// Whether a face's line can be looked up later.
    pub has_lines: bool,
    pub budget: &'a Budget,
}

pub struct BuiltMesh {
    pub shape: Option<Shape>,
    /// By slot.
    pub surfaces: Vec<Option<Surface>>,
    pub unused_vertices: usize,
    pub warnings: Warnings,
}

/// The attributes that properties give corners. Each list ends at the last corner that has a value.
#[derive(Default)]
struct CornerPaints {
    colors: Vec<[u8; 4]>,
    texcoords: Vec<[f32; 2]>,
}

pub fn build(part: &ModelPart, object: &Object, settings: MeshSettings) -> Result<BuiltMesh> {
    let mut warnings = Warnings::default();
    let mut draft = Draft {
        name: object.name.clone(),
        ..Draft::default()
    };
    let unused_vertices = add_positions(object, &mut draft, settings.budget)?;

    let mut surfaces = Vec::new();
    let mut slots = HashMap::default();
    let mut corner_paints = CornerPaints::default();
    for (&(line, triangle), face) in object.triangles.iter().zip(0..) {
        let paints = paints_of(triangle, object, &part.properties).unwrap_or_else(|| {
            warnings.add(WarningKind::MissingMaterial, line, || {
                "a triangle names a property that is not there".into()
            });
            Default::default()
        });
        if paints[0].hides_layers {
            warnings.add(WarningKind::NotShown, line, || {
                "of a triangle's layers, only the top texture is shown".into()
            });
        }
        corner_paints.add(face as usize, &paints, settings.budget)?;

        let surface = paints[0].surface;
        let slot = *slots.entry(surface).or_insert_with(|| {
            surfaces.push(surface);
            surfaces.len() as u32 - 1
        });
        let trail = if settings.has_lines {
            Trail::on_line(line, face)
        } else {
            Trail::binary(face)
        };
        draft.push_run(FaceRun {
            primitive: Primitive::Polygon,
            corners_each: 3,
            faces: 1,
            slot,
            trail,
        });
    }
    corner_paints.apply_to(&mut draft.geometry);

    let why_unusable = |_| "one of its vertices is not finite, or not there".into();
    let mut shape = draft.finish(
        settings.is_indexed,
        settings.budget,
        &mut warnings,
        &why_unusable,
    )?;
    if let Some(shape) = &mut shape {
        shape.source.file = part.file;
    }
    Ok(BuiltMesh {
        shape,
        surfaces,
        unused_vertices,
        warnings,
    })
}

/// Gives the draft its origin, positions and indices. Returns how many of the vertices no triangle uses.
fn add_positions(object: &Object, draft: &mut Draft, budget: &Budget) -> Result<usize> {
    let count = object.vertices.len();
    budget.charge(count + object.triangles.len(), size_of::<[f32; 3]>())?;

    let finite = object
        .vertices
        .iter()
        .copied()
        .filter(|point| point.is_finite());
    let origin = build::origin_for(&Bounds::around(finite));
    draft.origin = origin;

    // Every bad index names one extra vertex, whose faces are then skipped.
    let geometry = &mut draft.geometry;
    geometry.positions = object
        .vertices
        .iter()
        .map(|&point| narrow(point - origin))
        .collect();
    build::add_unusable_vertex(geometry);

    let corners = object
        .triangles
        .iter()
        .flat_map(|(_, triangle)| triangle.vertices);
    let indices: Vec<u32> = corners.map(|vertex| vertex.min(count as u32)).collect();
    let has_bad_index = indices.contains(&(count as u32));
    geometry.indices = Some(indices);

    weld::drop_unused(geometry);
    Ok(count + usize::from(has_bad_index) - geometry.positions.len())
}

/// Returns `None` if a property is named but not there.
fn paints_of(triangle: Triangle, object: &Object, properties: &Properties) -> Option<[Paint; 3]> {
    let or = |written: u32, fallback: u32| if written == ABSENT { fallback } else { written };
    let [first, second, third] = triangle.properties;

    // Without a first index, the object's property applies to the whole triangle.
    let uses_default = first == ABSENT && object.group != ABSENT;
    let group = if uses_default {
        object.group
    } else {
        or(triangle.group, object.group)
    };
    if group == ABSENT {
        return Some(Default::default());
    }
    if first == ABSENT {
        return Some([properties.paint(group, or(object.property, 0))?; 3]);
    }

    let paint = |index| properties.paint(group, or(index, first));
    Some([paint(first)?, paint(second)?, paint(third)?])
}

impl CornerPaints {
    fn add(&mut self, face: usize, paints: &[Paint; 3], budget: &Budget) -> Result<()> {
        let first_corner = 3 * face;
        let has_colors = paints[0].color.is_some();
        let has_texcoords = paints[0].texcoord.is_some();

        if has_colors || has_texcoords {
            let charged = self.colors.len().max(self.texcoords.len());
            budget.charge(first_corner + 3 - charged, PAINTED_CORNER_BYTES)?;
        }
        if has_colors {
            // The alpha of a colour only blends it with other layers.
            let solid = |color: Vec4| color.with_w(1.0).to_array().map(byte_from_unit);
            self.colors.resize(first_corner, NO_COLOR);
            self.colors
                .extend(paints.map(|paint| paint.color.map_or(NO_COLOR, solid)));
        }
        if has_texcoords {
            self.texcoords.resize(first_corner, [0.0; 2]);
            self.texcoords
                .extend(paints.map(|paint| paint.texcoord.unwrap_or_default()));
        }
        Ok(())
    }

    /// Gives each corner a vertex of its own, unless no corner has an attribute.
    fn apply_to(self, geometry: &mut Geometry) {
        if self.colors.is_empty() && self.texcoords.is_empty() {
            return;
        }

        let corners = geometry.indices.take().unwrap_or_default();
        *geometry = Geometry {
            colors: self.colors,
            texcoords: self.texcoords,
            ..geometry.gather(&corners)
        };
        build::pad_attributes(geometry);
    }
}
