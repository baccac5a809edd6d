use std::io::Write;
use std::path::PathBuf;

use crate::desktop::{Desktop, wait_until};

const SQUARE: &str = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0.5 0.5\nf 1/1 2/1 3/1 4/1\n";

fn write(home: &tempfile::TempDir, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    std::fs::write(home.path().join(name), content).unwrap();
    home.path().join(name)
}

/// Waits until one of blue, green and red fills the middle of the picture.
fn expect_colour(desktop: &Desktop, channel: usize) {
    let leads = |pixel: &&[u8]| {
        (0..3).all(|other| other == channel || pixel[channel].saturating_sub(pixel[other]) > 80)
    };
    wait_until("the colour shows", || {
        desktop.look().chunks(4).filter(leads).count() > 30_000
    });
}

#[test]
fn a_dropped_model_shows_orbits_and_rests() {
    let home = tempfile::tempdir().unwrap();
    let desktop = Desktop::open(home.path(), &[]);
    desktop.expect_title("sample.obj - meshlens");
    write(&home, "a.mtl", "newmtl m\nKd 0 1 0\n");
    desktop.drop_files(&[write(
        &home,
        "a.obj",
        format!("mtllib a.mtl\nusemtl m\n{SQUARE}"),
    )]);
    desktop.expect_title("a.obj - meshlens");
    expect_colour(&desktop, 1);
    desktop.wait_for_rest();
    let before = desktop.look();
    desktop.xdotool("mousedown 1 mousemove_relative 60 20 mouseup 1 mousemove_relative -- -60 -20");
    wait_until("the model has turned", || desktop.look() != before);
    desktop.drop_files(&[write(&home, "empty.obj", "")]);
    desktop.expect("empty.obj: the file is empty");
    desktop.wait_for_rest();
    desktop.expect_title("a.obj - meshlens");
    desktop.drop_files(&[home.path().join("a.obj"), write(&home, "b.obj", SQUARE)]);
    desktop.expect("a.obj and 1 more: 4 triangles");
    desktop.quit();
}

#[test]
fn a_click_names_the_line_and_f12_saves_a_picture() {
    let home = tempfile::tempdir().unwrap();
    let desktop = Desktop::open(home.path(), &[&write(&home, "a.obj", SQUARE)]);
    desktop.xdotool("click 1");
    desktop.expect("a.obj:6: f 1/1 2/1 3/1 4/1");
    desktop.xdotool("key F12");
    desktop.expect("Wrote");
    assert!(image::open(home.path().join("a.png")).unwrap().width() > 400);
}

#[test]
fn a_change_to_the_model_its_library_or_its_texture_reloads() {
    let home = tempfile::tempdir().unwrap();
    let text = format!("mtllib a.mtl\nusemtl m\n{SQUARE}");
    write(&home, "a.mtl", "newmtl m\nKd 0 1 0\n");
    let desktop = Desktop::open(home.path(), &[&write(&home, "a.obj", &text)]);
    let paint = |color: [u8; 3]| {
        image::RgbImage::from_pixel(2, 2, color.into())
            .save(home.path().join("a.png"))
            .unwrap()
    };
    expect_colour(&desktop, 1);
    paint([255, 0, 0]);
    write(&home, "a.mtl", "newmtl m\nmap_Kd a.png\n");
    expect_colour(&desktop, 2);
    paint([0, 0, 255]);
    expect_colour(&desktop, 0);

    write(&home, "a.obj", &text[..50]);
    desktop.expect("half written");
    expect_colour(&desktop, 0);
    let mut file = std::fs::File::options()
        .append(true)
        .open(home.path().join("a.obj"))
        .unwrap();
    writeln!(file, "{}f 1 2 3", &text[50..]).unwrap();
    drop(file);
    desktop.expect("a.obj: 3 triangles");
}

#[test]
fn a_drag_moves_a_joint_which_keeps_its_value_over_a_reload() {
    const ROBOT: &str = r#"<robot name="box" xmlns:xacro="http://www.ros.org/wiki/xacro">
        <xacro:include filename="paint.xacro"/>
        <link name="core"><visual><geometry><box size="0.98 0.98 0.98"/></geometry><material name="core"/></visual></link>
        <link name="cover"><visual><geometry><box size="1 1 1"/></geometry>
            <material name="red"><color rgba="1 0 0 1"/></material></visual></link>
        <joint name="lift" type="prismatic"><parent link="core"/><child link="cover"/>
            <axis xyz="0 0 1"/><limit lower="0" upper="1.2"/></joint></robot>"#;

    let home = tempfile::tempdir().unwrap();
    let paint = |rgb: &str| {
        let text =
            format!(r#"<robot><material name="core"><color rgba="{rgb} 1"/></material></robot>"#);
        write(&home, "paint.xacro", text)
    };
    paint("0 1 0");
    write(&home, "box.urdf.xacro", ROBOT);

    let desktop = Desktop::open(home.path(), &[home.path()]);
    desktop.expect_title("box.urdf.xacro - meshlens");
    expect_colour(&desktop, 2);

    // No orbit could show the green core.
    desktop.xdotool(
        "mousemove --window WINDOW 250 440 mousedown 1 mousemove_relative -- 0 -430 mouseup 1",
    );
    desktop.expect("Moved lift to 1.");
    expect_colour(&desktop, 1);

    paint("0 0 1");
    expect_colour(&desktop, 0);

    desktop.xdotool("key 0");
    expect_colour(&desktop, 2);
    desktop.wait_for_rest();
}

#[test]
fn arrows_step_through_the_folder_and_past_a_bad_file() {
    let home = tempfile::tempdir().unwrap();
    let files = [
        ("part1.obj", SQUARE),
        ("part2.obj", ""),
        ("part10.obj", SQUARE),
    ]
    .map(|(name, text)| write(&home, name, text));
    let desktop = Desktop::open(home.path(), &[&files[0]]);
    for (key, news) in [
        ("Right", "part2.obj: the file is empty"),
        ("Right", "Showing part10"),
        ("Down", "Showing part1."),
        ("Left", "Showing part10"),
    ] {
        desktop.xdotool(&format!("key {key}"));
        desktop.expect(news);
    }
}

#[test]
fn settings_recent_files_and_the_size_are_kept() {
    let home = tempfile::tempdir().unwrap();
    let model = write(&home, "a.obj", SQUARE);
    let desktop = Desktop::open(home.path(), &[&model]);
    desktop.xdotool("windowsize --sync WINDOW 700 500 key t");
    desktop.wait_for_rest();
    desktop.quit();
    assert!(
        Desktop::open(home.path(), &[])
            .xdotool("getwindowgeometry WINDOW")
            .contains("700x500")
    );
    let stored: serde_json::Value = serde_json::from_slice(
        &std::fs::read(home.path().join(".config/meshlens/settings.json")).unwrap(),
    )
    .unwrap();
    assert_eq!(
        (&stored["dark_theme"], &stored["recent_files"]),
        (&false.into(), &serde_json::json!([model]))
    );
}

#[test]
fn the_window_survives_quick_drops_one_pixel_and_being_hidden() {
    let home = tempfile::tempdir().unwrap();
    write(&home, "a.mtl", "newmtl m\nKd 1 0 0\n");
    let (slow, last) = (
        write(
            &home,
            "slow.obj",
            "v 0 0 0\n".repeat(500_000) + SQUARE + "f -1 -2 -3\n",
        ),
        write(
            &home,
            "last.obj",
            format!("mtllib a.mtl\nusemtl m\n{SQUARE}"),
        ),
    );
    let desktop = Desktop::open(home.path(), &[]);
    for (hide, show) in [
        (
            "windowsize --sync WINDOW 1 1",
            "windowsize --sync WINDOW 855 608",
        ),
        ("windowunmap --sync WINDOW", "windowmap --sync WINDOW"),
    ] {
        desktop.xdotool(hide);
        [&slow, &last, &slow, &slow, &last]
            .into_iter()
            .for_each(|file| desktop.drop_files(std::slice::from_ref(file)));
        desktop.wait_for_rest();
        desktop.xdotool(show);
        desktop.expect_title("last.obj - meshlens");
        expect_colour(&desktop, 2);
    }
}

/// Software GL takes its memory from the process, so a cap on that makes the driver itself run out.
#[test]
fn the_window_survives_a_driver_that_is_out_of_memory() {
    let home = tempfile::tempdir().unwrap();
    write(&home, "a.mtl", "newmtl m\nKd 1 0 0\n");
    let desktop = Desktop::open(
        home.path(),
        &[&write(
            &home,
            "a.obj",
            format!("mtllib a.mtl\nusemtl m\n{SQUARE}"),
        )],
    );
    desktop.wait_for_rest();
    desktop.cap_memory(330);
    desktop.xdotool("windowsize --sync WINDOW 3800 3800");
    desktop.expect("the graphics driver");
    desktop.xdotool("windowsize --sync WINDOW 855 608");
    desktop.wait_for_rest();
    expect_colour(&desktop, 2);
    desktop.quit();
}

#[test]
fn memory_stays_flat_over_200_loads() {
    let home = tempfile::tempdir().unwrap();
    // Each load brings 4 MB of texture and 0.5 MB of buffers, so a leak of either would show.
    image::RgbImage::new(1024, 1024)
        .save(home.path().join("a.png"))
        .unwrap();
    write(&home, "a.mtl", "newmtl m\nmap_Kd a.png\n");
    let model = write(
        &home,
        "a.obj",
        format!(
            "mtllib a.mtl\nusemtl m\n{SQUARE}{}",
            "f 1 1 1\n".repeat(40_000)
        ),
    );
    let desktop = Desktop::open(home.path(), &[&model]);
    desktop.xdotool("windowsize --sync WINDOW 200 200");
    let after = |loads| {
        for _ in 0..loads {
            desktop.xdotool("key r");
            desktop.expect("Reloaded");
        }
        desktop.status("VmRSS") >> 10
    };
    let (early, late) = (after(40), after(160));
    assert!(late < early + 50, "{early} MB became {late} MB");
}

#[test]
fn a_drag_that_only_passed_does_not_spoil_the_next_drop() {
    let home = tempfile::tempdir().unwrap();
    let desktop = Desktop::open(home.path(), &[]);
    desktop.wait_for_rest();
    desktop.brush_past(&[write(&home, "passing.obj", SQUARE)]);
    desktop.wait_for_rest();
    desktop.drop_files(&[write(&home, "meant.obj", SQUARE)]);
    assert!(desktop.expect("Showing").contains("meant.obj"));
}

#[test]
fn stepping_quickly_through_large_textures_stays_within_a_memory_cap() {
    let home = tempfile::tempdir().unwrap();
    let large = image::RgbImage::from_pixel(8192, 8192, [255, 0, 0].into());
    large.save(home.path().join("large.png")).unwrap();
    write(&home, "a.mtl", "newmtl m\nmap_Kd large.png\n");
    let models: Vec<PathBuf> = (0..=20)
        .map(|number| {
            write(
                &home,
                &format!("part{number}.obj"),
                format!("mtllib a.mtl\nusemtl m\n{SQUARE}"),
            )
        })
        .collect();

    let desktop = Desktop::open(home.path(), &[&models[0]]);
    desktop.cap_memory(2500);
    desktop.xdotool("key --delay 200 --repeat 20 Right");

    desktop.expect_title("part20.obj - meshlens");
    expect_colour(&desktop, 2);
    desktop.quit();
}
