//! glTF's materials, as near as a Blinn-Phong highlight comes to them.

use glam::{Affine2, Vec2};

use super::GltfReader;
use super::data::item;
use super::schema::TextureUse;
use crate::diagnostic::{Error, Result, Warnings};
use crate::math::srgb_from_linear;
use crate::read::paths::data_uri;
use crate::scene::material::{Alpha, FLIP_V, Map, Wrap};
use crate::scene::{ImageId, Material, MaterialId};

impl GltfReader<'_, '_> {
    pub(super) fn material(&mut self, index: usize) -> Result<MaterialId> {
        if let Some(&id) = self.materials.get(&index) {
            return Ok(id);
        }
        let written = item(&self.data.root.materials, index, "material")?;
        let (metallic, glossy) = (
            &written.pbr_metallic_roughness,
            written.extensions.glossy.as_ref(),
        );
        let [red, green, blue, opacity] = glossy
            .map_or(metallic.base_color_factor, |glossy| glossy.diffuse_factor)
            .unwrap_or([1.0; 4]);
        let [metal, roughness] = match glossy {
            Some(glossy) => [0.0, 1.0 - glossy.glossiness_factor.unwrap_or(1.0)],
            None => [
                metallic.metallic_factor.unwrap_or(1.0),
                metallic.roughness_factor.unwrap_or(1.0),
            ],
        };
        let alpha = match written.alpha_mode.as_str() {
            "BLEND" => Alpha::Blend,
            "MASK" => Alpha::Mask(written.alpha_cutoff.unwrap_or(0.5).max(0.0)),
            _ => Alpha::Ignore,
        };
        let mut material = Material {
            name: if written.name.is_empty() {
                format!("material {index}")
            } else {
                written.name.clone()
            },
            color: [red, green, blue].map(srgb_from_linear),
            opacity: if alpha == Alpha::Ignore { 1.0 } else { opacity },
            specular: [red, green, blue]
                .map(|tint| (0.5 + metal * (tint - 0.2)) * (1.0 - 0.8 * roughness)),
            shininess: (2.0 / roughness.powi(4).max(1e-3) - 2.0).max(4.0),
            emissive: written.emissive_factor.map(srgb_from_linear),
            is_unlit: written.extensions.unlit.is_some(),
            multiplies: true,
            metal_roughness: Some([metal, roughness]),
            alpha,
            ..Material::PLAIN
        };
        for (kind, texture) in written.textures() {
            let map = texture.map(|texture| self.map(texture)).transpose();
            material.maps[kind as usize] = self.or_warn("texture", map)?.flatten();
        }
        Ok(*self.materials.entry(index).or_insert(MaterialId::push(
            &mut self.load.scene.materials,
            material.clamped(),
        )))
    }

    fn map(&mut self, used: &TextureUse) -> Result<Map> {
        let root = self.data.root;
        let texture = item(&root.textures, used.index, "texture")?;
        let source = texture
            .source
            .or(texture.extensions.webp.as_ref().map(|webp| webp.source))
            .ok_or_else(|| Error::new("it has no image in a format that meshlens reads"))?;
        let modes = texture
            .sampler
            .and_then(|sampler| root.samplers.get(sampler))
            .map_or([0; 2], |sampler| [sampler.wrap_s, sampler.wrap_t]);
        let wrap = modes.map(|mode| match mode {
            33071 => Wrap::Clamp,
            33648 => Wrap::Mirror,
            _ => Wrap::Repeat,
        });
        let uv_from_texcoord =
            used.extensions
                .transform
                .as_ref()
                .map_or(Affine2::IDENTITY, |transform| {
                    FLIP_V
                        * Affine2::from_scale_angle_translation(
                            transform.scale.map_or(Vec2::ONE, Vec2::from),
                            -transform.rotation,
                            transform.offset.into(),
                        )
                        * FLIP_V
                });
        Ok(Map {
            image: self.image(source)?,
            uv_from_texcoord,
            wrap,
            strength: used.scale.unwrap_or(1.0),
        })
    }

    fn image(&mut self, index: usize) -> Result<ImageId> {
        if let Some(&id) = self.images.get(&index) {
            return Ok(id);
        }
        let (image, mut warnings) = (
            item(&self.data.root.images, index, "image")?,
            Warnings::default(),
        );
        let name = if image.name.is_empty() {
            format!("image {index}")
        } else {
            image.name.clone()
        };
        let id = match (&image.uri, image.buffer_view) {
            (Some(uri), _) if let Some(bytes) = data_uri(uri) => {
                self.load.embedded_image(&name, bytes, 0, &mut warnings)?
            }
            (Some(uri), _) => self
                .load
                .image(uri.as_str().into(), &self.load.model.clone(), 0)?,
            (None, view) => self.load.embedded_image(
                &name,
                self.data
                    .view(view.unwrap_or(usize::MAX))
                    .map(|view| view.0.to_vec()),
                0,
                &mut warnings,
            )?,
        };
        self.load.warnings.merge(warnings, "");
        Ok(*self.images.entry(index).or_insert(id))
    }
}
