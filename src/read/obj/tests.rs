use proptest::prelude::*;
use proptest::sample::Index;

use crate::read::Options;
use crate::scene::Spot;
use crate::scene::map::{MapKind, Wrap};
use crate::testing::{CUBE, case, load, png, stats, try_load};

/// Values from a small set, so that different indices often name equal ones.
fn lists<const N: usize>() -> impl Strategy<Value = Vec<[f32; N]>> {
    prop::collection::vec(
        prop::array::uniform((-3..4).prop_map(|step| step as f32 * 0.37)),
        1..12,
    )
}

/// An index into a list of `length` entries as OBJ writes it: from 1, or backwards from -1.
fn written_index((index, is_relative): (Index, bool), length: usize) -> isize {
    let from_zero = index.index(length) as isize;
    if is_relative {
        from_zero - length as isize
    } else {
        from_zero + 1
    }
}

/// A few objects of triangles, each in one of the four forms that a corner can take.
fn obj_text() -> impl Strategy<Value = String> {
    let corner = prop::array::uniform3((any::<Index>(), any::<bool>()));
    let faces = prop::collection::vec(prop::array::uniform3(corner), 1..12);
    let objects = prop::collection::vec((0..4_usize, faces), 1..4);

    (lists::<3>(), lists::<2>(), objects).prop_map(|(positions, texcoords, objects)| {
        let mut text = String::new();
        text.extend(positions.iter().map(|[x, y, z]| format!("v {x} {y} {z}\n")));
        text.extend(texcoords.iter().map(|[u, v]| format!("vt {u} {v}\n")));
        text += "vn 0 0 1\nvn 0.6 0.8 0\nvn 0 0 1\n";

        for (number, (form, faces)) in objects.iter().enumerate() {
            text += &format!("o part{number}\n");
            for face in faces {
                text += "f";
                for &[position, texcoord, normal] in face {
                    let v = written_index(position, positions.len());
                    let t = written_index(texcoord, texcoords.len());
                    let n = written_index(normal, 3);
                    text += &match form {
                        0 => format!(" {v}"),
                        1 => format!(" {v}/{t}"),
                        2 => format!(" {v}//{n}"),
                        _ => format!(" {v}/{t}/{n}"),
                    };
                }
                text += "\n";
            }
        }
        text
    })
}

proptest! {
    #![proptest_config(crate::testing::seeded(500))]
    #[test]
    fn every_corner_agrees_with_tobj(text in obj_text()) {
        let ours = load("a.obj", &text);
        let options = tobj::GPU_LOAD_OPTIONS;
        let (theirs, _) = tobj::load_obj_buf(&mut text.as_bytes(), &options, |_| unreachable!()).unwrap();
        prop_assert_eq!(ours.shapes.len(), theirs.len());

        for (shape, tobj::Model { name, mesh }) in ours.shapes.iter().zip(&theirs) {
            let expected = crate::scene::Geometry {
                positions: mesh.positions.as_chunks().0.to_vec(),
                normals: mesh.normals.as_chunks().0.to_vec(),
                texcoords: mesh.texcoords.as_chunks().0.to_vec(),
                ..Default::default()
            }.gather(&mesh.indices);
            prop_assert_eq!(&shape.name, name);
            prop_assert_eq!(&shape.geometry.gather(shape.geometry.indices.as_ref().unwrap()), &expected);

            let corner = |n: usize| format!("{:?}", (expected.positions[n], expected.normals.get(n), expected.texcoords.get(n)));
            let distinct: std::collections::HashSet<_> = (0..mesh.indices.len()).map(corner).collect();
            prop_assert_eq!(shape.geometry.positions.len(), distinct.len());
        }
    }
}

#[test]
fn corners_with_equal_values_share_a_vertex() {
    let text = std::fs::read_to_string(case("obj/indexed-cube/box.obj")).unwrap();
    let stats = stats(&load("box.obj", &text));
    assert_eq!((stats.vertices, stats.indices), (20, 36));
}

#[test]
fn each_face_knows_its_line() {
    let scene = load(
        "a.obj",
        "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n\nf 1 2 3\n\nf 1 2 9\nf 1 2 \\\n 3 1\nf 1 2 3\n",
    );

    let lines: Vec<_> = scene.shapes[0]
        .source
        .faces()
        .map(|face| (face.place.spot, face.corners))
        .collect();
    assert_eq!(
        lines,
        [
            (Spot::Line(4), 0..3),
            (Spot::Line(6), 3..6),
            (Spot::Line(9), 6..12),
            (Spot::Line(11), 12..15)
        ]
    );
}

#[test]
fn zbrush_colours_go_to_the_positions_in_order() {
    let scene = load(
        "a.obj",
        "v 0 0 0\nv 1 0 0\nv 0 1 0\n#MRGB ffff0000ff00ff00\n#MRGB ff0000ff\nf 1 2 3\n",
    );
    assert_eq!(
        scene.shapes[0].geometry.colors,
        [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]]
    );
}

#[test]
fn free_forms_are_named_in_a_warning() {
    let scene = load(
        "a.obj",
        &format!("{CUBE}cstype bspline\ncurv 0 1 1 2\nsurf 0 1 0 1 1 2 3 4\n"),
    );

    let warnings: Vec<String> = scene.warnings.iter().map(ToString::to_string).collect();
    assert!(
        warnings[0].starts_with("a.obj:16: free-form curve")
            && warnings[1].starts_with("a.obj:17: free-form surface")
    );
}

#[test]
fn a_bad_line_of_a_library_costs_that_line_alone() {
    let mtl =
        b"newmtl m\nKs red\nKd 1 0 0\n# \xff\nTr 0.25\nmap_Kd -s 2 3 -o 0.5 -clamp on my map.png\n";
    let obj = format!("mtllib a.mtl\nusemtl m\n{CUBE}");
    let image = png(1, 1, |_, _| [0; 4]);
    let files = [
        ("a.obj", obj.as_bytes()),
        ("a.mtl", mtl),
        ("my map.png", &image),
    ];
    let scene = try_load(&files, &Options::default()).unwrap();

    let material = &scene.materials[0];
    let map = material.map(MapKind::BaseColor).unwrap();
    assert_eq!(
        (material.display_color(), material.opacity, map.sampler.wrap),
        ([1.0, 0.0, 0.0], 0.75, [Wrap::Clamp; 2])
    );
    assert_eq!(
        map.uv_from_texcoord.transform_point2(glam::Vec2::ONE),
        glam::vec2(2.5, 3.0)
    );
    assert_eq!(
        scene
            .warnings
            .iter()
            .map(|warning| (warning.file(), warning.line()))
            .collect::<Vec<_>>(),
        [("a.mtl", Some(2))]
    );
}

#[test]
fn a_marker_at_the_origin_costs_a_survey_no_detail() {
    let patch = crate::testing::terrain(20, |_, _| 0.0).replace("v ", "v 540000");
    let text = |group: &str| format!("{patch}{group}\nv 0 0 0\nv 0 0 1\nv 0 1 0\nf -1 -2 -3\n");

    let apart = load("a.obj", &text("g marker"));
    assert!(apart.warnings.is_empty() && apart.shapes[0].geometry.positions.len() == 21 * 21);
    assert!(
        load("a.obj", &text("")).warnings[0]
            .message()
            .contains("detail is lost")
    );
}

proptest! {
    #![proptest_config(crate::testing::seeded(300))]
    /// A tab after the keyword sends a line past the quick functions.
    #[test]
    fn quick_lines_mean_what_any_line_does(
        lines in prop::collection::vec(
            "v( -?[0-2](\\.5)?){3}|vt( [01]){2}|vn( [01]){3}|f( -?[1-4](/-?[12]|//-?[12]|/1/-1)?){2,14}( x| )?|f -3 -2 -1|g [ab]|s [01]",
            0..80,
        ),
    ) {
        let read = |separator: &str| {
            let text: String = lines.iter().map(|line| line.replacen(' ', separator, 1) + "\n").collect();
            let scene = load("a.obj", &format!("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n{text}"));
            let corners = |shape: &crate::scene::Shape| shape.geometry.gather(shape.geometry.indices.as_ref().unwrap());
            let shapes: Vec<_> = scene.shapes.iter().map(|shape| (shape.geometry.positions.len(), corners(shape))).collect();
            (shapes, scene.warnings, scene.unused_positions.count)
        };
        prop_assert_eq!(read(" "), read("\t"));
    }
}
