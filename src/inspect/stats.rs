//! Counts: what the file has, what the GPU gets, and what is drawn.

use super::measure;
use crate::math::Bounds;
use crate::scene::{Pose, Scene, Topology};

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
        let counts: Vec<[u64; 3]> = scene
            .shapes
            .iter()
            .map(|shape| {
                [Topology::Triangles, Topology::Lines, Topology::Points]
                    .map(|topology| shape.count(topology))
            })
            .collect();
        for (shape, [triangles, ..]) in scene.shapes.iter().zip(&counts) {
            let geometry = &shape.geometry;
            let [vertices, indices, corners, vertex_bytes] = [
                geometry.positions.len(),
                geometry.indices.as_ref().map_or(0, Vec::len),
                geometry.corner_count(),
                geometry.vertex_bytes(),
            ]
            .map(|count| count as u64);
            stats.shapes += u64::from(!shape.is_variant);
            stats.vertices += vertices;
            stats.indices += indices;
            stats.triangles += triangles;
            stats.buffer_bytes += vertices * vertex_bytes + indices * 4;
            stats.flat_vertices += corners;
            stats.flat_bytes += corners * vertex_bytes;
        }
        for [triangles, lines, points] in scene
            .instances
            .iter()
            .map(|instance| counts[instance.shape.index()])
        {
            stats.drawn_triangles += triangles;
            stats.drawn_lines += lines;
            stats.drawn_points += points;
        }
        stats.measure(scene, pose);
        stats
    }

    /// Brings area and bounds up to a pose.
    pub(crate) fn measure(&mut self, scene: &Scene, pose: &Pose) {
        let all: Vec<_> = scene.instance_ids().collect();
        let bounds = measure::bounds(scene, pose, &all);
        (self.area, self.bounds_min, self.bounds_max) = (
            measure::area(scene, pose, &all),
            bounds.min.into(),
            bounds.max.into(),
        );
    }

    pub(crate) fn bounds(&self) -> Bounds {
        Bounds {
            min: self.bounds_min.into(),
            max: self.bounds_max.into(),
        }
    }
}
