//! glTF 2.0 as data, which its reader and its writer share.

pub mod codes;
pub mod schema;
