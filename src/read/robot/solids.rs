//! Hangs the meshes and primitives of a link under its node.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use glam::{DAffine3, DMat3};

use super::description::{Description, Form, MeshReference, Solid};
use super::paint::Palette;
use super::primitives::Primitive;
use super::reader::Reader;
use crate::diagnostic::{Result, WarningKind};
use crate::limits;
use crate::math::{Axis, Bounds, widen};
use crate::scene::material::Provenance;
use crate::scene::merge::Subtree;
use crate::scene::robot::{MissingMesh, Placement, Robot, ShownGeometry};
use crate::scene::{FileId, Format, Instance, Node, NodeId, Pose, Scene, ShapeId};

/// A mesh's name, with the file that has it.
type Mention<'d> = (FileId, &'d str);

pub struct Placer<'d> {
    paths: HashMap<Mention<'d>, Option<PathBuf>>,
    /// The shape last made for each file and line, which a macro or an include may place many times.
    primitives: HashMap<(FileId, u32), (&'d Primitive, ShapeId)>,
    palette: Palette,
}

impl<'d> Placer<'d> {
    /// Finds the meshes that are to be shown, and reads them in parallel.
    pub fn new(
        reader: &mut Reader,
        description: &'d Description,
        shown: ShownGeometry,
    ) -> Result<Self> {
        let mut paths = HashMap::default();
        let mut found = Vec::new();

        for solid in description.links.iter().flat_map(|link| &link.solids) {
            if let Form::Mesh(mesh) = &solid.form
                && shown.includes(solid.role)
            {
                reader.load.job.check()?;
                paths
                    .entry((solid.at.file, mesh.uri.as_str()))
                    .or_insert_with(|| {
                        reader
                            .find(&mesh.uri, solid.at)
                            .inspect(|path| found.push(path.clone()))
                    });
            }
        }
        reader.load.read_ahead(&found)?;

        Ok(Self {
            paths,
            primitives: HashMap::default(),
            palette: Palette::default(),
        })
    }

    /// The link's node must be the last one of the scene.
    pub fn place_solids(
        &mut self,
        reader: &mut Reader,
        robot: &mut Robot,
        link: usize,
        solids: &'d [Solid],
    ) -> Result<()> {
        for solid in solids {
            if !robot.shown.includes(solid.role) {
                continue;
            }
            reader.load.job.check()?;

            let first_instance = reader.load.scene.instances.len();
            let root = Node {
                name: node_name(solid),
                parent: Some(robot.links[link].node),
                parent_from_node: solid.link_from_solid,
                ..Node::default()
            };
            let node = match &solid.form {
                Form::Primitive(primitive) => {
                    self.place_primitive(reader, solid, primitive, root)?
                }
                Form::Mesh(mesh) => self.place_mesh(reader, solid, mesh, root)?,
            };

            if let Some(node) = node {
                self.paint(reader, solid, first_instance)?;
                robot.placements.push(Placement {
                    node,
                    link,
                    role: solid.role,
                    is_plane: matches!(solid.form, Form::Primitive(Primitive::Plane { .. })),
                    place: solid.at,
                });
            } else if let Form::Mesh(mesh) = &solid.form {
                robot.missing_meshes.push(MissingMesh {
                    uri: mesh.uri.clone(),
                    place: solid.at,
                });
            }
        }
        Ok(())
    }

    fn place_primitive(
        &mut self,
        reader: &mut Reader,
        solid: &Solid,
        primitive: &'d Primitive,
        root: Node,
    ) -> Result<Option<NodeId>> {
        let line = (solid.at.file, solid.at.spot.line());
        let shape = match self.primitives.get(&line) {
            Some(&(known, shape)) if known == primitive => shape,
            _ => {
                let Some(shape) = primitive.shape(reader.load, solid.at)? else {
                    return Ok(None);
                };
                ShapeId::push(&mut reader.load.scene.shapes, shape)
            }
        };
        self.primitives.insert(line, (primitive, shape));

        let scene = &mut reader.load.scene;
        limits::INSTANCES.check(scene.nodes.len() + scene.instances.len() + 2)?;
        let node = NodeId::push(&mut scene.nodes, root);
        scene.instances.push(Instance {
            node,
            shape,
            materials: Arc::new([None]),
            deformer: None,
        });
        Ok(Some(node))
    }

    fn place_mesh(
        &self,
        reader: &mut Reader,
        solid: &Solid,
        mesh: &MeshReference,
        mut root: Node,
    ) -> Result<Option<NodeId>> {
        let Some(mut model) = self.model(reader, solid, mesh)? else {
            return Ok(None);
        };
        root.parent_from_node *=
            DAffine3::from_scale(mesh.scale) * meters_from_model(model.scene());

        if let Some(submesh) = &mesh.submesh {
            let Some(part) = model.part_named(&submesh.name) else {
                let message = format!("mesh {} has no submesh named {}", mesh.uri, submesh.name);
                reader.warn(WarningKind::MissingModel, solid.at, message);
                return Ok(None);
            };
            if submesh.is_centered {
                let center = bounds_of(&part, &reader.load.scene).center();
                root.parent_from_node *= DAffine3::from_translation(-center);
            }
            model = Arc::new(part);
        }
        reader.load.link(&model, root).map(Some)
    }

    /// `None`, with a warning, if the mesh cannot be had.
    fn model(
        &self,
        reader: &mut Reader,
        solid: &Solid,
        mesh: &MeshReference,
    ) -> Result<Option<Arc<Subtree>>> {
        let message = match &self.paths[&(solid.at.file, mesh.uri.as_str())] {
            Some(path) => match reader.load.linked(path)? {
                Ok(model) => return Ok(Some(model)),
                Err(cause) => format!("mesh {} cannot be read: {cause}", mesh.uri),
            },
            None => reader
                .not_found("mesh", &mesh.uri, solid.at)
                .message()
                .to_owned(),
        };
        reader.warn(WarningKind::MissingModel, solid.at, message);
        Ok(None)
    }

    /// Gives a solid's material to the instances from `first_instance` on.
    fn paint(&mut self, reader: &mut Reader, solid: &Solid, first_instance: usize) -> Result<()> {
        if solid.paint.is_none() && solid.opacity == 1.0 {
            return Ok(());
        }
        let keeps_own = reader.load.scene.format == Format::Urdf;

        for number in first_instance..reader.load.scene.instances.len() {
            let scene = &reader.load.scene;
            let instance = &scene.instances[number];
            let last_slot = scene.shapes[instance.shape]
                .parts
                .iter()
                .map(|part| part.slot)
                .max();
            let mut materials: Vec<_> = (0..=last_slot.unwrap_or(0))
                .map(|slot| instance.material(slot))
                .collect();

            for material in &mut materials {
                let is_own = material.is_some_and(|id| {
                    reader.load.scene.materials[id].provenance != Provenance::Default
                });
                if let Some(paint) = &solid.paint
                    && !(is_own && keeps_own)
                {
                    *material = self.palette.material(reader, paint)?.or(*material);
                }
                if solid.opacity < 1.0 {
                    *material = Some(self.palette.faded(
                        &mut reader.load.scene,
                        *material,
                        solid.opacity,
                    ));
                }
            }
            reader.load.scene.instances[number].materials = materials.into();
        }
        Ok(())
    }
}

fn node_name(solid: &Solid) -> String {
    let form = match &solid.form {
        Form::Primitive(primitive) => primitive.name(),
        Form::Mesh(mesh) => mesh.uri.rsplit(['/', '\\']).next().unwrap_or_default(),
    };
    match &solid.name {
        Some(name) => name.clone(),
        None => format!("{} {form}", solid.role.name()),
    }
}

/// RViz and Gazebo apply a mesh's unit. They ignore COLLADA's up axis, and turn only glTF.
fn meters_from_model(model: &Scene) -> DAffine3 {
    let turn = if model.format == Format::Gltf {
        Axis::Y.turned_to(Axis::Z)
    } else {
        DMat3::IDENTITY
    };
    DAffine3::from_mat3(turn * model.unit_meters.unwrap_or(1.0))
}

/// The tight box around a part, whose shapes `whole` holds.
fn bounds_of(part: &Subtree, whole: &Scene) -> Bounds {
    let pose = Pose::new(part.scene(), None);
    let bounds = part.scene().instances.iter().map(|instance| {
        let shape = &whole.shapes[instance.shape];
        let file_from_node = pose.world_from_node[instance.node.index()];
        let positions = shape.geometry.positions.iter();
        Bounds::around(
            positions
                .map(|&position| file_from_node.transform_point3(shape.origin + widen(position))),
        )
    });
    bounds.fold(Bounds::EMPTY, Bounds::union)
}
