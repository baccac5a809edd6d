use crate::inspect::stats::Stats;
use crate::read::Options;
use crate::scene::animation::Moment;
use crate::scene::{Pose, Scene};
use crate::testing::{animation, collada, cube_node, load, stats, try_load};

fn left_end(scene: &Scene, seconds: f64, clip: Option<usize>) -> f64 {
    Stats::of(scene, &Pose::new(scene, Some(Moment { seconds, clip }))).bounds_min[0]
}

#[test]
fn a_geometry_placed_often_is_stored_once() {
    let nodes: String = (0..10_000).map(|n| cube_node("a", n.into())).collect();
    let stats = stats(&load("a.dae", &collada("", &nodes)));
    assert_eq!((stats.shapes, stats.vertices, stats.indices, stats.drawn_triangles), (1, 36, 0, 120_000));
}

#[test]
fn hermite_keys_follow_their_tangents() {
    let keys = [("OUTPUT", "0 1"), ("INTERPOLATION", "HERMITE HERMITE"), ("IN_TANGENT", "0 0"), ("OUT_TANGENT", "2 0")];
    let scene = load("a.dae", &collada(&animation("slide", "a/t.X", "0 1", &keys), &cube_node("a", 0.0)));
    // At the middle, the cubic is half of the rise plus an eighth of the first tangent.
    assert!((left_end(&scene, 0.5, None) - 0.75).abs() < 1e-6);
}

#[test]
fn a_clip_plays_its_own_channels_alone() {
    let libraries = animation("one", "a/t.X", "0 1", &[("OUTPUT", "0 -1")])
        + &animation("two", "b/t.X", "0 1", &[("OUTPUT", "0 -5")])
        + "<library_animation_clips><animation_clip id=\"first\"><instance_animation url=\"#one\"/></animation_clip>\
           </library_animation_clips>";
    let scene = load("a.dae", &collada(&libraries, &(cube_node("a", 0.0) + &cube_node("b", 0.0))));
    assert_eq!([left_end(&scene, 1.0, None), left_end(&scene, 1.0, Some(0))], [-5.0, -1.0]);
}

#[test]
fn a_broken_channel_costs_that_channel_alone() {
    let libraries = animation("lost", "nobody/t.X", "0 1", &[("OUTPUT", "0 1")])
        + &animation("good", "a/t.X", "0 1", &[("OUTPUT", "0 4")]);
    let scene = load("a.dae", &collada(&libraries, &cube_node("a", 0.0)));
    assert_eq!((left_end(&scene, 0.5, None), scene.warnings.len()), (2.0, 1));
    assert!(scene.warnings[0].message().contains("nobody/t.X"));
}

#[test]
fn all_that_is_not_played_is_named_in_one_warning() {
    let scene =
        load("a.dae", &collada("<a><rigid_body/><kinematics_model/><brep/><profile_GLSL/></a>", &cube_node("a", 0.0)));
    let messages: Vec<String> = scene.warnings.iter().map(|warning| warning.message()).collect();
    assert_eq!(messages, ["not shown or played: physics, kinematics, B-rep solids, GLSL shader profiles"]);
}

#[test]
fn entities_are_not_expanded() {
    let text = collada("<asset><title>&a; &amp; &#65;</title></asset>", &cube_node("a", 0.0));
    let scene = load("a.dae", &format!("<!DOCTYPE COLLADA [<!ENTITY a \"expanded\">]>{text}"));
    assert!(scene.document.unwrap().asset.contains(&("title".into(), "&a; & A".into())));
    assert!(scene.warnings[0].message().contains("not expanded"));
}

#[test]
fn another_visual_scene_can_be_chosen() {
    let other = format!(
        "<library_visual_scenes><visual_scene id=\"other\">{}</visual_scene></library_visual_scenes>",
        cube_node("b", 7.0)
    );
    let text = collada(&other, &cube_node("a", 1.0));
    let read = |visual_scene| try_load(&[("a.dae", text.as_bytes())], &Options { visual_scene, ..Options::default() });
    assert_eq!([None, Some(1)].map(|chosen| stats(&read(chosen).unwrap()).bounds_min[0]), [7.0, 1.0]);
    assert!(read(Some(2)).is_err());
}
