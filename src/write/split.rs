//! A model as one mesh for each material, as simulators want it.

use std::path::Path;

use glam::{Affine2, DVec3};

use super::companions::{Companions, file_name_of, marked_text};
use super::images::Images;
use super::output::Output;
use super::{Export, element, mtl, obj, turned_normals};
use crate::build::{self, weld};
use crate::diagnostic::{Result, printable};
use crate::math::narrow;
use crate::scene::geometry::push_part;
use crate::scene::{Geometry, InstanceId, Map, MaterialId, Pose, Scene, Shape, Topology};

/// Only this much of a material's name goes into a file's.
const MOST_NAME_CHARACTERS: usize = 60;

/// All that has one material, as a scene of one shape in the coordinates of the file.
pub struct Group {
    /// It holds only letters, digits, `-` and `_`.
    pub name: String,
    pub scene: Scene,
    pose: Pose,
}

impl Group {
    /// How to write the group as part of a whole.
    pub fn export<'a>(&'a self, whole: &Export<'a>) -> Export<'a> {
        Export {
            scene: &self.scene,
            pose: &self.pose,
            instances: &[InstanceId(0)],
            scale: 1.0,
            up: whole.written_up,
            ..*whole
        }
    }
}

/// The groups are made one at a time. `keeps` chooses the parts by their topology.
pub fn groups<'a>(
    export: &'a Export,
    keeps: fn(Topology) -> bool,
) -> impl Iterator<Item = Group> + 'a {
    mtl::material_names(export)
        .into_iter()
        .filter_map(move |(material, name)| {
            let is_safe = |c: char| c.is_alphanumeric() || c == '-';
            let name: String = name
                .chars()
                .take(MOST_NAME_CHARACTERS)
                .map(|c| if is_safe(c) { c } else { '_' })
                .collect();

            let mut scene = export.scene.without_content();
            let first_map = material.and_then(|id| scene.materials[id].maps.first().copied());
            let shape = gather(export, material, first_map.as_ref(), keeps, &name);
            if shape.parts.is_empty() {
                return None;
            }

            // The texcoords have taken over the set and the transform of the first map.
            if let (Some(id), Some(first)) = (material, first_map) {
                for map in &mut scene.materials[id.index()].maps {
                    map.texcoord_set = 0;
                    let rest = map.uv_from_texcoord * first.uv_from_texcoord.inverse();
                    let is_taken_over = map.uv_from_texcoord == first.uv_from_texcoord;
                    map.uv_from_texcoord = if is_taken_over || !rest.is_finite() {
                        Affine2::IDENTITY
                    } else {
                        rest
                    };
                }
            }

            scene.place(shape, vec![material]);
            Some(Group {
                name,
                pose: Pose::new(&scene, None),
                scene,
            })
        })
}

fn gather(
    export: &Export,
    material: Option<MaterialId>,
    map: Option<&Map>,
    keeps: fn(Topology) -> bool,
    name: &str,
) -> Shape {
    let origin = build::origin_for(&export.bounds());
    let mut geometry = Geometry::default();
    let mut parts = Vec::new();

    for &id in export.instances {
        let shape = export.scene.shape_of(id);
        let own = shape.parts.iter().filter(|part| {
            keeps(part.topology) && export.scene.instances[id].material(part.slot) == material
        });
        if own.clone().next().is_none() {
            continue;
        }

        let placed = export.flattened(id);
        let normals: Vec<DVec3> = turned_normals(&placed).collect();
        let texcoords = shape
            .geometry
            .texcoord_set(map.map_or(0, |map| map.texcoord_set));
        let placement = map.map_or(Affine2::IDENTITY, |map| map.uv_from_texcoord);

        for part in own {
            let first = geometry.positions.len();
            for corner in part
                .starts()
                .flat_map(|start| element(&placed, part.topology, start))
            {
                let vertex = shape.geometry.vertex(corner);
                let at = geometry.positions.len();

                geometry
                    .positions
                    .push(narrow(placed.point(vertex) - origin));
                set(
                    &mut geometry.normals,
                    at,
                    normals.get(vertex).map(|&normal| narrow(normal)),
                );
                set(
                    &mut geometry.colors,
                    at,
                    shape.geometry.colors.get(vertex).copied(),
                );
                set(
                    &mut geometry.texcoords,
                    at,
                    texcoords
                        .get(vertex)
                        .map(|&uv| placement.transform_point2(uv.into()).into()),
                );
            }
            push_part(
                &mut parts,
                part.topology,
                0,
                first..geometry.positions.len(),
            );
        }
    }

    build::pad_attributes(&mut geometry);
    weld::weld(&mut geometry);
    Shape::new(name.to_owned(), origin, geometry, parts)
}

/// Gives the newest vertex a value, if it has one. Earlier vertices without one get zeros.
fn set<T: Copy + Default>(values: &mut Vec<T>, vertex: usize, value: Option<T>) {
    if let Some(value) = value {
        values.resize(vertex, T::default());
        values.push(value);
    }
}

/// Writes `NAME_MATERIAL.obj` for each material, each of one object and with a library of its own.
pub fn write_objs(
    export: &Export,
    path: &Path,
    images: &mut Images,
    output: &mut Output,
) -> Result<()> {
    let remark = format!(" as a part of {}", printable(&file_name_of(path)));
    let mark = format!("{}{remark}\n", obj::FIRST_LINE);
    let mut companions = Companions::of(path, Path::new(""), "");

    for group in groups(export, |_| true) {
        let name = companions.name_unless_foreign(&format!("_{}", group.name), "obj", |path| {
            marked_text(path, &mark).is_some()
        });
        obj::write(
            &group.export(export),
            &path.with_file_name(name),
            &remark,
            images,
            output,
        )?;
    }
    Ok(())
}
