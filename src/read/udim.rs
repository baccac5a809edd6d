//! `<UDIM>` in an image's name: each unit square of texcoords has a file of its own.
//!
//! The faces are parted by their square, and each square gets a variant of the material. Nothing else knows of tiles.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use glam::{Affine2, Vec2};

use super::Load;
use super::spelling::Written;
use crate::diagnostic::Result;
use crate::scene::geometry::push_part;
use crate::scene::map::Wrap;
use crate::scene::material::Provenance;
use crate::scene::{ImageId, Map, Material, MaterialId, Part, Shape, ShapeId};

const TOKEN: &[u8] = b"<udim>";
const FIRST_TILE_NUMBER: u32 = 1001;
const TILES_ACROSS: u32 = 10;
const TILES_UP: u32 = 100;

/// A name with the token in it.
#[derive(Clone)]
pub struct TiledName {
    before: Vec<u8>,
    after: Vec<u8>,
    named_in: PathBuf,
    line: u32,
}

impl TiledName {
    pub fn new(written: Written, named_in: &Path, line: u32) -> Option<Self> {
        let at = memchr::memmem::find(&written.bytes.to_ascii_lowercase(), TOKEN)?;

        Some(Self {
            before: written.bytes[..at].to_vec(),
            after: written.bytes[at + TOKEN.len()..].to_vec(),
            named_in: named_in.to_owned(),
            line,
        })
    }
}

/// A column and a row.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Tile([u32; 2]);

impl Tile {
    /// The one that holds the middle of the triangle, segment or point at a corner.
    fn of(shape: &Shape, part: &Part, first: usize, map: &Map) -> Self {
        let geometry = &shape.geometry;
        let texcoords = geometry.texcoord_set(map.texcoord_set);
        let corners = first..first + part.topology.corners();

        let count = corners.len() as f32;
        let sum: Vec2 = corners
            .filter_map(|corner| texcoords.get(geometry.vertex(corner)))
            .map(|&uv| Vec2::from(uv))
            .sum();
        let middle = map
            .uv_from_texcoord
            .transform_point2(sum / count)
            .as_uvec2();

        Self([middle.x.min(TILES_ACROSS - 1), middle.y.min(TILES_UP - 1)])
    }

    fn number(self) -> u32 {
        let [column, row] = self.0;
        FIRST_TILE_NUMBER + column + TILES_ACROSS * row
    }
}

/// What a slot of a parted shape stands for: its slot before, and its tile if it has one.
type TiledSlot = (u32, Option<Tile>);

impl Load<'_> {
    pub(super) fn split_udim_tiles(&mut self) -> Result<()> {
        if self.images.tiled.is_empty() {
            return Ok(());
        }

        let mut slots_of_shape = HashMap::default();
        for (id, maps) in self.tiled_slots() {
            let slots = part_by_tile(&mut self.scene.shapes[id.index()], &maps);
            self.budget
                .charge(self.scene.shapes[id].parts.len(), size_of::<Part>())?;
            slots_of_shape.insert(id, slots);
        }

        let mut variants = Variants::new(&self.scene.materials);
        for number in 0..self.scene.instances.len() {
            let instance = self.scene.instances[number].clone();
            let Some(slots) = slots_of_shape.get(&instance.shape) else {
                continue;
            };
            self.budget
                .charge(slots.len(), size_of::<Option<MaterialId>>())?;

            let mut materials = Vec::new();
            for &(slot, tile) in slots {
                materials.push(match (instance.material(slot), tile) {
                    (Some(material), Some(tile)) => Some(variants.for_tile(material, tile, self)?),
                    (material, _) => material,
                });
            }
            self.scene.instances[number].materials = materials.into();
        }

        self.drop_tiled_names();
        Ok(())
    }

    /// For each shape that has tiled materials, a tiled map for each of their slots.
    fn tiled_slots(&self) -> BTreeMap<ShapeId, HashMap<u32, Map>> {
        let mut tiled: BTreeMap<ShapeId, HashMap<u32, Map>> = BTreeMap::new();

        for instance in &self.scene.instances {
            for (material, slot) in instance.materials.iter().zip(0..) {
                let mut maps = material
                    .iter()
                    .flat_map(|&id| &self.scene.materials[id].maps);
                if let Some(map) = maps.find(|map| self.images.tiled.contains_key(&map.image)) {
                    tiled.entry(instance.shape).or_default().insert(slot, *map);
                }
            }
        }
        tiled
    }

    /// Removes the images that only stood for their tiles.
    fn drop_tiled_names(&mut self) {
        let tiled = std::mem::take(&mut self.images.tiled);
        let images = std::mem::take(&mut self.scene.images);

        let mut new_ids = HashMap::default();
        for (id, image) in (0..).map(ImageId).zip(images) {
            if !tiled.contains_key(&id) {
                new_ids.insert(id, ImageId::push(&mut self.scene.images, image));
            }
        }

        for material in &mut self.scene.materials {
            material.maps.retain(|map| new_ids.contains_key(&map.image));
            for map in &mut material.maps {
                map.image = new_ids[&map.image];
            }
        }
    }
}

/// Gives a shape new slots, and returns what they stand for.
fn part_by_tile(shape: &mut Shape, tiled_maps: &HashMap<u32, Map>) -> Vec<TiledSlot> {
    let mut slots = Vec::new();
    let mut numbers = HashMap::default();
    let mut parts = Vec::new();

    for part in &shape.parts {
        let map = tiled_maps.get(&part.slot);
        for first in part.starts() {
            let slot = (part.slot, map.map(|map| Tile::of(shape, part, first, map)));
            let number = *numbers.entry(slot).or_insert_with(|| {
                slots.push(slot);
                slots.len() as u32 - 1
            });
            push_part(
                &mut parts,
                part.topology,
                number,
                first..first + part.topology.corners(),
            );
        }
    }

    shape.parts = parts;
    slots
}

/// The materials for single tiles. A material's first tile takes its place, and the others follow as variants.
struct Variants {
    originals: Vec<Material>,
    is_replaced: Vec<bool>,
    made: HashMap<(MaterialId, Tile), MaterialId>,
}

impl Variants {
    fn new(materials: &[Material]) -> Self {
        Self {
            originals: materials.to_vec(),
            is_replaced: vec![false; materials.len()],
            made: HashMap::default(),
        }
    }

    fn for_tile(
        &mut self,
        original: MaterialId,
        tile: Tile,
        load: &mut Load,
    ) -> Result<MaterialId> {
        if let Some(&id) = self.made.get(&(original, tile)) {
            return Ok(id);
        }

        let mut material = self.originals[original].clone();
        load.budget
            .charge(1, size_of::<Material>() + size_of_val(&material.maps[..]))?;

        for map in &mut material.maps {
            let Some(name) = load.images.tiled.get(&map.image).cloned() else {
                continue;
            };
            let written = [
                &name.before,
                tile.number().to_string().as_bytes(),
                &name.after,
            ]
            .concat();
            let corner = Vec2::from(tile.0.map(|place| place as f32));

            map.image = load.image(written[..].into(), &name.named_in, name.line)?;
            map.uv_from_texcoord = Affine2::from_translation(-corner) * map.uv_from_texcoord;
            map.sampler.wrap = [Wrap::Clamp; 2];
        }

        let id = if std::mem::replace(&mut self.is_replaced[original.index()], true) {
            material.provenance = Provenance::VariantOf(original);
            MaterialId::push(&mut load.scene.materials, material)
        } else {
            load.scene.materials[original.index()] = material;
            original
        };

        self.made.insert((original, tile), id);
        Ok(id)
    }
}
