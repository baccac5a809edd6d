//! The materials that were added, removed or changed.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;

use super::{Change, Pair, What, differing, match_by_name};
use crate::diagnostic::Result;
use crate::job::Job;
use crate::math::srgb_color;
use crate::picture;
use crate::scene::image::ImageData;
use crate::scene::material::ColorRule;
use crate::scene::{Image, Map, MapKind, Material, Scene};

/// Half a step of an 8-bit channel.
const TOLERANCE: f32 = 0.002;

pub fn changes(pair: &Pair) -> Result<Vec<Change>> {
    let old = by_name(pair.old.scene);
    let new = by_name(pair.new.scene);

    match_by_name(What::Material, &old, &new, |old, new| {
        pair.job.check()?;

        // Several materials may have one name, and come in any order. Mostly a twin stands in the same place.
        let lacks_twin = |own: usize, count: usize, are_twins: &dyn Fn(usize) -> bool| {
            !(own..count).chain(0..own.min(count)).any(are_twins)
        };
        let are_twins = |a: usize, b: usize| differences(pair, old[a], new[b]).is_empty();
        let changed_old = (0..old.len()).find(|&a| lacks_twin(a, new.len(), &|b| are_twins(a, b)));
        let changed_new = (0..new.len()).find(|&b| lacks_twin(b, old.len(), &|a| are_twins(a, b)));

        Ok(match (changed_old, changed_new) {
            (None, None) => Vec::new(),
            (from, to) => differences(pair, old[from.unwrap_or(0)], new[to.unwrap_or(0)]),
        })
    })
}

fn by_name(scene: &Scene) -> BTreeMap<&str, Vec<&Material>> {
    let mut named: BTreeMap<&str, Vec<&Material>> = BTreeMap::new();
    for (_, material) in scene.file_materials() {
        named.entry(&material.name).or_default().push(material);
    }
    named
}

fn differences(pair: &Pair, old: &Material, new: &Material) -> Vec<String> {
    let number = |of: fn(&Material) -> f32| (of(old) - of(new)).abs() > TOLERANCE;
    let color = |of: fn(&Material) -> Vec3| {
        let [old, new] = [old, new].map(|material| Vec3::from(srgb_color(of(material))));
        !old.abs_diff_eq(new, TOLERANCE)
    };
    let is_strict = pair.has_one_format();

    let mut details = differing([
        ("colour", color(shown_color)),
        ("opacity", number(Material::effective_opacity)),
        ("metalness", number(|material| material.metallic)),
        ("roughness", number(|material| material.roughness)),
        (
            "emission",
            color(|material| material.emission * material.emission_strength),
        ),
        ("transmission", number(|material| material.transmission)),
        ("lighting", old.is_unlit != new.is_unlit),
        ("refraction", is_strict && number(|material| material.ior)),
        (
            "reflection",
            is_strict && number(|material| material.specular),
        ),
        (
            "sides",
            is_strict && old.is_double_sided != new.is_double_sided,
        ),
        ("alpha mode", is_strict && old.alpha != new.alpha),
    ]);

    let kinds: BTreeSet<MapKind> = old
        .maps
        .iter()
        .chain(&new.maps)
        .map(|map| map.kind)
        .collect();
    for kind in kinds {
        let maps = old.map(kind).zip(new.map(kind));
        if !maps.is_some_and(|(old, new)| is_same_map(pair, old, new)) {
            details.push(format!("{} map", kind.label()));
        }
    }
    details
}

/// Outside glTF a texture replaces the colour, which is then no part of the look.
fn shown_color(material: &Material) -> Vec3 {
    let is_replaced = material.color_rule == ColorRule::FirstPresent
        && material.map(MapKind::BaseColor).is_some();
    if is_replaced {
        Vec3::ONE
    } else {
        material.base_color
    }
}

fn is_same_map(pair: &Pair, old: &Map, new: &Map) -> bool {
    let is_read_alike = old.texcoord_set == new.texcoord_set
        && old.sampler.wrap == new.sampler.wrap
        && (old.scale - new.scale).abs() <= TOLERANCE;

    (is_read_alike || !pair.has_one_format())
        && old.uv_from_texcoord.abs_diff_eq(new.uv_from_texcoord, 1e-5)
        && is_same_image(
            &pair.old.scene.images[old.image],
            &pair.new.scene.images[new.image],
            pair.job,
        )
}

/// By content, since an image may be embedded, renamed or encoded anew. One that is missing has only its name.
fn is_same_image(old: &Image, new: &Image, job: &Job) -> bool {
    let Some((old_found, new_found)) = old.found.as_ref().zip(new.found.as_ref()) else {
        return old.written == new.written;
    };
    if old_found.size != new_found.size {
        return false;
    }
    if old_found.data == new_found.data {
        return true;
    }

    let data = [&old_found.data, &new_found.data];
    let [old, new] = data.map(bytes);
    if old.is_some() && old == new {
        return true;
    }

    let [old, new] = data.map(|data| picture::decode(data, job).ok());
    old.zip(new)
        .is_some_and(|(old, new)| old.pixels == new.pixels)
}

fn bytes(data: &ImageData) -> Option<Cow<'_, [u8]>> {
    match data {
        ImageData::File(path) => std::fs::read(path).ok().map(Cow::Owned),
        ImageData::Bytes(bytes) => Some(Cow::Borrowed(bytes)),
    }
}
