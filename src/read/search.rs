//! Finds the file that a model names, though the name was written on another machine.

use std::path::{Component, Path, PathBuf};

use encoding_rs::Encoding;

use super::files::Files;
use super::paths::path_from_bytes;
use crate::text::{self, encoding};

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

const LONGEST_NAME: usize = 4096;

pub struct Found {
    pub path: PathBuf,
    /// In words that follow "found".
    pub rule: &'static str,
    /// The code page in which the name turned out to be written.
    pub code_page: Option<&'static Encoding>,
}

/// One way to read a written name.
struct Spelling {
    path: PathBuf,
    /// Names another host, so that only its end is of use.
    is_remote: bool,
    rule: &'static str,
    code_page: Option<&'static Encoding>,
}

pub fn is_web_address(written: &[u8]) -> bool {
    ["http://", "https://", "ftp://"].iter().any(|scheme| {
        written
            .get(..scheme.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(scheme.as_bytes()))
    })
}

fn spellings(written: &[u8]) -> Vec<Spelling> {
    let written = text::trim(written);
    let written = written
        .strip_prefix(b"\"")
        .and_then(|rest| rest.strip_suffix(b"\""))
        .unwrap_or(written);
    let unescaped: Vec<u8> = percent_encoding::percent_decode(written).collect();
    let mut all = Vec::new();
    let mut add = |name: &[u8], rule: &'static str, code_page: Option<&'static Encoding>| {
        let slashed: Vec<u8> = name
            .iter()
            .map(|&byte| if byte == b'\\' { b'/' } else { byte })
            .collect();
        let rule = if rule == "as written" && slashed != name {
            "with backslashes read as slashes"
        } else {
            rule
        };
        let local = slashed
            .strip_prefix(b"file://")
            .or(slashed.strip_prefix(b"file:"))
            .unwrap_or(&slashed);
        let local = if let [b'/', _, b':', ..] = local {
            &local[1..]
        } else {
            local
        };
        let is_remote = local.starts_with(b"//")
            || local.starts_with(b"/??/")
            || memchr::memmem::find(local, b"://").is_some();
        let path = path_from_bytes(if is_remote {
            local
                .iter()
                .copied()
                .skip_while(|&byte| byte == b'/')
                .collect()
        } else {
            local.to_vec()
        });
        all.push(Spelling {
            path,
            is_remote,
            rule,
            code_page,
        });
    };
    for (bytes, rule) in [
        (written, "as written"),
        (&unescaped, "with %-escapes decoded"),
    ]
    .into_iter()
    .take(if unescaped == written { 1 } else { 2 })
    {
        add(bytes, rule, None);
        if !bytes.is_ascii() {
            for code_page in encoding::LEGACY {
                if let Some(name) =
                    code_page.decode_without_bom_handling_and_without_replacement(bytes)
                {
                    add(
                        name.as_bytes(),
                        "with its name read in a legacy code page",
                        Some(code_page),
                    );
                }
            }
        }
    }
    all
}

impl Files {
    /// Looks for `written` relative to the file that names it, then ignoring case, then by its base name nearby.
    pub fn find(&self, written: &[u8], named_in: &Path, model: &Path) -> Option<Found> {
        if written.len() > LONGEST_NAME {
            return None;
        }
        let spellings = spellings(written);
        let [home, model_home] =
            [named_in, model].map(|file| file.parent().unwrap_or(Path::new("")));
        let by = |rule: Option<&'static str>, look: &dyn Fn(&Spelling) -> Option<PathBuf>| {
            spellings.iter().find_map(|spelling| {
                Some(Found {
                    path: look(spelling)?,
                    rule: rule.unwrap_or(spelling.rule),
                    code_page: spelling.code_page,
                })
            })
        };
        let by_name = |rule: &'static str, folders: &[&Path]| {
            let look = |spelling: &Spelling| {
                let mut places = [home, model_home]
                    .into_iter()
                    .flat_map(|start| folders.iter().map(move |folder| (start, folder)));
                places.find_map(|(start, folder)| {
                    self.ignoring_case(start, &folder.join(spelling.path.file_name()?))
                })
            };
            by(Some(rule), &look)
        };
        let own_folders = ["", "fbm"].map(|extension| {
            Path::new(model.file_name().unwrap_or_default()).with_extension(extension)
        });
        let nearby: Vec<&Path> = TEXTURE_FOLDERS
            .iter()
            .map(Path::new)
            .chain(own_folders.iter().map(PathBuf::as_path))
            .collect();
        let found = by(None, &|spelling| {
            (!spelling.is_remote).then(|| self.existing(&home.join(&spelling.path)))?
        })
        .or_else(|| {
            by(Some("ignoring letter case"), &|spelling| {
                (!spelling.is_remote).then(|| self.ignoring_case(home, &spelling.path))?
            })
        })
        .or_else(|| {
            by(Some("by the end of its path"), &|spelling| {
                self.by_path_end(&spelling.path, home)
                    .or_else(|| self.by_path_end(&spelling.path, model_home))
            })
        })
        .or_else(|| by_name("by its name, beside the model", &[Path::new("")]))
        .or_else(|| by_name("by its name, in a folder nearby", &nearby))
        .or_else(|| {
            by(Some("by its name, elsewhere in the archive"), &|spelling| {
                self.anywhere(&spelling.path)
            })
        });
        match &found {
            Some(found) => self.depend_on(&found.path),
            None => spellings
                .iter()
                .filter_map(|spelling| spelling.path.file_name())
                .take(1)
                .for_each(|name| self.depend_on(&home.join(name))),
        }
        found
    }

    /// Looks for a missing image among files and folders that the user supplied. Another extension will do.
    pub fn find_supplied(&self, written: &[u8], supplied: &[PathBuf]) -> Option<PathBuf> {
        let stem = |path: &Path| Some(path.file_stem()?.to_string_lossy().to_lowercase());
        let in_folder = |folder: &Path, name: &Path| {
            let folders = TEXTURE_FOLDERS
                .iter()
                .filter(|inner| !inner.starts_with(".."));
            [""].iter().chain(folders).find_map(|inner| {
                self.ignoring_case(folder, &Path::new(inner).join(name.file_name()?))
            })
        };
        let spellings = spellings(written);
        let mut pairs = supplied.iter().rev().flat_map(|place| {
            spellings
                .iter()
                .map(move |spelling| (place, &spelling.path))
        });
        pairs.find_map(|(place, name)| {
            if place.is_dir() {
                in_folder(place, name)
            } else {
                self.existing(place).filter(|_| stem(place) == stem(name))
            }
        })
    }

    fn ignoring_case(&self, start: &Path, relative: &Path) -> Option<PathBuf> {
        let mut path = start.to_owned();
        for part in relative.components() {
            match part {
                Component::Normal(name) => path.push(self.entry_ignoring_case(&path, name)?),
                Component::ParentDir => path.push(part),
                Component::CurDir => {}
                Component::RootDir | Component::Prefix(_) => return None,
            }
        }
        self.existing(&path)
    }

    /// `C:/work/house/maps/roof.png` may be `maps/roof.png` here, or `../maps/roof.png`.
    fn by_path_end(&self, path: &Path, home: &Path) -> Option<PathBuf> {
        let parts: Vec<Component> = path
            .components()
            .filter(|part| matches!(part, Component::Normal(_)))
            .collect();
        let mut ends = (parts.len().saturating_sub(4)..parts.len().saturating_sub(1))
            .map(|first| parts[first..].iter().collect::<PathBuf>());
        ends.find_map(|end| {
            self.ignoring_case(home, &end)
                .or_else(|| self.ignoring_case(&home.join(".."), &end))
        })
    }

    fn anywhere(&self, path: &Path) -> Option<PathBuf> {
        const MOST_ENTRIES: usize = 5000;
        let name = path.file_name()?;
        self.entries()
            .take(MOST_ENTRIES)
            .find(|entry| {
                entry
                    .file_name()
                    .is_some_and(|own| own.eq_ignore_ascii_case(name))
            })
            .cloned()
    }
}
