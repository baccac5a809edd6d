//! Selecting several parts, the menus of a right click, and the rows of the outline.

use egui::{Event, PointerButton, Role, vec2};

use super::inspecting::{row_names, two_parts};
use super::*;
use crate::app::command::Tab;
use crate::testing::{collada, cube_node};
use crate::view::InstanceSet;

/// Points on top of the cubes of `two_parts`.
pub(super) const SINGLE: DVec3 = DVec3::new(0.5, 1.0, 0.4);
pub(super) const LEFT: DVec3 = DVec3::new(2.5, 1.0, 0.4);
const RIGHT: DVec3 = DVec3::new(4.5, 1.0, 0.4);

pub(super) fn numbers(set: &InstanceSet) -> Vec<u32> {
    set.iter().map(|id| id.0).collect()
}

impl App {
    fn click_with(&mut self, pos: Pos2, button: PointerButton, modifiers: Modifiers) {
        self.harness.hover_at(pos);
        for pressed in [true, false] {
            let event = Event::PointerButton {
                pos,
                button,
                pressed,
                modifiers,
            };
            self.harness.event_modifiers(event, modifiers);
        }
        self.settle();
    }

    fn row_center(&self, name: &str) -> Pos2 {
        let row = self.harness.get_by_role_and_label(Role::Button, name);
        row.rect().center()
    }

    fn right_click(&mut self, pos: Pos2) {
        self.click_with(pos, PointerButton::Secondary, Modifiers::NONE);
    }
}

#[test]
fn ctrl_and_shift_select_several_parts_in_the_picture() {
    let mut app = two_parts();
    app.click_on(SINGLE);
    app.click_with(
        app.on_screen(RIGHT),
        PointerButton::Primary,
        Modifiers::COMMAND,
    );
    assert_eq!(numbers(&app.state().view.selected), [0, 2]);
    assert!(app.says("2 parts") && app.fact("Volume") == "2 m³");

    app.click_with(
        app.on_screen(SINGLE),
        PointerButton::Primary,
        Modifiers::SHIFT,
    );
    assert_eq!(numbers(&app.state().view.selected), [2]);
}

#[test]
fn ctrl_adds_a_row_and_shift_a_range_of_rows() {
    let nodes: String = (0..5)
        .map(|n| cube_node(&format!("c{n}"), 2.0 * f64::from(n)))
        .collect();
    let mut app = App::showing("a.dae", &collada("", &nodes));
    app.click("Outline");
    app.click("c1");

    for (name, modifiers, selected) in [
        ("c3", Modifiers::SHIFT, &[1, 2, 3][..]),
        ("c0", Modifiers::SHIFT, &[0, 1]),
        ("c4", Modifiers::COMMAND, &[0, 1, 4]),
        ("c1", Modifiers::COMMAND, &[0, 4]),
    ] {
        app.click_with(app.row_center(name), PointerButton::Primary, modifiers);
        assert_eq!(numbers(&app.state().view.selected), selected);
    }

    app.right_click(app.row_center("c4"));
    app.click("Hide X");
    assert_eq!(numbers(&app.state().view.hidden), [0, 4]);

    app.right_click(app.row_center("c0"));
    app.click("Unhide ");
    assert_eq!(numbers(&app.state().view.hidden), [4]);
}

#[test]
fn a_right_click_opens_a_menu_for_the_part_and_a_right_drag_does_not() {
    let mut app = two_parts();
    app.drag(
        PointerButton::Secondary,
        app.on_screen(LEFT),
        vec2(30.0, 0.0),
    );
    assert!(!app.says("Set the pivot here"));

    app.right_click(app.on_screen(LEFT));
    app.click("Set the pivot here");
    assert!(app.state().view.camera.pivot.distance(LEFT) < 0.05);

    app.right_click(app.on_screen(LEFT));
    app.click("Show in the outline ");
    assert_eq!(app.state().tab, Tab::Outline);
    assert_eq!(row_names(&app), ["single", "pair", "left", "right"]);

    app.right_click(app.on_screen(LEFT));
    app.click("Hide X");
    assert_eq!(numbers(&app.state().view.hidden), [1]);

    app.right_click(app.picture_rect().min + vec2(20.0, 20.0));
    app.click("Show all Shift+X");
    assert!(app.state().view.hidden.is_empty());
}

#[test]
fn all_that_the_filter_matches_is_hidden_at_once() {
    let mut app = two_parts();
    app.click("Outline");
    assert!(!app.says("Hide all matches"));

    app.harness.get_by_role(Role::TextInput).click();
    app.settle();
    app.harness.get_by_role(Role::TextInput).type_text("l");
    app.settle();
    app.click("Hide all matches");
    assert_eq!(numbers(&app.state().view.hidden), [0, 1], "single and left");
}

#[test]
fn the_outline_of_a_new_model_is_folded_below_its_trunk_and_at_its_top() {
    let model = |prefix: &str| {
        let group = |n| {
            format!(
                "<node name=\"{prefix}{n}\">{}</node>",
                cube_node("cube", 0.0)
            )
        };
        let groups: String = (0..200).map(group).collect();
        collada("", &format!("<node name=\"root\">{groups}</node>"))
    };
    let mut app = App::showing("a.dae", &model("a"));
    app.click("Outline");
    assert_eq!(app.state().rows.len(), 201);

    app.apply(Command::Select(app.state().rows[200].item));
    app.settle();
    assert!(app.says("Hide a199") && !app.says("Hide root"));

    app.open(&app.write("b.dae", model("b")));
    assert!(app.says("Hide root") && !app.says("Hide b199"));
}

#[test]
fn a_long_name_keeps_its_end() {
    let name = format!("{}_bolt_17", "assembly_".repeat(40));
    let nodes = cube_node(&name, 0.0) + &cube_node("b", 2.0);
    let mut app = App::showing("a.dae", &collada("", &nodes));
    app.click("Outline");

    let is_name = |shape: &egui::epaint::ClippedShape| match &shape.shape {
        egui::Shape::Text(text) => {
            let galley = &text.galley;
            !galley.elided && galley.text().contains('…') && galley.text().ends_with("_bolt_17")
        }
        _ => false,
    };
    assert!(app.harness.output().shapes.iter().any(is_name));
}
