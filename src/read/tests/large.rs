//! Files large enough to be shared among threads, or to be kept on disk.

use glam::DVec3;

use super::essence;
use crate::job::Job;
use crate::read::Options;
use crate::read::spill::Spilled;
use crate::scene::stream::{PosedStream, Stream};
use crate::scene::{Pose, Scene};
use crate::testing::{converted, load, stats, terrain, try_load};

fn hills(x: f64, y: f64) -> f64 {
    (7.0 * x).sin() * (5.0 * y).cos() * 0.1
}

fn in_chunks_of(chunk_bytes: usize) -> Options {
    Options {
        chunk_bytes: Some(chunk_bytes),
        ..Options::default()
    }
}

#[test]
fn a_ply_in_pieces_is_the_same_as_in_one() {
    let obj = terrain(60, hills);
    let text = String::from_utf8(converted(&obj, "text.ply")).unwrap();
    let mut lines: Vec<&str> = text.lines().collect();
    lines[2000] = "0.5 0.5";
    lines[9000] = "3 1 2 99999";
    lines.insert(7000, "comment in the middle");
    let with_faults = lines.join("\n");

    let files = [
        converted(&obj, "big.ply"),
        text.clone().into_bytes(),
        with_faults.into_bytes(),
    ];
    for bytes in files {
        let read = |chunk_bytes| {
            let scene = try_load(&[("a.ply", &bytes)], &in_chunks_of(chunk_bytes)).unwrap();
            (
                essence(&scene),
                scene.shapes[0].source.faces().collect::<Vec<_>>(),
            )
        };
        let whole = read(1 << 24);
        for chunk_bytes in [100, 777, 5000] {
            assert!(read(chunk_bytes) == whole, "{chunk_bytes}");
        }
    }
}

#[test]
fn quads_that_are_split_in_pieces_keep_their_lines() {
    const SIDE: usize = 200;
    let mut obj = terrain(SIDE, |_, _| 0.0);
    obj += "f 1 2 999999\n";
    let scene = load("a.obj", &obj);

    let first_line = ((SIDE + 1) * (SIDE + 1) + 1) as u32;
    let lines = scene.shapes[0]
        .source
        .faces()
        .map(|face| face.place.spot.line());
    assert!(lines.eq(first_line..first_line + (SIDE * SIDE) as u32));
    assert!((stats(&scene).area - 1.0).abs() < 1e-6);
    assert_eq!(scene.warnings[0].line(), Some(obj.lines().count() as u32));
}

fn corners_of(stream: &impl Stream) -> Vec<(DVec3, [u8; 4])> {
    let mut corners = Vec::new();
    for piece in 0..stream.pieces() {
        stream
            .play(piece, |triangle| {
                corners.extend(triangle.points.into_iter().zip(triangle.colors))
            })
            .unwrap();
    }
    corners
}

fn spilled(name: &str, bytes: &[u8]) -> Spilled {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();

    let read = Spilled::read(
        &Default::default(),
        &path,
        &in_chunks_of(50_000),
        &Job::default(),
    );
    read.unwrap().unwrap()
}

#[test]
fn a_file_on_disk_has_the_triangles_of_one_in_memory() {
    // Over a megabyte, so that a PLY's window has to slide.
    let obj = terrain(180, hills);

    for format in ["stl", "ply", "big.ply", "text.ply"] {
        let name = format!("a.{format}");
        let bytes = converted(&obj, format);
        let scene: Scene = try_load(&[(&name, &bytes)], &Options::default()).unwrap();
        let pose = Pose::new(&scene, None);
        let instances: Vec<_> = scene.instance_ids().collect();
        let expected = corners_of(&PosedStream::new(&scene, &pose, &instances));

        let mut spilled = spilled(&name, &bytes);
        spilled.cache_bytes = 10_000;
        assert_eq!(spilled.triangles, 2 * 180 * 180);
        assert_eq!(spilled.scene.up_axis, scene.up_axis);

        let found = corners_of(&spilled.stream().unwrap());
        assert_eq!(found.len(), expected.len());
        for (found, expected) in found.iter().zip(&expected) {
            assert!(
                found.0.abs_diff_eq(expected.0, 1e-6) && found.1 == expected.1,
                "{format}"
            );
        }
    }
}

#[test]
fn a_cut_ply_on_disk_is_warned_of() {
    let bytes = converted(&terrain(20, hills), "ply");
    let spilled = spilled("a.ply", &bytes[..bytes.len() - 20]);

    assert_eq!(spilled.triangles, 798);
    assert!(spilled.scene.warnings[0].message().contains("798 of 800"));
}

#[test]
fn a_cloud_on_disk_is_thinned_evenly() {
    let obj: String = (0..10_000).map(|n| format!("v {n} 0 0\n")).collect();
    let cloud = spilled("a.obj", obj.as_bytes())
        .thinned_cloud(100, &Job::default())
        .unwrap();

    let xs = cloud
        .geometry
        .positions
        .iter()
        .map(|position| f64::from(position[0]) + cloud.origin.x);
    assert!(xs.eq((0..100).map(|n| f64::from(100 * n))));
}
