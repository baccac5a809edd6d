//! `meshlens convert`

use std::path::{Path, PathBuf};

use super::batch::{self, Loader, Models};
use super::moment::When;
use super::{Status, console};
use crate::diagnostic::{Result, fail};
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

/// How a written model is scaled and turned.
#[derive(clap::Args)]
pub struct Placing {
    /// Multiply all coordinates, after a GLB's change to metres
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = super::positive)]
    scale: f64,
    /// The axis that points up in the output. A GLB's is always Y, so there this names the input's
    #[arg(long, value_enum, ignore_case = true, value_name = "AXIS")]
    up: Option<Axis>,
    /// The axis that points up in the input, where the file says none or the wrong one
    #[arg(long, value_enum, ignore_case = true, value_name = "AXIS")]
    input_up: Option<Axis>,
}

impl Placing {
    /// Writes all of a scene, to be put in place later.
    pub fn write(&self, scene: &Scene, pose: &Pose, path: &Path) -> Result<Output> {
        let is_glb = Target::of(path)? == Target::Glb;
        let named_up = self.up.filter(|&up| is_glb && up != Axis::Y);
        let up = self.input_up.or(named_up).unwrap_or(scene.up_axis);
        let instances: Vec<_> = scene.instance_ids().collect();

        let exported = console::with_progress("Writing", |job| {
            let export = Export {
                scene,
                pose,
                instances: &instances,
                scale: self.scale,
                up,
                written_up: self.up.unwrap_or(up),
                job,
            };
            write::write(&export, path)
        })?;

        console::warn(&exported.warnings);
        Ok(exported.output)
    }
}

pub fn run(arguments: &Arguments, mut loader: Loader) -> Result<Status> {
    let files = arguments.models.list()?;
    let outputs = match folder_format(arguments, files.len()) {
        Ok(Some(format)) => batch::paths_in_folder(&files, &arguments.output, format.extension())?,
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
            arguments.placing.write(&scene, &pose, &output)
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
