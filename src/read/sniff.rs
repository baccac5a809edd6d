//! Tells from its first bytes what a file is. The extension only settles what the content leaves open.

use std::path::Path;

use memchr::memmem;
use quick_xml::events::Event;

use super::files::Input;
use super::foreign::{self, ForeignFormat};
use super::paths::has_extension;
use super::stl::{COUNT_OFFSET, HEADER_BYTES, RECORD_BYTES};
use crate::diagnostic::{Result, fail};
use crate::scene::Format;
use crate::scene::format::{FORMATS, listed_formats};
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    Model(Format),
    Zip,
    Empty,
    LfsPointer,
    WebPage,
    CompilerOutput,
    Foreign(&'static ForeignFormat),
    OtherXml,
    Unknown,
}

impl Content {
    /// The format, or an error that says what the file is instead.
    pub fn format(self) -> Result<Format> {
        let known = listed_formats("and");
        match self {
            Self::Model(format) => Ok(format),
            Self::Zip => fail!(
                Unsupported,
                "this is an archive inside an archive; unpack the outer one first"
            ),
            Self::Empty => fail!(Empty, "the file is empty"),
            Self::LfsPointer => fail!(
                Unsupported,
                "this is a Git LFS pointer, not the model itself; `git lfs pull` fetches that"
            ),
            Self::WebPage => {
                fail!(
                    Unsupported,
                    "this is a saved web page (HTML), not a model; download the raw file instead"
                )
            }
            Self::CompilerOutput => {
                fail!(
                    Unsupported,
                    "this is a compiler's object file, not a Wavefront OBJ model"
                )
            }
            Self::Foreign(format) => Err(format.error()),
            Self::OtherXml => fail!(
                Unsupported,
                "this is XML other than COLLADA or 3MF, which meshlens does not read; it reads {known}"
            ),
            Self::Unknown => fail!(
                Unsupported,
                "this is not a format that meshlens reads; it reads {known}"
            ),
        }
    }
}

const SIGNATURES: [(&[u8], Content); 6] = [
    (b"PK\x03\x04", Content::Zip),
    (b"PK\x05\x06", Content::Zip),
    (b"version https://git-lfs", Content::LfsPointer),
    (b"\x7fELF", Content::CompilerOutput),
    (b"\xcf\xfa\xed\xfe", Content::CompilerOutput),
    (b"BC\xc0\xde", Content::CompilerOutput),
];

/// Where a tar archive says `ustar`.
const TAR_SIGNATURE_OFFSET: usize = 257;

/// Whether the file is as long as the triangle count of a binary STL says, whatever its header reads.
fn has_binary_stl_size(input: &Input) -> bool {
    let Some(count) = input.head.get(COUNT_OFFSET..).and_then(<[u8]>::first_chunk) else {
        return false;
    };
    let count = u64::from(u32::from_le_bytes(*count));
    let expected_size = HEADER_BYTES as u64 + RECORD_BYTES as u64 * count;
    let Some(extra) = input.size.checked_sub(expected_size) else {
        return false;
    };

    // Some programs add a line end or a little padding.
    extra == 0 || (count > 0 && extra < RECORD_BYTES as u64)
}

fn is_binary(head: &[u8]) -> bool {
    text::trim(head).contains(&0)
}

/// Some programs end the name of a text STL with a NUL, so that alone does not make it binary.
pub fn is_binary_stl(input: &Input) -> bool {
    if has_binary_stl_size(input) {
        return true;
    }

    let head = input.head_text();
    let has_keywords = text::words(&head).any(|word| {
        word.eq_ignore_ascii_case(b"endloop") || word.eq_ignore_ascii_case(b"endfacet")
    });
    is_binary(&head) && !has_keywords
}

pub fn content(input: &Input, path: &Path) -> Content {
    if has_binary_stl_size(input) {
        return Content::Model(Format::Stl);
    }
    if let Some(content) = by_signature(&input.head, path) {
        return content;
    }

    if has_extension(path, &["gz"]) {
        by_clues(input, &path.with_extension(""))
    } else {
        by_clues(input, path)
    }
}

fn by_signature(head: &[u8], path: &Path) -> Option<Content> {
    // IFC is written in STEP's syntax, and names itself as the schema.
    if head.starts_with(b"ISO-10303") && names_ifc_schema(head) {
        return Some(Content::Foreign(&foreign::IFC));
    }
    for facts in FORMATS {
        if facts
            .signatures
            .iter()
            .any(|signature| head.starts_with(signature))
        {
            return Some(Content::Model(facts.format));
        }
    }
    for (signature, content) in SIGNATURES {
        if head.starts_with(signature) {
            return Some(content);
        }
    }

    if let Some(format) = foreign::by_signature(head, path) {
        return Some(Content::Foreign(format));
    }

    let is_tar = head.get(TAR_SIGNATURE_OFFSET..)?.starts_with(b"ustar");
    is_tar.then_some(Content::Foreign(&foreign::TAR))
}

/// Tells a file that has no sure signature. The first clue that fits decides.
fn by_clues(input: &Input, path: &Path) -> Content {
    let head = input.head_text();
    let head = text::trim(&head);
    let mut statements = text::lines(head).map(text::trim);
    let first_statement = statements.find(|line| !line.is_empty() && !line.starts_with(b"#"));
    let first_word = text::split_word(first_statement.unwrap_or_default())
        .0
        .to_ascii_lowercase();

    let is_named_stl = has_extension(path, &["stl"]);
    let is_named_gltf = has_extension(path, &["gltf", "glb", "vrm"]);
    let starts_like_stl = first_word.starts_with(b"solid") || first_word == b"facet";

    if head.is_empty() && input.size == input.head.len() as u64 {
        Content::Empty
    } else if first_word == b"ply" {
        Content::Model(Format::Ply)
    } else if first_word.starts_with(b"fbxheaderextension") || is_commented_fbx(head) {
        Content::Model(Format::Fbx)
    } else if is_coff(&input.head) {
        Content::CompilerOutput
    } else if is_named_stl && is_binary(head) {
        Content::Model(Format::Stl)
    } else if head.starts_with(b"<") {
        markup(head, path)
    } else if head.starts_with(b"{") && (is_named_gltf || mentions_gltf(head)) {
        Content::Model(Format::Gltf)
    } else if starts_like_stl && (is_named_stl || memmem::find(head, b"facet").is_some()) {
        Content::Model(Format::Stl)
    } else if text::lines(head).any(is_obj_geometry) {
        Content::Model(Format::Obj)
    } else if is_3ds(&input.head) {
        Content::Foreign(&foreign::THREE_DS)
    } else if has_extension(path, &["obj"]) && !is_binary(head) {
        Content::Model(Format::Obj)
    } else if text::lines(head).any(|line| text::split_word(line).0 == b"newmtl") {
        Content::Foreign(&foreign::MATERIAL_LIBRARY)
    } else {
        foreign::by_extension(path).map_or(Content::Unknown, Content::Foreign)
    }
}

/// A text FBX may start with any comments.
fn is_commented_fbx(head: &[u8]) -> bool {
    head.starts_with(b";") && memmem::find(head, b"FBXHeaderExtension:").is_some()
}

/// COFF starts with its machine (x86-64, x86 or ARM64), or with the mark of a large object.
fn is_coff(head: &[u8]) -> bool {
    matches!(
        head,
        [0x64, 0x86, ..] | [0x4c, 0x01, ..] | [0x64, 0xaa, ..] | [0, 0, 0xff, 0xff, ..]
    )
}

/// 3DS starts with the id and the length of its main chunk, then the id of its version chunk.
fn is_3ds(head: &[u8]) -> bool {
    matches!(head, [0x4d, 0x4d, _, _, _, _, 2, 0, ..])
}

fn names_ifc_schema(head: &[u8]) -> bool {
    let statement = memmem::find(head, b"FILE_SCHEMA").map_or(&[][..], |at| &head[at..]);
    let schema = statement.split(|&byte| byte == b'\'').nth(1);
    schema.is_some_and(|name| name.to_ascii_uppercase().starts_with(b"IFC"))
}

fn mentions_gltf(head: &[u8]) -> bool {
    ["\"asset\"", "\"accessors\"", "\"bufferViews\""]
        .iter()
        .any(|key| memmem::find(head, key.as_bytes()).is_some())
}

fn is_obj_geometry(line: &[u8]) -> bool {
    let (keyword, rest) = text::split_word(line);
    let numbers = text::words(rest).take(3).filter_map(text::number::float);
    keyword == b"v" && numbers.count() == 3
}

/// XML and HTML are told by their root element.
fn markup(head: &[u8], path: &Path) -> Content {
    let text = String::from_utf8_lossy(head);
    let mut reader = quick_xml::Reader::from_str(&text);

    while let Ok(event) = reader.read_event() {
        match event {
            Event::DocType(kind) if kind.to_ascii_lowercase().starts_with("html") => {
                return Content::WebPage;
            }
            Event::Start(root) | Event::Empty(root) => {
                return by_root_element(root.local_name().as_ref(), head, path);
            }
            Event::Eof => break,
            _ => {}
        }
    }

    if has_extension(path, &["dae"]) {
        Content::Model(Format::Collada)
    } else {
        Content::Unknown
    }
}

fn by_root_element(name: &str, head: &[u8], path: &Path) -> Content {
    let name = name.to_ascii_lowercase();
    if let Some(facts) = FORMATS.iter().find(|facts| facts.xml_root == Some(&name)) {
        return Content::Model(facts.format);
    }

    match name.as_str() {
        "html" | "head" | "body" | "meta" | "script" | "title" | "div" => Content::WebPage,
        "kml" => Content::Foreign(&foreign::KML),
        "x3d" => Content::Foreign(&foreign::X3D),
        "amf" => Content::Foreign(&foreign::AMF),
        // Other formats have a `<model>` at their root too.
        "model" if memmem::find(head, b"/3dmanufacturing/").is_some() => {
            Content::Model(Format::ThreeMf)
        }
        _ => foreign::by_extension(path).map_or(Content::OtherXml, Content::Foreign),
    }
}
