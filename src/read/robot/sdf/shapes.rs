//! The content of a `<geometry>`. A size that is left out is 1.

use glam::{DVec2, DVec3};

use crate::diagnostic::WarningKind;
use crate::read::robot::description::{Form, MeshReference, Submesh};
use crate::read::robot::primitives::Primitive;
use crate::read::robot::reader::Reader;
use crate::read::robot::xml::{Element, Field};
use crate::scene::Place;

/// The shape, and the line that names it. One that cannot be drawn is `None`, with a warning.
pub fn form(reader: &mut Reader, geometry: &Element) -> Option<(Form, Place)> {
    let shape = geometry
        .children
        .first()
        .filter(|shape| shape.name != "empty")?;
    if shape.name == "mesh" {
        return mesh(reader, shape);
    }
    if geometry.children_named("polyline").count() > 1 {
        reader.warn(
            WarningKind::NotShown,
            shape.at,
            "a geometry of several polylines is not drawn",
        );
        return None;
    }
    Some((Form::Primitive(primitive(reader, shape)?), shape.at))
}

fn mesh(reader: &mut Reader, mesh: &Element) -> Option<(Form, Place)> {
    let Some(uri) = mesh.child_content("uri").or(mesh.child_content("filename")) else {
        reader.warn(
            WarningKind::BadMesh,
            mesh.at,
            "<mesh> skipped: it has no <uri>",
        );
        return None;
    };

    let submesh = mesh.child("submesh").and_then(|submesh| {
        let name = submesh
            .child_content("name")
            .filter(|name| name.text != "__default__")?;
        let is_centered = submesh.child_content("center").is_some_and(Field::is_true);
        Some(Submesh {
            name: name.text.to_owned(),
            is_centered,
        })
    });
    let scale = reader.vector(mesh.child_content("scale"));
    Some((
        Form::Mesh(MeshReference {
            submesh,
            ..MeshReference::new(uri.text, scale)
        }),
        uri.at,
    ))
}

fn primitive(reader: &mut Reader, shape: &Element) -> Option<Primitive> {
    let mut length = |name| size(reader, shape, name).map(|[length]| length);
    Some(match shape.name.as_str() {
        "cylinder" => Primitive::Cylinder {
            radius: length("radius")?,
            length: length("length")?,
        },
        "cone" => Primitive::Cone {
            radius: length("radius")?,
            length: length("length")?,
        },
        "capsule" => Primitive::Capsule {
            radius: length("radius")?,
            length: length("length")?,
        },
        "sphere" => Primitive::Ellipsoid {
            radii: DVec3::splat(length("radius")?),
        },
        "polyline" => Primitive::Prism {
            height: length("height")?,
            outline: outline(reader, shape)?,
        },
        "ellipsoid" => Primitive::Ellipsoid {
            radii: size(reader, shape, "radii")?.into(),
        },
        "box" => Primitive::Box {
            size: size(reader, shape, "size")?.into(),
        },
        "plane" => Primitive::Plane {
            normal: reader
                .vector(shape.child_content("normal"))
                .unwrap_or(DVec3::Z)
                .normalize_or(DVec3::Z),
            size: size(reader, shape, "size")?.into(),
        },
        other => {
            reader.warn(
                WarningKind::NotShown,
                shape.at,
                format!("<{other}> is not drawn"),
            );
            return None;
        }
    })
}

fn size<const N: usize>(reader: &mut Reader, shape: &Element, name: &str) -> Option<[f64; N]> {
    match shape.child_content(name) {
        None => Some([1.0; N]),
        field => reader.numbers(field),
    }
}

fn outline(reader: &mut Reader, polyline: &Element) -> Option<Vec<DVec2>> {
    let points = polyline
        .children_named("point")
        .filter_map(|point| reader.numbers(point.content()));
    let mut outline: Vec<DVec2> = points.map(DVec2::from_array).collect();

    outline.dedup();
    if outline.first() == outline.last() {
        outline.pop();
    }
    if outline.len() < 3 {
        reader.warn(
            WarningKind::BadMesh,
            polyline.at,
            "<polyline> skipped: it has under three points",
        );
        return None;
    }
    Some(outline)
}
