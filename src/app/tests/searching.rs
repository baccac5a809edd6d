//! The search box.

use egui::Event;

use super::*;
use crate::app::action::{self, Action};
use crate::app::command::Tab;
use crate::testing::CUBE;

fn search(app: &mut App, text: &str) {
    app.press_with(Modifiers::COMMAND, Key::K);
    app.harness.event(Event::Text(text.to_owned()));
    app.finish_work();
}

#[test]
fn the_search_box_runs_an_action_opens_a_tab_and_changes_a_setting() {
    let mut app = App::showing("a.obj", CUBE);

    search(&mut app, "slice");
    app.press(Key::Enter);
    assert!(app.state().view.section.is_some() && !app.state().shows_search);

    app.press_with(Modifiers::COMMAND, Key::B);
    search(&mut app, "HEAL");
    app.press(Key::Enter);
    assert!(app.state().tab == Tab::Health && app.says("Watertight"));

    search(&mut app, "wheel rev");
    app.click("Reverse the wheel");
    assert!(app.state().settings.reverse_wheel);

    search(&mut app, "up axis:");
    app.press(Key::ArrowDown);
    app.press(Key::ArrowDown);
    app.press(Key::Enter);
    assert_eq!(app.state().view.up, crate::math::Axis::Z);
}

#[test]
fn the_search_box_lists_every_action_and_runs_none_that_cannot_be_done() {
    let mut app = App::showing("a.obj", CUBE);
    app.click_on(DVec3::new(1.0, 0.25, 0.5));

    search(&mut app, "");
    let entries = action::GROUPS.iter().flat_map(|group| group.entries);
    for entry in entries.filter(|entry| entry.action != Action::Search) {
        assert!(app.says(entry.label), "{}", entry.label);
    }

    app.harness.event(Event::Text("play or".to_owned()));
    app.press(Key::Enter);
    assert!(app.state().shows_search && !app.state().playback.is_playing);

    app.press(Key::G);
    app.press(Key::Escape);
    let state = app.state();
    assert!(!state.shows_search && state.settings.grid && state.focus.selection.is_some());
}

#[test]
fn letters_typed_in_the_frame_that_opens_the_box_are_no_shortcuts() {
    let mut app = App::showing("a.obj", CUBE);
    let key = |key, modifiers| Event::Key {
        key,
        physical_key: None,
        pressed: true,
        repeat: false,
        modifiers,
    };

    app.harness.input_mut().events.extend([
        key(Key::K, Modifiers::COMMAND),
        key(Key::G, Modifiers::NONE),
        Event::Text("g".to_owned()),
    ]);
    app.finish_work();
    app.harness.event(Event::Text("rid".to_owned()));
    app.finish_work();

    let field = app.harness.get_by_role(egui::Role::TextInput);
    assert!(field.value().unwrap() == "grid" && app.state().settings.grid);
}
