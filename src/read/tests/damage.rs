//! No content may cause a panic, a hang, or an index outside its buffer: `exercise` panics on each of those.

use proptest::prelude::*;
use rayon::prelude::*;

use crate::soundness::exercise;
use crate::testing::{case_files, seeded};

const USER_OF_MATERIALS: &[u8] = b"mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl red\nf 1 2 3\n";

/// The name to load each small case under, and its bytes.
fn samples() -> Vec<(String, Vec<u8>)> {
    let files = case_files(&[&crate::read::model_extensions()[..], &["mtl"]].concat());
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
