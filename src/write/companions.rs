//! Names the files that go beside an output. Their names come from the output's, and are never taken from the model as they are.

use std::io::Read;
use std::path::Path;

use foldhash::HashSet;

use super::images::Encoded;
use super::output::{Output, is_unused, numbered};
use crate::diagnostic::{Result, printable};

/// An index names its companions within this many bytes of its start.
const INDEX_BYTES: u64 = 64 << 20;

/// A name that stays one word on one line: no space, control character, comment mark or continuing backslash.
pub fn word(name: &str, fallback: &str) -> String {
    let is_special = |c: char| {
        c.is_whitespace()
            || matches!(
                c,
                '#' | '\\' | '/' | '"' | '%' | char::REPLACEMENT_CHARACTER
            )
    };
    let word = printable(name.trim()).replace(is_special, "_");

    if word.is_empty() {
        fallback.to_owned()
    } else {
        word
    }
}

pub fn file_name_of(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// The text of a file, if an earlier export wrote it with this mark.
pub fn marked_text(path: &Path, mark: &str) -> Option<String> {
    if !path.is_file() {
        return None;
    }

    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .ok()?
        .take(INDEX_BYTES)
        .read_to_end(&mut bytes)
        .ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned()).filter(|text| text.contains(mark))
}

/// A companion replaces only one of an earlier export to the same place.
pub struct Companions<'a> {
    output: &'a Path,
    stem: String,
    /// The names that the earlier export's index has.
    earlier: HashSet<String>,
    /// In lower case, since some file systems ignore case.
    given: HashSet<String>,
    images: usize,
}

impl<'a> Companions<'a> {
    /// `index` is the file that names the companions. An earlier export has left `mark` in it.
    pub fn of(output: &'a Path, index: &Path, mark: &str) -> Self {
        let text = marked_text(index, mark).unwrap_or_default();
        let words = text
            .split(|c: char| c.is_whitespace() || c == '"')
            .filter(|word| word.contains('.'));

        Self {
            output,
            stem: Self::stem_of(output),
            earlier: words
                .map(|word| {
                    percent_encoding::percent_decode_str(word)
                        .decode_utf8_lossy()
                        .into_owned()
                })
                .collect(),
            given: HashSet::from_iter([file_name_of(output).to_lowercase()]),
            images: 0,
        }
    }

    /// In an MTL, a name that starts with a dash would read as an option.
    pub fn stem_of(output: &Path) -> String {
        let stem = output.file_stem().unwrap_or_default().to_string_lossy();
        word(&stem, "model").trim_start_matches('-').to_owned()
    }

    /// The output's stem with a suffix and an extension, numbered if need be until it is free.
    pub fn name(&mut self, suffix: &str, extension: &str) -> String {
        self.name_unless_foreign(suffix, extension, |_| false)
    }

    /// As [`Self::name`], where a file that `is_ours` may be replaced too.
    pub fn name_unless_foreign(
        &mut self,
        suffix: &str,
        extension: &str,
        is_ours: impl Fn(&Path) -> bool,
    ) -> String {
        let wanted = self
            .output
            .with_file_name(format!("{}{suffix}.{extension}", self.stem));

        let is_free = |path: &std::path::PathBuf| {
            let name = file_name_of(path);
            (is_unused(path) || self.earlier.contains(&name) || is_ours(path))
                && self.given.insert(name.to_lowercase())
        };
        file_name_of(&numbered(&wanted).find(is_free).unwrap_or_default())
    }

    /// Returns the image's name.
    pub fn stage_image(&mut self, image: &Encoded, output: &mut Output) -> Result<String> {
        self.images += 1;
        let name = self.name(
            &format!("_{}", self.images),
            image.format.extensions_str()[0],
        );

        output.stage(&self.output.with_file_name(&name), |out| {
            Ok(out.write_all(&image.bytes)?)
        })?;
        Ok(name)
    }
}
