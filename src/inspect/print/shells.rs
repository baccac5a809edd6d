//! The connected pieces of a surface, and which way each of them faces.

use foldhash::HashMap;
use glam::DVec3;
use rayon::prelude::*;

use super::middle;
use crate::bvh::Bvh;
use crate::diagnostic::Result;
use crate::inspect::near::Sets;
use crate::job::Job;
use crate::math::{Ray, area_normal};

/// Rays vote on what a shell lies in, since one may graze an edge or leave by a hole. None runs along an axis or a diagonal.
const VOTING_DIRECTIONS: [DVec3; 5] = [
    DVec3::new(0.83, 0.47, 0.29),
    DVec3::new(-0.37, 0.89, -0.23),
    DVec3::new(0.19, -0.41, 0.91),
    DVec3::new(-0.79, -0.53, 0.31),
    DVec3::new(0.43, -0.17, -0.87),
];

/// One face at an edge, and whether it runs from the edge's lower point to its higher one.
#[derive(Clone, Copy)]
pub struct Side {
    pub face: u32,
    pub is_rising: bool,
}

/// Joins faces into shells, edge by edge.
pub struct Shells {
    sets: Sets,
    /// The faces at edges that do not join just two, each with the number of its edge.
    loose_sides: Vec<(usize, Side)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Facing {
    /// The shell is not closed, or encloses nothing.
    Open,
    /// Away from the material, as it should.
    Outward,
    /// Inward, within the material of another shell.
    Cavity,
    InsideOut,
    /// The cavity of an inside-out shell, which was turned with it.
    Turned,
}

pub struct Facings {
    pub faces: Vec<Facing>,
    /// The number of each face's shell.
    pub shell_of: Vec<u32>,
    pub inside_out_shells: u64,
}

#[derive(Default)]
struct Shell {
    is_open: bool,
    /// Positive if it faces away from what it encloses.
    volume: f64,
    area: f64,
    slots: Vec<u32>,
}

impl Shells {
    pub fn new(faces: usize) -> Self {
        Self {
            sets: Sets::new(faces),
            loose_sides: Vec::new(),
        }
    }

    pub fn add_edge(&mut self, sides: impl Iterator<Item = Side>) {
        let edge = self.loose_sides.len();
        self.loose_sides.extend(sides.map(|side| (edge, side)));

        if let [(_, a), (_, b)] = self.loose_sides[edge..] {
            self.sets.join(a.face, b.face);
            if a.is_rising != b.is_rising {
                self.loose_sides.truncate(edge);
            }
        }
    }

    pub fn facing(mut self, tree: &Bvh, noise: f64, job: &Job) -> Result<Facings> {
        let (shells, shell_of) = self.gather(tree);
        let encloses = |shell: &Shell| !shell.is_open && shell.volume.abs() > shell.area * noise;
        let faces_inward = |shell: &Shell| encloses(shell) && shell.volume < 0.0;
        let has_inward = shells.iter().any(faces_inward);

        let facing_of = |shell: &Shell| {
            job.check()?;
            if !encloses(shell) {
                return Ok(Facing::Open);
            }
            if !has_inward {
                return Ok(Facing::Outward);
            }

            let around = winding_around(shell, tree, &shell_of, noise);
            Ok(match faces_inward(shell) {
                true if around <= 0 => Facing::InsideOut,
                false if around < 0 => Facing::Turned,
                true => Facing::Cavity,
                false => Facing::Outward,
            })
        };
        let facings: Vec<Facing> = shells.par_iter().map(facing_of).collect::<Result<_>>()?;

        let inside_out = facings
            .iter()
            .filter(|&&facing| facing == Facing::InsideOut);
        Ok(Facings {
            inside_out_shells: inside_out.count() as u64,
            faces: shell_of
                .iter()
                .map(|&shell| facings[shell as usize])
                .collect(),
            shell_of,
        })
    }

    /// The shells, and the number of each face's.
    fn gather(&mut self, tree: &Bvh) -> (Vec<Shell>, Vec<u32>) {
        let mut shells: Vec<Shell> = Vec::new();
        let mut shell_of: Vec<u32> = Vec::with_capacity(tree.count());
        for face in 0..tree.count() as u32 {
            let first = self.sets.first(face);
            if first == face {
                shell_of.push(shells.len() as u32);
                shells.push(Shell::default());
            } else {
                shell_of.push(shell_of[first as usize]);
            }
        }

        for slot in 0..tree.count() {
            let shell = &mut shells[shell_of[tree.id(slot)] as usize];
            shell.slots.push(slot as u32);

            let apex = tree.points(shell.slots[0] as usize)[0];
            let points = tree.points(slot);
            let normal = area_normal(points);
            shell.volume += (points[0] - apex).dot(normal) / 6.0;
            shell.area += normal.length() / 2.0;
        }

        // A shell that shares an edge with another is still closed, if it runs along it as often one way as the other.
        let mut balances: HashMap<(usize, u32), i64> = HashMap::default();
        for &(edge, side) in &self.loose_sides {
            let balance = balances.entry((edge, shell_of[side.face as usize]));
            *balance.or_default() += if side.is_rising { 1 } else { -1 };
        }
        for ((_, shell), balance) in balances {
            shells[shell as usize].is_open |= balance != 0;
        }
        (shells, shell_of)
    }
}

/// The winding number of the other shells at this one: 1 within material, 0 in the air, -1 within an inside-out shell.
fn winding_around(shell: &Shell, tree: &Bvh, shell_of: &[u32], noise: f64) -> i64 {
    let own = shell_of[tree.id(shell.slots[0] as usize)];

    let mut votes: [i64; VOTING_DIRECTIONS.len()] = std::array::from_fn(|vote| {
        let slot = shell.slots[vote * shell.slots.len() / VOTING_DIRECTIONS.len()];
        let points = tree.points(slot as usize);

        // It starts just within the shell, so that a neighbour that touches this face is not taken to hold it.
        let inward = area_normal(points).normalize_or_zero() * -shell.volume.signum();
        let ray = Ray {
            origin: middle(points) + inward * 2.0 * noise,
            direction: VOTING_DIRECTIONS[vote].normalize(),
        };

        let mut winding = 0;
        tree.cast(&ray, |met, _| {
            if shell_of[tree.id(met)] != own {
                let leaves = area_normal(tree.points(met)).dot(ray.direction) > 0.0;
                winding += if leaves { 1 } else { -1 };
            }
            f64::INFINITY
        });
        winding
    });

    votes.sort_unstable();
    votes[votes.len() / 2]
}
