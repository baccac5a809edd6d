//! Which files a model can lead to, and which it must not.

use std::path::Path;

use crate::read::Options;
use crate::scene::Scene;
use crate::testing::{CUBE, collada, cube_node, png, stats, try_load, zip};

fn textured(folder: &Path, written: &str) -> Scene {
    std::fs::write(
        folder.join("a.obj"),
        format!("mtllib a.mtl\nusemtl m\n{CUBE}"),
    )
    .unwrap();
    std::fs::write(
        folder.join("a.mtl"),
        format!("newmtl m\nmap_Kd {written}\n"),
    )
    .unwrap();
    crate::read::load(
        &folder.join("a.obj"),
        &Options::default(),
        &Default::default(),
    )
    .unwrap()
}

#[test]
fn each_rule_finds_its_texture_and_is_named() {
    for (written, place, rule) in [
        ("maps/a b.png", "meshes/maps/a b.png", "as written"),
        ("maps\\a.png", "meshes/maps/a.png", "backslashes"),
        ("a%20b.png", "meshes/a b.png", "%-escapes"),
        ("MAPS/A.PNG", "meshes/maps/a.png", "letter case"),
        (
            "C:\\work\\skins\\a.png",
            "meshes/skins/a.png",
            "end of its path",
        ),
        ("/home/other/a.png", "meshes/a.png", "beside the model"),
        ("a.png", "materials/textures/a.png", "folder nearby"),
    ] {
        let root = tempfile::tempdir().unwrap();
        for folder in [
            root.path().join("meshes"),
            root.path().join(place).parent().unwrap().to_owned(),
        ] {
            std::fs::create_dir_all(folder).unwrap();
        }
        std::fs::write(root.path().join(place), png(1, 1, |_, _| [255; 4])).unwrap();
        let scene = textured(&root.path().join("meshes"), written);

        // The usual file systems of Windows and macOS ignore letter case themselves.
        let ignores_case = root.path().join("MESHES").exists();
        let rule = match rule {
            "letter case" if ignores_case => "as written",
            _ => rule,
        };
        assert!(
            scene.images[0]
                .found
                .as_ref()
                .is_some_and(|found| found.rule.contains(rule)),
            "{:?}",
            scene.images
        );
    }
}

#[test]
fn every_image_format_is_decoded() {
    use image::ImageFormat::*;
    let folder = tempfile::tempdir().unwrap();
    let image = image::RgbImage::from_pixel(4, 4, [255, 0, 0].into());
    let mut header = [0_u32; 32];
    (
        header[1], header[2], header[3], header[4], header[19], header[20],
    ) = (124, 0x1007, 4, 4, 32, 4);
    [header[0], header[21]] = [*b"DDS ", *b"DXT1"].map(u32::from_le_bytes);
    let mut files = vec![
        [
            bytemuck::cast_slice(&header),
            &[0, 0xf8, 0, 0, 0, 0, 0, 0][..],
        ]
        .concat(),
    ];
    for format in [Png, Jpeg, Tga, Bmp, Tiff, WebP, Gif] {
        let mut bytes = std::io::Cursor::new(Vec::new());
        image.write_to(&mut bytes, format).unwrap();
        files.push(bytes.into_inner());
    }
    for bytes in files {
        std::fs::write(folder.path().join("a.img"), bytes).unwrap();
        let found = textured(folder.path(), "a.img")
            .images
            .remove(0)
            .found
            .unwrap();
        let [red, green, _, alpha] = crate::picture::decode(&found.data, &Default::default())
            .unwrap()
            .pixels[(1, 1)]
            .0;
        assert!(red > 250 && green < 5 && alpha == 255);
    }
}

#[test]
fn a_missing_texture_says_where_we_looked() {
    let folder = tempfile::tempdir().unwrap();
    let warning = textured(folder.path(), "gone.png").warnings.remove(0);
    assert!(warning.file().ends_with("a.mtl") && warning.line() == Some(2));
    assert!(
        warning
            .message()
            .contains(&format!("looked for it in {}", folder.path().display())),
        "{warning}"
    );
}

/// To open the pipe would block for ever.
#[cfg(unix)]
#[test]
fn a_pipe_or_a_share_is_never_opened() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe.png");
    assert!(
        std::process::Command::new("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(textured(folder.path(), "pipe.png").images[0].found, None);
    assert!(
        crate::read::load(&pipe, &Options::default(), &Default::default())
            .unwrap_err()
            .message()
            .contains("pipe")
    );

    // On Unix, two leading slashes would lead to this file, as they lead to a host on Windows.
    let elsewhere = tempfile::tempdir().unwrap();
    let image = elsewhere.path().join("a/b/c/d/shared.png");
    std::fs::create_dir_all(image.parent().unwrap()).unwrap();
    std::fs::write(&image, png(1, 1, |_, _| [255; 4])).unwrap();
    assert!(
        textured(folder.path(), &image.display().to_string()).images[0]
            .found
            .is_some()
    );
    assert_eq!(
        textured(
            folder.path(),
            &format!("/{}", image.display()).replace('/', "\\")
        )
        .images[0]
            .found,
        None
    );
}

#[test]
fn names_in_an_archive_stay_in_it() {
    let folder = tempfile::tempdir().unwrap();
    let outside = folder.path().join("outside.mtl");
    std::fs::write(&outside, "newmtl m\nKd 1 0 0\n").unwrap();
    let obj = format!(
        "mtllib outside.mtl ../outside.mtl {}\nusemtl m\n{CUBE}",
        outside.display()
    );
    std::fs::write(
        folder.path().join("a.zip"),
        zip(&[("a.obj", obj.as_bytes()), ("../outside.mtl", b"newmtl m")]),
    )
    .unwrap();
    let scene = crate::read::load(
        &folder.path().join("a.zip"),
        &Options::default(),
        &Default::default(),
    )
    .unwrap();
    assert_eq!((scene.materials.len(), scene.warnings.len()), (0, 3));
}

#[test]
fn a_kmz_shows_every_model_that_it_links() {
    let model = collada("", &cube_node("a", 0.0));
    let link = |altitude| {
        format!(
            "<Model><Location><altitude>{altitude}</altitude></Location><Link><href>a.dae</href></Link></Model>"
        )
    };
    let kml = format!(
        "<kml>{}{}</kml>",
        link(0),
        link(10).repeat(1200) + &link(5).replace("a.dae", "bad.dae")
    );
    let kmz = zip(&[
        ("doc.kml", kml.as_bytes()),
        ("a.dae", model.as_bytes()),
        ("bad.dae", b"<COLLADA>"),
    ]);
    let scene = try_load(&[("a.kmz", &kmz)], &Options::default()).unwrap();
    let stats = stats(&scene);
    assert_eq!(
        (stats.shapes, stats.instances, stats.bounds_max[1].round()),
        (1, 1201, 11.0)
    );
    assert_eq!(scene.warnings[0].file(), "a.kmz/bad.dae");
}

#[test]
fn a_uri_is_a_path_and_a_folder_is_in_natural_order() {
    let folder = tempfile::tempdir().unwrap();
    ["b10.obj", "B2.DAE", "a b.obj.gz", "notes.txt"]
        .iter()
        .for_each(|name| std::fs::write(folder.path().join(name), "").unwrap());
    assert_eq!(
        crate::read::models_in_folder(folder.path()).unwrap(),
        ["a b.obj.gz", "B2.DAE", "b10.obj"].map(|name| folder.path().join(name))
    );
    #[cfg(unix)]
    assert_eq!(
        crate::read::path_from_argument("file:///models/a%20b%23.obj".as_ref()),
        Path::new("/models/a b#.obj")
    );
}

#[test]
fn a_name_is_found_in_an_archive_of_any_size() {
    let obj = format!("mtllib a.mtl\nusemtl m\n{CUBE}");
    let image = png(1, 1, |_, _| [255; 4]);
    let fillers: Vec<String> = (0..6000).map(|number| format!("b/{number}.txt")).collect();

    let mut files = vec![
        ("a.obj", obj.as_bytes()),
        ("a.mtl", b"newmtl m\nmap_Kd wood.png"),
        ("z/z/Wood.png", &image),
    ];
    files.extend(fillers.iter().map(|name| (name.as_str(), &b""[..])));

    let scene = try_load(&[("a.zip", &zip(&files))], &Options::default()).unwrap();
    assert_eq!(scene.images[0].found.as_ref().unwrap().path, "z/z/Wood.png");
}

#[cfg(unix)]
#[test]
fn a_linked_model_finds_its_files_beside_its_target() {
    let [store, desk] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    std::fs::write(store.path().join("a.png"), png(1, 1, |_, _| [255; 4])).unwrap();
    textured(store.path(), "a.png");
    let link = desk.path().join("link.obj");
    std::os::unix::fs::symlink(store.path().join("a.obj"), &link).unwrap();

    let scene = crate::read::load(&link, &Options::default(), &Default::default()).unwrap();

    assert!(scene.warnings.is_empty() && scene.images[0].found.is_some());
}

#[test]
fn a_batch_lists_a_folder_once() {
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("a.obj");
    std::fs::write(&model, format!("mtllib LATE.mtl\n{CUBE}")).unwrap();
    let warnings = |disk| {
        crate::read::load_on(disk, &model, &Options::default(), &Default::default())
            .unwrap()
            .warnings
            .len()
    };

    let [batch, fresh] = Default::default();
    assert_eq!(warnings(&batch), 1);
    std::fs::write(folder.path().join("late.mtl"), "newmtl m").unwrap();

    // Only a new listing would find it under another letter case.
    assert_eq!(
        warnings(&batch),
        usize::from(!folder.path().join("LATE.mtl").exists())
    );
    assert_eq!(warnings(&fresh), 0);
}

#[test]
fn what_is_not_read_is_called_by_its_name() {
    for (name, text, expected) in [
        (
            "a.ifc",
            "ISO-10303-21;\nHEADER;\nFILE_SCHEMA (( 'IFC4' ));",
            "is IFC",
        ),
        (
            "a.stp",
            "ISO-10303-21;\nHEADER;\nFILE_SCHEMA(('AUTOMOTIVE_DESIGN'));",
            "is STEP",
        ),
        (
            "a.gltf",
            r#"{"asset": {"version": 1}, "meshes": {"a": {}}}"#,
            "is glTF 1",
        ),
        (
            "a.gltf",
            r#"{"scene": "main", "nodes": {"a": {}}}"#,
            "is glTF 1",
        ),
    ] {
        let refusal = try_load(&[(name, text.as_bytes())], &Options::default()).unwrap_err();
        assert!(refusal.message().contains(expected), "{refusal}");
    }
}

#[test]
fn a_text_stl_may_have_a_nul_in_its_name() {
    let facet = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 2 0 0\nvertex 0 1 0\nendloop\nendfacet\n";
    let scene = crate::testing::load(
        "a.stl",
        &format!("solid part\0\0\n{}endsolid\n", facet.repeat(3)),
    );

    assert_eq!(
        (stats(&scene).area, scene.shapes[0].name.as_str()),
        (3.0, "part")
    );
}
