//! What the window shows of a large model while it is read.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::state::State;
use crate::diagnostic::Result;
use crate::job::Job;
use crate::math::Bounds;
use crate::read;
use crate::render::{Detail, Layer, Prepared, Renderer, Stage};
use crate::view::{Camera, View};

/// A smaller file is on screen in a moment.
const SMALLEST_FILE_BYTES: u64 = 16 << 20;
/// A larger file takes long on any machine.
const SURELY_SLOW_BYTES: u64 = 150 << 20;
/// Between those sizes, a load that is half done after this long needs no glimpse, which would only flash.
const WAIT: Duration = Duration::from_millis(60);

pub struct Glimpse {
    pub prepared: Arc<Prepared>,
    pub bounds: Bounds,
}

impl Glimpse {
    /// Samples a file if `load`, the job that reads it, turns out to be slow.
    pub fn if_slow(file: &Path, load: &Job) -> Option<Self> {
        let is_slow = match file.metadata().ok()?.len() {
            ..SMALLEST_FILE_BYTES => false,
            SMALLEST_FILE_BYTES..SURELY_SLOW_BYTES => {
                std::thread::sleep(WAIT);
                load.check().is_ok() && load.fraction() < 0.5
            }
            SURELY_SLOW_BYTES.. => true,
        };
        if !is_slow {
            return None;
        }

        // The shared threads are busy with the load, and would keep this waiting.
        let own_thread = rayon::ThreadPoolBuilder::new()
            .num_threads(1)
            .build()
            .ok()?;
        own_thread.install(|| Self::of(file))
    }

    pub fn of(file: &Path) -> Option<Self> {
        let prepared = Prepared::at_rest(read::glimpse::glimpse(file)?);
        let Prepared { scene, pose, .. } = &*prepared;
        Some(Self {
            bounds: pose.loose_bounds(scene, scene.instance_ids()),
            prepared,
        })
    }

    /// Whether a camera that suits this suits a model with these bounds too.
    pub fn resembles(&self, bounds: &Bounds) -> bool {
        const TOLERANCE: f64 = 0.25;

        let tolerance = bounds.radius() * TOLERANCE;
        self.bounds.min.distance(bounds.min) <= tolerance
            && self.bounds.max.distance(bounds.max) <= tolerance
    }
}

/// A glimpse on the GPU.
pub struct GlimpseStage {
    stage: Stage,
    /// What the picture was drawn from.
    drawn: Option<(Camera, [u32; 2])>,
}

impl GlimpseStage {
    /// Draws a glimpse, unless the picture shows it as it is. `known` is what was on the GPU before.
    pub fn draw(
        known: Option<Self>,
        glimpse: &Glimpse,
        state: &State,
        renderer: &mut Renderer,
    ) -> Result<Self> {
        const POINT_PIXELS: f32 = 4.0;

        let is_same = |known: &Self| Arc::ptr_eq(&known.stage.model.prepared, &glimpse.prepared);
        let mut own = match known.filter(is_same) {
            Some(known) => known,
            None => Self {
                stage: Stage::new(Layer::uploaded(renderer.gl(), glimpse.prepared.clone())?),
                drawn: None,
            },
        };

        let wanted = (state.view.camera, state.viewport);
        if own.drawn.replace(wanted) != Some(wanted) {
            let view = View {
                camera: state.view.camera,
                up: state.view.up,
                bounds: glimpse.bounds,
                background: state.view.background,
                pixel_scale: state.view.pixel_scale,
                point_size: POINT_PIXELS,
                ..View::default()
            };
            renderer.draw(&mut own.stage, &view, state.viewport, Detail::Moving)?;
        }
        Ok(own)
    }
}
