//! The numbers that the glTF 2.0 specification gives a meaning.

use crate::scene::map::{Filter, Minification, Wrap};

/// The values of an accessor's `componentType`.
pub mod component {
    pub const BYTE: u32 = 5120;
    pub const UNSIGNED_BYTE: u32 = 5121;
    pub const SHORT: u32 = 5122;
    pub const UNSIGNED_SHORT: u32 = 5123;
    pub const UNSIGNED_INT: u32 = 5125;
    pub const FLOAT: u32 = 5126;
}

/// The values of a primitive's `mode`.
pub mod mode {
    pub const POINTS: u32 = 0;
    pub const LINES: u32 = 1;
    pub const LINE_LOOP: u32 = 2;
    pub const LINE_STRIP: u32 = 3;
    pub const TRIANGLES: u32 = 4;
    pub const TRIANGLE_STRIP: u32 = 5;
    pub const TRIANGLE_FAN: u32 = 6;
}

/// The values of a buffer view's `target`.
pub mod target {
    pub const VERTICES: u32 = 34962;
    pub const INDICES: u32 = 34963;
}

/// The GLB container: a header, a JSON chunk and a binary chunk.
pub mod glb {
    pub const MAGIC: &[u8] = b"glTF";
    pub const VERSION_OFFSET: usize = 4;
    /// The header is the magic, the version and the file's length.
    pub const HEADER_BYTES: usize = 12;
    /// A chunk starts with its length and its type.
    pub const CHUNK_HEADER_BYTES: usize = 8;
    pub const BINARY_CHUNK: &[u8] = b"BIN";
}

pub const WRAPS: [(u32, Wrap); 3] = [
    (10497, Wrap::Repeat),
    (33648, Wrap::Mirror),
    (33071, Wrap::Clamp),
];

pub const MAGNIFICATIONS: [(u32, Filter); 2] = [(9728, Filter::Nearest), (9729, Filter::Linear)];

pub const MINIFICATIONS: [(u32, Minification); 6] = [
    (9728, minification(Filter::Nearest, None)),
    (9729, minification(Filter::Linear, None)),
    (9984, minification(Filter::Nearest, Some(Filter::Nearest))),
    (9985, minification(Filter::Linear, Some(Filter::Nearest))),
    (9986, minification(Filter::Nearest, Some(Filter::Linear))),
    (9987, minification(Filter::Linear, Some(Filter::Linear))),
];

const fn minification(texels: Filter, mipmaps: Option<Filter>) -> Minification {
    Minification { texels, mipmaps }
}

/// What a code stands for in one of these tables.
pub fn meaning<T: Copy>(table: &[(u32, T)], code: Option<u32>) -> Option<T> {
    let (_, meaning) = table.iter().find(|(own, _)| Some(*own) == code)?;
    Some(*meaning)
}

/// The code of a value in one of these tables.
pub fn code<T: PartialEq>(table: &[(u32, T)], meaning: Option<T>) -> Option<u32> {
    let meaning = meaning?;
    table
        .iter()
        .find(|(_, own)| *own == meaning)
        .map(|(code, _)| *code)
}
