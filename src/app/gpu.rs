//! Keeps the GPU in step with the state: uploads in slices, frees what is gone, and draws only what has changed.

use std::sync::Arc;
use std::time::Instant;

use image::RgbaImage;

use super::command::{Command, Frame};
use super::shown::Shown;
use super::state::{Reason, State};
use crate::diagnostic::Result;
use crate::gl::Gl;
use crate::render::{Detail, Layer, Prepared, Renderer, Stage};
use crate::view::{InstanceSet, View};

/// About 10 ms of copying.
const BYTES_PER_FRAME: usize = 32 << 20;

/// All that decides the picture.
#[derive(PartialEq)]
struct Drawn {
    view: View,
    size: [u32; 2],
    detail: Detail,
    moment: Option<crate::scene::animation::Moment>,
}

pub struct Gpu {
    renderer: Renderer,
    stage: Option<Stage>,
    incoming: Option<Stage>,
    drawn: Option<Drawn>,
    /// Whether the driver has refused an overlay or the light copy of this model; it is not asked again.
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
        let bytes_left = &mut { BYTES_PER_FRAME };
        match self.upload_incoming(state, bytes_left) {
            Ok(false) => {}
            Ok(true) => {
                state.apply(Command::Uploaded(Ok(())));
                state.tick(state.now);
                (self.stage, self.drawn, self.is_full) = (self.incoming.take(), None, false);
            }
            Err(error) => {
                self.incoming = None;
                state.apply(Command::Uploaded(Err(error)));
            }
        }
        if let Err(error) = self.upload_extras(state, bytes_left) {
            self.is_full = true;
            state.apply(Command::Fail(error));
        }
        *bytes_left == 0
    }

    /// Returns whether the new model is ready to be shown.
    fn upload_incoming(&mut self, state: &mut State, bytes_left: &mut usize) -> Result<bool> {
        let (gl, kept) = (self.renderer.gl(), self.incoming.take());
        let Some((reason, shown)) = state
            .opening
            .as_mut()
            .and_then(|opening| Some((opening.reason, opening.incoming_mut()?)))
        else {
            return Ok(false);
        };
        let stage = self.incoming.insert(
            match kept.filter(|stage| holds(&stage.model, &shown.loaded.prepared)) {
                Some(stage) => stage,
                None => Stage::new(Layer::new(gl, shown.loaded.prepared.clone())?),
            },
        );
        stage.model.upload(bytes_left)?;
        // A new model shows before its textures; the same one again must not flash white.
        let waits = reason != Reason::Opened;
        if waits {
            upload_textures(gl, stage, shown, bytes_left)?;
        }
        Ok(stage.model.is_uploaded()
            && (!waits || shown.images_left() == 0 && stage.textures.is_uploaded()))
    }

    fn upload_extras(&mut self, state: &mut State, bytes_left: &mut usize) -> Result<()> {
        let gl = &self.renderer.gl().clone();
        let (Some(stage), Some(shown)) = (&mut self.stage, &mut state.shown) else {
            (self.stage, self.drawn) = (None, None);
            return Ok(());
        };
        let textures_before = stage.textures.ready_count();
        let textures = upload_textures(gl, stage, shown, bytes_left);
        let mut has_changed = stage.textures.ready_count() != textures_before;

        let preview = shown
            .preview(&state.view)
            .map(|preview| preview.prepared.clone());
        stage.preview.take_if(|layer| {
            !preview
                .as_ref()
                .is_some_and(|preview| holds(layer, preview))
        });
        if let (None, Some(preview)) = (&stage.preview, preview.filter(|_| !self.is_full)) {
            stage.preview = Some(Layer::uploaded(gl, preview)?);
        }

        let mut held = std::mem::take(&mut stage.overlays);
        for (overlay, prepared) in state.overlays() {
            let mut layer = match held.iter().position(|(_, layer)| holds(layer, prepared)) {
                Some(place) => held.swap_remove(place).1,
                None if self.is_full => continue,
                None => Layer::new(gl, prepared.clone())?,
            };
            if !layer.is_uploaded() {
                layer.upload(bytes_left)?;
                has_changed |= layer.is_uploaded();
            }
            stage.overlays.push((overlay, layer));
        }
        self.drawn.take_if(|_| has_changed || !held.is_empty());
        textures
    }

    /// Brings the picture up to the state. Returns whether that took drawing.
    pub fn draw(&mut self, state: &mut State, detail: Detail) -> bool {
        let (Some(stage), Some(shown)) = (&mut self.stage, &state.shown) else {
            return false;
        };
        let mut view = state.view.clone();
        // Colouring the only part in sight would tell nothing, and hide its own colours.
        if shown.scene().instances.len() == 1 || state.focus.is_isolating() {
            view.selected = InstanceSet::default();
        }
        let wanted = Drawn {
            view,
            size: state.viewport,
            detail,
            moment: shown.pose.moment,
        };
        let is_as_good = |drawn: &Drawn| {
            (&drawn.view, drawn.size, drawn.moment) == (&wanted.view, wanted.size, wanted.moment)
                && (drawn.detail == detail || detail != Detail::Still)
        };
        if self.drawn.as_ref().is_some_and(is_as_good) {
            return false;
        }
        let began = Instant::now();
        stage.model.set_pose(&shown.pose);
        let outcome = self.renderer.draw(stage, &wanted.view, wanted.size, detail);
        self.renderer.gl().finish();
        self.drawn = Some(wanted);
        let frame = |draw_calls: usize| Frame {
            seconds: began.elapsed().as_secs_f64(),
            draw_calls,
            is_simplified: detail == Detail::Simplified,
        };
        state.apply(
            outcome
                .map(frame)
                .map_or_else(Command::Fail, Command::Drawn),
        );
        true
    }

    /// Puts the picture in the window, with its bottom left corner at a pixel.
    pub fn show(&self, corner: [i32; 2], background: [u8; 3]) {
        let gl = self.renderer.gl();
        gl.bind_window();
        gl.clear(Some(background));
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
    shown
        .pictures
        .drain(..)
        .for_each(|(id, picture)| stage.textures.add(id, picture));
    stage.textures.upload(gl, bytes_left)
}
