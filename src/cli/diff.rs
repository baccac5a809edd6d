//! `meshlens diff`

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::batch::Loader;
use super::{Status, console, json};
use crate::diagnostic::{Result, WarningKind, printable, thousands};
use crate::inspect::diff::{Change, Diff};
use crate::inspect::stats::Stats;
use crate::inspect::words::{self, Ruler, Unit, counted};
use crate::read;
use crate::scene::{Pose, Scene};

/// Whether this is what git passes for the side of a file that was added or deleted.
fn is_no_file(path: &Path) -> bool {
    // The shell of Git for Windows translates the name.
    path == "/dev/null" || (cfg!(windows) && path == "nul")
}

#[derive(clap::Args)]
pub struct Arguments {
    /// The model as it was; its axes and unit are those of the answer
    #[arg(value_parser = super::model_path(), required_unless_present = "git")]
    old: Option<PathBuf>,
    /// The model as it is
    #[arg(value_parser = super::model_path(), required_unless_present = "git")]
    new: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Exit with status 3 if the models differ
    #[arg(long)]
    strict: bool,
    /// Take the arguments that git gives an external diff command
    #[arg(long, value_name = "ARGUMENT", num_args = 1.., allow_hyphen_values = true, conflicts_with_all = ["old", "json", "strict"])]
    git: Option<Vec<OsString>>,
}

pub fn run(arguments: &Arguments, loader: Loader) -> Result<Status> {
    let Some((old_path, new_path)) = arguments.old.as_ref().zip(arguments.new.as_ref()) else {
        return run_for_git(arguments.git.as_deref().unwrap_or_default(), loader);
    };

    let old = loader.load(old_path)?;
    let new = loader.load(new_path)?;
    let diff = console::with_progress("Comparing", |job| Diff::new(&old, &new, job))?;

    let [old_name, new_name] = [old_path, new_path].map(|path| path.display().to_string());
    let text = if arguments.json {
        let json = json::DiffJson::new([&old_name, &new_name], old.unit_meters, &diff);
        json::text(&json, false)?
    } else {
        describe(&format!("{old_name} and {new_name}"), &old, &new, &diff)
    };
    console::print(&text)?;

    if arguments.strict && !diff.is_same() {
        Ok(Status::Findings)
    } else {
        Ok(Status::Done)
    }
}

/// Git passes a path, then the file, hash and mode of each side. For a rename the new path follows; a conflict has only the path.
fn run_for_git(arguments: &[OsString], loader: Loader) -> Result<Status> {
    let (title, old, new) = match arguments {
        [path] => {
            return console::print(&format!(
                "{}: not merged\n",
                printable(&path.to_string_lossy())
            ));
        }
        [path, old, _, _, new, _, _] => (path.display().to_string(), old, new),
        [path, old, _, _, new, _, _, new_path, _] => (
            format!("{} and {}", path.display(), new_path.display()),
            old,
            new,
        ),
        _ => return super::wrong_usage("--git takes the 1, 7 or 9 arguments that git passes"),
    };

    // A status other than 0 would make git give up the files that follow.
    let text =
        describe_for_git(&title, old.as_ref(), new.as_ref(), &loader).unwrap_or_else(|cause| {
            format!(
                "{}: not compared: {}\n",
                printable(&title),
                printable(cause.message())
            )
        });
    console::print(&text)
}

fn describe_for_git(title: &str, old: &Path, new: &Path, loader: &Loader) -> Result<String> {
    // An old version lies alone in a temporary folder, so warnings about the files that it names would only mislead.
    let load = |path: &Path| {
        console::with_progress("Reading", |job| {
            read::load_on(&loader.disk, path, &loader.options, job)
        })
    };

    for (absent, present, how) in [(old, new, "added"), (new, old, "removed")] {
        if is_no_file(absent) {
            let scene = load(present)?;
            let stats = stats(&scene);
            let size = Ruler::new(scene.unit_meters, Unit::File).size(&stats.bounds());
            let triangles = counted(stats.drawn_triangles, "triangle", "triangles");
            return Ok(format!(
                "{}: {how}, {triangles}, {size}\n",
                printable(title)
            ));
        }
    }

    let old = load(old)?;
    let new = load(new)?;
    let lacks = |kind| {
        old.warnings
            .iter()
            .chain(&new.warnings)
            .any(|warning| warning.kind() == kind)
    };
    if lacks(WarningKind::MissingModel) {
        return Ok(format!(
            "{}: not compared: a model that it links is missing\n",
            printable(title)
        ));
    }

    let (compare, remark): (fn(&_, &_, &_) -> _, _) = if lacks(WarningKind::MissingLibrary) {
        (
            Diff::without_materials,
            "  The materials are in another file, and were not compared.\n",
        )
    } else {
        (Diff::new, "")
    };
    let diff = console::with_progress("Comparing", |job| compare(&old, &new, job))?;
    Ok(describe(title, &old, &new, &diff) + remark)
}

fn stats(scene: &Scene) -> Stats {
    Stats::of(scene, &Pose::new(scene, None))
}

fn describe(title: &str, old: &Scene, new: &Scene, diff: &Diff) -> String {
    let ruler = Ruler::new(old.unit_meters, Unit::File);
    let mut rows = Vec::new();

    if let Some(farthest) = diff.farthest {
        let distance = ruler.show(farthest.distance, 1);
        let place = words::coordinates(farthest.point, diff.old_bounds.size().max_element());
        rows.push(("Surface", format!("up to {distance} apart, at ({place})")));
    } else if !diff.is_same() {
        rows.push(("Surface", "the same".to_owned()));
    }

    let sizes = [diff.old_bounds, diff.new_bounds].map(|bounds| ruler.size(&bounds));
    let triangles = [old, new].map(|scene| thousands(stats(scene).drawn_triangles));
    for (label, [was, is]) in [("Size", sizes), ("Triangles", triangles)] {
        if was != is {
            rows.push((label, format!("{is}, was {was}")));
        }
    }
    rows.extend(diff.changes.iter().map(change_row));

    let is_unturned = old.up_axis != new.up_axis && !(old.declares_up_axis && new.declares_up_axis);
    if is_unturned && diff.farthest.is_some() {
        let [old_up, new_up] = [old, new].map(|scene| scene.up_axis.name());
        rows.push(("Note", format!("{old_up} is up in the first and {new_up} in the second, but as one declares no axis, neither is turned")));
    }

    let verdict = if diff.is_same() {
        "the same"
    } else {
        "different"
    };
    format!("{}: {verdict}\n{}", printable(title), console::table(&rows))
}

fn change_row(change: &Change) -> (&'static str, String) {
    let mut text = format!("{} {}", change.what.id(), change.shown_name());
    if !change.details.is_empty() {
        text += &format!(": {}", change.details.join(", "));
    }
    (change.how.label(), text)
}
