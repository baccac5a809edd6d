//! The face and outline that a section leaves, and putting a section on a clicked face.

use std::sync::Arc;

use glam::DVec2;

use super::State;
use crate::app::task::Derived;
use crate::inspect::pick::Hit;
use crate::inspect::section::{Cut, Plane};
use crate::render::Prepared;
use crate::scene::pose::Revision;
use crate::view::{InstanceSet, Overlay, Section};

#[derive(Default)]
pub struct Cutting {
    /// Whether the next click on a face puts the section there.
    pub is_aligning: bool,
    drawn: Derived<CutKey, DrawnCut>,
}

/// What a cut depends on. No two models have the same pose.
#[derive(PartialEq)]
struct CutKey {
    plane: Plane,
    pose: Revision,
    hidden: InstanceSet,
}

struct DrawnCut {
    cut: Cut,
    face: Arc<Prepared>,
    outline: Arc<Prepared>,
}

impl State {
    /// While the plane moves, it may be of where that was a moment ago.
    pub fn cut(&self) -> Option<&Cut> {
        self.cutting.drawn.latest().map(|drawn| &drawn.cut)
    }

    pub(super) fn follow_section(&mut self) {
        let is_on = self.view.section.is_some();
        self.keep_overlay(Overlay::CutFace, is_on && self.view.shading.fills_faces());
        self.keep_overlay(Overlay::CutOutline, is_on);

        let (Some(section), Some(shown)) = (self.view.section, &self.shown) else {
            self.cutting = Cutting::default();
            return;
        };
        let (scene, pose, hidden) = match self.other_in_place() {
            Some(other) => (
                other.scene.clone(),
                other.pose.clone(),
                InstanceSet::default(),
            ),
            None => (
                shown.scene().clone(),
                shown.pose.clone(),
                self.view.hidden.clone(),
            ),
        };

        let plane = section.cutting_plane(&self.view.bounds);
        let key = CutKey {
            plane,
            pose: pose.revision,
            hidden: hidden.clone(),
        };
        let work = move |job: &_| {
            let instances: Vec<_> = scene
                .instance_ids()
                .filter(|&id| !hidden.contains(id))
                .collect();
            let cut = Cut::new(&scene, &pose, &instances, &plane, job)?;
            Ok(DrawnCut {
                face: Prepared::at_rest(cut.face_scene()),
                outline: Prepared::at_rest(cut.outline_scene()),
                cut,
            })
        };
        self.cutting.drawn.update(key, || self.workers.start(work));
    }

    pub(super) fn section_overlays(&self) -> impl Iterator<Item = (Overlay, &Arc<Prepared>)> {
        let drawn = self.cutting.drawn.latest().into_iter();
        drawn.flat_map(|drawn| {
            [
                (Overlay::CutFace, &drawn.face),
                (Overlay::CutOutline, &drawn.outline),
            ]
        })
    }

    /// What lies at a place in the picture, unless the filled face hides it.
    pub(super) fn visible_hit(&self, place: DVec2) -> Option<Hit> {
        self.hit(place)
            .filter(|hit| !self.is_behind_cut(hit, place))
    }

    /// Whether the filled face hides what was hit at a place in the picture.
    pub(super) fn is_behind_cut(&self, hit: &Hit, place: DVec2) -> bool {
        let probe = self.probe(place);
        let cut = self.cut().filter(|_| self.view.shading.fills_faces());
        let on_face = cut.and_then(|cut| cut.face_point(&probe));
        on_face.is_some_and(|point| point.distance(probe.ray.origin) < hit.distance)
    }

    /// Puts the plane on the face at a place in the picture, and cuts away what lies before that.
    pub(super) fn align_section(&mut self, place: DVec2) {
        let (Some(shown), Some(hit)) = (&self.shown, self.visible_hit(place)) else {
            return;
        };
        let Some(normal) = hit.face_normal(shown.scene(), &shown.pose) else {
            return;
        };

        let toward_viewer = normal * -normal.dot(self.probe(place).ray.direction).signum();
        let section = Section::facing(toward_viewer);
        let level = section.direction.dot(hit.point(shown.scene(), &shown.pose));
        self.view.section = Some(section.at_level(level, &self.view.bounds));
        self.cutting.is_aligning = false;
    }
}
