//! Chooses the models of a zip archive: by a KMZ's KML, by a ZAE's manifest, or else by their names.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use glam::{DAffine3, DMat3, DVec3};
use quick_xml::events::Event;

use super::files::Files;
use super::images::Alias;
use super::paths::{has_extension, has_model_name};
use super::{Load, Options, foreign, sniff};
use crate::diagnostic::{Error, ErrorKind, Result, WarningKind, Warnings};
use crate::job::Job;
use crate::limits::Budget;
use crate::math::Axis;
use crate::scene::format::listed_formats;
use crate::scene::{Node, Scene};
use crate::text::{encoding, number};

/// An estimate of memory, for the budget.
const BYTES_PER_CHOICE: usize = 1000;

/// The part of a 3MF package that names its root part, and the name that nearly all writers give that.
pub const PACKAGE_RELATIONSHIPS: &str = "_rels/.rels";
pub const USUAL_3MF_ROOT: &str = "3D/3dmodel.model";

/// An `<Alias>` of a KML.
#[derive(Default)]
struct Renaming {
    in_model: String,
    in_archive: String,
}

/// A model to show, with what a KML says about it.
#[derive(Default)]
struct Choice {
    link: String,
    aliases: Vec<Renaming>,
    /// Longitude and latitude in degrees, altitude in metres.
    location: DVec3,
    /// Heading, tilt and roll in degrees.
    orientation: DVec3,
    scale: Option<DVec3>,
}

/// A choice, with the entry of the archive that it leads to.
struct Chosen {
    path: PathBuf,
    choice: Choice,
}

/// The first model that can be read. It keeps its own coordinates, and the others are placed around it.
struct Anchor<'a> {
    choice: &'a Choice,
    meters_from_model: DMat3,
}

/// Whether an archive is laid out as a 3MF package, whatever it is named.
pub fn is_3mf(files: &Files) -> bool {
    let has = |name: &str| {
        files
            .entries()
            .any(|path| path.as_os_str().eq_ignore_ascii_case(name))
    };
    let is_model_part = |path: &PathBuf| has_extension(path, &["model"]) || path.starts_with("3D");

    has(USUAL_3MF_ROOT) || (has(PACKAGE_RELATIONSHIPS) && files.entries().any(is_model_part))
}

/// Reads the models among the `files` of the archive at `path`.
pub fn read(
    files: &Files,
    path: &Path,
    options: &Options,
    job: &Job,
    budget: &Budget,
) -> Result<Scene> {
    let mut entries: Vec<&Path> = files
        .entries()
        .map(PathBuf::as_path)
        .filter(|path| !is_macos_metadata(path))
        .collect();
    entries.sort_by_key(|path| path.iter().count());

    let mut warnings = Warnings::default();
    let index = find_index(&entries);
    let mut chosen = match index {
        Some(index) => linked_models(files, index, job, budget, &mut warnings)?,
        None => Vec::new(),
    };
    if chosen.is_empty() {
        chosen.push(first_model(path, &entries, &mut warnings)?);
    }

    let index = index.unwrap_or(Path::new(""));
    let mut load = Load::new(files, &chosen[0].path, options, job, budget);
    load.warnings = warnings;

    if let [Chosen { path, choice }] = &chosen[..] {
        load.images.aliases = choice.image_aliases(index);
        let read = || {
            let input = load.open(path)?;
            let content = sniff::content(&input, path);
            load.run(input, content)
        };
        return read().map_err(|error| error.in_file(files.describe(path).name));
    }

    place_all(&mut load, &chosen, index)?;
    load.finish()
}

/// Places the models as their KML says. One that cannot be read is a warning, unless none can.
fn place_all(load: &mut Load, chosen: &[Chosen], index: &Path) -> Result<()> {
    let mut models = Vec::new();
    let mut failures = Vec::new();
    for Chosen { path, choice } in chosen {
        load.images.aliases = choice.image_aliases(index);
        match load.linked(path)? {
            Ok(model) => models.push((model, path, choice)),
            Err(cause) if failures.contains(&cause) => {}
            Err(cause) => failures.push(cause),
        }
    }

    let Some((_, _, first_choice)) = models.first() else {
        return Err(failures.remove(0));
    };
    load.scene
        .take_conventions(models.iter().map(|(model, ..)| model.scene()));
    load.scene
        .warnings
        .extend(failures.iter().map(super::left_out));

    let anchor = Anchor::new(first_choice, &load.scene);
    for (model, path, choice) in &models {
        let root = Node {
            name: path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            parent_from_node: anchor.place(choice) * model.converted_to(&load.scene),
            ..Node::default()
        };
        load.link(model, root)?;
    }
    Ok(())
}

fn is_macos_metadata(path: &Path) -> bool {
    path.iter()
        .any(|part| part == "__MACOSX" || part.as_encoded_bytes().starts_with(b"._"))
}

/// The entry that lists the models: a manifest, or else a KML.
fn find_index<'a>(entries: &[&'a Path]) -> Option<&'a Path> {
    let manifest = entries
        .iter()
        .find(|path| path.as_os_str().eq_ignore_ascii_case("manifest.xml"));
    let kml = entries.iter().find(|path| has_extension(path, &["kml"]));
    manifest.or(kml).copied()
}

/// The models that a manifest or a KML links. A link that leads nowhere is a warning.
fn linked_models(
    files: &Files,
    index: &Path,
    job: &Job,
    budget: &Budget,
    warnings: &mut Warnings,
) -> Result<Vec<Chosen>> {
    let text = encoding::readable(&files.open(index, job, budget)?.read_text(budget)?);

    let mut chosen = Vec::new();
    for choice in choices_in(&text, budget)? {
        match files.find(choice.link.as_str().into(), index, index) {
            Some(found) => chosen.push(Chosen {
                path: found.path,
                choice,
            }),
            None => warnings.add(WarningKind::MissingModel, 0, || {
                format!(
                    "{} links {}, which is not in the archive",
                    index.display(),
                    choice.link
                )
            }),
        }
    }
    Ok(chosen)
}

/// The first entry that is named like a model. It warns if there are more.
fn first_model(archive: &Path, entries: &[&Path], warnings: &mut Warnings) -> Result<Chosen> {
    let mut models = entries.iter().filter(|path| has_model_name(path));
    let Some(first) = models.next() else {
        return Err(why_no_model(archive, entries));
    };

    let count = 1 + models.count();
    if count > 1 {
        warnings.add(WarningKind::OtherModels, 0, || {
            format!(
                "the archive holds {count} models; only {} is shown",
                first.display()
            )
        });
    }
    Ok(Chosen {
        path: first.to_path_buf(),
        choice: Choice::default(),
    })
}

fn why_no_model(archive: &Path, entries: &[&Path]) -> Error {
    // Such formats as USDZ are zip archives themselves.
    if let Some(format) = foreign::by_extension(archive) {
        return format.error();
    }

    if let Some(path) = entries
        .iter()
        .find(|path| has_extension(path, &["zip", "rar", "7z"]))
    {
        let message = format!(
            "the archive holds no model, but another archive, {}; unpack the outer one first",
            path.display()
        );
        return Error::new(ErrorKind::Empty, message);
    }

    match entries.iter().find_map(|path| foreign::by_extension(path)) {
        Some(format) => format.error_in_archive(),
        None => Error::new(
            ErrorKind::Empty,
            format!("the archive holds no {} model", listed_formats("or")),
        ),
    }
}

impl Choice {
    fn image_aliases(&self, kml: &Path) -> HashMap<Vec<u8>, Alias> {
        let entry = |renaming: &Renaming| {
            let alias = Alias {
                name: renaming.in_archive.clone(),
                kml: kml.to_owned(),
            };
            (renaming.in_model.clone().into_bytes(), alias)
        };
        self.aliases.iter().map(entry).collect()
    }
}

impl<'a> Anchor<'a> {
    fn new(choice: &'a Choice, scene: &Scene) -> Self {
        let meters_from_model = scene.up_axis.turned_to(Axis::Z) * scene.unit_meters.unwrap_or(1.0);
        Self {
            choice,
            meters_from_model,
        }
    }

    /// Where a model stands, in the axes and unit of the anchor.
    fn place(&self, choice: &Choice) -> DAffine3 {
        let map_from_anchor = self.map_from_model(self.choice);
        let is_invertible = map_from_anchor.matrix3.determinant().is_normal();
        if !is_invertible {
            return DAffine3::IDENTITY;
        }

        let anchor_from_model = map_from_anchor.inverse() * self.map_from_model(choice);
        if anchor_from_model.is_finite() {
            anchor_from_model
        } else {
            DAffine3::IDENTITY
        }
    }

    /// The map is flat, in metres, and has its origin at the anchor.
    fn map_from_model(&self, choice: &Choice) -> DAffine3 {
        const METERS_PER_DEGREE: f64 = 111_319.5;
        let origin = self.choice.location;
        let meters_per_degree_east = METERS_PER_DEGREE * origin.y.to_radians().cos();
        let meters_per_unit = DVec3::new(meters_per_degree_east, METERS_PER_DEGREE, 1.0);
        let offset = (choice.location - origin) * meters_per_unit;

        let [heading, tilt, roll] = choice
            .orientation
            .to_array()
            .map(|degrees| -degrees.to_radians());
        let rotation = DMat3::from_rotation_z(heading)
            * DMat3::from_rotation_x(tilt)
            * DMat3::from_rotation_y(roll);
        let scale = DMat3::from_diagonal(choice.scale.unwrap_or(DVec3::ONE));

        DAffine3::from_mat3_translation(rotation * scale * self.meters_from_model, offset)
    }
}

/// The `<Model>`s of a KML, or the `<dae_root>` of a manifest. What follows a fault in the XML is passed over.
fn choices_in(xml: &str, budget: &Budget) -> Result<Vec<Choice>> {
    let mut reader = quick_xml::Reader::from_str(xml);
    reader.config_mut().allow_dangling_amp = true;

    let mut choices = Vec::new();
    let mut model = Choice::default();
    let mut alias = Renaming::default();
    let mut text = String::new();
    while let Ok(event) = reader.read_event() {
        match event {
            Event::Eof => break,
            Event::Start(tag) if tag.local_name().as_ref() == "Model" => model = Choice::default(),
            Event::Start(_) => text.clear(),
            Event::Text(piece) => text.push_str(&piece),
            Event::CData(piece) => text.push_str(&piece),
            Event::GeneralRef(name) => {
                let entity = format!("&{};", &*name);
                text.push_str(&quick_xml::escape::unescape(&entity).unwrap_or_default());
            }
            Event::End(tag) => {
                let text = text.trim();
                let name = tag.local_name();
                let value = || number::float(text.as_bytes()).unwrap_or_default();
                let among = |names: [&str; 3]| names.iter().position(|own| *own == name.as_ref());

                match name.as_ref() {
                    "href" => model.link = text.to_owned(),
                    "sourceHref" => alias.in_model = text.to_owned(),
                    "targetHref" => alias.in_archive = text.to_owned(),
                    "Alias" => model.aliases.push(std::mem::take(&mut alias)),
                    "Model" => choices.push(std::mem::take(&mut model)),
                    "dae_root" => choices.push(Choice {
                        link: text.split('#').next().unwrap_or_default().to_owned(),
                        ..Choice::default()
                    }),
                    _ if let Some(axis) = among(["longitude", "latitude", "altitude"]) => {
                        model.location[axis] = value()
                    }
                    _ if let Some(axis) = among(["heading", "tilt", "roll"]) => {
                        model.orientation[axis] = value()
                    }
                    _ if let Some(axis) = among(["x", "y", "z"]) => {
                        model.scale.get_or_insert(DVec3::ONE)[axis] = value()
                    }
                    _ => {}
                }

                let models_added = usize::from(name.as_ref() == "Model");
                budget.charge(models_added, BYTES_PER_CHOICE)?;
            }
            _ => {}
        }
    }
    Ok(choices)
}
