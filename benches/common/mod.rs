//! Models and timing for the benchmarks.
#![allow(dead_code, reason = "each benchmark uses a part")]

use std::f64::consts::TAU;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use glam::DVec3;

/// A point of a rippled ring and its rough normal, for the `number`th of `side * side`.
pub fn ring_point(number: usize, side: usize) -> (DVec3, DVec3) {
    let [u, v] = [number / side, number % side].map(|step| step as f64 * TAU / side as f64);
    let outward = DVec3::new(u.cos(), 0.0, u.sin());
    let normal = outward * v.cos() + DVec3::Y * v.sin();
    (
        outward * 30.0 + normal * (12.0 + 0.6 * (23.0 * u).sin() * (11.0 * v).sin()),
        normal,
    )
}

pub fn ring_triangles(side: usize) -> impl Iterator<Item = [usize; 3]> {
    (0..side * side).flat_map(move |quad| {
        let at = |along: usize, around: usize| {
            (quad / side + along) % side * side + (quad + around) % side
        };
        [
            [at(0, 0), at(0, 1), at(1, 1)],
            [at(0, 0), at(1, 1), at(1, 0)],
        ]
    })
}

fn ring_obj(side: usize, has_attributes: bool) -> Result<String, std::fmt::Error> {
    let mut text = String::new();
    for (number, (point, normal)) in
        (0..side * side).map(|number| (number, ring_point(number, side)))
    {
        writeln!(text, "v {:.6} {:.6} {:.6}", point.x, point.y, point.z)?;
        if has_attributes {
            writeln!(
                text,
                "vt {:.6} {:.6}",
                (number / side) as f64 / side as f64,
                (number % side) as f64 / side as f64
            )?;
            writeln!(text, "vn {:.4} {:.4} {:.4}", normal.x, normal.y, normal.z)?;
        }
    }
    for [a, b, c] in ring_triangles(side).map(|triangle| triangle.map(|vertex| vertex + 1)) {
        match has_attributes {
            true => writeln!(text, "f {a}/{a}/{a} {b}/{b}/{b} {c}/{c}/{c}")?,
            false => writeln!(text, "f {a} {b} {c}")?,
        }
    }
    Ok(text)
}

/// The files on the command line, or else rings of 2M triangles, written into a folder.
pub fn models(folder: &Path, own: &[(&str, bool)]) -> Vec<PathBuf> {
    let given: Vec<PathBuf> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with("--"))
        .map(Into::into)
        .collect();
    let write = |&(name, has_attributes): &(&str, bool)| {
        std::fs::write(folder.join(name), ring_obj(1000, has_attributes).unwrap()).unwrap();
        folder.join(name)
    };
    if given.is_empty() {
        own.iter().map(write).collect()
    } else {
        given
    }
}

pub fn run_meshlens(subcommand: &str, file: &Path, more: &[&str]) {
    let output = Command::new(env!("CARGO_BIN_EXE_meshlens"))
        .arg(subcommand)
        .arg(file)
        .args(more)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

pub fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

/// The best of each of two times over some rounds. They take turns, so that a busy spell meets both.
pub fn best_of(rounds: usize, round: impl FnMut(usize) -> [f64; 2]) -> [f64; 2] {
    (0..rounds)
        .map(round)
        .fold([f64::INFINITY; 2], |best, times| {
            [best[0].min(times[0]), best[1].min(times[1])]
        })
}
