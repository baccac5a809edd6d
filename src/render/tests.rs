//! Real pictures, through a context without a display.

use super::*;
use crate::gl::context::headless;
use crate::read::Options;
use crate::scene::{Buffers, Scene};
use crate::testing::{CUBE, case_files, collada, cube_node, load, png, stats, terrain, try_load};
use crate::view::{Section, Shading, Side};

const SIZE: u32 = 96;
const CARD: &str = "mtllib a.mtl\nusemtl m\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n";

struct Studio {
    renderer: Renderer,
    stage: Stage,
    view: View,
    draw_calls: usize,
}

impl Studio {
    /// Looks from the front, orthographically, on nothing.
    fn new(scene: Scene) -> Self {
        Self::on(&headless().unwrap(), scene)
    }

    fn on(gl: &Gl, scene: Scene) -> Self {
        let mut view = View {
            bounds: stats(&scene).bounds(),
            ..View::default()
        };
        view.camera.is_orthographic = true;
        view.camera = view.camera.fitted(&view.bounds, 1.0);
        let prepared = Prepared::at_rest(scene);
        let mut stage = Stage::new(Layer::uploaded(gl, prepared.clone()).unwrap());
        for (image, id) in prepared.scene.images.iter().zip(0..) {
            let picture = image
                .found
                .as_ref()
                .map(|found| crate::picture::decode(&found.data, &Default::default()).unwrap());
            picture
                .into_iter()
                .for_each(|picture| stage.textures.add(gl, crate::scene::ImageId(id), picture));
        }
        stage.textures.upload(gl, &mut { usize::MAX }).unwrap();
        Self {
            renderer: Renderer::new(gl).unwrap(),
            stage,
            view,
            draw_calls: 0,
        }
    }

    fn with_material(obj: &str, mtl: &str, image: &[u8]) -> Self {
        let files = [
            ("a.obj", obj.as_bytes()),
            ("a.mtl", mtl.as_bytes()),
            ("a.png", image),
        ];
        Self::new(try_load(&files, &Options::default()).unwrap())
    }

    fn seen_from(&mut self, side: Side) -> &mut Self {
        self.view.camera = self
            .view
            .camera
            .seen_from(side, self.view.up)
            .fitted(&self.view.bounds, 1.0);
        self
    }

    fn shaded(&mut self, shading: Shading) -> &mut Self {
        self.view.shading = shading;
        self
    }

    fn draw(&mut self) -> RgbaImage {
        self.draw_calls = self
            .renderer
            .draw(&mut self.stage, &self.view, [SIZE; 2], Detail::Still)
            .unwrap();
        self.renderer.image().unwrap()
    }

    /// At shares of the picture's width and height.
    fn pixel(&mut self, x: f32, y: f32) -> [u8; 4] {
        self.draw()[((x * SIZE as f32) as u32, (y * SIZE as f32) as u32)].0
    }
}

fn covered(image: &RgbaImage) -> usize {
    image.pixels().filter(|pixel| pixel[3] > 0).count()
}

/// The pixels in which two pictures clearly differ.
fn differing(a: &RgbaImage, b: &RgbaImage) -> usize {
    a.pixels()
        .zip(b.pixels())
        .filter(|(a, b)| (0..4).any(|n| a[n].abs_diff(b[n]) > 8))
        .count()
}

#[test]
fn unlit_colours_are_the_stored_ones() {
    let mut plain = Studio::with_material(CARD, "newmtl m\nKd 1 0.5 0", b"");
    assert_eq!(
        plain.shaded(Shading::Unlit).pixel(0.5, 0.5),
        [255, 128, 0, 255]
    );
    let mut textured = Studio::with_material(
        CARD,
        "newmtl m\nmap_Kd a.png",
        &png(2, 2, |_, _| [200, 30, 30, 255]),
    );
    assert_eq!(
        textured.shaded(Shading::Unlit).pixel(0.5, 0.5),
        [200, 30, 30, 255]
    );
}

#[test]
fn mipmaps_average_light_and_not_bytes() {
    let checker = png(1024, 1024, |x, y| {
        if (x + y) % 2 == 0 {
            [255; 4]
        } else {
            [0, 0, 0, 255]
        }
    });
    let grey = Studio::with_material(CARD, "newmtl m\nmap_Kd a.png", &checker)
        .shaded(Shading::Unlit)
        .pixel(0.4, 0.4);
    assert!((184..=191).contains(&grey[0]), "{grey:?}");
}

#[test]
fn both_kinds_of_buffers_give_the_same_picture() {
    let gl = headless().unwrap();
    for file in case_files(&["obj", "dae"]).iter().step_by(4) {
        let read = |buffers| {
            crate::read::load(
                file,
                &Options {
                    buffers,
                    ..Options::default()
                },
                &Default::default(),
            )
        };
        let (indexed, flat) = match (read(Buffers::Indexed), read(Buffers::Flat)) {
            (Ok(indexed), Ok(flat)) => (indexed, flat),
            (indexed, flat) => {
                let expected = std::fs::read_to_string(file.with_file_name("expect.json")).unwrap();
                assert!(expected.contains("\"error\""), "{file:?} does not load");
                assert_eq!(indexed.unwrap_err(), flat.unwrap_err());
                continue;
            }
        };
        let [indexed, flat] =
            [indexed, flat].map(|scene| Studio::on(&gl, scene).seen_from(Side::Iso).draw());
        assert!(
            covered(&flat) > 0 && differing(&indexed, &flat) == 0,
            "{file:?}"
        );
    }
}

#[test]
fn faces_without_normals_are_lit_apart_and_from_both_sides() {
    let mut cube = Studio::new(load("a.obj", CUBE));
    let sides = [(0.5, 0.25), (0.35, 0.6), (0.72, 0.6)]
        .map(|(x, y)| cube.seen_from(Side::Iso).pixel(x, y)[0]);
    assert!(
        sides.iter().all(|&side| side > 80) && sides[0] != sides[1] && sides[1] != sides[2],
        "{sides:?}"
    );
    let mut card = Studio::with_material(CARD, "newmtl m", b"");
    assert_eq!(
        card.pixel(0.5, 0.5),
        card.seen_from(Side::Back).pixel(0.5, 0.5)
    );
    let [red, green, ..] = card.shaded(Shading::BackFaces).pixel(0.5, 0.5);
    assert!(red > 150 && green < 80 && card.seen_from(Side::Front).pixel(0.5, 0.5)[1] > 150);
}

#[test]
fn edges_are_smooth_on_small_and_large_models() {
    for side in [1, 170] {
        let image = Studio::new(load("a.obj", &terrain(side, |_, _| 0.0)))
            .seen_from(Side::Iso)
            .draw();
        assert!(
            image
                .pixels()
                .filter(|pixel| (20..235).contains(&pixel[3]))
                .count()
                > 40,
            "{side}"
        );
    }
}

#[test]
fn glass_is_drawn_after_what_lies_behind_it() {
    let obj = format!("{CARD}usemtl wall\nv -1 -1 -1\nv 1 -1 -1\nv 1 1 -1\nv -1 1 -1\nf 5 6 7 8\n");
    let mut studio = Studio::with_material(
        &obj,
        "newmtl m\nKd 1 0 0\nd 0.5\nnewmtl wall\nKd 0 0 1",
        b"",
    );
    let [red, green, blue, alpha] = studio.shaded(Shading::Unlit).pixel(0.3, 0.5);
    assert!(red > 100 && green == 0 && blue > 100 && alpha == 255);
}

#[test]
fn a_cut_out_shows_what_is_behind_it_from_either_side() {
    let obj = format!("{CARD}v -1 -1 -1\nv 1 -1 -1\nv 1 1 -1\nv -1 1 -1\nf 5/2 6/1 7/4 8/3\n");
    let leaf = png(16, 16, |x, _| [0, 255, 0, if x < 8 { 255 } else { 0 }]);
    let mut studio = Studio::with_material(&obj, "newmtl m\nmap_Kd a.png", &leaf);
    for side in [Side::Front, Side::Back] {
        assert_eq!(
            [0.3, 0.7].map(|x| studio.shaded(Shading::Unlit).seen_from(side).pixel(x, 0.5)),
            [[0, 255, 0, 255]; 2]
        );
    }
}

#[test]
fn every_kind_of_map_shows() {
    let stripes = png(16, 16, |x, _| {
        if x % 8 < 4 {
            [230, 128, 200, 255]
        } else {
            [20, 20, 200, 255]
        }
    });
    let base = "newmtl m\nKd 0.4 0.4 0.4\nKs 1 1 1\nNs 8\n";
    let plain = Studio::with_material(CARD, base, b"").draw();
    for keyword in ["map_Ke", "map_Ks", "map_d", "bump", "norm"] {
        let mapped =
            Studio::with_material(CARD, &format!("{base}{keyword} a.png"), &stripes).draw();
        assert!(differing(&plain, &mapped) > 500, "{keyword}");
    }
}

#[test]
fn relief_maps_lean_the_way_that_they_say() {
    let brightness = |obj: &str, statement: &str, image: &[u8]| {
        let mtl = format!("newmtl m\nKd 0.6 0.6 0.6\nKs 0 0 0\n{statement}");
        Studio::with_material(obj, &mtl, image).pixel(0.5, 0.5)[0]
    };
    let flat = brightness(CARD, "", b"");

    for [x, y] in [[0.6, 0.0], [-0.6, 0.0], [0.0, 0.6], [0.0, -0.6]] {
        let leaning = CARD.replace(
            "f 1/1 2/2 3/3 4/4",
            &format!("vn {x} {y} 0.8\nf 1/1/1 2/2/1 3/3/1 4/4/1"),
        );
        let expected = brightness(&leaning, "", b"");

        let texel = [x, y, 0.8, 1.0].map(|along: f32| (along * 127.5 + 127.5).round() as u8);
        let mapped = brightness(CARD, "norm a.png", &png(2, 2, |_, _| texel));
        assert!(
            mapped.abs_diff(expected) <= 3,
            "{x} {y}: {mapped} for {expected}"
        );

        // A slope leans away from where it rises. Rows of an image run downwards.
        let height = |column: u32, row: u32| {
            128.0 - 25.0 * (x * (column as f32 - 4.0) - y * (row as f32 - 4.0))
        };
        let slope = png(9, 9, |column, row| {
            let grey = height(column, row) as u8;
            [grey, grey, grey, 255]
        });
        let bumped = brightness(CARD, "bump a.png", &slope);
        assert!(
            expected.abs_diff(flat) < 15 || bumped.cmp(&flat) == expected.cmp(&flat),
            "{x} {y}: {bumped} beside {flat}"
        );
    }
}

#[test]
fn a_texture_beyond_the_gpu_is_scaled_down() {
    let wide = png(headless().unwrap().largest_texture() * 2, 1, |_, _| {
        [0, 0, 255, 255]
    });
    assert_eq!(
        Studio::with_material(CARD, "newmtl m\nmap_Kd a.png", &wide)
            .shaded(Shading::Unlit)
            .pixel(0.5, 0.5),
        [0, 0, 255, 255]
    );
}

#[test]
fn a_screw_a_terrain_and_a_far_survey_look_alike() {
    let picture = |size: f64, offset: f64| {
        let moved = |line: &str| match line.strip_prefix("v ") {
            Some(xyz) => xyz.split(' ').fold("v".into(), |text, x| {
                format!("{text} {}", x.parse::<f64>().unwrap() * size + offset)
            }),
            None => line.to_owned(),
        };
        let mut studio = Studio::new(load(
            "a.obj",
            &CUBE.lines().map(moved).collect::<Vec<_>>().join("\n"),
        ));
        studio.view.camera.is_orthographic = false;
        studio.seen_from(Side::Iso).draw()
    };
    for (size, offset) in [(0.0005, 0.0), (5000.0, 0.0), (0.001, 5_400_000.123)] {
        assert!(
            differing(&picture(1.0, 0.0), &picture(size, offset)) < 10,
            "{size} at {offset}"
        );
    }
}

#[test]
fn many_parts_take_few_draw_calls_and_those_out_of_sight_none() {
    let copies = collada(
        "",
        &(0..10_000)
            .map(|n| cube_node("a", n.into()))
            .collect::<String>(),
    );
    let parts: String = (0..10_000)
        .map(|n| format!("o {n}\nv {n} 0 0\nv {n} 9 0\nv {n}.9 0 0\nf -1 -2 -3\n"))
        .collect();
    for scene in [load("a.dae", &copies), load("a.obj", &parts)] {
        let mut studio = Studio::new(scene);
        studio.draw();
        assert!(
            (1..100).contains(&studio.draw_calls),
            "{}",
            studio.draw_calls
        );
        studio.view.camera.pivot.y += 1e5;
        studio.draw();
        assert_eq!(studio.draw_calls, 0);
    }
}

#[test]
fn the_section_the_grid_and_hiding_change_what_is_covered() {
    let mut studio = Studio::new(load(
        "a.dae",
        &collada("", &(cube_node("a", 0.0) + &cube_node("b", 2.0))),
    ));
    let ends = |studio: &mut Studio| [0.2, 0.8].map(|x| studio.pixel(x, 0.5)[3]);
    assert_eq!(ends(&mut studio), [255, 255]);
    studio.view.section = Some(Section::facing(glam::DVec3::X));
    assert_eq!(ends(&mut studio), [255, 0]);
    (studio.view.section, studio.view.hidden) =
        (None, [crate::scene::InstanceId(0)].into_iter().collect());
    assert_eq!(ends(&mut studio), [0, 255]);
    let bare = covered(&studio.seen_from(Side::Iso).draw());
    studio.view.grid = Some(studio.view.bounds);
    assert!(covered(&studio.draw()) > bare + 500);
}

#[test]
fn an_upload_in_slices_gives_the_same_picture() {
    let mut studio = Studio::new(load("a.obj", &terrain(100, |x, y| x * y)));
    let whole = studio.draw();
    studio.stage.model =
        Layer::new(studio.renderer.gl(), studio.stage.model.prepared.clone()).unwrap();
    let slices = (1..).find(|_| {
        studio
            .stage
            .model
            .upload(&mut 50_001)
            .map(|()| studio.stage.model.is_uploaded())
            .unwrap()
    });
    assert!(slices > Some(5) && studio.draw() == whole);
}

#[test]
fn of_two_faces_back_to_back_each_shows_from_its_own_side() {
    let mut studio = Studio::with_material(
        &format!("{CARD}usemtl back\nf 4 3 2 1\n"),
        "newmtl m\nKd 1 0 0\nnewmtl back\nKd 0 0 1",
        b"",
    );
    for (side, hidden_channel) in [(Side::Iso, 2), (Side::Front, 2), (Side::Back, 0)] {
        let picture = studio.shaded(Shading::Unlit).seen_from(side).draw();
        assert!(
            covered(&picture) > 2000 && picture.pixels().all(|pixel| pixel[hidden_channel] == 0),
            "{side:?}"
        );
    }
}

#[test]
fn black_shows_its_shape_and_does_not_stand_in_for_a_texture() {
    let brightness = |mtl| Studio::with_material(CARD, mtl, b"").pixel(0.5, 0.5)[0];
    assert!(
        (25..64).contains(&brightness("newmtl m\nKd 0\nKs 0"))
            && brightness("newmtl m\nKd 0\nmap_Kd gone.png") > 150
    );
}

#[test]
fn a_skin_looks_the_same_from_the_gpu_as_from_the_cpu() {
    let gl = headless().unwrap();
    let skinned = [
        "collada-animation/skin-bind-shape/model.dae",
        "collada-animation/skin-over-morph/model.dae",
        "collada-animation/skin-six-influences/model.dae",
    ];

    for file in skinned.map(crate::testing::case) {
        let pictures = |skinning| {
            let scene = crate::read::load(&file, &Options::default(), &Default::default()).unwrap();
            let mut studio = Studio::on(&gl, scene);
            let prepared = studio.stage.model.prepared.clone();
            studio.stage.model = Layer::new(&gl, prepared.clone()).unwrap();
            studio.stage.model.skinning = skinning;
            studio.stage.model.upload_all().unwrap();
            assert_eq!(
                studio.stage.model.meshes[0].skin.is_some(),
                skinning == Skinning::Gpu
            );

            let scene = &prepared.scene;
            let span = scene.animation.span(None);
            [span.start, span.start.midpoint(span.end), span.end].map(|seconds| {
                let moment = crate::scene::animation::Moment::on_timeline(seconds);
                let pose = prepared.pose.moved_to(scene, Some(moment));
                studio.view.bounds = pose.loose_bounds(scene, scene.instance_ids());
                studio.stage.model.set_pose(&pose.into());
                studio.seen_from(Side::Iso).shaded(Shading::Normals).draw()
            })
        };

        for (on_gpu, on_cpu) in pictures(Skinning::Gpu).iter().zip(&pictures(Skinning::Cpu)) {
            assert!(covered(on_cpu) > 100, "{file:?}");
            assert!(differing(on_gpu, on_cpu) < 10, "{file:?}");
        }
    }
}

#[test]
fn a_large_shape_is_drawn_in_place_just_as_from_a_copy() {
    let gl = headless().unwrap();
    let mut studio = Studio::on(&gl, load("a.obj", &terrain(200, |x, y| x * y)));
    let prepared = studio.stage.model.prepared.clone();
    let picture = studio.draw();

    // Only a shape that is read in place needs no more than one byte of upload.
    let mut layer = Layer::new(&gl, prepared.clone()).unwrap();
    layer.upload(&mut 1).unwrap();
    assert_eq!(layer.is_uploaded(), gl.reads_in_place());

    let geometry = &prepared.scene.shapes[0].geometry;
    let copy = mesh::GpuMesh::new(&gl, geometry, None).unwrap();
    assert!(copy.upload(geometry, &mut 0, &mut { usize::MAX }));
    studio.stage.model.meshes[0] = copy;
    assert!(covered(&picture) > 1000 && studio.draw() == picture);
}

#[test]
fn a_crowd_shows_every_back_that_a_few_copies_do() {
    let closed = "4 5 7 4 7 6\n1 0 2 1 2 3\n5 1 3 5 3 7\n0 4 6 0 6 2\n6 7 3 6 3 2\n0 1 5 0 5 4";
    let open = closed.replacen("4 5 7 4 7 6", "", 1);
    let inside_out: String = closed.chars().rev().collect();
    let gl = headless().unwrap();

    // The last has a corner pushed through the opposite faces.
    let sound = "1 1 1<";
    for (faces, corner) in [
        (closed, sound),
        (&open, sound),
        (&inside_out, sound),
        (closed, "0.6 -0.3 0.5<"),
    ] {
        let pictures = |copies: usize| {
            let text = collada("", &cube_node("a", 0.0).repeat(copies)).replace(closed, faces);
            let scene = load("a.dae", &text.replace(sound, corner));
            let is_solid = crate::inspect::print::solid::is_solid(&scene.shapes[0]);
            assert_eq!(is_solid, faces == closed && corner == sound);

            let mut studio = Studio::on(&gl, scene);
            let outside = studio.seen_from(Side::Iso).shaded(Shading::Normals).draw();
            studio.view.section = Some(Section::facing(glam::DVec3::Z));
            let cut = studio.draw();

            studio.view.section = None;
            studio.view.camera.is_orthographic = false;
            studio.view.camera.distance = 0.1;
            [outside, cut, studio.draw()]
        };

        for (few, crowd) in pictures(2).iter().zip(&pictures(20)) {
            assert!(covered(few) > 1000 && differing(few, crowd) < 40);
        }
    }
}
