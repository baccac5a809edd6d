//! The Outline tab: nodes, shapes or materials with their weight. Only the rows in sight are laid out.

use egui::{
    Align, Button, Rect, RichText, Role, ScrollArea, Sense, Stroke, TextEdit, Ui, WidgetInfo, vec2,
};

use super::{Board, widgets};
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::shown::Shown;
use crate::app::state::Selection;
use crate::diagnostic::thousands;
use crate::inspect::outline::{Item, Listing, Row};
use crate::scene::InstanceId;

const HEIGHT: f32 = 21.0;

pub fn show(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let state = board.state;
    controls(ui, board);
    let chosen = match state.focus.subject {
        Some(Selection::Item(item)) => Some(item),
        Some(Selection::Face(hit)) => {
            let instance = &shown.scene().instances[hit.instance];
            match state.query.listing {
                Listing::Nodes => Some(Item::Node(instance.node)),
                Listing::Shapes => Some(Item::Shape(instance.shape)),
                Listing::Materials => instance.material(hit.slot).map(Item::Material),
            }
        }
        _ => None,
    };
    if state.rows.is_empty() {
        widgets::note(
            ui,
            if state.query.filter.is_empty() {
                "There are none."
            } else {
                "Nothing has such a name."
            },
        );
    }
    ui.spacing_mut().item_spacing.y = 0.0;
    let mut area = ScrollArea::vertical().auto_shrink(false);
    // A part that is clicked in the picture comes into sight here.
    let is_new = ui.data_mut(|data| {
        std::mem::replace(
            data.get_temp_mut_or_default(ui.scope_id().with("chosen")),
            chosen,
        )
    }) != chosen;
    if is_new
        && matches!(state.focus.subject, Some(Selection::Face(_)))
        && let Some(place) = state.rows.iter().position(|row| Some(row.item) == chosen)
    {
        area = area
            .vertical_scroll_offset((place as f32 * HEIGHT - ui.available_height() / 2.0).max(0.0));
    }
    area.show_rows(ui, HEIGHT, state.rows.len(), |ui, numbers| {
        state.rows[numbers]
            .iter()
            .for_each(|row| show_row(ui, row, Some(row.item) == chosen, shown, board));
    });
}

fn controls(ui: &mut Ui, board: &mut Board) {
    let query = &board.state.query;
    let (mut listing, mut filter, mut is_by_weight) =
        (query.listing, query.filter.clone(), query.is_by_weight);
    ui.add_space(2.0);
    ui.horizontal(|ui| {
        for (value, label) in [
            (Listing::Nodes, "Nodes"),
            (Listing::Shapes, "Shapes"),
            (Listing::Materials, "By material"),
        ] {
            if ui
                .add(Button::new(label).selected(listing == value))
                .clicked()
            {
                listing = value;
            }
        }
    });
    ui.horizontal(|ui| {
        ui.with_layout(egui::Layout::right_to_left(Align::Center), |ui| {
            ui.checkbox(&mut is_by_weight, "Heaviest first");
            ui.add(
                TextEdit::singleline(&mut filter)
                    .hint_text("Filter by name")
                    .desired_width(f32::INFINITY)
                    .margin(vec2(6.0, 3.0)),
            );
        });
    });
    if (listing, &filter, is_by_weight) != (query.listing, &query.filter, query.is_by_weight) {
        board.send(Command::SetQuery(crate::inspect::outline::Query {
            listing,
            filter,
            is_by_weight,
            collapsed: query.collapsed.clone(),
        }));
    }
    if board.state.can(Action::ShowAll) {
        ui.horizontal(|ui| {
            board.button(ui, Action::ShowAll);
            widgets::note(ui, "Some parts are hidden");
        });
    }
    widgets::header(ui, 28.0, 80.0, &["Name", "Triangles"]);
}

fn show_row(ui: &mut Ui, row: &Row, is_selected: bool, shown: &Shown, board: &mut Board) {
    let (state, scene) = (board.state, shown.scene());
    let name = widgets::name(row.item.name(scene));
    let response = widgets::row(ui, HEIGHT, &name, is_selected);
    let (rect, hidden) = (response.rect, &state.view.hidden);
    let is_hidden = !hidden.is_empty()
        && match row.item {
            Item::Node(node) => {
                let mut below = shown.loaded.outline.below(scene, node);
                !below.is_empty() && below.all(|number| hidden.contains(InstanceId(number as u32)))
            }
            item => shown
                .loaded
                .outline
                .instances(scene, item)
                .into_iter()
                .all(|id| hidden.contains(id)),
        };
    let (weak, is_tree) = (
        ui.visuals().weak_text_color(),
        state.query.listing == Listing::Nodes
            && scene
                .nodes
                .iter()
                .take(64)
                .any(|node| node.parent.is_some()),
    );
    let indent = (row.depth as f32 * 11.0).min(rect.width() * 0.4);
    let color = if is_hidden {
        weak
    } else {
        ui.visuals().text_color()
    };
    let text = Rect::from_x_y_ranges(
        rect.left()
            + indent
            + if is_tree || row.has_children {
                16.0
            } else {
                4.0
            }..=rect.right() - 28.0,
        rect.y_range(),
    );
    widgets::cells(
        ui,
        text,
        72.0,
        [
            RichText::new(&name).color(color),
            RichText::new(thousands(row.triangles)).color(if is_selected { color } else { weak }),
        ],
    );

    let part = |rect: Rect, label: &str| {
        let part = ui.interact(rect, response.id.with(label), Sense::CLICK);
        part.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("{label} {name}")));
        part
    };
    let eye = part(
        rect.with_min_x(rect.right() - 26.0),
        if is_hidden { "Show" } else { "Hide" },
    );
    paint_eye(
        ui,
        eye.rect.center(),
        is_hidden,
        Stroke::new(
            1.0,
            if eye.hovered() {
                ui.visuals().strong_text_color()
            } else {
                weak
            },
        ),
    );
    if eye.clicked() {
        board.send(Command::ToggleHidden(row.item));
    }
    if let (Item::Node(node), true) = (row.item, row.has_children) {
        let is_collapsed = state.query.collapsed.contains(&node);
        let arrow = part(
            Rect::from_min_size(rect.min + vec2(indent, 0.0), vec2(16.0, HEIGHT)),
            if is_collapsed { "Unfold" } else { "Fold" },
        );
        let corners = if is_collapsed {
            [(-2.0, -4.0), (3.0, 0.0), (-2.0, 4.0)]
        } else {
            [(-4.0, -2.0), (4.0, -2.0), (0.0, 3.0)]
        };
        ui.painter().add(egui::Shape::convex_polygon(
            corners
                .map(|(x, y)| arrow.rect.center() + vec2(x, y))
                .into(),
            weak,
            Stroke::NONE,
        ));
        if arrow.clicked() {
            let mut query = state.query.clone();
            _ = if is_collapsed {
                query.collapsed.remove(&node)
            } else {
                query.collapsed.insert(node)
            };
            board.send(Command::SetQuery(query));
        }
    }
    if response.clicked() {
        board.send(Command::Select(row.item));
    }
    if response.double_clicked() {
        board.send(Command::Do(Action::FrameSelection));
    }
}

fn paint_eye(ui: &Ui, center: egui::Pos2, is_shut: bool, stroke: Stroke) {
    let lid = |bulge: f32| {
        (-6..=6)
            .map(|x| center + vec2(x as f32, bulge * (1.0 - (x * x) as f32 / 36.0)))
            .collect::<Vec<_>>()
    };
    ui.painter().line(lid(3.6), stroke);
    if !is_shut {
        ui.painter().line(lid(-3.6), stroke);
        ui.painter().circle_filled(center, 1.8, stroke.color);
    }
}
