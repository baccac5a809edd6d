//! Keeps the card about the selection off the model: at the foot of the side panel, or else in the freest corner.

use egui::{Align2, Frame, Id, LayerId, Margin, Order, Panel, Pos2, Rect, ScrollArea, Ui, Vec2};

use super::overlay::Canvas;
use super::{Board, card, gizmo, widgets};
use crate::app::shown::Shown;
use crate::app::state::{Selection, State};

/// The card takes at most this share of the side panel's height, and scrolls beyond that.
const MAX_SHARE_OF_PANEL: f32 = 0.4;
const FLOATING_WIDTH: f32 = 270.0;
/// In a narrower picture no corner is free enough for the whole card.
const ROOM_FOR_ALL_FACTS: f32 = 1200.0;
/// What a floating card takes of the picture's width, with its frame and margins.
const ROOM_FOR_FLOATING: f32 = FLOATING_WIDTH + 48.0;

const ID: &str = "card";
/// The cards that have a corner of their own.
const OTHER_CARDS: [&str; 4] = ["section", "uv", "simplify", "legend"];
/// In the order of preference.
const CORNERS: [Align2; 4] = [
    Align2::LEFT_BOTTOM,
    Align2::RIGHT_BOTTOM,
    Align2::LEFT_TOP,
    Align2::RIGHT_TOP,
];

/// What the choice of a corner depends on. The camera is left out, so that the card stays put during an orbit.
#[derive(Clone, PartialEq)]
struct Situation {
    selection: Option<Selection>,
    picture: Rect,
    size: Vec2,
    /// The gizmo and the other cards.
    taken: Vec<Rect>,
}

/// The width of the picture that a floating card leaves to the other cards.
pub fn width_left(picture: Rect, state: &State) -> f32 {
    if card::is_wanted(state) && !state.shows_panel() {
        picture.width() - ROOM_FOR_FLOATING
    } else {
        picture.width()
    }
}

/// Takes the foot of the side panel.
pub fn dock(ui: &mut Ui, shown: &Shown, board: &mut Board) {
    let id = Id::unique("docked card");
    let was_shown = widgets::remember(ui, id, false);
    if !card::is_wanted(board.state) || (!was_shown && awaits_second_click(ui)) {
        return;
    }
    widgets::remember(ui, id, true);

    let max_height = ui.available_height() * MAX_SHARE_OF_PANEL;
    let frame = Frame::new()
        .fill(ui.visuals().window_fill)
        .inner_margin(Margin::symmetric(12, 8));
    Panel::bottom(ID)
        .resizable(false)
        .frame(frame)
        .show(ui, |ui| {
            scrolled(ui, max_height, |ui| card::show(ui, shown, board));
        });
}

/// Whether a row was clicked just now. The card might come up under the pointer, and take the second click.
fn awaits_second_click(ui: &Ui) -> bool {
    let delay = ui.options(|options| options.input_options.max_double_click_delay) as f32;
    let left = delay - ui.input(|input| input.pointer.time_since_last_click());

    let panel = ui.max_rect();
    let foot = panel.with_min_y(panel.bottom() - panel.height() * MAX_SHARE_OF_PANEL);
    let awaits = left > 0.0 && ui.rect_contains_pointer(foot);
    if awaits {
        ui.ctx().request_repaint_after_secs(left);
    }
    awaits
}

/// Shows the card on the picture, for want of a side panel.
pub fn float(ui: &Ui, canvas: &Canvas, shown: &Shown, board: &mut Board) {
    let state = board.state;
    if !card::is_wanted(state) || state.shows_panel() {
        return;
    }

    let picture = canvas.picture;
    let corner = corner(ui, canvas, shown);
    widgets::floating(ui, ID, picture, corner, Vec2::ZERO, |ui| {
        ui.set_width(ui.available_width().min(FLOATING_WIDTH));
        scrolled(ui, picture.height() - 44.0, |ui| {
            if picture.width() < ROOM_FOR_ALL_FACTS {
                card::show_briefly(ui, shown, board);
            } else {
                card::show(ui, shown, board);
            }
        });
    });

    // Where there is no room for all cards, this one lies on top.
    ui.ctx().move_to_top(layer(ID));
}

fn scrolled(ui: &mut Ui, max_height: f32, contents: impl FnOnce(&mut Ui)) {
    ScrollArea::vertical()
        .max_height(max_height)
        .min_scrolled_height(max_height)
        .show(ui, contents);
}

fn layer(card: &str) -> LayerId {
    LayerId::new(Order::Middle, Id::unique(card))
}

/// Where a card was in the last frame, if it was shown.
fn rect_of(ui: &Ui, card: &str) -> Option<Rect> {
    let layer = layer(card);
    ui.memory(|memory| {
        let is_visible = memory.areas().is_visible(&layer);
        memory.area_rect(layer.id).filter(|_| is_visible)
    })
}

fn corner(ui: &Ui, canvas: &Canvas, shown: &Shown) -> Align2 {
    let others = OTHER_CARDS.iter().filter_map(|card| rect_of(ui, card));
    let situation = Situation {
        selection: canvas.state.focus.selection,
        picture: canvas.picture,
        size: rect_of(ui, ID).map_or(Vec2::splat(FLOATING_WIDTH), |rect| rect.size().round()),
        taken: others
            .chain([gizmo::rect(canvas.picture, canvas.state)])
            .collect(),
    };

    let id = Id::unique("card corner");
    let last: Option<(Situation, Align2)> = ui.data(|data| data.get_temp(id));
    if let Some((_, corner)) = last.filter(|(last, _)| *last == situation) {
        return corner;
    }

    let corner = freest_corner(&situation, canvas, shown);
    ui.data_mut(|data| data.insert_temp(id, (situation, corner)));
    ui.ctx().request_repaint();
    corner
}

/// Above all it avoids the other cards, then the picked point, and then the model.
fn freest_corner(situation: &Situation, canvas: &Canvas, shown: &Shown) -> Align2 {
    let picked = match situation.selection {
        Some(Selection::Face(hit)) => canvas.project(hit.point(shown.scene(), &shown.pose)),
        _ => None,
    };
    let box_corners = canvas.state.view.bounds.corners().into_iter();
    let outline: Vec<Pos2> = box_corners
        .filter_map(|point| canvas.project(point))
        .collect();
    let model = Rect::from_points(&outline);

    let room = situation.picture.shrink(widgets::CARD_MARGIN);
    let cost = |corner: &Align2| {
        let card = corner.align_size_within_rect(situation.size, room);
        let covered = |other: &Rect| {
            let size = card.intersect(*other).size().max(Vec2::ZERO);
            (size.x * size.y) as u32
        };

        let of_cards: u32 = situation.taken.iter().map(covered).sum();
        let hides_point = picked.is_some_and(|point| card.contains(point));
        // Coarse steps keep a sliver of the model from sending the card across the picture.
        let quarters_on_model = 4 * covered(&model) / (card.area() as u32).max(1);
        (of_cards, hides_point, quarters_on_model)
    };
    CORNERS.into_iter().min_by_key(cost).unwrap_or(CORNERS[0])
}
