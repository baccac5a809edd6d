//! Counts: what the file has, what the GPU gets, and what is drawn.

use super::measure;
use crate::math::Bounds;
use crate::scene::{NodeId, Pose, Scene, Shape, Topology};

/// The size of one index on the GPU.
const INDEX_BYTES: u64 = 4;

/// A model's counts and size.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// Positions as the file writes them.
    pub source_positions: u64,
    /// Texture coordinates as the file writes them.
    pub source_texcoords: u64,
    /// Normals as the file writes them.
    pub source_normals: u64,
    /// Faces as the file writes them, before triangulation.
    pub source_faces: u64,
    /// Shapes, each counted once however often it is placed.
    pub shapes: u64,
    /// Vertices in the buffers of all shapes.
    pub vertices: u64,
    /// Indices in the buffers of all shapes; 0 for flat buffers.
    pub indices: u64,
    /// Triangles in the buffers of all shapes.
    pub triangles: u64,
    /// The size of those buffers.
    pub buffer_bytes: u64,
    /// The vertices that flat buffers would hold.
    pub flat_vertices: u64,
    /// The size that flat buffers would have.
    pub flat_bytes: u64,
    /// Placements of shapes.
    pub instances: u64,
    /// Triangles of all instances.
    pub drawn_triangles: u64,
    /// Line segments of all instances.
    pub drawn_lines: u64,
    /// Points of all instances.
    pub drawn_points: u64,
    /// The area of all instances, in the file's units.
    pub area: f64,
    /// The lowest corner of the box around all that is drawn, in the file's axes and units.
    pub bounds_min: [f64; 3],
    /// The highest corner of that box.
    pub bounds_max: [f64; 3],
}

/// What one instance of a shape draws.
struct PrimitiveCounts {
    triangles: u64,
    lines: u64,
    points: u64,
}

impl PrimitiveCounts {
    fn of(shape: &Shape) -> Self {
        Self {
            triangles: shape.count(Topology::Triangles),
            lines: shape.count(Topology::Lines),
            points: shape.count(Topology::Points),
        }
    }
}

impl Stats {
    pub(crate) fn of(scene: &Scene, pose: &Pose) -> Self {
        let source = scene.source;
        let mut stats = Self {
            source_positions: source.positions,
            source_texcoords: source.texcoords,
            source_normals: source.normals,
            source_faces: source.faces,
            instances: scene.instances.len() as u64,
            ..Self::default()
        };

        let shape_counts: Vec<PrimitiveCounts> =
            scene.shapes.iter().map(PrimitiveCounts::of).collect();
        for (shape, counts) in scene.shapes.iter().zip(&shape_counts) {
            stats.add_buffers(shape, counts.triangles);
        }
        for instance in &scene.instances {
            let counts = &shape_counts[instance.shape.index()];
            stats.drawn_triangles += counts.triangles;
            stats.drawn_lines += counts.lines;
            stats.drawn_points += counts.points;
        }

        stats.measure(scene, pose);
        stats
    }

    fn add_buffers(&mut self, shape: &Shape, triangles: u64) {
        let geometry = &shape.geometry;
        let vertices = geometry.positions.len() as u64;
        let indices = geometry.indices.as_ref().map_or(0, Vec::len) as u64;
        let corners = geometry.corner_count() as u64;
        let vertex_bytes = geometry.vertex_bytes() as u64;

        self.shapes += 1;
        self.vertices += vertices;
        self.indices += indices;
        self.triangles += triangles;
        self.buffer_bytes += vertices * vertex_bytes + indices * INDEX_BYTES;
        self.flat_vertices += corners;
        self.flat_bytes += corners * vertex_bytes;
    }

    /// Measures the area and the bounds anew, in a pose.
    pub(crate) fn measure(&mut self, scene: &Scene, pose: &Pose) {
        let all: Vec<_> = scene.instance_ids().collect();
        let bounds = measure::bounds(scene, pose, &all);
        self.bounds_min = bounds.min.into();
        self.bounds_max = bounds.max.into();
        self.area = measure::area(scene, pose, &all);
    }

    pub(crate) fn bounds(&self) -> Bounds {
        Bounds {
            min: self.bounds_min.into(),
            max: self.bounds_max.into(),
        }
    }
}

/// The counts of one of several files that are open together.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FileCounts {
    pub name: String,
    /// The node that the file hangs under.
    pub root: NodeId,
    /// Of all instances.
    pub triangles: u64,
    /// In the buffers, so each shape counts once.
    pub vertices: u64,
}

impl FileCounts {
    /// In the order in which they were opened. A scene of one file has none.
    pub fn of_each(scene: &Scene) -> Vec<Self> {
        let nodes = (0..).map(NodeId).zip(&scene.nodes);
        let roots = nodes.filter(|(_, node)| node.parent.is_none());

        let count = scene.opened_files().count();
        if count < 2 || count != roots.clone().count() {
            return Vec::new();
        }

        let mut files: Vec<Self> = roots
            .zip(scene.opened_files())
            .map(|((root, _), (name, _))| Self {
                name: name.to_string_lossy().into_owned(),
                root,
                triangles: 0,
                vertices: 0,
            })
            .collect();

        let mut is_counted = vec![false; scene.shapes.len()];
        for instance in &scene.instances {
            // A node's descendants follow it directly, so its root is the last one before it.
            let roots_before = files.partition_point(|file| file.root <= instance.node);
            let file = &mut files[roots_before - 1];
            let shape = &scene.shapes[instance.shape];

            file.triangles += shape.count(Topology::Triangles);
            if !std::mem::replace(&mut is_counted[instance.shape.index()], true) {
                file.vertices += shape.geometry.positions.len() as u64;
            }
        }
        files
    }
}
