//! What is drawn over a robot: link frames, joint axes, centres of mass and inertia boxes.
//!
//! Frames and axes keep their size on the screen, so that they suit a finger as well as a whole world.

use std::f32::consts::FRAC_PI_2;
use std::f64::consts::TAU;

use egui::{Color32, Pos2, Shape, Stroke, Vec2};
use glam::{DAffine3, DQuat, DVec3};

use super::overlay::{Canvas, dark_stroke};
use super::theme::{TOOL_COLOR, axis_color};
use crate::app::shown::Shown;
use crate::inspect::inertia;
use crate::math::{Axis, Bounds};
use crate::scene::Pose;
use crate::scene::robot::{Joint, Robot};

/// Of each kind of mark, no more are drawn. More could not be told apart, and would slow every frame.
const MOST_MARKS: usize = 2000;

// Lengths on the screen, in points.
const FRAME_ARM: f64 = 22.0;
const AXIS_ARM: f64 = 26.0;
const ACTIVE_AXIS_ARM: f64 = 48.0;
const LINK_MASS_RADIUS: f32 = 4.5;
const WHOLE_MASS_RADIUS: f32 = 8.0;

const AXIS_COLOR: Color32 = Color32::from_rgb(240, 215, 130);
const INERTIA_COLOR: Color32 = Color32::from_rgb(205, 125, 235);

pub fn paint(canvas: &Canvas, shown: &Shown) {
    let Some(robot) = shown.robot() else { return };
    let marks = canvas.state.robot_marks;
    let pose = &shown.pose;
    let links = || robot.links.iter().take(MOST_MARKS);

    if marks.inertia_boxes {
        for link in links() {
            if let Some(link_from_box) = link.inertial.as_ref().and_then(inertia::link_from_box) {
                inertia_box(canvas, link.world_from_link(pose) * link_from_box);
            }
        }
    }

    if marks.link_frames {
        for link in links() {
            frame(canvas, link.world_from_link(pose));
        }
    }

    if marks.joint_axes {
        let moving = robot
            .joints
            .iter()
            .filter(|joint| joint.parameter.is_some());
        for joint in moving.take(MOST_MARKS) {
            joint_axis(canvas, robot, joint, pose, false);
        }
    }
    if let Some(active) = canvas.state.active_joint() {
        joint_axis(canvas, robot, &robot.joints[active], pose, true);
    }

    if marks.centers_of_mass {
        let with_mass = links().filter(|link| link.mass() > 0.0);
        for center in with_mass.filter_map(|link| link.center_of_mass(pose)) {
            center_of_mass(canvas, center, LINK_MASS_RADIUS, Color32::WHITE);
        }
        if let Some(center) = robot.center_of_mass(pose) {
            center_of_mass(canvas, center, WHOLE_MASS_RADIUS, TOOL_COLOR);
        }
    }
}

fn frame(canvas: &Canvas, world_from_link: DAffine3) {
    let origin = world_from_link.translation;
    let length = FRAME_ARM * canvas.point_length_at(origin);

    for axis in Axis::ALL {
        let direction = world_from_link
            .transform_vector3(axis.direction())
            .normalize_or_zero();
        canvas.line(
            [origin, origin + direction * length],
            Stroke::new(1.6, axis_color(axis)),
        );
    }
}

/// An arrow along the axis, with a ring around it if the joint turns.
fn joint_axis(canvas: &Canvas, robot: &Robot, joint: &Joint, pose: &Pose, is_active: bool) {
    const RING_SEGMENTS: u32 = 32;

    let world_from_joint = robot.world_from_joint(joint, pose);
    let origin = world_from_joint.translation;
    let Some(axis) = world_from_joint
        .transform_vector3(joint.axis)
        .try_normalize()
    else {
        return;
    };

    let (arm, stroke) = if is_active {
        (ACTIVE_AXIS_ARM, Stroke::new(2.0, TOOL_COLOR))
    } else {
        (AXIS_ARM, Stroke::new(1.3, AXIS_COLOR))
    };
    let arm = arm * canvas.point_length_at(origin);
    let across = axis.any_orthonormal_vector() * arm / 2.0;
    let around = |step: u32| {
        let angle = TAU * f64::from(step) / f64::from(RING_SEGMENTS);
        origin + DQuat::from_axis_angle(axis, angle) * across
    };

    // The barbs lie in the plane of the screen, so that they show from every side.
    let tip = origin + axis * arm;
    let barb = axis.cross(canvas.state.view.camera.back()) * arm * 0.1;
    let neck = tip - axis * arm * 0.2;

    for stroke in [dark_stroke(stroke.width + 1.6, 110), stroke] {
        canvas.line([origin - axis * arm, tip], stroke);
        canvas.line([neck - barb, tip], stroke);
        canvas.line([neck + barb, tip], stroke);
        if joint.turns() {
            canvas.line((0..=RING_SEGMENTS).map(around), stroke);
        }
    }
}

fn inertia_box(canvas: &Canvas, world_from_box: DAffine3) {
    let cube = Bounds::around([DVec3::NEG_ONE, DVec3::ONE]);
    let corners = cube
        .corners()
        .map(|corner| world_from_box.transform_point3(corner));

    // Each bit of an index into a box's corners picks the high end of one axis.
    for low in 0..corners.len() {
        for bit in [1, 2, 4].into_iter().filter(|bit| low & bit == 0) {
            canvas.line(
                [corners[low], corners[low | bit]],
                Stroke::new(1.1, INERTIA_COLOR),
            );
        }
    }
}

/// The usual sign: a disc with two dark quarters.
fn center_of_mass(canvas: &Canvas, point: DVec3, radius: f32, color: Color32) {
    const ARC_SEGMENTS: u8 = 5;

    let Some(center) = canvas.project(point) else {
        return;
    };
    canvas
        .painter
        .circle(center, radius, color, dark_stroke(1.0, 220));

    for quarter in [0.0, 2.0] {
        let on_arc = |step: u8| {
            let angle = (quarter + f32::from(step) / f32::from(ARC_SEGMENTS)) * FRAC_PI_2;
            center + Vec2::angled(angle) * radius
        };
        let outline: Vec<Pos2> = (0..=ARC_SEGMENTS).map(on_arc).chain([center]).collect();
        canvas.painter.add(Shape::convex_polygon(
            outline,
            Color32::from_gray(30),
            Stroke::NONE,
        ));
    }
}
