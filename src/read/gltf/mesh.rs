//! A glTF mesh as one shape, with a material slot for each primitive.

use foldhash::HashMap;
use glam::{DVec3, Vec3};

use super::data::Data;
use super::schema::{Attributes, Mesh, Primitive as Written};
use crate::build::{self, Draft, FaceRun, Primitive, is_finite, normals, weld};
use crate::diagnostic::{Result, fail};
use crate::math::{Bounds, byte_from_unit, narrow, srgb_from_linear, widen};
use crate::read::Load;
use crate::scene::deform::Target;
use crate::scene::geometry::NO_COLOR;
use crate::scene::source_map::Trail;
use crate::scene::{Flaw, Shape};

pub struct Built {
    pub shape: Option<Shape>,
    pub targets: Vec<Target>,
    /// Each point's (joint, weight)s.
    pub weights: Vec<Vec<(u32, f32)>>,
}

struct Builder<'a> {
    data: &'a Data<'a>,
    draft: Draft,
    /// `u32::MAX` for an index that names no vertex.
    corners: Vec<u32>,
    built: Built,
    /// Primitives often share their vertices: the first and the count, for each set of accessors.
    known: HashMap<(&'a Attributes, &'a [Attributes], usize), (u32, u32)>,
}

pub fn build<'a>(data: &'a Data<'a>, mesh: &'a Mesh, load: &mut Load) -> Result<Built> {
    let built = Built { shape: None, targets: Vec::new(), weights: Vec::new() };
    let mut builder = Builder {
        data,
        draft: Draft { name: mesh.name.clone(), ..Draft::default() },
        corners: Vec::new(),
        built,
        known: HashMap::default(),
    };
    for (primitive, slot) in mesh.primitives.iter().zip(0..) {
        load.job.check()?;
        match builder.add(primitive, slot, load) {
            Err(cause) if load.budget.is_spent() => return Err(cause),
            Err(cause) => load.warnings.add(0, || format!("primitive skipped: {}", cause.message())),
            Ok(()) => {}
        }
    }
    let Builder { mut draft, mut corners, mut built, .. } = builder;
    let geometry = &mut draft.geometry;
    let count = geometry.positions.len();
    build::pad_attributes(geometry);
    if built.targets.is_empty() && built.weights.is_empty() {
        draft.origin =
            build::origin_for(&Bounds::around_stored(geometry.positions.iter().filter(|position| is_finite(position))));
        geometry.positions.iter_mut().for_each(|position| *position = narrow(widen(*position) - draft.origin));
    } else {
        geometry.points = (0..count as u32).collect();
    }
    let has_bad_index = corners.contains(&u32::MAX);
    if has_bad_index {
        corners.iter_mut().for_each(|corner| *corner = (*corner).min(count as u32));
        build::add_unusable_vertex(geometry);
    }
    geometry.indices = Some(corners);
    weld::drop_unused(geometry);
    load.scene.unused_positions.count += (count + usize::from(has_bad_index) - geometry.positions.len()) as u64;
    built.shape = draft.finish(load.scene.is_indexed, load.budget, &mut load.warnings, &|_| {
        "one of its vertices is not finite, or not there".into()
    })?;
    Ok(built)
}

/// Appends one primitive's values of an attribute, which has one value for each of the vertices `first..first + count`.
fn append<T: Clone>(all: &mut Vec<T>, own: Option<Vec<T>>, first: usize, count: usize, absent: T) {
    if let Some(own) = own {
        all.resize(first, absent.clone());
        all.extend(own);
        all.resize(first + count, absent);
    }
}

impl<'a> Builder<'a> {
    fn add(&mut self, written: &'a Written, slot: u32, load: &mut Load) -> Result<()> {
        let indices = written
            .indices
            .map(|indices| self.data.read(indices, |[index]| if index >= 0.0 { index as u32 } else { u32::MAX }))
            .transpose()?;
        let texture = written.material.and_then(|material| self.data.root.materials.get(material)?.base_texture());
        let set = texture.map_or(0, |texture| {
            texture.extensions.transform.as_ref().and_then(|transform| transform.tex_coord).unwrap_or(texture.tex_coord)
        });
        let key = (&written.attributes, &written.targets[..], set);
        let (first, count) = match self.known.get(&key) {
            Some(&known) => known,
            None => {
                let added = self.add_vertices(written, set, load)?;
                *self.known.entry(key).or_insert(added)
            }
        };
        load.budget.charge(indices.as_ref().map_or(count as usize, Vec::len), 4)?;
        let mut corners = indices.unwrap_or_else(|| (0..count).collect());
        let length = corners.len();
        let (primitive, corners_each) = match written.mode.unwrap_or(4) {
            0 => (Primitive::Points, 1),
            1 => (Primitive::Polyline, 2),
            2 => {
                corners.extend(corners.first().copied());
                (Primitive::Polyline, length + 1)
            }
            3 => (Primitive::Polyline, length),
            4 => (Primitive::Polygon, 3),
            5 => (Primitive::Strip, length),
            6 => (Primitive::Fan, length),
            other => fail!("{other} is not a primitive mode of glTF"),
        };
        let faces = corners.len().checked_div(corners_each).unwrap_or(0);
        crate::limits::ELEMENTS.check(self.corners.len() + corners.len())?;
        self.corners.extend(
            corners[..faces * corners_each].iter().map(|&index| if index < count { first + index } else { u32::MAX }),
        );
        let first_face = self.draft.runs.last().map_or(0, |run| run.trail.face + run.faces);
        self.draft.push_run(FaceRun {
            primitive,
            corners_each: corners_each as u32,
            faces: faces as u32,
            slot,
            trail: Trail::binary(first_face),
        });
        load.scene.source.faces += match primitive {
            Primitive::Polygon => faces,
            Primitive::Strip | Primitive::Fan => length.saturating_sub(2),
            Primitive::Polyline | Primitive::Points => 0,
        } as u64;
        Ok(())
    }

    fn add_vertices(&mut self, written: &Written, set: usize, load: &mut Load) -> Result<(u32, u32)> {
        fn read<const N: usize, T: Clone>(
            data: &Data,
            attributes: &Attributes,
            name: &str,
            convert: impl Fn([f64; N]) -> T,
        ) -> Result<Option<Vec<T>>> {
            attributes.get(name).map(|&accessor| data.read(accessor, convert)).transpose()
        }
        let (data, attributes) = (self.data, &written.attributes);
        let Some(positions) = read(data, attributes, "POSITION", |point| narrow(point.into()))? else {
            fail!("it has no positions")
        };
        let normals = read(data, attributes, "NORMAL", |normal| normals::checked(narrow(normal.into())))?;
        // glTF's images start at the top.
        let texcoords = read(data, attributes, &format!("TEXCOORD_{set}"), |[u, v]| {
            Some([u as f32, 1.0 - v as f32]).filter(is_finite).unwrap_or_default()
        })?;
        let colors = read(data, attributes, "COLOR_0", |[red, green, blue, alpha]| {
            let [red, green, blue] = [red, green, blue].map(|linear| byte_from_unit(srgb_from_linear(linear as f32)));
            [red, green, blue, byte_from_unit(alpha as f32).max(1)]
        })?;
        let offset = |offset: [f64; 3]| {
            Some(DVec3::from(offset).as_vec3()).filter(|offset| offset.is_finite()).unwrap_or_default()
        };
        let targets = written
            .targets
            .iter()
            .map(|target| Ok((read(data, target, "POSITION", offset)?, read(data, target, "NORMAL", offset)?)))
            .collect::<Result<Vec<_>>>()?;
        let (first, count) = (self.draft.geometry.positions.len(), positions.len());
        crate::limits::ELEMENTS.check(first + count)?;
        load.budget.charge(count + if written.targets.is_empty() { 0 } else { first }, 36 + 24 * targets.len())?;
        let mut weights: Option<Vec<Vec<(u32, f32)>>> = None;
        for set in 0.. {
            let joints =
                read::<4, _>(data, attributes, &format!("JOINTS_{set}"), |joints| joints.map(|joint| joint as u32))?;
            let Some((joints, shares)) =
                joints.zip(read::<4, _>(data, attributes, &format!("WEIGHTS_{set}"), |shares| {
                    shares.map(|share| share as f32)
                })?)
            else {
                break;
            };
            load.budget.charge(count, 80)?;
            let points = weights.get_or_insert_with(|| vec![Vec::new(); count]).iter_mut();
            points
                .zip(joints.into_iter().zip(shares))
                .for_each(|(point, (joints, shares))| point.extend(joints.into_iter().zip(shares)));
        }

        let (scene, geometry) = (&mut load.scene, &mut self.draft.geometry);
        scene.source.positions += count as u64;
        scene.source.normals += normals.as_ref().map_or(0, Vec::len) as u64;
        scene.source.texcoords += texcoords.as_ref().map_or(0, Vec::len) as u64;
        scene.bad_normals.add(Flaw {
            count: normals.iter().flatten().filter(|normal| **normal == normals::NONE).count() as u64,
            ..Flaw::default()
        });
        geometry.positions.extend(positions);
        append(&mut geometry.normals, normals, first, count, normals::NONE);
        append(&mut geometry.texcoords, texcoords, first, count, [0.0; 2]);
        append(&mut geometry.colors, colors, first, count, NO_COLOR);
        append(&mut self.built.weights, weights, first, count, Vec::new());
        self.built.targets.resize(self.built.targets.len().max(targets.len()), Target::default());
        for (target, (positions, normals)) in self.built.targets.iter_mut().zip(targets) {
            append(&mut target.positions, positions, first, count, Vec3::ZERO);
            append(&mut target.normals, normals, first, count, Vec3::ZERO);
        }
        Ok((first as u32, count as u32))
    }
}
