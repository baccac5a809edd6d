//! How much memory a scene's images take as textures.

use std::collections::{BTreeMap, BTreeSet};

use super::{found_images, longest_side_kept, pixel_count};
use crate::scene::{ImageId, Scene};

const BYTES_PER_TEXEL: u64 = 4;

/// The bytes of each image that is found, at the size that it is decoded to. Mipmaps add a third, and an image that
/// is read both as colours and as data is uploaded twice.
pub fn texture_bytes(scene: &Scene) -> BTreeMap<ImageId, u64> {
    let found = found_images(scene);
    let side = u64::from(longest_side_kept(&found));

    let maps = scene.materials.iter().flat_map(|material| &material.maps);
    let uploads: BTreeSet<_> = maps.map(|map| (map.image, map.color_space)).collect();

    let mut bytes = BTreeMap::new();
    for (id, _) in uploads {
        let Some(image) = &scene.images[id].found else {
            continue;
        };

        let [width, height] = image.size.map(u64::from);
        let texels = if pixel_count(image) > side * side {
            side * (width.min(height) * side / width.max(height))
        } else {
            width * height
        };
        *bytes.entry(id).or_default() += texels * BYTES_PER_TEXEL * 4 / 3;
    }
    bytes
}
