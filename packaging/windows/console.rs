//! `meshlens.com`, which a console finds before `meshlens.exe`.
//!
//! The .exe is a windowed program, so that a double-click opens no console. But a shell does not wait for such a
//! program, and never sees its status. This one waits, and passes the status on.

use std::process::{Command, ExitStatus};

fn main() {
    match run() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(cause) => {
            eprintln!("error: meshlens.exe must lie beside meshlens.com: {cause}");
            std::process::exit(1);
        }
    }
}

fn run() -> std::io::Result<ExitStatus> {
    let program = std::env::current_exe()?.with_extension("exe");
    Command::new(program)
        .args(std::env::args_os().skip(1))
        .status()
}
