//! A folder as a gallery.

use egui::{Key, Modifiers};

use super::*;
use crate::app::gallery::Tile;
use crate::app::glimpse::Glimpse;
use crate::testing::{CUBE, png, terrain};

const ROBOT: &str = r#"<robot name="r"><link name="a"><visual><geometry><box size="1 1 1"/></geometry></visual></link></robot>"#;

impl App {
    fn open_folder(&mut self, name: &str) {
        self.open(&self.folder.path().join(name));
    }

    fn gallery(&self) -> &Gallery {
        self.state().shown_gallery().unwrap()
    }

    fn tile(&self, index: usize) -> Option<&Tile> {
        self.gallery().tile(&self.gallery().entries[index])
    }

    fn caption(&self, index: usize) -> &str {
        self.tile(index).unwrap().caption.as_ref().unwrap()
    }
}

#[test]
fn a_folder_fills_with_thumbnails_of_its_models_and_subfolders() {
    let mut app = App::empty();
    app.write("shelf/a.mtl", "newmtl red\nKd 1 1 1\nmap_Kd red.png\n");
    app.write("shelf/red.png", png(4, 4, |_, _| [255, 0, 0, 255]));
    let textured =
        "mtllib a.mtl\nusemtl red\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1 4/1\n";
    app.write("shelf/a.obj", textured);
    app.write("shelf/broken.dae", "<COLLADA>");
    app.write("shelf/heavy.obj", terrain(210, |x, _| x / 4.0));
    app.write("shelf/more/b.obj", CUBE);
    app.write("shelf/more/deeper/c.obj", CUBE);
    app.write("shelf/.hidden/d.obj", CUBE);
    app.open_folder("shelf");

    assert_eq!(app.state().title(), "shelf - meshlens");
    assert!(app.says("1 folder, 3 models") && !app.says("Drop a model here"));
    assert_eq!(
        [0, 1, 3].map(|index| app.caption(index)),
        ["2 models", "2 triangles", "88,200 triangles"]
    );
    assert!(app.tile(2).unwrap().caption.is_err() && app.state().notice.is_none());

    let picture = |index| app.tile(index).unwrap().picture.clone().unwrap();
    for index in [0, 1, 3] {
        assert_eq!(
            [picture(index)[(200, 150)][3], picture(index)[(0, 0)][3]],
            [255, 0]
        );
    }
    let [red, green, ..] = picture(1)[(200, 150)].0;
    assert!(red > 150 && green < 90, "the texture is drawn");
}

#[test]
fn a_click_opens_an_entry_and_there_is_a_way_back() {
    let mut app = App::empty();
    app.write("shelf/a.obj", CUBE);
    app.write("shelf/more/b.obj", CUBE);
    app.open_folder("shelf");

    app.click("more");
    app.harness.run_steps(5);
    app.click("b.obj");
    assert_eq!(app.state().title(), "b.obj - meshlens");

    app.click("Folder as thumbnails");
    assert_eq!(app.state().title(), "more - meshlens");
    app.press(Key::Backspace);
    assert_eq!(app.state().title(), "shelf - meshlens");

    // The keys are on the folder that was left.
    app.press(Key::ArrowRight);
    app.press(Key::Enter);
    assert_eq!(app.state().title(), "a.obj - meshlens");

    app.open(&app.write("elsewhere/c.obj", CUBE));
    assert!(app.state().gallery.is_none());
    app.press(Key::Backspace);
    assert_eq!(app.state().title(), "elsewhere - meshlens");
    app.press_with(Modifiers::COMMAND, Key::W);
    assert!(app.says("Drop a model here"));
}

#[test]
fn thumbnails_are_made_only_near_what_is_in_sight_and_not_behind_a_model() {
    let mut app = App::empty();
    for number in 0..150 {
        app.write(
            &format!("shelf/{number}.obj"),
            "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n",
        );
    }

    app.apply(Command::Open(vec![app.folder.path().join("shelf")]));
    while app.state().gallery.is_none() {
        app.harness.step();
    }
    app.apply(Command::OpenEntry(0));
    app.settle();
    let waiting = app.state().gallery.as_ref().unwrap();
    assert!(app.state().shown.is_some() && waiting.tile(&waiting.entries[10]).is_none());

    app.press(Key::Backspace);
    assert!(app.tile(10).is_some() && app.tile(149).is_none());
    app.apply(Command::PointAtEntry(149));
    app.settle();
    assert!(app.says("149.obj") && app.tile(149).is_some());
}

#[test]
fn a_model_that_is_saved_again_gets_a_new_thumbnail() {
    let mut app = App::empty();
    app.write("shelf/a.obj", CUBE);
    app.open_folder("shelf");
    app.click("a.obj");

    app.write("shelf/a.obj", terrain(2, |_, _| 0.0));
    app.press(Key::Backspace);
    assert_eq!(app.caption(0), "8 triangles");
}

#[test]
fn a_package_opens_its_only_robot_and_lists_several() {
    let mut app = App::empty();
    app.write("rover/package.xml", "<package><name>rover</name></package>");
    app.write("rover/urdf/a.urdf", ROBOT);
    app.open_folder("rover");
    assert_eq!(app.state().title(), "a.urdf - meshlens");

    app.write("rover/urdf/b.urdf", ROBOT);
    app.open_folder("rover");
    assert!(app.says("1 folder, 2 models") && app.says("b.urdf"));

    app.write("mixed/a.urdf", ROBOT);
    app.write("mixed/b.obj", CUBE);
    app.open_folder("mixed");
    assert_eq!(app.state().title(), "mixed - meshlens");
}

#[test]
fn a_folder_without_models_leaves_the_model_in_place() {
    let mut app = App::showing("a.obj", CUBE);
    app.write("notes/a.txt", "");
    app.open_folder("notes");
    assert!(app.says("There is no model in this folder.") && app.state().shown.is_some());
}

#[test]
fn the_gallery_makes_room_for_a_glimpse_and_returns_if_the_load_is_stopped() {
    let mut app = App::empty();
    let file = app.write("shelf/hills.obj", terrain(100, |x, y| x * y));
    app.open_folder("shelf");
    app.apply(Command::OpenEntry(0));

    let state = &mut app.harness.state_mut().state;
    state.show_glimpse(Glimpse::of(&file, std::time::Duration::MAX).unwrap());
    assert!(state.shown_gallery().is_none());

    state.apply(Command::Do(crate::app::action::Action::Cancel));
    assert!(state.shown_gallery().is_some());
}
