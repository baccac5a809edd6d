//! A scene on the GPU: its buffers, uploaded in slices, and the matrices of what is drawn instanced.

use std::borrow::Cow;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable, cast_slice};
use glam::{DAffine3, DMat4};

use super::plan::{Placement, Plan};
use crate::diagnostic::Result;
use crate::gl::{Attribute, Buffer, Gl, Kind, VertexArray};
use crate::math::Bounds;
use crate::scene::deform::Deformed;
use crate::scene::{Geometry, InstanceId, Pose, Scene};
use crate::view::{InstanceSet, Shading, View};

/// A scene with all that can be made for drawing it away from the thread that has the context.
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

    /// As the file writes it.
    pub fn at_rest(scene: Scene) -> Arc<Self> {
        let pose = Pose::new(&scene, None);
        Self::new(Arc::new(scene), Arc::new(pose))
    }

    #[cfg(any(test, feature = "internals"))]
    pub fn assert_draws_stay_in_buffers(&self) {
        let staged: Vec<_> = self
            .plan
            .meshes
            .iter()
            .map(|mesh| self.plan.stage(mesh, &self.scene, &self.pose))
            .collect();
        for mesh in &staged {
            let vertices = mesh.positions.len();
            assert!(
                mesh.indices
                    .iter()
                    .flatten()
                    .all(|&index| (index as usize) < vertices)
            );
            assert!(
                [mesh.normals.len(), mesh.texcoords.len(), mesh.colors.len()]
                    .iter()
                    .all(|length| [0, vertices].contains(length))
            );
        }
        for group in &self.plan.groups {
            let mut spans = self.plan.draws[group.draws.clone()]
                .iter()
                .flat_map(|draw| &draw.spans);
            assert!(spans.all(|span| span.corners.end <= staged[group.mesh].corner_count()));
        }
    }
}

/// What shaders/model.vert reads for each instance.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Row {
    matrix: [[f32; 4]; 3],
    tint: [u8; 4],
}

/// Positions, normals, texcoords and colours at their shader locations, and last the indices.
fn arrays(geometry: &Geometry) -> [&[u8]; 5] {
    let indices = geometry.indices.as_deref().unwrap_or_default();
    [
        cast_slice(&geometry.positions),
        cast_slice(&geometry.normals),
        cast_slice(&geometry.texcoords),
        cast_slice(&geometry.colors),
        cast_slice(indices),
    ]
}

pub struct GpuMesh {
    pub array: VertexArray,
    /// As in `arrays`.
    buffers: [Option<Buffer>; 5],
    /// The pose's vertices that the buffers hold, if they are not the shape's own.
    deformed: Option<Arc<Deformed>>,
}

impl GpuMesh {
    fn new(gl: &Gl, geometry: &Geometry) -> Result<Self> {
        let mut mesh = Self {
            array: VertexArray::new(gl)?,
            buffers: Default::default(),
            deformed: None,
        };
        for (location, bytes) in arrays(geometry)
            .into_iter()
            .enumerate()
            .filter(|(_, bytes)| !bytes.is_empty())
        {
            let buffer = mesh.buffers[location].insert(Buffer::new(
                gl,
                bytes.len(),
                !geometry.points.is_empty(),
            )?);
            match [
                Kind::Floats(3),
                Kind::Floats(3),
                Kind::Floats(2),
                Kind::Color,
            ]
            .get(location)
            {
                Some(&kind) => mesh.array.set_attribute(
                    buffer,
                    Attribute {
                        location: location as u32,
                        kind,
                        stride: 0,
                        offset: 0,
                        is_per_instance: false,
                    },
                ),
                None => mesh.array.set_indices(buffer),
            }
        }
        Ok(mesh)
    }

    /// Whether it has normals, texcoords and colours.
    pub fn attributes(&self) -> [bool; 3] {
        [1, 2, 3].map(|location| self.buffers[location].is_some())
    }
}

/// Where a group stands at present.
#[derive(Clone, Copy, Default)]
pub struct PlacedBatch {
    pub world_from_mesh: DAffine3,
    /// In the mesh's space; empty if all of the group is hidden.
    pub bounds: Bounds,
    /// How many of its rows are shown.
    pub rows: usize,
    pub is_mirrored: bool,
}

/// Which instances are left out or coloured.
#[derive(Clone, Default, PartialEq)]
pub struct Marking {
    pub hidden: InstanceSet,
    selected: InstanceSet,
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
        if self.selected.contains(id) {
            return [255, 130, 0, if self.colors_parts { 255 } else { 80 }];
        }
        // Steps of the golden ratio keep the hues of neighbours far apart.
        let hue = (f64::from(id.0) * 0.618_034 + 0.58).fract();
        let channel =
            |shift: f64| (170.0 + 70.0 * (std::f64::consts::TAU * (hue - shift)).cos()) as u8;
        if self.colors_parts {
            [channel(0.0), channel(1.0 / 3.0), channel(2.0 / 3.0), 255]
        } else {
            [0; 4]
        }
    }
}

pub struct Layer {
    gl: Gl,
    pub prepared: Arc<Prepared>,
    pub(super) pose: Arc<Pose>,
    pub(super) marking: Marking,
    pub(super) meshes: Vec<GpuMesh>,
    /// By group; empty while they are to be worked out again.
    pub(super) stands: Vec<PlacedBatch>,
    rows: Buffer,
    /// How many bytes of the last mesh are written, and its staged copy if it has one.
    unfinished: Option<(usize, Option<Geometry>)>,
}

impl Layer {
    /// Holds nothing until `upload` is called.
    pub fn new(gl: &Gl, prepared: Arc<Prepared>) -> Result<Self> {
        let rows = Buffer::new(gl, prepared.plan.rows.len() * size_of::<Row>(), true)?;
        Ok(Self {
            gl: gl.clone(),
            pose: prepared.pose.clone(),
            prepared,
            marking: Marking::default(),
            meshes: Vec::new(),
            stands: Vec::new(),
            rows,
            unfinished: None,
        })
    }

    pub fn uploaded(gl: &Gl, prepared: Arc<Prepared>) -> Result<Self> {
        let mut layer = Self::new(gl, prepared)?;
        layer.upload(&mut { usize::MAX })?;
        Ok(layer)
    }

    pub fn is_uploaded(&self) -> bool {
        self.meshes.len() == self.prepared.plan.meshes.len() && self.unfinished.is_none()
    }

    /// Uploads until all is done or `bytes_left` is used up.
    pub fn upload(&mut self, bytes_left: &mut usize) -> Result<()> {
        // Making a mesh's objects takes about as long as copying this much.
        const BYTES_PER_MESH: usize = 16 << 10;
        let Prepared { scene, pose, plan } = &*self.prepared;
        while *bytes_left > 0 && !self.is_uploaded() {
            let (mut written, geometry) = match self.unfinished.take() {
                Some((written, Some(staged))) => (written, Cow::Owned(staged)),
                Some((written, None)) => (
                    written,
                    plan.stage(&plan.meshes[self.meshes.len() - 1], scene, pose),
                ),
                None => {
                    let geometry = plan.stage(&plan.meshes[self.meshes.len()], scene, pose);
                    self.meshes.push(GpuMesh::new(&self.gl, &geometry)?);
                    (0, geometry)
                }
            };
            let mut start = 0;
            for (bytes, buffer) in arrays(&geometry)
                .into_iter()
                .zip(&self.meshes[self.meshes.len() - 1].buffers)
            {
                if let (Some(buffer), Some(rest)) = (
                    buffer,
                    written
                        .checked_sub(start)
                        .and_then(|done| bytes.get(done..)),
                ) {
                    let slice = &rest[..rest.len().min(*bytes_left)];
                    buffer.write(written - start, slice);
                    (written, *bytes_left) = (written + slice.len(), *bytes_left - slice.len());
                }
                start += bytes.len();
            }
            *bytes_left = bytes_left.saturating_sub(BYTES_PER_MESH);
            self.unfinished = (written < start).then_some((
                written,
                if let Cow::Owned(staged) = geometry {
                    Some(staged)
                } else {
                    None
                },
            ));
        }
        self.gl.check()
    }

    pub fn set_pose(&mut self, pose: &Arc<Pose>) {
        if !Arc::ptr_eq(&self.pose, pose) {
            self.pose = pose.clone();
            self.stands.clear();
        }
    }

    /// Takes the moment of another scene's pose.
    pub fn follow(&mut self, other: &Pose) {
        if self.pose.moment != other.moment {
            self.set_pose(&Arc::new(
                self.pose.moved_to(&self.prepared.scene, other.moment),
            ));
        }
    }

    /// Brings the GPU's copy up to the pose and the marking. Only vertices that have moved are uploaded again.
    pub(super) fn refresh(&mut self, marking: Marking) {
        if marking == self.marking && !self.stands.is_empty() {
            return;
        }
        let (Prepared { scene, plan, .. }, pose) = (&*self.prepared, &*self.pose);
        for (mesh, planned) in self.meshes.iter_mut().zip(&plan.meshes) {
            let Some(deformed) = pose.deformed(planned.members[0]).filter(|now| {
                !mesh
                    .deformed
                    .as_ref()
                    .is_some_and(|held| Arc::ptr_eq(held, now))
            }) else {
                continue;
            };
            for (buffer, values) in mesh
                .buffers
                .iter()
                .zip([&deformed.positions, &deformed.normals])
            {
                buffer
                    .iter()
                    .for_each(|buffer| buffer.write(0, cast_slice(values)));
            }
            mesh.deformed = Some(deformed.clone());
        }
        let mut rows = vec![Row::zeroed(); plan.rows.len()];
        let stand_of = |group: &super::plan::Batch| match &group.placement {
            Placement::Baked(bounds) => PlacedBatch {
                world_from_mesh: DAffine3::from_translation(plan.origin),
                bounds: *bounds,
                ..PlacedBatch::default()
            },
            Placement::Single(id) if marking.hidden.contains(*id) => PlacedBatch::default(),
            Placement::Single(id) => {
                let placed = pose.placed(scene, *id);
                PlacedBatch {
                    world_from_mesh: placed.world_from_stored,
                    bounds: placed.bounds,
                    rows: 0,
                    is_mirrored: placed.is_mirrored(),
                }
            }
            Placement::Instanced(range) => {
                // Relative to the first, so that 32 bits are enough however far off the group is.
                let first = pose.placed(scene, plan.rows[range.start]);
                let (origin, is_mirrored) =
                    (first.world_from_stored.translation, first.is_mirrored());
                let mut stand = PlacedBatch {
                    world_from_mesh: DAffine3::from_translation(origin),
                    is_mirrored,
                    ..PlacedBatch::default()
                };
                for &id in plan.rows[range.clone()]
                    .iter()
                    .filter(|&&id| !marking.hidden.contains(id))
                {
                    let placed = pose.placed(scene, id);
                    let relative = DAffine3 {
                        translation: placed.world_from_stored.translation - origin,
                        ..placed.world_from_stored
                    };
                    let [x, y, z, _] = DMat4::from(relative)
                        .as_mat4()
                        .transpose()
                        .to_cols_array_2d();
                    rows[range.start + stand.rows] = Row {
                        matrix: [x, y, z],
                        tint: if marking.has_tints() {
                            marking.tint(id)
                        } else {
                            [0; 4]
                        },
                    };
                    (stand.bounds, stand.rows) = (
                        stand.bounds.union(placed.bounds.transformed(&relative)),
                        stand.rows + 1,
                    );
                }
                stand
            }
        };
        self.stands = plan.groups.iter().map(stand_of).collect();
        self.rows.write(0, cast_slice(&rows));
        self.marking = marking;
    }

    /// Points a mesh at its rows. OpenGL 3.3 has no other way to start at a later instance.
    pub(super) fn use_rows(&self, mesh: &GpuMesh, first: usize) {
        for (column, kind) in [
            Kind::Floats(4),
            Kind::Floats(4),
            Kind::Floats(4),
            Kind::Color,
        ]
        .into_iter()
        .enumerate()
        {
            let offset = first * size_of::<Row>() + 16 * column;
            mesh.array.set_attribute(
                &self.rows,
                Attribute {
                    location: 4 + column as u32,
                    kind,
                    stride: size_of::<Row>(),
                    offset,
                    is_per_instance: true,
                },
            );
        }
    }
}
