//! All printing. Neither a closed pipe nor a full standard error ends the work, so the exit status always tells its outcome.

use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::Status;
use crate::diagnostic::{Error, Result, Warning, printable};
use crate::job::Job;

/// When the log began, if there is one.
static VERBOSE: OnceLock<Instant> = OnceLock::new();

pub fn set_verbose(is_verbose: bool) {
    if is_verbose {
        VERBOSE.get_or_init(Instant::now);
    }
}

pub fn log(message: &str) {
    if let Some(start) = VERBOSE.get() {
        _ = writeln!(
            io::stderr(),
            "log: {:7.3} s: {}",
            start.elapsed().as_secs_f64(),
            printable(message)
        );
    }
}

pub fn error(error: &Error) {
    _ = writeln!(io::stderr(), "error: {error}");
}

pub fn warn(warnings: &[Warning]) {
    warnings.iter().for_each(warn_of);
}

pub fn warn_of(warning: &impl std::fmt::Display) {
    _ = writeln!(io::stderr(), "warning: {warning}");
}

pub fn print(text: &str) -> Result<Status> {
    let mut out = io::stdout();

    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::from(cause).in_file("standard output"))
        }
        _ => Ok(Status::Done),
    }
}

/// Lines of a label and a value, with the values in a column.
pub fn table(rows: &[(&str, String)]) -> String {
    let width = rows
        .iter()
        .map(|(label, _)| label.chars().count())
        .max()
        .unwrap_or(0);
    rows.iter()
        .map(|(label, value)| format!("  {:width$}  {}\n", printable(label), printable(value)))
        .collect()
}

/// Runs long work. On a terminal, a bar shows its progress once it has taken a moment.
pub fn with_progress<T>(what: &'static str, work: impl FnOnce(&Job) -> T) -> T {
    let job = &Job::default();
    let (running, ended) = mpsc::channel::<()>();
    let outcome = std::thread::scope(|scope| {
        if io::stderr().is_terminal() {
            scope.spawn(move || show_bar(what, job, &ended));
        }
        let _running = running;
        work(job)
    });
    log(&format!("{what} ended"));
    outcome
}

fn show_bar(what: &'static str, job: &Job, ended: &mpsc::Receiver<()>) {
    let is_running_after = |milliseconds: u64| {
        ended.recv_timeout(Duration::from_millis(milliseconds)) == Err(RecvTimeoutError::Timeout)
    };
    if is_running_after(300) {
        let style = ProgressStyle::with_template("{msg} {bar:40} {percent}%")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(1000).with_style(style).with_message(what);
        while is_running_after(50) {
            bar.set_position((job.fraction() * 1000.0) as u64);
        }
        bar.finish_and_clear();
    }
}
