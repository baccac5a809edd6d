use std::sync::Mutex;

use proptest::prelude::*;

use super::*;
use crate::job::Job;
use crate::math::Ray;

fn any_point() -> impl Strategy<Value = DVec3> {
    prop::array::uniform3(-5.0..5.0f64).prop_map(DVec3::from)
}

fn any_tree() -> impl Strategy<Value = Vec<[DVec3; 3]>> {
    let triangle = (any_point(), prop::array::uniform3(any_point()))
        .prop_map(|(middle, corners)| corners.map(|corner| middle + corner / 2.0));
    prop::collection::vec(triangle, 1..70)
}

fn tree_of(triangles: &[[DVec3; 3]]) -> Bvh {
    let bounds = Bounds::around(triangles.as_flattened().iter().copied());
    Bvh::new(triangles.iter().copied(), &bounds)
}

proptest! {
    #![proptest_config(crate::testing::seeded(100))]

    #[test]
    fn the_nearest_is_what_trying_all_finds(triangles in any_tree(), point in any_point()) {
        let each = triangles.iter().map(|triangle| distance_squared(point, triangle).sqrt());
        let least = each.fold(f64::INFINITY, f64::min);

        prop_assert!((tree_of(&triangles).distance(point) - least).abs() < 1e-5);
    }

    #[test]
    fn a_ray_meets_what_trying_all_finds(triangles in any_tree(), origin in any_point(), axis in 0..4_usize) {
        let direction = [DVec3::X, DVec3::NEG_Y, DVec3::Z, -origin.normalize()][axis];
        let ray = Ray { origin, direction };
        let tree = tree_of(&triangles);

        let mut met = Vec::new();
        tree.cast(&ray, |slot, _| {
            met.push(tree.id(slot));
            f64::INFINITY
        });
        met.sort_unstable();

        let all = (0..triangles.len()).filter(|&id| ray.hit_triangle(triangles[id]).is_some());
        prop_assert_eq!(met, all.collect::<Vec<_>>());
    }

    #[test]
    fn each_close_pair_comes_once(triangles in any_tree()) {
        let tree = tree_of(&triangles);
        let pairs = Mutex::new(Vec::new());
        tree.each_close_pair(&Job::default(), |a, b| pairs.lock().unwrap().push((a.min(b), a.max(b)))).unwrap();
        let mut pairs = pairs.into_inner().unwrap();
        pairs.sort_unstable();

        let all = (0..tree.count()).flat_map(|a| (a + 1..tree.count()).map(move |b| (a, b)));
        let close = all.filter(|&(a, b)| tree.triangles[a].bounds().meets(&tree.triangles[b].bounds()));
        prop_assert_eq!(pairs, close.collect::<Vec<_>>());
    }
}

#[test]
fn a_point_is_nearest_to_a_face_an_edge_or_a_corner() {
    let tree = tree_of(&[[DVec3::ZERO, DVec3::X, DVec3::Y]]);
    let points = [[0.2, 0.2, -2.0], [0.5, -3.0, 4.0], [4.0, 0.0, 4.0]];

    assert_eq!(
        points.map(|point| tree.distance(point.into())),
        [2.0, 5.0, 5.0]
    );
}
