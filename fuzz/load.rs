//! Feeds one parser, which `FUZZED_FILE` picks by the name that it gives the input.
#![no_main]

use std::sync::LazyLock;

static NAME: LazyLock<String> =
    LazyLock::new(|| std::env::var("FUZZED_FILE").expect("fuzz/run sets FUZZED_FILE"));

const USER_OF_MATERIALS: &[u8] =
    b"mtllib input.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl a\nf 1 2 3\nusemtl red\nf 3 2 1\n";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let files = [("model.obj", USER_OF_MATERIALS), (NAME.as_str(), bytes)];
    meshlens::internals::exercise(if NAME.ends_with(".mtl") {
        &files
    } else {
        &files[1..]
    });
});
