//! Draws one layer: its solid parts from near to far, and its translucent ones from far to near.

use std::ops::Range;
use std::rc::Rc;

use glam::{DAffine3, Vec4};

use super::frame::FrameUniforms;
use super::layer::Layer;
use super::material::{MaterialUniforms, Phase, Style};
use super::plan::{Batch, Draw, DrawSpan, Placement};
use super::shaders::{Feature, Features, Shader, Shaders};
use super::textures::Textures;
use crate::diagnostic::Result;
use crate::gl::{Fill, Gl, Pass, Program};
use crate::scene::{MaterialId, Topology};

/// Beyond this many translucent pieces, they are sorted by group and not one by one.
const MOST_SORTED: usize = 4000;
/// Software GL keeps about 100 bytes for each triangle that waits to be filled, and lets millions wait.
const MOST_QUEUED_CORNERS: usize = 1_000_000;

/// Holds what is set in OpenGL, so that a run of like draws sets it once.
pub struct Painter<'a> {
    pub gl: &'a Gl,
    pub shaders: &'a mut Shaders,
    pub frame: &'a FrameUniforms<'a>,
    pub textures: &'a Textures,
    /// Lets lines that lie on a face win against it.
    pub pushes_faces_back: bool,
    /// Lets a front face win against a back face in the same place, at the cost of drawing twice.
    pub prefers_fronts: bool,
    pub draw_calls: usize,
    /// Where it waits for the driver now and then: the corners drawn since it last did.
    pub queued_corners: Option<usize>,
    pub bound: Option<Bound>,
}

pub struct Bound {
    program: Rc<Program>,
    features: Features,
    pass: Option<Pass>,
    material: Option<Option<MaterialId>>,
    place: Option<DAffine3>,
}

/// Some spans of one draw of one group.
struct Piece<'a> {
    group: usize,
    draw: &'a Draw,
    spans: &'a [DrawSpan],
    depth: f64,
}

impl<'a> Painter<'a> {
    pub fn paint(&mut self, layer: &Layer, style: Style, phase: Phase) -> Result<()> {
        self.bound = None;
        let plan = &layer.prepared.plan;
        let depth_of = |group: usize, bounds: &crate::math::Bounds| {
            self.frame.view.camera.depth_of(
                layer.placed_batches[group]
                    .world_from_mesh
                    .transform_point3(bounds.center()),
            )
        };
        let mut pieces = Vec::new();
        for (number, (group, stand)) in plan.batches.iter().zip(&layer.placed_batches).enumerate() {
            let mut draws = plan.draws[group.draws.clone()]
                .iter()
                .filter(|draw| {
                    self.look(layer, group, draw, style)
                        .alpha_rule(phase)
                        .is_some()
                })
                .peekable();
            if draws.peek().is_some()
                && self
                    .frame
                    .frustum(&stand.world_from_mesh)
                    .sees(&stand.bounds)
            {
                pieces.extend(draws.map(|draw| Piece {
                    group: number,
                    draw,
                    spans: &draw.spans,
                    depth: depth_of(number, &stand.bounds),
                }));
            }
        }
        if phase == Phase::Translucent
            && style == Style::Model
            && pieces.iter().map(|piece| piece.spans.len()).sum::<usize>() <= MOST_SORTED
        {
            let one_by_one = |piece: &Piece<'_>| {
                !matches!(plan.batches[piece.group].placement, Placement::Instanced(_))
            };
            let mut singles = Vec::new();
            for piece in pieces {
                match one_by_one(&piece) {
                    true => singles.extend(piece.spans.chunks(1).map(|spans| Piece {
                        spans,
                        depth: depth_of(piece.group, &spans[0].bounds),
                        ..piece
                    })),
                    false => singles.push(piece),
                }
            }
            pieces = singles;
        }
        pieces.sort_by(|a, b| {
            if phase == Phase::Solid {
                a.depth.total_cmp(&b.depth)
            } else {
                b.depth.total_cmp(&a.depth)
            }
        });
        pieces
            .iter()
            .try_for_each(|piece| self.paint_piece(layer, piece, style, phase))
    }

    fn look<'b>(
        &self,
        layer: &'b Layer,
        group: &Batch,
        draw: &Draw,
        style: Style,
    ) -> MaterialUniforms<'b>
    where
        'a: 'b,
    {
        MaterialUniforms::new(
            draw.material.map(|id| &layer.prepared.scene.materials[id]),
            draw.topology,
            layer.meshes[group.mesh].attributes(),
            self.textures,
            self.frame.view,
            style,
        )
    }

    fn paint_piece(
        &mut self,
        layer: &Layer,
        piece: &Piece,
        style: Style,
        phase: Phase,
    ) -> Result<()> {
        let (group, stand, view) = (
            &layer.prepared.plan.batches[piece.group],
            &layer.placed_batches[piece.group],
            self.frame.view,
        );
        let mesh = &layer.meshes[group.mesh];
        let look = self.look(layer, group, piece.draw, style);
        let features = look
            .features
            .with(Feature::Instanced, stand.rows > 0)
            .with(Feature::Tinted, layer.marking.has_tints());
        let bound = match &mut self.bound {
            Some(bound) if bound.features == features => bound,
            other => {
                let program = self.shaders.bind(self.gl, Shader::Model(features))?;
                self.frame.apply(&program);
                program.set(
                    "u_point_size",
                    view.pixel_scale
                        * if let Style::Overlay { point_size, .. } = style {
                            point_size
                        } else {
                            view.point_size
                        },
                );
                other.insert(Bound {
                    program,
                    features,
                    pass: None,
                    material: None,
                    place: None,
                })
            }
        };
        if bound.material.replace(piece.draw.material) != Some(piece.draw.material) {
            look.apply(&bound.program);
            bound
                .program
                .set("u_alpha_rule", look.alpha_rule(phase).unwrap_or_default());
        }
        if bound.place.replace(stand.world_from_mesh) != Some(stand.world_from_mesh) {
            self.frame.place(&bound.program, &stand.world_from_mesh);
        }
        if let Placement::Instanced(rows) = &group.placement {
            layer.use_rows(mesh, rows.start);
        }

        let tests_depth = !matches!(
            style,
            Style::Overlay {
                shows_through: true,
                ..
            }
        );
        let is_solid = phase == Phase::Solid;
        let pass = Pass {
            tests_depth,
            writes_depth: is_solid && tests_depth,
            blends: !is_solid,
            fill: look.fill,
            clips: features.has(Feature::Section),
            ..Pass::default()
        };
        // Whether each side to draw is the front. The far side of a translucent body goes first.
        let sides: &[Option<bool>] = match is_solid {
            _ if piece.draw.topology != Topology::Triangles => &[None],
            true if !self.prefers_fronts || look.fill != Fill::Solid => &[None],
            true => &[Some(true), Some(false)],
            false => &[Some(false), Some(true)],
        };
        let runs = visible_runs(layer, piece, self.frame);
        for &is_front in sides {
            let depth_steps = u8::from(self.pushes_faces_back) + u8::from(is_front == Some(false));
            let pass = Pass {
                only_front: is_front.map(|is_front| is_front != stand.is_mirrored),
                depth_steps,
                ..pass
            };
            if bound.pass.replace(pass) != Some(pass) {
                self.gl.set(pass);
            }
            for (corners, tint) in &runs {
                if features.has(Feature::Tinted) {
                    bound.program.set(
                        "u_tint",
                        Vec4::from(tint.map(|byte| f32::from(byte) / 255.0)),
                    );
                }
                mesh.array.draw(
                    piece.draw.topology,
                    corners.clone(),
                    (stand.rows > 0).then_some(stand.rows),
                );
                self.draw_calls += 1;
                self.queued_corners = self
                    .queued_corners
                    .map(|queued| queued + corners.len() * stand.rows.max(1));
                if self.queued_corners > Some(MOST_QUEUED_CORNERS) {
                    self.gl.finish();
                    self.queued_corners = Some(0);
                }
            }
        }
        Ok(())
    }
}

/// The stretches of a piece that are shown and in the picture, each with its tint.
fn visible_runs(
    layer: &Layer,
    piece: &Piece,
    frame: &FrameUniforms,
) -> Vec<(Range<usize>, [u8; 4])> {
    let (placement, marking) = (
        &layer.prepared.plan.batches[piece.group].placement,
        &layer.marking,
    );
    // A span's bounds are those of one copy at rest.
    let has_true_bounds = match placement {
        Placement::Baked(_) => true,
        Placement::Single(id) => layer.pose.deformed(*id).is_none(),
        Placement::Instanced(_) => false,
    };
    let frustum = frame.frustum(&layer.placed_batches[piece.group].world_from_mesh);
    let mut runs: Vec<(Range<usize>, [u8; 4])> = Vec::new();
    for span in piece
        .spans
        .iter()
        .filter(|span| !has_true_bounds || frustum.sees(&span.bounds))
    {
        let tint = match placement {
            Placement::Baked(_) if marking.hidden.contains(span.instance) => continue,
            Placement::Baked(_) if marking.has_tints() => marking.tint(span.instance),
            Placement::Single(id) => marking.tint(*id),
            Placement::Baked(_) | Placement::Instanced(_) => [0; 4],
        };
        match runs.last_mut() {
            Some(last) if last.0.end == span.corners.start && last.1 == tint => {
                last.0.end = span.corners.end
            }
            _ => runs.push((span.corners.clone(), tint)),
        }
    }
    runs
}
