mod keeping;

use super::output::Inputs;
use super::*;
use crate::read::{self, Options};
use crate::scene::material::{Alpha, ColorRule};
use crate::testing::{CUBE, case, case_files, collada, cube_node, load, stats};

fn export(scene: &Scene, path: &Path) -> Result<Vec<Warning>> {
    export_sparing(&Inputs::default(), scene, path)
}

fn export_sparing(inputs: &Inputs, scene: &Scene, path: &Path) -> Result<Vec<Warning>> {
    let pose = Pose::new(scene, None);
    let instances: Vec<_> = scene.instance_ids().collect();
    let job = Job::default();
    let export = Export::new(scene, &pose, &instances, &job);

    let exported = write(&export, path)?;
    exported.output.commit(inputs)?;
    Ok(exported.warnings)
}

fn open(path: &Path) -> Result<Scene> {
    read::load(path, &Options::default(), &Job::default())
}

fn names_in(folder: &Path) -> Vec<String> {
    let mut names: Vec<String> = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn every_case_keeps_its_count_area_and_bounds_in_every_format() {
    let folder = tempfile::tempdir().unwrap();
    for (file, scene) in case_files(&read::model_extensions())
        .iter()
        .filter_map(|file| Some((file, open(file).ok()?)))
    {
        let before = stats(&scene);
        for target in [
            Target::Glb,
            Target::Gltf,
            Target::Obj,
            Target::Stl,
            Target::Ply,
        ] {
            let (path, about) = (
                folder.path().join("out").with_extension(target.extension()),
                format!("{file:?} as {target:?}"),
            );
            if target == Target::Stl && before.drawn_triangles == 0 {
                assert!(export(&scene, &path).is_err(), "{about}");
                continue;
            }
            let warnings = format!("{:?}", export(&scene, &path).unwrap());
            let (after, is_glb) = (
                stats(&open(&path).unwrap()),
                matches!(target, Target::Glb | Target::Gltf),
            );
            assert_eq!(after.drawn_triangles, before.drawn_triangles, "{about}");
            assert!(
                after.drawn_lines == before.drawn_lines || warnings.contains("lines"),
                "{about}"
            );
            assert!(
                after.drawn_points == before.drawn_points || warnings.contains("points"),
                "{about}"
            );
            if ["lines", "points", "fine detail"]
                .iter()
                .all(|lost| !warnings.contains(lost))
            {
                let scale = scene.unit_meters.filter(|_| is_glb).unwrap_or(1.0);
                let turn = scene
                    .up_axis
                    .turned_to(if is_glb { Axis::Y } else { scene.up_axis })
                    * scale;
                let (expected, found) = (
                    before.bounds().transformed(&DAffine3::from_mat3(turn)),
                    after.bounds(),
                );
                assert!(
                    expected.min.distance(found.min) + expected.max.distance(found.max)
                        <= expected.radius() * 1e-4,
                    "{about}"
                );
                assert!(
                    (after.area - before.area * scale * scale).abs() <= after.area * 1e-4,
                    "{about}"
                );
            }
        }
    }
}

#[test]
fn a_glb_keeps_hierarchy_instancing_and_names() {
    let folder = tempfile::tempdir().unwrap();
    let nodes = format!(
        "<node name=\"pair\">{}{}</node>",
        cube_node("left", 0.0),
        cube_node("right", 3.0)
    );
    export(
        &load("a.dae", &collada("", &nodes)),
        &folder.path().join("a.glb"),
    )
    .unwrap();
    let scene = open(&folder.path().join("a.glb")).unwrap();
    let tree: Vec<_> = scene
        .nodes
        .iter()
        .map(|node| (node.name.as_str(), node.parent.map(|parent| parent.0)))
        .collect();
    assert_eq!(
        (tree, scene.shapes.len()),
        (
            vec![("pair", None), ("left", Some(0)), ("right", Some(0))],
            1
        )
    );
}

#[test]
fn textures_go_along_as_png_or_jpeg() {
    let (folder, scene) = (
        tempfile::tempdir().unwrap(),
        open(&case("obj/texture-formats/model.obj")).unwrap(),
    );
    let pixels = |scene: &Scene| -> Vec<_> {
        scene
            .images
            .iter()
            .map(|image| {
                crate::picture::decode(&image.found.as_ref().unwrap().data, &Default::default())
                    .unwrap()
                    .pixels
            })
            .collect()
    };
    for name in ["a.glb", "a.obj"] {
        export(&scene, &folder.path().join(name)).unwrap();
        assert_eq!(
            pixels(&open(&folder.path().join(name)).unwrap()),
            pixels(&scene)
        );
    }
    assert_eq!(
        names_in(folder.path()),
        [
            "a.glb", "a.mtl", "a.obj", "a_1.jpg", "a_2.png", "a_3.png", "a_4.png"
        ]
    );
}

#[test]
fn a_name_stays_a_name() {
    let (folder, mut scene) = (
        tempfile::tempdir().unwrap(),
        open(&case("collada-basic/texture/model.dae")).unwrap(),
    );
    let name = "x\nv 9 9 9\rf 1 2 3 \\";
    (
        scene.nodes[0].name,
        scene.materials[0].name,
        scene.images[0].written,
    ) = (name.into(), name.into(), "../../up.png".into());
    export(&scene, &folder.path().join("a.obj")).unwrap();
    let again = open(&folder.path().join("a.obj")).unwrap();
    assert_eq!(
        (
            stats(&again).triangles,
            again.unused_positions.count,
            again.warnings.len()
        ),
        (stats(&scene).triangles, 0, 0)
    );
    assert_eq!(names_in(folder.path()), ["a.mtl", "a.obj", "a_1.png"]);
}

#[test]
fn an_input_is_never_replaced_and_nothing_is_left_behind() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("in.obj"),
        format!("mtllib out.mtl\nusemtl m\n{CUBE}"),
    )
    .unwrap();
    std::fs::write(folder.path().join("out.mtl"), "newmtl m").unwrap();
    let disk = Default::default();
    let scene = read::load_on(
        &disk,
        &folder.path().join("in.obj"),
        &Options::default(),
        &Job::default(),
    )
    .unwrap();
    assert!(
        export_sparing(
            &Inputs::named_on(&disk),
            &scene,
            &folder.path().join("in.obj")
        )
        .unwrap_err()
        .message()
        .contains("replace an input")
    );
    assert_eq!(names_in(folder.path()), ["in.obj", "out.mtl"]);
    // A library gives way to one that it did not write itself.
    (0..2).for_each(|_| drop(export(&scene, &folder.path().join("out.obj")).unwrap()));
    assert_eq!(
        names_in(folder.path()),
        ["in.obj", "out-2.mtl", "out.mtl", "out.obj"]
    );
}

#[test]
fn what_a_format_cannot_hold_is_named() {
    let (folder, scene) = (
        tempfile::tempdir().unwrap(),
        open(&case("collada-animation/skin-bind-shape/model.dae")).unwrap(),
    );
    let message = export(&scene, &folder.path().join("a.stl")).unwrap()[0].message();
    assert!(
        message.contains("animation") && message.contains("skins"),
        "{message}"
    );
}

#[test]
fn the_data_of_a_ply_never_starts_with_a_line_end() {
    let (folder, x) = (tempfile::tempdir().unwrap(), f32::from_bits(0x3f80_000a));
    export(
        &load("a.obj", &format!("v {x} 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3")),
        &folder.path().join("a.ply"),
    )
    .unwrap();
    let bytes = std::fs::read(folder.path().join("a.ply")).unwrap();
    assert!(memchr::memmem::find(&bytes, b"end_header\n\x0b\0\x80\x3f").is_some());
}

#[test]
fn colours_show_in_the_output_as_they_did() {
    let folder = tempfile::tempdir().unwrap();
    let again = |scene: &Scene, name: &str| {
        export(scene, &folder.path().join(name)).unwrap();
        open(&folder.path().join(name)).unwrap()
    };
    let obj = b"mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\nusemtl red\nf 1 2 3\nusemtl blue\nf 2 4 3\n";
    let mtl = b"newmtl red\nKd 1 0 0\nmap_Kd a.png\nnewmtl blue\nKd 0 0 1";
    let files = [
        ("a.obj", &obj[..]),
        ("a.mtl", mtl),
        ("a.png", &crate::testing::png(1, 1, |_, _| [9, 9, 9, 0])),
    ];
    let mut scene = crate::testing::try_load(&files, &Options::default()).unwrap();
    assert_eq!(
        again(&scene, "a.ply").shapes[0].geometry.colors,
        [[[255, 0, 0, 255]; 3], [[0, 0, 255, 255]; 3]].concat()
    );

    // As glTF has it: the alpha of an opaque material's texture is ignored, and colours multiply.
    scene.materials[0].alpha = Alpha::Ignore;
    scene.materials[0].color_rule = ColorRule::Multiply;
    scene.shapes[0].geometry.colors = vec![[255; 4]; 4];
    let written = again(&scene, "a.obj");
    assert!(
        !crate::picture::decode(
            &written.images[0].found.as_ref().unwrap().data,
            &Default::default()
        )
        .unwrap()
        .traits
        .has_alpha
    );
    assert_eq!(written.shapes[0].geometry.colors[0], [255, 0, 0, 255]);
}
