//! The selected bone in the picture and on the card, and the bones that hold a picked vertex.

use egui::{Color32, Label, RichText, Stroke, Ui};
use glam::{DVec3, EulerRot};

use super::Board;
use super::overlay::{Canvas, dark_stroke};
use super::widgets::{self, ROW_HEIGHT, fact};
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::shown::Shown;
use crate::diagnostic::thousands;
use crate::inspect::outline::Item;
use crate::inspect::pick::Hit;
use crate::inspect::rig;
use crate::inspect::words::coordinates;
use crate::scene::NodeId;

/// The sizes for which [`coordinates`] gives one decimal, and three.
const ANGLE_SCALE: f64 = 1000.0;
const FACTOR_SCALE: f64 = 10.0;
/// A longer list of a vertex's bones scrolls.
const MOST_WEIGHT_ROWS: usize = 6;

/// Highlights the selected bone: its joint, and the lines to its children.
pub fn paint(canvas: &Canvas, shown: &Shown) {
    let Some(bone) = canvas.state.selected_bone() else {
        return;
    };
    let position = |node: NodeId| shown.pose.world_from_node[node.index()].translation;
    let bones = shown.loaded.rig.bones.iter();

    for &child in bones.filter(|&&child| shown.scene().nodes[child].parent == Some(bone)) {
        let ends = [position(bone), position(child)];
        canvas.line(ends, dark_stroke(5.0, 160));
        canvas.line(ends, Stroke::new(2.5, Color32::WHITE));
    }
    if let Some(center) = canvas.project(position(bone)) {
        canvas
            .painter
            .circle(center, 5.5, Color32::WHITE, dark_stroke(1.5, 200));
    }
}

/// A bone's transform in the shown pose, relative to its parent.
pub fn bone_facts(ui: &mut Ui, bone: NodeId, shown: &Shown, board: &mut Board) {
    let scene = shown.scene();
    let node = &scene.nodes[bone];
    let parent_from_bone = node.transform(&shown.pose.parameters);

    if let Some(parent) = node.parent {
        fact(ui, "Parent", widgets::name(&scene.nodes[parent].name));
    }
    let translation = parent_from_bone.translation;
    let model_radius = board.state.view.bounds.radius();
    fact(
        ui,
        "Translation",
        coordinates(translation, translation.length().max(model_radius)),
    );

    // A bone that is scaled to nothing has no rotation.
    if parent_from_bone.matrix3.determinant().is_normal() {
        let (scale, rotation, _) = parent_from_bone.to_scale_rotation_translation();
        let angles =
            DVec3::from(rotation.normalize().to_euler(EulerRot::XYZEx)).map(f64::to_degrees);
        fact(
            ui,
            "Rotation X, Y, Z",
            coordinates(angles, ANGLE_SCALE).replace(',', "°,") + "°",
        );
        fact(ui, "Scale", coordinates(scale, FACTOR_SCALE));
    } else {
        fact(ui, "Scale", "0");
    }

    let position = shown.pose.world_from_node[bone.index()].translation;
    fact(ui, "In the model", coordinates(position, model_radius));
    board.button(ui, Action::FrameSelection);
}

/// The bones that hold the vertex nearest to a hit. A click on one selects it.
pub fn vertex_facts(ui: &mut Ui, hit: &Hit, shown: &Shown, board: &mut Board) {
    const WEIGHT_WIDTH: f32 = 50.0;

    let scene = shown.scene();
    let vertex = hit.nearest_vertex(scene);
    let Some(weights) = rig::bones_of_vertex(scene, hit.instance, vertex) else {
        return;
    };

    let number = thousands(vertex as u64 + 1);
    if weights.is_empty() {
        let text = widgets::warning_text(ui, format!("No bone holds vertex {number}"));
        ui.add(Label::new(text).wrap());
        return;
    }

    widgets::header(
        ui,
        0.0,
        WEIGHT_WIDTH,
        &[&format!("Bones of vertex {number}"), "Weight"],
    );
    widgets::list(
        ui,
        "weights",
        weights.len(),
        MOST_WEIGHT_ROWS,
        |ui, index| {
            let rig::BoneWeight { bone, weight } = weights[index];
            let name = widgets::name(bone.map_or("(not found)", |bone| &scene.nodes[bone].name));
            let row = widgets::row(ui, ROW_HEIGHT, &name, false);

            let name = RichText::new(name).color(ui.visuals().hyperlink_color);
            widgets::cells(
                ui,
                row.rect,
                WEIGHT_WIDTH,
                [name, format!("{weight:.3}").into()],
            );
            if let Some(bone) = bone.filter(|_| row.clicked()) {
                board.send(Command::Select(Item::Node(bone)));
            }
        },
    );
}
