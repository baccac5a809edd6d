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
        #[cfg(unix)]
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

#[cfg(unix)]
mod signals {
    use std::sync::Once;

    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;

    use super::{PARTIAL_FILES, fs, lock};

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
                    // Held to the end, so that no new file is begun.
                    let known = lock(&PARTIAL_FILES);
                    for path in known.iter() {
                        _ = fs::remove_file(path);
                    }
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
