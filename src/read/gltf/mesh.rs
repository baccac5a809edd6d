//! A glTF mesh as one shape, with a material slot for each primitive.

use std::ops::Range;

use foldhash::HashMap;
use glam::{DVec3, Vec3};

use super::data::{Data, item};
use crate::build::{self, Draft, FaceRun, Primitive, Usage, is_finite, normals, weld};
use crate::diagnostic::{Result, WarningKind, fail};
use crate::gltf::codes::mode;
use crate::gltf::schema::{self, Attributes};
use crate::math::{Bounds, byte_from_unit, narrow, srgb_from_linear, widen};
use crate::read::Load;
use crate::scene::deform::MorphTarget;
use crate::scene::geometry::NO_COLOR;
use crate::scene::source_map::Trail;
use crate::scene::{Flaw, Shape, SourceCounts};
use crate::{job, limits};

/// Stands for an index that names no vertex.
const NO_VERTEX: u32 = u32::MAX;
/// A primitive reads only the vertices that it names if its accessors hold over this many for each of its indices.
const LARGE_POOL_RATIO: usize = 4;

/// The memory charged for a vertex's position, normal, texcoord and colour.
const VERTEX_BYTES: usize = 44;
/// The memory charged for a vertex's offsets in one morph target.
const MORPH_TARGET_BYTES: usize = 2 * size_of::<Vec3>();
/// The memory charged for one set of four joints and weights of a vertex.
const JOINT_SET_BYTES: usize = 80;

/// The joints that move one point, each with its weight.
pub type JointWeights = Vec<(u32, f32)>;

/// For each accessor of positions, which of them some primitive uses. Many meshes may share one.
pub type UsedPositions = HashMap<usize, Usage>;

pub struct BuiltMesh {
    pub shape: Option<Shape>,
    pub targets: Vec<MorphTarget>,
    /// The weights of each point; empty if the mesh has none.
    pub weights: Vec<JointWeights>,
}

/// The accessors that a primitive takes its vertices from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct VertexAccessors<'a> {
    attributes: &'a Attributes,
    targets: &'a [Attributes],
}

/// Where a primitive's vertices lie among those of the mesh.
#[derive(Clone, Copy)]
struct VertexRange {
    first: u32,
    count: u32,
}

/// One primitive's share of a morph target.
struct MorphOffsets {
    positions: Option<Vec<Vec3>>,
    normals: Option<Vec<Vec3>>,
}

struct MeshBuilder<'a> {
    data: &'a Data<'a>,
    used_positions: &'a mut UsedPositions,
    draft: Draft,
    /// For each corner, its vertex or [`NO_VERTEX`].
    corners: Vec<u32>,
    targets: Vec<MorphTarget>,
    weights: Vec<JointWeights>,
    /// The vertices that have been read whole, since primitives often share theirs.
    shared_vertices: HashMap<VertexAccessors<'a>, VertexRange>,
}

pub fn build<'a>(
    data: &'a Data<'a>,
    mesh: &'a schema::Mesh,
    used_positions: &'a mut UsedPositions,
    load: &mut Load,
) -> Result<BuiltMesh> {
    let mut builder = MeshBuilder {
        data,
        used_positions,
        draft: Draft {
            name: mesh.name.clone(),
            ..Draft::default()
        },
        corners: Vec::new(),
        targets: Vec::new(),
        weights: Vec::new(),
        shared_vertices: HashMap::default(),
    };

    for (primitive, slot) in mesh.primitives.iter().zip(0..) {
        load.job.check()?;
        if let Err(cause) = builder.add_primitive(primitive, slot, load) {
            if load.budget.is_spent() {
                return Err(cause);
            }
            load.warnings.add(WarningKind::BadMesh, 0, || {
                format!("primitive skipped: {}", cause.message())
            });
        }
    }

    // Exporters agree on this place for the names of morph targets.
    let names = mesh
        .extras
        .as_ref()
        .and_then(|extras| extras["targetNames"].as_array());
    for (target, name) in builder.targets.iter_mut().zip(names.into_iter().flatten()) {
        target.name = name.as_str().unwrap_or_default().to_owned();
    }
    builder.finish(load)
}

impl<'a> MeshBuilder<'a> {
    fn add_primitive(
        &mut self,
        written: &'a schema::Primitive,
        slot: u32,
        load: &mut Load,
    ) -> Result<()> {
        let mut indices = match written.indices {
            Some(accessor) => Some(self.data.read(accessor, vertex_index)?),
            None => None,
        };
        let accessors = VertexAccessors {
            attributes: &written.attributes,
            targets: &written.targets,
        };
        let vertices = self.find_or_add_vertices(accessors, indices.as_deref_mut(), load)?;

        let corner_count = indices.as_ref().map_or(vertices.count as usize, Vec::len);
        load.budget.charge(corner_count, size_of::<u32>())?;
        let corners = indices.unwrap_or_else(|| (0..vertices.count).collect());

        let mode = written.mode.unwrap_or(mode::TRIANGLES);
        self.add_faces(mode, corners, vertices, slot, load)
    }

    /// Returns a primitive's vertices. If only some are read, `indices` is renumbered to match.
    fn find_or_add_vertices(
        &mut self,
        accessors: VertexAccessors<'a>,
        indices: Option<&mut [u32]>,
        load: &mut Load,
    ) -> Result<VertexRange> {
        let stored = self.mark_used_positions(accessors, indices.as_deref(), load)?;
        if let Some(&vertices) = self.shared_vertices.get(&accessors) {
            return Ok(vertices);
        }

        if let Some(indices) = indices
            && indices.len() < stored / LARGE_POOL_RATIO
        {
            let picks = compact_indices(indices, stored);
            return self.add_vertices(accessors, Some(&picks), load);
        }

        let vertices = self.add_vertices(accessors, None, load)?;
        self.shared_vertices.insert(accessors, vertices);
        Ok(vertices)
    }

    /// Marks the positions that a primitive uses, and returns how many its accessor holds.
    fn mark_used_positions(
        &mut self,
        accessors: VertexAccessors,
        indices: Option<&[u32]>,
        load: &mut Load,
    ) -> Result<usize> {
        let Some(&positions) = accessors.attributes.get("POSITION") else {
            fail!(Malformed, "it has no positions")
        };
        let count = item(&self.data.root.accessors, positions, "accessor")?.count;

        // An accessor adds to the file's counts only once.
        if !self.used_positions.contains_key(&positions) {
            // An empty read still checks that the buffer holds all the positions.
            self.data.read_some(positions, Some(&[]), |[x]| x)?;
            load.budget.charge(count, size_of::<bool>())?;
            load.scene.source += accessors.source_counts(count as u64);
        }

        let usage = self
            .used_positions
            .entry(positions)
            .or_insert_with(|| Usage::new(count));
        match indices {
            Some(indices) => usage.mark_each(indices.len(), |corner| indices[corner]),
            None => usage.mark_each(count, |vertex| vertex as u32),
        }
        Ok(count)
    }

    /// Appends a primitive's vertices, or only those in `picks` if that is given.
    fn add_vertices(
        &mut self,
        accessors: VertexAccessors,
        picks: Option<&[u32]>,
        load: &mut Load,
    ) -> Result<VertexRange> {
        // Read everything before changing the mesh, so that an error skips the whole primitive.
        let reader = AttributeReader {
            data: self.data,
            attributes: accessors.attributes,
            picks,
        };
        let positions = reader.read("POSITION", |point| narrow(point.into()))?;
        let positions = positions.unwrap_or_default();
        let normals = reader.read("NORMAL", |normal| normals::checked(narrow(normal.into())))?;
        let tangents = reader.read("TANGENT", checked_tangent)?;
        let mut texcoords = Vec::new();
        for set in texcoord_sets(accessors.attributes) {
            texcoords.push(reader.read(&format!("TEXCOORD_{set}"), flipped_texcoord)?);
        }
        let colors = reader.read("COLOR_0", srgb_color)?;
        let fine_colors = reader.read("COLOR_0", fine_color)?;
        let targets = reader.morph_offsets(accessors.targets)?;

        // A morph target may have to be padded for the earlier vertices too.
        let first = self.draft.geometry.positions.len();
        let count = positions.len();
        let charged = if targets.is_empty() {
            count
        } else {
            first + count
        };
        limits::ELEMENTS.check(first + count)?;
        load.budget
            .charge(charged, VERTEX_BYTES + MORPH_TARGET_BYTES * targets.len())?;
        let new_sets = texcoords
            .len()
            .saturating_sub(self.draft.geometry.texcoord_set_count());
        load.budget
            .charge(first * new_sets, size_of::<[f32; 2]>())?;
        let weights = reader.joint_weights(count, load)?;

        if let Some(normals) = &normals {
            let bad = job::count(normals.len(), |vertex| normals[vertex] == normals::NONE);
            load.scene.bad_normals.add(Flaw {
                count: bad as u64,
                ..Flaw::default()
            });
        }

        let range = VertexRange {
            first: first as u32,
            count: count as u32,
        };
        let geometry = &mut self.draft.geometry;
        build::append(&mut geometry.positions, positions);
        range.append(&mut geometry.normals, normals, normals::NONE);
        range.append(&mut geometry.tangents, tangents, [0.0; 4]);
        for (set, own) in texcoord_sets(accessors.attributes).zip(texcoords) {
            range.append(geometry.texcoord_set_mut(set), own, [0.0; 2]);
        }
        range.append(&mut geometry.colors, colors, NO_COLOR);
        range.append(&mut geometry.fine_colors, fine_colors, [0; 4]);
        range.append(&mut self.weights, weights, Vec::new());
        self.add_morph_offsets(targets, range);
        Ok(range)
    }

    fn add_morph_offsets(&mut self, offsets: Vec<MorphOffsets>, range: VertexRange) {
        if self.targets.len() < offsets.len() {
            self.targets.resize(offsets.len(), MorphTarget::default());
        }

        for (target, offsets) in self.targets.iter_mut().zip(offsets) {
            range.append(&mut target.positions, offsets.positions, Vec3::ZERO);
            range.append(&mut target.normals, offsets.normals, Vec3::ZERO);
        }
    }

    /// Appends a primitive's faces, lines or points. `corners` counts from the start of `vertices`.
    fn add_faces(
        &mut self,
        mode: u32,
        mut corners: Vec<u32>,
        vertices: VertexRange,
        slot: u32,
        load: &mut Load,
    ) -> Result<()> {
        let length = corners.len();
        let (primitive, corners_each) = match mode {
            mode::POINTS => (Primitive::Points, 1),
            mode::LINES => (Primitive::Polyline, 2),
            mode::LINE_LOOP => (Primitive::Polyline, length + 1),
            mode::LINE_STRIP => (Primitive::Polyline, length),
            mode::TRIANGLES => (Primitive::Polygon, 3),
            mode::TRIANGLE_STRIP => (Primitive::Strip, length),
            mode::TRIANGLE_FAN => (Primitive::Fan, length),
            other => fail!(Malformed, "{other} is not a primitive mode of glTF"),
        };
        if mode == mode::LINE_LOOP
            && let Some(&start) = corners.first()
        {
            corners.push(start);
        }

        // Corners that are left over after the last whole face are dropped.
        limits::ELEMENTS.check(self.corners.len() + corners.len())?;
        let faces = corners.len().checked_div(corners_each).unwrap_or(0);
        let kept = job::collect(faces * corners_each, |corner| {
            vertices.vertex(corners[corner])
        });
        build::append(&mut self.corners, kept);

        let last_run = self.draft.runs.last();
        let first_face = last_run.map_or(0, |run| run.trail.face + run.faces);
        self.draft.push_run(FaceRun {
            primitive,
            corners_each: corners_each as u32,
            faces: faces as u32,
            slot,
            trail: Trail::binary(first_face),
        });

        let triangles = match primitive {
            Primitive::Polygon => faces,
            Primitive::Strip | Primitive::Fan => length.saturating_sub(2),
            Primitive::Polyline | Primitive::Points => 0,
        };
        load.scene.source.faces += triangles as u64;
        Ok(())
    }

    fn finish(mut self, load: &mut Load) -> Result<BuiltMesh> {
        let geometry = &mut self.draft.geometry;
        let count = geometry.positions.len() as u32;

        // One small primitive with many sets gives them to all vertices.
        let further_sets = geometry.further_texcoords.len();
        load.budget
            .charge(count as usize * further_sets, size_of::<[f32; 2]>())?;
        build::pad_attributes(geometry);

        // A mesh that deforms keeps the file's origin, and each vertex remembers its point through welding.
        let is_rigid = self.targets.is_empty() && self.weights.is_empty();
        if is_rigid {
            self.draft.origin = move_to_own_origin(&mut geometry.positions);
        } else {
            geometry.points = (0..count).collect();
        }

        // Every bad index names one extra vertex, whose faces are then skipped.
        if self.corners.contains(&NO_VERTEX) {
            for corner in &mut self.corners {
                *corner = (*corner).min(count);
            }
            build::add_unusable_vertex(geometry);
        }
        geometry.indices = Some(self.corners);
        weld::drop_unused(geometry);

        let shape = self.draft.finish(
            load.scene.is_indexed,
            load.budget,
            &mut load.warnings,
            &|_| "one of its vertices is not finite, or not there".into(),
        )?;
        Ok(BuiltMesh {
            shape,
            targets: self.targets,
            weights: self.weights,
        })
    }
}

impl VertexAccessors<'_> {
    fn source_counts(self, positions: u64) -> SourceCounts {
        let count_of = |name: &str| {
            if self.attributes.contains_key(name) {
                positions
            } else {
                0
            }
        };
        SourceCounts {
            positions,
            texcoords: positions * texcoord_sets(self.attributes).count() as u64,
            normals: count_of("NORMAL"),
            faces: 0,
        }
    }
}

impl VertexRange {
    /// The mesh's vertex for one of the primitive's indices.
    #[inline]
    fn vertex(self, index: u32) -> u32 {
        if index < self.count {
            self.first + index
        } else {
            NO_VERTEX
        }
    }

    /// Appends the primitive's values of an attribute, if it has them. Vertices without a value get `absent`.
    fn append<T: Clone>(self, all: &mut Vec<T>, own: Option<Vec<T>>, absent: T) {
        if let Some(own) = own {
            all.resize(self.first as usize, absent.clone());
            build::append(all, own);
            all.resize((self.first + self.count) as usize, absent);
        }
    }
}

/// Reads the attributes of a primitive or a morph target, for all vertices or for those in `picks`.
#[derive(Clone, Copy)]
struct AttributeReader<'a> {
    data: &'a Data<'a>,
    attributes: &'a Attributes,
    picks: Option<&'a [u32]>,
}

impl AttributeReader<'_> {
    /// Returns `None` if there is no attribute of that name.
    fn read<const N: usize, T: Clone + Send>(
        self,
        name: &str,
        convert: impl Fn([f64; N]) -> T + Sync,
    ) -> Result<Option<Vec<T>>> {
        let Some(&accessor) = self.attributes.get(name) else {
            return Ok(None);
        };
        self.data.read_some(accessor, self.picks, convert).map(Some)
    }

    fn morph_offsets(self, targets: &[Attributes]) -> Result<Vec<MorphOffsets>> {
        let mut offsets = Vec::new();
        for attributes in targets {
            let target = AttributeReader { attributes, ..self };
            offsets.push(MorphOffsets {
                positions: target.read("POSITION", finite_offset)?,
                normals: target.read("NORMAL", finite_offset)?,
            });
        }
        Ok(offsets)
    }

    /// Gathers every set of four joints and weights, for each of `count` vertices. Returns `None` if there is no set.
    fn joint_weights(self, count: usize, load: &Load) -> Result<Option<Vec<JointWeights>>> {
        let as_joints = |joints: [f64; 4]| joints.map(|joint| joint as u32);
        let as_weights = |weights: [f64; 4]| weights.map(|weight| weight as f32);

        let mut gathered: Option<Vec<JointWeights>> = None;
        for set in 0.. {
            let joints = self.read(&format!("JOINTS_{set}"), as_joints)?;
            let weights = self.read(&format!("WEIGHTS_{set}"), as_weights)?;
            let (Some(joints), Some(weights)) = (joints, weights) else {
                break;
            };

            load.budget.charge(count, JOINT_SET_BYTES)?;
            let points = gathered.get_or_insert_with(|| vec![Vec::new(); count]);
            for ((point, joints), weights) in points.iter_mut().zip(joints).zip(weights) {
                point.extend(joints.into_iter().zip(weights));
            }
        }
        Ok(gathered)
    }
}

/// Returns the distinct indices below `stored` in rising order, and renumbers `indices` to point into that list.
fn compact_indices(indices: &mut [u32], stored: usize) -> Vec<u32> {
    let mut picks: Vec<u32> = indices
        .iter()
        .copied()
        .filter(|&index| (index as usize) < stored)
        .collect();
    picks.sort_unstable();
    picks.dedup();

    for index in indices {
        *index = picks
            .binary_search(index)
            .map_or(NO_VERTEX, |place| place as u32);
    }
    picks
}

/// Chooses an origin for some positions, makes them relative to it, and returns it.
fn move_to_own_origin(positions: &mut [[f32; 3]]) -> DVec3 {
    let bounds_of = |block: Range<usize>| {
        Bounds::around_stored(
            positions[block]
                .iter()
                .filter(|position| is_finite(position)),
        )
    };
    let bounds = job::fold_blocks(positions.len(), bounds_of, Bounds::EMPTY, Bounds::union);

    let origin = build::origin_for(&bounds);
    if origin != DVec3::ZERO {
        for position in positions {
            *position = narrow(widen(*position) - origin);
        }
    }
    origin
}

#[inline]
fn vertex_index([index]: [f64; 1]) -> u32 {
    if index >= 0.0 {
        index as u32
    } else {
        NO_VERTEX
    }
}

/// glTF's `v` runs down from the top of an image, and the scene's runs up.
#[inline]
fn flipped_texcoord([u, v]: [f64; 2]) -> [f32; 2] {
    let texcoord = [u as f32, 1.0 - v as f32];
    if is_finite(&texcoord) {
        texcoord
    } else {
        [0.0; 2]
    }
}

#[inline]
fn srgb_color([red, green, blue, alpha]: [f64; 4]) -> [u8; 4] {
    let encode = |linear: f64| byte_from_unit(srgb_from_linear(linear as f32));
    // An alpha of 0 is reserved for `NO_COLOR`.
    let alpha = byte_from_unit(alpha as f32).max(1);
    [encode(red), encode(green), encode(blue), alpha]
}

fn fine_color(color: [f64; 4]) -> [u16; 4] {
    color.map(|value| (value * f64::from(u16::MAX)).round() as u16)
}

#[inline]
fn finite_offset(offset: [f64; 3]) -> Vec3 {
    let offset = DVec3::from(offset).as_vec3();
    if offset.is_finite() {
        offset
    } else {
        Vec3::ZERO
    }
}

/// The numbers of a primitive's texcoord sets. Only the first may be missing.
fn texcoord_sets(attributes: &Attributes) -> impl Iterator<Item = usize> {
    let has = |set: &usize| attributes.contains_key(&format!("TEXCOORD_{set}"));
    (0..1).filter(has).chain((1..).take_while(has))
}

#[inline]
fn checked_tangent([x, y, z, sign]: [f64; 4]) -> [f32; 4] {
    let sign = if sign < 0.0 { -1.0 } else { 1.0 };
    match DVec3::new(x, y, z).try_normalize() {
        Some(direction) => direction.as_vec3().extend(sign).into(),
        None => [0.0; 4],
    }
}
