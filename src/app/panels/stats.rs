//! The Stats tab: how large the model is, what the file has and what the GPU got.

use egui::{Button, ComboBox, Label, RichText, Ui};

use super::widgets::{self, ROW_HEIGHT, fact, heading, note};
use super::{Board, health};
use crate::app::command::Command;
use crate::app::shown::Shown;
use crate::app::state::Selection;
use crate::diagnostic::thousands;
use crate::inspect::outline::Item;
use crate::inspect::stats::Stats;
use crate::inspect::words::{self, Unit, bytes, counted, duration};
use crate::scene::{Buffers, ShapeId, Topology};

pub fn show(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    size_card(ui, shown, board);
    let (scene, stats) = (shown.scene(), &shown.loaded.stats);
    health::warnings(ui, shown, 2, board);

    heading(ui, &format!("In the {} file", scene.format.label()));
    count(ui, shown, "Positions", |stats| stats.source_positions);
    count(ui, shown, "Texcoords", |stats| stats.source_texcoords);
    count(ui, shown, "Normals", |stats| stats.source_normals);
    count(ui, shown, "Faces", |stats| stats.source_faces);

    heading(ui, "On the GPU");
    widgets::setting(ui, "Buffers", |ui| {
        let kinds = [
            (
                Buffers::Flat,
                "Flat",
                "Three vertices a triangle, for glDrawArrays",
            ),
            (
                Buffers::Indexed,
                "Indexed",
                "Deduplicated vertices and an index buffer, for glDrawElements",
            ),
        ];
        for (buffers, label, tip) in kinds {
            let is_current = (buffers == Buffers::Indexed) == scene.is_indexed;
            if ui
                .add(Button::new(label).selected(is_current))
                .on_hover_text(tip)
                .clicked()
                && !is_current
            {
                board.send(Command::SetBuffers(buffers));
            }
        }
    });
    count(ui, shown, "Vertices", |stats| stats.vertices);
    count(ui, shown, "Indices", |stats| stats.indices);
    count(ui, shown, "Triangles", |stats| stats.triangles);
    fact(ui, "Memory", bytes(stats.buffer_bytes));
    fact(
        ui,
        "Deduplication",
        if scene.is_indexed {
            words::savings(stats)
        } else {
            "off".to_owned()
        },
    );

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
    fact(
        ui,
        "Draw calls",
        shown
            .frame
            .map_or_else(String::new, |frame| thousands(frame.draw_calls as u64)),
    );
    fact(ui, "Load time", duration(shown.loaded.seconds));
    fact(
        ui,
        "Frame time",
        shown
            .frame
            .map_or_else(String::new, |frame| duration(frame.seconds)),
    );
    if shown.is_slow() {
        simplification(ui, shown, board);
    }
    geometries(ui, shown, board);
}

/// A count, with its change since the file was last read.
fn count(ui: &mut Ui, shown: &Shown, label: &str, of: fn(&Stats) -> u64) {
    let now = of(&shown.loaded.stats);
    match shown
        .earlier_stats
        .as_ref()
        .map(of)
        .filter(|&before| before != now)
    {
        None => fact(ui, label, thousands(now)),
        Some(before) => {
            let change = format!(
                "({}{})  {}",
                if now > before { "+" } else { "−" },
                thousands(now.abs_diff(before)),
                thousands(now)
            );
            fact(
                ui,
                label,
                RichText::new(change).color(ui.visuals().warn_fg_color),
            );
        }
    }
}

fn size_card(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let (scene, measures, ruler) = (shown.scene(), shown.measures(), board.state.ruler());
    let sentence = words::size_sentence(
        &measures.bounds,
        scene.unit_meters,
        board.state.view.up,
        scene.up_axis,
        ruler,
    );
    ui.add_space(4.0);
    ui.add(Label::new(RichText::new(sentence).size(15.0).strong()).wrap());
    if let Some(hint) = words::scale_hint(&measures.bounds, scene.unit_meters) {
        ui.add(Label::new(RichText::new(hint).color(ui.visuals().warn_fg_color)).wrap());
    }
    ui.add_space(2.0);
    fact(ui, "Size", ruler.size(&measures.bounds));
    fact(ui, "Area", ruler.show(measures.area, 2));
    fact(ui, "Volume", shown.volume_text(&measures, ruler));
    if scene.unit_meters.is_some() {
        board.edit_settings(|settings| {
            widgets::setting(ui, "Show sizes in", |ui| {
                ComboBox::from_id_salt("unit")
                    .selected_text(settings.unit.name())
                    .show_ui(ui, |ui| {
                        Unit::ALL.into_iter().for_each(|unit| {
                            _ = ui.selectable_value(&mut settings.unit, unit, unit.name())
                        });
                    });
            });
        });
    }
}

fn simplification(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let state = board.state;
    board.edit_settings(|settings| {
        _ = ui.checkbox(&mut settings.simplify_while_moving, "Simplify while moving")
    });
    match shown
        .preview(&state.view)
        .map(|preview| counted(preview.triangles, "triangle", "triangles"))
    {
        _ if !state.settings.simplify_while_moving || state.playback.is_playing => {}
        Some(size) if state.navigation.is_simplified => {
            _ = ui.colored_label(
                ui.visuals().warn_fg_color,
                format!("Now drawing a copy of {size}"),
            )
        }
        Some(size) => note(ui, format!("A copy of {size} is ready")),
        None => note(ui, "Making a lighter copy…"),
    }
}

fn geometries(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    const COLUMN: f32 = 66.0;
    let shapes = &shown.scene().shapes;
    heading(ui, "Geometries on the GPU");
    widgets::header(
        ui,
        0.0,
        COLUMN,
        &["Name", "Triangles", "Vertices", "Normals"],
    );
    widgets::list(ui, "geometries", shapes.len(), 12, |ui, number| {
        let (shape, item) = (&shapes[number], Item::Shape(ShapeId(number as u32)));
        let name = widgets::name(&shape.name);
        let response = widgets::row(
            ui,
            ROW_HEIGHT,
            &name,
            board.state.focus.subject == Some(Selection::Item(item)),
        );
        let [triangles, vertices, normals] = [
            shape.count(Topology::Triangles),
            shape.geometry.positions.len() as u64,
            shape.geometry.normals.len() as u64,
        ]
        .map(thousands);
        widgets::cells(
            ui,
            response.rect,
            COLUMN,
            [name, triangles, vertices, normals].map(RichText::new),
        );
        if response.clicked() {
            board.send(Command::Select(item));
        }
    });
}
