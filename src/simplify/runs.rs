//! Cuts the corners of a new shape into parts as their material changes.

use std::ops::Range;

use crate::scene::geometry::push_part;
use crate::scene::{MaterialId, Part, Topology};

/// The parts of a shape, with a material slot for each run of corners that share a material.
#[derive(Default)]
pub struct MaterialRuns {
    pub parts: Vec<Part>,
    /// By slot.
    pub materials: Vec<Option<MaterialId>>,
}

impl MaterialRuns {
    pub fn push(
        &mut self,
        topology: Topology,
        material: Option<MaterialId>,
        corners: Range<usize>,
    ) {
        if self.materials.last() != Some(&material) {
            self.materials.push(material);
        }
        let slot = self.materials.len() as u32 - 1;
        push_part(&mut self.parts, topology, slot, corners);
    }
}
