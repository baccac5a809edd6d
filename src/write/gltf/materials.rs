//! The materials, textures and images of a glTF.

use foldhash::HashMap;
use glam::{Affine2, Vec3};

use super::Writer;
use crate::diagnostic::Result;
use crate::gltf::codes::{self, code};
use crate::gltf::schema::{self, TextureUse};
use crate::scene::map::{Channel, FLIP_V, Sampler, Wrap};
use crate::scene::material::{Alpha, ColorRule, Provenance, WrittenModel};
use crate::scene::{Map, MapKind, Material, MaterialId};
use crate::write::images::{Level, Recipe};

/// A material as one primitive shows it. glTF multiplies what other formats replace, so the vertices matter too.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MaterialUse {
    pub material: Option<MaterialId>,
    pub texcoord_sets: usize,
    pub has_colors: bool,
}

#[derive(Clone, Copy)]
pub struct WrittenMaterial {
    /// `None` is glTF's default material.
    pub index: Option<usize>,
    /// Whether the primitive is to have its vertex colours.
    pub shows_colors: bool,
}

/// What has been written, so that nothing is written twice.
#[derive(Default)]
pub struct Known {
    materials: HashMap<MaterialUse, WrittenMaterial>,
    images: HashMap<Recipe, Option<usize>>,
    samplers: HashMap<Sampler, usize>,
    textures: HashMap<(usize, usize), usize>,
}

/// A material with the maps that can be written for one primitive.
struct Usable<'a> {
    material: &'a Material,
    maps: Vec<&'a Map>,
}

impl<'a> Usable<'a> {
    fn map(&self, kind: MapKind) -> Option<&'a Map> {
        self.maps.iter().copied().find(|map| map.kind == kind)
    }
}

impl Writer<'_, '_> {
    pub(super) fn material(&mut self, mut used: MaterialUse) -> Result<WrittenMaterial> {
        let scene = self.export.scene;
        let plain = Material {
            name: "plain".into(),
            ..Material::PLAIN
        };
        let material = used.material.map_or(&plain, |id| &scene.materials[id]);

        if material.provenance == Provenance::Default {
            return Ok(WrittenMaterial {
                index: None,
                shows_colors: true,
            });
        }

        // Uses that differ in nothing that matters to this material share it.
        let sets_needed = material
            .maps
            .iter()
            .map(|map| map.texcoord_set.saturating_add(1))
            .max()
            .unwrap_or(0);
        used.texcoord_sets = used.texcoord_sets.min(sets_needed);
        used.has_colors |= material.color_rule == ColorRule::Multiply;
        if let Some(&known) = self.known.materials.get(&used) {
            return Ok(known);
        }

        let can_be_written = |map: &&Map| {
            map.texcoord_set < used.texcoord_sets && self.images.traits(map.image).is_some()
        };
        let usable = Usable {
            material,
            maps: material.maps.iter().filter(can_be_written).collect(),
        };

        let is_textured = usable.map(MapKind::BaseColor).is_some();
        let shows_colors =
            used.has_colors && (material.color_rule == ColorRule::Multiply || !is_textured);
        self.notes.lose_if(
            used.has_colors && !shows_colors,
            "vertex colours under textures",
        );

        let entry = self.material_entry(&usable, is_textured || shows_colors)?;
        let written = WrittenMaterial {
            index: Some(self.builder.add("materials", entry)?),
            shows_colors,
        };
        self.known.materials.insert(used, written);
        Ok(written)
    }

    /// `is_colored_otherwise` is whether a texture or vertex colours give it a colour.
    fn material_entry(
        &mut self,
        usable: &Usable,
        is_colored_otherwise: bool,
    ) -> Result<schema::Material> {
        let material = usable.material;
        let is_replaced = is_colored_otherwise && material.color_rule == ColorRule::FirstPresent;
        let color = if is_replaced {
            Vec3::ONE
        } else {
            material.base_color
        };

        // An emission whose map is missing must not light the whole surface up.
        let is_dark =
            material.map(MapKind::Emission).is_some() && usable.map(MapKind::Emission).is_none();

        let mut entry = schema::Material {
            name: material.name.clone(),
            double_sided: material.is_double_sided,
            emissive_factor: (material.emission != Vec3::ZERO && !is_dark)
                .then_some(material.emission.into()),
            emissive_texture: self.copied(usable.map(MapKind::Emission))?,
            normal_texture: self.normal_texture(usable)?,
            occlusion_texture: self.occlusion_texture(usable)?,
            pbr_metallic_roughness: schema::MetalRoughness {
                base_color_factor: Some(color.extend(material.opacity).into()),
                base_color_texture: self.base_texture(usable)?,
                metallic_factor: Some(material.metallic),
                roughness_factor: Some(material.roughness),
                metallic_roughness_texture: None,
            },
            ..schema::Material::default()
        };

        self.set_alpha_mode(usable, &mut entry);
        self.add_surface(usable, &mut entry)?;
        self.add_extensions(usable, &mut entry.extensions)?;
        Ok(entry)
    }

    fn set_alpha_mode(&mut self, usable: &Usable, entry: &mut schema::Material) {
        let alpha = usable.material.alpha;
        let base_traits = usable
            .map(MapKind::BaseColor)
            .and_then(|map| self.images.traits(map.image));

        match alpha {
            Alpha::Ignore => {}
            Alpha::Unasked
                if !base_traits.is_some_and(|traits| traits.is_transparent_under(alpha)) => {}
            Alpha::Unasked | Alpha::Blend => entry.alpha_mode = "BLEND".to_owned(),
            Alpha::Mask(cutoff) => {
                entry.alpha_mode = "MASK".to_owned();
                entry.alpha_cutoff = Some(cutoff.min(f32::MAX));
            }
        }
    }

    /// The base colour's texture, with any opacity map in its alpha.
    fn base_texture(&mut self, usable: &Usable) -> Result<Option<TextureUse>> {
        let base = usable.map(MapKind::BaseColor);
        let Some(opacity) = usable.map(MapKind::Opacity) else {
            return self.copied(base);
        };

        if base.is_some_and(|base| !base.lies_like(opacity)) {
            self.notes
                .lose("opacity maps that lie otherwise than their texture");
            return self.copied(base);
        }

        let recipe = Recipe::WithOpacity(base.map(|base| base.image), Level::of(opacity));
        self.texture(recipe, base.unwrap_or(opacity))
    }

    fn normal_texture(&mut self, usable: &Usable) -> Result<Option<TextureUse>> {
        let bump = usable.map(MapKind::Bump);
        let Some(map) = usable.map(MapKind::Normal).or(bump) else {
            return Ok(None);
        };
        self.notes.lose_if(
            bump.is_some_and(|bump| bump != map),
            "bump maps beside normal maps",
        );

        let holds_heights = map.kind == MapKind::Bump
            && self
                .images
                .traits(map.image)
                .is_some_and(|traits| !traits.holds_normals);
        let recipe = if holds_heights {
            Recipe::NormalsFromHeights(map.image)
        } else {
            Recipe::Copy(map.image)
        };

        let scale = (map.scale != 1.0).then_some(map.scale);
        Ok(self
            .texture(recipe, map)?
            .map(|texture| TextureUse { scale, ..texture }))
    }

    fn occlusion_texture(&mut self, usable: &Usable) -> Result<Option<TextureUse>> {
        let Some(map) = usable.map(MapKind::Occlusion) else {
            return Ok(None);
        };
        let strength = (map.scale != 1.0).then_some(map.scale.clamp(0.0, 1.0));

        let unscaled = Map {
            scale: 1.0,
            bias: 0.0,
            ..*map
        };
        Ok(self
            .in_channel(&unscaled, Channel::Red)?
            .map(|texture| TextureUse {
                strength,
                ..texture
            }))
    }

    /// Adds how rough and how metallic it is, in the model that the file had.
    fn add_surface(&mut self, usable: &Usable, entry: &mut schema::Material) -> Result<()> {
        let material = usable.material;
        let metal = &mut entry.pbr_metallic_roughness;

        if let WrittenModel::SpecularGlossiness(written) = material.written {
            self.builder
                .uses_extension("KHR_materials_pbrSpecularGlossiness");
            entry.extensions.glossy = Some(schema::Glossy {
                diffuse_factor: Some(written.diffuse.extend(material.opacity).into()),
                diffuse_texture: metal.base_color_texture.clone(),
                specular_factor: Some(written.specular.into()),
                glossiness_factor: Some(written.glossiness),
                specular_glossiness_texture: self.copied(usable.map(MapKind::Specular))?,
            });
            return Ok(());
        }

        let roughness = usable.map(MapKind::Roughness);
        let mut metallic = usable.map(MapKind::Metallic);
        if metallic
            .take_if(|metallic| roughness.is_some_and(|roughness| !roughness.lies_like(metallic)))
            .is_some()
        {
            self.notes
                .lose("metal maps that lie otherwise than their roughness map");
        }

        let recipe = match (roughness, metallic) {
            (Some(green), Some(blue))
                if green.image == blue.image
                    && [green.channel, blue.channel] == [Channel::Green, Channel::Blue] =>
            {
                Recipe::Copy(green.image)
            }
            _ => Recipe::Packed([None, roughness.map(Level::of), metallic.map(Level::of)]),
        };
        if let Some(map) = roughness.or(metallic) {
            metal.metallic_roughness_texture = self.texture(recipe, map)?;
        }
        Ok(())
    }

    fn add_extensions(
        &mut self,
        usable: &Usable,
        extensions: &mut schema::MaterialExtensions,
    ) -> Result<()> {
        let material = usable.material;
        let unless_usual = |value: f32, usual: f32| (value != usual).then_some(value);

        extensions.unlit = material.is_unlit.then(schema::Unlit::default);
        extensions.emissive_strength.emissive_strength =
            unless_usual(material.emission_strength, 1.0);
        extensions.ior.ior = unless_usual(material.ior, Material::PLAIN.ior);
        extensions.transmission.transmission_factor = unless_usual(material.transmission, 0.0);
        extensions.specular.specular_factor = unless_usual(material.specular, 1.0);
        extensions.specular.specular_color_factor =
            (material.specular_color != glam::Vec3::ONE).then(|| material.specular_color.into());

        if let Some(map) = usable
            .map(MapKind::Transmission)
            .filter(|_| material.transmission > 0.0)
        {
            extensions.transmission.transmission_texture = self.in_channel(map, Channel::Red)?;
        }

        let specular_map = usable
            .map(MapKind::Specular)
            .filter(|_| extensions.glossy.is_none());
        match specular_map {
            Some(map) if map.channel == Channel::Alpha => {
                extensions.specular.specular_texture = self.copied(specular_map)?
            }
            _ => extensions.specular.specular_color_texture = self.copied(specular_map)?,
        }

        for (name, is_used) in [
            ("KHR_materials_unlit", material.is_unlit),
            (
                "KHR_materials_emissive_strength",
                material.emission_strength != 1.0,
            ),
            ("KHR_materials_ior", extensions.ior.ior.is_some()),
            ("KHR_materials_transmission", material.transmission > 0.0),
            (
                "KHR_materials_specular",
                material.specular != 1.0
                    || material.specular_color != glam::Vec3::ONE
                    || specular_map.is_some(),
            ),
        ] {
            if is_used {
                self.builder.uses_extension(name);
            }
        }
        Ok(())
    }

    fn copied(&mut self, map: Option<&Map>) -> Result<Option<TextureUse>> {
        map.map_or(Ok(None), |map| self.texture(Recipe::Copy(map.image), map))
    }

    /// A map of one number, for a slot that reads it from this channel.
    fn in_channel(&mut self, map: &Map, channel: Channel) -> Result<Option<TextureUse>> {
        let recipe = if map.channel == channel {
            Recipe::Copy(map.image)
        } else {
            Recipe::grey(map)
        };
        self.texture(recipe, map)
    }

    /// An image, placed and sampled as a map is.
    fn texture(&mut self, recipe: Recipe, map: &Map) -> Result<Option<TextureUse>> {
        let Some(image) = self.image(recipe)? else {
            return Ok(None);
        };
        let sampler = self.sampler(map.sampler)?;

        let index = match self.known.textures.get(&(image, sampler)) {
            Some(&index) => index,
            None => self.builder.add(
                "textures",
                schema::Texture {
                    source: Some(image),
                    sampler: Some(sampler),
                    ..Default::default()
                },
            )?,
        };
        self.known.textures.insert((image, sampler), index);

        let mut used = TextureUse {
            index,
            tex_coord: (map.texcoord_set > 0).then_some(map.texcoord_set),
            ..TextureUse::default()
        };
        used.extensions.transform = self.texture_transform(map.uv_from_texcoord);
        Ok(Some(used))
    }

    fn texture_transform(&mut self, uv_from_texcoord: Affine2) -> Option<schema::TextureTransform> {
        if uv_from_texcoord == Affine2::IDENTITY {
            return None;
        }
        self.builder.uses_extension("KHR_texture_transform");

        // Of two factorings, the one with the smaller rotation is the one that a person would write.
        let from_top = FLIP_V * uv_from_texcoord * FLIP_V;
        let [u_axis, v_axis] = [from_top.matrix2.x_axis, from_top.matrix2.y_axis];
        let is_mirrored_in_u = from_top.matrix2.determinant() < 0.0 && u_axis.x < 0.0;
        let direction =
            u_axis
                .try_normalize()
                .map_or(-v_axis.normalize_or(glam::Vec2::Y).perp(), |u| {
                    if is_mirrored_in_u { -u } else { u }
                });

        Some(schema::TextureTransform {
            offset: Some(from_top.translation.into()),
            rotation: Some(-direction.to_angle()),
            scale: Some([u_axis.dot(direction), v_axis.dot(direction.perp())]),
            tex_coord: None,
        })
    }

    fn sampler(&mut self, sampler: Sampler) -> Result<usize> {
        if let Some(&index) = self.known.samplers.get(&sampler) {
            return Ok(index);
        }

        let [wrap_s, wrap_t] = sampler
            .wrap
            .map(|wrap: Wrap| code(&codes::WRAPS, Some(wrap)));
        let entry = schema::Sampler {
            wrap_s,
            wrap_t,
            mag_filter: code(&codes::MAGNIFICATIONS, sampler.magnification),
            min_filter: code(&codes::MINIFICATIONS, sampler.minification),
        };

        let index = self.builder.add("samplers", entry)?;
        self.known.samplers.insert(sampler, index);
        Ok(index)
    }

    fn image(&mut self, recipe: Recipe) -> Result<Option<usize>> {
        if let Some(&known) = self.known.images.get(&recipe) {
            return Ok(known);
        }

        let mut index = None;
        if let Some(encoded) = self.images.encode(recipe)? {
            let mut entry = schema::Image {
                name: encoded.name.clone(),
                mime_type: encoded.format.to_mime_type().to_owned(),
                ..schema::Image::default()
            };

            match &mut self.companions {
                Some(companions) => {
                    entry.uri = Some(super::uri_of(
                        &companions.stage_image(&encoded, self.output)?,
                    ))
                }
                None => entry.buffer_view = Some(self.builder.add_view(encoded.bytes, None)?),
            }
            index = Some(self.builder.add("images", entry)?);
        }

        self.known.images.insert(recipe, index);
        Ok(index)
    }
}
