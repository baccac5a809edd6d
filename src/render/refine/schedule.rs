//! How much refining a model gets, cut into steps that each take little time.

use std::collections::VecDeque;

use crate::render::phase::Slice;
use crate::render::plan::Plan;

/// The lights of one pass, as shaders/shadows.glsl has them.
pub const LIGHTS_PER_PASS: usize = 16;

/// The translucent surfaces of a pixel that are put in order exactly. Any before those are sorted by part.
pub const PEELED_LAYERS: usize = 6;

/// All but the lit surfaces are drawn in this many passes, which is enough to smooth their edges.
pub const LAYER_PASSES: usize = 4;

/// A draw call costs about as much as this many triangles.
const TRIANGLES_PER_DRAW: usize = 300;

const LEAST_PASSES: usize = 2;

/// What a kind of driver is asked to do.
pub struct Effort {
    most_passes: usize,
    /// The triangles of all shadow maps together, unless the least number of passes takes more.
    triangle_budget: usize,
    /// A heavier model is not refined.
    heaviest: usize,
    /// Up to this weight, refining takes too little time to ask for it.
    pub lightest_slow: usize,
    pub shadow_side: u32,
    /// The pixels that one step lights.
    band_pixels: usize,
}

impl Effort {
    pub fn of(is_software: bool) -> Self {
        if is_software {
            Self {
                most_passes: 8,
                triangle_budget: 12_000_000,
                heaviest: 2_500_000,
                lightest_slow: 100_000,
                shadow_side: 512,
                band_pixels: 100_000,
            }
        } else {
            Self {
                most_passes: 24,
                triangle_budget: 520_000_000,
                heaviest: 100_000_000,
                lightest_slow: 20_000_000,
                shadow_side: 1024,
                band_pixels: 4_000_000,
            }
        }
    }

    /// `None` if refining is not worth waiting for.
    pub fn passes_for(&self, plan: &Plan) -> Option<usize> {
        let weight = weight_of(plan);
        let affordable = self.triangle_budget / (LIGHTS_PER_PASS * weight).max(1);

        (weight <= self.heaviest).then(|| affordable.clamp(LEAST_PASSES, self.most_passes))
    }

    pub fn bands_for(&self, [width, height]: [u32; 2]) -> usize {
        (width as usize * height as usize).div_ceil(self.band_pixels)
    }
}

/// What drawing a model once costs, in triangles.
pub fn weight_of(plan: &Plan) -> usize {
    let draws: usize = plan.batches.iter().map(|batch| batch.draws.len()).sum();
    plan.corners / 3 + TRIANGLES_PER_DRAW * draws
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// Draws the shadow map of one light.
    Shadow(usize, Slice),
    /// Stores the lit surfaces.
    Surfaces(Slice),
    /// Adds the light on some rows of the picture, and on the ground.
    Light(Slice),
    Ground,
    /// These draw the layer over the lit surfaces, from the back to the front.
    Unlit(Slice),
    Grid,
    Peel(usize, Slice),
    BlendPeel(usize),
    Unpeeled(Slice),
    Overlays(Slice),
    AddLayer,
    /// Works out the bounce light from the sums so far.
    Survey,
    /// Makes some rows of the picture from the sums so far.
    Resolve(Slice),
    Show,
}

/// What a pass has to draw.
pub struct Workload {
    /// Into how many steps drawing the model is cut, and into how many a pass over the picture.
    pub slices: usize,
    pub bands: usize,
    pub has_ground: bool,
    pub has_layer: bool,
    pub has_translucency: bool,
}

impl Workload {
    pub fn steps(&self, pass: usize, is_shown: bool) -> VecDeque<Step> {
        let slices = || Slice::all(self.slices);
        let mut steps = VecDeque::new();

        for light in 0..LIGHTS_PER_PASS {
            steps.extend(slices().map(|slice| Step::Shadow(light, slice)));
        }
        steps.extend(slices().map(Step::Surfaces));
        steps.extend(Slice::all(self.bands).map(Step::Light));
        steps.extend(self.has_ground.then_some(Step::Ground));

        if self.has_layer && pass < LAYER_PASSES {
            steps.extend(slices().map(Step::Unlit));
            steps.push_back(Step::Grid);

            if self.has_translucency {
                for layer in 0..PEELED_LAYERS {
                    steps.extend(slices().map(|slice| Step::Peel(layer, slice)));
                    steps.push_back(Step::BlendPeel(layer));
                }
                steps.extend(slices().map(Step::Unpeeled));
            }

            steps.extend(slices().map(Step::Overlays));
            steps.push_back(Step::AddLayer);
        }

        if is_shown {
            steps.push_back(Step::Survey);
            steps.extend(Slice::all(self.bands.div_ceil(2)).map(Step::Resolve));
            steps.push_back(Step::Show);
        }
        steps
    }
}
