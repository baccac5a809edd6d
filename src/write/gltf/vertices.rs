//! The accessors of a shape, which all meshes made of it share.

use std::borrow::Cow;

use glam::Vec3;

use super::builder::GltfBuilder;
use super::skins::WrittenSkin;
use crate::build::{normals, weld};
use crate::diagnostic::Result;
use crate::gltf::codes::target;
use crate::gltf::schema::{Accessor, Attributes};
use crate::math::linear_from_srgb;
use crate::scene::deform::{Deformed, MorphTarget};
use crate::scene::geometry::NO_COLOR;
use crate::scene::{Geometry, Part, Shape, Topology};

const VERTICES: Option<u32> = Some(target::VERTICES);

/// All parts of a shape that have one topology and slot.
pub struct Primitive {
    pub topology: Topology,
    pub slot: u32,
    pub indices: usize,
    pub has_colors: bool,
    pub has_tangents: bool,
}

pub struct Vertices {
    /// Without the colours and the tangents, which not every primitive has.
    pub attributes: Attributes,
    pub colors: Option<usize>,
    pub tangents: Option<usize>,
    pub targets: Vec<Attributes>,
    pub primitives: Vec<Primitive>,
}

/// What moves a shape's vertices.
#[derive(Default)]
pub struct Rig<'a> {
    pub skin: Option<&'a WrittenSkin>,
    pub targets: Vec<&'a MorphTarget>,
    /// The vertices in one pose, in place of all that.
    pub posed: Option<&'a Deformed>,
}

impl Vertices {
    pub fn add(builder: &mut GltfBuilder, shape: &Shape, rig: &Rig) -> Result<Self> {
        let geometry = &*indexed_geometry(shape, rig.posed);
        let mut attributes = plain_attributes(builder, geometry)?;

        if let Some(skin) = rig.skin {
            skin.add_attributes(builder, &geometry.points, &mut attributes)?;
        }

        let mut colors = None;
        if !geometry.colors.is_empty() {
            let details = Accessor {
                normalized: true,
                ..Accessor::default()
            };
            colors = Some(builder.add_accessor(
                (0..geometry.colors.len()).map(|vertex| linear_color(geometry, vertex)),
                VERTICES,
                details,
            )?);
        }

        let mut tangents = None;
        if !geometry.tangents.is_empty() && !geometry.normals.is_empty() {
            tangents = Some(builder.add_accessor(
                geometry.tangents.iter().map(unit_tangent),
                VERTICES,
                Accessor::default(),
            )?);
        }

        Ok(Self {
            attributes,
            colors,
            tangents,
            targets: rig
                .targets
                .iter()
                .map(|target| add_target(builder, geometry, target))
                .collect::<Result<_>>()?,
            primitives: add_primitives(builder, geometry, &shape.parts)?,
        })
    }
}

/// A shape's vertices as glTF wants them: indexed, with a normal on every one or on none.
fn indexed_geometry<'a>(shape: &'a Shape, posed: Option<&Deformed>) -> Cow<'a, Geometry> {
    let mut geometry = Cow::Borrowed(&shape.geometry);

    if let Some(posed) = posed {
        let geometry = geometry.to_mut();
        geometry.positions = posed.positions.clone();
        geometry.normals = posed.normals.clone();
        geometry.tangents = posed.tangents.clone();
        geometry.points = Vec::new();
    }

    if geometry.normals.contains(&normals::NONE) {
        geometry = Cow::Owned(with_face_normals(&geometry, shape));
    }
    if geometry.indices.is_none() {
        weld::weld(geometry.to_mut());
    }
    geometry
}

/// Flat buffers in which each corner that has no normal has its face's.
fn with_face_normals(geometry: &Geometry, shape: &Shape) -> Geometry {
    let corners: Vec<u32> = (0..geometry.corner_count())
        .map(|corner| geometry.vertex(corner) as u32)
        .collect();
    let mut flat = geometry.gather(&corners);

    let owners: Vec<u32> = (0..corners.len() as u32).collect();
    let triangles = shape.triangle_starts().map(|corner| flat.triangle(corner));
    let of_faces = normals::around_owners(&flat.positions, triangles, &owners, owners.len());

    for (normal, of_face) in flat.normals.iter_mut().zip(of_faces) {
        if *normal == normals::NONE {
            *normal = of_face.into();
        }
    }
    flat
}

fn plain_attributes(builder: &mut GltfBuilder, geometry: &Geometry) -> Result<Attributes> {
    let mut attributes = Attributes::new();
    attributes.insert(
        "POSITION".to_owned(),
        builder.add_bounded(geometry.positions.iter().copied(), VERTICES)?,
    );

    if !geometry.normals.is_empty() {
        let units = geometry
            .normals
            .iter()
            .map(|&normal| Vec3::from(normal).normalize_or(Vec3::Y).to_array());
        attributes.insert(
            "NORMAL".to_owned(),
            builder.add_accessor(units, VERTICES, Accessor::default())?,
        );
    }

    // glTF allows no gap between sets, and its v runs down from the top.
    for set in 0..geometry.texcoord_set_count() {
        let texcoords = geometry.texcoord_set(set);
        let from_top = (0..geometry.positions.len()).map(|vertex| {
            texcoords
                .get(vertex)
                .map_or([0.0; 2], |&[u, v]| [u, 1.0 - v])
        });
        attributes.insert(
            format!("TEXCOORD_{set}"),
            builder.add_accessor(from_top, VERTICES, Accessor::default())?,
        );
    }
    Ok(attributes)
}

fn add_target(
    builder: &mut GltfBuilder,
    geometry: &Geometry,
    target: &MorphTarget,
) -> Result<Attributes> {
    let mut attributes = Attributes::new();
    let mut add = |name: &str, offsets: &[Vec3]| -> Result<()> {
        let by_vertex = geometry.points.iter().map(|&point| {
            offsets
                .get(point as usize)
                .map_or([0.0; 3], |offset| offset.to_array())
        });
        attributes.insert(name.to_owned(), builder.add_bounded(by_vertex, VERTICES)?);
        Ok(())
    };

    add("POSITION", &target.positions)?;
    if !target.normals.is_empty() && !geometry.normals.is_empty() {
        add("NORMAL", &target.normals)?;
    }
    Ok(attributes)
}

fn add_primitives(
    builder: &mut GltfBuilder,
    geometry: &Geometry,
    parts: &[Part],
) -> Result<Vec<Primitive>> {
    let kind = |part: &Part| (part.slot, part.topology);
    let mut parts: Vec<&Part> = parts.iter().collect();
    parts.sort_by_key(|part| kind(part));

    let mut primitives = Vec::with_capacity(1);
    for alike in parts.chunk_by(|a, b| kind(a) == kind(b)) {
        let vertices = || {
            alike
                .iter()
                .flat_map(|part| part.corners.clone())
                .map(|corner| geometry.vertex(corner))
        };

        // The highest number of a type is not an index.
        let indices = if geometry.positions.len() < usize::from(u16::MAX) {
            builder.add_accessor(
                vertices().map(|vertex| [vertex as u16]),
                Some(target::INDICES),
                Accessor::default(),
            )
        } else {
            builder.add_accessor(
                vertices().map(|vertex| [vertex as u32]),
                Some(target::INDICES),
                Accessor::default(),
            )
        };

        primitives.push(Primitive {
            topology: alike[0].topology,
            slot: alike[0].slot,
            indices: indices?,
            has_colors: !geometry.colors.is_empty()
                && vertices().any(|vertex| geometry.colors[vertex] != NO_COLOR),
            has_tangents: !geometry.tangents.is_empty()
                && vertices().any(|vertex| geometry.tangents[vertex][3] != 0.0),
        });
    }
    Ok(primitives)
}

fn linear_color(geometry: &Geometry, vertex: usize) -> [u16; 4] {
    if let Some(&fine) = geometry.fine_colors.get(vertex)
        && fine != [0; 4]
    {
        return fine;
    }

    let color = geometry.colors[vertex];
    let stored = if color == NO_COLOR {
        [u8::MAX; 4]
    } else {
        color
    };
    let [red, green, blue, alpha] = stored.map(|byte| f32::from(byte) / 255.0);

    let linear = [
        linear_from_srgb(red),
        linear_from_srgb(green),
        linear_from_srgb(blue),
        alpha,
    ];
    linear.map(|value| (value * f32::from(u16::MAX)).round() as u16)
}

fn unit_tangent(&[x, y, z, side]: &[f32; 4]) -> [f32; 4] {
    Vec3::new(x, y, z)
        .normalize_or(Vec3::X)
        .extend(side.signum())
        .into()
}
