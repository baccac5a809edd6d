//! Finds the file that a model names, though the name was written on another machine.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use super::disk::folded;
use super::files::Files;
use super::packages;
use super::spelling::{Spelling, Written};
use crate::text;

/// Tried from the folder of the file that names it, and from the model's.
pub const TEXTURE_FOLDERS: [&str; 12] = [
    "textures",
    "texture",
    "tex",
    "images",
    "maps",
    "materials",
    "materials/textures",
    "..",
    "../textures",
    "../images",
    "../maps",
    "../materials/textures",
];

/// At most this many names at the end of a path are tried nearby.
const LONGEST_PATH_END: usize = 4;

pub struct Found {
    pub path: PathBuf,
    /// In words that follow "found".
    pub rule: &'static str,
    /// Whether it is not where its name says, so that other programs may not find it.
    pub is_fallback: bool,
}

/// The search for one name.
struct Search<'a> {
    files: &'a Files,
    /// For a `package://` or `model://` name: the package's folder, and the path within it.
    in_package: Option<(PathBuf, Vec<Spelling>)>,
    spellings: Vec<Spelling>,
    /// The folders that the name is relative to: that of the file that has it, and that of its target if it is a link.
    homes: Vec<PathBuf>,
    /// Those, and the same for the model.
    starts: Vec<PathBuf>,
    model: &'a Path,
}

impl Files {
    /// Looks for a name relative to the file that has it, then ignoring case, then by its base name nearby.
    pub fn find(&self, written: Written, named_in: &Path, model: &Path) -> Option<Found> {
        let search = Search::new(self, written, named_in, model);

        // Noted before the search, so that a file that arrives during it is not missed.
        for place in search.expected_places() {
            self.depend_on(&place);
        }

        search.run().inspect(|found| self.depend_on(&found.path))
    }

    /// The last resort for an image, whose files may have been converted after the model was written.
    pub fn find_with_other_extension(
        &self,
        written: Written,
        extensions: &[&str],
        named_in: &Path,
        model: &Path,
    ) -> Option<Found> {
        let name = text::trim(written.bytes);
        let last = name.iter().rposition(|byte| b"./\\".contains(byte));
        let stem = &name[..last.filter(|&at| name[at] == b'.').unwrap_or(name.len())];

        let found = extensions.iter().find_map(|extension| {
            let bytes = &[stem, b".", extension.as_bytes()].concat();
            Search::new(self, Written { bytes, ..written }, named_in, model).run()
        })?;

        self.depend_on(&found.path);
        Some(Found {
            rule: "with another extension",
            is_fallback: true,
            ..found
        })
    }

    /// The path of a file or folder exactly as it is named, whether or not it is there.
    ///
    /// `None` for one on another host, or in a package that is not found.
    pub fn locate(&self, name: &str, named_in: &Path) -> Option<PathBuf> {
        let (start, within) = match packages::split_uri(name.as_bytes()) {
            Some((package, within)) => (self.package_folder(package, named_in)?, within),
            None => (named_in.parent()?.to_owned(), name.as_bytes()),
        };

        let spelling = Written::from(within).spellings().into_iter().next()?;
        (!spelling.is_remote).then(|| start.join(spelling.path))
    }

    /// The files directly inside a folder, sorted by name.
    pub fn files_in(&self, folder: &Path) -> Vec<PathBuf> {
        let described = self.describe(folder);
        let is_on_disk = described.path.is_some() && described.entry.is_none();

        let names: BTreeSet<OsString> = if is_on_disk {
            let entries = std::fs::read_dir(Path::new(".").join(folder))
                .into_iter()
                .flatten();
            entries.flatten().map(|entry| entry.file_name()).collect()
        } else {
            self.entries()
                .filter_map(|entry| entry.file_name())
                .map(OsString::from)
                .collect()
        };
        names
            .iter()
            .filter_map(|name| self.existing(&folder.join(name)))
            .collect()
    }

    /// Notes the file that a model names without using it, so that no output replaces it.
    pub fn find_unused(&self, written: Written, named_in: &Path, model: &Path) {
        if let Some(found) = Search::new(self, written, named_in, model).run() {
            self.mention(found.path);
        }
    }

    /// Looks for a missing file among files and folders that the user supplied. Another extension will do.
    pub fn find_supplied(&self, written: Written, supplied: &[PathBuf]) -> Option<PathBuf> {
        let spellings = written.spellings();

        supplied.iter().rev().find_map(|place| {
            let mut names = spellings.iter().map(|spelling| &spelling.path);
            names.find_map(|name| self.supplied_by(place, name))
        })
    }

    fn supplied_by(&self, place: &Path, name: &Path) -> Option<PathBuf> {
        if !place.is_dir() {
            let has_same_stem = place.file_stem().map(folded) == name.file_stem().map(folded);
            return self.existing(place).filter(|_| has_same_stem);
        }

        let name = name.file_name()?;
        let inner_folders = TEXTURE_FOLDERS
            .into_iter()
            .filter(|folder| !folder.starts_with(".."));
        std::iter::once("")
            .chain(inner_folders)
            .find_map(|folder| self.ignoring_case(place, &Path::new(folder).join(name)))
    }

    fn ignoring_case(&self, start: &Path, relative: &Path) -> Option<PathBuf> {
        let mut path = start.to_owned();

        for part in relative.components() {
            match part {
                Component::Normal(name) => path.push(self.entry_like(&path, name)?),
                Component::ParentDir => path.push(part),
                Component::CurDir => {}
                Component::RootDir | Component::Prefix(_) => return None,
            }
        }
        self.existing(&path)
    }

    /// The folder of a file, and that of its target if it is a link.
    fn folders_of(&self, file: &Path) -> Vec<PathBuf> {
        let mut files = vec![file.to_owned()];
        if self.is_link(file) {
            files.push(self.identity(file));
        }

        let folder_of = |file: &PathBuf| file.parent().unwrap_or(Path::new("")).to_owned();
        files.iter().map(folder_of).collect()
    }
}

impl<'a> Search<'a> {
    fn new(files: &'a Files, written: Written, named_in: &Path, model: &'a Path) -> Self {
        let homes = files.folders_of(named_in);

        let mut starts = homes.clone();
        starts.extend(
            files
                .folders_of(model)
                .into_iter()
                .filter(|folder| !homes.contains(folder)),
        );

        let in_package =
            packages::split_uri(text::trim(written.bytes)).and_then(|(package, bytes)| {
                let within = Written { bytes, ..written };
                Some((files.package_folder(package, named_in)?, within.spellings()))
            });

        Self {
            files,
            in_package,
            spellings: written.spellings(),
            homes,
            starts,
            model,
        }
    }

    /// Where a user would put the file if it were missing.
    fn expected_places(&self) -> Vec<PathBuf> {
        let Some(spelling) = self.spellings.first() else {
            return Vec::new();
        };

        let home = &self.homes[0];
        let mut places = Vec::from_iter(spelling.path.file_name().map(|name| home.join(name)));
        if !spelling.is_remote && spelling.path.is_relative() {
            places.push(home.join(&spelling.path));
        }
        if let Some((folder, within)) = &self.in_package {
            places.extend(within.first().map(|spelling| folder.join(&spelling.path)));
        }
        places
    }

    fn run(&self) -> Option<Found> {
        self.as_written()
            .or_else(|| self.within_package())
            .or_else(|| self.by("ignoring letter case", Self::in_any_case))
            .or_else(|| self.by("by the end of its path", Self::by_path_end))
            .or_else(|| self.by("by its name, beside the model", Self::beside))
            .or_else(|| self.by("by its name, in a folder nearby", Self::nearby))
            .or_else(|| self.by("by its name, elsewhere in the archive", Self::anywhere))
    }

    fn by(
        &self,
        rule: &'static str,
        look: fn(&Self, &Spelling) -> Option<PathBuf>,
    ) -> Option<Found> {
        let path = self
            .spellings
            .iter()
            .find_map(|spelling| look(self, spelling))?;
        Some(Found {
            path,
            rule,
            is_fallback: true,
        })
    }

    fn as_written(&self) -> Option<Found> {
        let mut local = self.spellings.iter().filter(|spelling| !spelling.is_remote);

        local.find_map(|spelling| {
            let path = self
                .homes
                .iter()
                .find_map(|home| self.files.existing(&home.join(&spelling.path)))?;
            Some(Found {
                path,
                rule: spelling.rule,
                is_fallback: spelling.is_fallback,
            })
        })
    }

    fn within_package(&self) -> Option<Found> {
        let (folder, spellings) = self.in_package.as_ref()?;

        spellings.iter().find_map(|spelling| {
            let exact = self.files.existing(&folder.join(&spelling.path));
            Some(Found {
                is_fallback: exact.is_none() || spelling.is_fallback,
                path: exact.or_else(|| self.files.ignoring_case(folder, &spelling.path))?,
                rule: "in its package",
            })
        })
    }

    fn in_any_case(&self, spelling: &Spelling) -> Option<PathBuf> {
        if spelling.is_remote {
            return None;
        }
        self.homes
            .iter()
            .find_map(|home| self.files.ignoring_case(home, &spelling.path))
    }

    /// `C:/work/house/maps/roof.png` may be `maps/roof.png` here, or `../maps/roof.png`.
    fn by_path_end(&self, spelling: &Spelling) -> Option<PathBuf> {
        let names: Vec<Component> = spelling
            .path
            .components()
            .filter(|part| matches!(part, Component::Normal(_)))
            .collect();
        let firsts = names.len().saturating_sub(LONGEST_PATH_END)..names.len().saturating_sub(1);

        self.starts.iter().find_map(|start| {
            firsts.clone().find_map(|first| {
                let end: PathBuf = names[first..].iter().collect();
                let here = self.files.ignoring_case(start, &end);
                here.or_else(|| self.files.ignoring_case(&start.join(".."), &end))
            })
        })
    }

    fn beside(&self, spelling: &Spelling) -> Option<PathBuf> {
        self.in_folders(spelling, &[PathBuf::new()])
    }

    fn nearby(&self, spelling: &Spelling) -> Option<PathBuf> {
        let model_name = Path::new(self.model.file_name().unwrap_or_default());

        let mut folders = Vec::from(TEXTURE_FOLDERS.map(PathBuf::from));
        folders.extend(["", "fbm"].map(|extension| model_name.with_extension(extension)));

        self.in_folders(spelling, &folders)
    }

    fn in_folders(&self, spelling: &Spelling, folders: &[PathBuf]) -> Option<PathBuf> {
        let name = spelling.path.file_name()?;

        self.starts.iter().find_map(|start| {
            folders
                .iter()
                .find_map(|folder| self.files.ignoring_case(start, &folder.join(name)))
        })
    }

    fn anywhere(&self, spelling: &Spelling) -> Option<PathBuf> {
        self.files.entry_anywhere(spelling.path.file_name()?)
    }
}
