//! The content of a `<material>`: colours, a `<pbr>` block and an Ogre script.

use crate::read::robot::description::plain_uri;
use crate::read::robot::ogre::Script;
use crate::read::robot::paint::{Paint, Texture};
use crate::read::robot::reader::Reader;
use crate::read::robot::xml::Element;
use crate::scene::MapKind;

const PBR_MAPS: [(&str, MapKind); 7] = [
    ("albedo_map", MapKind::BaseColor),
    ("normal_map", MapKind::Normal),
    ("metalness_map", MapKind::Metallic),
    ("roughness_map", MapKind::Roughness),
    ("emissive_map", MapKind::Emission),
    ("ambient_occlusion_map", MapKind::Occlusion),
    ("specular_map", MapKind::Specular),
];

/// SDF's metalness and roughness where a `<metal>` gives neither a number nor a map.
const DEFAULT_FACTOR: f64 = 0.5;

pub fn paint(reader: &mut Reader, material: &Element) -> Paint {
    let mut paint = Paint {
        ambient: reader.color(material.child_content("ambient")),
        diffuse: reader.color(material.child_content("diffuse")),
        specular: reader.color(material.child_content("specular")),
        emissive: reader.color(material.child_content("emissive")),
        exponent: reader
            .number(material.child_content("shininess"))
            .map(|exponent| exponent as f32),
        script: material.child("script").and_then(script),
        ..Paint::default()
    };

    if let Some(workflow) = material
        .child("pbr")
        .and_then(|pbr| pbr.child("metal").or(pbr.child("specular")))
    {
        add_pbr(reader, workflow, &mut paint);
    }
    paint
}

fn script(script: &Element) -> Option<Script> {
    let name = script
        .child_content("name")
        .filter(|name| name.text != "__default__")?;
    let uris = script.children_named("uri").filter_map(Element::content);
    Some(Script {
        name: name.text.to_owned(),
        uris: uris.map(|uri| plain_uri(uri.text).to_owned()).collect(),
        at: name.at,
    })
}

fn add_pbr(reader: &mut Reader, workflow: &Element, paint: &mut Paint) {
    for (name, kind) in PBR_MAPS {
        if let Some(image) = workflow.child_content(name) {
            paint
                .textures
                .push(Texture::new(kind, image.text, image.at));
        }
    }
    if workflow.child_content("emissive_map").is_some() {
        paint.emissive.get_or_insert([1.0; 4]);
    }

    let mut factor = |name: &str| {
        let has_map = workflow.child_content(&format!("{name}_map")).is_some();
        let default = if has_map { 1.0 } else { DEFAULT_FACTOR };
        reader
            .number(workflow.child_content(name))
            .unwrap_or(default) as f32
    };
    if workflow.name == "metal" {
        paint.metallic = Some(factor("metalness"));
        paint.roughness = Some(factor("roughness"));
    } else if workflow.child_content("glossiness").is_some() {
        paint.roughness = Some(1.0 - factor("glossiness"));
    }
}
