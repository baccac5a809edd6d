//! A scene on the GPU: its buffers, uploaded in slices, and the matrices of what is drawn instanced.

use std::borrow::Cow;
use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable, cast_slice};
use glam::{DAffine3, DMat4};

use super::mesh::GpuMesh;
use super::plan::{Batch, Placement, Plan};
use super::skin::Skinning;
use crate::diagnostic::Result;
use crate::gl::{self, AttributeFormat, Buffer, Gl};
use crate::math::Bounds;

use crate::scene::{Geometry, InstanceId, Pose, Scene};
use crate::view::{InstanceSet, Shading, View};

/// The first location of an instance's row in shaders/model.vert.
const FIRST_INSTANCE_LOCATION: u32 = 4;

/// The bounds of a deformed instance are an estimate, so for culling they grow by this share of their size.
const ESTIMATE_MARGIN: f64 = 0.05;

/// The formats of the attributes in an [`InstanceRow`].
const INSTANCE_FORMATS: [AttributeFormat; 4] = [
    AttributeFormat::Floats(4),
    AttributeFormat::Floats(4),
    AttributeFormat::Floats(4),
    AttributeFormat::Color,
];

pub const NO_TINT: [u8; 4] = [0; 4];
/// A faint wash of orange, within the outline.
pub const SELECTED_TINT: [u8; 4] = [255, 130, 0, 24];
/// Solid orange, since a wash would not stand out among coloured parts.
const SELECTED_PART_TINT: [u8; 4] = [255, 130, 0, 255];

/// A scene with its draw plan. Making it needs no OpenGL context, so any thread can do so.
#[derive(Debug)]
pub struct Prepared {
    pub scene: Arc<Scene>,
    pub pose: Arc<Pose>,
    pub(super) plan: Plan,
}

impl Prepared {
    pub fn new(scene: Arc<Scene>, pose: Arc<Pose>) -> Arc<Self> {
        Arc::new(Self {
            plan: Plan::new(&scene, &pose),
            scene,
            pose,
        })
    }

    /// Prepares the scene in the pose that its file stores, with no animation applied.
    pub fn at_rest(scene: Scene) -> Arc<Self> {
        let pose = Pose::new(&scene, None);
        Self::new(Arc::new(scene), Arc::new(pose))
    }

    #[cfg(any(test, feature = "internals"))]
    pub fn assert_draws_stay_in_buffers(&self) {
        let Self { scene, pose, plan } = self;
        let staged: Vec<_> = plan
            .meshes
            .iter()
            .map(|mesh| plan.stage(mesh, scene, pose))
            .collect();

        for mesh in &staged {
            let vertices = mesh.positions.len();
            let mut indices = mesh.indices.iter().flatten();
            assert!(indices.all(|&index| (index as usize) < vertices));

            assert!(
                mesh.uploaded_columns()
                    .all(|(_, column)| column.count() == vertices)
            );
        }

        for batch in &plan.batches {
            let draws = &plan.draws[batch.draws.clone()];
            let mut spans = draws.iter().flat_map(|draw| &draw.spans);
            assert!(spans.all(|span| span.corners.end <= staged[batch.mesh].corner_count()));
        }
    }
}

/// What shaders/model.vert reads for each instance.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct InstanceRow {
    /// The top three rows of the instance's matrix.
    matrix: [[f32; 4]; 3],
    tint: [u8; 4],
}

impl InstanceRow {
    fn new(transform: DAffine3, tint: [u8; 4]) -> Self {
        let transposed = DMat4::from(transform).as_mat4().transpose();
        let [x, y, z, _] = transposed.to_cols_array_2d();
        Self {
            matrix: [x, y, z],
            tint,
        }
    }
}

/// Where a batch is in the current pose.
#[derive(Clone, Copy, Default)]
pub struct PlacedBatch {
    pub world_from_mesh: DAffine3,
    /// In the mesh's space; empty if all of the batch is hidden.
    pub bounds: Bounds,
    /// How many of its instance rows are shown; 0 unless it is drawn instanced.
    pub rows: usize,
    pub is_mirrored: bool,
}

/// Which instances are left out or coloured.
#[derive(Clone, Default, PartialEq)]
pub struct Marking {
    pub hidden: InstanceSet,
    pub selected: InstanceSet,
    colors_parts: bool,
}

impl Marking {
    pub fn of(view: &View) -> Self {
        Self {
            hidden: view.hidden.clone(),
            selected: view.selected.clone(),
            colors_parts: view.shading == Shading::Parts,
        }
    }

    pub fn hiding(hidden: &InstanceSet) -> Self {
        Self {
            hidden: hidden.clone(),
            ..Self::default()
        }
    }

    pub fn has_tints(&self) -> bool {
        self.colors_parts || !self.selected.is_empty()
    }

    /// An sRGB colour, and how much of it to mix in.
    pub fn tint(&self, id: InstanceId) -> [u8; 4] {
        match (self.selected.contains(id), self.colors_parts) {
            (true, true) => SELECTED_PART_TINT,
            (true, false) => SELECTED_TINT,
            (false, true) => part_tint(id),
            (false, false) => NO_TINT,
        }
    }
}

/// A pastel colour that tells an instance from the others.
fn part_tint(id: InstanceId) -> [u8; 4] {
    // Steps of the golden ratio keep the hues of neighbours far apart.
    const HUE_STEP: f64 = 0.618_034;
    const FIRST_HUE: f64 = 0.58;
    const CHANNEL_MEAN: f64 = 170.0;
    const CHANNEL_AMPLITUDE: f64 = 70.0;

    let hue = (f64::from(id.0) * HUE_STEP + FIRST_HUE).fract();
    let channel =
        |shift: f64| (CHANNEL_MEAN + CHANNEL_AMPLITUDE * (TAU * (hue - shift)).cos()) as u8;
    [channel(0.0), channel(1.0 / 3.0), channel(2.0 / 3.0), 255]
}

/// How far the upload of a layer's last mesh has come.
struct PartialUpload {
    written: usize,
    /// The mesh's geometry, if it is a copy rather than the scene's own arrays.
    staged: Option<Geometry>,
}

pub struct Layer {
    gl: Gl,
    pub prepared: Arc<Prepared>,
    pub(super) pose: Arc<Pose>,
    pub(super) marking: Marking,
    pub(super) meshes: Vec<GpuMesh>,
    /// One for each of the plan's batches; empty when `refresh` must place them again.
    pub(super) placed_batches: Vec<PlacedBatch>,
    instance_buffer: Buffer,
    unfinished: Option<PartialUpload>,
    /// It counts for the meshes that are yet to be uploaded.
    pub skinning: Skinning,
}

impl Layer {
    /// Holds nothing until `upload` is called.
    pub fn new(gl: &Gl, prepared: Arc<Prepared>) -> Result<Self> {
        let instance_bytes = prepared.plan.rows.len() * size_of::<InstanceRow>();
        let instance_buffer = Buffer::new(gl, instance_bytes, true)?;
        Ok(Self {
            gl: gl.clone(),
            pose: prepared.pose.clone(),
            prepared,
            marking: Marking::default(),
            meshes: Vec::new(),
            placed_batches: Vec::new(),
            instance_buffer,
            unfinished: None,
            skinning: Skinning::fastest_on(gl),
        })
    }

    pub fn uploaded(gl: &Gl, prepared: Arc<Prepared>) -> Result<Self> {
        let mut layer = Self::new(gl, prepared)?;
        layer.upload_all()?;
        Ok(layer)
    }

    pub fn upload_all(&mut self) -> Result<()> {
        let mut unlimited = usize::MAX;
        self.upload(&mut unlimited)
    }

    pub fn is_uploaded(&self) -> bool {
        self.meshes.len() == self.prepared.plan.meshes.len() && self.unfinished.is_none()
    }

    /// Uploads until all is done or `bytes_left` is used up.
    pub fn upload(&mut self, bytes_left: &mut usize) -> Result<()> {
        // Making a mesh's objects takes about as long as copying this much.
        const BYTES_PER_MESH: usize = 16 << 10;

        let Prepared { scene, pose, plan } = &*self.prepared;
        let stage = |mesh: usize| plan.stage(&plan.meshes[mesh], scene, pose);

        while *bytes_left > 0 && !self.is_uploaded() {
            if let Some(mesh) = self.next_mesh_in_place() {
                self.meshes.push(mesh);
                continue;
            }

            // Resume the last mesh, or begin the next.
            let mut written = 0;
            let geometry = if let Some(partial) = self.unfinished.take() {
                written = partial.written;
                match partial.staged {
                    Some(staged) => Cow::Owned(staged),
                    None => stage(self.meshes.len() - 1),
                }
            } else {
                let geometry = stage(self.meshes.len());
                let instance = &scene.instances[plan.meshes[self.meshes.len()].members[0]];
                let skin = instance.skin().filter(|_| self.skinning == Skinning::Gpu);
                self.meshes.push(GpuMesh::new(&self.gl, &geometry, skin)?);
                geometry
            };

            let mesh = &self.meshes[self.meshes.len() - 1];
            let is_complete = mesh.upload(&geometry, &mut written, bytes_left);
            *bytes_left = bytes_left.saturating_sub(BYTES_PER_MESH);

            if !is_complete {
                let staged = match geometry {
                    Cow::Owned(staged) => Some(staged),
                    Cow::Borrowed(_) => None,
                };
                self.unfinished = Some(PartialUpload { written, staged });
            }
        }
        self.gl.check()
    }

    /// The next mesh, if its turn has come and the driver can draw it without a copy.
    fn next_mesh_in_place(&self) -> Option<GpuMesh> {
        if self.unfinished.is_some() {
            return None;
        }

        let Prepared { scene, plan, .. } = &*self.prepared;
        let id = plan.meshes[self.meshes.len()].unchanged_member()?;
        GpuMesh::in_place(&self.gl, scene, id)
    }

    pub fn set_pose(&mut self, pose: &Arc<Pose>) {
        if !Arc::ptr_eq(&self.pose, pose) {
            self.pose = pose.clone();
            self.placed_batches.clear();
        }
    }

    /// Poses this scene at the same moment as another scene's pose.
    pub fn follow(&mut self, other: &Pose) {
        if self.pose.moment != other.moment || self.pose.overrides != other.overrides {
            let pose =
                self.pose
                    .changed(&self.prepared.scene, other.moment, other.overrides.clone());
            self.set_pose(&Arc::new(pose));
        }
    }

    /// Updates the GPU's copy to the pose and the marking. Only vertices that have moved are uploaded again.
    pub(super) fn refresh(&mut self, marking: Marking) {
        if marking == self.marking && !self.placed_batches.is_empty() {
            return;
        }
        self.marking = marking;

        let Prepared { scene, plan, .. } = &*self.prepared;
        for (mesh, planned) in self.meshes.iter_mut().zip(&plan.meshes) {
            mesh.follow(scene, &self.pose, planned.members[0]);
        }

        let mut rows = vec![InstanceRow::zeroed(); plan.rows.len()];
        let place = |batch: &Batch| self.place_batch(batch, &mut rows);
        self.placed_batches = plan.batches.iter().map(place).collect();
        self.instance_buffer.write(0, cast_slice(&rows));
    }

    /// Finds where a batch is in the current pose, and fills its share of `rows` if it is drawn instanced.
    fn place_batch(&self, batch: &Batch, rows: &mut [InstanceRow]) -> PlacedBatch {
        let Prepared { scene, plan, .. } = &*self.prepared;

        match &batch.placement {
            Placement::Baked(bounds) => PlacedBatch {
                world_from_mesh: DAffine3::from_translation(plan.origin),
                bounds: *bounds,
                ..PlacedBatch::default()
            },
            Placement::Single(id) if self.marking.hidden.contains(*id) => PlacedBatch::default(),
            Placement::Single(id) => {
                let world_from_mesh = self.pose.world_from_stored(scene, *id);
                let mut bounds = self.pose.estimated_bounds(scene, *id);
                if self.pose.deformation(*id).is_some() {
                    let margin = bounds.size().max_element() * ESTIMATE_MARGIN;
                    bounds = Bounds {
                        min: bounds.min - margin,
                        max: bounds.max + margin,
                    };
                }

                PlacedBatch {
                    world_from_mesh,
                    bounds,
                    rows: 0,
                    is_mirrored: world_from_mesh.matrix3.determinant() < 0.0,
                }
            }
            Placement::Instanced(range) => self.place_instances(range.clone(), rows),
        }
    }

    /// Packs a row for each shown instance into the start of `range`.
    fn place_instances(&self, range: Range<usize>, rows: &mut [InstanceRow]) -> PlacedBatch {
        let Prepared { scene, plan, .. } = &*self.prepared;
        let instances = &plan.rows[range.clone()];
        let rows = &mut rows[range];
        let marking = &self.marking;

        // The matrices are relative to the first instance, so that 32 bits are enough however far off the batch is.
        let first = self.pose.placed(scene, instances[0]);
        let origin = first.world_from_stored.translation;
        let mut batch = PlacedBatch {
            world_from_mesh: DAffine3::from_translation(origin),
            is_mirrored: first.is_mirrored(),
            ..PlacedBatch::default()
        };

        for &id in instances {
            if marking.hidden.contains(id) {
                continue;
            }

            let placed = self.pose.placed(scene, id);
            let mesh_from_stored = DAffine3 {
                translation: placed.world_from_stored.translation - origin,
                ..placed.world_from_stored
            };
            let bounds = placed.bounds.transformed(&mesh_from_stored);
            let tint = if marking.has_tints() {
                marking.tint(id)
            } else {
                NO_TINT
            };

            rows[batch.rows] = InstanceRow::new(mesh_from_stored, tint);
            batch.rows += 1;
            batch.bounds = batch.bounds.union(bounds);
        }
        batch
    }

    /// Points a mesh at the instance rows from `first` on. OpenGL 3.3 has no other way to start at a later instance.
    pub(super) fn use_rows(&self, mesh: &GpuMesh, first: usize) {
        let stride = size_of::<InstanceRow>();
        for (column, kind) in INSTANCE_FORMATS.into_iter().enumerate() {
            let attribute = gl::Attribute {
                location: FIRST_INSTANCE_LOCATION + column as u32,
                kind,
                stride,
                offset: first * stride + column * size_of::<[f32; 4]>(),
                is_per_instance: true,
            };
            mesh.array.set_attribute(&self.instance_buffer, attribute);
        }
    }
}
