//! The clock of the animation.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::State;
use crate::app::action::Action;
use crate::math::Bounds;
use crate::scene::animation::Moment;
use crate::scene::{Pose, Scene};

const STEP_SECONDS: f64 = 1.0 / 30.0;
/// A clip's bounds are sampled at the ends of this many equal intervals.
const SAMPLED_INTERVALS: u32 = 12;

#[derive(Default)]
pub struct Playback {
    pub clip: Option<usize>,
    pub span: Range<f64>,
    pub seconds: f64,
    pub is_playing: bool,
    pub loops: bool,
    pub speed: f64,
    pub has_skins: bool,
    /// The box around the whole clip. It is known once the model has been posed in the clip.
    pub bounds: Option<Bounds>,
}

impl Playback {
    pub fn new(scene: &Scene) -> Self {
        let clip = scene.animation.default_clip();
        let span = scene.animation.span(clip);
        let has_skins = scene.instances.iter().any(|instance| {
            let deformer = instance.deformer.as_ref();
            deformer.is_some_and(|deformer| deformer.skin.is_some())
        });

        Self {
            clip,
            seconds: span.start,
            span,
            is_playing: false,
            loops: true,
            speed: 1.0,
            has_skins,
            bounds: None,
        }
    }

    /// Estimates the box around the whole clip from evenly spaced poses.
    fn sample_bounds(&self, scene: &Scene, pose: &Pose) -> Bounds {
        let length = self.span.end - self.span.start;

        let mut bounds = Bounds::EMPTY;
        for step in 0..=SAMPLED_INTERVALS {
            let moment = Moment {
                seconds: self.span.start + length * f64::from(step) / f64::from(SAMPLED_INTERVALS),
                clip: self.clip,
            };
            let sample = pose.moved_to(scene, Some(moment));
            bounds = bounds.union(sample.loose_bounds(scene, scene.instance_ids()));
        }
        bounds
    }
}

impl State {
    fn pose_at(&mut self, seconds: f64) {
        let Some(shown) = &mut self.shown else { return };
        let playback = &mut self.playback;

        let seconds = seconds.min(playback.span.end).max(playback.span.start);
        let moment = Moment {
            seconds,
            clip: playback.clip,
        };
        shown.pose = Arc::new(shown.pose.moved_to(shown.scene(), Some(moment)));
        playback.seconds = seconds;

        // The samples may miss an extreme, so the bounds grow with every pose that is shown.
        let scene = shown.scene();
        let is_first_pose = playback.bounds.is_none();
        let clip_bounds = playback
            .bounds
            .unwrap_or_else(|| playback.sample_bounds(scene, &shown.pose));
        let pose_bounds = shown.pose.loose_bounds(scene, scene.instance_ids());
        self.view.bounds = clip_bounds.union(pose_bounds);
        playback.bounds = Some(self.view.bounds);

        // An animation may take place far from the rest pose.
        if is_first_pose {
            self.stay_fitted();
        }
    }

    pub(super) fn seek(&mut self, seconds: f64) {
        self.navigation.moved_at = Some(self.now);
        self.playback.is_playing = false;
        self.pose_at(seconds);
    }

    pub(super) fn step_in_time(&mut self, steps: f64) {
        self.playback.is_playing = false;
        self.pose_at(self.playback.seconds + steps * STEP_SECONDS);
    }

    pub(super) fn set_clip(&mut self, clip: Option<usize>) {
        let Some(shown) = &self.shown else { return };
        let animation = &shown.scene().animation;
        let clip = clip
            .filter(|&clip| clip < animation.clips.len())
            .or(animation.default_clip());

        self.playback.clip = clip;
        self.playback.span = animation.span(clip);
        self.playback.bounds = None;
        self.pose_at(self.playback.span.start);
    }

    /// Continues in a reloaded model from where the playback was before.
    pub(super) fn resume(&mut self, earlier: Playback, moment: Option<Moment>) {
        self.playback.loops = earlier.loops;
        self.playback.speed = earlier.speed;

        if let Some(moment) = moment
            && self.can(Action::Play)
        {
            self.set_clip(moment.clip);
            self.pose_at(moment.seconds);
            self.playback.is_playing = earlier.is_playing;
        }
    }

    /// Plays a model that has just been opened. A robot waits, since its joints are what it is opened for.
    pub(super) fn start_playing(&mut self) {
        let is_robot = self
            .shown
            .as_ref()
            .is_some_and(|shown| shown.robot().is_some());
        if self.can(Action::Play) && !self.playback.span.is_empty() && !is_robot {
            self.pose_at(self.playback.span.start);
            self.playback.is_playing = true;
        }
    }

    pub(super) fn toggle_playing(&mut self) {
        self.playback.is_playing = !self.playback.is_playing;
        if self.playback.is_playing && self.playback.seconds >= self.playback.span.end {
            self.playback.seconds = self.playback.span.start;
        }
    }

    pub(super) fn play(&mut self, elapsed: Duration) {
        let playback = &self.playback;
        if !playback.is_playing {
            return;
        }

        let Range { start, end } = playback.span;
        let length = end - start;
        let since_start = playback.seconds - start + elapsed.as_secs_f64() * playback.speed;
        let keeps_playing = length > 0.0 && (playback.loops || since_start < length);
        let offset = if keeps_playing {
            since_start % length
        } else {
            length
        };

        self.pose_at(start + offset);
        self.playback.is_playing = keeps_playing;
    }
}
