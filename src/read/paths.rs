//! Paths and URIs as users and models write them.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Error, Result};

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| {
        extensions
            .iter()
            .any(|extension| own.eq_ignore_ascii_case(extension))
    })
}

/// Also where it is gzipped.
pub fn has_model_name(path: &Path) -> bool {
    let unpacked = if has_extension(path, &["gz"]) {
        &path.with_extension("")
    } else {
        path
    };
    has_extension(unpacked, &super::MODEL_EXTENSIONS)
}

/// The path that a FILE argument stands for: itself, or what a `file:` URI names on this machine.
pub fn path_from_argument(argument: &OsStr) -> PathBuf {
    let after_scheme = |text: &'_ str| {
        ["file://localhost/", "file:///"]
            .iter()
            .find_map(|scheme| text.starts_with(scheme).then_some(scheme.len() - 1))
    };
    match argument
        .to_str()
        .and_then(|text| Some(&text[after_scheme(text)?..]))
    {
        Some(path) => path_from_bytes(
            percent_encoding::percent_decode_str(if cfg!(windows) { &path[1..] } else { path })
                .collect(),
        ),
        None => argument.into(),
    }
}

pub fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(&bytes).into_owned().into();
}

/// The models that lie directly in a folder, in the order of a file manager: `part2` before `part10`.
pub fn models_in_folder(folder: &Path) -> Vec<PathBuf> {
    let is_model = |path: &PathBuf| has_model_name(path) && path.is_file();
    let entries = fs::read_dir(Path::new(".").join(folder))
        .into_iter()
        .flatten()
        .flatten();
    let mut models: Vec<PathBuf> = entries
        .map(|entry| folder.join(entry.file_name()))
        .filter(is_model)
        .collect();
    models.sort_by_cached_key(|path| {
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        let runs = name
            .as_bytes()
            .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        let padded = |run: &[u8]| {
            [
                &b"00000000000000000000"[..if run[0].is_ascii_digit() {
                    20usize.saturating_sub(run.len())
                } else {
                    0
                }],
                run,
            ]
            .concat()
        };
        (runs.flat_map(padded).collect::<Vec<u8>>(), path.clone())
    });
    models
}

/// The bytes of a `data:` URI; `None` for any other.
pub fn data_uri(uri: &str) -> Option<Result<Vec<u8>>> {
    use base64::Engine;
    let (kind, data) = uri.strip_prefix("data:")?.split_once(',')?;
    let bytes: Vec<u8> = percent_encoding::percent_decode_str(data).collect();
    if !kind.ends_with(";base64") {
        return Some(Ok(bytes));
    }
    let digits: Vec<u8> = bytes
        .into_iter()
        .filter(|&byte| byte > b' ' && byte != b'=')
        .collect();
    Some(
        base64::engine::general_purpose::STANDARD_NO_PAD
            .decode(digits)
            .map_err(|cause| Error::new(format!("its base64 data is damaged ({cause})"))),
    )
}
