//! The card about what was clicked, with the line of the file that wrote it.

use egui::{Frame, Label, Margin, RichText, Ui};

use super::widgets::{self, TITLE_SIZE, fact, location, note};
use super::{Board, bones, joints};
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::shown::Shown;
use crate::app::state::{Selection, State};
use crate::diagnostic::{Result, printable, thousands};
use crate::inspect::pick::Hit;
use crate::inspect::words::{coordinates, counted, rounded};
use crate::read::excerpt::Excerpt;
use crate::scene::{SourceFile, Spot, Topology};

/// The size for which [`coordinates`] gives three decimals, which is enough for a normal.
const NORMAL_SCALE: f64 = 10.0;

pub fn is_wanted(state: &State) -> bool {
    state.focus.selection.is_some() || state.focus.tape.is_some()
}

pub fn show(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let state = board.state;
    let is_measuring = state.focus.tape.is_some();
    let title = match state.focus.selection {
        _ if is_measuring => "Measure".to_owned(),
        Some(selection) => title_of(selection, shown, state),
        None => return,
    };
    let title = RichText::new(title).size(TITLE_SIZE).strong();

    widgets::title_row(ui, title, |ui| close_button(ui, is_measuring, board));
    if is_measuring {
        super::tape::facts(ui, board);
    } else {
        selection_facts(ui, shown, board);
    }
}

/// For a small picture: only the name and the line of a part, and the way to the rest.
pub fn show_briefly(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let state = board.state;
    let is_measuring = state.focus.tape.is_some();
    let Some(selection @ (Selection::Face(_) | Selection::Item(_) | Selection::Parts)) =
        state.focus.selection.filter(|_| !is_measuring)
    else {
        return show(ui, shown, board);
    };

    let title = RichText::new(title_of(selection, shown, state));
    widgets::title_row(ui, title.size(TITLE_SIZE).strong(), |ui| {
        close_button(ui, false, board);
        if ui
            .button("Details")
            .on_hover_text("Open the side panel")
            .clicked()
        {
            board.send(Command::Do(Action::Panel));
        }
    });
    if let Some((file, spot)) = &state.focus.written {
        source_line(ui, file, *spot, state.focus.excerpt());
    }
}

fn title_of(selection: Selection, shown: &Shown, state: &State) -> String {
    let scene = shown.scene();
    match selection {
        Selection::Face(hit) => {
            let link = joints::link_of(shown, hit.instance);
            widgets::name(link.map_or(scene.name_of(hit.instance), |link| &link.name))
        }
        Selection::Item(item) => widgets::name(item.name(scene)),
        Selection::Parts => counted(state.view.selected.iter().count() as u64, "part", "parts"),
        Selection::Finding(kind) => {
            let count = shown
                .health()
                .map_or(0, |report| report.finding(kind).count);
            let (singular, plural) = kind.names();
            counted(count, singular, plural)
        }
        Selection::Warning(_) => "Warning".to_owned(),
        Selection::Fault(_) => "Fault".to_owned(),
    }
}

fn close_button(ui: &mut Ui, is_measuring: bool, board: &mut Board) {
    if widgets::close_button(ui, "Close the card", "Close  (Esc)").clicked() {
        if is_measuring {
            board.send(Command::Do(Action::Measure));
        } else {
            board.send(Command::CloseCard);
        }
    }
}

fn selection_facts(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let state = board.state;
    let scene = shown.scene();

    match state.focus.selection {
        Some(Selection::Face(hit)) => {
            face_facts(ui, &hit, shown, state);
            bones::vertex_facts(ui, &hit, shown, board);
        }
        Some(Selection::Fault(index)) => {
            if let Some(fault) = shown.robot_faults().and_then(|faults| faults.get(index)) {
                ui.add(Label::new(printable(&fault.message)).wrap());
            }
        }
        Some(Selection::Warning(index)) => {
            let message = printable(&scene.warnings[index].message());
            ui.add(Label::new(message).wrap());
        }
        _ => {}
    }
    if let Some(bone) = state.selected_bone() {
        bones::bone_facts(ui, bone, shown, board);
    }
    joints::selection_facts(ui, shown, state);

    if let Some((file, spot)) = &state.focus.written {
        source_line(ui, file, *spot, state.focus.excerpt());
    }
    if let Some((file, spot)) = &state.focus.placed {
        source_line(ui, file, *spot, state.focus.placed_excerpt());
    }

    // With one part, the Stats tab says the same, and there is nothing to isolate it from.
    let is_only_part = scene.instances.len() == 1;
    if !state.view.selected.is_empty() && !is_only_part {
        selected_parts(ui, shown, board);
    }
}

fn face_facts(ui: &mut Ui, hit: &Hit, shown: &Shown, state: &State) {
    let scene = shown.scene();
    let pose = &shown.pose;

    let source_map = &scene.shape_of(hit.instance).source;
    if let Some(face) = source_map.face_at(hit.corner)
        && hit.topology == Topology::Triangles
    {
        let number = thousands(u64::from(face.number) + 1);
        fact(ui, "Face", format!("number {number}"));
    }

    let position = coordinates(hit.point(scene, pose), state.view.bounds.radius());
    fact(ui, "Position", position);
    if let Some(normal) = hit.normal(scene, pose) {
        fact(ui, "Normal", coordinates(normal, NORMAL_SCALE));
    }

    let texcoord = match hit.texcoord(scene) {
        Some(uv) => format!("{}, {}", rounded(uv.x, 4), rounded(uv.y, 4)),
        None => "none".to_owned(),
    };
    fact(ui, "UV", texcoord);

    let material = match scene.instances[hit.instance].material(hit.slot) {
        Some(id) => widgets::name(&scene.materials[id].name),
        None => "none".to_owned(),
    };
    fact(ui, "Material", material);
}

/// Where the selection is written in its file, and the text there.
fn source_line(ui: &mut Ui, file: &SourceFile, spot: Spot, excerpt: Option<&Result<Excerpt>>) {
    if spot == Spot::Nowhere {
        let name = location(&file.name, None);
        fact(ui, "File", format!("{name} (binary, so no line)"));
        return;
    }

    // The excerpt is read in the background, so it may not be there yet.
    let line = match (excerpt, spot) {
        (Some(Ok(excerpt)), _) => Some(excerpt.line),
        (_, Spot::Line(line)) => Some(line),
        _ => None,
    };

    let frame = Frame::new()
        .fill(ui.visuals().extreme_bg_color)
        .corner_radius(5)
        .inner_margin(Margin::symmetric(8, 6));
    frame.show(ui, |ui| {
        ui.set_width(ui.available_width());

        let link = ui.link(location(&file.name, line));
        if link.on_hover_text("Copy the path and line").clicked() {
            ui.ctx().copy_text(widgets::with_line(&file.name, line));
        }

        match excerpt {
            Some(Ok(excerpt)) => {
                let text = RichText::new(&excerpt.text).monospace();
                ui.add(Label::new(text).wrap().selectable(true));
            }
            Some(Err(cause)) => note(ui, cause.message()),
            None => note(ui, "…"),
        }
    });
}

/// The measures of the selected parts, and the actions on them.
fn selected_parts(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let ruler = board.state.ruler();

    // The rows stay blank until the measures are ready, so that the card keeps its height.
    let measures = shown.selection_measures();
    let size = measures.map(|measures| ruler.size(&measures.bounds));
    let area = measures.map(|measures| ruler.show(measures.area, 2));
    let volume = measures.map(|measures| shown.volume_text(measures, ruler));
    fact(ui, "Size", size.unwrap_or_default());
    fact(ui, "Area", area.unwrap_or_default());
    fact(ui, "Volume", volume.unwrap_or_default());

    ui.horizontal(|ui| {
        board.button(ui, Action::FrameSelection);
        board.button(ui, Action::Isolate);
        board.button(ui, Action::HideSelection);
    });
}
