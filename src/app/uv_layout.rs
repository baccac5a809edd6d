//! A picture of where some faces lie in their texture.

use foldhash::HashSet;
use glam::Vec2;
use image::{Pixel, Rgba, RgbaImage, imageops};

use crate::diagnostic::Result;
use crate::job::Job;
use crate::picture;
use crate::scene::{InstanceId, Map, Material, Part, Scene, Shape, Topology};

const SIDE: u32 = 768;
const EMPTY: Rgba<u8> = Rgba([58, 61, 68, 255]);
const INK: Rgba<u8> = Rgba([255, 214, 92, 210]);

/// The texture is dimmed by this, so that the lines stand out.
const VEIL: Rgba<u8> = Rgba([0, 0, 0, 90]);

pub struct UvLayout {
    pub image: RgbaImage,
    /// The name of the texture under it.
    pub texture: Option<String>,
    pub triangles: u64,
}

/// Draws the faces that use the first texture of some instances on a texcoord set, or all faces if there is none.
pub fn draw(scene: &Scene, instances: &[InstanceId], set: usize, job: &Job) -> Result<UvLayout> {
    let mut seen = HashSet::default();
    let mut parts: Vec<(&Shape, &Part, Option<&Map>)> = Vec::new();

    for instance in instances.iter().map(|&id| &scene.instances[id]) {
        let shape = &scene.shapes[instance.shape];
        if shape.geometry.texcoord_set(set).is_empty() || !seen.insert(instance.shape) {
            continue;
        }

        for part in shape.parts_of(Topology::Triangles) {
            let material = instance.material(part.slot).map(|id| &scene.materials[id]);
            parts.push((
                shape,
                part,
                material.and_then(|material| map_on(material, set)),
            ));
        }
    }

    let texture = parts.iter().find_map(|(.., map)| map.map(|map| map.image));
    let mut layout = UvLayout {
        image: RgbaImage::from_pixel(SIDE, SIDE, EMPTY),
        texture: None,
        triangles: 0,
    };

    if let Some(image) = texture.map(|id| &scene.images[id]) {
        layout.texture = Some(image.written.clone());

        if let Some(Ok(picture)) = image
            .found
            .as_ref()
            .map(|found| picture::decode(&found.data, job))
        {
            let fitted = imageops::resize(
                &picture.thumbnail(SIDE),
                SIDE,
                SIDE,
                imageops::FilterType::Nearest,
            );
            imageops::overlay(&mut layout.image, &fitted, 0, 0);
            layout
                .image
                .pixels_mut()
                .for_each(|pixel| pixel.blend(&VEIL));
        }
    }

    let mut is_inked = vec![false; layout.image.pixels().len()];
    for (shape, part, map) in parts
        .into_iter()
        .filter(|(.., map)| map.map(|map| map.image) == texture)
    {
        job.check()?;
        let texcoords = shape.geometry.texcoord_set(set);
        let placement = map.map(|map| map.uv_from_texcoord).unwrap_or_default();

        for corner in part.starts() {
            let [a, b, c] = shape
                .geometry
                .triangle(corner)
                .map(|vertex| placement.transform_point2(texcoords[vertex].into()));
            for [from, to] in [[a, b], [b, c], [c, a]] {
                mark_line(&mut is_inked, from, to);
            }
            layout.triangles += 1;
        }
    }

    for (pixel, _) in layout
        .image
        .pixels_mut()
        .zip(is_inked)
        .filter(|(_, is_inked)| *is_inked)
    {
        pixel.blend(&INK);
    }
    Ok(layout)
}

fn map_on(material: &Material, set: usize) -> Option<&Map> {
    material.maps.iter().find(|map| map.texcoord_set == set)
}

/// What lies outside the unit square wraps around, as a repeating texture does.
fn mark_line(is_inked: &mut [bool], from: Vec2, to: Vec2) {
    const MOST_STEPS: f32 = 8.0 * SIDE as f32;

    let steps = ((to - from).abs().max_element() * SIDE as f32)
        .ceil()
        .clamp(1.0, MOST_STEPS);
    let pixel = |share: f32| {
        let wrapped = if share == 1.0 {
            share
        } else {
            share.rem_euclid(1.0)
        };
        ((wrapped * SIDE as f32) as u32).min(SIDE - 1)
    };

    for step in 0..=steps as u32 {
        let uv = from.lerp(to, step as f32 / steps);
        is_inked[((SIDE - 1 - pixel(uv.y)) * SIDE + pixel(uv.x)) as usize] = true;
    }
}
