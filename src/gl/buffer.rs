//! Buffers, and the vertex arrays that read them.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use glow::HasContext;

use super::{Gl, refused};
use crate::diagnostic::Result;
use crate::scene::Topology;

/// A buffer with no content still gets this much storage.
const MIN_BUFFER_BYTES: usize = 4;
const INDEX_BYTES: i32 = size_of::<u32>() as i32;

/// The target of `GL_AMD_pinned_memory`. A buffer that gets its data through it keeps the pointer, and makes no copy.
const EXTERNAL_VIRTUAL_MEMORY_BUFFER: u32 = 0x9160;

pub struct Buffer {
    gl: Gl,
    raw: glow::Buffer,
    /// How many of its bytes may be written.
    bytes: usize,
    /// What holds the bytes, if the driver reads them in place.
    owner: Option<Arc<dyn Any>>,
}

impl Buffer {
    pub fn new(gl: &Gl, bytes: usize, changes_often: bool) -> Result<Self> {
        let size = i32::try_from(bytes.max(MIN_BUFFER_BYTES))
            .map_err(|_| refused("one attribute of one shape takes over 2 GB".into()))?;
        let usage = if changes_often {
            glow::DYNAMIC_DRAW
        } else {
            glow::STATIC_DRAW
        };

        let api = gl.api();
        // SAFETY: see the module.
        let raw = unsafe { api.create_buffer() }.map_err(refused)?;
        let buffer = Self {
            gl: gl.clone(),
            raw,
            bytes,
            owner: None,
        };

        // SAFETY: see the module.
        unsafe {
            api.bind_buffer(glow::COPY_WRITE_BUFFER, Some(buffer.raw));
            api.buffer_data_size(glow::COPY_WRITE_BUFFER, size, usage);
        }
        gl.check()?;
        Ok(buffer)
    }

    /// A buffer that reads some bytes of `owner` where they lie, and cannot be written. `None` if the driver must copy.
    pub fn in_place<T: 'static>(
        gl: &Gl,
        owner: &Arc<T>,
        bytes_of: impl FnOnce(&T) -> &[u8],
    ) -> Option<Self> {
        let bytes = bytes_of(owner);
        if !gl.reads_in_place() || i32::try_from(bytes.len()).is_err() {
            return None;
        }

        let api = gl.api();
        // SAFETY: see the module.
        let raw = unsafe { api.create_buffer() }.ok()?;
        let buffer = Self {
            gl: gl.clone(),
            raw,
            bytes: 0,
            owner: Some(owner.clone()),
        };

        // SAFETY: see the module. The bytes neither move nor change while the buffer shares their owner.
        unsafe {
            api.bind_buffer(EXTERNAL_VIRTUAL_MEMORY_BUFFER, Some(buffer.raw));
            api.buffer_data_u8_slice(EXTERNAL_VIRTUAL_MEMORY_BUFFER, bytes, glow::STATIC_DRAW);
            api.bind_buffer(EXTERNAL_VIRTUAL_MEMORY_BUFFER, None);
        }
        gl.check().is_ok().then_some(buffer)
    }

    pub fn write(&self, offset: usize, bytes: &[u8]) {
        assert!(
            offset + bytes.len() <= self.bytes,
            "a write stays within its buffer"
        );

        let api = self.gl.api();
        // SAFETY: see the module; the range was checked.
        unsafe {
            api.bind_buffer(glow::COPY_WRITE_BUFFER, Some(self.raw));
            api.buffer_sub_data_u8_slice(glow::COPY_WRITE_BUFFER, offset as i32, bytes);
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let api = self.gl.api();

        // A queued draw or a vertex array may still point at the owner's bytes, so the buffer gets storage of its own.
        if self.owner.is_some() {
            self.gl.finish();
            // SAFETY: see the module.
            unsafe {
                api.bind_buffer(glow::COPY_WRITE_BUFFER, Some(self.raw));
                api.buffer_data_size(
                    glow::COPY_WRITE_BUFFER,
                    MIN_BUFFER_BYTES as i32,
                    glow::STATIC_DRAW,
                );
            }
        }

        // SAFETY: see the module; nothing else deletes it.
        unsafe { api.delete_buffer(self.raw) }
    }
}

/// The format of a vertex attribute.
#[derive(Clone, Copy)]
pub enum AttributeFormat {
    /// A vector with this many components.
    Floats(i32),
    /// Four bytes, read as 0 to 1.
    Color,
    /// Four 16-bit numbers, read as they are.
    Shorts,
}

#[derive(Clone, Copy)]
pub struct Attribute {
    pub location: u32,
    pub kind: AttributeFormat,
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
        let raw = unsafe { gl.api().create_vertex_array() }.map_err(refused)?;
        Ok(Self {
            gl: gl.clone(),
            raw,
            is_indexed: false,
        })
    }

    pub fn set_attribute(&self, buffer: &Buffer, attribute: Attribute) {
        let (components, data_type) = match attribute.kind {
            AttributeFormat::Floats(components) => (components, glow::FLOAT),
            AttributeFormat::Color => (4, glow::UNSIGNED_BYTE),
            AttributeFormat::Shorts => (4, glow::UNSIGNED_SHORT),
        };
        let is_normalized = data_type == glow::UNSIGNED_BYTE;

        let api = self.gl.api();
        // SAFETY: see the module. With a buffer bound, the offset is not a pointer.
        unsafe {
            api.bind_vertex_array(Some(self.raw));
            api.bind_buffer(glow::ARRAY_BUFFER, Some(buffer.raw));
            api.vertex_attrib_pointer_f32(
                attribute.location,
                components,
                data_type,
                is_normalized,
                attribute.stride as i32,
                attribute.offset as i32,
            );
            api.vertex_attrib_divisor(attribute.location, attribute.is_per_instance.into());
            api.enable_vertex_attrib_array(attribute.location);
        }
    }

    pub fn set_indices(&mut self, buffer: &Buffer) {
        self.is_indexed = true;

        let api = self.gl.api();
        // SAFETY: see the module.
        unsafe {
            api.bind_vertex_array(Some(self.raw));
            api.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(buffer.raw));
        }
    }

    /// Calls `glDrawElements` if the array has indices, else `glDrawArrays`, or their instanced forms for `Some` instances.
    pub fn draw(&self, topology: Topology, corners: Range<usize>, instances: Option<usize>) {
        let mode = match topology {
            Topology::Points => glow::POINTS,
            Topology::Lines => glow::LINES,
            Topology::Triangles => glow::TRIANGLES,
        };
        let first = corners.start as i32;
        let count = corners.len() as i32;

        let api = self.gl.api();
        // SAFETY: see the module. Ranges and indices come from a finished scene, in which all lie inside their buffers.
        unsafe {
            api.bind_vertex_array(Some(self.raw));
            match (self.is_indexed, instances) {
                (true, None) => {
                    api.draw_elements(mode, count, glow::UNSIGNED_INT, INDEX_BYTES * first)
                }
                (true, Some(instances)) => api.draw_elements_instanced(
                    mode,
                    count,
                    glow::UNSIGNED_INT,
                    INDEX_BYTES * first,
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
