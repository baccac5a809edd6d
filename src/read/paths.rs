//! Paths and URIs as users and models write them.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::disk::folded;
use crate::diagnostic::{Error, ErrorKind, Result};

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| {
        extensions
            .iter()
            .any(|extension| own.eq_ignore_ascii_case(extension))
    })
}

/// Whether a path has the extension of a model, with or without `.gz` after it.
pub fn has_model_name(path: &Path) -> bool {
    let unpacked = if has_extension(path, &["gz"]) {
        &path.with_extension("")
    } else {
        path
    };
    has_extension(unpacked, &super::model_extensions())
}

/// The path that a FILE argument stands for: itself, or what a `file:` URI names on this machine.
pub fn path_from_argument(argument: &OsStr) -> PathBuf {
    match argument.to_str().and_then(local_uri_path) {
        Some(path) => path_from_bytes(percent_encoding::percent_decode_str(path).collect()),
        None => argument.into(),
    }
}

/// The path of a `file:` URI on this machine, with its escapes still in it.
fn local_uri_path(uri: &str) -> Option<&str> {
    let after_scheme = uri.strip_prefix("file://")?;
    let path = after_scheme
        .strip_prefix("localhost")
        .unwrap_or(after_scheme);
    let after_slash = path.strip_prefix('/')?;

    // On Windows a path starts with its drive, as in `file:///C:/models`.
    Some(if cfg!(windows) { after_slash } else { path })
}

pub fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(&bytes).into_owned().into();
}

/// The models that lie directly in a folder, in the order of a file manager: `part2` before `part10`.
pub fn models_in_folder(folder: &Path) -> Result<Vec<PathBuf>> {
    let unreadable = |cause: std::io::Error| {
        Error::new(
            ErrorKind::Io,
            format!("this folder cannot be read: {}", Error::from(cause)),
        )
        .in_file(folder.display())
    };

    let mut models = Vec::new();
    for entry in fs::read_dir(Path::new(".").join(folder)).map_err(unreadable)? {
        let name = entry.map_err(unreadable)?.file_name();
        let path = folder.join(&name);
        // One that cannot be examined stays in, so that reading it says why.
        let may_be_file = path.metadata().map_or(true, |found| found.is_file());
        if has_model_name(&path) && may_be_file {
            models.push((folded(&name), path));
        }
    }

    models.sort_by(|(name, path), (other_name, other_path)| {
        alphanumeric_sort::compare_str(name, other_name).then(path.cmp(other_path))
    });
    Ok(models.into_iter().map(|(_, path)| path).collect())
}

/// The bytes of a `data:` URI; `None` for any other.
pub fn data_uri(uri: &str) -> Option<Result<Vec<u8>>> {
    let (kind, data) = uri.strip_prefix("data:")?.split_once(',')?;
    let bytes: Vec<u8> = percent_encoding::percent_decode_str(data).collect();
    if !kind.ends_with(";base64") {
        return Some(Ok(bytes));
    }

    let digits: Vec<u8> = bytes
        .into_iter()
        .filter(|&byte| byte > b' ' && byte != b'=')
        .collect();
    let decoded = STANDARD_NO_PAD.decode(digits);
    Some(decoded.map_err(|cause| {
        Error::new(
            ErrorKind::Malformed,
            format!("its base64 data is damaged ({cause})"),
        )
    }))
}
