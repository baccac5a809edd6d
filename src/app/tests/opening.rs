use egui::{Key, Modifiers};

use super::*;
use crate::app::command::{Effect, Purpose};
use crate::diagnostic::Error;
use crate::testing::{CUBE, case, collada, cube_node, png, terrain};

#[test]
fn the_stats_follow_the_kind_of_buffers() {
    let mut app = App::empty();
    app.open(&case("obj/indexed-cube/box.obj"));
    let counts = |app: &App| {
        [
            "Positions",
            "Texcoords",
            "Faces",
            "Indices",
            "Instances",
            "Draw calls",
        ]
        .map(|label| app.fact(label))
    };
    assert_eq!(counts(&app), ["8", "12", "12", "36", "1", "1"]);
    assert!(
        app.fact("Deduplication").starts_with("saved 16 vertices")
            && app.says("box2.mtl not found")
    );
    let indexed = app.picture();
    app.click("Flat");
    assert_eq!(
        (app.fact("Indices"), app.fact("Vertices")),
        ("0".into(), "36".into())
    );
    assert!(app.picture() == indexed);
    app.open(&app.write("large.obj", terrain(40, |_, _| 0.0)));
    assert_eq!(
        (app.fact("Positions"), app.state().title()),
        ("1,681".into(), "large.obj - meshlens".into())
    );
}

#[test]
fn no_file_is_the_textured_sample() {
    let mut app = App::empty();
    app.apply(Command::Open(Vec::new()));
    app.settle();
    assert!(
        app.shown().thumbnails.values().any(Result::is_ok)
            && app.shown().scene().warnings.is_empty()
    );
    app.press_with(Modifiers::COMMAND, Key::W);
    assert!(app.state().shown.is_none() && app.says("Drop a model here"));
}

#[test]
fn the_old_model_stays_through_a_failure_a_cancel_and_a_full_gpu() {
    let mut app = App::showing("good.obj", CUBE);
    let before = app.picture();
    app.open(&app.write("cut.dae", "<COLLADA>\n<asset>\n"));
    assert!(app.says("cut.dae:3") && app.says("Truncated XML"));

    let other = app.write("other.obj", terrain(2, |_, _| 0.0));
    app.apply(Command::Open(vec![other.clone()]));
    app.apply(Command::Do(crate::app::action::Action::Cancel));
    app.settle();
    assert!(app.says("Stopped reading other.obj"));

    app.apply(Command::Open(vec![other]));
    app.apply(Command::Uploaded(Err(Error::new(
        crate::ErrorKind::Graphics,
        "the graphics driver is out of memory",
    ))));
    app.settle();
    assert!(
        app.says("out of memory")
            && app.state().title() == "good.obj - meshlens"
            && app.picture() == before
    );
}

#[test]
fn a_file_that_is_cut_or_deleted_during_a_load_shows_whole_or_not_at_all() {
    let mut app = App::showing("good.obj", CUBE);
    let text = collada(
        "",
        &(0..5000)
            .map(|n| cube_node("a", n.into()))
            .collect::<String>(),
    );
    for round in 0..12 {
        let path = app.write("a.dae", &text);
        app.apply(Command::Open(vec![path.clone()]));
        std::thread::sleep(Duration::from_micros(300 * round));
        match round % 2 {
            0 => std::fs::remove_file(&path).unwrap(),
            _ => std::fs::File::options()
                .write(true)
                .open(&path)
                .unwrap()
                .set_len(200_000)
                .unwrap(),
        }
        app.finish_work();
        assert!([1, 5000].contains(&app.shown().loaded.stats.instances));
    }
}

#[test]
fn a_reload_keeps_the_camera_and_tells_what_changed() {
    let mut app = App::showing("a.obj", CUBE);
    app.press(Key::Num3);
    let camera = app.state().view.camera;
    let change = |app: &mut App, text: &str| {
        app.write("a.obj", text);
        app.apply(Command::FilesChanged);
        app.settle();
    };
    for half_written in ["", &CUBE[..40], &CUBE[..CUBE.len() - 13]] {
        change(&mut app, half_written);
        assert_eq!(app.shown().loaded.stats.triangles, 12, "{half_written}");
    }
    change(&mut app, &format!("{CUBE}v 9 9 9\nf 1 2 9\n"));
    assert_eq!(
        (app.fact("Faces"), app.state().view.camera),
        ("(+1)  7".into(), camera)
    );
}

#[test]
fn the_arrows_step_through_a_folder_and_recent_files_lead_back() {
    let mut app = App::empty();
    ["b.obj", "a.obj"]
        .iter()
        .for_each(|name| drop(app.write(name, CUBE)));
    app.open(&app.folder.path().join("a.obj"));
    assert_eq!(app.state().title(), "a.obj - meshlens");
    app.click("Next in folder");
    assert_eq!(app.state().title(), "b.obj - meshlens");
    app.click("Model");
    app.harness.get_by_label_contains("Recent").click();
    app.settle();
    app.click("a.obj");
    assert_eq!(app.state().title(), "a.obj - meshlens");
}

#[test]
fn a_dropped_image_or_folder_supplies_a_missing_texture() {
    for dropped in ["elsewhere/deep/wood.png", "elsewhere/deep"] {
        let mut app = App::empty();
        app.write("a.mtl", "newmtl oak\nmap_Kd wood.png\n");
        app.write(
            "elsewhere/deep/wood.png",
            png(64, 32, |_, _| [90, 50, 10, 255]),
        );
        app.open(&app.write("a.obj", format!("mtllib a.mtl\nusemtl oak\n{CUBE}")));
        app.click("Materials");
        assert!(app.says("1 texture is missing") && app.says("oak"));
        app.open(&app.folder.path().join(dropped));
        assert!(app.says("1 material, 1 texture in 10.9 kB") && !app.says("missing"));
    }
}

#[test]
fn export_writes_all_or_what_is_visible() {
    let mut app = App::showing(
        "a.dae",
        &collada("", &(cube_node("a", 0.0) + &cube_node("b", 2.0))),
    );
    app.click_on(DVec3::new(0.5, 0.5, 1.0));
    app.press(Key::X);
    for (modifiers, triangles) in [
        (Modifiers::COMMAND, 24),
        (Modifiers::COMMAND | Modifiers::SHIFT, 12),
    ] {
        app.press_with(modifiers, Key::E);
        let Some(Effect::Ask(purpose @ Purpose::Export { .. }, path)) =
            app.harness.state_mut().state.take_effects().pop()
        else {
            panic!()
        };
        app.apply(Command::Prompt(purpose, path.display().to_string()));
        app.settle();
        app.click("Save");
        assert_eq!(
            crate::Model::load(&path).unwrap().stats().drawn_triangles,
            triangles
        );
    }
}

#[test]
fn a_typed_path_replaces_the_suggestion_and_must_exist() {
    let mut app = App::showing("a.obj", CUBE);
    app.press_with(Modifiers::COMMAND, Key::L);
    app.harness.event(egui::Event::Paste(
        app.folder.path().join("b.obj").display().to_string(),
    ));
    app.press(Key::Enter);
    assert!(app.says("no such file"));
    app.write("b.obj", CUBE);
    app.press(Key::Enter);
    assert_eq!(app.state().title(), "b.obj - meshlens");
}

#[test]
fn an_export_to_a_folder_or_a_bare_name_replaces_nothing() {
    let mut app = App::showing("a.obj", CUBE);
    let kept = app.write("out/b.glb", "kept");
    for (typed, written) in [("out/", "out/a.glb"), ("out/b", "out/b-2.glb")] {
        app.apply(Command::Chosen(
            Purpose::Export { is_all: true },
            vec![app.folder.path().join(typed)],
        ));
        app.settle();
        assert!(
            app.folder.path().join(written).exists() && std::fs::read(&kept).unwrap() == b"kept"
        );
    }
}

#[test]
fn a_half_written_texture_keeps_the_model_before() {
    let (mut app, image) = (
        App::empty(),
        png(64, 64, |x, y| [x as u8 * 4, (x * y) as u8, 0, 255]),
    );
    app.write("a.mtl", "newmtl m\nmap_Kd a.png\n");
    app.write("a.png", &image);
    app.open(&app.write("a.obj", format!("mtllib a.mtl\nusemtl m\n{CUBE}")));
    app.write("a.png", &image[..image.len() / 2]);
    app.apply(Command::FilesChanged);
    app.settle();
    assert!(app.says("Image cannot be read") && app.shown().damaged_images().count() == 0);
    app.press(Key::R);
    assert!(app.says("Image cannot be read") && app.shown().damaged_images().count() == 1);
}

#[test]
fn a_reload_keeps_a_drop_that_is_under_way_and_an_isolation() {
    let mut app = App::showing("a.obj", CUBE);
    app.apply(Command::Open(vec![app.write(
        "b.dae",
        collada("", &(cube_node("a", 0.0) + &cube_node("b", 2.0))),
    )]));
    app.apply(Command::Do(crate::app::action::Action::Reload));
    app.settle();
    app.click_on(DVec3::new(0.5, 0.5, 1.0));
    for (key, hidden) in [(Key::Slash, 1), (Key::R, 1), (Key::Slash, 0)] {
        app.press(key);
        assert_eq!(app.state().view.hidden.iter().count(), hidden);
    }
}

#[test]
fn a_dropped_library_is_used_and_a_bad_file_among_several_is_a_warning() {
    let mut app = App::showing("a.obj", &format!("mtllib oak.mtl\nusemtl m\n{CUBE}"));
    app.open(&app.write("elsewhere/oak.mtl", "newmtl m\nKd 1 0 0\n"));
    assert_eq!(
        (
            app.shown().scene().materials.len(),
            app.shown().scene().warnings.len()
        ),
        (1, 0)
    );
    app.apply(Command::Open(vec![
        app.write("empty.obj", ""),
        app.write("b.obj", CUBE),
    ]));
    app.settle();
    assert!(
        app.says("this file is left out: the file is empty")
            && app.shown().loaded.stats.triangles == 12
    );
}
