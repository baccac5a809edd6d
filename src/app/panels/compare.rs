//! The Diff tab: how far two models lie apart, which of them is in sight, and what has changed.

use egui::{Align, Color32, Label, ProgressBar, RichText, Stroke, Ui};

use super::overlay::{Canvas, dark_stroke};
use super::widgets::{self, ROW_HEIGHT, TITLE_SIZE, fact, heading, note, warning_text};
use super::{Board, theme};
use crate::app::command::{Command, Tab};
use crate::app::shown::Shown;
use crate::app::state::{Comparison, Selection, Sight};
use crate::inspect::diff::{Change, How, What};
use crate::inspect::outline::Item;
use crate::inspect::words::counted;
use crate::scene::{NodeId, Scene};

const MOST_ROWS: usize = 16;
const HOW_WIDTH: f32 = 66.0;
const KIND_WIDTH: f32 = 120.0;

pub fn show(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let Some(comparison) = &board.state.comparison else {
        return;
    };

    ui.add_space(4.0);
    let title = verdict(ui, comparison).size(TITLE_SIZE);
    widgets::title_row(ui, title, |ui| {
        if widgets::close_button(ui, "End the comparison", "End the comparison").clicked() {
            board.send(Command::EndComparison);
        }
    });

    let own_name = shown.loaded.source.name();
    let other_name = comparison.other_name.as_str();
    let [old, new] = if comparison.is_with_previous {
        [other_name, &own_name]
    } else {
        [&own_name, other_name]
    };
    fact(ui, "Old", old);
    fact(ui, "New", new);
    distance(ui, comparison, board);

    heading(ui, "Show");
    sights(ui, comparison, board);

    match comparison.outcome() {
        Some(Ok(outcome)) => changes(ui, &outcome.diff.changes, shown.scene(), board),
        Some(Err(cause)) => note(ui, cause.message()),
        None => {}
    }
}

fn verdict(ui: &Ui, comparison: &Comparison) -> RichText {
    match comparison.outcome() {
        None if comparison.is_reading() => RichText::new("Reading…"),
        None => RichText::new("Comparing…"),
        Some(Err(_)) => warning_text(ui, "Not compared"),
        Some(Ok(outcome)) if outcome.diff.is_same() => {
            RichText::new("The same").color(theme::success_color(ui))
        }
        Some(Ok(_)) => RichText::new("Different").strong(),
    }
}

fn distance(ui: &mut Ui, comparison: &Comparison, board: &mut Board) {
    const LABEL: &str = "Farthest apart";

    if let Some(fraction) = comparison.progress() {
        let bar = ProgressBar::new(fraction)
            .desired_width(120.0)
            .desired_height(6.0);
        widgets::setting(ui, LABEL, |ui| ui.add(bar));
    } else if let Some(farthest) = comparison.farthest() {
        let text = board.state.ruler().show(farthest.distance, 1);
        let link = widgets::setting(ui, LABEL, |ui| ui.link(text));
        if link.on_hover_text("Go there").clicked() {
            board.send(Command::ShowFarthest);
        }
    } else if let Some(Ok(_)) = comparison.outcome() {
        fact(ui, LABEL, "the surfaces are the same");
    }
}

fn sights(ui: &mut Ui, comparison: &Comparison, board: &mut Board) {
    let this_sights = [Sight::This, Sight::Both, Sight::Distance];
    let other_sights = [Sight::Other, Sight::BothSwapped, Sight::OtherDistance];
    let ([old, solid_old, on_old], [new, solid_new, on_new]) = if comparison.is_with_previous {
        (other_sights, this_sights)
    } else {
        (this_sights, other_sights)
    };

    for (sight, label) in [
        (old, "The old model"),
        (new, "The new model"),
        (solid_old, "Both, the new one translucent"),
        (solid_new, "Both, the old one translucent"),
        (on_old, "Distance, on the old model"),
        (on_new, "Distance, on the new model"),
    ] {
        if ui.radio(sight == comparison.sight, label).clicked() {
            board.send(Command::SetSight(sight));
        }
    }

    match comparison.distance_map_outcome(board.state.ruler()) {
        Some(None) => note(ui, "Measuring…"),
        Some(Some(Err(cause))) => note(ui, cause.message()),
        _ => {}
    }
}

fn changes(ui: &mut Ui, changes: &[Change], scene: &Scene, board: &mut Board) {
    if changes.is_empty() {
        heading(ui, "No changes");
        return note(ui, "The nodes, materials and clips are the same.");
    }

    heading(ui, &counted(changes.len() as u64, "change", "changes"));
    widgets::list(ui, "changes", changes.len(), MOST_ROWS, |ui, index| {
        change_row(ui, &changes[index], scene, board)
    });
}

fn change_row(ui: &mut Ui, change: &Change, scene: &Scene, board: &mut Board) {
    let name = widgets::name(&change.name);
    let item = item_of(change, scene);
    let is_selected = item.is_some_and(|item| board.is_selected(Selection::Item(item)));
    let row = widgets::row(ui, ROW_HEIGHT, &name, is_selected);

    let color = match change.how {
        How::Added => theme::success_color(ui),
        How::Removed => ui.visuals().error_fg_color,
        How::Changed => ui.visuals().warn_fg_color,
    };
    let mut kind = change.what.id().to_owned();
    if !change.details.is_empty() {
        kind += &format!(": {}", change.details.join(", "));
    }

    let how = RichText::new(change.how.label()).color(color);
    widgets::cell(
        ui,
        row.rect.with_max_x(row.rect.left() + HOW_WIDTH),
        Align::Min,
        how,
    );
    let rest = row.rect.with_min_x(row.rect.left() + HOW_WIDTH);
    widgets::cells(
        ui,
        rest,
        KIND_WIDTH,
        [RichText::new(&name), RichText::new(&kind).weak()],
    );

    let row = row.on_hover_ui(|ui| _ = ui.add(Label::new(format!("{name}\n{kind}"))));
    if let Some(item) = item.filter(|_| row.clicked()) {
        board.send(Command::Select(item));
    }
}

/// What stands for a change in the shown model, if that has it.
fn item_of(change: &Change, scene: &Scene) -> Option<Item> {
    match change.what {
        What::Node => {
            let index = scene
                .nodes
                .iter()
                .position(|node| node.name == change.name)?;
            Some(Item::Node(NodeId(index as u32)))
        }
        What::Material => {
            let (id, _) = scene
                .file_materials()
                .find(|(_, material)| material.name == change.name)?;
            Some(Item::Material(id))
        }
        What::Clip => None,
    }
}

/// A ring where the models lie farthest apart. That may be on the one that is out of sight.
pub fn paint(canvas: &Canvas) {
    const RADIUS: f32 = 7.0;

    let state = canvas.state;
    let view = &state.view;
    let is_kept = |point| {
        view.section
            .is_none_or(|section| section.keeps(point, &view.bounds))
    };
    let farthest = state.comparison.as_ref().and_then(Comparison::farthest);
    let farthest = farthest.filter(|farthest| is_kept(farthest.point) && !state.is_posed());
    if state.tab == Tab::Compare
        && let Some(place) = farthest.and_then(|farthest| canvas.project(farthest.point))
    {
        for stroke in [dark_stroke(3.5, 160), Stroke::new(1.5, Color32::WHITE)] {
            canvas.painter.circle_stroke(place, RADIUS, stroke);
        }
    }
}
