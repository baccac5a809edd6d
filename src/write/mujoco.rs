//! A MuJoCo model: one body with a mesh for each material, since MuJoCo reads only the first object of an OBJ.

use std::path::Path;

use quick_xml::escape::escape;

use super::companions::Companions;
use super::images::{Images, Recipe};
use super::mtl::Library;
use super::output::Output;
use super::split::{Group, groups};
use super::{Export, apparent_opacity, obj};
use crate::diagnostic::Result;
use crate::scene::material::{Alpha, ColorRule};
use crate::scene::{MapKind, Material, Topology};

const MARK: &str = "<!-- Written by meshlens -->";

/// MuJoCo refuses a mesh with fewer.
const LEAST_VERTICES: usize = 4;

struct ModelWriter<'a, 'b> {
    path: &'a Path,
    companions: Companions<'a>,
    images: &'a mut Images<'b>,
    output: &'a mut Output,
    assets: String,
    geoms: String,
    /// The file of each image that is written.
    textures: foldhash::HashMap<Recipe, Option<String>>,
}

pub fn write(export: &Export, path: &Path, images: &mut Images, output: &mut Output) -> Result<()> {
    images.allows_jpeg = false;
    let companions = Companions::of(path, path, MARK);
    let mut writer = ModelWriter {
        path,
        companions,
        images,
        output,
        assets: String::new(),
        geoms: String::new(),
        textures: Default::default(),
    };

    for group in groups(export, |topology| topology == Topology::Triangles) {
        writer.add(&group, export)?;
    }

    let ModelWriter { assets, geoms, .. } = writer;
    let name = Companions::stem_of(path);
    let name = escape(&name);

    output.stage(path, |out| {
        writeln!(out, "{MARK}\n<mujoco model=\"{name}\">")?;
        writeln!(out, "  <asset>\n{assets}  </asset>")?;
        writeln!(
            out,
            "  <worldbody>\n    <body name=\"{name}\">\n{geoms}    </body>\n  </worldbody>"
        )?;
        Ok(writeln!(out, "</mujoco>")?)
    })
}

impl ModelWriter<'_, '_> {
    fn add(&mut self, group: &Group, whole: &Export) -> Result<()> {
        let file = self.companions.name(&format!("_{}", group.name), "obj");
        self.stage_mesh(group, whole, &file)?;

        let plain = Material::PLAIN;
        let material = group.scene.instances[0]
            .material(0)
            .map_or(&plain, |id| &group.scene.materials[id]);
        let name = escape(file.trim_end_matches(".obj"));
        let file = escape(&file);

        let has_texcoords = !group.scene.shapes[0].geometry.texcoords.is_empty();
        let texture = if has_texcoords {
            self.stage_texture(material)?
        } else {
            None
        };
        let mut attributes = looks(material, texture.is_some());

        if let Some(texture) = texture {
            self.assets += &format!(
                "    <texture name=\"{name}\" type=\"2d\" file=\"{}\"/>\n",
                escape(&texture)
            );
            attributes += &format!(" texture=\"{name}\"");
        }

        // A mesh of one material is seldom closed, so it has no volume to weigh and no hull worth colliding with.
        self.assets += &format!("    <material name=\"{name}\" {attributes}/>\n");
        self.assets += &format!("    <mesh name=\"{name}\" file=\"{file}\" inertia=\"shell\"/>\n");
        self.geoms += &format!(
            "      <geom type=\"mesh\" mesh=\"{name}\" material=\"{name}\" contype=\"0\" conaffinity=\"0\"/>\n"
        );
        Ok(())
    }

    fn stage_mesh(&mut self, group: &Group, whole: &Export, file: &str) -> Result<()> {
        let export = group.export(whole);
        let placed = export.flattened(export.instances[0]);
        let library = Library {
            file: None,
            names: Default::default(),
        };

        self.output.stage(&self.path.with_file_name(file), |out| {
            obj::write_geometry(&export, out, "", &library)?;

            for _ in placed.positions.len()..LEAST_VERTICES {
                let [x, y, z] = placed.point(0).to_array();
                writeln!(out, "v {x} {y} {z}")?;
            }
            Ok(())
        })
    }

    fn stage_texture(&mut self, material: &Material) -> Result<Option<String>> {
        let Some(map) = material.map(MapKind::BaseColor) else {
            return Ok(None);
        };
        let recipe = if material.alpha == Alpha::Ignore {
            Recipe::WithoutAlpha(map.image)
        } else {
            Recipe::Copy(map.image)
        };

        if let Some(file) = self.textures.get(&recipe) {
            return Ok(file.clone());
        }

        let encoded = self.images.encode(recipe)?;
        let file = encoded
            .map(|encoded| self.companions.stage_image(&encoded, self.output))
            .transpose()?;
        self.textures.insert(recipe, file.clone());
        Ok(file)
    }
}

/// The attributes of a `<material>`. MuJoCo multiplies a texture by the colour.
fn looks(material: &Material, is_textured: bool) -> String {
    let is_replaced = is_textured && material.color_rule == ColorRule::FirstPresent;
    let [red, green, blue] = if is_replaced {
        [1.0; 3]
    } else {
        material.display_color()
    };

    let opacity = apparent_opacity(material);
    let Material {
        metallic,
        roughness,
        ..
    } = material;
    let gloss = 1.0 - roughness;

    format!(
        "rgba=\"{red} {green} {blue} {opacity}\" specular=\"{gloss}\" shininess=\"{gloss}\" metallic=\"{metallic}\" roughness=\"{roughness}\""
    )
}
