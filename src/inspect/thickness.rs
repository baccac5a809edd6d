//! The walls that the health report has measured, as a heat map.

use std::sync::Arc;

use rayon::prelude::*;

use super::health::Report;
use crate::scene::{Geometry, Scene, Shape, ShapeId};

/// A wall that three quarters of the faces do not exceed.
pub fn usual_wall(report: &Report) -> Option<f64> {
    let mut walls: Vec<f32> = report.walls().collect();
    let place = walls.len().checked_sub(1)? * 3 / 4;
    let (_, &mut wall, _) = walls.select_nth_unstable_by(place, f32::total_cmp);
    Some(wall.into())
}

/// Each face in one colour: the coldest from `thick` on, and the hottest for no wall at all. A shape with no walls stays grey.
pub fn scene(scene: &Scene, report: &Report, thick: f64) -> Scene {
    let colored = |(index, shape): (usize, &Shape)| {
        let source = &shape.geometry;
        let corners = 0..source.corner_count();
        let points = corners
            .clone()
            .filter_map(|corner| source.points.get(source.vertex(corner)));
        let mut geometry = Geometry {
            positions: corners
                .clone()
                .map(|corner| source.positions[source.vertex(corner)])
                .collect(),
            points: points.copied().collect(),
            ..Geometry::default()
        };

        for corner in shape.triangle_starts() {
            if let Some(wall) = report.wall(ShapeId(index as u32), corner) {
                let heat = 1.0 - (wall / thick as f32).min(1.0);
                geometry.texcoords.resize(corners.len(), [0.0; 2]);
                geometry.texcoords[corner..corner + 3].fill([heat, 0.0]);
            }
        }
        Shape::new(String::new(), shape.origin, geometry, shape.parts.clone())
    };

    let mut heat = scene.with_shapes(scene.shapes.par_iter().enumerate().map(colored).collect());
    heat.materials.clear();
    for instance in &mut heat.instances {
        instance.materials = Arc::new([]);
    }
    heat
}
