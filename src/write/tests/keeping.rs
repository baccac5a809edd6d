//! An export keeps all that its target can hold, and names the rest.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::*;
use crate::inspect::stats::Stats;
use crate::scene::animation::Moment;
use crate::scene::map::{Filter, Map, MapKind, Wrap};
use crate::scene::node::LightKind;
use crate::testing::{animation, seeded};
use crate::write::losses::{Content, contents_of};

fn contents(scene: &Scene) -> BTreeSet<Content> {
    let pose = Pose::new(scene, None);
    let instances: Vec<_> = scene.instance_ids().collect();
    contents_of(&Export::new(scene, &pose, &instances, &Job::default()))
}

/// What no case has.
fn rarities() -> Scene {
    let mut scene = open(&case("export/every-slot/model.gltf")).unwrap();
    for material in &mut scene.materials {
        material.specular_color = glam::Vec3::X;
        material.is_unlit = true;
        material.transmission = 0.5;
        let colour = material.maps[0];
        material.maps.push(Map {
            kind: MapKind::Transmission,
            ..colour
        });
        for map in &mut material.maps {
            map.sampler.wrap = [Wrap::Clamp; 2];
            map.sampler.magnification = Some(Filter::Nearest);
        }
    }
    scene
        .document
        .as_mut()
        .unwrap()
        .visual_scenes
        .push("another".into());
    scene
}

fn lit_and_animated() -> Scene {
    let lights = r#"<library_lights>
        <light id="glow"><technique_common><ambient><color sid="c">1 1 1</color></ambient></technique_common></light>
        <light id="bulb"><technique_common><point><color>1 1 1</color><linear_attenuation>1</linear_attenuation>
        </point></technique_common></light></library_lights>"#;
    let fade = animation("fade", "glow/c", "-1 1", &[("OUTPUT", "1 1 1 0 0 0")]);
    let nodes = cube_node("a", 0.0)
        + r##"<node><instance_light url="#glow"/><instance_light url="#bulb"/></node>"##;

    let scene = load("a.dae", &collada(&(lights.to_owned() + &fade), &nodes));
    assert_eq!(scene.lights[0].kind, LightKind::Ambient);
    scene
}

#[test]
fn every_content_of_a_scene_is_kept_or_named() {
    let folder = tempfile::tempdir().unwrap();
    let cases = case_files(&read::model_extensions());
    let scenes = cases
        .iter()
        .filter_map(|file| Some((format!("{file:?}"), open(file).ok()?)));
    let made = [rarities(), lit_and_animated()].map(|scene| ("a made scene".to_owned(), scene));

    let mut seen = BTreeSet::new();
    let mut faults = Vec::new();
    for (name, scene) in scenes.chain(made) {
        let before = contents(&scene);
        if before.is_subset(&seen) {
            continue;
        }
        seen.extend(&before);

        for target in [
            Target::Glb,
            Target::Gltf,
            Target::Obj,
            Target::Ply,
            Target::Stl,
        ] {
            let path = folder.path().join("out").with_extension(target.extension());
            let Ok(warnings) = export(&scene, &path) else {
                assert_eq!(stats(&scene).drawn_triangles, 0, "{name} as {target:?}");
                continue;
            };
            let said: String = warnings.iter().map(Warning::message).collect();
            let lost_materials = said.contains(Content::Materials.words());

            for lost in before.difference(&contents(&open(&path).unwrap())) {
                let is_named =
                    said.contains(lost.words()) || (lost_materials && *lost > Content::Materials);
                if !is_named {
                    faults.push(format!("{name} as {target:?} loses {lost:?}"));
                }
            }
        }
    }

    assert_eq!(faults, [""; 0]);
    assert_eq!(seen, Content::ALL.iter().copied().collect());
}

/// Exports a scene, and compares the two at some times of a clip. The GLB is in metres, with Y up.
fn assert_plays_alike(scene: &Scene, about: &str) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.glb");
    export(scene, &path).unwrap();
    let again = open(&path).unwrap();
    let turn = scene.up_axis.turned_to(Axis::Y) * scene.unit_meters.unwrap_or(1.0);

    for (clip, original) in scene.animation.clips.iter().enumerate() {
        assert_eq!(again.animation.clips[clip].name, original.name, "{about}");
    }
    let clips = (0..scene.animation.clips.len()).map(Some);
    for clip in clips.chain(scene.animation.clips.is_empty().then_some(None)) {
        let span = scene.animation.span(clip);
        for share in [0.13, 0.48, 0.77] {
            let start = span.start.max(0.0);
            let seconds = start + (span.end - start) * share;
            let bounds = |scene: &Scene, clip| {
                Stats::of(scene, &Pose::new(scene, Some(Moment { clip, seconds }))).bounds()
            };

            let expected = bounds(scene, clip).transformed(&DAffine3::from_mat3(turn));
            let found = bounds(&again, clip.or(Some(0)));
            let error = expected
                .min
                .distance(found.min)
                .max(expected.max.distance(found.max));
            assert!(
                error <= 3e-3 * expected.radius(),
                "{about} at {seconds}: {found:?}, not {expected:?}"
            );
        }
    }
}

#[test]
fn every_animated_case_plays_alike_as_a_glb() {
    let mut played = 0;
    for file in case_files(&["dae", "gltf", "glb", "fbx"]) {
        if let Ok(scene) = open(&file)
            && contents(&scene).contains(&Content::Animation)
        {
            assert_plays_alike(&scene, &format!("{file:?}"));
            played += 1;
        }
    }
    assert!(played >= 20, "only {played} cases are animated");
}

#[test]
fn a_glb_keeps_the_credit_and_the_specular_colour() {
    let folder = tempfile::tempdir().unwrap();
    let mut scene = rarities();
    scene.files[0].about.as_mut().unwrap().entries =
        vec![("copyright".into(), "CC-BY \"x\"".into())];
    export(&scene, &folder.path().join("a.glb")).unwrap();

    let again = open(&folder.path().join("a.glb")).unwrap();
    assert_eq!(again.copyright(), Some("CC-BY \"x\""));
    assert_eq!(again.materials[0].specular_color, glam::Vec3::X);
}

#[test]
fn fine_vertex_colours_survive() {
    let folder = tempfile::tempdir().unwrap();
    let scene = open(&case("export/every-slot/model.gltf")).unwrap();
    export(&scene, &folder.path().join("a.glb")).unwrap();

    let colors = |scene: &Scene| -> BTreeSet<[u16; 4]> {
        scene
            .shapes
            .iter()
            .flat_map(|shape| shape.geometry.fine_colors.clone())
            .collect()
    };
    assert!(colors(&scene).len() > 1);
    assert_eq!(
        colors(&open(&folder.path().join("a.glb")).unwrap()),
        colors(&scene)
    );
}

#[test]
fn an_obj_always_has_normals_and_a_mujoco_mesh_is_one_object() {
    let folder = tempfile::tempdir().unwrap();
    let scene = load(
        "a.dae",
        &collada("", &(cube_node("a", 0.0) + &cube_node("b", 2.0))),
    );
    export(&scene, &folder.path().join("a.xml")).unwrap();

    let meshes: Vec<String> = names_in(folder.path())
        .into_iter()
        .filter(|name| name.ends_with(".obj"))
        .collect();
    let [mesh] = &meshes[..] else {
        panic!("{meshes:?}")
    };
    assert!(
        std::fs::read_to_string(folder.path().join("a.xml"))
            .unwrap()
            .contains(mesh)
    );

    let again = open(&folder.path().join(mesh)).unwrap();
    assert_eq!((again.shapes.len(), stats(&again).triangles), (1, 24));
    assert!(again.source.normals >= 6);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_turn_about_any_axis_plays_alike(quarters in -12..12, axis in prop::array::uniform3(1..5), stretch in 1..4) {
        let [x, y, z] = axis;
        let node = format!(
            r##"<node id="n"><scale>{stretch} 1 1</scale><rotate sid="r">{x} {y} {z} 0</rotate>
            <translate>2 0 0</translate><instance_geometry url="#cube"/></node>"##
        );
        let turn = animation("turn", "n/r.ANGLE", "0 4", &[("OUTPUT", &format!("0 {}", 90 * quarters))]);
        assert_plays_alike(&load("a.dae", &collada(&turn, &node)), "a turn");
    }
}
