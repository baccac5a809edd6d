//! Decides, without OpenGL, which buffers a scene gets and which draws use them.
//!
//! A shape placed several times is stored once and drawn instanced. Small shapes placed once are moved into world
//! space and share buffers. Either way neighbours go together, so that whole groups can be culled and sorted.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use glam::{DAffine3, DVec3, Vec3A};

use crate::math::{Bounds, narrow, widen};
use crate::scene::{Geometry, InstanceId, MaterialId, Pose, Scene, Topology};

/// A shape with more vertices gets buffers of its own.
const SMALL_SHAPE: usize = 8192;
const BATCH_VERTICES: usize = 32_768;
const CLUSTER_CORNERS: usize = 16_384;
/// A shape with more parts has them regrouped by material.
const MANY_PARTS: usize = 32;
/// Up to this many instances of a translucent shape are sorted one by one.
const SORTED_INSTANCES: usize = 2000;

/// One set of vertex buffers.
#[derive(Debug)]
pub struct Mesh {
    /// The instances whose vertices it holds. Unless it is baked there is one, which stands for its shape.
    pub members: Vec<InstanceId>,
    pub is_baked: bool,
    /// Stretches of the members' corners in the order of the buffer; empty if that is the shape's own.
    pieces: Vec<(usize, Range<usize>)>,
}

/// What is placed as one: it is culled and sorted as a whole.
#[derive(Debug)]
pub struct Batch {
    pub mesh: usize,
    pub placement: Placement,
    pub draws: Range<usize>,
}

#[derive(Debug, PartialEq)]
pub enum Placement {
    /// In world space already, relative to the plan's origin, within these bounds.
    Baked(Bounds),
    Single(InstanceId),
    /// A stretch of the plan's rows.
    Instanced(Range<usize>),
}

#[derive(Debug)]
pub struct Draw {
    pub topology: Topology,
    pub material: Option<MaterialId>,
    /// Consecutive, so that those which are visible merge into one call.
    pub spans: Vec<Span>,
}

#[derive(Debug)]
pub struct Span {
    pub corners: Range<usize>,
    pub instance: InstanceId,
    /// In the mesh's space.
    pub bounds: Bounds,
}

#[derive(Debug, Default)]
pub struct Plan {
    pub origin: DVec3,
    pub meshes: Vec<Mesh>,
    pub groups: Vec<Batch>,
    pub draws: Vec<Draw>,
    /// The instances that are drawn instanced.
    pub rows: Vec<InstanceId>,
    /// Over all instances.
    pub corners: usize,
}

/// Which attributes a geometry has; only equal ones can share buffers.
fn layout(geometry: &Geometry) -> [bool; 4] {
    [
        geometry.normals.is_empty(),
        geometry.texcoords.is_empty(),
        geometry.colors.is_empty(),
        geometry.indices.is_none(),
    ]
}

/// A point's place along a curve that fills the box and keeps neighbours together (Morton order).
fn curve_place(point: DVec3, bounds: &Bounds) -> u64 {
    let cell = ((point - bounds.min) / bounds.size().max_element() * 1023.0)
        .as_uvec3()
        .min(glam::UVec3::splat(1023));
    let spread = |bits: u32| {
        [
            (16, 0x0300_00ff),
            (8, 0x0300_f00f),
            (4, 0x030c_30c3),
            (2, 0x0924_9249),
        ]
        .into_iter()
        .fold(u64::from(bits), |bits, (shift, mask)| {
            (bits | bits << shift) & mask
        })
    };
    spread(cell.x) | spread(cell.y) << 1 | spread(cell.z) << 2
}

impl Plan {
    pub fn new(scene: &Scene, pose: &Pose) -> Self {
        let boxes: Vec<Bounds> = scene
            .instance_ids()
            .map(|id| pose.placed(scene, id).world_bounds())
            .collect();
        let whole = boxes.iter().copied().fold(Bounds::EMPTY, Bounds::union);
        let mut moves = vec![false; scene.nodes.len()];
        for (number, node) in scene.nodes.iter().enumerate() {
            moves[number] =
                !node.steps.is_empty() || node.parent.is_some_and(|parent| moves[parent.index()]);
        }
        let mut plan = Self {
            origin: whole.center(),
            corners: scene
                .instance_ids()
                .map(|id| scene.shape_of(id).geometry.corner_count())
                .sum(),
            ..Self::default()
        };
        let mut ordered: Vec<InstanceId> = scene
            .instance_ids()
            .filter(|&id| !scene.shape_of(id).parts.is_empty())
            .collect();
        ordered.sort_by_cached_key(|&id| {
            (
                scene.instances[id].shape,
                curve_place(boxes[id.index()].center(), &whole),
            )
        });
        let mut small = Vec::new();
        for copies in ordered.chunk_by(|&a, &b| {
            scene.instances[a].shape == scene.instances[b].shape
                && pose.deformed(a).is_none()
                && pose.deformed(b).is_none()
        }) {
            let (first, instance) = (copies[0], &scene.instances[copies[0]]);
            // In a batch, 32 bits must reach across the whole scene and still resolve the shape.
            let keeps_detail = boxes[first.index()].radius() > whole.radius() * 1e-4;
            let is_still = !moves[instance.node.index()] && instance.deformer.is_none();
            // Baking a mirror in would turn its faces inside out.
            let is_plain = is_still
                && pose.world_from_node[instance.node.index()]
                    .matrix3
                    .determinant()
                    > 0.0;
            if copies.len() == 1
                && scene.instances.len() > 1
                && is_plain
                && keeps_detail
                && scene.shape_of(first).geometry.positions.len() <= SMALL_SHAPE
            {
                small.push(first);
            } else {
                plan.add_shape(scene, pose, copies);
            }
        }
        small.sort_by_cached_key(|&id| {
            (
                layout(&scene.shape_of(id).geometry),
                curve_place(boxes[id.index()].center(), &whole),
            )
        });
        for alike in small.chunk_by(|&a, &b| {
            layout(&scene.shape_of(a).geometry) == layout(&scene.shape_of(b).geometry)
        }) {
            let mut vertices = 0;
            let is_full = |id: &InstanceId| {
                vertices = if vertices >= BATCH_VERTICES {
                    0
                } else {
                    vertices
                } + scene.shape_of(*id).geometry.positions.len();
                vertices >= BATCH_VERTICES
            };
            alike
                .split_inclusive(is_full)
                .for_each(|members| plan.add_batch(scene, members, &boxes));
        }
        plan
    }

    /// Adds a draw for each run of spans with one topology and material, and returns their numbers.
    fn add_draws(
        &mut self,
        spans: impl Iterator<Item = (Topology, Option<MaterialId>, Span)>,
    ) -> Range<usize> {
        let first = self.draws.len();
        for (topology, material, span) in spans {
            match self.draws[first..].last_mut() {
                Some(last) if (last.topology, last.material) == (topology, material) => {
                    last.spans.push(span)
                }
                _ => self.draws.push(Draw {
                    topology,
                    material,
                    spans: vec![span],
                }),
            }
        }
        first..self.draws.len()
    }

    fn add_batch(&mut self, scene: &Scene, members: &[InstanceId], boxes: &[Bounds]) {
        let from_world = DAffine3::from_translation(-self.origin);
        let parts_of = |(member, &id): (usize, &InstanceId)| {
            scene.shape_of(id).parts.iter().map(move |part| {
                (
                    part.topology,
                    scene.instances[id].material(part.slot),
                    member,
                    part.corners.clone(),
                )
            })
        };
        let mut pieces: Vec<_> = members.iter().enumerate().flat_map(parts_of).collect();
        pieces.sort_by_key(|piece| (piece.0, piece.1));
        let mut end = 0;
        let draws = self.add_draws(pieces.iter().map(|(topology, material, member, corners)| {
            end += corners.len();
            (
                *topology,
                *material,
                Span {
                    corners: end - corners.len()..end,
                    instance: members[*member],
                    bounds: boxes[members[*member].index()].transformed(&from_world),
                },
            )
        }));
        let bounds = members
            .iter()
            .map(|id| boxes[id.index()])
            .fold(Bounds::EMPTY, Bounds::union)
            .transformed(&from_world);
        self.groups.push(Batch {
            mesh: self.meshes.len(),
            placement: Placement::Baked(bounds),
            draws,
        });
        self.meshes.push(Mesh {
            members: members.to_vec(),
            is_baked: true,
            pieces: pieces.into_iter().map(|piece| (piece.2, piece.3)).collect(),
        });
    }

    fn add_shape(&mut self, scene: &Scene, pose: &Pose, copies: &[InstanceId]) {
        let shape = scene.shape_of(copies[0]);
        let mut blocks: Vec<_> = shape.blocks().iter().collect();
        // A deformed shape keeps its order, since a pose's vertices are uploaded as they are.
        let is_regrouped =
            shape.parts.len() > MANY_PARTS && scene.instances[copies[0]].deformer.is_none();
        if is_regrouped {
            blocks.sort_by_key(|block| (block.part.topology, block.part.slot));
        }
        // Mirrored copies go apart, since their front faces are wound the other way.
        let look_of = |id: InstanceId| {
            (
                &scene.instances[id].materials[..],
                pose.placed(scene, id).is_mirrored(),
            )
        };
        let mut by_look: BTreeMap<_, Vec<InstanceId>> = BTreeMap::new();
        copies
            .iter()
            .for_each(|&id| by_look.entry(look_of(id)).or_default().push(id));
        for ((materials, _), alike) in by_look {
            let mut end = 0;
            let draws = self.add_draws(blocks.iter().map(|block| {
                end += block.part.corners.len();
                let span = Span {
                    corners: end - block.part.corners.len()..end,
                    instance: alike[0],
                    bounds: block.bounds,
                };
                (
                    block.part.topology,
                    scene.instances[alike[0]].material(block.part.slot),
                    span,
                )
            }));
            let is_translucent = materials
                .iter()
                .flatten()
                .any(|&material| scene.materials[material].opacity < 1.0);
            let size = if is_translucent && alike.len() <= SORTED_INSTANCES {
                1
            } else {
                CLUSTER_CORNERS
                    .div_ceil(shape.geometry.corner_count())
                    .max(16)
            };
            for cluster in alike.chunks(size) {
                let placement = if let [only] = cluster {
                    Placement::Single(*only)
                } else {
                    Placement::Instanced(self.rows.len()..self.rows.len() + cluster.len())
                };
                self.rows
                    .extend(cluster.iter().filter(|_| cluster.len() > 1));
                self.groups.push(Batch {
                    mesh: self.meshes.len(),
                    placement,
                    draws: draws.clone(),
                });
            }
        }
        let pieces = blocks
            .iter()
            .filter(|_| is_regrouped)
            .map(|block| (0, block.part.corners.clone()))
            .collect();
        self.meshes.push(Mesh {
            members: vec![copies[0]],
            is_baked: false,
            pieces,
        });
    }

    /// What goes into a mesh's buffers: for most large shapes, the scene's own arrays.
    pub fn stage<'a>(&self, mesh: &Mesh, scene: &'a Scene, pose: &Pose) -> Cow<'a, Geometry> {
        let geometry_of = |member: usize| &scene.shape_of(mesh.members[member]).geometry;
        if mesh.pieces.is_empty() {
            return Cow::Borrowed(geometry_of(0));
        }
        let mut staged = Geometry::default();
        let mut append = |member: usize, vertices: Range<usize>| {
            let transform = mesh.is_baked.then(|| {
                DAffine3::from_translation(-self.origin)
                    * pose.placed(scene, mesh.members[member]).world_from_stored
            });
            append_vertices(
                &mut staged,
                geometry_of(member),
                vertices,
                &transform.unwrap_or_default(),
            )
        };
        if geometry_of(0).indices.is_none() {
            mesh.pieces
                .iter()
                .for_each(|(member, corners)| _ = append(*member, corners.clone()));
            return Cow::Owned(staged);
        }
        let bases: Vec<u32> = (0..mesh.members.len())
            .map(|member| append(member, 0..geometry_of(member).positions.len()))
            .collect();
        let mut indices = Vec::with_capacity(mesh.pieces.iter().map(|piece| piece.1.len()).sum());
        for (member, corners) in &mesh.pieces {
            indices.extend(
                geometry_of(*member).indices.as_deref().unwrap_or_default()[corners.clone()]
                    .iter()
                    .map(|index| index + bases[*member]),
            );
        }
        Cow::Owned(Geometry {
            indices: Some(indices),
            ..staged
        })
    }
}

/// Returns the number of the first vertex appended.
fn append_vertices(
    to: &mut Geometry,
    from: &Geometry,
    vertices: Range<usize>,
    transform: &DAffine3,
) -> u32 {
    let (first, normals) = (
        to.positions.len() as u32,
        from.normals.get(vertices.clone()).unwrap_or_default(),
    );
    if transform.matrix3 == glam::DMat3::IDENTITY {
        to.positions.extend(
            from.positions[vertices.clone()]
                .iter()
                .map(|&position| narrow(widen(position) + transform.translation)),
        );
        to.normals.extend(normals);
    } else {
        let turn = glam::Mat3A::from(super::normal_transform(&transform.matrix3));
        to.positions.extend(
            from.positions[vertices.clone()]
                .iter()
                .map(|&position| narrow(transform.transform_point3(widen(position)))),
        );
        to.normals.extend(
            normals
                .iter()
                .map(|&normal| (turn * Vec3A::from(normal)).to_array()),
        );
    }
    to.texcoords
        .extend(from.texcoords.get(vertices.clone()).unwrap_or_default());
    to.colors
        .extend(from.colors.get(vertices).unwrap_or_default());
    first
}
