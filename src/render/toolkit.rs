//! What all passes draw with: shaders, samplers, and the textures of the environment.

use std::collections::hash_map::Entry;
use std::rc::Rc;
use std::sync::Arc;

use bytemuck::cast_slice;
use foldhash::HashMap;

use super::shaders::{Feature, Features, Shader, Shaders};
use crate::diagnostic::Result;
use crate::environment::Environment;
use crate::environment::prefilter::{ALBEDO_TABLE_SIDE, albedo_table};
use crate::gl::{Blend, Gl, Pass, Program, Sampler, Texture, VertexArray};
use crate::scene::{Topology, map};

// The texture units after those of a material's maps.
const REFLECTIONS_UNIT: u32 = 9;
const LOBE_ALBEDO_UNIT: u32 = 10;
const BACKDROP_UNIT: u32 = 11;
pub const DEPTH_UNIT: u32 = 12;

struct Reflections {
    environment: Arc<Environment>,
    cube: Texture,
    lobe_albedo: Texture,
}

pub struct Toolkit {
    pub gl: Gl,
    pub is_software: bool,
    pub no_vertices: VertexArray,
    shaders: Shaders,
    samplers: HashMap<map::Sampler, Sampler>,
    reflections: Option<Reflections>,
    backdrop: Option<(Arc<Environment>, Texture)>,
}

impl Toolkit {
    pub fn new(gl: &Gl) -> Result<Self> {
        let is_software = gl.is_software();
        if is_software {
            crate::memory::keep_freed_blocks();
        }

        Ok(Self {
            gl: gl.clone(),
            is_software,
            no_vertices: VertexArray::new(gl)?,
            shaders: Shaders::default(),
            samplers: HashMap::default(),
            reflections: None,
            backdrop: None,
        })
    }

    pub fn program(&mut self, shader: Shader, features: Features) -> Result<Rc<Program>> {
        self.shaders.bind(&self.gl, shader, features)
    }

    pub fn sampler(&mut self, wanted: map::Sampler) -> Result<&Sampler> {
        Ok(match self.samplers.entry(wanted) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(Sampler::new(&self.gl, wanted)?),
        })
    }

    /// Binds the textures of the environment that a program's features need. Each is uploaded on first use.
    pub fn bind_environment(
        &mut self,
        program: &Program,
        features: Features,
        environment: &Arc<Environment>,
    ) -> Result<()> {
        if features.has(Feature::Reflects) {
            let reflections = match self
                .reflections
                .take()
                .filter(|held| held.environment == *environment)
            {
                Some(held) => held,
                None => Reflections::upload(&self.gl, environment)?,
            };

            reflections.cube.bind(REFLECTIONS_UNIT);
            reflections.lobe_albedo.bind(LOBE_ALBEDO_UNIT);
            self.reflections = Some(reflections);
        }

        if let (true, Some(panorama)) = (features.has(Feature::Backdrop), &environment.backdrop) {
            let texture = match self.backdrop.take().filter(|(held, _)| held == environment) {
                Some((_, texture)) => texture,
                None => Texture::of_light(
                    &self.gl,
                    [panorama.width as u32, panorama.height as u32],
                    cast_slice(&panorama.texels),
                )?,
            };

            texture.bind(BACKDROP_UNIT);
            self.backdrop = Some((environment.clone(), texture));
        }

        program.set("u_reflections", REFLECTIONS_UNIT as i32);
        program.set("u_lobe_albedo", LOBE_ALBEDO_UNIT as i32);
        program.set("u_backdrop", BACKDROP_UNIT as i32);
        Ok(())
    }

    /// Runs the bound program on every pixel of the target.
    pub fn fill(&self, blend: Blend) {
        self.fill_with(Pass {
            blend,
            ..Pass::default()
        });
    }

    pub fn fill_with(&self, pass: Pass) {
        self.gl.set(pass);
        self.no_vertices.draw(Topology::Triangles, 0..3, None);
    }

    /// Puts a picture of the target's size on the target.
    pub fn copy(&mut self, picture: &Texture, blend: Blend) -> Result<()> {
        let program = self.program(Shader::Copy, Features::default())?;
        bind_inputs(&program, [("u_picture", picture)]);

        self.fill(blend);
        Ok(())
    }
}

impl Reflections {
    fn upload(gl: &Gl, environment: &Arc<Environment>) -> Result<Self> {
        let cubes = environment.reflections();
        let levels: Vec<&[[f32; 3]]> = cubes.iter().map(|cube| cast_slice(&cube.texels)).collect();

        Ok(Self {
            environment: environment.clone(),
            cube: Texture::cube_of_light(gl, cubes[0].side as u32, &levels)?,
            lobe_albedo: Texture::of_light(gl, [ALBEDO_TABLE_SIDE as u32; 2], &albedo_table())?,
        })
    }
}

/// Gives a program its textures by name, on the units from 0 on.
pub fn bind_inputs<'a>(
    program: &Program,
    inputs: impl IntoIterator<Item = (&'static str, &'a Texture)>,
) {
    for ((name, texture), unit) in inputs.into_iter().zip(0..) {
        texture.bind(unit);
        program.set(name, unit as i32);
    }
}
