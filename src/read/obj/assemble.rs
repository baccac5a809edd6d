//! Replays scanned chunks in order: settles lines and relative indices, and sorts elements into groups.

use foldhash::HashMap;

use super::scan::{self, ABSENT, Chunk, Corner, Elements, Event, UNCOLORED};
use crate::build::{Draft, FaceRun, Primitive};
use crate::diagnostic::{Result, Warnings};
use crate::limits::{self, Budget};
use crate::scene::Spot;
use crate::scene::source_map::Trail;

/// In place of a normal's index: with the lower bits, the smoothing group that is to give the normal.
pub const SMOOTHED: u32 = 1 << 31;
/// From this size on, a coordinate's rounding to 32 bits is kept, in case that its object is small and far off.
const LARGE_COORDINATE: f32 = 64.0;

/// The lists that corners point into.
#[derive(Default)]
pub struct Lists {
    pub positions: Vec<[f32; 3]>,
    /// What rounding took from each position. Ends with the last one where that matters.
    pub remainders: Vec<[f32; 3]>,
    pub colors: Vec<[f32; 3]>,
    pub painted: Vec<[u8; 3]>,
    pub texcoords: Vec<[f32; 2]>,
    pub normals: Vec<[f32; 3]>,
}

/// The elements of one `o` and `g`.
#[derive(Default)]
pub struct Group {
    pub object: u32,
    pub name: Vec<u8>,
    /// Index triples, most of their repeats folded. Each becomes a vertex.
    pub keys: Vec<Corner>,
    /// For each corner, its key.
    pub corners: Vec<u32>,
    /// Holds the runs of faces, whose slots are numbers of [`MaterialUses`].
    pub draft: Draft,
}

/// The names after `usemtl`, numbered from 1 in order of first use; 0 is no material.
#[derive(Default)]
pub struct MaterialUses {
    /// With the line of that `usemtl`.
    pub names: Vec<(Vec<u8>, u32)>,
    numbers: HashMap<Vec<u8>, u32>,
    /// The statement in force, until an element uses it.
    pending: Option<(Vec<u8>, u32)>,
    current: u32,
    /// The text after each `mtllib`, with its line.
    pub libraries: Vec<(Vec<u8>, u32)>,
}

impl MaterialUses {
    /// Takes note of `usemtl` and `mtllib`; other events are not its concern.
    pub fn note(&mut self, event: Event, line: u32) {
        match event {
            Event::Material(name) => self.pending = Some((name, line)),
            Event::Library(names) => self.libraries.push((names, line)),
            _ => {}
        }
    }

    /// The number of the material in force, for an element that uses it.
    pub fn current(&mut self) -> u32 {
        match self.pending.take() {
            Some((name, _)) if name.is_empty() => self.current = 0,
            Some((name, line)) => {
                self.current = *self.numbers.entry(name).or_insert_with_key(|name| {
                    self.names.push((name.clone(), line));
                    self.names.len() as u32
                });
            }
            None => {}
        }
        self.current
    }
}

#[derive(Default)]
pub struct Assembly {
    pub lists: Lists,
    pub groups: Vec<Group>,
    /// The name after each `o`; number 0 is what precedes the first.
    pub objects: Vec<Vec<u8>>,
    pub materials: MaterialUses,
    pub faces: u32,
    pub warnings: Warnings,
    /// For each position, the key that it was last used in: the first guess for its next corner.
    last_key: Vec<u32>,
    groups_of_object: HashMap<Vec<u8>, usize>,
    group_name: Vec<u8>,
    group: Option<usize>,
    smoothing: u32,
    pub lines: u32,
}

impl Assembly {
    pub fn new() -> Self {
        Self {
            objects: vec![Vec::new()],
            ..Self::default()
        }
    }

    pub fn commit(&mut self, chunk: &mut Chunk, budget: &Budget) -> Result<()> {
        let lists = &self.lists;
        let before = [
            lists.positions.len(),
            lists.texcoords.len(),
            lists.normals.len(),
        ];
        limits::ELEMENTS.check(before.iter().sum())?;
        budget.charge(
            16 * chunk.positions.len()
                + 12 * (chunk.colors.len() + chunk.normals.len())
                + 8 * chunk.texcoords.len()
                + 4 * chunk.corners.len(),
            1,
        )?;
        self.lists.append(chunk);
        self.last_key.resize(self.lists.positions.len(), 0);
        let mut corners = &chunk.corners[..];
        for (line, event) in chunk.events.drain(..) {
            let line = self.lines.saturating_add(line);
            budget.charge(1, size_of::<FaceRun>())?;
            match event {
                Event::Elements(elements) => {
                    let own;
                    (own, corners) =
                        corners.split_at(elements.count as usize * elements.corners_each as usize);
                    self.add_elements(
                        elements,
                        line,
                        own,
                        before.map(|count| count as u32),
                        budget,
                    )?;
                }
                Event::Object(name) => {
                    self.objects.push(name);
                    (self.group, self.group_name, self.groups_of_object) = Default::default();
                }
                Event::Group(name) => (self.group, self.group_name) = (None, name),
                Event::Smoothing(group) => self.smoothing = group,
                Event::Material(_) | Event::Library(_) => self.materials.note(event, line),
            }
        }
        self.warnings
            .merge_shifted(std::mem::take(&mut chunk.warnings), "", self.lines);
        self.lines = self.lines.saturating_add(chunk.lines);
        Ok(())
    }

    fn current_group(&mut self, budget: &Budget) -> Result<usize> {
        if let Some(group) = self
            .group
            .or_else(|| self.groups_of_object.get(&self.group_name).copied())
        {
            return Ok(*self.group.insert(group));
        }
        limits::INSTANCES.check(self.groups.len() + 1)?;
        // The group itself, and later its shape, node and instance.
        budget.charge(1, 1000)?;
        // Small groups tend to be alike, so the last one's size saves growing step by step.
        let (keys, corners) = self
            .groups
            .last()
            .filter(|last| last.corners.len() < 4096)
            .map_or((0, 0), |last| (last.keys.len(), last.corners.len()));
        self.groups_of_object
            .insert(self.group_name.clone(), self.groups.len());
        let (object, name) = (self.objects.len() as u32 - 1, self.group_name.clone());
        self.groups.push(Group {
            object,
            name,
            keys: Vec::with_capacity(keys),
            corners: Vec::with_capacity(corners),
            draft: Draft::default(),
        });
        Ok(*self.group.insert(self.groups.len() - 1))
    }

    fn add_elements(
        &mut self,
        elements: Elements,
        line: u32,
        corners: &[Corner],
        before: [u32; 3],
        budget: &Budget,
    ) -> Result<()> {
        let group = self.current_group(budget)?;
        let Group {
            keys,
            corners: key_of_corner,
            draft,
            ..
        } = &mut self.groups[group];
        limits::ELEMENTS.check(key_of_corner.len() + corners.len())?;
        let is_face = elements.primitive == Primitive::Polygon;
        let no_normal = if is_face && self.smoothing != 0 {
            SMOOTHED | self.smoothing
        } else {
            ABSENT
        };
        let (keys_before, last_key) = (keys.len(), &mut self.last_key[..]);
        key_of_corner.extend(corners.iter().map(|&[position, texcoord, normal]| {
            let normal = if normal == ABSENT {
                no_normal
            } else {
                scan::resolve(normal, before[2])
            };
            let key = [
                scan::resolve(position, before[0]),
                scan::resolve(texcoord, before[1]),
                normal,
            ];
            // A guess left by another group or for other attributes fails the comparison, and so does no harm.
            let mut no_guess = 0;
            let guess = last_key
                .get_mut(key[0].wrapping_sub(1) as usize)
                .unwrap_or(&mut no_guess);
            if keys.get(*guess as usize) != Some(&key) {
                *guess = keys.len() as u32;
                keys.push(key);
            }
            *guess
        }));
        budget.charge(keys.len() - keys_before, size_of::<Corner>())?;
        let trail = Trail {
            first: Spot::Line(line),
            step: elements.line_step,
            face: self.faces,
        };
        draft.push_run(FaceRun {
            primitive: elements.primitive,
            corners_each: elements.corners_each,
            faces: elements.count,
            slot: self.materials.current(),
            trail,
        });
        self.faces = self
            .faces
            .saturating_add(if is_face { elements.count } else { 0 });
        Ok(())
    }
}

impl Lists {
    fn append(&mut self, chunk: &Chunk) {
        let first = self.positions.len();
        self.positions.extend(
            chunk
                .positions
                .iter()
                .map(|position| position.map(|x| x as f32)),
        );
        let (exact, rounded) = (
            chunk.positions.as_flattened(),
            self.positions[first..].as_flattened(),
        );
        let has_remainder = |(&exact, &rounded): (&f64, &f32)| {
            (rounded.abs() >= LARGE_COORDINATE) & (exact != f64::from(rounded))
        };
        if exact
            .iter()
            .zip(rounded)
            .fold(false, |any, pair| any | has_remainder(pair))
        {
            self.remainders.resize(self.positions.len(), [0.0; 3]);
            for (remainder, pair) in self.remainders[first..]
                .as_flattened_mut()
                .iter_mut()
                .zip(exact.iter().zip(rounded))
            {
                *remainder = if has_remainder(pair) {
                    (pair.0 - f64::from(*pair.1)) as f32
                } else {
                    0.0
                };
            }
        }
        if !chunk.colors.is_empty() {
            self.colors.resize(first, UNCOLORED);
            self.colors.extend(&chunk.colors);
        }
        self.painted.extend(&chunk.painted);
        self.texcoords.extend(&chunk.texcoords);
        self.normals.extend(&chunk.normals);
    }
}
