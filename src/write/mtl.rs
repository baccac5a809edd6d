//! The material library of an OBJ, with its textures.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use foldhash::HashMap;

use super::companions::{Companions, file_name_of, marked_text, word};
use super::images::{Images, Recipe};
use super::output::Output;
use super::{Export, apparent_opacity};
use crate::diagnostic::{Result, printable};
use crate::math::srgb_color;
use crate::scene::map::{Channel, Wrap};
use crate::scene::material::{Alpha, Phong, WrittenModel};
use crate::scene::{Map, MapKind, Material, MaterialId};

/// The highlight that Blender writes for an ordinary non-metal.
const USUAL_SPECULAR: [f32; 3] = [0.5; 3];
const HIGHEST_EXPONENT: f32 = 1000.0;

pub struct Library {
    /// `None` if nothing has a material.
    pub file: Option<String>,
    /// The name that is written for each material in use. `None` stands for the parts that have no material.
    pub names: BTreeMap<Option<MaterialId>, String>,
}

impl Library {
    pub fn stage(
        export: &Export,
        obj: &Path,
        images: &mut Images,
        output: &mut Output,
    ) -> Result<Self> {
        let names = material_names(export);
        if names.keys().all(Option::is_none) {
            return Ok(Self { file: None, names });
        }

        // A later export knows its own library by this first line, and its textures by that library.
        let mark = format!(
            "# Written by meshlens for {}\n",
            printable(&file_name_of(obj))
        );
        let file = Companions::of(obj, Path::new(""), "")
            .name_unless_foreign("", "mtl", |path| marked_text(path, &mark).is_some());
        let path = obj.with_file_name(&file);

        let mut textures = Textures {
            companions: Companions::of(obj, &path, &mark),
            files: HashMap::default(),
            images,
            output,
        };
        let mut text = mark;
        for (id, name) in &names {
            let plain = Material::PLAIN;
            let material = id.map_or(&plain, |id| &export.scene.materials[id]);

            text += &format!("newmtl {name}\n{}", values(material));
            for map in &material.maps {
                text += &textures.statement(material, map)?.unwrap_or_default();
            }
            text.push('\n');
        }

        output.stage(&path, |out| Ok(out.write_all(text.as_bytes())?))?;
        Ok(Self {
            file: Some(file),
            names,
        })
    }
}

/// Gives each material in use a name of its own.
pub fn material_names(export: &Export) -> BTreeMap<Option<MaterialId>, String> {
    let scene = export.scene;
    let mut names = BTreeMap::new();
    for &id in export.instances {
        for part in &scene.shape_of(id).parts {
            names.insert(scene.instances[id].material(part.slot), String::new());
        }
    }

    let mut taken = foldhash::HashSet::default();
    for (number, (material, name)) in names.iter_mut().enumerate() {
        let original = material.map_or("", |material| &scene.materials[material].name);
        *name = word(original, "plain");

        while !taken.insert(name.clone()) {
            *name = format!("{name}_{number}");
        }
    }
    names
}

/// The material as Phong's model has it: as it was written, or else as near as that comes.
pub fn as_phong(material: &Material) -> Phong {
    let converted = Phong {
        diffuse: material.display_color(),
        emissive: srgb_color((material.emission * material.emission_strength).min(glam::Vec3::ONE)),
        specular: Some(if material.metallic > 0.5 {
            material.display_color()
        } else {
            USUAL_SPECULAR
        }),
        exponent: Some((2.0 / material.roughness.powi(4) - 2.0).min(HIGHEST_EXPONENT)),
    };

    match material.written {
        WrittenModel::Phong(written) => written,
        _ => converted,
    }
}

fn values(material: &Material) -> String {
    let phong = as_phong(material);
    let mut text = String::new();

    for (keyword, color) in [
        ("Kd", Some(phong.diffuse)),
        ("Ks", phong.specular),
        ("Ke", Some(phong.emissive)),
    ] {
        if let Some([red, green, blue]) = color {
            _ = writeln!(text, "{keyword} {red} {green} {blue}");
        }
    }

    // A factor is written only where the statements above would not give it.
    let has_map = |kind: MapKind| material.map(kind).is_some();
    let is_roughness_implied = (Material::from_phong(phong).roughness - material.roughness).abs()
        < 1e-4
        && !has_map(MapKind::Roughness);
    let numbers = [
        ("Ns", phong.exponent),
        ("d", Some(apparent_opacity(material))),
        ("Pr", (!is_roughness_implied).then_some(material.roughness)),
        (
            "Pm",
            (material.metallic > 0.0 || has_map(MapKind::Metallic)).then_some(material.metallic),
        ),
    ];
    for (keyword, number) in numbers {
        if let Some(number) = number {
            _ = writeln!(text, "{keyword} {number}");
        }
    }
    text
}

/// Stages each image once.
struct Textures<'a, 'b> {
    companions: Companions<'a>,
    /// `None` for an image that cannot be written.
    files: HashMap<Recipe, Option<String>>,
    images: &'a mut Images<'b>,
    output: &'a mut Output,
}

impl Textures<'_, '_> {
    /// `None` for a map that an MTL cannot hold.
    fn statement(&mut self, material: &Material, map: &Map) -> Result<Option<String>> {
        let is_glossy = matches!(material.written, WrittenModel::SpecularGlossiness(_));
        let keyword = match map.kind {
            MapKind::Transmission => return Ok(None),
            MapKind::Specular | MapKind::Roughness if is_glossy => return Ok(None),
            MapKind::BaseColor => "map_Kd",
            MapKind::Opacity => "map_d",
            MapKind::Metallic => "map_Pm",
            MapKind::Roughness => "map_Pr",
            MapKind::Normal => "norm",
            MapKind::Bump => "map_Bump",
            MapKind::Occlusion => "map_ao",
            MapKind::Emission => "map_Ke",
            MapKind::Specular => "map_Ks",
        };

        let file = self.file(recipe_for(material, map))?;
        Ok(file.map(|file| format!("{keyword} {}{file}\n", options(map))))
    }

    fn file(&mut self, recipe: Recipe) -> Result<Option<String>> {
        if let Some(known) = self.files.get(&recipe) {
            return Ok(known.clone());
        }

        let encoded = self.images.encode(recipe)?;
        let file = encoded
            .map(|encoded| self.companions.stage_image(&encoded, self.output))
            .transpose()?;
        self.files.insert(recipe, file.clone());
        Ok(file)
    }
}

/// Readers of OBJ always use a texture's alpha, and take a map of one number for a grey image.
fn recipe_for(material: &Material, map: &Map) -> Recipe {
    let is_plain = matches!(map.channel, Channel::Luminance | Channel::Coverage)
        && (map.scale, map.bias) == (1.0, 0.0);

    match map.kind {
        MapKind::BaseColor if material.alpha == Alpha::Ignore => Recipe::WithoutAlpha(map.image),
        MapKind::BaseColor | MapKind::Emission | MapKind::Normal | MapKind::Bump => {
            Recipe::Copy(map.image)
        }
        _ if is_plain => Recipe::Copy(map.image),
        _ => Recipe::grey(map),
    }
}

/// What goes before a map's file name, each option followed by a space.
fn options(map: &Map) -> String {
    let [u_scale, _, _, v_scale, u, v] = map.uv_from_texcoord.to_cols_array();
    let mut options = String::new();

    if [u_scale, v_scale] != [1.0; 2] {
        options += &format!("-s {u_scale} {v_scale} 1 ");
    }
    if [u, v] != [0.0; 2] {
        options += &format!("-o {u} {v} 0 ");
    }
    if map.sampler.wrap == [Wrap::Clamp; 2] {
        options += "-clamp on ";
    }
    if matches!(map.kind, MapKind::Normal | MapKind::Bump) && map.scale != 1.0 {
        options += &format!("-bm {} ", map.scale);
    }
    options
}
