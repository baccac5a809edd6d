//! `check`, `info` and `diff` as a pipeline and git use them.

use std::process::Command;

use serde_json::{Value, json};

use crate::{PROGRAM, Run, case, run_in};

fn run(folder: &str, line: &str) -> Run {
    run_in(&case(folder), &line.split(' ').collect::<Vec<_>>())
}

#[test]
fn print_findings_fail_a_strict_check_only_when_asked_for() {
    let status = |flags: &str| run("print/inside-out", &format!("check model.stl {flags}")).status;

    assert_eq!(status("--strict"), 0);
    assert_eq!(status("--strict --print"), 3);
    assert_eq!(status("--strict --only inside_out_shells"), 3);
    assert_eq!(status("--strict --print --ignore inside_out_shells"), 0);
    assert_eq!(status("--only thin_faces"), 2);
    assert_eq!(status("--ignore no_such_kind"), 2);
}

#[test]
fn a_least_wall_may_have_a_unit_once_the_file_has_one() {
    let told = run(
        "print/hollow-box",
        "check model.stl --unit mm --min-wall 0.2cm",
    );
    assert!(
        told.out
            .contains("thinnest wall 1.5 mm\n  4 faces of thin walls"),
        "{}",
        told.out
    );

    let untold = run("print/hollow-box", "check model.stl --min-wall 2mm");
    assert!(untold.status == 1 && untold.errors.contains("--unit"));
}

#[test]
fn kinds_choose_findings_and_warnings_but_not_counts() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write(
        "a.obj",
        "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl a\nf 1 2 3\n",
    );
    write(
        "a.mtl",
        "newmtl a\nmap_Kd C:/work/here.png\nmap_Ks gone.png\n",
    );
    image::RgbImage::new(1, 1)
        .save(folder.path().join("here.png"))
        .unwrap();

    let check = |flags: &[&str]| {
        run_in(
            folder.path(),
            &[&["check", "a.obj", "--json"], flags].concat(),
        )
    };
    let findings = |flags: &[&str]| check(flags).json()["findings"].clone();

    assert_eq!(
        findings(&[]),
        json!(["open_edges", "holes", "missing_textures", "missing_texture"])
    );
    assert_eq!(
        findings(&["--only", "holes"]),
        json!(["open_edges", "holes"])
    );
    assert_eq!(
        findings(&["--exact-paths", "--ignore", "holes,missing_textures"]),
        json!(["fallback_textures"])
    );

    let quiet = check(&["--strict", "--only", "flipped_edges"]);
    assert_eq!(
        (
            quiet.json()["counts"]["holes"].as_u64(),
            quiet.errors.as_str()
        ),
        (Some(1), "")
    );
}

#[test]
fn info_gives_each_of_several_files_a_line() {
    let run = run("diff/shifted", "info old.obj gone.obj new.obj --json");
    let lines: Vec<Value> = run
        .out
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();

    assert_eq!((run.status, lines.len()), (1, 3));
    assert!(lines[1]["error"].is_string() && lines[2]["file"] == "new.obj");
}

#[test]
fn a_strict_diff_fails_on_any_difference() {
    let different = run("diff/changed-colour", "diff old.obj new.obj --strict");
    assert!(different.status == 3 && different.out.contains("material paint: colour"));

    let same = run("diff/reordered", "diff old.obj new.obj --strict");
    assert_eq!(
        (same.status, same.out.as_str()),
        (0, "old.obj and new.obj: the same\n")
    );
}

#[test]
fn git_shows_models_that_were_changed_removed_and_broken() {
    let folder = tempfile::tempdir().unwrap();
    let put = |from: &str, to: &str| std::fs::copy(case(from), folder.path().join(to)).unwrap();
    let git = |arguments: &[&str]| {
        let driver = format!("diff.meshlens.command='{PROGRAM}' diff --git");
        let run = Run::of(
            Command::new("git")
                .current_dir(&folder)
                .args(["-c", &driver])
                .args(arguments),
        );
        assert_eq!(run.status, 0, "{}", run.errors);
        run.out
    };

    git(&["init"]);
    std::fs::write(
        folder.path().join(".git/info/attributes"),
        "*.obj diff=meshlens\n",
    )
    .unwrap();
    put("diff/shifted/old.obj", "broken.obj");
    put("diff/shifted/old.obj", "moved.obj");
    put("diff/shifted/old.obj", "removed.obj");
    git(&["add", "."]);

    std::fs::write(folder.path().join("broken.obj"), "# nothing\n").unwrap();
    put("diff/shifted/new.obj", "moved.obj");
    std::fs::remove_file(folder.path().join("removed.obj")).unwrap();

    let shown = git(&["diff"]);
    for wanted in [
        "broken.obj: not compared",
        "moved.obj: different",
        "up to 0.13 units",
        "removed.obj: removed, 12",
    ] {
        assert!(shown.contains(wanted), "{shown}");
    }
}
