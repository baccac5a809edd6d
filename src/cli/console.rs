//! All printing.
//!
//! A closed pipe or a full standard error does not stop the work, so the exit status always reports how the work ended.

use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::Status;
use crate::diagnostic::{Error, Result, Warning, printable};
use crate::job::Job;

/// Work that ends sooner than this shows no progress bar.
const BAR_DELAY: Duration = Duration::from_millis(300);
const BAR_REFRESH: Duration = Duration::from_millis(50);
const BAR_STEPS: u64 = 1000;

/// When the log began. It is set only under `--verbose`.
static VERBOSE: OnceLock<Instant> = OnceLock::new();

pub fn set_verbose(is_verbose: bool) {
    if is_verbose {
        VERBOSE.get_or_init(Instant::now);
    }
}

pub fn log(message: &str) {
    if let Some(start) = VERBOSE.get() {
        let seconds = start.elapsed().as_secs_f64();
        let message = printable(message);
        _ = writeln!(io::stderr(), "log: {seconds:7.3} s: {message}");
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
    print_bytes(text.as_bytes())
}

pub fn print_bytes(bytes: &[u8]) -> Result<Status> {
    let mut out = io::stdout();

    match out.write_all(bytes).and_then(|()| out.flush()) {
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

        // Dropping the sender stops the bar, also when the work panics.
        let _running = running;
        work(job)
    });

    log(&format!("{what} ended"));
    outcome
}

fn show_bar(what: &'static str, job: &Job, ended: &mpsc::Receiver<()>) {
    let is_running_after =
        |wait: Duration| ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
    if !is_running_after(BAR_DELAY) {
        return;
    }

    let style = ProgressStyle::with_template("{msg} {bar:40} {percent}%")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(BAR_STEPS)
        .with_style(style)
        .with_message(what);

    while is_running_after(BAR_REFRESH) {
        bar.set_position((job.fraction() * BAR_STEPS as f32) as u64);
    }
    bar.finish_and_clear();
}
