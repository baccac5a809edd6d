//! The GLSL of shaders/, built in. The model's shader is compiled once for each set of features that is used.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use foldhash::HashMap;

use crate::diagnostic::Result;
use crate::gl::{Gl, Program};

macro_rules! features {
    ($($(#[$doc:meta])* $feature:ident = $name:literal),* $(,)?) => {
        /// A `#define` of shaders/model.vert and model.frag.
        #[derive(Clone, Copy)]
        pub enum Feature { $($(#[$doc])* $feature),* }

        const NAMES: &[&str] = &[$($name),*];
    };
}
features! {
    Instanced = "INSTANCED",
    Normals = "NORMALS",
    Texcoords = "TEXCOORDS",
    Colors = "COLORS",
    Multiplies = "MULTIPLIES",
    Tinted = "TINTED",
    Section = "SECTION",
    Points = "POINTS",
    /// Needs a normal, for light or to show it.
    Surface = "SURFACE",
    /// Filled triangles, whose own normal screen derivatives give.
    Faces = "FACES",
    /// Tells the front of a face from its back.
    Sided = "SIDED",
    Lit = "LIT",
    FileLights = "FILE_LIGHTS",
    ShowsNormals = "SHOWS_NORMALS",
    Checker = "CHECKER",
    /// Discards fragments by their alpha.
    Cuts = "CUTS",
    DiffuseMap = "DIFFUSE_MAP",
    EmissiveMap = "EMISSIVE_MAP",
    SpecularMap = "SPECULAR_MAP",
    OpacityMap = "OPACITY_MAP",
    BumpMap = "BUMP_MAP",
    NormalMap = "NORMAL_MAP",
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features(u32);

impl Features {
    pub fn with(self, feature: Feature, is_on: bool) -> Self {
        Self(self.0 | u32::from(is_on) << feature as u32)
    }

    pub fn has(self, feature: Feature) -> bool {
        self.0 & 1 << feature as u32 != 0
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shader {
    Model(Features),
    Grid,
    Smooth,
}

#[derive(Default)]
pub struct Shaders(HashMap<Shader, Rc<Program>>);

impl Shaders {
    /// Binds a program, which is compiled on first use.
    pub fn bind(&mut self, gl: &Gl, shader: Shader) -> Result<Rc<Program>> {
        let program = match self.0.entry(shader) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(Rc::new(compile(gl, shader)?)),
        };
        program.bind();
        Ok(program.clone())
    }
}

fn compile(gl: &Gl, shader: Shader) -> Result<Program> {
    let (features, sources) = match shader {
        Shader::Model(features) => (
            features.0,
            [
                include_str!("../../shaders/model.vert"),
                include_str!("../../shaders/model.frag"),
            ],
        ),
        Shader::Grid => (
            0,
            [
                include_str!("../../shaders/grid.vert"),
                include_str!("../../shaders/grid.frag"),
            ],
        ),
        Shader::Smooth => (
            0,
            [
                include_str!("../../shaders/screen.vert"),
                include_str!("../../shaders/smooth.frag"),
            ],
        ),
    };
    let defines: String = NAMES
        .iter()
        .enumerate()
        .filter(|(bit, _)| features & 1 << bit != 0)
        .map(|(_, name)| format!("#define {name}\n"))
        .collect();
    let [vertex, fragment] = sources.map(|source| {
        format!(
            "#version 330 core\n{defines}{}{source}",
            include_str!("../../shaders/color.glsl")
        )
    });
    Program::new(gl, &vertex, &fragment)
}
