//! How one draw looks: from its material, its mesh and the view to shader features and uniforms.

use glam::{Mat3, Vec3, Vec4};

use super::shaders::{Feature, Features};
use super::textures::{GpuImage, Textures};
use crate::gl::{Fill, Program};
use crate::math::linear_from_srgb;
use crate::scene::{Material, Topology};
use crate::scene::{
    map::{FLIP_V, Map, MapKind},
    material::Alpha,
};
use crate::view::{Shading, View};

/// From this alpha on, a texel is drawn with the solid parts: so leaves and fences hide what is behind them in any order.
const SOLID_ALPHA: f32 = 0.9;
const LEAST_ALPHA: f32 = 0.004;

static PLAIN: Material = Material::PLAIN;

/// How a whole layer is drawn.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Model,
    /// In one sRGB colour with alpha, unlit.
    Overlay {
        color: [f32; 4],
        point_size: f32,
        shows_through: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Solid,
    Translucent,
}

pub struct MaterialUniforms<'a> {
    pub features: Features,
    pub fill: Fill,
    material: &'a Material,
    /// Linear, with the opacity.
    color: Vec4,
    alpha: Alpha,
    /// Diffuse, emissive, specular, opacity, and bump or normal: the texture units in order.
    maps: [Option<(&'a Map, &'a GpuImage)>; 5],
    has_alpha_of_its_own: bool,
}

fn linear(color: [f32; 3]) -> Vec3 {
    color.map(linear_from_srgb).into()
}

impl<'a> MaterialUniforms<'a> {
    /// `attributes` says whether the mesh has normals, texcoords and colours.
    pub fn new(
        material: Option<&'a Material>,
        topology: Topology,
        attributes: [bool; 3],
        textures: &'a Textures,
        view: &View,
        style: Style,
    ) -> Self {
        let features = Features::default().with(Feature::Section, view.section.is_some());
        if let Style::Overlay {
            color: [red, green, blue, alpha],
            ..
        } = style
        {
            let (features, color) = (
                features.with(Feature::Points, topology == Topology::Points),
                linear([red, green, blue]).extend(alpha),
            );
            return Self {
                features,
                fill: Fill::Solid,
                material: &PLAIN,
                color,
                alpha: Alpha::Blend,
                maps: [None; 5],
                has_alpha_of_its_own: false,
            };
        }
        let ([has_normals, has_texcoords, has_colors], shading) = (attributes, view.shading);
        let shows_materials = matches!(shading, Shading::Lit | Shading::Unlit | Shading::Points);
        let material = material.filter(|_| shows_materials).unwrap_or(&PLAIN);
        let fill = match shading {
            Shading::Wireframe => Fill::Lines,
            Shading::Points => Fill::Points,
            _ => Fill::Solid,
        };
        let is_filled = topology == Topology::Triangles && fill == Fill::Solid;
        let has_surface =
            is_filled || has_normals && topology != Topology::Lines && fill != Fill::Lines;
        let is_lit = has_surface
            && !material.is_unlit
            && !matches!(shading, Shading::Unlit | Shading::Normals);
        let shows_normals = has_surface && shading == Shading::Normals;
        let map = |kind: MapKind, applies: bool| {
            material
                .map(kind)
                .filter(|_| applies && has_texcoords)
                .and_then(|map| Some((map, textures.get(map.image)?)))
        };
        let (normal, bump) = (
            map(MapKind::Normal, is_lit && is_filled),
            map(MapKind::Bump, is_lit && is_filled),
        );
        let maps = [
            map(MapKind::BaseColor, true),
            map(MapKind::Emission, is_lit),
            map(MapKind::Specular, is_lit),
            map(MapKind::Opacity, true),
            normal.or(bump),
        ];
        let [diffuse, emissive, specular, opacity, relief] = maps.map(|map| map.is_some());
        let holds_normals = normal.is_some() || bump.is_some_and(|(_, image)| image.holds_normals);
        let (is_checkered, uses_colors) = (
            shading == Shading::UvChecker && has_texcoords,
            has_colors
                && shows_materials
                && ((material.color_rule == crate::scene::material::ColorRule::Multiply)
                    || !diffuse),
        );
        let has_alpha_of_its_own = material.alpha != Alpha::Ignore
            && (opacity
                || maps[0].is_some_and(|(_, image)| image.has_alpha)
                || uses_colors
                    && (material.color_rule == crate::scene::material::ColorRule::Multiply));
        let switches = [
            (
                Feature::Points,
                topology == Topology::Points || fill == Fill::Points,
            ),
            (Feature::Surface, is_lit || shows_normals),
            (Feature::Normals, has_normals && (is_lit || shows_normals)),
            (Feature::Faces, is_filled && (is_lit || shows_normals)),
            (
                Feature::Sided,
                is_filled && matches!(shading, Shading::Normals | Shading::BackFaces),
            ),
            (Feature::Lit, is_lit),
            (Feature::FileLights, is_lit && view.uses_file_lights),
            (Feature::ShowsNormals, shows_normals),
            (
                Feature::Texcoords,
                is_checkered || maps.iter().any(Option::is_some),
            ),
            (Feature::Checker, is_checkered),
            (Feature::Colors, uses_colors),
            (
                Feature::Multiplies,
                uses_colors && (material.color_rule == crate::scene::material::ColorRule::Multiply),
            ),
            (
                Feature::Cuts,
                has_alpha_of_its_own || matches!(material.alpha, Alpha::Mask(_)),
            ),
            (Feature::DiffuseMap, diffuse),
            (Feature::EmissiveMap, emissive),
            (Feature::SpecularMap, specular),
            (Feature::OpacityMap, opacity),
            (Feature::NormalMap, holds_normals),
            (Feature::BumpMap, relief && !holds_normals),
        ];
        // Thin lines and dots in the plain light grey would be lost on a light background.
        let is_faint =
            std::ptr::eq(material, &PLAIN) && !has_surface && view.has_light_background();
        // Exporters write black beside a texture, which must not be all that shows while that is missing.
        let lacks_its_texture = is_lit
            && material.map(MapKind::BaseColor).is_some()
            && material.display_color() == [0.0; 3];
        let color =
            if diffuse && !(material.color_rule == crate::scene::material::ColorRule::Multiply) {
                Vec3::ONE
            } else if lacks_its_texture
                && !(material.color_rule == crate::scene::material::ColorRule::Multiply)
            {
                linear(PLAIN.display_color())
            } else {
                linear(if is_faint {
                    [0.3; 3]
                } else {
                    material.display_color()
                })
            };
        let features = switches
            .into_iter()
            .fold(features, |features, (feature, is_on)| {
                features.with(feature, is_on)
            });
        Self {
            features,
            fill,
            material,
            color: color.extend(material.opacity),
            alpha: material.alpha,
            maps,
            has_alpha_of_its_own,
        }
    }

    /// The least and the first too great alpha that a phase draws, and the alpha that it raises them to.
    pub fn alpha_rule(&self, phase: Phase) -> Option<Vec3> {
        let is_opaque = self.color.w >= 1.0;
        match (phase, self.alpha) {
            (Phase::Solid, Alpha::Ignore) => Some(Vec3::new(0.0, 2.0, 1.0)),
            (Phase::Solid, Alpha::Mask(cutoff)) => Some(Vec3::new(cutoff, 2.0, 1.0)),
            (Phase::Solid, Alpha::Blend | Alpha::Unasked) => {
                is_opaque.then_some(Vec3::new(SOLID_ALPHA, 2.0, 1.0))
            }
            (Phase::Translucent, Alpha::Blend | Alpha::Unasked) if is_opaque => self
                .has_alpha_of_its_own
                .then_some(Vec3::new(LEAST_ALPHA, SOLID_ALPHA, 0.0)),
            (Phase::Translucent, Alpha::Blend | Alpha::Unasked) => {
                Some(Vec3::new(LEAST_ALPHA, 2.0, 0.0))
            }
            (Phase::Translucent, Alpha::Ignore | Alpha::Mask(_)) => None,
        }
    }

    pub fn apply(&self, program: &Program) {
        const NAMES: [(&str, &str); 5] = [
            ("u_diffuse_map", "u_diffuse_uv"),
            ("u_emissive_map", "u_emissive_uv"),
            ("u_specular_map", "u_specular_uv"),
            ("u_opacity_map", "u_opacity_uv"),
            ("u_relief_map", "u_relief_uv"),
        ];
        let material = self.material;
        // An emissive map that has not arrived, or is missing, must not light the whole surface up.
        let is_dark = material.map(MapKind::Emission).is_some() && self.maps[1].is_none();
        program.set("u_color", self.color);
        program.set(
            "u_emissive",
            if is_dark {
                Vec3::ZERO
            } else {
                material.emission
            },
        );
        program.set("u_specular", Vec3::splat(0.04).extend(40.0));
        for ((map, (sampler, matrix)), unit) in self.maps.iter().zip(NAMES).zip(0..) {
            if let Some((map, image)) = map {
                image.texture.bind(unit, map.sampler.wrap);
                program.set(sampler, unit as i32);
                program.set(matrix, Mat3::from(FLIP_V * map.uv_from_texcoord));
            }
        }
        if let Some((map, image)) = self.maps[3] {
            let sign = if image.has_alpha {
                1.0
            } else {
                map.scale.signum()
            };
            program.set(
                "u_opacity_weights",
                if image.has_alpha {
                    Vec4::W
                } else {
                    Vec4::new(0.2126, 0.7152, 0.0722, 0.0) * sign
                },
            );
            program.set("u_opacity_bias", (1.0 - sign) / 2.0);
        }
        program.set(
            "u_relief_strength",
            self.maps[4].map_or(0.0, |(map, _)| map.scale),
        );
    }
}
