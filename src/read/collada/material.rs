//! Materials: the common profile's four shaders, and their transparency.

use foldhash::HashMap;
use glam::Vec4;

use super::Reader;
use super::tree::Element;
use crate::diagnostic::Result;
use crate::math::LUMINANCE;
use crate::scene::map::Channel;
use crate::scene::material::{LEAST_OPACITY, Phong, Provenance};
use crate::scene::{MapKind, Material, MaterialId};

/// A material with the effect that it instantiates.
#[derive(Clone, Copy)]
pub struct CommonShader<'a> {
    instance: Element<'a>,
    effect: Element<'a>,
    /// `<constant>`, `<lambert>`, `<phong>` or `<blinn>`.
    model: Element<'a>,
}

/// A `<material>` that has been read. It enters the scene once for each way of binding its texcoords.
pub struct ReadMaterial<'a> {
    material: Material,
    /// For each of its maps, the name by which that asks for its texcoords.
    texcoord_names: Vec<&'a str>,
    first: Option<MaterialId>,
    by_sets: HashMap<Vec<usize>, MaterialId>,
}

/// The `opaque` attribute of `<transparent>`.
#[derive(Clone, Copy)]
struct OpaqueMode {
    is_by_alpha: bool,
    is_one_opaque: bool,
}

impl<'a> CommonShader<'a> {
    fn is_constant(&self) -> bool {
        self.model.name() == "constant"
    }

    /// The property that gives the base colour.
    fn base(&self) -> &'static str {
        if self.is_constant() {
            "emission"
        } else {
            "diffuse"
        }
    }

    fn textures(&self) -> impl Iterator<Item = (MapKind, Element<'a>)> + use<'a> {
        let mut properties = vec![
            (MapKind::BaseColor, self.model.child(self.base())),
            (MapKind::Opacity, self.model.child("transparent")),
        ];

        // The shaders have no bump map, so exporters write one into an <extra>.
        if !self.is_constant() {
            properties.extend([
                (MapKind::Emission, self.model.child("emission")),
                (MapKind::Specular, self.model.child("specular")),
                (
                    MapKind::Bump,
                    self.effect
                        .descendants()
                        .find(|inner| inner.name() == "bump"),
                ),
            ]);
        }
        properties
            .into_iter()
            .filter_map(|(kind, property)| Some((kind, property?.child("texture")?)))
    }
}

impl<'a> Reader<'a, '_, '_> {
    /// `set_of` gives the texcoord set for the name by which a texture asks for one.
    pub(super) fn material(
        &mut self,
        element: Element<'a>,
        set_of: impl Fn(&str) -> usize,
    ) -> Result<MaterialId> {
        let mut read = match self.materials.remove(&element) {
            Some(read) => read,
            None => self.read_material(element)?,
        };

        let sets: Vec<usize> = read
            .texcoord_names
            .iter()
            .map(|name| set_of(name))
            .collect();
        let id = match read.by_sets.get(&sets) {
            Some(&id) => id,
            None => self.add_material(&mut read, sets)?,
        };

        self.materials.insert(element, read);
        Ok(id)
    }

    fn add_material(&mut self, read: &mut ReadMaterial, sets: Vec<usize>) -> Result<MaterialId> {
        let mut material = read.material.clone();
        self.load
            .budget
            .charge(2, size_of::<Material>() + size_of_val(&material.maps[..]))?;

        material.provenance = read.first.map_or(Provenance::File, Provenance::VariantOf);
        for (map, &set) in material.maps.iter_mut().zip(&sets) {
            map.texcoord_set = set;
        }

        let id = MaterialId::push(&mut self.load.scene.materials, material.finished());
        read.first.get_or_insert(id);
        read.by_sets.insert(sets, id);
        Ok(id)
    }

    fn read_material(&mut self, element: Element<'a>) -> Result<ReadMaterial<'a>> {
        let mut material = Material::PLAIN;
        let mut names = HashMap::default();

        if let Some(shader) = self.shader(element) {
            material = Material::from_phong(self.phong(shader));
            material.is_unlit = shader.is_constant();

            for (kind, texture) in shader.textures() {
                if let Some(map) = self.map(kind, shader, texture)? {
                    material.set_map(map);
                    names.insert(kind, texture.attribute("texcoord").unwrap_or_default());
                }
            }
            self.read_transparency(&mut material, shader);
        }

        material.name = element.label().to_owned();
        Ok(ReadMaterial {
            texcoord_names: material.maps.iter().map(|map| names[&map.kind]).collect(),
            material,
            first: None,
            by_sets: HashMap::default(),
        })
    }

    fn shader(&mut self, material: Element<'a>) -> Option<CommonShader<'a>> {
        let instance = material.child("instance_effect")?;
        let effect = self.follow_url(instance, &["effect"])?;

        let mut children = effect.at(&["profile_COMMON", "technique"])?.children();
        let model = children
            .find(|child| matches!(child.name(), "constant" | "lambert" | "phong" | "blinn"))?;
        Some(CommonShader {
            instance,
            effect,
            model,
        })
    }

    fn phong(&self, shader: CommonShader<'a>) -> Phong {
        const BLACK: [f32; 3] = [0.0; 3];

        let color =
            |property: &'static str| Some(self.numbers(shader, property)?.truncate().to_array());
        let color_or_map = |property: &'static str| {
            let has_map = shader.model.at(&[property, "texture"]).is_some();
            color(property).or(has_map.then_some([1.0; 3]))
        };

        if shader.is_constant() {
            let absent = shader
                .model
                .child("emission")
                .map_or(BLACK, |_| Phong::PLAIN.diffuse);
            return Phong {
                diffuse: color("emission").unwrap_or(absent),
                specular: Some(BLACK),
                ..Phong::PLAIN
            };
        }

        Phong {
            diffuse: color("diffuse").unwrap_or(Phong::PLAIN.diffuse),
            emissive: color_or_map("emission").unwrap_or(BLACK),
            specular: color_or_map("specular")
                .or((shader.model.name() == "lambert").then_some(BLACK)),
            exponent: self.numbers(shader, "shininess").map(|numbers| numbers.x),
        }
    }

    /// By the equations under "Determining Transparency" in the specification.
    fn read_transparency(&self, material: &mut Material, shader: CommonShader<'a>) {
        let written_mode = shader
            .model
            .child("transparent")
            .and_then(|transparent| transparent.attribute("opaque"));
        let mode = OpaqueMode {
            is_by_alpha: !matches!(written_mode, Some("RGB_ZERO" | "RGB_ONE")),
            is_one_opaque: !matches!(written_mode, Some("RGB_ZERO" | "A_ZERO")),
        };

        let written = self
            .numbers(shader, "transparency")
            .map(|numbers| numbers.x);
        let is_inverted = written_mode.is_none() && inverts_transparency(shader.effect);
        let factor = written.map_or(
            1.0,
            |factor| if is_inverted { 1.0 - factor } else { factor },
        );

        if shader.model.at(&["transparent", "texture"]).is_some() {
            return mode.apply_to_map(factor, material);
        }

        let color = self.numbers(shader, "transparent").unwrap_or(Vec4::ONE);
        let level = if mode.is_by_alpha {
            color.w
        } else {
            color.truncate().dot(LUMINANCE)
        };
        let opacity = |factor: f32| {
            if mode.is_one_opaque {
                level * factor
            } else {
                1.0 - level * factor
            }
        };

        // Nobody exports a part in order not to see it: the exporter has the factor the wrong way round.
        let is_lost = written.is_some()
            && opacity(factor) < LEAST_OPACITY
            && opacity(1.0 - factor) >= LEAST_OPACITY;
        material.opacity = if is_lost { 1.0 } else { opacity(factor) };
    }

    /// A parameter as the material sets it, or else as the effect declares it.
    pub(super) fn parameter(&self, shader: CommonShader<'a>, sid: &'a str) -> Option<Element<'a>> {
        let profile = shader.model.parent().parent();
        let mut set = shader.instance.children_named("setparam");

        set.find(|set| set.attribute("ref") == Some(sid))
            .or_else(|| self.library.by_sid(profile, sid, "newparam"))
            .or_else(|| self.library.by_sid(shader.effect, sid, "newparam"))
    }

    /// A property's colour or number. One number is a grey, and alpha defaults to 1.
    fn numbers(&self, shader: CommonShader<'a>, property: &'static str) -> Option<Vec4> {
        let property = shader.model.child(property)?;
        let referenced = property
            .child("param")
            .and_then(|param| self.parameter(shader, param.attribute("ref")?));

        let mut children = referenced.unwrap_or(property).children();
        let holder = children
            .find(|child| matches!(child.name(), "color" | "float" | "float3" | "float4"))?;
        let mut values = holder.values().map(|value| value as f32);

        let red = values.next()?;
        let green = values.next().unwrap_or(red);
        let blue = values.next().unwrap_or(red);
        Some(Vec4::new(red, green, blue, values.next().unwrap_or(1.0)))
    }
}

impl OpaqueMode {
    fn apply_to_map(self, factor: f32, material: &mut Material) {
        // A factor of 0 would make the map pointless, so it is an exporter's inverted 1.
        let factor = if factor > 0.0 { factor } else { 1.0 };
        if self.is_one_opaque {
            material.opacity = factor;
        }

        let Some(map) = material
            .maps
            .iter_mut()
            .find(|map| map.kind == MapKind::Opacity)
        else {
            return;
        };

        // Exporters leave the mode at its default beside a grey mask that has no alpha.
        map.channel = match (self.is_by_alpha, self.is_one_opaque) {
            (true, true) => Channel::Coverage,
            (true, false) => Channel::Alpha,
            (false, _) => Channel::Luminance,
        };
        if !self.is_one_opaque {
            map.scale = -factor;
            map.bias = 1.0;
        }
    }
}

/// SketchUp before 7.1, and FBX exporters that name no mode, write 0 for a solid material and 1 for an invisible one.
fn inverts_transparency(element: Element) -> bool {
    let tool = element
        .tree
        .root()
        .at(&["asset", "contributor", "authoring_tool"]);
    let tool = tool.map_or("", Element::text);

    let version = tool.split_whitespace().last().unwrap_or_default();
    let numbers = version
        .split('.')
        .map(|part| part.parse::<u32>().unwrap_or(0));
    (tool.starts_with("Google SketchUp") && numbers.lt([7, 1])) || tool.starts_with("FBX COLLADA")
}
