//! `meshlens convert`

use std::path::{Path, PathBuf};

use super::batch::{self, Loader, Models};
use super::moment::When;
use super::{Status, console};
use crate::diagnostic::{Result, Warning, WarningKind, fail};
use crate::math::Axis;
use crate::scene::{Buffers, Pose, Scene};
use crate::write::output::Output;
use crate::write::{self, Export, Target};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    models: Models,
    /// A file whose extension picks the format; for several models, a folder
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The format of the files in an output folder [default: glb]
    #[arg(long, value_enum)]
    format: Option<Target>,
    #[command(flatten)]
    when: When,
    #[command(flatten)]
    placing: Placing,
}

/// How a written model is scaled, turned and divided.
#[derive(clap::Args)]
pub struct Placing {
    /// Multiply all coordinates, after a GLB's change to metres
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = super::positive)]
    scale: f64,
    /// The axis that points up in the output. That of a glTF or MuJoCo model is fixed, so there this names the input's
    #[arg(long, value_enum, ignore_case = true, value_name = "AXIS")]
    up: Option<Axis>,
    /// The axis that points up in the input, where the file says none or the wrong one
    #[arg(long, value_enum, ignore_case = true, value_name = "AXIS")]
    input_up: Option<Axis>,
    /// Convert from each file's own unit to this one, in the formats that have none
    #[arg(long, value_enum)]
    unit: Option<Unit>,
    /// Scale images down to this longer side
    #[arg(long, value_name = "PIXELS", value_parser = clap::value_parser!(u32).range(1..))]
    max_texture: Option<u32>,
    /// Write an OBJ for each material, each of one object
    #[arg(long, value_enum, value_name = "BY")]
    split: Option<Split>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Unit {
    Um,
    Mm,
    Cm,
    M,
    Km,
    In,
    Ft,
}

impl Unit {
    fn meters(self) -> f64 {
        match self {
            Self::Um => 1e-6,
            Self::Mm => 1e-3,
            Self::Cm => 1e-2,
            Self::M => 1.0,
            Self::Km => 1e3,
            Self::In => 0.0254,
            Self::Ft => 0.3048,
        }
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Split {
    Material,
}

impl Placing {
    /// An error is wrong usage.
    pub fn check(&self, target: Target) -> Result<()> {
        if self.split.is_some() && target != Target::Obj {
            fail!(Usage, "--split needs OBJ as output");
        }
        if self.unit.is_some_and(|unit| unit != Unit::M) && target.own_up_axis().is_some() {
            fail!(
                Usage,
                "glTF and MuJoCo models are always in metres, so --unit cannot be another"
            );
        }
        Ok(())
    }

    /// The factor of `--unit`. A format that has a unit of its own converts by itself.
    fn unit_factor(&self, scene: &Scene, input: &Path, target: Target) -> f64 {
        match (self.unit, scene.unit_meters) {
            (Some(unit), Some(meters)) if target.own_up_axis().is_none() => meters / unit.meters(),
            (Some(_), None) => {
                let news = "it states no unit, so --unit leaves its numbers as they are; --scale changes them".to_owned();
                console::warn_of(&Warning::new(
                    WarningKind::UnitOrAxis,
                    &input.display().to_string(),
                    0,
                    news,
                ));
                1.0
            }
            _ => 1.0,
        }
    }

    /// Writes all of a scene, to be put in place later. A pose at some moment is written alone.
    pub fn write(&self, scene: &Scene, pose: &Pose, input: &Path, path: &Path) -> Result<Output> {
        let target = Target::of(path)?;
        let scale = self.scale * self.unit_factor(scene, input, target);
        let instances: Vec<_> = scene.instance_ids().collect();

        let named_up = self.up.filter(|_| target.own_up_axis().is_some());
        let up = self.input_up.or(named_up).unwrap_or(scene.up_axis);

        let exported = console::with_progress("Writing", |job| {
            let export = Export {
                scale,
                has_chosen_unit: self.unit.is_some(),
                up,
                written_up: self.up.unwrap_or(up),
                keeps_motion: pose.moment.is_none(),
                most_texture_side: self.max_texture,
                splits_by_material: self.split.is_some(),
                ..Export::new(scene, pose, &instances, job)
            };
            write::write(&export, path)
        })?;

        console::warn(&exported.warnings);
        Ok(exported.output)
    }
}

pub fn run(arguments: &Arguments, mut loader: Loader) -> Result<Status> {
    let files = arguments.models.list_sparing(&arguments.output)?;
    let checked = folder_format(arguments, files.len()).and_then(|format| {
        arguments
            .placing
            .check(format.map_or_else(|| Target::of(&arguments.output), Ok)?)?;
        Ok(format)
    });

    let outputs = match checked {
        Ok(Some(format)) => {
            arguments
                .models
                .paths_in_folder(&files, &arguments.output, format.extension())?
        }
        Ok(None) => vec![arguments.output.clone()],
        Err(cause) => return super::wrong_usage(cause),
    };

    // Files are smaller with shared vertices, whatever the GPU would get.
    if loader.options.buffers == Buffers::Auto {
        loader.options.buffers = Buffers::Indexed;
    }

    Ok(
        loader.write_each(files.iter().zip(outputs), |(file, output)| {
            let scene = loader.load(file)?;
            let moment = arguments
                .when
                .moment(&scene)
                .map_err(|error| error.in_file(file.display()))?;
            let pose = Pose::new(&scene, moment);
            arguments.placing.write(&scene, &pose, file, &output)
        }),
    )
}

/// The format of the files if the output is a folder, and `None` if it is one file. An error is wrong usage.
fn folder_format(arguments: &Arguments, model_count: usize) -> Result<Option<Target>> {
    let Arguments { output, format, .. } = arguments;
    let for_folder = Some(format.unwrap_or(Target::Glb));
    if batch::is_folder(output) {
        return Ok(for_folder);
    }

    let looks_like_file = output.extension().is_some() || arguments.models.is_one_file();
    match Target::of(output) {
        Ok(_) if model_count > 1 => {
            fail!(
                Usage,
                "several models need a folder as output; --format picks their format"
            )
        }
        Ok(target) if format.is_some_and(|format| format != target) => {
            fail!(Usage, "--format disagrees with the extension of the output")
        }
        Ok(_) => Ok(None),
        Err(cause) if format.is_none() && looks_like_file => Err(cause),
        Err(_) => Ok(for_folder),
    }
}
