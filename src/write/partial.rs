//! Files that are still being written. They vanish when dropped, and when the process is interrupted.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use crate::job::lock;

static PARTIAL_FILES: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

pub struct PartialFile(PathBuf);

/// While this is held, an interrupt waits. So files that belong together are put in place together.
pub struct Uninterrupted(MutexGuard<'static, BTreeSet<PathBuf>>);

impl Uninterrupted {
    pub fn begin() -> Self {
        Self(lock(&PARTIAL_FILES))
    }

    pub fn put_in_place(&mut self, file: &PartialFile, target: &Path) -> io::Result<()> {
        fs::rename(&file.0, target)?;
        self.0.remove(&file.0);
        Ok(())
    }
}

impl PartialFile {
    pub fn create_in(folder: &Path) -> io::Result<(Self, File)> {
        signals::watch();

        let mut builder = tempfile::Builder::new();
        builder.prefix(".meshlens-");
        // As any new file has them; a temporary one would be private.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));

        let mut known = lock(&PARTIAL_FILES);
        let (file, path) = builder.tempfile_in(folder)?.keep()?;
        known.insert(path.clone());
        Ok((Self(path), file))
    }
}

impl Drop for PartialFile {
    fn drop(&mut self) {
        let mut known = lock(&PARTIAL_FILES);
        if known.remove(&self.0) {
            _ = fs::remove_file(&self.0);
        }
    }
}

/// Removes every partial file. No new one is begun while the result is held.
fn remove_all() -> Uninterrupted {
    let held = Uninterrupted::begin();
    for path in held.0.iter() {
        _ = fs::remove_file(path);
    }
    held
}

#[cfg(windows)]
mod signals {
    use std::sync::Once;

    use windows_sys::Win32::Foundation::{FALSE, TRUE};
    use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
    use windows_sys::core::BOOL;

    /// From now on, Ctrl+C and closing the console first remove the partial files.
    #[allow(unsafe_code, reason = "std does not wrap this system call")]
    pub fn watch() {
        static STARTED: Once = Once::new();

        // SAFETY: Windows calls the handler on a thread of its own, where any code may run.
        STARTED.call_once(|| _ = unsafe { SetConsoleCtrlHandler(Some(on_interrupt), TRUE) });
    }

    extern "system" fn on_interrupt(_event: u32) -> BOOL {
        // The lock is never given back, since the next handler ends the process.
        std::mem::forget(super::remove_all());
        FALSE
    }
}

#[cfg(unix)]
mod signals {
    use std::sync::Once;

    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;

    /// From now on, a signal that ends the process first removes the partial files.
    pub fn watch() {
        static STARTED: Once = Once::new();

        STARTED.call_once(|| {
            let fatal = [SIGINT, SIGTERM, SIGHUP]
                .into_iter()
                .filter(|&signal| !is_ignored(signal));
            let Ok(mut signals) = Signals::new(fatal) else {
                return;
            };

            std::thread::spawn(move || {
                for signal in &mut signals {
                    let _held_to_the_end = super::remove_all();
                    _ = signal_hook::low_level::emulate_default_handler(signal);
                }
            });
        });
    }

    /// `nohup`, and a script that starts a job in the background, mean a signal not to end it.
    #[allow(unsafe_code, reason = "std cannot tell what a signal does")]
    fn is_ignored(signal: i32) -> bool {
        // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
        unsafe {
            let mut current: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &raw mut current);
            current.sa_sigaction == libc::SIG_IGN
        }
    }
}
