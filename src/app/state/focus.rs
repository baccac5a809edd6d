//! What the user has pointed at: a face, a part, a finding or a warning, with its marks and its line of the file.

use std::sync::Arc;

use glam::DVec2;

use super::State;
use super::history::History;
use super::tape::TapeEnd;
use crate::app::task::{Derived, Workers};
use crate::diagnostic::Result;
use crate::inspect::health::Defect;
use crate::inspect::locate::{self, Marks};
use crate::inspect::outline::Item;
use crate::inspect::pick::Hit;
use crate::inspect::{derived, measure};
use crate::math::Bounds;
use crate::read::excerpt::{self, Excerpt};
use crate::render::Prepared;
use crate::scene::pose::Revision;
use crate::scene::{InstanceId, Place, Scene, SourceFile, Spot};
use crate::view::{InstanceSet, Overlay};

/// The margin around framed marks is the sum of these shares of their own radius and of the model's.
const MARGIN_OF_MARKS: f64 = 0.2;
const MARGIN_OF_MODEL: f64 = 0.06;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Selection {
    Face(Hit),
    Item(Item),
    /// Any set of instances, which the view holds.
    Parts,
    Finding(Defect),
    Warning(usize),
    /// One of a robot's own faults.
    Fault(usize),
}

/// What the markers depend on.
#[derive(Clone, Copy, PartialEq)]
struct MarkersKey {
    selection: Option<Selection>,
    pose: Revision,
    has_skeleton: bool,
}

#[derive(Default)]
pub struct Focus {
    pub selection: Option<Selection>,
    /// The file that defines the selection, and the spot in it.
    pub written: Option<(SourceFile, Spot)>,
    /// For a face of a robot's mesh: the line of the description that placed the mesh.
    pub placed: Option<(SourceFile, Spot)>,
    /// While measuring: the ends that are set so far.
    pub tape: Option<Vec<TapeEnd>>,
    pub history: History,
    /// The row of the outline from which a click with Shift selects.
    pub(super) range_start: Option<Item>,
    pub(super) hidden_before_isolating: Option<InstanceSet>,
    pub(super) markers: Vec<(Overlay, Arc<Prepared>)>,
    /// What the current markers were made for.
    markers_key: Option<MarkersKey>,
    excerpt: Derived<(), Excerpt>,
    placed_excerpt: Derived<(), Excerpt>,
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
            history: self.history.after_reload(keeps_parts),
            hidden_before_isolating,
            ..Self::default()
        }
    }

    pub(super) fn outdate_markers(&mut self) {
        self.markers_key = None;
    }

    pub fn excerpt(&self) -> Option<&Result<Excerpt>> {
        self.excerpt.outcome(&())
    }

    pub fn placed_excerpt(&self) -> Option<&Result<Excerpt>> {
        self.placed_excerpt.outcome(&())
    }
}

fn written_at(scene: &Scene, place: Place) -> (SourceFile, Spot) {
    (scene.files[place.file].clone(), place.spot)
}

/// Reads the text at a spot in the background. Returns it as `file:line: text` once, when it has arrived.
fn read_excerpt(
    excerpt: &mut Derived<(), Excerpt>,
    written: Option<&(SourceFile, Spot)>,
    workers: &Workers,
) -> Option<String> {
    let (file, spot) = written.filter(|(_, spot)| *spot != Spot::Nowhere)?.clone();
    let name = file.name.clone();

    let look_up = move |job: &_| excerpt::look_up(&file, spot, job);
    let has_arrived = excerpt.update((), || workers.start(look_up));
    let Excerpt { line, text } = excerpt.get(&()).filter(|_| has_arrived)?;
    Some(format!("{name}:{line}: {text}"))
}

impl State {
    pub(super) fn set_focus(
        &mut self,
        selection: Option<Selection>,
        instances: InstanceSet,
        written: Option<(SourceFile, Spot)>,
    ) {
        self.focus.selection = selection;
        self.focus.written = written;
        self.focus.excerpt = Derived::default();
        self.focus.placed = None;
        self.focus.placed_excerpt = Derived::default();
        self.focus.range_start = None;
        self.view.selected = instances;
        self.unfold_to_selection();
    }

    pub(super) fn clear_focus(&mut self) {
        self.set_focus(None, InstanceSet::default(), None);
    }

    pub(super) fn click(&mut self, place: DVec2) {
        if self.cutting.is_aligning {
            return self.align_section(place);
        }
        if self.focus.tape.is_some() {
            return self.add_tape_end(place);
        }
        if let Some(bone) = self.bone_at(place) {
            return self.select_bone(bone);
        }
        self.pick(place);
    }

    /// Selects the face at a place in the picture, or nothing.
    pub(super) fn pick(&mut self, place: DVec2) {
        let (Some(shown), Some(hit)) = (&self.shown, self.visible_hit(place)) else {
            return self.clear_focus();
        };
        let scene = shown.scene();

        let face = scene.shape_of(hit.instance).source.face_at(hit.corner);
        let written = face.map(|face| written_at(scene, face.place));
        let instances = InstanceSet::from_iter([hit.instance]);

        // A primitive is written on the very line that places it.
        let placement = shown
            .robot()
            .and_then(|robot| robot.placement_of(scene, hit.instance));
        let placed = placement
            .filter(|placement| scene.nodes[placement.node].is_file)
            .map(|placement| written_at(scene, placement.place));

        self.set_focus(Some(Selection::Face(hit)), instances, written);
        self.focus.placed = placed;
    }

    pub(super) fn instances_of(&self, item: Item) -> InstanceSet {
        let Some(shown) = &self.shown else {
            return InstanceSet::default();
        };
        InstanceSet::from_iter(shown.loaded.outline.instances(shown.scene(), item))
    }

    pub(super) fn select_item(&mut self, item: Item) {
        let Some(shown) = &self.shown else { return };
        if let Item::Node(node) = item
            && shown.loaded.rig.is_bone(node)
        {
            return self.select_bone(node);
        }

        let mut links = shown.robot().into_iter().flat_map(|robot| &robot.links);
        let link = links.find(|link| Item::Node(link.node) == item);
        let written = link.map(|link| written_at(shown.scene(), link.place));
        self.set_focus(
            Some(Selection::Item(item)),
            self.instances_of(item),
            written,
        );
    }

    pub(super) fn show_fault(&mut self, number: usize) {
        let faults = self.shown.as_ref().and_then(|shown| shown.robot_faults());
        let Some(fault) = faults.and_then(|faults| faults.get(number)) else {
            return;
        };

        let written = (fault.file.clone(), fault.spot);
        self.set_focus(
            Some(Selection::Fault(number)),
            InstanceSet::default(),
            Some(written),
        );
    }

    pub(super) fn show_finding(&mut self, kind: Defect) {
        let Some(shown) = &self.shown else { return };
        let Some(report) = shown.health() else { return };
        let scene = shown.scene();
        let selection = Some(Selection::Finding(kind));

        // A missing texture has no place on the model, so the parts that use it are selected instead.
        if kind == Defect::MissingTextures {
            let is_missing = |name: &str| shown.missing_images().any(|missing| missing == name);
            let first_warning = scene
                .warnings
                .iter()
                .find(|warning| warning.subject().is_some_and(is_missing));
            let written = first_warning.and_then(|warning| locate::line_of(scene, warning));
            let users = locate::users_of(scene, is_missing).collect();
            self.set_focus(selection, users, written);
            return;
        }

        let first_place = report.finding(kind).first;
        let written = first_place.map(|place| written_at(scene, place));
        self.set_focus(selection, InstanceSet::default(), written);
        self.frame_marks();
    }

    pub(super) fn show_warning(&mut self, number: usize) {
        let Some(shown) = &self.shown else { return };
        let scene = shown.scene();
        let Some(warning) = scene.warnings.get(number) else {
            return;
        };

        let users = locate::users_of(scene, |name| warning.subject() == Some(name)).collect();
        let written = locate::line_of(scene, warning);
        self.set_focus(Some(Selection::Warning(number)), users, written);
        self.frame_marks();
    }

    fn marks(&self) -> Marks {
        let Some(shown) = &self.shown else {
            return Marks::default();
        };
        let scene = shown.scene();
        let pose = &shown.pose;

        match (self.focus.selection, shown.health()) {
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

    /// Frames the marks, with enough of the model around them to tell where they are.
    fn frame_marks(&mut self) {
        let Marks {
            segments, points, ..
        } = self.marks();
        let bounds = Bounds::around(segments.into_iter().flatten().chain(points));
        if bounds.is_empty() {
            return;
        }

        let margin =
            bounds.radius() * MARGIN_OF_MARKS + self.view.bounds.radius() * MARGIN_OF_MODEL;
        self.frame(&bounds.grown(margin));
    }

    /// Keeps the excerpt of the file and the markers in step with the selection.
    pub(super) fn follow_focus(&mut self) {
        if self.shown.is_some() {
            self.update_excerpt();
            self.update_markers();
        }
    }

    fn update_excerpt(&mut self) {
        let focus = &mut self.focus;
        let workers = &self.workers;

        if let Some(line) = read_excerpt(&mut focus.excerpt, focus.written.as_ref(), workers) {
            (self.console.log)(&format!("At {line}"));
        }
        if let Some(line) = read_excerpt(&mut focus.placed_excerpt, focus.placed.as_ref(), workers)
        {
            (self.console.log)(&format!("Placed at {line}"));
        }
    }

    fn update_markers(&mut self) {
        let Some(shown) = &self.shown else { return };
        let key = MarkersKey {
            selection: self.focus.selection,
            pose: shown.pose.revision,
            has_skeleton: self.view.overlays.contains(&Overlay::Skeleton),
        };
        if self.focus.markers_key == Some(key) {
            return;
        }

        let overlay = match key.selection {
            Some(Selection::Face(_)) => Overlay::Picked,
            _ => Overlay::Flagged,
        };
        let marks = self.marks();
        let mut markers = Vec::new();
        if marks != Marks::default() {
            let scene = derived::markers(&marks.segments, &marks.points);
            markers.push((overlay, Prepared::at_rest(scene)));
        }
        if key.has_skeleton {
            let scene = Overlay::Skeleton.derive(shown.scene(), &shown.pose);
            markers.push((Overlay::Skeleton, Prepared::at_rest(scene)));
        }

        self.focus.markers = markers;
        self.focus.markers_key = Some(key);
        self.set_overlay(Overlay::Picked, overlay == Overlay::Picked);
        self.set_overlay(Overlay::Flagged, overlay == Overlay::Flagged);
    }

    pub(super) fn frame_selection(&mut self) {
        if let Some(bone) = self.selected_bone() {
            return self.frame_bone(bone);
        }

        let Some(shown) = &self.shown else { return };
        let selected: Vec<InstanceId> = self.view.selected.iter().collect();
        let bounds = measure::bounds(shown.scene(), &shown.pose, &selected);
        self.frame(&bounds);
    }

    pub(super) fn toggle_isolation(&mut self) {
        let Some(shown) = &self.shown else { return };

        if let Some(hidden_before) = self.focus.hidden_before_isolating.take() {
            self.view.hidden = hidden_before;
        } else {
            let all = shown.scene().instance_ids();
            let others = all.filter(|&id| !self.view.selected.contains(id)).collect();
            let hidden_before = std::mem::replace(&mut self.view.hidden, others);
            self.focus.hidden_before_isolating = Some(hidden_before);
        }
        self.fit();
    }

    pub(super) fn hide_selection(&mut self) {
        self.leave_fit();
        self.view.hidden = self.view.hidden.union(&self.view.selected);
        self.clear_focus();
    }

    pub(super) fn toggle_hidden(&mut self, item: Item) {
        self.leave_fit();
        self.view.hidden = self.view.hidden.toggled(&self.instances_of(item));
    }
}
