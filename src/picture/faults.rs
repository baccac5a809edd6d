//! The warnings that only decoding an image can give.

use std::sync::Mutex;

use super::Picture;
use crate::diagnostic::{Result, Warning, WarningKind};
use crate::job::{Job, lock};
use crate::scene::material::Alpha;
use crate::scene::{ImageId, MapKind, Scene};

pub fn warning_for(scene: &Scene, id: ImageId, outcome: &Result<Picture>) -> Option<Warning> {
    let image = &scene.images[id];
    let name = &image.written;

    let (kind, message) = match outcome {
        Err(cause) => (
            WarningKind::UnreadableTexture,
            format!("texture {name} cannot be read: {}", cause.message()),
        ),
        Ok(picture) if picture.traits.is_nearly_clear && has_unasked_alpha(scene, id) => (
            WarningKind::IgnoredAlpha,
            format!(
                "the alpha of texture {name} is ignored: it would hide nearly all, and the material asks for no transparency"
            ),
        ),
        Ok(_) => return None,
    };
    Some(Warning::new(kind, &image.named_in, image.line, message).about(name))
}

fn has_unasked_alpha(scene: &Scene, id: ImageId) -> bool {
    let unasked = scene
        .materials
        .iter()
        .filter(|material| material.alpha == Alpha::Unasked);
    unasked
        .filter_map(|material| material.map(MapKind::BaseColor))
        .any(|map| map.image == id)
}

/// Decodes all of a scene's images only to find their faults, which come in the order of the images.
pub fn check_all(scene: &Scene, job: &Job) -> Vec<Warning> {
    let found = Mutex::new(std::collections::BTreeMap::new());
    super::decode_all(scene, job, |id, outcome| {
        if let Some(warning) = warning_for(scene, id, &outcome) {
            lock(&found).insert(id, warning);
        }
    });

    std::mem::take(&mut *lock(&found)).into_values().collect()
}
