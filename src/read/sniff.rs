//! Tells from its first bytes what a file is. The extension only settles what the content leaves open.

use std::path::Path;

use memchr::memmem;

use super::files::Input;
use super::paths::has_extension;
use crate::diagnostic::{Result, fail};
use crate::scene::Format;
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    Model(Format),
    Zip,
    Empty,
    LfsPointer,
    WebPage,
    CompilerOutput,
    /// Something known that is not read, with its article.
    Foreign(&'static str),
    Unknown,
}

impl Content {
    /// The format, or an error that says what the file is instead.
    pub fn format(self) -> Result<Format> {
        const READ: &str = "it reads OBJ, COLLADA, STL, PLY and glTF";
        match self {
            Self::Model(format) => Ok(format),
            Self::Zip => fail!("this is an archive inside an archive; unpack the outer one first"),
            Self::Empty => fail!("the file is empty"),
            Self::LfsPointer => fail!(
                "this is a Git LFS pointer, not the model itself; `git lfs pull` fetches that"
            ),
            Self::WebPage => {
                fail!("this is a saved web page (HTML), not a model; download the raw file instead")
            }
            Self::CompilerOutput => {
                fail!("this is a compiler's object file, not a Wavefront OBJ model")
            }
            Self::Foreign(what) => {
                fail!("this is {what}, a format that meshlens does not read; {READ}")
            }
            Self::Unknown => fail!("this is not a format that meshlens reads; {READ}"),
        }
    }
}

const SIGNATURES: [(&[u8], Content); 27] = [
    (b"PK\x03\x04", Content::Zip),
    (b"PK\x05\x06", Content::Zip),
    (b"glTF", Content::Model(Format::Gltf)),
    (b"version https://git-lfs", Content::LfsPointer),
    (b"\x7fELF", Content::CompilerOutput),
    (b"\xcf\xfa\xed\xfe", Content::CompilerOutput),
    (b"BC\xc0\xde", Content::CompilerOutput),
    (b"Kaydara FBX", Content::Foreign("FBX")),
    (b"; FBX", Content::Foreign("FBX")),
    (b"BLENDER", Content::Foreign("a Blender file")),
    (b"ISO-10303", Content::Foreign("STEP")),
    (b"#usda", Content::Foreign("USD")),
    (b"PXR-USDC", Content::Foreign("USD")),
    (b"#VRML", Content::Foreign("VRML")),
    (b"OFF", Content::Foreign("OFF")),
    (b"3D Geometry File", Content::Foreign("a Rhino file")),
    (
        b"\xff\xfe\xff\x0eS\0k\0",
        Content::Foreign("a SketchUp file"),
    ),
    (
        b"\xd0\xcf\x11\xe0",
        Content::Foreign("a 3ds Max or other compound file"),
    ),
    (b"DRACO", Content::Foreign("Draco")),
    (b"LASF", Content::Foreign("LAS")),
    (b"%PDF", Content::Foreign("PDF")),
    (b"\x89PNG", Content::Foreign("a PNG image")),
    (b"\xff\xd8\xff", Content::Foreign("a JPEG image")),
    (b"Rar!", Content::Foreign("a RAR archive")),
    (b"7z\xbc\xaf", Content::Foreign("a 7-Zip archive")),
    (b"\xfd7zXZ", Content::Foreign("an xz archive")),
    (b"\x28\xb5\x2f\xfd", Content::Foreign("a Zstandard archive")),
];

/// Whether the file is as long as the triangle count of a binary STL says, whatever its header reads.
fn has_binary_stl_size(input: &Input) -> bool {
    let count = input.head.get(80..).and_then(<[u8]>::first_chunk);
    count.is_some_and(|count| {
        let count = u64::from(u32::from_le_bytes(*count));
        // Some programs add a line end or a little padding.
        input
            .size
            .checked_sub(84 + 50 * count)
            .is_some_and(|extra| extra == 0 || count > 0 && extra < 50)
    })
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
    let path = if has_extension(path, &["gz"]) {
        path.with_extension("")
    } else {
        path.to_owned()
    };
    if has_binary_stl_size(input) {
        return Content::Model(Format::Stl);
    }
    // IFC is written in STEP's syntax, and names itself as the schema.
    if input.head.starts_with(b"ISO-10303") && names_ifc_schema(&input.head) {
        return Content::Foreign("IFC");
    }
    if let Some(&(_, content)) = SIGNATURES
        .iter()
        .find(|(signature, _)| input.head.starts_with(signature))
    {
        return content;
    }
    if input.head.get(257..262) == Some(b"ustar") {
        return Content::Foreign("a tar archive");
    }
    let head = input.head_text();
    let head = text::trim(&head);
    let first_word = text::split_word(head).0.to_ascii_lowercase();
    match &input.head[..] {
        _ if head.is_empty() && input.size == input.head.len() as u64 => Content::Empty,
        _ if first_word == b"ply" => Content::Model(Format::Ply),
        // COFF starts with its machine: x86-64, x86 or ARM64; or with the mark of a large object.
        [0x64, 0x86, ..] | [0x4c, 0x01, ..] | [0x64, 0xaa, ..] | [0, 0, 0xff, 0xff, ..] => {
            Content::CompilerOutput
        }
        _ if has_extension(&path, &["stl"]) && is_binary(head) => Content::Model(Format::Stl),
        _ if head.starts_with(b"<") => markup(head, &path),
        _ if head.starts_with(b"{")
            && (has_extension(&path, &["gltf", "glb"]) || mentions_gltf(head)) =>
        {
            Content::Model(Format::Gltf)
        }
        _ if (first_word.starts_with(b"solid") || first_word == b"facet")
            && (has_extension(&path, &["stl"]) || memmem::find(head, b"facet").is_some()) =>
        {
            Content::Model(Format::Stl)
        }
        _ if text::lines(head).any(is_obj_geometry) => Content::Model(Format::Obj),
        [0x4d, 0x4d, _, _, _, _, 2, 0, ..] => Content::Foreign("3DS"),
        _ if has_extension(&path, &["obj"]) && !is_binary(head) => Content::Model(Format::Obj),
        _ if text::lines(head).any(|line| text::split_word(line).0 == b"newmtl") => {
            Content::Foreign("a material library without its OBJ")
        }
        _ => Content::Unknown,
    }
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
    keyword == b"v"
        && text::words(rest)
            .take(3)
            .filter_map(text::number::float)
            .count()
            == 3
}

/// XML and HTML are told by their root element.
fn markup(head: &[u8], path: &Path) -> Content {
    use quick_xml::events::Event;
    let text = String::from_utf8_lossy(head);
    let mut reader = quick_xml::Reader::from_str(&text);
    loop {
        return match reader.read_event() {
            Ok(Event::DocType(kind)) if kind.to_ascii_lowercase().starts_with("html") => {
                Content::WebPage
            }
            Ok(Event::Start(root) | Event::Empty(root)) => {
                match root.local_name().as_ref().to_ascii_lowercase().as_str() {
                    "collada" => Content::Model(Format::Collada),
                    "html" | "head" | "body" | "meta" | "script" | "title" | "div" => {
                        Content::WebPage
                    }
                    "kml" => Content::Foreign("KML outside a KMZ"),
                    "x3d" => Content::Foreign("X3D"),
                    "robot" | "sdf" => {
                        Content::Foreign("a robot description (open the meshes that it names)")
                    }
                    _ => Content::Foreign("XML other than COLLADA"),
                }
            }
            Ok(Event::Eof) | Err(_) if has_extension(path, &["dae"]) => {
                Content::Model(Format::Collada)
            }
            Ok(Event::Eof) | Err(_) => Content::Unknown,
            Ok(_) => continue,
        };
    }
}
