//! The Outline tab: nodes, shapes or materials with their weight. Only the rows in sight are laid out.

use egui::{
    Button, Pos2, Rect, Response, RichText, Role, ScrollArea, Sense, Shape, Stroke, TextEdit, Ui,
    WidgetInfo, vec2,
};

use super::{Board, context_menu, widgets};
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::shown::Shown;
use crate::app::state::{Selection, State};
use crate::diagnostic::thousands;
use crate::inspect::outline::{Item, Listing, OutlineRow, Query};
use crate::scene::{InstanceId, NodeId, Scene};
use crate::view::InstanceSet;

const ROW_HEIGHT: f32 = 21.0;
const INDENT_PER_LEVEL: f32 = 11.0;
/// However deep a row is, its indent takes no more than this share of its width.
const MAX_INDENT_SHARE: f32 = 0.4;
const ARROW_WIDTH: f32 = 16.0;
const EYE_WIDTH: f32 = 26.0;
/// The text ends this far from the right, to leave room for the eye.
const RIGHT_MARGIN: f32 = EYE_WIDTH + 2.0;
/// Only so many nodes are searched for a parent, since every row in sight asks in every frame.
const NODES_SEARCHED: usize = 64;

const LISTINGS: [(Listing, &str); 3] = [
    (Listing::Nodes, "Nodes"),
    (Listing::Shapes, "Shapes"),
    (Listing::Materials, "By material"),
];

pub fn show(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let state = board.state;

    controls(ui, board);
    if state.rows.is_empty() {
        if state.query.filter.is_empty() {
            widgets::note(ui, "There are none.");
        } else {
            widgets::note(ui, "Nothing has such a name.");
        }
    }

    ui.spacing_mut().item_spacing.y = 0.0;
    let mut area = ScrollArea::vertical().auto_shrink(false);
    if let Some(offset) = wanted_offset(ui, state) {
        area = area.vertical_scroll_offset(offset);
    }

    let mut opens_menu = false;
    area.show_rows(ui, ROW_HEIGHT, state.rows.len(), |ui, in_sight| {
        for row in &state.rows[in_sight] {
            opens_menu |= show_row(ui, row, shown, board).secondary_clicked();
        }
    });
    context_menu::in_outline(ui, opens_menu, board);
}

/// Where the list should scroll to, if it should.
fn wanted_offset(ui: &Ui, state: &State) -> Option<f32> {
    let query = &state.query;
    let list = (state.models_opened, query.listing, query.filter.clone());
    let is_new_list = list != widgets::remember(ui, ui.scope_id().with("list"), list.clone());

    // The list gets shorter when the card comes up, which may cover the row that was clicked.
    let height = ui.available_height();
    let is_shorter = height < widgets::remember(ui, ui.scope_id().with("height"), height);

    let selected = state.selected_item();
    let is_new_selection =
        selected != widgets::remember(ui, ui.scope_id().with("chosen"), selected);
    let is_in_list = ui.rect_contains_pointer(ui.available_rect_before_wrap());

    // A part or a bone that was just clicked in the picture is scrolled to the middle of the list.
    if (is_new_selection || is_shorter)
        && !is_in_list
        && let Some(index) = state.rows.iter().position(|row| Some(row.item) == selected)
    {
        return Some((index as f32 * ROW_HEIGHT - height / 2.0).max(0.0));
    }
    is_new_list.then_some(0.0)
}

fn controls(ui: &mut Ui, board: &mut Board) {
    ui.add_space(2.0);
    query_controls(ui, board);

    let mut actions = vec![Action::HideMatches, Action::ShowAll];
    actions.retain(|&action| board.state.can(action));
    if !actions.is_empty() {
        ui.horizontal(|ui| {
            for action in actions {
                board.button(ui, action);
            }
        });
    }

    widgets::header(ui, RIGHT_MARGIN, 80.0, &["Name", "Triangles"]);
}

fn query_controls(ui: &mut Ui, board: &mut Board) {
    let query = &board.state.query;
    let mut listing = query.listing;
    let mut filter = query.filter.clone();
    let mut is_by_weight = query.is_by_weight;

    ui.horizontal(|ui| {
        for (choice, label) in LISTINGS {
            let button = Button::new(label).selected(listing == choice);
            if ui.add(button).clicked() {
                listing = choice;
            }
        }
    });

    ui.horizontal(|ui| {
        widgets::from_right(ui, |ui| {
            ui.checkbox(&mut is_by_weight, "Heaviest first");
            let field = TextEdit::singleline(&mut filter)
                .hint_text("Filter by name")
                .desired_width(f32::INFINITY)
                .margin(vec2(6.0, 3.0));
            ui.add(field);
        });
    });

    if listing != query.listing || filter != query.filter || is_by_weight != query.is_by_weight {
        board.send(Command::SetQuery(Query {
            listing,
            filter,
            is_by_weight,
            unfolded: query.unfolded.clone(),
        }));
    }
}

fn show_row(ui: &mut Ui, row: &OutlineRow, shown: &Shown, board: &mut Board) -> Response {
    let state = board.state;
    let scene = shown.scene();
    let name = widgets::name(row.item.name(scene));
    let is_hidden = is_all_in(row.item, &state.view.hidden, shown);
    let is_selected = match state.focus.selection {
        Some(Selection::Parts) => is_all_in(row.item, &state.view.selected, shown),
        _ => state.selected_item() == Some(row.item),
    };

    let response = widgets::row(ui, ROW_HEIGHT, &name, is_selected);
    let rect = response.rect;
    let indent = (row.depth as f32 * INDENT_PER_LEVEL).min(rect.width() * MAX_INDENT_SHARE);

    // In a tree every row leaves room for an arrow, so that siblings line up.
    let leaves_room = is_tree(state, scene) || row.has_children;
    let gap = if leaves_room { ARROW_WIDTH } else { 4.0 };
    let text_rect = rect
        .with_min_x(rect.left() + indent + gap)
        .with_max_x(rect.right() - RIGHT_MARGIN);
    let is_whole = row_text(ui, text_rect, &name, row.triangles, is_selected, is_hidden);
    if !is_whole {
        response.clone().on_hover_text(&name);
    }

    // The eye and the arrow are buttons on top of the row.
    let button = |rect: Rect, verb: &str| {
        let button = ui.interact(rect, response.id.with(verb), Sense::CLICK);
        button.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("{verb} {name}")));
        button
    };

    let verb = if is_hidden { "Show" } else { "Hide" };
    let eye = button(rect.with_min_x(rect.right() - EYE_WIDTH), verb);
    paint_eye(ui, &eye, is_hidden);
    if eye.clicked() {
        board.send(Command::ToggleHidden(row.item));
    }

    if let Item::Node(node) = row.item
        && row.has_children
    {
        let is_folded = !state.query.unfolded.contains(&node);
        let verb = if is_folded { "Unfold" } else { "Fold" };
        let corner = rect.min + vec2(indent, 0.0);
        let place = Rect::from_min_size(corner, vec2(ARROW_WIDTH, ROW_HEIGHT));
        let arrow = button(place, verb);
        paint_arrow(ui, arrow.rect.center(), is_folded);
        if arrow.clicked() {
            toggle_folded(node, board);
        }
    }

    read_clicks(ui, &response, row.item, is_selected, board);
    response
}

fn read_clicks(ui: &Ui, row: &Response, item: Item, is_selected: bool, board: &mut Board) {
    let held = ui.input(|input| input.modifiers);

    if row.clicked() && held.shift {
        board.send(Command::SelectRange(item));
    } else if row.clicked() && held.command {
        board.send(Command::ToggleSelected(item));
    } else if row.clicked() || (row.secondary_clicked() && !is_selected) {
        board.send(Command::Select(item));
    }

    if row.double_clicked() && held.is_none() {
        board.send(Command::Do(Action::FrameSelection));
    }
}

/// Returns whether the whole name had room.
fn row_text(
    ui: &Ui,
    rect: Rect,
    name: &str,
    triangles: u64,
    is_selected: bool,
    is_hidden: bool,
) -> bool {
    const DIGIT_WIDTH: f32 = 7.5;
    const GAP: f32 = 6.0;

    let weak = ui.visuals().weak_text_color();
    let normal = ui.visuals().text_color();
    let name_color = match (is_hidden, is_selected) {
        (false, _) => normal,
        (true, false) => weak,
        // The weak colour would be lost on the highlight.
        (true, true) => normal.gamma_multiply(0.75),
    };
    let count_color = if is_selected { name_color } else { weak };

    let count = thousands(triangles);
    let count_width = count.len() as f32 * DIGIT_WIDTH + GAP;
    let fitted = widgets::fitted_name(ui, name, rect.width() - count_width - GAP);
    let is_whole = fitted == name;

    let name = RichText::new(fitted).color(name_color);
    let count = RichText::new(count).color(count_color);
    widgets::cells(ui, rect, count_width, [name, count]);
    is_whole
}

/// Whether an item has instances, and all of them are in a set.
fn is_all_in(item: Item, set: &InstanceSet, shown: &Shown) -> bool {
    if set.is_empty() {
        return false;
    }

    let scene = shown.scene();
    let outline = &shown.loaded.outline;
    if let Item::Node(node) = item {
        let mut below = outline.below(scene, node);
        !below.is_empty() && below.all(|index| set.contains(InstanceId(index as u32)))
    } else {
        let instances = outline.instances(scene, item);
        !instances.is_empty() && instances.into_iter().all(|id| set.contains(id))
    }
}

fn is_tree(state: &State, scene: &Scene) -> bool {
    let mut first_nodes = scene.nodes.iter().take(NODES_SEARCHED);
    state.query.listing == Listing::Nodes && first_nodes.any(|node| node.parent.is_some())
}

fn toggle_folded(node: NodeId, board: &mut Board) {
    let mut query = board.state.query.clone();
    if !query.unfolded.remove(&node) {
        query.unfolded.insert(node);
    }
    board.send(Command::SetQuery(query));
}

fn paint_arrow(ui: &Ui, center: Pos2, is_folded: bool) {
    let offsets = if is_folded {
        [vec2(-2.0, -4.0), vec2(3.0, 0.0), vec2(-2.0, 4.0)]
    } else {
        [vec2(-4.0, -2.0), vec2(4.0, -2.0), vec2(0.0, 3.0)]
    };
    let corners = offsets.map(|offset| center + offset);

    let color = ui.visuals().weak_text_color();
    let triangle = Shape::convex_polygon(corners.into(), color, Stroke::NONE);
    ui.painter().add(triangle);
}

fn paint_eye(ui: &Ui, button: &Response, is_shut: bool) {
    const HALF_WIDTH: i32 = 6;
    const HALF_HEIGHT: f32 = 3.6;

    let center = button.rect.center();
    let color = if button.hovered() {
        ui.visuals().strong_text_color()
    } else {
        ui.visuals().weak_text_color()
    };
    let stroke = Stroke::new(1.0, color);

    // Each lid is a parabola, and a shut eye has only the lower one.
    let lid = |bulge: f32| -> Vec<Pos2> {
        let point = |x: i32| {
            let height = 1.0 - (x * x) as f32 / HALF_WIDTH.pow(2) as f32;
            center + vec2(x as f32, bulge * height)
        };
        (-HALF_WIDTH..=HALF_WIDTH).map(point).collect()
    };
    ui.painter().line(lid(HALF_HEIGHT), stroke);
    if !is_shut {
        ui.painter().line(lid(-HALF_HEIGHT), stroke);
        ui.painter().circle_filled(center, 1.8, color);
    }
}
