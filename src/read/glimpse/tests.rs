use super::*;
use crate::testing::{converted, terrain};

fn slope(x: f64, y: f64) -> f64 {
    0.25 * x + 0.125 * y
}

fn glimpse_of(name: &str, bytes: &[u8]) -> Option<Scene> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();

    // A busy machine must not cut the sample short.
    glimpse(&path, Duration::MAX)
}

#[test]
fn points_lie_on_the_model_and_all_over_it() {
    let obj = terrain(220, slope);
    for format in [
        "obj", "stl", "text.stl", "ply", "big.ply", "text.ply", "dae",
    ] {
        let bytes = match format {
            "obj" => obj.clone().into_bytes(),
            _ => converted(&obj, format),
        };
        let scene = glimpse_of(&format!("a.{format}"), &bytes).expect(format);
        let shape = &scene.shapes[0];

        let mut cells = std::collections::BTreeSet::new();
        for &position in &shape.geometry.positions {
            let point = widen(position) + shape.origin;
            assert!(
                (point.z - slope(point.x, point.y)).abs() < 1e-5,
                "{format}: {point}"
            );
            cells.insert((point.truncate() * 9.99).as_uvec2().to_array());
        }
        assert_eq!(cells.len(), 100, "{format}");

        let color = shape.geometry.colors.first().copied();
        assert_eq!(color, format.ends_with("ply").then_some([0, 255, 0, 255]));
    }
}

#[test]
fn a_damaged_file_gives_points_or_nothing() {
    let obj = terrain(20, slope);
    for format in ["stl", "ply", "text.ply", "dae"] {
        let mut bytes = converted(&obj, format);
        for at in (0..bytes.len().min(400)).step_by(23) {
            bytes[at] ^= 0x15;
            for damaged in [&bytes[..], &bytes[..at]] {
                let scene = glimpse_of(&format!("a.{format}"), damaged);
                let shapes = scene.iter().flat_map(|scene| &scene.shapes);
                assert!(
                    shapes
                        .flat_map(|shape| &shape.geometry.positions)
                        .all(build::is_finite)
                );
            }
            bytes[at] ^= 0x15;
        }
    }
}
