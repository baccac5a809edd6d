//! The GLSL of shaders/, built in. A shader is compiled once for each set of features that is used.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use foldhash::HashMap;

use crate::diagnostic::Result;
use crate::gl::{Gl, Program};

macro_rules! features {
    ($($(#[$doc:meta])* $feature:ident = $name:literal),* $(,)?) => {
        /// A `#define` of the shaders.
        #[derive(Clone, Copy)]
        pub enum Feature { $($(#[$doc])* $feature),* }

        const NAMES: &[&str] = &[$($name),*];
    };
}

features! {
    // What the vertices have.
    Instanced = "INSTANCED",
    Skinned = "SKINNED",
    Normals = "NORMALS",
    Tangents = "TANGENTS",
    Colors = "COLORS",
    Tinted = "TINTED",
    Points = "POINTS",
    RoundPoints = "ROUND_POINTS",
    /// Needs a normal, for light or to show it.
    Surface = "SURFACE",
    /// Filled triangles, whose own normal screen derivatives give.
    Faces = "FACES",
    /// Tells the front of a face from its back.
    Sided = "SIDED",

    // What the material has.
    Multiplies = "MULTIPLIES",
    SpecularGlossiness = "SPECULAR_GLOSSINESS",
    Glass = "GLASS",
    /// Adds the emission to a colour that is not lit.
    Glows = "GLOWS",
    BaseColorMap = "BASE_COLOR_MAP",
    OpacityMap = "OPACITY_MAP",
    MetallicMap = "METALLIC_MAP",
    RoughnessMap = "ROUGHNESS_MAP",
    NormalMap = "NORMAL_MAP",
    BumpMap = "BUMP_MAP",
    OcclusionMap = "OCCLUSION_MAP",
    EmissionMap = "EMISSION_MAP",
    SpecularMap = "SPECULAR_MAP",
    TransmissionMap = "TRANSMISSION_MAP",

    // What is left out.
    Section = "SECTION",
    /// Discards fragments by their alpha.
    Cuts = "CUTS",
    Peeled = "PEELED",
    OnlySelected = "ONLY_SELECTED",

    // What is shown.
    Lit = "LIT",
    Checker = "CHECKER",
    /// The first texcoord is a place on the heat map's ramp.
    Heat = "HEAT",
    StoresSurface = "STORES_SURFACE",
    ShowsFaces = "SHOWS_FACES",
    ShowsNormals = "SHOWS_NORMALS",
    ShowsEmission = "SHOWS_EMISSION",
    ShowsRoughness = "SHOWS_ROUGHNESS",
    ShowsMetallic = "SHOWS_METALLIC",
    ShowsOcclusion = "SHOWS_OCCLUSION",

    // The light.
    /// Looks reflections up in textures. Without it they are as blurred as the diffuse light.
    Reflects = "REFLECTS",
    Sun = "SUN",
    FileLights = "FILE_LIGHTS",
    NeutralTone = "NEUTRAL_TONE",
    LinearTarget = "LINEAR_TARGET",

    // The passes over the whole picture.
    Backdrop = "BACKDROP",
    Ground = "GROUND",
    Layer = "LAYER",
    Smooths = "SMOOTHS",
    LinearSource = "LINEAR_SOURCE",
    DepthShading = "DEPTH_SHADING",
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features {
    bits: u64,
    /// How many texcoord sets the vertices pass on.
    pub texcoord_slots: usize,
}

impl Features {
    pub fn with(self, feature: Feature, is_on: bool) -> Self {
        Self {
            bits: self.bits | u64::from(is_on) << feature as u32,
            ..self
        }
    }

    pub fn has(self, feature: Feature) -> bool {
        self.bits & 1 << feature as u32 != 0
    }

    fn defines(self) -> String {
        let present = NAMES
            .iter()
            .zip(0..)
            .filter(|(_, bit)| self.bits & 1 << bit != 0);
        let switches: String = present
            .map(|(name, _)| format!("#define {name}\n"))
            .collect();

        format!("{switches}#define TEXCOORD_SLOTS {}\n", self.texcoord_slots)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shader {
    Model,
    Grid,
    Backdrop,
    Finish,
    Edges,
    Selection,
    Light,
    Ground,
    Survey,
    Copy,
    Resolve,
}

/// Joins files of shaders/, after the one that all need.
macro_rules! glsl {
    ($($file:literal),*) => {
        concat!(include_str!("../../shaders/color.glsl"), $(include_str!(concat!("../../shaders/", $file))),*)
    };
}

impl Shader {
    fn vertex_source(self) -> &'static str {
        match self {
            Self::Model => glsl!("model.vert"),
            Self::Grid => glsl!("grid.vert"),
            _ => glsl!("screen.vert"),
        }
    }

    fn fragment_source(self) -> &'static str {
        match self {
            Self::Model => glsl!("surface.glsl", "lighting.glsl", "model.frag"),
            Self::Grid => glsl!("grid.frag"),
            Self::Backdrop => glsl!("lighting.glsl", "backdrop.glsl", "backdrop.frag"),
            Self::Finish => glsl!("depth.glsl", "finish.frag"),
            Self::Edges => glsl!("depth.glsl", "edges.frag"),
            Self::Selection => glsl!("selection.frag"),
            Self::Light => glsl!("lighting.glsl", "shadows.glsl", "light.frag"),
            Self::Ground => glsl!("shadows.glsl", "ground.frag"),
            Self::Survey => glsl!("sums.glsl", "survey.frag"),
            Self::Copy => glsl!("copy.frag"),
            Self::Resolve => glsl!(
                "lighting.glsl",
                "backdrop.glsl",
                "sums.glsl",
                "resolve.frag"
            ),
        }
    }
}

#[derive(Default)]
pub struct Shaders(HashMap<(Shader, Features), Rc<Program>>);

impl Shaders {
    /// Binds a program, which is compiled on first use.
    pub fn bind(&mut self, gl: &Gl, shader: Shader, features: Features) -> Result<Rc<Program>> {
        let program = match self.0.entry((shader, features)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(Rc::new(compile(gl, shader, features)?)),
        };

        program.bind();
        Ok(program.clone())
    }
}

fn compile(gl: &Gl, shader: Shader, features: Features) -> Result<Program> {
    let whole = |source: &str| format!("#version 330 core\n{}{source}", features.defines());
    Program::new(
        gl,
        &whole(shader.vertex_source()),
        &whole(shader.fragment_source()),
    )
}
