//! What the window tells about a model, and where it puts the viewer.

use egui::{Key, Modifiers};

use super::*;
use crate::testing::{CUBE, box_obj, case, collada, cube_node, png, terrain};

/// A box between two corners, as an object of an OBJ.
fn block(name: &str, min: DVec3, max: DVec3) -> String {
    let text = box_obj(|corner| min + (max - min) * (corner + 1.0) / 2.0);
    format!("o {name}\n{text}")
}

/// A house of 10 by 10 m, with floors at 0 and 3 m, a roof at 6 m and a crawl space below.
fn house(units_per_meter: f64) -> String {
    let slab = |name, top: f64| {
        let min = DVec3::new(0.0, top - 0.2, 0.0);
        let max = DVec3::new(10.0, top, 10.0);
        block(name, min * units_per_meter, max * units_per_meter)
    };
    [
        ("cellar", -1.0),
        ("ground", 0.0),
        ("upper", 3.0),
        ("roof", 6.0),
    ]
    .map(|(name, top)| slab(name, top))
    .concat()
}

#[test]
fn stats_count_textures_and_explain_their_terms() {
    let mut app = App::empty();
    app.write("a.mtl", "newmtl m\nmap_Kd a.png\n");
    app.write("a.png", png(750, 500, |_, _| [9; 4]));
    app.open(&app.write("a.obj", format!("mtllib a.mtl\nusemtl m\n{CUBE}")));

    // 750 × 500 pixels of 4 bytes, and a third more.
    assert_eq!(
        [app.fact("Memory"), app.fact("Of that, textures")],
        ["2 MB"; 2]
    );

    app.harness.get_by_label("Faces").hover();
    app.harness.run_steps(12);
    assert!(app.says("before they are cut into triangles"));

    let top = |label| app.harness.get_by_label(label).rect().top();
    assert!(top("triangles") < top("Size") && top("vertices") < top("Size"));
}

#[test]
fn a_cloud_has_no_area_or_volume() {
    let app = App::showing("a.obj", "v 0 0 0\nv 1 1 1\n");
    assert!(app.says("points") && !app.says("Volume") && !app.says("Area"));
}

#[test]
fn sizes_adapt_and_name_the_axis_in_use() {
    let asset = "<asset><unit meter=\"1\"/></asset>";
    let node = r##"<node><scale>0.05 0.02 0.03</scale><instance_geometry url="#cube"/></node>"##;
    let mut app = App::showing("a.dae", &collada(asset, node));
    assert_eq!(
        [app.fact("Size"), app.fact("Volume")],
        ["50 × 20 × 30 mm", "30 cm³"]
    );

    app.press(Key::U);
    assert!(app.says("30 mm tall with Z up; the file is in metres, Y up"));
}

#[test]
fn several_files_are_counted_and_described_one_by_one() {
    let mut app = App::empty();
    app.apply(Command::Open(vec![
        app.write("a.obj", format!("# Lathe 2\n{}", terrain(2, |_, _| 0.0))),
        app.write(
            "b.dae",
            collada("", &(cube_node("a", 0.0) + &cube_node("b", 2.0))),
        ),
    ]));
    app.settle();

    let counts = app.shown().file_counts.iter();
    let counts: Vec<_> = counts.map(|file| [file.triangles, file.vertices]).collect();
    assert_eq!(counts, [[8, 9], [24, 36]]);
    app.click("b.dae");
    assert_eq!(app.state().view.selected.iter().count(), 2);

    app.click("File");
    assert!(app.fact("Header") == "Lathe 2" && app.says("COLLADA"));
}

#[test]
fn a_packed_map_names_its_channel() {
    let mut app = App::empty();
    app.open(&case("surfaces/gltf-metal-roughness/mapped.gltf"));
    app.click("Materials");
    assert!(app.says("roughness (green)") && app.says("metallic (blue)"));
}

#[test]
fn the_origin_marker_is_hidden_by_what_is_in_front_of_it() {
    let mut app = App::showing("around.obj", CUBE);
    assert!(!app.state().origin_in_sight().center);
    app.press(Key::W);
    assert!(
        app.state().origin_in_sight().center,
        "a wireframe hides nothing"
    );
    app.press(Key::W);

    // The origin is in the middle of the top face, so only the arm for Y could go into the box.
    let min = DVec3::new(-1.0, -1.0, -1.0);
    app.open(&app.write("below.obj", block("a", min, DVec3::new(1.0, 0.0, 1.0))));
    assert_eq!(app.state().origin_in_sight().arms, [true; 3]);
    app.press_with(Modifiers::COMMAND, Key::Num7);
    assert!(!app.state().origin_in_sight().center);

    app.open(&app.write("above.obj", block("a", min.with_y(0.0), DVec3::ONE)));
    app.apply(Command::Orbit(glam::DVec2::new(0.0, -1.0)));
    app.settle();
    assert_eq!(app.state().origin_in_sight().arms, [true, false, true]);
}

#[test]
fn a_walk_starts_at_eye_height_on_the_floor_under_the_pivot() {
    for scale in [1.0, 100.0, 1000.0] {
        let mut app = App::showing("house.obj", &house(scale));
        let starts_at = |app: &mut App, eye: DVec3| {
            app.press_with(Modifiers::SHIFT, Key::F);
            let camera = app.state().view.camera;
            assert!(
                (camera.eye() / scale).abs_diff_eq(eye, 1e-4),
                "{}",
                camera.eye()
            );
            assert!(camera.back().y.abs() < 1e-9);
            app.press_with(Modifiers::SHIFT, Key::F);
        };

        // The middle of the house is 2.4 m up.
        starts_at(&mut app, DVec3::new(5.0, 1.65, 5.0));
        starts_at(&mut app, DVec3::new(5.0, 1.65, 5.0));

        app.press(Key::Num7);
        app.press(Key::F);
        app.click_on(DVec3::new(5.0, 6.0, 5.0) * scale);
        app.press(Key::X);
        let on_upper_floor = DVec3::new(3.0, 3.0, 4.0) * scale;
        let place = app.state().view.camera.project(on_upper_floor).unwrap();
        app.apply(Command::SetPivot(place));
        app.settle();
        starts_at(&mut app, DVec3::new(3.0, 4.65, 4.0));
    }
}

#[test]
fn a_failure_is_a_sentence_with_a_next_step() {
    let mut app = App::empty();
    app.open(&app.folder.path().join("gone.obj"));
    assert!(app.says("No such file or folder.") && app.says("Open it from where it is now."));

    app.open(&app.write("cut.dae", "<COLLADA>\n<asset>\n"));
    assert!(app.says("Export or download it again."));
}
