//! The menus, and buttons for what is used most. What has no room folds into a menu.

use egui::{
    Button, Label, MenuBar, Rect, RichText, Role, Separator, Stroke, StrokeKind, Ui, WidgetInfo,
    vec2,
};

use super::{Board, menu, widgets};
use crate::app::action::{self, Action, ActionGroup};
use crate::app::command::Command;
use crate::view::{Overlay, Shading};

/// The actions that have a button of their own, in groups. The last group is the first to fold.
const QUICK_ACTIONS: [&[Action]; 3] = [
    &[Action::Fit, Action::Orthographic],
    &[Action::Section, Action::Measure, Action::Walk],
    &[
        Action::Shade(Shading::Wireframe),
        Action::Show(Overlay::Edges),
        Action::Grid,
    ],
];
const GAP: f32 = 2.0;
const SEPARATOR_WIDTH: f32 = 14.0;
/// What the buttons at the right end take.
const RIGHT_END_WIDTH: f32 = 190.0;
/// With less room left in the bar, the model's name is left out.
const ROOM_FOR_NAME: f32 = 90.0;
/// The title of the menu for the quick actions that have no room.
const MORE: &str = "More";

struct Menu {
    title: &'static str,
    contents: fn(&mut Ui, &mut Board),
}

pub fn show(ui: &mut Ui, board: &mut Board) {
    // The empty closure stops egui from putting its own menu style in place of our theme.
    let bar = MenuBar::new().style(|_: &mut egui::Style| {});
    bar.ui(ui, |ui| {
        ui.spacing_mut().item_spacing.x = GAP;

        let menus = menus(board);
        let titles = menus.iter().map(|menu| menu.title);
        let room = ui.available_width() - RIGHT_END_WIDTH - buttons_width(ui, titles);

        if room >= SEPARATOR_WIDTH + buttons_width(ui, [MORE]) {
            for Menu { title, contents } in menus {
                menu::drop_down(ui, title, |ui| contents(ui, board));
            }
            quick_actions(ui, room, board);
        } else {
            menu::drop_down(ui, "Menu", |ui| all_in_one(ui, &menus, board));
        }
        widgets::from_right(ui, |ui| right_end(ui, board));
    });
}

fn buttons_width<'a>(ui: &Ui, labels: impl IntoIterator<Item = &'a str>) -> f32 {
    let padding = 2.0 * ui.spacing().button_padding.x + GAP;
    let width = |label| widgets::text_width(ui, label) + padding;
    labels.into_iter().map(width).sum()
}

fn menus(board: &Board) -> Vec<Menu> {
    const EDIT: &[ActionGroup] = &[action::HISTORY, action::SELECTION, action::OUTLINE];
    const VIEW: &[ActionGroup] = &[action::CAMERA, action::SIDES, action::WINDOW];

    let named = |title, contents| Menu { title, contents };
    let mut menus = vec![
        named("Model", model_menu),
        named("Edit", |ui, board| menu::groups(ui, EDIT, board)),
        named("View", |ui, board| menu::groups(ui, VIEW, board)),
        named("Display", display_menu),
        named("Inspect", |ui, board| {
            menu::entries(ui, &action::TOOLS, board)
        }),
    ];
    if board.state.can(Action::Play) {
        menus.push(named("Animation", |ui, board| {
            menu::entries(ui, &action::ANIMATION, board)
        }));
    }
    menus
}

fn model_menu(ui: &mut Ui, board: &mut Board) {
    menu::entries(ui, &action::OPENING, board);
    recent_files(ui, board);
    ui.separator();
    menu::groups(ui, &[action::SAVING, action::CLOSING], board);
}

fn display_menu(ui: &mut Ui, board: &mut Board) {
    menu::entries(ui, &action::SHADINGS, board);
    for group in [action::INPUTS, action::SWITCHES] {
        menu::submenu(ui, group.title, |ui| menu::entries(ui, &group, board));
    }
    ui.separator();
    menu::entries(ui, &action::OVERLAYS, board);
}

/// The whole toolbar as one menu.
fn all_in_one(ui: &mut Ui, menus: &[Menu], board: &mut Board) {
    for Menu { title, contents } in menus {
        menu::submenu(ui, title, |ui| contents(ui, board));
    }
    ui.separator();
    folded_actions(ui, &QUICK_ACTIONS, board);
}

fn quick_actions(ui: &mut Ui, room: f32, board: &mut Board) {
    let (in_bar, folded) = QUICK_ACTIONS.split_at(groups_that_fit(ui, room));
    let separator = || Separator::default().spacing(SEPARATOR_WIDTH).shrink(3.0);

    for &group in in_bar {
        ui.add(separator());
        for &action in group {
            board.flat_button(ui, action, action.label());
        }
    }
    if !folded.is_empty() {
        ui.add(separator());
        menu::drop_down(ui, MORE, |ui| folded_actions(ui, folded, board));
    }
}

fn groups_that_fit(ui: &Ui, room: f32) -> usize {
    let width_with = |count: usize| {
        let (in_bar, folded) = QUICK_ACTIONS.split_at(count);
        let more = (!folded.is_empty()).then_some(MORE);
        let labels = in_bar.concat().into_iter().map(Action::label).chain(more);

        let separators = count + usize::from(more.is_some());
        buttons_width(ui, labels) + separators as f32 * (SEPARATOR_WIDTH + GAP)
    };

    let mut counts = 0..=QUICK_ACTIONS.len();
    counts
        .rfind(|&count| width_with(count) <= room)
        .unwrap_or(0)
}

fn folded_actions(ui: &mut Ui, groups: &[&[Action]], board: &mut Board) {
    for (index, &group) in groups.iter().enumerate() {
        if index > 0 {
            ui.separator();
        }
        for &action in group {
            menu::entry(ui, action, board);
        }
    }
}

/// From right to left: the panel's switch, help, search, the buttons that step through models, and this model's name.
fn right_end(ui: &mut Ui, board: &mut Board) {
    panel_switch(ui, board);
    board.flat_button(ui, Action::Help, "Help");
    board.flat_button(ui, Action::Search, "Search");
    board.flat_button(ui, Action::NextModel, "⏵");
    board.flat_button(ui, Action::PreviousModel, "⏴");

    if let Some(shown) = &board.state.shown
        && ui.available_width() > ROOM_FOR_NAME
    {
        let name = RichText::new(shown.loaded.source.name()).weak();
        ui.add_space(6.0);
        ui.add(Label::new(name).truncate());
    }
}

/// A small window, whose right side is filled while the panel is open.
fn panel_switch(ui: &mut Ui, board: &mut Board) {
    let action = Action::Panel;
    let is_enabled = board.state.can(action);
    let is_open = board.state.shows_panel();

    let button = Button::selectable(false, "").min_size(vec2(28.0, 0.0));
    let response = ui.add_enabled(is_enabled, button);
    response
        .widget_info(|| WidgetInfo::selected(Role::Button, is_enabled, is_open, action.label()));

    let color = if is_enabled {
        ui.visuals().text_color()
    } else {
        ui.visuals().weak_text_color()
    };
    let stroke = Stroke::new(1.0, color);
    let window = Rect::from_center_size(response.rect.center().round(), vec2(14.0, 12.0));
    let side = window.with_min_x(window.right() - 5.0);

    let painter = ui.painter();
    painter.rect_stroke(window, 2.0, stroke, StrokeKind::Inside);
    painter.vline(side.left(), side.y_range(), stroke);
    if is_open {
        painter.rect_filled(side, 1.0, color);
    }
    board.bind(ui, response, action);
}

fn recent_files(ui: &mut Ui, board: &mut Board) {
    let files = &board.state.settings.recent_files;
    let contents = |ui: &mut Ui| {
        for file in files {
            let button = ui.button(widgets::file_name(file));
            if button.on_hover_text(file.display().to_string()).clicked() {
                board.send(Command::Open(vec![file.clone()]));
            }
        }

        ui.separator();
        if ui.button("Forget these").clicked() {
            board.edit_settings(|settings| settings.recent_files.clear());
        }
    };

    ui.add_enabled_ui(!files.is_empty(), |ui| {
        menu::submenu(ui, "Recent", contents)
    });
}
