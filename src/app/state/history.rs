//! Undo and redo for hiding, the section, and the values of joints and morph weights.

use super::State;
use crate::app::action::Action;
use crate::app::command::Command;
use crate::math::Bounds;
use crate::scene::animation::Parameter;
use crate::scene::pose::Overrides;
use crate::view::{InstanceSet, Section};

/// Older steps are forgotten, since each may hold a byte for every instance.
const MAX_STEPS: usize = 100;

/// The part of the state that a command may edit.
#[derive(Clone, Copy)]
enum Aspect {
    Visibility,
    Section,
    Pose,
}

/// One aspect, as it was at some time.
#[derive(PartialEq)]
pub(super) enum Snapshot {
    Visibility {
        hidden: InstanceSet,
        hidden_before_isolating: Option<InstanceSet>,
    },
    /// A section is a share of the model's bounds, so those are kept with it.
    Section(Option<(Section, Bounds)>),
    Pose(Overrides),
}

impl Snapshot {
    fn aspect(&self) -> Aspect {
        match self {
            Self::Visibility { .. } => Aspect::Visibility,
            Self::Section(_) => Aspect::Section,
            Self::Pose(_) => Aspect::Pose,
        }
    }
}

/// A control that sends a command in every frame while it is dragged or typed in.
#[derive(Clone, Copy, PartialEq)]
enum Control {
    Section,
    Joint(usize),
    Link,
    MorphWeight(Parameter),
}

/// What is noted before a command that can be undone.
pub(super) struct Edit {
    before: Snapshot,
    control: Option<Control>,
}

#[derive(Default)]
pub struct History {
    undo: Vec<Snapshot>,
    redo: Vec<Snapshot>,
    /// The control whose further edits belong to the last step.
    gesture: Option<Control>,
}

impl History {
    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }

    pub fn is_in_gesture(&self) -> bool {
        self.gesture.is_some()
    }

    pub(super) fn end_gesture(&mut self) {
        self.gesture = None;
    }

    /// The steps that still hold for a model that was read again. Its parameters may be numbered differently.
    pub(super) fn after_reload(mut self, keeps_parts: bool) -> Self {
        let holds = |step: &Snapshot| match step.aspect() {
            Aspect::Visibility => keeps_parts,
            Aspect::Section => true,
            Aspect::Pose => false,
        };
        self.undo.retain(holds);
        self.redo.retain(holds);
        self.gesture = None;
        self
    }

    fn record(&mut self, edit: Edit) {
        if edit.control.is_some() && edit.control == self.gesture {
            return;
        }

        if self.undo.len() == MAX_STEPS {
            self.undo.remove(0);
        }
        self.undo.push(edit.before);
        self.redo.clear();
        self.gesture = edit.control;
    }
}

impl State {
    /// Returns `None` for a command that cannot be undone.
    pub(super) fn begin_edit(&self, command: &Command) -> Option<Edit> {
        let (aspect, control) = match *command {
            Command::ToggleHidden(_)
            | Command::Do(
                Action::Isolate
                | Action::HideSelection
                | Action::ShowSelection
                | Action::HideMatches
                | Action::ShowAll,
            ) => (Aspect::Visibility, None),

            // A click may put the section on a face.
            Command::Do(Action::Section) | Command::Click(_) => (Aspect::Section, None),
            Command::SetSection(_) => (Aspect::Section, Some(Control::Section)),

            Command::Do(Action::RestPose) => (Aspect::Pose, None),
            Command::SetJoint(joint, _) => (Aspect::Pose, Some(Control::Joint(joint))),
            Command::PullLink(_) => (Aspect::Pose, Some(Control::Link)),
            Command::SetMorphWeight(weight, _) => {
                (Aspect::Pose, Some(Control::MorphWeight(weight)))
            }
            _ => return None,
        };

        let before = self.snapshot(aspect);
        Some(Edit { before, control })
    }

    /// Makes a step of an edit, if it has changed anything.
    pub(super) fn end_edit(&mut self, edit: Edit) {
        if self.snapshot(edit.before.aspect()) != edit.before {
            self.focus.history.record(edit);
        }
    }

    pub(super) fn undo(&mut self) {
        if let Some(step) = self.focus.history.undo.pop() {
            let replaced = self.restore(step);
            self.focus.history.redo.push(replaced);
        }
    }

    pub(super) fn redo(&mut self) {
        if let Some(step) = self.focus.history.redo.pop() {
            let replaced = self.restore(step);
            self.focus.history.undo.push(replaced);
        }
    }

    fn snapshot(&self, aspect: Aspect) -> Snapshot {
        let view = &self.view;
        match aspect {
            Aspect::Visibility => Snapshot::Visibility {
                hidden: view.hidden.clone(),
                hidden_before_isolating: self.focus.hidden_before_isolating.clone(),
            },
            Aspect::Section => Snapshot::Section(view.section.zip(Some(view.bounds))),
            Aspect::Pose => {
                let shown = self.shown.as_ref();
                let overrides = shown.map(|shown| shown.pose.overrides.clone());
                Snapshot::Pose(overrides.unwrap_or_default())
            }
        }
    }

    /// Returns what the snapshot has replaced.
    fn restore(&mut self, snapshot: Snapshot) -> Snapshot {
        let replaced = self.snapshot(snapshot.aspect());
        self.focus.history.end_gesture();

        match snapshot {
            Snapshot::Visibility {
                hidden,
                hidden_before_isolating,
            } => self.restore_visibility(hidden, hidden_before_isolating),
            Snapshot::Section(None) => self.view.section = None,
            Snapshot::Section(Some((section, bounds))) => {
                let bounds_now = std::mem::replace(&mut self.view.bounds, bounds);
                self.view.section = Some(section);
                self.set_bounds(bounds_now);
            }
            Snapshot::Pose(overrides) => self.set_overrides(overrides),
        }
        replaced
    }

    fn restore_visibility(&mut self, hidden: InstanceSet, before_isolating: Option<InstanceSet>) {
        let was_isolating = self.focus.is_isolating();
        self.view.hidden = hidden;
        self.focus.hidden_before_isolating = before_isolating;

        // Isolating moves the camera, and hiding leaves it alone.
        if self.focus.is_isolating() == was_isolating {
            self.leave_fit();
        } else {
            self.fit();
        }
    }
}
