//! STL, PLY and glTF as programs really write them.

use crate::read::Options;
use crate::testing::{case, load, stats, try_load};

const FACET: &str =
    "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\n";

#[test]
fn a_text_stl_may_have_any_name_and_layout() {
    let named = format!("solid Vertex Facet\n{FACET}endsolid Vertex Facet\n");
    for text in [
        named.clone(),
        named.replace('\n', " "),
        format!("{FACET}endsolid\n"),
    ] {
        let scene = load("a.stl", &text);
        assert_eq!(
            (stats(&scene).triangles, scene.warnings.len()),
            (1, 0),
            "{text}"
        );
    }
}

#[test]
fn a_binary_stl_may_have_any_header_and_a_wrong_count() {
    let good = std::fs::read(case("stl/tetrahedron/binary.stl")).unwrap();
    for bytes in [
        [b"OFFSET", &good[6..], b"\n"].concat(),
        [&good[..80], &[1], &good[81..]].concat(),
    ] {
        assert_eq!(
            stats(&try_load(&[("a.stl", &bytes)], &Options::default()).unwrap()).triangles,
            4
        );
    }
}

fn ply(faces: u32, list: &str, body: &str) -> crate::scene::Scene {
    let properties: String = ["x", "y", "z", "red", "green", "blue"]
        .map(|name| format!("property float {name}\n"))
        .concat();
    let vertices = "0 0 0 1 1 1\n1 0 0 255 0 0\n0 1 0 0 0 0\n";
    let lists = format!("element face {faces}\nproperty list uchar int {list}");
    load(
        "a.ply",
        &format!(
            "ply\nformat ascii 1.0\nelement vertex 3\n{properties}{lists}\nend_header\n{vertices}{body}"
        ),
    )
}

#[test]
fn the_data_of_a_ply_wins() {
    let scene = ply(1, "corners", "3 0 1 2\n3 2 1 0\n");
    assert!(stats(&scene).triangles == 2 && scene.warnings[0].message().contains("there are 2"));
    assert_eq!(
        scene.shapes[0].geometry.colors[..2],
        [[1, 1, 1, 255], [255, 0, 0, 255]]
    );
    let scene = ply(2, "vertex_indices", "4 0 1 2\n3 2 1 0\n");
    assert_eq!(
        (stats(&scene).triangles, scene.warnings[0].line()),
        (1, Some(16))
    );
}

#[test]
fn meshes_of_a_gltf_may_share_a_pool_and_spell_integers_loosely() {
    const MESHES: u32 = 300;
    let positions: Vec<[f32; 3]> = (0..30 * MESHES)
        .map(|n| [(n / 3) as f32, f32::from(n % 3 == 1), f32::from(n % 3 == 2)])
        .collect();
    let bytes = [
        bytemuck::cast_slice(&positions),
        bytemuck::cast_slice::<u32, u8>(&(0..30 * MESHES).collect::<Vec<_>>()),
    ]
    .concat();
    let each = |entry: fn(u32) -> serde_json::Value| (0..MESHES).map(entry).collect::<Vec<_>>();
    let mut accessors = each(
        |n| serde_json::json!({ "bufferView": 0, "byteOffset": 360 * MESHES + 120 * n, "componentType": 5125, "count": 27.0, "type": "SCALAR" }),
    );
    accessors.push(serde_json::json!({ "bufferView": 0, "componentType": 5126, "count": 30 * MESHES, "type": "VEC3", "name": null }));
    let gltf = serde_json::json!({
        "asset": { "version": "2.0" },
        "buffers": [{ "uri": "a.bin" }],
        "bufferViews": [{ "buffer": 0, "byteLength": bytes.len() }],
        "accessors": accessors,
        "meshes": each(|n| serde_json::json!({ "primitives": [{ "attributes": { "POSITION": MESHES }, "indices": n, "material": -1 }] })),
        "nodes": each(|n| serde_json::json!({ "mesh": n })),
    });
    let options = Options {
        max_memory_megabytes: Some(8),
        ..Options::default()
    };
    let scene = try_load(
        &[("a.gltf", gltf.to_string().as_bytes()), ("a.bin", &bytes)],
        &options,
    )
    .unwrap();
    assert_eq!(
        (
            stats(&scene).area,
            scene.source.positions,
            scene.unused_positions.count
        ),
        (1350.0, 9000, 900)
    );
}
