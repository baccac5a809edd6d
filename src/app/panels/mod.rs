//! The user interface. A panel reads the state and asks for changes by commands; it changes nothing itself.

mod bones;
mod card;
mod card_place;
mod compare;
mod context_menu;
mod dial;
mod dialogs;
mod document;
mod folder_bar;
mod gallery;
mod gizmo;
mod health;
mod joints;
mod keys;
mod legend;
mod materials;
mod menu;
mod messages;
mod outline;
mod overlay;
mod picture_dialog;
mod print;
mod rig;
mod robot_faults;
mod robot_marks;
mod search;
mod search_index;
mod section;
mod simplify;
mod stand_in;
mod stats;
mod tape;
mod terms;
mod theme;
mod timeline;
mod toolbar;
mod uv_view;
mod view;
mod viewport;
mod widgets;

use egui::{Button, CentralPanel, Frame, Margin, Panel, Rect, ScrollArea, Ui, Vec2};

use super::action::Action;
use super::command::{Command, Tab};
use super::shown::Shown;
use super::state::State;

/// In a narrower window the side panel starts closed.
const ROOM_FOR_SIDE_PANEL: f32 = 740.0;
const SIDE_PANEL_WIDTH: f32 = 344.0;
/// With less height left under the toolbar, there is no timeline.
const ROOM_FOR_TIMELINE: f32 = 200.0;
/// In a narrower window the timeline runs under the side panel too.
const ROOM_FOR_TIMELINE_BESIDE_PANEL: f32 = 1040.0;

const TABS: [(Tab, &str); 9] = [
    (Tab::Stats, "Stats"),
    (Tab::Joints, "Joints"),
    (Tab::Rig, "Rig"),
    (Tab::Outline, "Outline"),
    (Tab::Materials, "Materials"),
    (Tab::Health, "Health"),
    (Tab::Document, "File"),
    (Tab::View, "Options"),
    (Tab::Compare, "Diff"),
];

/// What every panel is given: the state to show, and a queue for the commands that it sends.
struct Board<'a> {
    state: &'a State,
    commands: Vec<Command>,
    /// Whether files can be dropped on the window.
    takes_drops: bool,
}

impl Board<'_> {
    fn send(&mut self, command: Command) {
        self.commands.push(command);
    }
}

pub struct Panels {
    takes_drops: bool,
    search: search::SearchBox,
    thumbnails: materials::Thumbnails,
    uv_view: uv_view::UvView,
    gallery: gallery::GalleryView,
}

impl Panels {
    pub fn new(context: &egui::Context, takes_drops: bool) -> Self {
        theme::install(context);
        Self {
            takes_drops,
            search: search::SearchBox::default(),
            thumbnails: materials::Thumbnails::default(),
            uv_view: uv_view::UvView::default(),
            gallery: gallery::GalleryView::default(),
        }
    }

    /// Lays out one frame and applies its commands. Returns where the picture goes, in pixels.
    pub fn run(&mut self, ui: &mut Ui, state: &mut State) -> Rect {
        theme::choose(ui, state.settings.dark_theme);

        let is_narrow = ui.available_width() < ROOM_FOR_SIDE_PANEL;
        if is_narrow != state.side_panel.is_window_narrow {
            apply(ui, vec![Command::SetNarrow(is_narrow)], state);
        }

        let mut board = self.board(state);
        self.gallery.read_keys(ui, &mut board);
        keys::read(ui, &mut board);
        let picture = self.lay_out(ui, &mut board);
        apply(ui, board.commands, state);

        // What is drawn over the picture comes second, so that it sees the camera after this frame's input.
        let mut board = self.board(state);
        overlay::show(ui, picture, &mut board);
        self.uv_view.show(ui, picture, &mut board);
        messages::show(ui, picture, &mut board);
        dialogs::show(ui, &mut board);
        self.search.show(ui, &mut board);
        apply(ui, board.commands, state);

        if state.focus.history.is_in_gesture() && !is_gesture_going_on(ui) {
            state.apply(Command::EndGesture);
        }

        in_pixels(picture, ui)
    }

    fn board<'a>(&self, state: &'a State) -> Board<'a> {
        Board {
            state,
            commands: Vec::new(),
            takes_drops: self.takes_drops,
        }
    }

    /// Shows the panels that there is room for, and returns what is left for the picture.
    fn lay_out(&mut self, ui: &mut Ui, board: &mut Board) -> Rect {
        let state = board.state;
        let room = ui.available_size();
        let bar = Frame::new()
            .fill(ui.visuals().panel_fill)
            .inner_margin(Margin::symmetric(8, 5));

        if state.shows_interface {
            Panel::top("toolbar")
                .frame(bar)
                .show(ui, |ui| toolbar::show(ui, board));

            if let Some(gallery) = &state.gallery {
                Panel::top("folder")
                    .frame(bar)
                    .show(ui, |ui| folder_bar::show(ui, gallery, board));
            }

            // The panel that comes first takes the corner that both want.
            if room.x < ROOM_FOR_TIMELINE_BESIDE_PANEL {
                timeline_bar(ui, bar, board);
                self.side_bar(ui, bar, board);
            } else {
                self.side_bar(ui, bar, board);
                timeline_bar(ui, bar, board);
            }
        }

        // Thumbnails take GPU memory, so they are kept only while their tab is open.
        if state.shown.is_none() || state.tab != Tab::Materials {
            self.thumbnails = materials::Thumbnails::default();
        }

        if let Some(gallery) = state.shown_gallery() {
            let grid = |ui: &mut Ui| self.gallery.show(ui, gallery, board);
            return CentralPanel::no_frame().show(ui, grid).inner;
        }
        self.gallery = gallery::GalleryView::default();

        CentralPanel::no_frame()
            .show(ui, |ui| viewport::show(ui, board))
            .inner
    }

    fn side_bar(&mut self, ui: &mut Ui, bar: Frame, board: &mut Board) {
        let state = board.state;
        if !state.shows_panel() {
            return;
        }

        let max_width = (ui.available_width() * 0.55).clamp(SIDE_PANEL_WIDTH, 720.0);
        Panel::right("side")
            .default_size(SIDE_PANEL_WIDTH)
            .size_range(280.0..=max_width)
            .frame(bar.inner_margin(0))
            .show(ui, |ui| match &state.shown {
                Some(shown) => self.side_panel(ui, shown, board),
                None => stand_in::while_glimpsing(ui),
            });
    }

    fn side_panel(&mut self, ui: &mut Ui, shown: &Shown, board: &mut Board) {
        if let Some(original) = &shown.loaded.original {
            stand_in::notice(ui, original);
        }

        let tab = board.state.tab;
        card_place::dock(ui, shown, board);
        tab_bar(ui, board);
        ui.add(egui::Separator::default().spacing(2.0));

        let margin = Margin {
            left: 12,
            right: 14,
            top: 4,
            bottom: 12,
        };
        let mut page = |ui: &mut Ui| {
            Frame::new().inner_margin(margin).show(ui, |ui| match tab {
                Tab::Stats => stats::show(ui, shown, board),
                Tab::Joints => joints::show(ui, shown, board),
                Tab::Rig => rig::show(ui, shown, board),
                Tab::Outline => outline::show(ui, shown, board),
                Tab::Materials => materials::show(ui, shown, &mut self.thumbnails, board),
                Tab::Health => health::show(ui, shown, board),
                Tab::Compare => compare::show(ui, shown, board),
                Tab::Document => document::show(ui, shown, board),
                Tab::View => view::show(ui, shown, board),
            });
        };

        // These keep their controls in place, and scroll only their rows.
        if matches!(tab, Tab::Joints | Tab::Outline | Tab::Materials) {
            page(ui);
        } else {
            ScrollArea::vertical()
                .id_salt(tab as u8)
                .auto_shrink(false)
                .show(ui, page);
        }
    }
}

fn timeline_bar(ui: &mut Ui, bar: Frame, board: &mut Board) {
    if let Some(shown) = &board.state.shown
        && board.state.can(Action::Play)
        && ui.available_height() >= ROOM_FOR_TIMELINE
    {
        Panel::bottom("timeline")
            .frame(bar)
            .show(ui, |ui| timeline::show(ui, shown, board));
    }
}

fn tab_bar(ui: &mut Ui, board: &mut Board) {
    let margin = Margin {
        left: 6,
        right: 0,
        top: 6,
        bottom: 0,
    };
    Frame::new().inner_margin(margin).show(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 0.0;

        let mut tabs = TABS.to_vec();
        tabs.retain(|(tab, _)| board.state.has_tab(*tab));

        // The tabs move closer to keep to one row.
        let text_width: f32 = tabs
            .iter()
            .map(|(_, label)| widgets::text_width(ui, label))
            .sum();
        let spare = ui.available_width() - text_width - 2.0;
        let padding = (spare / (2 * tabs.len()) as f32).floor();
        ui.spacing_mut().button_padding.x = padding.clamp(2.0, 6.0);

        ui.horizontal_wrapped(|ui| {
            for (tab, label) in tabs {
                let button = Button::selectable(tab == board.state.tab, label);
                if ui.add(button).clicked() {
                    board.send(Command::SetTab(tab));
                }
            }
        });
    });
}

/// Whether a drag or the typing in a field lasts beyond this frame.
fn is_gesture_going_on(ui: &Ui) -> bool {
    let pointer =
        |input: &egui::InputState| input.pointer.any_down() && !input.pointer.any_released();
    ui.input(pointer) || ui.ctx().text_edit_focused()
}

/// Applies the commands, and asks for another frame to show what they changed.
fn apply(ui: &Ui, commands: Vec<Command>, state: &mut State) {
    if commands.is_empty() {
        return;
    }

    for command in commands {
        state.apply(command);
    }
    state.tick(state.now);
    ui.ctx().request_repaint();
}

/// Converts from points to whole pixels. The result is at least one pixel wide and high.
fn in_pixels(rect: Rect, ui: &Ui) -> Rect {
    let rect = rect * ui.pixels_per_point();
    let min = rect.min.round();
    let max = rect.max.round().max(min + Vec2::splat(1.0));
    Rect::from_min_max(min, max)
}
