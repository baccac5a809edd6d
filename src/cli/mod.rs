//! The command line: one file a subcommand.

mod batch;
mod bench;
mod check;
mod console;
mod convert;
mod diff;
mod info;
mod json;
mod kinds;
mod moment;
mod offscreen;
mod render;
mod simplify;
#[cfg(windows)]
mod windows;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::TypedValueParser;
use clap::{CommandFactory, Parser};

use crate::diagnostic::{Error, ErrorKind, Result};
use crate::read::robot::RobotOptions;
use crate::read::{self, Options};
use crate::scene::Buffers;
use crate::scene::robot::ShownGeometry;
use batch::Loader;

/// A fast viewer that shows and explains OBJ, COLLADA, STL, PLY, glTF, FBX and 3MF models, and URDF and SDF robots
///
/// With no subcommand, it opens the window on the given files, or on a built-in sample.
#[derive(Parser)]
#[command(name = "meshlens", disable_version_flag = true, after_long_help = EXIT_STATUS)]
struct Arguments {
    /// Models to show together, or a folder of them
    #[arg(value_name = "FILE", value_parser = model_path())]
    files: Vec<PathBuf>,
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten, next_help_heading = "Loading")]
    loading: Loading,
    /// Print the version and the OpenGL driver
    #[arg(short = 'V', long)]
    version: bool,
    /// Log the OpenGL driver and each step on standard error
    #[arg(short, long, global = true)]
    verbose: bool,
}

const EXIT_STATUS: &str = "Exit status: 0 done, also with warnings; 1 a file could not be read, drawn or written; 2 wrong usage; 3 findings under `check --strict`, or differences under `diff --strict`.";

#[derive(clap::Args)]
struct Loading {
    /// The kind of GPU buffers
    #[arg(long, global = true, value_enum, default_value_t)]
    buffers: Buffers,
    /// Which of a file's scenes to load, from 1
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    scene: Option<u32>,
    /// Also look in this folder for textures that are missing
    #[arg(long, global = true, value_name = "FOLDER")]
    textures: Vec<PathBuf>,
    /// Where the package of `package://NAME/…` and `model://NAME/…` lies; may repeat
    #[arg(long, global = true, value_name = "NAME=FOLDER", value_parser = named::<PathBuf>)]
    package: Vec<(String, PathBuf)>,
    /// Set a robot's joint, in radians or metres; may repeat
    #[arg(long, global = true, value_name = "NAME=VALUE", value_parser = joint_value)]
    joint: Vec<(String, f64)>,
    /// Which of a robot's geometry to load [default: visual, or collision if there is no visual]
    #[arg(long, global = true, value_enum)]
    geometry: Option<ShownGeometry>,
    /// Set an argument of a xacro file; may repeat
    #[arg(long, global = true, value_name = "NAME=VALUE", value_parser = named::<String>)]
    arg: Vec<(String, String)>,
    /// The memory that one model may take [default: 1024 plus eight times the file's size]
    #[arg(long, global = true, value_name = "MB", value_parser = clap::value_parser!(u64).range(1..))]
    max_memory: Option<u64>,
}

impl Loading {
    fn into_options(self) -> Options {
        Options {
            buffers: self.buffers,
            visual_scene: self.scene.map(|number| number as usize - 1),
            supplied_textures: self.textures,
            packages: self.package,
            robot: RobotOptions {
                joints: self.joint,
                geometry: self.geometry,
                arguments: self.arg,
            },
            max_memory_megabytes: self.max_memory,
            ..Options::default()
        }
    }
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print a model's facts; needs no display and no OpenGL
    Info(info::Arguments),
    /// Draw a model to a PNG or GIF with the window's renderer; needs no display
    Render(Box<render::Arguments>),
    /// Time the load, the upload and an orbit; needs no display
    Bench(bench::Arguments),
    /// Report holes, flipped faces and other defects
    Check(check::Arguments),
    /// Say what differs between two models
    Diff(diff::Arguments),
    /// Write a model with fewer triangles
    Simplify(simplify::Arguments),
    /// Write a model as GLB, glTF, OBJ, STL, PLY or a MuJoCo model
    Convert(convert::Arguments),
    /// Have Explorer open models with meshlens, for this user
    #[cfg(windows)]
    Register(windows::file_types::Arguments),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages into a folder
    #[command(hide = true)]
    Manual { folder: PathBuf },
}

/// How a command ended, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Done,
    Findings,
    Failed,
    WrongUsage,
}

impl Status {
    /// Tells the user of an error that ends a command, or its work on one file.
    fn after(error: Error) -> Self {
        console::error(&error);
        match error.kind() {
            ErrorKind::UnknownJoint => Self::WrongUsage,
            _ => Self::Failed,
        }
    }
}

fn model_path() -> impl TypedValueParser<Value = PathBuf> {
    clap::builder::OsStringValueParser::new()
        .map(|argument: OsString| read::path_from_argument(&argument))
}

fn finite(text: &str) -> Result<f64, String> {
    match text.parse::<f64>() {
        Ok(value) if value.is_finite() => Ok(value),
        _ => Err("expected a number".to_owned()),
    }
}

fn positive(text: &str) -> Result<f64, String> {
    match finite(text) {
        Ok(value) if value > 0.0 => Ok(value),
        _ => Err("expected a number above 0".to_owned()),
    }
}

fn named<T: std::str::FromStr>(text: &str) -> Result<(String, T), String> {
    match text.split_once('=') {
        Some((name, value)) if let Ok(value) = value.parse() => Ok((name.to_owned(), value)),
        _ => Err("expected a name, = and a value".to_owned()),
    }
}

fn joint_value(text: &str) -> Result<(String, f64), String> {
    let (name, value) = named::<String>(text)?;
    Ok((name, finite(&value)?))
}

fn wrong_usage(message: impl std::fmt::Display) -> Result<Status> {
    console::error(&Error::new(ErrorKind::Usage, message));
    Ok(Status::WrongUsage)
}

pub fn run() -> ExitCode {
    #[cfg(windows)]
    windows::terminal::attach();

    let words = std::env::args_os();
    #[cfg(windows)]
    let words = words.flat_map(windows::wildcards::expand);

    let arguments = Arguments::parse_from(words);
    console::set_verbose(arguments.verbose);

    let status = dispatch(arguments).unwrap_or_else(Status::after);

    ExitCode::from(match status {
        Status::Done => 0,
        Status::Failed => 1,
        Status::WrongUsage => 2,
        Status::Findings => 3,
    })
}

/// Runs a command line in this process, and expects it to succeed.
#[cfg(test)]
pub fn run_words(words: &[String]) {
    let status = dispatch(Arguments::try_parse_from(words).unwrap()).unwrap();
    assert!(matches!(status, Status::Done));
}

fn dispatch(arguments: Arguments) -> Result<Status> {
    if arguments.version {
        return print_version();
    }

    let options = arguments.loading.into_options();
    match arguments.command {
        None => open_window(arguments.files, options),
        Some(_) if !arguments.files.is_empty() => wrong_usage("files go after the subcommand"),
        Some(Command::Info(arguments)) => info::run(&arguments, Loader::new(options)),
        Some(Command::Render(arguments)) => render::run(&arguments, Loader::new(options)),
        Some(Command::Bench(arguments)) => bench::run(&arguments, Loader::new(options)),
        Some(Command::Check(arguments)) => check::run(&arguments, Loader::new(options)),
        Some(Command::Diff(arguments)) => diff::run(&arguments, Loader::new(options)),
        Some(Command::Simplify(arguments)) => simplify::run(&arguments, Loader::new(options)),
        Some(Command::Convert(arguments)) => convert::run(&arguments, Loader::new(options)),
        #[cfg(windows)]
        Some(Command::Register(arguments)) => windows::file_types::run(&arguments),
        Some(Command::Completions { shell }) => print_completions(shell),
        Some(Command::Manual { folder }) => {
            clap_mangen::generate_to(Arguments::command(), folder)?;
            Ok(Status::Done)
        }
    }
}

fn print_version() -> Result<Status> {
    let version = env!("CARGO_PKG_VERSION");
    let driver = match crate::gl::context::headless() {
        Ok(gl) => gl.driver(),
        Err(_) => "no OpenGL 3.3 driver found".to_owned(),
    };
    console::print(&format!("meshlens {version}\n{driver}\n"))
}

fn open_window(files: Vec<PathBuf>, options: Options) -> Result<Status> {
    let console = crate::app::Console {
        log: console::log,
        warn: console::warn,
        error: console::error,
    };
    let outcome = crate::app::run(files, options, console);

    #[cfg(windows)]
    if let Err(error) = &outcome {
        windows::terminal::show_if_unseen(error);
    }
    outcome.map(|()| Status::Done)
}

fn print_completions(shell: clap_complete::Shell) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "meshlens", &mut script);
    console::print(&String::from_utf8_lossy(&script))
}
