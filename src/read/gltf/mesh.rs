//! A glTF mesh as one shape, with a material slot for each primitive.

use foldhash::HashMap;
use glam::{DVec3, Vec3};

use super::data::{Data, item};
use super::schema::{Attributes, Mesh, Primitive as Written};
use crate::build::{self, Draft, FaceRun, Primitive, is_finite, normals, weld};
use crate::diagnostic::{Result, fail};
use crate::math::{Bounds, byte_from_unit, narrow, srgb_from_linear, widen};
use crate::read::Load;
use crate::scene::deform::Target;
use crate::scene::geometry::NO_COLOR;
use crate::scene::source_map::Trail;
use crate::scene::{Flaw, Shape, SourceCounts};

pub struct BuiltMesh {
    pub shape: Option<Shape>,
    pub targets: Vec<Target>,
    /// Each point's (joint, weight)s.
    pub weights: Vec<Vec<(u32, f32)>>,
}

/// For each accessor of positions, which of them some primitive uses. Many meshes may share one.
pub type Uses = HashMap<usize, Vec<bool>>;

struct Builder<'a> {
    data: &'a Data<'a>,
    uses: &'a mut Uses,
    draft: Draft,
    /// `u32::MAX` for an index that names no vertex.
    corners: Vec<u32>,
    built: BuiltMesh,
    /// Primitives often share their vertices: the first and the count, for each set of accessors.
    known: HashMap<(&'a Attributes, &'a [Attributes], usize), (u32, u32)>,
}

pub fn build<'a>(
    data: &'a Data<'a>,
    mesh: &'a Mesh,
    uses: &'a mut Uses,
    load: &mut Load,
) -> Result<BuiltMesh> {
    let built = BuiltMesh {
        shape: None,
        targets: Vec::new(),
        weights: Vec::new(),
    };
    let mut builder = Builder {
        data,
        uses,
        draft: Draft {
            name: mesh.name.clone(),
            ..Draft::default()
        },
        corners: Vec::new(),
        built,
        known: HashMap::default(),
    };
    for (primitive, slot) in mesh.primitives.iter().zip(0..) {
        load.job.check()?;
        match builder.add(primitive, slot, load) {
            Err(cause) if load.budget.is_spent() => return Err(cause),
            Err(cause) => load
                .warnings
                .add(0, || format!("primitive skipped: {}", cause.message())),
            Ok(()) => {}
        }
    }
    let Builder {
        mut draft,
        mut corners,
        mut built,
        ..
    } = builder;
    let geometry = &mut draft.geometry;
    let count = geometry.positions.len();
    build::pad_attributes(geometry);
    if built.targets.is_empty() && built.weights.is_empty() {
        draft.origin = build::origin_for(&Bounds::around_stored(
            geometry
                .positions
                .iter()
                .filter(|position| is_finite(position)),
        ));
        geometry
            .positions
            .iter_mut()
            .for_each(|position| *position = narrow(widen(*position) - draft.origin));
    } else {
        geometry.points = (0..count as u32).collect();
    }
    let has_bad_index = corners.contains(&u32::MAX);
    if has_bad_index {
        corners
            .iter_mut()
            .for_each(|corner| *corner = (*corner).min(count as u32));
        build::add_unusable_vertex(geometry);
    }
    geometry.indices = Some(corners);
    weld::drop_unused(geometry);
    built.shape = draft.finish(
        load.scene.is_indexed,
        load.budget,
        &mut load.warnings,
        &|_| "one of its vertices is not finite, or not there".into(),
    )?;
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
        let mut indices = written
            .indices
            .map(|indices| {
                self.data.read(
                    indices,
                    |[index]| if index >= 0.0 { index as u32 } else { u32::MAX },
                )
            })
            .transpose()?;
        let material = written
            .material
            .and_then(|material| self.data.root.materials.get(material));
        let mut sets = material
            .into_iter()
            .flat_map(|material| material.textures())
            .filter_map(|(_, texture)| Some(texture?.set()));
        let set = sets.next().unwrap_or(0);
        if sets.any(|other| other != set) {
            load.warnings
                .add(0, || "a material's textures use several texcoord sets; all get that of its base colour".into());
        }
        let stored = self.note_uses(written, indices.as_deref(), set, load)?;
        let key = (&written.attributes, &written.targets[..], set);
        let (first, count) = match (self.known.get(&key), &mut indices) {
            (Some(&known), _) => known,
            // Of a large pool, only the vertices that are named are read.
            (None, Some(indices)) if indices.len() < stored / 4 => {
                let mut picks: Vec<u32> = indices
                    .iter()
                    .copied()
                    .filter(|&index| (index as usize) < stored)
                    .collect();
                picks.sort_unstable();
                picks.dedup();
                indices.iter_mut().for_each(|index| {
                    *index = picks
                        .binary_search(index)
                        .map_or(u32::MAX, |place| place as u32)
                });
                self.add_vertices(written, set, Some(&picks), load)?
            }
            (None, _) => {
                let added = self.add_vertices(written, set, None, load)?;
                *self.known.entry(key).or_insert(added)
            }
        };
        load.budget
            .charge(indices.as_ref().map_or(count as usize, Vec::len), 4)?;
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
        self.corners
            .extend(corners[..faces * corners_each].iter().map(|&index| {
                if index < count {
                    first + index
                } else {
                    u32::MAX
                }
            }));
        let first_face = self
            .draft
            .runs
            .last()
            .map_or(0, |run| run.trail.face + run.faces);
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

    /// Counts a primitive's vertices as the file's, once, and marks those that it uses. Returns how many there are.
    fn note_uses(
        &mut self,
        written: &Written,
        indices: Option<&[u32]>,
        set: usize,
        load: &mut Load,
    ) -> Result<usize> {
        let Some(&positions) = written.attributes.get("POSITION") else {
            fail!("it has no positions")
        };
        let accessors = &self.data.root.accessors;
        let count = item(accessors, positions, "accessor")?.count;
        if !self.uses.contains_key(&positions) {
            // Reading none of them checks that they are there.
            self.data.read_some(positions, Some(&[]), |[x]| x)?;
            load.budget.charge(count, 1)?;
            let count_if = |name: &str| {
                if written.attributes.contains_key(name) {
                    count as u64
                } else {
                    0
                }
            };
            let (texcoords, normals) = (count_if(&format!("TEXCOORD_{set}")), count_if("NORMAL"));
            load.scene.source += SourceCounts {
                positions: count as u64,
                texcoords,
                normals,
                faces: 0,
            };
        }
        let is_used = self
            .uses
            .entry(positions)
            .or_insert_with(|| vec![false; count]);
        match indices {
            Some(indices) => indices
                .iter()
                .filter(|&&index| (index as usize) < count)
                .for_each(|&index| is_used[index as usize] = true),
            None => is_used.fill(true),
        }
        Ok(count)
    }

    fn add_vertices(
        &mut self,
        written: &Written,
        set: usize,
        picks: Option<&[u32]>,
        load: &mut Load,
    ) -> Result<(u32, u32)> {
        fn read<const N: usize, T: Clone>(
            (data, picks): (&Data, Option<&[u32]>),
            attributes: &Attributes,
            name: &str,
            convert: impl Fn([f64; N]) -> T,
        ) -> Result<Option<Vec<T>>> {
            attributes
                .get(name)
                .map(|&accessor| data.read_some(accessor, picks, convert))
                .transpose()
        }
        let (data, attributes) = ((self.data, picks), &written.attributes);
        let positions =
            read(data, attributes, "POSITION", |point| narrow(point.into()))?.unwrap_or_default();
        let normals = read(data, attributes, "NORMAL", |normal| {
            normals::checked(narrow(normal.into()))
        })?;
        // glTF's images start at the top.
        let texcoords = read(data, attributes, &format!("TEXCOORD_{set}"), |[u, v]| {
            Some([u as f32, 1.0 - v as f32])
                .filter(is_finite)
                .unwrap_or_default()
        })?;
        let colors = read(data, attributes, "COLOR_0", |[red, green, blue, alpha]| {
            let [red, green, blue] =
                [red, green, blue].map(|linear| byte_from_unit(srgb_from_linear(linear as f32)));
            [red, green, blue, byte_from_unit(alpha as f32).max(1)]
        })?;
        let offset = |offset: [f64; 3]| {
            Some(DVec3::from(offset).as_vec3())
                .filter(|offset| offset.is_finite())
                .unwrap_or_default()
        };
        let targets = written
            .targets
            .iter()
            .map(|target| {
                Ok((
                    read(data, target, "POSITION", offset)?,
                    read(data, target, "NORMAL", offset)?,
                ))
            })
            .collect::<Result<Vec<_>>>()?;
        let (first, count) = (self.draft.geometry.positions.len(), positions.len());
        crate::limits::ELEMENTS.check(first + count)?;
        load.budget.charge(
            count + if written.targets.is_empty() { 0 } else { first },
            36 + 24 * targets.len(),
        )?;
        let mut weights: Option<Vec<Vec<(u32, f32)>>> = None;
        for set in 0.. {
            let joints = read::<4, _>(data, attributes, &format!("JOINTS_{set}"), |joints| {
                joints.map(|joint| joint as u32)
            })?;
            let Some((joints, shares)) = joints.zip(read::<4, _>(
                data,
                attributes,
                &format!("WEIGHTS_{set}"),
                |shares| shares.map(|share| share as f32),
            )?) else {
                break;
            };
            load.budget.charge(count, 80)?;
            let points = weights
                .get_or_insert_with(|| vec![Vec::new(); count])
                .iter_mut();
            points
                .zip(joints.into_iter().zip(shares))
                .for_each(|(point, (joints, shares))| point.extend(joints.into_iter().zip(shares)));
        }

        let (scene, geometry) = (&mut load.scene, &mut self.draft.geometry);
        scene.bad_normals.add(Flaw {
            count: normals
                .iter()
                .flatten()
                .filter(|normal| **normal == normals::NONE)
                .count() as u64,
            ..Flaw::default()
        });
        geometry.positions.extend(positions);
        append(&mut geometry.normals, normals, first, count, normals::NONE);
        append(&mut geometry.texcoords, texcoords, first, count, [0.0; 2]);
        append(&mut geometry.colors, colors, first, count, NO_COLOR);
        append(&mut self.built.weights, weights, first, count, Vec::new());
        self.built.targets.resize(
            self.built.targets.len().max(targets.len()),
            Target::default(),
        );
        for (target, (positions, normals)) in self.built.targets.iter_mut().zip(targets) {
            append(&mut target.positions, positions, first, count, Vec3::ZERO);
            append(&mut target.normals, normals, first, count, Vec3::ZERO);
        }
        Ok((first as u32, count as u32))
    }
}
