//! Finds the folders that `package://NAME/…` and `model://NAME/…` lead into.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use foldhash::HashMap;
use quick_xml::events::Event;

use super::files::Files;
use crate::job::{Job, lock};
use crate::limits::Budget;
use crate::text::encoding;

/// The variables that list folders of packages, in the order in which they are tried, each with its subfolder.
const SEARCH_PATHS: [(&str, &str); 4] = [
    ("ROS_PACKAGE_PATH", ""),
    ("AMENT_PREFIX_PATH", "share"),
    ("GZ_SIM_RESOURCE_PATH", ""),
    ("GAZEBO_MODEL_PATH", ""),
];

#[derive(Default)]
pub struct Packages {
    /// The folders that the user has named.
    pub given: Vec<(String, PathBuf)>,
    /// By the package's name and the folder that the search started from.
    known: Mutex<HashMap<(String, PathBuf), Option<PathBuf>>>,
}

/// The package's name and the path within it, if the name has one of the two schemes.
pub fn split_uri(name: &[u8]) -> Option<(&str, &[u8])> {
    let rest = name
        .strip_prefix(b"package://")
        .or(name.strip_prefix(b"model://"))?;
    let end = memchr::memchr2(b'/', b'\\', rest).unwrap_or(rest.len());

    Some((
        str::from_utf8(&rest[..end]).ok()?,
        rest.get(end + 1..).unwrap_or_default(),
    ))
}

impl Files {
    /// The folder of a package that the file `named_in` names.
    pub fn package_folder(&self, name: &str, named_in: &Path) -> Option<PathBuf> {
        if let Some((_, folder)) = self.packages.given.iter().rfind(|(given, _)| given == name) {
            return Some(folder.clone());
        }

        let start = self.rooted(named_in).parent()?.to_owned();
        let key = (name.to_owned(), start.clone());
        if let Some(known) = lock(&self.packages.known).get(&key) {
            return known.clone();
        }

        let nearby = start
            .ancestors()
            .find_map(|folder| self.package_at(folder, name));
        let found = nearby.or_else(|| self.package_on_search_paths(name));
        lock(&self.packages.known).insert(key, found.clone());
        found
    }

    /// The folder itself or one of its children, if that is the package.
    fn package_at(&self, folder: &Path, name: &str) -> Option<PathBuf> {
        let has_name = |folder: &Path| folder.file_name().is_some_and(|own| own == name);
        let declares_name =
            |folder: &Path| self.declared_name(folder).is_some_and(|own| own == name);

        // A folder may hold a package of its own name, beside others of the same repository.
        if declares_name(folder) {
            return Some(folder.to_owned());
        }

        let children = self.subfolders(folder);
        let by_name = children
            .iter()
            .find(|child| has_name(child) && declares_name(child));
        let declared = by_name.or_else(|| children.iter().find(|child| declares_name(child)));

        let own = has_name(folder).then(|| folder.to_owned());
        declared
            .cloned()
            .or(own)
            .or_else(|| children.into_iter().find(|child| has_name(child)))
    }

    fn package_on_search_paths(&self, name: &str) -> Option<PathBuf> {
        SEARCH_PATHS.iter().find_map(|(variable, subfolder)| {
            let folders = std::env::var_os(variable)?;
            std::env::split_paths(&folders)
                .filter(|folder| folder != "")
                .find_map(|folder| self.package_at(&folder.join(subfolder), name))
        })
    }

    /// The `<name>` in a folder's package.xml.
    fn declared_name(&self, folder: &Path) -> Option<String> {
        let manifest = self.existing(&folder.join("package.xml"))?;

        // A manifest that is only looked at is no dependency, and no part of the progress.
        let job = Job::default();
        let input = self
            .peek(&manifest, &job, &Budget::new(None, 0, &job))
            .ok()?;
        let text = encoding::readable(&input.head_text());

        let mut reader = quick_xml::Reader::from_str(&text);
        loop {
            match reader.read_event().ok()? {
                Event::Start(tag) if tag.name().as_ref() == "name" => {
                    return Some(reader.read_text(tag.name()).ok()?.trim().to_owned());
                }
                Event::Eof => return None,
                _ => {}
            }
        }
    }
}
