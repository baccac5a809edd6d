//! `render --thumbnail`, on files that lie alone as they do in a file manager's sandbox.

use std::io::{Cursor, Write};

use image::{Rgba, RgbaImage};

use crate::{Run, case, run_in};

const STORED_COLOR: Rgba<u8> = Rgba([200, 30, 160, 255]);
const RELATIONSHIPS: &str = r#"<Relationships><Relationship Target="/Pictures/own.png"
    Type="http://schemas.openxmlformats.org/package/2006/relationships/metadata/thumbnail"/></Relationships>"#;

fn thumbnail_of(name: &str, content: &[u8]) -> Result<RgbaImage, Run> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), content).unwrap();

    let arguments = ["render", name, "--thumbnail", "--size=64x64", "-o", "a.png"];
    let run = run_in(folder.path(), &arguments);
    if run.status != 0 {
        return Err(run);
    }
    let picture = image::open(folder.path().join("a.png")).unwrap();
    Ok(picture.into_rgba8())
}

fn expect_thumbnail(name: &str, content: &[u8]) -> RgbaImage {
    thumbnail_of(name, content).unwrap_or_else(|run| panic!("{}", run.errors))
}

fn png(width: u32, height: u32) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let picture = RgbaImage::from_pixel(width, height, STORED_COLOR);
    picture
        .write_to(&mut bytes, image::ImageFormat::Png)
        .unwrap();
    bytes.into_inner()
}

fn package_with(picture: &[u8]) -> Vec<u8> {
    let model = std::fs::read(case("3mf/loose-part/square.model")).unwrap();
    let parts = [
        ("3D/3dmodel.model", &model[..]),
        ("_rels/.rels", RELATIONSHIPS.as_bytes()),
        ("Pictures/own.png", picture),
    ];

    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in parts {
        let options = zip::write::SimpleFileOptions::default();
        zip.start_file(name, options).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// One link with a small box, a mesh that is not there, and some collision shape.
fn robot_with(collision: &str) -> String {
    format!(
        r#"<robot name="r"><link name="a">
        <visual><geometry><box size="1 1 1"/></geometry></visual>
        <visual><geometry><mesh filename="package://gone/body.stl"/></geometry></visual>
        <collision><geometry>{collision}</geometry></collision></link></robot>"#
    )
}

#[test]
fn a_3mf_gives_its_own_picture_scaled_down() {
    let thumbnail = expect_thumbnail("a.3mf", &package_with(&png(256, 128)));

    assert_eq!(thumbnail, RgbaImage::from_pixel(64, 32, STORED_COLOR));
}

#[test]
fn a_3mf_is_drawn_if_its_picture_is_tiny_or_damaged() {
    for picture in [png(16, 16), b"no picture".to_vec()] {
        let thumbnail = expect_thumbnail("a.3mf", &package_with(&picture));

        assert_eq!(thumbnail.dimensions(), (64, 64));
        assert!(thumbnail.pixels().any(|pixel| pixel[3] == 255));
        assert!(thumbnail.pixels().all(|pixel| *pixel != STORED_COLOR));
    }
}

#[test]
fn a_robot_without_its_meshes_shows_its_collision_shapes() {
    let mast = robot_with(r#"<box size="0.1 0.1 5"/>"#);

    let thumbnail = expect_thumbnail("a.urdf", mast.as_bytes());

    // The visual box would be as wide as it is tall.
    let is_drawn = |x, y| thumbnail[(x, y)][3] > 0;
    let width = (0..64).filter(|&x| is_drawn(x, 32)).count();
    let height = (0..64).filter(|&y| is_drawn(32, y)).count();
    assert!(height > 5 * width, "{width} by {height}");
}

#[test]
fn a_robot_that_cannot_be_shown_whole_gets_none() {
    let robot = robot_with(r#"<mesh filename="package://gone/hull.stl"/>"#);

    let run = thumbnail_of("a.urdf", robot.as_bytes()).unwrap_err();

    assert_eq!(run.status, 1);
    assert!(run.errors.contains("would mislead"), "{}", run.errors);
}
