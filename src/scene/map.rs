//! A map: an image, where it lies on a surface, and how a material reads it.

use glam::{Affine2, Vec2};

use super::ImageId;

/// Between texcoords that start at an image's bottom, as the scene's do, and those that start at its top.
pub const FLIP_V: Affine2 = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);

/// The input of a material that a map gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum MapKind {
    /// The base colour. Its alpha may be transparency.
    BaseColor,
    /// A factor of the opacity.
    Opacity,
    /// A factor of the metalness.
    Metallic,
    /// A factor of the roughness.
    Roughness,
    /// Normals in tangent space.
    Normal,
    /// Heights, unless the image turns out to hold normals, as exporters often have it.
    Bump,
    /// The share of the surrounding light that reaches the surface.
    Occlusion,
    /// A factor of the emitted light.
    Emission,
    /// A factor of the reflections.
    Specular,
    /// A factor of the light that passes through.
    Transmission,
}

impl MapKind {
    /// Its name in JSON.
    pub(crate) fn id(self) -> &'static str {
        match self {
            Self::BaseColor => "base_color",
            Self::Opacity => "opacity",
            Self::Metallic => "metallic",
            Self::Roughness => "roughness",
            Self::Normal => "normal",
            Self::Bump => "bump",
            Self::Occlusion => "occlusion",
            Self::Emission => "emission",
            Self::Specular => "specular",
            Self::Transmission => "transmission",
        }
    }

    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::BaseColor => "base colour",
            _ => self.id(),
        }
    }
}

/// What a map that gives one number takes from a texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Channel {
    Red,
    Green,
    Blue,
    Alpha,
    Luminance,
    /// The alpha if the image has any, else the luminance.
    Coverage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ColorSpace {
    Srgb,
    Linear,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wrap {
    #[default]
    Repeat,
    Mirror,
    Clamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    Nearest,
    Linear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Minification {
    pub texels: Filter,
    /// `None` uses no mipmaps.
    pub mipmaps: Option<Filter>,
}

/// A filter that is `None` is left to the renderer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampler {
    pub wrap: [Wrap; 2],
    pub magnification: Option<Filter>,
    pub minification: Option<Minification>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Map {
    pub kind: MapKind,
    pub image: ImageId,
    pub texcoord_set: usize,
    pub uv_from_texcoord: Affine2,
    pub sampler: Sampler,
    pub channel: Channel,
    pub color_space: ColorSpace,
    /// A map of one number gives `bias + scale * texel`. For normals and heights, `scale` is the strength.
    pub scale: f32,
    pub bias: f32,
}

impl Map {
    pub fn new(kind: MapKind, image: ImageId) -> Self {
        let color_space = match kind {
            MapKind::BaseColor | MapKind::Emission | MapKind::Specular => ColorSpace::Srgb,
            _ => ColorSpace::Linear,
        };
        let channel = match kind {
            MapKind::Opacity => Channel::Coverage,
            _ => Channel::Luminance,
        };

        Self {
            kind,
            image,
            texcoord_set: 0,
            uv_from_texcoord: Affine2::IDENTITY,
            sampler: Sampler::default(),
            channel,
            color_space,
            scale: 1.0,
            bias: 0.0,
        }
    }

    /// Whether a surface point reads both maps at the same place of their images.
    pub fn lies_like(&self, other: &Self) -> bool {
        self.texcoord_set == other.texcoord_set
            && self.uv_from_texcoord == other.uv_from_texcoord
            && self.sampler.wrap == other.sampler.wrap
    }
}
