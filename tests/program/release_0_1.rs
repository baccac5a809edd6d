//! What a program written against release 0.1.0 may use. Nothing here may be changed or removed.

use std::fmt::{Debug, Display};
use std::ops::Range;
use std::panic::UnwindSafe;
use std::process::ExitCode;

use meshlens::{Buffers, Error, Instance, LoadOptions, Model, Shape, Stats, Warning};
use serde_json::Value;

use crate::{case, run_in};

#[test]
fn the_types_keep_their_traits() {
    fn shared<T: Debug + Send + Sync + Unpin + UnwindSafe>() {}
    fn value<T: Clone + PartialEq>() {}
    fn copied<T: Copy>() {}
    fn defaulted<T: Clone + Default>() {}
    fn shown<T: Display>() {}
    fn error<T: std::error::Error + Eq + From<std::io::Error> + 'static>() {}
    fn argument<T: Eq + clap::ValueEnum>() {}

    shared::<(
        Model,
        Shape,
        Instance,
        Stats,
        LoadOptions,
        Buffers,
        Error,
        Warning,
    )>();
    value::<(Instance, Stats, Buffers, Error, Warning)>();
    copied::<(Shape, Instance, Buffers)>();
    defaulted::<(Stats, LoadOptions, Buffers)>();
    shown::<Warning>();
    error::<Error>();
    argument::<Buffers>();
    let _: fn() -> ExitCode = meshlens::run;
}

#[test]
fn a_model_gives_its_stats_buffers_and_warnings() {
    let model: Model = Model::load(case("obj/indexed-cube/box.obj")).unwrap();

    let stats: Stats = model.stats();
    let source = [
        stats.source_positions,
        stats.source_texcoords,
        stats.source_normals,
        stats.source_faces,
    ];
    let gpu = [
        stats.shapes,
        stats.vertices,
        stats.indices,
        stats.triangles,
        stats.buffer_bytes,
    ];
    let drawn = [
        stats.instances,
        stats.drawn_triangles,
        stats.drawn_lines,
        stats.drawn_points,
    ];
    assert_eq!(source, [8_u64, 12, 8, 12]);
    assert_eq!(gpu, [1_u64, 20, 36, 12, 20 * 32 + 36 * 4]);
    assert_eq!([stats.flat_vertices, stats.flat_bytes], [36_u64, 36 * 32]);
    assert_eq!(drawn, [1_u64, 12, 0, 0]);
    let side: f64 = stats.bounds_max[1] - stats.bounds_min[1];
    assert!((stats.area - 6.0 * side * side).abs() < 1e-3);

    assert_eq!((model.shapes().len(), model.instances().len()), (1, 1));
    let instance: Instance = model.instances().next().unwrap();
    let matrix: [f64; 16] = instance.matrix;
    assert_eq!((instance.shape, matrix[0], matrix[1]), (0_usize, 1.0, 0.0));

    let shape: Shape<'_> = model.shapes().next().unwrap();
    let vectors: [&[[f32; 3]]; 2] = [shape.positions(), shape.normals()];
    let (texcoords, colors): (&[[f32; 2]], &[[u8; 4]]) = (shape.texcoords(), shape.colors());
    let (name, indices): (&str, Option<&[u32]>) = (shape.name(), shape.indices());
    let ranges: Vec<Range<usize>> = shape.triangle_ranges().collect();
    assert_eq!(
        [
            vectors[0].len(),
            vectors[1].len(),
            texcoords.len(),
            colors.len()
        ],
        [20, 20, 20, 0]
    );
    assert_eq!((name.is_empty(), indices.unwrap().len()), (false, 36));
    assert_eq!(ranges.iter().map(Range::len).sum::<usize>(), 36);

    let warning: &Warning = &model.warnings()[0];
    let (line, count, message): (Option<u32>, u64, String) =
        (warning.line(), warning.count(), warning.message());
    assert_eq!((line, count), (Some(2), 1));
    assert_eq!(
        warning.to_string(),
        format!("{}:2: {message}", warning.file())
    );
}

#[test]
fn options_and_errors() {
    let mut options = LoadOptions::default();
    options.max_memory_megabytes = Some(100_u64);

    for (buffers, indices) in [
        (Buffers::Auto, 36),
        (Buffers::Indexed, 36),
        (Buffers::Flat, 0),
    ] {
        options.buffers = buffers;
        let model = Model::load_with(case("obj/indexed-cube/box.obj"), &options).unwrap();
        assert_eq!(model.stats().indices, indices);
    }

    let error: Error = Model::load("gone.obj").unwrap_err();
    let (file, line, message): (&str, Option<u32>, &str) =
        (error.file(), error.line(), error.message());
    assert_eq!((file, line), ("gone.obj", None));
    assert_eq!(error.to_string(), format!("gone.obj: {message}"));
}

/// Runs a line in a folder of models, and returns its status and output.
fn run(line: &str) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    for (name, path) in [
        ("box.obj", "obj/indexed-cube/box.obj"),
        ("set.dae", "collada/camera-and-light/model.dae"),
        ("red.dae", "collada-basic/diffuse-colour/model.dae"),
    ] {
        std::fs::copy(case(path), folder.path().join(name)).unwrap();
    }

    let turn = std::fs::read_to_string(case("collada-animation/rotate-angle/model.dae")).unwrap();
    let id = turn
        .split("<animation id=\"")
        .nth(1)
        .unwrap()
        .split('"')
        .next()
        .unwrap();
    let clip =
        format!("<animation_clip name='spin'><instance_animation url='#{id}'/></animation_clip>");
    let with_clip = turn.replace(
        "</COLLADA>",
        &format!("<library_animation_clips>{clip}</library_animation_clips></COLLADA>"),
    );
    std::fs::write(folder.path().join("turn.dae"), with_clip).unwrap();

    let run = run_in(folder.path(), &line.split(' ').collect::<Vec<_>>());
    (
        run.status,
        if run.status == 0 {
            run.out
        } else {
            run.out + &run.errors
        },
    )
}

fn assert_accepted(line: &str) {
    let (status, output) = run(line);
    assert_eq!(status, 0, "{line}: {output}");
}

#[test]
fn every_flag_is_accepted() {
    for line in [
        "-V",
        "--version",
        "-h",
        "--help",
        "completions bash",
        "manual .",
        "info set.dae -v --buffers auto --scene 1 --textures . --max-memory 100",
        "info turn.dae --verbose --json --time -1 --elements",
        "render set.dae -o a.png --size 8x8 --camera viewpoint --file-lights --background #102030",
        "render box.obj --output a.png --size 8x8 --ortho --up x --edges --normal-lines --seams --smooth 30",
        "render box.obj -o a.png --size 8x8 --skeleton --grid --section -y:0.5 --point-size 2 --background transparent",
        "render turn.dae -o a.png --size 8x8 --time 1 --clip spin",
        "render box.obj -o a.gif --size 8x8 --turntable --frames 2",
        "bench box.obj --size 8x8 --frames 1 --detail full --buffers indexed",
        "bench box.obj --size 8x8 --frames 1 --detail moving --buffers flat --json",
        "check box.obj set.dae --json",
        "simplify box.obj -o a.glb --triangles 12 --scale 2 --up y --input-up z",
        "simplify box.obj --output a.obj --ratio 1",
        "convert turn.dae -o a.stl --time 1 --scale 2 --up z --input-up x",
    ] {
        assert_accepted(line);
    }

    for view in ["front", "back", "left", "right", "top", "bottom", "iso"] {
        assert_accepted(&format!("render box.obj -o a.png --size 8x8 --view {view}"));
    }
    for shading in [
        "lit",
        "unlit",
        "normals",
        "wireframe",
        "points",
        "uv-checker",
        "back-faces",
        "parts",
    ] {
        assert_accepted(&format!(
            "render box.obj -o a.png --size 8x8 --shading {shading}"
        ));
    }
    for format in ["glb", "obj", "stl", "ply"] {
        assert_accepted(&format!(
            "convert box.obj set.dae --output out --format {format}"
        ));
    }
}

#[test]
fn exit_statuses_keep_their_meaning() {
    let lines = [
        "check box.obj",
        "info gone.obj",
        "info",
        "check --strict box.obj",
    ];

    assert_eq!(lines.map(|line| run(line).0), [0, 1, 2, 3]);
}

/// A kind of JSON value, and the paths of the fields that hold one.
type Fields = (fn(&Value) -> bool, &'static str);

fn assert_fields(line: &str, groups: &[Fields]) {
    let output = run(line).1;
    let json: Value = serde_json::Deserializer::from_str(&output)
        .into_iter()
        .next()
        .unwrap()
        .unwrap();

    for (is_right, paths) in groups {
        for path in paths.split_whitespace() {
            assert!(
                json.pointer(&format!("/{path}")).is_some_and(is_right),
                "{line}: {path} in {json}"
            );
        }
    }
}

#[test]
fn every_json_field_is_there() {
    assert_fields(
        "info box.obj --json",
        &[
            (
                Value::is_string,
                "file format buffers up_axis warnings/0/file warnings/0/message",
            ),
            (
                Value::is_u64,
                "source/positions source/texcoords source/normals source/faces",
            ),
            (
                Value::is_u64,
                "gpu/shapes gpu/vertices gpu/indices gpu/triangles gpu/bytes",
            ),
            (
                Value::is_u64,
                "scene/instances scene/triangles scene/lines scene/points warnings/0/line warnings/0/count",
            ),
            (
                Value::is_number,
                "scene/area scene/bounds/min/2 scene/bounds/max/2 animation_seconds",
            ),
            (Value::is_null, "unit_meters"),
        ],
    );
    assert_fields(
        "info red.dae --json --elements",
        &[
            (Value::is_string, "materials/0/name elements/0/name"),
            (
                Value::is_number,
                "unit_meters materials/0/color/2 materials/0/opacity elements/0/count elements/0/first_line",
            ),
            (Value::is_null, "materials/0/texture"),
        ],
    );
    assert_fields("info set.dae --json", &[(Value::is_string, "cameras/0")]);
    assert_fields("info turn.dae --json", &[(Value::is_string, "clips/0")]);

    assert_fields(
        "check box.obj --json",
        &[
            (Value::is_string, "file warnings/0/file warnings/0/message"),
            (Value::is_boolean, "watertight"),
            (Value::is_number, "volume"),
            (
                Value::is_u64,
                "counts/open_edges counts/holes counts/non_manifold_edges counts/flipped_edges",
            ),
            (
                Value::is_u64,
                "counts/degenerate_faces counts/duplicate_faces counts/bad_normals",
            ),
            (
                Value::is_u64,
                "counts/unused_vertices counts/missing_textures",
            ),
        ],
    );
    assert_fields("check gone.obj --json", &[(Value::is_string, "file error")]);

    assert_fields(
        "bench box.obj --json --size 8x8 --frames 1",
        &[
            (Value::is_string, "file driver buffers"),
            (Value::is_u64, "buffer_bytes triangles draw_calls frames"),
            (
                Value::is_number,
                "load_seconds upload_seconds frame_seconds",
            ),
            (Value::is_null, "simplify_seconds"),
        ],
    );
}
