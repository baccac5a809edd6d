//! Files that appear whole or not at all, and never in place of a file that an input names.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};

use super::partial::{PartialFile, Uninterrupted};
use crate::diagnostic::{Error, ErrorKind, Result, fail};
use crate::read::{Disk, Stamp};

const BUFFER_BYTES: usize = 256 << 10;

/// The files that no output may replace.
#[derive(Default)]
pub struct Inputs {
    /// One file has one stamp, by whatever path it is reached.
    by_stamp: HashMap<Stamp, Vec<PathBuf>>,
}

impl Inputs {
    pub fn named_on(disk: &Disk) -> Self {
        let mut inputs = Self::default();

        for path in disk.named_files() {
            if let Some(stamp) = Stamp::of(&path) {
                inputs.by_stamp.entry(stamp).or_default().push(path);
            }
        }
        inputs
    }

    fn include(&self, path: &Path) -> bool {
        let alike = Stamp::of(path).and_then(|stamp| self.by_stamp.get(&stamp));
        let is_same = |input: &PathBuf| same_file::is_same_file(input, path).unwrap_or(true);
        alike.is_some_and(|inputs| inputs.iter().any(is_same))
    }
}

struct Staged {
    file: PartialFile,
    /// As the user gave it.
    path: PathBuf,
    /// Through a link, the file that it points to is the one replaced.
    target: PathBuf,
}

/// Files written beside their targets. Dropping it without `commit` removes them.
#[derive(Default)]
#[must_use]
pub struct Output {
    staged: Vec<Staged>,
}

impl Output {
    /// An output of one file.
    pub fn single(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Self> {
        let mut output = Self::default();
        output.stage(path, write)?;
        Ok(output)
    }

    pub fn png(image: &image::RgbaImage, path: &Path) -> Result<Self> {
        Self::single(path, |out| encode_png(image, out))
    }

    pub fn stage(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let target = path
            .canonicalize()
            .unwrap_or_else(|_| Path::new(".").join(path));
        let file = write_beside(&target, write).map_err(|cause| unwritten(&cause, path))?;

        self.staged.push(Staged {
            file,
            path: path.to_owned(),
            target,
        });
        Ok(())
    }

    pub fn replaces_any(&self) -> bool {
        self.staged.iter().any(|staged| staged.target.exists())
    }

    /// Puts the files in place, in the order in which they were staged.
    pub fn commit(self, inputs: &Inputs) -> Result<()> {
        if let Some(staged) = self
            .staged
            .iter()
            .find(|staged| inputs.include(&staged.target))
        {
            let cause = Error::new(
                ErrorKind::Usage,
                "that would replace an input, or a file that an input names",
            );
            return Err(unwritten(&cause, &staged.path));
        }

        let mut uninterrupted = Uninterrupted::begin();
        for staged in &self.staged {
            let outcome = uninterrupted.put_in_place(&staged.file, &staged.target);
            outcome.map_err(|cause| unwritten(&cause.into(), &staged.path))?;
        }
        Ok(())
    }
}

pub fn encode_png(image: &image::RgbaImage, out: &mut dyn Write) -> Result<()> {
    let encoder = PngEncoder::new_with_quality(out, CompressionType::Fast, FilterType::Up);
    image
        .write_with_encoder(encoder)
        .map_err(Error::of(ErrorKind::Io))
}

fn write_beside(
    target: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<PartialFile> {
    let earlier = fs::metadata(target).ok();
    if let Some(earlier) = &earlier {
        check_replaceable(target, earlier)?;
    }

    let (partial, file) = PartialFile::create_in(target.parent().unwrap_or(Path::new(".")))?;
    if let Some(earlier) = &earlier {
        take_over_access(&file, earlier);
    }

    let mut buffered = BufWriter::with_capacity(BUFFER_BYTES, file);
    write(&mut buffered)?;
    buffered.flush()?;
    Ok(partial)
}

/// Renaming needs no right to the file that it replaces, so that right is checked here.
fn check_replaceable(target: &Path, earlier: &fs::Metadata) -> Result<()> {
    if !earlier.is_file() {
        fail!(Io, "it is a folder or a device");
    }

    let is_denied = |cause: std::io::Error| cause.kind() == std::io::ErrorKind::PermissionDenied;
    if earlier.permissions().readonly()
        || File::options()
            .write(true)
            .open(target)
            .is_err_and(is_denied)
    {
        fail!(Io, "it is write-protected");
    }
    Ok(())
}

/// Failures are passed over: only root may give a file away, and some file systems have no permissions.
fn take_over_access(file: &File, earlier: &fs::Metadata) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        _ = fchown(file, None, Some(earlier.gid()));
        _ = fchown(file, Some(earlier.uid()), None);
    }
    _ = file.set_permissions(earlier.permissions());
}

fn unwritten(cause: &Error, path: &Path) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("cannot be written: {}", cause.message()),
    )
    .in_file(path.display())
}

/// A path, and then the same with `-2`, `-3` and so on before its extension.
pub fn numbered(path: &Path) -> impl Iterator<Item = PathBuf> {
    let stem = path.file_stem().unwrap_or_default().display();
    let extension = path.extension().unwrap_or_default().display();
    let others =
        (2_u64..).map(move |number| path.with_file_name(format!("{stem}-{number}.{extension}")));

    std::iter::once(path.to_owned()).chain(others)
}

/// Whether nothing has this name, not even a link that leads nowhere.
pub fn is_unused(path: &Path) -> bool {
    path.symlink_metadata().is_err()
}

/// The first of [`numbered`] that is unused.
pub fn unused_path(path: &Path) -> PathBuf {
    numbered(path)
        .find(|path| is_unused(path))
        .unwrap_or_default()
}
