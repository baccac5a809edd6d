//! glTF's materials, textures and images.

use glam::{Affine2, Vec2, Vec3, Vec4};

use super::GltfReader;
use super::data::item;
use crate::diagnostic::{Result, WarningKind, Warnings, fail};
use crate::gltf::codes::{self, meaning};
use crate::gltf::schema::{self, TextureTransform, TextureUse};
use crate::read::paths::data_uri;
use crate::scene::map::{Channel, ColorSpace, FLIP_V, Sampler};
use crate::scene::material::{Alpha, ColorRule, Provenance, SpecularGlossiness};
use crate::scene::{ImageId, Map, MapKind, Material, MaterialId};

/// A place for a texture in a material, and how the texture is read there.
type Slot<'a> = (MapKind, Channel, &'a Option<TextureUse>);

impl GltfReader<'_, '_> {
    /// `None` is the default material.
    pub(super) fn material(&mut self, index: Option<usize>) -> Result<MaterialId> {
        if let Some(&id) = self.materials.get(&index) {
            return Ok(id);
        }

        let material = match index {
            Some(index) => self.read_material(index)?,
            None => Material {
                name: "default".to_owned(),
                provenance: Provenance::Default,
                ..without_maps(&schema::Material::default())
            },
        };

        let id = MaterialId::push(&mut self.load.scene.materials, material.finished());
        self.materials.insert(index, id);
        Ok(id)
    }

    fn read_material(&mut self, index: usize) -> Result<Material> {
        let written = item(&self.data.root.materials, index, "material")?;

        let mut material = without_maps(written);
        if material.name.is_empty() {
            material.name = format!("material {index}");
        }

        for (kind, channel, texture) in slots(written) {
            let Some(texture) = texture else { continue };
            let map = self.map(kind, channel, texture);
            let Some(mut map) = self.or_warn(WarningKind::UnreadableTexture, "texture", map)?
            else {
                continue;
            };

            if let (MapKind::Roughness, Some(glossy)) = (kind, &written.extensions.glossy) {
                map.bias = 1.0;
                map.scale = -glossy.glossiness_factor.unwrap_or(1.0);
            }
            material.set_map(map);
        }
        Ok(material)
    }

    fn map(&mut self, kind: MapKind, channel: Channel, used: &TextureUse) -> Result<Map> {
        let root = self.data.root;
        let texture = item(&root.textures, used.index, "texture")?;

        let others = [
            &texture.extensions.webp,
            &texture.extensions.dds,
            &texture.extensions.basisu,
        ];
        let other_source = others
            .into_iter()
            .flatten()
            .map(|other| other.source)
            .next();
        let Some(source) = texture.source.or(other_source) else {
            fail!(
                Unsupported,
                "it has no image in a format that meshlens reads"
            );
        };

        let mut map = Map::new(kind, self.image(source)?);
        map.channel = channel;
        map.texcoord_set = used.tex_coord.unwrap_or(0);

        if let Some(sampler) = texture
            .sampler
            .and_then(|sampler| root.samplers.get(sampler))
        {
            map.sampler = sampler_of(sampler);
        }
        if let Some(transform) = &used.extensions.transform {
            map.uv_from_texcoord = placement_of(transform);
            map.texcoord_set = transform.tex_coord.unwrap_or(map.texcoord_set);
        }

        match kind {
            MapKind::Normal => map.scale = used.scale.unwrap_or(1.0),
            MapKind::Occlusion => {
                map.scale = used.strength.unwrap_or(1.0);
                map.bias = 1.0 - map.scale;
            }
            MapKind::Specular if channel == Channel::Alpha => map.color_space = ColorSpace::Linear,
            _ => {}
        }
        Ok(map)
    }

    fn image(&mut self, index: usize) -> Result<ImageId> {
        if let Some(&id) = self.images.get(&index) {
            return Ok(id);
        }

        let image = item(&self.data.root.images, index, "image")?;
        let name = if image.name.is_empty() {
            format!("image {index}")
        } else {
            image.name.clone()
        };

        let mut warnings = Warnings::default();
        let id = match &image.uri {
            Some(uri) if let Some(bytes) = data_uri(uri) => {
                self.load.embedded_image(&name, bytes, 0, &mut warnings)?
            }
            Some(uri) => self
                .load
                .image(uri.as_str().into(), &self.load.model.clone(), 0)?,
            None => {
                let view = self.data.view(image.buffer_view.unwrap_or(usize::MAX));
                let bytes = view.map(|(bytes, _)| bytes.to_vec());
                self.load.embedded_image(&name, bytes, 0, &mut warnings)?
            }
        };

        self.load.warnings.merge(warnings, "");
        self.images.insert(index, id);
        Ok(id)
    }
}

fn without_maps(written: &schema::Material) -> Material {
    let metal = &written.pbr_metallic_roughness;
    let extensions = &written.extensions;

    let base = match &extensions.glossy {
        Some(glossy) => glossy.diffuse_factor,
        None => metal.base_color_factor,
    };
    let base = base.map_or(Vec4::ONE, Vec4::from);

    let alpha = match written.alpha_mode.as_str() {
        "BLEND" => Alpha::Blend,
        "MASK" => Alpha::Mask(written.alpha_cutoff.unwrap_or(0.5).max(0.0)),
        _ => Alpha::Ignore,
    };

    let mut material = Material {
        name: written.name.clone(),
        base_color: base.truncate(),
        opacity: base.w,
        metallic: metal.metallic_factor.unwrap_or(1.0),
        roughness: metal.roughness_factor.unwrap_or(1.0),
        emission: written.emissive_factor.map_or(Vec3::ZERO, Vec3::from),
        emission_strength: extensions
            .emissive_strength
            .emissive_strength
            .unwrap_or(1.0),
        transmission: extensions.transmission.transmission_factor.unwrap_or(0.0),
        ior: extensions.ior.ior.unwrap_or(Material::PLAIN.ior),
        specular: extensions.specular.specular_factor.unwrap_or(1.0),
        specular_color: extensions
            .specular
            .specular_color_factor
            .map_or(Vec3::ONE, Vec3::from),
        is_unlit: extensions.unlit.is_some(),
        is_double_sided: written.double_sided,
        alpha,
        color_rule: ColorRule::Multiply,
        ..Material::PLAIN
    };

    if let Some(glossy) = &extensions.glossy {
        material.set_specular_glossiness(SpecularGlossiness {
            diffuse: base.truncate(),
            specular: glossy.specular_factor.map_or(Vec3::ONE, Vec3::from),
            glossiness: glossy.glossiness_factor.unwrap_or(1.0),
        });
    }
    material
}

fn slots(written: &schema::Material) -> Vec<Slot<'_>> {
    let metal = &written.pbr_metallic_roughness;
    let extensions = &written.extensions;

    let mut slots = match &extensions.glossy {
        Some(glossy) => vec![
            (
                MapKind::BaseColor,
                Channel::Luminance,
                &glossy.diffuse_texture,
            ),
            (
                MapKind::Specular,
                Channel::Luminance,
                &glossy.specular_glossiness_texture,
            ),
            (
                MapKind::Roughness,
                Channel::Alpha,
                &glossy.specular_glossiness_texture,
            ),
        ],
        None => vec![
            (
                MapKind::BaseColor,
                Channel::Luminance,
                &metal.base_color_texture,
            ),
            (
                MapKind::Roughness,
                Channel::Green,
                &metal.metallic_roughness_texture,
            ),
            (
                MapKind::Metallic,
                Channel::Blue,
                &metal.metallic_roughness_texture,
            ),
            match &extensions.specular.specular_texture {
                None => (
                    MapKind::Specular,
                    Channel::Luminance,
                    &extensions.specular.specular_color_texture,
                ),
                weight => (MapKind::Specular, Channel::Alpha, weight),
            },
        ],
    };

    slots.extend([
        (MapKind::Normal, Channel::Luminance, &written.normal_texture),
        (MapKind::Occlusion, Channel::Red, &written.occlusion_texture),
        (
            MapKind::Emission,
            Channel::Luminance,
            &written.emissive_texture,
        ),
        (
            MapKind::Transmission,
            Channel::Red,
            &extensions.transmission.transmission_texture,
        ),
    ]);
    slots
}

fn sampler_of(written: &schema::Sampler) -> Sampler {
    Sampler {
        wrap: [written.wrap_s, written.wrap_t]
            .map(|code| meaning(&codes::WRAPS, code).unwrap_or_default()),
        magnification: meaning(&codes::MAGNIFICATIONS, written.mag_filter),
        minification: meaning(&codes::MINIFICATIONS, written.min_filter),
    }
}

fn placement_of(transform: &TextureTransform) -> Affine2 {
    let from_top = Affine2::from_scale_angle_translation(
        transform.scale.map_or(Vec2::ONE, Vec2::from),
        -transform.rotation.unwrap_or(0.0),
        transform.offset.map_or(Vec2::ZERO, Vec2::from),
    );
    FLIP_V * from_top * FLIP_V
}
