//! What holds for every format. The expected values of tests/cases are checked in tests/program.

mod about;
mod damage;
mod finding;
mod large;
mod limits;
mod neighbours;
mod resaving;

use super::Options;
use crate::scene::{Buffers, Format, Scene};
use crate::testing::{self, CUBE, case, collada, cube_node, load, stats, try_load};

/// All that is drawn or told of a scene, without the names of its files.
fn essence(scene: &Scene) -> impl PartialEq + std::fmt::Debug + use<> {
    let shapes: Vec<_> = (scene.shapes.iter())
        .map(|shape| {
            (
                shape.name.clone(),
                shape.origin,
                shape.geometry.clone(),
                shape.parts.clone(),
            )
        })
        .collect();
    let warnings: Vec<_> = scene
        .warnings
        .iter()
        .map(|warning| (warning.line(), warning.message()))
        .collect();
    (stats(scene), shapes, scene.materials.clone(), warnings)
}

fn error_of(name: &str, bytes: &[u8]) -> String {
    try_load(&[(name, bytes)], &Options::default())
        .map(drop)
        .unwrap_err()
        .to_string()
}

#[test]
fn a_chunk_border_at_any_byte_changes_nothing() {
    let mut files = testing::case_files(&["obj", "stl", "ply"]);
    files.retain(|file| file.metadata().unwrap().len() < 1200);
    files.extend(
        [
            "collada-basic/cube-polylist/model.dae",
            "collada/comments-and-cdata/model.dae",
            "3mf/loose-part/square.model",
        ]
        .map(case),
    );
    for file in files {
        let (name, bytes) = (
            file.file_name().unwrap().to_str().unwrap(),
            std::fs::read(&file).unwrap(),
        );
        let read = |chunk_bytes| {
            try_load(
                &[(name, &bytes)],
                &Options {
                    chunk_bytes,
                    ..Options::default()
                },
            )
            .map(|scene| {
                let faces: Vec<_> = scene
                    .shapes
                    .iter()
                    .flat_map(|shape| shape.source.faces())
                    .collect();
                (essence(&scene), faces)
            })
        };
        let whole = read(None);
        (1..bytes.len())
            .for_each(|size| assert_eq!(read(Some(size)), whole, "{file:?} in chunks of {size}"));
    }
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let text = testing::terrain(280, |x, y| (9.0 * x).sin() * y).replacen("f ", "s 1\nf ", 1);
    let with = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| essence(&load("a.obj", &text)))
    };
    let alone = with(1);
    assert!([2, 3, 8].into_iter().all(|threads| with(threads) == alone));
}

#[test]
fn the_content_decides_the_format() {
    let dae = collada("", &cube_node("a", 0.0));
    let read = |path: &str| std::fs::read(case(path)).unwrap();
    for (bytes, format) in [
        (CUBE.as_bytes().to_vec(), Format::Obj),
        (dae.into_bytes(), Format::Collada),
        (read("stl/tetrahedron/binary.stl"), Format::Stl),
        (read("ply/tetrahedron/big.ply"), Format::Ply),
        (read("gltf/skinned-square/square.glb"), Format::Gltf),
        (read("fbx/binary-grid/model.fbx"), Format::Fbx),
        (read("fbx/vertex-colours/model.fbx"), Format::Fbx),
        (read("3mf/colour-group/model.3mf"), Format::ThreeMf),
    ] {
        for name in ["download", "a.obj", "a.dae", "a.txt"] {
            assert_eq!(
                try_load(&[(name, &bytes)], &Options::default())
                    .unwrap()
                    .format,
                format,
                "{name}"
            );
        }
    }
}

#[test]
fn what_is_no_model_is_named() {
    for (bytes, words) in [
        (&b" \n"[..], "empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"<!DOCTYPE html><html>", "web page"),
        (b"\x64\x86\x03\0\0\0", "compiler"),
        (b"<COLLADA><asset>", "truncated XML"),
        (
            &[&[b'a'; 257][..], b"ustar\0\nv 0 0 0\n"].concat(),
            "tar archive",
        ),
        (
            b"ISO-10303-21;",
            "STEP, a format that meshlens does not read; export a mesh of it as STL",
        ),
    ] {
        let error = error_of("a.obj", bytes);
        assert!(
            error.starts_with("a.obj") && error.contains(words),
            "{error}"
        );
    }
}

#[test]
fn a_format_that_is_not_read_is_named_with_a_way_out() {
    let usd_archive = testing::zip(&[("scene.usdc", b"PXR-USDC")]);
    for (name, bytes, words) in [
        (
            "a.blend",
            &b"\x28\xb5\x2f\xfd"[..],
            ["a Blender file", "export it from Blender"],
        ),
        (
            "a.zst",
            b"\x28\xb5\x2f\xfd",
            ["a Zstandard archive", "unpack"],
        ),
        ("a.SLDPRT", b"\xa1\x02\0", ["a SolidWorks file", "as STL"]),
        ("a.usdz", &usd_archive, ["this is USD", "as glTF"]),
        ("a.zip", &usd_archive, ["the archive holds USD", "as glTF"]),
    ] {
        let error = error_of(name, bytes);
        assert!(words.iter().all(|words| error.contains(words)), "{error}");
    }
}

#[test]
fn a_vrm_is_a_model() {
    let bytes = std::fs::read(case("gltf/skinned-square/square.glb")).unwrap();
    let download = testing::zip(&[("avatar.vrm", &bytes)]);

    let scene = try_load(&[("a.zip", &download)], &Options::default()).unwrap();
    assert_eq!(scene.format, Format::Gltf);
}

#[test]
fn compressed_meshes_keep_to_the_memory_limit() {
    // The stream is not looked at before its size is charged.
    let json = r#"{"asset": {"version": "2.0"}, "buffers": [{"uri": "data:,abcd"}], "bufferViews": [{"extensions":
        {"EXT_meshopt_compression": {"byteLength": 4, "byteStride": 256, "count": 1000000000, "mode": "ATTRIBUTES"}}}]}"#;
    assert!(error_of("a.gltf", json.as_bytes()).contains("memory limit"));

    // Draco's header, for a point cloud of a thousand million.
    let json = r#"{"asset": {"version": "2.0"}, "bufferViews": [{"byteLength": 16}],
        "buffers": [{"uri": "data:,DRACO%02%03%00%00%00%00%00%CA%9A%3B%01"}],
        "meshes": [{"primitives": [{"extensions": {"KHR_draco_mesh_compression": {"bufferView": 0}}}]}]}"#;
    let error = error_of("a.gltf", json.as_bytes());
    assert!(error.contains("memory limit"), "{error}");
}

#[test]
fn both_kinds_of_buffers_hold_the_same_corners() {
    for file in testing::case_files(&super::model_extensions()) {
        let read = |buffers| {
            super::load(
                &file,
                &Options {
                    buffers,
                    ..Options::default()
                },
                &Default::default(),
            )
        };
        let (Ok(indexed), flat) = (read(Buffers::Indexed), read(Buffers::Flat)) else {
            continue;
        };
        for (indexed, flat) in indexed.shapes.iter().zip(&flat.unwrap().shapes) {
            assert_eq!(
                indexed
                    .geometry
                    .gather(indexed.geometry.indices.as_ref().unwrap()),
                flat.geometry,
                "{file:?}"
            );
        }
    }
}

#[test]
fn several_files_take_the_axis_and_unit_of_the_first() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, asset: &str, x| {
        let text = collada(&format!("<asset>{asset}</asset>"), &cube_node("a", x));
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    };
    let files = [
        write("a.dae", "<unit meter=\"0.5\"/><up_axis>Z_UP</up_axis>", 0.0),
        write("b.dae", "", 2.0),
    ];
    let stats = stats(
        &super::load_all(
            &Default::default(),
            &files,
            &Options::default(),
            &Default::default(),
        )
        .unwrap(),
    );
    assert_eq!(
        (stats.bounds_min, stats.bounds_max),
        ([0.0, -2.0, 0.0], [6.0, 1.0, 2.0])
    );
}

#[test]
fn a_cancelled_load_stops() {
    let job = crate::job::Job::default();
    job.cancel();
    for path in testing::case_files(&super::model_extensions()) {
        let outcome = super::load(&path, &Options::default(), &job);
        assert_eq!(
            outcome.map(drop).unwrap_err().message(),
            "cancelled",
            "{path:?}"
        );
    }
}
