//! From files to a [`Scene`]. This module tells the format and checks the result; each format has a module of its own.

mod archive;
mod collada;
mod disk;
pub mod excerpt;
mod files;
mod gltf;
mod images;
pub mod obj;
mod paths;
mod ply;
mod search;
mod sniff;
mod spelling;
mod stl;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::DAffine3;

use crate::diagnostic::{Error, Result, Warnings};
use crate::job::Job;
use crate::limits::{self, Budget};
use crate::scene::material::{Alpha, LEAST_OPACITY};
use crate::scene::{Buffers, FileId, Format, Material, Scene, SourceFile};
pub use disk::{Disk, Stamp, Stamps};
use files::{Files, Input};
pub use paths::{has_extension, models_in_folder, path_from_argument};
use sniff::Content;

/// The extensions by which a model is known in a folder or an archive. A file that is opened is told by its content.
pub const MODEL_EXTENSIONS: [&str; 8] = ["obj", "dae", "zae", "kmz", "stl", "ply", "gltf", "glb"];
pub const ARCHIVE_EXTENSIONS: [&str; 2] = ["zip", "gz"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    pub buffers: Buffers,
    pub max_memory_megabytes: Option<u64>,
    /// Which of a file's scenes to show. `None` is the one that the file names.
    pub visual_scene: Option<usize>,
    /// Images, and folders of them, to try for a texture that is not found.
    pub supplied_textures: Vec<PathBuf>,
    /// The same for material libraries.
    pub supplied_libraries: Vec<PathBuf>,
    /// Images to use for missing ones of another name, by the name that the model writes.
    pub replaced_textures: Vec<(String, PathBuf)>,
    /// Lets a test choose the size of the chunks that text is scanned in.
    pub chunk_bytes: Option<usize>,
}

/// What a reader works with, and the scene that it fills.
struct Load<'a> {
    options: &'a Options,
    job: &'a Job,
    budget: &'a Budget,
    files: &'a Files,
    /// The model's path in `files`.
    model: PathBuf,
    scene: Scene,
    warnings: Warnings,
    images: images::Known,
}

impl<'a> Load<'a> {
    fn new(
        files: &'a Files,
        model: &Path,
        options: &'a Options,
        job: &'a Job,
        budget: &'a Budget,
    ) -> Self {
        Self {
            options,
            job,
            budget,
            files,
            model: model.to_owned(),
            scene: Scene::default(),
            warnings: Warnings::default(),
            images: images::Known::default(),
        }
    }

    fn chunk_bytes(&self) -> usize {
        self.options
            .chunk_bytes
            .unwrap_or(crate::text::chunks::CHUNK_BYTES)
    }

    /// The name for a shape that has none.
    fn model_name(&self) -> String {
        self.model
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    fn open(&self, path: &Path) -> Result<Input<'a>> {
        self.files.open(path, self.job, self.budget)
    }

    fn add_source_file(
        &mut self,
        path: &Path,
        encoding: Option<&'static encoding_rs::Encoding>,
    ) -> FileId {
        let file = SourceFile {
            encoding,
            ..self.files.describe(path)
        };
        FileId::push(&mut self.scene.files, file)
    }

    /// Reads a model file, and checks what all formats have in common.
    fn run(mut self, input: Input, content: Content) -> Result<Scene> {
        let format = content.format()?;
        self.scene.format = format;
        self.scene.is_indexed = self.options.buffers.is_indexed_for(format);

        match format {
            Format::Obj => obj::read(&mut self, input),
            Format::Collada => collada::read(&mut self, input),
            Format::Stl => stl::read(&mut self, input),
            Format::Ply => ply::read(&mut self, input),
            Format::Gltf => gltf::read(&mut self, input),
        }?;
        self.finish()
    }

    /// Mends materials that would hide the whole model. `has_plain_faces` is whether some faces have no material.
    fn repair_materials(&mut self, has_plain_faces: bool) {
        let materials = &mut self.scene.materials;
        let is_invisible = |material: &Material| {
            material.opacity < LEAST_OPACITY && material.alpha != Alpha::Ignore
        };

        if !has_plain_faces && !materials.is_empty() && materials.iter().all(is_invisible) {
            self.warnings.add(0, || {
                "every material is fully transparent, so all are drawn opaque".into()
            });
            for material in materials {
                material.opacity = 1.0;
            }
        }
    }

    fn finish(mut self) -> Result<Scene> {
        self.job.check()?;

        let has_plain_faces = self.scene.instances.iter().any(|instance| {
            let parts = &self.scene.shapes[instance.shape].parts;
            parts
                .iter()
                .any(|part| instance.material(part.slot).is_none())
        });
        self.repair_materials(has_plain_faces);

        let name = self.files.describe(&self.model).name;
        let mut warnings = Warnings::default();
        warnings.merge(self.warnings, &name);
        self.scene.warnings = warnings.into_sorted(&name);

        if self.scene.instances.is_empty() {
            return Err(nothing_to_draw(&self.scene));
        }
        limits::PLACED_CORNERS.check(placed_corners(&self.scene))?;

        self.scene.dependencies = self.files.dependencies();
        Ok(self.scene)
    }
}

/// The error for an empty scene. Its first warning is the likeliest cause.
fn nothing_to_draw(scene: &Scene) -> Error {
    match scene.warnings.first() {
        Some(first) => Error::new(format!("nothing to draw; {}", first.message()))
            .in_file(first.file())
            .at(first.line().unwrap_or(0)),
        None => Error::new("nothing to draw: the file holds no faces, lines or points"),
    }
}

/// Reads one model file or archive.
pub fn load(path: &Path, options: &Options, job: &Job) -> Result<Scene> {
    load_on(&Arc::default(), path, options, job)
}

/// As [`load`], but keeps in `disk` what it learns of folders and files, for later loads.
pub fn load_on(disk: &Arc<Disk>, path: &Path, options: &Options, job: &Job) -> Result<Scene> {
    load_from(&Files::on(disk), path, options, job)
}

/// Reads several files into one scene, in the axis and unit of the first.
pub fn load_all(
    disk: &Arc<Disk>,
    paths: &[PathBuf],
    options: &Options,
    job: &Job,
) -> Result<Scene> {
    let outcomes = paths
        .iter()
        .map(|path| Ok((load_on(disk, path, options, job)?, vec![DAffine3::IDENTITY])))
        .collect();
    job.check()?;
    merge_readable(outcomes)
}

/// Places models as [`Scene::merged`] does. One that could not be read is a warning, unless none could.
fn merge_readable(outcomes: Vec<Result<(Scene, Vec<DAffine3>)>>) -> Result<Scene> {
    let mut scenes = Vec::new();
    let mut failures = Vec::new();
    for outcome in outcomes {
        match outcome {
            Ok(placed) => scenes.push(placed),
            Err(error) => failures.push(error),
        }
    }

    let copies_of = |count: fn(&Scene) -> usize| {
        scenes
            .iter()
            .map(|(scene, places)| count(scene).saturating_mul(places.len()))
            .fold(0, usize::saturating_add)
    };
    limits::INSTANCES.check(copies_of(|scene| scene.nodes.len() + scene.instances.len()))?;
    limits::PLACED_CORNERS.check(copies_of(placed_corners))?;

    let mut whole = match &scenes[..] {
        [] if failures.is_empty() => return Err(Error::new("there is no file to read")),
        [] => return Err(failures.remove(0)),
        [(_, places)] if places.len() == 1 => scenes.remove(0).0,
        _ => Scene::merged(scenes),
    };

    for failure in failures {
        let mut own = Warnings::default();
        own.add(failure.line().unwrap_or(0), || {
            format!("this file is left out: {}", failure.message())
        });
        let mut named = Warnings::default();
        named.merge(own, failure.file());
        whole.warnings.extend(named.into_sorted(""));
    }
    Ok(whole)
}

fn placed_corners(scene: &Scene) -> usize {
    scene
        .instances
        .iter()
        .map(|instance| scene.shapes[instance.shape].geometry.corner_count())
        .sum()
}

/// Reads the first of some files that are held in memory. It can name only the others.
#[cfg(any(test, feature = "internals"))]
pub fn load_from_memory(files: &[(&str, &[u8])], options: &Options, job: &Job) -> Result<Scene> {
    let first = files.first().map_or("", |&(name, _)| name);
    load_from(&Files::in_memory(files), Path::new(first), options, job)
}

fn load_from(files: &Files, path: &Path, options: &Options, job: &Job) -> Result<Scene> {
    let read = || {
        files.depend_on(path);
        let budget = Budget::new(options.max_memory_megabytes, files.size(path)?, job);
        let input = files.open(path, job, &budget)?;

        match sniff::content(&input, path) {
            Content::Zip => {
                let entries = files.open_archive(path, input, &budget)?;
                archive::read(&entries, options, job, &budget)
            }
            content => Load::new(files, path, options, job, &budget).run(input, content),
        }
    };
    read().map_err(|error| error.in_file(path.display()))
}

/// Whether some images, or folders of them, hold a texture for one of these names.
pub fn supplies_any(names: &[String], supplied: &[PathBuf]) -> bool {
    let disk = Files::on(&Arc::default());
    names
        .iter()
        .any(|name| disk.find_supplied(name.as_str().into(), supplied).is_some())
}

/// The model that the window shows when it is given none.
pub fn load_sample(options: &Options, job: &Job) -> Result<Scene> {
    load_from(&sample_files(), Path::new("sample.obj"), options, job)
}

fn sample_files() -> Files {
    Files::in_memory(&[
        ("sample.obj", include_bytes!("../../assets/sample.obj")),
        ("sample.mtl", include_bytes!("../../assets/sample.mtl")),
        ("sample.png", include_bytes!("../../assets/sample.png")),
    ])
}
