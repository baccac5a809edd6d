//! 3MF: the core specification, with its extensions for materials and production.
//!
//! `scan` finds the elements in chunks of a part's XML, and `part` gathers them into objects and properties. `place`
//! follows the build through the parts, `mesh` makes shapes of the objects that it reached, and `properties` says what
//! colours their corners.

mod mesh;
mod metadata;
mod part;
mod place;
mod properties;
mod scan;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use quick_xml::events::Event;

use super::Load;
use super::archive::{PACKAGE_RELATIONSHIPS, USUAL_3MF_ROOT};
use super::files::{Files, Input};
use crate::diagnostic::{Result, fail, shortened};
use crate::job::Job;
use crate::limits::Budget;
use crate::scene::image::ImageData;
use part::ModelPart;
use scan::Element;

const USUAL_THUMBNAIL: &str = "Metadata/thumbnail.png";

/// The part of a package that holds the build.
pub fn root_part(package: &Files, job: &Job, budget: &Budget) -> Result<PathBuf> {
    let named = related_name(package, "/3dmodel", job, budget)?;

    let name = named.as_deref().unwrap_or(USUAL_3MF_ROOT);
    let Some(root) = find_part(package, name, Path::new("")) else {
        fail!(
            Malformed,
            "the 3MF lacks its root part, {}",
            shortened(name, 300)
        );
    };
    Ok(root)
}

/// The picture that a package holds of itself.
pub fn thumbnail(package: &Files, job: &Job, budget: &Budget) -> Option<ImageData> {
    let named = related_name(package, "/thumbnail", job, budget).ok()?;

    let name = named.as_deref().unwrap_or(USUAL_THUMBNAIL);
    let part = find_part(package, name, Path::new(""))?;
    package.image_data(&part, job, budget).ok()
}

/// The part that the package relates to by a type whose URI ends in `kind`.
fn related_name(package: &Files, kind: &str, job: &Job, budget: &Budget) -> Result<Option<String>> {
    let Some(path) = find_part(package, PACKAGE_RELATIONSHIPS, Path::new("")) else {
        return Ok(None);
    };

    let relationships = package.open(&path, job, budget)?.read_text(budget)?;
    Ok(target_of(&relationships, kind))
}

fn target_of(relationships: &[u8], kind: &str) -> Option<String> {
    let text = String::from_utf8_lossy(relationships);
    let mut reader = quick_xml::Reader::from_str(&text);

    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) | Event::Empty(tag) => {
                let element = Element::new(&tag);
                if element.text("Type").is_some_and(|uri| uri.ends_with(kind)) {
                    return element.text("Target").map(str::to_owned);
                }
            }
            Event::Eof => return None,
            _ => {}
        }
    }
}

fn find_part(package: &Files, name: &str, named_in: &Path) -> Option<PathBuf> {
    package
        .find(name.into(), named_in, named_in)
        .map(|found| found.path)
}

/// Reads a package whose root part is the load's model.
pub fn read_package(load: &mut Load) -> Result<()> {
    let root = ModelPart::open(load, &load.model.clone())?;
    place::build(load, root)
}

/// Reads a model part that lies outside any package.
pub fn read_loose_part(load: &mut Load, input: Input) -> Result<()> {
    let root = ModelPart::read(load, &load.model.clone(), input)?;
    place::build(load, root)
}
