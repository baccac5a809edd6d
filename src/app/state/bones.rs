//! Finds, selects and frames the bones of a skin.

use glam::DVec2;

use super::{Selection, State};
use crate::inspect::outline::Item;
use crate::inspect::rig;
use crate::scene::NodeId;
use crate::view::{InstanceSet, Overlay};

/// How near a click must be to a joint's dot, and to the line between two, in points.
const JOINT_REACH: f64 = 9.0;
const LINE_REACH: f64 = 4.0;
/// A bone is framed with this share of the model's radius around it, so that its neighbours stay in sight.
const FRAME_MARGIN: f64 = 0.2;

fn distance_to_segment(place: DVec2, [start, end]: [DVec2; 2]) -> f64 {
    let run = end - start;
    let share = (place - start).dot(run) / run.length_squared().max(f64::MIN_POSITIVE);
    place.distance(start + run * share.clamp(0.0, 1.0))
}

fn nearest(gaps: impl Iterator<Item = (NodeId, f64)>, reach: f64) -> Option<NodeId> {
    let within_reach = gaps.filter(|&(_, gap)| gap <= reach);
    let (bone, _) = within_reach.min_by(|(_, a), (_, b)| a.total_cmp(b))?;
    Some(bone)
}

impl State {
    pub fn selected_bone(&self) -> Option<NodeId> {
        let Some(Selection::Item(Item::Node(node))) = self.focus.selection else {
            return None;
        };
        self.shown
            .as_ref()?
            .loaded
            .rig
            .is_bone(node)
            .then_some(node)
    }

    /// The bone at a place in the picture, while the skeleton is shown.
    pub(super) fn bone_at(&self, place: DVec2) -> Option<NodeId> {
        let shown = self.shown.as_ref()?;
        if !self.view.overlays.contains(&Overlay::Skeleton) {
            return None;
        }

        let rig = &shown.loaded.rig;
        let one_point = 2.0 * f64::from(self.view.pixel_scale) / f64::from(self.viewport[1]);
        let seen = |bone: NodeId| {
            let position = shown.pose.world_from_node[bone.index()].translation;
            self.view.camera.project(position)
        };

        let to_joint = |&bone: &NodeId| Some((bone, seen(bone)?.distance(place)));
        // The line to a child is the parent's bone, since it is the parent that turns it.
        let to_line = |&child: &NodeId| {
            let parent = rig.parent_bone(shown.scene(), child)?;
            Some((
                parent,
                distance_to_segment(place, [seen(parent)?, seen(child)?]),
            ))
        };

        nearest(
            rig.bones.iter().filter_map(to_joint),
            JOINT_REACH * one_point,
        )
        .or_else(|| nearest(rig.bones.iter().filter_map(to_line), LINE_REACH * one_point))
    }

    /// No instance is selected with a bone, since the tint would falsify its heat map.
    pub(super) fn select_bone(&mut self, bone: NodeId) {
        let selection = Selection::Item(Item::Node(bone));
        self.set_focus(Some(selection), InstanceSet::default(), None);
        self.set_overlay(Overlay::Skeleton, true);
        self.frame_bone(bone);
    }

    pub(super) fn frame_bone(&mut self, bone: NodeId) {
        let Some(shown) = &self.shown else { return };
        let bounds = rig::bone_bounds(shown.scene(), &shown.pose, bone);
        let margin = self.view.bounds.radius() * FRAME_MARGIN;
        self.frame(&bounds.grown(margin));
    }
}
