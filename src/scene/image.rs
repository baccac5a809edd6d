//! The images that materials name.

use std::path::PathBuf;
use std::sync::Arc;

/// An image that a material names. It is decoded only to be drawn or exported.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// The name as the model writes it.
    pub written: String,
    /// The file that names it, and the line there or 0.
    pub named_in: String,
    pub line: u32,
    /// `None` if it was not found or cannot be read.
    pub found: Option<FoundImage>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FoundImage {
    /// Its path on disk or in the archive; the name of an embedded one.
    pub path: String,
    /// How it was found, in words that follow "found".
    pub rule: &'static str,
    /// Whether it is not where its name says, so that other programs may not find it.
    pub is_fallback: bool,
    pub size: [u32; 2],
    pub data: ImageData,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ImageData {
    File(PathBuf),
    Bytes(Arc<[u8]>),
}
