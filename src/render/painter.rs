//! Draws one phase of one layer: solid parts from near to far, and translucent ones from far to near.

use std::ops::Range;
use std::rc::Rc;

use glam::{DAffine3, Vec2, Vec4};

use super::frame::Frame;
use super::layer::{Layer, NO_TINT, Prepared, SELECTED_TINT};
use super::material::{AlphaRule, Appearance, Subject};
use super::phase::{Phase, Slice, Style};
use super::plan::{Draw, DrawSpan, MIN_BATCH_INSTANCES, Placement};
use super::shaders::{Feature, Features, Shader};
use super::skin::JOINTS_UNIT;
use super::stage::Cast;
use super::toolkit::{DEPTH_UNIT, Toolkit};
use crate::diagnostic::Result;
use crate::gl::{Blend, DepthTest, Fence, Fill, Pass, Program};
use crate::math::Bounds;
use crate::scene::{MaterialId, Topology};

/// Beyond this many translucent pieces, they are sorted by batch and not one by one.
const MOST_SORTED: usize = 4000;

/// Software GL keeps about 100 bytes for each triangle that waits to be filled, and lets millions wait. This is a whole
/// number of triangles and of segments.
const MOST_QUEUED_CORNERS: usize = 360_000;

/// Lets a decal win against the solid face that it lies on. It is a few steps of a 24-bit depth.
const FIRST_PEEL_SLACK: f32 = 3e-7;

pub struct Painter<'a> {
    toolkit: &'a mut Toolkit,
    frame: &'a Frame<'a>,
    cast: &'a Cast<'a>,
    pub slice: Slice,
    pub draw_calls: usize,
    /// The corners drawn since `fence`.
    queued_corners: usize,
    fence: Option<Fence>,
    bound: Option<Bound>,
}

/// What is set in OpenGL, so that a run of like draws sets it once.
struct Bound {
    program: Rc<Program>,
    features: Features,
    pass: Option<Pass>,
    material: Option<Option<MaterialId>>,
    place: Option<DAffine3>,
}

/// A layer, as it is to be drawn.
#[derive(Clone, Copy)]
struct Task<'a> {
    layer: &'a Layer,
    style: Style,
    phase: Phase,
}

/// Some spans of one draw of one batch.
#[derive(Clone, Copy)]
struct Piece<'a> {
    batch: usize,
    draw: &'a Draw,
    spans: &'a [DrawSpan],
    rule: AlphaRule,
    depth: f64,
}

/// Corners that are drawn in one call.
struct Run {
    corners: Range<usize>,
    tint: [u8; 4],
}

/// The faces that one call draws.
#[derive(Clone, Copy, PartialEq)]
enum Faces {
    Front,
    Back,
    Both,
}

impl<'a> Painter<'a> {
    pub fn new(toolkit: &'a mut Toolkit, frame: &'a Frame<'a>, cast: &'a Cast<'a>) -> Self {
        Self {
            toolkit,
            frame,
            cast,
            slice: Slice::WHOLE,
            draw_calls: 0,
            queued_corners: 0,
            fence: None,
            bound: None,
        }
    }

    pub fn paint_model(&mut self, phase: Phase) -> Result<()> {
        self.paint(Task {
            layer: self.cast.body,
            style: Style::Model,
            phase,
        })
    }

    pub fn paint_overlays(&mut self) -> Result<()> {
        for &(layer, style) in &self.cast.overlays {
            self.paint(Task {
                layer,
                style,
                phase: Phase::Translucent,
            })?;
        }
        Ok(())
    }

    fn paint(&mut self, task: Task<'a>) -> Result<()> {
        self.bound = None;

        let mut pieces = self.pieces_in_sight(task);
        if task.phase.is_translucent() {
            pieces = self.split_for_sorting(task, pieces);
            pieces.sort_by(|a, b| b.depth.total_cmp(&a.depth));
        } else if task.phase != Phase::Shadow {
            pieces.sort_by(|a, b| a.depth.total_cmp(&b.depth));
        }

        // Many pieces are shared out whole, which also keeps their order. Few are each cut up.
        let (pieces, slice) = if pieces.len() >= 4 * self.slice.count {
            (&pieces[self.slice.of(pieces.len())], Slice::WHOLE)
        } else {
            (&pieces[..], self.slice)
        };
        pieces
            .iter()
            .try_for_each(|piece| self.paint_piece(task, piece, slice))
    }

    fn appearance(&self, task: Task<'a>, batch: usize, draw: &Draw) -> Appearance<'a> {
        let prepared = &task.layer.prepared;
        let subject = Subject {
            material: draw.material.map(|id| &prepared.scene.materials[id]),
            topology: draw.topology,
            mesh: &task.layer.meshes[prepared.plan.batches[batch].mesh],
            textures: self.cast.textures,
            is_heat_map: self.cast.is_heat_map,
        };
        Appearance::new(subject, self.frame.view, task.style, task.phase)
    }

    /// `None` if the phase draws nothing of it.
    fn rule_for(&self, task: Task<'a>, batch: usize, draw: &Draw) -> Option<AlphaRule> {
        let appearance = self.appearance(task, batch, draw);
        let is_lit = appearance.features.has(Feature::Lit);

        let takes_part = match task.phase {
            Phase::Shadow | Phase::Faces => draw.topology == Topology::Triangles,
            Phase::Surfaces => is_lit,
            Phase::Unlit => !is_lit,
            _ => true,
        };
        appearance.alpha_rule(task.phase).filter(|_| takes_part)
    }

    fn depth_of(&self, layer: &Layer, batch: usize, bounds: &Bounds) -> f64 {
        let center = layer.placed_batches[batch]
            .world_from_mesh
            .transform_point3(bounds.center());
        self.frame.view.camera.depth_of(center)
    }

    fn pieces_in_sight(&self, task: Task<'a>) -> Vec<Piece<'a>> {
        let plan = &task.layer.prepared.plan;
        let mut pieces = Vec::new();

        for (batch, placed) in task.layer.placed_batches.iter().enumerate() {
            let draws = plan.draws[plan.batches[batch].draws.clone()].iter();
            let mut drawn = draws
                .filter_map(|draw| Some((draw, self.rule_for(task, batch, draw)?)))
                .peekable();

            if drawn.peek().is_some()
                && self
                    .frame
                    .frustum(&placed.world_from_mesh)
                    .sees(&placed.bounds)
            {
                let depth = self.depth_of(task.layer, batch, &placed.bounds);
                pieces.extend(drawn.map(|(draw, rule)| Piece {
                    batch,
                    draw,
                    spans: &draw.spans,
                    rule,
                    depth,
                }));
            }
        }
        pieces
    }

    /// Makes a piece of each span, where there are few enough and they have a place of their own.
    fn split_for_sorting(&self, task: Task<'a>, pieces: Vec<Piece<'a>>) -> Vec<Piece<'a>> {
        let span_count: usize = pieces.iter().map(|piece| piece.spans.len()).sum();
        if task.style != Style::Model
            || span_count > MOST_SORTED
            || matches!(task.phase, Phase::Peel { .. })
        {
            return pieces;
        }

        let mut split = Vec::new();
        for piece in pieces {
            if let Placement::Instanced(_) = task.layer.prepared.plan.batches[piece.batch].placement
            {
                split.push(piece);
                continue;
            }

            split.extend(piece.spans.chunks(1).map(|spans| Piece {
                spans,
                depth: self.depth_of(task.layer, piece.batch, &spans[0].bounds),
                ..piece
            }));
        }
        split
    }

    fn features_for(&self, task: Task, appearance: &Appearance, is_instanced: bool) -> Features {
        let is_lit = appearance.features.has(Feature::Lit);
        let is_shaded_now = is_lit && task.phase != Phase::Surfaces;
        let uses_file_lights = self.frame.view.uses_file_lights;
        let uses_environment = is_shaded_now && !uses_file_lights;

        appearance
            .features
            .with(Feature::Instanced, is_instanced)
            .with(
                Feature::Tinted,
                task.layer.marking.has_tints() && task.phase.has_color(),
            )
            .with(
                Feature::OnlySelected,
                task.phase == Phase::Selection && is_instanced,
            )
            .with(
                Feature::Peeled,
                matches!(task.phase, Phase::Peel { .. } | Phase::Unpeeled),
            )
            .with(Feature::StoresSurface, task.phase == Phase::Surfaces)
            .with(
                Feature::LinearTarget,
                self.frame.is_linear && task.phase.has_color(),
            )
            .with(
                Feature::NeutralTone,
                is_shaded_now && self.frame.tone_features().has(Feature::NeutralTone),
            )
            .with(Feature::FileLights, is_shaded_now && uses_file_lights)
            .with(
                Feature::Sun,
                uses_environment && self.frame.environment.sun.is_some(),
            )
            .with(
                Feature::Reflects,
                uses_environment && (self.cast.affords_reflections || appearance.is_shiny()),
            )
    }

    /// Takes what is bound if it has these features, and else binds a program anew.
    fn bind(&mut self, task: Task, features: Features) -> Result<Bound> {
        if let Some(bound) = self.bound.take().filter(|bound| bound.features == features) {
            return Ok(bound);
        }

        let program = self.toolkit.program(Shader::Model, features)?;
        self.frame.apply(&program, features, self.toolkit)?;

        let is_first_peel = task.phase == Phase::Peel { is_first: true };
        program.set("u_point_size", self.point_size(task.style));
        program.set("u_selected_tint", unit_color(SELECTED_TINT).truncate());
        program.set("u_joints", JOINTS_UNIT as i32);
        program.set("u_peeled_depth", DEPTH_UNIT as i32);
        program.set(
            "u_peel_slack",
            if is_first_peel { FIRST_PEEL_SLACK } else { 0.0 },
        );

        Ok(Bound {
            program,
            features,
            pass: None,
            material: None,
            place: None,
        })
    }

    /// The least size in pixels, and the size at the pivot's depth.
    fn point_size(&self, style: Style) -> Vec2 {
        let view = self.frame.view;

        match (style, view.point_width) {
            (Style::Overlay { point_size, .. }, _) => Vec2::new(point_size * view.pixel_scale, 0.0),
            (Style::Ghost(_) | Style::Cut(_), _) | (Style::Model, None) => {
                Vec2::new(view.point_size * view.pixel_scale, 0.0)
            }
            (Style::Model, Some(width)) => {
                let pixels = width / view.camera.distance * self.frame.pixels_per_view_unit();
                Vec2::new(view.pixel_scale, pixels as f32)
            }
        }
    }

    /// Whether a piece is a crowd of solids whose fronts hide their backs. Software GL then saves a third of its time.
    fn hides_its_backs(&self, task: Task, piece: &Piece, appearance: &Appearance) -> bool {
        let Prepared { scene, plan, .. } = &*task.layer.prepared;
        let batch = &plan.batches[piece.batch];
        let placed = &task.layer.placed_batches[piece.batch];

        let is_worth_finding_out = self.toolkit.is_software && placed.rows >= MIN_BATCH_INSTANCES;
        let is_drawn_whole = task.phase == Phase::Solid
            && batch.draws.len() == 1
            && appearance.fill == Fill::Solid
            && !appearance.features.has(Feature::Cuts)
            && !appearance.features.has(Feature::Section);
        // An animation may mirror some of the instances.
        let is_still = task.layer.pose.moment.is_none();
        let frustum = || self.frame.frustum(&placed.world_from_mesh);

        is_worth_finding_out
            && is_drawn_whole
            && is_still
            && frustum().clears(&placed.bounds)
            && plan.meshes[batch.mesh].is_solid(scene)
    }

    /// The sides of a piece in the order in which they are drawn.
    fn faces(&self, task: Task, piece: &Piece, appearance: &Appearance) -> &'static [Faces] {
        let phase = task.phase;
        match phase {
            _ if piece.draw.topology != Topology::Triangles => &[Faces::Both],
            Phase::Shadow | Phase::Selection => &[Faces::Both],
            _ if appearance.culls_back_faces => &[Faces::Front],
            _ if self.hides_its_backs(task, piece, appearance) => &[Faces::Front],
            _ if phase.is_translucent() => &[Faces::Back, Faces::Front],
            _ if self.cast.prefers_fronts && appearance.fill == Fill::Solid => {
                &[Faces::Front, Faces::Back]
            }
            _ => &[Faces::Both],
        }
    }

    fn pass(&self, task: Task, appearance: &Appearance, faces: Faces, is_mirrored: bool) -> Pass {
        let (depth_test, blend) = match (task.style, task.phase) {
            (
                Style::Overlay {
                    shows_through: true,
                    ..
                },
                _,
            )
            | (_, Phase::Unpeeled) => (DepthTest::Off, Blend::Over),
            (_, Phase::Translucent) => (DepthTest::NearerOrEqual, Blend::Over),
            (_, Phase::Peel { .. }) => (DepthTest::Farther, Blend::Replace),
            (_, Phase::Selection) => (DepthTest::Off, Blend::Replace),
            _ => (DepthTest::NearerOrEqual, Blend::Replace),
        };

        let is_pushed_back =
            self.cast.pushes_faces_back && task.phase.has_color() && task.style == Style::Model;
        Pass {
            depth_test,
            writes_depth: blend == Blend::Replace,
            blend,
            fill: appearance.fill,
            only_front: (faces != Faces::Both).then_some((faces == Faces::Front) != is_mirrored),
            depth_steps: u8::from(is_pushed_back) + u8::from(faces == Faces::Back),
            clips: appearance.features.has(Feature::Section),
            ..Pass::default()
        }
    }

    fn paint_piece(&mut self, task: Task<'a>, piece: &Piece, slice: Slice) -> Result<()> {
        let runs = visible_runs(task, piece, self.frame);
        if runs.is_empty() {
            return Ok(());
        }

        let batch = &task.layer.prepared.plan.batches[piece.batch];
        let placed = &task.layer.placed_batches[piece.batch];
        let mesh = &task.layer.meshes[batch.mesh];
        let instances = (placed.rows > 0).then_some(placed.rows);

        // Set only what differs from the last piece.
        let appearance = self.appearance(task, piece.batch, piece.draw);
        let features = self.features_for(task, &appearance, instances.is_some());
        let mut bound = self.bind(task, features.with(Feature::Skinned, mesh.skin.is_some()))?;

        if bound.material.replace(piece.draw.material) != Some(piece.draw.material) {
            appearance.apply(&bound.program, piece.rule, self.toolkit)?;
        }
        if bound.place.replace(placed.world_from_mesh) != Some(placed.world_from_mesh) {
            self.frame.place(&bound.program, &placed.world_from_mesh);
        }
        if let Placement::Instanced(rows) = &batch.placement {
            task.layer.use_rows(mesh, rows.start);
        }
        if let Some(skin) = &mesh.skin {
            skin.bind();
        }
        mesh.use_texcoords(&appearance.texcoord_sets);

        for &faces in self.faces(task, piece, &appearance) {
            let pass = self.pass(task, &appearance, faces, placed.is_mirrored);
            if bound.pass.replace(pass) != Some(pass) {
                self.toolkit.gl.set(pass);
            }

            for run in &runs {
                bound.program.set("u_tint", unit_color(run.tint));
                for corners in self.calls(run.sliced(slice, piece.draw.topology)) {
                    mesh.array
                        .draw(piece.draw.topology, corners.clone(), instances);
                    self.count_call(corners.len() * instances.unwrap_or(1));
                }
            }
        }

        self.bound = Some(bound);
        Ok(())
    }

    /// The corners of each call that it takes to draw some.
    fn calls(&self, corners: Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
        let most = if self.cast.limits_queue {
            MOST_QUEUED_CORNERS
        } else {
            corners.len().max(1)
        };
        let starts = corners.clone().step_by(most);
        starts.map(move |start| start..corners.end.min(start + most))
    }

    fn count_call(&mut self, corners: usize) {
        self.draw_calls += 1;
        self.queued_corners += corners;

        if self.cast.limits_queue && self.queued_corners >= MOST_QUEUED_CORNERS {
            // Waiting only for the share before keeps the driver's threads busy.
            let fence = Fence::new(&self.toolkit.gl);
            if let Some(earlier) = std::mem::replace(&mut self.fence, fence) {
                earlier.wait();
            }
            self.queued_corners = 0;
        }
    }
}

impl Run {
    fn sliced(&self, slice: Slice, topology: Topology) -> Range<usize> {
        let each = topology.corners();
        let elements = slice.of(self.corners.len() / each);

        self.corners.start + elements.start * each..self.corners.start + elements.end * each
    }
}

pub fn unit_color(bytes: [u8; 4]) -> Vec4 {
    bytes.map(|byte| f32::from(byte) / 255.0).into()
}

/// The stretches of a piece that are shown and in the picture.
fn visible_runs(task: Task, piece: &Piece, frame: &Frame) -> Vec<Run> {
    let layer = task.layer;
    let placement = &layer.prepared.plan.batches[piece.batch].placement;
    let marking = &layer.marking;

    // A span's bounds are those of one copy at rest.
    let has_true_bounds = match placement {
        Placement::Baked(_) => true,
        Placement::Single(id) => layer.pose.deformation(*id).is_none(),
        Placement::Instanced(_) => false,
    };
    let frustum = frame.frustum(&layer.placed_batches[piece.batch].world_from_mesh);

    let mut runs: Vec<Run> = Vec::new();
    for span in piece
        .spans
        .iter()
        .filter(|span| !has_true_bounds || frustum.sees(&span.bounds))
    {
        let instance = match placement {
            Placement::Baked(_) => Some(span.instance),
            Placement::Single(id) => Some(*id),
            Placement::Instanced(_) => None,
        };

        let tint = match instance {
            Some(id) if marking.hidden.contains(id) => continue,
            Some(id) if task.phase == Phase::Selection && !marking.selected.contains(id) => {
                continue;
            }
            Some(id) if marking.has_tints() && task.phase.has_color() => marking.tint(id),
            _ => NO_TINT,
        };

        match runs.last_mut() {
            Some(last) if last.corners.end == span.corners.start && last.tint == tint => {
                last.corners.end = span.corners.end
            }
            _ => runs.push(Run {
                corners: span.corners.clone(),
                tint,
            }),
        }
    }
    runs
}
