//! `meshlens convert`

use std::path::{Path, PathBuf};

use super::{Status, console};
use crate::diagnostic::Result;
use crate::math::Axis;
use crate::read::Options;
use crate::scene::animation::Moment;
use crate::scene::{Buffers, Pose, Scene};
use crate::write::{self, Export, Target};

#[derive(clap::Args)]
pub struct Arguments {
    /// Models, or folders of them
    #[arg(value_name = "FILE", required = true, value_parser = super::model_path())]
    files: Vec<PathBuf>,
    /// A file whose extension picks the format; for several models, a folder
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The format of the files in an output folder [default: glb]
    #[arg(long, value_enum)]
    format: Option<Target>,
    /// Write the pose at this moment of the file's animation
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, value_parser = super::finite)]
    time: Option<f64>,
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
    /// Writes all of a scene. Neither the files that it was read from nor `other_inputs` can be replaced.
    pub fn write(
        &self,
        scene: &Scene,
        pose: &Pose,
        output: &Path,
        other_inputs: &[PathBuf],
    ) -> Result<Status> {
        let is_glb = Target::of(output)? == Target::Glb;
        let up = self
            .input_up
            .or(self.up.filter(|&up| is_glb && up != Axis::Y))
            .unwrap_or(scene.up_axis);
        let (instances, inputs): (Vec<_>, _) = (
            scene.instance_ids().collect(),
            [&scene.dependencies, other_inputs].concat(),
        );
        let write = |job: &_| {
            write::write(
                &Export {
                    scene,
                    pose,
                    instances: &instances,
                    scale: self.scale,
                    up,
                    written_up: self.up.unwrap_or(up),
                    inputs: &inputs,
                    job,
                },
                output,
            )
        };
        console::warn(&console::with_progress("Writing", write)?);
        Ok(Status::Done)
    }
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<Status> {
    let files = super::expand_folders(&arguments.files)?;
    let outputs = match (
        Target::of(&arguments.output),
        super::is_folder(&arguments.output),
    ) {
        (Ok(_), false) if files.len() > 1 => {
            return super::wrong_usage(
                "several models need a folder as output; --format picks their format",
            );
        }
        (Ok(target), false) if arguments.format.is_some_and(|format| format != target) => {
            return super::wrong_usage("--format disagrees with the extension of the output");
        }
        (Ok(_), false) => vec![arguments.output.clone()],
        (Err(cause), false)
            if arguments.format.is_none()
                && (arguments.output.extension().is_some()
                    || files == arguments.files && files.len() == 1) =>
        {
            return super::wrong_usage(cause);
        }
        _ => super::paths_in_folder(
            &files,
            &arguments.output,
            arguments.format.unwrap_or(Target::Glb).extension(),
        )?,
    };
    // Files are smaller with shared vertices, whatever the GPU would get.
    let options = Options {
        buffers: if options.buffers == Buffers::Auto {
            Buffers::Indexed
        } else {
            options.buffers
        },
        ..options.clone()
    };
    Ok(super::for_each_file(
        files.iter().zip(outputs),
        |(file, output)| {
            let scene = super::load(file, &options)?;
            arguments.placing.write(
                &scene,
                &Pose::new(&scene, arguments.time.map(Moment::on_timeline)),
                &output,
                &files,
            )
        },
    ))
}
