//! Skinning in the vertex shader: each vertex's joints and weights in a buffer, and the joints' matrices in a texture.

use bytemuck::{Pod, Zeroable, cast_slice};

use crate::diagnostic::Result;
use crate::gl::{self, AttributeFormat, Buffer, Format, Gl, Texture, VertexArray};
use crate::job;
use crate::scene::deform::{JointPalette, Skin};

/// The first texture unit that no fragment shader uses.
pub const JOINTS_UNIT: u32 = 16;

/// A skinned mesh is never drawn instanced, so it takes the locations of an instance's row in shaders/model.vert.
const FIRST_LOCATION: u32 = 4;
const MOST_INFLUENCES: usize = 8;

/// Where skins are applied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Skinning {
    Cpu,
    /// A skin that the shader has no room for stays on the CPU.
    Gpu,
}

impl Skinning {
    /// Software GL runs the shader's look-ups more slowly than the CPU's own loop; `benches/pose.rs` measures both.
    pub fn fastest_on(gl: &Gl) -> Self {
        if gl.is_software() {
            Self::Cpu
        } else {
            Self::Gpu
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct VertexWeights {
    joints: [u16; MOST_INFLUENCES],
    weights: [f32; MOST_INFLUENCES],
}

impl VertexWeights {
    /// The format and the offset of each attribute.
    const ATTRIBUTES: [(AttributeFormat, usize); 4] = [
        (AttributeFormat::Shorts, 0),
        (AttributeFormat::Shorts, 8),
        (AttributeFormat::Floats(4), 16),
        (AttributeFormat::Floats(4), 32),
    ];

    fn of_point(skin: &Skin, point: u32) -> Self {
        let influences = skin.influences.of_point(point as usize);

        let mut vertex = Self::zeroed();
        for (slot, influence) in influences.iter().enumerate() {
            vertex.joints[slot] = influence.joint as u16;
            vertex.weights[slot] = influence.weight;
        }

        // The matrix after the joints' is the bind shape.
        if influences.is_empty() {
            vertex.joints[0] = skin.joints.len() as u16;
            vertex.weights[0] = 1.0;
        }
        vertex
    }
}

pub struct GpuSkin {
    _weights: Buffer,
    /// A row for each matrix, with a pixel for each column.
    matrices: Texture,
}

impl GpuSkin {
    /// Adds a skin to a mesh whose vertices have these points. `None` if the shader has no room for it.
    pub fn new(gl: &Gl, skin: &Skin, points: &[u32], array: &VertexArray) -> Result<Option<Self>> {
        let matrices = skin.joints.len() + 1;
        let most_matrices = gl.largest_texture().min(u16::MAX.into()) as usize;
        if matrices > most_matrices || skin.influences.most_per_point() > MOST_INFLUENCES {
            return Ok(None);
        }

        let vertices = job::collect(points.len(), |vertex| {
            VertexWeights::of_point(skin, points[vertex])
        });
        let weights = Buffer::new(gl, size_of_val(&vertices[..]), false)?;
        weights.write(0, cast_slice(&vertices));

        for ((kind, offset), location) in
            VertexWeights::ATTRIBUTES.into_iter().zip(FIRST_LOCATION..)
        {
            let attribute = gl::Attribute {
                location,
                kind,
                stride: size_of::<VertexWeights>(),
                offset,
                is_per_instance: false,
            };
            array.set_attribute(&weights, attribute);
        }

        Ok(Some(Self {
            _weights: weights,
            matrices: Texture::new(gl, [4, matrices as u32], Format::Floats)?,
        }))
    }

    pub fn set_palette(&self, palette: &JointPalette) {
        self.matrices.write_floats(cast_slice(&palette.matrices));
    }

    pub fn bind(&self) {
        self.matrices.bind(JOINTS_UNIT);
    }
}
