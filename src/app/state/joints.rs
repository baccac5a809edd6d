//! Moves a robot's joints: to a value, or so that a dragged link follows the pointer.

use std::f64::consts::{PI, TAU};

use glam::{DQuat, DVec2, DVec3};

use super::{Selection, State};
use crate::app::shown::Shown;
use crate::diagnostic::printable;
use crate::inspect::outline::Item;
use crate::scene::pose::Overrides;
use crate::scene::robot::{Joint, Robot};

/// The search for a dragged joint's value starts with steps of this many radians, or radii of the model.
const FIRST_STEP: f64 = 0.1;
/// Enough to go half a turn, and then to halve the step until it is far below a pixel.
const SEARCH_STEPS: usize = 64;

/// What is drawn over a robot.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RobotMarks {
    pub link_frames: bool,
    pub joint_axes: bool,
    pub centers_of_mass: bool,
    pub inertia_boxes: bool,
}

/// A point of a link, and the path on which its joint takes it. All of it is as it was when the drag began.
#[derive(Clone, Copy)]
pub(super) struct HeldLink {
    /// The joint that moves the link.
    joint: usize,
    /// The joint whose value is set: another one, if `joint` is a mimic.
    leader: usize,
    leader_value: f64,
    /// How far `joint` moves for each unit of its leader.
    multiplier: f64,
    turns: bool,
    point: DVec3,
    origin: DVec3,
    axis: DVec3,
}

impl HeldLink {
    fn point_at(&self, leader_value: f64) -> DVec3 {
        let moved = (leader_value - self.leader_value) * self.multiplier;
        if self.turns {
            self.origin + DQuat::from_axis_angle(self.axis, moved) * (self.point - self.origin)
        } else {
            self.point + self.axis * moved
        }
    }
}

/// Walks downhill from a value, within a joint's limits.
///
/// Unlike a ray cast onto the joint's plane, this neither leaps nor fails where that plane is seen edge on.
fn descend(joint: &Joint, start: f64, mut step: f64, cost: impl Fn(f64) -> f64) -> f64 {
    let mut best = start;
    for _ in 0..SEARCH_STEPS {
        let neighbours = [best - step, best + step].map(|value| joint.clamped(value));
        match neighbours
            .into_iter()
            .find(|&value| cost(value) < cost(best))
        {
            Some(better) => best = better,
            None => step /= 2.0,
        }
    }
    best
}

/// What sets one free joint, within its limits, and the joints that mimic it.
fn setting(robot: &Robot, number: usize, value: f64) -> Overrides {
    let mut values = vec![0.0; robot.joints.len()];
    values[number] = robot.joints[number].clamped(value);
    let all = robot.overrides(&values);

    let joints = robot.joints.iter().enumerate();
    joints
        .filter(|(own, joint)| joint.mimic.map_or(*own, |mimic| mimic.leader) == number)
        .filter_map(|(_, joint)| all.get_key_value(&joint.parameter?))
        .map(|(&parameter, &value)| (parameter, value))
        .collect()
}

/// What gives the joints of `now` the values that were set in `before`. They are matched by name.
pub(super) fn carried_over(before: &Shown, now: &Shown) -> Overrides {
    let mut changes = Overrides::new();
    let Some((old_robot, robot)) = before.robot().zip(now.robot()) else {
        return changes;
    };

    for (old, value) in old_robot.joints.iter().zip(old_robot.values(&before.pose)) {
        let was_set = old
            .parameter
            .is_some_and(|parameter| before.pose.overrides.contains_key(&parameter));
        let is_same = |joint: &Joint| {
            joint.name == old.name && joint.is_free() && joint.turns() == old.turns()
        };

        if was_set && let Some(number) = robot.joints.iter().position(is_same) {
            changes.extend(setting(robot, number, value));
        }
    }
    changes
}

impl State {
    pub(super) fn set_joint(&mut self, number: usize, value: f64) {
        let Some(robot) = self.shown.as_ref().and_then(Shown::robot) else {
            return;
        };
        if robot.joints.get(number).is_some_and(Joint::is_free) {
            self.pose_by_hand(setting(robot, number, value));
        }
    }

    pub fn has_movable_link_at(&self, place: DVec2) -> bool {
        self.link_at(place).is_some()
    }

    pub(super) fn link_at(&self, place: DVec2) -> Option<HeldLink> {
        let shown = self.shown.as_ref()?;
        let robot = shown.robot()?;
        let scene = shown.scene();

        let hit = self.hit(place)?;
        let number = robot.mover_of(scene, scene.instances[hit.instance].node)?;
        let joint = &robot.joints[number];
        let leader = joint.mimic.map_or(number, |mimic| mimic.leader);
        let world_from_joint = robot.world_from_joint(joint, &shown.pose);

        robot.joints[leader].is_free().then(|| HeldLink {
            joint: number,
            leader,
            leader_value: robot.values(&shown.pose)[leader],
            multiplier: joint.mimic.map_or(1.0, |mimic| mimic.multiplier),
            turns: joint.turns(),
            point: hit.point(scene, &shown.pose),
            origin: world_from_joint.translation,
            axis: world_from_joint
                .transform_vector3(joint.axis)
                .normalize_or(DVec3::X),
        })
    }

    /// Brings the held point as near to a place in the picture as its joint allows.
    pub(super) fn pull_link(&mut self, place: DVec2) {
        let (Some(held), Some(shown)) = (self.held_link, &self.shown) else {
            return;
        };
        let Some(robot) = shown.robot() else { return };
        let leader = &robot.joints[held.leader];

        let gap = |value: f64| {
            let seen = self.view.camera.project(held.point_at(value));
            seen.map_or(f64::INFINITY, |seen| seen.distance(place))
        };
        let unit = if leader.turns() {
            1.0
        } else {
            self.view.bounds.radius()
        };
        let start = robot.values(&shown.pose)[held.leader];
        let mut value = descend(leader, start, FIRST_STEP * unit, gap);

        // A wheel may go round and round, and yet stays on its slider.
        if leader.turns() && leader.limits().is_none() && held.leader == held.joint {
            value = (value + PI).rem_euclid(TAU) - PI;
        }
        self.set_joint(held.leader, value);
    }

    pub(super) fn release_link(&mut self) {
        if let Some(held) = self.held_link.take()
            && let Some(shown) = &self.shown
            && let Some(robot) = shown.robot()
        {
            let name = printable(&robot.joints[held.leader].name);
            let value = robot.values(&shown.pose)[held.leader];
            (self.console.log)(&format!("Moved {name} to {value:.4}"));
        }
    }

    pub fn held_joint(&self) -> Option<usize> {
        self.held_link.map(|held| held.joint)
    }

    /// The joint that moves the selected face or node.
    pub fn selected_joint(&self) -> Option<usize> {
        let shown = self.shown.as_ref()?;
        let scene = shown.scene();
        let node = match self.focus.selection? {
            Selection::Face(hit) => scene.instances[hit.instance].node,
            Selection::Item(Item::Node(node)) => node,
            _ => return None,
        };
        shown.robot()?.mover_of(scene, node)
    }

    /// The joint that the user is concerned with.
    pub fn active_joint(&self) -> Option<usize> {
        self.held_joint().or_else(|| self.selected_joint())
    }
}
