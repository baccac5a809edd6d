//! Finds the descriptions in a ROS package or in the folder of a Gazebo model.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::xml::{self, Element};
use crate::job::Job;
use crate::limits::Budget;
use crate::read::files::Files;
use crate::read::has_extension;
use crate::scene::FileId;
use crate::text::encoding;

pub const MODEL_CONFIG: &str = "model.config";
pub const USUAL_MODEL_FILE: &str = "model.sdf";

/// The subfolders in which a package keeps descriptions, from the likeliest to the least likely.
const DESCRIPTION_FOLDERS: [&str; 7] = [
    "robots",
    "urdf",
    "xacro",
    "description",
    "sdf",
    "models",
    "worlds",
];

/// Folders within those that hold parts of robots.
const PART_FOLDERS: [&str; 3] = ["common", "inc", "include"];

const DESCRIPTION_EXTENSIONS: [&str; 4] = ["urdf", "xacro", "sdf", "world"];

/// The tags of xacro that place nothing themselves.
const DEFINITIONS: [&str; 4] = [
    "xacro:macro",
    "xacro:property",
    "xacro:arg",
    "xacro:include",
];

/// The file of the newest version that a model.config lists.
pub fn newest_version(config: &Element) -> Option<&str> {
    let newest = config.children_named("sdf").max_by_key(|sdf| version(sdf));
    Some(newest?.content()?.text)
}

/// The parts of an element's version, so that 1.10 comes after 1.9.
pub fn version(element: &Element) -> Option<(u32, u32)> {
    let (major, minor) = element.word("version")?.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

/// The robots of a package or model folder, the likeliest first. Files that are only parts of others are left out.
pub fn robots_in_folder(folder: &Path) -> Vec<PathBuf> {
    let files = Files::on(&Default::default());
    let configured = peek(&files, &folder.join(MODEL_CONFIG))
        .and_then(|config| files.locate(newest_version(&config)?, &folder.join(MODEL_CONFIG)))
        .and_then(|path| files.existing(&path));
    if let Some(model) = configured {
        return vec![model];
    }

    let mut robots = Vec::new();
    let mut included = HashSet::default();
    for path in candidates(&files, folder) {
        let Some(root) = peek(&files, &path) else {
            continue;
        };
        if is_whole(&root) {
            let includes = root
                .children_named("xacro:include")
                .filter_map(|include| include.word("filename"));
            let names = includes.filter_map(|name| Path::new(name).file_name());
            included.extend(
                names
                    .filter(|&name| Some(name) != path.file_name())
                    .map(ToOwned::to_owned),
            );
            robots.push(path);
        }
    }
    robots.retain(|path| {
        path.file_name()
            .is_some_and(|name| !included.contains(name))
    });

    // The robot of `rover_description` is most likely called `rover`.
    let package = files
        .identity(folder)
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    let is_namesake = |path: &PathBuf| {
        path.file_prefix()
            .is_some_and(|name| package.starts_with(&*name.to_string_lossy()))
    };
    robots.sort_by_key(|path| !is_namesake(path));
    robots
}

/// Whether a file only holds xacro's definitions for other files to include.
pub fn is_only_a_part(path: &Path) -> bool {
    let root = || peek(&Files::on(&Default::default()), path);
    has_extension(path, &["xacro"]) && root().is_some_and(|root| !is_whole(&root))
}

fn candidates(files: &Files, folder: &Path) -> Vec<PathBuf> {
    let mut paths = files.files_in(folder);
    for name in DESCRIPTION_FOLDERS {
        let inner = folder.join(name);
        paths.extend(files.files_in(&inner));

        for deeper in files.subfolders(&inner) {
            if !PART_FOLDERS.iter().any(|name| deeper.ends_with(name)) {
                paths.extend(files.files_in(&deeper));
            }
        }
    }
    paths.retain(|path| has_extension(path, &DESCRIPTION_EXTENSIONS));
    paths
}

/// The root of an XML file, if it can be read.
fn peek(files: &Files, path: &Path) -> Option<Element> {
    let job = Job::default();
    let budget = Budget::new(None, 0, &job);
    let bytes = files
        .peek(path, &job, &budget)
        .ok()?
        .read_text(&budget)
        .ok()?;
    xml::parse(&encoding::readable(&bytes), FileId::default(), &budget).ok()
}

/// Whether a file describes a robot of its own, and does not only define things for others.
fn is_whole(root: &Element) -> bool {
    let may_place =
        |name: &str| name == "link" || name.starts_with("xacro:") && !DEFINITIONS.contains(&name);
    match root.name.as_str() {
        "sdf" => root.child("model").or(root.child("world")).is_some(),
        "robot" => {
            root.word("name").is_some() && root.children.iter().any(|child| may_place(&child.name))
        }
        _ => false,
    }
}
