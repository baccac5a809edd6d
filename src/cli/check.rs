//! `meshlens check`

use std::path::Path;

use super::batch::{self, Loader, Models};
use super::json::FaultJson;
use super::{Status, console, json};
use crate::diagnostic::{Result, printable};
use crate::inspect::health::{Defect, Report};
use crate::inspect::words::{Ruler, Unit, counted};
use crate::job::Job;
use crate::read::{self, excerpt};
use crate::scene::robot::ShownGeometry;
use crate::scene::{Place, Pose, Scene, Spot};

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
}

pub fn run(arguments: &Arguments, loader: Loader) -> Result<Status> {
    let files = arguments.models.list()?;
    let status = batch::for_each(files, |path| check(&path, arguments, &loader));
    Ok(status)
}

fn check(path: &Path, arguments: &Arguments, loader: &Loader) -> Result<Status> {
    let file = path.display().to_string();
    let scene = loader.load_and_check_images(path);
    if arguments.json
        && let Err(cause) = &scene
    {
        let unread = json::Unread {
            file: &file,
            error: cause.to_string(),
        };
        console::print(&json::text(&unread, true)?)?;
    }
    let scene = scene?;

    let report = console::with_progress("Checking", |job| Report::new(&scene, job))?;
    let instances: Vec<_> = scene.instance_ids().collect();
    let volume = report.volume(&scene, &Pose::new(&scene, None), &instances);

    let faults = robot_faults(path, &scene, loader)?;

    let text = if arguments.json {
        json::text(
            &json::Check::new(&file, &scene, &report, volume, &faults),
            true,
        )?
    } else {
        describe(&file, &scene, &report, volume) + &describe_faults(&faults)
    };
    console::print(&text)?;

    let has_defects = Defect::ALL
        .iter()
        .any(|&kind| report.finding(kind).count > 0);
    let has_findings = has_defects || !faults.is_empty() || !scene.warnings.is_empty();
    if arguments.strict && has_findings {
        Ok(Status::Findings)
    } else {
        Ok(Status::Done)
    }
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

fn describe(file: &str, scene: &Scene, report: &Report, volume: Option<f64>) -> String {
    let verdict = match volume {
        Some(volume) => {
            let ruler = Ruler::new(scene.unit_meters, Unit::File);
            format!("watertight, {}", ruler.show(volume, 3))
        }
        None => "not watertight".to_owned(),
    };
    let mut text = format!("{}: {verdict}\n", printable(file));

    for kind in Defect::ALL {
        let finding = report.finding(kind);
        if finding.count == 0 {
            continue;
        }

        let (singular, plural) = kind.names();
        text += &format!("  {}", counted(finding.count, singular, plural));
        if let Some(place) = finding.first.and_then(|place| locate(scene, place)) {
            text += &format!(", first at {place}");
        }
        text.push('\n');
    }
    text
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
