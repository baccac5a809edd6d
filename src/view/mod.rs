//! How a scene is looked at. The window and `render` fill the same [`View`].

pub mod camera;
mod section;

use std::sync::Arc;

use crate::environment::Environment;
use crate::inspect::derived;
use crate::math::{Axis, Bounds};
use crate::scene::{InstanceId, Pose, Scene};
pub use camera::{Camera, Side};
pub use section::Section;

/// A background counts as light if its red, green and blue add up to more than this.
const LIGHT_BACKGROUND_SUM: u32 = 400;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Shading {
    /// Materials under the light of the environment
    #[default]
    Lit,
    /// The base colour as it is stored
    Unlit,
    /// The unit normal n, in the file's axes, as n * 0.5 + 0.5
    Normals,
    /// As `normals`, after the normal or bump map
    MappedNormals,
    /// The light that surfaces give off
    Emission,
    /// Roughness as a grey
    Roughness,
    /// Metalness as a grey
    Metallic,
    /// The occlusion map as a grey
    Occlusion,
    /// Only sharp edges and outlines
    Outline,
    /// The edges of all triangles
    Wireframe,
    /// The vertices alone
    Points,
    /// A checker pattern on the texture coordinates
    UvChecker,
    /// Back faces in red
    BackFaces,
    /// A colour for each part
    Parts,
}

impl Shading {
    pub fn fills_faces(self) -> bool {
        !matches!(self, Self::Wireframe | Self::Points | Self::Outline)
    }

    /// Whether faces are lit, with whatever colour.
    pub fn is_lit(self) -> bool {
        matches!(
            self,
            Self::Lit | Self::UvChecker | Self::BackFaces | Self::Parts
        )
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum ToneMap {
    /// Khronos PBR Neutral, which keeps base colours and softens highlights
    #[default]
    Neutral,
    /// Clips at white
    None,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lighting {
    /// `None` is the studio.
    pub environment: Option<Arc<Environment>>,
    /// How far the environment is turned about its up axis.
    pub turn_degrees: f32,
    /// Whether a file's environment is shown behind the model.
    pub shows_backdrop: bool,
    /// Each stop doubles the light.
    pub exposure_stops: f32,
    pub tone_map: ToneMap,
}

impl Lighting {
    pub const EXPOSURES: std::ops::RangeInclusive<f32> = -16.0..=16.0;

    pub fn environment(&self) -> Arc<Environment> {
        self.environment.clone().unwrap_or_else(Environment::studio)
    }
}

/// Where the user overrules what materials say.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MaterialSwitches {
    /// Draws the backs of one-sided faces too.
    pub shows_back_faces: bool,
    pub ignores_texture_alpha: bool,
    /// Multiplies a texture by the vertex colours, as games do, in the formats where it would replace them.
    pub multiplies_vertex_colors: bool,
}

/// Something drawn on the model, or for `Smoothed`, `Simplified`, `Heat`, `Other` and `OtherHeat` in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Overlay {
    Edges,
    NormalLines,
    Seams,
    /// With the crease angle in degrees.
    Smoothed(u8),
    Simplified,
    /// A value for each vertex, as a colour.
    Heat,
    /// The model that it is compared with.
    Other,
    /// That model as a heat map.
    OtherHeat,
    /// One of two models that are compared, translucent.
    Ghost,
    /// The face that a section leaves on what is closed.
    CutFace,
    CutOutline,
    Skeleton,
    /// The picked face.
    Picked,
    /// The places of a finding.
    Flagged,
}

impl Overlay {
    /// Those that show where a section cuts, in the order in which they are drawn.
    pub fn of_section(shading: Shading) -> impl Iterator<Item = Self> {
        let face = shading.fills_faces().then_some(Self::CutFace);
        face.into_iter().chain([Self::CutOutline])
    }

    /// Builds the scene that shows the overlay. It is empty for those that depend on more than the scene.
    pub fn derive(self, scene: &Scene, pose: &Pose) -> Scene {
        match self {
            Self::Edges => derived::polygon_edges(scene),
            Self::NormalLines => derived::normal_lines(scene),
            Self::Seams => derived::seams(scene),
            Self::Smoothed(degrees) => derived::smoothed(scene, degrees.into()),
            Self::Skeleton => derived::skeleton(scene, pose),
            Self::Simplified
            | Self::Heat
            | Self::Other
            | Self::OtherHeat
            | Self::Ghost
            | Self::CutFace
            | Self::CutOutline
            | Self::Picked
            | Self::Flagged => Scene::default(),
        }
    }

    /// Whether its scene has the model's own instances, to be posed and hidden with them.
    pub fn follows_instances(self) -> bool {
        matches!(
            self,
            Self::Edges
                | Self::NormalLines
                | Self::Seams
                | Self::Smoothed(_)
                | Self::Simplified
                | Self::Heat
        )
    }
}

/// Some of a scene's instances. Cheap to clone, and to compare with its clones.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct InstanceSet(Arc<Vec<bool>>);

impl InstanceSet {
    pub fn contains(&self, id: InstanceId) -> bool {
        self.0.get(id.index()) == Some(&true)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = InstanceId> {
        self.0
            .iter()
            .zip(0..)
            .filter(|(is_in, _)| **is_in)
            .map(|(_, number)| InstanceId(number))
    }

    pub fn union(&self, other: &Self) -> Self {
        self.iter().chain(other.iter()).collect()
    }

    pub fn without(&self, other: &Self) -> Self {
        self.iter().filter(|&id| !other.contains(id)).collect()
    }

    /// Takes the others out if all of them are in, and else adds them.
    pub fn toggled(&self, others: &Self) -> Self {
        if others.iter().all(|id| self.contains(id)) {
            self.without(others)
        } else {
            self.union(others)
        }
    }
}

impl FromIterator<InstanceId> for InstanceSet {
    fn from_iter<T: IntoIterator<Item = InstanceId>>(ids: T) -> Self {
        let mut members = Vec::new();
        for id in ids {
            members.resize(members.len().max(id.index() + 1), false);
            members[id.index()] = true;
        }
        Self(Arc::new(members))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct View {
    pub camera: Camera,
    pub up: Axis,
    /// Around the whole model as it is posed.
    pub bounds: Bounds,
    /// The box that the grid lies under, if it is shown. It does not follow an animation.
    pub grid: Option<Bounds>,
    /// The box under which a refined picture has a shadow on the ground.
    pub ground: Option<Bounds>,
    pub shading: Shading,
    /// The set that the UV checker shows.
    pub texcoord_set: usize,
    pub switches: MaterialSwitches,
    pub lighting: Lighting,
    pub overlays: Vec<Overlay>,
    pub section: Option<Section>,
    pub uses_file_lights: bool,
    /// sRGB; `None` is transparent.
    pub background: Option<[u8; 3]>,
    /// The size of a drawn point in pixels, before `pixel_scale` is applied.
    pub point_size: f32,
    /// The width of a point in the model's units, if points are to grow as the camera nears.
    pub point_width: Option<f64>,
    pub pixel_scale: f32,
    pub hidden: InstanceSet,
    pub selected: InstanceSet,
}

impl Default for View {
    fn default() -> Self {
        Self {
            camera: Camera::default(),
            up: Axis::Y,
            bounds: Bounds::EMPTY,
            grid: None,
            ground: None,
            shading: Shading::Lit,
            texcoord_set: 0,
            switches: MaterialSwitches::default(),
            lighting: Lighting::default(),
            point_width: None,
            overlays: Vec::new(),
            section: None,
            uses_file_lights: false,
            background: None,
            point_size: 3.0,
            pixel_scale: 1.0,
            hidden: InstanceSet::default(),
            selected: InstanceSet::default(),
        }
    }
}

impl View {
    pub fn shown(&self, scene: &Scene) -> Vec<InstanceId> {
        scene
            .instance_ids()
            .filter(|&id| !self.hidden.contains(id))
            .collect()
    }

    /// Whether the backs of one-sided faces are drawn.
    pub fn shows_back_faces(&self) -> bool {
        self.switches.shows_back_faces || self.shading == Shading::BackFaces
    }

    pub fn shows_heat_map(&self) -> bool {
        self.overlays.contains(&Overlay::Heat) || self.overlays.contains(&Overlay::OtherHeat)
    }

    /// Whether what is drawn over the background should be dark.
    pub fn has_light_background(&self) -> bool {
        let Some(color) = self.background else {
            return true;
        };
        let sum: u32 = color.into_iter().map(u32::from).sum();
        sum > LIGHT_BACKGROUND_SUM
    }
}
