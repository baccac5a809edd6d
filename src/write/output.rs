//! Files that appear whole or not at all, and never in place of an input.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::diagnostic::{Error, Result, fail};

/// Files written beside their targets. Dropping it without `commit` removes them.
pub struct Output<'a> {
    inputs: &'a [PathBuf],
    staged: Vec<(TempPath, PathBuf)>,
}

impl<'a> Output<'a> {
    pub fn new(inputs: &'a [PathBuf]) -> Self {
        Self {
            inputs,
            staged: Vec::new(),
        }
    }

    /// Writes one file and puts it in place.
    pub fn single(
        path: &Path,
        inputs: &'a [PathBuf],
        write: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let mut output = Self::new(inputs);
        output.stage(path, write)?;
        output.commit()
    }

    pub fn stage(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let stage = || {
            // Through a link, the file that it points to is the one replaced.
            let target = path
                .canonicalize()
                .unwrap_or_else(|_| Path::new(".").join(path));
            if target.exists() && !target.is_file() {
                fail!("it is a folder or a device");
            }
            if target.exists()
                && self.inputs.iter().any(|input| {
                    input.is_file() && same_file::is_same_file(input, &target).unwrap_or(false)
                })
            {
                fail!("that would replace an input");
            }
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
            let file = builder
                .prefix(".meshlens-")
                .tempfile_in(target.parent().unwrap_or(Path::new(".")))?;
            let mut buffered = BufWriter::with_capacity(1 << 18, file.as_file());
            write(&mut buffered)?;
            buffered.flush()?;
            drop(buffered);
            Ok((file.into_temp_path(), target))
        };
        self.staged
            .push(stage().map_err(|cause| unwritten(&cause, path))?);
        Ok(())
    }

    /// Puts the files in place, in the order in which they were staged.
    pub fn commit(self) -> Result<()> {
        self.staged.into_iter().try_for_each(|(file, target)| {
            file.persist(&target)
                .map_err(|cause| unwritten(&cause.error.into(), &target))
        })
    }
}

fn unwritten(cause: &Error, path: &Path) -> Error {
    Error::new(format!("cannot be written: {}", cause.message())).in_file(path.display())
}

pub fn write_png(image: &image::RgbaImage, path: &Path, inputs: &[PathBuf]) -> Result<()> {
    use image::codecs::png::{CompressionType, FilterType, PngEncoder};
    Output::single(path, inputs, |out| {
        image
            .write_with_encoder(PngEncoder::new_with_quality(
                out,
                CompressionType::Fast,
                FilterType::Up,
            ))
            .map_err(Error::new)
    })
}
