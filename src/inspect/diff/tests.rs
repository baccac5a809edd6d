use glam::DVec3;
use proptest::prelude::*;

use super::{Diff, Version};
use crate::job::Job;
use crate::read::Options;
use crate::scene::Scene;
use crate::testing::{
    animation, any_rotation, box_obj, collada, cube_node, load, png, seeded, terrain, try_load,
};

fn diff(old: &Scene, new: &Scene) -> Diff {
    Diff::new(old, new, &Job::default()).unwrap()
}

fn changes(old: &Scene, new: &Scene) -> Vec<String> {
    let changes = diff(old, new).changes.into_iter();
    changes
        .map(|change| format!("{} {} {:?}", change.how.id(), change.name, change.details))
        .collect()
}

/// The farthest that a dense grid of points on one model lies from the other.
fn sampled(from: &Scene, to: &Scene, steps: u32) -> f64 {
    let [from, to] = [from, to].map(|scene| Version::new(scene, Default::default()).whole().tree());
    let mut farthest: f64 = 0.0;
    for [a, b, c] in (0..from.count()).map(|slot| from.points(slot)) {
        for (u, v) in (0..=steps).flat_map(|u| (0..=steps - u).map(move |v| (u, v))) {
            let point = a + ((b - a) * f64::from(u) + (c - a) * f64::from(v)) / f64::from(steps);
            farthest = farthest.max(to.distance(point));
        }
    }
    farthest
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn no_sample_lies_farther_off_than_the_answer(old_side in 1..5_usize, new_side in 1..5_usize, waves in prop::array::uniform4(0.0..9.0_f64)) {
        let old = load("a.obj", &terrain(old_side, |x, y| (x * waves[0]).sin() * (y * waves[1]).cos() / 4.0));
        let new = load("a.obj", &terrain(new_side, |x, y| (x * waves[2] + y * waves[3]).sin() / 4.0));

        let answer = diff(&old, &new).distance();
        let sampled = sampled(&old, &new, 40).max(sampled(&new, &old, 40));
        prop_assert!(answer >= sampled * 0.99 && answer <= sampled + 0.03, "{answer} for {sampled}");
    }

    #[test]
    fn two_tessellations_of_a_plane_are_the_same(old_side in 1..40_usize, new_side in 1..40_usize, slope in -2.0..2.0_f64) {
        let [old, new] = [old_side, new_side].map(|side| load("a.obj", &terrain(side, |x, y| slope * x + y / 3.0)));
        prop_assert!(diff(&old, &new).is_same());
    }

    #[test]
    fn a_crack_is_found_however_narrow(turn in any_rotation(), exponent in -3.5..-1.0_f64) {
        let half_width = 10_f64.powf(exponent);
        let sheet = |left: f64, right: f64| {
            let corners = [(left, 0.0), (right, 0.0), (right, 1.0), (left, 1.0)].map(|(x, y)| turn * DVec3::new(x, y, 0.0));
            corners.map(|at| format!("v {} {} {}\n", at.x, at.y, at.z)).concat() + "f -4 -3 -2 -1\n"
        };
        let whole = load("a.obj", &sheet(0.0, 1.0));
        let cracked = load("a.obj", &(sheet(0.0, 0.3 - half_width) + &sheet(0.3 + half_width, 1.0)));

        prop_assert!((diff(&whole, &cracked).distance() / half_width - 1.0).abs() < 0.01);
    }
}

#[test]
fn points_and_lines_count_as_surface() {
    let line = load("a.obj", "v 0 0 0\nv 4 0 0\nl 1 2\n");
    let cloud = load("a.obj", "v 0 0 0\nv 1 0 0\nv 4 0 0\n");

    assert!((diff(&line, &cloud).distance() - 1.5).abs() < 0.015);
}

#[test]
fn only_the_part_that_changed_is_named() {
    let model = |height: f64| {
        let lid = box_obj(|corner| corner * DVec3::new(1.0, 1.0, height) + DVec3::Z * 5.0);
        load(
            "a.obj",
            &format!("o pot\n{}o lid\n{lid}", box_obj(|corner| corner)),
        )
    };
    assert_eq!(
        changes(&model(1.0), &model(0.5)),
        ["changed lid [\"surface\"]"]
    );
}

#[test]
fn a_copy_under_another_file_name_is_the_same() {
    let [old, new] = ["one.obj", "two.obj"].map(|name| load(name, &box_obj(|corner| corner)));
    assert!(diff(&old, &new).is_same());
}

#[test]
fn a_clip_changes_with_its_keys_and_an_empty_node_with_its_place() {
    let model = |end: f64, x: f64| {
        let keys = format!("0 0 0 {end} 0 0");
        let slide = animation("slide", "door/t", "0 1", &[("OUTPUT", &keys)]);
        let hook = format!("<node id=\"hook\"><translate>{x} 0 0</translate></node>");
        load("a.dae", &collada(&slide, &(cube_node("door", 0.0) + &hook)))
    };

    assert_eq!(
        changes(&model(1.0, 0.0), &model(2.0, 0.0)),
        ["changed animation [\"motion\"]"]
    );
    assert_eq!(
        changes(&model(1.0, 0.0), &model(1.0, 3.0)),
        ["changed hook [\"transform\"]"]
    );
}

#[test]
fn a_texture_goes_by_its_pixels_and_not_its_name() {
    let model = |name: &str, red: u8| {
        let obj = format!(
            "mtllib a.mtl\nusemtl skin\nvt 0 0\n{}",
            box_obj(|corner| corner)
        );
        let mtl = format!("newmtl skin\nmap_Kd {name}\n");
        let image = png(2, 2, |_, _| [red, 0, 0, 255]);
        let files = [
            ("a.obj", obj.as_bytes()),
            ("a.mtl", mtl.as_bytes()),
            (name, &image),
        ];
        try_load(&files, &Options::default()).unwrap()
    };

    assert!(diff(&model("a.png", 9), &model("b.png", 9)).is_same());
    assert_eq!(
        changes(&model("a.png", 9), &model("a.png", 99)),
        ["changed skin [\"base colour map\"]"]
    );
}

#[test]
fn a_solid_that_is_turned_inside_out_has_changed() {
    let old = load("a.obj", &box_obj(|corner| corner));
    let new = load("a.obj", &box_obj(|corner| -corner));

    assert_eq!(changes(&old, &new), [r#"changed a ["facing"]"#]);
}

#[test]
fn a_change_to_a_robot_names_its_link() {
    let robot = |[size, axis, mass]: [&str; 3]| {
        let text = format!(
            "<robot name='r'><link name='base'/>
             <link name='arm'><inertial><mass value='{mass}'/></inertial>
             <visual><geometry><box size='{size}'/></geometry></visual></link>
             <joint name='j' type='continuous'><parent link='base'/><child link='arm'/><axis xyz='{axis}'/></joint></robot>"
        );
        load("a.urdf", &text)
    };
    let changes_to = |values| changes(&robot(["1 1 1", "0 0 1", "2"]), &robot(values));

    assert!(changes_to(["1 1 1", "0 0 1.0", "2.0"]).is_empty());
    assert_eq!(
        changes_to(["1 1 2", "0 0 1", "2"]),
        [r#"changed arm ["surface"]"#]
    );
    assert_eq!(
        changes_to(["1 1 1", "0 1 0", "3"]),
        [r#"changed arm ["joint", "inertia"]"#]
    );
}
