//! One set of vertex buffers on the GPU, and the pose that they hold.

use std::sync::Arc;

use bytemuck::cast_slice;

use super::skin::GpuSkin;
use crate::diagnostic::Result;
use crate::gl::{self, AttributeFormat, Buffer, Gl, VertexArray};
use crate::scene::attribute::Attribute;
use crate::scene::deform::{Deformed, Skin};
use crate::scene::pose::Deformation;
use crate::scene::{Geometry, InstanceId, Pose, Scene};

/// In shaders/model.vert.
const FIRST_TEXCOORD_LOCATION: u32 = 8;

/// A smaller shape is copied in no time, and freeing a copy never waits for the driver.
const FEWEST_VERTICES_IN_PLACE: usize = 1 << 15;

/// The bytes of each vertex array, and last those of the indices.
fn arrays(geometry: &Geometry) -> impl Iterator<Item = &[u8]> {
    let indices = geometry.indices.as_deref().map(cast_slice);
    geometry
        .uploaded_columns()
        .map(|(_, column)| column.bytes())
        .chain(indices)
}

/// Where shaders/model.vert reads an attribute. Texcoords go to a slot of the draw's choice.
fn binding(attribute: Attribute, slot: usize) -> gl::Attribute {
    let (location, kind) = match attribute {
        Attribute::Position | Attribute::Point | Attribute::FineColor => {
            (0, AttributeFormat::Floats(3))
        }
        Attribute::Normal => (1, AttributeFormat::Floats(3)),
        Attribute::Color => (2, AttributeFormat::Color),
        Attribute::Tangent => (3, AttributeFormat::Floats(4)),
        Attribute::Texcoord(_) => (
            FIRST_TEXCOORD_LOCATION + slot as u32,
            AttributeFormat::Floats(2),
        ),
    };
    gl::Attribute {
        location,
        kind,
        stride: 0,
        offset: 0,
        is_per_instance: false,
    }
}

pub struct GpuMesh {
    pub array: VertexArray,
    attributes: Vec<Attribute>,
    /// One for each attribute, and then one for the indices if there are any.
    buffers: Vec<Buffer>,
    /// With it, the buffers hold the vertices as they are before skinning.
    pub skin: Option<GpuSkin>,
    /// What the buffers and the skin are set to.
    posed: Option<Arc<Deformation>>,
}

impl GpuMesh {
    /// Makes buffers of the right sizes, which `upload` then fills.
    pub fn new(gl: &Gl, geometry: &Geometry, skin: Option<&Skin>) -> Result<Self> {
        let is_deformable = !geometry.points.is_empty();
        let buffers = arrays(geometry).map(|bytes| Buffer::new(gl, bytes.len(), is_deformable));
        let mut mesh = Self::over(gl, geometry, buffers.collect::<Result<_>>()?)?;

        if let Some(skin) = skin {
            mesh.skin = GpuSkin::new(gl, skin, &geometry.points, &mesh.array)?;
        }
        Ok(mesh)
    }

    /// A mesh that is drawn from the scene's own arrays, and needs no upload. `None` if an instance's shape must be copied.
    pub fn in_place(gl: &Gl, scene: &Arc<Scene>, id: InstanceId) -> Option<Self> {
        let geometry = &scene.shape_of(id).geometry;
        let is_deformable = !geometry.points.is_empty();
        if is_deformable || geometry.positions.len() < FEWEST_VERTICES_IN_PLACE {
            return None;
        }

        let buffer = |number: usize| {
            Buffer::in_place(gl, scene, |scene| {
                let mut arrays = arrays(&scene.shape_of(id).geometry);
                arrays.nth(number).unwrap_or_default()
            })
        };
        let buffers = (0..arrays(geometry).count()).map(buffer);
        Self::over(gl, geometry, buffers.collect::<Option<_>>()?).ok()
    }

    /// `buffers` has one for each of the geometry's [`arrays`].
    fn over(gl: &Gl, geometry: &Geometry, buffers: Vec<Buffer>) -> Result<Self> {
        let mut mesh = Self {
            array: VertexArray::new(gl)?,
            attributes: geometry
                .uploaded_columns()
                .map(|(attribute, _)| attribute)
                .collect(),
            buffers,
            skin: None,
            posed: None,
        };

        for (&attribute, buffer) in mesh.attributes.iter().zip(&mesh.buffers) {
            mesh.array.set_attribute(buffer, binding(attribute, 0));
        }
        if let Some(indices) = mesh.buffers.get(mesh.attributes.len()) {
            mesh.array.set_indices(indices);
        }
        Ok(mesh)
    }

    pub fn has(&self, attribute: Attribute) -> bool {
        self.attributes.contains(&attribute)
    }

    fn buffer(&self, attribute: Attribute) -> Option<&Buffer> {
        let place = self.attributes.iter().position(|&own| own == attribute)?;
        Some(&self.buffers[place])
    }

    /// Puts a set into each of the shader's slots. A mesh with one set has that in the first slot for good.
    pub fn use_texcoords(&self, sets: &[usize]) {
        if self.attributes.last() <= Some(&Attribute::Texcoord(0)) {
            return;
        }

        for (slot, &set) in sets.iter().enumerate() {
            let attribute = Attribute::Texcoord(set);
            if let Some(buffer) = self.buffer(attribute) {
                self.array.set_attribute(buffer, binding(attribute, slot));
            }
        }
    }

    /// Writes up to `bytes_left` more bytes, and returns whether the mesh is then complete.
    ///
    /// `written` counts through the geometry's [`arrays`] as if they were laid end to end.
    pub fn upload(&self, geometry: &Geometry, written: &mut usize, bytes_left: &mut usize) -> bool {
        let mut array_start = 0;
        for (bytes, buffer) in arrays(geometry).zip(&self.buffers) {
            if let Some(offset) = written.checked_sub(array_start)
                && let Some(rest) = bytes.get(offset..)
            {
                let length = rest.len().min(*bytes_left);
                buffer.write(offset, &rest[..length]);
                *written += length;
                *bytes_left -= length;
            }
            array_start += bytes.len();
        }
        *written >= array_start
    }

    /// Takes on an instance's skin and morphs as they are in a pose. Only what has changed is uploaded.
    pub fn follow(&mut self, scene: &Scene, pose: &Pose, id: InstanceId) {
        let (Some(wanted), Some(deformer)) = (pose.deformation(id), &scene.instances[id].deformer)
        else {
            return;
        };
        let before = self.posed.replace(wanted.clone());
        if before
            .as_ref()
            .is_some_and(|before| Arc::ptr_eq(before, wanted))
        {
            return;
        }

        if let Some(skin) = &self.skin {
            let palette = &wanted.palette;
            skin.set_palette(palette);

            let keeps_morphs =
                before.is_some_and(|before| before.palette.morph_weights == palette.morph_weights);
            if !(keeps_morphs || deformer.morphs.is_empty()) {
                self.write(&deformer.morphed(&scene.shape_of(id).geometry, palette));
            }
        } else if let Some(deformed) = pose.deformed(scene, id) {
            self.write(deformed);
        }
    }

    fn write(&self, deformed: &Deformed) {
        let moved: [(Attribute, &[u8]); 3] = [
            (Attribute::Position, cast_slice(&deformed.positions)),
            (Attribute::Normal, cast_slice(&deformed.normals)),
            (Attribute::Tangent, cast_slice(&deformed.tangents)),
        ];
        for (attribute, bytes) in moved {
            if let Some(buffer) = self.buffer(attribute) {
                buffer.write(0, bytes);
            }
        }
    }
}
