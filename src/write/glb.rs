//! GLB: the hierarchy, instancing and names as they are, in metres and with Y up.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::io::Write;
use std::path::Path;

use foldhash::HashMap;
use glam::{DAffine3, DMat3, DQuat, DVec3, Vec3};
use serde_json::{Value, json};

use super::Export;
use super::glb_builder::GltfBuilder;
use super::glb_material::{MaterialVariant, Materials};
use crate::build::{normals, weld};
use crate::diagnostic::{Result, Warnings};
use crate::math::{Axis, linear_from_srgb};
use crate::scene::geometry::NO_COLOR;
use crate::scene::{Geometry, InstanceId, MaterialId, ShapeId, Topology};

const FLOAT: u32 = 5126;
const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
const VERTICES: u32 = 34962;
const INDICES: u32 = 34963;

impl GltfBuilder {
    /// `details` holds the accessor's type and whatever else it needs.
    fn add_accessor<T: bytemuck::Pod>(
        &mut self,
        items: impl Iterator<Item = T>,
        component: u32,
        mut details: Value,
    ) -> Result<usize> {
        let target = if component == UNSIGNED_INT {
            INDICES
        } else {
            VERTICES
        };
        let mut count = 0;
        let view = self.add_view(items.inspect(|_| count += 1), Some(target))?;

        details["bufferView"] = json!(view);
        details["componentType"] = json!(component);
        details["count"] = json!(count);
        self.add("accessors", details)
    }

    /// Adds a node. glTF has no shear, so a sheared one becomes two, each with a rotation.
    fn add_node(
        &mut self,
        mut node: Value,
        transform: &DAffine3,
        mut children: Vec<usize>,
        mut mesh: Option<usize>,
    ) -> Result<usize> {
        let (rotation, scale, inner) = factor(transform.matrix3);
        if let Some(inner) = inner {
            children = vec![self.add_node(
                json!({}),
                &DAffine3::from_quat(inner),
                children,
                mesh.take(),
            )?];
        }
        let members = [
            (
                transform.translation != DVec3::ZERO,
                "translation",
                json!(transform.translation.to_array()),
            ),
            (
                rotation != DQuat::IDENTITY,
                "rotation",
                json!(rotation.to_array().map(|x| x.clamp(-1.0, 1.0))),
            ),
            (scale != DVec3::ONE, "scale", json!(scale.to_array())),
            (!children.is_empty(), "children", json!(children)),
            (mesh.is_some(), "mesh", json!(mesh)),
        ];
        members
            .into_iter()
            .filter(|member| member.0)
            .for_each(|(_, key, value)| node[key] = value);
        self.add("nodes", node)
    }
}

/// A matrix as rotation times scale, times a second rotation where it has shear (one-sided Jacobi SVD).
fn factor(matrix: DMat3) -> (DQuat, DVec3, Option<DQuat>) {
    let (mut columns, mut inner) = (matrix, DMat3::IDENTITY);
    for (i, j) in [(0, 1), (1, 2), (2, 0)].into_iter().cycle().take(60) {
        let (a, b) = (columns.col(i), columns.col(j));
        if a.dot(b).abs() > 1e-6 * a.length() * b.length() {
            let turn = DMat3::from_axis_angle(
                DVec3::AXES[3 - i - j],
                (2.0 * a.dot(b) / (a.length_squared() - b.length_squared())).atan() / 2.0,
            );
            (columns, inner) = (columns * turn, turn.transpose() * inner);
        }
    }
    // A flattened matrix has columns of no length, whose directions the others must supply.
    let longest = DVec3::from([0, 1, 2].map(|n| columns.col(n).length())).max_position();
    let (next, last) = ((longest + 1) % 3, (longest + 2) % 3);
    let first = columns.col(longest).normalize_or(DVec3::AXES[longest]);
    let second = match columns.col(next).length() >= columns.col(last).length() {
        true => columns.col(next).reject_from_normalized(first),
        false => columns.col(last).cross(first),
    };
    let has_length = second.length() > columns.col(longest).length() * 1e-9;
    let second = if has_length {
        second.normalize()
    } else {
        first.any_orthonormal_vector()
    };
    let mut axes = DMat3::IDENTITY;
    (
        *axes.col_mut(longest),
        *axes.col_mut(next),
        *axes.col_mut(last),
    ) = (first, second, first.cross(second));
    let scale = DVec3::from([0, 1, 2].map(|n| columns.col(n).dot(axes.col(n))));
    (
        DQuat::from_mat3(&axes).normalize(),
        scale,
        (inner != DMat3::IDENTITY).then(|| DQuat::from_mat3(&inner).normalize()),
    )
}

/// A shape's accessors, which all meshes made of it share.
struct Accessors {
    attributes: Vec<(&'static str, usize)>,
    colors: Option<usize>,
    /// For each topology and slot: the indices, and whether any of their vertices has a colour.
    primitives: Vec<(Topology, u32, usize, bool)>,
}

/// A shape's vertices, or those of one deformed instance of it.
type Vertices = (ShapeId, Option<InstanceId>);

struct Writer<'a> {
    export: &'a Export<'a>,
    document: GltfBuilder,
    materials: Materials<'a>,
    accessors: HashMap<Vertices, Accessors>,
    meshes: HashMap<(Vertices, &'a [Option<MaterialId>]), usize>,
}

pub fn write(
    export: &Export,
    path: &Path,
    out: &mut dyn Write,
    lost: &mut Vec<&'static str>,
    warnings: &mut Warnings,
) -> Result<()> {
    let (scene, pose) = (export.scene, export.pose);
    let mut writer = Writer {
        export,
        document: GltfBuilder::new(path),
        materials: Materials::new(scene, lost, warnings),
        accessors: HashMap::default(),
        meshes: HashMap::default(),
    };
    let (mut children, mut meshes, mut roots) = (
        vec![Vec::new(); scene.nodes.len()],
        vec![None; scene.nodes.len()],
        Vec::new(),
    );
    for &id in export.instances {
        let (instance, shape, mesh) = (&scene.instances[id], scene.shape_of(id), writer.mesh(id)?);
        let (node, named) = (instance.node.index(), json!({ "name": scene.name_of(id) }));
        if instance
            .deformer
            .as_ref()
            .is_some_and(|deformer| deformer.skin.is_some())
        {
            roots.push(writer.document.add_node(
                named,
                &pose.placed(scene, id).world_from_stored,
                Vec::new(),
                Some(mesh),
            )?);
        } else if shape.origin == DVec3::ZERO && meshes[node].is_none() {
            meshes[node] = Some(mesh);
        } else {
            children[node].push(writer.document.add_node(
                json!({ "name": shape.name }),
                &DAffine3::from_translation(shape.origin),
                Vec::new(),
                Some(mesh),
            )?);
        }
        export.job.advance(shape.geometry.corner_count() as u64)?;
    }
    let mut document = writer.document;
    // Children before parents, which is how each learns its children's numbers. Branches with nothing on them drop out.
    for (number, node) in scene.nodes.iter().enumerate().rev() {
        let mut own = std::mem::take(&mut children[number]);
        if !own.is_empty() || meshes[number].is_some() {
            own.reverse();
            let added = document.add_node(
                json!({ "name": node.name }),
                &node.transform(&pose.parameters),
                own,
                meshes[number],
            )?;
            node.parent
                .map_or(&mut roots, |parent| &mut children[parent.index()])
                .push(added);
        }
    }
    roots.reverse();
    let upright = DAffine3::from_mat3(
        export.up.turned_to(Axis::Y) * export.scale * scene.unit_meters.unwrap_or(1.0),
    );
    if upright != DAffine3::IDENTITY {
        roots = vec![document.add_node(json!({ "name": "root" }), &upright, roots, None)?];
    }
    document.add("scenes", json!({ "nodes": roots }))?;

    document.write_glb(out)
}

impl Writer<'_> {
    fn mesh(&mut self, id: InstanceId) -> Result<usize> {
        let (instance, shape) = (
            &self.export.scene.instances[id],
            self.export.scene.shape_of(id),
        );
        let own = instance.deformer.as_ref().map(|_| id);
        let key = ((instance.shape, own), &instance.materials[..]);
        if let Some(&mesh) = self.meshes.get(&key) {
            return Ok(mesh);
        }
        let accessors = match self.accessors.entry((instance.shape, own)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                place.insert(add_accessors(&mut self.document, self.export, id)?)
            }
        };
        let mut primitives = Vec::new();
        for &(topology, slot, indices, has_colors) in &accessors.primitives {
            let look = MaterialVariant {
                material: instance.material(slot),
                has_texcoords: !shape.geometry.texcoords.is_empty(),
                has_colors,
            };
            let (material, shows_colors) = self.materials.add(&mut self.document, look)?;
            let mut attributes = BTreeMap::from_iter(accessors.attributes.iter().copied());
            if shows_colors && let Some(colors) = accessors.colors {
                attributes.insert("COLOR_0", colors);
            }
            let mode = [0, 1, 4][topology.corners() - 1];
            primitives
                .push(json!({ "attributes": attributes, "indices": indices, "material": material, "mode": mode }));
        }
        Ok(*self.meshes.entry(key).or_insert(self.document.add(
            "meshes",
            json!({ "name": shape.name, "primitives": primitives }),
        )?))
    }
}

/// An instance's vertices as glTF wants them: indexed, with a normal on every one or on none.
fn indexed_geometry<'a>(export: &Export<'a>, id: InstanceId) -> Cow<'a, Geometry> {
    let shape = export.scene.shape_of(id);
    let placed = export.pose.placed(export.scene, id);
    let lacks_normals = placed.normals.contains(&normals::NONE);
    if shape.geometry.indices.is_some() && export.pose.deformed(id).is_none() && !lacks_normals {
        return Cow::Borrowed(&shape.geometry);
    }

    let mut geometry = Geometry {
        positions: placed.positions.to_vec(),
        normals: placed.normals.to_vec(),
        points: Vec::new(),
        ..shape.geometry.clone()
    };

    if lacks_normals {
        let corners: Vec<u32> = (0..geometry.corner_count())
            .map(|corner| geometry.vertex(corner) as u32)
            .collect();
        geometry = geometry.gather(&corners);

        let owners: Vec<u32> = (0..geometry.positions.len() as u32).collect();
        let triangles = shape
            .triangle_starts()
            .map(|corner| geometry.triangle(corner));
        let of_faces =
            normals::around_owners(&geometry.positions, triangles, &owners, owners.len());
        for (normal, of_face) in geometry.normals.iter_mut().zip(of_faces) {
            if *normal == normals::NONE {
                *normal = of_face.into();
            }
        }
    }

    weld::weld(&mut geometry);
    Cow::Owned(geometry)
}

fn linear_color(&color: &[u8; 4]) -> [u16; 4] {
    let stored = if color == NO_COLOR {
        [u8::MAX; 4]
    } else {
        color
    };
    let [red, green, blue, alpha] = stored.map(|byte| f32::from(byte) / 255.0);

    [
        linear_from_srgb(red),
        linear_from_srgb(green),
        linear_from_srgb(blue),
        alpha,
    ]
    .map(|value| (value * f32::from(u16::MAX)).round() as u16)
}

fn add_accessors(document: &mut GltfBuilder, export: &Export, id: InstanceId) -> Result<Accessors> {
    let geometry = indexed_geometry(export, id);
    let bounds = geometry.bounds();

    let details =
        json!({ "type": "VEC3", "min": bounds.min.to_array(), "max": bounds.max.to_array() });
    let positions = document.add_accessor(geometry.positions.iter().copied(), FLOAT, details)?;
    let mut attributes = vec![("POSITION", positions)];

    if !geometry.normals.is_empty() {
        let units = geometry
            .normals
            .iter()
            .map(|&normal| Vec3::from(normal).normalize_or(Vec3::Y));
        attributes.push((
            "NORMAL",
            document.add_accessor(units, FLOAT, json!({ "type": "VEC3" }))?,
        ));
    }

    if !geometry.texcoords.is_empty() {
        let from_top = geometry.texcoords.iter().map(|&[u, v]| [u, 1.0 - v]);
        attributes.push((
            "TEXCOORD_0",
            document.add_accessor(from_top, FLOAT, json!({ "type": "VEC2" }))?,
        ));
    }

    let mut colors = None;
    if !geometry.colors.is_empty() {
        let details = json!({ "type": "VEC4", "normalized": true });
        colors = Some(document.add_accessor(
            geometry.colors.iter().map(linear_color),
            UNSIGNED_SHORT,
            details,
        )?);
    }

    let mut parts: Vec<_> = export.scene.shape_of(id).parts.iter().collect();
    parts.sort_by_key(|part| (part.slot, part.topology));

    let mut primitives = Vec::with_capacity(1);
    for alike in parts.chunk_by(|a, b| (a.slot, a.topology) == (b.slot, b.topology)) {
        let vertices = alike
            .iter()
            .flat_map(|part| part.corners.clone())
            .map(|corner| geometry.vertex(corner));
        let has_colors = colors.is_some()
            && vertices
                .clone()
                .any(|vertex| geometry.colors[vertex] != NO_COLOR);

        let indices = vertices.map(|vertex| vertex as u32);
        let indices = document.add_accessor(indices, UNSIGNED_INT, json!({ "type": "SCALAR" }))?;
        primitives.push((alike[0].topology, alike[0].slot, indices, has_colors));
    }

    Ok(Accessors {
        attributes,
        colors,
        primitives,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]
        #[test]
        fn any_matrix_is_its_factors(numbers in prop::array::uniform9(prop_oneof![Just(0.0), Just(1.0), -5.0..5.0f64])) {
            let matrix = DMat3::from_cols_array(&numbers);
            let (rotation, scale, inner) = factor(matrix);
            let product = DMat3::from_quat(rotation) * DMat3::from_diagonal(scale) * DMat3::from_quat(inner.unwrap_or_default());
            prop_assert!(product.abs_diff_eq(matrix, 1e-4), "{} is not {}", product, matrix);
        }
    }
}
