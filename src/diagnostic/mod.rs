//! Errors and warnings, each with its file, line and cause.

mod kinds;

use std::fmt;

pub use kinds::{ErrorKind, WarningKind};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file could not be read, drawn or written. It displays as `FILE:LINE: cause`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    file: String,
    line: Option<u32>,
    message: String,
    subject: Option<String>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self {
            kind,
            file: String::new(),
            line: None,
            message: message.to_string(),
            subject: None,
        }
    }

    /// For `map_err`: turns the error of another library into one of this kind.
    pub(crate) fn of<E: fmt::Display>(kind: ErrorKind) -> impl Fn(E) -> Self {
        move |cause| Self::new(kind, cause)
    }

    /// Names the line, unless one is named already. Line 0 stands for none.
    pub(crate) fn at(mut self, line: u32) -> Self {
        self.line = self.line.or((line != 0).then_some(line));
        self
    }

    /// Names the file, unless one is named already.
    pub(crate) fn in_file(mut self, file: impl fmt::Display) -> Self {
        if self.file.is_empty() {
            self.file = file.to_string();
        }
        self
    }

    /// Names the package that it is about.
    pub(crate) fn about(mut self, subject: &str) -> Self {
        self.subject = Some(subject.to_owned());
        self
    }

    /// The name of the package, for [`ErrorKind::MissingPackage`].
    pub fn missing_package(&self) -> Option<&str> {
        self.subject
            .as_deref()
            .filter(|_| self.kind == ErrorKind::MissingPackage)
    }

    /// What sort of fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The file at fault.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line at fault, counted from 1, where one applies.
    pub fn line(&self) -> Option<u32> {
        self.line
    }

    /// The cause, in words. The wording may change between versions.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_located(f, &self.file, self.line, &self.message)
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        match cause.kind() {
            std::io::ErrorKind::NotFound => {
                Self::new(ErrorKind::NotFound, "no such file or folder")
            }
            _ => cause
                .downcast::<Self>()
                .unwrap_or_else(Self::of(ErrorKind::Io)),
        }
    }
}

/// Returns an [`Error`] of some [`ErrorKind`], with a formatted cause.
macro_rules! fail {
    ($kind:ident, $($words:tt)*) => {{
        let kind = $crate::diagnostic::ErrorKind::$kind;
        return Err($crate::diagnostic::Error::new(kind, format!($($words)*)));
    }};
}
pub(crate) use fail;

/// Something that was skipped, repaired or not found. It displays as `FILE:LINE: cause`.
#[derive(Clone, Debug, PartialEq)]
pub struct Warning {
    kind: WarningKind,
    subject: Option<String>,
    file: String,
    line: Option<u32>,
    word: Option<(u64, u32)>,
    message: String,
    count: u64,
}

impl Warning {
    /// One that stands alone. Line 0 stands for none.
    pub(crate) fn new(kind: WarningKind, file: &str, line: u32, message: String) -> Self {
        Self {
            kind,
            subject: None,
            file: file.to_owned(),
            line: (line != 0).then_some(line),
            word: None,
            message,
            count: 1,
        }
    }

    /// Names the material or image that it is about.
    pub(crate) fn about(self, subject: &str) -> Self {
        Self {
            subject: Some(subject.to_owned()),
            ..self
        }
    }

    /// What sort of thing it reports.
    pub fn kind(&self) -> WarningKind {
        self.kind
    }

    /// The file in which it was found.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line of its first occurrence, counted from 1, where one applies.
    pub fn line(&self) -> Option<u32> {
        self.line
    }

    /// The cause, in words, with the number of repeats. The wording may change between versions.
    pub fn message(&self) -> String {
        match self.count {
            1 => self.message.clone(),
            count => format!(
                "{} (and {} more like it)",
                self.message,
                thousands(count - 1)
            ),
        }
    }

    /// How often it occurred.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The name of the material or image that it is about.
    pub(crate) fn subject(&self) -> Option<&str> {
        self.subject.as_deref()
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_located(f, &self.file, self.line, &self.message())
    }
}

fn write_located(
    f: &mut fmt::Formatter<'_>,
    file: &str,
    line: Option<u32>,
    message: &str,
) -> fmt::Result {
    match line {
        _ if file.is_empty() => write!(f, "{}", printable(message)),
        Some(line) => write!(f, "{}:{line}: {}", printable(file), printable(message)),
        None => write!(f, "{}: {}", printable(file), printable(message)),
    }
}

/// Where a warning applies: a line, 0 for none, or a word of a list that starts on that line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct At {
    pub line: u32,
    /// The byte at which the list starts, and how many words come first.
    pub word: Option<(u64, u32)>,
}

impl From<u32> for At {
    fn from(line: u32) -> Self {
        Self { line, word: None }
    }
}

/// Collects warnings. Repeats of a kind fold into its earliest.
///
/// Line 0 stands for none. The text is built only for the occurrence that is kept.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Warnings(Vec<Warning>);

/// How many subjects or files of one kind get an entry each before the rest fold.
const ENTRIES_PER_KIND: usize = 16;

impl Warnings {
    pub fn add(&mut self, kind: WarningKind, at: impl Into<At>, message: impl FnOnce() -> String) {
        self.record(kind, None, "", at.into(), 1, message);
    }

    pub fn add_many(
        &mut self,
        kind: WarningKind,
        line: u32,
        count: u64,
        message: impl FnOnce() -> String,
    ) {
        self.record(kind, None, "", line.into(), count, message);
    }

    /// A warning about a named material or file, which does not fold with those about other names.
    pub fn add_about(
        &mut self,
        kind: WarningKind,
        subject: &str,
        line: u32,
        message: impl FnOnce() -> String,
    ) {
        self.record(kind, Some(subject), "", line.into(), 1, message);
    }

    /// Takes in warnings that were collected apart. Those without a file get `file`.
    pub fn merge(&mut self, other: Self, file: &str) {
        self.merge_shifted(other, file, 0);
    }

    /// As `merge`, for a piece of a file that has `lines_before` above it.
    pub fn merge_shifted(&mut self, other: Self, file: &str, lines_before: u32) {
        for warning in other.0 {
            let file = if warning.file.is_empty() {
                file
            } else {
                &warning.file
            };
            let line = warning
                .line
                .map_or(0, |line| line.saturating_add(lines_before));
            self.record(
                warning.kind,
                warning.subject.as_deref(),
                file,
                At {
                    line,
                    word: warning.word,
                },
                warning.count,
                || warning.message,
            );
        }
    }

    fn record(
        &mut self,
        kind: WarningKind,
        subject: Option<&str>,
        file: &str,
        At { line, word }: At,
        count: u64,
        message: impl FnOnce() -> String,
    ) {
        let line = (line != 0).then_some(line);
        let mut entries = 0;
        for kept in self.0.iter_mut().filter(|kept| kept.kind == kind) {
            entries += 1;
            let is_same = kept.subject.as_deref() == subject && kept.file == file;
            if is_same || entries == ENTRIES_PER_KIND {
                kept.count += count;
                if is_same && (line, word) < (kept.line, kept.word) {
                    (kept.line, kept.word, kept.message) = (line, word, message());
                }
                return;
            }
        }
        self.0.push(Warning {
            kind,
            subject: subject.map(str::to_owned),
            file: file.to_owned(),
            line,
            word,
            message: message(),
            count,
        });
    }

    /// Moves the warnings of a file that are about a word to that word's own line.
    pub fn find_words(
        &mut self,
        file: &str,
        mut line_of: impl FnMut(u32, (u64, u32)) -> Option<u32>,
    ) {
        for warning in self.0.iter_mut().filter(|warning| warning.file == file) {
            if let Some((line, word)) = warning.line.zip(warning.word.take()) {
                warning.line = line_of(line, word).or(warning.line);
            }
        }
    }

    /// The warnings of `first_file`, then those of other files, each in the order of its lines.
    pub fn into_sorted(mut self, first_file: &str) -> Vec<Warning> {
        self.0.sort_by_cached_key(|w| {
            (
                w.file != first_file,
                w.file.clone(),
                w.line.is_none(),
                w.line,
                w.message.clone(),
            )
        });
        self.0
    }
}

/// Text from a file, safe for one line of a terminal, a panel or an OBJ: no control or direction characters.
pub fn printable(text: &str) -> String {
    text.replace(is_unprintable, "\u{fffd}")
}

pub fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// At most the first `most` characters.
pub fn shortened(text: &str, most: usize) -> String {
    text.char_indices()
        .nth(most)
        .map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// The start of a word from a file, to quote in a message.
pub fn quoted(bytes: &[u8]) -> String {
    format!(
        "\"{}\"",
        shortened(&String::from_utf8_lossy(&bytes[..bytes.len().min(400)]), 60)
    )
}

pub fn thousands(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy)
        .collect();
    groups.join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_fold_into_the_earliest() {
        let mut warnings = Warnings::default();
        for line in [9, 4, 7] {
            warnings.add(WarningKind::BadLine, line, || format!("on {line}"));
        }
        warnings.add(WarningKind::Cycle, 2, || "other".into());
        let shown: Vec<_> = warnings
            .into_sorted("")
            .iter()
            .map(|w| (w.line(), w.message()))
            .collect();
        assert_eq!(
            shown,
            [
                (Some(2), "other".into()),
                (Some(4), "on 4 (and 2 more like it)".into())
            ]
        );
    }

    #[test]
    fn subjects_stay_apart_up_to_a_cap() {
        let mut warnings = Warnings::default();
        for n in 0..1000 {
            warnings.add_about(WarningKind::Cycle, &n.to_string(), 1, String::new);
        }
        let all = warnings.into_sorted("");
        assert_eq!(
            (all.len(), all.iter().map(Warning::count).sum::<u64>()),
            (ENTRIES_PER_KIND, 1000)
        );
    }

    #[test]
    fn numbers_get_separators() {
        assert_eq!(
            [0, 999, 1000, 12_345_678].map(thousands),
            ["0", "999", "1,000", "12,345,678"]
        );
    }
}
