//! The Stats tab: how large the model is, what the file has and what the GPU got.

use egui::{Button, ComboBox, Label, RichText, Ui};

use super::widgets::{self, ROW_HEIGHT, TITLE_SIZE, fact, heading, note, warning_text};
use super::{Board, health};
use crate::app::command::Command;
use crate::app::shown::Shown;
use crate::app::state::Selection;
use crate::diagnostic::thousands;
use crate::inspect::outline::Item;
use crate::inspect::stats::Stats;
use crate::inspect::words::{self, Unit, bytes, counted, duration};
use crate::scene::{Buffers, ShapeId, Topology};

/// The Health tab has the rest.
const WARNINGS_SHOWN: usize = 2;
/// A longer list of geometries scrolls.
const MAX_GEOMETRY_ROWS: usize = 12;

pub fn show(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    size_card(ui, shown, board);
    health::warnings(ui, shown, Some(WARNINGS_SHOWN), board);
    file_counts(ui, shown);
    gpu_counts(ui, shown, board);
    drawn_counts(ui, shown);
    if shown.is_slow() {
        simplification(ui, shown, board);
    }
    geometries(ui, shown, board);
}

fn size_card(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let scene = shown.scene();
    let measures = shown.measures();
    let ruler = board.state.ruler();
    let unit_meters = board.state.unit_meters();

    let sentence = words::size_sentence(
        &measures.bounds,
        unit_meters,
        board.state.view.up,
        scene.up_axis,
        ruler,
    );
    ui.add_space(4.0);
    ui.add(Label::new(RichText::new(sentence).size(TITLE_SIZE).strong()).wrap());
    if let Some(hint) = words::scale_hint(&measures.bounds, unit_meters) {
        ui.add(Label::new(warning_text(ui, hint)).wrap());
    }

    ui.add_space(2.0);
    fact(ui, "Size", ruler.size(&measures.bounds));
    fact(ui, "Area", ruler.show(measures.area, 2));
    fact(ui, "Volume", shown.volume_text(&measures, ruler));

    super::print::assumed_unit(ui, shown, board);
    if unit_meters.is_some() {
        widgets::setting(ui, "Show sizes in", |ui| {
            board.edit_settings(|settings| unit_choice(ui, &mut settings.unit));
        });
    }
}

fn unit_choice(ui: &mut Ui, current: &mut Unit) {
    let choice = ComboBox::from_id_salt("unit").selected_text(current.name());
    choice.show_ui(ui, |ui| {
        for unit in Unit::ALL {
            ui.selectable_value(current, unit, unit.name());
        }
    });
}

fn file_counts(ui: &mut Ui, shown: &Shown) {
    heading(ui, &format!("In the {} file", shown.scene().format.label()));
    count(ui, shown, "Positions", |stats| stats.source_positions);
    count(ui, shown, "Texcoords", |stats| stats.source_texcoords);
    count(ui, shown, "Normals", |stats| stats.source_normals);
    count(ui, shown, "Faces", |stats| stats.source_faces);
}

fn gpu_counts(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let stats = &shown.loaded.stats;
    let is_indexed = shown.scene().is_indexed;

    heading(ui, "On the GPU");
    widgets::setting(ui, "Buffers", |ui| buffers_choice(ui, is_indexed, board));
    count(ui, shown, "Vertices", |stats| stats.vertices);
    count(ui, shown, "Indices", |stats| stats.indices);
    count(ui, shown, "Triangles", |stats| stats.triangles);
    fact(ui, "Memory", bytes(stats.buffer_bytes));

    let savings = if is_indexed {
        words::savings(stats)
    } else {
        "off".to_owned()
    };
    fact(ui, "Deduplication", savings);
}

fn buffers_choice(ui: &mut Ui, is_indexed: bool, board: &mut Board) {
    let mut choice = |buffers: Buffers, label: &str, tooltip: &str| {
        let is_current = (buffers == Buffers::Indexed) == is_indexed;
        let button = Button::new(label).selected(is_current);
        if ui.add(button).on_hover_text(tooltip).clicked() && !is_current {
            board.send(Command::SetBuffers(buffers));
        }
    };

    choice(
        Buffers::Flat,
        "Flat",
        "Three vertices a triangle, for glDrawArrays",
    );
    choice(
        Buffers::Indexed,
        "Indexed",
        "Deduplicated vertices and an index buffer, for glDrawElements",
    );
}

fn drawn_counts(ui: &mut Ui, shown: &Shown) {
    let stats = &shown.loaded.stats;

    heading(ui, "Drawn");
    count(ui, shown, "Shapes", |stats| stats.shapes);
    count(ui, shown, "Instances", |stats| stats.instances);
    if stats.drawn_triangles != stats.triangles {
        count(ui, shown, "Triangles of all instances", |stats| {
            stats.drawn_triangles
        });
    }
    if stats.drawn_lines > 0 {
        count(ui, shown, "Lines", |stats| stats.drawn_lines);
    }
    if stats.drawn_points > 0 {
        count(ui, shown, "Points", |stats| stats.drawn_points);
    }

    // Two of these stay blank until a frame has been drawn.
    let draw_calls = shown.frame.map(|frame| thousands(frame.draw_calls as u64));
    let frame_time = shown.frame.map(|frame| duration(frame.seconds));
    fact(ui, "Draw calls", draw_calls.unwrap_or_default());
    fact(ui, "Load time", duration(shown.loaded.seconds));
    fact(ui, "Frame time", frame_time.unwrap_or_default());
}

/// A count, with its change since the file was last read.
fn count(ui: &mut Ui, shown: &Shown, label: &str, field: fn(&Stats) -> u64) {
    let now = field(&shown.loaded.stats);
    let before = shown.earlier_stats.as_ref().map_or(now, field);
    if now == before {
        fact(ui, label, thousands(now));
        return;
    }

    let sign = if now > before { "+" } else { "−" };
    let change = thousands(now.abs_diff(before));
    let text = format!("({sign}{change})  {}", thousands(now));
    fact(ui, label, warning_text(ui, text));
}

fn simplification(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let state = board.state;
    board.edit_settings(|settings| {
        ui.checkbox(&mut settings.simplify_while_moving, "Simplify while moving");
    });
    if !state.settings.simplify_while_moving || state.playback.is_playing {
        return;
    }

    let Some(preview) = shown.preview(&state.view) else {
        note(ui, "Making a lighter copy…");
        return;
    };
    let size = counted(preview.triangles, "triangle", "triangles");
    if state.navigation.is_simplified {
        ui.label(warning_text(ui, format!("Now drawing a copy of {size}")));
    } else {
        note(ui, format!("A copy of {size} is ready"));
    }
}

fn geometries(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    const COLUMN_WIDTH: f32 = 66.0;
    const TITLES: [&str; 4] = ["Name", "Triangles", "Vertices", "Normals"];

    heading(ui, "Geometries on the GPU");
    widgets::header(ui, 0.0, COLUMN_WIDTH, &TITLES);

    let shapes = &shown.scene().shapes;
    let show_row = |ui: &mut Ui, index: usize| {
        let shape = &shapes[index];
        let item = Item::Shape(ShapeId(index as u32));
        let name = widgets::name(&shape.name);
        let is_selected = board.is_selected(Selection::Item(item));
        let response = widgets::row(ui, ROW_HEIGHT, &name, is_selected);

        let texts = [
            name,
            thousands(shape.count(Topology::Triangles)),
            thousands(shape.geometry.positions.len() as u64),
            thousands(shape.geometry.normals.len() as u64),
        ];
        widgets::cells(ui, response.rect, COLUMN_WIDTH, texts.map(RichText::new));

        if response.clicked() {
            board.send(Command::Select(item));
        }
    };
    widgets::list(ui, "geometries", shapes.len(), MAX_GEOMETRY_ROWS, show_row);
}
