//! The Stats tab: how large the model is, what the file has and what the GPU got.

use egui::{Button, ComboBox, Frame, Label, Margin, Response, RichText, Ui};

use super::terms::{self, Term};
use super::widgets::{self, ROW_HEIGHT, TITLE_SIZE, heading, note, warning_text};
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
/// A longer list of files or geometries scrolls.
const MAX_TABLE_ROWS: usize = 12;
const COLUMN_WIDTH: f32 = 66.0;
/// A tooltip of this width stays over the panel, and off the model.
const TOOLTIP_WIDTH: f32 = 290.0;
const FIGURE_SIZE: f32 = 21.0;

pub fn show(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    main_figures(ui, &shown.loaded.stats);
    size_card(ui, shown, board);
    health::warnings(ui, shown, Some(WARNINGS_SHOWN), board);
    if !shown.file_counts.is_empty() {
        counts_by_file(ui, shown, board);
    }
    if shown.loaded.original.is_none() {
        source_counts(ui, shown);
    }
    gpu_counts(ui, shown, board);
    drawn_counts(ui, shown);
    if shown.is_slow() {
        simplification(ui, shown, board);
    }
    geometries(ui, shown, board);
}

/// The two numbers that people come for. They stand first, where no warning can push them down.
fn main_figures(ui: &mut Ui, stats: &Stats) {
    let (drawn, caption, term) = if stats.drawn_triangles > 0 {
        (stats.drawn_triangles, "triangles", terms::DRAWN_TRIANGLES)
    } else if stats.drawn_lines > 0 {
        (stats.drawn_lines, "lines", terms::LINES)
    } else {
        (stats.drawn_points, "points", terms::POINTS)
    };

    ui.add_space(4.0);
    ui.columns_const(|[left, right]| {
        figure(left, drawn, caption, term);
        figure(right, stats.vertices, "vertices", terms::VERTICES);
    });
}

fn figure(ui: &mut Ui, number: u64, caption: &str, term: Term) {
    let frame = Frame::new()
        .fill(ui.visuals().faint_bg_color)
        .corner_radius(6)
        .inner_margin(Margin::symmetric(10, 6));

    let tile = frame.show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.spacing_mut().item_spacing.y = 0.0;

        let number = RichText::new(thousands(number)).size(FIGURE_SIZE).strong();
        ui.add(Label::new(number).truncate());
        ui.label(RichText::new(caption).weak());
    });
    explain(tile.response, term);
}

/// A term and its value, with the term's meaning in a tooltip.
fn fact(ui: &mut Ui, term: Term, value: impl Into<RichText>) {
    let row = ui.scope(|ui| widgets::fact(ui, term.name, value));
    explain(row.response, term);
}

fn explain(response: Response, term: Term) {
    response.on_hover_ui(|ui| {
        ui.set_max_width(TOOLTIP_WIDTH);
        ui.label(term.meaning);
    });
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
    fact(ui, terms::SIZE, ruler.size(&measures.bounds));
    if shown.loaded.stats.drawn_triangles > 0 {
        fact(ui, terms::AREA, ruler.show(measures.area, 2));
        fact(ui, terms::VOLUME, shown.volume_text(&measures, ruler));
    }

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

fn counts_by_file(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    heading(ui, "By file");
    widgets::header(ui, 0.0, COLUMN_WIDTH, &["Name", "Triangles", "Vertices"]);

    let files = &shown.file_counts;
    widgets::list(ui, "files", files.len(), MAX_TABLE_ROWS, |ui, index| {
        let file = &files[index];
        let counts = [file.triangles, file.vertices];
        table_row(ui, Item::Node(file.root), &file.name, &counts, board);
    });
}

/// A name and its counts. A click selects the item.
fn table_row(ui: &mut Ui, item: Item, name: &str, counts: &[u64], board: &mut Board) {
    let name = widgets::name(name);
    let is_selected = board.is_selected(Selection::Item(item));
    let response = widgets::row(ui, ROW_HEIGHT, &name, is_selected);

    let mut texts = vec![RichText::new(name)];
    texts.extend(counts.iter().map(|&count| RichText::new(thousands(count))));
    widgets::cells(ui, response.rect, COLUMN_WIDTH, texts);

    if response.clicked() {
        board.send(Command::Select(item));
    }
}

fn source_counts(ui: &mut Ui, shown: &Shown) {
    let title = match shown.file_counts.len() {
        0 => format!("In the {} file", shown.scene().format.label()),
        files => format!("In the {files} files together"),
    };

    heading(ui, &title);
    count(ui, shown, terms::POSITIONS, |stats| stats.source_positions);
    count(ui, shown, terms::TEXCOORDS, |stats| stats.source_texcoords);
    count(ui, shown, terms::NORMALS, |stats| stats.source_normals);
    count(ui, shown, terms::FACES, |stats| stats.source_faces);
}

fn gpu_counts(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let stats = &shown.loaded.stats;
    let is_indexed = shown.scene().is_indexed;

    heading(ui, "On the GPU");
    widgets::setting(ui, "Buffers", |ui| buffers_choice(ui, is_indexed, board));
    count(ui, shown, terms::VERTICES, |stats| stats.vertices);
    count(ui, shown, terms::INDICES, |stats| stats.indices);
    count(ui, shown, terms::TRIANGLES, |stats| stats.triangles);

    let saved = match stats.flat_vertices - stats.vertices {
        _ if !is_indexed => "off".to_owned(),
        0 => "no vertex repeats".to_owned(),
        vertices => format!("saved {}", counted(vertices, "vertex", "vertices")),
    };
    fact(ui, terms::DEDUPLICATION, saved);
    let texture_bytes: u64 = shown.texture_bytes.values().sum();
    fact(ui, terms::MEMORY, bytes(stats.buffer_bytes + texture_bytes));
    if texture_bytes > 0 {
        fact(ui, terms::TEXTURE_MEMORY, bytes(texture_bytes));
    }
    if is_indexed {
        fact(ui, terms::FLAT_MEMORY, bytes(stats.flat_bytes));
    }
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
    count(ui, shown, terms::SHAPES, |stats| stats.shapes);
    count(ui, shown, terms::INSTANCES, |stats| stats.instances);
    if stats.drawn_triangles != stats.triangles {
        count(ui, shown, terms::DRAWN_TRIANGLES, |stats| {
            stats.drawn_triangles
        });
    }
    if stats.drawn_lines > 0 {
        count(ui, shown, terms::LINES, |stats| stats.drawn_lines);
    }
    if stats.drawn_points > 0 {
        count(ui, shown, terms::POINTS, |stats| stats.drawn_points);
    }

    // Two of these stay blank until a frame has been drawn.
    let draw_calls = shown.frame.map(|frame| thousands(frame.draw_calls as u64));
    let frame_time = shown.frame.map(|frame| duration(frame.seconds));
    fact(ui, terms::DRAW_CALLS, draw_calls.unwrap_or_default());
    fact(ui, terms::LOAD_TIME, duration(shown.loaded.seconds));
    fact(ui, terms::FRAME_TIME, frame_time.unwrap_or_default());
}

/// A count, with its change since the file was last read.
fn count(ui: &mut Ui, shown: &Shown, term: Term, field: fn(&Stats) -> u64) {
    let now = field(&shown.loaded.stats);
    let before = shown.earlier_stats.as_ref().map_or(now, field);
    if now == before {
        fact(ui, term, thousands(now));
        return;
    }

    let sign = if now > before { "+" } else { "−" };
    let change = thousands(now.abs_diff(before));
    let text = format!("({sign}{change})  {}", thousands(now));
    fact(ui, term, warning_text(ui, text));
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
    let size = match preview.triangles {
        0 => counted(preview.points, "point", "points"),
        triangles => counted(triangles, "triangle", "triangles"),
    };
    if state.navigation.is_simplified {
        ui.label(warning_text(ui, format!("Now drawing a copy of {size}")));
    } else {
        note(ui, format!("A copy of {size} is ready"));
    }
}

fn geometries(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    const TITLES: [&str; 4] = ["Name", "Triangles", "Vertices", "Normals"];

    heading(ui, "Geometries on the GPU");
    widgets::header(ui, 0.0, COLUMN_WIDTH, &TITLES);

    let shapes = &shown.scene().shapes;
    let show_row = |ui: &mut Ui, index: usize| {
        let shape = &shapes[index];
        let counts = [
            shape.count(Topology::Triangles),
            shape.geometry.positions.len() as u64,
            shape.geometry.normals.len() as u64,
        ];
        let item = Item::Shape(ShapeId(index as u32));
        table_row(ui, item, &shape.name, &counts, board);
    };
    widgets::list(ui, "geometries", shapes.len(), MAX_TABLE_ROWS, show_row);
}
