//! What the tests inside the crate share.

use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};

use crate::diagnostic::Result;
use crate::job::Job;
use crate::read::{self, Options};
use crate::scene::{Scene, invariants};

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(0x6d65_7368), failure_persistence: None, ..Config::default() }
}

/// A path under tests/cases.
pub fn case(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(path)
}

pub fn try_load(files: &[(&str, &[u8])], options: &Options) -> Result<Scene> {
    read::load_from_memory(files, options, &Job::default()).inspect(invariants::assert_sound)
}

pub fn load(name: &str, text: &str) -> Scene {
    try_load(&[(name, text.as_bytes())], &Options::default()).unwrap()
}

/// A square of `side` by `side` quads as OBJ text, with heights from a function of x and y in 0 to 1.
pub fn terrain(side: usize, height: impl Fn(f64, f64) -> f64) -> String {
    let mut text = String::new();
    for vertex in 0..(side + 1).pow(2) {
        let [x, y] = [vertex % (side + 1), vertex / (side + 1)].map(|step| step as f64 / side as f64);
        text += &format!("v {x} {y} {}\n", height(x, y));
    }
    for first in (0..side * side).map(|quad| quad + quad / side + 1) {
        text += &format!("f {first} {} {} {}\n", first + 1, first + side + 2, first + side + 1);
    }
    text
}
