use crate::inspect::stats::Stats;
use crate::read::Options;
use crate::scene::animation::Moment;
use crate::scene::{Pose, Scene};
use crate::testing::{animation, case, collada, cube_node, load, png, stats, try_load};

/// The least x of the scene at a moment.
fn left_end(scene: &Scene, seconds: f64, clip: Option<usize>) -> f64 {
    let pose = Pose::new(scene, Some(Moment { seconds, clip }));
    Stats::of(scene, &pose).bounds_min[0]
}

#[test]
fn a_geometry_placed_often_is_stored_once() {
    let nodes: String = (0..10_000).map(|n| cube_node("a", n.into())).collect();
    let stats = stats(&load("a.dae", &collada("", &nodes)));
    assert_eq!(
        (
            stats.shapes,
            stats.vertices,
            stats.indices,
            stats.drawn_triangles
        ),
        (1, 36, 0, 120_000)
    );
}

#[test]
fn hermite_keys_follow_their_tangents() {
    let keys = [
        ("OUTPUT", "0 1"),
        ("INTERPOLATION", "HERMITE HERMITE"),
        ("IN_TANGENT", "0 0"),
        ("OUT_TANGENT", "2 0"),
    ];
    let slide = animation("slide", "a/t.X", "0 1", &keys);
    let scene = load("a.dae", &collada(&slide, &cube_node("a", 0.0)));

    // At the middle, the cubic is half of the rise plus an eighth of the first tangent.
    assert!((left_end(&scene, 0.5, None) - 0.75).abs() < 1e-6);
}

#[test]
fn a_clip_plays_its_own_channels_alone() {
    let libraries = animation("one", "a/t.X", "0 1", &[("OUTPUT", "0 -1")])
        + &animation("two", "b/t.X", "0 1", &[("OUTPUT", "0 -5")])
        + "<library_animation_clips><animation_clip id=\"first\"><instance_animation url=\"#one\"/></animation_clip>\
           </library_animation_clips>";
    let nodes = cube_node("a", 0.0) + &cube_node("b", 0.0);
    let scene = load("a.dae", &collada(&libraries, &nodes));

    assert_eq!(
        [left_end(&scene, 1.0, None), left_end(&scene, 1.0, Some(0))],
        [-5.0, -1.0]
    );
}

#[test]
fn a_broken_channel_costs_that_channel_alone() {
    let libraries = animation("lost", "nobody/t.X", "0 1", &[("OUTPUT", "0 1")])
        + &animation("good", "a/t.X", "0 1", &[("OUTPUT", "0 4")]);
    let scene = load("a.dae", &collada(&libraries, &cube_node("a", 0.0)));
    assert_eq!(
        (left_end(&scene, 0.5, None), scene.warnings.len()),
        (2.0, 1)
    );
    assert!(scene.warnings[0].message().contains("nobody/t.X"));
}

#[test]
fn all_that_is_not_played_is_named_in_one_warning() {
    let unplayed = "<a><rigid_body/><kinematics_model/><brep/><profile_GLSL/></a>";
    let scene = load("a.dae", &collada(unplayed, &cube_node("a", 0.0)));

    let messages: Vec<String> = scene
        .warnings
        .iter()
        .map(|warning| warning.message())
        .collect();
    assert_eq!(
        messages,
        ["not shown or played: physics, kinematics, B-rep solids, GLSL shader profiles"]
    );
}

#[test]
fn entities_are_not_expanded() {
    let text = collada(
        "<asset><title>&a; &amp; &#65;</title></asset>",
        &cube_node("a", 0.0),
    );
    let scene = load(
        "a.dae",
        &format!("<!DOCTYPE COLLADA [<!ENTITY a \"expanded\">]>{text}"),
    );

    assert!(
        scene
            .opened_files()
            .any(|(_, about)| about.get("title") == Some("&a; & A"))
    );
    assert!(scene.warnings[0].message().contains("not expanded"));
}

#[test]
fn another_visual_scene_can_be_chosen() {
    let other = format!(
        "<library_visual_scenes><visual_scene id=\"other\">{}</visual_scene></library_visual_scenes>",
        cube_node("b", 7.0)
    );
    let text = collada(&other, &cube_node("a", 1.0));
    let read = |visual_scene| {
        let options = Options {
            visual_scene,
            ..Options::default()
        };
        try_load(&[("a.dae", text.as_bytes())], &options)
    };

    assert_eq!(
        [None, Some(1)].map(|chosen| stats(&read(chosen).unwrap()).bounds_min[0]),
        [7.0, 1.0]
    );
    assert!(read(Some(2)).is_err());
}

#[test]
fn takes_on_one_target_follow_each_other() {
    let takes = animation("one", "a/t.X", "-2 -1", &[("OUTPUT", "0 10")])
        + &animation("two", "a/t.X", "2 3", &[("OUTPUT", "20 30")]);
    let scene = load("a.dae", &collada(&takes, &cube_node("a", 0.0)));
    assert_eq!(
        [-9.0, -1.5, 0.0, 2.5, 9.0].map(|seconds| left_end(&scene, seconds, None)),
        [0.0, 5.0, 10.0, 25.0, 30.0]
    );
    assert_eq!(scene.animation.span(None), -2.0..3.0);
}

#[test]
fn a_fault_in_an_array_has_its_own_line() {
    let text = collada("", &cube_node("a", 0.0));
    for (from, to, lines) in [
        ("0 4 6 0", "0 99 6 0", &[5][..]),
        ("6 7 3 6", "6 x 3 6", &[6, 6]),
    ] {
        let scene = load("a.dae", &text.replace(from, to));
        assert_eq!(
            scene
                .warnings
                .iter()
                .filter_map(|warning| warning.line())
                .collect::<Vec<_>>(),
            lines
        );
    }
}

#[test]
fn broken_text_in_an_extra_costs_nothing() {
    let extra = "<extra><technique><note>a < b</note></technique></extra>";
    let scene = load("a.dae", &collada(extra, &cube_node("a", 0.0)));
    assert_eq!(stats(&scene).triangles, 12);

    let crossed = try_load(&[("a.dae", b"<COLLADA>\n<a>\n</b>")], &Options::default()).unwrap_err();
    assert_eq!(
        crossed.to_string(),
        "a.dae:3: the XML is malformed: </b> stands where <a> is open"
    );
}

#[test]
fn a_texture_is_found_whatever_code_page_its_document_seems_to_have() {
    let text = std::fs::read_to_string(case("collada-basic/texture/model.dae")).unwrap();
    let text = text.replace("tiles.png", "床.png");
    let image = png(1, 1, |_, _| [0; 4]);
    let stale = text.replace("utf-8", "ISO-8859-1");

    for bytes in [
        encoding_rs::SHIFT_JIS.encode(&stale).0.into_owned(),
        [&b"<!-- \xa9 -->"[..], text.as_bytes()].concat(),
    ] {
        let files = [("a.dae", &bytes[..]), ("床.png", &image[..])];
        let scene = try_load(&files, &Options::default()).unwrap();
        assert!(scene.images[0].found.is_some());
    }
}

#[test]
fn a_broken_skin_is_warned_of() {
    let text =
        std::fs::read_to_string(case("collada-animation/skin-bind-shape/model.dae")).unwrap();

    for (from, to, words) in [
        ("<skeleton>#", "<skeleton>#no", "<skeleton> skipped"),
        ("<v>", "<v>9", "weights skipped"),
    ] {
        assert!(
            load("a.dae", &text.replace(from, to)).warnings[0]
                .message()
                .starts_with(words)
        );
    }
}

#[test]
fn a_repeated_tag_keeps_its_own_line_and_a_lookalike_its_own_value() {
    let node = |name: &str, x: &str| {
        format!(
            "\n<node name=\"{name}\"><translate>{x} 0 0</translate>\
             <instance_geometry url=\"#cube\"/></node>"
        )
    };
    let nodes = [("a>b", "1"), ("a>c", "1"), ("a", "1"), ("a", "one")];
    let text = collada("", &nodes.map(|(name, x)| node(name, x)).concat());
    let scene = load("a.dae", &text);

    let names: Vec<&str> = scene.nodes.iter().map(|node| node.name.as_str()).collect();
    assert_eq!(names, ["a>b", "a>c", "a", "a"]);

    let line = text
        .lines()
        .position(|line| line.contains(">one "))
        .unwrap()
        + 1;
    assert_eq!(scene.warnings[0].line(), Some(line as u32));
}

#[test]
fn a_stray_quote_within_the_name_of_a_tag_leaves_that_name_whole() {
    let mended = super::stray_quote::mended_tag("<a=\"b\"xééé\">".as_bytes());
    let Some((quick_xml::events::Event::Start(tag), _)) = mended else {
        panic!("the tag is not mended");
    };
    assert_eq!(tag.attributes_raw(), "");
}
