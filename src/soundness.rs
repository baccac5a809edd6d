//! Takes arbitrary bytes through all that the program does to a file short of OpenGL, for tests and fuzzers.

use crate::inspect::diff::Diff;
use crate::inspect::health::Report;
use crate::inspect::outline::{Outline, Query};
use crate::inspect::section::Cut;
use crate::inspect::stats::Stats;
use crate::job::Job;
use crate::picture;
use crate::read::{self, Options};
use crate::render::Prepared;
use crate::scene::{Buffers, invariants};
use crate::view::{Overlay, Section};

const OVERLAYS: [Overlay; 5] = [
    Overlay::Edges,
    Overlay::NormalLines,
    Overlay::Seams,
    Overlay::Smoothed(30),
    Overlay::Skeleton,
];

/// A damaged header may state any size, and decoding that much would only be slow.
const LONGEST_DECODED_SIDE: u32 = 512;

/// Loads the first of some files, and panics if the scene breaks a promise. Returns whether there was a scene.
pub fn exercise(files: &[(&str, &[u8])]) -> bool {
    // The length picks among the ways to read, so that a fuzzer reaches them all.
    let length = files.first().map_or(0, |file| file.1.len());
    let buffers = if length.is_multiple_of(2) {
        Buffers::Indexed
    } else {
        Buffers::Flat
    };
    let overlay = OVERLAYS[length % OVERLAYS.len()];
    let options = Options {
        buffers,
        chunk_bytes: length.is_multiple_of(7).then_some(200),
        max_memory_megabytes: Some(64),
        ..Options::default()
    };

    let job = Job::default();
    let Ok(scene) = read::load_from_memory(files, &options, &job) else {
        return false;
    };
    invariants::assert_sound(&scene);
    for image in scene.images.iter().filter_map(|image| image.found.as_ref()) {
        if image.size.iter().all(|&side| side <= LONGEST_DECODED_SIDE)
            && let Ok(picture) = picture::decode(&image.data, &job)
        {
            assert!(!picture.pixels.is_empty());
        }
    }

    let prepared = Prepared::at_rest(scene);
    prepared.assert_draws_stay_in_buffers();

    let scene = &*prepared.scene;
    let pose = &*prepared.pose;
    assert!(Stats::of(scene, pose).area >= 0.0);

    let instances: Vec<_> = scene.instance_ids().collect();
    if let Ok(report) = Report::for_print(scene, &job) {
        report.volume(scene, pose, &instances);
    }
    let plane = Section::facing(glam::DVec3::X)
        .cutting_plane(&pose.loose_bounds(scene, scene.instance_ids()));
    _ = Cut::new(scene, pose, &instances, &plane, &job);
    _ = Diff::new(scene, scene, &job);

    for fault in crate::inspect::robot::faults(scene) {
        assert!(fault.place.file.index() < scene.files.len());
    }

    let whole_tree = Query {
        unfolded: scene.nodes.iter().filter_map(|node| node.parent).collect(),
        ..Query::default()
    };
    let row_count = Outline::new(scene).rows(scene, &whole_tree).len();
    assert_eq!(row_count, scene.nodes.len());

    Prepared::at_rest(overlay.derive(scene, pose)).assert_draws_stay_in_buffers();
    true
}
