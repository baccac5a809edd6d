//! Decides, without OpenGL, which buffers a scene gets and which draws use them.
//!
//! A shape placed several times is stored once and drawn instanced. Small shapes placed once are moved into world
//! space and share buffers. Either way neighbours go together, so that whole batches can be culled and sorted.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use glam::{DAffine3, DMat3, DVec3, Mat3A, UVec3, Vec3A};

use super::frame::{fitted, normal_transform};
use crate::inspect::print::solid;
use crate::math::{Bounds, narrow, widen};
use crate::scene::geometry::Block;
use crate::scene::{Geometry, InstanceId, MaterialId, Pose, Scene, Topology};

/// A shape with more vertices gets buffers of its own.
const SMALL_SHAPE: usize = 8192;
/// A shape whose radius is at most this share of the scene's is not baked: 32 bits could not resolve it.
const MIN_BAKED_RADIUS: f64 = 1e-4;
/// A shape with more texcoord sets is not baked, so that its layout fits a number.
const MOST_BAKED_SETS: usize = 32;

/// A baked batch is full once it has this many vertices.
const BAKED_BATCH_VERTICES: usize = 32_768;
/// An instanced batch is full once it has this many corners, over at least [`MIN_BATCH_INSTANCES`]. Only whole batches
/// are sorted by depth, so larger ones would draw more that is then covered.
const INSTANCED_BATCH_CORNERS: usize = 4096;
pub const MIN_BATCH_INSTANCES: usize = 16;
/// A shape with more parts has them regrouped by material.
const MANY_PARTS: usize = 32;
/// Up to this many instances of a translucent shape are sorted one by one.
const SORTED_INSTANCES: usize = 2000;

/// One set of vertex buffers.
#[derive(Debug)]
pub struct PlannedMesh {
    /// The instances whose vertices it holds. Unless it is baked there is one, which stands for its shape.
    pub members: Vec<InstanceId>,
    pub is_baked: bool,
    /// The members' corners in the order of the buffer; empty if that is the shape's own order.
    ranges: Vec<MemberRange>,
    is_solid: OnceLock<bool>,
}

impl PlannedMesh {
    /// The instance whose shape it holds just as the scene does, if there is one.
    pub fn unchanged_member(&self) -> Option<InstanceId> {
        self.ranges.is_empty().then(|| self.members[0])
    }

    /// Whether its one shape is closed and faces outward. That is found out on first use.
    pub fn is_solid(&self, scene: &Scene) -> bool {
        let shape = scene.shape_of(self.members[0]);
        *self.is_solid.get_or_init(|| solid::is_solid(shape))
    }
}

/// Some consecutive corners of one of a mesh's members.
#[derive(Debug)]
struct MemberRange {
    member: usize,
    corners: Range<usize>,
}

/// A part of a shape on its way into a baked mesh.
struct BakedPart {
    topology: Topology,
    material: Option<MaterialId>,
    range: MemberRange,
}

/// Draws of one mesh that are placed, culled and sorted as a whole.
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
    /// A range of the plan's rows.
    Instanced(Range<usize>),
}

/// The corners of a mesh that share a topology and a material.
#[derive(Debug)]
pub struct Draw {
    pub topology: Topology,
    pub material: Option<MaterialId>,
    /// Consecutive, so that those which are visible merge into one call.
    pub spans: Vec<DrawSpan>,
}

/// The smallest range of a draw that can be hidden or culled.
#[derive(Debug)]
pub struct DrawSpan {
    pub corners: Range<usize>,
    pub instance: InstanceId,
    /// In the mesh's space.
    pub bounds: Bounds,
}

#[derive(Debug, Default)]
pub struct Plan {
    pub origin: DVec3,
    pub meshes: Vec<PlannedMesh>,
    pub batches: Vec<Batch>,
    pub draws: Vec<Draw>,
    /// The instances that are drawn instanced.
    pub rows: Vec<InstanceId>,
    /// The number of corners over all instances.
    pub corners: usize,
}

/// Whether an instance's shape is indexed, and its attributes. Only shapes that agree in this can share buffers.
fn vertex_layout(scene: &Scene, id: InstanceId) -> (bool, u64) {
    let geometry = &scene.shape_of(id).geometry;
    let presence = geometry
        .columns()
        .map(|(_, column)| u64::from(!column.bytes().is_empty()));

    // The leading 1 tells how many columns there are.
    (
        geometry.indices.is_some(),
        presence.fold(1, |bits, is_present| bits << 1 | is_present),
    )
}

/// The Morton code of a point in a box, with ten bits an axis. Sorting by it keeps neighbours together.
fn morton_code(point: DVec3, bounds: &Bounds) -> u64 {
    const LAST_CELL: u32 = (1 << 10) - 1;

    let unit = (point - bounds.min) / bounds.size().max_element();
    let cell = (unit * f64::from(LAST_CELL)).as_uvec3();
    let cell = cell.min(UVec3::splat(LAST_CELL));
    spread_bits(cell.x) | spread_bits(cell.y) << 1 | spread_bits(cell.z) << 2
}

/// Puts two zeros between each two of the low ten bits.
fn spread_bits(bits: u32) -> u64 {
    let mut bits = u64::from(bits);
    bits = (bits | bits << 16) & 0x0300_00ff;
    bits = (bits | bits << 8) & 0x0300_f00f;
    bits = (bits | bits << 4) & 0x030c_30c3;
    (bits | bits << 2) & 0x0924_9249
}

/// For each node, whether it or one of its ancestors may be animated.
fn moving_nodes(scene: &Scene) -> Vec<bool> {
    let mut moves = vec![false; scene.nodes.len()];
    for (number, node) in scene.nodes.iter().enumerate() {
        let parent_moves = node.parent.is_some_and(|parent| moves[parent.index()]);
        moves[number] = !node.steps.is_empty() || parent_moves;
    }
    moves
}

/// How many copies of a shape go into each batch. All `copies` have the same materials.
fn instances_per_batch(scene: &Scene, copies: &[InstanceId]) -> usize {
    let mut materials = scene.instances[copies[0]].materials.iter().flatten();
    let is_translucent = materials.any(|&material| {
        let material = &scene.materials[material];
        material.effective_opacity() < 1.0 || material.transmission > 0.0
    });
    if is_translucent && copies.len() <= SORTED_INSTANCES {
        return 1;
    }

    let corners = scene.shape_of(copies[0]).geometry.corner_count();
    INSTANCED_BATCH_CORNERS
        .div_ceil(corners)
        .max(MIN_BATCH_INSTANCES)
}

impl Plan {
    pub fn new(scene: &Scene, pose: &Pose) -> Self {
        let world_bounds = |id: InstanceId| pose.placed(scene, id).world_bounds();
        let boxes: Vec<Bounds> = scene.instance_ids().map(world_bounds).collect();
        let whole = boxes.iter().copied().fold(Bounds::EMPTY, Bounds::union);
        let morton_of = |id: InstanceId| morton_code(boxes[id.index()].center(), &whole);

        let corners_of = |id: InstanceId| scene.shape_of(id).geometry.corner_count();
        let mut plan = Self {
            origin: whole.center(),
            corners: scene.instance_ids().map(corners_of).sum(),
            ..Self::default()
        };

        let moves = moving_nodes(scene);
        let can_bake = |id: InstanceId| {
            let instance = &scene.instances[id];
            let node = instance.node.index();
            let geometry = &scene.shape_of(id).geometry;
            let is_small = geometry.positions.len() <= SMALL_SHAPE
                && geometry.further_texcoords.len() < MOST_BAKED_SETS;
            let is_still = !moves[node] && instance.deformer.is_none();
            let keeps_detail = boxes[id.index()].radius() > whole.radius() * MIN_BAKED_RADIUS;
            // Baking a mirror in would turn its faces inside out.
            let keeps_winding = pose.world_from_node[node].matrix3.determinant() > 0.0;
            is_small && is_still && keeps_detail && keeps_winding
        };
        let share_vertices = |&a: &InstanceId, &b: &InstanceId| {
            scene.instances[a].shape == scene.instances[b].shape
                && pose.deformation(a).is_none()
                && pose.deformation(b).is_none()
        };

        // Give each shape a mesh, but for the small ones that are placed once.
        let has_parts = |&id: &InstanceId| !scene.shape_of(id).parts.is_empty();
        let mut ordered: Vec<InstanceId> = scene.instance_ids().filter(has_parts).collect();
        ordered.sort_by_cached_key(|&id| (scene.instances[id].shape, morton_of(id)));
        let mut small = Vec::new();
        for copies in ordered.chunk_by(share_vertices) {
            match *copies {
                [only] if scene.instances.len() > 1 && can_bake(only) => small.push(only),
                _ => plan.add_shape(scene, pose, copies),
            }
        }

        // Bake those into shared meshes.
        let layout_of = |id: InstanceId| vertex_layout(scene, id);
        small.sort_by_cached_key(|&id| (layout_of(id), morton_of(id)));
        for alike in small.chunk_by(|&a, &b| layout_of(a) == layout_of(b)) {
            plan.add_baked_batches(scene, alike, &boxes);
        }
        plan
    }

    /// Adds a span to the last draw if that is from `first_draw` on and matches it, or else to a new draw.
    fn push_span(
        &mut self,
        first_draw: usize,
        topology: Topology,
        material: Option<MaterialId>,
        span: DrawSpan,
    ) {
        match self.draws[first_draw..].last_mut() {
            Some(last) if last.topology == topology && last.material == material => {
                last.spans.push(span)
            }
            _ => self.draws.push(Draw {
                topology,
                material,
                spans: vec![span],
            }),
        }
    }

    /// Cuts instances with one vertex layout into batches. `boxes` holds the world bounds of every instance.
    fn add_baked_batches(&mut self, scene: &Scene, instances: &[InstanceId], boxes: &[Bounds]) {
        let mut start = 0;
        let mut vertices = 0;
        for (number, &id) in instances.iter().enumerate() {
            vertices += scene.shape_of(id).geometry.positions.len();
            let end = number + 1;
            if vertices >= BAKED_BATCH_VERTICES || end == instances.len() {
                self.add_baked_batch(scene, &instances[start..end], boxes);
                start = end;
                vertices = 0;
            }
        }
    }

    fn add_baked_batch(&mut self, scene: &Scene, members: &[InstanceId], boxes: &[Bounds]) {
        let mesh_from_world = DAffine3::from_translation(-self.origin);

        // Parts with one topology and material go together, so that they make one draw.
        let mut parts = Vec::new();
        for (member, &id) in members.iter().enumerate() {
            parts.extend(scene.shape_of(id).parts.iter().map(|part| BakedPart {
                topology: part.topology,
                material: scene.instances[id].material(part.slot),
                range: MemberRange {
                    member,
                    corners: part.corners.clone(),
                },
            }));
        }
        parts.sort_by_key(|part| (part.topology, part.material));

        let first_draw = self.draws.len();
        let mut start = 0;
        for part in &parts {
            let instance = members[part.range.member];
            let end = start + part.range.corners.len();
            let span = DrawSpan {
                corners: start..end,
                instance,
                bounds: boxes[instance.index()].transformed(&mesh_from_world),
            };
            self.push_span(first_draw, part.topology, part.material, span);
            start = end;
        }

        let member_boxes = members.iter().map(|id| boxes[id.index()]);
        let world_bounds = member_boxes.fold(Bounds::EMPTY, Bounds::union);
        self.batches.push(Batch {
            mesh: self.meshes.len(),
            placement: Placement::Baked(world_bounds.transformed(&mesh_from_world)),
            draws: first_draw..self.draws.len(),
        });
        self.meshes.push(PlannedMesh {
            members: members.to_vec(),
            is_baked: true,
            ranges: parts.into_iter().map(|part| part.range).collect(),
            is_solid: OnceLock::new(),
        });
    }

    /// Adds one mesh for a shape, and the batches that draw its copies.
    fn add_shape(&mut self, scene: &Scene, pose: &Pose, copies: &[InstanceId]) {
        let first = copies[0];
        let shape = scene.shape_of(first);

        // A deformed shape keeps its order, since a pose's vertices are uploaded as they are.
        let mut blocks: Vec<&Block> = shape.blocks().iter().collect();
        let mut ranges = Vec::new();
        if shape.parts.len() > MANY_PARTS && scene.instances[first].deformer.is_none() {
            blocks.sort_by_key(|block| (block.part.topology, block.part.slot));
            ranges.extend(blocks.iter().map(|block| MemberRange {
                member: 0,
                corners: block.part.corners.clone(),
            }));
        }

        // Mirrored copies are drawn apart, since their front faces are wound the other way.
        let mut by_appearance: BTreeMap<_, Vec<InstanceId>> = BTreeMap::new();
        for &id in copies {
            let materials = &scene.instances[id].materials[..];
            let is_mirrored = pose.placed(scene, id).is_mirrored();
            let appearance = (materials, is_mirrored);
            by_appearance.entry(appearance).or_default().push(id);
        }

        for alike in by_appearance.into_values() {
            let draws = self.add_shape_draws(scene, &blocks, alike[0]);
            for instances in alike.chunks(instances_per_batch(scene, &alike)) {
                self.add_shape_batch(instances, draws.clone());
            }
        }

        self.meshes.push(PlannedMesh {
            members: vec![first],
            is_baked: false,
            ranges,
            is_solid: OnceLock::new(),
        });
    }

    /// Adds the draws of a shape's blocks with one instance's materials, and returns their numbers.
    fn add_shape_draws(
        &mut self,
        scene: &Scene,
        blocks: &[&Block],
        instance: InstanceId,
    ) -> Range<usize> {
        let first_draw = self.draws.len();
        let mut start = 0;
        for block in blocks {
            let material = scene.instances[instance].material(block.part.slot);
            let end = start + block.part.corners.len();
            let span = DrawSpan {
                corners: start..end,
                instance,
                bounds: block.bounds,
            };
            self.push_span(first_draw, block.part.topology, material, span);
            start = end;
        }
        first_draw..self.draws.len()
    }

    /// Adds a batch that draws copies of the mesh that is added next.
    fn add_shape_batch(&mut self, instances: &[InstanceId], draws: Range<usize>) {
        let placement = if let [only] = instances {
            Placement::Single(*only)
        } else {
            let first_row = self.rows.len();
            self.rows.extend(instances);
            Placement::Instanced(first_row..self.rows.len())
        };
        self.batches.push(Batch {
            mesh: self.meshes.len(),
            placement,
            draws,
        });
    }

    /// What goes into a mesh's buffers: for most large shapes, the scene's own arrays.
    pub fn stage<'a>(
        &self,
        mesh: &PlannedMesh,
        scene: &'a Scene,
        pose: &Pose,
    ) -> Cow<'a, Geometry> {
        if let Some(id) = mesh.unchanged_member() {
            return Cow::Borrowed(&scene.shape_of(id).geometry);
        }

        let geometry_of = |member: usize| &scene.shape_of(mesh.members[member]).geometry;
        let mut staged = geometry_of(0).emptied();
        let mut append = |member: usize, vertices: Range<usize>| {
            let mesh_from_stored = if mesh.is_baked {
                let placed = pose.placed(scene, mesh.members[member]);
                DAffine3::from_translation(-self.origin) * placed.world_from_stored
            } else {
                DAffine3::IDENTITY
            };
            append_vertices(
                &mut staged,
                geometry_of(member),
                vertices,
                &mesh_from_stored,
            )
        };

        // Without indices, the vertices themselves go in the order of the draws.
        if geometry_of(0).indices.is_none() {
            for range in &mesh.ranges {
                append(range.member, range.corners.clone());
            }
            return Cow::Owned(staged);
        }

        // Otherwise each member's vertices are copied whole, and only the indices are put in order.
        let base_vertices: Vec<u32> = (0..mesh.members.len())
            .map(|member| append(member, 0..geometry_of(member).positions.len()))
            .collect();
        let index_count = mesh.ranges.iter().map(|range| range.corners.len()).sum();
        let mut indices = Vec::with_capacity(index_count);
        for MemberRange { member, corners } in &mesh.ranges {
            let own = geometry_of(*member).indices.as_deref().unwrap_or_default();
            let base = base_vertices[*member];
            indices.extend(own[corners.clone()].iter().map(|index| index + base));
        }
        staged.indices = Some(indices);
        Cow::Owned(staged)
    }
}

/// Appends transformed copies of some vertices, and returns the number of the first.
fn append_vertices(
    to: &mut Geometry,
    from: &Geometry,
    vertices: Range<usize>,
    transform: &DAffine3,
) -> u32 {
    let first = to.positions.len();
    for (column, (_, source)) in to.columns_mut().zip(from.columns()) {
        column.extend_from(source, vertices.clone());
    }

    for position in &mut to.positions[first..] {
        *position = narrow(transform.transform_point3(widen(*position)));
    }

    if transform.matrix3 != DMat3::IDENTITY {
        let normal_matrix = Mat3A::from(normal_transform(&transform.matrix3));
        for normal in to.normals.iter_mut().skip(first) {
            *normal = (normal_matrix * Vec3A::from(*normal)).into();
        }

        let tangent_matrix = fitted(&transform.matrix3);
        for [direction @ .., _] in to.tangents.iter_mut().skip(first) {
            *direction = narrow(tangent_matrix * widen(*direction));
        }
    }
    first as u32
}
