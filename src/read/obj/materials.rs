//! Finds an OBJ's material libraries, and in them the materials that it uses.

use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use foldhash::{HashMap, HashSet};

use super::assemble::MaterialUses;
use super::mtl::{self, Definition};
use crate::diagnostic::{Result, WarningKind, Warnings, shortened};
use crate::limits;
use crate::read::Load;
use crate::scene::MaterialId;
use crate::text::{self, encoding};

const LONGEST_SHOWN_NAME: usize = 300;

pub struct Resolved {
    /// By the numbers of [`MaterialUses`].
    pub materials: Vec<Option<MaterialId>>,
    /// Of the model's names.
    pub encoding: &'static Encoding,
}

struct Library {
    path: PathBuf,
    definitions: Vec<Definition>,
}

#[derive(Default)]
struct Libraries {
    found: Vec<Library>,
    is_any_missing: bool,
}

/// Finds definitions by name. The OBJ and the MTL may differ in code page, letter case or spacing.
struct Catalog<'a> {
    /// Each with the path of its library.
    definitions: Vec<(&'a Definition, &'a Path)>,
    exact: HashMap<&'a [u8], usize>,
    loose: HashMap<String, usize>,
    encoding: &'static Encoding,
}

/// Adds the materials whose numbers are in `drawn` to the scene. `other_names` help to tell the encoding.
pub fn resolve<'a>(
    load: &mut Load,
    uses: &MaterialUses,
    drawn: &HashSet<u32>,
    other_names: impl Iterator<Item = &'a [u8]>,
) -> Result<Resolved> {
    let libraries = Libraries::read(load, uses)?;

    let mut names: Vec<&[u8]> = other_names.filter(|name| !name.is_ascii()).collect();
    names.extend(
        uses.names
            .iter()
            .chain(&uses.libraries)
            .map(|(name, _)| &name[..]),
    );
    names.extend(libraries.file_names());
    let encoding = encoding::detect(names);

    let catalog = Catalog::new(&libraries, encoding);
    let mut added: HashMap<usize, MaterialId> = HashMap::default();
    let mut materials = vec![None; uses.names.len() + 1];

    // Some scan pipelines write no `usemtl`. If there is only one material, that one is meant.
    if uses.names.is_empty() && catalog.definitions.len() == 1 && !drawn.is_empty() {
        materials[0] = Some(catalog.add_to_scene(0, load)?);
    }

    for ((name, line), number) in uses.names.iter().zip(1..) {
        if !drawn.contains(&number) {
            continue;
        }

        if let Some(place) = catalog.find(name) {
            let id = match added.get(&place) {
                Some(&id) => id,
                None => catalog.add_to_scene(place, load)?,
            };
            added.insert(place, id);
            materials[number as usize] = Some(id);
            continue;
        }

        // Blender writes "(null)" for no material, and a missing library has had its own warning.
        if name != b"(null)" && !libraries.is_any_missing {
            let name = shortened(&encoding::decode(name, encoding), LONGEST_SHOWN_NAME);
            load.warnings
                .add_about(WarningKind::MissingMaterial, &name, *line, || {
                    format!("material {name} is not defined in any library")
                });
        }
    }

    Ok(Resolved {
        materials,
        encoding,
    })
}

impl<'a> Catalog<'a> {
    fn new(libraries: &'a Libraries, encoding: &'static Encoding) -> Self {
        let mut catalog = Self {
            definitions: Vec::new(),
            exact: HashMap::default(),
            loose: HashMap::default(),
            encoding,
        };

        // Of equal names the first wins.
        for library in &libraries.found {
            for definition in &library.definitions {
                let place = catalog.definitions.len();
                catalog.definitions.push((definition, &library.path));
                catalog.exact.entry(&definition.name).or_insert(place);
                catalog
                    .loose
                    .entry(catalog.loosely(&definition.name))
                    .or_insert(place);
            }
        }

        for (place, (definition, _)) in catalog.definitions.iter().enumerate() {
            if memchr::memmem::find(&definition.name, b" # ").is_some() {
                let name = catalog.loosely(uncommented(&definition.name));
                catalog.loose.entry(name).or_insert(place);
            }
        }
        catalog
    }

    fn loosely(&self, name: &[u8]) -> String {
        let lower = encoding::decode(name, self.encoding).to_lowercase();
        lower.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn find(&self, name: &[u8]) -> Option<usize> {
        self.exact
            .get(name)
            .or_else(|| self.loose.get(&self.loosely(name)))
            .or_else(|| self.loose.get(&self.loosely(uncommented(name))))
            .copied()
    }

    fn add_to_scene(&self, place: usize, load: &mut Load) -> Result<MaterialId> {
        let (definition, library) = self.definitions[place];
        let mut material = definition.material.clone();
        material.name = encoding::decode(&definition.name, self.encoding).into_owned();

        // Of two maps of one kind the later wins.
        for map in definition.maps.iter().rev() {
            if let Some(kind) = map.kind()
                && material.map(kind).is_none()
            {
                let image = load.image(map.file[..].into(), library, map.line)?;
                material.set_map(map.to_map(kind, image));
            }
        }

        Ok(MaterialId::push(
            &mut load.scene.materials,
            material.finished(),
        ))
    }
}

fn uncommented(name: &[u8]) -> &[u8] {
    let comment = name
        .windows(2)
        .position(|pair| text::is_space(pair[0]) && pair[1] == b'#');
    &name[..comment.unwrap_or(name.len())]
}

impl Libraries {
    fn read(load: &mut Load, uses: &MaterialUses) -> Result<Self> {
        let mut libraries = Self::default();
        let mut seen = HashSet::default();

        for (names, line) in &uses.libraries {
            if !names.is_empty() && seen.insert(names) {
                libraries.add_statement(load, names, *line)?;
            }
        }

        // A model that was renamed with its library still names the old one.
        if libraries.found.is_empty()
            && !uses.names.is_empty()
            && let Some(path) = load.files.existing(&load.model.with_extension("mtl"))
        {
            libraries.add(load, path)?;
        }
        Ok(libraries)
    }

    fn file_names(&self) -> impl Iterator<Item = &[u8]> {
        let definitions = self.found.iter().flat_map(|library| &library.definitions);
        definitions
            .flat_map(|definition| &definition.maps)
            .map(|map| &map.file[..])
    }

    /// What follows `mtllib` is tried as one name, and then as several.
    fn add_statement(&mut self, load: &mut Load, names: &[u8], line: u32) -> Result<()> {
        if let Some(path) = find_library(load, names) {
            return self.add(load, path);
        }

        for name in split_names(names) {
            load.job.check()?;
            if let Some(path) = find_library(load, name) {
                self.add(load, path)?;
            } else {
                self.is_any_missing = true;
                let name = shortened(&encoding::readable(name), LONGEST_SHOWN_NAME);
                load.warnings
                    .add_about(WarningKind::MissingLibrary, &name, line, || {
                        format!("material library {name} not found")
                    });
            }
        }
        Ok(())
    }

    fn add(&mut self, load: &mut Load, path: PathBuf) -> Result<()> {
        if self.found.iter().any(|library| library.path == path) {
            return Ok(());
        }
        limits::LINKED_FILES.check(self.found.len() + 1)?;

        let mut warnings = Warnings::default();
        let text = load
            .open(&path)
            .and_then(|input| input.read_text(load.budget));
        let definitions = match text.and_then(|text| mtl::parse(&text, load.budget, &mut warnings))
        {
            Ok(definitions) => definitions,
            Err(cause) if load.budget.is_spent() => return Err(cause),
            Err(cause) => {
                self.is_any_missing = true;
                warnings.add(WarningKind::MissingLibrary, 0, || {
                    format!("material library cannot be read: {}", cause.message())
                });
                Vec::new()
            }
        };
        load.warnings
            .merge(warnings, &load.files.describe(&path).name);

        let maps = definitions.iter().flat_map(|definition| &definition.maps);
        for name in maps.map(|map| &map.file[..]).collect::<HashSet<_>>() {
            load.job.check()?;
            load.files.find_unused(name.into(), &path, &load.model);
        }

        self.found.push(Library { path, definitions });
        Ok(())
    }
}

fn find_library(load: &Load, name: &[u8]) -> Option<PathBuf> {
    match load.files.find(name.into(), &load.model, &load.model) {
        Some(found) => Some(found.path),
        None => load
            .files
            .find_supplied(name.into(), &load.options.supplied_libraries),
    }
}

/// The names of one `mtllib`: each ends in `.mtl` and may hold spaces. Where none does, each word is a name.
fn split_names(text: &[u8]) -> Vec<&[u8]> {
    const EXTENSION: &[u8] = b".mtl";

    let lower = text.to_ascii_lowercase();
    let length =
        memchr::memmem::find(&lower, b".mtl #").map_or(text.len(), |at| at + EXTENSION.len());

    let mut names = Vec::new();
    let mut start = 0;
    for end in 0..=length {
        let ends_word = end == length || text::is_space(text[end]);
        let so_far = lower[..end].strip_suffix(b"\"").unwrap_or(&lower[..end]);
        if ends_word && so_far.ends_with(EXTENSION) {
            names.push(text::trim(&text[start..end]));
            start = end;
        }
    }

    names.extend(text::words(&text[start..length]));
    names
}
