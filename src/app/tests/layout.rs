//! Where the toolbar, the side panel and the cards go in windows of different sizes.

use egui::{Id, Rect, vec2};

use super::*;
use crate::app::command::Tab;
use crate::testing::{CUBE, case};

fn resize(app: &mut App, width: f32, height: f32) {
    app.harness.set_size(vec2(width, height));
    app.settle();
}

fn card_rect(app: &App, card: &str) -> Rect {
    let context = &app.harness.ctx;
    let rect = context.memory(|memory| memory.area_rect(Id::unique(card)));
    rect.unwrap()
}

#[test]
fn the_toolbar_folds_into_a_menu() {
    let mut app = App::showing("a.obj", CUBE);
    resize(&mut app, 1400.0, 860.0);
    assert!(app.says("Wireframe") && !app.says("More"));

    resize(&mut app, 800.0, 600.0);
    app.click("More");
    app.click("Grid G");
    assert!(!app.state().settings.grid);

    resize(&mut app, 400.0, 600.0);
    app.click("Menu");
    app.click("Grid G");
    assert!(app.state().settings.grid && !app.says("Display"));
}

#[test]
fn the_side_panel_hides_alone_and_opens_in_a_narrow_window() {
    let mut app = App::showing("a.obj", CUBE);
    app.click("Side panel");
    assert!(!app.says("Stats") && app.says("Display") && app.state().viewport[0] == 1000);
    app.press_with(Modifiers::COMMAND, Key::B);
    assert!(app.says("Stats"));

    resize(&mut app, 600.0, 500.0);
    assert!(!app.says("Stats"));
    app.click("Side panel");
    assert!(app.says("Stats"));
}

#[test]
fn the_card_keeps_off_the_picture_or_else_off_the_pick_and_the_uv_layout() {
    let square =
        "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n";
    let mut app = App::showing("a.obj", square);
    resize(&mut app, 800.0, 600.0);
    app.press(Key::Num1);
    let picture = app.picture_rect();
    let point = DVec3::new(0.05, 0.05, 0.0);

    app.click_on(point);
    let source_line = app.harness.get_by_label("a.obj:9").rect();
    assert!(app.picture_rect() == picture && source_line.left() > picture.right());

    resize(&mut app, 600.0, 500.0);
    app.press_with(Modifiers::COMMAND, Key::U);
    let card = card_rect(&app, "card");
    assert!(!card.intersects(card_rect(&app, "uv")) && !card.contains(app.on_screen(point)));
    assert!(card.height() < 120.0 && app.says("a.obj:9") && !app.says("Position"));

    app.click("Details");
    assert_eq!(app.fact("Position"), "0.05, 0.05, 0");
}

#[test]
fn in_a_small_window_the_tabs_keep_to_one_row_and_the_gizmo_clears_the_section() {
    let mut app = super::robots::arm();
    resize(&mut app, 800.0, 600.0);
    app.press(Key::C);

    let top_of = |label| app.harness.get_by_label(label).rect().top();
    assert_eq!(top_of("Stats"), top_of("Options"));
    assert!(top_of("Look from +Z") > card_rect(&app, "section").bottom());
}

#[test]
fn a_tab_appears_only_if_the_model_has_something_for_it() {
    let tabs =
        |app: &App| [Tab::Outline, Tab::Materials, Tab::Health].map(|tab| app.state().has_tab(tab));

    let mut app = App::empty();
    app.open(&case("collada/symbol-per-instance/model.dae"));
    app.click("Materials");
    assert_eq!(tabs(&app), [true; 3]);

    app.open(&app.write("a.obj", CUBE));
    assert_eq!(tabs(&app), [false, false, true]);
    assert!(app.state().tab == Tab::Stats && !app.says("Outline"));

    app.open(&app.write("cloud.obj", "v 0 0 0\nv 1 0 0\nv 0 1 1\np 1 2 3\n"));
    assert_eq!(tabs(&app), [false; 3]);
}
