//! Picking, measuring, and the tabs of the side panel.

use egui::{Key, Modifiers};

use super::*;
use crate::testing::{CUBE, case, collada, cube_node};

pub(super) fn two_parts() -> App {
    let asset =
        "<asset><contributor><authoring_tool>Lathe 2</authoring_tool></contributor></asset>";
    let single = cube_node("single", 0.0);
    let left = cube_node("left", 2.0);
    let right = cube_node("right", 4.0);
    let nodes = format!("{single}<node name=\"pair\">{left}{right}</node>");
    App::showing("a.dae", &collada(asset, &nodes))
}

pub(super) fn row_names(app: &App) -> Vec<&str> {
    app.state()
        .rows
        .iter()
        .map(|row| row.item.name(app.shown().scene()))
        .collect()
}

#[test]
fn a_click_shows_the_face_and_the_line_that_wrote_it() {
    let mut app = App::showing("a.obj", CUBE);
    app.click_on(DVec3::new(1.0, 0.25, 0.5));
    let facts = ["Position", "Normal", "Material"].map(|label| app.fact(label));
    assert_eq!(facts, ["1, 0.25, 0.5", "1, 0, 0", "none"]);
    assert!(app.says("a.obj:11") && app.says("f 6 2 4 8"));

    let mut app = two_parts();
    let is_orange = |[red, _, blue, _]: [u8; 4]| red.saturating_sub(blue) > 30;
    let orange_before = app.count_pixels(is_orange);

    app.click_on(DVec3::new(2.2, 1.0, 0.3));
    assert!(app.says("a.dae:6") && app.says("6 3 2") && app.says("left"));
    assert_eq!([app.fact("Area"), app.fact("Volume")], ["6 m²", "1 m³"]);
    assert!(app.count_pixels(is_orange) > 1000 + orange_before);
}

#[test]
fn the_outline_sorts_filters_hides_isolates_and_frames() {
    let mut app = two_parts();
    app.click("Outline");
    assert_eq!(row_names(&app), ["single", "pair"]);
    app.click("Unfold pair");
    assert_eq!(row_names(&app), ["single", "pair", "left", "right"]);

    app.click("Heaviest first");
    app.click("Fold pair");
    assert_eq!(row_names(&app), ["pair", "single"]);

    app.click("Hide pair");
    assert_eq!(app.state().view.hidden.iter().count(), 2);

    app.click("Show all");
    app.harness.get_by_role(egui::Role::TextInput).click();
    app.settle();
    app.harness
        .get_by_role(egui::Role::TextInput)
        .type_text("RIG");
    app.press(Key::G);
    assert!(
        row_names(&app) == ["right"] && app.state().settings.grid,
        "typing is no shortcut"
    );

    app.click("right");
    app.click("Frame selection");
    assert_eq!(app.state().view.camera.pivot, DVec3::new(4.5, 0.5, 0.5));

    for hidden in [2, 0] {
        app.press(Key::Slash);
        assert_eq!(app.state().view.hidden.iter().count(), hidden);
    }
}

#[test]
fn a_long_outline_lays_out_only_the_rows_in_sight() {
    let nodes = cube_node("a", 0.0) + &"<node name=\"empty\"/>".repeat(100_000);
    let mut app = App::showing("a.dae", &collada("", &nodes));

    app.click("Outline");
    assert_eq!(app.state().rows.len(), 100_001);
    assert!((20..60).contains(&app.harness.get_all_by_label("empty").count()));
}

#[test]
fn the_size_card_and_the_tape_use_the_chosen_unit() {
    let asset = "<asset><unit meter=\"0.01\"/></asset>";
    let mut app = App::showing("a.dae", &collada(asset, &cube_node("a", 0.0)));
    assert!(app.says("1 cm tall; the file is in centimetres, Y up"));

    app.choose("automatic", "millimetres");
    assert_eq!(
        [app.fact("Area"), app.fact("Volume")],
        ["600 mm²", "1,000 mm³"]
    );

    app.press(Key::M);
    app.click_on(DVec3::new(0.01, 0.01, 1.0));
    app.click_on(DVec3::new(0.99, 0.99, 1.0));
    assert_eq!(
        app.fact("Distance"),
        "14.14 mm",
        "both ends snap to a corner"
    );
}

#[test]
fn a_finding_or_a_warning_leads_to_the_model_and_the_line() {
    let mut app = App::showing("a.obj", &CUBE.replace("f 7 8 4 3", "f 7 8 4 99"));
    app.click("Health");
    assert!(app.says("Not watertight"));

    app.click("Open edges");
    assert!(app.says("4 open edges") && app.state().view.camera.pivot == DVec3::Y);
    let red_pixels = app.count_pixels(|[red, green, ..]| red > 220 && green < 100);
    assert!(red_pixels > 100, "marked in red");

    app.harness
        .get_by_label_contains("it uses position 99")
        .click();
    app.settle();
    assert!(app.says("f 7 8 4 99"));

    app.press_with(Modifiers::NONE, Key::Escape);
    assert!(!app.says("f 7 8 4 99"));
}

#[test]
fn the_file_tab_lists_the_asset_and_the_elements() {
    let mut app = two_parts();
    app.click("File");
    assert!(app.fact("Authoring tool") == "Lathe 2" && app.says("instance_geometry"));

    let summary = app.shown().scene().document.as_ref().unwrap();
    assert!(summary.elements.contains(&("node".into(), 4, 10)));
}

#[test]
fn a_material_selects_its_users() {
    let mut app = App::empty();
    app.open(&case("collada/symbol-per-instance/model.dae"));
    app.click("Materials");
    app.click("blue");

    let selected: Vec<_> = app.state().view.selected.iter().map(|id| id.0).collect();
    assert_eq!(selected, [1]);
}
