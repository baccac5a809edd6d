//! The comments at the head of an OBJ, PLY or STL, which is where these formats name their generator and copyright.

use super::files::Input;
use super::{sniff, stl};
use crate::diagnostic::shortened;
use crate::scene::Format;
use crate::text::{self, encoding};

/// A header lies within this many bytes of the file's start.
const HEADER_BYTES: usize = 8 << 10;
const MOST_LINES: usize = 24;
const MOST_LINE_CHARS: usize = 200;

/// The header's comments as one entry, a line each. Other formats have none, since they have fields for the purpose.
pub fn entry(format: Format, input: &Input) -> Option<(String, String)> {
    let comments = match format {
        Format::Obj => joined(of_obj(&head_of(input))),
        Format::Ply => joined(of_ply(&head_of(input))),
        Format::Stl if sniff::is_binary_stl(input) => joined(of_binary_stl(&input.head)),
        Format::Stl => joined(of_text_stl(&head_of(input))),
        _ => return None,
    };
    (!comments.is_empty()).then(|| ("header".to_owned(), comments))
}

fn head_of(input: &Input) -> Vec<u8> {
    let mut head = input.head_text();
    head.truncate(HEADER_BYTES);
    head
}

/// Leaves out the lines that only decorate, such as a row of dashes.
fn joined<'a>(lines: impl Iterator<Item = &'a [u8]>) -> String {
    let lines: Vec<String> = lines
        .map(|line| encoding::readable(text::trim(line)))
        .filter(|line| line.chars().any(char::is_alphanumeric))
        .map(|line| shortened(&line, MOST_LINE_CHARS))
        .take(MOST_LINES)
        .collect();
    lines.join("\n")
}

/// The comments before the first statement.
fn of_obj(head: &[u8]) -> impl Iterator<Item = &[u8]> {
    text::lines(head)
        .map(text::trim)
        .take_while(|line| line.is_empty() || line.starts_with(b"#"))
        .map(|line| {
            let hashes = line.iter().take_while(|&&byte| byte == b'#').count();
            &line[hashes..]
        })
}

fn of_ply(head: &[u8]) -> impl Iterator<Item = &[u8]> {
    text::lines(head)
        .map(text::split_word)
        .take_while(|(keyword, _)| !keyword.eq_ignore_ascii_case(b"end_header"))
        .filter(|(keyword, _)| matches!(*keyword, b"comment" | b"obj_info"))
        .map(|(_, comment)| comment)
}

/// The free text ends at its padding, or where Magics puts the bytes of a colour.
fn of_binary_stl(head: &[u8]) -> impl Iterator<Item = &[u8]> {
    let header = &head[..head.len().min(stl::COUNT_OFFSET)];
    let color_start = memchr::memmem::find(header, b"COLOR=").unwrap_or(header.len());
    header[..color_start].split(u8::is_ascii_control).take(1)
}

/// Exporters write their own name where the solid's belongs.
fn of_text_stl(head: &[u8]) -> impl Iterator<Item = &[u8]> {
    text::lines(head)
        .take(1)
        .map(text::split_word)
        .filter(|(keyword, _)| keyword.eq_ignore_ascii_case(b"solid"))
        .map(|(_, name)| name)
}
