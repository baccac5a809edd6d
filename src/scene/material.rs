//! Materials and the images that they name. Colours are sRGB.

use std::path::PathBuf;
use std::sync::Arc;

use glam::{Affine2, Vec2};

use super::ImageId;

/// Below this, a surface changes no pixel by a whole step.
pub const LEAST_OPACITY: f32 = 0.004;

#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    pub name: String,
    pub color: [f32; 3],
    pub opacity: f32,
    pub specular: [f32; 3],
    /// The Blinn-Phong exponent.
    pub shininess: f32,
    pub emissive: [f32; 3],
    /// Shown as it is, whatever the light.
    pub is_unlit: bool,
    /// glTF multiplies colour, texture and vertex colour; in the other formats one replaces the other.
    pub multiplies: bool,
    /// glTF's metallic and roughness factors, kept for export.
    pub metal_roughness: Option<[f32; 2]>,
    pub alpha: Alpha,
    /// By [`MapKind`].
    pub maps: [Option<Map>; MapKind::ALL.len()],
}

impl Material {
    /// For whatever has no material.
    pub const PLAIN: Self = Self {
        name: String::new(),
        color: [0.78, 0.78, 0.78],
        opacity: 1.0,
        specular: [0.22; 3],
        shininess: 40.0,
        emissive: [0.0; 3],
        is_unlit: false,
        multiplies: false,
        metal_roughness: None,
        alpha: Alpha::Blend,
        maps: [None; MapKind::ALL.len()],
    };

    pub fn map(&self, kind: MapKind) -> Option<&Map> {
        self.maps[kind as usize].as_ref()
    }

    /// Brings the numbers into the ranges that drawing relies on.
    pub fn clamped(mut self) -> Self {
        let unit = |value: f32| {
            if value.is_nan() {
                1.0
            } else {
                value.clamp(0.0, 1.0)
            }
        };
        for color in [&mut self.color, &mut self.specular, &mut self.emissive] {
            *color = color.map(unit);
        }
        self.opacity = unit(self.opacity);
        self.metal_roughness = self.metal_roughness.map(|factors| factors.map(unit));
        self.shininess = if self.shininess >= 1.0 {
            self.shininess.min(1000.0)
        } else {
            Self::PLAIN.shininess
        };
        for map in self.maps.iter_mut().flatten() {
            if !(map.uv_from_texcoord.is_finite() && map.strength.is_finite()) {
                *map = Map::new(map.image);
            }
        }
        // Exporters name the diffuse image again to say that its alpha counts, which it does anyway.
        if self.map(MapKind::Opacity).map(|map| map.image)
            == self.map(MapKind::Diffuse).map(|map| map.image)
        {
            self.maps[MapKind::Opacity as usize] = None;
        }
        self
    }
}

/// The factor that brings colours into 0 to 1. No surface gives back twice its light, so such colours run to 255.
pub fn unit_color_scale(largest: f32) -> f32 {
    if largest > 2.0 { 1.0 / 255.0 } else { 1.0 }
}

/// What alpha, from the opacity and the textures, does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alpha {
    Blend,
    Ignore,
    /// Solid from this value on, absent below it.
    Mask(f32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapKind {
    Diffuse,
    Emissive,
    Specular,
    /// Read from the image's alpha if it has any, else from its brightness.
    Opacity,
    /// Heights, unless the image turns out to hold normals, as exporters often have it.
    Bump,
    Normal,
}

impl MapKind {
    pub const ALL: [Self; 6] = [
        Self::Diffuse,
        Self::Emissive,
        Self::Specular,
        Self::Opacity,
        Self::Bump,
        Self::Normal,
    ];

    pub fn label(self) -> &'static str {
        [
            "diffuse", "emissive", "specular", "opacity", "bump", "normal",
        ][self as usize]
    }
}

/// Between texcoords that start at an image's bottom, as the scene's do, and those that start at its top.
pub const FLIP_V: Affine2 = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Map {
    pub image: ImageId,
    pub uv_from_texcoord: Affine2,
    pub wrap: [Wrap; 2],
    /// Scales a bump or normal map. Below zero, it inverts an opacity map.
    pub strength: f32,
}

impl Map {
    pub fn new(image: ImageId) -> Self {
        Self {
            image,
            uv_from_texcoord: Affine2::IDENTITY,
            wrap: [Wrap::Repeat; 2],
            strength: 1.0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wrap {
    Repeat,
    Mirror,
    Clamp,
}

/// An image that a material names. It is decoded only to be drawn or exported.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// The name as the model writes it.
    pub written: String,
    /// `None` if it was not found or cannot be read.
    pub found: Option<FoundImage>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FoundImage {
    /// Its path on disk or in the archive; the name of an embedded one.
    pub path: String,
    /// How it was found, in words that follow "found".
    pub rule: &'static str,
    pub size: [u32; 2],
    pub data: ImageData,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ImageData {
    File(PathBuf),
    Bytes(Arc<[u8]>),
}
