//! Buffers, and the vertex arrays that read them.

use std::ops::Range;

use glow::HasContext;

use super::{Gl, refused};
use crate::diagnostic::Result;
use crate::scene::Topology;

pub struct Buffer {
    gl: Gl,
    raw: glow::Buffer,
    bytes: usize,
}

impl Buffer {
    pub fn new(gl: &Gl, bytes: usize, changes_often: bool) -> Result<Self> {
        let size = i32::try_from(bytes.max(4))
            .map_err(|_| refused("one attribute of one shape takes over 2 GB".into()))?;
        // SAFETY: see the module.
        let buffer = Self {
            gl: gl.clone(),
            raw: unsafe { gl.api().create_buffer() }.map_err(refused)?,
            bytes,
        };
        // SAFETY: see the module.
        unsafe {
            gl.api()
                .bind_buffer(glow::COPY_WRITE_BUFFER, Some(buffer.raw));
            gl.api().buffer_data_size(
                glow::COPY_WRITE_BUFFER,
                size,
                if changes_often {
                    glow::DYNAMIC_DRAW
                } else {
                    glow::STATIC_DRAW
                },
            );
        }
        gl.check().map(|()| buffer)
    }

    pub fn write(&self, offset: usize, bytes: &[u8]) {
        assert!(
            offset + bytes.len() <= self.bytes,
            "a write stays within its buffer"
        );
        // SAFETY: see the module; the range was checked.
        unsafe {
            self.gl
                .api()
                .bind_buffer(glow::COPY_WRITE_BUFFER, Some(self.raw));
            self.gl
                .api()
                .buffer_sub_data_u8_slice(glow::COPY_WRITE_BUFFER, offset as i32, bytes);
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: see the module; nothing else deletes it.
        unsafe { self.gl.api().delete_buffer(self.raw) }
    }
}

#[derive(Clone, Copy)]
pub enum Kind {
    Floats(i32),
    /// Four bytes, read as 0 to 1.
    Color,
}

#[derive(Clone, Copy)]
pub struct Attribute {
    pub location: u32,
    pub kind: Kind,
    /// 0 where the values are packed.
    pub stride: usize,
    pub offset: usize,
    pub is_per_instance: bool,
}

pub struct VertexArray {
    gl: Gl,
    raw: glow::VertexArray,
    is_indexed: bool,
}

impl VertexArray {
    pub fn new(gl: &Gl) -> Result<Self> {
        // SAFETY: see the module.
        Ok(Self {
            gl: gl.clone(),
            raw: unsafe { gl.api().create_vertex_array() }.map_err(refused)?,
            is_indexed: false,
        })
    }

    pub fn set_attribute(&self, buffer: &Buffer, attribute: Attribute) {
        let (api, (size, kind)) = (
            self.gl.api(),
            if let Kind::Floats(size) = attribute.kind {
                (size, glow::FLOAT)
            } else {
                (4, glow::UNSIGNED_BYTE)
            },
        );
        // SAFETY: see the module. With a buffer bound, the offset is not a pointer.
        unsafe {
            api.bind_vertex_array(Some(self.raw));
            api.bind_buffer(glow::ARRAY_BUFFER, Some(buffer.raw));
            api.vertex_attrib_pointer_f32(
                attribute.location,
                size,
                kind,
                kind != glow::FLOAT,
                attribute.stride as i32,
                attribute.offset as i32,
            );
            api.vertex_attrib_divisor(attribute.location, attribute.is_per_instance.into());
            api.enable_vertex_attrib_array(attribute.location);
        }
    }

    pub fn set_indices(&mut self, buffer: &Buffer) {
        self.is_indexed = true;
        // SAFETY: see the module.
        unsafe {
            self.gl.api().bind_vertex_array(Some(self.raw));
            self.gl
                .api()
                .bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(buffer.raw));
        }
    }

    /// `glDrawElements` if the array has indices, else `glDrawArrays`; their instanced forms for `Some` instances.
    pub fn draw(&self, topology: Topology, corners: Range<usize>, instances: Option<usize>) {
        let (api, mode) = (
            self.gl.api(),
            [glow::POINTS, glow::LINES, glow::TRIANGLES][topology.corners() - 1],
        );
        let (first, count) = (corners.start as i32, corners.len() as i32);
        // SAFETY: see the module. Ranges and indices come from a finished scene, in which all lie inside their buffers.
        unsafe {
            api.bind_vertex_array(Some(self.raw));
            match (self.is_indexed, instances) {
                (true, None) => api.draw_elements(mode, count, glow::UNSIGNED_INT, 4 * first),
                (true, Some(instances)) => api.draw_elements_instanced(
                    mode,
                    count,
                    glow::UNSIGNED_INT,
                    4 * first,
                    instances as i32,
                ),
                (false, None) => api.draw_arrays(mode, first, count),
                (false, Some(instances)) => {
                    api.draw_arrays_instanced(mode, first, count, instances as i32)
                }
            }
        }
    }
}

impl Drop for VertexArray {
    fn drop(&mut self) {
        // SAFETY: see the module; nothing else deletes it.
        unsafe { self.gl.api().delete_vertex_array(self.raw) }
    }
}
