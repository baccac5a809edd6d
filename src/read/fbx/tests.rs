//! What tests/cases/fbx cannot say: limits, threads, and the form of the clips.

use crate::diagnostic::{ErrorKind, WarningKind};
use crate::read::Options;
use crate::scene::animation::{Curve, StepKind};
use crate::testing::{case, load, stats, try_load};

fn bytes_of(name: &str) -> Vec<u8> {
    std::fs::read(case(&format!("fbx/{name}/model.fbx"))).unwrap()
}

fn text_of(name: &str) -> String {
    String::from_utf8(bytes_of(name)).unwrap()
}

#[test]
fn threads_inflate_the_same_arrays() {
    let geometry_of = |bytes: &[u8]| {
        let mut scene = try_load(&[("a.fbx", bytes)], &Options::default()).unwrap();
        scene.shapes.remove(0).geometry
    };

    let small = bytes_of("binary-grid");
    let padded = [small.clone(), vec![0; super::parse::PARALLEL_BYTES]].concat();
    assert_eq!(geometry_of(&padded), geometry_of(&small));
}

#[test]
fn takes_become_linear_keys_on_translation_rotation_and_scale() {
    let scene = load("a.fbx", &text_of("skin-with-takes"));

    let names: Vec<&str> = scene
        .animation
        .clips
        .iter()
        .map(|clip| clip.name.as_str())
        .collect();
    assert_eq!(names, ["turn", "dent"]);
    assert!(
        scene
            .animation
            .channels
            .iter()
            .flat_map(|channel| &channel.curves)
            .all(|&curve| curve == Curve::Linear)
    );

    let pole = scene.nodes.iter().find(|node| node.name == "pole").unwrap();
    let kinds: Vec<StepKind> = pole.steps.iter().map(|step| step.kind).collect();
    assert_eq!(
        kinds,
        [StepKind::Translate, StepKind::Quaternion, StepKind::Scale]
    );
}

#[test]
fn a_texture_gets_the_uv_set_that_it_names() {
    let scene = load("a.fbx", &text_of("embedded-texture"));
    assert_eq!(scene.materials[0].maps[0].texcoord_set, 1);
}

#[test]
fn a_position_that_is_not_finite_costs_its_face() {
    let text = text_of("blend-in-between")
        .replace("*4 { a: 0,1,2,-4 }", "*6 { a: 0,1,-3,0,2,-4 }")
        .replace("0,1,0 }", "0,1e999,0 }");
    let scene = load("a.fbx", &text);

    assert_eq!(stats(&scene).area, 0.5);
    assert_eq!(scene.warnings[0].kind(), WarningKind::BadPosition);
}

#[test]
fn hidden_nodes_are_drawn_if_nothing_else_is() {
    let text = text_of("pivots-and-instances")
        .replace("C: \"OO\", 1, 2", "")
        .replace("C: \"OO\", 1, 3", "")
        .replace("C: \"OO\", 1, 4", "");
    assert_eq!(stats(&load("a.fbx", &text)).bounds_min, [50.0, 0.0, 0.0]);
}

#[test]
fn ufbx_keeps_to_the_memory_limit() {
    // Each of these takes 6 bytes in the file, and 24 in memory.
    let many = format!("*3000012 {{ a: {}0,0,0,1,0,0,", "0,0,0,".repeat(1_000_000));
    let text = text_of("blend-in-between").replace("*12 { a: 0,0,0,1,0,0,", &many);
    let options = Options {
        max_memory_megabytes: Some(24),
        ..Options::default()
    };

    let error = try_load(&[("a.fbx", text.as_bytes())], &options)
        .map(drop)
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OverLimit, "{error}");
}

#[test]
fn nesting_has_a_limit() {
    let models: String = (1..2000)
        .map(|id| format!("Model: {id}, \"Model::a\", \"Null\" {{\n}}\n"))
        .collect();
    let links: String = (1..2000)
        .map(|id| format!("C: \"OO\", {id}, {}\n", id - 1))
        .collect();
    let text =
        format!("; FBX 7.4.0 project file\nObjects: {{\n{models}}}\nConnections: {{\n{links}}}\n");

    let error = try_load(&[("a.fbx", text.as_bytes())], &Options::default())
        .map(drop)
        .unwrap_err();
    assert!(error.message().contains("levels of nesting"), "{error}");
}

#[test]
fn a_cut_text_is_warned_of() {
    let text = text_of("skin-with-takes");
    let scene = load("a.fbx", &text[..text.rfind("C: ").unwrap()]);
    assert_eq!(scene.warnings[0].kind(), WarningKind::Truncated);
}

#[test]
fn a_cut_binary_file_is_called_truncated() {
    let bytes = bytes_of("binary-grid");
    let error = try_load(&[("a.fbx", &bytes[..bytes.len() / 2])], &Options::default())
        .map(drop)
        .unwrap_err();
    assert!(error.message().contains("truncated"), "{error}");
}
