//! Chooses the models of a zip archive: by a KMZ's KML, by a ZAE's manifest, or else by their names.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use glam::{DAffine3, DMat3, DVec3};
use quick_xml::events::Event;

use super::files::Files;
use super::images::Alias;
use super::paths::{has_extension, has_model_name};
use super::{Load, Options, sniff};
use crate::diagnostic::{Result, Warnings, fail};
use crate::job::Job;
use crate::limits::{self, Budget};
use crate::math::Axis;
use crate::scene::Scene;
use crate::text::{encoding, number};

/// A model to show, with what a KML says about it.
#[derive(Default)]
struct Choice {
    link: String,
    /// (the name in the model, the name in the archive)
    aliases: Vec<(String, String)>,
    /// Longitude and latitude in degrees, altitude in metres.
    location: DVec3,
    /// Heading, tilt and roll in degrees.
    orientation: DVec3,
    scale: Option<DVec3>,
}

pub fn read(files: &Files, options: &Options, job: &Job, budget: &Budget) -> Result<Scene> {
    let is_hidden = |path: &&PathBuf| {
        path.iter()
            .any(|part| part == "__MACOSX" || part.as_encoded_bytes().starts_with(b"._"))
    };
    let mut entries: Vec<&PathBuf> = files.entries().filter(|path| !is_hidden(path)).collect();
    entries.sort_by_key(|path| path.iter().count());
    let mut warnings = Warnings::default();
    let mut chosen: Vec<(PathBuf, Choice)> = Vec::new();
    let index = entries
        .iter()
        .find(|path| path.as_os_str().eq_ignore_ascii_case("manifest.xml"))
        .or(entries.iter().find(|path| has_extension(path, &["kml"])));
    if let Some(index) = index {
        let text = encoding::readable(&files.open(index, job, budget)?.read_text(budget)?);
        for choice in choices_in(&text, budget)? {
            match files.find(choice.link.as_str().into(), index, index) {
                Some(found) => chosen.push((found.path, choice)),
                None => warnings.add(0, || {
                    format!(
                        "{} links {}, which is not in the archive",
                        index.display(),
                        choice.link
                    )
                }),
            }
        }
    }
    if chosen.is_empty() {
        let mut models = entries.iter().filter(|path| has_model_name(path));
        let Some(first) = models.next() else {
            match entries
                .iter()
                .find(|path| has_extension(path, &["model", "zip", "rar", "7z"]))
            {
                Some(path) if has_extension(path, &["model"]) => {
                    fail!("this is 3MF, a format that meshlens does not read")
                }
                Some(path) => fail!(
                    "the archive holds no model, but another archive, {}; unpack the outer one first",
                    path.display()
                ),
                None => fail!("the archive holds no OBJ, COLLADA, STL, PLY or glTF model"),
            }
        };
        if let others @ 1.. = models.count() {
            warnings.add(0, || {
                format!(
                    "the archive holds {} models; only {} is shown",
                    others + 1,
                    first.display()
                )
            });
        }
        chosen.push((first.to_path_buf(), Choice::default()));
    }

    let mut places: HashMap<&PathBuf, Vec<&Choice>> = HashMap::default();
    chosen
        .iter()
        .for_each(|(path, choice)| places.entry(path).or_default().push(choice));
    limits::LINKED_FILES.check(places.len())?;
    let mut outcomes: Vec<Result<(Scene, Vec<DAffine3>)>> = Vec::new();
    // The first that can be read keeps its own coordinates.
    let mut first = None;
    for (path, choice) in &chosen {
        let Some(places) = places.remove(path) else {
            continue;
        };
        let mut load = Load::new(files, path, options, job, budget);
        load.warnings = std::mem::take(&mut warnings);
        let alias = |(written, target): &(String, String)| {
            (
                written.clone().into_bytes(),
                Alias {
                    name: target.clone(),
                    kml: index.map_or(Path::new(""), |kml| kml).to_owned(),
                },
            )
        };
        load.images.aliases = choice.aliases.iter().map(alias).collect();
        let read = load.open(path).and_then(|input| {
            let content = sniff::content(&input, path);
            load.run(input, content)
        });
        let placed = |scene: Scene| {
            let (first, meters_from_first) = *first.get_or_insert((
                choice,
                scene.up_axis.turned_to(Axis::Z) * scene.unit_meters.unwrap_or(1.0),
            ));
            // Each further copy has nodes and animation of its own.
            let keys: usize = scene
                .animation
                .channels
                .iter()
                .map(|channel| 5 * channel.values.len() + 20)
                .sum();
            let posed: usize = scene
                .instances
                .iter()
                .filter(|own| own.deformer.is_some())
                .map(|own| scene.shapes[own.shape].geometry.positions.len())
                .sum();
            budget.charge(
                places.len() - 1,
                400 * scene.nodes.len() + 8 * keys + 24 * posed,
            )?;
            Ok((
                scene,
                places
                    .iter()
                    .map(|place| place.relative_to(first, meters_from_first))
                    .collect(),
            ))
        };
        match read
            .and_then(placed)
            .map_err(|error| error.in_file(files.describe(path).name))
        {
            Err(cause) if budget.is_spent() || job.check().is_err() => return Err(cause),
            outcome => outcomes.push(outcome),
        }
    }
    super::merge_readable(outcomes)
}

impl Choice {
    /// Where this model stands in the axes and unit of the first, which keeps its own coordinates.
    fn relative_to(&self, first: &Self, meters_from_first: DMat3) -> DAffine3 {
        const METERS_PER_DEGREE: f64 = 111_319.5;
        let on_the_map = |choice: &Self| {
            let meters = (choice.location - first.location)
                * DVec3::new(
                    METERS_PER_DEGREE * first.location.y.to_radians().cos(),
                    METERS_PER_DEGREE,
                    1.0,
                );
            let [heading, tilt, roll] = choice
                .orientation
                .to_array()
                .map(|degrees| -degrees.to_radians());
            let turn = DMat3::from_rotation_z(heading)
                * DMat3::from_rotation_x(tilt)
                * DMat3::from_rotation_y(roll);

            DAffine3::from_mat3_translation(
                turn * DMat3::from_diagonal(choice.scale.unwrap_or(DVec3::ONE)) * meters_from_first,
                meters,
            )
        };
        let map_from_first = on_the_map(first);
        let is_invertible = map_from_first.matrix3.determinant().is_normal();
        is_invertible
            .then(|| map_from_first.inverse() * on_the_map(self))
            .filter(DAffine3::is_finite)
            .unwrap_or(DAffine3::IDENTITY)
    }
}

/// The `<Model>`s of a KML, or the `<dae_root>` of a manifest. What follows a fault in the XML is passed over.
fn choices_in(xml: &str, budget: &Budget) -> Result<Vec<Choice>> {
    let mut reader = quick_xml::Reader::from_str(xml);
    reader.config_mut().allow_dangling_amp = true;
    let (mut choices, mut model, mut alias, mut text) = (
        Vec::new(),
        Choice::default(),
        <(String, String)>::default(),
        String::new(),
    );
    while let Ok(event) = reader.read_event() {
        match event {
            Event::Eof => break,
            Event::Start(tag) if tag.local_name().as_ref() == "Model" => model = Choice::default(),
            Event::Start(_) => text.clear(),
            Event::Text(piece) => text.push_str(&piece),
            Event::CData(piece) => text.push_str(&piece),
            Event::GeneralRef(name) => text.push_str(
                &quick_xml::escape::unescape(&format!("&{};", &*name)).unwrap_or_default(),
            ),
            Event::End(tag) => {
                let (text, name) = (text.trim(), tag.local_name());
                let value = || number::float(text.as_bytes()).unwrap_or_default();
                let among = |names: [&str; 3]| names.iter().position(|own| *own == name.as_ref());
                match name.as_ref() {
                    "href" => model.link = text.to_owned(),
                    "sourceHref" => alias.0 = text.to_owned(),
                    "targetHref" => alias.1 = text.to_owned(),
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
                budget.charge(usize::from(name.as_ref() == "Model"), 1000)?;
            }
            _ => {}
        }
    }
    Ok(choices)
}
