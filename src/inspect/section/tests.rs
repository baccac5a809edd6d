use glam::{DQuat, DVec3};
use proptest::prelude::*;

use super::{Cut, Plane};
use crate::inspect::measure::{Circle, angle_degrees};
use crate::job::Job;
use crate::scene::Pose;
use crate::testing::{any_rotation, box_obj, load, seeded};

fn cut(text: &str, normal: DVec3, offset: f64) -> Cut {
    let scene = load("a.obj", text);
    let instances: Vec<_> = scene.instance_ids().collect();
    let plane = Plane { normal, offset };
    Cut::new(
        &scene,
        &Pose::new(&scene, None),
        &instances,
        &plane,
        &Job::default(),
    )
    .unwrap()
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_cavity_is_a_hole_and_a_part_within_it_an_island(turn in any_rotation(), offset in -0.9..0.9_f64) {
        let text = [3.0, -2.0, 1.0].map(|size| box_obj(|corner| turn * corner * size)).concat();
        let cut = cut(&text, turn * DVec3::Z, offset);

        prop_assert!((cut.area - (36.0 - 16.0 + 4.0)).abs() < 1e-4, "{}", cut.area);
        prop_assert!(!cut.is_partly_open);
    }

    #[test]
    fn parts_that_overlap_count_once(turn in any_rotation(), x in 0.0..2.0_f64, y in 0.0..2.0_f64) {
        let text = [DVec3::ZERO, DVec3::new(x, y, 0.1)].map(|shift| box_obj(|corner| turn * (corner + shift))).join("o other\n");
        let area = cut(&text, turn * DVec3::Z, 0.3).area;

        prop_assert!((area - (8.0 - (2.0 - x) * (2.0 - y))).abs() < 1e-4, "{area}");
    }

    #[test]
    fn a_cut_along_a_face_shows_the_material_under_it(turn in any_rotation()) {
        let text = box_obj(|corner| turn * corner);
        let normal = turn * DVec3::Z;

        prop_assert!((cut(&text, normal, 1.0).area - 4.0).abs() < 1e-4);
        prop_assert!(cut(&text, normal, -1.0).outline.is_empty());
    }

    #[test]
    fn three_points_give_their_circle_and_their_angle(turn in any_rotation(), radius in 0.01..100.0_f64, arc in 0.1..3.0_f64) {
        let center = DVec3::new(5.0, -7.0, 1.0);
        let points = [0.0, arc / 3.0, arc].map(|angle| center + turn * DQuat::from_rotation_z(angle) * DVec3::X * radius);

        let circle = Circle::through(points).unwrap();
        prop_assert!(circle.center.distance(center) < 1e-6 && (circle.radius - radius).abs() < 1e-6);
        prop_assert!((angle_degrees([points[0], center, points[2]]).unwrap() - arc.to_degrees()).abs() < 1e-6);
    }
}

#[test]
fn an_open_part_is_outlined_but_not_filled() {
    let cut = cut(
        &box_obj(|corner| corner).replace("f -4 -3 -1 -2\n", ""),
        DVec3::X,
        0.5,
    );
    let length: f64 = cut
        .outline
        .iter()
        .map(|[from, to]| from.distance(*to))
        .sum();

    assert!(cut.is_partly_open && cut.triangles.is_empty());
    assert_eq!(length, 6.0);
}

#[test]
fn points_on_a_line_have_no_circle() {
    assert!(Circle::through([DVec3::ZERO, DVec3::X, DVec3::X * 3.0]).is_none());
    assert_eq!(angle_degrees([DVec3::X, DVec3::X, DVec3::Y]), None);
}
