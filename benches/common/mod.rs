//! Models and timing for the benchmarks.
#![allow(dead_code, reason = "each benchmark uses a part")]

use std::f64::consts::TAU;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use glam::DVec3;

/// A generated ring has this many vertices along and around it, which makes 2M triangles.
const RING_SIDE: usize = 1000;

/// What a generated OBJ holds for each vertex.
#[derive(Clone, Copy, PartialEq)]
pub enum Attributes {
    Positions,
    /// Positions, texture coordinates and normals.
    All,
}

pub struct RingVertex {
    pub position: DVec3,
    /// The normal of the ring without its ripples.
    pub normal: DVec3,
}

/// One of the `side * side` vertices of a rippled ring.
pub fn ring_vertex(number: usize, side: usize) -> RingVertex {
    const RING_RADIUS: f64 = 30.0;
    const TUBE_RADIUS: f64 = 12.0;

    let [u, v] = [number / side, number % side].map(|step| step as f64 * TAU / side as f64);
    let outward = DVec3::new(u.cos(), 0.0, u.sin());
    let normal = outward * v.cos() + DVec3::Y * v.sin();

    let ripple = 0.6 * (23.0 * u).sin() * (11.0 * v).sin();
    let position = outward * RING_RADIUS + normal * (TUBE_RADIUS + ripple);
    RingVertex { position, normal }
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

fn ring_obj(side: usize, attributes: Attributes) -> Result<String, std::fmt::Error> {
    let mut text = String::new();

    for number in 0..side * side {
        let RingVertex { position, normal } = ring_vertex(number, side);
        let DVec3 { x, y, z } = position;
        writeln!(text, "v {x:.6} {y:.6} {z:.6}")?;
        if attributes == Attributes::All {
            let u = (number / side) as f64 / side as f64;
            let v = (number % side) as f64 / side as f64;
            writeln!(text, "vt {u:.6} {v:.6}")?;
            writeln!(text, "vn {:.4} {:.4} {:.4}", normal.x, normal.y, normal.z)?;
        }
    }

    for triangle in ring_triangles(side) {
        let [a, b, c] = triangle.map(|vertex| vertex + 1);
        match attributes {
            Attributes::Positions => writeln!(text, "f {a} {b} {c}")?,
            Attributes::All => writeln!(text, "f {a}/{a}/{a} {b}/{b}/{b} {c}/{c}/{c}")?,
        }
    }
    Ok(text)
}

/// The files on the command line, or else rings of 2M triangles, written into a folder.
pub fn models(folder: &Path, rings: &[(&str, Attributes)]) -> Vec<PathBuf> {
    let given: Vec<PathBuf> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with("--"))
        .map(Into::into)
        .collect();
    if !given.is_empty() {
        return given;
    }

    let mut written = Vec::new();
    for &(name, attributes) in rings {
        let path = folder.join(name);
        std::fs::write(&path, ring_obj(RING_SIDE, attributes).unwrap()).unwrap();
        written.push(path);
    }
    written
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

/// The best of each of some times over some rounds. They take turns, so that a busy machine slows all alike.
pub fn best_of<const N: usize>(rounds: usize, round: impl FnMut(usize) -> [f64; N]) -> [f64; N] {
    (0..rounds)
        .map(round)
        .fold([f64::INFINITY; N], |best, times| {
            std::array::from_fn(|racer| best[racer].min(times[racer]))
        })
}
