//! One linear metal-roughness material for all formats, a superset of glTF's.

use glam::Vec3;

use super::MaterialId;
use super::map::{Channel, Map, MapKind};
use crate::math::{linear_color, srgb_color};

/// Below this, a surface changes no pixel by a whole step.
pub const LEAST_OPACITY: f32 = 0.004;

/// What a non-metal with the usual index of refraction reflects when it is seen straight on.
pub const DIELECTRIC_REFLECTANCE: f32 = 0.04;

/// Larger strengths would overflow the 16-bit floats that light is summed in.
const MOST_EMISSION_STRENGTH: f32 = 1e4;

#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    pub name: String,
    pub base_color: Vec3,
    pub opacity: f32,
    pub metallic: f32,
    pub roughness: f32,
    pub emission: Vec3,
    pub emission_strength: f32,
    /// The share of the light that passes through, as in glass.
    pub transmission: f32,
    /// The index of refraction, which decides how much a non-metal reflects.
    pub ior: f32,
    /// A factor of a non-metal's reflections.
    pub specular: f32,
    /// Its tint, which an export keeps and the picture ignores.
    pub specular_color: Vec3,
    /// Shown as it is, whatever the light.
    pub is_unlit: bool,
    pub is_double_sided: bool,
    pub alpha: Alpha,
    pub color_rule: ColorRule,
    /// At most one of each kind, in the order of the kinds.
    pub maps: Vec<Map>,
    pub written: WrittenModel,
    pub provenance: Provenance,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Provenance {
    File,
    /// What the format prescribes where the file names no material.
    Default,
    /// A copy of one of the file's with other maps: for a UDIM tile, or for other texcoord sets.
    VariantOf(MaterialId),
}

/// What alpha, from the opacity and the textures, does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alpha {
    Blend,
    Ignore,
    /// Solid from this value on, absent below it.
    Mask(f32),
    /// The file asks for no transparency. The base colour's alpha blends unless it would leave next to nothing.
    Unasked,
}

/// How the base colour follows from the texture, the vertex colours and the factor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColorRule {
    /// As in glTF.
    Multiply,
    /// The first of those three that is there.
    FirstPresent,
}

/// The shading model of the file, with the values that converting it would lose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WrittenModel {
    MetalRoughness,
    Phong(Phong),
    SpecularGlossiness(SpecularGlossiness),
}

/// A Phong, Blinn or Lambert material. Its colours are sRGB.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Phong {
    pub diffuse: [f32; 3],
    pub emissive: [f32; 3],
    pub specular: Option<[f32; 3]>,
    pub exponent: Option<f32>,
}

/// glTF's older model. Its maps are the base colour, specular and roughness maps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpecularGlossiness {
    pub diffuse: Vec3,
    pub specular: Vec3,
    pub glossiness: f32,
}

impl Phong {
    pub const PLAIN: Self = Self {
        diffuse: [0.78; 3],
        emissive: [0.0; 3],
        specular: None,
        exponent: None,
    };

    /// The Beckmann lobe of the same width (Walter et al., 2007). A material with no highlight is fully rough.
    fn roughness(&self) -> f32 {
        const WITHOUT_EXPONENT: f32 = 0.8;

        if self.specular == Some([0.0; 3]) {
            return 1.0;
        }
        match self.exponent {
            Some(exponent) => (2.0 / (exponent.max(0.0) + 2.0)).powf(0.25),
            None => WITHOUT_EXPONENT,
        }
    }
}

impl SpecularGlossiness {
    /// The base colour and metalness that reflect as much, solved as the extension's authors do.
    ///
    /// shaders/surface.glsl does the same for each texel.
    fn as_metal(&self) -> (Vec3, f32) {
        const BRIGHTNESS: Vec3 = Vec3::new(0.299, 0.587, 0.114);
        const TINY: f32 = 1e-6;
        const F0: f32 = DIELECTRIC_REFLECTANCE;

        let brightness = |color: Vec3| (color * color).dot(BRIGHTNESS).sqrt();
        let diffuse = self.diffuse * (1.0 - self.specular.max_element()) / (1.0 - F0);
        let specular = brightness(self.specular);

        let b = brightness(diffuse) + specular - 2.0 * F0;
        let c = (F0 - specular).min(0.0);
        let metallic = ((b * b - 4.0 * F0 * c).sqrt() - b) / (2.0 * F0);
        let metallic = if specular < F0 {
            0.0
        } else {
            metallic.clamp(0.0, 1.0)
        };

        let from_diffuse = diffuse / (1.0 - metallic).max(TINY);
        let from_specular = (self.specular - F0 * (1.0 - metallic)) / metallic.max(TINY);
        (
            from_diffuse.lerp(from_specular, metallic * metallic),
            metallic,
        )
    }
}

impl Material {
    /// For whatever has no material, outside glTF.
    pub const PLAIN: Self = Self {
        name: String::new(),
        base_color: Vec3::splat(0.570_482),
        opacity: 1.0,
        metallic: 0.0,
        roughness: 0.5,
        emission: Vec3::ZERO,
        emission_strength: 1.0,
        transmission: 0.0,
        ior: 1.5,
        specular: 1.0,
        specular_color: Vec3::ONE,
        is_unlit: false,
        is_double_sided: true,
        alpha: Alpha::Unasked,
        color_rule: ColorRule::FirstPresent,
        maps: Vec::new(),
        written: WrittenModel::MetalRoughness,
        provenance: Provenance::File,
    };

    pub fn from_phong(written: Phong) -> Self {
        let phong = Phong {
            diffuse: written.diffuse.map(unit),
            emissive: written.emissive.map(unit),
            specular: written.specular.map(|color| color.map(unit)),
            exponent: written.exponent.filter(|exponent| exponent.is_finite()),
        };

        Self {
            base_color: linear_color(phong.diffuse),
            emission: linear_color(phong.emissive),
            roughness: phong.roughness(),
            written: WrittenModel::Phong(phong),
            ..Self::PLAIN
        }
    }

    pub fn set_specular_glossiness(&mut self, written: SpecularGlossiness) {
        let written = SpecularGlossiness {
            diffuse: written.diffuse.map(unit),
            specular: written.specular.map(unit),
            glossiness: unit(written.glossiness),
        };

        (self.base_color, self.metallic) = written.as_metal();
        self.roughness = 1.0 - written.glossiness;
        self.written = WrittenModel::SpecularGlossiness(written);
    }

    /// The base colour in sRGB, exactly as the file has it where it has one.
    pub fn display_color(&self) -> [f32; 3] {
        match self.written {
            WrittenModel::Phong(phong) => phong.diffuse,
            _ => srgb_color(self.base_color),
        }
    }

    /// The factor of its alpha, where that counts.
    pub fn effective_opacity(&self) -> f32 {
        if self.alpha == Alpha::Ignore {
            1.0
        } else {
            self.opacity
        }
    }

    pub fn map(&self, kind: MapKind) -> Option<&Map> {
        self.maps.iter().find(|map| map.kind == kind)
    }

    /// Replaces any map of the same kind.
    pub fn set_map(&mut self, map: Map) {
        self.maps.retain(|other| other.kind != map.kind);
        self.maps.push(map);
        self.maps.sort_by_key(|map| map.kind);
    }

    /// The last step of every reader: brings the numbers into range, and applies what the older formats imply.
    pub fn finished(mut self) -> Self {
        self.base_color = self.base_color.map(unit);
        self.emission = self.emission.map(unit);
        for factor in [
            &mut self.opacity,
            &mut self.metallic,
            &mut self.roughness,
            &mut self.transmission,
            &mut self.specular,
        ] {
            *factor = unit(*factor);
        }

        // `max` goes first, since it also replaces what is not a number.
        self.emission_strength = self.emission_strength.max(0.0);
        self.emission_strength = self.emission_strength.min(MOST_EMISSION_STRENGTH);
        if !(self.ior.is_finite() && self.ior >= 1.0) {
            self.ior = Self::PLAIN.ior;
        }

        for map in &mut self.maps {
            if !(map.uv_from_texcoord.is_finite() && map.scale.is_finite() && map.bias.is_finite())
            {
                *map = Map::new(map.kind, map.image);
            }
        }

        if self.color_rule == ColorRule::FirstPresent {
            self.settle_transparency();
            self.let_texture_glow();
        }
        self
    }

    fn settle_transparency(&mut self) {
        let opacity_map = self.map(MapKind::Opacity).copied();
        if self.alpha == Alpha::Unasked && (self.opacity < 1.0 || opacity_map.is_some()) {
            self.alpha = Alpha::Blend;
        }

        // Exporters name the diffuse image again to say that its alpha counts, which it now does.
        if let (Some(opacity), Some(base)) = (opacity_map, self.map(MapKind::BaseColor))
            && opacity.image == base.image
            && (opacity.channel != Channel::Alpha || opacity.scale > 0.0)
        {
            self.maps.retain(|map| map.kind != MapKind::Opacity);
        }
    }

    /// Fixed-function OpenGL, which such files were made for, multiplies the emission by the diffuse texture.
    fn let_texture_glow(&mut self) {
        if self.emission != Vec3::ZERO
            && self.map(MapKind::Emission).is_none()
            && let Some(&base) = self.map(MapKind::BaseColor)
        {
            self.set_map(Map {
                kind: MapKind::Emission,
                ..base
            });
        }
    }
}

/// Clamps to 0 to 1. What is not a number counts as 1.
fn unit(value: f32) -> f32 {
    if value.is_nan() {
        1.0
    } else {
        value.clamp(0.0, 1.0)
    }
}

/// The factor that brings colours into 0 to 1. No surface gives back twice its light, so such colours run to 255.
pub fn unit_color_scale(largest: f32) -> f32 {
    if largest > 2.0 { 1.0 / 255.0 } else { 1.0 }
}
