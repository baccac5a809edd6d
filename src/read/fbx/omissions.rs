//! The warnings for what ufbx has repaired, and for what a file holds that is not drawn.

use ufbx::WarningType;

use crate::diagnostic::{WarningKind, Warnings, quoted};

pub fn warn_of_all(file: &ufbx::Scene, warnings: &mut Warnings) {
    for warning in &file.metadata.warnings {
        if let Some((kind, message)) = meaning(warning.type_) {
            warnings.add_many(kind, 0, warning.count.max(1) as u64, || message.to_owned());
        }
    }

    // ufbx also reports text that is never shown, such as MotionBuilder's settings.
    let nodes = file.nodes.iter().map(|node| &node.element.name);
    let materials = file.materials.iter().map(|material| &material.element.name);
    for name in nodes
        .chain(materials)
        .filter(|name| name.contains(char::REPLACEMENT_CHARACTER))
    {
        warnings.add(WarningKind::WrongEncoding, 0, || {
            format!(
                "the name {} is not UTF-8, and is garbled",
                quoted(name.as_bytes())
            )
        });
    }

    let counts = [
        ("NURBS surfaces", file.nurbs_surfaces.len()),
        ("NURBS curves", file.nurbs_curves.len()),
        ("procedural geometry", file.procedural_geometries.len()),
        ("geometry caches", file.cache_deformers.len()),
        ("constraints", file.constraints.len()),
    ];
    let present: Vec<&str> = counts
        .iter()
        .filter(|(_, count)| *count > 0)
        .map(|&(what, _)| what)
        .collect();
    if !present.is_empty() {
        warnings.add_about(WarningKind::NotShown, "elements", 0, || {
            format!("not shown: {}", present.join(", "))
        });
    }
}

/// Returns `None` for a repair that loses nothing.
fn meaning(repair: WarningType) -> Option<(WarningKind, &'static str)> {
    Some(match repair {
        WarningType::TruncatedArray => (
            WarningKind::WrongCount,
            "an array is shorter than its mesh needs",
        ),
        WarningType::MissingGeometryData => (WarningKind::BadMesh, "a layer of a mesh has no data"),
        WarningType::MissingPolygonMapping => (
            WarningKind::BadMesh,
            "a layer of a mesh does not say what its values belong to",
        ),
        WarningType::IndexClamped => (WarningKind::BadMesh, "an index is out of range"),
        WarningType::EmptyFaceRemoved => (
            WarningKind::TooFewCorners,
            "face skipped: it has no corners",
        ),
        WarningType::UnsupportedVersion => (
            WarningKind::NotShown,
            "this version of FBX is unknown, so something may be missing",
        ),

        WarningType::BadBase64Content => (
            WarningKind::UnreadableTexture,
            "an embedded file is damaged",
        ),
        WarningType::DuplicateObjectId => (
            WarningKind::BrokenReference,
            "two objects have one id, so references reach only one of them",
        ),
        _ => return None,
    })
}
