//! The ground grid. Its cells are a round number of the file's units, and its lines pass through the file's origin.

use glam::{DAffine3, DMat4, DVec3, Vec2, Vec3};

use super::frame::FrameUniforms;
use crate::gl::{Gl, Pass, Program, VertexArray};
use crate::math::Bounds;
use crate::scene::Topology;
use crate::view::camera::radius_of;

/// How far the grid reaches from its middle, in radii of the model.
const REACH_IN_RADII: f64 = 2.2;
/// The cell size is the largest power of ten that puts this many cells between the middle and the rim.
const MIN_CELLS_TO_RIM: f64 = 5.0;
/// shaders/grid.frag draws a stronger line after this many cells.
const CELLS_PER_MAJOR_LINE: f64 = 10.0;
/// The grid lies this share of its reach below the model, so that a floor in the model does not flicker against it.
const FLOOR_GAP: f64 = 2e-4;
const OPACITY: f32 = 0.26;
/// shaders/grid.vert makes two triangles without a vertex buffer.
const QUAD_CORNERS: usize = 6;

pub fn paint(
    gl: &Gl,
    program: &Program,
    no_vertices: &VertexArray,
    frame: &FrameUniforms,
    model: &Bounds,
) {
    let upright_from_model = frame.view.up.upright_from_model();
    let upright = model.transformed(&DAffine3::from_mat3(upright_from_model));
    let reach = radius_of(model) * REACH_IN_RADII;
    let cell_size = 10_f64.powf((reach / MIN_CELLS_TO_RIM).log10().floor());
    let middle = upright.center().with_y(upright.min.y - reach * FLOOR_GAP);

    let world_from_grid = DAffine3::from_mat3(upright_from_model.transpose())
        * DAffine3::from_translation(middle)
        * DAffine3::from_scale(DVec3::splat(reach));
    let view_from_grid = DMat4::from(frame.view_from_world * world_from_grid);
    let clip_from_grid = frame.clip_from_view * view_from_grid;

    let phase = |coordinate: f64| (coordinate / cell_size).rem_euclid(CELLS_PER_MAJOR_LINE) as f32;
    let brightness = if frame.view.has_light_background() {
        0.0
    } else {
        1.0
    };

    program.set("u_clip_from_grid", clip_from_grid.as_mat4());
    program.set("u_cells", (reach / cell_size) as f32);
    program.set("u_phase", Vec2::new(phase(middle.x), phase(middle.z)));
    program.set("u_color", Vec3::splat(brightness).extend(OPACITY));

    gl.set(Pass {
        tests_depth: true,
        blends: true,
        depth_steps: 2,
        clamps_depth: true,
        ..Pass::default()
    });
    no_vertices.draw(Topology::Triangles, 0..QUAD_CORNERS, None);
}
