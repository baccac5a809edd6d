//! The Joints tab: what is shown of a robot, and a slider for each joint that moves.

use egui::{Button, ScrollArea, Ui};

use super::Board;
use super::dial::{self, Dial};
use super::widgets::{self, fact, heading, note};
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::shown::Shown;
use crate::app::state::{Selection, State};
use crate::inspect::outline::Item;
use crate::inspect::words::rounded;
use crate::scene::InstanceId;
use crate::scene::robot::{Joint, Link, Robot, ShownGeometry};

/// How a joint's value is written.
struct Unit {
    /// In radians or metres.
    size: f64,
    suffix: &'static str,
    decimals: usize,
}

impl Unit {
    fn of(joint: &Joint, state: &State) -> Self {
        let (size, suffix, decimals) = match (joint.turns(), state.settings.shows_radians) {
            (true, false) => (1_f64.to_radians(), "°", 1),
            (true, true) => (1.0, " rad", 3),
            (false, _) => (1.0, " m", 3),
        };
        Self {
            size,
            suffix,
            decimals,
        }
    }
}

pub fn show(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let Some(robot) = shown.robot() else { return };

    ui.add_space(4.0);
    widgets::setting(ui, "Geometry", |ui| geometry_choice(ui, robot, board));
    marks(ui, board);
    if robot.mass() > 0.0 {
        fact(ui, "Mass", kilograms(robot.mass()));
    }

    if !robot.joints.iter().any(|joint| joint.parameter.is_some()) {
        heading(ui, "Joints");
        return note(ui, "None of them moves.");
    }

    ui.separator();
    ui.horizontal(|ui| {
        let reset = ui.add_enabled(board.state.can(Action::RestPose), Button::new("Reset"));
        board.bind(ui, reset, Action::RestPose);
        widgets::from_right(ui, |ui| angle_choice(ui, board));
    });
    note(ui, "Drag a link to move it. Drag beside it to orbit.");

    ui.add_space(2.0);
    ScrollArea::vertical()
        .id_salt("joints")
        .auto_shrink(false)
        .show(ui, |ui| {
            ui.add_space(2.0);
            sliders(ui, robot, shown, board);
        });
}

fn geometry_choice(ui: &mut Ui, robot: &Robot, board: &mut Board) {
    let choices = [
        (
            ShownGeometry::Both,
            "Both",
            robot.has_visuals && robot.has_collisions,
        ),
        (ShownGeometry::Collision, "Collision", robot.has_collisions),
        (ShownGeometry::Visual, "Visual", robot.has_visuals),
    ];

    for (geometry, label, is_there) in choices {
        let is_current = geometry == robot.shown;
        if ui
            .add_enabled(is_there, Button::new(label).selected(is_current))
            .clicked()
            && !is_current
        {
            board.send(Command::SetGeometry(geometry));
        }
    }
}

fn marks(ui: &mut Ui, board: &mut Board) {
    let mut marks = board.state.robot_marks;
    ui.columns_const(|[left, right]| {
        left.checkbox(&mut marks.link_frames, "Link frames");
        left.checkbox(&mut marks.joint_axes, "Joint axes");
        right.checkbox(&mut marks.centers_of_mass, "Centres of mass");
        right.checkbox(&mut marks.inertia_boxes, "Inertia boxes");
    });

    if marks != board.state.robot_marks {
        board.send(Command::SetRobotMarks(marks));
    }
}

fn angle_choice(ui: &mut Ui, board: &mut Board) {
    board.edit_settings(|settings| {
        for (shows_radians, label) in [(true, "Radians"), (false, "Degrees")] {
            let button = Button::new(label).selected(settings.shows_radians == shows_radians);
            if ui.add(button).clicked() {
                settings.shows_radians = shows_radians;
            }
        }
    });
}

fn sliders(ui: &mut Ui, robot: &Robot, shown: &Shown, board: &mut Board) {
    let state = board.state;
    let values = robot.values(&shown.pose);
    let active = state.active_joint();
    let was_active = widgets::remember(ui, ui.scope_id().with("active"), active);

    for (number, joint) in robot.joints.iter().enumerate() {
        if joint.parameter.is_none() {
            continue;
        }

        let unit = Unit::of(joint, state);
        let travel = joint.travel();
        let dial = Dial {
            name: &joint.name,
            leader: joint
                .mimic
                .map(|mimic| robot.joints[mimic.leader].name.as_str()),
            value: values[number] / unit.size,
            range: travel.start() / unit.size..=travel.end() / unit.size,
            suffix: unit.suffix,
            decimals: unit.decimals,
            is_active: active == Some(number),
        };

        // The joint of a link that was just clicked or dragged comes into sight.
        if dial.is_active && active != was_active {
            ui.scroll_to_rect(dial::next_rect(ui), None);
        }
        if let Some(value) = dial.show(ui) {
            board.send(Command::SetJoint(number, value * unit.size));
        }
    }
}

fn kilograms(mass: f64) -> String {
    format!("{} kg", rounded(mass, 4))
}

pub fn link_of(shown: &Shown, instance: InstanceId) -> Option<&Link> {
    let robot = shown.robot()?;
    Some(&robot.links[robot.placement_of(shown.scene(), instance)?.link])
}

/// For the card: the joint that moves the selected link, and the link's mass.
pub fn selection_facts(ui: &mut Ui, shown: &Shown, state: &State) {
    let Some(robot) = shown.robot() else { return };
    if let Some(joint) = state.selected_joint() {
        fact(ui, "Moved by", widgets::name(&robot.joints[joint].name));
    }

    let link = match state.focus.selection {
        Some(Selection::Face(hit)) => link_of(shown, hit.instance),
        Some(Selection::Item(Item::Node(node))) => {
            robot.links.iter().find(|link| link.node == node)
        }
        _ => None,
    };
    if let Some(inertial) = link.and_then(|link| link.inertial) {
        fact(ui, "Mass of the link", kilograms(inertial.mass));
    }
}
