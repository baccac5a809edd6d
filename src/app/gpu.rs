//! Keeps the GPU in step with the state: uploads in slices, frees what is gone, and draws only what has changed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::Vec4;

use super::command::{Command, FrameStats};
use super::glimpse::GlimpseStage;
use super::shot::Shot;
use super::shown::Shown;
use super::state::{Reason, State};
use crate::diagnostic::{Error, ErrorKind, Result, fail};
use crate::gl::Gl;
use crate::render::{Capture, Detail, Layer, Prepared, Quality, Renderer, Stage};
use crate::scene::Pose;
use crate::scene::pose::Revision;
use crate::view::{InstanceSet, View};

/// About 10 ms of copying.
const BYTES_PER_FRAME: usize = 32 << 20;

/// Software GL would take a quarter of a minute for one frame of this many.
const MOST_SOFTWARE_TRIANGLES: u64 = 100_000_000;

/// Software GL would block the window for seconds with each frame of more.
const MOST_SOFTWARE_POINTS: u64 = 6_000_000;

/// Work at rest stops after this long, to let input in.
const SLICE_TIME: Duration = Duration::from_millis(20);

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

/// A picture that is being drawn to be saved. It has a renderer of its own, so that the window stays alive.
struct Sitting {
    shot: Shot,
    prepared: Arc<Prepared>,
    pose: Arc<Pose>,
    renderer: Renderer,
    capture: Capture,
}

/// What a slice of work at rest has led to.
#[derive(Clone, Copy, PartialEq)]
pub enum RestWork {
    /// There is none to do.
    None,
    Continues,
    /// There is something new to show.
    Shows,
}

pub struct Gpu {
    renderer: Renderer,
    /// The model that is shown.
    stage: Option<Stage>,
    /// The model that replaces it once it is uploaded.
    incoming: Option<Stage>,
    /// What is shown until then, if nothing else is.
    glimpse: Option<GlimpseStage>,
    /// What the current picture was drawn from; `None` forces a redraw.
    drawn: Option<DrawInputs>,
    /// Whether refining the current picture has begun.
    is_refined: bool,
    sitting: Option<Sitting>,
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
            glimpse: None,
            drawn: None,
            is_refined: false,
            sitting: None,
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

        if shown.loaded.stats.drawn_points > MOST_SOFTWARE_POINTS && gl.is_software() {
            fail!(Graphics, "so many points cannot be drawn without a GPU");
        }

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
                Some(index) => {
                    let (role_before, layer) = unused.swap_remove(index);
                    has_changed |= role_before != overlay;
                    layer
                }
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
        // The model's own upload will tell of a driver that refuses even the glimpse.
        let known = self.glimpse.take();
        if let Some(glimpse) = state.glimpse() {
            self.glimpse = GlimpseStage::draw(known, glimpse, state, &mut self.renderer).ok();
            return false;
        }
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

        // Switching refinement off must bring the draft back.
        if self.is_refined && !state.settings.refine_at_rest {
            self.drawn = None;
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
        self.is_refined = false;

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
        if self.stage.is_some() || self.glimpse.is_some() {
            self.renderer.show(corner);
        }
    }

    /// Does a slice of what needs no frame: drawing a thumbnail or a picture to be saved, or else refining the shown one.
    pub fn work_at_rest(&mut self, state: &mut State) -> RestWork {
        // A gallery works only while no model is shown, so the renderer has no picture to lose.
        if let Some(gallery) = &mut state.gallery
            && gallery.draw_next(|subject| subject.draw(&mut self.renderer))
        {
            return RestWork::Shows;
        }

        if state.shot.is_none() {
            self.sitting = None;
            return self.refine(state).unwrap_or_else(|error| {
                state.apply(Command::Fail(error));
                RestWork::Shows
            });
        }

        let command = self
            .advance_sitting(state)
            .unwrap_or_else(Command::CaptureFailed);
        let is_over = !matches!(command, Command::Capturing(_));
        state.apply(command);

        self.sitting.take_if(|_| is_over);
        if is_over {
            RestWork::Shows
        } else {
            RestWork::Continues
        }
    }

    fn refine(&mut self, state: &State) -> Result<RestWork> {
        let (Some(stage), Some(drawn), Some(shown)) = (&mut self.stage, &self.drawn, &state.shown)
        else {
            return Ok(RestWork::None);
        };

        let is_complete = shown.images_left() == 0 && stage.textures.is_uploaded();
        let is_at_rest = drawn.detail == Detail::Still
            && state.detail() == Detail::Still
            && state.opening.is_none();
        if !(state.settings.refine_at_rest && is_complete && is_at_rest) {
            return Ok(RestWork::None);
        }

        stage.model.set_pose(&shown.pose);
        if !std::mem::replace(&mut self.is_refined, true) {
            self.renderer
                .begin_refining(stage, &drawn.view, true, None)?;
            return Ok(RestWork::Continues);
        }
        if !self.renderer.is_refining() {
            return Ok(RestWork::None);
        }

        let has_changed = self.renderer.refine(stage, &drawn.view, SLICE_TIME)?;
        Ok(if has_changed {
            RestWork::Shows
        } else {
            RestWork::Continues
        })
    }

    fn advance_sitting(&mut self, state: &State) -> Result<Command> {
        let changed = || {
            Error::new(
                ErrorKind::Cancelled,
                "the model changed before its picture was finished",
            )
        };
        let (Some(stage), Some(shown), Some((shot, _))) =
            (&mut self.stage, &state.shown, &state.shot)
        else {
            return Err(changed());
        };

        let sitting = match self.sitting.take().filter(|sitting| sitting.shot == *shot) {
            Some(sitting) => sitting,
            None => {
                // A heavy model is refined for its picture only if the user has waited for that in the window.
                let quality = match state.settings.refine_at_rest {
                    false => Quality::Draft,
                    true if self.is_refined && !self.renderer.is_refining() => Quality::Fine,
                    true => Quality::Auto,
                };
                let renderer = Renderer::new(self.renderer.gl())?;

                Sitting {
                    capture: Capture::new(&renderer, stage, shot.view.clone(), shot.size, quality)?,
                    shot: shot.clone(),
                    prepared: stage.model.prepared.clone(),
                    pose: shown.pose.clone(),
                    renderer,
                }
            }
        };

        let Sitting {
            prepared,
            pose,
            renderer,
            capture,
            ..
        } = self.sitting.insert(sitting);
        if !holds(&stage.model, prepared) {
            return Err(changed());
        }

        stage.model.set_pose(pose);
        Ok(match capture.advance(renderer, stage, SLICE_TIME)? {
            Some(image) => Command::Captured(image),
            None => Command::Capturing(capture.fraction(renderer)),
        })
    }

    /// The picture as the window shows it.
    #[cfg(test)]
    pub fn image(&self) -> image::RgbaImage {
        self.renderer.image().unwrap()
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
