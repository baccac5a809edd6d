//! Each limit of docs/limits.md, from both sides.

use std::io::Write;

use crate::diagnostic::Result;
use crate::limits::*;
use crate::read::Options;
use crate::scene::Scene;
use crate::testing::{CUBE, collada, cube_node, geometry, terrain};

fn read(files: &[(&str, &[u8])]) -> Result<Scene> {
    crate::read::load_from_memory(files, &Options::default(), &Default::default())
}

fn assert_edge<T>(limit: Limit, words: &str, attempt: impl Fn(usize) -> Result<T>) {
    attempt(limit.most as usize).unwrap();
    let refusal = attempt(limit.most as usize + 1)
        .map(drop)
        .unwrap_err()
        .to_string();
    assert!(
        refusal.contains("over the limit") && refusal.contains(words),
        "{refusal}"
    );
}

#[test]
fn depth_of_xml() {
    // The root, the library and the scene lie above the nodes, and the instance below them.
    assert_edge(DEPTH, "nesting", |depth| {
        let nodes = "<node>".repeat(depth - 4)
            + "<instance_geometry url=\"#cube\"/>"
            + &"</node>".repeat(depth - 4);
        read(&[("a.dae", collada("", &nodes).as_bytes())])
    });
}

#[test]
fn depth_through_references() {
    assert_edge(DEPTH, "nesting", |depth| {
        let links: String = (3..depth)
            .map(|n| {
                format!(
                    "<node id=\"n{n}\"><instance_node url=\"#n{}\"/></node>",
                    n + 1
                )
            })
            .collect();
        let library = format!(
            "<library_nodes>{links}{}</library_nodes>",
            cube_node(&format!("n{depth}"), 0.0)
        );
        read(&[(
            "a.dae",
            collada(&library, "<node><instance_node url=\"#n3\"/></node>").as_bytes(),
        )])
    });
}

/// A scene that places a shape `1000 * thousands + ones` times, with `thousands + 1` nodes.
fn placed(shape: &str, thousands: usize, ones: usize) -> Result<Scene> {
    let copies = |count| "<instance_geometry url=\"#shape\"/>".repeat(count);
    let library = format!(
        "{shape}<library_nodes><node id=\"k\">{}</node></library_nodes>",
        copies(1000)
    );
    let root = format!(
        "<node>{}{}</node>",
        "<instance_node url=\"#k\"/>".repeat(thousands),
        copies(ones)
    );
    read(&[("a.dae", collada(&library, &root).as_bytes())])
}

#[test]
fn instances_after_expansion() {
    let triangle = geometry("shape", "0 0 0 1 0 0 0 1 0", "0 1 2");
    assert_edge(INSTANCES, "instances", |count| {
        placed(&triangle, (count - 1) / 1001, (count - 1) % 1001)
    });
}

#[test]
fn a_billion_laughs_of_nodes() {
    let level = |n| {
        format!(
            "<node id=\"n{n}\">{}</node>",
            format!("<instance_node url=\"#n{}\"/>", n + 1).repeat(10)
        )
    };
    let library = format!(
        "<library_nodes>{}{}</library_nodes>",
        (0..9).map(level).collect::<String>(),
        cube_node("n9", 0.0)
    );
    let refusal = read(&[(
        "a.dae",
        collada(&library, "<node><instance_node url=\"#n0\"/></node>").as_bytes(),
    )]);
    assert!(
        refusal
            .map(drop)
            .unwrap_err()
            .message()
            .contains("over the limit")
    );
}

#[test]
fn corners_over_all_instances() {
    let shape = geometry("shape", "0 0 0 1 0 0 0 1 0", &"0 1 2 ".repeat(10_000));
    assert_edge(PLACED_CORNERS, "corners over all", |corners| {
        placed(&shape, 1000, corners - PLACED_CORNERS.most as usize)
    });
}

#[test]
fn corners_of_a_polygon() {
    assert_edge(POLYGON_CORNERS, "polygon", |corners| {
        read(&[(
            "a.obj",
            format!("{CUBE}f{} 1\n", " 2".repeat(corners - 1)).as_bytes(),
        )])
    });
}

#[test]
fn pixels_of_an_image() {
    assert_edge(IMAGE_PIXELS, "pixels", |pixels| {
        let mut tga = [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x40, 0, 0, 24, 0];
        tga[14..16].copy_from_slice(&(pixels.div_ceil(0x4000) as u16).to_le_bytes());
        crate::picture::probe(&crate::scene::image::ImageData::Bytes(tga.into()))
    });
}

#[test]
fn linked_files() {
    let with_files = |model: (&str, String), extension: &str, content: &str, count: usize| {
        let names: Vec<String> = (0..count).map(|n| format!("{n}.{extension}")).collect();
        let linked = names.iter().map(|name| (name.as_str(), content.as_bytes()));
        read(
            &[(model.0, model.1.as_bytes())]
                .into_iter()
                .chain(linked)
                .collect::<Vec<_>>(),
        )
    };
    assert_edge(LINKED_FILES, "links", |count| {
        let statements: String = (0..count).map(|n| format!("mtllib {n}.mtl\n")).collect();
        with_files(("a.obj", statements + CUBE), "mtl", "newmtl m", count)
    });
    assert_edge(LINKED_FILES, "links", |count| {
        let nodes: String = (0..count)
            .map(|n| format!("<node><instance_geometry url=\"{n}.dae#cube\"/></node>"))
            .collect();
        with_files(
            ("a.dae", collada("", &nodes)),
            "dae",
            &collada("", ""),
            count,
        )
    });
}

#[test]
fn bytes_of_a_line() {
    assert_edge(LINE_BYTES, "one line", |bytes| {
        read(&[(
            "a.obj",
            format!("{CUBE}{}\n{CUBE}", "#".repeat(bytes)).as_bytes(),
        )])
    });
}

/// A list this long does not fit a test's memory, so the check stands in for a file.
#[test]
fn elements_of_a_list() {
    assert_edge(ELEMENTS, "one list", |count| ELEMENTS.check(count));
}

#[test]
fn bytes_unpacked() {
    let packed = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    let megabyte = packed((("#".repeat(1023)) + "\n").repeat(1024).as_bytes());
    assert_edge(unpacked_bytes(0), "unpacked", |bytes| {
        let start = CUBE.to_owned() + &" ".repeat(bytes - (255 << 20) - CUBE.len());
        read(&[(
            "a.obj.gz",
            &[packed(start.as_bytes()), megabyte.repeat(255)].concat(),
        )])
    });
}

#[test]
fn memory() {
    let text = terrain(300, |_, _| 0.0);
    let within = |megabytes| {
        let options = Options {
            max_memory_megabytes: Some(megabytes),
            ..Options::default()
        };
        crate::read::load_from_memory(&[("a.obj", text.as_bytes())], &options, &Default::default())
            .map(drop)
    };
    assert_eq!(within(20), Ok(()));
    assert!(within(2).unwrap_err().message().contains("--max-memory"));
}

#[test]
fn a_count_alone_allocates_nothing() {
    let ply = "ply\nformat binary_little_endian 1.0\nelement vertex 1900000000\nproperty float x\nproperty float y\n\
               property float z\nend_header\n";
    let mut stl = [0; 84 + 50];
    stl[80..84].copy_from_slice(&u32::MAX.to_le_bytes());
    stl[96..100].copy_from_slice(&1_f32.to_le_bytes());
    let dae = collada("", &cube_node("a", 0.0))
        .replace("<float_array>", "<float_array count=\"4000000000\">");
    let options = Options {
        max_memory_megabytes: Some(2),
        ..Options::default()
    };
    for (name, bytes) in [
        ("a.ply", &[ply.as_bytes(), &[0; 12]].concat()[..]),
        ("a.stl", &stl),
        ("a.dae", dae.as_bytes()),
    ] {
        let scene = crate::testing::try_load(&[(name, bytes)], &options).unwrap();
        assert!(scene.shapes[0].geometry.corner_count() <= 36, "{name}");
    }
}

#[test]
fn an_embedded_image_is_no_line() {
    let image = crate::testing::png(1, 1, |_, _| [255; 4]);
    let digits = hex::encode(image) + &"0".repeat(LINE_BYTES.most as usize + 2);
    let libraries = format!(
        "<library_images><image id='i'><init_from><hex>{digits}</hex></init_from></image></library_images>\
         <effect id='e'><profile_COMMON><technique><lambert><diffuse><texture texture='i'/></diffuse></lambert>\
         </technique></profile_COMMON></effect><material id='m'><instance_effect url='#e'/></material>"
    );
    let node = "<node><instance_geometry url='#cube'><bind_material><technique_common>\
                <instance_material symbol='m' target='#m'/></technique_common></bind_material></instance_geometry></node>";

    let scene = read(&[("a.dae", collada(&libraries, node).as_bytes())]).unwrap();

    assert_eq!(scene.images[0].found.as_ref().unwrap().size, [1, 1]);
}
