//! `meshlens check`

use std::path::Path;

use super::batch::{self, Loader, Models};
use super::json::FaultJson;
use super::kinds::{Choice, FALLBACK_TEXTURES};
use super::{Status, console, json};
use crate::diagnostic::{Error, ErrorKind, Result, printable};
use crate::inspect::health::{Defect, Report};
use crate::inspect::words::{Ruler, Unit, counted};
use crate::job::Job;
use crate::read::{self, excerpt};
use crate::scene::image::FoundImage;
use crate::scene::robot::ShownGeometry;
use crate::scene::{Image, Place, Pose, Scene, Spot};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    models: Models,
    /// Print one JSON object a line, one line a file
    #[arg(long)]
    json: bool,
    /// Exit with status 3 if there is any finding or warning
    #[arg(long)]
    strict: bool,
    /// Also find inside-out shells and intersecting faces, and measure the thinnest wall
    #[arg(long)]
    print: bool,
    /// Find walls thinner than this: in the file's units, or such as 0.8mm; implies --print
    #[arg(long, value_name = "LENGTH", value_parser = length)]
    min_wall: Option<Length>,
    /// The unit of files that name none: mm, cm, m, km, in or ft
    #[arg(long, value_parser = unit)]
    unit: Option<Unit>,
    #[command(flatten)]
    kinds: Choice,
}

#[derive(Clone, Copy)]
struct Length {
    number: f64,
    unit: Unit,
}

fn unit(text: &str) -> Result<Unit, String> {
    Unit::of_symbol(text).ok_or_else(|| "expected mm, cm, m, km, in or ft".to_owned())
}

fn length(text: &str) -> Result<Length, String> {
    let number = text.trim_end_matches(char::is_alphabetic);
    Ok(Length {
        number: super::positive(number.trim())?,
        unit: match &text[number.len()..] {
            "" => Unit::File,
            symbol => unit(symbol)?,
        },
    })
}

impl Length {
    fn in_file_units(self, file_meters: Option<f64>) -> Result<f64> {
        match (self.unit.meters(), file_meters) {
            (None, _) => Ok(self.number),
            (Some(meters), Some(file_meters)) => Ok(self.number * meters / file_meters),
            (Some(_), None) => Err(Error::new(
                ErrorKind::Usage,
                "the file names no unit; say which it is in with --unit, or give --min-wall without one",
            )),
        }
    }
}

/// All that is known of one file.
pub struct Checked<'a> {
    pub scene: Scene,
    pub report: Report,
    pub volume: Option<f64>,
    pub faults: Vec<FaultJson>,
    pub is_for_print: bool,
    min_wall: Option<f64>,
    ruler: Ruler,
    kinds: &'a Choice,
}

pub fn run(arguments: &Arguments, loader: Loader) -> Result<Status> {
    if arguments.kinds.asks_for(Defect::ThinFaces.id()) && arguments.min_wall.is_none() {
        return super::wrong_usage("thin_faces needs --min-wall");
    }

    let files = arguments.models.list()?;
    let status = batch::for_each(files, |path| check(&path, arguments, &loader));
    Ok(status)
}

fn check(path: &Path, arguments: &Arguments, loader: &Loader) -> Result<Status> {
    let file = path.display().to_string();
    let mut checked = Checked::new(path, arguments, loader).map_err(|error| error.in_file(&file));
    if arguments.json {
        checked = json::noting_failure(path, checked);
    }
    let checked = checked?;

    let text = if arguments.json {
        json::text(&json::Check::new(&file, &checked), true)?
    } else {
        checked.describe(&file)
    };
    console::print(&text)?;

    if arguments.strict && !checked.findings().is_empty() {
        Ok(Status::Findings)
    } else {
        Ok(Status::Done)
    }
}

impl<'a> Checked<'a> {
    fn new(path: &Path, arguments: &'a Arguments, loader: &Loader) -> Result<Self> {
        let kinds = &arguments.kinds;
        let scene = load(path, kinds, loader)?;

        let file_meters = scene.unit_meters.or(arguments.unit.and_then(Unit::meters));
        let min_wall = arguments
            .min_wall
            .map(|length| length.in_file_units(file_meters));
        let min_wall = min_wall.transpose()?;
        let is_for_print = arguments.print
            || min_wall.is_some()
            || Defect::FOR_PRINT
                .iter()
                .any(|kind| kinds.asks_for(kind.id()));

        let examine = if is_for_print {
            Report::for_print
        } else {
            Report::new
        };
        let mut report = console::with_progress("Checking", |job| examine(&scene, job))?;
        if let Some(least) = min_wall {
            report = report.with_min_wall(&scene, least);
        }

        let instances: Vec<_> = scene.instance_ids().collect();
        let mut faults = robot_faults(path, &scene, loader)?;
        faults.retain(|fault| kinds.includes(fault.kind));

        Ok(Self {
            volume: report.volume(&scene, &Pose::new(&scene, None), &instances),
            ruler: Ruler::new(file_meters, Unit::File),
            scene,
            report,
            faults,
            is_for_print,
            min_wall,
            kinds,
        })
    }

    /// Those that were looked for.
    fn defects(&self) -> impl Iterator<Item = Defect> {
        let for_print = Defect::FOR_PRINT.into_iter().filter(|&kind| match kind {
            Defect::ThinFaces => self.min_wall.is_some(),
            _ => self.is_for_print,
        });
        Defect::ALL.into_iter().chain(for_print)
    }

    fn fallback_textures(&self) -> impl Iterator<Item = (&Image, &FoundImage)> {
        self.scene.images.iter().filter_map(|image| {
            let found = image.found.as_ref()?;
            found.is_fallback.then_some((image, found))
        })
    }

    /// Of every kind that was looked for, chosen or not.
    pub fn counts(&self) -> Vec<(&'static str, u64)> {
        let of_defect = |kind: Defect| (kind.id(), self.report.finding(kind).count);
        let fallbacks = (FALLBACK_TEXTURES, self.fallback_textures().count() as u64);
        self.defects().map(of_defect).chain([fallbacks]).collect()
    }

    /// The chosen kinds that occur, each once. `--strict` fails unless there is none.
    pub fn findings(&self) -> Vec<&'static str> {
        let counted = self.counts().into_iter().filter(|&(_, count)| count > 0);
        let faults = self.faults.iter().map(|fault| fault.kind);
        let warnings = self
            .scene
            .warnings
            .iter()
            .map(|warning| warning.kind().id());

        let mut findings = Vec::new();
        for kind in counted.map(|(kind, _)| kind).chain(faults).chain(warnings) {
            if self.kinds.includes(kind) && !findings.contains(&kind) {
                findings.push(kind);
            }
        }
        findings
    }

    fn describe(&self, file: &str) -> String {
        let mut text = format!("{}: {}\n", printable(file), self.verdict());

        for kind in self.defects().filter(|kind| self.kinds.includes(kind.id())) {
            let finding = self.report.finding(kind);
            if finding.count == 0 {
                continue;
            }

            let (singular, plural) = kind.names();
            text += &format!("  {}", counted(finding.count, singular, plural));
            if let Some(place) = finding.first.and_then(|place| locate(&self.scene, place)) {
                text += &format!(", first at {place}");
            }
            text.push('\n');
        }

        if self.min_wall.is_some() && self.volume.is_none() {
            text += "  the walls of shells that are not closed were not measured\n";
        }

        if self.kinds.includes(FALLBACK_TEXTURES) {
            for (image, found) in self.fallback_textures() {
                let line = format!(
                    "texture {} is found only by a fallback rule, as {}",
                    image.written, found.path
                );
                text += &format!("  {}\n", printable(&line));
            }
        }
        text + &describe_faults(&self.faults)
    }

    fn verdict(&self) -> String {
        let Some(volume) = self.volume else {
            return "not watertight".to_owned();
        };

        let mut verdict = format!("watertight, {}", self.ruler.show(volume, 3));
        if let Some(wall) = self.report.thinnest_wall() {
            verdict += &format!(", thinnest wall {}", self.ruler.show(wall, 1));
        }
        verdict
    }
}

/// A robot whose visuals are all missing is checked by its collision shapes, so that its faults are still listed.
fn load(path: &Path, kinds: &Choice, loader: &Loader) -> Result<Scene> {
    let load_with =
        |loader: &Loader| loader.load_with_warnings_of(path, |kind| kinds.includes(kind.id()));

    load_with(loader).or_else(|cause| {
        let has_nothing_to_draw =
            matches!(cause.kind(), ErrorKind::Empty | ErrorKind::MissingPackage);
        if !has_nothing_to_draw || loader.options.robot.geometry.is_some() {
            return Err(cause);
        }

        let mut options = loader.options.clone();
        options.robot.geometry = Some(ShownGeometry::Both);
        load_with(&Loader {
            options,
            disk: loader.disk.clone(),
        })
        .map_err(|_| cause)
    })
}

/// Unless the user has chosen the geometry, a robot is read again with all of it, so that the two kinds can be compared.
fn robot_faults(path: &Path, scene: &Scene, loader: &Loader) -> Result<Vec<FaultJson>> {
    let has_both = scene
        .robot
        .as_ref()
        .is_some_and(|robot| robot.has_visuals && robot.has_collisions);
    if !has_both || loader.options.robot.geometry.is_some() {
        return Ok(json::robot_faults(scene));
    }

    let mut options = loader.options.clone();
    options.robot.geometry = Some(ShownGeometry::Both);
    let whole = console::with_progress("Reading", |job| {
        read::load_on(&loader.disk, path, &options, job)
    })?;
    Ok(json::robot_faults(&whole))
}

fn describe_faults(faults: &[FaultJson]) -> String {
    let line = |fault: &FaultJson| {
        format!(
            "  {}:{}: {}\n",
            printable(&fault.file),
            fault.line,
            printable(&fault.message)
        )
    };
    faults.iter().map(line).collect()
}

/// A place as `file:line`.
fn locate(scene: &Scene, place: Place) -> Option<String> {
    let file = &scene.files[place.file];
    let line = match place.spot {
        Spot::Line(line) => line,
        spot => excerpt::look_up(file, spot, &Job::default()).ok()?.line,
    };
    Some(format!("{}:{line}", printable(&file.name)))
}
