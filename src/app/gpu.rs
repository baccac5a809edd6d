//! Keeps the GPU in step with the state: uploads in slices, frees what is gone, and draws only what has changed.

use std::sync::Arc;
use std::time::Instant;

use glam::Vec4;
use image::RgbaImage;

use super::command::{Command, FrameStats};
use super::shown::Shown;
use super::state::{Reason, State};
use crate::diagnostic::Result;
use crate::gl::Gl;
use crate::render::{Detail, Layer, Prepared, Renderer, Stage};
use crate::scene::pose::Revision;
use crate::view::{InstanceSet, View};

/// About 10 ms of copying.
const BYTES_PER_FRAME: usize = 32 << 20;

/// Software GL would take a quarter of a minute for one frame of this many.
const MOST_SOFTWARE_TRIANGLES: u64 = 100_000_000;

/// All that decides the picture.
struct DrawInputs {
    view: View,
    size: [u32; 2],
    detail: Detail,
    pose: Revision,
}

impl DrawInputs {
    /// Whether a picture drawn from these inputs can stay. Only a still picture asks for its exact detail.
    fn satisfies(&self, wanted: &Self) -> bool {
        self.view == wanted.view
            && self.size == wanted.size
            && self.pose == wanted.pose
            && (self.detail == wanted.detail || wanted.detail != Detail::Still)
    }
}

pub struct Gpu {
    renderer: Renderer,
    /// The model that is shown.
    stage: Option<Stage>,
    /// The model that replaces it once it is uploaded.
    incoming: Option<Stage>,
    /// What the current picture was drawn from; `None` forces a redraw.
    drawn: Option<DrawInputs>,
    /// Whether the driver has refused an overlay or the simplified copy of this model; it is not asked again.
    is_full: bool,
}

fn holds(layer: &Layer, prepared: &Arc<Prepared>) -> bool {
    Arc::ptr_eq(&layer.prepared, prepared)
}

impl Gpu {
    pub fn new(gl: &Gl) -> Result<Self> {
        Ok(Self {
            renderer: Renderer::new(gl)?,
            stage: None,
            incoming: None,
            drawn: None,
            is_full: false,
        })
    }

    /// Uploads one slice. Returns whether more is waiting.
    pub fn upload(&mut self, state: &mut State) -> bool {
        let mut bytes_left = BYTES_PER_FRAME;

        match self.upload_incoming(state, &mut bytes_left) {
            Ok(false) => {}
            Ok(true) => {
                state.apply(Command::Uploaded(Ok(())));
                self.check_weight(state);
                state.tick(state.now);
                self.stage = self.incoming.take();
                self.drawn = None;
                self.is_full = false;
            }
            Err(error) => {
                self.incoming = None;
                state.apply(Command::Uploaded(Err(error)));
            }
        }

        if let Err(error) = self.upload_extras(state, &mut bytes_left) {
            self.is_full = true;
            state.apply(Command::Fail(error));
        }

        bytes_left == 0
    }

    fn check_weight(&self, state: &mut State) {
        let triangles = state
            .shown
            .as_ref()
            .map_or(0, |shown| shown.loaded.stats.drawn_triangles);
        if triangles > MOST_SOFTWARE_TRIANGLES && self.renderer.gl().is_software() {
            state.apply(Command::TooHeavy);
        }
    }

    /// Returns whether the new model is ready to be shown.
    fn upload_incoming(&mut self, state: &mut State, bytes_left: &mut usize) -> Result<bool> {
        let gl = self.renderer.gl();

        // A half-uploaded model is freed unless it is still the one being opened.
        let unfinished = self.incoming.take();
        let Some(opening) = &mut state.opening else {
            return Ok(false);
        };
        let reason = opening.reason;
        let Some(shown) = opening.incoming_mut() else {
            return Ok(false);
        };

        let prepared = &shown.loaded.prepared;
        let stage = match unfinished.filter(|stage| holds(&stage.model, prepared)) {
            Some(stage) => stage,
            None => Stage::new(Layer::new(gl, prepared.clone())?),
        };
        let stage = self.incoming.insert(stage);
        stage.model.upload(bytes_left)?;

        // A new model shows before its textures. A reloaded one waits for them, so that it does not flash white.
        if reason == Reason::Opened {
            return Ok(stage.model.is_uploaded());
        }
        upload_textures(gl, stage, shown, bytes_left)?;
        Ok(stage.model.is_uploaded() && shown.images_left() == 0 && stage.textures.is_uploaded())
    }

    /// Updates the textures, the simplified copy and the overlays of the model that is shown.
    fn upload_extras(&mut self, state: &mut State, bytes_left: &mut usize) -> Result<()> {
        let gl = self.renderer.gl();
        let (Some(stage), Some(shown)) = (&mut self.stage, &mut state.shown) else {
            self.stage = None;
            self.drawn = None;
            return Ok(());
        };

        // A texture that fails does not hold up the rest, so its error is returned last.
        let textures_before = stage.textures.ready_count();
        let textures_outcome = upload_textures(gl, stage, shown, bytes_left);
        let mut has_changed = stage.textures.ready_count() != textures_before;

        // Keep the simplified copy only while it matches the view.
        if let Some(preview) = shown.preview(&state.view) {
            stage
                .preview
                .take_if(|layer| !holds(layer, &preview.prepared));
            if stage.preview.is_none() && !self.is_full {
                stage.preview = Some(Layer::uploaded(gl, preview.prepared.clone())?);
            }
        } else {
            stage.preview = None;
        }

        // Reuse the overlays that are still wanted. Those left in `unused` are freed.
        let mut unused = std::mem::take(&mut stage.overlays);
        for (overlay, prepared) in state.overlays() {
            let mut layer = match unused.iter().position(|(_, layer)| holds(layer, prepared)) {
                Some(index) => unused.swap_remove(index).1,
                None if self.is_full => continue,
                None => Layer::new(gl, prepared.clone())?,
            };
            if !layer.is_uploaded() {
                layer.upload(bytes_left)?;
                has_changed |= layer.is_uploaded();
            }
            stage.overlays.push((overlay, layer));
        }

        if has_changed || !unused.is_empty() {
            self.drawn = None;
        }
        textures_outcome
    }

    /// Redraws the picture if it no longer matches the state. Returns whether it did.
    pub fn draw(&mut self, state: &mut State, detail: Detail) -> bool {
        let (Some(stage), Some(shown)) = (&mut self.stage, &state.shown) else {
            return false;
        };

        // Highlighting the only part in sight would tell nothing, and hide its own colours.
        let mut view = state.view.clone();
        if shown.scene().instances.len() == 1 || state.focus.is_isolating() {
            view.selected = InstanceSet::default();
        }

        // The picture stays empty until the simplified copy is there.
        let detail = if shown.is_too_heavy {
            Detail::Simplified
        } else {
            detail
        };
        if shown.is_too_heavy && stage.preview.is_none() {
            view.hidden = shown.scene().instance_ids().collect();
        }

        let wanted = DrawInputs {
            view,
            size: state.viewport,
            detail,
            pose: shown.pose.revision,
        };
        if let Some(drawn) = &self.drawn
            && drawn.satisfies(&wanted)
        {
            return false;
        }

        let began = Instant::now();
        stage.model.set_pose(&shown.pose);
        let outcome = self.renderer.draw(stage, &wanted.view, wanted.size, detail);
        self.drawn = Some(wanted);

        let command = match outcome {
            Ok(draw_calls) => Command::Drawn(FrameStats {
                seconds: began.elapsed().as_secs_f64(),
                draw_calls,
                is_simplified: detail == Detail::Simplified,
            }),
            Err(error) => Command::Fail(error),
        };
        state.apply(command);
        true
    }

    /// Puts the picture in the window, with its bottom left corner at a pixel.
    pub fn show(&self, corner: [i32; 2], background: [u8; 3]) {
        let gl = self.renderer.gl();
        gl.bind_window();
        let [red, green, blue] = background.map(|byte| f32::from(byte) / 255.0);
        gl.clear(Vec4::new(red, green, blue, 1.0), Some(1.0));
        if self.stage.is_some() {
            self.renderer.show(corner);
        }
    }

    pub fn capture(&mut self, state: &mut State) -> Result<RgbaImage> {
        self.draw(state, Detail::Still);
        self.renderer.image()
    }
}

fn upload_textures(
    gl: &Gl,
    stage: &mut Stage,
    shown: &mut Shown,
    bytes_left: &mut usize,
) -> Result<()> {
    for (id, picture) in shown.pictures.drain(..) {
        stage.textures.add(gl, id, picture);
    }
    stage.textures.upload(gl, bytes_left)
}
