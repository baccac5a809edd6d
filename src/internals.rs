//! The insides, for benchmarks and fuzzers. Nothing here is kept stable.

use std::path::Path;
use std::sync::Arc;

use crate::gl::context;
use crate::job::Job;
use crate::read::{self, Options};
use crate::render::{Detail, Layer, Prepared, Renderer, Skinning, Stage};
use crate::scene::animation::Moment;
use crate::scene::{Pose, Scene};
use crate::view::View;
use crate::{Error, Stats};

pub use crate::soundness::exercise;

const FRAME_PIXELS: [u32; 2] = [1280, 720];

/// A loaded model that can be posed and drawn.
pub struct Bench {
    renderer: Renderer,
    stage: Stage,
    view: View,
    scene: Arc<Scene>,
    pose: Arc<Pose>,
}

impl Bench {
    pub fn load(path: &Path, skins_on_gpu: bool) -> Result<Self, Error> {
        let prepared = Prepared::at_rest(read::load(path, &Options::default(), &Job::default())?);
        let scene = prepared.scene.clone();
        let pose = prepared.pose.clone();
        let gl = context::headless()?;

        let mut view = View {
            up: scene.up_axis,
            bounds: Stats::of(&scene, &pose).bounds(),
            ..View::default()
        };
        view.camera = view
            .camera
            .seen_from(Default::default(), view.up)
            .fitted(&view.bounds, 16.0 / 9.0);

        let mut layer = Layer::new(&gl, prepared)?;
        layer.skinning = if skins_on_gpu {
            Skinning::Gpu
        } else {
            Skinning::Cpu
        };
        layer.upload_all()?;

        Ok(Self {
            renderer: Renderer::new(&gl)?,
            stage: Stage::new(layer),
            view,
            scene,
            pose,
        })
    }

    pub fn driver(&self) -> String {
        self.renderer.gl().driver()
    }

    pub fn pose(&mut self, seconds: f64) {
        let moment = Moment::on_timeline(seconds);
        self.pose = Arc::new(self.pose.moved_to(&self.scene, Some(moment)));
    }

    /// One finished frame of the last pose, as the window draws it during playback.
    pub fn draw(&mut self) -> Result<(), Error> {
        self.stage.model.set_pose(&self.pose);
        self.renderer
            .draw(&mut self.stage, &self.view, FRAME_PIXELS, Detail::Moving)?;
        self.renderer.gl().finish();
        Ok(())
    }
}
