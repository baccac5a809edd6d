//! The user interface. A panel reads the state and asks for changes by commands; it changes nothing itself.

mod card;
mod dialogs;
mod document;
mod gizmo;
mod health;
mod keys;
mod materials;
mod messages;
mod outline;
mod overlay;
mod stats;
mod theme;
mod timeline;
mod toolbar;
mod view;
mod viewport;
mod widgets;

use egui::{Button, CentralPanel, Frame, Margin, Panel, Rect, ScrollArea, Ui};

use super::action::Action;
use super::command::{Command, Tab};
use super::shown::Shown;
use super::state::State;

/// The state to show, and the commands that showing it has brought.
struct Board<'a> {
    state: &'a State,
    commands: Vec<Command>,
    takes_drops: bool,
}

impl Board<'_> {
    fn send(&mut self, command: Command) {
        self.commands.push(command);
    }
}

pub struct Panels {
    takes_drops: bool,
    previews: materials::Previews,
}

impl Panels {
    pub fn new(context: &egui::Context, takes_drops: bool) -> Self {
        theme::install(context);
        Self {
            takes_drops,
            previews: materials::Previews::default(),
        }
    }

    /// Lays out one frame and applies its commands. Returns where the picture goes, in pixels.
    pub fn run(&mut self, ui: &mut Ui, state: &mut State) -> Rect {
        theme::choose(ui, state.settings.dark_theme);
        let picture = self.stage(ui, state, |panels, ui, board| panels.frame(ui, board));
        // What lies on the picture must follow the camera as this frame's input has moved it.
        self.stage(ui, state, |_, ui, board| {
            overlay::show(ui, picture, board);
            messages::show(ui, picture, board);
            dialogs::show(ui, board);
        });
        in_pixels(picture, ui)
    }

    fn stage<T>(
        &mut self,
        ui: &mut Ui,
        state: &mut State,
        show: impl FnOnce(&mut Self, &mut Ui, &mut Board) -> T,
    ) -> T {
        let mut board = Board {
            state,
            commands: Vec::new(),
            takes_drops: self.takes_drops,
        };
        let shown = show(self, ui, &mut board);
        let commands = board.commands;
        if !commands.is_empty() {
            commands
                .into_iter()
                .for_each(|command| state.apply(command));
            state.tick(state.now);
            ui.ctx().request_repaint();
        }
        shown
    }

    fn frame(&mut self, ui: &mut Ui, board: &mut Board) -> Rect {
        const SMALLEST_WITH_PANELS: egui::Vec2 = egui::vec2(740.0, 240.0);
        let (state, room) = (board.state, ui.available_size());
        keys::read(ui, board);
        let bar = Frame::new()
            .fill(ui.visuals().panel_fill)
            .inner_margin(Margin::symmetric(8, 5));
        if state.shows_interface && room.y >= SMALLEST_WITH_PANELS.y {
            Panel::top("toolbar")
                .frame(bar)
                .show(ui, |ui| toolbar::show(ui, board));
            if let Some(shown) = state
                .shown
                .as_ref()
                .filter(|_| room.x >= SMALLEST_WITH_PANELS.x)
            {
                let panel = Panel::right("side")
                    .default_size(344.0)
                    .size_range(280.0..=(room.x * 0.55).min(720.0));
                panel
                    .frame(bar.inner_margin(0))
                    .show(ui, |ui| self.side(ui, shown, board));
            }
            if let Some(shown) = state.shown.as_ref().filter(|_| state.can(Action::Play)) {
                Panel::bottom("timeline")
                    .frame(bar)
                    .show(ui, |ui| timeline::show(ui, shown, board));
            }
        }
        if state.shown.is_none() || state.tab != Tab::Materials {
            self.previews = materials::Previews::default();
        }
        CentralPanel::no_frame()
            .show(ui, |ui| viewport::show(ui, board))
            .inner
    }

    fn side(&mut self, ui: &mut Ui, shown: &Shown, board: &mut Board) {
        let tabs = [
            (Tab::Stats, "Stats"),
            (Tab::Outline, "Outline"),
            (Tab::Materials, "Materials"),
            (Tab::Health, "Health"),
            (Tab::Document, "File"),
            (Tab::View, "Options"),
        ];
        let current = board.state.tab;
        Frame::new()
            .inner_margin(Margin {
                left: 6,
                right: 0,
                top: 6,
                bottom: 0,
            })
            .show(ui, |ui| {
                ui.spacing_mut().item_spacing.x = 0.0;
                ui.spacing_mut().button_padding.x = 6.0;
                ui.horizontal_wrapped(|ui| {
                    for (tab, label) in tabs {
                        if ui.add(Button::selectable(tab == current, label)).clicked() {
                            board.send(Command::SetTab(tab));
                        }
                    }
                });
            });
        ui.add(egui::Separator::default().spacing(2.0));
        let page = Frame::new().inner_margin(Margin {
            left: 12,
            right: 14,
            top: 4,
            bottom: 12,
        });
        // These two lay out only the rows in sight, so they scroll by themselves.
        match current {
            Tab::Outline => return page.show(ui, |ui| outline::show(ui, shown, board)).inner,
            Tab::Materials => {
                return page
                    .show(ui, |ui| {
                        materials::show(ui, shown, &mut self.previews, board)
                    })
                    .inner;
            }
            _ => {}
        }
        ScrollArea::vertical()
            .id_salt(current as u8)
            .auto_shrink(false)
            .show(ui, |ui| {
                page.show(ui, |ui| match current {
                    Tab::Health => health::show(ui, shown, board),
                    Tab::Document => document::show(ui, shown, board),
                    Tab::View => view::show(ui, shown, board),
                    _ => stats::show(ui, shown, board),
                })
            });
    }
}

fn in_pixels(rect: Rect, ui: &Ui) -> Rect {
    let rect = rect * ui.pixels_per_point();
    let min = rect.min.round();
    Rect::from_min_max(min, rect.max.round().max(min + egui::Vec2::splat(1.0)))
}
