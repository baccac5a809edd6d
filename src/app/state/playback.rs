//! The clock of the animation.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::State;
use crate::math::Bounds;
use crate::scene::animation::Moment;
use crate::scene::{Pose, Scene};

const STEP_SECONDS: f64 = 1.0 / 30.0;
const SAMPLED_POSES: u32 = 12;

#[derive(Default)]
pub struct Playback {
    pub clip: Option<usize>,
    pub span: Range<f64>,
    pub seconds: f64,
    pub is_playing: bool,
    pub loops: bool,
    pub speed: f64,
    pub has_skins: bool,
    /// Around the whole clip, once it has been entered.
    pub bounds: Option<Bounds>,
}

impl Playback {
    pub fn new(scene: &Scene) -> Self {
        let clip = scene.animation.default_clip();
        let span = scene.animation.span(clip);
        let has_skins = scene.instances.iter().any(|instance| {
            instance
                .deformer
                .as_ref()
                .is_some_and(|deformer| deformer.skin.is_some())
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
}

impl State {
    fn pose_at(&mut self, seconds: f64) {
        let Some(shown) = &mut self.shown else { return };
        let Playback { span, clip, .. } = &self.playback;
        let seconds = seconds.min(span.end).max(span.start);
        shown.pose = Arc::new(shown.pose.moved_to(
            shown.scene(),
            Some(Moment {
                seconds,
                clip: *clip,
            }),
        ));
        let (scene, is_first) = (shown.scene(), self.playback.bounds.is_none());
        let around = |pose: &Pose| pose.loose_bounds(scene, scene.instance_ids());
        let at = |step: u32| Moment {
            seconds: span.start
                + (span.end - span.start) * f64::from(step) / f64::from(SAMPLED_POSES),
            clip: *clip,
        };
        let sampled = || {
            (0..=SAMPLED_POSES)
                .map(|step| around(&shown.pose.moved_to(scene, Some(at(step)))))
                .fold(Bounds::EMPTY, Bounds::union)
        };
        self.view.bounds = self
            .playback
            .bounds
            .unwrap_or_else(sampled)
            .union(around(&shown.pose));
        self.playback.bounds = Some(self.view.bounds);
        // An animation may take place far from the pose that the file writes.
        if is_first {
            self.stay_fitted();
        }
        self.playback.seconds = seconds;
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
        (self.playback.clip, self.playback.span, self.playback.bounds) =
            (clip, animation.span(clip), None);
        self.pose_at(self.playback.span.start);
    }

    /// Goes on in a reloaded model where the one before was.
    pub(super) fn resume(&mut self, earlier: Playback, moment: Option<Moment>) {
        (self.playback.loops, self.playback.speed) = (earlier.loops, earlier.speed);
        if let Some(moment) = moment.filter(|_| self.can(crate::app::action::Action::Play)) {
            self.set_clip(moment.clip);
            self.pose_at(moment.seconds);
            self.playback.is_playing = earlier.is_playing;
        }
    }

    pub(super) fn toggle_playing(&mut self) {
        self.playback.is_playing = !self.playback.is_playing;
        if self.playback.is_playing && self.playback.seconds >= self.playback.span.end {
            self.playback.seconds = self.playback.span.start;
        }
    }

    pub(super) fn play(&mut self, elapsed: Duration) {
        let Playback {
            span,
            seconds,
            is_playing: true,
            loops,
            speed,
            ..
        } = &self.playback
        else {
            return;
        };
        let (length, since_start) = (
            span.end - span.start,
            seconds - span.start + elapsed.as_secs_f64() * speed,
        );
        let goes_on = length > 0.0 && (*loops || since_start < length);
        self.pose_at(
            span.start
                + if goes_on {
                    since_start % length
                } else {
                    length
                },
        );
        self.playback.is_playing = goes_on;
    }
}
