//! Expands `*` and `?` in arguments, which the shells of Windows leave to each program.

use std::ffi::OsString;

use glob::MatchOptions;

/// The paths that an argument matches, or the argument itself if there are none.
pub fn expand(argument: OsString) -> Vec<OsString> {
    let paths = argument.to_str().map(matches).unwrap_or_default();
    if paths.is_empty() {
        vec![argument]
    } else {
        paths
    }
}

fn matches(argument: &str) -> Vec<OsString> {
    // The question mark of a verbatim path is no wildcard.
    if !argument.contains(['*', '?']) || argument.starts_with(r"\\?\") {
        return Vec::new();
    }

    // Brackets are common in names, and have no meaning to Windows.
    let pattern = argument.replace('[', "[[]");
    let options = MatchOptions {
        case_sensitive: false,
        ..MatchOptions::new()
    };

    let Ok(paths) = glob::glob_with(&pattern, options) else {
        return Vec::new();
    };
    paths.flatten().map(OsString::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stars_match_and_brackets_do_not() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name).into_os_string();
        for name in ["a1.stl", "a[1].STL", "b.obj"] {
            std::fs::write(path(name), "").unwrap();
        }

        assert_eq!(expand(path("*.stl")), [path("a1.stl"), path("a[1].STL")]);
        assert_eq!(expand(path("a[1].*")), [path("a[1].STL")]);
        assert_eq!(expand(path("*.ply")), [path("*.ply")]);
    }
}
