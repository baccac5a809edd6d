//! A mesh or a line as one shape. A *point* is one of FBX's control points; other attributes are stored by corner.

use glam::{DVec2, DVec3, DVec4};

use super::convert;
use crate::build::{self, Draft, FaceRun, Primitive, is_finite, normals};
use crate::diagnostic::{Result, WarningKind, Warnings};
use crate::job::{self, Job, PARALLEL_GRAIN};
use crate::limits::{self, Budget};
use crate::math::{Bounds, byte_from_unit, narrow};
use crate::scene::geometry::NO_COLOR;
use crate::scene::source_map::Trail;
use crate::scene::{Geometry, Shape, SourceCounts};

/// ufbx's value for an index that names nothing.
const NO_INDEX: u32 = u32::MAX;

/// The memory charged for a vertex's position, normal, colour, tangent and point.
const VERTEX_BYTES: usize = 48;

/// A corner is compared with at most this many vertices of its point. The weld merges what that misses.
const MOST_CANDIDATES: usize = 8;

/// What all shapes of a load are built with.
#[derive(Clone, Copy)]
pub struct MeshSettings<'a> {
    pub is_indexed: bool,
    pub job: &'a Job,
    pub budget: &'a Budget,
}

#[derive(Default)]
pub struct BuiltMesh {
    pub shape: Option<Shape>,
    pub source: SourceCounts,
    pub unused_points: usize,
    pub bad_normals: usize,
    pub warnings: Warnings,
}

/// An attribute of a mesh: its values, and for each corner the index of one.
#[derive(Clone, Copy)]
struct Layer<'a, T> {
    values: &'a [T],
    indices: &'a [u32],
}

/// One of ufbx's vectors.
trait Value: Copy + Sync {
    type Vector: PartialEq;

    fn vector(self) -> Self::Vector;
}

impl Value for ufbx::Vec2 {
    type Vector = DVec2;

    #[inline]
    fn vector(self) -> DVec2 {
        DVec2::new(self.x, self.y)
    }
}

impl Value for ufbx::Vec3 {
    type Vector = DVec3;

    #[inline]
    fn vector(self) -> DVec3 {
        convert::vector(self)
    }
}

impl Value for ufbx::Vec4 {
    type Vector = DVec4;

    #[inline]
    fn vector(self) -> DVec4 {
        DVec4::new(self.x, self.y, self.z, self.w)
    }
}

impl<'a, T: Value> Layer<'a, T> {
    /// Returns `None` if the mesh lacks the attribute.
    fn new(values: &'a [T], indices: &'a [u32]) -> Option<Self> {
        (!values.is_empty() && !indices.is_empty()).then_some(Self { values, indices })
    }

    #[inline]
    fn at(&self, corner: u32) -> Option<T::Vector> {
        let index = *self.indices.get(corner as usize)?;
        Some(self.values.get(index as usize)?.vector())
    }

    #[inline]
    fn is_equal_at(&self, a: u32, b: u32) -> bool {
        self.indices.get(a as usize) == self.indices.get(b as usize) || self.at(a) == self.at(b)
    }

    fn corners_without_value(&self) -> u64 {
        self.indices
            .iter()
            .filter(|&&index| index as usize >= self.values.len())
            .count() as u64
    }
}

/// The attributes of a mesh that are drawn.
struct Layers<'a> {
    normals: Option<Layer<'a, ufbx::Vec3>>,
    tangents: Option<Layer<'a, ufbx::Vec3>>,
    bitangents: Option<Layer<'a, ufbx::Vec3>>,
    colors: Option<Layer<'a, ufbx::Vec4>>,
    texcoord_sets: Vec<Layer<'a, ufbx::Vec2>>,
}

/// The distinct corners of a mesh.
struct Vertices {
    /// For each corner, its vertex.
    indices: Vec<u32>,
    /// For each vertex, the first corner that has it.
    corners: Vec<u32>,
}

pub fn build_mesh(mesh: &ufbx::Mesh, name: String, settings: MeshSettings) -> Result<BuiltMesh> {
    let MeshSettings { job, budget, .. } = settings;
    limits::ELEMENTS.check(mesh.vertex_indices.len())?;

    let mut built = BuiltMesh {
        source: source_counts(mesh),
        ..BuiltMesh::default()
    };
    built.unused_points = mesh
        .vertex_first_index
        .iter()
        .filter(|&&corner| corner == NO_INDEX)
        .count();

    let layers = Layers::of(mesh);
    layers.warn_of_gaps(&mut built.warnings);
    let Vertices { indices, corners } = distinct_corners(mesh, &layers, job, budget)?;
    budget.charge(
        corners.len(),
        VERTEX_BYTES + layers.texcoord_sets.len() * size_of::<[f32; 2]>(),
    )?;

    // A mesh that deforms keeps the file's origin, and each vertex remembers its point through welding.
    let is_rigid = mesh.skin_deformers.is_empty() && mesh.blend_deformers.is_empty();
    let origin = if is_rigid {
        origin_of(&mesh.vertices)
    } else {
        DVec3::ZERO
    };
    let point_of_corner = &*mesh.vertex_indices;
    let points = job::collect(corners.len(), |vertex| {
        point_of_corner[corners[vertex] as usize]
    });

    let geometry = Geometry {
        positions: positions(&mesh.vertices, &points, origin),
        points: if is_rigid { Vec::new() } else { points },
        indices: Some(indices),
        ..layers.gather(&corners)
    };
    if !mesh.generated_normals {
        built.bad_normals = geometry
            .normals
            .iter()
            .filter(|&&normal| normal == normals::NONE)
            .count();
    }

    let mut draft = Draft {
        name,
        origin,
        geometry,
        ..Draft::default()
    };
    add_faces(mesh, &mut draft, budget)?;
    job.check()?;
    built.finish(draft, settings)
}

pub fn build_line(
    line: &ufbx::LineCurve,
    name: String,
    settings: MeshSettings,
) -> Result<BuiltMesh> {
    let mut draft = Draft {
        name,
        origin: origin_of(&line.control_points),
        ..Draft::default()
    };
    settings
        .budget
        .charge(line.segments.len(), 2 * size_of::<FaceRun>())?;

    for (segment, number) in line.segments.iter().zip(0..) {
        let rest = line
            .point_indices
            .get(segment.index_begin as usize..)
            .unwrap_or_default();
        let points = &rest[..rest.len().min(segment.num_indices as usize)];
        settings.budget.charge(points.len(), VERTEX_BYTES)?;

        draft
            .geometry
            .positions
            .extend(positions(&line.control_points, points, draft.origin));
        draft.push_run(FaceRun {
            primitive: Primitive::Polyline,
            corners_each: points.len() as u32,
            faces: 1,
            slot: 0,
            trail: Trail::binary(number),
        });
    }

    let source = SourceCounts {
        positions: line.control_points.len() as u64,
        ..SourceCounts::default()
    };
    BuiltMesh {
        source,
        ..BuiltMesh::default()
    }
    .finish(draft, settings)
}

impl BuiltMesh {
    fn finish(mut self, draft: Draft, settings: MeshSettings) -> Result<Self> {
        let why_unusable = |_| "one of its vertices is not finite, or not there".into();
        self.shape = draft.finish(
            settings.is_indexed,
            settings.budget,
            &mut self.warnings,
            &why_unusable,
        )?;
        Ok(self)
    }
}

fn source_counts(mesh: &ufbx::Mesh) -> SourceCounts {
    let normals = if mesh.generated_normals {
        0
    } else {
        mesh.vertex_normal.values.len()
    };
    SourceCounts {
        positions: mesh.vertices.len() as u64,
        texcoords: mesh
            .uv_sets
            .iter()
            .map(|set| set.vertex_uv.values.len() as u64)
            .sum(),
        normals: normals as u64,
        faces: mesh.faces.len() as u64,
    }
}

fn origin_of(points: &[ufbx::Vec3]) -> DVec3 {
    let finite = points
        .iter()
        .map(|point| point.vector())
        .filter(|point| point.is_finite());
    build::origin_for(&Bounds::around(finite))
}

fn positions(all: &[ufbx::Vec3], points: &[u32], origin: DVec3) -> Vec<[f32; 3]> {
    job::collect(points.len(), |vertex| {
        match all.get(points[vertex] as usize) {
            Some(point) => narrow(point.vector() - origin),
            None => build::UNUSABLE,
        }
    })
}

/// Merges the corners of each point that agree in every layer, before their values are copied.
fn distinct_corners(
    mesh: &ufbx::Mesh,
    layers: &Layers,
    job: &Job,
    budget: &Budget,
) -> Result<Vertices> {
    let point_of_corner = &*mesh.vertex_indices;
    let corner_count = mesh
        .faces
        .iter()
        .map(|face| face.num_indices as usize)
        .sum();
    budget.charge(corner_count + mesh.vertices.len(), size_of::<u32>())?;

    // The vertices of a point form a linked list, the latest first. All bad indices share one extra point.
    let bad_point = mesh.vertices.len();
    let mut latest_of_point = vec![NO_INDEX; bad_point + 1];
    let mut earlier_of_vertex: Vec<u32> = Vec::new();
    let mut vertices = Vertices {
        indices: Vec::with_capacity(corner_count),
        corners: Vec::new(),
    };

    for faces in mesh.faces.chunks(PARALLEL_GRAIN) {
        job.check()?;
        for corner in faces
            .iter()
            .flat_map(|face| face.index_begin..face.index_begin + face.num_indices)
        {
            let latest =
                &mut latest_of_point[bad_point.min(point_of_corner[corner as usize] as usize)];
            let listed = |vertex: u32| (vertex != NO_INDEX).then_some(vertex);
            let equal = std::iter::successors(listed(*latest), |&vertex| {
                listed(earlier_of_vertex[vertex as usize])
            })
            .take(MOST_CANDIDATES)
            .find(|&vertex| layers.are_equal_at(vertices.corners[vertex as usize], corner));

            let vertex = equal.unwrap_or_else(|| {
                earlier_of_vertex.push(*latest);
                *latest = vertices.corners.len() as u32;
                vertices.corners.push(corner);
                *latest
            });
            vertices.indices.push(vertex);
        }
    }
    Ok(vertices)
}

fn add_faces(mesh: &ufbx::Mesh, draft: &mut Draft, budget: &Budget) -> Result<()> {
    let slot_of = |face: usize| mesh.face_material.get(face).copied().unwrap_or(0);

    let mut first = 0;
    while let Some(face) = mesh.faces.get(first) {
        let slot = slot_of(first);
        let is_alike = |&other: &usize| {
            mesh.faces[other].num_indices == face.num_indices && slot_of(other) == slot
        };
        let faces = (first..mesh.faces.len()).take_while(is_alike).count();

        budget.charge(1, 2 * size_of::<FaceRun>())?;
        draft.push_run(FaceRun {
            primitive: Primitive::Polygon,
            corners_each: face.num_indices,
            faces: faces as u32,
            slot,
            trail: Trail::binary(first as u32),
        });
        first += faces;
    }
    Ok(())
}

impl<'a> Layers<'a> {
    fn of(mesh: &'a ufbx::Mesh) -> Self {
        let vectors = |layer: &'a ufbx::VertexVec3| Layer::new(&layer.values, &layer.indices);
        let texcoords = |set: &'a ufbx::UvSet| Layer {
            values: &set.vertex_uv.values,
            indices: &set.vertex_uv.indices,
        };

        // Where nothing is smoothed, the normals that ufbx has made are only those of the faces.
        let is_smoothed =
            mesh.face_smoothing.contains(&true) || mesh.edge_smoothing.contains(&true);
        let normals =
            vectors(&mesh.vertex_normal).filter(|_| is_smoothed || !mesh.generated_normals);

        let colors = Layer::new(&mesh.vertex_color.values, &mesh.vertex_color.indices);
        Self {
            normals,
            tangents: normals.and(vectors(&mesh.vertex_tangent)),
            bitangents: vectors(&mesh.vertex_bitangent),
            colors: colors.filter(|layer| mesh.materials.is_empty() || !is_unpainted(layer.values)),
            texcoord_sets: mesh.uv_sets.iter().map(texcoords).collect(),
        }
    }

    fn warn_of_gaps(&self, warnings: &mut Warnings) {
        let without_normal = self.normals.iter().map(Layer::corners_without_value).sum();
        if without_normal > 0 {
            warnings.add_many(WarningKind::BadNormal, 0, without_normal, || {
                "a corner names no normal, and gets that of its face".into()
            });
        }

        let without_texcoord = self
            .texcoord_sets
            .iter()
            .map(Layer::corners_without_value)
            .sum();
        if without_texcoord > 0 {
            warnings.add_many(WarningKind::BadTexcoord, 0, without_texcoord, || {
                "a corner names no texcoord, and gets (0, 0)".into()
            });
        }
    }

    #[inline]
    fn are_equal_at(&self, a: u32, b: u32) -> bool {
        let vectors = [&self.normals, &self.tangents, &self.bitangents];
        vectors
            .into_iter()
            .flatten()
            .all(|layer| layer.is_equal_at(a, b))
            && self
                .texcoord_sets
                .iter()
                .all(|layer| layer.is_equal_at(a, b))
            && self.colors.iter().all(|layer| layer.is_equal_at(a, b))
    }

    /// The attributes of some corners, but for their positions.
    fn gather(&self, corners: &[u32]) -> Geometry {
        let mut geometry = Geometry::default();

        if let Some(layer) = self.normals {
            geometry.normals = for_each_of(corners, |corner| {
                layer
                    .at(corner)
                    .map_or(normals::NONE, |normal| normals::checked(narrow(normal)))
            });
        }
        if self.tangents.is_some() {
            geometry.tangents =
                for_each_of(corners, |corner| self.tangent(corner).unwrap_or_default());
        }
        if let Some(layer) = self.colors {
            // Games keep masks in the alpha, and no material of FBX asks for it.
            let solid = |color: DVec4| color.with_w(1.0).as_vec4().to_array().map(byte_from_unit);
            geometry.colors =
                for_each_of(corners, |corner| layer.at(corner).map_or(NO_COLOR, solid));
        }
        for (set, layer) in self.texcoord_sets.iter().enumerate() {
            let texcoord = |corner| Some(layer.at(corner)?.as_vec2().to_array()).filter(is_finite);
            *geometry.texcoord_set_mut(set) =
                for_each_of(corners, |corner| texcoord(corner).unwrap_or_default());
        }

        geometry
    }

    fn tangent(&self, corner: u32) -> Option<[f32; 4]> {
        let tangent = self.tangents?.at(corner)?.try_normalize()?;
        let across = self.normals?.at(corner)?.cross(tangent);

        let bitangent = self.bitangents.and_then(|layer| layer.at(corner));
        let is_mirrored = bitangent.is_some_and(|bitangent| bitangent.dot(across) < 0.0);
        Some(
            tangent
                .as_vec3()
                .extend(if is_mirrored { -1.0 } else { 1.0 })
                .into(),
        )
    }
}

fn for_each_of<T: Send>(corners: &[u32], value: impl Fn(u32) -> T + Sync + Send) -> Vec<T> {
    job::collect(corners.len(), |vertex| value(corners[vertex]))
}

/// Exporters write a layer that nobody has painted as all white or all black. It would hide the materials' colours.
fn is_unpainted(colors: &[ufbx::Vec4]) -> bool {
    let is_all = |plain: DVec3| {
        colors
            .iter()
            .all(|color| color.vector().truncate() == plain)
    };
    is_all(DVec3::ONE) || is_all(DVec3::ZERO)
}
