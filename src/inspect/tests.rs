use glam::DVec3;
use proptest::prelude::*;

use super::health::{Defect, Report};
use super::pick::{Probe, pick};
use super::{derived, locate};
use crate::math::{Ray, area_normal};
use crate::scene::animation::Moment;
use crate::scene::stream::each_triangle;
use crate::scene::{Pose, Scene, Spot};
use crate::testing::{CUBE, case, load, stats, terrain};

/// The counts in the order of `Defect::ALL`, and the volume.
fn health(scene: &Scene) -> ([u64; 9], Option<f64>) {
    let report = Report::new(scene, &Default::default()).unwrap();
    let instances: Vec<_> = scene.instance_ids().collect();
    let volume = report.volume(scene, &Pose::new(scene, None), &instances);
    (Defect::ALL.map(|kind| report.finding(kind).count), volume)
}

/// A probe that looks straight down on a point of the XY plane.
fn down_on(x: f64, y: f64) -> Probe {
    Probe {
        ray: Ray {
            origin: DVec3::new(x, y, 10.0),
            direction: DVec3::NEG_Z,
        },
        pixel: [0.01, 0.0],
    }
}

#[test]
fn each_defect_of_a_cube_is_counted() {
    let cases = [
        (CUBE.to_owned(), [0; 9], Some(8.0)),
        (
            CUBE.replace("f 5 6 8 7\n", ""),
            [4, 1, 0, 0, 0, 0, 0, 0, 0],
            None,
        ),
        (
            CUBE.replace("f 5 6 8 7\nf 2 1 3 4\n", ""),
            [8, 2, 0, 0, 0, 0, 0, 0, 0],
            None,
        ),
        (
            CUBE.replace("f 5 6 8 7", "f 7 8 6 5"),
            [0, 0, 0, 4, 0, 0, 0, 0, 0],
            None,
        ),
        (
            format!("{CUBE}v 0 -5 -5\nf 1 2 9\n"),
            [2, 0, 1, 0, 0, 0, 0, 0, 0],
            None,
        ),
        (
            format!("{CUBE}f 1 1 2\nf 6 8 5\nv 7 7 7\n"),
            [0, 0, 0, 0, 1, 1, 0, 1, 0],
            Some(8.0),
        ),
        (
            CUBE.replace("f 5 6 8 7", "vn 0 0 0\nvn nan 0 0\nf 5//1 6//1 8//2 7//2"),
            [0, 0, 0, 0, 0, 0, 2, 0, 0],
            Some(8.0),
        ),
    ];

    for (text, counts, volume) in cases {
        assert_eq!(health(&load("a.obj", &text)), (counts, volume), "{text}");
    }
}

#[test]
fn a_finding_names_its_line_and_marks_its_edges() {
    let scene = load("a.obj", &format!("{CUBE}f 6 8 5\n"));
    let report = Report::new(&scene, &Default::default()).unwrap();
    assert_eq!(
        report.finding(Defect::DuplicateFaces).first.unwrap().spot,
        Spot::Line(15)
    );

    let pose = Pose::new(&scene, None);
    let marks = locate::finding(&scene, &pose, &report, Defect::DuplicateFaces);
    assert!(marks.segments.len() == 3 && marks.points.iter().all(|point| point.z == 1.0));
}

proptest! {
    #![proptest_config(crate::testing::seeded(40))]
    #[test]
    fn each_quad_taken_from_a_sheet_is_a_hole(gaps in prop::collection::btree_set((0..5_usize, 0..5_usize), 0..10)) {
        // The quads follow 12 by 12 vertex lines. Gaps lie in odd rows and columns, so that no two touch.
        let line_of_gap = |x: usize, y: usize| 144 + (2 * y + 1) * 11 + 2 * x + 1;
        let is_gap = |line: usize| gaps.iter().any(|&(x, y)| line == line_of_gap(x, y));
        let sheet = terrain(11, |x, y| x * y);
        let kept: Vec<&str> = sheet
            .lines()
            .enumerate()
            .filter(|(line, _)| !is_gap(*line))
            .map(|(_, text)| text)
            .collect();

        let (counts, _) = health(&load("a.obj", &kept.join("\n")));
        prop_assert_eq!(&counts[..2], [44 + 4 * gaps.len() as u64, 1 + gaps.len() as u64]);
    }

    #[test]
    fn a_pick_leads_to_the_line_of_its_quad(column in 0..50_u32, row in 0..50_u32, across in 0.05..0.95_f64) {
        let scene = load("a.obj", &terrain(50, |x, y| x * y));
        let pose = Pose::new(&scene, None);
        let x = (f64::from(column) + across) / 50.0;
        let y = (f64::from(row) + 0.5) / 50.0;

        let hit = pick(&scene, &pose, &down_on(x, y), |_| true, |_| true, false).unwrap();
        let face = scene.shapes[0].source.face_at(hit.corner).unwrap();
        prop_assert_eq!(face.place.spot, Spot::Line(51 * 51 + row * 50 + column + 1));
    }
}

#[test]
fn a_pick_follows_the_pose() {
    let path = case("collada-animation/skin-bind-shape/model.dae");
    let scene = load("a.dae", &std::fs::read_to_string(path).unwrap());
    let end = Moment::on_timeline(scene.animation.seconds());
    let pose = Pose::new(&scene, Some(end));

    let mut found = 0;
    each_triangle(&scene, &pose, Default::default(), |triangle| {
        let middle = triangle.points.iter().sum::<DVec3>() / 3.0;
        let normal = area_normal(triangle.points).normalize();
        let probe = Probe {
            ray: Ray {
                origin: middle + normal * 1e-3,
                direction: -normal,
            },
            pixel: [0.0; 2],
        };
        let hit = pick(&scene, &pose, &probe, |_| true, |_| true, false).unwrap();
        found += usize::from(hit.point(&scene, &pose).distance(middle) < 1e-6);
    });

    assert_eq!(found as u64, stats(&scene).triangles);
}

#[test]
fn edges_are_the_files_own_and_seams_are_split_vertices() {
    let cube = load("a.obj", CUBE);
    assert_eq!(
        (
            stats(&derived::polygon_edges(&cube)).drawn_lines,
            stats(&derived::seams(&cube)).drawn_points
        ),
        (12, 0)
    );

    let [hard, soft] = [30.0, 100.0].map(|degrees| derived::smoothed(&cube, degrees));
    assert_eq!(
        (
            stats(&hard).vertices,
            stats(&soft).vertices,
            stats(&derived::seams(&hard)).drawn_points
        ),
        (24, 8, 8)
    );
    assert_eq!(stats(&derived::normal_lines(&hard)).drawn_lines, 24);
}
