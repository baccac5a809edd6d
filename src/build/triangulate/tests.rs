use super::*;
use crate::math::area_normal;
use proptest::prelude::*;

/// The triangles' count and their summed area, which exceeds the polygon's if any overlap.
fn split(points: &[[f32; 2]], holes: &[usize]) -> (usize, f64) {
    let positions: Vec<_> = points.iter().map(|&[x, y]| [y, 7.0, x]).collect();
    let mut out = Vec::new();
    _ = Triangulator::default().split(
        &positions,
        &(0..points.len() as u32).collect::<Vec<_>>(),
        holes,
        &mut out,
    );
    let area = out
        .chunks(3)
        .map(|t| area_normal([0, 1, 2].map(|n| widen(positions[t[n] as usize]))).length() / 2.0)
        .sum();
    (out.len() / 3, area)
}

fn shoelace(points: &[[f32; 2]]) -> f64 {
    let next = points.iter().cycle().skip(1);
    points
        .iter()
        .zip(next)
        .map(|(a, b)| a[0] as f64 * b[1] as f64 - a[1] as f64 * b[0] as f64)
        .sum::<f64>()
        .abs()
        / 2.0
}

fn star(radii: &[f32]) -> Vec<[f32; 2]> {
    let step = std::f32::consts::TAU / radii.len() as f32;
    radii
        .iter()
        .enumerate()
        .map(|(n, r)| [r * (n as f32 * step).cos(), r * (n as f32 * step).sin()])
        .collect()
}

proptest! {
    #![proptest_config(crate::testing::seeded(400))]
    #[test]
    fn stars_keep_their_area(radii in prop::collection::vec(0.1..10.0f32, 4..60), reverse in any::<bool>()) {
        let mut points = star(&radii);
        if reverse { points.reverse(); }
        let (count, area) = split(&points, &[]);
        prop_assert_eq!(count, points.len() - 2);
        prop_assert!((area - shoelace(&points)).abs() < 1e-6);
    }

    #[test]
    fn walls_keep_their_windows(cells in prop::collection::btree_set((0..5u8, 0..5u8), 1..12), shift in 0..2u8) {
        let mut points = vec![[0.0, 0.0], [5.0, 0.0], [11.0, 0.0], [11.0, 3.0], [11.0, 12.0], [0.0, 12.0]];
        let mut holes = Vec::new();
        for (x, y) in &cells {
            let (x, y) = (1.0 + 2.0 * *x as f32, 1.0 + 2.0 * *y as f32 + (x % 2 * shift) as f32 / 2.0);
            holes.push(points.len());
            points.extend([[x, y], [x + 1.0, y], [x + 1.0, y + 1.0], [x, y + 1.0]]);
        }
        let (count, area) = split(&points, &holes);
        prop_assert_eq!(count, points.len() - 2 + 2 * holes.len());
        prop_assert!((area - (132 - cells.len()) as f64).abs() < 1e-9, "area {}", area);
    }

    #[test]
    fn tangles_still_give_every_triangle(points in prop::collection::vec(prop::array::uniform2((0..4u8).prop_map(f32::from)), 3..30)) {
        prop_assert_eq!(split(&points, &[]).0, points.len() - 2);
    }
}

#[test]
fn a_gear_of_many_teeth_is_clipped_not_fanned() {
    let points = star(
        &(0..20_000)
            .map(|n| [100.0, 100.0, 99.0, 99.0][n % 4])
            .collect::<Vec<_>>(),
    );
    assert!((split(&points, &[]).1 / shoelace(&points) - 1.0).abs() < 1e-9);
}

/// A square plate with `side` by `side` unit holes, each row shifted against the one before.
fn plate(side: usize, shift: f32) -> (Vec<[f32; 2]>, Vec<usize>) {
    let far = 2.0 * side as f32 + 1.0;
    let mut points = vec![[-1.0, -1.0], [far, -1.0], [far, far], [-1.0, far]];
    let mut holes = Vec::new();

    for number in 0..side * side {
        let (column, row) = (number % side, number / side);
        let x = 2.0 * column as f32 + shift * (row % 3) as f32;
        let y = 2.0 * row as f32 + shift * (column % 2) as f32;
        holes.push(points.len());
        points.extend([[x, y], [x, y + 1.0], [x + 1.0, y + 1.0], [x + 1.0, y]]);
    }
    (points, holes)
}

#[test]
fn a_plate_keeps_thousands_of_holes() {
    for (side, shift) in [(45, 0.0), (45, 0.25), (150, 0.0), (150, 0.25)] {
        let (points, holes) = plate(side, shift);
        let (count, area) = split(&points, &holes);

        assert_eq!(count, points.len() - 2 + 2 * holes.len());
        assert_eq!(
            area,
            ((2 * side + 2).pow(2) - side * side) as f64,
            "{side} by {shift}"
        );
    }
}

#[test]
fn a_polygon_that_crosses_itself_is_warned_of() {
    let points = "v 0 0 0\nv 4 0 0\nv 4 3 0\nv 2 -2 0\nv 0 3 0\nv 2 1 0\n";
    let warnings = |face: &str| crate::testing::load("a.obj", &format!("{points}{face}")).warnings;

    assert_eq!(warnings("f 1 2 3 4 5")[0].line(), Some(7));
    assert_eq!(warnings("f 1 2 3 6 5"), []);
}
