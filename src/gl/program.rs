//! Shader programs and their uniforms.

use std::cell::RefCell;

use foldhash::HashMap;
use glam::{Mat3, Mat4, Vec2, Vec3, Vec4};
use glow::HasContext;

use super::{Gl, refused};
use crate::diagnostic::Result;

pub struct Program {
    gl: Gl,
    raw: glow::Program,
    locations: RefCell<HashMap<&'static str, Option<glow::UniformLocation>>>,
}

impl Program {
    pub fn new(gl: &Gl, vertex: &str, fragment: &str) -> Result<Self> {
        let api = gl.api();
        // SAFETY: see the module.
        let raw = unsafe { api.create_program() }.map_err(refused)?;
        let program = Self {
            gl: gl.clone(),
            raw,
            locations: RefCell::default(),
        };

        let stages = [
            (glow::VERTEX_SHADER, vertex),
            (glow::FRAGMENT_SHADER, fragment),
        ];
        // SAFETY: see the module. A deleted shader lives on until its program is deleted.
        unsafe {
            let mut log = String::new();
            for (stage, source) in stages {
                let shader = api.create_shader(stage).map_err(refused)?;
                api.shader_source(shader, source);
                api.compile_shader(shader);
                log += &api.get_shader_info_log(shader);
                api.attach_shader(program.raw, shader);
                api.delete_shader(shader);
            }

            api.link_program(program.raw);
            if !api.get_program_link_status(program.raw) {
                return Err(refused(log + &api.get_program_info_log(program.raw)));
            }
        }
        Ok(program)
    }

    pub fn bind(&self) {
        // SAFETY: see the module.
        unsafe { self.gl.api().use_program(Some(self.raw)) }
    }

    /// Sets a uniform, unless this variant of the shader lacks it. The program must be bound.
    pub fn set(&self, name: &'static str, value: impl Uniform) {
        let mut locations = self.locations.borrow_mut();
        // SAFETY: see the module.
        let look_up = || unsafe { self.gl.api().get_uniform_location(self.raw, name) };
        if let Some(location) = locations.entry(name).or_insert_with(look_up) {
            value.send(&self.gl, location);
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: see the module; nothing else deletes it.
        unsafe { self.gl.api().delete_program(self.raw) }
    }
}

/// A value that a uniform can be set to.
pub trait Uniform {
    fn send(self, gl: &Gl, location: &glow::UniformLocation);
}

/// Implements [`Uniform`] for each type with the OpenGL call that sends it.
macro_rules! uniforms {
    ($($kind:ty, $value:ident => $call:ident($($argument:expr),*);)*) => {$(
        impl Uniform for $kind {
            fn send(self, gl: &Gl, location: &glow::UniformLocation) {
                let $value = self;
                // SAFETY: see the module; glow takes the count from the slice.
                unsafe { gl.api().$call(Some(location), $($argument),*) }
            }
        }
    )*};
}

uniforms! {
    i32, value => uniform_1_i32(value);
    f32, value => uniform_1_f32(value);
    Vec2, value => uniform_2_f32_slice(&value.to_array());
    Vec3, value => uniform_3_f32_slice(&value.to_array());
    Vec4, value => uniform_4_f32_slice(&value.to_array());
    &[Vec4], value => uniform_4_f32_slice(bytemuck::cast_slice(value));
    &[Vec3], value => uniform_3_f32_slice(bytemuck::cast_slice(value));
    &[i32], value => uniform_1_i32_slice(value);
    Mat3, value => uniform_matrix_3_f32_slice(false, &value.to_cols_array());
    Mat4, value => uniform_matrix_4_f32_slice(false, &value.to_cols_array());
}
