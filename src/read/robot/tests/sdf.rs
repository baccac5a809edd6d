//! The rarer parts of SDF.

use super::{assert_link_at, load, robot, warnings};
use crate::inspect::health::Report;
use crate::job::Job;
use crate::scene::Pose;
use crate::testing::{self, collada, cube_node};

const LOOK: &str = "<visual><geometry><box/></geometry></visual>";

fn model(content: &str) -> String {
    format!(r#"<sdf version="1.9"><model name="m">{content}</model></sdf>"#)
}

fn with_visual(content: &str) -> String {
    model(&format!(
        r#"<link name="a"><visual>{content}</visual></link>"#
    ))
}

fn slider(name: &str, parent: &str, child: &str) -> String {
    format!(
        r#"<joint name="{name}" type="prismatic"><parent>{parent}</parent><child>{child}</child></joint>"#
    )
}

#[test]
fn a_joint_that_closes_a_loop_moves_nothing() {
    let links = format!(r#"<link name="a">{LOOK}</link><link name="b"/>"#);
    let scene = load(&[(
        "a.sdf",
        &model(&[links, slider("there", "a", "b"), slider("back", "b", "a")].concat()),
    )]);

    let free: Vec<bool> = robot(&scene)
        .joints
        .iter()
        .map(|joint| joint.is_free())
        .collect();
    assert_eq!(free, [true, false]);
    assert!(scene.warnings.is_empty());
}

#[test]
fn a_placement_frame_stands_at_the_pose_and_a_merged_model_has_no_prefix() {
    let tool = model(&format!(
        r#"<link name="tool">{LOOK}</link><frame name="grip"><pose>0 0 1 0 0 0</pose></frame>"#
    ));
    let arm = model(
        r#"<include merge="true"><uri>tool.sdf</uri><placement_frame>grip</placement_frame><pose>5 0 0 0 0 0</pose></include>"#,
    );
    let scene = load(&[("arm.sdf", &arm), ("tool.sdf", &tool)]);

    assert_link_at(&scene, &Pose::new(&scene, None), "tool", [5.0, 0.0, -1.0]);
}

#[test]
fn a_model_that_includes_itself_is_placed_once() {
    let text = model(&format!(
        r#"<link name="a">{LOOK}</link><include><uri>a.sdf</uri></include>"#
    ));
    let scene = load(&[("a.sdf", &text)]);

    assert_eq!(robot(&scene).links.len(), 1);
    assert_eq!(
        warnings(&scene),
        ["a.sdf:1: model a.sdf is left out: it would include itself in a cycle"]
    );
}

#[test]
fn primitives_are_closed_and_face_outward() {
    let clockwise = ["0 0", "0 2", "1 2", "1 1", "2 1", "2 0", "0 0"]
        .map(|point| format!("<point>{point}</point>"));
    let sphere = 4.0 / 3.0 * std::f64::consts::PI;

    for (shape, expected) in [
        (
            format!(
                "<polyline>{}<height>2</height></polyline>",
                clockwise.concat()
            ),
            6.0,
        ),
        ("<box><size>-1 2 3</size></box>".to_owned(), 6.0),
        ("<cone><length>4</length></cone>".to_owned(), sphere),
        ("<capsule><length>0</length></capsule>".to_owned(), sphere),
        (
            "<ellipsoid><radii>1 2 3</radii></ellipsoid>".to_owned(),
            6.0 * sphere,
        ),
    ] {
        let scene = load(&[(
            "a.sdf",
            &with_visual(&format!("<geometry>{shape}</geometry>")),
        )]);
        assert!(
            Report::new(&scene, &Job::default())
                .unwrap()
                .is_watertight(),
            "{shape}"
        );

        let stored = &scene.shapes[0];
        let tetrahedra = stored.triangle_starts().map(|corner| {
            let [a, b, c] = stored
                .geometry
                .triangle(corner)
                .map(|vertex| crate::math::widen(stored.geometry.positions[vertex]));
            a.dot(b.cross(c)) / 6.0
        });
        assert!(
            (tetrahedra.sum::<f64>() / expected - 1.0).abs() < 0.02,
            "{shape}"
        );
    }
}

#[test]
fn a_submesh_leaves_the_rest_of_its_file_out() {
    let triangle = testing::geometry("other", "0 0 0 1 0 0 0 1 0", "0 1 2");
    let nodes =
        cube_node("wheel", 5.0) + r##"<node id="body"><instance_geometry url="#other"/></node>"##;
    let text = with_visual(
        "<geometry><mesh><uri>a.dae</uri><submesh><name>wheel</name></submesh></mesh></geometry>",
    );
    let scene = load(&[("a.sdf", &text), ("a.dae", &collada(&triangle, &nodes))]);

    let stats = testing::stats(&scene);
    assert_eq!(
        (stats.shapes, stats.triangles, stats.bounds_min),
        (1, 12, [5.0, 0.0, 0.0])
    );
}

#[test]
fn a_script_inherits_and_transparency_fades_it() {
    let script = "material Base { technique { pass { diffuse 1 0 0 0.5 } } }\n/* material Own { diffuse 0 1 0 } */\nmaterial Own : Base {}";
    let text = with_visual(
        "<geometry><box/></geometry><transparency>0.5</transparency>\
         <material><script><uri>scripts</uri><name>Own</name></script></material>",
    );
    let scene = load(&[("a.sdf", &text), ("scripts/a.material", script)]);

    let materials: Vec<_> = scene
        .materials
        .iter()
        .map(|material| {
            (
                material.name.as_str(),
                material.display_color(),
                material.opacity,
            )
        })
        .collect();
    assert_eq!(materials, [("Own", [1.0, 0.0, 0.0], 0.25)]);
}

#[test]
fn a_comment_in_a_script_ends_at_any_line_end() {
    let text = with_visual(
        "<geometry><box/></geometry>\
         <material><script><uri>scripts</uri><name>Own</name></script></material>",
    );

    for line_end in ["\n", "\r\n", "\r"] {
        let script = ["// Paint", "material Own { diffuse 1 0 0 }"].join(line_end);
        let scene = load(&[("a.sdf", &text), ("scripts/a.material", &script)]);
        assert_eq!(scene.materials[0].display_color(), [1.0, 0.0, 0.0]);
    }
}
