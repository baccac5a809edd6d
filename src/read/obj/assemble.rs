//! Replays scanned chunks in order: settles lines and relative indices, and sorts elements into groups.

use foldhash::HashMap;

use super::scan::{self, ABSENT, Chunk, Corner, Elements, Event, UNCOLORED};
use crate::build::{Draft, FaceRun, Primitive};
use crate::diagnostic::{Result, Warnings};
use crate::limits::{self, Budget};
use crate::scene::Spot;
use crate::scene::source_map::Trail;

/// Set in place of a normal's index, this bit says that the lower bits name the smoothing group that gives the normal.
pub const SMOOTHED: u32 = 1 << 31;
/// The guess for a position that no corner has used yet.
const NO_KEY: u32 = u32::MAX;
/// A group with fewer corners than this is taken as a guess at the size of the next.
const SMALL_GROUP_CORNERS: usize = 4096;

/// The memory charged for a position and its entry in `last_key`.
const POSITION_BYTES: usize = size_of::<[f32; 3]>() + size_of::<u32>();
/// The memory charged for a group, and for the shape, node and instance that it becomes.
const GROUP_BYTES: usize = 1000;

/// The lists that corners point into.
#[derive(Default)]
pub struct Lists {
    pub positions: Vec<[f32; 3]>,
    /// The rounding error of each position. The list ends early if the later positions need none.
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
    /// The index triples, with most repeats removed. Each becomes a vertex.
    pub keys: Vec<Corner>,
    /// For each corner, its key.
    pub corners: Vec<u32>,
    /// Holds the runs of faces, whose slots are numbers of [`MaterialUses`].
    pub draft: Draft,
}

/// The names after `usemtl`, numbered from 1 in order of first use; 0 is no material.
#[derive(Default)]
pub struct MaterialUses {
    /// Each name, with the line of its `usemtl`.
    pub names: Vec<(Vec<u8>, u32)>,
    numbers: HashMap<Vec<u8>, u32>,
    /// The last `usemtl` and its line. It gets a number only once an element uses it.
    pending: Option<(Vec<u8>, u32)>,
    current: u32,
    /// The text after each `mtllib`, with its line.
    pub libraries: Vec<(Vec<u8>, u32)>,
}

impl MaterialUses {
    /// Records `usemtl` and `mtllib`, and ignores other events.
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

/// All that the chunks so far hold, and the statements that are in force at their end.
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
    /// For each key of the chunk so far, its number in its group.
    key_numbers: Vec<u32>,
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

    /// Takes in the file's next chunk.
    pub fn commit(&mut self, chunk: &mut Chunk, budget: &Budget) -> Result<()> {
        let counts_before = [
            self.lists.positions.len(),
            self.lists.texcoords.len(),
            self.lists.normals.len(),
        ];
        limits::ELEMENTS.check(counts_before.iter().sum())?;
        let counts_before = counts_before.map(|count| count as u32);

        budget.charge(bytes_kept(chunk), 1)?;
        self.lists.append(chunk, budget);
        budget.reserve(&mut self.last_key, chunk.positions.len());
        self.last_key.resize(self.lists.positions.len(), NO_KEY);

        self.key_numbers.clear();
        let mut corners_left = &chunk.corners[..];
        for (line, event) in chunk.events.drain(..) {
            let line = self.lines.saturating_add(line);
            budget.charge(1, size_of::<FaceRun>())?;

            match event {
                Event::Elements(elements) => {
                    let count = elements.count as usize * elements.corners_each as usize;
                    let (corners, rest) = corners_left.split_at(count);
                    corners_left = rest;
                    let new_keys = &chunk.keys[self.key_numbers.len()..elements.keys_end as usize];
                    self.add_keys(new_keys, elements.primitive, counts_before, budget)?;
                    self.add_elements(elements, line, corners, budget)?;
                }
                Event::Object(name) => {
                    self.objects.push(name);
                    self.groups_of_object = HashMap::default();
                    self.group_name = Vec::new();
                    self.group = None;
                }
                Event::Group(name) => {
                    self.group_name = name;
                    self.group = None;
                }
                Event::Smoothing(group) => self.smoothing = group,
                Event::Material(_) | Event::Library(_) => self.materials.note(event, line),
            }
        }

        let warnings = std::mem::take(&mut chunk.warnings);
        self.warnings.merge_shifted(warnings, "", self.lines);
        self.lines = self.lines.saturating_add(chunk.lines);
        Ok(())
    }

    /// The index of the group in force. A group is made only once it has an element.
    fn current_group(&mut self, budget: &Budget) -> Result<usize> {
        if let Some(group) = self.group {
            return Ok(group);
        }

        let group = match self.groups_of_object.get(&self.group_name) {
            Some(&group) => group,
            None => self.add_group(budget)?,
        };
        self.group = Some(group);
        Ok(group)
    }

    fn add_group(&mut self, budget: &Budget) -> Result<usize> {
        let index = self.groups.len();
        limits::INSTANCES.check(index + 1)?;
        budget.charge(1, GROUP_BYTES)?;

        let mut group = Group {
            object: self.objects.len() as u32 - 1,
            name: self.group_name.clone(),
            ..Group::default()
        };

        // Small groups tend to be alike, so the last one's size saves growing step by step.
        if let Some(last) = self.groups.last()
            && last.corners.len() < SMALL_GROUP_CORNERS
        {
            group.keys = Vec::with_capacity(last.keys.len());
            group.corners = Vec::with_capacity(last.corners.len());
        }

        self.groups_of_object.insert(self.group_name.clone(), index);
        self.groups.push(group);
        Ok(index)
    }

    /// Finds the number of each of a chunk's keys in the group in force.
    fn add_keys(
        &mut self,
        scanned: &[Corner],
        primitive: Primitive,
        [positions_before, texcoords_before, normals_before]: [u32; 3],
        budget: &Budget,
    ) -> Result<()> {
        let group = self.current_group(budget)?;
        let keys = &mut self.groups[group].keys;
        let keys_before = keys.len();
        budget.reserve(keys, scanned.len());

        let default_normal = if primitive == Primitive::Polygon && self.smoothing != 0 {
            SMOOTHED | self.smoothing
        } else {
            ABSENT
        };

        // A key takes the number of the last key at its position, where that is equal.
        let last_key = &mut self.last_key[..];
        self.key_numbers
            .extend(scanned.iter().map(|&[position, texcoord, normal]| {
                let position = scan::resolve(position, positions_before);
                let texcoord = scan::resolve(texcoord, texcoords_before);
                let normal = match normal {
                    ABSENT => default_normal,
                    _ => scan::resolve(normal, normals_before),
                };
                let key = [position, texcoord, normal];

                // A guess left by another group or for other attributes fails the comparison, and so does no harm.
                let mut no_guess = NO_KEY;
                let guess = last_key
                    .get_mut(position.wrapping_sub(1) as usize)
                    .unwrap_or(&mut no_guess);
                if keys.get(*guess as usize) != Some(&key) {
                    *guess = keys.len() as u32;
                    keys.push(key);
                }
                *guess
            }));
        budget.charge(keys.len() - keys_before, size_of::<Corner>())
    }

    /// `corners` are numbers of the chunk's keys.
    fn add_elements(
        &mut self,
        elements: Elements,
        line: u32,
        corners: &[u32],
        budget: &Budget,
    ) -> Result<()> {
        let group = self.current_group(budget)?;
        let Group {
            corners: key_of_corner,
            draft,
            ..
        } = &mut self.groups[group];
        limits::ELEMENTS.check(key_of_corner.len() + corners.len())?;

        budget.reserve(key_of_corner, corners.len());
        let key_numbers = &self.key_numbers[..];
        key_of_corner.extend(corners.iter().map(|&key| key_numbers[key as usize]));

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
        if elements.primitive == Primitive::Polygon {
            self.faces = self.faces.saturating_add(elements.count);
        }
        Ok(())
    }
}

/// The memory that a chunk's numbers take once they are in the assembly.
fn bytes_kept(chunk: &Chunk) -> usize {
    chunk.positions.len() * POSITION_BYTES
        + chunk.colors.len() * size_of::<[f32; 3]>()
        + chunk.normals.len() * size_of::<[f32; 3]>()
        + chunk.texcoords.len() * size_of::<[f32; 2]>()
        + chunk.corners.len() * size_of::<u32>()
}

impl Lists {
    fn append(&mut self, chunk: &Chunk, budget: &Budget) {
        budget.reserve(&mut self.positions, chunk.positions.len());
        budget.reserve(&mut self.texcoords, chunk.texcoords.len());
        budget.reserve(&mut self.normals, chunk.normals.len());

        let first = self.positions.len();
        self.positions.extend(&chunk.positions);

        if !chunk.remainders.is_empty() {
            self.remainders.resize(first, [0.0; 3]);
            self.remainders.extend(&chunk.remainders);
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
