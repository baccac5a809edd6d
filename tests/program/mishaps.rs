//! Bad luck on the command line costs no file, and never passes for success.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::{PROGRAM, Run, run_in};

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl a\nf 1 2 3\n";

fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn run(folder: &TempDir, line: &str) -> Run {
    run_in(folder.path(), &line.split(' ').collect::<Vec<_>>())
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

fn many_parts(count: usize) -> String {
    (0..count)
        .map(|n| format!("g part{n}\nv {n} 0 0\nv {n} 1 0\nv {n} 0 1\nf -3 -2 -1\n"))
        .collect()
}

#[test]
fn no_output_replaces_a_file_that_any_input_names() {
    let with_library = format!("mtllib w.mtl\n{TRIANGLE}");
    let collada = "<COLLADA><library_images><image><init_from>crate.png</init_from></image></library_images></COLLADA>";
    let gltf = r#"{"asset": {"version": "2.0"}, "images": [{"uri": "crate.png"}]}"#;

    for (name, model, library) in [
        (
            "warehouse.obj",
            &*with_library,
            "newmtl a\nmap_Kd crate.png",
        ),
        (
            "warehouse.obj",
            &with_library,
            "newmtl a\nmap_Ka crate.png\nmap_Kd other.png",
        ),
        (
            "barn.obj",
            &with_library,
            "newmtl unused\ndisp -bm 2 CRATE.png",
        ),
        ("warehouse.dae", collada, ""),
        ("warehouse.gltf", gltf, ""),
    ] {
        let folder = folder_with(&[
            ("crate.obj", TRIANGLE),
            (name, model),
            ("w.mtl", library),
            ("crate.png", "mine"),
        ]);

        for line in [
            "render . -o . --size 8x8",
            "render . -o crate.png --size 8x8",
        ] {
            let run = run(&folder, line);
            assert!(
                run.status == 1 && run.errors.contains("crate.png: cannot be written"),
                "{}",
                run.errors
            );
            assert_eq!(
                fs::read(folder.path().join("crate.png")).unwrap(),
                b"mine",
                "{name}: {library}"
            );
        }
    }
}

#[test]
fn a_closed_pipe_does_not_hide_findings_or_failures() {
    let folder = folder_with(&[("open.obj", TRIANGLE), ("empty.obj", "")]);

    for (arguments, status) in [
        (["--strict", "open.obj"], 3),
        (["open.obj", "empty.obj"], 1),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);

        let run = Run::of(
            Command::new(PROGRAM)
                .current_dir(&folder)
                .arg("check")
                .args(arguments)
                .stdout(writer),
        );
        assert_eq!(run.status, status);
    }
}

#[test]
fn a_replaced_file_keeps_its_permissions_and_a_protected_one_stays() {
    let folder = folder_with(&[("a.obj", TRIANGLE), ("a.glb", "")]);
    let output = folder.path().join("a.glb");

    for (mode, status) in [(0o444, 1), (0o600, 0), (0o775, 0)] {
        fs::set_permissions(&output, fs::Permissions::from_mode(mode)).unwrap();
        assert_eq!(run(&folder, "convert a.obj -o a.glb").status, status);

        let written = fs::metadata(&output).unwrap();
        assert_eq!(
            (written.permissions().mode() & 0o777, written.len() > 0),
            (mode, status == 0)
        );
    }
}

#[test]
fn a_signal_leaves_no_partial_file() {
    let folder = folder_with(&[("a.obj", TRIANGLE)]);
    let film = "render a.obj -o a.gif --turntable --frames 10000";

    for (name, number) in [("INT", 2), ("TERM", 15)] {
        // A test that runs in the background inherits an ignored SIGINT.
        let mut command = Command::new("env");
        command
            .args(["--default-signal", PROGRAM])
            .args(film.split(' '));
        let mut child = command
            .current_dir(&folder)
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        crate::desktop::wait_until("the writing has begun", || {
            names_in(folder.path()).len() > 1
        });

        let kill = format!("kill -{name} {}", child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );

        assert_eq!(child.wait().unwrap().signal(), Some(number));
        assert_eq!(names_in(folder.path()), ["a.obj"]);
    }
}

#[test]
fn writing_takes_under_twice_the_memory_of_loading() {
    let folder = folder_with(&[("a.obj", &many_parts(40_000))]);
    let peak_kilobytes = |line: &str| {
        let mut timed = Command::new("/usr/bin/time");
        let run = Run::of(
            timed
                .current_dir(&folder)
                .args(["-f", "%M", PROGRAM])
                .args(line.split(' ')),
        );
        assert_eq!(run.status, 0, "{}", run.errors);
        run.errors.lines().last().unwrap().parse::<u64>().unwrap()
    };

    let loading = peak_kilobytes("info a.obj");
    for format in ["glb", "obj", "ply", "stl"] {
        let writing = peak_kilobytes(&format!("convert a.obj -o b.{format}"));
        assert!(
            writing < 2 * loading,
            "{format}: {writing} kB beside {loading}"
        );
    }
}

#[test]
fn simplify_repairs_what_loading_repairs() {
    let model = format!("mtllib a.mtl\n{TRIANGLE}usemtl unused\n");
    let folder = folder_with(&[
        ("a.obj", &model),
        ("a.mtl", "newmtl a\nTr 1\nnewmtl unused"),
    ]);

    assert!(
        run(&folder, "simplify a.obj -o b.glb --ratio 1")
            .errors
            .contains("fully transparent")
    );

    let written = run(&folder, "info b.glb --json").json();
    assert_eq!(written["materials"][0]["opacity"], 1.0);
    assert_eq!(written["warnings"], serde_json::json!([]));
}

#[test]
fn a_full_temporary_folder_is_not_blamed_on_the_model() {
    let folder = folder_with(&[("a.obj", &many_parts(5000)), ("scratch/keep", "")]);
    let line = "trap '' XFSZ; ulimit -f 8; TMPDIR=scratch exec \"$0\" simplify a.obj -o b.stl --triangles 1 --method cluster";

    let run = Run::of(
        Command::new("sh")
            .current_dir(&folder)
            .args(["-c", line, PROGRAM]),
    );

    assert!(
        run.errors.starts_with("error: scratch: temporary files"),
        "{}",
        run.errors
    );
}

#[test]
fn a_batch_says_which_model_got_a_number() {
    let folder = folder_with(&[("a/x.obj", TRIANGLE), ("b/x.obj", TRIANGLE)]);

    let run = run(&folder, "convert a b -o out/");

    assert!(
        run.errors.contains("b/x.obj: it is written as out/x-2.glb"),
        "{}",
        run.errors
    );
}

#[test]
fn a_folder_that_cannot_be_read_is_not_called_empty() {
    let folder = folder_with(&[("locked/a.obj", TRIANGLE)]);
    let locked = folder.path().join("locked");
    fs::set_permissions(&locked, fs::Permissions::from_mode(0o000)).unwrap();

    // Root reads any folder, unless it gives up that right.
    let mut command = Command::new("setpriv");
    if fs::read_dir(&locked).is_ok() {
        command.args(["--bounding-set=-all", "--inh-caps=-all"]);
    }
    let run = Run::of(
        command
            .current_dir(&folder)
            .args(["--", PROGRAM, "check", "locked"]),
    );
    fs::set_permissions(&locked, fs::Permissions::from_mode(0o700)).unwrap();

    assert!(
        run.errors.contains("locked: this folder cannot be read"),
        "{}",
        run.errors
    );
}

#[test]
fn a_driver_without_multisampling_draws() {
    let folder = folder_with(&[("a.obj", TRIANGLE)]);
    let line = "-v render a.obj -o a.png --size 32x32 --view front";

    let mut command = Command::new(PROGRAM);
    command
        .env("GALLIUM_DRIVER", "softpipe")
        .env("LIBGL_ALWAYS_SOFTWARE", "1");
    let run = Run::of(command.current_dir(&folder).args(line.split(' ')));

    assert_eq!(run.status, 0, "{}", run.errors);
    let picture = image::open(folder.path().join("a.png"))
        .unwrap()
        .into_rgba8();
    assert!(picture.pixels().filter(|pixel| pixel[3] == 255).count() > 200);
}
