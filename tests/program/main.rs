//! The built program, used as scripts and people use it.

mod answers;
mod cases;
mod command_line;
#[cfg(target_os = "linux")]
mod desktop;
#[cfg(target_os = "linux")]
mod mishaps;
mod release_0_1;
mod thumbnails;
#[cfg(target_os = "linux")]
mod window;

use std::path::{Path, PathBuf};
use std::process::Command;

const PROGRAM: &str = env!("CARGO_BIN_EXE_meshlens");

struct Run {
    status: i32,
    out: String,
    errors: String,
}

impl Run {
    fn of(command: &mut Command) -> Self {
        let output = command
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY")
            .output()
            .unwrap();
        let [out, errors] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self {
            status: output.status.code().unwrap(),
            out,
            errors,
        }
    }

    fn json(&self) -> serde_json::Value {
        assert_eq!(self.status, 0, "{}", self.errors);
        serde_json::from_str(&self.out).unwrap()
    }
}

/// Runs the program in a folder, with no display.
fn run_in(folder: &Path, arguments: &[&str]) -> Run {
    Run::of(Command::new(PROGRAM).current_dir(folder).args(arguments))
}

fn case(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/cases")
        .join(path)
}
