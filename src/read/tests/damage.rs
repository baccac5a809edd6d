//! No content may cause a panic, a hang, or an index outside its buffer: `exercise` panics on each of those.

use proptest::prelude::*;
use rayon::prelude::*;

use crate::soundness::exercise;
use crate::testing::{case, case_files, seeded};

const USER_OF_MATERIALS: &[u8] = b"mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl red\nf 1 2 3\n";

/// The name to load each small case under, and its bytes.
fn samples() -> Vec<(String, Vec<u8>)> {
    let files = case_files(&[&crate::read::model_extensions()[..], &["mtl", "model"]].concat());
    let named = |file: &std::path::PathBuf| format!("a.{}", file.extension().unwrap().display());
    files
        .iter()
        .map(|file| (named(file), std::fs::read(file).unwrap()))
        .collect()
}

fn loads(name: &str, bytes: &[u8]) -> bool {
    let files = [("a.obj", USER_OF_MATERIALS), (name, bytes)];
    exercise(if name == "a.mtl" { &files } else { &files[1..] })
}

#[test]
fn every_case_cut_at_every_length() {
    let cuts_that_load = |(name, bytes): &(String, Vec<u8>)| {
        let loaded = (0..bytes.len())
            .filter(|&length| loads(name, &bytes[..length]))
            .count();
        assert!(
            name != "a.dae" || loaded <= 4,
            "XML that is cut off is an error"
        );
        loaded
    };
    assert!(
        samples().par_iter().map(cuts_that_load).sum::<usize>() > 1000,
        "many cuts of an OBJ leave a model"
    );
}

/// A change of length rarely gets past a binary container, so these keep theirs, and the damage reaches the decoders.
#[test]
fn every_byte_of_compressed_data_changed() {
    for path in [
        "fbx/binary-grid/model.fbx",
        "gltf-compressed/draco-edgebreaker/model.glb",
        "gltf-compressed/draco-vertex-colours/model.glb",
        "gltf-compressed/meshopt-khr-colour/model.glb",
        "gltf-compressed/meshopt-lines/model.glb",
        "gltf-compressed/ktx2-etc1s/model.glb",
        "gltf-compressed/ktx2-uastc-zstd/model.glb",
    ] {
        let whole = std::fs::read(case(path)).unwrap();
        let loads_when_changed_at = |&at: &usize| {
            let mut bytes = whole.clone();
            bytes[at] ^= 1 << (at % 8);
            loads("a", &bytes)
        };

        let loaded = (0..whole.len())
            .into_par_iter()
            .filter(loads_when_changed_at)
            .count();
        assert!(
            0 < loaded && loaded < whole.len(),
            "some changes to {path} are harmless, and some are errors"
        );
    }
}

#[test]
fn damaged_bytes_and_numbers() {
    const WORDS: [&str; 12] = [
        "-1",
        "0",
        "7",
        "4294967295",
        "2147483648",
        "1e38",
        "1e308",
        "-1e-320",
        "nan",
        "inf",
        "",
        "1 1",
    ];
    let samples = samples();
    let edit = (
        any::<prop::sample::Index>(),
        any::<u8>(),
        prop::option::weighted(0.8, prop::sample::select(&WORDS[..])),
    );
    proptest!(seeded(20_000), |(sample in 0..samples.len(), edits in prop::collection::vec(edit, 1..4))| {
        let (name, mut bytes) = samples[sample].clone();
        for (place, byte, word) in edits {
            let digits: Vec<usize> = (0..bytes.len()).filter(|&at| bytes[at].is_ascii_digit()).collect();
            match word {
                Some(word) if !digits.is_empty() => drop(bytes.splice(*place.get(&digits)..=*place.get(&digits), word.bytes())),
                _ if bytes.is_empty() => bytes.push(byte),
                _ => *place.get_mut(&mut bytes) = byte,
            }
        }
        loads(&name, &bytes);
    });
}
