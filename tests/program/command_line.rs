use std::path::Path;
use std::process::Command;

use image::AnimationDecoder;
use serde_json::json;

use crate::{PROGRAM, Run, case, run_in};

/// A folder with copies of some cases under short names.
fn workshop() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, path) in [
        ("box.obj", "health/closed-box/model.obj"),
        ("tube.obj", "health/tube/model.obj"),
        ("bad.obj", "obj/html-page/model.obj"),
        ("turn.dae", "collada-animation/rotate-angle/model.dae"),
        ("set.dae", "collada/camera-and-light/model.dae"),
    ] {
        std::fs::copy(case(path), folder.path().join(name)).unwrap();
    }
    folder
}

fn run(folder: &tempfile::TempDir, line: &str) -> Run {
    run_in(folder.path(), &line.split(' ').collect::<Vec<_>>())
}

fn sample() -> String {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("assets/sample.obj")
        .display()
        .to_string()
}

#[test]
fn exit_statuses_and_messages() {
    let folder = workshop();
    for (line, status, start) in [
        ("info box.obj", 0, ""),
        ("check tube.obj", 0, ""),
        ("check --strict box.obj", 0, ""),
        ("check --strict box.obj tube.obj", 3, ""),
        (
            "check --strict bad.obj tube.obj",
            1,
            "error: bad.obj: this is a saved web page",
        ),
        ("info gone.obj", 1, "error: gone.obj: no such file"),
        (
            "convert box.obj -o box.obj",
            1,
            "error: box.obj: cannot be written",
        ),
        (
            "render set.dae -o a.png --camera nobody",
            1,
            "error: set.dae: there is no camera named nobody; there are: viewpoint",
        ),
        // Other systems always have a display.
        #[cfg(target_os = "linux")]
        ("box.obj", 1, "error: there is no display"),
        ("info", 2, "error:"),
        ("convert box.obj -o box.fbx", 2, "error:"),
        ("convert . -o all.fbx", 2, "error:"),
        (
            "convert box.obj -o a.stl --scale 1e39",
            1,
            "error: a.stl: the coordinates",
        ),
        ("render box.obj -o set.dae", 2, "error:"),
        ("render box.obj -o a.png --size 0x0", 2, "error:"),
        ("simplify box.obj -o a.obj", 2, "error:"),
    ] {
        let run = run(&folder, line);
        assert!(
            run.status == status && run.errors.starts_with(start),
            "{line}: {} {}",
            run.status,
            run.errors
        );
    }
}

#[test]
fn info_reads_as_text_and_counts_elements() {
    let folder = workshop();
    let text = run(&folder, "info set.dae --elements").out;
    assert!(
        text.contains("1 m tall; the file is in metres, Z up") && text.contains("3  first on line"),
        "{text}"
    );
    let gpu = |buffers| {
        run(&folder, &format!("info set.dae --json --buffers {buffers}")).json()["gpu"].clone()
    };
    assert_eq!(
        [
            &gpu("auto")["vertices"],
            &gpu("indexed")["vertices"],
            &gpu("indexed")["indices"]
        ],
        [12, 4, 12]
    );
}

#[test]
fn names_from_a_file_stay_text() {
    let (folder, name) = (workshop(), "\u{1b}[2J\"\u{9b}\u{202e}x");
    std::fs::write(
        folder.path().join("a.mtl"),
        format!("newmtl {name}\nmap_Kd {name}.png"),
    )
    .unwrap();
    std::fs::write(
        folder.path().join("a.obj"),
        format!("mtllib a.mtl\nusemtl {name}\nv 0 0 0\np 1\n"),
    )
    .unwrap();
    for run in [
        run(&folder, "info a.obj"),
        run(&folder, "info a.obj --json"),
        run(&folder, "check a.obj"),
    ] {
        assert!(
            run.errors.contains("[2J")
                && !(run.out + &run.errors).contains(['\u{1b}', '\u{9b}', '\u{202e}'])
        );
    }
    assert!(
        run(&folder, "info a.obj --json").json()["materials"][0]["name"]
            .as_str()
            .unwrap()
            .ends_with(&name[1..])
    );
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Run::of(
        Command::new(PROGRAM)
            .args(["info", &sample()])
            .stdout(writer),
    );
    assert_eq!((run.status, run.errors.as_str()), (0, ""));
}

#[test]
fn each_render_flag_gives_a_picture_of_its_own() {
    let (folder, sample, mut pictures) = (workshop(), sample(), Vec::new());
    let shadings = [
        "lit",
        "unlit",
        "normals",
        "wireframe",
        "points",
        "uv-checker",
        "back-faces",
        "parts",
    ]
    .map(|name| format!("--shading={name}"));
    let others = "--edges --normal-lines --seams --smooth=0 --grid --section=x:0.4 --section=-x:0.4 --ortho --view=top --up=z";
    let mut draw = |file: &str, flag: &str| {
        assert_eq!(
            run_in(
                folder.path(),
                &["render", file, "-o", "a.png", "--size", "120x90", flag]
            )
            .status,
            0
        );
        let picture = image::open(folder.path().join("a.png"))
            .unwrap()
            .into_rgba8();
        assert!(
            picture.dimensions() == (120, 90) && !pictures.contains(&picture),
            "{flag}"
        );
        pictures.push(picture);
    };
    shadings
        .iter()
        .map(String::as_str)
        .chain(others.split(' '))
        .for_each(|flag| draw(&sample, flag));
    ["--view=iso", "--camera=viewpoint", "--file-lights"]
        .into_iter()
        .for_each(|flag| draw("set.dae", flag));
}

#[test]
fn many_files_make_pictures_or_a_sheet_past_a_bad_one() {
    let folder = workshop();
    assert_eq!(run(&folder, "render . -o out/ --size 50x50").status, 1);
    assert_eq!(
        std::fs::read_dir(folder.path().join("out"))
            .unwrap()
            .count(),
        4
    );
    assert_eq!(
        run(&folder, "render bad.obj box.obj -o sheet.png --size 100x50").status,
        1
    );
    let sheet = image::open(folder.path().join("sheet.png"))
        .unwrap()
        .into_rgb8();
    let has_ink = |x: u32, is_ink: fn(&image::Rgb<u8>) -> bool| {
        (x..x + 100).any(|x| (56..80).any(|y| is_ink(&sheet[(x, y)])))
    };
    assert!(
        has_ink(4, |pixel| pixel[0] > 150 && pixel[1] < 90) && has_ink(108, |pixel| pixel[0] < 90),
        "a red and a black label"
    );
}

#[test]
fn a_gif_plays_the_animation_or_a_turn() {
    let folder = workshop();
    for (line, count) in [("turn.dae", 100), ("tube.obj --turntable --frames 7", 7)] {
        assert_eq!(
            run(&folder, &format!("render {line} -o a.gif --size 40x40")).status,
            0
        );
        let file =
            std::io::BufReader::new(std::fs::File::open(folder.path().join("a.gif")).unwrap());
        let frames = image::codecs::gif::GifDecoder::new(file)
            .unwrap()
            .into_frames()
            .collect_frames()
            .unwrap();
        assert!(
            frames.len() == count && frames[0].buffer() != frames[3].buffer(),
            "{line}"
        );
    }
}

#[test]
fn convert_scales_turns_poses_and_takes_many_files() {
    let folder = workshop();
    let highest = |file: &str| {
        run(&folder, &format!("info {file} --json")).json()["scene"]["bounds"]["max"].clone()
    };
    assert_eq!(
        run(&folder, "convert set.dae -o a.stl --scale 2 --up y").status,
        0
    );
    assert_eq!(highest("a.stl"), json!([4.0, 2.0, 0.0]));
    assert_eq!(run(&folder, "convert turn.dae -o a.ply --time 3").status, 0);
    assert!((highest("a.ply")[0].as_f64().unwrap() - 2.409_539).abs() < 1e-5);
    assert_eq!(
        run(
            &folder,
            "convert box.obj bad.obj set.dae -o out --format obj"
        )
        .status,
        1
    );
    assert_eq!(highest("out/set.obj"), highest("set.dae"));
}

#[test]
fn simplify_writes_every_format() {
    let folder = workshop();
    for output in ["a.obj", "a.glb", "a.stl", "a.ply"] {
        assert_eq!(
            run_in(
                folder.path(),
                &["simplify", &sample(), "-o", output, "--triangles", "500"]
            )
            .status,
            0
        );
        assert!(
            run(&folder, &format!("info {output} --json")).json()["scene"]["triangles"]
                .as_u64()
                .unwrap()
                .abs_diff(500)
                <= 50
        );
    }
}

#[test]
fn bench_version_and_completions_answer() {
    let folder = workshop();
    let bench = run(
        &folder,
        "bench box.obj --frames 3 --size 64x64 --buffers flat --json",
    )
    .json();
    assert_eq!(
        [&bench["frames"], &bench["triangles"], &bench["buffers"]],
        [&json!(3), &json!(12), &json!("flat")]
    );
    let driver = bench["driver"].as_str().unwrap();
    assert!(
        run(&folder, "--version").out.contains(driver)
            && run(&folder, "-v render box.obj -o a.png")
                .errors
                .contains(driver)
    );
    assert!(["bash", "zsh", "fish"].iter().all(|shell| {
        run(&folder, &format!("completions {shell}"))
            .out
            .contains("turntable")
    }));
}

#[cfg(target_os = "linux")]
mod constrained {
    use super::*;

    fn run_after(folder: &tempfile::TempDir, setup: &str, line: &str) -> Run {
        Run::of(Command::new("sh").current_dir(folder).args([
            "-c",
            &format!("{setup}; exec \"$0\" {line}"),
            PROGRAM,
        ]))
    }

    #[test]
    fn a_write_that_runs_out_of_room_leaves_the_old_file() {
        let folder = workshop();
        std::fs::copy(sample(), folder.path().join("large.obj")).unwrap();
        let run = run_after(
            &folder,
            "trap '' XFSZ; ulimit -f 8",
            "convert large.obj -o tube.obj",
        );
        assert!(
            run.status == 1 && run.errors.contains("cannot be written"),
            "{}",
            run.errors
        );
        assert_eq!(
            std::fs::read(folder.path().join("tube.obj")).unwrap(),
            std::fs::read(case("health/tube/model.obj")).unwrap()
        );
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 6);
    }

    #[test]
    fn a_file_that_expands_without_end_is_refused_under_a_memory_cap() {
        let folder = workshop();
        let level = |n| {
            format!(
                "<node id='n{n}'>{}</node>",
                format!("<instance_node url='#n{}'/>", n + 1).repeat(10)
            )
        };
        let levels: String = (0..12).map(level).collect();
        let text = format!(
            "<COLLADA>{levels}<node id='n12'/><visual_scene>{}</visual_scene></COLLADA>",
            level(0)
        );
        std::fs::write(folder.path().join("a.dae"), text).unwrap();
        let run = run_after(&folder, "ulimit -v 2000000", "info a.dae");
        assert!(
            run.status == 1 && run.errors.contains("limit"),
            "{}",
            run.errors
        );
    }

    #[test]
    fn without_opengl_the_error_says_what_still_works() {
        let folder = workshop();
        let without = |line| {
            run_after(
                &folder,
                "export __EGL_VENDOR_LIBRARY_FILENAMES=none.json",
                line,
            )
        };
        assert!(
            without("render box.obj -o a.png")
                .errors
                .contains("`meshlens info`")
        );
        assert_eq!(without("info box.obj").status, 0);
    }
}
