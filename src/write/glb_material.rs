//! The materials, textures and images of a GLB.

use foldhash::HashMap;
use serde_json::{Value, json};

use super::glb_builder::GltfBuilder;
use super::{note, textures};
use crate::diagnostic::{Result, Warnings};
use crate::math::linear_from_srgb;
use crate::scene::{ImageId, Material, MaterialId, Scene};
use crate::scene::{
    map::{FLIP_V, Map, MapKind, Wrap},
    material::Alpha,
};

/// A material as one primitive shows it. glTF multiplies what other formats replace, so the vertices matter too.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MaterialVariant {
    pub material: Option<MaterialId>,
    pub has_texcoords: bool,
    pub has_colors: bool,
}

#[derive(Clone, Copy)]
struct Embedded {
    index: usize,
    has_alpha: bool,
    holds_normals: bool,
}

pub struct Materials<'a> {
    scene: &'a Scene,
    lost: &'a mut Vec<&'static str>,
    warnings: &'a mut Warnings,
    looks: HashMap<MaterialVariant, (usize, bool)>,
    /// By the image and the opacity map that is merged into it.
    images: HashMap<[Option<ImageId>; 2], Option<Embedded>>,
}

impl<'a> Materials<'a> {
    pub fn new(
        scene: &'a Scene,
        lost: &'a mut Vec<&'static str>,
        warnings: &'a mut Warnings,
    ) -> Self {
        Self {
            scene,
            lost,
            warnings,
            looks: HashMap::default(),
            images: HashMap::default(),
        }
    }

    /// The material's index, and whether the primitive is to have its vertex colours.
    pub fn add(
        &mut self,
        document: &mut GltfBuilder,
        mut look: MaterialVariant,
    ) -> Result<(usize, bool)> {
        let plain = Material {
            name: "plain".into(),
            ..Material::PLAIN
        };
        let material = look
            .material
            .map_or(&plain, |material| &self.scene.materials[material]);
        look.has_texcoords &= !material.maps.is_empty();
        if let Some(&known) = self.looks.get(&look) {
            return Ok(known);
        }
        let map = |kind: MapKind| {
            material
                .map(kind)
                .filter(|map| look.has_texcoords && self.scene.images[map.image].found.is_some())
        };
        let [diffuse, emissive, specular, opacity, bump, normal] = [
            MapKind::BaseColor,
            MapKind::Emission,
            MapKind::Specular,
            MapKind::Opacity,
            MapKind::Bump,
            MapKind::Normal,
        ]
        .map(map);
        let base = self
            .image(document, diffuse, opacity)?
            .zip(diffuse.or(opacity));
        let is_textured = base.is_some() && diffuse.is_some();
        let shows_colors = look.has_colors
            && ((material.color_rule == crate::scene::material::ColorRule::Multiply)
                || !is_textured);
        let [red, green, blue] = if (is_textured || shows_colors)
            && !(material.color_rule == crate::scene::material::ColorRule::Multiply)
        {
            [1.0; 3]
        } else {
            material
                .display_color()
                .map(|value| linear_from_srgb(value).min(1.0))
        };
        let [metal, roughness] = [material.metallic, material.roughness];
        let mut entry = json!({
            "name": material.name,
            "doubleSided": true,
            "emissiveFactor": material.emission.to_array(),
            "pbrMetallicRoughness": { "baseColorFactor": [red, green, blue, material.opacity], "metallicFactor": metal, "roughnessFactor": roughness },
        });
        match material.alpha {
            Alpha::Mask(cutoff) => {
                (entry["alphaMode"], entry["alphaCutoff"]) = (json!("MASK"), json!(cutoff.min(2.0)))
            }
            Alpha::Blend | Alpha::Unasked
                if material.opacity < 1.0
                    || (material.color_rule == crate::scene::material::ColorRule::Multiply)
                    || base.is_some_and(|base| base.0.has_alpha) =>
            {
                entry["alphaMode"] = json!("BLEND")
            }
            Alpha::Blend | Alpha::Unasked | Alpha::Ignore => {}
        }
        if material.is_unlit {
            document.uses_extension("KHR_materials_unlit");
            entry["extensions"] = json!({ "KHR_materials_unlit": {} });
        }
        if let Some((image, map)) = base {
            entry["pbrMetallicRoughness"]["baseColorTexture"] = texture(document, image, map)?;
        }
        if let Some((image, map)) = self.image(document, emissive, None)?.zip(emissive) {
            entry["emissiveTexture"] = texture(document, image, map)?;
        }
        let normals = self
            .image(document, normal.or(bump), None)?
            .filter(|image| normal.is_some() || image.holds_normals);
        if let Some((image, map)) = normals.zip(normal.or(bump)) {
            entry["normalTexture"] = texture(document, image, map)?;
            entry["normalTexture"]["scale"] = json!(map.scale);
        }
        note(
            self.lost,
            bump.is_some() && (normal.is_some() || normals.is_none()),
            "bump maps",
        );
        note(self.lost, specular.is_some(), "specular maps");
        note(
            self.lost,
            look.has_colors && !shows_colors,
            "vertex colours under textures",
        );
        Ok(*self
            .looks
            .entry(look)
            .or_insert((document.add("materials", entry)?, shows_colors)))
    }

    fn image(
        &mut self,
        document: &mut GltfBuilder,
        map: Option<&Map>,
        opacity: Option<&Map>,
    ) -> Result<Option<Embedded>> {
        let key = [map, opacity].map(|map| map.map(|map| map.image));
        if let Some(&known) = self.images.get(&key) {
            return Ok(known);
        }
        let encoded = match (key[0], opacity) {
            (diffuse, Some(opacity)) => {
                textures::encode_with_opacity(self.scene, diffuse, opacity, self.warnings)?
            }
            (Some(image), None) => textures::encode(self.scene, image, false, self.warnings)?,
            (None, None) => None,
        };
        let mut embedded = None;
        if let (Some(encoded), Some(image)) = (encoded, key[0].or(key[1])) {
            let name = self.scene.images[image].written.rsplit(['/', '\\']).next();
            let view = document.add_view(encoded.bytes, None)?;
            let entry = json!({ "name": name, "bufferView": view, "mimeType": encoded.format.to_mime_type() });
            let index = document.add("images", entry)?;
            embedded = Some(Embedded {
                index,
                has_alpha: encoded.has_alpha,
                holds_normals: encoded.holds_normals,
            });
        }
        Ok(*self.images.entry(key).or_insert(embedded))
    }
}

fn texture(document: &mut GltfBuilder, image: Embedded, map: &Map) -> Result<Value> {
    let [wrap_s, wrap_t] = map.sampler.wrap.map(|wrap| match wrap {
        Wrap::Repeat => 10497,
        Wrap::Mirror => 33648,
        Wrap::Clamp => 33071,
    });
    let sampler = document.add("samplers", json!({ "wrapS": wrap_s, "wrapT": wrap_t }))?;
    let mut used = json!({ "index": document.add("textures", json!({ "source": image.index, "sampler": sampler }))? });
    let (scale, angle, offset) =
        (FLIP_V * map.uv_from_texcoord * FLIP_V).to_scale_angle_translation();
    if map.uv_from_texcoord != glam::Affine2::IDENTITY && scale.is_finite() && offset.is_finite() {
        document.uses_extension("KHR_texture_transform");
        used["extensions"] = json!({ "KHR_texture_transform": { "scale": scale.to_array(), "rotation": -angle, "offset": offset.to_array() } });
    }
    Ok(used)
}
