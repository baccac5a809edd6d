//! OBJ, with its MTL and textures beside it. Their names come from the output's alone, never from the model.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use super::output::{Output, is_unused, numbered};
use super::{Export, element, note, textures, tinted, turned_normals};
use crate::diagnostic::{Result, Warnings, printable};
use crate::math::narrow;
use crate::scene::geometry::{Geometry, NO_COLOR, Part};
use crate::scene::pose::Placed;
use crate::scene::{ImageId, InstanceId, Material, MaterialId, Topology};
use crate::scene::{
    map::{Map, MapKind, Wrap},
    material::Alpha,
};

/// A texture's tint is too faint to report if no channel is below this.
const NEARLY_WHITE: f32 = 0.99;

/// Positions are stored to about this many digits of their part's size, so more would be noise.
const STORED_DIGITS: f64 = 8.0;
/// 10^22 is the largest power of ten that an `f64` holds exactly.
const MOST_DECIMALS: f64 = 22.0;
/// Keeps the logarithm finite for a part that has no size.
const SMALLEST_SIZE: f64 = 1e-20;

/// The name that is written for each material in use. `None` stands for the parts that have no material.
type MaterialNames = BTreeMap<Option<MaterialId>, String>;

/// The file that is written for each image, or `None` for an image that cannot be written.
type ImageFiles = BTreeMap<ImageKey, Option<String>>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ImageKey {
    image: ImageId,
    /// Readers of OBJ always use a texture's alpha, so it is removed where the material ignores it.
    drops_alpha: bool,
}

impl ImageKey {
    fn of(material: &Material, kind: MapKind) -> Option<Self> {
        Some(Self {
            image: material.map(kind)?.image,
            drops_alpha: kind == MapKind::BaseColor && material.alpha == Alpha::Ignore,
        })
    }
}

pub fn write(
    export: &Export,
    path: &Path,
    output: &mut Output,
    lost: &mut Vec<&'static str>,
    warnings: &mut Warnings,
) -> Result<()> {
    let names = material_names(export);
    let has_materials = names.keys().any(Option::is_some);
    if !has_materials {
        return output.stage(path, |out| write_geometry(export, out, None, &names));
    }

    let companions = Companions::of(path);
    let library = companions.library_name();
    let files = stage_textures(export, &companions, &library, output, warnings)?;

    output.stage(&path.with_file_name(&library), |out| {
        out.write_all(companions.mark.as_bytes())?;
        let plain = Material::PLAIN;
        for (id, name) in &names {
            let material = id.map_or(&plain, |id| &export.scene.materials[id]);
            write_material(out, material, name, &files, lost)?;
        }
        Ok(())
    })?;

    output.stage(path, |out| {
        write_geometry(export, out, Some(&library), &names)
    })
}

/// A name that stays one word on one line: no space, control character, comment mark or continuing backslash.
fn word(name: &str, fallback: &str) -> String {
    let is_special = |c: char| {
        c.is_whitespace()
            || matches!(
                c,
                '#' | '\\' | '/' | '"' | '%' | char::REPLACEMENT_CHARACTER
            )
    };
    let word = printable(name.trim()).replace(is_special, "_");

    if word.is_empty() {
        fallback.to_owned()
    } else {
        word
    }
}

fn file_name_of(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

/// Gives each material in use a name of its own.
fn material_names(export: &Export) -> MaterialNames {
    let scene = export.scene;
    let mut names = MaterialNames::new();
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

/// Names the files beside an OBJ. They replace only those of an earlier export to the same place.
struct Companions<'a> {
    obj: &'a Path,
    stem: String,
    /// The first line of the library, by which a later export knows it.
    mark: String,
}

impl<'a> Companions<'a> {
    fn of(obj: &'a Path) -> Self {
        let stem = obj.file_stem().unwrap_or_default().to_string_lossy();
        // In an MTL, a name that starts with a dash would read as an option.
        let stem = word(&stem, "model").trim_start_matches('-').to_owned();

        let obj_name = printable(&file_name_of(obj));
        let mark = format!("# Written by meshlens for {obj_name}\n");
        Self { obj, stem, mark }
    }

    /// The text of a library, if an earlier export to the same place wrote it.
    fn earlier_library(&self, name: &str) -> Option<String> {
        let file = self.obj.with_file_name(name);
        if !file.is_file() {
            return None;
        }

        let text = std::fs::read_to_string(file).ok()?;
        text.starts_with(&self.mark).then_some(text)
    }

    fn library_name(&self) -> String {
        let wanted = format!("{}.mtl", self.stem);
        self.free_name(&wanted, |name| self.earlier_library(name).is_some())
    }

    fn texture_name(&self, number: usize, extension: &str, earlier_library: &str) -> String {
        let wanted = format!("{}_{number}.{extension}", self.stem);
        self.free_name(&wanted, |name| {
            earlier_library.contains(&format!(" {name}\n"))
        })
    }

    /// The wanted name, numbered if need be until it is unused or `is_ours`.
    fn free_name(&self, wanted: &str, is_ours: impl Fn(&str) -> bool) -> String {
        let wanted = self.obj.with_file_name(wanted);
        let free = numbered(&wanted).find(|path| is_unused(path) || is_ours(&file_name_of(path)));
        file_name_of(&free.unwrap_or_default())
    }
}

/// Stages each image of the materials once.
fn stage_textures(
    export: &Export,
    companions: &Companions,
    library: &str,
    output: &mut Output,
    warnings: &mut Warnings,
) -> Result<ImageFiles> {
    let earlier_library = companions.earlier_library(library).unwrap_or_default();
    let keys = export
        .materials()
        .flat_map(|material| {
            material
                .maps
                .iter()
                .map(|map| ImageKey::of(material, map.kind))
        })
        .flatten();

    let mut files = ImageFiles::new();
    for key in keys {
        if files.contains_key(&key) {
            continue;
        }
        let encoded = textures::encode(export.scene, key.image, key.drops_alpha, warnings)?;
        let Some(encoded) = encoded else {
            files.insert(key, None);
            continue;
        };

        let extension = encoded.format.extensions_str()[0];
        let name = companions.texture_name(files.len() + 1, extension, &earlier_library);
        let path = companions.obj.with_file_name(&name);
        output.stage(&path, |out| Ok(out.write_all(&encoded.bytes)?))?;
        files.insert(key, Some(name));
    }
    Ok(files)
}

fn write_material(
    out: &mut dyn Write,
    material: &Material,
    name: &str,
    files: &ImageFiles,
    lost: &mut Vec<&'static str>,
) -> Result<()> {
    writeln!(out, "newmtl {name}")?;
    let colors = [
        ("Kd", material.display_color()),
        ("Ks", [0.5; 3]),
        ("Ke", crate::math::srgb_color(material.emission)),
    ];
    for (keyword, [red, green, blue]) in colors {
        writeln!(out, "{keyword} {red} {green} {blue}")?;
    }
    writeln!(
        out,
        "Ns {}\nd {}",
        2.0 / material.roughness.max(0.2).powi(4) - 2.0,
        material.opacity
    )?;

    let has_cutoff = matches!(material.alpha, Alpha::Mask(_));
    let tints_texture = (material.color_rule == crate::scene::material::ColorRule::Multiply)
        && material.map(MapKind::BaseColor).is_some()
        && material
            .display_color()
            .iter()
            .any(|&tint| tint < NEARLY_WHITE);
    note(lost, material.is_unlit, "unlit shading");
    note(lost, has_cutoff, "alpha cut-offs");
    note(lost, tints_texture, "the tint of textures");

    for kind in material.maps.iter().map(|map| map.kind) {
        if let Some(map) = material.map(kind)
            && let Some(key) = ImageKey::of(material, kind)
            && let Some(file) = &files[&key]
        {
            note_map_losses(map, kind, lost);
            writeln!(out, "{} {}{file}", map_keyword(kind), map_options(map))?;
        }
    }
    Ok(writeln!(out)?)
}

fn map_keyword(kind: MapKind) -> &'static str {
    match kind {
        MapKind::BaseColor => "map_Kd",
        MapKind::Emission => "map_Ke",
        MapKind::Specular => "map_Ks",
        MapKind::Opacity => "map_d",
        MapKind::Bump => "map_Bump",
        MapKind::Normal => "norm",
        MapKind::Metallic => "map_Pm",
        MapKind::Roughness => "map_Pr",
        _ => "map_ao",
    }
}

fn note_map_losses(map: &Map, kind: MapKind, lost: &mut Vec<&'static str>) {
    let matrix = map.uv_from_texcoord.matrix2;
    let is_rotated = matrix.x_axis.y != 0.0 || matrix.y_axis.x != 0.0;
    let wraps_oddly =
        map.sampler.wrap[0] != map.sampler.wrap[1] || map.sampler.wrap[0] == Wrap::Mirror;
    let is_inverted = kind == MapKind::Opacity && map.scale < 0.0;

    note(lost, is_rotated, "the rotation of textures");
    note(lost, wraps_oddly, "mirrored or mixed texture wrapping");
    note(lost, is_inverted, "the inversion of opacity maps");
}

/// The options that go before a map's file name, each followed by a space.
fn map_options(map: &Map) -> String {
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
    if map.scale.abs() != 1.0 {
        options += &format!("-bm {} ", map.scale);
    }
    options
}

/// The indices of an instance's first vertex. OBJ counts from 1, through the whole file.
#[derive(Clone, Copy)]
struct FirstIndices {
    position: usize,
    texcoord: usize,
    normal: usize,
}

fn write_geometry(
    export: &Export,
    out: &mut dyn Write,
    library: Option<&str>,
    names: &MaterialNames,
) -> Result<()> {
    writeln!(out, "# Written by meshlens")?;
    if let Some(library) = library {
        writeln!(out, "mtllib {library}")?;
    }

    let mut first = FirstIndices {
        position: 1,
        texcoord: 1,
        normal: 1,
    };
    for (&id, shape) in export.instances.iter().zip(export.shapes()) {
        let placed = export.flattened(id);
        let geometry = &shape.geometry;

        writeln!(out, "o {}", word(export.scene.name_of(id), "part"))?;
        write_positions(out, &placed, &tinted_colors(export, id))?;
        for [u, v] in &geometry.texcoords {
            writeln!(out, "vt {u} {v}")?;
        }
        for [x, y, z] in turned_normals(&placed).map(narrow) {
            writeln!(out, "vn {x} {y} {z}")?;
        }

        for part in &shape.parts {
            if library.is_some() {
                let material = export.scene.instances[id].material(part.slot);
                writeln!(out, "usemtl {}", names[&material])?;
            }
            write_elements(out, &placed, geometry, part, first)?;
        }

        first.position += placed.positions.len();
        first.texcoord += geometry.texcoords.len();
        first.normal += placed.normals.len();
        export.job.advance(geometry.corner_count() as u64)?;
    }
    Ok(())
}

/// The vertex colours of an instance, each tinted by the material of its part.
fn tinted_colors(export: &Export, id: InstanceId) -> Vec<[u8; 4]> {
    let shape = export.scene.shape_of(id);
    let geometry = &shape.geometry;
    if geometry.colors.is_empty() {
        return Vec::new();
    }

    let mut colors = geometry.colors.clone();
    for part in &shape.parts {
        let material = export.material(id, part.slot);
        for corner in part.corners.clone() {
            let vertex = geometry.vertex(corner);
            colors[vertex] = tinted(geometry.colors[vertex], material);
        }
    }
    colors
}

fn write_positions(out: &mut dyn Write, placed: &Placed, colors: &[[u8; 4]]) -> Result<()> {
    let size = placed.world_bounds().size().max_element();
    let magnitude = size.max(SMALLEST_SIZE).log10().floor();
    let decimals = (STORED_DIGITS - magnitude).clamp(0.0, MOST_DECIMALS);
    let steps_per_unit = 10_f64.powf(decimals);

    for vertex in 0..placed.positions.len() {
        // Adding zero turns -0.0 into 0.0.
        let point = (placed.point(vertex) * steps_per_unit).round() / steps_per_unit + 0.0;
        write!(out, "v {} {} {}", point.x, point.y, point.z)?;

        match colors.get(vertex) {
            Some(&color) if color != NO_COLOR => {
                let [red, green, blue, _] = color.map(|byte| f32::from(byte) / 255.0);
                writeln!(out, " {red:.4} {green:.4} {blue:.4}")?;
            }
            _ => writeln!(out)?,
        }
    }
    Ok(())
}

/// Writes the faces, lines or points of a part.
fn write_elements(
    out: &mut dyn Write,
    placed: &Placed,
    geometry: &Geometry,
    part: &Part,
    first: FirstIndices,
) -> Result<()> {
    let keyword = match part.topology {
        Topology::Points => "p",
        Topology::Lines => "l",
        Topology::Triangles => "f",
    };
    let is_face = part.topology == Topology::Triangles;
    let has_texcoords = is_face && !geometry.texcoords.is_empty();
    let has_normal = |vertex: usize| {
        let normal = placed.normals.get(vertex);
        normal.is_some_and(|normal| *normal != [0.0; 3])
    };

    for start in part.starts() {
        let vertices =
            || element(placed, part.topology, start).map(|corner| geometry.vertex(corner));
        let has_normals = is_face && vertices().all(has_normal);

        write!(out, "{keyword}")?;
        for vertex in vertices() {
            let position = first.position + vertex;
            let texcoord = first.texcoord + vertex;
            let normal = first.normal + vertex;
            match (has_texcoords, has_normals) {
                (true, true) => write!(out, " {position}/{texcoord}/{normal}")?,
                (true, false) => write!(out, " {position}/{texcoord}")?,
                (false, true) => write!(out, " {position}//{normal}")?,
                (false, false) => write!(out, " {position}")?,
            }
        }
        writeln!(out)?;
    }
    Ok(())
}
