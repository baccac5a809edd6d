//! What the user has pointed at: a face, a part, a finding or a warning, with its marks and its line of the file.

use std::sync::Arc;

use glam::{DVec2, DVec3};

use super::State;
use crate::app::task::Derived;
use crate::diagnostic::Result;
use crate::inspect::health::Kind;
use crate::inspect::locate::{self, Marks};
use crate::inspect::outline::Item;
use crate::inspect::pick::Hit;
use crate::inspect::{derived, measure};
use crate::math::Bounds;
use crate::read::excerpt::{self, Excerpt};
use crate::render::Prepared;
use crate::scene::animation::Moment;
use crate::scene::{InstanceId, Place, Scene, SourceFile, Spot};
use crate::view::{InstanceSet, Overlay};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Selection {
    Face(Hit),
    Item(Item),
    Finding(Kind),
    Warning(usize),
}

#[derive(Default)]
pub struct Focus {
    pub subject: Option<Selection>,
    /// Where the subject is written.
    pub written: Option<(SourceFile, Spot)>,
    /// While measuring: the ends that are set so far.
    pub tape: Option<Vec<Hit>>,
    pub(super) hidden_before_isolating: Option<InstanceSet>,
    pub(super) markers: Vec<(Overlay, Arc<Prepared>)>,
    /// What the markers were made for: the subject, the moment, and whether the skeleton is among them.
    marked: Option<(Option<Selection>, Option<Moment>, bool)>,
    excerpt: Derived<(), Excerpt>,
}

impl Focus {
    pub fn is_isolating(&self) -> bool {
        self.hidden_before_isolating.is_some()
    }

    /// What still holds for a model that was read again. Faces and findings may have changed, even where parts have not.
    pub(super) fn after_reload(self, keeps_parts: bool) -> Self {
        let hidden_before_isolating = self.hidden_before_isolating.filter(|_| keeps_parts);
        Self {
            tape: self.tape.map(|_| Vec::new()),
            hidden_before_isolating,
            ..Self::default()
        }
    }

    pub fn excerpt(&self) -> Option<&Result<Excerpt>> {
        self.excerpt.outcome(&())
    }
}

fn written_at(scene: &Scene, place: Place) -> (SourceFile, Spot) {
    (scene.files[place.file].clone(), place.spot)
}

impl State {
    fn set_focus(
        &mut self,
        subject: Option<Selection>,
        selected: InstanceSet,
        written: Option<(SourceFile, Spot)>,
    ) {
        (self.focus.subject, self.view.selected, self.focus.written) = (subject, selected, written);
        self.focus.excerpt = Derived::default();
    }

    pub(super) fn clear_focus(&mut self) {
        self.set_focus(None, InstanceSet::default(), None);
    }

    pub(super) fn click(&mut self, place: DVec2) {
        let (hit, probe) = (self.hit(place), self.probe(place));
        let Some(shown) = &self.shown else { return };
        let scene = shown.scene();
        match (&mut self.focus.tape, hit) {
            (Some(tape), Some(hit)) => {
                tape.truncate(tape.len() % 2);
                tape.push(hit.snapped(scene, &shown.pose, &probe));
            }
            (Some(_), None) => {}
            (None, Some(hit)) => {
                let written = scene
                    .shape_of(hit.instance)
                    .source
                    .face_at(hit.corner)
                    .map(|face| written_at(scene, face.place));
                self.set_focus(
                    Some(Selection::Face(hit)),
                    [hit.instance].into_iter().collect(),
                    written,
                );
            }
            (None, None) => self.clear_focus(),
        }
    }

    fn instances_of(&self, item: Item) -> Vec<InstanceId> {
        self.shown.as_ref().map_or_else(Vec::new, |shown| {
            shown.loaded.outline.instances(shown.scene(), item)
        })
    }

    pub(super) fn select_item(&mut self, item: Item) {
        self.set_focus(
            Some(Selection::Item(item)),
            self.instances_of(item).into_iter().collect(),
            None,
        );
    }

    pub(super) fn show_finding(&mut self, kind: Kind) {
        let Some((scene, report)) = self
            .shown
            .as_ref()
            .and_then(|shown| Some((shown.scene(), shown.health()?)))
        else {
            return;
        };
        let written = report
            .finding(kind)
            .first
            .map(|place| written_at(scene, place));
        if kind == Kind::MissingTextures {
            let missing = |name: &str| {
                scene
                    .images
                    .iter()
                    .any(|image| image.found.is_none() && image.written == name)
            };
            let first = scene
                .warnings
                .iter()
                .find(|warning| warning.subject().is_some_and(missing));
            let written = first.and_then(|warning| locate::line_of(scene, warning));
            return self.set_focus(
                Some(Selection::Finding(kind)),
                locate::users_of(scene, missing).collect(),
                written,
            );
        }
        self.set_focus(
            Some(Selection::Finding(kind)),
            InstanceSet::default(),
            written,
        );
        self.frame_marks();
    }

    pub(super) fn show_warning(&mut self, number: usize) {
        let Some(scene) = self.shown.as_ref().map(|shown| shown.scene()) else {
            return;
        };
        let Some(warning) = scene.warnings.get(number) else {
            return;
        };
        let users = locate::users_of(scene, |name| warning.subject() == Some(name)).collect();
        self.set_focus(
            Some(Selection::Warning(number)),
            users,
            locate::line_of(scene, warning),
        );
        self.frame_marks();
    }

    fn marks(&self) -> Marks {
        let Some(shown) = &self.shown else {
            return Marks::default();
        };
        let (scene, pose) = (shown.scene(), &shown.pose);
        match (self.focus.subject, shown.health()) {
            (Some(Selection::Face(hit)), _) => locate::face(scene, pose, hit.instance, hit.corner),
            (Some(Selection::Finding(kind)), Some(report)) => {
                locate::finding(scene, pose, report, kind)
            }
            (Some(Selection::Warning(number)), _) => {
                locate::warning(scene, pose, &scene.warnings[number])
            }
            _ => Marks::default(),
        }
    }

    /// With enough around them to tell where they are.
    fn frame_marks(&mut self) {
        let marks = self.marks();
        let bounds = Bounds::around(
            marks
                .segments
                .into_flattened()
                .into_iter()
                .chain(marks.points),
        );
        if !bounds.is_empty() {
            self.frame(&bounds.grown(bounds.radius() * 0.2 + self.view.bounds.radius() * 0.06));
        }
    }

    pub(super) fn follow_focus(&mut self) {
        let Some(shown) = &self.shown else { return };
        if let Some((file, spot)) = self
            .focus
            .written
            .clone()
            .filter(|(_, spot)| *spot != Spot::Nowhere)
        {
            let name = file.name.clone();
            if self.focus.excerpt.update((), || {
                self.workers
                    .start(move |job| excerpt::look_up(&file, spot, job))
            }) && let Some(Excerpt { line, text }) = self.focus.excerpt.get(&())
            {
                (self.console.log)(&format!("At {name}:{line}: {text}"));
            }
        }
        let has_skeleton = self.view.overlays.contains(&Overlay::Skeleton);
        let wanted = (self.focus.subject, shown.pose.moment, has_skeleton);
        if self.focus.marked.replace(wanted) != Some(wanted) {
            let (marks, overlay) = (
                self.marks(),
                if let Some(Selection::Face(_)) = wanted.0 {
                    Overlay::Picked
                } else {
                    Overlay::Flagged
                },
            );
            let marks = (marks != Marks::default())
                .then(|| (overlay, derived::markers(&marks.segments, &marks.points)));
            let skeleton = has_skeleton.then(|| {
                (
                    Overlay::Skeleton,
                    Overlay::Skeleton.derive(shown.scene(), &shown.pose),
                )
            });
            self.focus.markers = marks
                .into_iter()
                .chain(skeleton)
                .map(|(overlay, scene)| (overlay, Prepared::at_rest(scene)))
                .collect();
            self.set_overlay(Overlay::Picked, overlay == Overlay::Picked);
            self.set_overlay(Overlay::Flagged, overlay == Overlay::Flagged);
        }
    }

    /// The ends of the measuring tape, as the model is posed now.
    pub fn tape_ends(&self) -> Vec<DVec3> {
        let hits = self.focus.tape.iter().flatten();
        hits.filter_map(|hit| {
            self.shown
                .as_ref()
                .map(|shown| hit.point(shown.scene(), &shown.pose))
        })
        .collect()
    }

    pub(super) fn frame_selection(&mut self) {
        let Some(shown) = &self.shown else { return };
        self.frame(&measure::bounds(
            shown.scene(),
            &shown.pose,
            &self.view.selected.iter().collect::<Vec<_>>(),
        ));
    }

    pub(super) fn toggle_isolation(&mut self) {
        let Some(shown) = &self.shown else { return };
        match self.focus.hidden_before_isolating.take() {
            Some(hidden) => self.view.hidden = hidden,
            None => {
                let others = shown
                    .scene()
                    .instance_ids()
                    .filter(|&id| !self.view.selected.contains(id))
                    .collect();
                self.focus.hidden_before_isolating =
                    Some(std::mem::replace(&mut self.view.hidden, others));
            }
        }
        self.fit();
    }

    pub(super) fn hide_selection(&mut self) {
        self.leave_fit();
        self.view.hidden = self
            .view
            .hidden
            .iter()
            .chain(self.view.selected.iter())
            .collect();
        self.clear_focus();
    }

    pub(super) fn toggle_hidden(&mut self, item: Item) {
        self.leave_fit();
        let (own, hidden): (InstanceSet, _) = (
            self.instances_of(item).into_iter().collect(),
            &self.view.hidden,
        );
        self.view.hidden = match own.iter().all(|id| hidden.contains(id)) {
            true => hidden.iter().filter(|&id| !own.contains(id)).collect(),
            false => hidden.iter().chain(own.iter()).collect(),
        };
    }
}
