//! Commands that work on several models: which those are, where their results go, and putting these in place safely.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Status, console};
use crate::diagnostic::{Error, ErrorKind, Result, WarningKind};
use crate::picture;
use crate::read::{self, Disk, Options};
use crate::scene::Scene;
use crate::write::output::{Inputs, Output, numbered};

/// The FILE arguments.
#[derive(clap::Args)]
pub struct Models {
    /// Models, or folders of them
    #[arg(value_name = "FILE", required = true, value_parser = super::model_path())]
    files: Vec<PathBuf>,
    /// Also the models in subfolders; an output folder mirrors them
    #[arg(short, long)]
    recursive: bool,
}

impl Models {
    /// Whether the user has named one file, and not several or a folder.
    pub fn is_one_file(&self) -> bool {
        matches!(&self.files[..], [file] if !file.is_dir())
    }

    /// The given files, with each folder replaced by the models in it.
    pub fn list(&self) -> Result<Vec<PathBuf>> {
        self.list_sparing(Path::new(""))
    }

    /// As [`Self::list`], without a subfolder that is the output, which may hold the results of an earlier run.
    pub fn list_sparing(&self, output: &Path) -> Result<Vec<PathBuf>> {
        let files = self.list_to_depth(self.recursive, output)?;
        if !files.is_empty() {
            return Ok(files);
        }

        let message = if self
            .list_to_depth(true, output)
            .is_ok_and(|deeper| !deeper.is_empty())
        {
            "there is no model in this folder itself; --recursive takes those in its subfolders"
        } else {
            "there is no model in this folder"
        };
        Err(Error::new(ErrorKind::Empty, message).in_file(self.files[0].display()))
    }

    fn list_to_depth(&self, is_recursive: bool, output: &Path) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        let mut waiting: Vec<PathBuf> = self.files.iter().rev().cloned().collect();

        while let Some(path) = waiting.pop() {
            if !path.is_dir() {
                files.push(path);
                continue;
            }

            let models = read::models_in_folder(&path)?.into_iter();
            files.extend(models.filter(|model| !read::robot::is_only_a_part(model)));
            if is_recursive {
                let is_output =
                    |folder: &PathBuf| same_file::is_same_file(folder, output).unwrap_or(false);
                waiting.extend(
                    subfolders(&path)?
                        .into_iter()
                        .rev()
                        .filter(|folder| !is_output(folder)),
                );
            }
        }
        Ok(files)
    }

    /// A path in a folder for each file, named after it. Files with one name get numbers, and a warning that says which.
    pub fn paths_in_folder(
        &self,
        files: &[PathBuf],
        folder: &Path,
        extension: &str,
    ) -> Result<Vec<PathBuf>> {
        let mut taken = foldhash::HashSet::default();
        let mut paths = Vec::new();

        for file in files {
            let within = self
                .files
                .iter()
                .find_map(|given| file.parent()?.strip_prefix(given).ok());
            let folder = folder.join(within.filter(|_| self.recursive).unwrap_or(Path::new("")));
            std::fs::create_dir_all(&folder)
                .map_err(|cause| Error::from(cause).in_file(folder.display()))?;

            // Some file systems ignore letter case.
            let stem = file.file_stem().unwrap_or_default().to_string_lossy();
            let wanted = folder.join(format!("{stem}.{extension}"));
            let path = numbered(&wanted)
                .find(|path| taken.insert(path.to_string_lossy().to_lowercase()))
                .unwrap_or_default();

            if path != wanted {
                let news = format!(
                    "it is written as {}, since an earlier model has its name",
                    path.display()
                );
                console::warn_of(&Error::new(ErrorKind::Usage, news).in_file(file.display()));
            }
            paths.push(path);
        }
        Ok(paths)
    }
}

/// Loads models for one command.
pub struct Loader {
    pub options: Options,
    pub disk: Arc<Disk>,
}

impl Loader {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            disk: Arc::default(),
        }
    }

    /// With a progress bar and the model's warnings on the terminal.
    pub fn load(&self, path: &Path) -> Result<Scene> {
        let scene = self.load_silently(path)?;
        console::warn(&scene.warnings);
        Ok(scene)
    }

    fn load_silently(&self, path: &Path) -> Result<Scene> {
        let scene = console::with_progress("Reading", |job| {
            read::load_on(&self.disk, path, &self.options, job)
        })?;
        let joint_names = self.options.robot.check_joint_names(&scene);
        joint_names.map_err(|error| error.in_file(path.display()))?;
        Ok(scene)
    }

    /// As [`Self::load`], with the warnings that only decoding the images can give.
    pub fn load_and_check_images(&self, path: &Path) -> Result<Scene> {
        self.load_with_warnings_of(path, |_| true)
    }

    /// As [`Self::load_and_check_images`], keeping only some kinds of warnings.
    pub fn load_with_warnings_of(
        &self,
        path: &Path,
        is_wanted: impl Fn(WarningKind) -> bool,
    ) -> Result<Scene> {
        let mut scene = self.load_silently(path)?;
        let of_images = console::with_progress("Decoding", |job| picture::check_all(&scene, job));

        scene.warnings.extend(of_images);
        scene.warnings.retain(|warning| is_wanted(warning.kind()));
        console::warn(&scene.warnings);
        Ok(scene)
    }

    /// Puts an output in place, once all models have been read.
    pub fn commit(&self, output: Output) -> Result<Status> {
        output.commit(&Inputs::named_on(&self.disk))?;
        Ok(Status::Done)
    }

    /// Makes an output for each item. Those that replace a file wait until all are made, since a later model may name it.
    pub fn write_each<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        mut make: impl FnMut(T) -> Result<Output>,
    ) -> Status {
        let mut waiting = Vec::new();
        let made = for_each(items, |item| {
            let output = make(item)?;
            if output.replaces_any() {
                waiting.push(output);
            } else {
                output.commit(&Inputs::default())?;
            }
            Ok(Status::Done)
        });
        if waiting.is_empty() {
            return made;
        }

        let inputs = Inputs::named_on(&self.disk);
        made.max(for_each(waiting, |output| {
            output.commit(&inputs).map(|()| Status::Done)
        }))
    }
}

/// Does something for each item, and goes on past those that fail.
pub fn for_each<T>(
    items: impl IntoIterator<Item = T>,
    mut work: impl FnMut(T) -> Result<Status>,
) -> Status {
    let mut worst = Status::Done;
    for item in items {
        let status = work(item).unwrap_or_else(Status::after);
        worst = worst.max(status);
    }
    worst
}

/// Links are not followed, since they may lead in a circle. Hidden folders belong to other programs.
fn subfolders(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        std::fs::read_dir(folder).map_err(|cause| Error::from(cause).in_file(folder.display()))?;
    let is_plain_folder = |entry: &std::fs::DirEntry| {
        entry.file_type().is_ok_and(|kind| kind.is_dir())
            && !entry.file_name().as_encoded_bytes().starts_with(b".")
    };

    let mut folders: Vec<PathBuf> = entries
        .flatten()
        .filter(is_plain_folder)
        .map(|entry| entry.path())
        .collect();
    folders.sort();
    Ok(folders)
}

/// Whether an output path is meant as a folder.
pub fn is_folder(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)
}
