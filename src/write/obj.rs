//! OBJ, with its MTL and textures beside it. Their names come from the output's alone, never from the model.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use super::output::{Output, is_unused, numbered};
use super::{Export, element, note, textures, tinted, turned_normals};
use crate::diagnostic::{Result, Warnings, printable};
use crate::math::narrow;
use crate::scene::geometry::NO_COLOR;
use crate::scene::material::{Alpha, MapKind, Wrap};
use crate::scene::{ImageId, Material, MaterialId, Topology};

/// A name that stays one word on one line: no space, control character, comment mark or continuing backslash.
fn word(name: &str, fallback: &str) -> String {
    let word = printable(name.trim()).replace(
        |c: char| {
            c.is_whitespace()
                || matches!(
                    c,
                    '#' | '\\' | '/' | '"' | '%' | char::REPLACEMENT_CHARACTER
                )
        },
        "_",
    );
    if word.is_empty() {
        fallback.to_owned()
    } else {
        word
    }
}

/// A name beside the OBJ that replaces nothing, unless that `is_ours` from an earlier export to the same place.
fn free_name(obj: &Path, stem: &str, extension: &str, is_ours: impl Fn(&str) -> bool) -> String {
    let wanted = obj.with_file_name(format!("{stem}.{extension}"));
    let name_of = |path: &Path| {
        path.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };

    let free = numbered(&wanted).find(|path| is_unused(path) || is_ours(&name_of(path)));
    name_of(&free.unwrap_or_default())
}

/// The file that is written for each `image_key`.
type ImageFiles = BTreeMap<(ImageId, bool), Option<String>>;

/// A map's image, and whether it must lose its alpha: in an OBJ, alpha always counts.
fn image_key(material: &Material, kind: MapKind) -> Option<(ImageId, bool)> {
    Some((
        material.map(kind)?.image,
        kind == MapKind::Diffuse && material.alpha == Alpha::Ignore,
    ))
}

pub fn write(
    export: &Export,
    path: &Path,
    output: &mut Output,
    lost: &mut Vec<&'static str>,
    warnings: &mut Warnings,
) -> Result<()> {
    let used = export.instances.iter().flat_map(|&id| {
        export
            .scene
            .shape_of(id)
            .parts
            .iter()
            .map(move |part| export.scene.instances[id].material(part.slot))
    });
    let mut names: BTreeMap<Option<MaterialId>, String> =
        used.map(|material| (material, String::new())).collect();
    let mut taken = foldhash::HashSet::default();
    for (number, (material, name)) in names.iter_mut().enumerate() {
        *name = word(
            material.map_or("", |material| &export.scene.materials[material].name),
            "plain",
        );
        while !taken.insert(name.clone()) {
            *name = format!("{name}_{number}");
        }
    }
    let stem = word(
        &path.file_stem().unwrap_or_default().to_string_lossy(),
        "model",
    )
    .trim_start_matches('-')
    .to_owned();
    let mark = format!(
        "# Written by meshlens for {}\n",
        printable(&path.file_name().unwrap_or_default().to_string_lossy())
    );
    let earlier = |name: &str| {
        let file = Some(path.with_file_name(name)).filter(|file| file.is_file());
        file.and_then(|file| std::fs::read_to_string(file).ok())
            .filter(|text| text.starts_with(&mark))
    };
    let library = names
        .keys()
        .any(Option::is_some)
        .then(|| free_name(path, &stem, "mtl", |name| earlier(name).is_some()));
    if let Some(library) = &library {
        let (mut files, earlier) = (ImageFiles::new(), earlier(library).unwrap_or_default());
        for key in export
            .materials()
            .flat_map(|material| MapKind::ALL.map(|kind| image_key(material, kind)))
            .flatten()
        {
            if files.contains_key(&key) {
                continue;
            }
            let encoded = textures::encode(export.scene, key.0, key.1, warnings)?;
            let name = encoded.as_ref().map(|encoded| {
                let is_ours = |name: &str| earlier.contains(&format!(" {name}\n"));
                free_name(
                    path,
                    &format!("{stem}_{}", files.len() + 1),
                    encoded.format.extensions_str()[0],
                    is_ours,
                )
            });
            if let Some((encoded, name)) = encoded.zip(name.as_ref()) {
                output.stage(&path.with_file_name(name), |out| {
                    Ok(out.write_all(&encoded.bytes)?)
                })?;
            }
            files.insert(key, name);
        }
        let plain = Material::PLAIN;
        let mut all = names.iter().map(|(material, name)| {
            (
                material.map_or(&plain, |material| &export.scene.materials[material]),
                name,
            )
        });
        output.stage(&path.with_file_name(library), |out| {
            out.write_all(mark.as_bytes())?;
            all.try_for_each(|(material, name)| write_material(out, material, name, &files, lost))
        })?;
    }
    output.stage(path, |out| {
        write_geometry(export, out, library.as_deref(), &names)
    })
}

fn write_material(
    out: &mut dyn Write,
    material: &Material,
    name: &str,
    files: &ImageFiles,
    lost: &mut Vec<&'static str>,
) -> Result<()> {
    writeln!(out, "newmtl {name}")?;
    for (keyword, [red, green, blue]) in [
        ("Kd", material.color),
        ("Ks", material.specular),
        ("Ke", material.emissive),
    ] {
        writeln!(out, "{keyword} {red} {green} {blue}")?;
    }
    writeln!(out, "Ns {}\nd {}", material.shininess, material.opacity)?;
    note(lost, material.is_unlit, "unlit shading");
    note(
        lost,
        matches!(material.alpha, Alpha::Mask(_)),
        "alpha cut-offs",
    );
    note(
        lost,
        material.multiplies
            && material.map(MapKind::Diffuse).is_some()
            && material.color.iter().any(|&tint| tint < 0.99),
        "the tint of textures",
    );
    for (kind, keyword) in MapKind::ALL
        .into_iter()
        .zip(["map_Kd", "map_Ke", "map_Ks", "map_d", "map_Bump", "norm"])
    {
        let Some((map, Some(file))) = material
            .map(kind)
            .zip(image_key(material, kind).map(|key| &files[&key]))
        else {
            continue;
        };
        let [u_scale, shear, other_shear, v_scale, u, v] = map.uv_from_texcoord.to_cols_array();
        note(
            lost,
            shear != 0.0 || other_shear != 0.0,
            "the rotation of textures",
        );
        note(
            lost,
            map.wrap[0] != map.wrap[1] || map.wrap[0] == Wrap::Mirror,
            "mirrored or mixed texture wrapping",
        );
        note(
            lost,
            kind == MapKind::Opacity && map.strength < 0.0,
            "the inversion of opacity maps",
        );
        let options = [
            (
                [u_scale, v_scale] != [1.0; 2],
                format!("-s {u_scale} {v_scale} 1 "),
            ),
            ([u, v] != [0.0; 2], format!("-o {u} {v} 0 ")),
            (map.wrap == [Wrap::Clamp; 2], "-clamp on ".to_owned()),
            (map.strength.abs() != 1.0, format!("-bm {} ", map.strength)),
        ];
        writeln!(
            out,
            "{keyword} {}{file}",
            options
                .into_iter()
                .filter(|option| option.0)
                .map(|option| option.1)
                .collect::<String>()
        )?;
    }
    Ok(writeln!(out)?)
}

fn write_geometry(
    export: &Export,
    out: &mut dyn Write,
    library: Option<&str>,
    names: &BTreeMap<Option<MaterialId>, String>,
) -> Result<()> {
    writeln!(out, "# Written by meshlens")?;
    library
        .into_iter()
        .try_for_each(|library| writeln!(out, "mtllib {library}"))?;
    let (mut first_position, mut first_texcoord, mut first_normal) = (1, 1, 1);
    for (&id, shape) in export.instances.iter().zip(export.shapes()) {
        let (placed, geometry) = (export.flattened(id), &shape.geometry);
        writeln!(out, "o {}", word(export.scene.name_of(id), "part"))?;
        // Eight digits of the part's own size are all that was stored, wherever it stands.
        let steps = 10_f64.powf(
            (8.0 - placed
                .world_bounds()
                .size()
                .max_element()
                .max(1e-20)
                .log10()
                .floor())
            .clamp(0.0, 22.0),
        );
        let mut colors = geometry.colors.clone();
        for part in shape.parts.iter().filter(|_| !geometry.colors.is_empty()) {
            for vertex in part.corners.clone().map(|corner| geometry.vertex(corner)) {
                colors[vertex] = tinted(geometry.colors[vertex], export.material(id, part.slot));
            }
        }
        for vertex in 0..placed.positions.len() {
            let point = (placed.point(vertex) * steps).round() / steps + 0.0;
            write!(out, "v {} {} {}", point.x, point.y, point.z)?;
            match colors
                .get(vertex)
                .filter(|color| **color != NO_COLOR)
                .map(|color| color.map(|byte| f32::from(byte) / 255.0))
            {
                Some([red, green, blue, _]) => writeln!(out, " {red:.4} {green:.4} {blue:.4}")?,
                None => writeln!(out)?,
            }
        }
        geometry
            .texcoords
            .iter()
            .try_for_each(|[u, v]| writeln!(out, "vt {u} {v}"))?;
        turned_normals(&placed)
            .map(narrow)
            .try_for_each(|[x, y, z]| writeln!(out, "vn {x} {y} {z}"))?;
        for part in &shape.parts {
            if library.is_some() {
                writeln!(
                    out,
                    "usemtl {}",
                    names[&export.scene.instances[id].material(part.slot)]
                )?;
            }
            let is_face = part.topology == Topology::Triangles;
            for corner in part.starts() {
                let vertices = || {
                    element(&placed, part.topology, corner).map(|corner| geometry.vertex(corner))
                };
                let has_normals = is_face
                    && vertices().all(|vertex| {
                        placed
                            .normals
                            .get(vertex)
                            .is_some_and(|normal| *normal != [0.0; 3])
                    });
                write!(out, "{}", ["p", "l", "f"][part.topology.corners() - 1])?;
                for vertex in vertices() {
                    let [position, texcoord, normal] =
                        [first_position, first_texcoord, first_normal].map(|first| first + vertex);
                    match (is_face && !geometry.texcoords.is_empty(), has_normals) {
                        (true, true) => write!(out, " {position}/{texcoord}/{normal}")?,
                        (true, false) => write!(out, " {position}/{texcoord}")?,
                        (false, true) => write!(out, " {position}//{normal}")?,
                        (false, false) => write!(out, " {position}")?,
                    }
                }
                writeln!(out)?;
            }
        }
        first_position += placed.positions.len();
        first_texcoord += geometry.texcoords.len();
        first_normal += placed.normals.len();
        export.job.advance(geometry.corner_count() as u64)?;
    }
    Ok(())
}
