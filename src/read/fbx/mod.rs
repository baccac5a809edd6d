//! FBX, binary and text, through ufbx.
//!
//! ufbx folds pivots and pre-rotations into each node's translation, rotation and scale. Where FBX has more than a tree
//! of those can hold (geometric transforms, scale that is not inherited), it adds helper nodes.

mod animation;
mod attachments;
mod convert;
mod deform;
mod folds;
mod instances;
mod material;
mod mesh;
mod nodes;
mod omissions;
mod parse;
#[cfg(test)]
mod tests;
mod texture;
mod threads;

use ufbx::CoordinateAxis;

use super::Load;
use super::files::Input;
use crate::diagnostic::{Result, WarningKind};
use crate::math::Axis;

/// The unit of a file that states none.
const CENTIMETER: f64 = 0.01;

pub(super) fn read(load: &mut Load, input: Input) -> Result<()> {
    let file = parse::parse(input, load)?;

    load.add_source_file(&load.model.clone(), None);
    load.about = header_entries(&file.metadata);
    take_conventions(&file.settings, load);
    omissions::warn_of_all(&file, &mut load.warnings);

    // The takes come first, since only a node that they move keeps the steps of its transform.
    let takes = animation::bake(&file, load)?;
    let tree = nodes::add_all(&file, &animation::moved_nodes(&takes), load)?;
    let morphs = instances::add_all(&file, &tree, load)?;
    if load.scene.instances.is_empty() {
        return Ok(());
    }

    animation::add_clips(&file, &takes, &tree, &morphs, load)?;
    folds::avoid(&mut load.scene, load.job)
}

/// FBX has no field for a copyright. Its creator is often only the SDK, so the application is given too.
fn header_entries(metadata: &ufbx::Metadata) -> Vec<(String, String)> {
    let application = &metadata.latest_application;
    let application = format!("{} {}", &*application.name, &*application.version);

    // Version 7.4 is written as 7400.
    let major = metadata.version / 1000;
    let minor = metadata.version % 1000 / 100;
    let form = if metadata.ascii { "text" } else { "binary" };

    let entries = [
        ("generator", (*metadata.creator).to_owned()),
        ("application", application),
        ("version", format!("{major}.{minor}, {form}")),
    ];
    entries.map(|(label, text)| (label.to_owned(), text)).into()
}

fn take_conventions(settings: &ufbx::SceneSettings, load: &mut Load) {
    let has_unit = settings.unit_meters.is_normal() && settings.unit_meters > 0.0;
    load.scene.unit_meters = Some(if has_unit {
        settings.unit_meters
    } else {
        CENTIMETER
    });
    if !has_unit {
        load.warnings.add(WarningKind::UnitOrAxis, 0, || {
            "the file's unit is no length, and is taken to be centimetres".into()
        });
    }

    let (axis, points_down) = match settings.axes.up {
        CoordinateAxis::PositiveX => (Axis::X, false),
        CoordinateAxis::NegativeX => (Axis::X, true),
        CoordinateAxis::PositiveY => (Axis::Y, false),
        CoordinateAxis::NegativeY => (Axis::Y, true),
        CoordinateAxis::PositiveZ => (Axis::Z, false),
        CoordinateAxis::NegativeZ => (Axis::Z, true),
        CoordinateAxis::Unknown => return,
    };
    load.scene.up_axis = axis;
    load.scene.declares_up_axis = true;

    if points_down {
        load.warnings.add(WarningKind::UnitOrAxis, 0, || {
            format!(
                "the file's up axis is -{}, so the model is shown upside down",
                axis.name()
            )
        });
    }
}
