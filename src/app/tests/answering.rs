//! Will it print, what is inside, and what has changed.

use egui::{Key, Modifiers, Role};
use egui_kittest::kittest::Queryable;
use glam::{DQuat, DVec3};

use super::App;
use crate::app::command::{Command, Purpose};
use crate::testing::{CUBE, box_obj, case};

fn is_marked([red, green, ..]: [u8; 4]) -> bool {
    red > 220 && green < 100
}

fn is_cut([red, green, blue, _]: [u8; 4]) -> bool {
    red.abs_diff(222) < 4 && green.abs_diff(148) < 4 && blue.abs_diff(107) < 4
}

fn is_hot([red, green, blue, _]: [u8; 4]) -> bool {
    red > 120 && red >= green && red - blue.min(red) > 60
}

fn is_blue([red, _, blue, _]: [u8; 4]) -> bool {
    blue > 70 && blue - red.min(blue) > 25
}

impl App {
    fn on_case(path: &str) -> Self {
        let mut app = Self::empty();
        app.open(&case(path));
        app
    }

    fn color_at(&mut self, point: DVec3) -> [u8; 4] {
        let place = self.on_screen(point) - self.picture_rect().min;
        self.picture()[(place.x as u32, place.y as u32)].0
    }

    /// Types into the leftmost field for a number.
    fn type_number(&mut self, text: &str) {
        let fields = self.harness.get_all_by_role(Role::SpinButton);
        fields
            .min_by(|a, b| a.rect().left().total_cmp(&b.rect().left()))
            .unwrap()
            .click();
        self.settle();
        self.press_with(Modifiers::COMMAND, Key::A);
        self.harness.event(egui::Event::Text(text.to_owned()));
        self.press(Key::Enter);
    }

    fn compare_with(&mut self, name: &str, text: &str) {
        let path = self.write(name, text);
        self.apply(Command::Chosen(Purpose::Compare, vec![path]));
        self.settle();
    }
}

#[test]
fn a_fault_for_printing_takes_the_green_away_and_shows_on_the_model() {
    for (folder, verdict, row, title) in [
        (
            "inside-out",
            "but inside out",
            "Inside-out shells",
            "1 inside-out shell",
        ),
        (
            "intersecting-cubes",
            "through itself",
            "Intersecting faces",
            "12 intersecting faces",
        ),
    ] {
        let mut app = App::on_case(&format!("print/{folder}/model.stl"));
        app.click("Health");
        assert!(app.says(verdict), "{folder}");

        app.click(row);
        assert!(
            app.says(title) && app.count_pixels(is_marked) > 500,
            "{folder}"
        );
    }
}

#[test]
fn walls_are_thin_once_the_unit_is_known() {
    let mut app = App::on_case("print/thin-tube/model.stl");
    app.click("Health");
    assert!(!app.says("too thin"));

    app.choose("no known unit", "millimetres");
    assert!(app.says("too thin"));
    assert_eq!(app.fact("Thinnest wall"), "0.1983 mm");
    app.click("Faces of thin walls");
    assert!(app.says("96 faces of thin walls") && app.count_pixels(is_marked) > 500);

    app.type_number("0.1");
    assert!(!app.says("too thin"));
    assert_eq!(app.count_pixels(is_marked), 0);
}

#[test]
fn thickness_colours_thin_walls_hot_and_thick_ones_cold() {
    let mut app = App::showing(
        "a.obj",
        &box_obj(|corner| corner * DVec3::new(2.0, 2.0, 0.3)),
    );
    app.press_with(Modifiers::SHIFT, Key::T);

    assert!(app.says("Wall thickness in units"));
    assert!(is_hot(app.color_at(DVec3::new(0.5, 0.2, 0.3))));
    assert!(is_blue(app.color_at(DVec3::new(0.5, 2.0, 0.0))));

    app.press(Key::Escape);
    assert!(!app.says("Wall thickness in") && app.count_pixels(is_hot) < 500);
}

#[test]
fn a_section_is_filled_around_a_cavity_and_can_be_typed_and_measured() {
    let hollow = [2.0, -1.0]
        .map(|size| box_obj(|corner| corner * size))
        .concat();
    let mut app = App::showing("a.obj", &hollow);
    app.press(Key::Num1);
    app.press(Key::C);

    assert!(app.says("Area 12 units²"));
    assert!(is_cut(app.color_at(DVec3::new(1.5, 0.3, 0.0))));
    assert!(!is_cut(app.color_at(DVec3::new(0.2, 0.3, 0.0))));

    // Clicks beside two corners of the cut snap to them.
    app.press(Key::M);
    app.click_on(DVec3::new(1.02, 1.02, 0.0));
    app.click_on(DVec3::new(1.98, 1.98, 0.0));
    assert_eq!(app.fact("Distance"), "1.414 units");

    app.type_number("1.5");
    assert!(app.says("Area 16 units²"));
}

#[test]
fn a_section_is_put_on_a_clicked_face() {
    let turn = DQuat::from_rotation_y(0.4) * DQuat::from_rotation_x(-0.3);
    let mut app = App::showing(
        "a.obj",
        &box_obj(|corner| turn * (corner * DVec3::new(3.0, 2.0, 1.0))),
    );
    app.press(Key::C);
    app.click("Flip");
    app.click("Face");

    let on_face = turn * DVec3::new(-1.0, 0.5, 1.0);
    app.click_on(on_face);
    let section = app.state().view.section.unwrap();
    assert!(section.direction.distance(turn * DVec3::Z) < 1e-5);
    assert!(app.says("Area 24 units²") && is_cut(app.color_at(on_face)));
}

#[test]
fn three_points_give_an_angle_or_a_circle() {
    let mut app = App::showing("a.obj", CUBE);
    let corners = [[-0.99, 0.99, 1.0], [0.99, -0.99, 1.0], [0.99, 0.99, 1.0]].map(DVec3::from);
    app.press(Key::M);

    app.click("Angle");
    corners.into_iter().for_each(|corner| app.click_on(corner));
    assert_eq!(app.fact("Between them"), "45°");

    app.click("Circle");
    corners.into_iter().for_each(|corner| app.click_on(corner));
    assert_eq!(
        [app.fact("Radius"), app.fact("Centre")],
        ["1.414 units", "0, 0, 1"]
    );
}

#[test]
fn a_second_model_is_seen_alone_translucent_or_as_a_distance() {
    let part =
        |name: &str, x: f64| format!("o {name}\n{}", box_obj(|corner| corner + DVec3::X * x));
    let mut app = App::showing("old.obj", &(part("body", 0.0) + &part("left", -4.0)));
    app.compare_with("new.obj", &(part("body", 0.0) + &part("right", 4.0)));
    assert!(app.says("Different") && app.says("2 CHANGES") && app.says("4 units"));

    let is_solid = |[red, _, blue, _]: [u8; 4]| red > 100 && red.abs_diff(blue) < 20;
    let look = |app: &mut App, sight: &str| {
        app.click(sight);
        [-4.0, 4.0].map(|x| app.color_at(DVec3::new(x, 1.0, 0.0)))
    };
    assert_eq!(look(&mut app, "The old model").map(is_solid), [true, false]);
    assert_eq!(look(&mut app, "The new model").map(is_solid), [false, true]);
    assert_eq!(
        look(&mut app, "Both, the new one translucent").map(is_blue),
        [false, true]
    );
    assert_eq!(
        look(&mut app, "Both, the old one translucent").map(is_blue),
        [true, false]
    );

    let [_, right] = look(&mut app, "Distance, on the new model");
    assert!(is_hot(right), "{right:?}");

    let [left, _] = look(&mut app, "Distance, on the old model");
    assert!(is_hot(left) && is_blue(app.color_at(DVec3::Y)) && app.says("Distance in units"));

    app.click("left");
    assert_eq!(app.state().view.selected.iter().count(), 1);

    app.click("End the comparison");
    assert!(!app.says("Distance in") && app.state().view.bounds.max.x == 1.0);
}

#[test]
fn one_key_compares_with_the_version_before_and_follows_each_reload() {
    let mut app = App::showing("a.obj", CUBE);
    app.press(Key::D);
    assert!(app.state().comparison.is_none());

    app.write("a.obj", CUBE.replace("v 1 1 1", "v 1.3 1.4 2.2"));
    app.press(Key::R);
    app.press(Key::D);
    assert!(app.says("1.3 units") && app.count_pixels(is_hot) > 500);

    app.press(Key::R);
    assert!(app.says("The same"));

    app.press(Key::D);
    assert!(app.state().comparison.is_none());
}

#[test]
fn a_second_file_that_cannot_be_read_leaves_the_model_as_it_is() {
    let mut app = App::showing("a.obj", CUBE);
    app.compare_with("b.obj", "# nothing\n");

    assert!(app.state().comparison.is_none() && app.says("b.obj"));
}
