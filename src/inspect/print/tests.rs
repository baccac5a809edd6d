use glam::DVec3;
use proptest::prelude::*;

use crate::inspect::health::{Defect, Report};
use crate::job::Job;
use crate::testing::{any_rotation, box_obj, collada, load, seeded};

fn report(name: &str, text: &str) -> Report {
    Report::for_print(&load(name, text), &Job::default()).unwrap()
}

fn faults(report: &Report) -> [u64; 2] {
    [Defect::InsideOutShells, Defect::IntersectingFaces].map(|kind| report.finding(kind).count)
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn nested_shells_must_face_out_and_in_by_turns(turn in any_rotation(), outward in prop::collection::vec(any::<bool>(), 1..5)) {
        let mut text = String::new();
        let mut winding = 0;
        let mut inside_out = 0;
        for (depth, &is_outward) in outward.iter().enumerate() {
            // A negative size mirrors the box, which turns its faces inward.
            let sign = if is_outward { 1 } else { -1 };
            text += &box_obj(|corner| turn * corner * (5.0 - depth as f64) * f64::from(sign));
            inside_out += u64::from(!is_outward && winding <= 0);
            winding += sign;
        }

        prop_assert_eq!(faults(&report("a.obj", &text)), [inside_out, 0]);
    }

    #[test]
    fn boxes_cross_only_once_one_is_sunk_into_the_other(turn in any_rotation(), size in -4..5, is_sunk: bool) {
        let scale = 10_f64.powi(size);
        let height = if is_sunk { 1.499 } else { 1.5 };
        let below = box_obj(|corner| turn * corner * scale);
        let above = box_obj(|corner| turn * (corner / 2.0 + DVec3::new(0.1, 0.2, height)) * scale);

        let report = report("a.obj", &(below + &above));
        prop_assert_eq!(faults(&report), [0, if is_sunk { 10 } else { 0 }]);
        prop_assert!((report.thinnest_wall().unwrap() / scale - 1.0).abs() < 1e-4);
    }

    #[test]
    fn boxes_with_flush_sides_cross_once_they_overlap(turn in any_rotation(), overlaps: bool) {
        let shift = DVec3::X * if overlaps { 1.0 } else { 2.001 };
        let text = box_obj(|corner| turn * corner) + &box_obj(|corner| turn * (corner + shift));

        let [_, intersecting] = faults(&report("a.obj", &text));
        prop_assert_eq!(intersecting > 0, overlaps);
    }

    #[test]
    fn the_wall_of_a_plate_is_its_thickness_whichever_way_it_faces(turn in any_rotation(), thickness in 0.001..1.0_f64, is_inside_out: bool) {
        let half = DVec3::new(1.0, 2.0, thickness / 2.0) * if is_inside_out { -1.0 } else { 1.0 };
        let scene = load("a.obj", &box_obj(|corner| turn * (corner * half)));
        let report = Report::for_print(&scene, &Job::default()).unwrap();
        prop_assert!((report.thinnest_wall().unwrap() - thickness).abs() < 1e-5);

        let thin = |least| report.with_min_wall(&scene, least).finding(Defect::ThinFaces).count;
        prop_assert_eq!([thin(thickness * 0.99), thin(1.5), thin(3.0)], [0, 4, 8]);
    }

    #[test]
    fn corners_weld_within_a_millionth_and_no_further(turn in any_rotation(), is_noise: bool) {
        // The lid has corners of its own. The diagonal is 3.5 to 6 long.
        let gap = if is_noise { 3e-6 } else { 8e-6 };
        let pot = box_obj(|corner| turn * corner).replace("f -4 -3 -1 -2\n", "");
        let lid = box_obj(|corner| turn * (corner + DVec3::Z * gap));
        let lid = &lid[..lid.find("f -7").unwrap()];

        prop_assert_eq!(report("a.obj", &(pot + lid)).is_watertight(), is_noise);
    }
}

#[test]
fn a_wall_is_as_thin_as_the_instance_that_squeezes_it_most() {
    let node =
        |scale| format!("<node><scale>{scale}</scale><instance_geometry url=\"#cube\"/></node>");
    let report = report(
        "a.dae",
        &collada(
            "",
            &["2 2 2", "3 -0.25 3", "0.5 0.5 0.5"].map(node).concat(),
        ),
    );

    assert_eq!(report.thinnest_wall(), Some(0.25));
    assert_eq!(faults(&report), [0, 0]);
}

#[test]
fn a_shell_that_shares_an_edge_can_be_inside_out() {
    let text = box_obj(|corner| corner) + &box_obj(|corner| DVec3::new(2.0, 2.0, 0.0) - corner);
    let report = report("a.obj", &text);

    assert_eq!(report.finding(Defect::NonManifoldEdges).count, 1);
    assert_eq!(faults(&report), [1, 0]);
}
