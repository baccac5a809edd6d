use std::path::Path;

use proptest::prelude::*;

use super::*;
use crate::inspect::stats::Stats;
use crate::math::widen;
use crate::read::Options;
use crate::read::obj::spill::Spilled;
use crate::scene::Topology;
use crate::testing::{CUBE, collada, cube_node, load, stats, terrain, try_load};

fn hills(x: f64, y: f64) -> f64 {
    (7.0 * x).sin() * (5.0 * y).cos() * 0.1
}

fn simplified(scene: &Scene, target: u64) -> Simplified {
    let pose = Pose::new(scene, None);
    let instances: Vec<_> = scene.instance_ids().collect();
    let job = Job::default();
    let mut stream = stream_of(scene, &pose, &instances, &job);
    simplify(&mut stream, |_| target, &job).unwrap()
}

fn previewed(scene: &Scene) -> Stats {
    let pose = Pose::new(scene, None);
    let instances: Vec<_> = scene.instance_ids().collect();
    stats(&preview::preview(scene, &pose, &instances, &Job::default()).unwrap())
}

/// Writes an OBJ into a folder, and opens it to be streamed from disk.
fn spill(folder: &Path, text: &str, job: &Job) -> Spilled {
    let path = folder.join("a.obj");
    std::fs::write(&path, text).unwrap();
    Spilled::read(&Default::default(), &path, &Options::default(), job)
        .unwrap()
        .unwrap()
}

proptest! {
    #![proptest_config(crate::testing::seeded(24))]
    #[test]
    fn the_count_is_met_and_the_surface_kept(target in 300..7200_u64) {
        let shape = simplified(&load("a.obj", &terrain(60, hills)), target).shape;
        prop_assert!(shape.count(Topology::Triangles).abs_diff(target) * 10 <= target);
        for point in shape.geometry.positions.iter().map(|&position| widen(position) + shape.origin) {
            prop_assert!((point.z - hills(point.x, point.y)).abs() < 0.02, "{}", point);
        }
    }
}

#[test]
fn a_sharp_ridge_stays_sharp() {
    let shape = simplified(&load("a.obj", &terrain(100, |x, _| -(x - 0.5).abs())), 200).shape;
    assert!(
        shape.bounds.max.z.abs() < 1e-3,
        "the mean of a cell's corners would lie 0.02 lower"
    );
}

#[test]
fn a_file_on_disk_gives_the_same_as_one_in_memory() {
    let folder = tempfile::tempdir().unwrap();
    let text = terrain(40, |x, y| x * y);
    let job = Job::default();
    let mut spilled = spill(folder.path(), &text, &job);

    let streamed = simplify(&mut |take| spilled.each_triangle(&job, take), |_| 500, &job).unwrap();
    assert_eq!(
        streamed.shape.geometry,
        simplified(&load("a.obj", &text), 500).shape.geometry
    );
}

#[test]
fn materials_and_colours_are_kept() {
    let colored = |line: &str| {
        let color = if line.starts_with('v') { " 0 1 0" } else { "" };
        format!("{line}{color}\n")
    };
    let mut lines: Vec<String> = terrain(40, hills).lines().map(colored).collect();
    lines.insert(lines.len() - 800, "usemtl blue\n".into());
    let obj = format!("mtllib a.mtl\nusemtl red\n{}", lines.concat());
    let files: [(&str, &[u8]); 2] = [
        ("a.obj", obj.as_bytes()),
        ("a.mtl", b"newmtl red\nnewmtl blue"),
    ];
    let scene = try_load(&files, &Options::default()).unwrap();

    let Simplified {
        shape, materials, ..
    } = simplified(&scene, 400);
    assert_eq!(materials, [Some(MaterialId(0)), Some(MaterialId(1))]);
    assert!(
        shape
            .parts
            .iter()
            .all(|part| (450..750).contains(&part.corners.len()))
    );
    assert!(
        shape.geometry.colors.len() > 100
            && shape
                .geometry
                .colors
                .iter()
                .all(|color| *color == [0, 255, 0, 255])
    );
}

#[test]
fn asking_for_more_than_there_is_changes_nothing() {
    let shape = simplified(&load("a.obj", CUBE), 1000).shape;
    assert_eq!(
        (
            shape.count(Topology::Triangles),
            shape.geometry.positions.len()
        ),
        (12, 8)
    );
}

#[test]
fn a_crowd_of_small_parts_keeps_its_outline() {
    let node = |n: u32| {
        cube_node("a", f64::from(n % 150) * 2.0).replace(" 0 0<", &format!(" 0 {}<", n / 150 * 2))
    };
    let nodes: String = (0..22_500).map(node).collect();
    let scene = load("a.dae", &collada("", &nodes));

    let whole = stats(&scene);
    let light = previewed(&scene);
    assert!(light.drawn_triangles * 6 < whole.drawn_triangles);
    assert_eq!(light.bounds(), whole.bounds());
}

#[test]
fn a_stray_first_vertex_costs_a_survey_no_detail() {
    let folder = tempfile::tempdir().unwrap();
    let job = Job::default();
    let text = terrain(40, hills)
        .replace("v ", "v 540000")
        .replacen("v 5400000 ", "v 0 ", 1);
    let mut spilled = spill(folder.path(), &text, &job);

    let mut places = foldhash::HashSet::default();
    spilled
        .each_triangle(&job, |triangle| {
            places.extend(triangle.points.map(|point| point.x.to_bits()))
        })
        .unwrap();
    assert_eq!(places.len(), 42);
}
