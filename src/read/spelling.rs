//! The paths that a name written on another machine may stand for.

use std::path::PathBuf;

use encoding_rs::{
    BIG5, EUC_KR, Encoding, GBK, SHIFT_JIS, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252,
};

use super::paths::path_from_bytes;
use crate::text;

/// The code pages in which a name beyond ASCII is tried. The disk tells the right one better than any guess.
static CODE_PAGES: [&Encoding; 7] = [
    WINDOWS_1252,
    GBK,
    SHIFT_JIS,
    WINDOWS_1251,
    BIG5,
    EUC_KR,
    WINDOWS_1250,
];

const LONGEST_NAME: usize = 4096;

const AS_WRITTEN: &str = "as written";

/// A file's name as a model has it.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub bytes: &'a [u8],
    /// The code page that `bytes` were decoded from, if they were. It may have been the wrong one.
    pub decoded_from: Option<&'static Encoding>,
}

impl<'a> From<&'a [u8]> for Written<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            decoded_from: None,
        }
    }
}

impl<'a> From<&'a str> for Written<'a> {
    fn from(text: &'a str) -> Self {
        text.as_bytes().into()
    }
}

/// One way to read a written name.
pub struct Spelling {
    pub path: PathBuf,
    /// Names another host, so that only its end is of use.
    pub is_remote: bool,
    /// In words that follow "found".
    pub rule: &'static str,
    /// Whether it is a guess that other programs may not make.
    pub is_fallback: bool,
}

impl Written<'_> {
    pub fn is_web_address(self) -> bool {
        ["http://", "https://", "ftp://"].iter().any(|scheme| {
            let start = self.bytes.get(..scheme.len());
            start.is_some_and(|start| start.eq_ignore_ascii_case(scheme.as_bytes()))
        })
    }

    /// From the likeliest to the least likely.
    pub fn spellings(self) -> Vec<Spelling> {
        if self.bytes.len() > LONGEST_NAME {
            return Vec::new();
        }

        let name = unquoted(text::trim(self.bytes));
        let mut spellings: Vec<Spelling> = in_all_code_pages(name, AS_WRITTEN).collect();

        let unescaped: Vec<u8> = percent_encoding::percent_decode(name).collect();
        if unescaped != name {
            spellings.extend(in_all_code_pages(&unescaped, "with %-escapes decoded"));
        }

        if let (Some(code_page), Ok(text)) = (self.decoded_from, str::from_utf8(name))
            && !text.is_ascii()
        {
            spellings.extend(in_all_code_pages(&code_page.encode(text).0, AS_WRITTEN));
        }
        spellings
    }
}

fn unquoted(name: &[u8]) -> &[u8] {
    match name {
        [b'"', inner @ .., b'"'] => inner,
        _ => name,
    }
}

fn in_all_code_pages(name: &[u8], rule: &'static str) -> impl Iterator<Item = Spelling> {
    let code_pages: &[&Encoding] = if name.is_ascii() { &[] } else { &CODE_PAGES };
    let decoded = code_pages
        .iter()
        .filter_map(move |code_page| {
            code_page.decode_without_bom_handling_and_without_replacement(name)
        })
        .map(|text| Spelling::new(text.as_bytes(), "with its name read in a legacy code page"));

    let guesses = decoded.map(|spelling| Spelling {
        is_fallback: true,
        ..spelling
    });
    std::iter::once(Spelling::new(name, rule)).chain(guesses)
}

impl Spelling {
    fn new(name: &[u8], mut rule: &'static str) -> Self {
        let slashed: Vec<u8> = name
            .iter()
            .map(|&byte| if byte == b'\\' { b'/' } else { byte })
            .collect();
        if rule == AS_WRITTEN && slashed != name {
            rule = "with backslashes read as slashes";
        }

        let mut path = slashed
            .strip_prefix(b"file://")
            .or(slashed.strip_prefix(b"file:"))
            .unwrap_or(&slashed);
        // A URI puts a slash before a Windows drive.
        if let [b'/', _, b':', ..] = path {
            path = &path[1..];
        }

        let is_remote = path.starts_with(b"//")
            || path.starts_with(b"/??/")
            || memchr::memmem::find(path, b"://").is_some();
        if is_remote {
            while let [b'/', rest @ ..] = path {
                path = rest;
            }
        }

        Self {
            path: path_from_bytes(path.to_vec()),
            is_remote,
            rule,
            is_fallback: name.contains(&b'\\'),
        }
    }
}
