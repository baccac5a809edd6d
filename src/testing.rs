//! What the tests inside the crate share.

use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};

use crate::diagnostic::Result;
use crate::inspect::stats::Stats;
use crate::job::Job;
use crate::read::{self, Options};
use crate::scene::{Pose, Scene, invariants};

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0x6d65_7368),
        failure_persistence: None,
        ..Config::default()
    }
}

/// A path under tests/cases.
pub fn case(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/cases")
        .join(path)
}

pub fn try_load(files: &[(&str, &[u8])], options: &Options) -> Result<Scene> {
    read::load_from_memory(files, options, &Job::default()).inspect(invariants::assert_sound)
}

pub fn load(name: &str, text: &str) -> Scene {
    try_load(&[(name, text.as_bytes())], &Options::default()).unwrap()
}

/// A square of `side` by `side` quads as OBJ text, with heights from a function of x and y in 0 to 1.
pub fn terrain(side: usize, height: impl Fn(f64, f64) -> f64) -> String {
    let row = side + 1;
    let mut text = String::new();

    for vertex in 0..row * row {
        let x = (vertex % row) as f64 / side as f64;
        let y = (vertex / row) as f64 / side as f64;
        text += &format!("v {x} {y} {}\n", height(x, y));
    }

    for quad in 0..side * side {
        let first = quad + quad / side + 1;
        let above = first + row;
        text += &format!("f {first} {} {} {above}\n", first + 1, above + 1);
    }
    text
}

/// The triangles of an OBJ of quads in another format: `stl`, `text.stl`, `ply`, `big.ply`, `text.ply` or `dae`.
///
/// Each vertex of a PLY is green.
pub fn converted(obj: &str, format: &str) -> Vec<u8> {
    let scene = load("a.obj", obj);
    let shape = &scene.shapes[0];
    let positions = &shape.geometry.positions;
    let indices = shape.geometry.indices.as_ref().unwrap();
    let triangles: &[[u32; 3]] = indices.as_chunks().0;
    let words = |[x, y, z]: [f32; 3]| format!("{x:.6} {y:.6} {z:.6}");
    let ply_header = |encoding: &str| {
        format!(
            "ply\nformat {encoding} 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z\n\
             property uchar red\nproperty uchar green\nproperty uchar blue\nelement face {}\n\
             property list uchar int vertex_indices\nend_header\n",
            positions.len(),
            triangles.len()
        )
    };

    let mut bytes = Vec::new();
    match format {
        "stl" => {
            bytes.resize(80, 0);
            bytes.extend((triangles.len() as u32).to_le_bytes());
            for triangle in triangles {
                let corners = triangle.map(|vertex| positions[vertex as usize]);
                bytes.extend([0; 12]);
                bytes.extend(corners.as_flattened().iter().flat_map(|x| x.to_le_bytes()));
                bytes.extend([0; 2]);
            }
        }
        "text.stl" => {
            bytes.extend(b"solid a\n");
            for triangle in triangles {
                let [a, b, c] = triangle.map(|vertex| words(positions[vertex as usize]));
                let facet = format!(
                    "facet normal 0 0 0\nouter loop\nvertex {a}\nvertex {b}\nvertex {c}\nendloop\nendfacet\n"
                );
                bytes.extend(facet.bytes());
            }
            bytes.extend(b"endsolid a\n");
        }
        "ply" | "big.ply" => {
            let (encoding, to_bytes): (_, fn(u32) -> [u8; 4]) = match format {
                "ply" => ("binary_little_endian", u32::to_le_bytes),
                _ => ("binary_big_endian", u32::to_be_bytes),
            };
            bytes.extend(ply_header(encoding).bytes());
            for position in positions {
                bytes.extend(position.map(f32::to_bits).map(to_bytes).as_flattened());
                bytes.extend([0, 255, 0]);
            }
            for triangle in triangles {
                bytes.push(3);
                bytes.extend(triangle.map(to_bytes).as_flattened());
            }
        }
        "text.ply" => {
            bytes.extend(ply_header("ascii").bytes());
            for &position in positions {
                bytes.extend(format!("{} 0 255 0\r\n", words(position)).bytes());
            }
            for [a, b, c] in triangles {
                bytes.extend(format!("3 {a} {b} {c}\r\n").bytes());
            }
        }
        _ => {
            let positions: Vec<String> = positions.iter().copied().map(words).collect();
            let indices: Vec<String> = indices.iter().map(u32::to_string).collect();
            let library = geometry("a", &positions.join(" "), &indices.join(" "));
            bytes.extend(collada(&library, "<node><instance_geometry url='#a'/></node>").bytes());
        }
    }
    bytes
}

/// Every file under tests/cases that has one of some extensions.
pub fn case_files(extensions: &[&str]) -> Vec<PathBuf> {
    let inside = |folder: PathBuf| {
        std::fs::read_dir(folder)
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path())
    };

    let mut files: Vec<_> = inside(case(""))
        .flat_map(inside)
        .flat_map(inside)
        .filter(|file| read::has_extension(file, extensions))
        .collect();
    assert!(!files.is_empty(), "tests/cases has no {extensions:?}");
    files.sort();
    files
}

pub fn stats(scene: &Scene) -> Stats {
    Stats::of(scene, &Pose::new(scene, None))
}

/// A cube from -1 to 1, of quads that face outwards. They stand on lines 9 to 14; the first faces +Z.
pub const CUBE: &str = "v -1 -1 -1\nv 1 -1 -1\nv -1 1 -1\nv 1 1 -1\nv -1 -1 1\nv 1 -1 1\nv -1 1 1\nv 1 1 1\n\
                        f 5 6 8 7\nf 2 1 3 4\nf 6 2 4 8\nf 1 5 7 3\nf 7 8 4 3\nf 1 2 6 5\n";

/// A COLLADA file of some libraries and the nodes of its scene. It has a closed unit cube, `#cube`, to place.
pub fn collada(libraries: &str, nodes: &str) -> String {
    let cube = geometry(
        "cube",
        "0 0 0 1 0 0 0 1 0 1 1 0 0 0 1 1 0 1 0 1 1 1 1 1",
        "4 5 7 4 7 6\n1 0 2 1 2 3\n5 1 3 5 3 7\n0 4 6 0 6 2\n6 7 3 6 3 2\n0 1 5 0 5 4",
    );
    format!(
        "<COLLADA version=\"1.4.1\">\n{cube}\n{libraries}\n<library_visual_scenes><visual_scene id=\"main\">\n{nodes}\n\
         </visual_scene></library_visual_scenes>\n</COLLADA>\n"
    )
}

pub fn geometry(id: &str, positions: &str, triangles: &str) -> String {
    format!(
        "<library_geometries><geometry id=\"{id}\"><mesh><source id=\"{id}-xyz\"><float_array>{positions}</float_array>\
         </source><vertices id=\"{id}-v\"><input semantic=\"POSITION\" source=\"#{id}-xyz\"/></vertices><triangles>\
         <input semantic=\"VERTEX\" source=\"#{id}-v\" offset=\"0\"/><p>{triangles}</p></triangles></mesh></geometry>\
         </library_geometries>"
    )
}

/// A node with the unit cube, moved along X.
pub fn cube_node(name: &str, x: f64) -> String {
    format!(
        "<node id=\"{name}\"><translate sid=\"t\">{x} 0 0</translate><instance_geometry url=\"#cube\"/></node>"
    )
}

/// An animation of one channel. `sources` are the semantic and the content of each input beyond the times.
pub fn animation(id: &str, target: &str, times: &str, sources: &[(&str, &str)]) -> String {
    let mut arrays = String::new();
    let mut inputs = String::new();
    for (semantic, content) in [&[("INPUT", times)], sources].concat() {
        let array = if semantic == "INTERPOLATION" {
            "Name_array"
        } else {
            "float_array"
        };
        arrays += &format!("<source id=\"{id}-{semantic}\"><{array}>{content}</{array}></source>");
        inputs += &format!("<input semantic=\"{semantic}\" source=\"#{id}-{semantic}\"/>");
    }

    format!(
        "<library_animations><animation id=\"{id}\">{arrays}<sampler id=\"{id}-s\">{inputs}</sampler>\
         <channel source=\"#{id}-s\" target=\"{target}\"/></animation></library_animations>"
    )
}

pub fn png(width: u32, height: u32, pixel: impl Fn(u32, u32) -> [u8; 4]) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    let image = image::RgbaImage::from_fn(width, height, |x, y| pixel(x, y).into());
    image.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

pub fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        std::io::Write::write_all(&mut zip, bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// A box as OBJ text with relative indices, so that several can be joined. `place` gets the corners of a cube from -1 to 1.
pub fn box_obj(place: impl Fn(glam::DVec3) -> glam::DVec3) -> String {
    let mut text = String::new();
    for corner in (crate::math::Bounds::around([glam::DVec3::NEG_ONE, glam::DVec3::ONE])).corners()
    {
        let point = place(corner);
        text += &format!("v {} {} {}\n", point.x, point.y, point.z);
    }
    text + "f -4 -3 -1 -2\nf -7 -8 -6 -5\nf -3 -7 -5 -1\nf -8 -4 -2 -6\nf -2 -1 -5 -6\nf -8 -7 -3 -4\n"
}

pub fn any_rotation() -> impl proptest::strategy::Strategy<Value = glam::DQuat> {
    use proptest::strategy::Strategy;
    proptest::array::uniform3(-3.0..3.0_f64)
        .prop_map(|axis| glam::DQuat::from_scaled_axis(axis.into()))
}
