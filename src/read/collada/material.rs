//! Materials: the common profile's four shaders, their transparency, and the way from a `<texture>` to its image.

use super::Reader;
use super::tree::Element;
use crate::diagnostic::{Error, Result, Warnings, shortened};
use crate::read::spelling::Written;
use crate::scene::material::{Map, MapKind, Wrap};
use crate::scene::{ImageId, Material, MaterialId};

/// A material with the effect that it instantiates.
#[derive(Clone, Copy)]
pub struct CommonShader<'a> {
    instance: Element<'a>,
    effect: Element<'a>,
    /// `<constant>`, `<lambert>`, `<phong>` or `<blinn>`.
    model: Element<'a>,
}

impl<'a> CommonShader<'a> {
    /// The property that gives the base colour.
    fn base(&self) -> &'static str {
        if self.model.name() == "constant" {
            "emission"
        } else {
            "diffuse"
        }
    }

    /// The name by which its textures ask for their coordinates.
    pub fn texcoord_name(&self) -> Option<&'a str> {
        let texture = self.model.at(&[self.base(), "texture"]).or_else(|| {
            self.model
                .children()
                .find_map(|property| property.child("texture"))
        });
        texture?.attribute("texcoord")
    }
}

impl<'a> Reader<'a, '_, '_> {
    pub(super) fn shader(
        &self,
        material: Element<'a>,
        warnings: &mut Warnings,
    ) -> Option<CommonShader<'a>> {
        let instance = material.child("instance_effect")?;
        let effect = self
            .library
            .follow(instance, "url", &["effect"], warnings)?;
        let model = effect
            .at(&["profile_COMMON", "technique"])?
            .children()
            .find(|child| matches!(child.name(), "constant" | "lambert" | "phong" | "blinn"))?;
        Some(CommonShader {
            instance,
            effect,
            model,
        })
    }

    pub(super) fn material(&mut self, element: Element<'a>) -> Result<MaterialId> {
        if let Some(&id) = self.materials.get(&element) {
            return Ok(id);
        }
        let (mut material, mut warnings) = (
            Material {
                name: element.label().to_owned(),
                ..Material::PLAIN
            },
            Warnings::default(),
        );
        self.load.budget.charge(1, size_of::<Material>())?;
        if let Some(shader) = self.shader(element, &mut warnings) {
            self.fill(&mut material, shader)?;
        }
        self.load.warnings.merge(warnings, "");
        let id = MaterialId::push(&mut self.load.scene.materials, material.clamped());
        self.materials.insert(element, id);
        Ok(id)
    }

    fn fill(&mut self, material: &mut Material, shader: CommonShader<'a>) -> Result<()> {
        material.is_unlit = shader.model.name() == "constant";
        let mut properties = vec![
            (shader.base(), MapKind::Diffuse),
            ("transparent", MapKind::Opacity),
        ];
        if !material.is_unlit {
            properties.extend([
                ("emission", MapKind::Emissive),
                ("specular", MapKind::Specular),
            ]);
        }
        for (property, kind) in properties {
            material.maps[kind as usize] = shader
                .model
                .at(&[property, "texture"])
                .map(|texture| self.map(shader, texture))
                .transpose()?
                .flatten();
        }
        let color = |property: &'static str, kind: MapKind, absent: [f32; 3]| match self
            .numbers(shader, property)
        {
            Some([red, green, blue, _]) => [red, green, blue],
            None if material.map(kind).is_some() && kind != MapKind::Diffuse => [1.0; 3],
            None => absent,
        };
        let is_black = material.is_unlit && shader.model.child("emission").is_none();
        let base = color(
            shader.base(),
            MapKind::Diffuse,
            if is_black { [0.0; 3] } else { material.color },
        );
        let emissive = if material.is_unlit {
            [0.0; 3]
        } else {
            color("emission", MapKind::Emissive, [0.0; 3])
        };
        (material.color, material.emissive, material.specular) = (
            base,
            emissive,
            color("specular", MapKind::Specular, [0.0; 3]),
        );
        material.shininess = self
            .numbers(shader, "shininess")
            .map_or(0.0, |values| values[0]);
        self.fill_opacity(material, shader);
        Ok(())
    }

    fn fill_opacity(&self, material: &mut Material, shader: CommonShader<'a>) {
        let mode = shader
            .model
            .child("transparent")
            .and_then(|transparent| transparent.attribute("opaque"));
        let (is_by_alpha, is_one_opaque) = (
            !matches!(mode, Some("RGB_ZERO" | "RGB_ONE")),
            !matches!(mode, Some("RGB_ZERO" | "A_ZERO")),
        );
        let written = self.numbers(shader, "transparency").map(|values| values[0]);
        let is_inverted = mode.is_none() && inverts_transparency(shader.effect);
        let factor = written.map_or(
            1.0,
            |factor| if is_inverted { 1.0 - factor } else { factor },
        );
        if shader.model.at(&["transparent", "texture"]).is_some() {
            material.opacity = if is_one_opaque && factor > 0.0 {
                factor
            } else {
                1.0
            };
            material.maps[MapKind::Opacity as usize]
                .iter_mut()
                .for_each(|map| map.strength = if is_one_opaque { 1.0 } else { -1.0 });
            return;
        }
        let [red, green, blue, alpha] = self.numbers(shader, "transparent").unwrap_or([1.0; 4]);
        let level = if is_by_alpha {
            alpha
        } else {
            0.212_671 * red + 0.715_160 * green + 0.072_169 * blue
        };
        let opacity = |factor: f32| {
            if is_one_opaque {
                level * factor
            } else {
                1.0 - level * factor
            }
        };
        // Nobody exports a part in order not to see it: the exporter has the factor the wrong way round.
        let is_lost =
            written.is_some() && opacity(factor) < 0.004 && opacity(1.0 - factor) >= 0.004;
        material.opacity = if is_lost { 1.0 } else { opacity(factor) };
    }

    /// A parameter as the material sets it, or else as the effect declares it.
    fn parameter(&self, shader: CommonShader<'a>, sid: &'a str) -> Option<Element<'a>> {
        let set = shader
            .instance
            .children_named("setparam")
            .find(|set| set.attribute("ref") == Some(sid));
        set.or_else(|| {
            self.library
                .by_sid(shader.model.parent().parent(), sid, "newparam")
        })
        .or_else(|| self.library.by_sid(shader.effect, sid, "newparam"))
    }

    /// A property's colour or number. One number is a grey, and alpha defaults to 1.
    fn numbers(&self, shader: CommonShader<'a>, property: &'static str) -> Option<[f32; 4]> {
        let property = shader.model.child(property)?;
        let holder = property
            .child("param")
            .and_then(|param| self.parameter(shader, param.attribute("ref")?))
            .unwrap_or(property);
        let mut values = holder
            .children()
            .find(|child| matches!(child.name(), "color" | "float" | "float3" | "float4"))?
            .values()
            .map(|value| value as f32);
        let first = values.next()?;
        Some([
            first,
            values.next().unwrap_or(first),
            values.next().unwrap_or(first),
            values.next().unwrap_or(1.0),
        ])
    }

    fn map(&mut self, shader: CommonShader<'a>, texture: Element<'a>) -> Result<Option<Map>> {
        let name = texture.attribute("texture").unwrap_or_default();
        let sampler = self.parameter(shader, name).and_then(|parameter| {
            parameter
                .children()
                .find(|child| child.name().starts_with("sampler"))
        });
        let by_surface = |sid: &'a str| {
            self.parameter(shader, sid)?
                .child("surface")
                .and_then(|surface| Some((surface, surface.child("init_from")?.text())))
        };
        let by_sampler = sampler.and_then(|sampler| {
            match sampler
                .child("instance_image")
                .or(Some(sampler).filter(|own| own.name() == "sampler_image"))
            {
                Some(instance) => Some((instance, instance.attribute("url")?)),
                None => sampler
                    .child("source")
                    .map(|source| by_surface(source.text()).unwrap_or((source, source.text()))),
            }
        });
        // Many exporters name the surface or the image itself.
        let (named_in, id) = by_sampler
            .or_else(|| by_surface(name))
            .unwrap_or((texture, name));
        let by_name = || {
            named_in
                .tree
                .root()
                .child("library_images")?
                .children()
                .take(1000)
                .find(|image| image.attribute("name") == Some(id))
        };
        let Some(image) = self
            .library
            .find(named_in.tree.root(), id, &["image"])
            .or_else(by_name)
        else {
            self.warn(texture, |warnings, line| {
                warnings.add_about(id, line, || {
                    format!(
                        "texture skipped: there is no <image> named {}",
                        shortened(id, 200)
                    )
                })
            });
            return Ok(None);
        };
        let wrap = |axis: &'static str| match sampler
            .and_then(|sampler| sampler.child(axis))
            .map(Element::text)
        {
            Some("MIRROR" | "MIRROR_ONCE") => Wrap::Mirror,
            Some("CLAMP" | "BORDER" | "NONE") => Wrap::Clamp,
            _ => Wrap::Repeat,
        };
        Ok(self.image(image)?.map(|image| Map {
            wrap: [wrap("wrap_s"), wrap("wrap_t")],
            ..Map::new(image)
        }))
    }

    fn image(&mut self, element: Element<'a>) -> Result<Option<ImageId>> {
        if let Some(&id) = self.images.get(&element) {
            return Ok(id);
        }
        let (document, mut warnings) = (self.library.document(element), Warnings::default());
        let holder = element.descendants().find(|inner| {
            matches!(inner.name(), "init_from" | "ref" | "hex" | "data") && !inner.text().is_empty()
        });
        let id = match holder {
            Some(holder) if matches!(holder.name(), "hex" | "data") => {
                Some(self.load.embedded_image(
                    element.label(),
                    from_hex(holder.text()),
                    holder.line(),
                    &mut warnings,
                )?)
            }
            Some(holder) if let Some(bytes) = crate::read::paths::data_uri(holder.text()) => Some(
                self.load
                    .embedded_image(element.label(), bytes, holder.line(), &mut warnings)?,
            ),
            Some(holder) => {
                let written = Written {
                    bytes: holder.text().as_bytes(),
                    decoded_from: self.load.scene.files[document.file].encoding,
                };
                Some(self.load.image(written, &document.path, holder.line())?)
            }
            None => {
                warnings.add(element.line(), || {
                    format!(
                        "texture skipped: the image {} names no file",
                        shortened(element.label(), 200)
                    )
                });
                None
            }
        };
        self.load.warnings.merge(warnings, &document.name);
        self.images.insert(element, id);
        Ok(id)
    }
}

/// SketchUp before 7.1, and FBX exporters that name no mode, write 0 for a solid material and 1 for an invisible one.
fn inverts_transparency(element: Element) -> bool {
    let tool = element
        .tree
        .root()
        .at(&["asset", "contributor", "authoring_tool"])
        .map_or("", Element::text);
    let version = tool
        .split_whitespace()
        .last()
        .unwrap_or_default()
        .split('.')
        .map(|part| part.parse::<u32>().unwrap_or(0));
    tool.starts_with("Google SketchUp") && version.lt([7, 1]) || tool.starts_with("FBX COLLADA")
}

fn from_hex(text: &str) -> Result<Vec<u8>> {
    let mut digits: Vec<u8> = text
        .bytes()
        .filter(|digit| !digit.is_ascii_whitespace())
        .collect();
    // Half a byte at the end is of no use, and does no harm.
    digits.truncate(digits.len() / 2 * 2);

    hex::decode(digits).map_err(|_| Error::new("its data is not hexadecimal"))
}
