//! `meshlens check`

use std::path::Path;

use super::batch::{self, Loader, Models};
use super::{Status, console, json};
use crate::diagnostic::{Result, printable};
use crate::inspect::health::{Defect, Report};
use crate::inspect::words::{Ruler, Unit, counted};
use crate::job::Job;
use crate::read::excerpt;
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
    Ok(batch::for_each(files, |path| {
        check(&path, arguments, &loader)
    }))
}

fn check(path: &Path, arguments: &Arguments, loader: &Loader) -> Result<Status> {
    let file = path.display().to_string();
    let scene = loader.load(path);
    if let (Err(cause), true) = (&scene, arguments.json) {
        console::print(&json::text(
            &json::Unread {
                file: &file,
                error: cause.to_string(),
            },
            true,
        )?)?;
    }
    let scene = scene?;
    let report = console::with_progress("Checking", |job| Report::new(&scene, job))?;
    let volume = report.volume(
        &scene,
        &Pose::new(&scene, None),
        &scene.instance_ids().collect::<Vec<_>>(),
    );
    console::print(&if arguments.json {
        json::text(&json::Check::new(&file, &scene, &report, volume), true)?
    } else {
        describe(&file, &scene, &report, volume)
    })?;
    let has_findings = !scene.warnings.is_empty()
        || Defect::ALL
            .iter()
            .any(|&kind| report.finding(kind).count > 0);
    Ok(if arguments.strict && has_findings {
        Status::Findings
    } else {
        Status::Done
    })
}

fn describe(file: &str, scene: &Scene, report: &Report, volume: Option<f64>) -> String {
    let verdict = volume.map_or_else(
        || "not watertight".to_owned(),
        |volume| {
            format!(
                "watertight, {}",
                Ruler::new(scene.unit_meters, Unit::File).show(volume, 3)
            )
        },
    );
    let mut text = format!("{}: {verdict}\n", printable(file));
    for (kind, finding) in Defect::ALL
        .map(|kind| (kind, report.finding(kind)))
        .into_iter()
        .filter(|(_, finding)| finding.count > 0)
    {
        let first = finding
            .first
            .and_then(|place| locate(scene, place))
            .map(|place| format!(", first at {place}"));
        text += &format!(
            "  {}{}\n",
            counted(finding.count, kind.names().0, kind.names().1),
            first.unwrap_or_default()
        );
    }
    text
}

fn locate(scene: &Scene, place: Place) -> Option<String> {
    let file = &scene.files[place.file];
    let line = if let Spot::Line(line) = place.spot {
        line
    } else {
        excerpt::look_up(file, place.spot, &Job::default())
            .ok()?
            .line
    };
    Some(format!("{}:{line}", printable(&file.name)))
}
