//! Which of glTF's extensions are read, and what becomes of a file that has others.

use crate::diagnostic::{Result, WarningKind, Warnings, fail, shortened};
use crate::gltf::schema::Root;

const READ: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "MSFT_texture_dds",
];

/// An extension that is read only with a cargo feature.
struct Optional {
    name: &'static str,
    feature: &'static str,
    is_built: bool,
}

const OPTIONAL: [Optional; 3] = [
    Optional {
        name: "KHR_draco_mesh_compression",
        feature: "draco",
        is_built: cfg!(feature = "draco"),
    },
    Optional {
        name: "EXT_meshopt_compression",
        feature: "meshopt-compression",
        is_built: cfg!(feature = "meshopt-compression"),
    },
    Optional {
        name: "KHR_meshopt_compression",
        feature: "meshopt-compression",
        is_built: cfg!(feature = "meshopt-compression"),
    },
];

/// An extension whose name, after its vendor's prefix, starts with one of these changes no geometry.
const HARMLESS_SUBJECTS: [&str; 7] = [
    "materials",
    "texture",
    "lights",
    "techniques",
    "animation",
    "xmp",
    "audio",
];

/// Refuses a file whose geometry needs an unknown extension, and warns of the other unknown ones.
pub fn check(root: &Root, warnings: &mut Warnings) -> Result<()> {
    for Optional {
        name,
        feature,
        is_built,
    } in OPTIONAL
    {
        if !is_built
            && root
                .extensions_required
                .iter()
                .any(|required| required == name)
        {
            fail!(
                Unsupported,
                "the file requires the extension {name}, and meshlens was built without the feature \"{feature}\""
            );
        }
    }

    let is_unknown = |name: &&str| {
        !READ.contains(name) && OPTIONAL.iter().all(|optional| optional.name != *name)
    };
    let required = root.extensions_required.iter().map(String::as_str);

    if let Some(lacking) = required
        .clone()
        .filter(is_unknown)
        .find(|name| !is_harmless(name))
    {
        fail!(
            Unsupported,
            "the file requires the extension {}, which meshlens does not read",
            shortened(lacking, 100)
        );
    }

    let used = root.extensions_used.iter().map(String::as_str);
    let mut ignored: Vec<&str> = used.chain(required).filter(is_unknown).collect();
    ignored.sort_unstable();
    ignored.dedup();

    if !ignored.is_empty() {
        warnings.add(WarningKind::NotShown, 0, || {
            format!(
                "extensions that are not shown: {}",
                shortened(&ignored.join(", "), 500)
            )
        });
    }
    Ok(())
}

fn is_harmless(name: &str) -> bool {
    // VRM's extensions describe an avatar that is whole without them.
    name.starts_with("VRM")
        || name
            .split('_')
            .nth(1)
            .is_some_and(|subject| HARMLESS_SUBJECTS.contains(&subject))
}
