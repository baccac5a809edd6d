use std::path::Path;

use proptest::prelude::*;

use super::*;
use crate::inspect::stats::Stats;
use crate::math::widen;
use crate::read::Options;
use crate::read::spill::Spilled;
use crate::scene::Topology;
use crate::scene::stream::PosedStream;
use crate::testing::{CUBE, collada, cube_node, load, stats, terrain, try_load};

fn hills(x: f64, y: f64) -> f64 {
    (7.0 * x).sin() * (5.0 * y).cos() * 0.1
}

fn simplified(scene: &Scene, target: u64) -> Simplified {
    let pose = Pose::new(scene, None);
    let instances: Vec<_> = scene.instance_ids().collect();
    let job = Job::default();
    let stream = PosedStream::new(scene, &pose, &instances);
    simplify(stream, |_| target, &job).unwrap()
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

    let streamed = simplify(spilled.stream().unwrap(), |_| 500, &job).unwrap();
    assert_eq!(
        streamed.shape.geometry,
        simplified(&load("a.obj", &text), 500).shape.geometry
    );
}

#[test]
fn a_stream_of_many_pieces_has_no_seams() {
    let shape = simplified(&load("a.obj", &terrain(200, hills)), 2000).shape;

    // An edge that only one triangle has must lie on the rim.
    let mut edges = std::collections::BTreeMap::<_, u32>::new();
    for [a, b, c] in shape
        .triangle_starts()
        .map(|start| shape.geometry.triangle(start))
    {
        for (from, to) in [(a, b), (b, c), (c, a)] {
            *edges.entry((from.min(to), from.max(to))).or_default() += 1;
        }
    }
    for ((vertex, _), _) in edges.into_iter().filter(|&(_, triangles)| triangles == 1) {
        let point = widen(shape.geometry.positions[vertex]) + shape.origin;
        assert!(
            (point.truncate() - 0.5).abs().max_element() > 0.44,
            "{point}"
        );
    }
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
    let note = |triangle: &Triangle| places.extend(triangle.points.map(|point| point.x.to_bits()));
    spilled.stream().unwrap().play(0, note).unwrap();
    assert_eq!(places.len(), 42);
}

/// A closed, bumpy ring as OBJ text, of two materials and with a texture seam.
fn ring(side: usize) -> Scene {
    let mut text = String::from("mtllib a.mtl\n");
    for vertex in 0..side * side {
        let [around, across] = [vertex / side, vertex % side]
            .map(|step| step as f64 / side as f64 * std::f64::consts::TAU);
        let reach = 3.0 + across.cos() * (1.0 + 0.1 * (5.0 * around).sin());
        text += &format!(
            "v {} {} {}\n",
            reach * around.cos(),
            reach * around.sin(),
            across.sin()
        );
    }
    for corner in 0..(side + 1) * (side + 1) {
        let [u, v] =
            [corner / (side + 1), corner % (side + 1)].map(|step| step as f64 / side as f64);
        text += &format!("vt {u} {v}\n");
    }
    for quad in 0..side * side {
        let (row, column) = (quad / side, quad % side);
        let corners = [
            (row, column),
            (row + 1, column),
            (row + 1, column + 1),
            (row, column + 1),
        ]
        .map(|(row, column)| {
            format!(
                "{}/{}",
                row % side * side + column % side + 1,
                row * (side + 1) + column + 1
            )
        });
        text += &format!("usemtl m{}\nf {}\n", 2 * row / side, corners.join(" "));
    }

    let png = crate::testing::png(1, 1, |_, _| [255; 4]);
    let files = [
        ("a.obj", text.as_bytes()),
        ("a.mtl", b"newmtl m0\nmap_Kd a.png\nnewmtl m1\nKd 1 0 0"),
        ("a.png", &png),
    ];
    crate::testing::try_load(&files, &Default::default()).unwrap()
}

proptest! {
    #![proptest_config(crate::testing::seeded(6))]

    #[test]
    fn collapsing_meets_the_count_and_keeps_a_ring_closed_with_its_seams(target in 300..2000_u64) {
        let scene = ring(40);
        let fewer = collapse(&scene, target, &Job::default()).unwrap();
        let shape = &fewer.shapes[0];
        prop_assert!(shape.count(Topology::Triangles).abs_diff(target) <= target / 10);
        prop_assert_eq!(shape.parts.len(), 2);
        prop_assert!(deviation(&scene, &fewer) < 0.3);

        let mut edges = std::collections::BTreeSet::new();
        for start in shape.triangle_starts() {
            let vertices = shape.geometry.triangle(start);
            let [a, b, c] = vertices.map(|vertex| shape.geometry.positions[vertex].map(f32::to_bits));
            edges.extend([(a, b), (b, c), (c, a)]);

            // A torn seam would stretch a triangle across the whole texture.
            let [a, b, c] = vertices.map(|vertex| glam::Vec2::from(shape.geometry.texcoords[vertex]));
            prop_assert!((a.max(b).max(c) - a.min(b).min(c)).max_element() < 0.6);
        }
        prop_assert!(edges.iter().all(|&(from, to)| edges.contains(&(to, from))));
    }
}

#[test]
fn collapsing_keeps_every_part_and_a_skin() {
    let text = format!(
        "o land\n{}o flag\nv 0 0 1\nv 0.001 0 1\nv 0 0.001 1\nf -3 -2 -1\n",
        crate::testing::terrain(30, hills)
    );
    let fewer = collapse(&crate::testing::load("a.obj", &text), 200, &Job::default()).unwrap();
    let parts: Vec<_> = fewer
        .shapes
        .iter()
        .map(|shape| (shape.name.as_str(), shape.count(Topology::Triangles) > 0))
        .collect();
    assert_eq!(parts, [("land", true), ("flag", true)]);

    let path = crate::testing::case("collada-animation/skin-bind-shape/model.dae");
    let skinned = crate::read::load(&path, &Default::default(), &Job::default()).unwrap();
    let fewer = collapse(&skinned, 1, &Job::default()).unwrap();
    assert!(fewer.instances[0].deformer.is_some());
    assert_eq!(
        fewer.shapes[0].geometry.points.len(),
        fewer.shapes[0].geometry.positions.len()
    );
}

fn gauged(geometry: &crate::scene::Geometry) -> distortion::Surface<'_> {
    distortion::Surface {
        geometry,
        slots: &[0; 64],
        triangles: geometry.indices.as_deref().unwrap().as_chunks().0,
    }
}

#[test]
fn an_outline_has_the_length_that_cauchy_gives_and_nothing_of_the_inside() {
    let mut nested = load("a.obj", CUBE).shapes[0].geometry.clone();
    let bounds = nested.bounds();
    let inner = nested.positions.clone().into_iter();
    nested
        .positions
        .extend(inner.map(|at| crate::math::narrow(widen(at).midpoint(bounds.center()))));
    let indices = nested.indices.as_mut().unwrap();
    indices.extend(indices.clone().iter().map(|index| index + 8));

    let triangles = gauged(&nested).triangles;
    let points = |triangle: &[u32; 3]| triangle.map(|at| widen(nested.positions[at as usize]));
    let tree = Bvh::new(triangles.iter().map(points), &bounds);
    let outline = silhouette::Silhouette::of(&nested, triangles, &tree, 3000);

    // It is pi times the mean width, which is one and a half sides for a cube.
    let length = outline.length_each * outline.points.len() as f64;
    let expected = std::f64::consts::PI * 1.5 * bounds.size().x;
    assert!((length / expected - 1.0).abs() < 0.03, "{length}");
}

proptest! {
    #![proptest_config(crate::testing::seeded(20))]

    #[test]
    fn fitting_brings_a_stray_corner_back(corner in 0..8_usize, shift in prop::array::uniform3(-0.1..0.1_f64)) {
        let original = load("a.obj", CUBE).shapes[0].geometry.clone();
        let side = original.bounds().size().x;
        let gauge = distortion::Gauge::new(gauged(&original), 0.03 * side, false);

        let home = widen(original.positions[corner]);
        let mut copy = original.clone();
        copy.positions[corner] = crate::math::narrow(home + glam::DVec3::from(shift) * side);
        for _ in 0..4 {
            let pulls = gauge.pulls(gauged(&copy));
            fit::move_vertices(&mut copy, &[0, 1, 2, 3, 4, 5, 6, 7], &pulls, &original.bounds());
        }

        for (&fitted, &wanted) in copy.positions.iter().zip(&original.positions) {
            prop_assert!(widen(fitted).distance(widen(wanted)) < 0.01 * side);
        }
    }
}

#[test]
fn the_guard_undoes_a_move_through_a_wall_and_no_other() {
    let cube = load("a.obj", CUBE).shapes[0].geometry.clone();
    let places = [0, 1, 2, 3, 4, 5, 6, 7];
    let guard = guard::Guard::new(&cube.positions, gauged(&cube).triangles, &places);

    for (factor, is_kept) in [(0.9, true), (-1.5, false)] {
        let mut moved = cube.positions.clone();
        moved[0] = moved[0].map(|coordinate| coordinate * factor);
        guard.undo_damage(&mut moved, &cube.positions);
        assert_eq!(moved != cube.positions, is_kept);
    }
}

fn volume(scene: &Scene) -> f64 {
    let geometry = &scene.shapes[0].geometry;
    guard::volume(&geometry.positions, gauged(geometry).triangles)
}

#[test]
fn a_hollow_ball_keeps_its_substance() {
    const RINGS: usize = 40;
    let mut text = String::new();
    for (shell, radius) in [1.0, 0.99].into_iter().enumerate() {
        let points = RINGS * (RINGS + 1);
        for point in 0..points {
            let [down, around] = [point / RINGS, point % RINGS * 2]
                .map(|step| step as f64 / RINGS as f64 * std::f64::consts::PI);
            let reach = radius * down.sin();
            let [x, y, z] = [
                reach * around.cos(),
                reach * around.sin(),
                radius * down.cos(),
            ];
            text += &format!("v {x:.7} {y:.7} {z:.7}\n");
        }
        for quad in 0..RINGS * RINGS {
            let next = quad - quad % RINGS + (quad + 1) % RINGS;
            let mut corners = [quad, quad + RINGS, next + RINGS, next]
                .map(|at| (shell * points + at + 1).to_string());
            if shell == 1 {
                corners.reverse();
            }
            text += &format!("f {}\n", corners.join(" "));
        }
    }

    let ball = load("a.obj", &text);
    let fewer = collapse(&ball, 640, &Job::default()).unwrap();
    assert!((volume(&fewer) / volume(&ball) - 1.0).abs() < 0.15);
}

#[test]
fn fitting_keeps_a_thin_wall_apart_and_flat_faces_flat() {
    // A tube with flat ends, whose wall is a fiftieth of its radius.
    const STEPS: usize = 120;
    let profile = [(1.0, 0.0), (1.0, 1.0), (0.98, 1.0), (0.98, 0.0)];
    let mut text = String::new();
    for step in 0..STEPS {
        let (sine, cosine) = (step as f64 / STEPS as f64 * std::f64::consts::TAU).sin_cos();
        for (radius, height) in profile {
            text += &format!("v {} {} {height}\n", radius * cosine, radius * sine);
        }
    }
    for quad in 0..4 * STEPS {
        let corners = [(0, 0), (1, 0), (1, 1), (0, 1)]
            .map(|(step, side)| (quad / 4 + step) % STEPS * 4 + (quad + side) % 4 + 1);
        text += &format!("f {}\n", corners.map(|at| at.to_string()).join(" "));
    }

    let tube = load("a.obj", &text);
    let fewer = collapse(&tube, 320, &Job::default()).unwrap();

    assert!((volume(&fewer) / volume(&tube) - 1.0).abs() < 0.05);
    let mut heights = fewer.shapes[0].geometry.positions.iter().map(|at| at[2]);
    assert!(heights.all(|height| height.abs().min((height - 1.0).abs()) < 1e-4));
}
