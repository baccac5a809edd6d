//! From files to a [`Scene`]. This module tells the format and checks the result; each format has a module of its own.

mod archive;
mod collada;
mod comments;
mod disk;
pub mod excerpt;
#[cfg(feature = "fbx")]
mod fbx;
mod files;
mod foreign;
pub mod glimpse;
mod gltf;
mod images;
mod link;
mod names;
mod obj;
mod packages;
mod paths;
mod ply;
mod positional;
pub mod robot;
mod search;
mod sniff;
mod spelling;
pub mod spill;
mod stl;
#[cfg(test)]
mod tests;
#[cfg(feature = "3mf")]
mod three_mf;
mod udim;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use crate::diagnostic::{Error, ErrorKind, Result, Warning, WarningKind, Warnings, fail};
use crate::job::Job;
use crate::limits::{self, Budget};
use crate::scene::about::About;
pub use crate::scene::format::model_extensions;
use crate::scene::image::ImageData;
use crate::scene::material::{Alpha, LEAST_OPACITY};
use crate::scene::{Buffers, FileId, Format, Material, Scene, SourceFile};
pub use disk::{Disk, Stamp, Stamps};
use files::{Files, Input};
pub use paths::{has_extension, models_in_folder, path_from_argument};
use sniff::Content;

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
    /// The folders that `package://` and `model://` names lead into, by the package's name.
    pub packages: Vec<(String, PathBuf)>,
    pub robot: robot::RobotOptions,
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
    /// What the model says about itself, as labels and texts.
    about: Vec<(String, String)>,
    warnings: Warnings,
    images: images::Known,
    links: link::Links,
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
            about: Vec::new(),
            warnings: Warnings::default(),
            images: images::Known::default(),
            links: link::Links::default(),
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
        if content == Content::Zip && has_extension(&self.model, &["3mf"]) {
            let package = self.files.open_archive(&self.model, input, self.budget)?;
            return read_3mf(&package, self.options, self.job, self.budget);
        }

        let format = content.format()?;
        self.set_format(format);
        self.about.extend(comments::entry(format, &input));

        match format {
            Format::Obj => obj::read(&mut self, input),
            Format::Collada => collada::read(&mut self, input),
            Format::Stl => stl::read(&mut self, input),
            Format::Ply => ply::read(&mut self, input),
            Format::Gltf => gltf::read(&mut self, input),
            Format::Urdf | Format::Sdf => robot::read(&mut self, input),
            #[cfg(feature = "fbx")]
            Format::Fbx => fbx::read(&mut self, input),
            #[cfg(feature = "3mf")]
            Format::ThreeMf => three_mf::read_loose_part(&mut self, input),
            #[cfg(not(all(feature = "fbx", feature = "3mf")))]
            _ => Err(not_built(format)),
        }?;

        self.finish()
    }

    fn set_format(&mut self, format: Format) {
        self.scene.format = format;
        self.scene.is_indexed = self.options.buffers.is_indexed_for(format);
    }

    /// Mends materials that would hide the whole model. `has_plain_faces` is whether some faces have no material.
    fn repair_materials(&mut self, has_plain_faces: bool) {
        let materials = &mut self.scene.materials;
        let is_invisible = |material: &Material| {
            material.opacity < LEAST_OPACITY && material.alpha != Alpha::Ignore
        };

        if !has_plain_faces && !materials.is_empty() && materials.iter().all(is_invisible) {
            self.warnings.add(WarningKind::InvisibleMaterials, 0, || {
                "every material is fully transparent, so all are drawn opaque".into()
            });
            for material in materials {
                material.opacity = 1.0;
            }
        }
    }

    /// Keeps what the model says about itself with its file, which every reader adds first.
    fn keep_about(&mut self) {
        if self.is_linked() {
            return;
        }

        let mut entries = std::mem::take(&mut self.about);
        entries.retain(|(_, text)| !text.trim().is_empty());
        if let Some(file) = self.scene.files.first_mut() {
            let format = self.scene.format;
            file.about = Some(About { format, entries });
        }
    }

    fn finish(mut self) -> Result<Scene> {
        self.job.check()?;
        self.split_udim_tiles()?;
        names::unescape_all(&mut self.scene);
        self.keep_about();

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

        // Those of linked models come after the model's own.
        self.scene.warnings.splice(..0, warnings.into_sorted(&name));

        if self.scene.instances.is_empty() {
            return Err(nothing_to_draw(&self.scene));
        }
        limits::PLACED_CORNERS.check(placed_corners(&self.scene))?;

        self.scene.dependencies = self.files.dependencies();
        Ok(self.scene)
    }
}

/// Reads the 3MF whose parts are the files of an archive.
#[cfg(feature = "3mf")]
fn read_3mf(package: &Files, options: &Options, job: &Job, budget: &Budget) -> Result<Scene> {
    let root = three_mf::root_part(package, job, budget)?;

    let mut load = Load::new(package, &root, options, job, budget);
    load.set_format(Format::ThreeMf);
    three_mf::read_package(&mut load)?;
    load.finish()
}

#[cfg(not(feature = "3mf"))]
fn read_3mf(_: &Files, _: &Options, _: &Job, _: &Budget) -> Result<Scene> {
    Err(not_built(Format::ThreeMf))
}

/// The error for a format whose cargo feature is off. The feature is named like the format.
#[cfg(not(all(feature = "fbx", feature = "3mf")))]
fn not_built(format: Format) -> Error {
    let message = format!(
        "this is {}, and meshlens was built without the feature \"{}\"",
        format.label(),
        format.id()
    );
    Error::new(ErrorKind::Unsupported, message)
}

/// The error for an empty scene. Its first warning is the likeliest cause.
fn nothing_to_draw(scene: &Scene) -> Error {
    match scene.warnings.first() {
        Some(first) => Error::new(
            ErrorKind::Empty,
            format!("nothing to draw; {}", first.message()),
        )
        .in_file(first.file())
        .at(first.line().unwrap_or(0)),
        None => Error::new(
            ErrorKind::Empty,
            "nothing to draw: the file holds no faces, lines or points",
        ),
    }
}

/// Reads one model file or archive.
pub fn load(path: &Path, options: &Options, job: &Job) -> Result<Scene> {
    load_on(&Arc::default(), path, options, job)
}

/// As [`load`], but keeps in `disk` what it learns of folders and files, for later loads.
pub fn load_on(disk: &Arc<Disk>, path: &Path, options: &Options, job: &Job) -> Result<Scene> {
    let mut files = Files::on(disk);
    files.packages.given = options.packages.clone();

    load_from(&files, path, options, job)
}

/// Reads several files into one scene, as [`Scene::merged`] joins them. One that cannot be read is a warning, unless none can.
pub fn load_all(
    disk: &Arc<Disk>,
    paths: &[PathBuf],
    options: &Options,
    job: &Job,
) -> Result<Scene> {
    let load = |path: &PathBuf| load_on(disk, path, options, job);
    let outcomes: Vec<Result<Scene>> = match paths {
        // With one file, the threads are of more use inside it.
        [only] => vec![load(only)],
        _ => paths.par_iter().map(load).collect(),
    };

    let mut scenes = Vec::new();
    let mut failures = Vec::new();
    for outcome in outcomes {
        match outcome {
            Ok(scene) => scenes.push(scene),
            Err(error) => failures.push(error),
        }
    }
    job.check()?;

    limits::INSTANCES.check(
        scenes
            .iter()
            .map(|scene| scene.nodes.len() + scene.instances.len())
            .sum(),
    )?;
    limits::PLACED_CORNERS.check(scenes.iter().map(placed_corners).sum())?;

    let mut whole = match scenes.len() {
        0 if failures.is_empty() => fail!(Usage, "there is no file to read"),
        0 => return Err(failures.remove(0)),
        1 => scenes.remove(0),
        _ => Scene::merged(scenes),
    };
    whole.warnings.extend(failures.iter().map(left_out));
    Ok(whole)
}

/// The warning for one of several models that cannot be read.
fn left_out(cause: &Error) -> Warning {
    let message = format!("this file is left out: {}", cause.message());
    Warning::new(
        WarningKind::MissingModel,
        cause.file(),
        cause.line().unwrap_or(0),
        message,
    )
}

fn placed_corners(scene: &Scene) -> usize {
    scene
        .instances
        .iter()
        .map(|instance| scene.shapes[instance.shape].geometry.corner_count())
        .sum()
}

/// Reads the first of some files that are held in memory. It can name only the others.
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
                if archive::is_3mf(&entries) {
                    read_3mf(&entries, options, job, &budget)
                } else {
                    archive::read(&entries, path, options, job, &budget)
                }
            }
            content => Load::new(files, path, options, job, &budget).run(input, content),
        }
    };
    read().map_err(|error| error.in_file(path.display()))
}

/// The picture that a file holds of itself, if it is a 3MF with one. The model is not read.
#[cfg(feature = "3mf")]
pub fn stored_thumbnail(path: &Path, options: &Options, job: &Job) -> Option<ImageData> {
    let files = Files::on(&Arc::default());
    let budget = Budget::new(options.max_memory_megabytes, files.size(path).ok()?, job);
    let input = files.open(path, job, &budget).ok()?;
    if !matches!(sniff::content(&input, path), Content::Zip) {
        return None;
    }

    let package = files.open_archive(path, input, &budget).ok()?;
    archive::is_3mf(&package).then(|| three_mf::thumbnail(&package, job, &budget))?
}

#[cfg(not(feature = "3mf"))]
pub fn stored_thumbnail(_: &Path, _: &Options, _: &Job) -> Option<ImageData> {
    None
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
