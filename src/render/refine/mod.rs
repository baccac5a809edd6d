//! Refines a draft towards what a path tracer would draw, in small steps.
//!
//! The environment becomes a few hundred lights. Each pass draws shadow maps for sixteen of them, stores the surfaces
//! a little off each pixel's middle, and adds their light. What the model hides of the sky is filled with one colour
//! of bounce light. All that is not a lit, solid surface is drawn as in a draft, into a layer that lies over them.

pub mod schedule;
mod shadows;
mod targets;

use std::collections::VecDeque;

use glam::{DMat4, DVec2, Vec2, Vec3, Vec4};

use super::frame::Frame;
use super::grid::{self, Ground};
use super::painter::Painter;
use super::phase::{Phase, Slice};
use super::shaders::{Feature, Features, Shader};
use super::stage::Cast;
use super::toolkit::{DEPTH_UNIT, Toolkit, bind_inputs};
use crate::diagnostic::Result;
use crate::environment::Origin;
use crate::gl::{Blend, DepthTest, Framebuffer, Pass, Program};
use crate::scene::map::Filter;
use schedule::{Effort, LAYER_PASSES, PEELED_LAYERS, Step, Workload};
use shadows::{LightPlan, ShadowMaps, TILES_ACROSS};
pub use targets::Targets;
use targets::{GROUND_SIDE, SURVEY_SIDE};

/// The studio keeps this share of the bounce light, so that the pockets of a white part stay darker than its top.
const STUDIO_BOUNCE_SHARE: f32 = 0.55;

/// In the studio the bounce light is at least this, so that a closed room is dim and not black.
const STUDIO_LEAST_BOUNCE: f32 = 0.3;

/// Bounces add up without end where all light is given back, so they count as giving back no more than this.
const MOST_RETURNED: f32 = 0.9;

/// With fewer passes, edges need a filter too.
const SMOOTH_PASSES: usize = 4;

pub struct Refinement {
    passes: usize,
    /// The pass that `steps` belongs to.
    pass: usize,
    steps: VecDeque<Step>,
    workload: Workload,
    lights: LightPlan,
    shadow_side: u32,
    /// The light that the model gives to itself.
    pub bounce: Vec3,
    is_bounce_fixed: bool,
    /// Whether the picture is made after every pass, and not only after the last.
    is_watched: bool,
}

/// What a step works with.
pub struct Workbench<'a> {
    pub toolkit: &'a mut Toolkit,
    pub targets: &'a Targets,
    pub frame: &'a Frame<'a>,
    pub cast: &'a Cast<'a>,
    /// The draft at first, and then the refined picture.
    pub picture: &'a Framebuffer,
}

/// How a refinement is run.
#[derive(Clone, Copy)]
pub struct Pace {
    /// Into how many steps drawing the model is cut.
    pub slices: usize,
    pub is_watched: bool,
    /// The tiles of one picture must share their bounce light.
    pub bounce: Option<Vec3>,
}

/// Software GL takes four times as long over a filtered shadow map.
fn shadow_filter(toolkit: &Toolkit) -> Filter {
    if toolkit.is_software {
        Filter::Nearest
    } else {
        Filter::Linear
    }
}

impl Refinement {
    /// `None` if there is nothing to refine, or the model is too heavy.
    pub fn plan(toolkit: &Toolkit, frame: &Frame, cast: &Cast, pace: Pace) -> Option<Self> {
        let view = frame.view;
        if !view.shading.is_lit()
            || view.uses_file_lights
            || cast.is_point_cloud()
            || view.bounds.radius() <= 0.0
        {
            return None;
        }

        let effort = Effort::of(toolkit.is_software);
        let passes = effort.passes_for(cast.plan())?;
        let workload = Workload {
            slices: pace.slices,
            bands: effort.bands_for(frame.region.size),
            has_ground: view.ground.is_some(),
            has_layer: cast.has_more_than_surfaces(view),
            has_translucency: cast.has_translucency(view),
        };

        Some(Self {
            passes,
            pass: 0,
            steps: workload.steps(0, pace.is_watched),
            workload,
            lights: LightPlan::new(&frame.environment, passes),
            shadow_side: effort.shadow_side,
            bounce: pace.bounce.unwrap_or_default(),
            is_bounce_fixed: pace.bounce.is_some(),
            is_watched: pace.is_watched,
        })
    }

    /// Makes the targets ready, and keeps the draft in them.
    pub fn start(
        &self,
        toolkit: &Toolkit,
        held: Option<Targets>,
        draft: &Framebuffer,
    ) -> Result<Targets> {
        let gl = &toolkit.gl;
        let mut targets = match held.filter(|held| held.draft.size == draft.size) {
            Some(held) => held,
            None => Targets::new(
                gl,
                draft.size,
                &Effort::of(toolkit.is_software),
                shadow_filter(toolkit),
            )?,
        };

        if self.workload.has_translucency {
            targets.add_peels(gl)?;
        }
        for sum in [&targets.sums, &targets.ground, &targets.layer_sum] {
            sum.bind();
            gl.clear(Vec4::ZERO, None);
        }

        draft.copy_to(Some(&targets.draft), [0, 0]);
        Ok(targets)
    }

    pub fn is_done(&self) -> bool {
        self.pass == self.passes
    }

    /// The share of the passes that is done.
    pub fn fraction(&self) -> f32 {
        self.pass as f32 / self.passes as f32
    }

    /// Does the next step. Returns whether that has changed the picture.
    pub fn step(&mut self, bench: &mut Workbench) -> Result<bool> {
        let Some(step) = self.steps.pop_front() else {
            return Ok(false);
        };
        let frame = &bench.frame.jittered(self.jitter());
        let targets = bench.targets;

        match step {
            Step::Shadow(light, slice) => self.draw_shadow_map(bench, light, slice),
            Step::Surfaces(slice) => bench.paint(&targets.surfaces, frame, Phase::Surfaces, slice),
            Step::Light(band) => self.add_light(bench, frame, band),
            Step::Ground => self.add_ground_shadow(bench),
            Step::Unlit(slice) => bench.paint(&targets.layer, frame, Phase::Unlit, slice),
            Step::Grid => {
                targets.layer.bind();
                grid::paint(bench.toolkit, frame)
            }
            Step::Peel(layer, slice) => {
                targets.behind_peel(layer).bind_depth(DEPTH_UNIT);
                bench.paint(
                    targets.peel(layer),
                    frame,
                    Phase::Peel {
                        is_first: layer == 0,
                    },
                    slice,
                )
            }
            Step::BlendPeel(layer) => {
                targets.layer.bind();
                bench
                    .toolkit
                    .copy(&targets.peel(layer).colors[0], Blend::Over)
            }
            Step::Unpeeled(slice) => {
                targets.behind_peel(PEELED_LAYERS).bind_depth(DEPTH_UNIT);
                bench.paint(&targets.layer, frame, Phase::Unpeeled, slice)
            }
            Step::Overlays(slice) => {
                targets.layer.bind();
                bench.painter(frame, slice).paint_overlays()
            }
            Step::AddLayer => {
                targets.layer_sum.bind();
                bench.toolkit.copy(&targets.layer.colors[0], Blend::Add)
            }
            Step::Survey => self.survey(bench),
            Step::Resolve(band) => self.resolve(bench, band),
            Step::Show => self.show(bench),
        }?;

        if self.steps.is_empty() {
            self.pass += 1;
            if !self.is_done() {
                self.steps = self
                    .workload
                    .steps(self.pass, self.is_watched || self.pass + 1 == self.passes);
            }
        }
        Ok(matches!(step, Step::Show))
    }

    /// Where in each pixel this pass looks. Any four passes in a row cover the pixel evenly, and so do all.
    fn jitter(&self) -> DVec2 {
        const TURNED_GRID: [[f64; 2]; 4] = [[0.0, 1.0], [3.0, 2.0], [1.0, 3.0], [2.0, 0.0]];

        // Each round of four takes another place within the cells of that grid.
        let rounds = self.passes.div_ceil(TURNED_GRID.len());
        let round = self.pass / TURNED_GRID.len();
        let along = (round as f64 + 0.5) / rounds as f64;
        let within = DVec2::new(along, (0.5 + round as f64 * 0.618_034).fract());

        (DVec2::from(TURNED_GRID[self.pass % TURNED_GRID.len()]) + within) / 4.0 - 0.5
    }

    fn shadow_maps(&self, bench: &Workbench) -> ShadowMaps {
        // A filtered look-up reaches a texel further.
        let lift_texels = match shadow_filter(bench.toolkit) {
            Filter::Nearest => 0.8,
            Filter::Linear => 1.5,
        };
        self.lights
            .shadow_maps(self.pass, bench.frame, self.shadow_side, lift_texels)
    }

    fn draw_shadow_map(&self, bench: &mut Workbench, light: usize, slice: Slice) -> Result<()> {
        let atlas = &bench.targets.shadow_maps;
        if light == 0 && slice.is_first() {
            atlas.bind();
            bench.toolkit.gl.clear(Vec4::ZERO, Some(1.0));
        }

        let tile = [light as u32 % TILES_ACROSS, light as u32 / TILES_ACROSS];
        atlas.bind_part(
            tile.map(|place| place * self.shadow_side),
            [self.shadow_side; 2],
        );

        let frame = bench
            .frame
            .projected(self.shadow_maps(bench).0[light].clip_from_view);
        bench.painter(&frame, slice).paint_model(Phase::Shadow)
    }

    fn bind_shadows(&self, bench: &Workbench, program: &Program) {
        self.shadow_maps(bench).apply(program);
        bench.targets.shadow_maps.bind_depth(DEPTH_UNIT);
        program.set("u_shadow_maps", DEPTH_UNIT as i32);
    }

    fn add_light(&self, bench: &mut Workbench, frame: &Frame, band: Slice) -> Result<()> {
        let features = Features::default()
            .with(Feature::Reflects, true)
            .with(Feature::Sun, frame.environment.sun.is_some());
        let program = bench.toolkit.program(Shader::Light, features)?;

        frame.apply(&program, features, bench.toolkit)?;
        self.bind_shadows(bench, &program);
        bind_inputs(&program, bench.targets.surface_inputs());
        program.set("u_pass_weight", 1.0 / self.passes as f32);

        bind_band(&bench.targets.sums, band);
        bench.toolkit.fill_with(Pass {
            depth_test: DepthTest::Farther,
            blend: Blend::Add,
            ..Pass::default()
        });
        Ok(())
    }

    fn add_ground_shadow(&self, bench: &mut Workbench) -> Result<()> {
        let program = bench.toolkit.program(Shader::Ground, Features::default())?;

        self.bind_shadows(bench, &program);
        program.set(
            "u_view_from_ground",
            view_from_ground(bench.frame).as_mat4(),
        );
        program.set("u_ground_pixels", GROUND_SIDE as f32);
        program.set(
            "u_sun_share",
            ShadowMaps::sun_share(&bench.frame.environment, self.passes),
        );

        bench.targets.ground.bind();
        bench.toolkit.fill(Blend::Add);
        Ok(())
    }

    /// The bounce light is the mean direct light where the model faces itself, with all further bounces of that.
    fn survey(&mut self, bench: &mut Workbench) -> Result<()> {
        if self.is_bounce_fixed {
            return Ok(());
        }

        let program = bench.toolkit.program(Shader::Survey, Features::default())?;
        bind_inputs(&program, bench.targets.sum_inputs());
        program.set("u_survey_side", SURVEY_SIDE as f32);
        bench.targets.survey.bind();
        bench.toolkit.fill(Blend::Replace);

        let samples = bench.targets.survey.read_floats();
        let (direct, albedos) = samples.split_at(samples.len() / 2);
        let returned = weighted_mean(albedos).min(Vec3::splat(MOST_RETURNED));
        self.bounce = weighted_mean(direct) / (1.0 - returned);

        if bench.frame.environment.origin == Origin::Studio {
            self.bounce *= STUDIO_BOUNCE_SHARE;
            self.bounce += (STUDIO_LEAST_BOUNCE - self.bounce.max_element()).max(0.0);
        }
        Ok(())
    }

    fn resolve(&self, bench: &mut Workbench, band: Slice) -> Result<()> {
        let frame = bench.frame;
        let targets = bench.targets;
        let features = frame
            .tone_features()
            .with(Feature::Backdrop, frame.shows_backdrop())
            .with(Feature::Ground, self.workload.has_ground)
            .with(Feature::Layer, self.workload.has_layer);

        let program = bench.toolkit.program(Shader::Resolve, features)?;
        frame.apply(&program, features, bench.toolkit)?;

        let others = [
            ("u_layer", &targets.layer_sum),
            ("u_ground", &targets.ground),
            ("u_draft", &targets.draft),
        ];
        bind_inputs(
            &program,
            targets
                .sum_inputs()
                .chain(others.map(|(name, target)| (name, &target.colors[0]))),
        );

        let done = self.pass + 1;
        let share = done as f32 / self.passes as f32;
        program.set(
            "u_completion",
            1.0 / Vec2::new(share, done.min(LAYER_PASSES) as f32),
        );
        program.set("u_fade", share * share.sqrt());
        program.set("u_bounce", self.bounce);
        program.set("u_background", frame.background());
        program.set(
            "u_ground_from_view",
            view_from_ground(frame).inverse().as_mat4(),
        );

        bind_band(&targets.resolved, band);
        bench.toolkit.fill(Blend::Replace);
        Ok(())
    }

    fn show(&self, bench: &mut Workbench) -> Result<()> {
        let resolved = &bench.targets.resolved;
        if self.passes >= SMOOTH_PASSES {
            resolved.copy_to(Some(bench.picture), [0, 0]);
            return Ok(());
        }

        let features = Features::default().with(Feature::Smooths, true);
        super::draft::finish(
            bench.toolkit,
            bench.frame,
            features,
            resolved,
            bench.picture,
        )
    }
}

impl<'a> Workbench<'a> {
    fn painter<'b>(&'b mut self, frame: &'b Frame<'a>, slice: Slice) -> Painter<'b> {
        let mut painter = Painter::new(self.toolkit, frame, self.cast);
        painter.slice = slice;
        painter
    }

    /// Draws a slice of a phase. The first slice clears what the phase starts afresh.
    fn paint(
        &mut self,
        target: &Framebuffer,
        frame: &Frame<'a>,
        phase: Phase,
        slice: Slice,
    ) -> Result<()> {
        target.bind();

        let gl = &self.toolkit.gl;
        match phase {
            _ if !slice.is_first() => {}
            Phase::Surfaces => gl.clear(Vec4::ZERO, Some(1.0)),
            Phase::Unlit => gl.clear(Vec4::ZERO, None),
            Phase::Peel { .. } => gl.clear(Vec4::ZERO, Some(0.0)),
            _ => {}
        }
        self.painter(frame, slice).paint_model(phase)
    }
}

fn bind_band(target: &Framebuffer, band: Slice) {
    let [width, height] = target.size;
    let rows = band.of(height as usize);
    target.bind_part([0, rows.start as u32], [width, rows.len() as u32]);
}

fn view_from_ground(frame: &Frame) -> DMat4 {
    let ground = Ground::under(
        &frame.view.ground.unwrap_or(frame.view.bounds),
        frame.view.up,
    );
    (frame.view_from_world * ground.world_from_ground).into()
}

/// Of colours that are each multiplied by a weight, which follows them.
fn weighted_mean(samples: &[f32]) -> Vec3 {
    let sum: Vec4 = samples
        .chunks_exact(4)
        .map(Vec4::from_slice)
        .filter(|sample| sample.is_finite())
        .sum();
    sum.truncate() / sum.w.max(f32::MIN_POSITIVE)
}
