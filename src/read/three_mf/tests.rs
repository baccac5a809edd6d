//! What tests/cases/3mf cannot say: lines, limits, and packages inside archives.

use crate::diagnostic::{ErrorKind, Result, WarningKind};
use crate::job::Job;
use crate::read::{self, Options, excerpt};
use crate::scene::{Format, Scene};
use crate::testing::{case, stats, try_load, zip};

fn square() -> String {
    std::fs::read_to_string(case("3mf/loose-part/square.model")).unwrap()
}

fn package(root: &str) -> Vec<u8> {
    zip(&[("3D/3dmodel.model", root.as_bytes())])
}

fn load_package(root: &str, options: &Options) -> Result<Scene> {
    try_load(&[("a.3mf", &package(root))], options)
}

/// The square, built through objects that each hold two of the one before.
fn doubled(times: u32) -> String {
    let object = |id: u32| {
        let component = format!("<component objectid=\"{}\"/>", id - 1);
        format!("<object id=\"{id}\"><components>{component}{component}</components></object>")
    };
    let objects: String = (6..6 + times).map(object).collect();

    let text = square().replace(
        "<item objectid=\"5\"",
        &format!("<item objectid=\"{}\"", 5 + times),
    );
    text.replace("</resources>", &(objects + "</resources>"))
}

#[test]
fn a_face_leads_to_its_line_in_the_archive() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.3mf");
    std::fs::write(&path, package(&square())).unwrap();

    let job = Job::default();
    let scene = read::load(&path, &Options::default(), &job).unwrap();
    let place = scene.shapes[0].source.face_at(3).unwrap().place;
    let found = excerpt::look_up(&scene.files[place.file], place.spot, &job).unwrap();

    assert_eq!(found.line, 13);
    assert_eq!(
        found.text,
        r#"<triangle v1="0" v2="2" v3="3" pid="4" p1="0"/>"#
    );
}

#[test]
fn a_package_opens_inside_a_zip() {
    let download = zip(&[("files/a.3mf", &package(&square()))]);
    let scene = try_load(&[("a.zip", &download)], &Options::default()).unwrap();

    assert_eq!(scene.format, Format::ThreeMf);
    assert_eq!(stats(&scene).area, 4.0);
}

#[test]
fn an_object_within_itself_is_skipped() {
    let text = square().replace(
        "</mesh>",
        "</mesh><components><component objectid=\"5\"/></components>",
    );
    let scene = load_package(&text, &Options::default()).unwrap();

    assert_eq!(scene.instances.len(), 1);
    assert_eq!(scene.warnings[0].kind(), WarningKind::Cycle);
}

#[test]
fn components_cannot_multiply_without_end() {
    let options = Options {
        max_memory_megabytes: Some(16),
        ..Options::default()
    };

    assert_eq!(
        load_package(&doubled(3), &options).unwrap().instances.len(),
        8
    );
    assert_eq!(
        load_package(&doubled(60), &options)
            .map(drop)
            .unwrap_err()
            .kind(),
        ErrorKind::OverLimit
    );
}

#[test]
fn a_part_is_never_held_whole() {
    let text = square().replace(
        "<resources>",
        &("<!-- padding -->\n".repeat(500_000) + "<resources>"),
    );
    let options = Options {
        max_memory_megabytes: Some(2),
        ..Options::default()
    };

    assert_eq!(stats(&load_package(&text, &options).unwrap()).area, 4.0);
}

#[test]
fn a_cut_part_is_an_error_with_its_line() {
    let text = square();
    let error = load_package(
        &text[..text.find("</triangles>").unwrap()],
        &Options::default(),
    )
    .map(drop)
    .unwrap_err();

    assert!(
        error
            .to_string()
            .starts_with("a.3mf/3D/3dmodel.model:14: truncated XML"),
        "{error}"
    );
}

#[test]
fn a_beam_lattice_is_named() {
    let text = square().replace("</mesh>", "<b:beamlattice/></mesh>");
    let scene = load_package(&text, &Options::default()).unwrap();

    assert_eq!(scene.warnings[0].message(), "beam lattices are not shown");
}
