//! What the window shows of a large model while it is read.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use super::state::State;
use super::task::{Task, Workers};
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

/// The time for each try. One that runs out, as on a slow disk, is followed by a longer one that finds its probes cached.
const PATIENCE: [Duration; 4] = [
    Duration::from_millis(150),
    Duration::from_millis(400),
    Duration::from_secs(1),
    Duration::from_secs(3),
];

/// Makes ever denser glimpses of a file in the background.
pub struct Sampling {
    /// Dropping the task cancels the work.
    _task: Task<()>,
    results: Receiver<Glimpse>,
}

impl Sampling {
    /// `load` is the job that reads the file. A quick one gets no glimpse.
    pub fn start(file: PathBuf, load: Job, workers: &Workers) -> Self {
        let (sender, results) = mpsc::channel();
        let waker = workers.clone();

        let task = workers.start(move |job| {
            if !is_slow(&file, &load) {
                return Ok(());
            }
            for patience in PATIENCE {
                job.check()?;
                let began = Instant::now();
                if let Some(glimpse) = Glimpse::of(&file, patience) {
                    _ = sender.send(glimpse);
                    waker.wake();
                }
                if began.elapsed() < patience {
                    break;
                }
            }
            Ok(())
        });
        Self {
            _task: task,
            results,
        }
    }

    /// The densest glimpse that has come since the last call.
    pub fn newest(&self) -> Option<Glimpse> {
        self.results.try_iter().last()
    }
}

fn is_slow(file: &Path, load: &Job) -> bool {
    match file.metadata().map_or(0, |file| file.len()) {
        ..SMALLEST_FILE_BYTES => false,
        SMALLEST_FILE_BYTES..SURELY_SLOW_BYTES => {
            std::thread::sleep(WAIT);
            load.check().is_ok() && load.fraction() < 0.5
        }
        SURELY_SLOW_BYTES.. => true,
    }
}

pub struct Glimpse {
    pub prepared: Arc<Prepared>,
    pub bounds: Bounds,
}

impl Glimpse {
    pub fn of(file: &Path, patience: Duration) -> Option<Self> {
        let prepared = Prepared::at_rest(read::glimpse::glimpse(file, patience)?);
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
