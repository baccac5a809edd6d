//! The materials that a description gives its visuals. One enters the scene only when something drawn uses it.

use std::rc::Rc;

use foldhash::HashMap;
use glam::{Affine2, Vec2};

use super::description::plain_uri;
use super::ogre::{Script, Scripts};
use super::reader::Reader;
use crate::diagnostic::Result;
use crate::math::byte_from_unit;
use crate::scene::material::{Alpha, Phong, WrittenModel, unit_color_scale};
use crate::scene::{Map, MapKind, Material, MaterialId, Place, Scene};

/// A material as it is written. Its colours are display values, each followed by an opacity.
#[derive(Clone, Default)]
pub struct Paint {
    pub name: Option<String>,
    pub ambient: Option<[f32; 4]>,
    pub diffuse: Option<[f32; 4]>,
    pub specular: Option<[f32; 4]>,
    pub emissive: Option<[f32; 4]>,
    pub exponent: Option<f32>,
    pub metallic: Option<f32>,
    pub roughness: Option<f32>,
    pub alpha: Option<Alpha>,
    pub textures: Vec<Texture>,
    /// An Ogre material that gives whatever is not given here.
    pub script: Option<Script>,
}

#[derive(Clone)]
pub struct Texture {
    pub kind: MapKind,
    pub uri: String,
    /// How much larger the image appears, about its centre.
    pub scale: Vec2,
    pub at: Place,
}

#[derive(Default)]
pub struct Palette {
    scripts: Scripts,
    /// By the address of the paint, which the description keeps alive.
    painted: HashMap<*const Paint, Option<MaterialId>>,
    /// The materials that were entered, by their name and the bits of their opacity.
    entered: HashMap<(String, u32), Vec<MaterialId>>,
}

impl Texture {
    pub fn new(kind: MapKind, uri: &str, at: Place) -> Self {
        Self {
            kind,
            uri: plain_uri(uri).to_owned(),
            scale: Vec2::ONE,
            at,
        }
    }

    fn map(&self, reader: &mut Reader) -> Result<Map> {
        let named_in = reader.path_of(self.at).to_owned();
        let image = reader
            .load
            .image(self.uri.as_str().into(), &named_in, self.at.spot.line())?;
        if reader.load.scene.images[image].found.is_none() {
            reader.note_missing_package(&self.uri, self.at);
        }

        let center = Vec2::splat(0.5);
        let uv_from_texcoord = Affine2::from_scale_angle_translation(
            self.scale.recip(),
            0.0,
            center - center / self.scale,
        );
        Ok(Map {
            uv_from_texcoord,
            ..Map::new(self.kind, image)
        })
    }
}

impl Paint {
    /// Takes from `base` what this one leaves open.
    pub fn over(self, base: Self) -> Self {
        let mut textures = base.textures;
        textures.retain(|texture| self.textures.iter().all(|own| own.kind != texture.kind));
        textures.extend(self.textures);

        Self {
            name: self.name.or(base.name),
            ambient: self.ambient.or(base.ambient),
            diffuse: self.diffuse.or(base.diffuse),
            specular: self.specular.or(base.specular),
            emissive: self.emissive.or(base.emissive),
            exponent: self.exponent.or(base.exponent),
            metallic: self.metallic.or(base.metallic),
            roughness: self.roughness.or(base.roughness),
            alpha: self.alpha.or(base.alpha),
            textures,
            script: None,
        }
    }

    /// `None` if it gives neither a colour nor a texture.
    fn material(&self, reader: &mut Reader) -> Result<Option<Material>> {
        let textured = (!self.textures.is_empty()).then_some([1.0; 4]);
        let Some(color) = self.diffuse.or(textured).or(self.ambient).or(self.emissive) else {
            return Ok(None);
        };

        let mut material = Material::from_phong(Phong {
            diffuse: unit_rgb(color),
            emissive: self.emissive.map(unit_rgb).unwrap_or_default(),
            specular: self.specular.map(unit_rgb),
            exponent: self.exponent,
        });
        material.opacity = color[3] * unit_color_scale(color[3]);
        material.alpha = self.alpha.unwrap_or(material.alpha);
        material.name = self.name.clone().unwrap_or_else(|| {
            let [red, green, blue] = material.display_color().map(byte_from_unit);
            format!("#{red:02x}{green:02x}{blue:02x}")
        });

        if self.metallic.is_some() || self.roughness.is_some() {
            material.metallic = self.metallic.unwrap_or(material.metallic);
            material.roughness = self.roughness.unwrap_or(material.roughness);
            material.written = WrittenModel::MetalRoughness;
        }
        for texture in &self.textures {
            material.set_map(texture.map(reader)?);
        }
        Ok(Some(material.finished()))
    }
}

fn unit_rgb([red, green, blue, _]: [f32; 4]) -> [f32; 3] {
    let scale = unit_color_scale(red.max(green).max(blue));
    [red, green, blue].map(|channel| channel * scale)
}

impl Palette {
    /// How many materials of one name are compared with a new one, before that is entered regardless.
    const MOST_COMPARED: usize = 64;

    pub fn material(
        &mut self,
        reader: &mut Reader,
        paint: &Rc<Paint>,
    ) -> Result<Option<MaterialId>> {
        if let Some(&known) = self.painted.get(&Rc::as_ptr(paint)) {
            return Ok(known);
        }

        let scripted = match &paint.script {
            Some(script) => self.scripts.paint(reader, script)?,
            None => Paint::default(),
        };
        let material = Paint::clone(paint).over(scripted).material(reader)?;

        let id = material.map(|material| self.enter(&mut reader.load.scene, material));
        self.painted.insert(Rc::as_ptr(paint), id);
        Ok(id)
    }

    /// A material, or the plain one, with its opacity multiplied by a factor.
    pub fn faded(
        &mut self,
        scene: &mut Scene,
        material: Option<MaterialId>,
        factor: f32,
    ) -> MaterialId {
        let plain = || Material {
            name: "translucent".to_owned(),
            ..Material::PLAIN
        };
        let mut faded = material.map_or_else(plain, |id| scene.materials[id].clone());
        faded.opacity = faded.effective_opacity() * factor;
        faded.alpha = Alpha::Blend;
        self.enter(scene, faded)
    }

    /// Equal materials are entered once.
    fn enter(&mut self, scene: &mut Scene, material: Material) -> MaterialId {
        let namesakes = self
            .entered
            .entry((material.name.clone(), material.opacity.to_bits()))
            .or_default();
        let mut recent = namesakes.iter().rev().take(Self::MOST_COMPARED);
        if let Some(&equal) = recent.find(|&&id| scene.materials[id] == material) {
            return equal;
        }

        let id = MaterialId::push(&mut scene.materials, material);
        namesakes.push(id);
        id
    }
}
