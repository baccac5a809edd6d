//! Finds an OBJ's material libraries, and in them the materials that it uses.

use std::path::PathBuf;

use encoding_rs::Encoding;
use foldhash::{HashMap, HashSet};

use super::assemble::MaterialUses;
use super::mtl::{self, Definition};
use crate::diagnostic::{Result, Warnings, shortened};
use crate::limits;
use crate::read::Load;
use crate::scene::material::Map;
use crate::scene::{Material, MaterialId};
use crate::text::{self, encoding};

#[derive(Default)]
struct Libraries {
    /// Each with the path of its file.
    definitions: Vec<(Definition, usize)>,
    paths: Vec<PathBuf>,
    is_any_missing: bool,
}

/// The scene's material for each number of `uses` that is in `drawn`, and the code page of the file's names.
pub fn resolve<'a>(
    load: &mut Load,
    uses: &MaterialUses,
    drawn: &HashSet<u32>,
    other_names: impl Iterator<Item = &'a [u8]>,
) -> Result<(Vec<Option<MaterialId>>, &'static Encoding)> {
    let libraries = Libraries::read(load, uses)?;
    let other_names: Vec<&[u8]> = other_names.filter(|name| !name.is_ascii()).collect();
    let guessed = encoding::guess(
        other_names
            .into_iter()
            .chain(uses.names.iter().map(|(name, _)| &name[..])),
    );
    // The two files may differ in code page, letter case or spacing, or a comment may follow the name.
    let loosely = |name: &[u8]| {
        encoding::name(name, guessed)
            .to_lowercase()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    let uncommented = |name: &'_ [u8]| {
        loosely(
            &name[..name
                .windows(2)
                .position(|pair| text::is_space(pair[0]) && pair[1] == b'#')
                .unwrap_or(name.len())],
        )
    };
    let numbered = libraries
        .definitions
        .iter()
        .map(|(definition, _)| &definition.name[..])
        .enumerate()
        .rev();
    let exact: HashMap<&[u8], usize> = numbered
        .clone()
        .map(|(number, name)| (name, number))
        .collect();
    let commented = numbered
        .clone()
        .filter(|(_, name)| memchr::memmem::find(name, b" # ").is_some())
        .map(|(number, name)| (uncommented(name), number));
    let loose: HashMap<String, usize> = commented
        .chain(numbered.map(|(number, name)| (loosely(name), number)))
        .collect();

    let (mut materials, mut made, mut names) = (vec![None], HashMap::default(), Vec::new());
    for ((name, line), number) in uses.names.iter().zip(1..) {
        let found = exact
            .get(&name[..])
            .or_else(|| loose.get(&loosely(name)))
            .or_else(|| loose.get(&uncommented(name)));
        materials.push(match found {
            _ if !drawn.contains(&number) => None,
            Some(&found) if let Some(&id) = made.get(&found) => Some(id),
            Some(&found) => {
                let (definition, library) = &libraries.definitions[found];
                names.push(&definition.name);
                Some(*made.entry(found).or_insert(add_material(
                    load,
                    definition,
                    &libraries.paths[*library],
                )?))
            }
            // Blender writes "(null)" for no material, and a missing library has had its own warning.
            None if name == b"(null)" || libraries.is_any_missing => None,
            None => {
                let name = shortened(&encoding::name(name, guessed), 200);
                load.warnings.add_about(&name, *line, || {
                    format!("material {name} is not defined in any library")
                });
                None
            }
        });
    }
    let code_page = load.images.code_page.unwrap_or(guessed);
    load.scene
        .materials
        .iter_mut()
        .zip(names)
        .for_each(|(material, name)| material.name = encoding::name(name, code_page));
    Ok((materials, code_page))
}

fn add_material(
    load: &mut Load,
    definition: &Definition,
    library: &std::path::Path,
) -> Result<MaterialId> {
    let mut material: Material = definition.material.clone();
    for map in &definition.maps {
        let image = load.image(&map.file, library, map.line)?;
        material.maps[map.kind as usize] = Some(Map {
            image,
            ..map.options
        });
    }
    Ok(MaterialId::push(
        &mut load.scene.materials,
        material.clamped(),
    ))
}

impl Libraries {
    fn read(load: &mut Load, uses: &MaterialUses) -> Result<Self> {
        let (mut libraries, mut seen) = (Self::default(), HashSet::default());
        let namesake = load.model.with_extension("mtl");
        for (names, line) in uses
            .libraries
            .iter()
            .filter(|(names, _)| !names.is_empty() && seen.insert(names))
        {
            if libraries.add_named(load, names)? {
                continue;
            }
            for name in split_names(names) {
                load.job.check()?;
                if !libraries.add_named(load, name)? {
                    libraries.is_any_missing = true;
                    let name = shortened(&encoding::readable(name), 300);
                    load.warnings.add_about(&name, *line, || {
                        format!("material library {name} not found")
                    });
                }
            }
        }
        // A model that was renamed with its library still names the old one.
        if libraries.paths.is_empty()
            && !uses.names.is_empty()
            && let Some(path) = load.files.existing(&namesake)
        {
            libraries.add(load, path)?;
        }
        Ok(libraries)
    }

    fn add_named(&mut self, load: &mut Load, name: &[u8]) -> Result<bool> {
        let Some(found) = load.files.find(name, &load.model, &load.model) else {
            let supplied = load
                .files
                .find_supplied(name, &load.options.supplied_libraries);
            return supplied.map_or(Ok(false), |path| self.add(load, path).map(|()| true));
        };
        load.images.code_page = load.images.code_page.or(found.code_page);
        self.add(load, found.path).map(|()| true)
    }

    fn add(&mut self, load: &mut Load, path: PathBuf) -> Result<()> {
        if self.paths.contains(&path) {
            return Ok(());
        }
        limits::LINKED_FILES.check(self.paths.len() + 1)?;
        let mut warnings = Warnings::default();
        match load.open(&path).and_then(|input| {
            mtl::parse(&input.read_text(load.budget)?, load.budget, &mut warnings)
        }) {
            Ok(definitions) => self.definitions.extend(
                definitions
                    .into_iter()
                    .map(|definition| (definition, self.paths.len())),
            ),
            Err(cause) if load.budget.is_spent() => return Err(cause),
            Err(cause) => {
                self.is_any_missing = true;
                warnings.add(0, || {
                    format!("material library cannot be read: {}", cause.message())
                });
            }
        }
        load.warnings
            .merge(warnings, &load.files.describe(&path).name);
        self.paths.push(path);
        Ok(())
    }
}

/// The names of one `mtllib`: each ends in `.mtl` and may hold spaces. Where none does, each word is a name.
fn split_names(text: &[u8]) -> Vec<&[u8]> {
    let text = &text[..memchr::memmem::find(&text.to_ascii_lowercase(), b".mtl #")
        .map_or(text.len(), |at| at + 4)];
    let (mut names, mut start) = (Vec::new(), 0);
    for end in
        (4..=text.len()).filter(|&end| text.get(end).is_none_or(|&byte| text::is_space(byte)))
    {
        if text[..end]
            .strip_suffix(b"\"")
            .unwrap_or(&text[..end])
            .last_chunk::<4>()
            .is_some_and(|tail| tail.eq_ignore_ascii_case(b".mtl"))
        {
            names.push(text::trim(&text[start..end]));
            start = end;
        }
    }
    names.extend(text::words(&text[start..]));
    names
}
