//! The Rig tab: a slider for each morph weight, and the list of bones.

use egui::{Align, Ui};

use super::Board;
use super::dial::Dial;
use super::widgets::{self, ROW_HEIGHT, heading, note};
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::shown::Shown;
use crate::inspect::outline::Item;
use crate::inspect::words::counted;
use crate::view::Overlay;

const INDENT_PER_LEVEL: f32 = 9.0;
/// Bones that lie deeper are indented no further.
const MOST_LEVELS: usize = 14;

pub fn show(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let rig = &shown.loaded.rig;

    ui.add_space(4.0);
    ui.horizontal(|ui| {
        board.button(ui, Action::RestPose);
        if !rig.bones.is_empty() {
            board.button(ui, Action::Show(Overlay::Skeleton));
        }
    });

    if !rig.morphs.is_empty() {
        heading(
            ui,
            &counted(rig.morphs.len() as u64, "morph target", "morph targets"),
        );
        morphs(ui, shown, board);
    }
    if !rig.bones.is_empty() {
        heading(ui, &counted(rig.bones.len() as u64, "bone", "bones"));
        note(ui, "Click one to see its weights.");
        bones(ui, shown, board);
    }
}

fn morphs(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let morphs = &shown.loaded.rig.morphs;

    for group in morphs.chunk_by(|a, b| a.instance == b.instance) {
        if group.len() < morphs.len() {
            note(ui, widgets::name(shown.scene().name_of(group[0].instance)));
        }

        for morph in group {
            let dial = Dial {
                name: &morph.name,
                leader: None,
                value: shown.pose.parameters[morph.parameter.0],
                range: 0.0..=1.0,
                suffix: "",
                decimals: 2,
                is_active: false,
            };
            if let Some(weight) = dial.show(ui) {
                board.send(Command::SetMorphWeight(morph.parameter, weight));
            }
        }
    }
}

fn bones(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let scene = shown.scene();
    let rig = &shown.loaded.rig;
    let selected = board.state.selected_bone();
    let was_selected = widgets::remember(ui, ui.scope_id().with("bone"), selected);
    ui.spacing_mut().item_spacing.y = 0.0;

    for &bone in &rig.bones {
        let name = widgets::name(&scene.nodes[bone].name);
        let is_selected = selected == Some(bone);
        let row = widgets::row(ui, ROW_HEIGHT, &name, is_selected);

        if ui.is_rect_visible(row.rect) {
            let parent = |&node: &_| rig.parent_bone(scene, node);
            let level = std::iter::successors(parent(&bone), parent)
                .take(MOST_LEVELS)
                .count();
            let left = row.rect.left() + level as f32 * INDENT_PER_LEVEL;
            widgets::cell(ui, row.rect.with_min_x(left), Align::Min, name);
        }

        if is_selected && selected != was_selected {
            row.scroll_to_me(None);
        }
        if row.clicked() {
            board.send(Command::Select(Item::Node(bone)));
        }
    }
}
