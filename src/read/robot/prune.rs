//! Drops what mesh files have brought along and the robot does not show.

use std::sync::Arc;

use crate::scene::material::Provenance;
use crate::scene::{MaterialId, Scene, ShapeId};

pub fn drop_unused(scene: &mut Scene) {
    // These belong to the scene that a mesh was modelled in.
    scene.cameras.clear();
    scene.lights.clear();
    scene.document = None;

    drop_unplaced_shapes(scene);
    drop_unused_materials(scene);
}

/// Numbers the items of a list anew, in the order in which they are asked for.
struct Renumbering {
    new_numbers: Vec<Option<u32>>,
    count: u32,
}

impl Renumbering {
    fn new(length: usize) -> Self {
        Self {
            new_numbers: vec![None; length],
            count: 0,
        }
    }

    fn keep(&mut self, old: usize) -> u32 {
        *self.new_numbers[old].get_or_insert_with(|| {
            self.count += 1;
            self.count - 1
        })
    }

    fn apply<T>(&self, items: &mut Vec<T>) {
        let numbered = self.new_numbers.iter().zip(items.drain(..));
        let mut kept: Vec<(u32, T)> = numbered
            .filter_map(|(&number, item)| Some((number?, item)))
            .collect();
        kept.sort_by_key(|&(number, _)| number);
        items.extend(kept.into_iter().map(|(_, item)| item));
    }
}

/// A submesh leaves the other shapes of its file unplaced.
fn drop_unplaced_shapes(scene: &mut Scene) {
    let mut shapes = Renumbering::new(scene.shapes.len());
    for instance in &mut scene.instances {
        instance.shape = ShapeId(shapes.keep(instance.shape.index()));
    }
    shapes.apply(&mut scene.shapes);

    for flaw in [&mut scene.bad_normals, &mut scene.unused_positions] {
        flaw.samples.retain_mut(|(shape, _)| {
            let Some(old) = *shape else { return true };
            *shape = shapes.new_numbers[old.index()].map(ShapeId);
            shape.is_some()
        });
    }
}

/// Also brings the materials into the order of their first use.
fn drop_unused_materials(scene: &mut Scene) {
    let mut materials = Renumbering::new(scene.materials.len());
    for instance in &mut scene.instances {
        for id in Arc::make_mut(&mut instance.materials).iter_mut().flatten() {
            if let Provenance::VariantOf(original) = scene.materials[*id].provenance {
                materials.keep(original.index());
            }
            *id = MaterialId(materials.keep(id.index()));
        }
    }
    materials.apply(&mut scene.materials);

    for material in &mut scene.materials {
        if let Provenance::VariantOf(original) = material.provenance {
            let original = materials.new_numbers[original.index()].map(MaterialId);
            material.provenance = original.map_or(Provenance::File, Provenance::VariantOf);
        }
    }
}
