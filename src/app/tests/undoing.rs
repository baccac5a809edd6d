//! Undo and redo.

use egui::{PointerButton, Role, vec2};

use super::inspecting::two_parts;
use super::robots::{FOREARM, arm};
use super::selecting::{LEFT, SINGLE, numbers};
use super::*;
use crate::app::action::Action;
use crate::testing::CUBE;

fn undo(app: &mut App) {
    app.press_with(Modifiers::COMMAND, Key::Z);
}

fn redo(app: &mut App) {
    app.press_with(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
}

#[test]
fn hiding_and_isolating_are_undone_and_redone_until_another_model_opens() {
    let mut app = two_parts();
    let hidden = |app: &App| numbers(&app.state().view.hidden);
    app.click_on(SINGLE);
    assert!(!app.state().can(Action::Undo), "selecting is no step");

    app.press(Key::X);
    app.click_on(LEFT);
    app.press(Key::Slash);
    undo(&mut app);
    assert!(hidden(&app) == [0] && !app.state().focus.is_isolating());
    undo(&mut app);
    assert!(hidden(&app).is_empty());
    redo(&mut app);
    assert_eq!(hidden(&app), [0]);

    app.press(Key::C);
    assert!(!app.state().can(Action::Redo), "a new step ends redoing");

    app.press(Key::R);
    undo(&mut app);
    assert!(app.state().view.section.is_none() && app.state().can(Action::Undo));

    app.open(&app.write("b.obj", CUBE));
    assert!(!app.state().can(Action::Undo) && !app.state().can(Action::Redo));
}

#[test]
fn each_drag_of_the_section_is_one_step() {
    let mut app = App::showing("a.obj", CUBE);
    app.press(Key::C);
    let share = |app: &App| app.state().view.section.unwrap().share;

    let mut shares = Vec::new();
    for by in [40.0, -60.0] {
        shares.push(share(&app));
        let slider = app.harness.get_by_role(Role::Slider).rect();
        app.drag(PointerButton::Primary, slider.center(), vec2(by, 0.0));
    }
    assert!(share(&app) < shares[0] && shares[0] < shares[1]);

    for before in shares.into_iter().rev() {
        undo(&mut app);
        assert!((share(&app) - before).abs() < 1e-12);
    }
    undo(&mut app);
    assert!(app.state().view.section.is_none());
}

#[test]
fn a_dragged_link_a_slider_and_the_reset_are_one_step_each() {
    let mut app = arm();
    app.press(Key::Num1);

    app.drag(
        PointerButton::Primary,
        app.on_screen(FOREARM),
        vec2(80.0, 20.0),
    );
    let pulled = app.joint_value("elbow");
    let slider = app
        .harness
        .get_by_role_and_label(Role::Slider, "elbow")
        .rect();
    app.drag(PointerButton::Primary, slider.center(), vec2(-60.0, 0.0));
    let slid = app.joint_value("elbow");
    app.click("Reset");
    assert!(pulled > 0.0 && slid < 0.0);

    for before in [slid, pulled, 0.0] {
        undo(&mut app);
        assert_eq!(app.joint_value("elbow"), before);
    }
    assert!(!app.state().can(Action::Undo) && !app.state().can(Action::RestPose));

    redo(&mut app);
    assert_eq!(app.joint_value("elbow"), pulled);
}
