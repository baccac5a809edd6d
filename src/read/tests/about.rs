//! What each format says about itself.

use crate::read::Options;
use crate::scene::about::About;
use crate::testing::{CUBE, try_load};

fn about(name: &str, content: impl AsRef<[u8]>) -> About {
    let scene = try_load(&[(name, content.as_ref())], &Options::default()).unwrap();
    scene.files[0].about.clone().unwrap()
}

#[test]
fn the_header_of_an_obj_ends_at_its_first_statement() {
    let text = format!("# Lathe 2\n#-----\n\n## (c) Ann\r\n{CUBE}# 6 faces\n");
    assert_eq!(about("a.obj", text).get("header"), Some("Lathe 2\n(c) Ann"));
    assert_eq!(about("a.obj", CUBE).entries, []);
}

#[test]
fn a_ply_has_comments_anywhere_in_its_header() {
    let text = "ply\nformat ascii 1.0\ncomment Scanner 3\nelement vertex 1\nobj_info by Ann\n\
                property float x\nproperty float y\nproperty float z\nend_header\n1 2 3\n";
    assert_eq!(
        about("a.ply", text).get("header"),
        Some("Scanner 3\nby Ann")
    );
}

#[test]
fn the_header_of_an_stl_is_cut_before_its_padding_and_colour() {
    for written in [&b"Lathe 2\0junk"[..], b"Lathe 2 COLOR=\xff\x80\x80\xff"] {
        let mut bytes = written.to_vec();
        bytes.resize(80, 0);
        bytes.extend(1_u32.to_le_bytes());
        let normal_and_corners = [0_u8, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0].map(f32::from);
        bytes.extend(normal_and_corners.into_iter().flat_map(f32::to_le_bytes));
        bytes.extend([0, 0]);

        assert_eq!(about("a.stl", bytes).get("header"), Some("Lathe 2"));
    }
}

#[cfg(feature = "3mf")]
#[test]
fn a_3mf_has_metadata_and_extensions() {
    let model = r#"<model xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02"
            xmlns:m="http://schemas.microsoft.com/3dmanufacturing/material/2015/02">
        <metadata name="Application">Lathe 2</metadata>
        <metadata name="Title"/>
        <metadata name="slicer:Infill">20</metadata>
        <metadata name="Copyright">Ann &amp; Bo</metadata>
        <resources><object id="1"><mesh>
            <vertices><vertex x="0" y="0" z="0"/><vertex x="1" y="0" z="0"/><vertex x="0" y="1" z="0"/></vertices>
            <triangles><triangle v1="0" v2="1" v3="2"/></triangles>
        </mesh></object></resources><build><item objectid="1"/></build></model>"#;
    let package = crate::testing::zip(&[("3D/3dmodel.model", model.as_bytes())]);

    let expected = [
        ("generator", "Lathe 2"),
        ("copyright", "Ann & Bo"),
        ("extensions", "material"),
    ];
    assert_eq!(
        about("a.3mf", package).entries,
        expected.map(|(label, text)| (label.to_owned(), text.to_owned()))
    );
}

#[cfg(feature = "fbx")]
#[test]
fn an_fbx_names_its_creator_and_version() {
    let text = r#"; FBX 7.4.0 project file
        FBXHeaderExtension: {
            FBXVersion: 7400
            Creator: "Lathe 2"
        }
        Objects: {
            Geometry: 1, "Geometry::a", "Mesh" {
                Vertices: *9 { a: 0,0,0,1,0,0,0,1,0 }
                PolygonVertexIndex: *3 { a: 0,1,-3 }
            }
            Model: 2, "Model::a", "Mesh" { }
        }
        Connections: {
            C: "OO",1,2
            C: "OO",2,0
        }"#;
    let about = about("a.fbx", text);

    assert_eq!(about.get("generator"), Some("Lathe 2"));
    assert_eq!(about.get("version"), Some("7.4, text"));
}
