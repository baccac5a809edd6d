//! `KHR_draco_mesh_compression`: each stream is decoded once, and its primitives get plain accessors for the result.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

use draco_core::{
    DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder, PointAttribute, PointIndex,
};
use rayon::prelude::*;

use super::buffers::Buffers;
use super::data::item;
use crate::diagnostic::{Error, ErrorKind, Result, fail, shortened};
use crate::gltf::codes::{component, mode};
use crate::gltf::schema::{Accessor, BufferView, Primitive, Root};
use crate::limits::Budget;
use crate::read::Load;

/// What the decoder holds for each face and each point while it works, beside the attributes.
const WORKING_BYTES: u64 = 64;

/// An accessor without its buffer view, and the bytes for one.
struct Array {
    accessor: Accessor,
    bytes: Vec<u8>,
}

/// The content of one stream. At first `T` is an [`Array`], and then the accessor that reads it.
struct Decoded<T> {
    /// `None` for a point cloud.
    indices: Option<T>,
    /// By Draco's id for each.
    attributes: BTreeMap<usize, T>,
}

pub fn decode_primitives(root: &mut Root, buffers: &mut Buffers, load: &Load) -> Result<()> {
    let primitives = root.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let views: BTreeSet<usize> = primitives
        .filter_map(|primitive| Some(primitive.extensions.draco.as_ref()?.buffer_view))
        .collect();

    let mut streams = BTreeMap::new();
    for (view, decoded) in decode_all(views, &root.buffer_views, buffers, load)? {
        let mut store = |Array { accessor, bytes }| {
            root.buffer_views.push(buffers.add(bytes));
            Accessor {
                buffer_view: Some(root.buffer_views.len() - 1),
                ..accessor
            }
        };
        let stored = Decoded {
            indices: decoded.indices.map(&mut store),
            attributes: decoded
                .attributes
                .into_iter()
                .map(|(id, array)| (id, store(array)))
                .collect(),
        };
        streams.insert(view, stored);
    }

    for primitive in root.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
        if let Some(stream) = primitive.extensions.draco.take() {
            load.budget
                .charge(stream.attributes.len() + 1, 2 * size_of::<Accessor>())?;
            redirect(
                primitive,
                &stream.attributes,
                &streams[&stream.buffer_view],
                &mut root.accessors,
            )?;
        }
    }
    Ok(())
}

/// Decodes on every core, each with its share of the memory. A stream that needs more is then decoded alone.
fn decode_all(
    views: BTreeSet<usize>,
    all_views: &[BufferView],
    buffers: &Buffers,
    load: &Load,
) -> Result<Vec<(usize, Decoded<Array>)>> {
    let Load { job, budget, .. } = *load;
    let decode_view = |view: usize, sharers: usize| {
        job.check()?;
        let packed = buffers.view(view, item(all_views, view, "buffer view")?)?;
        decode(view, packed, budget.left() / sharers, budget)
    };

    let sharers = rayon::current_num_threads().min(views.len());
    let attempts: Vec<_> = views
        .par_iter()
        .map(|&view| decode_view(view, sharers))
        .collect();

    let mut all = Vec::new();
    for (view, attempt) in views.into_iter().zip(attempts) {
        let mut decoded = attempt?;
        if decoded.is_none() {
            decoded = decode_view(view, 1)?;
        }
        match decoded {
            Some(decoded) => all.push((view, decoded)),
            None => return budget.refuse(),
        }
    }
    Ok(all)
}

/// Returns `None` if the stream needs more than `most_bytes`.
fn decode(
    view: usize,
    packed: &[u8],
    most_bytes: usize,
    budget: &Budget,
) -> Result<Option<Decoded<Array>>> {
    let damaged = |cause: &str| {
        let message = format!(
            "the Draco data of buffer view {view} is damaged or truncated ({})",
            shortened(cause, 200)
        );
        Error::new(ErrorKind::Malformed, message)
    };

    // Points, faces and attributes each get a third.
    let third = most_bytes as u64 / 3;
    let limits = DecodeLimits::default()
        .with_max_points(third / WORKING_BYTES)
        .with_max_faces(third / WORKING_BYTES)
        .with_max_decoded_bytes(third);
    let mut source = DecoderBuffer::new(packed).with_limits(limits);

    // The decoder is not ours, and no file may end the program.
    let mut mesh = Mesh::new();
    let run = AssertUnwindSafe(|| MeshDecoder::new().decode(&mut source, &mut mesh));
    match catch_unwind(run).map_err(|_| damaged("the decoder gave up"))? {
        Ok(()) => {}
        Err(cause) if cause.kind() == draco_core::ErrorKind::LimitExceeded => return Ok(None),
        Err(cause) => return Err(damaged(cause.message())),
    }

    let mut attributes = BTreeMap::new();
    for number in 0..mesh.num_attributes() {
        let attribute = mesh.attribute(number);
        let Some(accessor) = accessor_for(attribute, mesh.num_points()) else {
            continue;
        };

        let item_bytes =
            attribute.data_type().byte_length() * usize::from(attribute.num_components());
        budget.charge(accessor.count, item_bytes)?;
        let bytes = values_by_point(attribute, accessor.count, item_bytes)
            .ok_or_else(|| damaged("a point has no value"))?;
        attributes.insert(attribute.unique_id() as usize, Array { accessor, bytes });
    }

    budget.charge(mesh.num_faces(), size_of::<[u32; 3]>())?;
    Ok(Some(Decoded {
        indices: indices_of(&mesh),
        attributes,
    }))
}

/// Returns `None` for a type that glTF does not have.
fn accessor_for(attribute: &PointAttribute, count: usize) -> Option<Accessor> {
    let component_type = match attribute.data_type() {
        DataType::Int8 => component::BYTE,
        DataType::Uint8 => component::UNSIGNED_BYTE,
        DataType::Int16 => component::SHORT,
        DataType::Uint16 => component::UNSIGNED_SHORT,
        DataType::Int32 | DataType::Uint32 => component::UNSIGNED_INT,
        DataType::Float32 => component::FLOAT,
        _ => return None,
    };
    let shape = match attribute.num_components() {
        1 => "SCALAR".to_owned(),
        width @ 2..=4 => format!("VEC{width}"),
        _ => return None,
    };

    Some(Accessor {
        component_type,
        shape,
        count,
        ..Accessor::default()
    })
}

/// Draco stores each distinct value once, and glTF one for each point.
fn values_by_point(
    attribute: &PointAttribute,
    points: usize,
    item_bytes: usize,
) -> Option<Vec<u8>> {
    let values = attribute.buffer().data();
    let stride = usize::try_from(attribute.byte_stride()).ok()?;

    let mut bytes = Vec::with_capacity(points * item_bytes);
    for point in 0..u32::try_from(points).ok()? {
        let value = attribute.mapped_index(PointIndex(point)).0 as usize;
        bytes.extend(
            values
                .get(value.checked_mul(stride)?..)?
                .get(..item_bytes)?,
        );
    }
    Some(bytes)
}

fn indices_of(mesh: &Mesh) -> Option<Array> {
    let corners = mesh.faces().as_flattened();
    if corners.is_empty() {
        return None;
    }

    let accessor = Accessor {
        component_type: component::UNSIGNED_INT,
        shape: "SCALAR".to_owned(),
        count: corners.len(),
        ..Accessor::default()
    };
    let bytes = corners
        .iter()
        .flat_map(|point| point.0.to_le_bytes())
        .collect();
    Some(Array { accessor, bytes })
}

/// Points a primitive at its decoded stream. `ids` gives Draco's id for the name of each compressed attribute.
fn redirect(
    primitive: &mut Primitive,
    ids: &BTreeMap<String, usize>,
    stream: &Decoded<Accessor>,
    accessors: &mut Vec<Accessor>,
) -> Result<()> {
    for (name, id) in ids {
        let Some(decoded) = stream.attributes.get(id) else {
            // An underscore starts the name of an application's own attribute, which is never read.
            if name.starts_with('_') {
                continue;
            }
            fail!(
                Malformed,
                "the Draco data of a primitive lacks its attribute {}",
                shortened(name, 40)
            );
        };

        // Only the JSON says whether integers stand for fractions.
        let written = primitive
            .attributes
            .get(name)
            .and_then(|&accessor| accessors.get(accessor));
        let normalized = written.is_some_and(|written| written.normalized);

        primitive.attributes.insert(name.clone(), accessors.len());
        accessors.push(Accessor {
            normalized,
            ..decoded.clone()
        });
    }

    primitive.indices = None;
    match &stream.indices {
        Some(indices) if primitive.mode != Some(mode::POINTS) => {
            primitive.mode = Some(mode::TRIANGLES);
            primitive.indices = Some(accessors.len());
            accessors.push(indices.clone());
        }
        _ => primitive.mode = Some(mode::POINTS),
    }
    Ok(())
}
