//! The ground grid. Its cells are a round number of the file's units, and its lines pass through the file's origin.

use glam::{DAffine3, DMat4, DVec3, Vec2, Vec3};

use super::frame::FrameUniforms;
use crate::gl::{Gl, Pass, Program, VertexArray};
use crate::math::Bounds;
use crate::scene::Topology;
use crate::view::camera::radius_of;

pub fn paint(
    gl: &Gl,
    program: &Program,
    no_vertices: &VertexArray,
    frame: &FrameUniforms,
    model: &Bounds,
) {
    let upright_from_model = frame.view.up.upright_from_model();
    let upright = model.transformed(&DAffine3::from_mat3(upright_from_model));
    let reach = radius_of(model) * 2.2;
    let cell = 10_f64.powf((reach / 5.0).log10().floor());
    // Just below the model, so that a floor of its own does not flicker against it.
    let middle = upright.center().with_y(upright.min.y - reach * 2e-4);
    let world_from_grid = DAffine3::from_mat3(upright_from_model.transpose())
        * DAffine3::from_translation(middle)
        * DAffine3::from_scale(DVec3::splat(reach));
    program.set(
        "u_clip_from_grid",
        (frame.clip_from_view * DMat4::from(frame.view_from_world * world_from_grid)).as_mat4(),
    );
    program.set("u_cells", (reach / cell) as f32);
    program.set(
        "u_phase",
        Vec2::new(
            (middle.x / cell).rem_euclid(10.0) as f32,
            (middle.z / cell).rem_euclid(10.0) as f32,
        ),
    );
    program.set(
        "u_color",
        Vec3::splat(if frame.view.has_light_background() {
            0.0
        } else {
            1.0
        })
        .extend(0.26),
    );
    gl.set(Pass {
        tests_depth: true,
        blends: true,
        depth_steps: 2,
        clamps_depth: true,
        ..Pass::default()
    });
    no_vertices.draw(Topology::Triangles, 0..6, None);
}
