//! The ground grid. Its cells are a round number of the file's units, and its lines pass through the file's origin.

use glam::{DAffine3, DMat4, DVec3, Vec2, Vec3};

use super::frame::Frame;
use super::shaders::{Features, Shader};
use super::toolkit::Toolkit;
use crate::diagnostic::Result;
use crate::gl::{Blend, DepthTest, Pass};
use crate::math::{Axis, Bounds, linear_from_srgb};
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

/// The square under a model.
pub struct Ground {
    /// The square runs from -1 to 1 in x and z.
    pub world_from_ground: DAffine3,
    /// Its middle in the upright model's coordinates, and half its side.
    middle: DVec3,
    reach: f64,
}

impl Ground {
    pub fn under(model: &Bounds, up: Axis) -> Self {
        let upright_from_model = up.upright_from_model();
        let upright = model.transformed(&DAffine3::from_mat3(upright_from_model));
        let reach = radius_of(model) * REACH_IN_RADII;
        let middle = upright.center().with_y(upright.min.y - reach * FLOOR_GAP);

        let world_from_ground = DAffine3::from_mat3(upright_from_model.transpose())
            * DAffine3::from_translation(middle)
            * DAffine3::from_scale(DVec3::splat(reach));
        Self {
            world_from_ground,
            middle,
            reach,
        }
    }
}

/// Draws the grid, if the view has one.
pub fn paint(toolkit: &mut Toolkit, frame: &Frame) -> Result<()> {
    let Some(model) = &frame.view.grid else {
        return Ok(());
    };
    let Ground {
        world_from_ground,
        middle,
        reach,
    } = Ground::under(model, frame.view.up);

    let cell_size = 10_f64.powf((reach / MIN_CELLS_TO_RIM).log10().floor());
    let phase = |coordinate: f64| (coordinate / cell_size).rem_euclid(CELLS_PER_MAJOR_LINE) as f32;
    let clip_from_grid =
        frame.clip_from_view * DMat4::from(frame.view_from_world * world_from_ground);
    let brightness = if frame.view.has_light_background() {
        0.0
    } else {
        1.0
    };

    let program = toolkit.program(Shader::Grid, Features::default())?;
    program.set("u_clip_from_grid", clip_from_grid.as_mat4());
    program.set("u_cells", (reach / cell_size) as f32);
    program.set("u_phase", Vec2::new(phase(middle.x), phase(middle.z)));
    program.set(
        "u_color",
        Vec3::splat(brightness).extend(opacity(frame, brightness)),
    );

    toolkit.gl.set(Pass {
        depth_test: DepthTest::NearerOrEqual,
        blend: Blend::Over,
        depth_steps: 2,
        clamps_depth: true,
        ..Pass::default()
    });
    toolkit
        .no_vertices
        .draw(Topology::Triangles, 0..QUAD_CORNERS, None);
    Ok(())
}

/// The opacity at which a line looks the same on the background, whether the target blends light or sRGB values.
fn opacity(frame: &Frame, brightness: f32) -> f32 {
    // Most lines are drawn at about this share of the opacity.
    const USUAL_COVER: f32 = 0.3;

    let (true, Some([_, green, _])) = (frame.is_linear, frame.view.background) else {
        return OPACITY;
    };

    let behind = f32::from(green) / 255.0;
    let line = behind + (brightness - behind) * OPACITY * USUAL_COVER;
    let contrast = linear_from_srgb(line) - linear_from_srgb(behind);
    let opacity = contrast / (brightness - linear_from_srgb(behind)) / USUAL_COVER;

    if opacity.is_finite() {
        opacity
    } else {
        OPACITY
    }
}
